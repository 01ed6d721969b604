"""RegNet (Radosavovic et al., 2020): residual networks whose widths grow along a quantized line."""

from __future__ import annotations

import math
from collections import Counter, OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import LayerMaker, Network, Part, he_normal, is_convolution, rounded_channels
from pangrad.vision.models.layers import Conv2dNormActivation, SqueezeExcitation


class SimpleStemIN(Conv2dNormActivation):
    """A 3 x 3 convolution that halves the size."""

    def __init__(self, width_in: int, width_out: int, norm_layer: LayerMaker, activation_layer: LayerMaker) -> None:
        super().__init__(width_in, width_out, 3, 2, norm_layer=norm_layer, activation_layer=activation_layer)


class BottleneckTransform(Part, nn.Sequential):
    """A grouped 3 x 3 convolution, perhaps with a gate, between two 1 x 1 ones."""

    def __init__(
        self, width_in: int, width_out: int, stride: int, norm_layer: LayerMaker, activation_layer: LayerMaker,
        group_width: int, bottleneck_multiplier: float, se_ratio: float | None,
    ) -> None:  # fmt: skip
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm_layer, activation_layer=activation_layer)
        inner = round(width_out * bottleneck_multiplier)
        layers: OrderedDict[str, nn.Module] = OrderedDict(a=unit(width_in, inner, 1))
        layers["b"] = unit(inner, inner, 3, stride, groups=inner // group_width)
        if se_ratio:
            layers["se"] = self._own(SqueezeExcitation)(inner, round(se_ratio * width_in), activation_layer)
        layers["c"] = unit(inner, width_out, 1, activation_layer=None)
        super().__init__(layers)


class ResBottleneckBlock(Network):
    """A `BottleneckTransform`, added to the input or to a projection of it."""

    def __init__(
        self, width_in: int, width_out: int, stride: int, norm_layer: LayerMaker, activation_layer: LayerMaker,
        group_width: int = 1, bottleneck_multiplier: float = 1.0, se_ratio: float | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm_layer, activation_layer=None)
        self.proj = unit(width_in, width_out, 1, stride) if width_in != width_out or stride != 1 else None
        self.f = self._own(BottleneckTransform)(
            width_in, width_out, stride, norm_layer, activation_layer, group_width, bottleneck_multiplier, se_ratio
        )
        self.activation = activation_layer(inplace=True)

    def forward(self, x: TensorT) -> TensorT:
        return self.activation((x if self.proj is None else self.proj(x)) + self.f(x))


class AnyStage(Part, nn.Sequential):
    """`depth` blocks, of which the first changes the size and the width."""

    def __init__(
        self, width_in: int, width_out: int, stride: int, depth: int, block_constructor: LayerMaker,
        norm_layer: LayerMaker, activation_layer: LayerMaker, group_width: int, bottleneck_multiplier: float,
        se_ratio: float | None = None, stage_index: int = 0,
    ) -> None:  # fmt: skip
        super().__init__()
        shared = (norm_layer, activation_layer, group_width, bottleneck_multiplier, se_ratio)
        for place in range(depth):
            sizes = (width_out, width_out, 1) if place else (width_in, width_out, stride)
            self.add_module(f"block{stage_index}-{place}", block_constructor(*sizes, *shared))


@dataclass
class BlockParams:
    """The sizes of each stage."""

    depths: Sequence[int]
    widths: Sequence[int]
    group_widths: Sequence[int]
    bottleneck_multipliers: Sequence[float]
    strides: Sequence[int]
    se_ratio: float | None = None

    @classmethod
    def from_init_params(
        cls, depth: int, w_0: int, w_a: float, w_m: float, group_width: int, bottleneck_multiplier: float = 1.0,
        se_ratio: float | None = None,
    ) -> Self:  # fmt: skip
        """Block j is about `w_0 + j * w_a` wide, rounded to `w_0` times a power of `w_m`. Equal ones form a stage."""
        if w_a < 0 or w_0 <= 0 or w_m <= 1 or w_0 % 8:
            raise ValueError(f"RegNet needs w_a >= 0, w_m > 1 and a multiple of 8 as w_0, not {w_a}, {w_m} and {w_0}.")
        powers = (round(math.log((w_0 + place * w_a) / w_0, w_m)) for place in range(depth))
        counts = Counter(round(w_0 * w_m**power / 8) * 8 for power in powers)
        inner = [int(width * bottleneck_multiplier) for width in counts]
        groups = [min(group_width, width) for width in inner]
        widths = [int(rounded_channels(*pair) / bottleneck_multiplier) for pair in zip(inner, groups, strict=True)]
        multipliers, strides = [bottleneck_multiplier] * len(counts), [2] * len(counts)
        return cls(list(counts.values()), widths, groups, multipliers, strides, se_ratio)


class RegNet(Network):
    """(batch, 3, height, width) -> (batch, num_classes). The Y networks have an `se_ratio`, and the X ones none."""

    def __init__(
        self, block_params: BlockParams, num_classes: int = 1000, stem_width: int = 32,
        stem_type: LayerMaker | None = None, block_type: LayerMaker | None = None,
        norm_layer: LayerMaker | None = None, activation: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, sizes, inputs = self._nn, block_params, stem_width
        norm, activation = norm_layer or layers.BatchNorm2d, activation or layers.ReLU
        self.stem = (stem_type or self._own(SimpleStemIN))(3, stem_width, norm, activation)
        self.trunk_output = layers.Sequential()
        for place, width in enumerate(sizes.widths):
            stage = self._own(AnyStage)(
                inputs, width, sizes.strides[place], sizes.depths[place], block_type or self._own(ResBottleneckBlock),
                norm, activation, sizes.group_widths[place], sizes.bottleneck_multipliers[place], sizes.se_ratio,
                place + 1,
            )  # fmt: skip
            self.trunk_output.add_module(f"block{place + 1}", stage)
            inputs = width
        self.avgpool = layers.AdaptiveAvgPool2d((1, 1))
        self.fc = layers.Linear(inputs, num_classes)
        for module in self.modules():
            if is_convolution(module):  # the gates keep their random biases
                he_normal(module.weight)
        nn.init.normal_(self.fc.weight, 0, 0.01)
        nn.init.zeros_(self.fc.bias)

    def forward(self, x: TensorT) -> TensorT:
        return self.fc(ops.flatten(self.avgpool(self.trunk_output(self.stem(x))), 1))
