"""Dense layers, tables, activations and noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nn
from pangrad.dialects.tensorflow._framework.op import Alike, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import activations, constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._arguments import data_format_of
from pangrad.dialects.tensorflow.keras._composites import (
    as_tensor,
    is_composite,
    is_ragged,
    on_values,
    padded,
    stored_values,
)
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Axes,
    Identifier,
    LayerOptions,
    Options,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras._state import Settings, choose
from pangrad.dialects.tensorflow.keras.layers._options import Seeded, Weighted, known_size

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.ragged import RaggedTensor


@op("MatMul", key="Affine", product=True)
def affine(x: Alike, kernel: Alike, bias: Alike = None, name: str | None = None) -> Tensor:
    return ops.linear(x, kernel, bias, inputs_first=True)


def as_floats(layer: Layer, x: AnyTensor) -> Tensor:
    return x if x.dtype.is_floating else tf.cast(x, layer.dtype)


def _with_dense_last_axis(x: RaggedTensor, width: int) -> AnyTensor:
    return (
        x.with_values(_with_dense_last_axis(x.values, width))
        if x.ragged_rank > 1
        else tf.reshape(x.values, [-1, width])
    )


class Dense(Weighted):
    """`activation(inputs @ kernel + bias)`, which turns the last axis into one of `units` values.

    layers.Dense(64, activation="relu")  # (batch, 784) to (batch, 64)
    """

    supports_masking = True

    def __init__(
        self, units: int, activation: Identifier = None, use_bias: bool = True,
        kernel_initializer: Identifier = "glorot_uniform", bias_initializer: Identifier = "zeros",
        kernel_regularizer: Identifier = None, bias_regularizer: Identifier = None,
        activity_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        bias_constraint: Identifier = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.units, self.activation, self.use_bias = int(units), activations.get(activation), use_bias
        if self.units < 0:
            raise ValueError(f"Dense needs a positive number of `units`, not {units}.")
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, kernel_constraint,
            bias_constraint,
        )  # fmt: skip
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Shape) -> None:
        width = known_size(self, input_shape)
        self.input_spec = InputSpec(min_ndim=2, axes={-1: width})
        self.kernel = self._new_kernel((width, self.units))
        self.bias = self._new_bias((self.units,)) if self.use_bias else None
        self.built = True

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        if not is_composite(inputs):
            return self._activated(affine(as_floats(self, inputs), self.kernel, self.bias))
        if isinstance(inputs, tf.RaggedTensor):
            has_vectors = stored_values(inputs).shape.rank > 1
            rows = inputs if has_vectors else _with_dense_last_axis(inputs, self.kernel.shape[0])
            return on_values(self.call, rows)
        if inputs.shape.rank != 2:
            return self.call(padded(inputs))
        product = tf.sparse.sparse_dense_matmul(as_floats(self, inputs), self.kernel)
        return self._activated(product if self.bias is None else product + self.bias)


class Embedding(Layer):
    """A table with a trained vector of `output_dim` values for each whole number below `input_dim`.

    With `mask_zero`, 0 means padding, which later layers skip.

        layers.Embedding(10_000, 32)  # (batch, time) to (batch, time, 32)
    """

    _casts_inputs = False
    _unstored = ("sparse",)
    sparse = False  # for older pickles

    def __init__(
        self, input_dim: int, output_dim: int, embeddings_initializer: Identifier = "uniform",
        embeddings_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        embeddings_constraint: Identifier = None, mask_zero: bool = False, input_length: int | None = None,
        sparse: bool = False, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        if sparse and mask_zero:
            raise ValueError("An Embedding can't be both `sparse` and `mask_zero`.")
        if input_dim <= 0 or output_dim <= 0:
            raise ValueError(
                f"Embedding needs a positive `input_dim` and `output_dim`, not {input_dim} and {output_dim}."
            )
        kwargs.setdefault("input_shape", (input_length,))
        kwargs.setdefault("dtype", Settings.floatx)
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.input_dim, self.output_dim, self.input_length = input_dim, output_dim, input_length
        self.mask_zero = self.supports_masking = mask_zero
        self.sparse = sparse
        self.embeddings_initializer = initializers.get(embeddings_initializer)
        self.embeddings_regularizer = regularizers.get(embeddings_regularizer)
        self.embeddings_constraint = constraints.get(embeddings_constraint)

    def build(self, input_shape: Shape = None) -> None:
        self.embeddings = self.add_weight(
            "embeddings",
            (self.input_dim, self.output_dim),
            None,
            self.embeddings_initializer,
            self.embeddings_regularizer,
            constraint=self.embeddings_constraint,
        )
        self.built = True

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        inputs = as_tensor(inputs)
        inputs = inputs if inputs.dtype.name in ("int32", "int64") else tf.cast(inputs, "int32")
        if is_composite(inputs) and not is_ragged(inputs):  # the places that it leaves out have vectors of zeros
            inputs = on_values(lambda ids: ids + 1, inputs)
            vectors = tf.gather(tf.pad(self.embeddings, [[1, 0], [0, 0]]), padded(inputs))
        else:
            vectors = tf.gather(self.embeddings, inputs)
        return tf.sparse.from_dense(vectors) if self.sparse else vectors  # type: ignore[return-value]

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensor | None:
        return tf.not_equal(inputs, 0) if self.mask_zero else None


class Masking(Layer):
    """Marks the steps whose features all equal `mask_value`, so that later layers skip them."""

    def __init__(self, mask_value: float = 0.0, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.mask_value = mask_value

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensor | None:
        return tf.reduce_any(tf.not_equal(inputs, self.mask_value), -1)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return inputs * tf.cast(tf.expand_dims(self.compute_mask(inputs), -1), inputs.dtype)


class Identity(Layer):
    """Gives its inputs as they are."""

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return tf.nest.map_structure(tf.identity, inputs)


class _KeepsMask(Layer):
    supports_masking = True


class ActivityRegularization(_KeepsMask):
    """Adds a penalty on its inputs to the loss, and passes them on."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(activity_regularizer=regularizers.L1L2(l1, l2), **kwargs)
        self.l1, self.l2 = l1, l2

    def get_config(self) -> Options:
        return {name: value for name, value in super().get_config().items() if name != "activity_regularizer"}


class Activation(_KeepsMask):
    """Applies a function, given as itself or by a name such as "relu"."""

    def __init__(self, activation: Identifier, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return self.activation(inputs)


class ReLU(_KeepsMask):
    """The input above the threshold, up to `max_value`; below it, a line with the `negative_slope`."""

    def __init__(
        self, max_value: float | None = None, negative_slope: float = 0.0, threshold: float = 0.0,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        if min(max_value or 0, negative_slope, threshold) < 0:
            raise ValueError(
                f"ReLU's options can't be negative, but are {max_value}, {negative_slope} and {threshold}."
            )
        self.max_value, self.negative_slope, self.threshold = max_value, negative_slope, threshold

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(_KeepsMask):
    """The input where it is positive, and `alpha` times it elsewhere."""

    def __init__(self, alpha: float = 0.3, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.alpha = float(alpha)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return nn.leaky_relu(inputs, self.alpha)


class ELU(_KeepsMask):
    """The input where it is positive, and alpha (exp(x) - 1) elsewhere."""

    def __init__(self, alpha: float = 1.0, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.alpha = float(alpha)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return activations.elu(inputs, self.alpha)


class ThresholdedReLU(_KeepsMask):
    """The input where it is above `theta`, and 0 elsewhere."""

    def __init__(self, theta: float = 1.0, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.theta = float(theta)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return activations.relu(inputs, threshold=self.theta)


class PReLU(Layer):
    """A leaky ReLU with a trained slope for each place, or one for all along the `shared_axes`."""

    supports_masking = True

    def __init__(
        self, alpha_initializer: Identifier = "zeros", alpha_regularizer: Identifier = None,
        alpha_constraint: Identifier = None, shared_axes: Axes | None = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self.alpha_initializer = initializers.get(alpha_initializer)
        self.alpha_regularizer = regularizers.get(alpha_regularizer)
        self.alpha_constraint = constraints.get(alpha_constraint)
        self.shared_axes = shared_axes and tf.nest.flatten(shared_axes)

    def build(self, input_shape: Shape) -> None:
        sizes = [1 if axis in (self.shared_axes or ()) else size for axis, size in enumerate(input_shape)]
        self.alpha = self.add_weight(
            "alpha", sizes[1:], None, self.alpha_initializer, self.alpha_regularizer, constraint=self.alpha_constraint
        )
        self.built = True

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return nn.relu(inputs) - self.alpha * nn.relu(-inputs)


class Softmax(_KeepsMask):
    """Scores as probabilities that sum to 1 along `axis`. Masked ones get 0."""

    def __init__(self, axis: Axes = -1, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: AnyTensor, mask: Tensors = None) -> tf.Tensor:
        if mask is not None:
            inputs = inputs - (1 - tf.cast(mask, inputs.dtype)) * 1e9
        if len(axes := tf.nest.flatten(self.axis)) == 1:
            return activations.softmax(inputs, axes[0])
        return tf.exp(inputs - tf.reduce_logsumexp(inputs, self.axis, keepdims=True))


def _without_logits(x: Tensor) -> Tensor:
    """In Keras, no loss finds the logits behind an activation that a dropout follows."""
    return tf.identity(x) if {"_keras_logits", "_op_logits"} & getattr(x, "__dict__", {}).keys() else x


class _Noise(_KeepsMask, Seeded):
    def _noisy(self, inputs: Tensors) -> Tensor:
        raise NotImplementedError

    def call(self, inputs: AnyTensor, training: Training = None) -> tf.Tensor:
        return choose(training, lambda: self._noisy(inputs), lambda: _without_logits(inputs))


class Dropout(_Noise):
    """In training, sets the share `rate` of the inputs to zero, and scales the others to keep the mean.

    Along an axis where `noise_shape` has a 1, all values are dropped or kept together.
    """

    def __init__(
        self, rate: float | AnyTensor, noise_shape: Shape = None, seed: int | None = None,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        if isinstance(rate, int | float) and not 0 <= rate <= 1:
            raise ValueError(f"Dropout needs a `rate` between 0 and 1, not {rate}.")
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    @hints("inputs")  # for subclasses
    def _get_noise_shape(self, inputs: Tensor) -> Shape:
        return self.noise_shape

    def _noisy(self, inputs: Tensors) -> Tensor:
        return nn.dropout(inputs, self.rate, self._get_noise_shape(inputs), self._stream())


class SpatialDropout1D(Dropout):
    """Dropout of whole channels of sequences."""

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(rate, **kwargs)
        self.noise_shape = (None, 1, None)


class SpatialDropout2D(Dropout):
    """Dropout of whole channels of images."""

    _rank = 2

    def __init__(self, rate: float, data_format: str | None = None, **kwargs: Any) -> None:
        self.data_format, space = data_format_of(data_format), (1,) * self._rank
        shape = (None, *space, None) if self.data_format == "channels_last" else (None, None, *space)
        super().__init__(rate, **kwargs)
        self.noise_shape = shape


class SpatialDropout3D(SpatialDropout2D):
    """Dropout of whole channels of volumes."""

    _rank = 3


class GaussianNoise(_Noise):
    """In training, adds normal noise."""

    def __init__(self, stddev: float, seed: int | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.stddev, self.seed = stddev, seed

    def _noisy(self, inputs: Tensors) -> Tensor:
        return inputs + tf.random.normal(tf.shape(inputs), 0.0, self.stddev, inputs.dtype, self._stream())


class GaussianDropout(_Noise):
    """In training, multiplies by normal noise around 1, with the variance of a dropout at that `rate`."""

    def __init__(self, rate: float, seed: int | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.rate, self.seed = rate, seed

    def _noisy(self, inputs: Tensors) -> Tensor:
        spread = (self.rate / (1 - self.rate)) ** 0.5
        return inputs * tf.random.normal(tf.shape(inputs), 1.0, spread, inputs.dtype, self._stream())


class AlphaDropout(GaussianDropout):
    """A dropout that keeps the mean and the variance of what comes from `selu`."""

    _SATURATION = -1.7580993408473766  # of selu
    noise_shape: Shape = None  # for older pickles

    def __init__(
        self, rate: float, noise_shape: Shape = None, seed: int | None = None, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(rate, seed, **kwargs)
        self.noise_shape = noise_shape

    def get_config(self) -> Options:
        return {name: x for name, x in super().get_config().items() if (name, x) != ("noise_shape", None)}

    def _noisy(self, inputs: Tensors) -> Tensor:
        kept = (
            tf.random.uniform(tf.shape(inputs) if self.noise_shape is None else self.noise_shape, seed=self._stream())
            >= self.rate
        )
        gain = ((1 - self.rate) * (1 + self.rate * self._SATURATION**2)) ** -0.5
        return gain * (tf.where(kept, inputs, self._SATURATION) - self._SATURATION * self.rate)
