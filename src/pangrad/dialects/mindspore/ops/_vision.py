"""Windows over pictures and volumes, and boxes in pictures."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Sizes, choice, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore.ops import _neural
from pangrad.nn import functional as F
from pangrad.ops.composites import (
    pictures,
)
from pangrad.vision import boxes as box_formulas


@public
def max_pool3d(
    x: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
    ceil_mode: bool = False, return_indices: bool = False,
) -> Tree:  # fmt: skip
    """The largest value of each window of a volume, and perhaps its place."""
    return F.max_pool3d(x, kernel_size, stride, padding, dilation, ceil_mode=ceil_mode, return_indices=return_indices)


@public
def adaptive_max_pool3d(input: Tensor, output_size: Sizes, return_indices: bool = False) -> Tree:
    """The largest values of a grid of windows that covers the last three axes, and perhaps their places."""
    values, places = F.adaptive_max_pool3d(input, sizes(output_size), return_indices=True)
    return (values, places.to(dtypes.int32)) if return_indices else values


@public
def lp_pool1d(
    x: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """The norm of each window of (batch, channels, length)."""
    return F.lp_pool1d(x, norm_type, kernel_size, stride, ceil_mode)


@public
def lp_pool2d(
    x: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """The norm of each window of (batch, channels, height, width)."""
    return F.lp_pool2d(x, norm_type, kernel_size, stride, ceil_mode)


def _unpooling(name: str, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def max_unpool(
        x: Tensor, indices: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        output_size: Sizes | None = None,
    ) -> Tensor:  # fmt: skip
        return function(x, indices, kernel_size, stride or None, padding, output_size or None)

    return public(name=name, doc="Zeros, with the values of a max pooling back at their places.")(max_unpool)


max_unpool1d = _unpooling("max_unpool1d", F.max_unpool1d)
max_unpool2d = _unpooling("max_unpool2d", F.max_unpool2d)
max_unpool3d = _unpooling("max_unpool3d", F.max_unpool3d)


@public
def channel_shuffle(x: Tensor, groups: int) -> Tensor:
    """The channels dealt out in turn from so many groups."""
    return F.channel_shuffle(x, groups)


@public
def lrn(
    x: Tensor, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5,
    norm_region: str = "ACROSS_CHANNELS",
) -> Tensor:  # fmt: skip
    """Divided by `(bias + alpha * s) ** beta`, where `s` sums the squares of the channels within `depth_radius`."""
    choice("lrn", "norm_region", norm_region, ("ACROSS_CHANNELS",))
    return F.local_response_norm(x, 2 * depth_radius + 1, alpha * (2 * depth_radius + 1), beta, bias)


@public
def crop_and_resize(
    image: Tensor, boxes: Tensor, box_indices: Tensor, crop_size: Sizes, method: str = "bilinear",
    extrapolation_value: float = 0.0,
) -> Tensor:  # fmt: skip
    """Parts of (batch, height, width, channels) at one size. A box is (top, left, bottom, right), from 0 to 1."""
    return pictures.crop_and_resize(image, boxes, box_indices, sizes(crop_size), method, extrapolation_value)


def _with_last_pixels(boxes: Tensor, change: int = 1) -> Tensor:
    """MindSpore's boxes include their last row and column."""
    return boxes + Tensor([0, 0, change, change], boxes.dtype)


@public
def iou(anchor_boxes: Tensor, gt_boxes: Tensor, mode: str = "iou") -> Tensor:
    """For each true box and each anchor, their overlap as a share of their union, or with "iof" of the true box."""
    anchors, truth = _with_last_pixels(anchor_boxes), _with_last_pixels(gt_boxes)
    share = box_formulas.overlap(truth, anchors)
    if choice("iou", "mode", mode, ("iou", "iof")) == "iou":
        return share
    sizes_of_truth = box_formulas.area(truth)[:, None]
    return share / (1 + share) * (sizes_of_truth + box_formulas.area(anchors)) / sizes_of_truth


@public
def bounding_box_encode(
    anchor_box: Tensor, groundtruth_box: Tensor, means: Sequence[float] = (0.0, 0.0, 0.0, 0.0),
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0),
) -> Tensor:  # fmt: skip
    """The shift of each centre in sizes, and the logarithms of the stretch, standardized."""
    codes = box_formulas.encoded(_with_last_pixels(groundtruth_box), _with_last_pixels(anchor_box), (1, 1, 1, 1))
    return (codes - Tensor(means, codes.dtype)) / Tensor(stds, codes.dtype)


@public
def bounding_box_decode(
    anchor_box: Tensor, deltas: Tensor, max_shape: Sizes, means: Sequence[float] = (0.0, 0.0, 0.0, 0.0),
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0), wh_ratio_clip: float = 0.016,
) -> Tensor:  # fmt: skip
    """The inverse of `bounding_box_encode`, within a picture of (height, width), and with a limit on the stretch."""
    limit, (height, width) = abs(math.log(wh_ratio_clip)), sizes(max_shape)
    codes = deltas * Tensor(stds, deltas.dtype) + Tensor(means, deltas.dtype)
    codes = ops.maximum(codes, Tensor([-math.inf, -math.inf, -limit, -limit], codes.dtype))
    found = box_formulas.decoded(codes, _with_last_pixels(anchor_box), (1, 1, 1, 1), limit)
    return box_formulas.clipped(_with_last_pixels(found, -1), height, width)


@public
def check_valid(bboxes: Tensor, img_metas: Tensor) -> Tensor:
    """Whether each box lies within a picture of (height, width, scale)."""
    last = ops.flip(img_metas[:2], axis=0) * img_metas[2] - 1
    return ops.all((bboxes[:, :2] >= 0) & (bboxes[:, 2:] <= last), axis=1)


avg_pool3d = public.alias("avg_pool3d", _neural.avg_pool2d)
