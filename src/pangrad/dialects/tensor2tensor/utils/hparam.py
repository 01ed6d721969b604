"""Named settings that keep their types."""

from pangrad.dialects.tensor2tensor._hparams import HParams

__all__ = ["HParams"]
