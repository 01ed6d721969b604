"""Signal processing."""

from pangrad.dialects.torch.signal import windows

__all__ = ["windows"]
