"""Layers of networks, and losses."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Ints, Padding, Window, integers, number
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.fluid.layers._declaring import operation
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.static import _layer_operators as layers
from pangrad.dialects.paddle.static._programs import Variable
from pangrad.dialects.paddle.static._scopes import current_run
from pangrad.dialects.paddle.static.nn import _layers
from pangrad.dialects.paddle.static.nn._layers import each_axis
from pangrad.ops.signatures import DTypeLike

_LOWEST_LOGARITHM = -1e20  # which stands in for that of zero


@public
def fc(
    input: Variable | Sequence[Variable],
    size: int,
    num_flatten_dims: int = 1,
    param_attr: Attr | Sequence[Attr] = None,
    bias_attr: Attr = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    """A dense layer over the axes from `num_flatten_dims` on. Several inputs each have a weight, and are summed."""
    return _layers.fc(input, size, num_flatten_dims, param_attr, bias_attr, act, name)


@public(hints=("is_sparse", "is_distributed"))
def embedding(
    input: Variable,
    size: Sequence[int],
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: Attr = None,
    dtype: DTypeLike = "float32",
) -> Variable:
    """Rows of a table of that `size`, in the place of the ids' last axis, of size 1."""
    owner, weight, padding = _layers.table(size, padding_idx, param_attr, dtype)
    return _layers.add_layer(owner, None, layers.column_embedding, input, weight, padding_idx=padding)


def _pooling(name: str, spatial: int, layout: str) -> Callable[..., Any]:
    @operation(name=name, doc=f'The "max" or "avg" of each window over {spatial} axes.', hints=("use_cudnn",))
    def pool(
        input: Tensor,
        pool_size: Window = -1,
        pool_type: str = "max",
        pool_stride: Window = 1,
        pool_padding: Padding = 0,
        global_pooling: bool = False,
        use_cudnn: bool = True,
        ceil_mode: bool = False,
        *,
        exclusive: bool = True,
        data_format: str = layout,
    ) -> Tensor:
        named = isinstance(pool_padding, str)
        return layers.pooling(
            input, each_axis(pool_size, spatial), pooling_type=pool_type, strides=pool_stride,
            paddings=[pool_padding] * spatial if isinstance(pool_padding, int) else pool_padding, ceil_mode=ceil_mode,
            exclusive=exclusive, global_pooling=global_pooling, data_format=data_format,
            padding_algorithm=str(pool_padding).upper() if named else "EXPLICIT",
        )  # fmt: skip

    return pool


pool2d = _pooling("pool2d", 2, "NCHW")
pool3d = _pooling("pool3d", 3, "NCDHW")


@operation
def adaptive_pool2d(input: Tensor, pool_size: Window, pool_type: str = "max", require_index: bool = False) -> Any:
    """The "max" or "avg" of as many windows as give a picture of `pool_size`."""
    if require_index and pool_type == "max":
        return F.adaptive_max_pool2d(input, pool_size, True)
    return layers.pooling(input, each_axis(pool_size, 2), pooling_type=pool_type, adaptive=True)


@operation
def dropout(
    x: Tensor,
    dropout_prob: float,
    is_test: bool = False,
    seed: int | None = None,
    *,
    dropout_implementation: str = "downgrade_in_infer",
) -> Tensor:
    """Zeros elements at random in training, and by default scales all down in tests. A `seed` fixes which.

    In dynamic mode, it is a test after any layer's `eval()`, and under `no_grad`.
    """
    if mode.static is False and current_run.get() is None:
        is_test = is_test or not (mode.training and ops.is_grad_enabled())
    return seeded_dropout(x, dropout_prob, is_test, seed, dropout_implementation)


def seeded_dropout(x: Tensor, rate: float, is_test: bool, seed: int | None, implementation: str) -> Tensor:
    with ops.random.drawing_from(ops.random.Generator(seed)) if seed else contextlib.nullcontext():
        return layers.dropout(x, None, rate, is_test=is_test, mode=implementation)


@operation
def temporal_shift(x: Tensor, seg_num: int, shift_ratio: float = 0.25) -> Tensor:
    """Frames of videos, `seg_num` of each, with some channels taken from the frame before and some from the next."""
    return F.temporal_shift(x, seg_num, shift_ratio)


@operation
def lrn(
    input: Tensor, n: int = 5, k: float = 1.0, alpha: float = 1e-4, beta: float = 0.75, *, data_format: str = "NCHW"
) -> Tensor:
    """Divides by `(k + alpha * s) ** beta`, where `s` sums the squares of `n` neighbouring channels."""
    return layers.lrn(input, n=n, k=k, alpha=alpha, beta=beta, data_format=data_format)


@operation
def affine_channel(
    x: Tensor, scale: Tensor, bias: Tensor, data_layout: str = "NCHW", *, act: str | None = None
) -> Tensor:
    """Scales and shifts each channel."""
    return layers.activated(layers.affine_channel(x, scale, bias, data_format=data_layout), act)


@operation
def pad2d(
    input: Tensor,
    paddings: Ints = (0, 0, 0, 0),
    mode: str = "constant",
    pad_value: float = 0.0,
    data_format: str = "NCHW",
) -> Tensor:
    """Pictures with rows added at the top and bottom, and columns left and right: "constant", "reflect" or "edge"."""
    return layers.pad2d(input, integers(paddings), mode=mode, pad_value=pad_value, data_format=data_format)


@operation
def image_resize(
    input: Tensor,
    out_shape: Ints | None = None,
    scale: float | None = None,
    *,
    resample: str = "BILINEAR",
    actual_shape: Tensor | None = None,
    align_corners: bool = True,
    align_mode: int = 1,
    data_format: str = "NCHW",
) -> Tensor:
    """Pictures of the size `out_shape`, or `scale` times their own."""
    size = out_shape if actual_shape is None else actual_shape
    if size is None and scale is None:
        raise ValueError("Resizing needs an out_shape or a scale.")
    wanted, layout = None if size is None else list(integers(size)), layers.layout(data_format, input.ndim)
    return layers.resized(input, wanted, number(scale), resample.lower(), align_corners, align_mode, layout)


@operation
def resize_bilinear(
    input: Tensor,
    out_shape: Ints | None = None,
    scale: float | None = None,
    *,
    actual_shape: Tensor | None = None,
    align_corners: bool = True,
    align_mode: int = 1,
    data_format: str = "NCHW",
) -> Tensor:
    """`image_resize`, between the four nearest pixels."""
    return image_resize(
        input, out_shape, scale, actual_shape=actual_shape, align_corners=align_corners, align_mode=align_mode,
        data_format=data_format,
    )  # fmt: skip


@operation
def resize_nearest(
    input: Tensor,
    out_shape: Ints | None = None,
    scale: float | None = None,
    *,
    actual_shape: Tensor | None = None,
    align_corners: bool = True,
    data_format: str = "NCHW",
) -> Tensor:
    """`image_resize`, by the nearest pixel."""
    return image_resize(
        input, out_shape, scale, resample="NEAREST", actual_shape=actual_shape, align_corners=align_corners,
        data_format=data_format,
    )  # fmt: skip


@operation
def pixel_shuffle(x: Tensor, upscale_factor: int) -> Tensor:
    """Larger pictures, whose pixels come from the channels."""
    return F.pixel_shuffle(x, upscale_factor)


@operation
def shuffle_channel(x: Tensor, group: int) -> Tensor:
    """The channels of `group` groups, dealt out in turn."""
    return F.channel_shuffle(x, group)


@operation
def unfold(x: Tensor, kernel_sizes: Window, strides: Window = 1, paddings: Window = 0, dilations: Window = 1) -> Tensor:
    """Each window of pictures as a column."""
    return F.unfold(x, kernel_sizes, strides, paddings, dilations)


@operation
def affine_grid(theta: Tensor, out_shape: Ints) -> Tensor:
    """Where each pixel lies after the affine maps `theta`."""
    return F.affine_grid(theta, out_shape)


@operation
def grid_sampler(x: Tensor, grid: Tensor) -> Tensor:
    """Pictures, read at the places in `grid`."""
    return F.grid_sample(x, grid)


@operation
def cross_entropy(input: Tensor, label: Tensor, soft_label: bool = False, ignore_index: int = -100) -> Tensor:
    """Minus the logarithm of each label's probability, in the labels' shape. `input` holds probabilities."""
    if soft_label:
        return -ops.sum(label * ops.log(input), axis=-1, keepdims=True)
    column = label if label.ndim == input.ndim else ops.expand_dims(label, -1)
    counted = column != ignore_index
    chance = ops.where(counted, ops.take_along_axis(input, ops.where(counted, column, 0), axis=-1), 1.0)
    losses = -ops.maximum(ops.log(chance), _LOWEST_LOGARITHM)
    return losses if label.ndim == input.ndim else ops.squeeze(losses, -1)


@operation
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Any:
    """`cross_entropy` of the `softmax`, as a column; with `return_softmax`, the probabilities too."""
    return F.softmax_with_cross_entropy(
        logits, label, soft_label, ignore_index, numeric_stable_mode, return_softmax, axis
    )


@operation
def sigmoid_cross_entropy_with_logits(
    x: Tensor, label: Tensor, ignore_index: int = -100, *, normalize: bool = False
) -> Tensor:
    """The binary cross-entropy of each logit. `normalize` divides by how many aren't ignored."""
    counted = label != ignore_index
    losses = ops.where(counted, F.binary_cross_entropy_with_logits(x, ops.detach(label), reduction="none"), 0.0)
    return losses / ops.maximum(ops.sum(ops.astype(counted, ops.dtype(x))), 1e-5) if normalize else losses


@operation
def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    """The square of each difference."""
    return F.square_error_cost(input, label)


@operation
def mse_loss(input: Tensor, label: Tensor) -> Tensor:
    """The mean of the squared differences."""
    return F.mse_loss(input, label)


@operation
def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4) -> Tensor:
    """The binary cross-entropy of each probability."""
    return F.log_loss(input, label, epsilon)


@operation
def huber_loss(input: Tensor, label: Tensor, delta: float) -> Tensor:
    """Half the square of each difference up to `delta`, and a line beyond."""
    return F.smooth_l1_loss(input, label, "none", delta)


@operation
def smooth_l1(
    x: Tensor,
    y: Tensor,
    inside_weight: Tensor | None = None,
    outside_weight: Tensor | None = None,
    sigma: float | None = None,
) -> Tensor:
    """Each sample's sum of the differences' magnitudes, rounded off below `1 / sigma ** 2`."""
    gap, delta = x - y if inside_weight is None else (x - y) * inside_weight, 1 / (sigma or 1.0) ** 2
    losses = F.smooth_l1_loss(gap, ops.zeros_like(gap), "none", delta) / delta
    losses = losses if outside_weight is None else losses * outside_weight
    return ops.sum(ops.flatten(losses, 1, -1), axis=1, keepdims=True)


@operation
def kldiv_loss(x: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The Kullback-Leibler divergence of `target` from the log-probabilities `x`."""
    return F.kl_div(x, ops.detach(target), reduction)


@operation
def margin_rank_loss(label: Tensor, left: Tensor, right: Tensor, margin: float = 0.1) -> Tensor:
    """By how much `left` fails to lead by `margin`, or `right` where the label is -1."""
    return F.margin_ranking_loss(left, right, label, margin, "none")


@operation
def rank_loss(label: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """RankNet's loss: the binary cross-entropy of `left - right`."""
    return F.binary_cross_entropy_with_logits(left - right, ops.detach(label), reduction="none")


@operation
def dice_loss(input: Tensor, label: Tensor, epsilon: float = 1e-5) -> Tensor:
    """One minus the overlap of the probabilities with the labels."""
    return F.dice_loss(input, label, epsilon)


@operation(hints=("dtype",))
def label_smooth(
    label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1, dtype: DTypeLike = "float32"
) -> Tensor:
    """Indicators, mixed with a prior that is even by default."""
    return F.label_smooth(ops.detach(label), prior_dist, epsilon)
