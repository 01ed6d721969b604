"""EfficientNet and its second version (Tan and Le, 2019 and 2021)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import initializers, layers
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, Shape
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras.applications._parts import (
    BY_OUTPUTS,
    SPREADS,
    Style,
    activated,
    channels,
    excited,
    in_eights,
    padded_for_halving,
    sometimes,
    standardized,
)
from pangrad.dialects.tensorflow.keras.applications._request import (
    STORE,
    Application,
    Request,
    Weights,
    application,
    channel_axis,
    described,
)

if TYPE_CHECKING:
    pass

_FIRST, _SECOND = Style(initializer=BY_OUTPUTS), Style(0.9, initializer=BY_OUTPUTS)
_TOP = initializers.serialize(initializers.VarianceScaling(1 / 3, "fan_out", "uniform"))

# For each stage of the first version: its window, depth, width and stride.
_STAGES = [(3, 1, 16, 1), (3, 2, 24, 2), (5, 2, 40, 2), (3, 3, 80, 2), (5, 3, 112, 1), (5, 4, 192, 2), (3, 1, 320, 1)]
# The second version's strides and expansions; and for each size the stem's width, and the stages' depths and widths.
_STRIDES, _EXPANSIONS = (1, 2, 2, 2, 1, 2, 1), (1, 4, 4, 4, 6, 6, 6)
_SIZES = {
    "b": (32, (1, 2, 2, 3, 5, 8), (16, 32, 48, 96, 112, 192)),
    "s": (24, (2, 4, 4, 6, 9, 15), (24, 48, 64, 128, 160, 256)),
    "m": (24, (3, 5, 5, 7, 14, 18, 5), (24, 48, 80, 160, 176, 304, 512)),
    "l": (32, (4, 7, 7, 10, 19, 25, 7), (32, 64, 96, 192, 224, 384, 640)),
}


def _names(prefix: str) -> tuple[str, str]:
    return f"{prefix}_conv", f"{prefix}_bn"


def _unit(style: Style, x: Operators, name: str, function: Identifier, *window: Any) -> Operators:
    return activated(style.conv(x, _names(name), *window), f"{name}_activation", function)


def _inverted(
    style: Style, x: Operators, name: str, width: int, size: int, stride: int, expansion: int, function: Identifier
) -> Operators:
    y = _unit(style, x, f"{name}_expand", function, expansion * channels(x)) if expansion > 1 else x
    if style is _FIRST:
        y = style.depthwise(y, (f"{name}_dwconv", f"{name}_bn"), size, stride, f"{name}_dwconv_pad")
    else:
        y = style.depthwise(y, (f"{name}_dwconv2", f"{name}_bn"), size, stride)
    y = excited(activated(y, f"{name}_activation", function), f"{name}_", max(1, channels(x) // 4), function)
    return style.conv(y, _names(f"{name}_project"), width)


def _fused(x: Operators, name: str, width: int, stride: int, expansion: int) -> Operators:
    if expansion == 1:
        return _unit(_SECOND, x, f"{name}_project", "swish", width, 3, stride)
    y = _unit(_SECOND, x, f"{name}_expand", "swish", expansion * channels(x), 3, stride)
    return _SECOND.conv(y, _names(f"{name}_project"), width)


def _with_shortcut(x: Operators, y: Operators, name: str, stride: int, rate: float) -> Operators:
    if stride > 1 or channels(x) != channels(y):
        return y
    return layers.Add(name=f"{name}_add")([sometimes(y, rate, f"{name}_drop"), x])


def _blocks(depths: Sequence[int], factor: float) -> list[tuple[int, bool, str]]:
    """For each block: its stage, whether it is the first there, and its name."""
    return [
        (stage, not place, f"block{stage + 1}{chr(ord('a') + place)}")
        for stage, depth in enumerate(depths)
        for place in range(math.ceil(factor * depth))
    ]


def _first(
    request: Request, name: str, wider: float, deeper: float, side: int, rate: float, *,
    drop_connect_rate: float = 0.2, activation: Identifier = "swish",
) -> Model:  # fmt: skip
    x = layers.Normalization(channel_axis())(layers.Rescaling(1 / 255)(request.start(side)))
    if request.pretrained:  # the published weights hold the spreads where the variances belong
        x = layers.Rescaling([spread**-0.5 for spread in SPREADS])(x)
    x = _unit(
        _FIRST, padded_for_halving(x, 3, "stem_conv_pad"), "stem", activation, in_eights(32 * wider), 3, 2, "valid"
    )
    blocks = _blocks([depth for _, depth, _, _ in _STAGES], deeper)
    for number, (stage, is_first, block) in enumerate(blocks):
        size, _, width, stride = _STAGES[stage]
        stride = stride if is_first else 1
        y = _inverted(_FIRST, x, block, in_eights(width * wider), size, stride, 6 if stage else 1, activation)
        x = _with_shortcut(x, y, block, stride, drop_connect_rate * number / len(blocks))
    x = request.topped(_unit(_FIRST, x, "top", activation, in_eights(1280 * wider)), rate=rate, kernel_initializer=_TOP)
    return request.model(x, name, f"https://storage.googleapis.com/keras-applications/{name}")


def _second_body(request: Request, size: str, side: int, wider: float, deeper: float) -> Operators:
    (stem, depths, widths), x = _SIZES[size], request.start(side)
    if request.preprocesses:
        by_statistics = size == "b" and channels(x) == 3
        x = standardized(layers.Rescaling(1 / 255)(x)) if by_statistics else layers.Rescaling(1 / 128, -1)(x)
    x = _unit(_SECOND, x, "stem", "swish", in_eights(stem * wider, 0), 3, 2)
    for number, (stage, is_first, block) in enumerate(_blocks(depths, deeper)):
        width, stride = in_eights(widths[stage] * wider, 0), _STRIDES[stage] if is_first else 1
        if stage < 3:
            y = _fused(x, block, width, stride, _EXPANSIONS[stage])
        else:
            y = _inverted(_SECOND, x, block, width, 3, stride, _EXPANSIONS[stage], "swish")
        x = _with_shortcut(x, y, block, stride, 0.2 * number / sum(depths))
    x = _unit(_SECOND, x, "top", "swish", in_eights(1280 * wider, 0))
    return request.topped(x, rate=0.2, kernel_initializer=_TOP)


def _second(name: str, side: int, wider: float = 1.0, deeper: float = 1.0) -> Application:
    size = name.removeprefix("EfficientNetV2").lower()

    @public(name=name, doc=described(f"The second EfficientNet, for images of {side} by {side}"))
    def function(
        include_top: bool = True, weights: Weights = "imagenet", input_tensor: AnyTensor = None,
        input_shape: Shape = None, pooling: str | None = None, classes: int = 1000,
        classifier_activation: Identifier = "softmax", include_preprocessing: bool = True,
    ) -> Model:  # fmt: skip
        request = Request(
            include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation,
            include_preprocessing,
        )  # fmt: skip
        x = _second_body(request, size[0], side, wider, deeper)
        return request.model(x, f"efficientnetv2-{size}", f"{STORE}efficientnet_v2/efficientnetv2-{size}")

    return function


EfficientNetB0 = application("EfficientNetB0", "The EfficientNet of size 0", _first, 1.0, 1.0, 224, 0.2)
EfficientNetB1 = application("EfficientNetB1", "The EfficientNet of size 1", _first, 1.0, 1.1, 240, 0.2)
EfficientNetB2 = application("EfficientNetB2", "The EfficientNet of size 2", _first, 1.1, 1.2, 260, 0.3)
EfficientNetB3 = application("EfficientNetB3", "The EfficientNet of size 3", _first, 1.2, 1.4, 300, 0.3)
EfficientNetB4 = application("EfficientNetB4", "The EfficientNet of size 4", _first, 1.4, 1.8, 380, 0.4)
EfficientNetB5 = application("EfficientNetB5", "The EfficientNet of size 5", _first, 1.6, 2.2, 456, 0.4)
EfficientNetB6 = application("EfficientNetB6", "The EfficientNet of size 6", _first, 1.8, 2.6, 528, 0.5)
EfficientNetB7 = application("EfficientNetB7", "The EfficientNet of size 7", _first, 2.0, 3.1, 600, 0.5)
EfficientNetV2B0 = _second("EfficientNetV2B0", 224)
EfficientNetV2B1 = _second("EfficientNetV2B1", 240, 1.0, 1.1)
EfficientNetV2B2 = _second("EfficientNetV2B2", 260, 1.1, 1.2)
EfficientNetV2B3 = _second("EfficientNetV2B3", 300, 1.2, 1.4)
EfficientNetV2S = _second("EfficientNetV2S", 384)
EfficientNetV2M = _second("EfficientNetV2M", 480)
EfficientNetV2L = _second("EfficientNetV2L", 480)
