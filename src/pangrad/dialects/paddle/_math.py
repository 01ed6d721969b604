"""Elementwise mathematics, reductions and searching."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import adopt, resident
from pangrad.dialects.paddle._registry import axes_of, declare, function, method, number, operation
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor, unmixed
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops import special, statistics


def _unary(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: op(x)


def _binary(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, y: op(x, y)


_UNARY = """abs acos acosh asin asinh atan atanh ceil conj cos cosh erf exp expm1 floor imag isfinite isinf isnan log
log10 log1p log2 logical_not real reciprocal rsqrt sigmoid sign sin sinh sqrt square tan tanh trunc"""
_BINARY = """atan2 bitwise_and bitwise_or bitwise_xor copysign divide equal floor_divide greater_equal hypot less_equal
logaddexp logical_and logical_or logical_xor maximum minimum not_equal pow remainder"""
for _name in _UNARY.split():
    declare(_name, _unary(getattr(ops, _name)), inplace=True)
for _name in ("lgamma", "digamma", "erfinv", "sinc"):
    declare(_name, _unary(getattr(special, _name)))
for _name in _BINARY.split():
    declare(_name, _binary(getattr(ops, _name)), inplace=True)
for _name in ("add", "subtract", "multiply"):
    declare(_name, unmixed(getattr(ops, _name)), inplace=True)
declare("neg negative", _unary(ops.negative))
declare("bitwise_not", _unary(ops.bitwise_invert))
declare("mod floor_mod", _binary(ops.remainder))
declare("less_than less lt", _binary(ops.less))
declare("greater_than greater gt", _binary(ops.greater))
declare("fmax", lambda x, y: ops.where(ops.isnan(y) | (x >= y), x, y))
declare("fmin", lambda x, y: ops.where(ops.isnan(y) | (x <= y), x, y))
declare("frac", lambda x: x - ops.trunc(x))
declare("deg2rad", lambda x: x * (math.pi / 180))
declare("rad2deg", lambda x: x * (180 / math.pi))
declare("lerp", lambda x, y, weight: x + weight * (y - x), inplace=True)
declare("clip clamp", lambda x, min=None, max=None: ops.clip(x, number(min), number(max)), inplace=True)
declare("astype", lambda x, dtype: ops.astype(x, engine_dtype(dtype), copy=False))
declare("cast", lambda x, dtype: ops.astype(x, engine_dtype(dtype)))
declare("logit", lambda x, eps=None: special.logit(ops.clip(x, eps, 1 - eps) if eps else x))
declare("increment", lambda x, value=1.0: x.copy_(x + value))
declare("tolist", lambda x: ops.tolist(x))
declare("numel", lambda x: to_tensor(ops.size(x)))
declare("is_tensor", lambda x: isinstance(x, Tensor), method=False)
declare("is_floating_point", lambda x: dtypes.is_floating(ops.dtype(x)))
declare("is_integer", lambda x: dtypes.is_integer(ops.dtype(x)))
declare("is_empty", lambda x: to_tensor(not ops.size(x)))


@method
def add_n(inputs: Any) -> Any:
    first, *others = [inputs] if isinstance(inputs, Tensor) else inputs
    return functools.reduce(ops.add, others, first) if others else ops.copy(first)


@operation(inplace=True)
def _round(x: Tensor, decimals: int = 0) -> Any:
    shifts = decimals and dtypes.is_floating(ops.dtype(x))
    return ops.round(x * 10.0**decimals) / 10.0**decimals if shifts else ops.round(x)


@operation(inplace=True)
def scale(x: Tensor, scale: Any = 1.0, bias: float = 0.0, bias_after_scale: bool = True) -> Any:
    if dtypes.is_integer(ops.dtype(x)):  # the factors take the tensor's type
        scale, bias = int(scale), int(bias)
    return ops.astype(x * scale + bias if bias_after_scale else (x + bias) * scale, ops.dtype(x), copy=False)


@method
def nan_to_num(x: Tensor, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Any:
    largest = float(np.finfo(ops.dtype(x)).max)
    x = ops.where(ops.equal(x, math.inf), largest if posinf is None else posinf, x)
    x = ops.where(ops.equal(x, -math.inf), -largest if neginf is None else neginf, x)
    return ops.where(ops.isnan(x), nan, x)


@method
def isclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    device = ops.device(y) if x.place.is_cpu_place() else ops.device(x)
    x, y = ops.to_device(x, device), ops.to_device(y, device)
    with resident(x, y) as (xp, a, b):
        return adopt(xp.isclose(a, b, rtol, atol, equal_nan), Tensor)


declare("allclose", lambda *args, **kwargs: ops.all(isclose(*args, **kwargs)))
declare("equal_all", lambda x, y: ops.all(ops.equal(x, y)) if x.shape == y.shape else to_tensor(False))


def _reduction(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis=None, keepdim=False: op(x, axis=axes_of(axis), keepdims=keepdim)


def _spread(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis=None, unbiased=True, keepdim=False: op(
        x, axis=axes_of(axis), correction=int(unbiased), keepdims=keepdim
    )


def _place(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis=None, keepdim=False, dtype="int64": ops.astype(
        op(x, axis=axis, keepdims=keepdim), dtype, copy=False
    )


for _name in ("all", "any", "logsumexp", "count_nonzero"):
    declare(_name, _reduction(getattr(ops, _name)))
for _name in ("max", "min"):
    declare(f"{_name} a{_name}", _reduction(getattr(ops, _name)))
    declare(f"arg{_name}", _place(getattr(ops, f"arg{_name}")))
declare("var", _spread(ops.var))
declare("std", _spread(ops.std))


def _total_dtype(x: Tensor, dtype: Any, widened: tuple[str, ...] = ("bool",)) -> Any:
    """A total keeps its terms' type, unless that is one of those that are `widened` to int64."""
    return engine_dtype(dtype, dtypes.int64 if ops.dtype(x).name in widened else ops.dtype(x))


@method
def _sum(x: Tensor, axis: Any = None, dtype: Any = None, keepdim: bool = False) -> Any:
    return ops.sum(x, axis=axes_of(axis), dtype=_total_dtype(x, dtype, ("bool", "int32")), keepdims=keepdim)


@method
def mean(x: Tensor, axis: Any = None, keepdim: bool = False) -> Any:
    """The mean of integers is cut to an integer."""
    if dtypes.is_integer(x._spec.dtype):
        return ops.astype(ops.mean(x, axis=axes_of(axis), dtype=dtypes.float64, keepdims=keepdim), x._spec.dtype)
    return ops.mean(x, axis=axes_of(axis), keepdims=keepdim)


@method
def prod(x: Tensor, axis: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    return ops.prod(x, axis=axes_of(axis), dtype=_total_dtype(x, dtype), keepdims=keepdim)


@method
def nansum(x: Tensor, axis: Any = None, dtype: Any = None, keepdim: bool = False) -> Any:
    return _sum(ops.where(ops.isnan(x), 0, x), axis, dtype, keepdim)


@method
def nanmean(x: Tensor, axis: Any = None, keepdim: bool = False) -> Any:
    return nansum(x, axis, None, keepdim) / _sum(~ops.isnan(x), axis, x.dtype, keepdim)


def _along(x: Tensor, axis: int | None) -> tuple[Any, int]:
    return (ops.flatten(x), 0) if axis is None else (x, axis)


@method
def cumsum(x: Tensor, axis: int | None = None, dtype: Any = None) -> Any:
    x, axis = _along(x, axis)
    return ops.cumulative_sum(x, axis=axis, dtype=_total_dtype(x, dtype, ("bool", "uint8", "int8", "int16", "int32")))


@method
def cumprod(x: Tensor, dim: int | None = None, dtype: Any = None) -> Any:
    x, axis = _along(x, dim)
    return ops.cumulative_prod(x, axis=axis, dtype=_total_dtype(x, dtype))


def _along_kept(x: Tensor, axis: int | None, keepdim: bool) -> tuple[Any, int]:
    if axis is None and keepdim:
        return ops.reshape(x, (1,) * (x.ndim - 1) + (-1,)), -1
    return _along(x, axis)


@method
def quantile(x: Tensor, q: Any, axis: int | None = None, keepdim: bool = False, interpolation: str = "linear") -> Any:
    x, axis = _along_kept(x, axis, keepdim)
    q = q[0] if np.shape(q) == (1,) else q
    return statistics.quantile(x, q, axis=axis, keepdims=keepdim, method=interpolation)


@method
def median(x: Tensor, axis: int | None = None, keepdim: bool = False) -> Any:
    """The mean of the middle values. Elements that equal one of them share its gradient."""
    x, axis = _along_kept(x * 1.0, axis, keepdim)

    def middle(side: str) -> Any:
        value = statistics.quantile(ops.detach(x), 0.5, axis=axis, keepdims=True, method=side)
        return ops.max(ops.where(ops.equal(x, value) | ops.isnan(x), x, -math.inf), axis=axis, keepdims=keepdim)

    return middle("lower") if x.shape[axis] % 2 else middle("lower") / 2 + middle("higher") / 2


@method
def bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Any:
    if weights is not None and ops.dtype(weights) != dtypes.float32:
        weights = ops.astype(weights, dtypes.float64)
    return own(statistics.bincount(x, weights, minlength=minlength))


declare("kthvalue", lambda x, k, axis=-1, keepdim=False: statistics.kth_smallest(x, k - 1, axis=axis, keepdims=keepdim))
declare("mode", lambda x, axis=-1, keepdim=False: statistics.mode(x, axis=axis, keepdims=keepdim))
declare("sort", lambda x, axis=-1, descending=False, stable=False: ops.sort(x, axis=axis, descending=descending))
declare("argsort", lambda x, axis=-1, descending=False, stable=False: ops.argsort(x, axis=axis, descending=descending))
declare(
    "diff",
    lambda x, n=1, axis=-1, prepend=None, append=None: ops.diff(x, n=n, axis=axis, prepend=prepend, append=append),
)
declare("isin", lambda x, test_x, assume_unique=False, invert=False: own(ops.isin(x, test_x, invert=invert)))


@method
def topk(x: Tensor, k: Any, axis: int | None = None, largest: bool = True, sorted: bool = True) -> Any:
    return tuple(ops.top_k(x, int(k), axis=-1 if axis is None else axis, largest=largest))


@method
def histogram(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Any:
    with resident(input) as (xp, values):
        return adopt(xp.histogram(values, bins, None if min == max else (min, max))[0], Tensor)


@function
def searchsorted(sorted_sequence: Tensor, values: Tensor, out_int32: bool = False, right: bool = False) -> Any:
    places = ops.searchsorted(sorted_sequence, values, side="right" if right else "left")
    return own(ops.astype(places, "int32" if out_int32 else "int64"))


@method
def nonzero(x: Tensor, as_tuple: bool = False) -> Any:
    places = tuple(map(own, ops.nonzero(x)))
    return places if as_tuple else ops.stack(places, axis=1)


@method
def where(condition: Tensor, x: Any = None, y: Any = None) -> Any:
    return nonzero(condition, True) if x is None and y is None else ops.where(condition, x, y)


@method
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: Any = "int64",
) -> Any:
    values, *extras = ops.unique_all(ops.flatten(x) if axis is None else x, axis=axis)
    wanted = itertools.compress(extras, (return_index, return_inverse, return_counts))
    results = (own(values), *(own(ops.astype(extra, dtype)) for extra in wanted))
    return results if len(results) > 1 else results[0]


def _running_extreme(largest: bool) -> Callable[..., Any]:
    def running(x: Tensor, axis: int | None = None, dtype: Any = "int64") -> Any:
        x, axis = _along(x, axis)
        values, places = statistics.cumulative_extreme(x, axis=axis, largest=largest)
        return values, own(ops.astype(places, dtype))

    return running


def _converter(dtype: str) -> Callable[..., Any]:
    return lambda x: ops.astype(x, dtype, copy=False)


declare("cummax", _running_extreme(True))
declare("cummin", _running_extreme(False))
declare(
    "bucketize",
    lambda x, sorted_sequence, out_int32=False, right=False: searchsorted(sorted_sequence, x, out_int32, right),
)
declare("heaviside", lambda x, y: ops.where(ops.equal(x, 0), y, (x > 0).astype(x.dtype)))
declare("stanh", lambda x, scale_a=0.67, scale_b=1.7159: scale_b * ops.tanh(scale_a * x))
for _alias, _name in {
    "mul": "multiply",
    "sub": "subtract",
    "div": "divide",
    "eq": "equal",
    "ne": "not_equal",
    "le": "less_equal",
    "ge": "greater_equal",
}.items():
    declare(_alias, _binary(getattr(ops, _name)))
for _alias, _name in {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "long": "int64",
    "int": "int32",
    "bool": "bool",
}.items():
    setattr(Tensor, _alias, _converter(_name))
