"""NASNet-A (Zoph et al., 2017). Each cell takes the results of the two before it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, Shape
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras.applications._parts import (
    Style,
    activated,
    channels,
    joined,
    padded_for_halving,
)
from pangrad.dialects.tensorflow.keras.applications._request import (
    STORE,
    Application,
    Request,
    Weights,
    channel_axis,
    described,
)

if TYPE_CHECKING:
    pass

_STYLE = Style(0.9997, initializer="he_normal")


def _twice(x: Operators, name: str, width: int, size: int, stride: int = 1) -> Operators:
    x, padding = activated(x), "same"
    if stride > 1:
        x, padding = padded_for_halving(x, size, f"separable_conv_1_pad_{name}"), "valid"
    x = _STYLE.separable(x, (f"separable_conv_1_{name}", f"separable_conv_1_bn_{name}"), width, size, stride, padding)
    return _STYLE.separable(activated(x), (f"separable_conv_2_{name}", f"separable_conv_2_bn_{name}"), width, size)


def _adjusted(older: Operators | None, x: Operators, cell: str, width: int) -> Operators:
    """The older input, with the sides of `x` and this width."""
    if older is None:
        return x
    if older.shape[2] != x.shape[2]:
        older, halves = activated(older, f"adjust_relu_1_{cell}"), []
        for place in (1, 2):
            if place == 2:  # shifted by a pixel
                older = layers.Cropping2D(((1, 0), (1, 0)))(layers.ZeroPadding2D(((0, 1), (0, 1)))(older))
            conv = layers.Conv2D(
                width // 2, 1, 1, "same", use_bias=False, kernel_initializer="he_normal",
                name=f"adjust_conv_{place}_{cell}",
            )  # fmt: skip
            halves.append(conv(layers.AveragePooling2D(1, 2, name=f"adjust_avg_pool_{place}_{cell}")(older)))
        return _STYLE.norm(joined(halves), f"adjust_bn_{cell}")
    if channels(older) == width:
        return older
    return _STYLE.conv(activated(older), (f"adjust_conv_projection_{cell}", f"adjust_bn_{cell}"), width)


def _normal(x: Operators, older: Operators | None, cell: str, width: int) -> Operators:
    def convolved(y: Operators, side: str, size: int) -> Operators:
        return _twice(y, f"normal_{side}_{cell}", width, size)

    def averaged(y: Operators, side: str) -> Operators:
        return layers.AveragePooling2D(3, 1, "same", name=f"normal_{side}_{cell}")(y)

    older = _adjusted(older, x, cell, width)
    x = _STYLE.conv(activated(x), (f"normal_conv_1_{cell}", f"normal_bn_1_{cell}"), width)
    pairs = [
        [convolved(x, "left1", 5), convolved(older, "right1", 3)],
        [convolved(older, "left2", 5), convolved(older, "right2", 3)],
        [averaged(x, "left3"), older],
        [averaged(older, "left4"), averaged(older, "right4")],
        [convolved(x, "left5", 3), x],
    ]
    sums = [layers.Add(name=f"normal_add_{place}_{cell}")(pair) for place, pair in enumerate(pairs, 1)]
    return joined([older, *sums], f"normal_concat_{cell}")


def _reduction(x: Operators, older: Operators | None, cell: str, width: int) -> Operators:
    def named(part: str) -> str:
        return f"reduction_{part}_{cell}"

    def halved(y: Operators, side: str, size: int) -> Operators:
        return _twice(y, named(side), width, size, 2)

    older = _adjusted(older, x, cell, width)
    x = _STYLE.conv(activated(x), (named("conv_1"), named("bn_1")), width)
    padded = padded_for_halving(x, 3, named("pad_1"))
    first = layers.Add(name=named("add_1"))([halved(x, "left1", 5), halved(older, "right1", 7)])
    largest, mean = layers.MaxPooling2D(3, 2, name=named("left2")), layers.AveragePooling2D(3, 2, name=named("left3"))
    second = layers.Add(name=named("add_2"))([largest(padded), halved(older, "right2", 7)])
    third = layers.Add(name=named("add3"))([mean(padded), halved(older, "right3", 5)])
    fourth = layers.Add()([second, layers.AveragePooling2D(3, 1, "same", name=named("left4"))(first)])
    pair = [_twice(first, named("left4"), width, 3), layers.MaxPooling2D(3, 2, name=named("right5"))(padded)]
    return joined([second, third, fourth, layers.Add(name=named("add4"))(pair)], named("concat"))


def _body(x: Operators, stem: int, width: int, depth: int, skips_reductions: bool) -> Operators:
    x, older = _STYLE.conv(x, ("stem_conv1", "stem_bn1"), stem, 3, 2, "valid"), None
    for cell, share in (("stem_1", 4), ("stem_2", 2)):
        x, older = _reduction(x, older, cell, width // share), x
    for stage in range(3):
        if stage:
            x, older = _reduction(x, older, f"reduce_{stage * depth}", width << stage), older if skips_reductions else x
        for place in range(depth):
            x, older = _normal(x, older, str(stage * depth + place + bool(stage)), width << stage), x
    return activated(x)


def _nasnet(name: str, size: str, side: int, stem: int, width: int, depth: int) -> Application:
    @public(name=name, doc=described(f"The {size} NASNet"))
    def function(
        input_shape: Shape = None, include_top: bool = True, weights: Weights = "imagenet",
        input_tensor: AnyTensor = None, pooling: str | None = None, classes: int = 1000,
        classifier_activation: Identifier = "softmax",
    ) -> Model:  # fmt: skip
        input_shape = input_shape or ((side, side, 3) if channel_axis() == 3 else (3, side, side))  # cells need sides
        request = Request(include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation)
        x = request.topped(_body(request.start(side), stem, width, depth, size == "large"), False, None)
        file = f"nasnet_{size}{'' if include_top else '_no_top'}.h5"
        return request.model(x, "NASNet", f"{STORE}nasnet/NASNet-{size}", "-no-top", file)

    return function


NASNetMobile = _nasnet("NASNetMobile", "mobile", 224, 32, 44, 4)
NASNetLarge = _nasnet("NASNetLarge", "large", 331, 96, 168, 6)
