"""Activations, layers and losses as functions, with PyTorch's signatures and defaults."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import (
    _neural,
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_avg_pool3d,
    adaptive_max_pool2d,
    batch_norm,
    cosine_embedding_loss,
    cross_entropy,
    embedding,
    fold,
    gelu,
    grid_sample,
    group_norm,
    hardshrink,
    hardsigmoid,
    hardswish,
    l1_loss,
    layer_norm,
    logsigmoid,
    max_unpool2d,
    mse_loss,
    pixel_shuffle,
    prelu,
    relu,
    selu,
    sigmoid,
    soft_margin_loss,
    softplus,
    softshrink,
    tanh,
    unfold,
)
from pangrad.nn import functional as F

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool2d", "avg_pool1d",
    "avg_pool2d", "avg_pool3d", "batch_norm", "binary_cross_entropy", "binary_cross_entropy_with_logits", "conv1d",
    "conv2d", "conv3d", "conv_transpose2d", "cosine_embedding_loss", "cross_entropy", "dropout", "dropout2d", "elu",
    "embedding", "fold", "gelu", "glu", "grid_sample", "group_norm", "hardshrink", "hardsigmoid", "hardswish",
    "hardtanh", "interpolate", "kl_div", "l1_loss", "layer_norm", "leaky_relu", "linear", "log_softmax", "logsigmoid",
    "max_pool2d", "max_unpool2d", "mish", "mse_loss", "nll_loss", "normalize", "one_hot", "pad", "pixel_shuffle",
    "prelu", "relu", "relu6", "selu", "sigmoid", "silu", "smooth_l1_loss", "soft_margin_loss", "softmax", "softplus",
    "softshrink", "tanh", "threshold", "unfold",
]  # fmt: skip


@public
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """Each element, kept between 0 and 6."""
    return ops.inplace(_neural.relu6, input) if inplace else _neural.relu6(input)


@public
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * sigmoid(input)`."""
    return F.silu(input, inplace)


@public
def mish(input: Tensor) -> Tensor:
    """`input * tanh(softplus(input))`."""
    return F.mish(input)


@public
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Negative elements become `alpha * (exp(x) - 1)`."""
    return F.elu(input, alpha, inplace)


@public
def leaky_relu(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """Negative elements are multiplied by `negative_slope`."""
    return F.leaky_relu(input, negative_slope)


def _class_axis(input: Tensor, dim: int | None) -> int:
    """Without a `dim`, the first axis of 1 or 3, and else the second."""
    return int(input.ndim not in (0, 1, 3)) if dim is None else dim


@public
def softmax(input: Tensor, dim: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """Scores as probabilities that add up to 1 along an axis."""
    return _neural.softmax(input, _class_axis(input, dim), dtype=dtype)


@public
def log_softmax(input: Tensor, dim: int | None = None, *, dtype: DTypeLike | None = None) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
    return _neural.log_softmax(input if dtype is None else input.to(dtype), _class_axis(input, dim))


@public
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero each element with probability `p`, and scale the rest to keep the mean."""
    return F.dropout(input, p, training, inplace)


@public
def normalize(input: Tensor, p: float = 2.0, dim: int = 1, eps: float = 1e-12) -> Tensor:
    """Vectors along an axis, divided by their `p`-norms."""
    return F.normalize(input, p, dim, eps)


@public
def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """A new last axis with 1 at each index. By default it is as long as the largest index needs."""
    return F.one_hot(tensor, num_classes)


@public
def pad(input: Tensor, pad: Sizes, mode: str = "constant", value: float | None = None) -> Tensor:
    """Widen the last axes. `pad` has a before and an after for each, from the last axis on."""
    return _neural.pad(input, pad, mode, value)


@public
def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Resize the axes after batch and channels, to a `size` or by a `scale_factor`."""
    return F.interpolate(input, size, scale_factor, mode, align_corners, recompute_scale_factor)


@public
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters over (batch, channels, *space)."""
    return (F.conv1d, F.conv2d, F.conv3d)[weight.ndim - 3](input, weight, bias, stride, padding, dilation, groups)


@public
def max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tree:
    """The largest value of each window, and perhaps its place."""
    return _neural.max_pool2d(input, kernel_size, stride, padding, dilation, return_indices, ceil_mode)


@public
def avg_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window. The stride is the window's size by default."""
    return F.avg_pool2d(input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


@public
def nll_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    """`cross_entropy` of scores that are log-probabilities already."""
    return _neural.nll_loss(input, target, weight, ignore_index, reduction)


@public
def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The loss of probabilities against yes-or-no labels."""
    return _neural.binary_cross_entropy(input, target, weight, reduction)


@public
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """The loss of raw scores against yes-or-no labels."""
    return _neural.binary_cross_entropy_with_logits(input, target, weight, pos_weight, reduction)


@public
def conv_transpose2d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Sizes = 1, padding: Sizes = 0,
    output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
) -> Tensor:  # fmt: skip
    """The gradient of `conv2d` by its input, which enlarges images."""
    return F.conv_transpose2d(input, weight, bias, stride, padding, output_padding, groups, dilation)


@public
def avg_pool1d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:  # fmt: skip
    """The mean of each window of (batch, channels, length)."""
    return F.avg_pool1d(input, kernel_size, stride, padding, ceil_mode, count_include_pad)


@public
def avg_pool3d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
    count_include_pad: bool = True, divisor_override: int | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window of a volume."""
    return F.avg_pool3d(input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


@public
def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels."""
    return F.dropout2d(input, p, training, inplace)


@public
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half of an axis, gated by the sigmoid of the second."""
    return F.glu(input, dim)


@public
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    """Each element, kept between two bounds."""
    return F.hardtanh(input, min_val, max_val, inplace)


@public
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """The elements above `threshold` stay, and the others become `value`."""
    return F.threshold(input, threshold, value, inplace)


@public
def kl_div(input: Tensor, target: Tensor, reduction: str = "mean", log_target: bool = False) -> Tensor:
    """The Kullback-Leibler divergence of `target` from the log-probabilities `input`."""
    return F.kl_div(input, target, reduction=reduction, log_target=log_target)


@public
def smooth_l1_loss(input: Tensor, target: Tensor, reduction: str = "mean", beta: float = 1.0) -> Tensor:
    """An error that is quadratic below `beta`, and has slope 1 beyond."""
    return _neural.smooth_l1_loss(input, target, beta, reduction)


conv1d = public.alias("conv1d", conv2d)
conv3d = public.alias("conv3d", conv2d)
linear = public.alias("linear", _neural.dense)
