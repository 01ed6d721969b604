"""NumPy's spelling of tensor functions. As in MindSpore, new tensors have 32-bit types unless told otherwise."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pangrad import ops as engine
from pangrad.dialects.mindspore import _types, ops
from pangrad.dialects.mindspore._arguments import axes, sizes
from pangrad.dialects.mindspore._tensor import Tensor, as_tensor, own
from pangrad.dialects.mindspore.ops import _arrays, _math

_NARROW = {_types.int64: _types.int32, _types.float64: _types.float32}


def array(obj: Any, dtype: Any = None) -> Any:
    values = Tensor(obj, dtype)
    return (
        values if dtype is not None or isinstance(obj, Tensor) else values.to(_NARROW.get(values.dtype, values.dtype))
    )


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    return array(_arrays.arange(start, stop, step).asnumpy(), dtype)


def linspace(start: float, stop: float, num: int = 50, endpoint: bool = True, *, dtype: Any = None) -> Any:
    return own(engine.linspace(start, stop, num, endpoint=endpoint, dtype=_types.native(dtype)))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return engine.copy(engine.broadcast_to(array(fill_value, dtype), sizes(shape)))


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = _types.float32) -> Any:
    return own(engine.eye(N, M, k=k, dtype=_types.native(dtype)))


def transpose(a: Any, axes: Any = None) -> Any:
    return a.T if axes is None else a.permute(axes)


def split(x: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    if isinstance(indices_or_sections, int) and x.shape[axis] % indices_or_sections:
        raise ValueError(f"Can't cut axis {axis} of shape {x.shape} into {indices_or_sections} equal parts.")
    return list(_arrays.tensor_split(x, indices_or_sections, axis))


def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    return engine.roll(a, shift, axis=axis)


def flip(m: Any, axis: Any = None) -> Any:
    return engine.flip(m, axis=axis)


def pad(arr: Any, pad_width: Any, mode: str = "constant", *, constant_values: float = 0) -> Any:
    widths = _arrays.broadcast_to(Tensor(pad_width), (arr.ndim, 2)).tolist()
    return engine.pad(arr, widths, mode=mode, value=constant_values)


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    return _math.norm(x, ord, axis, keepdims)


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    return _arrays.where(condition, x, y)


def clip(x: Any, xmin: Any, xmax: Any, dtype: Any = None) -> Any:
    return _math.clip_by_value(x, xmin, xmax).to(dtype or x.dtype)


def asarray(a: Any, dtype: Any = None) -> Any:
    return a if isinstance(a, Tensor) and dtype in (None, a.dtype) else array(a, dtype)


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, axis=None, keepdims=False: function(as_tensor(a), axis=axes(axis), keepdims=keepdims)


_SAME_AS_OPS = """zeros ones zeros_like ones_like full_like abs absolute add subtract multiply divide true_divide
floor_divide remainder negative sign square sqrt reciprocal exp expm1 log log1p log2 log10 sin cos tan tanh sinh cosh
arcsin arccos arctan arctan2 floor ceil trunc maximum minimum equal not_equal less less_equal greater greater_equal
isnan isinf isfinite isclose logical_and logical_or logical_not logical_xor matmul dot outer reshape ravel
squeeze expand_dims swapaxes moveaxis broadcast_to stack vstack hstack tile tril triu meshgrid var std diagonal
trace rand randn"""
_RENAMED = {"concatenate": "cat", "power": "pow", "around": "round", "tensordot": "tensor_dot", "mod": "remainder"}
_TYPES = "bool_ int8 int16 int32 int64 uint8 float16 float32 float64"
_REDUCTIONS = {"amax": "max", "amin": "min", "max": "max", "min": "min"}

_names: dict[str, Any] = {name: getattr(ops, name) for name in _SAME_AS_OPS.split()}
_names |= {name: getattr(ops, source) for name, source in _RENAMED.items()}
_names |= {name: getattr(_types, name) for name in _TYPES.split()}
_names |= {name: _reduction(getattr(engine, source)) for name, source in _REDUCTIONS.items()}
_names |= {name: getattr(Tensor, name) for name in ("argmax", "argmin", "repeat", "take", "copy", "cumsum")}
_names |= {
    "mean": lambda a, axis=None, keepdims=False: _math.mean(a, axis, keepdims),
    "sum": lambda a, axis=None, dtype=None, keepdims=False: as_tensor(a).sum(axis, dtype, keepdims),
    "empty": _names["zeros"],
    "empty_like": _names["zeros_like"],
    "array_split": _arrays.tensor_split,
    "pi": math.pi,
    "e": math.e,
    "inf": math.inf,
    "nan": math.nan,
}
__all__ = ["array", "arange", "linspace", "full", "eye", "transpose", "split", "roll", "flip", "pad", "norm"]
__all__ += ["where", "clip", "asarray", *_names]
globals().update(_names)
