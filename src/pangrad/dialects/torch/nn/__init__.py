"""`torch.nn`, on the native layers."""

from typing import TYPE_CHECKING, Any

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.torch.nn import _layers, _lazy, _sequences, functional, init
from pangrad.dialects.torch.nn._module import Module
from pangrad.dialects.torch.nn._sizes import COMMON_TYPES, UTILS
from pangrad.dialects.torch.nn.parameter import Buffer, Parameter, UninitializedParameter

globals().update(_layers.LAYERS)
paths(__name__, {"modules": ".", "modules.utils": UTILS, "common_types": COMMON_TYPES})
lazy(__name__, {".parallel": ["DataParallel"]})

__all__ = [
    "Module", "Parameter", "UninitializedParameter", "Buffer", "attention", "functional", "init", "parallel",
    "parameter", "utils", *_layers.LAYERS,
]  # fmt: skip

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
