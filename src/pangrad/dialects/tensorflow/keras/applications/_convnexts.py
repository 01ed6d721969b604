"""ConvNeXt (Liu et al., 2022)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._models import Model, Sequential
from pangrad.dialects.tensorflow.keras.applications._parts import (
    activated,
    channels,
    standardized,
)
from pangrad.dialects.tensorflow.keras.applications._request import (
    STORE,
    Request,
    renamable,
)
from pangrad.dialects.tensorflow.keras.layers._unlisted import LayerScale

if TYPE_CHECKING:
    pass


def _norm(name: str | None) -> Layer:
    return layers.LayerNormalization(epsilon=1e-6, name=name)


def _block(x: Operators, name: str, width: int) -> Operators:
    y = _norm(f"{name}_layernorm")(layers.Conv2D(width, 7, 1, "same", groups=width, name=f"{name}_depthwise_conv")(x))
    y = activated(layers.Dense(4 * width, name=f"{name}_pointwise_conv_1")(y), f"{name}_gelu", "gelu")
    y = LayerScale(1e-6, width, name=f"{name}_layer_scale")(layers.Dense(width, name=f"{name}_pointwise_conv_2")(y))
    return x + activated(y, f"{name}_identity", "linear")


def _halving(name: str, place: int, width: int) -> Model:
    conv = layers.Conv2D(width, 2, 2, name=f"{name}_conv_{place}")
    return Sequential([_norm(f"{name}_layernorm_{place}"), conv], f"{name}_block_{place}")


def _convnext(request: Request, name: str, published: str, width: int, third_depth: int) -> Model:
    x = request.start(224)
    if request.preprocesses and channels(x) == 3:
        x = standardized(x, 255, f"{name}_prestem_normalization")
    stem = [layers.Conv2D(width, 4, 4, name=f"{name}_stem_conv"), _norm(f"{name}_stem_layernorm")]
    for stage, depth in enumerate((3, 3, third_depth, 3)):
        x = (
            _halving(f"{name}_downsampling", stage - 1, width << stage) if stage else Sequential(stem, f"{name}_stem")
        )(x)
        for place in range(depth):
            x = _block(x, f"{name}_stage_{stage}_block_{place}", width << stage)
    if request.include_top:
        x = _norm(f"{name}_head_layernorm")(layers.GlobalAveragePooling2D(name=f"{name}_head_gap")(x))
        x = layers.Dense(request.classes, request.activation, name=f"{name}_head_dense")(x)
    else:
        x = _norm(None)(request.pooled(x, named=False))
    return request.model(x, name, f"{STORE}convnext/{published}")


ConvNeXtTiny = renamable("ConvNeXtTiny", "convnext_tiny", "The tiny ConvNeXt", _convnext, 96, 9)
ConvNeXtSmall = renamable("ConvNeXtSmall", "convnext_small", "The small ConvNeXt", _convnext, 96, 27)
ConvNeXtBase = renamable("ConvNeXtBase", "convnext_base", "The base ConvNeXt", _convnext, 128, 27)
ConvNeXtLarge = renamable("ConvNeXtLarge", "convnext_large", "The large ConvNeXt", _convnext, 192, 27)
ConvNeXtXLarge = renamable("ConvNeXtXLarge", "convnext_xlarge", "The xlarge ConvNeXt", _convnext, 256, 27)
