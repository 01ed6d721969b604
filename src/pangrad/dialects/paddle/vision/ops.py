"""Operations on bounding boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Ints, Window, integers
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.nn import Layer
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.nn.initializer import Normal
from pangrad.dialects.paddle.vision._boxes import box_coder, continuous, distribute_fpn_proposals, matrix_nms, prior_box
from pangrad.dialects.paddle.vision._yolo import yolo_box, yolo_loss
from pangrad.ops import regions
from pangrad.ops.warping import deformable_conv
from pangrad.vision.boxes import align, numbered, scaled_regions, suppress

__all__ = [
    "DeformConv2D", "PSRoIPool", "RoIAlign", "RoIPool", "box_coder", "deform_conv2d", "distribute_fpn_proposals",
    "matrix_nms", "nms", "prior_box", "psroi_pool", "roi_align", "roi_pool", "yolo_box", "yolo_loss",
]  # fmt: skip


@public
def nms(
    boxes: Tensor,
    iou_threshold: float = 0.3,
    scores: Tensor | None = None,
    category_idxs: Tensor | None = None,
    categories: Sequence[int] | None = None,
    top_k: int | None = None,
) -> Tensor:
    """The places of the boxes that overlap no better one by more than `iou_threshold`, best first.

    As in Paddle, categories count only with scores, and `top_k` only with categories.
    """
    if scores is None:
        return suppress(boxes, to_tensor(-np.arange(len(boxes))), iou_threshold)
    kept = suppress(boxes, scores, iou_threshold, category_idxs)
    if category_idxs is None:
        return kept
    if categories is None:
        raise ValueError("nms needs categories, the list of the ids in category_idxs.")
    order = kept.numpy()
    return to_tensor(order[np.isin(category_idxs.numpy()[order], integers(categories))][:top_k])


@public
def roi_align(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Ints,
    output_size: Window,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = True,
    name: str | None = None,
) -> Tensor:
    """Each box's part of its image, resampled to `output_size`. `boxes_num` counts the boxes of each image."""
    return align(x, _regions(x, boxes, boxes_num), _pair(output_size), spatial_scale, sampling_ratio, centred=aligned)


def _regions(x: Tensor, boxes: Tensor, boxes_num: Ints) -> Tensor:
    counts = integers(boxes_num)
    if len(counts) != len(x) or sum(counts) != len(boxes):
        raise ShapeError(f"Can't share {len(boxes)} boxes among {len(x)} images as boxes_num={list(counts)}.")
    return numbered(ops.split(boxes, counts))


def _pair(size: Window) -> tuple[int, int]:
    sizes = integers(size)
    return sizes[0], sizes[-1]


@public
def roi_pool(
    x: Tensor, boxes: Tensor, boxes_num: Ints, output_size: Window, spatial_scale: float = 1.0, name: str | None = None
) -> Tensor:
    """The largest pixel in each of `output_size` bins of each box."""
    return regions.region_maxima(x, scaled_regions(_regions(x, boxes, boxes_num), spatial_scale), _pair(output_size))


@public
def psroi_pool(
    x: Tensor, boxes: Tensor, boxes_num: Ints, output_size: Window, spatial_scale: float = 1.0, name: str | None = None
) -> Tensor:
    """The mean of the pixels in each bin of each box, where each bin reads channels of its own."""
    scaled = scaled_regions(_regions(x, continuous(ops.floor(boxes + 0.5), False), boxes_num), spatial_scale)
    bins = regions.Bins(_pair(output_size), 0.1, whole_pixels=True, rounds_corners=False)
    return regions.own_channels(regions.region_means(x, scaled, bins))


@public
def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Window = 1,
    padding: Window = 0,
    dilation: Window = 1,
    deformable_groups: int = 1,
    groups: int = 1,
    mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """A convolution each of whose taps is moved by its `offset`, and scaled by its `mask`."""
    if x.shape[1] != groups * weight.shape[1] or offset.shape[1] != 2 * deformable_groups * math.prod(weight.shape[2:]):
        raise ShapeError(
            f"The groups don't fit an input {x.shape}, a weight {weight.shape} and offsets {offset.shape}."
        )
    return deformable_conv(
        x, offset, weight, bias, mask, stride=_pair(stride), padding=_pair(padding), dilation=_pair(dilation)
    )


class DeformConv2D(Layer):
    """`deform_conv2d` with weights of its own."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Window,
        stride: Window = 1,
        padding: Window = 0,
        dilation: Window = 1,
        deformable_groups: int = 1,
        groups: int = 1,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
    ) -> None:
        super().__init__()
        kernel, self._window = _pair(kernel_size), (stride, padding, dilation, deformable_groups, groups)
        first = Normal(0, math.sqrt(2 / (in_channels * math.prod(kernel))))
        self.weight = self.create_parameter(
            [out_channels, in_channels // groups, *kernel], weight_attr, default_initializer=first
        )
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        return deform_conv2d(x, offset, self.weight, self.bias, *self._window, mask)


class _RegionLayer(Layer):
    def __init__(self, output_size: Window, spatial_scale: float = 1.0) -> None:
        super().__init__()
        self._output_size, self._spatial_scale = output_size, spatial_scale


class RoIPool(_RegionLayer):
    """`roi_pool` as a layer."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor) -> Tensor:
        return roi_pool(x, boxes, boxes_num, self._output_size, self._spatial_scale)


class PSRoIPool(_RegionLayer):
    """`psroi_pool` as a layer."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor) -> Tensor:
        return psroi_pool(x, boxes, boxes_num, self._output_size, self._spatial_scale)


class RoIAlign(_RegionLayer):
    """`roi_align` as a layer."""

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor, aligned: bool = True) -> Tensor:
        return roi_align(x, boxes, boxes_num, self._output_size, self._spatial_scale, aligned=aligned)
