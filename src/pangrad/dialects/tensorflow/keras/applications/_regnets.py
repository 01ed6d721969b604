"""RegNet (Radosavovic et al., 2020). The Y networks are the X ones with squeeze and excitation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras._state import get_uid
from pangrad.dialects.tensorflow.keras.applications._parts import (
    Style,
    channels,
)
from pangrad.dialects.tensorflow.keras.applications._request import (
    STORE,
    Application,
    Request,
    renamable,
)

if TYPE_CHECKING:
    pass

_STYLE = Style(0.9, 1e-5, "he_normal")


def _unit(x: Operators, name: str, *window: Any) -> Operators:
    return layers.ReLU(name=f"{name}_relu")(_STYLE.conv(x, (name, f"{name}_bn"), *window))


def _excited(x: Operators, name: str, width: int) -> Operators:
    gate = layers.GlobalAveragePooling2D(keepdims=True, name=f"{name}_gap")(x)
    for part, filters, function in (("squeeze", width, "relu"), ("excite", channels(x), "sigmoid")):
        gate = layers.Conv2D(filters, 1, activation=function, kernel_initializer="he_normal", name=f"{name}_{part}")(
            gate
        )
    return tf.multiply(gate, x)


def _block(x: Operators, name: str, width: int, group: int, stride: int, excites: bool) -> Operators:
    shortcut = x if stride == 1 else _STYLE.conv(x, (f"{name}_skip_1x1", f"{name}_skip_bn"), width, 1, stride, "valid")
    y = _unit(
        _unit(x, f"{name}_conv_1x1_1", width, 1, 1, "valid"),
        f"{name}_conv_3x3",
        width,
        3,
        stride,
        "same",
        width // group,
    )
    y = _excited(y, f"{name}_squeeze_and_excite", channels(x) // 4) if excites else y
    y = _STYLE.conv(y, (f"{name}_conv_1x1_2", f"{name}_conv_1x1_2_bn"), width, padding="valid")
    return layers.ReLU(name=f"{name}_exit_relu")(y + shortcut)


def _body(
    request: Request, name: str, published: str, depths: Sequence[int], widths: Sequence[int], group: int
) -> Model:
    x, kind = request.start(224), published[-4].upper()
    x = layers.Rescaling(1 / 255, name=f"{name}_prestem_rescaling")(x) if request.preprocesses else x
    x = layers.ReLU(name=f"{name}_stem_relu")(_STYLE.conv(x, (f"{name}_stem_conv", f"{name}_stem_bn"), 32, 3, 2))
    for stage, (depth, width) in enumerate(zip(depths, widths, strict=True)):
        for place in range(depth):
            x = _block(x, f"{name}_Stage_{stage}_{kind}Block_{place}", width, group, 1 if place else 2, kind == "Y")
    if request.include_top:  # as in Keras, it gives logits whatever the activation
        head = get_uid("head")
        x = layers.Dense(request.classes, name=f"{head}head_dense")(
            layers.GlobalAveragePooling2D(name=f"{head}_head_gap")(x)
        )
    else:
        x = request.pooled(x, named=False)
    return request.model(x, name, f"{STORE}regnet/{published}")


def _regnet(name: str, depths: Sequence[int], widths: Sequence[int], group: int) -> Application:
    what = f"A RegNet{name[-4]} of about {int(name[-3:]) / 10} billion multiplications"
    return renamable(name, name.lower(), what, _body, depths, widths, group)


RegNetX002 = _regnet("RegNetX002", (1, 1, 4, 7), (24, 56, 152, 368), 8)
RegNetX004 = _regnet("RegNetX004", (1, 2, 7, 12), (32, 64, 160, 384), 16)
RegNetX006 = _regnet("RegNetX006", (1, 3, 5, 7), (48, 96, 240, 528), 24)
RegNetX008 = _regnet("RegNetX008", (1, 3, 7, 5), (64, 128, 288, 672), 16)
RegNetX016 = _regnet("RegNetX016", (2, 4, 10, 2), (72, 168, 408, 912), 24)
RegNetX032 = _regnet("RegNetX032", (2, 6, 15, 2), (96, 192, 432, 1008), 48)
RegNetX040 = _regnet("RegNetX040", (2, 5, 14, 2), (80, 240, 560, 1360), 40)
RegNetX064 = _regnet("RegNetX064", (2, 4, 10, 1), (168, 392, 784, 1624), 56)
RegNetX080 = _regnet("RegNetX080", (2, 5, 15, 1), (80, 240, 720, 1920), 120)
RegNetX120 = _regnet("RegNetX120", (2, 5, 11, 1), (224, 448, 896, 2240), 112)
RegNetX160 = _regnet("RegNetX160", (2, 6, 13, 1), (256, 512, 896, 2048), 128)
RegNetX320 = _regnet("RegNetX320", (2, 7, 13, 1), (336, 672, 1344, 2520), 168)
RegNetY002 = _regnet("RegNetY002", (1, 1, 4, 7), (24, 56, 152, 368), 8)
RegNetY004 = _regnet("RegNetY004", (1, 3, 6, 6), (48, 104, 208, 440), 8)
RegNetY006 = _regnet("RegNetY006", (1, 3, 7, 4), (48, 112, 256, 608), 16)
RegNetY008 = _regnet("RegNetY008", (1, 3, 8, 2), (64, 128, 320, 768), 16)
RegNetY016 = _regnet("RegNetY016", (2, 6, 17, 2), (48, 120, 336, 888), 24)
RegNetY032 = _regnet("RegNetY032", (2, 5, 13, 1), (72, 216, 576, 1512), 24)
RegNetY040 = _regnet("RegNetY040", (2, 6, 12, 2), (128, 192, 512, 1088), 64)
RegNetY064 = _regnet("RegNetY064", (2, 7, 14, 2), (144, 288, 576, 1296), 72)
RegNetY080 = _regnet("RegNetY080", (2, 4, 10, 1), (168, 448, 896, 2016), 56)
RegNetY120 = _regnet("RegNetY120", (2, 5, 11, 1), (224, 448, 896, 2240), 112)
RegNetY160 = _regnet("RegNetY160", (2, 4, 11, 1), (224, 448, 1232, 3024), 112)
RegNetY320 = _regnet("RegNetY320", (2, 5, 12, 1), (232, 696, 1392, 3712), 232)
