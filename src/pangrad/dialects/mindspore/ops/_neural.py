"""Activations, convolution, pooling and losses as functions."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Sizes, choice, per_axis, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._seeding import stream_of
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops._math import clip_by_value, norm
from pangrad.nn import functional as F
from pangrad.ops import expr, losses
from pangrad.ops.expr import Expr
from pangrad.ops.resampling import resize

# These pass the gradient on their kinks as MindSpore does.
_relu6 = ops.elementwise("relu6", lambda x: expr.where(x <= 0, 0, expr.where(x > 6, 6, x)), "numbers")
_hardswish = ops.elementwise("hardswish", lambda x: expr.where(x < -3, 0, expr.where(x > 3, x, x * (x + 3) / 6)))
_leaky_relu = ops.elementwise(
    "leaky_relu", lambda x, alpha: x * expr.where(x > 0, 1, expr.where(x < 0, alpha, (1 + alpha) / 2))
)
_selu = ops.elementwise(
    "selu", lambda x: 1.0507009873554805 * expr.where(x < 0, 1.6732632423543772 * expr.expm1(expr.minimum(x, 0)), x)
)
_LOG_OFFSET = 1e-12


@ops.formula
def _binary_entropy(p: Expr, target: Expr) -> Expr:
    fixed = expr.constant(p)
    loss = (target - 1) * expr.log(1 - fixed + _LOG_OFFSET) - target * expr.log(fixed + _LOG_OFFSET)
    return loss + (p - fixed) * expr.constant((p - target) / expr.maximum(p * (1 - p), _LOG_OFFSET))


@public
def relu6(x: Tensor) -> Tensor:
    """Each element, kept between 0 and 6."""
    return _relu6(x)


@public
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Each element, or 0 if it is negative."""
    return F.relu(input, inplace)


@public
def silu(input: Tensor) -> Tensor:
    """`input * sigmoid(input)`."""
    return F.silu(input)


@public
def mish(x: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return F.mish(x)


@public
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """Each element times the normal distribution's share below it, exactly or in the "tanh" form."""
    return F.gelu(input, approximate)


@public
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Negative elements are multiplied by the weight of their channel."""
    return F.prelu(input, weight)


@public
def hardsigmoid(input: Tensor) -> Tensor:
    """`input / 6 + 1 / 2`, kept between 0 and 1."""
    return F.hardsigmoid(input)


@public
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Zero for the elements within `lambd` of it; the others stay."""
    return F.hardshrink(input, lambd)


@public
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Each element moved towards zero by `lambd`, but not past it."""
    return F.softshrink(input, lambd)


@public
def tanhshrink(input: Tensor) -> Tensor:
    """`input - tanh(input)`."""
    return F.tanhshrink(input)


@public
def softsign(x: Tensor) -> Tensor:
    """`x / (1 + abs(x))`."""
    return F.softsign(x)


@public
def softplus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, taken as linear beyond `threshold`."""
    return F.softplus(input, beta, threshold)


@public
def logsigmoid(x: Tensor) -> Tensor:
    """The logarithm of the sigmoid, without overflow."""
    return F.logsigmoid(x)


@public
def threshold(input: Tensor, thr: float, value: float) -> Tensor:
    """The elements above `thr` stay, and the others become `value`."""
    return F.threshold(input, thr, value)


@public
def selu(input_x: Tensor) -> Tensor:
    """An exponential linear unit, scaled so that activations keep their mean and variance."""
    return _selu(input_x)


@public
def hardswish(input: Tensor) -> Tensor:
    """`input * hardsigmoid(input)`."""
    return _hardswish(input)


@public
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """Each element, kept between two bounds."""
    return clip_by_value(input, min_val, max_val)


@public
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors. `eps` is a floor under the product of their lengths."""
    return ops.sum(x1 * x2, axis=dim) / ops.clip(norm(x1, 2, dim) * norm(x2, 2, dim), eps, None)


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
    if mode == "bicubic" and not align_corners:  # Pillow's cubic, which stops at the border
        factors = per_axis(scale_factor, 2)
        size = size or [int(old * factor) for old, factor in zip(input.shape[2:], factors, strict=True)]
        return resize(input, per_axis(size, 2), "cubic", cubic_a=-0.5, repeat_edge=False)
    return F.interpolate(input, size, scale_factor, mode, align_corners, recompute_scale_factor)


@public
def softmax(input: Tensor, axis: Sizes = -1, *, dtype: DTypeLike | None = None) -> Tensor:
    """Scores as probabilities that add up to 1 along an axis."""
    return ops.softmax(input if dtype is None else input.to(dtype), axis=sizes(axis)[0])


@public
def gumbel_softmax(logits: Tensor, tau: float = 1.0, hard: bool = False, dim: int = -1) -> Tensor:
    """A soft draw of a class, or with `hard` a one-hot draw that has the soft one's gradient."""
    return F.gumbel_softmax(logits, tau, hard, dim=dim)


@public(method=True)
def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
    return ops.log_softmax(logits, axis=axis)


@public
def leaky_relu(input: Tensor, alpha: float = 0.2) -> Tensor:
    """Negative elements are multiplied by `alpha`."""
    return _leaky_relu(input, alpha)


@public
def elu(input_x: Tensor, alpha: float = 1.0) -> Tensor:
    """Negative elements become `alpha * (exp(x) - 1)`."""
    return F.elu(input_x, alpha)


@public
def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """Negative elements become `alpha * (exp(x / alpha) - 1)`."""
    return F.celu(x, alpha)


@public
def glu(x: Tensor, axis: int = -1) -> Tensor:
    """The first half of an axis, gated by the sigmoid of the second."""
    return F.glu(x, axis)


@public
def fast_gelu(x: Tensor) -> Tensor:
    """`x * sigmoid(1.702 * x)`, which is close to `gelu`."""
    return x * ops.sigmoid(1.702 * x)


@public
def dropout(input: Tensor, p: float = 0.5, training: bool = True, seed: int | None = None) -> Tensor:
    """Zero each element with probability `p`, and scale the rest to keep the mean."""
    return ops.dropout(input, p, generator=stream_of("dropout", seed)) if training else input


@public
def dropout1d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels of (batch, channels, length)."""
    return F.dropout1d(input, p, training)


@public
def dropout2d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels of (batch, channels, height, width)."""
    return F.dropout2d(input, p, training)


@public
def dropout3d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels of (batch, channels, depth, height, width)."""
    return F.dropout3d(input, p, training)


@public
def batch_norm(
    input_x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor,
    bias: Tensor,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardize each channel: in training by the batch's statistics, which move the running ones."""
    return F.batch_norm(input_x, running_mean, running_var, weight, bias, training, momentum, eps)


@public
def bias_add(input_x: Tensor, bias: Tensor) -> Tensor:
    """Add one number to each channel, which is axis 1."""
    return input_x + ops.reshape(bias, (-1, *(1,) * (input_x.ndim - 2)))


@public
def dense(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    return ops.linear(input, weight, bias)


@public
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    """The rows of `weight` that `input` names."""
    return F.embedding(input, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq)


@public
def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Standardize each sample within groups of channels, then scale and shift each channel."""
    return F.group_norm(input, num_groups, weight, bias, eps)


@public
def layer_norm(
    input: Tensor, normalized_shape: Sizes, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Standardize over the last axes, which have `normalized_shape`, then scale and shift."""
    return F.layer_norm(input, sizes(normalized_shape), weight, bias, eps)


@public
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Spread groups of channels over larger images."""
    return F.pixel_shuffle(input, upscale_factor)


@public
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """Gather blocks of pixels into channels: the inverse of `pixel_shuffle`."""
    return F.pixel_unshuffle(input, downscale_factor)


@public
def affine_grid(theta: Tensor, size: Sizes, align_corners: bool = False) -> Tensor:
    """The places at which `grid_sample` reads to apply the affine maps `theta`."""
    return F.affine_grid(theta, sizes(size), align_corners)


@public
def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    """Images read at the places in `grid`, whose coordinates run from -1 to 1."""
    return F.grid_sample(input, grid, mode, padding_mode, align_corners)


@public
def unfold(input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1) -> Tensor:
    """Each window of the images as a column."""
    return F.unfold(input, kernel_size, dilation, padding, stride)


@public
def pad(input_x: Tensor, padding: Sizes, mode: str = "constant", value: float | None = None) -> Tensor:
    """Widen the last axes. `padding` has a before and an after for each, from the last axis on."""
    return F.pad(input_x, sizes(padding), mode, value)


def window_padding(owner: str, pad_mode: str, padding: Sizes, rank: int) -> str | tuple[tuple[int, int], ...]:
    """The engine's padding: "same", or (before, after) for each axis."""
    mode = choice(owner, "pad_mode", pad_mode.lower(), ("same", "valid", "pad"))
    widths = sizes(padding)
    if mode != "pad" and any(widths):
        raise ValueError(f"For '{owner}', 'padding' must be 0 unless pad_mode is 'pad', but got {padding}.")
    if mode == "same":
        return mode
    if len(widths) == 2 * rank:
        return tuple(zip(widths[::2], widths[1::2], strict=True))
    return tuple((width, width) for width in (widths * rank if len(widths) == 1 else widths))


@public
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    pad_mode: str = "valid",
    padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters over (batch, channels, *space). `padding` counts only when `pad_mode` is "pad"."""
    rank = weight.ndim - 2
    sides = window_padding("conv", pad_mode, padding, rank)
    stride, dilation = per_axis(stride, rank), per_axis(dilation, rank)
    return ops.conv(input, weight, bias, stride=stride, padding=sides, dilation=dilation, groups=groups)


@public
def max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Tree:
    """The largest value of each window, and perhaps its place."""
    return F.max_pool2d(x, kernel_size, stride, padding, dilation, ceil_mode=ceil_mode, return_indices=return_indices)


@public
def avg_pool2d(
    input_x: Tensor,
    kernel_size: Sizes = 1,
    stride: Sizes = 1,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int = 0,
) -> Tensor:
    """The mean of each window. The stride is 1 by default, not the window's size."""
    widths = window_padding("avg_pool", "pad", padding, input_x.ndim - 2)
    return ops.avg_pool(
        input_x,
        kernel_size,
        stride=stride,
        padding=widths,
        ceil_mode=ceil_mode,
        count_padding=count_include_pad,
        divisor=divisor_override or None,
    )


@public
def avg_pool1d(
    input_x: Tensor,
    kernel_size: Sizes = 1,
    stride: Sizes = 1,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window of (batch, channels, length)."""
    return avg_pool2d(input_x, kernel_size, stride, padding, ceil_mode, count_include_pad)


@public
def adaptive_avg_pool1d(input: Tensor, output_size: Sizes) -> Tensor:
    """The means of so many windows that cover the last axis."""
    return F.adaptive_avg_pool1d(input, output_size)


@public
def adaptive_avg_pool2d(input: Tensor, output_size: Sizes) -> Tensor:
    """The means of a grid of windows that covers the last two axes."""
    return F.adaptive_avg_pool2d(input, output_size)


@public
def adaptive_avg_pool3d(input: Tensor, output_size: Sizes) -> Tensor:
    """The means of a grid of windows that covers the last three axes."""
    return F.adaptive_avg_pool3d(input, output_size)


@public
def adaptive_max_pool1d(input: Tensor, output_size: Sizes) -> Tensor:
    """The largest values of so many windows that cover the last axis."""
    return F.adaptive_max_pool1d(input, output_size)


@public
def adaptive_max_pool2d(input: Tensor, output_size: Sizes, return_indices: bool = False) -> Tree:
    """The largest values of a grid of windows that covers the last two axes, and perhaps their places."""
    return F.adaptive_max_pool2d(input, output_size, return_indices=return_indices)


def _require_same_shape(name: str, predicted: Tensor, labels: Tensor) -> None:
    """For the losses that don't broadcast. `mse_loss`, `l1_loss` and `huber_loss` do."""
    if predicted.shape != labels.shape:
        raise ShapeError(f"{name} needs labels of shape {predicted.shape}, not {labels.shape}.")


@public
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The loss of raw scores (batch, classes, ...) against labels, or against probabilities."""
    return F.cross_entropy(
        input, target, weight, ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing
    )


def softmax_cross_entropy(logits: Tensor, labels: Tensor, sparse: bool, reduction: str) -> Tensor:
    if not sparse:
        # The gradient is softmax - labels, even for labels that don't add up to 1.
        labels, total = ops.detach(labels), ops.logsumexp(logits, axis=-1)
        rest = (1 - ops.sum(labels, axis=-1)) * (total - ops.detach(total))
        return losses.reduce(rest - ops.sum(labels * ops.log_softmax(logits), axis=-1), reduction)
    if not dtypes.is_integer(labels._spec.dtype):
        raise TypeError(f"With sparse=True, labels are integers, not {labels.dtype}. Cast them to mindspore.int32.")
    if logits.ndim != 2 or labels.shape != logits.shape[:1]:
        raise ShapeError(f"With sparse=True, logits are (N, C) and labels (N,), not {logits.shape} and {labels.shape}.")
    return ops.cross_entropy(logits, labels, reduction=reduction)


@public
def nll_loss(
    inputs: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`cross_entropy` of scores that are log-probabilities already."""
    return losses.class_loss(
        inputs,
        target,
        axis=int(inputs.ndim > 1),
        normalized=True,
        class_weights=weight,
        ignore=ignore_index,
        smoothing=label_smoothing,
        reduction=reduction,
    )


@public
def mse_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The squared error."""
    return losses.reduce(losses.squared_error(input, target), reduction)


@public
def l1_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The absolute error."""
    return losses.reduce(losses.absolute_error(input, target), reduction)


@public
def smooth_l1_loss(input: Tensor, target: Tensor, beta: float = 1.0, reduction: str = "none") -> Tensor:
    """An error that is quadratic below `beta`, and has slope 1 beyond. It is not reduced by default."""
    _require_same_shape("smooth_l1_loss", input, target)
    return F.smooth_l1_loss(input, target, beta=beta, reduction=reduction)


@public
def huber_loss(input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0) -> Tensor:
    """Half the squared error up to `delta`, and a line of slope `delta` beyond."""
    input, target = ops.broadcast_arrays(input, target)
    return F.huber_loss(input, target, reduction, delta)


@public
def binary_cross_entropy(
    logits: Tensor, labels: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The loss of probabilities, which MindSpore calls `logits` here, against yes-or-no labels."""
    _require_same_shape("binary_cross_entropy", logits, labels)
    losses.require_probabilities(logits, "logits", "For raw scores, use binary_cross_entropy_with_logits.")
    loss = _binary_entropy(logits, labels)
    return losses.reduce(loss if weight is None else loss * weight, reduction)


@public
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The loss of raw scores against yes-or-no labels."""
    return F.binary_cross_entropy_with_logits(input, target, weight, pos_weight=pos_weight, reduction=reduction)


@public
def kl_div(logits: Tensor, labels: Tensor, reduction: str = "mean") -> Tensor:
    """The Kullback-Leibler divergence of the probabilities `labels` from the log-probabilities `logits`.

    A label below zero counts as zero.
    """
    _require_same_shape("kl_div", logits, labels)
    return F.kl_div(logits, ops.relu(ops.detach(labels)), reduction=reduction)


conv1d = public.alias("conv1d", conv2d)
conv3d = public.alias("conv3d", conv2d)
