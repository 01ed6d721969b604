"""Normalization and distances."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import distributed, ops
from pangrad.core import dtypes
from pangrad.dialects.paddle._arguments import Ints, integers
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn.functional._layouts import laid_out
from pangrad.nn import functional as engine
from pangrad.ops import norms


@public
def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
) -> Tensor:
    """Standardize each channel. Training uses the batch's statistics, and moves the running ones towards them."""
    options: dict[str, Any] = {"rate": 1 - momentum, "eps": epsilon, "unbiased_running_variance": False}
    training = training if use_global_stats is None else not use_global_stats
    if training and ops.size(x) == ops.size(running_mean) and distributed.size() == 1:
        return ops.copy(x)  # one value a channel has no spread, so Paddle lets it through
    return laid_out(
        data_format, norms.batch_norm, x, running_mean, running_var, weight, bias, training=training, **options
    )


@public(hints=("running_mean", "running_var", "use_input_stats", "momentum"))
def instance_norm(
    x: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.9,
    eps: float = 1e-5,
    data_format: str = "NCHW",
) -> Tensor:
    """Standardize each channel of each sample, always by its own statistics, as in Paddle."""
    return laid_out(data_format, norms.instance_norm, x, weight, bias, eps=eps)


@public
def group_norm(
    x: Tensor,
    num_groups: int,
    epsilon: float = 1e-5,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    """Standardize each group of channels of each sample."""
    return laid_out(data_format, norms.group_norm, x, num_groups, weight, bias, eps=epsilon)


@public
def layer_norm(
    x: Tensor, normalized_shape: Ints, weight: Tensor | None = None, bias: Tensor | None = None, epsilon: float = 1e-5
) -> Tensor:
    """Standardize over the last axes. The weight and the bias are flat."""
    shape = integers(normalized_shape)
    if len(shape) > 1:
        weight, bias = (None if flat is None else ops.reshape(flat, shape) for flat in (weight, bias))
    return engine.layer_norm(x, shape, weight, bias, epsilon)


@public
def local_response_norm(
    x: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0, data_format: str = "NCHW"
) -> Tensor:
    """Divide by a power of the mean square of `size` neighbouring channels."""
    return laid_out(data_format, norms.local_response_norm, x, size, alpha=alpha, beta=beta, k=k)


@public
def normalize(x: Tensor, p: float = 2, axis: int = 1, epsilon: float = 1e-12) -> Tensor:
    """Scale to a `p`-norm of 1 along `axis`."""
    return engine.normalize(x, p, axis, epsilon)


@public(NAMELESS)
def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors. `eps` is the floor of the product of the lengths."""
    a, b = ops.broadcast_arrays(ops.widened(x1), ops.widened(x2))
    squares = ops.sum(a * a, axis=axis) * ops.sum(b * b, axis=axis)
    cosines = ops.sum(a * b, axis=axis) / ops.sqrt(ops.clip(squares, eps * eps))
    return ops.astype(cosines, dtypes.promote_pair(ops.dtype(x1), ops.dtype(x2)), copy=False)


@public
def pairwise_distance(x: Tensor, y: Tensor, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False) -> Tensor:
    """The `p`-norm of `x - y + epsilon` along the last axis."""
    return engine.pairwise_distance(x, y, p, epsilon, keepdim)


@public
def rms_norm(input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float = 1e-5) -> Tensor:
    """Divided by the root mean square over the last axes, and scaled by `weight`."""
    return engine.rms_norm(input, normalized_shape, weight, eps)
