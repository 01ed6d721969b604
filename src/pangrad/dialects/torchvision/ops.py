"""torchvision.ops: boxes, the focal loss, and small layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops as _ops
from pangrad.dialects import torch
from pangrad.dialects.declare import paths
from pangrad.dialects.torch import nn
from pangrad.vision import boxes as _boxes

__all__ = [
    "nms", "batched_nms", "box_area", "box_iou", "generalized_box_iou", "box_convert", "clip_boxes_to_image",
    "remove_small_boxes", "masks_to_boxes", "sigmoid_focal_loss", "stochastic_depth", "StochasticDepth", "MLP",
    "Permute", "SqueezeExcitation",
]  # fmt: skip

_FORMATS = ("xyxy", "xywh", "cxcywh")


def nms(boxes: Any, scores: Any, iou_threshold: float) -> Any:
    return _boxes.suppress(boxes, scores, iou_threshold)


def batched_nms(boxes: Any, scores: Any, idxs: Any, iou_threshold: float) -> Any:
    return _boxes.suppress(boxes, scores, iou_threshold, idxs)


def box_area(boxes: Any, fmt: str = "xyxy") -> Any:
    return _boxes.area(box_convert(boxes, fmt, "xyxy"))


def box_iou(boxes1: Any, boxes2: Any, fmt: str = "xyxy") -> Any:
    return _boxes.overlap(box_convert(boxes1, fmt, "xyxy"), box_convert(boxes2, fmt, "xyxy"))


def generalized_box_iou(boxes1: Any, boxes2: Any) -> Any:
    return _boxes.overlap(boxes1, boxes2, generalized=True)


def box_convert(boxes: Any, in_fmt: str, out_fmt: str) -> Any:
    if in_fmt not in _FORMATS or out_fmt not in _FORMATS:
        raise ValueError(f"Boxes convert between {', '.join(_FORMATS)}, not from {in_fmt!r} to {out_fmt!r}.")
    if in_fmt == out_fmt:
        return boxes.clone()
    first, second = boxes[..., :2], boxes[..., 2:]
    low = first - second / 2 if in_fmt == "cxcywh" else first
    high = second if in_fmt == "xyxy" else low + second
    start = (low + high) / 2 if out_fmt == "cxcywh" else low
    return torch.cat([start, high if out_fmt == "xyxy" else high - low], -1)


def clip_boxes_to_image(boxes: Any, size: Sequence[int]) -> Any:
    return torch.minimum(boxes.clamp(min=0), boxes.new_tensor([size[1], size[0]] * 2))


def remove_small_boxes(boxes: Any, min_size: float) -> Any:
    return torch.where((boxes[..., 2:] - boxes[..., :2] >= min_size).all(-1))[0]


def masks_to_boxes(masks: Any) -> Any:
    boxes = torch.zeros(len(masks), 4, device=masks.device)
    for box, mask in zip(boxes, masks, strict=True):
        if len(points := mask.nonzero().flip(1)):
            box[:2], box[2:] = points.amin(0), points.amax(0)
    return boxes


def sigmoid_focal_loss(
    inputs: Any, targets: Any, alpha: float = 0.25, gamma: float = 2, reduction: str = "none"
) -> Any:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"reduction is 'none', 'mean' or 'sum', not {reduction!r}.")
    probability = inputs.sigmoid()
    missed = probability * (1 - targets) + (1 - probability) * targets
    loss = nn.functional.binary_cross_entropy_with_logits(inputs, targets, reduction="none") * missed**gamma
    if alpha >= 0:
        loss = loss * (alpha * targets + (1 - alpha) * (1 - targets))
    return loss if reduction == "none" else getattr(loss, reduction)()


def stochastic_depth(input: Any, p: float, mode: str, training: bool = True) -> Any:
    if mode not in ("batch", "row"):
        raise ValueError(f"mode is 'batch' or 'row', not {mode!r}.")
    shape = (len(input) if mode == "row" else 1, *[1] * (input.ndim - 1))
    return _ops.dropout(input, p, shape=shape) if training else input


class StochasticDepth(nn.Module):
    def __init__(self, p: float, mode: str) -> None:
        super().__init__()
        self.p, self.mode = p, mode

    def forward(self, input: Any) -> Any:
        return stochastic_depth(input, self.p, self.mode, self.training)

    def extra_repr(self) -> str:
        return f"p={self.p}, mode={self.mode}"


class Permute(nn.Module):
    def __init__(self, dims: Sequence[int]) -> None:
        super().__init__()
        self.dims = dims

    def forward(self, x: Any) -> Any:
        return x.permute(self.dims)


class MLP(nn.Sequential):
    def __init__(
        self,
        in_channels: int,
        hidden_channels: Sequence[int],
        norm_layer: Any = None,
        activation_layer: Any = nn.ReLU,
        inplace: bool | None = None,
        bias: bool = True,
        dropout: float = 0.0,
    ) -> None:
        options, layers = {} if inplace is None else {"inplace": inplace}, []
        for place, (before, width) in enumerate(zip([in_channels, *hidden_channels], hidden_channels, strict=False), 1):
            layers.append(nn.Linear(before, width, bias=bias))
            if place < len(hidden_channels):
                layers += [norm_layer(width)] if norm_layer else []
                layers.append(activation_layer(**options))
            layers.append(nn.Dropout(dropout, **options))
        super().__init__(*layers)


class SqueezeExcitation(nn.Module):
    def __init__(
        self, input_channels: int, squeeze_channels: int, activation: Any = nn.ReLU, scale_activation: Any = nn.Sigmoid
    ) -> None:
        super().__init__()
        self.avgpool = nn.AdaptiveAvgPool2d(1)
        self.fc1 = nn.Conv2d(input_channels, squeeze_channels, 1)
        self.fc2 = nn.Conv2d(squeeze_channels, input_channels, 1)
        self.activation, self.scale_activation = activation(), scale_activation()

    def forward(self, input: Any) -> Any:
        return input * self.scale_activation(self.fc2(self.activation(self.fc1(self.avgpool(input)))))


paths(__name__, dict.fromkeys(("boxes", "misc", "focal_loss"), __name__))
