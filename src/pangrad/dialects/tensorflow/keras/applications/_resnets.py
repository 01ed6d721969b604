"""ResNet (He et al., 2015), its second version (2016), and ResNet-RS (Bello et al., 2021)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, Shape
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras._state import get_uid
from pangrad.dialects.tensorflow.keras.applications._parts import (
    BY_OUTPUTS,
    Style,
    activated,
    channels,
    excited,
    sometimes,
    standardized,
)
from pangrad.dialects.tensorflow.keras.applications._request import (
    STORE,
    Application,
    Request,
    Weights,
    application,
    described,
    usual_address,
)

if TYPE_CHECKING:
    pass

_FIRST, _SECOND = Style(epsilon=1.001e-5, use_bias=True), Style(epsilon=1.001e-5)
_RESCALED = Style(0.0, 1e-5, BY_OUTPUTS)
_DEPTHS = {
    50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3), 270: (4, 29, 53, 4),
    350: (4, 36, 72, 4), 420: (4, 44, 87, 4),
}  # fmt: skip


def _names(prefix: str) -> tuple[str, str]:
    return f"{prefix}_conv", f"{prefix}_bn"


def _pooled(x: Operators) -> Operators:
    return layers.MaxPooling2D(3, 2, name="pool1_pool")(layers.ZeroPadding2D(1, name="pool1_pad")(x))


def _resnet(request: Request, name: str, size: int) -> Model:
    x = layers.ZeroPadding2D(3, name="conv1_pad")(request.start(224))
    x = _pooled(activated(_FIRST.conv(x, _names("conv1"), 64, 7, 2, "valid"), "conv1_relu"))
    for stage, depth in enumerate(_DEPTHS[size]):
        for place in range(depth):
            block, width, stride = f"conv{stage + 2}_block{place + 1}", 64 << stage, 2 if stage and not place else 1
            shortcut = x if place else _FIRST.conv(x, _names(f"{block}_0"), 4 * width, 1, stride, "valid")
            x = activated(_FIRST.conv(x, _names(f"{block}_1"), width, 1, stride, "valid"), f"{block}_1_relu")
            x = activated(_FIRST.conv(x, _names(f"{block}_2"), width, 3), f"{block}_2_relu")
            x = _FIRST.conv(x, _names(f"{block}_3"), 4 * width, padding="valid")
            x = activated(layers.Add(name=f"{block}_add")([shortcut, x]), f"{block}_out")
    return request.model(request.topped(x), name, usual_address("resnet", name))


def _resnet_v2(request: Request, name: str, size: int) -> Model:
    x = _pooled(
        layers.Conv2D(64, 7, 2, name="conv1_conv")(layers.ZeroPadding2D(3, name="conv1_pad")(request.start(224)))
    )
    for stage, depth in enumerate(_DEPTHS[size]):
        for place in range(1, depth + 1):
            block, width, stride = (
                f"conv{stage + 2}_block{place}",
                64 << stage,
                2 if place == depth and stage < 3 else 1,
            )
            y = activated(_SECOND.norm(x, f"{block}_preact_bn"), f"{block}_preact_relu")
            if place == 1:
                x = layers.Conv2D(4 * width, 1, name=f"{block}_0_conv")(y)
            elif stride > 1:
                x = layers.MaxPooling2D(1, stride)(x)
            y = activated(_SECOND.conv(y, _names(f"{block}_1"), width, padding="valid"), f"{block}_1_relu")
            y = layers.ZeroPadding2D(1, name=f"{block}_2_pad")(y)
            y = activated(_SECOND.conv(y, _names(f"{block}_2"), width, 3, stride, "valid"), f"{block}_2_relu")
            x = layers.Add(name=f"{block}_out")([x, layers.Conv2D(4 * width, 1, name=f"{block}_3_conv")(y)])
    x = activated(_SECOND.norm(x, "post_bn"), "post_relu")
    return request.model(request.topped(x), name, usual_address("resnet", name))


def _centred(x: Operators, names: tuple[str, str], width: int, size: int = 1, stride: int = 1) -> Operators:
    if stride == 1:
        return _RESCALED.conv(x, names, width, size)
    return _RESCALED.conv(layers.ZeroPadding2D(size // 2)(x), names, width, size, stride, "valid")


def _rescaled_block(x: Operators, name: str, width: int, stride: int, rate: float) -> Operators:
    shortcut = x
    if channels(x) != 4 * width:
        if stride > 1:
            shortcut = layers.AveragePooling2D(2, 2, "same", name=f"{name}_projection_pooling")(x)
        shortcut = _centred(shortcut, (f"{name}_projection_conv", f"{name}_projection_batch_norm"), 4 * width)
    x = activated(_centred(x, (f"{name}_conv_1", f"{name}batch_norm_1"), width), f"{name}_act_1")
    x = activated(_centred(x, (f"{name}_conv_2", f"{name}_batch_norm_2"), width, 3, stride), f"{name}_act_2")
    x = excited(_centred(x, (f"{name}_conv_3", f"{name}_batch_norm_3"), 4 * width), f"{name}_se_", width, "relu")
    return activated(layers.Add()([sometimes(x, rate, f"{name}_drop"), shortcut]), f"{name}_output_act")


def _rescaled_body(request: Request, size: int) -> Operators:
    x, stem = request.start(224), f"stem_{get_uid('stem_')}_stem"
    if request.preprocesses:
        x = layers.Rescaling(1 / 255)(x)
        x = standardized(x) if channels(x) == 3 else x
    for place, (width, stride) in enumerate([(32, 2), (32, 1), (64, 1), (64, 2)], 1):
        x = _centred(x, (f"{stem}_conv_{place}", f"{stem}_batch_norm_{place}"), width, 3, stride)
        x = activated(x, f"{stem}_act_{place}")
    for stage, depth in enumerate(_DEPTHS[size]):
        rate = 0.1 * (stage + 2) / 5 * (size >= 200)
        for place in range(depth):
            stride = 2 if stage and not place else 1
            x = _rescaled_block(x, f"BlockGroup{stage + 2}__block_{place}_", 64 << stage, stride, rate)
    return request.topped(x, rate=0.4 if size >= 350 else 0.25)


def _rescaled(name: str, size: int, *sides: int) -> Application:
    """Weights were published for each of the `sides`, and "imagenet-i160" chooses among them."""

    @public(name=name, doc=described(f"A ResNet-RS of {size} layers"))
    def function(
        include_top: bool = True, weights: Weights = "imagenet", classes: int = 1000, input_shape: Shape = None,
        input_tensor: AnyTensor = None, pooling: str | None = None, classifier_activation: Identifier = "softmax",
        include_preprocessing: bool = True,
    ) -> Model:  # fmt: skip
        side = next((each for each in sides if weights == f"imagenet-i{each}"), None)
        request = Request(
            include_top, "imagenet" if side else weights, input_tensor, input_shape, pooling, classes,
            classifier_activation, include_preprocessing, any_size=True,
        )  # fmt: skip
        address = f"{STORE}resnet_rs/resnet-rs-{size}-i{side or sides[-1]}"
        return request.model(_rescaled_body(request, size), f"resnet-rs-{size}", address)

    return function


ResNet50 = application("ResNet50", "A residual network of 50 layers", _resnet, 50)
ResNet101 = application("ResNet101", "A residual network of 101 layers", _resnet, 101)
ResNet152 = application("ResNet152", "A residual network of 152 layers", _resnet, 152)
ResNet50V2 = application("ResNet50V2", "A residual network of 50 layers that normalize first", _resnet_v2, 50)
ResNet101V2 = application("ResNet101V2", "A residual network of 101 layers that normalize first", _resnet_v2, 101)
ResNet152V2 = application("ResNet152V2", "A residual network of 152 layers that normalize first", _resnet_v2, 152)
ResNetRS50 = _rescaled("ResNetRS50", 50, 160)
ResNetRS101 = _rescaled("ResNetRS101", 101, 160, 192)
ResNetRS152 = _rescaled("ResNetRS152", 152, 192, 224, 256)
ResNetRS200 = _rescaled("ResNetRS200", 200, 256)
ResNetRS270 = _rescaled("ResNetRS270", 270, 256)
ResNetRS350 = _rescaled("ResNetRS350", 350, 256, 320)
ResNetRS420 = _rescaled("ResNetRS420", 420, 320)
