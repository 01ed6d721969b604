"""Residual networks (He et al., 2015), with their grouped (ResNeXt) and wide variants."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import Layers, Network

Norm = Callable[[int], nn.Module] | None


class BasicBlock(Network):
    """Two 3 x 3 convolutions, added to the input or to `downsample` of it."""

    expansion = 1

    def __init__(
        self, inplanes: int, planes: int, stride: int = 1, downsample: nn.Module | None = None, groups: int = 1,
        base_width: int = 64, dilation: int = 1, norm_layer: Norm = None,
    ) -> None:  # fmt: skip
        super().__init__()
        if (groups, base_width, dilation) != (1, 64, 1):
            raise ValueError("BasicBlock has no groups, base_width or dilation; use Bottleneck.")
        layers = self._nn
        norm = norm_layer or layers.BatchNorm2d
        self.conv1 = layers.Conv2d(inplanes, planes, 3, stride, 1, bias=False)
        self.bn1 = norm(planes)
        self.relu = layers.ReLU(inplace=True)
        self.conv2 = layers.Conv2d(planes, planes, 3, 1, 1, bias=False)
        self.bn2 = norm(planes)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: TensorT) -> TensorT:
        change = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        return self.relu(change + (x if self.downsample is None else self.downsample(x)))


class Bottleneck(Network):
    """Narrows the channels, convolves (with the stride), and widens them to four times `planes`."""

    expansion = 4

    def __init__(
        self, inplanes: int, planes: int, stride: int = 1, downsample: nn.Module | None = None, groups: int = 1,
        base_width: int = 64, dilation: int = 1, norm_layer: Norm = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, width = self._nn, planes * base_width // 64 * groups
        norm = norm_layer or layers.BatchNorm2d
        self.conv1 = layers.Conv2d(inplanes, width, 1, bias=False)
        self.bn1 = norm(width)
        self.conv2 = layers.Conv2d(width, width, 3, stride, dilation, dilation, groups, bias=False)
        self.bn2 = norm(width)
        self.conv3 = layers.Conv2d(width, planes * self.expansion, 1, bias=False)
        self.bn3 = norm(planes * self.expansion)
        self.relu = layers.ReLU(inplace=True)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: TensorT) -> TensorT:
        narrow = self.relu(self.bn1(self.conv1(x)))
        change = self.bn3(self.conv3(self.relu(self.bn2(self.conv2(narrow)))))
        return self.relu(change + (x if self.downsample is None else self.downsample(x)))


def residual_stage(
    block: Any, inplanes: int, planes: int, count: int, *, stride: int = 1, groups: int = 1,
    base_width: int = 64, dilations: tuple[int, int] = (1, 1), norm: Norm = None, layers: Layers = nn,
) -> nn.Sequential:  # fmt: skip
    """`count` blocks. The first changes the size and the channels, and takes the first of the `dilations`."""
    norm, outputs, shortcut = norm or layers.BatchNorm2d, planes * block.expansion, None
    if stride != 1 or inplanes != outputs:
        shortcut = layers.Sequential(layers.Conv2d(inplanes, outputs, 1, stride, bias=False), norm(outputs))
    first = block(inplanes, planes, stride, shortcut, groups, base_width, dilations[0], norm)
    options = {"groups": groups, "base_width": base_width, "dilation": dilations[1], "norm_layer": norm}
    return layers.Sequential(first, *(block(outputs, planes, **options) for _ in range(count - 1)))


class ResNet(Network):
    """(batch, 3, height, width) -> (batch, num_classes). `layers` counts the blocks of each of the four stages."""

    def __init__(
        self, block: Any, layers: Sequence[int], num_classes: int = 1000,
        zero_init_residual: bool = False, groups: int = 1, width_per_group: int = 64,
        replace_stride_with_dilation: Sequence[bool] | None = None, norm_layer: Norm = None,
    ) -> None:  # fmt: skip
        super().__init__()
        dilate = (False,) * 3 if replace_stride_with_dilation is None else replace_stride_with_dilation
        if len(dilate) != 3:
            raise ValueError(f"replace_stride_with_dilation has a flag for each of stages 2 to 4, not {dilate}.")
        self._norm_layer = norm_layer or self._nn.BatchNorm2d
        self.inplanes, self.dilation, self.groups, self.base_width = 64, 1, groups, width_per_group
        self.conv1 = self._nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = self._norm_layer(64)
        self.relu = self._nn.ReLU(inplace=True)
        self.maxpool = self._nn.MaxPool2d(3, 2, 1)
        self.layer1 = self._make_layer(block, 64, layers[0])
        self.layer2 = self._make_layer(block, 128, layers[1], 2, dilate[0])
        self.layer3 = self._make_layer(block, 256, layers[2], 2, dilate[1])
        self.layer4 = self._make_layer(block, 512, layers[3], 2, dilate[2])
        self.avgpool = self._nn.AdaptiveAvgPool2d((1, 1))
        self.fc = self._nn.Linear(self.inplanes, num_classes)
        self._init_for_relu()
        for module in self.modules() if zero_init_residual else ():
            if isinstance(module, BasicBlock | Bottleneck):  # each block starts as the identity
                nn.init.zeros_((module.bn3 if isinstance(module, Bottleneck) else module.bn2).weight)

    def _make_layer(self, block: Any, planes: int, blocks: int, stride: int = 1, dilate: bool = False) -> nn.Sequential:
        dilations = (self.dilation, self.dilation * (stride if dilate else 1))
        stage = residual_stage(
            block, self.inplanes, planes, blocks, stride=1 if dilate else stride, groups=self.groups,
            base_width=self.base_width, dilations=dilations, norm=self._norm_layer, layers=self._nn,
        )  # fmt: skip
        self.inplanes, self.dilation = planes * block.expansion, dilations[1]
        return stage

    def forward(self, x: TensorT) -> TensorT:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(ops.flatten(self.avgpool(x), 1))
