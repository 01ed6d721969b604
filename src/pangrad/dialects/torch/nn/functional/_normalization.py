"""Normalization, and distances between vectors."""

from __future__ import annotations

from pangrad.dialects.torch._autocast import WIDE_ON_GPU
from pangrad.dialects.torch._layouts import gives, image_order, row_major, usual
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native
from pangrad.ops import statistics
from pangrad.ops.layouts import channels_last
from pangrad.ops.windows import Sizes


def _batch(x: Tensor) -> Tensor:
    """In the layout that the original's batch normalization gives its result."""
    spec = x._spec
    if spec.private:
        return x
    packed = not spec.contiguous and spec.rank in (4, 5) and spec.same_layout(spec.arranged(channels_last(spec.rank)))
    return x if packed else usual(x)


@public
def batch_norm(
    input: Tensor, running_mean: Tensor | None, running_var: Tensor | None, weight: Tensor | None = None,
    bias: Tensor | None = None, training: bool = False, momentum: float = 0.1, eps: float = 1e-5,
) -> Tensor:  # fmt: skip
    """Each channel standardized: in `training` by the batch's statistics, which the running ones then follow."""
    return native.batch_norm(_batch(input), running_mean, running_var, weight, bias, training, momentum, eps)


@public
def instance_norm(
    input: Tensor, running_mean: Tensor | None = None, running_var: Tensor | None = None, weight: Tensor | None = None,
    bias: Tensor | None = None, use_input_stats: bool = True, momentum: float = 0.1, eps: float = 1e-5,
) -> Tensor:  # fmt: skip
    """Each channel of each sample of (batch, channels, *space), standardized by itself."""
    x = row_major(input)
    return native.instance_norm(x, running_mean, running_var, weight, bias, use_input_stats, momentum, eps)


@public
def layer_norm(
    input: Tensor, normalized_shape: Sizes, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """The input standardized over its last axes, which have the sizes `normalized_shape`, then scaled and shifted."""
    return native.layer_norm(row_major(input), normalized_shape, weight, bias, eps)


@public((gives(image_order), WIDE_ON_GPU))
def rms_norm(input: Tensor, normalized_shape: Sizes, weight: Tensor | None = None, eps: float | None = None) -> Tensor:
    """The input over the root mean square of its last axes. `eps` defaults to the precision of the arithmetic."""
    return native.rms_norm(input, normalized_shape, weight, eps)


@public
def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Each of `num_groups` groups of a sample's channels standardized, then each channel scaled and shifted."""
    return native.group_norm(input if input._spec.private else usual(input), num_groups, weight, bias, eps)


@public
def local_response_norm(input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> Tensor:
    """Each value damped by the mean square of `size` neighbouring channels."""
    return native.local_response_norm(input, size, alpha, beta, k)


@public((WIDE_ON_GPU,))
def normalize(input: Tensor, p: float = 2.0, dim: int | tuple[int, ...] = 1, eps: float = 1e-12) -> Tensor:
    """Vectors divided by their p-norm, or by `eps` if that is larger."""
    return native.normalize(input, p, dim, eps)


@public((WIDE_ON_GPU,))
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors that lie along `dim`."""
    return native.cosine_similarity(x1, x2, dim, eps)


@public
def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    """The p-norm of `x1 - x2 + eps` along the last axis."""
    return native.pairwise_distance(x1, x2, p, eps, keepdim)


@public((WIDE_ON_GPU,))
def pdist(input: Tensor, p: float = 2) -> Tensor:
    """The distances between the rows of a matrix, each pair once."""
    return statistics.distances_within(input, p)
