"""Normalization by the statistics of a batch, of a sample, or of a group of channels."""

from __future__ import annotations

import functools
from typing import Any, Unpack

from pangrad import distributed, ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest, nn
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Opaque, op
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow._runtime.variables import VariableAggregation, before_write
from pangrad.dialects.tensorflow.keras import constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._composites import is_ragged, on_values
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Axes, Identifier, LayerOptions, Shape, Tensors, Training
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras._state import choose, is_release_1
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import known_size
from pangrad.distributed.normalization import pooled_statistics
from pangrad.ops import norms


@op("FusedBatchNorm")
def _standardize(x: Alike, axes: Any, features: Any, eps: float, scale: Alike = None, shift: Alike = None) -> Any:
    return ops.standardize(x, axes, eps=eps, scale=scale, shift=shift, features=features)


@op("SyncBatchNorm", stateful=True)
def _standardize_over_replicas(
    x: Alike, axes: Any, axis: int, eps: float, scale: Alike = None, shift: Alike = None
) -> Any:
    mean, variance, _ = pooled_statistics(x, tuple(axes), group=distributed.world())
    return ops.rescale(x, mean, variance, axis=axis, eps=eps, scale=scale, shift=shift), mean, variance


@op("batchnorm", key="RescaleFeatures")
def _rescale(
    x: Alike, mean: Alike, variance: Alike, axis: int, eps: float, scale: Alike = None, shift: Alike = None
) -> Any:
    return ops.rescale(x, mean, variance, axis=axis, eps=eps, scale=scale, shift=shift)


@op("AssignMovingAvg", result=lambda *_: None, stateful=True, repeatable=True, gradient=False)
def _track(moving: Opaque, x: Input, mean: Input, variance: Input, rate: Any, unbiased: bool) -> None:
    """`rate` is 0 when the layer is not training."""
    if rate and ops.size(x):
        count = ops.size(x) // ops.size(mean)
        before_write(moving)
        correction = count / max(count - 1, 1) if unbiased else 1.0
        norms.track_statistics([variable._tensor for variable in moving], (mean, variance), rate, correction)


@op("GroupNorm")
def _group_norm(x: Alike, groups: int, axis: int, eps: float, scale: Alike = None, shift: Alike = None) -> Any:
    return ops.moveaxis(norms.group_norm(ops.moveaxis(x, axis, 1), groups, scale, shift, eps=eps), 1, axis)


def _weighted_moments(x: Any, weights: Any, axes: Any) -> tuple[Any, Any]:
    weights = tf.cast(weights, x.dtype) * tf.ones_like(x)
    shares = tf.math.divide_no_nan(weights, tf.reduce_sum(weights, axes, True))
    mean = tf.reduce_sum(shares * x, axes, True)
    return mean, tf.reduce_sum(shares * tf.square(x - mean), axes, True)


class _Scaled(Layer):
    supports_masking = True

    def __init__(
        self, axis: Axes = -1, epsilon: float = 1e-3, center: bool = True, scale: bool = True,
        beta_initializer: Identifier = "zeros", gamma_initializer: Identifier = "ones",
        beta_regularizer: Identifier = None, gamma_regularizer: Identifier = None, beta_constraint: Identifier = None,
        gamma_constraint: Identifier = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self.axis, self.epsilon, self.center, self.scale = axis, epsilon, center, scale
        self.beta_initializer = initializers.get(beta_initializer)
        self.beta_regularizer = regularizers.get(beta_regularizer)
        self.beta_constraint = constraints.get(beta_constraint)
        self.gamma_initializer = initializers.get(gamma_initializer)
        self.gamma_regularizer = regularizers.get(gamma_regularizer)
        self.gamma_constraint = constraints.get(gamma_constraint)

    def build(self, input_shape: Shape) -> None:
        self._rank = len(input_shape)
        self._axes = tuple(sorted(axis % self._rank for axis in nest.flatten(self.axis)))
        self._sizes = tuple(known_size(self, input_shape, axis) for axis in self._axes)
        self.input_spec = InputSpec(ndim=self._rank, axes=dict(zip(self._axes, self._sizes, strict=True)))
        self.gamma = self.beta = None
        if self.scale:
            self.gamma = self.add_weight(
                "gamma",
                self._sizes,
                None,
                self.gamma_initializer,
                self.gamma_regularizer,
                constraint=self.gamma_constraint,
            )
        if self.center:
            self.beta = self.add_weight(
                "beta", self._sizes, None, self.beta_initializer, self.beta_regularizer, constraint=self.beta_constraint
            )
        self.built = True


class LayerNormalization(_Scaled):
    """Gives each sample a mean of 0 and a variance of 1 over `axis`, and then a trained scale and shift."""

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        if is_ragged(inputs):
            axes = tuple(axis - inputs.ragged_rank for axis in self._axes)
            return on_values(lambda x: _standardize(x, axes, axes, self.epsilon, self.gamma, self.beta)[0], inputs)
        return _standardize(inputs, self._axes, self._axes, self.epsilon, self.gamma, self.beta)[0]


class GroupNormalization(_Scaled):
    """Normalizes each sample within `groups` of channels, and then scales and shifts each channel."""

    def __init__(
        self, groups: int = 32, axis: int = -1, epsilon: float = 1e-3, center: bool = True, scale: bool = True,
        beta_initializer: Identifier = "zeros", gamma_initializer: Identifier = "ones",
        beta_regularizer: Identifier = None, gamma_regularizer: Identifier = None, beta_constraint: Identifier = None,
        gamma_constraint: Identifier = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, beta_regularizer, gamma_regularizer,
            beta_constraint, gamma_constraint, **kwargs,
        )  # fmt: skip
        self.groups = groups

    def call(self, inputs: AnyTensor, mask: Tensors = None) -> tf.Tensor:
        groups = self._sizes[0] if self.groups == -1 else self.groups
        if mask is not None:
            raise UnsupportedError("pangrad's GroupNormalization takes no mask.")
        return _group_norm(inputs, groups, self._axes[0], self.epsilon, self.gamma, self.beta)


class BatchNormalization(_Scaled):
    """Gives each channel a mean of 0 and a variance of 1, and then a trained scale and shift.

    In training the statistics are the batch's, and moving averages with that `momentum` follow them. Otherwise, and
    whenever the layer is not `trainable`, those averages are used.
    """

    synchronized = False  # for older pickles
    _unstored = ("synchronized",)
    _frozen_means_inference = True  # false for 1.x's tf.layers
    _has_old_defaults = False  # in 1.x's Keras, a frozen one still uses the batch's statistics, but doesn't note them

    def __init__(
        self, axis: Axes = -1, momentum: float = 0.99, epsilon: float = 1e-3, center: bool = True, scale: bool = True,
        beta_initializer: Identifier = "zeros", gamma_initializer: Identifier = "ones",
        moving_mean_initializer: Identifier = "zeros", moving_variance_initializer: Identifier = "ones",
        beta_regularizer: Identifier = None, gamma_regularizer: Identifier = None, beta_constraint: Identifier = None,
        gamma_constraint: Identifier = None, synchronized: bool = False, *, fused: bool | None = None,
        renorm: bool = False, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        if renorm or len(nest.flatten(axis)) != 1:
            raise UnsupportedError("pangrad's BatchNormalization has one `axis`, and no `renorm`.")
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, beta_regularizer, gamma_regularizer,
            beta_constraint, gamma_constraint, **kwargs,
        )  # fmt: skip
        self.momentum, self.fused = momentum, False if synchronized else fused
        self.synchronized = synchronized
        self.moving_mean_initializer = initializers.get(moving_mean_initializer)
        self.moving_variance_initializer = initializers.get(moving_variance_initializer)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        add = functools.partial(
            self.add_weight, shape=self._sizes, trainable=False, aggregation=VariableAggregation.MEAN
        )
        self.moving_mean = add("moving_mean", initializer=self.moving_mean_initializer)
        self.moving_variance = add("moving_variance", initializer=self.moving_variance_initializer)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | ({"synchronized": True} if self.synchronized else {})

    def _by_batch(self, x: Any, others: tuple[int, ...], mask: Tensors) -> tuple[Any, Any, Any]:
        """The result, the mean and the variance. Masked steps count for neither."""
        if self.synchronized and replicas.gradient_weight.get() is not None and distributed.size() > 1:
            if mask is not None:
                raise UnsupportedError("pangrad's BatchNormalization can't be both `synchronized` and masked.")
            return _standardize_over_replicas(x, others, self._axes[0], self.epsilon, self.gamma, self.beta)
        if mask is None:
            return _standardize(x, others, self._axes, self.epsilon, self.gamma, self.beta)
        mean, variance = (tf.squeeze(each, others) for each in _weighted_moments(x, mask[..., None], others))
        sizes = [1 if axis in others else -1 for axis in range(self._rank)]
        centre, squares = tf.reshape(mean, sizes), tf.reshape(variance, sizes)
        shift, scale = (each if each is None else tf.reshape(each, sizes) for each in (self.beta, self.gamma))
        return nn.batch_normalization(x, centre, squares, shift, scale, self.epsilon), mean, variance

    def call(self, inputs: AnyTensor, training: Training = None, mask: Tensors = None) -> tf.Tensor:
        x, (axis,) = as_floats(self, inputs), self._axes
        fused = self.fused is not False and self._rank in (4, 5) and axis in (1, self._rank - 1)
        mask = None if fused or is_release_1() else mask
        others = tuple(other for other in range(self._rank) if other != axis)
        moving = (self.moving_mean, self.moving_variance)
        frozen = not self._trainable and self._frozen_means_inference
        if frozen and not (self._has_old_defaults or is_release_1()):
            training = False
        y, mean, variance = choose(
            training,
            lambda: self._by_batch(x, others, mask),
            lambda: (_rescale(x, *moving, axis, self.epsilon, self.gamma, self.beta), *moving),
        )
        if not frozen and (not (training is None or isinstance(training, int)) or training):
            rate = choose(training, lambda: 1 - self.momentum, lambda: 0.0)
            self.add_update(_track(moving, x, mean, variance, rate, fused))
        return y


class UnitNormalization(Layer):
    """Scales each sample to a norm of 1 over `axis`."""

    supports_masking = True

    def __init__(self, axis: Axes = -1, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return nn.l2_normalize(inputs, self.axis)


class SyncBatchNormalization(BatchNormalization):
    """The older name of `BatchNormalization(synchronized=True)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"synchronized": True})

    def get_config(self) -> dict[str, Any]:
        return {name: value for name, value in super().get_config().items() if name != "synchronized"}
