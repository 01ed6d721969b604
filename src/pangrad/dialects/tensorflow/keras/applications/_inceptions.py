"""Inception 3 and Inception-ResNet (Szegedy et al., 2015 and 2016), and Xception (Chollet, 2016)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras.applications._parts import (
    Style,
    activated,
    channels,
    joined,
)
from pangrad.dialects.tensorflow.keras.applications._request import (
    Request,
    application,
    usual_address,
)
from pangrad.dialects.tensorflow.keras.layers._unlisted import CustomScaleLayer

if TYPE_CHECKING:
    pass

_UNSCALED, _SCALED = Style(scale=False), Style()
_WIDE, _TALL = (1, 7), (7, 1)
_HALVING = (3, 2, "valid")

Step = int | tuple[Any, ...]  # the width of a pointwise convolution; or a width, a window, a stride and a padding


def _chain(x: Operators, *steps: Step) -> Operators:
    for step in steps:
        x = activated(_UNSCALED.conv(x, (None, None), *(step if isinstance(step, tuple) else (step,))))
    return x


def _mixed(x: Operators, name: str, chains: Sequence[Sequence[Step]], pooled_width: int | None = None) -> Operators:
    """The chains side by side with a pooling, which halves the sides unless it has a width."""
    parts = [_chain(x, *chain) for chain in chains]
    if pooled_width is None:
        return joined([*parts, layers.MaxPooling2D(3, 2)(x)], name)
    return joined([*parts, _chain(layers.AveragePooling2D(3, 1, "same")(x), pooled_width)], name)


def _stem(request: Request) -> Operators:
    x = layers.MaxPooling2D(3, 2)(_chain(request.start(299, 75), (32, *_HALVING), (32, 3, 1, "valid"), (64, 3)))
    return layers.MaxPooling2D(3, 2)(_chain(x, (80, 1, 1, "valid"), (192, 3, 1, "valid")))


def _forked(x: Operators, name: str | None) -> Operators:
    return joined([_chain(x, (384, (1, 3))), _chain(x, (384, (3, 1)))], name)


def _inception(request: Request, _name: str) -> Model:
    x = _stem(request)
    for block, width in enumerate((32, 64, 64)):
        x = _mixed(x, f"mixed{block}", [[64], [48, (64, 5)], [64, (96, 3), (96, 3)]], width)
    x = _mixed(x, "mixed3", [[(384, *_HALVING)], [64, (96, 3), (96, *_HALVING)]])
    for block, width in enumerate((128, 160, 160, 192), 4):
        wide, tall = (width, _WIDE), (width, _TALL)
        x = _mixed(
            x, f"mixed{block}", [[192], [width, wide, (192, _TALL)], [width, tall, wide, tall, (192, _WIDE)]], 192
        )
    x = _mixed(x, "mixed8", [[192, (320, *_HALVING)], [192, (192, _WIDE), (192, _TALL), (192, *_HALVING)]])
    for block in range(2):
        parts = [_chain(x, 320), _forked(_chain(x, 384), f"mixed9_{block}"), _forked(_chain(x, 448, (384, 3)), None)]
        x = joined([*parts, _chain(layers.AveragePooling2D(3, 1, "same")(x), 192)], f"mixed{9 + block}")
    return request.model(request.topped(x, False), "inception_v3", usual_address("inception_v3", "inception_v3"))


def _residuals(x: Operators, kind: str, scales: Sequence[float], chains: Sequence[Sequence[Step]]) -> Operators:
    for place, scale in enumerate(scales, 1):
        name = f"{kind}_{place}"
        mixed = joined([_chain(x, *chain) for chain in chains], f"{name}_mixed")
        x = CustomScaleLayer(scale)([x, layers.Conv2D(channels(x), 1, 1, "same", name=f"{name}_conv")(mixed)])
        x = activated(x, f"{name}_ac") if scale < 1 else x
    return x


def _inception_resnet(request: Request, _name: str) -> Model:
    x = _mixed(_stem(request), "mixed_5b", [[96], [48, (64, 5)], [64, (96, 3), (96, 3)]], 64)
    x = _residuals(x, "block35", [0.17] * 10, [[32], [32, (32, 3)], [32, (48, 3), (64, 3)]])
    x = _mixed(x, "mixed_6a", [[(384, *_HALVING)], [256, (256, 3), (384, *_HALVING)]])
    x = _residuals(x, "block17", [0.1] * 20, [[192], [128, (160, _WIDE), (192, _TALL)]])
    x = _mixed(x, "mixed_7a", [[256, (384, *_HALVING)], [256, (288, *_HALVING)], [256, (288, 3), (320, *_HALVING)]])
    x = _residuals(x, "block8", [0.2] * 9 + [1.0], [[192], [192, (224, (1, 3)), (256, (3, 1))]])
    x, name = activated(_UNSCALED.conv(x, ("conv_7b", "conv_7b_bn"), 1536), "conv_7b_ac"), "inception_resnet_v2"
    return request.model(request.topped(x, False), name, usual_address(name, name))


def _xception(request: Request, name: str) -> Model:
    x = request.start(299, 71)
    for conv, width, stride in (("block1_conv1", 32, 2), ("block1_conv2", 64, 1)):
        x = activated(_SCALED.conv(x, (conv, f"{conv}_bn"), width, 3, stride, "valid"), f"{conv}_act")
    for block, widths in enumerate([(128, 128), (256, 256), (728, 728), *[(728,) * 3] * 8, (728, 1024)], 2):
        halves = len(widths) == 2
        shortcut = _SCALED.conv(x, (None, None), widths[-1], 1, 2) if halves else x
        for place, width in enumerate(widths, 1):
            conv = f"block{block}_sepconv{place}"
            x = _SCALED.separable(
                x if (block, place) == (2, 1) else activated(x, f"{conv}_act"), (conv, f"{conv}_bn"), width
            )
        x = layers.Add()([layers.MaxPooling2D(3, 2, "same", name=f"block{block}_pool")(x) if halves else x, shortcut])
    for conv, width in (("block14_sepconv1", 1536), ("block14_sepconv2", 2048)):
        x = activated(_SCALED.separable(x, (conv, f"{conv}_bn"), width), f"{conv}_act")
    return request.model(request.topped(x, False), name, usual_address(name, name))


InceptionV3 = application("InceptionV3", "The third Inception network", _inception)
InceptionResNetV2 = application("InceptionResNetV2", "An Inception network with shortcuts", _inception_resnet)
Xception = application("Xception", "A network of separable convolutions", _xception)
