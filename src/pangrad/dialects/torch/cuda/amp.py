"""`torch.cuda.amp`: the older spellings, which take no device."""

from __future__ import annotations

from pangrad.core import dtypes
from pangrad.dialects.kit import paths
from pangrad.dialects.torch import _types, amp
from pangrad.dialects.torch.amp import custom_bwd, custom_fwd

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]


class autocast(amp.autocast):
    """`torch.autocast` for "cuda"."""

    def __init__(
        self, enabled: bool = True, dtype: _types.dtype = _types.DTYPES[dtypes.float16], cache_enabled: bool = True
    ) -> None:
        super().__init__("cuda", dtype, enabled, cache_enabled)


class GradScaler(amp.GradScaler):
    """`torch.amp.GradScaler` for "cuda"."""

    def __init__(
        self, init_scale: float = 2.0**16, growth_factor: float = 2.0, backoff_factor: float = 0.5,
        growth_interval: int = 2000, enabled: bool = True,
    ) -> None:  # fmt: skip
        super().__init__("cuda", init_scale, growth_factor, backoff_factor, growth_interval, enabled)


paths(__name__, dict.fromkeys(("autocast_mode", "grad_scaler"), __name__))
