"""Making sparse tensors, and their mathematics."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import _elementwise, _reductions
from pangrad.dialects.paddle._arguments import Ints, integers
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._sparse_tensor import SparseTensor, to_sparse_coo
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.ops.composites import segments, selecting
from pangrad.ops.signatures import DTypeLike


def _made(
    places: Tensor, values: ArrayLike, shape: Ints | None, dtype: DTypeLike, place: PlaceLike, stop_gradient: bool
) -> SparseTensor:
    entries = to_tensor(values, dtype, place, stop_gradient)
    if places.ndim != 2 or places.shape[1] != len(entries):
        raise ShapeError(f"Indices of shape {places.shape} don't fit values of shape {entries.shape}.")
    coordinates = places.numpy()
    least = (*(coordinates.max(1, initial=-1) + 1).tolist(), *entries.shape[1:])
    sizes = least if shape is None else integers(shape)
    if len(sizes) != len(least) or np.less(sizes, least).any() or (coordinates < 0).any():
        raise ShapeError(f"These indices and values need a shape of at least {list(least)}, not {list(sizes)}.")
    return SparseTensor(places.to(entries.place), entries, sizes)


@public
def sparse_coo_tensor(
    indices: ArrayLike,
    values: ArrayLike,
    shape: Ints | None = None,
    dtype: DTypeLike = None,
    place: PlaceLike = None,
    stop_gradient: bool = True,
) -> SparseTensor:
    """A sparse tensor with `values` at `indices`, which has a row for each sparse axis."""
    return _made(to_tensor(indices), values, shape, dtype, place, stop_gradient)


@public
def sparse_csr_tensor(
    crows: ArrayLike,
    cols: ArrayLike,
    values: ArrayLike,
    shape: Ints | None = None,
    dtype: DTypeLike = None,
    place: PlaceLike = None,
    stop_gradient: bool = True,
) -> SparseTensor:
    """A matrix whose row `i` has the entries from `crows[i]` up to `crows[i + 1]`; or a batch, one after another."""
    columns, pointers = np.asarray(cols), np.asarray(crows)
    leading = (len(pointers) - 1,) if shape is None else integers(shape)[:-1]
    if len(pointers) != math.prod(leading[:-1]) * (leading[-1] + 1):
        raise ShapeError(f"crows can't have {len(pointers)} elements for matrices of shape {shape}.")
    counts = np.diff(pointers.reshape(-1, leading[-1] + 1)).ravel()
    if (counts < 0).any() or counts.sum() != len(columns):
        raise ShapeError(f"crows must rise to the number of entries, {len(columns)}.")
    rows = np.unravel_index(np.repeat(np.arange(len(counts)), counts), leading)
    places = to_tensor(np.array([*rows, columns], columns.dtype if len(columns) else np.int64))
    sizes = (*leading, columns.max(initial=-1) + 1) if shape is None else shape
    made = _made(places, values, sizes, dtype, place, stop_gradient)
    return SparseTensor(made._places, made._values, made.shape, compressed=True)


def on_values(name: str, function: Callable[[Tensor], Tensor]) -> Callable[..., SparseTensor]:
    @public(name=name, doc=f"`{name}` of the values that are stored.")
    def mapped(x: SparseTensor, name: str | None = None) -> SparseTensor:
        return x._with(function(x._values))

    return mapped


abs = on_values("abs", _elementwise.abs)
asin = on_values("asin", _elementwise.asin)
asinh = on_values("asinh", _elementwise.asinh)
atan = on_values("atan", _elementwise.atan)
atanh = on_values("atanh", _elementwise.atanh)
deg2rad = on_values("deg2rad", _elementwise.deg2rad)
expm1 = on_values("expm1", _elementwise.expm1)
isnan = on_values("isnan", _elementwise.isnan)
log1p = on_values("log1p", _elementwise.log1p)
neg = on_values("neg", _elementwise.neg)
rad2deg = on_values("rad2deg", _elementwise.rad2deg)
sin = on_values("sin", _elementwise.sin)
sinh = on_values("sinh", _elementwise.sinh)
sqrt = on_values("sqrt", _elementwise.sqrt)
square = on_values("square", _elementwise.square)
tan = on_values("tan", _elementwise.tan)
tanh = on_values("tanh", _elementwise.tanh)


@public
def pow(x: SparseTensor, factor: float, name: str | None = None) -> SparseTensor:
    """The values that are stored, to the power `factor`."""
    return x._with(x._values**factor)


@public
def cast(
    x: SparseTensor, index_dtype: DTypeLike = None, value_dtype: DTypeLike = None, name: str | None = None
) -> SparseTensor:
    """With other types for the coordinates and the values."""
    result = x._with(ops.astype(x._values, value_dtype or x.dtype))
    result._places = ops.astype(x._places, index_dtype or x._places.dtype)
    return result


@public
def coalesce(x: SparseTensor, name: str | None = None) -> SparseTensor:
    """With the coordinates in order, and the values that share them added up."""
    return x.coalesce()


@public
def is_same_shape(x: SparseTensor | Tensor, y: SparseTensor | Tensor) -> bool:
    """Whether the shapes are equal."""
    return x.shape == y.shape


@public
def mask_as(x: Tensor, mask: SparseTensor, name: str | None = None) -> SparseTensor:
    """The values of `x` at the coordinates of `mask`."""
    return mask._picked_from(x)


def _like(x: SparseTensor, places: Tensor, values: Tensor, shape: Sequence[int]) -> SparseTensor:
    return SparseTensor(places, values, shape, x._compressed).coalesce()


def _aligned(x: SparseTensor, y: SparseTensor) -> tuple[SparseTensor, SparseTensor]:
    """Both, at all the coordinates that either has."""
    if x.shape != y.shape:
        raise ShapeError(f"Sparse tensors don't broadcast: their shapes are {x.shape} and {y.shape}.")
    places = ops.concat([x._places, y._places], axis=1)
    first, second = [x._values, ops.zeros_like(y._values)], [ops.zeros_like(x._values), y._values]
    return _like(x, places, ops.concat(first), x.shape), _like(x, places, ops.concat(second), x.shape)


@public
def add(x: SparseTensor, y: SparseTensor | Tensor, name: str | None = None) -> SparseTensor:
    """x + y. A dense vector is added to each stored block."""
    if isinstance(y, Tensor):
        return x._with(x._values + y)
    x, y = _aligned(x, y)
    return x._with(x._values + y._values)


@public
def subtract(x: SparseTensor, y: SparseTensor, name: str | None = None) -> SparseTensor:
    """x - y."""
    return add(x, neg(y))


@public
def multiply(x: SparseTensor, y: SparseTensor | float, name: str | None = None) -> SparseTensor:
    """x * y."""
    if not isinstance(y, SparseTensor):
        return x._with(x._values * y)
    x, y = _aligned(x, y)
    return x._with(x._values * y._values)


@public
def divide(x: SparseTensor, y: SparseTensor | float, name: str | None = None) -> SparseTensor:
    """x / y. Between sparse tensors that is stored everywhere, since 0 / 0 is NaN."""
    if not isinstance(y, SparseTensor):
        return x._with(x._values / y)
    quotients = x.to_dense() / y.to_dense()
    everywhere = to_sparse_coo(ops.ones_like(quotients), x.sparse_dim())._picked_from(quotients)
    return everywhere.to_sparse_csr() if x._compressed else everywhere


@public
def matmul(x: SparseTensor, y: SparseTensor | Tensor, name: str | None = None) -> SparseTensor | Tensor:
    """The product of matrices or of batches of them, which is sparse if `y` is."""
    if not isinstance(y, SparseTensor):
        return _times_dense(x, y)
    product = to_sparse_coo(_times_dense(x, y.to_dense()), x.ndim)
    return product.to_sparse_csr() if x._compressed else product


def _times_dense(x: SparseTensor, y: Tensor) -> Tensor:
    if x.shape[:-2] + x.shape[-1:] != y.shape[:-1]:
        raise ShapeError(f"Can't multiply matrices of shapes {x.shape} and {y.shape}.")
    *batch, rows, columns = ops.unstack(x._places)
    terms = ops.expand_dims(x._values, -1) * ops.gather(y, [*batch, columns])
    blank = own(ops.zeros((*x.shape[:-1], y.shape[-1]), dtype=ops.dtype(terms), device=ops.device(terms)))
    return ops.scatter(blank, [*batch, rows], terms, mode="add")


@public
def mv(x: SparseTensor, vec: Tensor, name: str | None = None) -> Tensor:
    """A sparse matrix times a dense vector."""
    return ops.squeeze(_times_dense(x, ops.expand_dims(vec, -1)), -1)


@public
def masked_matmul(x: Tensor, y: Tensor, mask: SparseTensor, name: str | None = None) -> SparseTensor:
    """`x @ y`, worked out only at the coordinates of `mask`."""
    *batch, rows, columns = ops.unstack(mask._places)
    return mask._with(ops.vecdot(ops.gather(x, [*batch, rows]), ops.gather(y.mT, [*batch, columns])))


@public
def addmm(
    input: Any,
    x: SparseTensor,
    y: Any,
    beta: float = 1.0,
    alpha: float = 1.0,
    name: str | None = None,
) -> Any:
    """beta * input + alpha * (x @ y), where `input` and `y` are both dense or both sparse."""
    product: Any = matmul(x, y)
    if isinstance(product, SparseTensor):
        return add(multiply(input, beta), multiply(product, alpha))
    return beta * input + alpha * product


@public
def transpose(x: SparseTensor, perm: Sequence[int], name: str | None = None) -> SparseTensor:
    """With the axes in the order `perm`, which leaves the dense ones where they are."""
    order, count = [axis % x.ndim for axis in perm], x.sparse_dim()
    if sorted(order[:count]) + order[count:] != list(range(x.ndim)):
        raise ShapeError(f"{list(perm)} is no order of the {count} sparse axes of shape {x.shape}.")
    moved = SparseTensor(x._places[order[:count]], x._values, [x.shape[axis] for axis in order])
    return moved.to_sparse_csr() if x._compressed else moved


@public
def reshape(x: SparseTensor, shape: Ints, name: str | None = None) -> SparseTensor:
    """The same entries in another shape. One size may be -1, and a size of 0 copies that axis."""
    sizes = [size or x.shape[axis] for axis, size in enumerate(integers(shape))]
    sizes, count = list(np.broadcast_to(0, x.shape).reshape(sizes).shape), x.sparse_dim()
    leading = sizes[: len(sizes) - x.dense_dim()]
    if sizes[len(leading) :] != x.shape[count:]:
        raise ShapeError(f"Shape {sizes} doesn't keep the dense axes of shape {x.shape}.")
    flat = _elementwise.add_n([row * math.prod(x.shape[axis + 1 : count]) for axis, row in enumerate(x._places)])
    return SparseTensor(ops.stack(selecting.unravel_index(flat, leading)), x._values, sizes, x._compressed, x._merged)


@public
def slice(x: SparseTensor, axes: Ints, starts: Ints, ends: Ints, name: str | None = None) -> SparseTensor:
    """From `starts` to `ends` along sparse `axes`."""
    rows, shape = list(ops.unstack(x._places)), list(x.shape)
    kept = ops.ones_like(rows[0], dtype="bool")
    for axis, start, end in zip(*map(integers, (axes, starts, ends)), strict=True):
        span = range(shape[axis])[start:end]
        row = rows[axis % x.ndim] = rows[axis % x.ndim] - span.start
        kept, shape[axis] = kept & (row >= 0) & (row < len(span)), len(span)
    return SparseTensor(ops.stack(rows)[:, kept], x._values[kept], shape, x._compressed, x._merged)


@public
def sum(
    x: SparseTensor, axis: Ints | None = None, dtype: DTypeLike = None, keepdim: bool = False, name: str | None = None
) -> SparseTensor:
    """The sum over some axes or all, as a sparse tensor with at least one sparse axis."""
    axes = {each % x.ndim for each in integers(() if axis is None else axis)} or set(range(x.ndim))
    count = x.sparse_dim()
    inner = [each - count + 1 for each in axes if each >= count]
    values = _reductions.sum(ops.expand_dims(x._values, -1), -1, dtype)
    values = _reductions.sum(values, inner, keepdim=keepdim) if inner else values
    outer = [each for each in range(count) if keepdim or each not in axes] or [0]
    places = ops.stack([x._places[each] * (each not in axes) for each in outer])
    shape = [1 if each in axes else x.shape[each] for each in outer] + values.shape[1:]
    return SparseTensor(places, values, shape, x._compressed and len(shape) > 1).coalesce()


def softmax_of_rows(x: SparseTensor) -> SparseTensor:
    leading = x.shape[:-1]
    rows = reshape(x, [math.prod(leading), -1])._places[0]
    peaks = segments.segment_reduce(ops.detach(x._values), rows, math.prod(leading), "max", -math.inf)
    weights = ops.exp(x._values - peaks[rows])
    return x._with(weights / segments.segment_reduce(weights, rows, len(peaks))[rows])
