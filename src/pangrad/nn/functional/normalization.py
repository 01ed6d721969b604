"""Normalization, and distances between vectors."""

from __future__ import annotations

import math

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Axes, Shape, as_shape
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr, norms
from pangrad.ops.norms import Optional
from pangrad.ops.windows import Sizes

_raised = ops.elementwise("floor", lambda x, floor: expr.where(x < floor, floor + (x - expr.constant(x)), x))


def batch_norm(
    input: TensorT,
    running_mean: Optional,
    running_var: Optional,
    weight: Optional = None,
    bias: Optional = None,
    training: bool = False,
    momentum: float | None = 0.1,
    eps: float = 1e-5,
    *,
    steps: Optional = None,
) -> TensorT:
    """Standardize each channel of (batch, channels, ...). `momentum` weighs the new batch; `steps` counts batches."""
    shape = input._spec.shape
    if training and len(shape) > 1 and input._spec.size == shape[1] and norms.batch_statistics.get() is None:
        raise ValueError(
            f"Expected more than 1 value per channel when training, but got shape {shape}. "
            "Drop a last batch of one sample, or call eval() before predicting."
        )
    return norms.batch_norm(
        input, running_mean, running_var, weight, bias, training=training, rate=momentum, eps=eps, steps=steps
    )


def instance_norm(
    input: TensorT,
    running_mean: Optional = None,
    running_var: Optional = None,
    weight: Optional = None,
    bias: Optional = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> TensorT:
    """Standardize each channel of each sample of `(batch, channels, *space)`."""
    if not use_input_stats:
        return norms.batch_norm(input, running_mean, running_var, weight, bias, training=False, eps=eps)
    if math.prod(ops.shape(input)[2:]) == 1:
        raise ValueError(f"Instance normalization needs more than 1 spatial element, but got {ops.shape(input)}.")
    running = None if running_mean is None or running_var is None else (running_mean, running_var)
    return norms.instance_norm(input, weight, bias, eps=eps, running=running, rate=momentum)


def _last_axes(name: str, x: BaseTensor, sizes: Sizes) -> Shape:
    sizes, shape = as_shape(sizes), x._spec.shape
    if shape[-len(sizes) :] != sizes:
        raise ShapeError(f"{name} expects shape (..., {', '.join(map(str, sizes))}) but got {shape}.")
    return tuple(range(-len(sizes), 0))


def layer_norm(
    input: TensorT, normalized_shape: Sizes, weight: Optional = None, bias: Optional = None, eps: float = 1e-5
) -> TensorT:
    """Standardize over the last axes, which have the sizes `normalized_shape`."""
    axes = _last_axes("LayerNorm", input, normalized_shape)
    return ops.standardize(input, axes, eps=eps, scale=weight, shift=bias)[0]


def rms_norm(input: TensorT, normalized_shape: Sizes, weight: Optional = None, eps: float | None = None) -> TensorT:
    """Divide by the root mean square over the last axes. `eps` defaults to the precision of the arithmetic."""
    eps = float(np.finfo(dtypes.working(ops.dtype(input))).eps) if eps is None else eps
    return norms.rms_norm(input, _last_axes("RMSNorm", input, normalized_shape), weight, eps=eps)


def group_norm(
    input: TensorT, num_groups: int, weight: Optional = None, bias: Optional = None, eps: float = 1e-5
) -> TensorT:
    """Each of `num_groups` groups of a sample's channels standardized, then each channel scaled and shifted."""
    return norms.group_norm(input, num_groups, weight, bias, eps=eps)


def local_response_norm(input: TensorT, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> TensorT:
    """Each value damped by the mean square of `size` neighbouring channels."""
    return norms.local_response_norm(input, size, alpha=alpha, beta=beta, k=k)


def normalize(input: TensorT, p: float = 2.0, dim: Axes = 1, eps: float = 1e-12) -> TensorT:
    """Divide vectors by their p-norm, or by `eps` if that is larger."""
    wide = ops.widened(input)
    unit = wide / ops.clip(norms.p_norm(wide, p, dim, keepdims=True), min=eps)
    return unit if wide is input else ops.astype(unit, ops.dtype(input))


def cosine_similarity(x1: TensorT, x2: TensorT, dim: int = 1, eps: float = 1e-8) -> TensorT:
    """Lengths below `eps` count as `eps`, but keep their gradients."""
    wide = ops.broadcast_arrays(ops.widened(x1), ops.widened(x2))
    first, second = (x / _raised(norms.p_norm(x, 2, dim, keepdims=True), eps) for x in wide)
    cosine = ops.sum(first * second, axis=dim)
    narrow = ops.dtype(x1) == ops.dtype(x2) != ops.dtype(wide[0])
    return ops.astype(cosine, ops.dtype(x1)) if narrow else cosine


def pairwise_distance(x1: TensorT, x2: BaseTensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> TensorT:
    """The p-norm of `x1 - x2 + eps` along the last axis."""
    return norms.p_norm(x1 - x2 + eps, p, -1, keepdims=keepdim)
