"""Classifiers as the backbones of detectors."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence

from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision.models._api import WeightsChoice, get_model
from pangrad.dialects.torchvision.models._utils import IntermediateLayerGetter
from pangrad.dialects.torchvision.ops import (
    FeaturePyramidNetwork,
    FrozenBatchNorm2d,
)
from pangrad.dialects.torchvision.ops.feature_pyramid_network import ExtraFPNBlock, LastLevelMaxPool
from pangrad.vision.models.base import LayerMaker

__all__ = ["BackboneWithFPN", "resnet_fpn_backbone", "mobilenet_backbone"]


class BackboneWithFPN(nn.Module):
    """A feature pyramid on the outputs of the children of `backbone` that `return_layers` names."""

    def __init__(
        self, backbone: nn.Module, return_layers: Mapping[str, str], in_channels_list: Sequence[int], out_channels: int,
        extra_blocks: ExtraFPNBlock | None = None, norm_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        self.body, self.out_channels = IntermediateLayerGetter(backbone, return_layers), out_channels
        self.fpn = FeaturePyramidNetwork(in_channels_list, out_channels, extra_blocks or LastLevelMaxPool(), norm_layer)

    def forward(self, x: Tensor) -> OrderedDict[str, Tensor]:
        return self.fpn(self.body(x))


def _check_range(what: str, values: Iterable[int], low: int, high: int) -> None:
    for value in values:
        if not low <= value <= high:
            raise ValueError(f"{what} should be in the range [{low},{high}], got {value}.")


def _validate_trainable_layers(
    is_trained: bool, trainable_backbone_layers: int | None, max_value: int, default_value: int
) -> int:
    """A backbone with random weights learns throughout."""
    if not is_trained:
        if trainable_backbone_layers is not None:
            warnings.warn("trainable_backbone_layers has no effect on a backbone with random weights.", stacklevel=2)
        return max_value
    return default_value if trainable_backbone_layers is None else trainable_backbone_layers


def _resnet_fpn_extractor(
    backbone: nn.Module, trainable_layers: int, returned_layers: Sequence[int] | None = None,
    extra_blocks: ExtraFPNBlock | None = None, norm_layer: LayerMaker | None = None,
) -> BackboneWithFPN:  # fmt: skip
    stages = returned_layers or (1, 2, 3, 4)
    _check_range("Trainable layers", [trainable_layers], 0, 5)
    _check_range("Each returned layer", stages, 1, 4)
    learning = ("layer4", "layer3", "layer2", "layer1", "conv1", "bn1")[: trainable_layers + (trainable_layers == 5)]
    for name, child in backbone.named_children():
        if name not in learning:
            child.requires_grad_(False)
    names = {f"layer{stage}": str(level) for level, stage in enumerate(stages)}
    widths = [backbone.inplanes >> (4 - stage) for stage in stages]
    return BackboneWithFPN(backbone, names, widths, 256, extra_blocks, norm_layer)


def _mobilenet_extractor(
    backbone: nn.Module, fpn: bool, trainable_layers: int, returned_layers: Sequence[int] | None = None,
    extra_blocks: ExtraFPNBlock | None = None, norm_layer: LayerMaker | None = None,
) -> nn.Module:  # fmt: skip
    blocks = backbone.features
    starts = [0, *(place for place, block in enumerate(blocks) if getattr(block, "_is_cn", False)), len(blocks) - 1]
    _check_range("Trainable layers", [trainable_layers], 0, len(starts))
    blocks[: starts[-trainable_layers] if trainable_layers else len(blocks)].requires_grad_(False)
    if not fpn:
        narrowed = nn.Sequential(blocks, nn.Conv2d(blocks[-1].out_channels, 256, 1))
        narrowed.out_channels = 256
        return narrowed
    stages = returned_layers or (len(starts) - 2, len(starts) - 1)
    _check_range("Each returned layer", stages, 0, len(starts) - 1)
    names = {str(starts[stage]): str(level) for level, stage in enumerate(stages)}
    widths = [blocks[starts[stage]].out_channels for stage in stages]
    return BackboneWithFPN(blocks, names, widths, 256, extra_blocks, norm_layer)


@public
def resnet_fpn_backbone(
    backbone_name: str, pretrained: WeightsChoice = None, *, weights: WeightsChoice = None,
    norm_layer: LayerMaker = FrozenBatchNorm2d, trainable_layers: int = 3, returned_layers: Sequence[int] | None = None,
    extra_blocks: ExtraFPNBlock | None = None,
) -> BackboneWithFPN:  # fmt: skip
    """A pyramid on a ResNet, of which only the last `trainable_layers` of five stages learn."""
    resnet = get_model(backbone_name, pretrained=pretrained, weights=weights, norm_layer=norm_layer)
    return _resnet_fpn_extractor(resnet, trainable_layers, returned_layers, extra_blocks)


@public
def mobilenet_backbone(
    backbone_name: str, pretrained: WeightsChoice = None, fpn: bool = True, *, weights: WeightsChoice = None,
    norm_layer: LayerMaker = FrozenBatchNorm2d, trainable_layers: int = 2, returned_layers: Sequence[int] | None = None,
    extra_blocks: ExtraFPNBlock | None = None,
) -> nn.Module:  # fmt: skip
    """A MobileNet's features in 256 channels: a pyramid, or without `fpn` the last map."""
    mobilenet = get_model(backbone_name, pretrained=pretrained, weights=weights, norm_layer=norm_layer)
    return _mobilenet_extractor(mobilenet, fpn, trainable_layers, returned_layers, extra_blocks)


publish("torchvision.models.detection.backbone_utils", BackboneWithFPN)
