"""Inception v3 (Szegedy et al., 2015)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.nn.functional import adaptive_avg_pool2d, avg_pool2d, max_pool2d
from pangrad.vision.models.base import LayerMaker, Network
from pangrad.vision.models.inception_v1 import BasicConv2d, renormalized


class InceptionOutputs(NamedTuple):
    """What Inception v3 gives while it trains with its auxiliary classifier."""

    logits: Any
    aux_logits: Any


class _Mixed(Network):
    def __init__(self, conv_block: LayerMaker | None) -> None:
        super().__init__()
        self._conv_block = conv_block or self._own(BasicConv2d)

    def _unit(self, inputs: int, outputs: int, height: int = 1, width: int | None = None) -> nn.Module:
        """A convolution that keeps the size."""
        width = width or height
        return self._conv_block(inputs, outputs, kernel_size=(height, width), padding=(height // 2, width // 2))

    def _halving(self, inputs: int, outputs: int) -> nn.Module:
        return self._conv_block(inputs, outputs, kernel_size=3, stride=2)


class InceptionA(_Mixed):
    """Four branches, on 35 x 35 features."""

    def __init__(self, in_channels: int, pool_features: int, conv_block: LayerMaker | None = None) -> None:
        super().__init__(conv_block)
        self.branch1x1 = self._unit(in_channels, 64)
        self.branch5x5_1 = self._unit(in_channels, 48)
        self.branch5x5_2 = self._unit(48, 64, 5)
        self.branch3x3dbl_1 = self._unit(in_channels, 64)
        self.branch3x3dbl_2 = self._unit(64, 96, 3)
        self.branch3x3dbl_3 = self._unit(96, 96, 3)
        self.branch_pool = self._unit(in_channels, pool_features)

    def forward(self, x: TensorT) -> TensorT:
        one, five = self.branch1x1(x), self.branch5x5_2(self.branch5x5_1(x))
        twice = self.branch3x3dbl_3(self.branch3x3dbl_2(self.branch3x3dbl_1(x)))
        return ops.concat([one, five, twice, self.branch_pool(avg_pool2d(x, 3, 1, 1))], axis=1)


class InceptionB(_Mixed):
    """Three branches that halve the size to 17 x 17."""

    def __init__(self, in_channels: int, conv_block: LayerMaker | None = None) -> None:
        super().__init__(conv_block)
        self.branch3x3 = self._halving(in_channels, 384)
        self.branch3x3dbl_1 = self._unit(in_channels, 64)
        self.branch3x3dbl_2 = self._unit(64, 96, 3)
        self.branch3x3dbl_3 = self._halving(96, 96)

    def forward(self, x: TensorT) -> TensorT:
        once, twice = self.branch3x3(x), self.branch3x3dbl_3(self.branch3x3dbl_2(self.branch3x3dbl_1(x)))
        return ops.concat([once, twice, max_pool2d(x, 3, 2)], axis=1)


class InceptionC(_Mixed):
    """Four branches, whose 7 x 7 kernels are a row and a column."""

    def __init__(self, in_channels: int, channels_7x7: int, conv_block: LayerMaker | None = None) -> None:
        super().__init__(conv_block)
        inner = channels_7x7
        self.branch1x1 = self._unit(in_channels, 192)
        self.branch7x7_1 = self._unit(in_channels, inner)
        self.branch7x7_2 = self._unit(inner, inner, 1, 7)
        self.branch7x7_3 = self._unit(inner, 192, 7, 1)
        self.branch7x7dbl_1 = self._unit(in_channels, inner)
        self.branch7x7dbl_2 = self._unit(inner, inner, 7, 1)
        self.branch7x7dbl_3 = self._unit(inner, inner, 1, 7)
        self.branch7x7dbl_4 = self._unit(inner, inner, 7, 1)
        self.branch7x7dbl_5 = self._unit(inner, 192, 1, 7)
        self.branch_pool = self._unit(in_channels, 192)

    def forward(self, x: TensorT) -> TensorT:
        one, once = self.branch1x1(x), self.branch7x7_3(self.branch7x7_2(self.branch7x7_1(x)))
        twice = self.branch7x7dbl_3(self.branch7x7dbl_2(self.branch7x7dbl_1(x)))
        twice = self.branch7x7dbl_5(self.branch7x7dbl_4(twice))
        return ops.concat([one, once, twice, self.branch_pool(avg_pool2d(x, 3, 1, 1))], axis=1)


class InceptionD(_Mixed):
    """Three branches that halve the size to 8 x 8."""

    def __init__(self, in_channels: int, conv_block: LayerMaker | None = None) -> None:
        super().__init__(conv_block)
        self.branch3x3_1 = self._unit(in_channels, 192)
        self.branch3x3_2 = self._halving(192, 320)
        self.branch7x7x3_1 = self._unit(in_channels, 192)
        self.branch7x7x3_2 = self._unit(192, 192, 1, 7)
        self.branch7x7x3_3 = self._unit(192, 192, 7, 1)
        self.branch7x7x3_4 = self._halving(192, 192)

    def forward(self, x: TensorT) -> TensorT:
        three = self.branch3x3_2(self.branch3x3_1(x))
        seven = self.branch7x7x3_4(self.branch7x7x3_3(self.branch7x7x3_2(self.branch7x7x3_1(x))))
        return ops.concat([three, seven, max_pool2d(x, 3, 2)], axis=1)


class InceptionE(_Mixed):
    """Four branches, two of which end in a row and a column side by side."""

    def __init__(self, in_channels: int, conv_block: LayerMaker | None = None) -> None:
        super().__init__(conv_block)
        self.branch1x1 = self._unit(in_channels, 320)
        self.branch3x3_1 = self._unit(in_channels, 384)
        self.branch3x3_2a = self._unit(384, 384, 1, 3)
        self.branch3x3_2b = self._unit(384, 384, 3, 1)
        self.branch3x3dbl_1 = self._unit(in_channels, 448)
        self.branch3x3dbl_2 = self._unit(448, 384, 3)
        self.branch3x3dbl_3a = self._unit(384, 384, 1, 3)
        self.branch3x3dbl_3b = self._unit(384, 384, 3, 1)
        self.branch_pool = self._unit(in_channels, 192)

    def forward(self, x: TensorT) -> TensorT:
        branches, once = [self.branch1x1(x)], self.branch3x3_1(x)
        branches += [self.branch3x3_2a(once), self.branch3x3_2b(once)]
        twice = self.branch3x3dbl_2(self.branch3x3dbl_1(x))
        branches += [self.branch3x3dbl_3a(twice), self.branch3x3dbl_3b(twice)]
        return ops.concat([*branches, self.branch_pool(avg_pool2d(x, 3, 1, 1))], axis=1)


class InceptionAux(_Mixed):
    """A classifier on the 17 x 17 features."""

    def __init__(self, in_channels: int, num_classes: int, conv_block: LayerMaker | None = None) -> None:
        super().__init__(conv_block)
        self.conv0 = self._unit(in_channels, 128)
        self.conv1 = self._conv_block(128, 768, kernel_size=5)
        self.fc = self._nn.Linear(768, num_classes)
        self.fc.stddev = 0.001

    def forward(self, x: TensorT) -> TensorT:
        return self.fc(ops.flatten(adaptive_avg_pool2d(self.conv1(self.conv0(avg_pool2d(x, 5, 3))), (1, 1)), 1))


class Inception3(Network):
    """For images of 299 x 299. Gives the logits, or `InceptionOutputs` while it trains with `aux_logits`."""

    def __init__(
        self, num_classes: int = 1000, aux_logits: bool = True, transform_input: bool = False,
        inception_blocks: Sequence[LayerMaker] | None = None, init_weights: bool | None = None, dropout: float = 0.5,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, self.aux_logits, self.transform_input = self._nn, aux_logits, transform_input
        usual = (BasicConv2d, InceptionA, InceptionB, InceptionC, InceptionD, InceptionE, InceptionAux)
        blocks: Sequence[LayerMaker] = inception_blocks or usual
        unit, a, b, c, d, e, auxiliary = (self._own(block) for block in blocks)
        self.Conv2d_1a_3x3 = unit(3, 32, kernel_size=3, stride=2)
        self.Conv2d_2a_3x3 = unit(32, 32, kernel_size=3)
        self.Conv2d_2b_3x3 = unit(32, 64, kernel_size=3, padding=1)
        self.maxpool1 = layers.MaxPool2d(3, 2)
        self.Conv2d_3b_1x1 = unit(64, 80, kernel_size=1)
        self.Conv2d_4a_3x3 = unit(80, 192, kernel_size=3)
        self.maxpool2 = layers.MaxPool2d(3, 2)
        self.Mixed_5b, self.Mixed_5c, self.Mixed_5d, self.Mixed_6a = a(192, 32), a(256, 64), a(288, 64), b(288)
        self.Mixed_6b, self.Mixed_6c, self.Mixed_6d, self.Mixed_6e = (c(768, n) for n in (128, 160, 160, 192))
        self.AuxLogits = auxiliary(768, num_classes) if aux_logits else None
        self.Mixed_7a, self.Mixed_7b, self.Mixed_7c = d(768), e(1280), e(2048)
        self.avgpool = layers.AdaptiveAvgPool2d((1, 1))
        self.dropout = layers.Dropout(dropout)
        self.fc = layers.Linear(2048, num_classes)
        for module in self.modules() if init_weights is not False else ():
            if isinstance(module, layers.Conv2d | layers.Linear):
                nn.init.trunc_normal_(module.weight, std=getattr(module, "stddev", 0.1))

    def _drop_auxiliaries(self) -> None:
        self.aux_logits, self.AuxLogits = False, None

    def forward(self, x: TensorT) -> TensorT | InceptionOutputs:
        logits, early = self._forward(self._transform_input(x))
        return InceptionOutputs(logits, early) if self.training and self.aux_logits else logits

    def _transform_input(self, x: TensorT) -> TensorT:
        return renormalized(x) if self.transform_input else x

    def _forward(self, x: TensorT) -> tuple[TensorT, TensorT | None]:
        x = self.Conv2d_1a_3x3(x)
        x = self.maxpool1(self.Conv2d_2b_3x3(self.Conv2d_2a_3x3(x)))
        x = self.maxpool2(self.Conv2d_4a_3x3(self.Conv2d_3b_1x1(x)))
        x = self.Mixed_6a(self.Mixed_5d(self.Mixed_5c(self.Mixed_5b(x))))
        x = self.Mixed_6e(self.Mixed_6d(self.Mixed_6c(self.Mixed_6b(x))))
        early = self.AuxLogits(x) if self.training and self.AuxLogits is not None else None
        x = self.Mixed_7c(self.Mixed_7b(self.Mixed_7a(x)))
        return self.fc(ops.flatten(self.dropout(self.avgpool(x)), 1)), early
