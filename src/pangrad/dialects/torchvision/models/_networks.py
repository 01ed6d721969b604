"""The native models, built from torch's layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad.dialects.declare import publish
from pangrad.dialects.torch import nn
from pangrad.vision.models import densenet, mobilenet, plain, resnet, squeezenet


class BasicBlock(resnet.BasicBlock, nn.Module):
    _nn = nn


class Bottleneck(resnet.Bottleneck, nn.Module):
    _nn = nn


class ResNet(resnet.ResNet, nn.Module):
    _nn = nn

    def _forward_impl(self, x: Any) -> Any:
        return resnet.ResNet.forward(self, x)

    def forward(self, x: Any) -> Any:
        return self._forward_impl(x)  # subclasses override either


class AlexNet(plain.AlexNet, nn.Module):
    _nn = nn


class VGG(plain.VGG, nn.Module):
    _nn = nn


class Conv2dNormActivation(mobilenet.Conv2dNormActivation, nn.Sequential):
    _nn = nn


class InvertedResidual(mobilenet.InvertedResidual, nn.Module):
    _nn = nn
    _unit = Conv2dNormActivation


class MobileNetV2(mobilenet.MobileNetV2, nn.Module):
    _nn = nn
    _block = InvertedResidual


class _DenseLayer(densenet._DenseLayer, nn.Module):
    _nn = nn


class _DenseBlock(densenet._DenseBlock, nn.ModuleDict):
    pass


class _Transition(densenet._Transition, nn.Sequential):
    pass


class DenseNet(densenet.DenseNet, nn.Module):
    _nn = nn
    _parts = (_DenseLayer, _DenseBlock, _Transition)

    def __init__(self, *args: Any, memory_efficient: bool = False, **kwargs: Any) -> None:
        """`memory_efficient` trades time for memory in the original, and changes no result."""
        super().__init__(*args, **kwargs)


class Fire(squeezenet.Fire, nn.Module):
    _nn = nn


class SqueezeNet(squeezenet.SqueezeNet, nn.Module):
    _nn = nn
    _block = Fire


def conv3x3(in_planes: int, out_planes: int, stride: int = 1, groups: int = 1, dilation: int = 1) -> Any:
    return nn.Conv2d(in_planes, out_planes, 3, stride, dilation, dilation, groups, bias=False)


def conv1x1(in_planes: int, out_planes: int, stride: int = 1) -> Any:
    return nn.Conv2d(in_planes, out_planes, 1, stride, bias=False)


def make_layers(cfg: Sequence[int | str], batch_norm: bool = False) -> Any:
    return plain.vgg_features(cfg, batch_norm, layers=nn)


cfgs = {letter: plain.vgg_plan(depth) for letter, depth in {"A": 11, "B": 13, "D": 16, "E": 19}.items()}
CLASSES = {
    kind.__name__: kind for kind in (BasicBlock, Bottleneck, ResNet, AlexNet, VGG, MobileNetV2, DenseNet, SqueezeNet)
}

publish("torchvision.models.resnet", BasicBlock, Bottleneck, ResNet, conv3x3, conv1x1)
publish("torchvision.models.vgg", VGG, make_layers)
publish("torchvision.models.alexnet", AlexNet)
publish("torchvision.models.mobilenetv2", InvertedResidual, MobileNetV2)
publish("torchvision.ops.misc", Conv2dNormActivation)
publish("torchvision.models.densenet", DenseNet, _DenseLayer, _DenseBlock, _Transition)
publish("torchvision.models.squeezenet", SqueezeNet, Fire)
