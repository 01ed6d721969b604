"""`torch.cuda.amp`: the older spellings, which take no device."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.declare import paths
from pangrad.dialects.torch import amp
from pangrad.dialects.torch._types import DTYPE_NAMES
from pangrad.dialects.torch.amp import custom_bwd, custom_fwd

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]


class autocast(amp.autocast):
    def __init__(self, enabled: bool = True, dtype: Any = DTYPE_NAMES["float16"], cache_enabled: bool = True) -> None:
        super().__init__("cuda", dtype, enabled)


class GradScaler(amp.GradScaler):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cuda", *args, **kwargs)


paths(__name__, dict.fromkeys(("autocast_mode", "grad_scaler"), __name__))
