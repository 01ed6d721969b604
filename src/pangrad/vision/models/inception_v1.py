"""GoogLeNet (Szegedy et al., 2014), with batch normalization."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import IMAGENET_MEAN, IMAGENET_STD, LayerMaker, Network


class GoogLeNetOutputs(NamedTuple):
    """What GoogLeNet gives while it trains with its two auxiliary classifiers."""

    logits: Any
    aux_logits2: Any
    aux_logits1: Any


def renormalized(x: TensorT) -> TensorT:
    """From ImageNet's mean and deviation to the range from -1 to 1, on which Google's weights were trained."""
    planes = zip(ops.unstack(x, axis=1), IMAGENET_MEAN, IMAGENET_STD, strict=True)
    return ops.stack([plane * (std / 0.5) + (mean - 0.5) / 0.5 for plane, mean, std in planes], axis=1)


class BasicConv2d(Network):
    """A convolution with the options in `kwargs`, batch normalization and ReLU."""

    def __init__(self, in_channels: int, out_channels: int, **kwargs: object) -> None:
        super().__init__()
        self.conv = self._nn.Conv2d(in_channels, out_channels, bias=False, **kwargs)
        self.bn = self._nn.BatchNorm2d(out_channels, eps=0.001)

    def forward(self, x: TensorT) -> TensorT:
        return ops.relu(self.bn(self.conv(x)))


class Inception(Network):
    """Four branches side by side. That which the paper gives a 5 x 5 kernel has 3 x 3, as the published weights do."""

    def __init__(
        self, in_channels: int, ch1x1: int, ch3x3red: int, ch3x3: int, ch5x5red: int, ch5x5: int, pool_proj: int,
        conv_block: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, unit = self._nn, conv_block or self._own(BasicConv2d)
        self.branch1 = unit(in_channels, ch1x1, kernel_size=1)
        self.branch2, self.branch3 = (
            layers.Sequential(unit(in_channels, narrow, kernel_size=1), unit(narrow, wide, kernel_size=3, padding=1))
            for narrow, wide in ((ch3x3red, ch3x3), (ch5x5red, ch5x5))
        )
        self.branch4 = layers.Sequential(
            layers.MaxPool2d(3, 1, 1, ceil_mode=True), unit(in_channels, pool_proj, kernel_size=1)
        )

    def forward(self, x: TensorT) -> TensorT:
        return ops.concat([self.branch1(x), self.branch2(x), self.branch3(x), self.branch4(x)], axis=1)


class InceptionAux(Network):
    """A classifier on the features of a middle layer."""

    def __init__(
        self, in_channels: int, num_classes: int, conv_block: LayerMaker | None = None, dropout: float = 0.7
    ) -> None:
        super().__init__()
        self.conv = (conv_block or self._own(BasicConv2d))(in_channels, 128, kernel_size=1)
        self.fc1 = self._nn.Linear(2048, 1024)
        self.fc2 = self._nn.Linear(1024, num_classes)
        self.dropout = self._nn.Dropout(dropout)

    def forward(self, x: TensorT) -> TensorT:
        x = ops.flatten(self.conv(nn.functional.adaptive_avg_pool2d(x, (4, 4))), 1)
        return self.fc2(self.dropout(ops.relu(self.fc1(x))))


class GoogLeNet(Network):
    """Gives the logits, or `GoogLeNetOutputs` while it trains with `aux_logits`."""

    def __init__(
        self, num_classes: int = 1000, aux_logits: bool = True, transform_input: bool = False,
        init_weights: bool | None = None, blocks: Sequence[LayerMaker] | None = None, dropout: float = 0.2,
        dropout_aux: float = 0.7,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, self.aux_logits, self.transform_input = self._nn, aux_logits, transform_input
        unit, mixed, auxiliary = blocks or (self._own(BasicConv2d), self._own(Inception), self._own(InceptionAux))
        self.conv1 = unit(3, 64, kernel_size=7, stride=2, padding=3)
        self.maxpool1 = layers.MaxPool2d(3, 2, ceil_mode=True)
        self.conv2 = unit(64, 64, kernel_size=1)
        self.conv3 = unit(64, 192, kernel_size=3, padding=1)
        self.maxpool2 = layers.MaxPool2d(3, 2, ceil_mode=True)
        self.inception3a = mixed(192, 64, 96, 128, 16, 32, 32)
        self.inception3b = mixed(256, 128, 128, 192, 32, 96, 64)
        self.maxpool3 = layers.MaxPool2d(3, 2, ceil_mode=True)
        self.inception4a = mixed(480, 192, 96, 208, 16, 48, 64)
        self.inception4b = mixed(512, 160, 112, 224, 24, 64, 64)
        self.inception4c = mixed(512, 128, 128, 256, 24, 64, 64)
        self.inception4d = mixed(512, 112, 144, 288, 32, 64, 64)
        self.inception4e = mixed(528, 256, 160, 320, 32, 128, 128)
        self.maxpool4 = layers.MaxPool2d(2, 2, ceil_mode=True)
        self.inception5a = mixed(832, 256, 160, 320, 32, 128, 128)
        self.inception5b = mixed(832, 384, 192, 384, 48, 128, 128)
        self.aux1 = auxiliary(512, num_classes, dropout=dropout_aux) if aux_logits else None
        self.aux2 = auxiliary(528, num_classes, dropout=dropout_aux) if aux_logits else None
        self.avgpool = layers.AdaptiveAvgPool2d((1, 1))
        self.dropout = layers.Dropout(dropout)
        self.fc = layers.Linear(1024, num_classes)
        for module in self.modules() if init_weights is not False else ():
            if isinstance(module, layers.Conv2d | layers.Linear):
                nn.init.trunc_normal_(module.weight, std=0.01)

    def _drop_auxiliaries(self) -> None:
        self.aux_logits, self.aux1, self.aux2 = False, None, None

    def forward(self, x: TensorT) -> TensorT | GoogLeNetOutputs:
        logits, second, first = self._forward(self._transform_input(x))
        return GoogLeNetOutputs(logits, second, first) if self.training and self.aux_logits else logits

    def _transform_input(self, x: TensorT) -> TensorT:
        return renormalized(x) if self.transform_input else x

    def _forward(self, x: TensorT) -> tuple[TensorT, TensorT | None, TensorT | None]:
        x = self.maxpool1(self.conv1(x))
        x = self.maxpool2(self.conv3(self.conv2(x)))
        x = self.inception4a(self.maxpool3(self.inception3b(self.inception3a(x))))
        first = self.aux1(x) if self.training and self.aux1 is not None else None
        x = self.inception4d(self.inception4c(self.inception4b(x)))
        second = self.aux2(x) if self.training and self.aux2 is not None else None
        x = self.inception5b(self.inception5a(self.maxpool4(self.inception4e(x))))
        return self.fc(self.dropout(ops.flatten(self.avgpool(x), 1))), second, first
