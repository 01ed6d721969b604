"""ResNet (He et al., 2015) and VGG (Simonyan and Zisserman, 2014) as functional models."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, PathLike, Shape
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.utils._files import get_file

_ORIGIN = "https://storage.googleapis.com/tensorflow/keras-applications/"


def _normalized(x: Any, prefix: str, filters: int, size: int, stride: int = 1, padding: str = "valid") -> Any:
    x = layers.Conv2D(filters, size, stride, padding, name=f"{prefix}_conv")(x)
    axis = 3 if Settings.data_format == "channels_last" else 1
    return layers.BatchNormalization(axis, epsilon=1.001e-5, name=f"{prefix}_bn")(x)


def _relu(x: Any, name: str) -> Any:
    return layers.Activation("relu", name=name)(x)


def _resnet(depths: tuple[int, ...], x: Any, include_top: bool) -> Any:
    x = _relu(_normalized(layers.ZeroPadding2D(3, name="conv1_pad")(x), "conv1", 64, 7, 2), "conv1_relu")
    x = layers.MaxPooling2D(3, 2, name="pool1_pool")(layers.ZeroPadding2D(1, name="pool1_pad")(x))
    for stage, depth in enumerate(depths):
        for block in range(depth):
            name, width, stride = f"conv{stage + 2}_block{block + 1}", 64 << stage, 2 if stage and not block else 1
            shortcut = x if block else _normalized(x, f"{name}_0", 4 * width, 1, stride)
            x = _relu(_normalized(x, f"{name}_1", width, 1, stride), f"{name}_1_relu")
            x = _relu(_normalized(x, f"{name}_2", width, 3, padding="same"), f"{name}_2_relu")
            x = _relu(
                layers.Add(name=f"{name}_add")([shortcut, _normalized(x, f"{name}_3", 4 * width, 1)]), f"{name}_out"
            )
    return layers.GlobalAveragePooling2D(name="avg_pool")(x) if include_top else x


def _vgg(depths: tuple[int, ...], x: Any, include_top: bool) -> Any:
    for stage, depth in enumerate(depths, 1):
        for place in range(1, depth + 1):
            x = layers.Conv2D(
                min(32 << stage, 512), 3, padding="same", activation="relu", name=f"block{stage}_conv{place}"
            )(x)
        x = layers.MaxPooling2D(name=f"block{stage}_pool")(x)
    if include_top:
        x = layers.Flatten(name="flatten")(x)
        for name in ("fc1", "fc2"):
            x = layers.Dense(4096, "relu", name=name)(x)
    return x


_ARCHITECTURES = {
    "resnet50": (_resnet, (3, 4, 6, 3)),
    "resnet101": (_resnet, (3, 4, 23, 3)),
    "resnet152": (_resnet, (3, 8, 36, 3)),
    "vgg16": (_vgg, (2, 2, 3, 3, 3)),
    "vgg19": (_vgg, (2, 2, 4, 4, 4)),
}


def _application(
    name: str, include_top: bool, weights: PathLike | None, input_tensor: AnyTensor, input_shape: Shape,
    pooling: str | None, classes: int, classifier_activation: Identifier,
) -> Model:  # fmt: skip
    body, depths = _ARCHITECTURES[name]
    if weights == "imagenet" and include_top and classes != 1000:
        raise ValueError(f"With ImageNet's weights and `include_top`, `classes` must be 1000, not {classes}.")
    side = 224 if include_top else None
    shape = input_shape or ((side, side, 3) if Settings.data_format == "channels_last" else (3, side, side))
    start: Any = input_tensor if hasattr(input_tensor, "_keras_history") else layers.Input(shape, tensor=input_tensor)
    x = body(depths, start, include_top)
    if include_top:
        x = layers.Dense(classes, classifier_activation, name="predictions")(x)
    elif pooling is not None:
        pool = {"avg": layers.GlobalAveragePooling2D, "max": layers.GlobalMaxPooling2D}[pooling]
        x = pool(name=f"{pooling}_pool" if body is _resnet else None)(x)
    while not start.node.is_input:
        start = start.node.keras_inputs[0]
    model = Model(start, x, name=name)
    if weights == "imagenet":
        file = f"{name}_weights_tf_dim_ordering_tf_kernels{'' if include_top else '_notop'}.h5"
        weights = get_file(file, f"{_ORIGIN}{'resnet' if body is _resnet else name}/{file}", cache_subdir="models")
    if weights is not None:
        model.load_weights(weights)
    return model


@public
def ResNet50(
    include_top: bool = True, weights: PathLike | None = "imagenet", input_tensor: AnyTensor = None,
    input_shape: Shape = None, pooling: str | None = None, classes: int = 1000,
    classifier_activation: Identifier = "softmax",
) -> Model:  # fmt: skip
    """A residual network of 50 layers. `weights` is "imagenet", a file, or None for random ones."""
    return _application(
        "resnet50", include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation
    )


@public
def ResNet101(
    include_top: bool = True, weights: PathLike | None = "imagenet", input_tensor: AnyTensor = None,
    input_shape: Shape = None, pooling: str | None = None, classes: int = 1000,
    classifier_activation: Identifier = "softmax",
) -> Model:  # fmt: skip
    """A residual network of 101 layers. `weights` is "imagenet", a file, or None for random ones."""
    return _application(
        "resnet101", include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation
    )


@public
def ResNet152(
    include_top: bool = True, weights: PathLike | None = "imagenet", input_tensor: AnyTensor = None,
    input_shape: Shape = None, pooling: str | None = None, classes: int = 1000,
    classifier_activation: Identifier = "softmax",
) -> Model:  # fmt: skip
    """A residual network of 152 layers. `weights` is "imagenet", a file, or None for random ones."""
    return _application(
        "resnet152", include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation
    )


@public
def VGG16(
    include_top: bool = True, weights: PathLike | None = "imagenet", input_tensor: AnyTensor = None,
    input_shape: Shape = None, pooling: str | None = None, classes: int = 1000,
    classifier_activation: Identifier = "softmax",
) -> Model:  # fmt: skip
    """A VGG network of 16 layers. `weights` is "imagenet", a file, or None for random ones."""
    return _application(
        "vgg16", include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation
    )


@public
def VGG19(
    include_top: bool = True, weights: PathLike | None = "imagenet", input_tensor: AnyTensor = None,
    input_shape: Shape = None, pooling: str | None = None, classes: int = 1000,
    classifier_activation: Identifier = "softmax",
) -> Model:  # fmt: skip
    """A VGG network of 19 layers. `weights` is "imagenet", a file, or None for random ones."""
    return _application(
        "vgg19", include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation
    )
