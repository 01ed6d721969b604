"""Named settings that keep their types."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.tensorflow.compat.v1.contrib import _hparams


class HParams(_hparams.HParams):
    """Settings as attributes, each of which keeps the type of its first value."""


publish("tensor2tensor.utils.hparam", HParams)
