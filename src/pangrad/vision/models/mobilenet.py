"""MobileNetV2 (Sandler et al., 2018)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import LayerMaker, Network, rounded_channels
from pangrad.vision.models.layers import Conv2dNormActivation
from pangrad.vision.models.resnet import Norm

# For each stage: the expansion, the output channels, the number of blocks, and the first one's stride.
_STAGES = ((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1))


class InvertedResidual(Network):
    """Widens the channels, convolves each on its own, and narrows them. The input is added if its shape allows."""

    def __init__(self, inp: int, oup: int, stride: int, expand_ratio: float, norm_layer: Norm = None) -> None:
        super().__init__()
        norm, wide = norm_layer or self._nn.BatchNorm2d, round(inp * expand_ratio)
        self.stride, self.out_channels, self.use_res_connect = stride, oup, stride == 1 and inp == oup
        self._is_cn = stride > 1  # where a stage starts, for a detector
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm, activation_layer=nn.ReLU6)
        widening = [] if expand_ratio == 1 else [unit(inp, wide, 1)]
        depthwise = unit(wide, wide, 3, stride, groups=wide)
        self.conv = self._nn.Sequential(*widening, depthwise, self._nn.Conv2d(wide, oup, 1, bias=False), norm(oup))

    def forward(self, x: TensorT) -> TensorT:
        return x + self.conv(x) if self.use_res_connect else self.conv(x)


class MobileNetV2(Network):
    """(batch, 3, height, width) -> (batch, num_classes). `width_mult` scales every layer's channels."""

    def __init__(
        self, num_classes: int = 1000, width_mult: float = 1.0,
        inverted_residual_setting: Sequence[Sequence[int]] | None = None, round_nearest: int = 8,
        block: LayerMaker | None = None, norm_layer: Norm = None, dropout: float = 0.2,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, block = self._nn, block or self._own(InvertedResidual)
        norm, channels = norm_layer or layers.BatchNorm2d, rounded_channels(32 * width_mult, round_nearest)
        self.last_channel = rounded_channels(1280 * max(width_mult, 1), round_nearest)
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm, activation_layer=nn.ReLU6)
        self.features = layers.Sequential(unit(3, channels, 3, stride=2))
        for expansion, width, count, stride in inverted_residual_setting or _STAGES:
            outputs = rounded_channels(width * width_mult, round_nearest)
            for place in range(count):
                self.features.append(
                    block(channels, outputs, 1 if place else stride, expand_ratio=expansion, norm_layer=norm)
                )
                channels = outputs
        self.features.append(unit(channels, self.last_channel, 1))
        self.classifier = layers.Sequential(layers.Dropout(dropout), layers.Linear(self.last_channel, num_classes))
        self._init_for_relu(linear_std=0.01)

    def forward(self, x: TensorT) -> TensorT:
        return self.classifier(ops.mean(self.features(x), axis=(2, 3)))
