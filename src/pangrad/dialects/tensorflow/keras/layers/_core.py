"""Dense layers, tables, activations and noise."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nn
from pangrad.dialects.tensorflow._framework.op import Alike, op
from pangrad.dialects.tensorflow.keras import activations, regularizers
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras._state import Settings, choose
from pangrad.dialects.tensorflow.keras.layers._options import Seeded, Weighted, data_format_of, known_size

__all__ = [
    "ELU", "Activation", "ActivityRegularization", "AlphaDropout", "Dense", "Dropout", "Embedding", "GaussianDropout",
    "GaussianNoise", "Identity", "LeakyReLU", "Masking", "PReLU", "ReLU", "Softmax", "SpatialDropout1D",
    "SpatialDropout2D", "SpatialDropout3D", "ThresholdedReLU",
]  # fmt: skip


@op("MatMul", key="Affine", product=True)
def affine(x: Alike, kernel: Alike, bias: Alike = None, name: str | None = None) -> Any:
    return ops.linear(x, kernel, bias, inputs_first=True)


def as_floats(layer: Layer, x: Any) -> Any:
    return x if x.dtype.is_floating else tf.cast(x, layer.dtype)


class Dense(Weighted):
    supports_masking = True

    def __init__(
        self, units: int, activation: Any = None, use_bias: bool = True, kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros", kernel_regularizer: Any = None, bias_regularizer: Any = None,
        activity_regularizer: Any = None, kernel_constraint: Any = None, bias_constraint: Any = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.units, self.activation, self.use_bias = int(units), activations.get(activation), use_bias
        if self.units < 0:
            raise ValueError(f"Dense needs a positive number of `units`, not {units}.")
        self._options("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._options("bias", bias_initializer, bias_regularizer, bias_constraint)
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        width = known_size(self, input_shape)
        self.input_spec = InputSpec(min_ndim=2, axes={-1: width})
        self.kernel = self._weight("kernel", (width, self.units))
        self.bias = self._weight("bias", (self.units,)) if self.use_bias else None
        self.built = True

    def call(self, inputs: Any) -> Any:
        return self.activation(affine(as_floats(self, inputs), self.kernel, self.bias))


class Embedding(Weighted):
    _casts_inputs = False

    def __init__(
        self, input_dim: int, output_dim: int, embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None, activity_regularizer: Any = None, embeddings_constraint: Any = None,
        mask_zero: bool = False, input_length: int | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        if input_dim <= 0 or output_dim <= 0:
            raise ValueError(
                f"Embedding needs a positive `input_dim` and `output_dim`, not {input_dim} and {output_dim}."
            )
        kwargs = {"input_shape": (input_length,), "dtype": Settings.floatx} | kwargs
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.input_dim, self.output_dim, self.input_length = input_dim, output_dim, input_length
        self.mask_zero = self.supports_masking = mask_zero
        self._options("embeddings", embeddings_initializer, embeddings_regularizer, embeddings_constraint)

    def build(self, input_shape: Any = None) -> None:
        self.embeddings = self._weight("embeddings", (self.input_dim, self.output_dim))
        self.built = True

    def call(self, inputs: Any) -> Any:
        inputs = tf.convert_to_tensor(inputs)
        return tf.gather(
            self.embeddings, inputs if inputs.dtype.name in ("int32", "int64") else tf.cast(inputs, "int32")
        )

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return tf.not_equal(inputs, 0) if self.mask_zero else None


class Masking(Layer):
    def __init__(self, mask_value: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mask_value = mask_value

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return tf.reduce_any(tf.not_equal(inputs, self.mask_value), -1)

    def call(self, inputs: Any) -> Any:
        return inputs * tf.cast(tf.expand_dims(self.compute_mask(inputs), -1), inputs.dtype)


class Identity(Layer):
    def call(self, inputs: Any) -> Any:
        return tf.nest.map_structure(tf.identity, inputs)


class _KeepsMask(Layer):
    supports_masking = True


class ActivityRegularization(_KeepsMask):
    def __init__(self, l1: float = 0.0, l2: float = 0.0, **kwargs: Any) -> None:
        super().__init__(activity_regularizer=regularizers.L1L2(l1, l2), **kwargs)
        self.l1, self.l2 = l1, l2

    def get_config(self) -> dict[str, Any]:
        return {name: value for name, value in super().get_config().items() if name != "activity_regularizer"}


class Activation(_KeepsMask):
    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)


class ReLU(_KeepsMask):
    def __init__(
        self, max_value: Any = None, negative_slope: float = 0.0, threshold: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if min(max_value or 0, negative_slope, threshold) < 0:
            raise ValueError(
                f"ReLU's options can't be negative, but are {max_value}, {negative_slope} and {threshold}."
            )
        self.max_value, self.negative_slope, self.threshold = max_value, negative_slope, threshold

    def call(self, inputs: Any) -> Any:
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(_KeepsMask):
    def __init__(self, alpha: float = 0.3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alpha = float(alpha)

    def call(self, inputs: Any) -> Any:
        return nn.leaky_relu(inputs, self.alpha)


class ELU(_KeepsMask):
    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alpha = float(alpha)

    def call(self, inputs: Any) -> Any:
        return activations.elu(inputs, self.alpha)


class ThresholdedReLU(_KeepsMask):
    def __init__(self, theta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.theta = float(theta)

    def call(self, inputs: Any) -> Any:
        return activations.relu(inputs, threshold=self.theta)


class PReLU(Weighted):
    supports_masking = True

    def __init__(
        self, alpha_initializer: Any = "zeros", alpha_regularizer: Any = None, alpha_constraint: Any = None,
        shared_axes: Any = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self._options("alpha", alpha_initializer, alpha_regularizer, alpha_constraint)
        self.shared_axes = shared_axes and tf.nest.flatten(shared_axes)

    def build(self, input_shape: Any) -> None:
        sizes = [1 if axis in (self.shared_axes or ()) else size for axis, size in enumerate(input_shape)]
        self.alpha = self._weight("alpha", sizes[1:])
        self.built = True

    def call(self, inputs: Any) -> Any:
        return nn.relu(inputs) - self.alpha * nn.relu(-inputs)


class Softmax(_KeepsMask):
    def __init__(self, axis: Any = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Any, mask: Any = None) -> Any:
        if mask is not None:
            inputs = inputs - (1 - tf.cast(mask, inputs.dtype)) * 1e9
        if len(axes := tf.nest.flatten(self.axis)) == 1:
            return activations.softmax(inputs, axes[0])
        return tf.exp(inputs - tf.reduce_logsumexp(inputs, self.axis, keepdims=True))


def _without_logits(x: Any) -> Any:
    """In Keras, no loss finds the logits behind an activation that a dropout follows."""
    return tf.identity(x) if {"_keras_logits", "_op_logits"} & getattr(x, "__dict__", {}).keys() else x


class _Noise(_KeepsMask, Seeded):
    def _noisy(self, inputs: Any) -> Any:
        raise NotImplementedError

    def call(self, inputs: Any, training: Any = None) -> Any:
        return choose(training, lambda: self._noisy(inputs), lambda: _without_logits(inputs))


class Dropout(_Noise):
    def __init__(self, rate: Any, noise_shape: Any = None, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if isinstance(rate, int | float) and not 0 <= rate <= 1:
            raise ValueError(f"Dropout needs a `rate` between 0 and 1, not {rate}.")
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def _noisy(self, inputs: Any) -> Any:
        return nn.dropout(inputs, self.rate, self.noise_shape, self._stream())


class SpatialDropout1D(Dropout):
    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(rate, **kwargs)
        self.noise_shape = (None, 1, None)


class SpatialDropout2D(Dropout):
    _rank = 2

    def __init__(self, rate: float, data_format: str | None = None, **kwargs: Any) -> None:
        self.data_format, space = data_format_of(data_format), (1,) * self._rank
        shape = (None, *space, None) if self.data_format == "channels_last" else (None, None, *space)
        super().__init__(rate, **kwargs)
        self.noise_shape = shape


class SpatialDropout3D(SpatialDropout2D):
    _rank = 3


class GaussianNoise(_Noise):
    def __init__(self, stddev: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stddev, self.seed = stddev, seed

    def _noisy(self, inputs: Any) -> Any:
        return inputs + tf.random.normal(tf.shape(inputs), 0.0, self.stddev, inputs.dtype, self._stream())


class GaussianDropout(_Noise):
    def __init__(self, rate: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate, self.seed = rate, seed

    def _noisy(self, inputs: Any) -> Any:
        spread = (self.rate / (1 - self.rate)) ** 0.5
        return inputs * tf.random.normal(tf.shape(inputs), 1.0, spread, inputs.dtype, self._stream())


class AlphaDropout(GaussianDropout):
    _SATURATION = -1.7580993408473766  # of selu

    def _noisy(self, inputs: Any) -> Any:
        kept = tf.random.uniform(tf.shape(inputs), seed=self._stream()) >= self.rate
        gain = ((1 - self.rate) * (1 + self.rate * self._SATURATION**2)) ** -0.5
        return gain * (tf.where(kept, inputs, self._SATURATION) - self._SATURATION * self.rate)
