"""The MobileNets (Howard et al., 2017 and 2019; Sandler et al., 2018)."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, Shape
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras.applications._parts import (
    Style,
    activated,
    channels,
    in_eights,
)
from pangrad.dialects.tensorflow.keras.applications._request import (
    STORE,
    Application,
    Request,
    Weights,
    channel_axis,
    described,
    usual_address,
)

if TYPE_CHECKING:
    pass

_FIRST, _LATER = Style(), Style(momentum=0.999)

# For each block of the third version: its expansion, width, window, stride, and whether it excites and uses hard swish.
_SMALL = [
    (1, 16, 3, 2, True, False), (72 / 16, 24, 3, 2, False, False), (88 / 24, 24, 3, 1, False, False),
    (4, 40, 5, 2, True, True), *[(6, 40, 5, 1, True, True)] * 2, *[(3, 48, 5, 1, True, True)] * 2,
    (6, 96, 5, 2, True, True), *[(6, 96, 5, 1, True, True)] * 2,
]  # fmt: skip
_LARGE = [
    (1, 16, 3, 1, False, False), (4, 24, 3, 2, False, False), (3, 24, 3, 1, False, False), (3, 40, 5, 2, True, False),
    *[(3, 40, 5, 1, True, False)] * 2, (6, 80, 3, 2, False, True), (2.5, 80, 3, 1, False, True),
    *[(2.3, 80, 3, 1, False, True)] * 2, *[(6, 112, 3, 1, True, True)] * 2, (6, 160, 5, 2, True, True),
    *[(6, 160, 5, 1, True, True)] * 2,
]  # fmt: skip


def _relu6(x: Operators, name: str | None = None) -> Operators:
    return layers.ReLU(6.0, name=name)(x)


def _start(
    request: Request, sides: Sequence[int], alpha: float, alphas: Sequence[float]
) -> tuple[Operators, int | None]:
    """The images, and the side in the model's name: with published weights, the one that they were trained for."""
    if request.pretrained and alpha not in alphas:
        raise ValueError(f"ImageNet's weights exist for an `alpha` among {alphas}, not {alpha}.")
    first = 0 if channel_axis() == 3 else 1
    side: Any = request.input_shape and request.input_shape[first]
    x = request.start(side if side in sides else 224)
    rows, columns = x.shape.sizes[first + 1 : first + 3]
    if request.pretrained and (rows != columns or rows not in sides):
        warnings.warn(f"The images are no squares with a side among {sides}: taking the weights for 224.", stacklevel=3)
        return x, 224
    return x, rows


@public(doc=described("The first MobileNet, `alpha` times as wide"))
def MobileNet(
    input_shape: Shape = None, alpha: float = 1.0, depth_multiplier: int = 1, dropout: float = 0.001,
    include_top: bool = True, weights: Weights = "imagenet", input_tensor: AnyTensor = None, pooling: str | None = None,
    classes: int = 1000, classifier_activation: Identifier = "softmax",
) -> Model:  # fmt: skip
    request = Request(include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation)
    if request.pretrained and depth_multiplier != 1:
        raise ValueError(f"ImageNet's weights need a `depth_multiplier` of 1, not {depth_multiplier}.")
    published = {0.25: "2_5", 0.5: "5_0", 0.75: "7_5", 1.0: "1_0"}
    x, side = _start(request, (128, 160, 192, 224), alpha, list(published))
    x = _relu6(_FIRST.conv(x, ("conv1", "conv1_bn"), int(32 * alpha), 3, 2), "conv1_relu")
    for block, width in enumerate([64, 128, 128, 256, 256, *[512] * 6, 1024, 1024], 1):
        spatial, pointwise, halves = f"conv_dw_{block}", f"conv_pw_{block}", block in (2, 4, 6, 12)
        x = layers.ZeroPadding2D(((0, 1), (0, 1)), name=f"conv_pad_{block}")(x) if halves else x
        window = (2, "valid") if halves else (1, "same")
        x = layers.DepthwiseConv2D(3, *window, depth_multiplier, use_bias=False, name=spatial)(x)
        x = _relu6(_FIRST.norm(x, f"{spatial}_bn"), f"{spatial}_relu")
        x = _relu6(_FIRST.conv(x, (pointwise, f"{pointwise}_bn"), int(width * alpha)), f"{pointwise}_relu")
    if include_top:
        x = layers.Dropout(dropout, name="dropout")(layers.GlobalAveragePooling2D(keepdims=True)(x))
        x = layers.Reshape((classes,), name="reshape_2")(layers.Conv2D(classes, 1, 1, "same", name="conv_preds")(x))
        x = activated(x, "predictions", classifier_activation)
    else:
        x = request.pooled(x, named=False)
    address = f"{STORE}mobilenet/mobilenet_{published.get(alpha)}_{side}_tf"
    return request.model(x, f"mobilenet_{alpha:0.2f}_{side}", address, "_no_top")


@public(doc=described("The second MobileNet, `alpha` times as wide"))
def MobileNetV2(
    input_shape: Shape = None, alpha: float = 1.0, include_top: bool = True, weights: Weights = "imagenet",
    input_tensor: AnyTensor = None, pooling: str | None = None, classes: int = 1000,
    classifier_activation: Identifier = "softmax",
) -> Model:  # fmt: skip
    request = Request(include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation)
    x, side = _start(request, (96, 128, 160, 192, 224), alpha, (0.35, 0.5, 0.75, 1.0, 1.3, 1.4))
    x = _relu6(_LATER.conv(x, ("Conv1", "bn_Conv1"), in_eights(32 * alpha), 3, 2), "Conv1_relu")
    for block, width in enumerate([16, 24, 24, *[32] * 3, *[64] * 4, *[96] * 3, *[160] * 3, 320]):
        name, stride, y = f"block_{block}" if block else "expanded_conv", 2 if block in (1, 3, 6, 13) else 1, x
        if block:
            y = _relu6(_LATER.conv(y, (f"{name}_expand", f"{name}_expand_BN"), 6 * channels(x)), f"{name}_expand_relu")
        y = _LATER.depthwise(y, (f"{name}_depthwise", f"{name}_depthwise_BN"), 3, stride, f"{name}_pad")
        y = _relu6(y, f"{name}_depthwise_relu")
        y = _LATER.conv(y, (f"{name}_project", f"{name}_project_BN"), in_eights(int(width * alpha)))
        x = layers.Add(name=f"{name}_add")([x, y]) if stride == 1 and channels(x) == channels(y) else y
    x = _relu6(_LATER.conv(x, ("Conv_1", "Conv_1_bn"), in_eights(1280 * max(alpha, 1)), padding="valid"), "out_relu")
    address = f"{usual_address('mobilenet_v2', 'mobilenet_v2')}_{float(alpha)}_{side}"
    return request.model(request.topped(x, False, None), f"mobilenetv2_{alpha:0.2f}_{side}", address, "_no_top")


def _hard_sigmoid(x: Operators) -> Operators:
    return _relu6(x + 3.0) * (1 / 6)


def _bent(x: Operators, hard_swish: bool) -> Operators:
    return layers.Multiply()([x, _hard_sigmoid(x)]) if hard_swish else layers.ReLU()(x)


def _names(name: str) -> tuple[str, str]:
    return name, f"{name}/BatchNorm"


def _excited(x: Operators, name: str) -> Operators:
    gate = layers.GlobalAveragePooling2D(keepdims=True, name=f"{name}/AvgPool")(x)
    gate = layers.Conv2D(in_eights(channels(x) / 4), 1, 1, "same", name=f"{name}/Conv")(gate)
    gate = layers.Conv2D(channels(x), 1, 1, "same", name=f"{name}/Conv_1")(layers.ReLU(name=f"{name}/Relu")(gate))
    return layers.Multiply(name=f"{name}/Mul")([x, _hard_sigmoid(gate)])


def _third_body(
    x: Operators, blocks: Sequence[tuple[float, int, int, int, bool, bool]], alpha: float, full: bool
) -> Operators:
    x = _bent(_LATER.conv(x, _names("Conv"), 16, 3, 2), full)
    for block, (expansion, width, size, stride, excites, swishes) in enumerate(blocks):
        name, y = f"expanded_conv_{block}" if block else "expanded_conv", x
        if block:
            y = _bent(_LATER.conv(y, _names(f"{name}/expand"), in_eights(channels(x) * expansion)), full and swishes)
        y = _LATER.depthwise(y, _names(f"{name}/depthwise"), size if full else 3, stride, f"{name}/depthwise/pad")
        y = _bent(y, full and swishes)
        y = _excited(y, f"{name}/squeeze_excite") if full and excites else y
        y = _LATER.conv(y, _names(f"{name}/project"), in_eights(width * alpha))
        x = layers.Add(name=f"{name}/Add")([x, y]) if stride == 1 and channels(x) == channels(y) else y
    return _bent(_LATER.conv(x, _names("Conv_1"), in_eights(6 * channels(x))), full)


def _third(
    name: str, size: str, blocks: Sequence[tuple[float, int, int, int, bool, bool]], features: int
) -> Application:
    @public(name=name, doc=described(f"The {size} form of the third MobileNet"))
    def function(
        input_shape: Shape = None, alpha: float = 1.0, minimalistic: bool = False, include_top: bool = True,
        weights: Weights = "imagenet", input_tensor: AnyTensor = None, classes: int = 1000, pooling: str | None = None,
        dropout_rate: float = 0.2, classifier_activation: Identifier = "softmax", include_preprocessing: bool = True,
    ) -> Model:  # fmt: skip
        request = Request(include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation)
        if request.pretrained and alpha != 1 and (minimalistic or alpha != 0.75):
            raise ValueError(f"ImageNet's weights need an `alpha` of 1, or of 0.75 unless `minimalistic`, not {alpha}.")
        x = request.start(None)
        x = layers.Rescaling(1 / 127.5, -1.0)(x) if include_preprocessing else x
        x = _third_body(x, blocks, alpha, not minimalistic)
        if include_top:
            x = layers.GlobalAveragePooling2D(keepdims=True)(x)
            x = layers.Conv2D(in_eights(features * max(alpha, 1)), 1, 1, "same", name="Conv_2")(x)
            x = _bent(x, not minimalistic)
            x = layers.Dropout(dropout_rate)(x) if dropout_rate else x
            x = layers.Conv2D(classes, 1, 1, "same", name="Logits")(x)
            x = activated(layers.Flatten()(x), "Predictions", classifier_activation)
        else:
            x = request.pooled(x)
        file = f"weights_mobilenet_v3_{size}{'_minimalistic' * minimalistic}_224_{float(alpha)}_float"
        return request.model(x, f"MobilenetV3{size}", f"{STORE}mobilenet_v3/{file}", "_no_top_v2")

    return function


MobileNetV3Small = _third("MobileNetV3Small", "small", _SMALL, 1024)
MobileNetV3Large = _third("MobileNetV3Large", "large", _LARGE, 1280)
