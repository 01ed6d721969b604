"""MobileNetV3 (Howard et al., 2019)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pangrad import nn
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import Classifier, LayerMaker, Network, rounded_channels
from pangrad.vision.models.layers import Conv2dNormActivation, SqueezeExcitation

# For each block: the kernel, the widened and the output channels, whether it has a gate, the activation and the stride.
_BLOCKS = {
    "large": (
        (3, 16, 16, False, "RE", 1), (3, 64, 24, False, "RE", 2), (3, 72, 24, False, "RE", 1),
        (5, 72, 40, True, "RE", 2), (5, 120, 40, True, "RE", 1), (5, 120, 40, True, "RE", 1),
        (3, 240, 80, False, "HS", 2), (3, 200, 80, False, "HS", 1), (3, 184, 80, False, "HS", 1),
        (3, 184, 80, False, "HS", 1), (3, 480, 112, True, "HS", 1), (3, 672, 112, True, "HS", 1),
        (5, 672, 160, True, "HS", 2), (5, 960, 160, True, "HS", 1), (5, 960, 160, True, "HS", 1),
    ),
    "small": (
        (3, 16, 16, True, "RE", 2), (3, 72, 24, False, "RE", 2), (3, 88, 24, False, "RE", 1),
        (5, 96, 40, True, "HS", 2), (5, 240, 40, True, "HS", 1), (5, 240, 40, True, "HS", 1),
        (5, 120, 48, True, "HS", 1), (5, 144, 48, True, "HS", 1), (5, 288, 96, True, "HS", 2),
        (5, 576, 96, True, "HS", 1), (5, 576, 96, True, "HS", 1),
    ),
}  # fmt: skip


class InvertedResidualConfig:
    """One block's sizes. `activation` is "HS" for hard swish, or "RE" for ReLU."""

    def __init__(
        self, input_channels: int, kernel: int, expanded_channels: int, out_channels: int, use_se: bool,
        activation: str, stride: int, dilation: int, width_mult: float,
    ) -> None:  # fmt: skip
        self.input_channels, self.expanded_channels, self.out_channels = (
            self.adjust_channels(channels, width_mult) for channels in (input_channels, expanded_channels, out_channels)
        )
        self.kernel, self.use_se, self.use_hs = kernel, use_se, activation == "HS"
        self.stride, self.dilation = stride, dilation

    @staticmethod
    def adjust_channels(channels: int, width_mult: float) -> int:
        return rounded_channels(channels * width_mult)


class InvertedResidual(Network):
    """Widens the channels, convolves each on its own, perhaps gates them, and narrows them."""

    def __init__(self, cnf: InvertedResidualConfig, norm_layer: LayerMaker, se_layer: LayerMaker | None = None) -> None:
        super().__init__()
        wide, activation = cnf.expanded_channels, nn.Hardswish if cnf.use_hs else nn.ReLU
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm_layer, activation_layer=activation)
        gate = se_layer or partial(self._own(SqueezeExcitation), scale_activation=nn.Hardsigmoid)
        layers: list[nn.Module] = [] if wide == cnf.input_channels else [unit(cnf.input_channels, wide, 1)]
        stride = 1 if cnf.dilation > 1 else cnf.stride
        layers.append(unit(wide, wide, cnf.kernel, stride, groups=wide, dilation=cnf.dilation))
        layers += [gate(wide, rounded_channels(wide // 4))] if cnf.use_se else []
        self.block = self._nn.Sequential(*layers, unit(wide, cnf.out_channels, 1, activation_layer=None))
        self.use_res_connect = cnf.stride == 1 and cnf.input_channels == cnf.out_channels
        self.out_channels, self._is_cn = cnf.out_channels, cnf.stride > 1

    def forward(self, input: TensorT) -> TensorT:
        return self.block(input) + input if self.use_res_connect else self.block(input)


class MobileNetV3(Classifier):
    """A classifier for small devices. `last_channel` is the width of the hidden layer of its classifier."""

    def __init__(
        self, inverted_residual_setting: Sequence[InvertedResidualConfig], last_channel: int, num_classes: int = 1000,
        block: LayerMaker | None = None, norm_layer: LayerMaker | None = None, dropout: float = 0.2,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, block = self._nn, block or self._own(InvertedResidual)
        norm = norm_layer or partial(layers.BatchNorm2d, eps=0.001, momentum=0.01)
        unit = partial(self._own(Conv2dNormActivation), norm_layer=norm, activation_layer=nn.Hardswish)
        first, last = inverted_residual_setting[0].input_channels, inverted_residual_setting[-1].out_channels
        self.features = layers.Sequential(
            unit(3, first, 3, 2), *(block(cnf, norm) for cnf in inverted_residual_setting), unit(last, 6 * last, 1)
        )
        self.avgpool = layers.AdaptiveAvgPool2d(1)
        self.classifier = layers.Sequential(
            layers.Linear(6 * last, last_channel), layers.Hardswish(inplace=True),
            layers.Dropout(dropout, inplace=True), layers.Linear(last_channel, num_classes),
        )  # fmt: skip
        self._init_for_relu(linear_std=0.01)


def settings(
    size: str, width_mult: float = 1.0, reduced_tail: bool = False, dilated: bool = False, **options: Any
) -> dict[str, Any]:
    """Of the "large" or "small" network. The last three blocks may have half the channels, or dilate for a stride."""
    blocks, inputs, divisor = [], 16, 2 if reduced_tail else 1
    tail = len(_BLOCKS[size]) - 3
    for place, (kernel, wide, outputs, gated, activation, stride) in enumerate(_BLOCKS[size]):
        wide, outputs = wide // (divisor if place > tail else 1), outputs // (divisor if place >= tail else 1)
        dilation = 2 if dilated and place >= tail else 1
        blocks.append(
            InvertedResidualConfig(inputs, kernel, wide, outputs, gated, activation, stride, dilation, width_mult)
        )
        inputs = outputs
    last = rounded_channels((1280 if size == "large" else 1024) // divisor * width_mult)
    return {"inverted_residual_setting": blocks, "last_channel": last, **options}
