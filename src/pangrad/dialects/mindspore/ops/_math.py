"""Elementwise functions, reductions and products."""

from __future__ import annotations

import builtins
import functools
import math
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.mindspore._arguments import axes, choice
from pangrad.dialects.mindspore._tensor import as_tensor, total_type
from pangrad.dialects.mindspore._types import native
from pangrad.ops import decompositions, linalg, special, statistics
from pangrad.ops.einsum import einsum as _einsum

_UNARY = """abs acos acosh asin asinh atan atanh ceil conj cos cosh erf exp expm1 floor imag isfinite isinf isnan log
log10 log1p log2 logical_not negative real reciprocal rsqrt sigmoid sign sin sinh sqrt square tan tanh trunc"""
_BINARY = """atan2 bitwise_and bitwise_or bitwise_xor copysign equal floor_divide fmod greater greater_equal hypot less
less_equal logaddexp logical_and logical_or logical_xor matmul maximum minimum multiply not_equal remainder"""
_ALIASES = {
    **{"absolute": "abs", "neg": "negative", "mul": "multiply", "tensor_mul": "multiply", "eq": "equal"},
    **{"ne": "not_equal", "gt": "greater", "ge": "greater_equal", "lt": "less", "le": "less_equal"},
    **{"floor_div": "floor_divide", "floor_mod": "remainder", "mm": "matmul", "bmm": "matmul", "mv": "matmul"},
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
}


def _unary(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input: function(as_tensor(input))


def _binary(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input, other: as_tensor(function(input, other))


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input, axis=None, keep_dims=False: function(as_tensor(input), axis=axes(axis), keepdims=keep_dims)


TABLE = {name: _unary(getattr(ops, name)) for name in _UNARY.split()}
TABLE |= {name: _binary(getattr(ops, name)) for name in _BINARY.split()}
TABLE |= {name: _unary(getattr(special, name)) for name in ("erfc", "erfinv", "lgamma", "digamma", "sinc")}
TABLE |= {name: _reduction(getattr(ops, name)) for name in ("all", "any")}
TABLE |= {f"reduce_{name}": _reduction(getattr(ops, name)) for name in ("max", "min")}
TABLE |= {"inverse": _unary(decompositions.inv), "det": _unary(decompositions.det)}
TABLE |= {"outer": _binary(linalg.outer), "xlogy": _binary(special.xlogy)}
TABLE |= {alias: TABLE[name] for alias, name in _ALIASES.items()}


def add(input: Any, other: Any, *, alpha: float = 1) -> Any:
    return as_tensor(input + (other if alpha == 1 else other * alpha))


def sub(input: Any, other: Any, *, alpha: float = 1) -> Any:
    return as_tensor(input - (other if alpha == 1 else other * alpha))


def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Any:
    if rounding_mode == "floor":
        return as_tensor(input // other)
    if choice("div", "rounding_mode", rounding_mode, (None, "floor", "trunc")) is None:
        return as_tensor(input / other)
    remainder = as_tensor(ops.fmod(input, other))
    return ops.trunc(as_tensor(input / other)) if _is_floating(remainder) else (input - remainder) // other


def _is_floating(x: Any) -> bool:
    return dtypes.is_floating(ops.dtype(x))


def pow(input: Any, exponent: Any) -> Any:
    return as_tensor(input**exponent)


def round(input: Any, *, decimals: int = 0) -> Any:
    return builtins.round(input, decimals) if decimals else ops.round(input)


def addn(x: Any) -> Any:
    return functools.reduce(ops.add, x)


def lerp(input: Any, end: Any, weight: Any) -> Any:
    return input + weight * (end - input)


def clamp(input: Any, min: Any = None, max: Any = None) -> Any:
    if isinstance(input, tuple | list):
        return type(input)(clamp(x, min, max) for x in input)
    return ops.clip(input, min, max)


def clip_by_value(x: Any, clip_value_min: Any = None, clip_value_max: Any = None) -> Any:
    """Unlike `clamp`, this keeps the type, and passes half of the gradient on a bound."""
    if isinstance(x, tuple | list):
        return type(x)(clip_by_value(part, clip_value_min, clip_value_max) for part in x)
    for limited, bound in ((ops.maximum, clip_value_min), (ops.minimum, clip_value_max)):
        x = x if bound is None else limited(x, bound).to(x.dtype)
    return x


def isclose(input: Any, other: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    close = (input == other) | ((ops.abs(input - other) <= atol + rtol * ops.abs(other)) & ops.isfinite(other))
    return close | (ops.isnan(input) & ops.isnan(other)) if equal_nan else close


def sum(input: Any, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    return as_tensor(input).sum(dim, dtype, keepdim)


def mean(x: Any, axis: Any = None, keep_dims: bool = False) -> Any:
    return as_tensor(x).mean(axis, keep_dims)


def prod(input: Any, axis: Any = None, keep_dims: bool = False, dtype: Any = None) -> Any:
    return ops.prod(input, axis=axes(axis), dtype=native(dtype, total_type(input)), keepdims=keep_dims)


def logsumexp(input: Any, dim: Any = None, keepdim: bool = False, *, axis: Any = None, keep_dims: bool = False) -> Any:
    """`axis` and `keep_dims` are the names that earlier releases had."""
    return ops.logsumexp(input, axis=axes(axis if dim is None else dim), keepdims=keepdim or keep_dims)


def count_nonzero(x: Any, axis: Any = (), keep_dims: bool = False, dtype: Any = dtypes.int32) -> Any:
    return ops.count_nonzero(x, axis=axes(axis), keepdims=keep_dims).to(dtype)


def reduce_sum(x: Any, axis: Any = (), keep_dims: bool = False) -> Any:
    return ops.sum(x, axis=axes(axis), dtype=ops.dtype(x), keepdims=keep_dims)


def reduce_prod(x: Any, axis: Any = (), keep_dims: bool = False) -> Any:
    return prod(x, axis, keep_dims, x.dtype)


def trace(input: Any) -> Any:
    return linalg.trace(input).to(input.dtype)


def amax(input: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return ops.max(input, axis=axes(axis), keepdims=keepdims)


def amin(input: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return ops.min(input, axis=axes(axis), keepdims=keepdims)


def argmax(input: Any, dim: int | None = None, keepdim: bool = False) -> Any:
    return ops.argmax(input, axis=dim, keepdims=keepdim)


def argmin(input: Any, axis: int | None = None, keepdims: bool = False) -> Any:
    return input.argmin(axis, keepdims)


def max(input: Any, axis: int | None = None, keepdims: bool = False) -> tuple[Any, Any]:
    """The values and their places. Without an axis, the place is always 0."""
    return input.max(axis, keepdims, return_indices=True)


def min(input: Any, axis: int | None = None, keepdims: bool = False) -> tuple[Any, Any]:
    return input.min(axis, keepdims, return_indices=True)


def var(input: Any, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    return ops.var(input, axis=axes(axis), correction=int(ddof), keepdims=keepdims)


def std(input: Any, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    return ops.std(input, axis=axes(axis), correction=int(ddof), keepdims=keepdims)


def median(input: Any, axis: int = -1, keepdims: bool = False) -> Any:
    return statistics.lower_median(input, axis=axis, keepdims=keepdims)


def cumsum(x: Any, axis: int | None = None, dtype: Any = None) -> Any:
    kept = None if ops.dtype(x) == dtypes.bool else ops.dtype(x)
    return ops.cumulative_sum(ops.flatten(x) if axis is None else x, axis=axis, dtype=native(dtype, kept))


def cumprod(input: Any, dim: int, dtype: Any = None) -> Any:
    return ops.cumulative_prod(input, axis=dim, dtype=native(dtype, ops.dtype(input)))


def norm(A: Any, ord: Any = None, dim: Any = None, keepdim: bool = False) -> Any:
    along: Any = axes(dim) or tuple(range(A.ndim))
    if ord is not None and len(along) == 2:
        return linalg.matrix_norm(A, ord=ord, axes=along, keepdims=keepdim)
    return statistics.vector_norm(A, axis=along, keepdims=keepdim, ord=2 if ord is None else ord)


def dot(input: Any, other: Any) -> Any:
    return ops.tensordot(input, other, axes=([-1], [-builtins.min(2, other.ndim)]))


def inner(input: Any, other: Any) -> Any:
    return ops.tensordot(input, other, axes=([-1], [-1])) if input.ndim and other.ndim else input * other


def tensor_dot(x1: Any, x2: Any, axes: Any) -> Any:
    return ops.tensordot(x1, x2, axes=axes)


def addmm(input: Any, mat1: Any, mat2: Any, *, beta: float = 1, alpha: float = 1) -> Any:
    return beta * input + alpha * (mat1 @ mat2)


def einsum(equation: str, *operands: Any) -> Any:
    return _einsum(equation, *operands)


def cdist(x1: Any, x2: Any, p: float = 2.0) -> Any:
    return statistics.pairwise_distances(x1, x2, ord=p)


def deg2rad(x: Any) -> Any:
    return x * (math.pi / 180)


def bincount(input: Any, weights: Any = None, minlength: int = 0) -> Any:
    return statistics.bincount(input, weights, minlength=minlength).to(dtypes.float32)


tensor_add, subtract, tensor_sub, clip, baddbmm = add, sub, sub, clamp, addmm
divide = true_divide = tensor_div = div
reduce_mean = mean
