"""Moments, and scaling by them or by norms."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow._framework.annotations import Alike, Axes, Float, Input, Int, Operand, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.reductions import axes_of, sum_of_squares
from pangrad.ops import edges, norms


@op("moments", hints=("shift",))
def moments(
    x: Input, axes: Axes, shift: Axes = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`."""
    axis, keepdims = axes_of(axes), bool(keepdims)
    return ops.mean(x, axis=axis, keepdims=keepdims), ops.var(x, axis=axis, keepdims=keepdims)


@op("batchnorm")
def _batch_normalization(
    x: Alike,
    mean: Operand,
    variance: Operand,
    offset: Input,
    scale: Input,
    variance_epsilon: float,
    name: str | None = None,
) -> Tensor:
    factor = ops.multiply(ops.rsqrt(ops.add(variance, variance_epsilon)), scale)
    return ops.add(ops.multiply(ops.subtract(x, mean), factor), offset)


@public
def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike | None,
    scale: TensorLike | None,
    variance_epsilon: float,
    name: str | None = None,
) -> Tensor:
    """`(x - mean) / sqrt(variance + variance_epsilon) * scale + offset`."""
    offset, scale = 0.0 if offset is None else offset, 1.0 if scale is None else scale
    return _batch_normalization(x, mean, variance, offset, scale, variance_epsilon, name=name)


@op("l2_normalize")
def l2_normalize(
    x: Input, axis: Axes = None, epsilon: Float = 1e-12, name: str | None = None, dim: Axes = None
) -> Tensor:
    """Divided by its Euclidean norm over `axis`, whose square counts as `epsilon` at least."""
    squares = ops.real(sum_of_squares(x, axis=axes_of(axis if dim is None else dim), keepdims=True))
    return ops.multiply(x, edges.masking_rsqrt(edges.first_maximum(squares, epsilon)))


@op("LRN")
def local_response_normalization(
    input: Input, depth_radius: Int = 5, bias: Float = 1, alpha: Float = 1, beta: Float = 0.5, name: str | None = None
) -> Tensor:
    """Divided by `(bias + alpha * s) ** beta`, where s sums the squares of the channels within the radius."""
    size = 2 * depth_radius + 1
    scaled = norms.local_response_norm(ops.moveaxis(input, -1, 1), size, alpha=alpha * size, beta=beta, k=bias)
    return ops.moveaxis(scaled, 1, -1)


lrn = local_response_normalization


@op("zero_fraction")
def zero_fraction(value: Input, name: str | None = None) -> Tensor:
    """The share of the elements that are zero."""
    return ops.mean(ops.astype(ops.equal(value, 0), np.float32))


@op("weighted_moments")
def weighted_moments(
    x: Alike, axes: Axes, frequency_weights: Input, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`, with each value counted as often as its weight says."""
    weights, along = ops.add(ops.astype(frequency_weights, ops.dtype(x)), ops.zeros_like(x)), axes_of(axes)
    shares = weights / ops.sum(weights, axis=along, keepdims=True)
    mean = ops.sum(shares * x, axis=along, keepdims=True)
    variance = ops.sum(shares * ops.square(ops.subtract(x, mean)), axis=along, keepdims=keepdims)
    return ops.reshape(mean, ops.shape(variance)), variance
