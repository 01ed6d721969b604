"""The functions of `numpy` that most programs use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import nan
from typing import Protocol

import numpy as np

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, choice, refuse, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor, own
from pangrad.dialects.mindspore._types import (
    DTypeLike,
    float32,
    float64,
    int32,
    int64,
    native,
)
from pangrad.dialects.mindspore.ops import _arrays, _math, _pointwise, _random

NARROW = {int64: int32, float64: float32}


def as_type(x: Tensor, dtype: DTypeLike | None) -> Tensor:
    return x if dtype is None else x.to(dtype)


class _Unary(Protocol):
    def __call__(self, x: Tensor, dtype: DTypeLike | None = None) -> Tensor: ...


class _Binary(Protocol):
    def __call__(self, x1: Operand, x2: Operand, dtype: DTypeLike | None = None) -> Tensor: ...


def unary_of(name: str, function: Callable[[Tensor], Tensor]) -> _Unary:
    def unary(x: Tensor, dtype: DTypeLike | None = None) -> Tensor:
        return as_type(function(x), dtype)

    return public(name=name, doc=f"`ops.{function.__name__}`, with its result as `dtype` if that is given.")(unary)


def binary_of(name: str, function: Callable[..., Tensor]) -> _Binary:
    def binary(x1: Operand, x2: Operand, dtype: DTypeLike | None = None) -> Tensor:
        numbers = not isinstance(x1, Tensor) and not isinstance(x2, Tensor)
        return as_type(function(asarray(x1) if numbers else x1, x2), dtype)

    return public(name=name, doc=f"`ops.{function.__name__}`, with its result as `dtype` if that is given.")(binary)


abs = unary_of("abs", _pointwise.abs)
arcsin = unary_of("arcsin", _pointwise.arcsin)
arctan = unary_of("arctan", _pointwise.arctan)
ceil = unary_of("ceil", _pointwise.ceil)
cos = unary_of("cos", _pointwise.cos)
cosh = unary_of("cosh", _pointwise.cosh)
exp = unary_of("exp", _pointwise.exp)
expm1 = unary_of("expm1", _pointwise.expm1)
floor = unary_of("floor", _pointwise.floor)
isfinite = unary_of("isfinite", _pointwise.isfinite)
isinf = unary_of("isinf", _pointwise.isinf)
isnan = unary_of("isnan", _pointwise.isnan)
log = unary_of("log", _pointwise.log)
log10 = unary_of("log10", _pointwise.log10)
log1p = unary_of("log1p", _pointwise.log1p)
log2 = unary_of("log2", _pointwise.log2)
reciprocal = unary_of("reciprocal", _pointwise.reciprocal)
sign = unary_of("sign", _pointwise.sign)
sin = unary_of("sin", _pointwise.sin)
sinh = unary_of("sinh", _pointwise.sinh)
sqrt = unary_of("sqrt", _pointwise.sqrt)
square = unary_of("square", _pointwise.square)
tan = unary_of("tan", _pointwise.tan)
tanh = unary_of("tanh", _pointwise.tanh)
trunc = unary_of("trunc", _pointwise.trunc)

add = binary_of("add", _math.add)
subtract = binary_of("subtract", _math.sub)
multiply = binary_of("multiply", _pointwise.multiply)
divide = binary_of("divide", _math.div)
floor_divide = binary_of("floor_divide", _pointwise.floor_divide)
remainder = binary_of("remainder", _pointwise.remainder)
power = binary_of("power", _math.pow)
arctan2 = binary_of("arctan2", _pointwise.arctan2)
maximum = binary_of("maximum", _pointwise.maximum)
minimum = binary_of("minimum", _pointwise.minimum)
equal = binary_of("equal", _pointwise.equal)
not_equal = binary_of("not_equal", _pointwise.not_equal)
less = binary_of("less", _pointwise.less)
less_equal = binary_of("less_equal", _pointwise.less_equal)
greater = binary_of("greater", _pointwise.greater)
greater_equal = binary_of("greater_equal", _pointwise.greater_equal)
logical_and = binary_of("logical_and", _pointwise.logical_and)
logical_or = binary_of("logical_or", _pointwise.logical_or)
logical_xor = binary_of("logical_xor", _pointwise.logical_xor)
matmul = binary_of("matmul", _math.matmul)


@public
def arccos(input: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    """The arc cosine of each element."""
    return as_type(_pointwise.acos(input), dtype)


@public
def negative(a: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    """Each element with its sign turned."""
    return as_type(_pointwise.negative(a), dtype)


@public
def logical_not(a: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    """Whether each element is zero."""
    return as_type(_pointwise.logical_not(a), dtype)


@public
def around(a: Tensor, decimals: int = 0) -> Tensor:
    """Each element, rounded to so many `decimals`."""
    return _math.round(a, decimals=decimals)


@public
def clip(x: Tensor, xmin: Operand | None, xmax: Operand | None, dtype: DTypeLike | None = None) -> Tensor:
    """Each element, kept between two bounds."""
    return _math.clip_by_value(x, xmin, xmax).to(dtype or x.dtype)


@public
def isclose(a: Tensor, b: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Whether each element is within `atol + rtol * abs(b)` of the other."""
    return _math.isclose(a, b, rtol, atol, equal_nan)


@public
def where(condition: Tensor, x: Operand | None = None, y: Operand | None = None) -> Tensor:
    """`x` where the condition holds, and `y` elsewhere."""
    if x is None or y is None:
        raise TypeError("where needs both x and y.")
    return _arrays.where(condition, x, y)


@public
def array(obj: object, dtype: DTypeLike | None = None, copy: bool = True, ndmin: int = 0) -> Tensor:
    """A tensor of these values, with at least `ndmin` axes. Without `copy`, a tensor that fits is passed on."""
    if isinstance(obj, Tensor):
        values = obj.astype(dtype or obj.dtype, copy)
    else:
        values = Tensor(obj, dtype)
        values = values if dtype is not None else values.to(NARROW.get(values.dtype, values.dtype))
    return values if values.ndim >= ndmin else values.reshape((1,) * (ndmin - values.ndim) + values.shape)


@public
def asarray(a: object, dtype: DTypeLike | None = None) -> Tensor:
    """`array`, without a copy where none is needed."""
    return array(a, dtype, copy=False)


@public
def copy(a: Tensor) -> Tensor:
    """The same values in memory of their own."""
    return array(a)


@public
def zeros(shape: Sizes, dtype: DTypeLike = float32) -> Tensor:
    """A tensor of zeros."""
    return _arrays.zeros(shape, dtype)


@public
def ones(shape: Sizes, dtype: DTypeLike = float32) -> Tensor:
    """A tensor of ones."""
    return _arrays.ones(shape, dtype)


@public
def empty(shape: Sizes, dtype: DTypeLike = float32) -> Tensor:
    """A tensor to be filled later, which holds zeros."""
    return zeros(shape, dtype)


@public
def full(shape: Sizes, fill_value: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of one value, or of a smaller tensor repeated."""
    return ops.copy(ops.broadcast_to(array(fill_value, dtype), sizes(shape)))


@public
def full_like(a: Tensor, fill_value: Operand, dtype: DTypeLike | None = None, shape: Sizes | None = None) -> Tensor:
    """One value, in the type and shape of `a` unless others are given."""
    a = asarray(a)
    return full(a.shape if shape is None else shape, fill_value, dtype or a.dtype)


@public
def zeros_like(a: Tensor, dtype: DTypeLike | None = None, shape: Sizes | None = None) -> Tensor:
    """Zeros, in the type and shape of `a` unless others are given."""
    return full_like(a, 0, dtype, shape)


@public
def ones_like(a: Tensor, dtype: DTypeLike | None = None, shape: Sizes | None = None) -> Tensor:
    """Ones, in the type and shape of `a` unless others are given."""
    return full_like(a, 1, dtype, shape)


@public
def empty_like(prototype: Tensor, dtype: DTypeLike | None = None, shape: Sizes | None = None) -> Tensor:
    """A tensor like another, to be filled later, which holds zeros."""
    return zeros_like(prototype, dtype, shape)


@public
def arange(
    start: Operand, stop: Operand | None = None, step: Operand | None = None, dtype: DTypeLike | None = None
) -> Tensor:
    """Numbers from `start` up to `stop`, or from 0 up to `start`."""
    values = _arrays.arange(start, stop, 1 if step is None else step)
    return values.to(dtype or NARROW.get(values.dtype, values.dtype))


@public
def linspace(
    start: float,
    stop: float,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Tree:
    """So many evenly spaced numbers, and with `retstep` the distance between them."""
    choice("linspace", "axis", axis, (0, -1))
    values = own(ops.linspace(start, stop, num, endpoint=endpoint, dtype=native(dtype)))
    return (
        (values, Tensor((stop - start) / (num - endpoint) if num > endpoint else nan, float32)) if retstep else values
    )


@public
def eye(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float32) -> Tensor:
    """A matrix with ones on its diagonal `k`."""
    return own(ops.eye(N, M, k=k, dtype=native(dtype)))


@public
def meshgrid(*xi: Tensor, sparse: bool = False, indexing: str = "xy") -> tuple[Tensor, ...]:
    """The coordinates of every point of a grid. `sparse` ones keep size 1 along the other axes."""
    grids = _arrays.meshgrid(*xi, indexing=indexing)
    if not sparse:
        return grids
    along = (1, 0, *range(2, len(xi))) if indexing == "xy" and len(xi) > 1 else range(len(xi))
    return tuple(
        x.reshape([-1 if axis == kept else 1 for axis in range(len(xi))]) for x, kept in zip(xi, along, strict=True)
    )


@public
def rand(*shape: Sizes, dtype: DTypeLike = float32) -> Tensor:
    """Uniform draws from [0, 1)."""
    return _random.rand(*shape, dtype=dtype)


@public
def randn(*shape: Sizes, dtype: DTypeLike = float32) -> Tensor:
    """Draws from the standard normal distribution."""
    return _random.randn(*shape, dtype=dtype)


@public
def reshape(x: Tensor, new_shape: Sizes) -> Tensor:
    """The same elements in another shape."""
    return x.reshape(new_shape)


@public
def ravel(x: Tensor) -> Tensor:
    """All the elements as a vector."""
    return _arrays.ravel(x)


@public
def squeeze(a: Tensor, axis: Axes = None) -> Tensor:
    """The tensor without the given axes of size 1, or without all such."""
    return _arrays.squeeze(a, axis)


@public
def expand_dims(a: Tensor, axis: int) -> Tensor:
    """The tensor with a new axis of size 1."""
    return _arrays.expand_dims(a, axis)


@public
def transpose(a: Tensor, axes: Sizes | None = None) -> Tensor:
    """The tensor with its axes in a new order, reversed by default."""
    return a.T if axes is None else a.permute(axes)


@public
def swapaxes(x: Tensor, axis1: int, axis2: int) -> Tensor:
    """The tensor with two axes exchanged."""
    return _arrays.swapaxes(x, axis1, axis2)


@public
def moveaxis(a: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """The tensor with some axes moved to other places."""
    return _arrays.moveaxis(a, source, destination)


@public
def broadcast_to(array: Tensor, shape: Sizes) -> Tensor:
    """The tensor stretched to a shape."""
    return _arrays.broadcast_to(array, shape)


@public
def concatenate(arrays: Sequence[Tensor], axis: int | None = 0) -> Tensor:
    """The tensors joined along an axis, or flattened and joined."""
    return _arrays.cat([ravel(x) for x in arrays]) if axis is None else _arrays.cat(arrays, axis)


@public
def stack(arrays: Sequence[Tensor], axis: int = 0) -> Tensor:
    """The tensors joined along a new axis."""
    return _arrays.stack(arrays, axis)


@public
def vstack(tup: Sequence[Tensor]) -> Tensor:
    """The tensors one below the other."""
    return _arrays.vstack(tup)


@public
def hstack(tup: Sequence[Tensor]) -> Tensor:
    """The tensors side by side."""
    return _arrays.hstack(tup)


@public
def array_split(x: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """So many pieces of nearly one length, or those between the listed places."""
    return list(_arrays.tensor_split(x, indices_or_sections, axis))


@public
def split(x: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """So many pieces of one length, or those between the listed places."""
    if isinstance(indices_or_sections, int) and x.shape[axis] % indices_or_sections:
        raise ValueError(f"Can't cut axis {axis} of shape {x.shape} into {indices_or_sections} equal parts.")
    return array_split(x, indices_or_sections, axis)


@public
def tile(a: Tensor, reps: Sizes) -> Tensor:
    """The whole tensor, repeated so many times along each axis."""
    return _arrays.tile(a, reps)


@public
def repeat(a: Tensor, repeats: Sizes, axis: int | None = None) -> Tensor:
    """Each element repeated, by one count or by one for each."""
    return a.repeat(repeats, axis)


@public
def roll(a: Tensor, shift: Sizes, axis: Axes = None) -> Tensor:
    """The elements shifted along some axes, coming round at the ends."""
    return _arrays.roll(a, shift, axis)


@public
def flip(m: Tensor, axis: Axes = None) -> Tensor:
    """The elements in the opposite order along some axes, or along all."""
    return ops.flip(m, axis=axes(axis))


@public
def pad(
    arr: Tensor,
    pad_width: int | Sequence[int] | Sequence[Sequence[int]],
    mode: str = "constant",
    stat_length: Sizes | None = None,
    constant_values: float = 0,
    end_values: float = 0,
    reflect_type: str = "even",
) -> Tensor:
    """Widen each axis by a (before, after), with a constant or with the tensor's own elements."""
    refuse("numpy.pad", stat_length=stat_length, end_values=end_values != 0, reflect_type=reflect_type != "even")
    return ops.pad(arr, np.broadcast_to(pad_width, (arr.ndim, 2)).tolist(), mode=mode, value=constant_values)


@public
def take(a: Tensor, indices: Sizes, axis: int | None = None, mode: str = "clip") -> Tensor:
    """The slices that the indices name."""
    return a.take(indices, axis, mode)


@public
def tril(m: Tensor, k: int = 0) -> Tensor:
    """The matrices with zeros above a diagonal."""
    return _arrays.tril(m, k)


@public
def triu(m: Tensor, k: int = 0) -> Tensor:
    """The matrices with zeros below a diagonal."""
    return _arrays.triu(m, k)


@public
def diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal of the plane of two axes, as the last axis."""
    return a.diagonal(offset, axis1, axis2)


@public
def trace(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None) -> Tensor:
    """The sums along a diagonal of the plane of two axes."""
    return a.trace(offset, axis1, axis2, dtype)


@public
def sum(
    a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, initial: float | None = None
) -> Tensor:
    """The sum along the axes, or of everything."""
    return as_tensor(a).sum(axis, dtype, keepdims, initial)


@public
def mean(a: Tensor, axis: Axes = None, keepdims: bool = False, dtype: DTypeLike | None = None) -> Tensor:
    """The mean along the axes, or of everything."""
    return as_tensor(a).mean(axis, keepdims, dtype=dtype)


@public
def var(x: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, which divides by the count less `ddof`."""
    return _math.var(x, axis, ddof, keepdims)


@public
def std(x: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The standard deviation, which divides by the count less `ddof`."""
    return _math.std(x, axis, ddof, keepdims)


@public
def amax(
    a: Tensor, axis: Axes = None, keepdims: bool = False, initial: float | None = None, where: Tensor | bool = True
) -> Tensor:
    """The largest values along the axes, or of all."""
    return _math.amax(as_tensor(a), axis, keepdims, initial=initial, where=where)


@public
def amin(
    a: Tensor, axis: Axes = None, keepdims: bool = False, initial: float | None = None, where: Tensor | bool = True
) -> Tensor:
    """The smallest values along the axes, or of all."""
    return _math.amin(as_tensor(a), axis, keepdims, initial=initial, where=where)


@public
def argmax(a: Tensor, axis: int | None = None) -> Tensor:
    """The place of the first largest value."""
    return a.argmax(axis)


@public
def argmin(a: Tensor, axis: int | None = None) -> Tensor:
    """The place of the first smallest value."""
    return a.argmin(axis)


@public
def cumsum(a: Tensor, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """The running sums along an axis, or of the flattened tensor."""
    return a.cumsum(axis, dtype)


@public
def norm(x: Tensor, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """A matrix norm, given an `ord` and two axes; else a vector norm."""
    return _math.norm(x, ord, axis, keepdims)


@public
def dot(a: Tensor, b: Tensor) -> Tensor:
    """The sums of products over the last axis of `a` and the last but one of `b`."""
    return _math.dot(a, b) if a.ndim and b.ndim else a * b


@public
def outer(a: Tensor, b: Tensor) -> Tensor:
    """The matrix of all products of two tensors' elements."""
    return _math.outer(ravel(a), ravel(b))


@public
def tensordot(a: Tensor, b: Tensor, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Tensor:
    """The sums of products over some axes: a count of them, or a list for each tensor."""
    return _math.tensor_dot(a, b, axes)


absolute = public.alias("absolute", abs)
true_divide = public.alias("true_divide", divide)
mod = public.alias("mod", remainder)
max = public.alias("max", amax)
min = public.alias("min", amin)
