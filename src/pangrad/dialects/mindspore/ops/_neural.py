"""Activations, convolution, pooling and losses as functions."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import choice, per_axis, sizes
from pangrad.dialects.mindspore._seeding import stream_of
from pangrad.dialects.mindspore.ops._math import clip_by_value, norm
from pangrad.nn import functional as F
from pangrad.ops import expr, losses
from pangrad.ops.expr import Expr
from pangrad.ops.resampling import resize

_AS_IN_THE_ENGINE = """relu silu mish hardsigmoid hardshrink softshrink softsign softplus
logsigmoid tanhshrink gelu prelu threshold gumbel_softmax pixel_shuffle pixel_unshuffle grid_sample unfold
affine_grid adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d
adaptive_max_pool2d dropout1d dropout2d dropout3d embedding group_norm layer_norm"""
TABLE = {name: getattr(F, name) for name in _AS_IN_THE_ENGINE.split()} | {"dense": F.linear}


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


def relu6(x: Any) -> Any:
    return _relu6(x)


def selu(input_x: Any) -> Any:
    return _selu(input_x)


def hardswish(input: Any) -> Any:
    return _hardswish(input)


def hardtanh(input: Any, min_val: float = -1.0, max_val: float = 1.0) -> Any:
    return clip_by_value(input, min_val, max_val)


def cosine_similarity(x1: Any, x2: Any, dim: int = 1, eps: float = 1e-8) -> Any:
    """`eps` is a floor under the product of the lengths, not under each."""
    return ops.sum(x1 * x2, axis=dim) / ops.clip(norm(x1, 2, dim) * norm(x2, 2, dim), eps, None)


def interpolate(
    input: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Any:
    if mode == "bicubic" and not align_corners:  # Pillow's cubic, which stops at the border
        factors = per_axis(scale_factor, 2)
        size = size or [int(old * factor) for old, factor in zip(input.shape[2:], factors, strict=True)]
        return resize(input, per_axis(size, 2), "cubic", cubic_a=-0.5, repeat_edge=False)
    return F.interpolate(input, size, scale_factor, mode, align_corners, recompute_scale_factor)


def softmax(input: Any, axis: Any = -1) -> Any:
    return ops.softmax(input, axis=sizes(axis)[0])


def log_softmax(logits: Any, axis: int = -1) -> Any:
    return ops.log_softmax(logits, axis=axis)


def leaky_relu(input: Any, alpha: float = 0.2) -> Any:
    return _leaky_relu(input, alpha)


def elu(input_x: Any, alpha: float = 1.0) -> Any:
    return F.elu(input_x, alpha)


def celu(x: Any, alpha: float = 1.0) -> Any:
    return F.celu(x, alpha)


def glu(x: Any, axis: int = -1) -> Any:
    return F.glu(x, axis)


def fast_gelu(x: Any) -> Any:
    return x * ops.sigmoid(1.702 * x)


def dropout(input: Any, p: float = 0.5, training: bool = True, seed: int | None = None) -> Any:
    return ops.dropout(input, p, generator=stream_of("dropout", seed)) if training else input


def batch_norm(
    input_x: Any,
    running_mean: Any,
    running_var: Any,
    weight: Any,
    bias: Any,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Any:
    return F.batch_norm(input_x, running_mean, running_var, weight, bias, training, momentum, eps)


def bias_add(input_x: Any, bias: Any) -> Any:
    return input_x + ops.reshape(bias, (-1, *(1,) * (input_x.ndim - 2)))


def pad(input_x: Any, padding: Any, mode: str = "constant", value: Any = None) -> Any:
    return F.pad(input_x, sizes(padding), mode, value)


def window_padding(owner: str, pad_mode: str, padding: Any, rank: int) -> Any:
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


def conv2d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    pad_mode: str = "valid",
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Any:
    rank = weight.ndim - 2
    padding, stride, dilation = (
        window_padding("conv", pad_mode, padding, rank),
        per_axis(stride, rank),
        per_axis(dilation, rank),
    )
    return ops.conv(input, weight, bias, stride=stride, padding=padding, dilation=dilation, groups=groups)


def max_pool2d(
    x: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Any:
    return F.max_pool2d(x, kernel_size, stride, padding, dilation, ceil_mode=ceil_mode, return_indices=return_indices)


def avg_pool2d(
    input_x: Any,
    kernel_size: Any = 1,
    stride: Any = 1,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Any:
    rank = input_x.ndim - 2
    window = {"stride": stride, "padding": window_padding("avg_pool", "pad", padding, rank), "ceil_mode": ceil_mode}
    return ops.avg_pool(input_x, kernel_size, count_padding=count_include_pad, **window)


def cross_entropy(
    input: Any,
    target: Any,
    weight: Any = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Any:
    return F.cross_entropy(
        input, target, weight, ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing
    )


def softmax_cross_entropy(logits: Any, labels: Any, sparse: bool, reduction: str) -> Any:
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


def nll_loss(inputs: Any, target: Any, weight: Any = None, ignore_index: int = -100, reduction: str = "mean") -> Any:
    return F.nll_loss(inputs, target, weight, ignore_index=ignore_index, reduction=reduction)


def mse_loss(input: Any, target: Any, reduction: str = "mean") -> Any:
    return losses.reduce(losses.squared_error(input, target), reduction)


def l1_loss(input: Any, target: Any, reduction: str = "mean") -> Any:
    return losses.reduce(losses.absolute_error(input, target), reduction)


def smooth_l1_loss(input: Any, target: Any, beta: float = 1.0, reduction: str = "none") -> Any:
    return F.smooth_l1_loss(input, target, beta=beta, reduction=reduction)


def huber_loss(input: Any, target: Any, reduction: str = "mean", delta: float = 1.0) -> Any:
    input, target = ops.broadcast_arrays(input, target)
    return F.huber_loss(input, target, reduction, delta)


def binary_cross_entropy(logits: Any, labels: Any, weight: Any = None, reduction: str = "mean") -> Any:
    if logits.shape != labels.shape:
        raise ShapeError(f"binary_cross_entropy needs labels of shape {logits.shape}, not {labels.shape}.")
    losses.require_probabilities(logits, "logits", "For raw scores, use binary_cross_entropy_with_logits.")
    loss = _binary_entropy(logits, labels)
    return losses.reduce(loss if weight is None else loss * weight, reduction)


def binary_cross_entropy_with_logits(
    input: Any, target: Any, weight: Any = None, pos_weight: Any = None, reduction: str = "mean"
) -> Any:
    return F.binary_cross_entropy_with_logits(input, target, weight, pos_weight=pos_weight, reduction=reduction)


def kl_div(logits: Any, labels: Any, reduction: str = "mean") -> Any:
    return F.kl_div(logits, ops.detach(labels), reduction=reduction)


conv1d = conv3d = conv2d
avg_pool1d = avg_pool2d
INTERNAL = ("window_padding", "softmax_cross_entropy")
