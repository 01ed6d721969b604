"""What all applications share: their arguments, their input, their top, and their weights."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import activations, layers
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, PathLike, Shape
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras._network import get_source_inputs
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor
from pangrad.dialects.tensorflow.keras.utils._files import get_file

STORE = "https://storage.googleapis.com/tensorflow/keras-applications/"
Weights = PathLike | None
Application = Callable[..., Model]


def channel_axis() -> int:
    return 3 if Settings.data_format == "channels_last" else 1


@dataclass
class Request:
    """The arguments that every application takes."""

    include_top: bool
    weights: Weights
    input_tensor: AnyTensor
    input_shape: Shape
    pooling: str | None
    classes: int
    activation: Identifier
    preprocesses: bool = True
    any_size: bool = False  # whether the published top may be given images of another size

    def __post_init__(self) -> None:
        if self.weights is not None and not self.pretrained and not os.path.exists(self.weights):
            raise ValueError(f"`weights` is None, 'imagenet' or a file, but there is no file {self.weights}.")
        if self.pretrained and self.include_top:
            if self.classes != 1000:
                raise ValueError(f"With ImageNet's weights and `include_top`, `classes` is 1000, not {self.classes}.")
            if activations.get(self.activation) not in (activations.softmax, activations.linear):
                raise ValueError(f"With ImageNet's weights, the activation is None or softmax, not {self.activation}.")

    @property
    def pretrained(self) -> bool:
        return self.weights == "imagenet"

    def start(self, side: int | None, least: int = 32) -> Operators:
        """The images. The published top was trained on those with this `side`."""
        if type(self.input_tensor) is KerasTensor:
            return self.input_tensor
        last, side = channel_axis() == 3, side if self.include_top else None
        usual = (side, side, 3) if last else (3, side, side)
        shape = tuple(self.input_shape or usual)
        if len(shape) != 3 or any(size is not None and size < least for size in (shape[:2] if last else shape[1:])):
            raise ValueError(f"`input_shape` must be that of an image of at least {least}x{least}, not {shape}.")
        if self.pretrained and (shape[channel_axis() - 1] != 3 or (side and shape != usual and not self.any_size)):
            raise ValueError(f"ImageNet's weights need an `input_shape` like {usual}, not {shape}.")
        return layers.Input(shape, tensor=self.input_tensor)

    def pooled(self, x: Operators, named: bool = True) -> Operators:
        if self.pooling is None:
            return x
        kind = one_of(self.pooling, "pooling", "avg", "max")
        pool = layers.GlobalAveragePooling2D if kind == "avg" else layers.GlobalMaxPooling2D
        return pool(name=f"{kind}_pool" if named else None)(x)

    def topped(
        self,
        x: Operators,
        named: bool = True,
        mean: str | None = "avg_pool",
        rate: float = 0,
        kernel_initializer: Identifier = "glorot_uniform",
    ) -> Operators:
        """With the usual classifier, or else with the pooling that was asked for."""
        if not self.include_top:
            return self.pooled(x, named)
        x = layers.GlobalAveragePooling2D(name=mean)(x)
        x = layers.Dropout(rate, name="top_dropout")(x) if rate else x
        return layers.Dense(self.classes, self.activation, name="predictions", kernel_initializer=kernel_initializer)(x)

    def model(self, x: Operators, name: str, address: str, bare: str = "_notop", file: str | None = None) -> Model:
        """The published weights are at `address`, with `bare` after it for those without the top."""
        model = Model(get_source_inputs(x), x, name=name)
        if self.pretrained:
            origin = f"{address}{'' if self.include_top else bare}.h5"
            model.load_weights(get_file(file, origin, cache_subdir="models"))
        elif self.weights is not None:
            model.load_weights(self.weights)
        return model


def usual_address(folder: str, name: str) -> str:
    return f"{STORE}{folder}/{name}_weights_tf_dim_ordering_tf_kernels"


def described(what: str) -> str:
    return f'{what}, as a functional model. `weights` is "imagenet", a file, or None for random ones.'


def application(name: str, what: str, build: Callable[..., Model], *numbers: object) -> Application:
    """The public function for `build(request, name, *numbers)`, with the signature that most have."""

    @public(name=name, doc=described(what))
    def function(
        include_top: bool = True, weights: Weights = "imagenet", input_tensor: AnyTensor = None,
        input_shape: Shape = None, pooling: str | None = None, classes: int = 1000,
        classifier_activation: Identifier = "softmax", **kwargs: Any,
    ) -> Model:  # fmt: skip
        request = Request(include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation)
        return build(request, name.lower(), *numbers, **kwargs)

    return function


def renamable(name: str, default: str, what: str, build: Callable[..., Model], *numbers: object) -> Application:
    """The same, for those whose first argument starts their layers' names."""

    @public(name=name, doc=described(what))
    def function(
        model_name: str = default, include_top: bool = True, include_preprocessing: bool = True,
        weights: Weights = "imagenet", input_tensor: AnyTensor = None, input_shape: Shape = None,
        pooling: str | None = None, classes: int = 1000, classifier_activation: Identifier = "softmax",
    ) -> Model:  # fmt: skip
        request = Request(
            include_top, weights, input_tensor, input_shape, pooling, classes, classifier_activation,
            include_preprocessing,
        )  # fmt: skip
        return build(request, model_name, default, *numbers)

    return function
