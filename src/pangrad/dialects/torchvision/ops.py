"""torchvision.ops: boxes, the focal loss, and small layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad import ops as _ops
from pangrad.core import dtypes
from pangrad.dialects.kit import paths, public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import losses
from pangrad.ops.composites.losses import sigmoid_focal
from pangrad.vision import boxes as _boxes
from pangrad.vision.transforms.functional import pair

__all__ = [
    "nms", "batched_nms", "box_area", "box_iou", "generalized_box_iou", "box_convert", "clip_boxes_to_image",
    "remove_small_boxes", "masks_to_boxes", "sigmoid_focal_loss", "stochastic_depth", "StochasticDepth", "MLP",
    "Permute", "SqueezeExcitation", "Conv2dNormActivation",
]  # fmt: skip


@public
def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """The indices, best first, of the boxes that overlap no better kept box by more than `iou_threshold`."""
    return _boxes.suppress(boxes, scores, iou_threshold)


@public
def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    """`nms` among the boxes that have the same category in `idxs`."""
    return _boxes.suppress(boxes, scores, iou_threshold, idxs)


@public
def box_area(boxes: Tensor, fmt: str = "xyxy") -> Tensor:
    """The area of each box."""
    return _boxes.area(box_convert(boxes, fmt, "xyxy"))


@public
def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    """Intersection over union of each pair: (n, 4) and (m, 4) give (n, m)."""
    return _boxes.overlap(box_convert(boxes1, fmt, "xyxy"), box_convert(boxes2, fmt, "xyxy"))


@public
def generalized_box_iou(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    """`box_iou`, less the share of the box around both that neither covers."""
    return _boxes.overlap(boxes1, boxes2, generalized=True)


@public
def box_convert(boxes: Tensor, in_fmt: str, out_fmt: str) -> Tensor:
    """From one of "xyxy" (corners), "xywh" (corner and size) and "cxcywh" (centre and size) to another."""
    return _boxes.converted(boxes, in_fmt, out_fmt)


@public
def clip_boxes_to_image(boxes: Tensor, size: Sequence[int]) -> Tensor:
    """The parts of the boxes that lie inside an image of (height, width)."""
    return _boxes.clipped(boxes, size[0], size[1])


@public
def remove_small_boxes(boxes: Tensor, min_size: float) -> Tensor:
    """The indices of the boxes whose sides are both at least `min_size`."""
    sizes = _boxes.converted(boxes, "xyxy", "xywh")[..., 2:]
    return _ops.nonzero(_ops.all(sizes >= min_size, axis=-1))[0]


@public
def masks_to_boxes(masks: Tensor) -> Tensor:
    """The box around each of (count, height, width) masks, or zeros for an empty one."""
    return _ops.astype(_boxes.around(masks), dtypes.float32)


@public
def sigmoid_focal_loss(
    inputs: Tensor, targets: Tensor, alpha: float = 0.25, gamma: float = 2, reduction: str = "none"
) -> Tensor:
    """Binary cross-entropy of logits, with less weight on easy cases. A negative `alpha` weighs both classes alike."""
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"reduction is 'none', 'mean' or 'sum', not {reduction!r}.")
    return losses.reduce(sigmoid_focal(inputs, targets, alpha if alpha >= 0 else None, gamma), reduction)


@public
def stochastic_depth(input: Tensor, p: float, mode: str, training: bool = True) -> Tensor:
    """Zero each "row", or the whole "batch", with probability `p`, and scale up what is kept."""
    if mode not in ("batch", "row"):
        raise ValueError(f"mode is 'batch' or 'row', not {mode!r}.")
    shape = (len(input) if mode == "row" else 1, *[1] * (input.ndim - 1))
    return _ops.dropout(input, p, shape=shape) if training else input


class StochasticDepth(nn.Module):
    """While training, zeroes each "row", or the whole "batch", with probability `p`, and scales up what is kept."""

    def __init__(self, p: float, mode: str) -> None:
        super().__init__()
        self.p, self.mode = p, mode

    def forward(self, input: Tensor) -> Tensor:
        return stochastic_depth(input, self.p, self.mode, self.training)

    def extra_repr(self) -> str:
        return f"p={self.p}, mode={self.mode}"


class Permute(nn.Module):
    """Puts the axes in the order `dims`."""

    def __init__(self, dims: Sequence[int]) -> None:
        super().__init__()
        self.dims = dims

    def forward(self, x: Tensor) -> Tensor:
        return x.permute(self.dims)


class MLP(nn.Sequential):
    """Linear layers of `hidden_channels`, with a normalization, an activation and dropout between them."""

    def __init__(
        self,
        in_channels: int,
        hidden_channels: Sequence[int],
        norm_layer: Callable[..., nn.Module] | None = None,
        activation_layer: Callable[..., nn.Module] = nn.ReLU,
        inplace: bool | None = None,
        bias: bool = True,
        dropout: float = 0.0,
    ) -> None:
        options = {} if inplace is None else {"inplace": inplace}
        layers: list[nn.Module] = []
        for place, (before, width) in enumerate(zip([in_channels, *hidden_channels], hidden_channels, strict=False), 1):
            layers.append(nn.Linear(before, width, bias=bias))
            if place < len(hidden_channels):
                layers += [norm_layer(width)] if norm_layer else []
                layers.append(activation_layer(**options))
            layers.append(nn.Dropout(dropout, **options))
        super().__init__(*layers)


class SqueezeExcitation(nn.Module):
    """Scales each channel by a gate that is computed from the means of all channels."""

    def __init__(
        self,
        input_channels: int,
        squeeze_channels: int,
        activation: Callable[..., nn.Module] = nn.ReLU,
        scale_activation: Callable[..., nn.Module] = nn.Sigmoid,
    ) -> None:
        super().__init__()
        self.avgpool = nn.AdaptiveAvgPool2d(1)
        self.fc1 = nn.Conv2d(input_channels, squeeze_channels, 1)
        self.fc2 = nn.Conv2d(squeeze_channels, input_channels, 1)
        self.activation, self.scale_activation = activation(), scale_activation()

    def forward(self, input: Tensor) -> Tensor:
        return input * self.scale_activation(self.fc2(self.activation(self.fc1(self.avgpool(input)))))


class Conv2dNormActivation(nn.Sequential):
    """A convolution, a normalization and an activation. It keeps the size, and has no bias beside a norm."""

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: int | tuple[int, int] = 3,
        stride: int | tuple[int, int] = 1, padding: int | tuple[int, int] | str | None = None, groups: int = 1,
        norm_layer: Callable[..., nn.Module] | None = nn.BatchNorm2d,
        activation_layer: Callable[..., nn.Module] | None = nn.ReLU, dilation: int | tuple[int, int] = 1,
        inplace: bool | None = True, bias: bool | None = None,
    ) -> None:  # fmt: skip
        if padding is None:
            padding = pair([(size - 1) // 2 * gap for size, gap in zip(pair(kernel_size), pair(dilation), strict=True)])
        bias = norm_layer is None if bias is None else bias
        layers: list[nn.Module] = [
            nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias)
        ]
        if norm_layer is not None:
            layers.append(norm_layer(out_channels))
        if activation_layer is not None:
            layers.append(activation_layer() if inplace is None else activation_layer(inplace=inplace))
        super().__init__(*layers)
        self.out_channels = out_channels


publish("torchvision.ops.misc", Conv2dNormActivation, MLP, Permute, SqueezeExcitation)
paths(__name__, dict.fromkeys(("boxes", "misc", "focal_loss"), __name__))
