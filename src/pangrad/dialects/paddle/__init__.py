"""Paddle's API on pangrad's engine."""

from __future__ import annotations

from math import e, inf, nan, pi
from typing import TYPE_CHECKING, Any

from pangrad.dialects.declare import lazy, paths, publish
from pangrad.dialects.paddle import _creation, _math, _registry, _shapes, _types, linalg
from pangrad.dialects.paddle._places import CPUPlace, CUDAPinnedPlace, CUDAPlace
from pangrad.dialects.paddle._printing import set_printoptions
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle._types import (
    dtype,
    finfo,
    get_default_dtype,
    iinfo,
    set_default_dtype,
)
from pangrad.dialects.paddle.autograd import enable_grad, grad, no_grad, set_grad_enabled
from pangrad.ops import is_grad_enabled

__version__ = "3.3.1"
newaxis = None
globals().update(_registry.FUNCTIONS | {name.name: value for name, value in _types.DTYPES.items()})
publish("paddle", Tensor)
lazy(
    __name__,
    {
        "._files": ["load", "save"],
        "._flops": ["flops"],
        "._model": ["Model"],
        "._parameters": ["ParamAttr", "create_parameter"],
        "._summary": ["summary"],
        ".device": [
            "get_device",
            "is_compiled_with_cuda",
            "is_compiled_with_rocm",
            "is_compiled_with_xpu",
            "set_device",
        ],
        ".distributed": ["DataParallel"],
        ".reader": ["batch"],
        ".static": ["disable_static", "enable_static", "in_dynamic_mode"],
    },
)
paths(
    __name__,
    {
        **dict.fromkeys(["framework", "hapi", "hapi.model", "tensor"], "."),
        **{f"tensor.{part}": "." for part in ("creation", "logic", "manipulation", "math", "random", "search", "stat")},
        "hapi.callbacks": ".callbacks",
        "version": {"full_version": __version__, "major": "3", "minor": "3", "patch": "1", "cuda": lambda: "False"},
    },
)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
