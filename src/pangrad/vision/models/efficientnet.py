"""EfficientNet (Tan and Le, 2019) and its second version (2021)."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from functools import partial

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.vision.models.base import Classifier, LayerMaker, Network, he_normal, initialize, rounded_channels
from pangrad.vision.models.layers import Conv2dNormActivation, SqueezeExcitation, StochasticDepth

# For each stage: the expansion, the kernel, the stride, the input and output channels, and the number of blocks.
_FIRST_VERSION = (
    (1, 3, 1, 32, 16, 1), (6, 3, 2, 16, 24, 2), (6, 5, 2, 24, 40, 2), (6, 3, 2, 40, 80, 3), (6, 5, 1, 80, 112, 3),
    (6, 5, 2, 112, 192, 4), (6, 3, 1, 192, 320, 1),
)  # fmt: skip
_SECOND_VERSION = {  # whose first three stages are fused
    "s": (
        (1, 3, 1, 24, 24, 2), (4, 3, 2, 24, 48, 4), (4, 3, 2, 48, 64, 4), (4, 3, 2, 64, 128, 6),
        (6, 3, 1, 128, 160, 9), (6, 3, 2, 160, 256, 15),
    ),
    "m": (
        (1, 3, 1, 24, 24, 3), (4, 3, 2, 24, 48, 5), (4, 3, 2, 48, 80, 5), (4, 3, 2, 80, 160, 7),
        (6, 3, 1, 160, 176, 14), (6, 3, 2, 176, 304, 18), (6, 3, 1, 304, 512, 5),
    ),
    "l": (
        (1, 3, 1, 32, 32, 4), (4, 3, 2, 32, 64, 7), (4, 3, 2, 64, 96, 7), (4, 3, 2, 96, 192, 10),
        (6, 3, 1, 192, 224, 19), (6, 3, 2, 224, 384, 25), (6, 3, 1, 384, 640, 7),
    ),
}  # fmt: skip


class _StageConfig:
    def __init__(
        self, expand_ratio: float, kernel: int, stride: int, input_channels: int, out_channels: int, num_layers: int,
        block: LayerMaker,
    ) -> None:  # fmt: skip
        self.expand_ratio, self.kernel, self.stride, self.block = expand_ratio, kernel, stride, block
        self.input_channels, self.out_channels, self.num_layers = input_channels, out_channels, num_layers


class MBConvConfig(_StageConfig):
    """A stage of `MBConv` blocks, whose channels and number are scaled by `width_mult` and `depth_mult`."""

    def __init__(
        self, expand_ratio: float, kernel: int, stride: int, input_channels: int, out_channels: int, num_layers: int,
        width_mult: float = 1.0, depth_mult: float = 1.0, block: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        inputs, outputs = rounded_channels(input_channels * width_mult), rounded_channels(out_channels * width_mult)
        count = math.ceil(num_layers * depth_mult)
        super().__init__(expand_ratio, kernel, stride, inputs, outputs, count, block or MBConv)


class FusedMBConvConfig(_StageConfig):
    """A stage of `FusedMBConv` blocks."""

    def __init__(
        self, expand_ratio: float, kernel: int, stride: int, input_channels: int, out_channels: int, num_layers: int,
        block: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__(expand_ratio, kernel, stride, input_channels, out_channels, num_layers, block or FusedMBConv)


class _Block(Network):
    def _assemble(self, cnf: _StageConfig, drop: float, layers: Sequence[nn.Module]) -> None:
        self.use_res_connect = cnf.stride == 1 and cnf.input_channels == cnf.out_channels
        self.block, self.out_channels = self._nn.Sequential(*layers), cnf.out_channels
        self.stochastic_depth = self._own(StochasticDepth)(drop, "row")

    def forward(self, input: TensorT) -> TensorT:
        return self.stochastic_depth(self.block(input)) + input if self.use_res_connect else self.block(input)


class MBConv(_Block):
    """Widens the channels, convolves each on its own, gates them, and narrows them."""

    def __init__(
        self, cnf: MBConvConfig, stochastic_depth_prob: float, norm_layer: LayerMaker,
        se_layer: LayerMaker = SqueezeExcitation,
    ) -> None:  # fmt: skip
        super().__init__()
        inputs, wide = cnf.input_channels, rounded_channels(cnf.input_channels * cnf.expand_ratio)
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm_layer, activation_layer=nn.SiLU)
        layers = [
            *([] if wide == inputs else [unit(inputs, wide, 1)]),
            unit(wide, wide, cnf.kernel, cnf.stride, groups=wide),
            self._own(se_layer)(wide, max(1, inputs // 4), activation=partial(self._nn.SiLU, inplace=True)),
            unit(wide, cnf.out_channels, 1, activation_layer=None),
        ]
        self._assemble(cnf, stochastic_depth_prob, layers)


class FusedMBConv(_Block):
    """Widens the channels with a full convolution, and narrows them."""

    def __init__(self, cnf: FusedMBConvConfig, stochastic_depth_prob: float, norm_layer: LayerMaker) -> None:
        super().__init__()
        inputs, wide = cnf.input_channels, rounded_channels(cnf.input_channels * cnf.expand_ratio)
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm_layer, activation_layer=nn.SiLU)
        layers = [unit(inputs, cnf.out_channels if wide == inputs else wide, cnf.kernel, cnf.stride)]
        layers += [] if wide == inputs else [unit(wide, cnf.out_channels, 1, activation_layer=None)]
        self._assemble(cnf, stochastic_depth_prob, layers)


class EfficientNet(Classifier):
    """Stages of mobile blocks. The chance that a block is skipped grows with depth, up to `stochastic_depth_prob`."""

    def __init__(
        self, inverted_residual_setting: Sequence[MBConvConfig | FusedMBConvConfig], dropout: float,
        stochastic_depth_prob: float = 0.2, num_classes: int = 1000, norm_layer: LayerMaker | None = None,
        last_channel: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, stages, norm = self._nn, inverted_residual_setting, norm_layer or self._nn.BatchNorm2d
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm, activation_layer=nn.SiLU)
        self.features = layers.Sequential(unit(3, stages[0].input_channels, 3, 2))
        total = sum(stage.num_layers for stage in stages)
        drops = (stochastic_depth_prob * place / total for place in range(total))
        for first in stages:
            later = copy.copy(first)
            later.input_channels, later.stride = first.out_channels, 1
            configs = [first] + [later] * (first.num_layers - 1)
            self.features.append(layers.Sequential(*(self._own(cnf.block)(cnf, next(drops), norm) for cnf in configs)))
        width = last_channel or 4 * stages[-1].out_channels
        self.features.append(unit(stages[-1].out_channels, width, 1))
        self.avgpool = layers.AdaptiveAvgPool2d(1)
        self.classifier = layers.Sequential(layers.Dropout(dropout, inplace=True), layers.Linear(width, num_classes))
        initialize(self, he_normal, _uniform_by_outputs)


def _uniform_by_outputs(weight: BaseTensor) -> None:
    bound = 1 / math.sqrt(ops.shape(weight)[0])
    nn.init.uniform_(weight, -bound, bound)


def first_version(width: float, depth: float) -> list[MBConvConfig]:
    return [MBConvConfig(*stage, width, depth) for stage in _FIRST_VERSION]


def second_version(size: str) -> list[MBConvConfig | FusedMBConvConfig]:
    stages = _SECOND_VERSION[size]
    return [*(FusedMBConvConfig(*stage) for stage in stages[:3]), *(MBConvConfig(*stage) for stage in stages[3:])]
