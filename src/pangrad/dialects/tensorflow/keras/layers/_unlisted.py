"""Layers and activations that files may name, though Keras 2's modules don't: the applications', and Keras 3's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import Alike, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import initializers
from pangrad.dialects.tensorflow.keras._configs import storable
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Axes,
    LayerOptions,
    Shape,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras.layers._options import known_size
from pangrad.nn import functional


@storable("Custom>")
class CustomScaleLayer(Layer):
    """The first input, plus `scale` times the second."""

    def __init__(self, scale: float, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.scale = scale

    def call(self, inputs: Sequence[AnyTensor]) -> tf.Tensor:
        return inputs[0] + inputs[1] * self.scale


@storable("keras.src.applications.convnext")
class LayerScale(Layer):
    """A trained factor for each channel."""

    def __init__(self, init_values: float, projection_dim: int, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.init_values, self.projection_dim = init_values, projection_dim

    def build(self, input_shape: Shape) -> None:
        self.gamma = self.add_weight("gamma", (self.projection_dim,), None, initializers.Constant(self.init_values))

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return inputs * self.gamma


@op("RMSNorm", key="KerasRMSNorm")
def _rms_norm(x: Alike, scale: Alike, eps: float) -> Tensor:
    return functional.rms_norm(x, ops.shape(scale), scale, eps)


@storable()
class RMSNormalization(Layer):
    """Scales each sample to a mean square of 1 over its last axes, and then by trained factors."""

    supports_masking = True

    def __init__(self, axis: Axes = -1, epsilon: float = 1e-6, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.axis, self.epsilon = axis, epsilon

    def build(self, input_shape: Shape) -> None:
        axes = sorted(axis % len(input_shape) for axis in nest.flatten(self.axis))
        if axes != list(range(axes[0], len(input_shape))):
            raise UnsupportedError(f"pangrad's RMSNormalization is over the last axes, not {self.axis}.")
        self.scale = self.add_weight("scale", [known_size(self, input_shape, axis) for axis in axes], None, "ones")

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return _rms_norm(inputs, self.scale, self.epsilon)


@storable()
def hard_sigmoid_by_sixths(x: AnyTensor) -> tf.Tensor:
    """Keras 3's `hard_sigmoid`, whose slope is not Keras 2's."""
    return tf.nn.relu6(x + 3.0) / 6.0


@storable()
def hard_silu(x: AnyTensor) -> tf.Tensor:
    return x * hard_sigmoid_by_sixths(x)


@storable()
def hard_tanh(x: AnyTensor) -> tf.Tensor:
    return tf.clip_by_value(x, -1.0, 1.0)


@storable()
def log_sigmoid(x: AnyTensor) -> tf.Tensor:
    return tf.math.log_sigmoid(x)
