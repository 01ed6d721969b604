"""Reductions and matrix products."""

from __future__ import annotations

import math
from collections.abc import Callable

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import reduced_shape, resolve_axes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import FLOAT, NdArray
from pangrad.dialects.nnabla._definitions import Array, Axes, Axis, Defaulted, Op, all_axes, function, listed
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.functions._elementwise import (
    Compute,
    magnitude,
    maximum2,
    maximum_scalar,
    same_rank,
)
from pangrad.dialects.nnabla.functions._shaping import reshape, transpose
from pangrad.ops.composites.quantizing import passing_gradient
from pangrad.ops.composites.scans import scanned
from pangrad.ops.custom import FunctionContext

_EVERY_AXIS = {"axes": all_axes}


def _extreme(find: Compute, x: Array, axes: Axes, keep_dims: bool, with_index: bool, only_index: bool) -> Array:
    """The first of tied extremes takes the whole gradient."""
    along = resolve_axes(axes, ops.ndim(x))
    shape = reduced_shape(ops.shape(x), along, keep_dims)
    rows = ops.reshape(ops.moveaxis(x, along, range(-len(along), 0)), (math.prod(shape), -1))
    places = find(rows, axis=1, keepdims=True)
    indices = ops.reshape(ops.astype(places, dtypes.uint64), shape)
    if only_index:
        return indices
    values = ops.reshape(ops.take_along_axis(rows, places, axis=1), shape)
    return (values, indices) if with_index else values


# Network files call these arguments `axes` and `keep_dims`, so each reduction has a second function, for users.
@function(Op("Sum", defaults=_EVERY_AXIS))
def _sum(x: Array, axes: Axes, keep_dims: bool = False) -> Array:
    return ops.sum(x, axis=axes, keepdims=keep_dims)


@public
def sum(x: Array, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The sum along the axes, or of everything."""
    return _sum(x, listed(axis), keepdims)


@function(Op("Mean", defaults=_EVERY_AXIS))
def _mean(x: Array, axes: Axes, keep_dims: bool = False) -> Array:
    return ops.mean(x, axis=axes, keepdims=keep_dims)


@public
def mean(x: Array, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The mean along the axes, or of everything."""
    return _mean(x, listed(axis), keepdims)


@function(Op("Prod", defaults=_EVERY_AXIS))
def _prod(x: Array, axes: Axes, keep_dims: bool = False) -> Array:
    return ops.prod(ops.where(ops.equal(x, 0), 0.0, x), axis=axes, keepdims=keep_dims)


@public
def prod(x: Array, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The product along the axes, or of everything. A factor of zero gets no gradient."""
    return _prod(x, listed(axis), keepdims)


@function(Op("Max", defaults=_EVERY_AXIS))
def _max(x: Array, axes: Axes, keep_dims: bool = False, with_index: bool = False, only_index: bool = False) -> Array:
    return _extreme(ops.argmax, x, axes, keep_dims, with_index, only_index)


@public
def max(
    x: Array, axis: Axes | None = None, keepdims: bool = False, with_index: bool = False, only_index: bool = False
) -> Array:
    """The largest values along the axes, their places, or both."""
    return _max(x, listed(axis), keepdims, with_index, only_index)


@function(Op("Min", defaults=_EVERY_AXIS))
def _min(x: Array, axes: Axes, keep_dims: bool = False, with_index: bool = False, only_index: bool = False) -> Array:
    return _extreme(ops.argmin, x, axes, keep_dims, with_index, only_index)


@public
def min(
    x: Array, axis: Axes | None = None, keepdims: bool = False, with_index: bool = False, only_index: bool = False
) -> Array:
    """The smallest values along the axes, their places, or both."""
    return _min(x, listed(axis), keepdims, with_index, only_index)


@function(Op("ReduceSum"))
def reduce_sum(x: Array) -> Array:
    """The sum of all elements."""
    return ops.sum(x)


@function(Op("ReduceMean"))
def reduce_mean(x: Array) -> Array:
    """The mean of all elements."""
    return ops.mean(x)


@function(Op("CumSum", defaults={"axis": lambda *_: 0}))
def cumsum(x: Array, axis: Axis = None, exclusive: bool = False, reverse: bool = False) -> Array:
    """Running sums, perhaps without each element itself, or from the far end."""
    return scanned(ops.cumulative_sum, x, axis, exclusive=exclusive, reverse=reverse)


@function(Op("CumProd", defaults={"axis": lambda *_: 0}))
def cumprod(x: Array, axis: Axis = None, exclusive: bool = False, reverse: bool = False) -> Array:
    """Running products, perhaps without each element itself, or from the far end."""
    return scanned(ops.cumulative_prod, x, axis, exclusive=exclusive, reverse=reverse)


_NORM_DEFAULTS: dict[str, Compute] = {"p": lambda *_: 2.0, **_EVERY_AXIS}


def _p_norm(x: Array, p: float, axes: Axes, keep_dims: bool) -> Array:
    if p == 2:
        return ops.root_of_squares(ops.sum(ops.square(x), axis=axes, keepdims=keep_dims))
    return ops.sum(magnitude(x) ** p, axis=axes, keepdims=keep_dims) ** (1 / p)


@function(Op("Norm", defaults=_NORM_DEFAULTS))
def _norm(x: Array, p: Defaulted, axes: Axes, keep_dims: bool = False) -> Array:
    return _p_norm(x, p, axes, keep_dims)


@public
def norm(x: Array, p: float | None = None, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The `p`-norm, by default the Euclidean one, along the axes or of everything."""
    return _norm(x, p, listed(axis), keepdims)


@function(Op("NormNormalization", defaults=_NORM_DEFAULTS))
def norm_normalization(x: Array, p: Defaulted = None, axes: Defaulted = None, eps: float = 1e-12) -> Array:
    """`x` divided by its `p`-norm along the axes."""
    return x / (_p_norm(x, p, axes, True) + eps)


@public
def clip_by_norm(x: Array, clip_norm: Array, axis: Axes | None = None) -> Array:
    """The vectors along the axes that are longer than `clip_norm` are shortened to it."""
    length = norm(x, 2, axis, True)
    if isinstance(clip_norm, Variable | NdArray):
        return x * (clip_norm / maximum2(length, clip_norm))
    if clip_norm <= 0:
        raise ValueError(f"clip_norm must be positive, not {clip_norm!r}.")
    return x * (clip_norm / maximum_scalar(length, clip_norm))


class _ChangedGradient(ops.Function):
    """A copy, whose gradient goes through `change` on its way back."""

    @staticmethod
    def forward(context: FunctionContext, x: BaseTensor, change: Callable[[BaseTensor], BaseTensor]) -> BaseTensor:
        vars(context)["change"] = change
        return ops.copy(x)

    @staticmethod
    def backward(context: FunctionContext, grad: BaseTensor) -> tuple[BaseTensor, None]:
        return vars(context)["change"](grad), None


@function(Op("ClipGradByValue", 3))
def clip_grad_by_value(x: Array, min: Array, max: Array) -> Array:
    """`x`, whose gradient is held between `min` and `max`."""
    low, high = ops.detach(min), ops.detach(max)
    return _ChangedGradient.apply(x, lambda grad: ops.clip(grad, low, high))


@function(Op("ClipGradByNorm", defaults=_EVERY_AXIS))
def clip_grad_by_norm(x: Array, clip_norm: float | None = None, axes: Defaulted = None) -> Array:
    """`x`, whose gradient is scaled, up or down, to the length `clip_norm` along the axes."""
    along, length = tuple(listed(axes)), 1.0 if clip_norm is None else clip_norm

    def rescaled(grad: BaseTensor) -> BaseTensor:
        squares = ops.sum(grad * grad, axis=along, keepdims=True)
        return grad * length * ops.rsqrt(ops.where(ops.greater(squares, 0), squares, 1.0))

    return _ChangedGradient.apply(x, rescaled)


@function(Op("TopKData"))
def top_k_data(
    x: Array,
    k: int,
    abs: bool = False,
    reduce: bool = True,
    base_axis: int = 1,
    largest: bool = True,
    with_index: bool = False,
) -> Array:
    """The `k` largest values of each sample; or, without `reduce`, the sample with zeros for the others."""
    rows = ops.flatten(x, base_axis)
    _, places = ops.top_k(ops.abs(rows) if abs else rows, k, largest=largest)
    values = ops.take_along_axis(rows, places)
    if not reduce:
        kept = ops.put_along_axis(ops.zeros(ops.shape(rows), dtype=FLOAT), places, values)
        values = passing_gradient(x, ops.reshape(kept, ops.shape(x)))
    return (values, ops.astype(places, dtypes.uint64)) if with_index else values


@function(Op("Affine", 3))
def affine(x: Array, weight: Array, bias: Array | None = None, base_axis: int = 1) -> Array:
    """`x @ weight + bias`. The axes from `base_axis` are the inputs, and the weight is (inputs, *outputs)."""
    shape, (inputs, *outputs) = ops.shape(x), ops.shape(weight)
    if math.prod(shape[base_axis:]) != inputs or not outputs:
        raise ShapeError(f"Affine with weights {ops.shape(weight)} can't take shape {shape} from axis {base_axis}.")
    rows = x if len(shape) == 2 and base_axis == 1 else ops.reshape(x, (math.prod(shape[:base_axis]), inputs))
    if len(outputs) > 1:
        weight, bias = ops.flatten(weight, 1), None if bias is None else ops.flatten(bias)
    y = ops.linear(rows, weight, bias, inputs_first=True)
    wanted = (*shape[:base_axis], *outputs)
    return y if ops.shape(y) == wanted else ops.reshape(y, wanted)


@function(Op("BatchMatmul", 2))
def batch_matmul(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    """The products of two batches of matrices, each perhaps transposed first."""
    same_rank("BatchMatmul", a, b)
    return ops.matmul(ops.matrix_transpose(a) if transpose_a else a, ops.matrix_transpose(b) if transpose_b else b)


@public
def dot(a: Array, b: Array, out: Array | None = None) -> Array:
    """The sums of products over the last axis of `a` and the last but one of `b`."""
    if not a.ndim or not b.ndim:
        scalar, other = (a, b) if not a.ndim else (b, a)
        y = reshape(scalar, [1] * other.ndim) * other
    elif b.ndim == 1:
        y = reshape(affine(a, reshape(b, (-1, 1)), base_axis=a.ndim - 1), a.shape[:-1])
    else:
        weight = b if b.ndim == 2 else transpose(b, [b.ndim - 2, *range(b.ndim - 2), b.ndim - 1])
        y = affine(a, weight, base_axis=a.ndim - 1)
    if out is None:
        return y
    return out.rewire_on(y) if hasattr(out, "rewire_on") else out.copy_from(y)
