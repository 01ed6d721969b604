"""VGG (Simonyan and Zisserman, 2014) and DenseNet (Huang et al., 2016)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    pass

_DENSE = Style(epsilon=1.001e-5)


def _vgg(request: Request, name: str, depths: Sequence[int]) -> Model:
    x = request.start(224)
    for stage, depth in enumerate(depths, 1):
        for place in range(1, depth + 1):
            width = min(32 << stage, 512)
            x = layers.Conv2D(width, 3, padding="same", activation="relu", name=f"block{stage}_conv{place}")(x)
        x = layers.MaxPooling2D(name=f"block{stage}_pool")(x)
    if request.include_top:
        x = layers.Flatten(name="flatten")(x)
        for layer_name in ("fc1", "fc2"):
            x = layers.Dense(4096, "relu", name=layer_name)(x)
        x = layers.Dense(request.classes, request.activation, name="predictions")(x)
    else:
        x = request.pooled(x, named=False)
    return request.model(x, name, usual_address(name, name))


def _dense_step(x: Operators, name: str, width: int, conv_name: str, size: int = 1) -> Operators:
    x = activated(_DENSE.norm(x, f"{name}_bn"), f"{name}_relu")
    return layers.Conv2D(width, size, 1, "same" if size > 1 else "valid", use_bias=False, name=f"{conv_name}_conv")(x)


def _densenet(request: Request, name: str, depths: Sequence[int]) -> Model:
    x = _DENSE.conv(layers.ZeroPadding2D(3)(request.start(224)), ("conv1/conv", "conv1/bn"), 64, 7, 2, "valid")
    x = layers.MaxPooling2D(3, 2, name="pool1")(layers.ZeroPadding2D(1)(activated(x, "conv1/relu")))
    for stage, depth in enumerate(depths, 2):
        for block in (f"conv{stage}_block{place + 1}" for place in range(depth)):
            growth = _dense_step(_dense_step(x, f"{block}_0", 128, f"{block}_1"), f"{block}_1", 32, f"{block}_2", 3)
            x = joined([x, growth], f"{block}_concat")
        if stage < 5:
            pool = f"pool{stage}"
            x = layers.AveragePooling2D(name=f"{pool}_pool")(_dense_step(x, pool, channels(x) // 2, pool))
    return request.model(request.topped(activated(_DENSE.norm(x, "bn"), "relu")), name, usual_address("densenet", name))


VGG16 = application("VGG16", "A VGG network of 16 layers", _vgg, (2, 2, 3, 3, 3))
VGG19 = application("VGG19", "A VGG network of 19 layers", _vgg, (2, 2, 4, 4, 4))
DenseNet121 = application("DenseNet121", "A DenseNet of 121 layers", _densenet, (6, 12, 24, 16))
DenseNet169 = application("DenseNet169", "A DenseNet of 169 layers", _densenet, (6, 12, 32, 32))
DenseNet201 = application("DenseNet201", "A DenseNet of 201 layers", _densenet, (6, 12, 48, 32))
