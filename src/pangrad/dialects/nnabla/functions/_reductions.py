"""Reductions and matrix products."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import reduced_shape, resolve_axes
from pangrad.dialects.nnabla._arrays import FLOAT
from pangrad.dialects.nnabla._definitions import all_axes, function, listed
from pangrad.dialects.nnabla.functions._elementwise import (
    magnitude,
    maximum2,
    maximum_scalar,
    passing_gradient,
    same_rank,
)
from pangrad.dialects.nnabla.functions._shaping import reshape, transpose

Compute = Callable[..., Any]
_EVERY_AXIS = {"axes": all_axes}


def _reduction(name: str, reduce: Compute) -> Compute:
    apply = function(name, defaults=_EVERY_AXIS)(
        lambda x, axes, keep_dims=False: reduce(x, axis=axes, keepdims=keep_dims)
    )
    return lambda x, axis=None, keepdims=False: apply(x, listed(axis), keepdims)


def _extreme(name: str, find: Compute) -> Compute:
    """The first of tied extremes takes the whole gradient."""

    @function(name, defaults=_EVERY_AXIS)
    def apply(x: Any, axes: Any, keep_dims: bool = False, with_index: bool = False, only_index: bool = False) -> Any:
        axes = resolve_axes(axes, ops.ndim(x))
        shape = reduced_shape(ops.shape(x), axes, keep_dims)
        rows = ops.reshape(ops.moveaxis(x, axes, range(-len(axes), 0)), (math.prod(shape), -1))
        places = find(rows, axis=1, keepdims=True)
        indices = ops.reshape(ops.astype(places, dtypes.uint64), shape)
        if only_index:
            return indices
        values = ops.reshape(ops.take_along_axis(rows, places, axis=1), shape)
        return (values, indices) if with_index else values

    def extreme(
        x: Any, axis: Any = None, keepdims: bool = False, with_index: bool = False, only_index: bool = False
    ) -> Any:
        return apply(x, listed(axis), keepdims, with_index, only_index)

    return extreme


def _cumulative(name: str, accumulate: Compute) -> Compute:
    @function(name, defaults={"axis": lambda *_: 0})
    def apply(x: Any, axis: Any = None, exclusive: bool = False, reverse: bool = False) -> Any:
        y = accumulate(ops.flip(x, axis=axis) if reverse else x, axis=axis, include_initial=exclusive)
        y = ops.slice_axis(y, axis, None, -1) if exclusive else y
        return ops.flip(y, axis=axis) if reverse else y

    return apply


def _product(x: Any, **along: Any) -> Any:
    """A factor of zero gets no gradient."""
    return ops.prod(ops.where(ops.equal(x, 0), 0.0, x), **along)


total, mean, prod = _reduction("Sum", ops.sum), _reduction("Mean", ops.mean), _reduction("Prod", _product)
largest, smallest = _extreme("Max", ops.argmax), _extreme("Min", ops.argmin)
cumsum, cumprod = _cumulative("CumSum", ops.cumulative_sum), _cumulative("CumProd", ops.cumulative_prod)
reduce_sum = function("ReduceSum")(lambda x: ops.sum(x))
reduce_mean = function("ReduceMean")(lambda x: ops.mean(x))
_NORM_DEFAULTS: dict[str, Compute] = {"p": lambda *_: 2.0, **_EVERY_AXIS}


def _p_norm(x: Any, p: float, axes: Any, keep_dims: bool) -> Any:
    if p == 2:
        return ops.root_of_squares(ops.sum(ops.square(x), axis=axes, keepdims=keep_dims))
    return ops.sum(magnitude(x) ** p, axis=axes, keepdims=keep_dims) ** (1 / p)


_norm = function("Norm", defaults=_NORM_DEFAULTS)(lambda x, p, axes, keep_dims=False: _p_norm(x, p, axes, keep_dims))


def norm(x: Any, p: float | None = None, axis: Any = None, keepdims: bool = False) -> Any:
    return _norm(x, p, listed(axis), keepdims)


@function("NormNormalization", defaults=_NORM_DEFAULTS)
def norm_normalization(x: Any, p: Any = None, axes: Any = None, eps: float = 1e-12) -> Any:
    return x / (_p_norm(x, p, axes, True) + eps)


def clip_by_norm(x: Any, clip_norm: Any, axis: Any = None) -> Any:
    length = norm(x, 2, axis, True)
    if not np.isscalar(clip_norm):
        return x * (clip_norm / maximum2(length, clip_norm))
    if clip_norm <= 0:  # type: ignore[operator]
        raise ValueError(f"clip_norm must be positive, not {clip_norm!r}.")
    return x * (clip_norm / maximum_scalar(length, clip_norm))


@function("TopKData")
def top_k_data(
    x: Any,
    k: int,
    abs: bool = False,
    reduce: bool = True,
    base_axis: int = 1,
    largest: bool = True,
    with_index: bool = False,
) -> Any:
    rows = ops.flatten(x, base_axis)
    _, places = ops.top_k(ops.abs(rows) if abs else rows, k, largest=largest)
    values = ops.take_along_axis(rows, places)
    if not reduce:
        kept = ops.put_along_axis(ops.zeros(ops.shape(rows), dtype=FLOAT), places, values)
        values = passing_gradient(x, ops.reshape(kept, ops.shape(x)))
    return (values, ops.astype(places, dtypes.uint64)) if with_index else values


@function("Affine", 3)
def affine(x: Any, weight: Any, bias: Any = None, base_axis: int = 1) -> Any:
    """The axes from `base_axis` are the inputs. The weight is (inputs, *outputs)."""
    shape, (inputs, *outputs) = ops.shape(x), ops.shape(weight)
    if math.prod(shape[base_axis:]) != inputs or not outputs:
        raise ShapeError(f"Affine with weights {ops.shape(weight)} can't take shape {shape} from axis {base_axis}.")
    rows = x if len(shape) == 2 and base_axis == 1 else ops.reshape(x, (math.prod(shape[:base_axis]), inputs))
    if len(outputs) > 1:
        weight, bias = ops.flatten(weight, 1), None if bias is None else ops.flatten(bias)
    y = ops.linear(rows, weight, bias, inputs_first=True)
    wanted = (*shape[:base_axis], *outputs)
    return y if ops.shape(y) == wanted else ops.reshape(y, wanted)


@function("BatchMatmul", 2)
def batch_matmul(a: Any, b: Any, transpose_a: bool = False, transpose_b: bool = False) -> Any:
    same_rank("BatchMatmul", a, b)
    return ops.matmul(ops.matrix_transpose(a) if transpose_a else a, ops.matrix_transpose(b) if transpose_b else b)


def dot(a: Any, b: Any, out: Any = None) -> Any:
    """As `numpy.dot`."""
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
