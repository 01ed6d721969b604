"""Light networks of depthwise convolutions: MobileNets 1 and 3, and ShuffleNet."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import ClassVar, Unpack

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import nn
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.vision.models._parts import (
    Branches,
    Head,
    Maker,
    Stack,
    builder,
    chain,
    loaded,
    unit,
)
from pangrad.vision.models.base import rounded_channels


class MobileNetV1(Stack):
    """Depthwise and pointwise convolutions by turns, `scale` times as wide as usual."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        width = int(32 * scale)
        self.conv1 = unit(3, width, 3, 2)
        plan = [("2_1", 64, 1), ("2_2", 128, 2), ("3_1", 128, 1), ("3_2", 256, 2), ("4_1", 256, 1), ("4_2", 512, 2)]
        plan += [*((f"5_{place}", 512, 1) for place in range(1, 6)), ("5_6", 1024, 2), ("6", 1024, 1)]
        for label, usual, stride in plan:
            depthwise, pointwise = unit(width, width, 3, stride, groups=width), unit(width, int(usual * scale))
            self.add_sublayer(f"conv{label}", chain(_depthwise_conv=depthwise, _pointwise_conv=pointwise))
            width = int(usual * scale)
        self._finish("pool2d_avg", lambda: {"fc": nn.Linear(width, num_classes)})


class _Gate(nn.Sequential):
    """Squeeze and excitation."""

    def __init__(self, width: int) -> None:
        narrow = rounded_channels(width // 4)
        super().__init__(
            ("avgpool", nn.AdaptiveAvgPool2D(1)), ("fc1", nn.Conv2D(width, narrow, 1)), ("activation", nn.ReLU()),
            ("fc2", nn.Conv2D(narrow, width, 1)), ("scale_activation", nn.Hardsigmoid()),
        )  # fmt: skip

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(input)


class _Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


_slow_unit = functools.partial(unit, norm=functools.partial(nn.BatchNorm2D, momentum=0.99, epsilon=0.001))


def _inverted_block(inputs: int, size: int, wide: int, outputs: int, gated: bool, stride: int, act: Maker) -> nn.Layer:
    layers: dict[str, nn.Layer] = {"expand_conv": _slow_unit(inputs, wide, activation=act)} if wide != inputs else {}
    layers["bottleneck_conv"] = _slow_unit(wide, wide, size, stride, groups=wide, activation=act)
    if gated:
        layers["mid_se"] = _Gate(wide)
    layers["linear_conv"] = _slow_unit(wide, outputs, activation=None)
    return (_Residual if stride == 1 and inputs == outputs else nn.Sequential)(layers)


class _MobileNetV3(Stack):
    _blocks: ClassVar[Sequence[tuple[int, int, int, bool, int]]]  # the kernel, inner and outer width, gate and stride
    _first_swish: ClassVar[int]
    _hidden: ClassVar[int]

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        width, hidden = rounded_channels(16 * scale), rounded_channels(self._hidden * scale)
        self.conv, self.blocks = _slow_unit(3, width, 3, 2, activation=nn.Hardswish), nn.Sequential()
        for place, (size, inner, outer, gated, stride) in enumerate(self._blocks):
            wide, outputs = rounded_channels(inner * scale), rounded_channels(outer * scale)
            act = nn.ReLU if place < self._first_swish else nn.Hardswish
            self.blocks.append(_inverted_block(width, size, wide, outputs, gated, stride, act))
            width = outputs
        self.lastconv = _slow_unit(width, 6 * width, activation=nn.Hardswish)

        def head() -> dict[str, nn.Layer]:
            layers = nn.Linear(6 * width, hidden), nn.Hardswish(), nn.Dropout(0.2), nn.Linear(hidden, num_classes)
            return {"classifier": nn.Sequential(*layers)}

        self._finish("avgpool", head)


class MobileNetV3Small(_MobileNetV3):
    """The smaller of the searched networks of inverted residual blocks."""

    _first_swish, _hidden = 3, 1024
    _blocks = (
        (3, 16, 16, True, 2), (3, 72, 24, False, 2), (3, 88, 24, False, 1), (5, 96, 40, True, 2), (5, 240, 40, True, 1),
        (5, 240, 40, True, 1), (5, 120, 48, True, 1), (5, 144, 48, True, 1), (5, 288, 96, True, 2),
        (5, 576, 96, True, 1), (5, 576, 96, True, 1),
    )  # fmt: skip


class MobileNetV3Large(_MobileNetV3):
    """The larger of the searched networks of inverted residual blocks."""

    _first_swish, _hidden = 6, 1280
    _blocks = (
        (3, 16, 16, False, 1), (3, 64, 24, False, 2), (3, 72, 24, False, 1), (5, 72, 40, True, 2),
        (5, 120, 40, True, 1), (5, 120, 40, True, 1), (3, 240, 80, False, 2), (3, 200, 80, False, 1),
        (3, 184, 80, False, 1), (3, 184, 80, False, 1), (3, 480, 112, True, 1), (3, 672, 112, True, 1),
        (5, 672, 160, True, 2), (5, 960, 160, True, 1), (5, 960, 160, True, 1),
    )  # fmt: skip


class _Halving(Branches):
    def __init__(self, inputs: int, half: int, act: Maker | None) -> None:
        left = unit(inputs, inputs, 3, 2, groups=inputs, activation=None), unit(inputs, half, activation=act)
        right = dict(zip(("_conv_pw_2", "_conv_dw_2", "_conv_linear_2"), _separable(inputs, half, 2, act), strict=True))
        super().__init__({"_conv_dw_1": left[0], "_conv_linear_1": left[1]}, right)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.channel_shuffle(super().forward(x), 2)


class _Shuffling(nn.Sequential):
    def __init__(self, half: int, act: Maker | None) -> None:
        super().__init__(*zip(("_conv_pw", "_conv_dw", "_conv_linear"), _separable(half, half, 1, act), strict=True))

    def forward(self, input: Tensor) -> Tensor:
        kept, changed = ops.split(input, [input.shape[1] // 2] * 2, 1)
        return nn.functional.channel_shuffle(ops.concat([kept, super().forward(changed)], axis=1), 2)


def _separable(inputs: int, width: int, stride: int, act: Maker | None) -> list[nn.Layer]:
    widening = unit(inputs, width, activation=act)
    return [widening, unit(width, width, 3, stride, groups=width, activation=None), unit(width, width, activation=act)]


_SHUFFLE_WIDTHS = {
    0.25: (24, 48, 96, 512), 0.33: (32, 64, 128, 512), 0.5: (48, 96, 192, 1024), 1.0: (116, 232, 464, 1024),
    1.5: (176, 352, 704, 1024), 2.0: (224, 488, 976, 2048),
}  # fmt: skip


class ShuffleNetV2(Stack):
    """Blocks that change half their channels, and then shuffle all."""

    def __init__(
        self, scale: float = 1.0, act: str | None = "relu", num_classes: int = 1000, with_pool: bool = True
    ) -> None:
        super().__init__(num_classes, with_pool)
        if scale not in _SHUFFLE_WIDTHS:
            raise ValueError(f"scale must be one of {list(_SHUFFLE_WIDTHS)}, not {scale}.")
        activation = None if act is None else chosen("act", act, {"relu": nn.ReLU, "swish": nn.Swish})
        *stages, last = _SHUFFLE_WIDTHS[scale]
        self._conv1, self._max_pool, width = unit(3, 24, 3, 2, activation=activation), nn.MaxPool2D(3, 2, 1), 24
        for stage, outputs, count in zip((2, 3, 4), stages, (4, 8, 4), strict=True):
            self.add_sublayer(f"{stage}_1", _Halving(width, outputs // 2, activation))
            for place in range(2, count + 1):
                self.add_sublayer(f"{stage}_{place}", _Shuffling(outputs // 2, activation))
            width = outputs
        self._last_conv = unit(width, last, activation=activation)
        self._finish("_pool2d_avg", lambda: {"_fc": nn.Linear(last, num_classes)})


@public
def mobilenet_v1(pretrained: bool = False, scale: float = 1.0, **kwargs: Unpack[Head]) -> MobileNetV1:
    """A `MobileNetV1`, which takes the other keywords."""
    return loaded(MobileNetV1(scale, **kwargs), f"mobilenetv1_{float(scale)}", pretrained)


@public
def mobilenet_v3_small(pretrained: bool = False, scale: float = 1.0, **kwargs: Unpack[Head]) -> MobileNetV3Small:
    """A `MobileNetV3Small`, which takes the other keywords."""
    return loaded(MobileNetV3Small(scale, **kwargs), f"mobilenet_v3_small_x{float(scale)}", pretrained)


@public
def mobilenet_v3_large(pretrained: bool = False, scale: float = 1.0, **kwargs: Unpack[Head]) -> MobileNetV3Large:
    """A `MobileNetV3Large`, which takes the other keywords."""
    return loaded(MobileNetV3Large(scale, **kwargs), f"mobilenet_v3_large_x{float(scale)}", pretrained)


shufflenet_v2_x0_25 = builder("shufflenet_v2_x0_25", "shufflenet_v2_x0_25", ShuffleNetV2, 0.25)
shufflenet_v2_x0_33 = builder("shufflenet_v2_x0_33", "shufflenet_v2_x0_33", ShuffleNetV2, 0.33)
shufflenet_v2_x0_5 = builder("shufflenet_v2_x0_5", "shufflenet_v2_x0_5", ShuffleNetV2, 0.5)
shufflenet_v2_x1_0 = builder("shufflenet_v2_x1_0", "shufflenet_v2_x1_0", ShuffleNetV2, 1.0)
shufflenet_v2_x1_5 = builder("shufflenet_v2_x1_5", "shufflenet_v2_x1_5", ShuffleNetV2, 1.5)
shufflenet_v2_x2_0 = builder("shufflenet_v2_x2_0", "shufflenet_v2_x2_0", ShuffleNetV2, 2.0)
shufflenet_v2_swish = builder("shufflenet_v2_swish", "shufflenet_v2_swish", ShuffleNetV2, 1.0, "swish")
