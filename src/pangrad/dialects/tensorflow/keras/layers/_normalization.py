"""Normalization by the statistics of a batch, of a sample, or of a group of channels."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from pangrad import distributed, ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest, nn
from pangrad.dialects.tensorflow._framework.annotations import Float
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow._runtime.variables import VariableAggregation, before_write
from pangrad.dialects.tensorflow.keras import constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._composites import is_ragged, on_values, stored_values
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Axes,
    Effect,
    Identifier,
    LayerOptions,
    Options,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras._state import choose, is_release_1
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import known_size
from pangrad.distributed.normalization import pooled_statistics
from pangrad.ops import norms


@op("FusedBatchNorm")
def _standardize(
    x: Alike, axes: Sequence[int], features: Sequence[int], eps: float, scale: Alike = None, shift: Alike = None
) -> tuple[Tensor, Tensor, Tensor]:
    return ops.standardize(x, axes, eps=eps, scale=scale, shift=shift, features=features)


@op("SyncBatchNorm", stateful=True)
def _standardize_over_replicas(
    x: Alike, axes: Sequence[int], axis: int, eps: float, scale: Alike = None, shift: Alike = None
) -> tuple[Tensor, Tensor, Tensor]:
    mean, variance, _ = pooled_statistics(x, tuple(axes), group=distributed.world())
    return ops.rescale(x, mean, variance, axis=axis, eps=eps, scale=scale, shift=shift), mean, variance


@op("batchnorm", key="RescaleFeatures")
def _rescale(
    x: Alike, mean: Alike, variance: Alike, axis: int, eps: float, scale: Alike = None, shift: Alike = None
) -> Tensor:
    return ops.rescale(x, mean, variance, axis=axis, eps=eps, scale=scale, shift=shift)


@op("AssignMovingAvg", result=lambda *_: None, stateful=True, repeatable=True, gradient=False)
def _track(moving: Opaque, x: Input, mean: Input, variance: Input, rate: Float, unbiased: bool) -> None:
    """`rate` is 0 when the layer is not training."""
    if rate and ops.size(x):
        count = ops.size(x) // ops.size(mean)
        before_write(moving)
        correction = count / max(count - 1, 1) if unbiased else 1.0
        norms.track_statistics([variable._tensor for variable in moving], (mean, variance), rate, correction)


@op("GroupNorm")
def _group_norm(x: Alike, groups: int, axis: int, eps: float, scale: Alike = None, shift: Alike = None) -> Tensor:
    return ops.moveaxis(norms.group_norm(ops.moveaxis(x, axis, 1), groups, scale, shift, eps=eps), 1, axis)


def _weighted_moments(x: Tensor, weights: int | Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
    weights = tf.cast(weights, x.dtype) * tf.ones_like(x)
    shares = tf.math.divide_no_nan(weights, tf.reduce_sum(weights, axes, True))
    mean = tf.reduce_sum(shares * x, axes, True)
    return mean, tf.reduce_sum(shares * tf.square(x - mean), axes, True)


class _Scaled(Layer):
    supports_masking, _weights_have_all_axes = True, False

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
        known = {axis: known_size(self, input_shape, axis) for axis in self._axes}
        self.input_spec, self._sizes = InputSpec(ndim=self._rank, axes=known), tuple(known.values())
        if len(known) > 1 and self._weights_have_all_axes:
            self._sizes = tuple(known.get(axis, 1) for axis in range(self._rank))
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

    def _aligned(self, x: AnyTensor) -> AnyTensor:
        """A value for each feature, with the inputs' rank."""
        if x is None or len(self._axes) > 1:
            return x
        return tf.reshape(x, [-1 if axis in self._axes else 1 for axis in range(self._rank)])

    def _normalized(self, x: Tensor, mean: Operators, variance: Operators) -> Tensor:
        shift, scale = self._aligned(self.beta), self._aligned(self.gamma)
        return nn.batch_normalization(x, mean, variance, shift, scale, self.epsilon)


class LayerNormalization(_Scaled):
    """Gives each sample a mean of 0 and a variance of 1 over `axis`, and then a trained scale and shift."""

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        if is_ragged(inputs):
            axes = tuple(axis - self._rank + stored_values(inputs).shape.rank for axis in self._axes)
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
        (axis,) = self._axes
        if mask is None:
            return _group_norm(inputs, groups, axis, self.epsilon, self.gamma, self.beta)
        sizes = tf.shape(inputs)
        grouped = tf.concat([sizes[:axis], [groups, self._sizes[0] // groups], sizes[axis + 1 :]], 0)
        x, mask = (tf.reshape(each, grouped) for each in (inputs, tf.broadcast_to(mask, sizes)))
        moments = _weighted_moments(x, mask, [other for other in range(1, self._rank + 1) if other != axis])
        mean, variance = (tf.reshape(tf.broadcast_to(each, grouped), sizes) for each in moments)
        return self._normalized(inputs, mean, variance)


class BatchNormalization(_Scaled):
    """Gives each channel a mean of 0 and a variance of 1, and then a trained scale and shift.

    In training the statistics are the batch's, and moving averages with that `momentum` follow them. Otherwise, and
    whenever the layer is not `trainable`, those averages are used.
    """

    synchronized = renorm = False  # for older pickles
    renorm_clipping: dict[str, float]
    _weights_have_all_axes = True
    _unstored = ("synchronized",)
    _frozen_means_inference = True  # false for 1.x's tf.layers
    _has_old_defaults = False  # in 1.x's Keras, a frozen one still uses the batch's statistics, but doesn't note them

    def __init__(
        self, axis: Axes = -1, momentum: float = 0.99, epsilon: float = 1e-3, center: bool = True, scale: bool = True,
        beta_initializer: Identifier = "zeros", gamma_initializer: Identifier = "ones",
        moving_mean_initializer: Identifier = "zeros", moving_variance_initializer: Identifier = "ones",
        beta_regularizer: Identifier = None, gamma_regularizer: Identifier = None, beta_constraint: Identifier = None,
        gamma_constraint: Identifier = None, synchronized: bool = False, *, fused: bool | None = None,
        renorm: bool = False, renorm_clipping: Mapping[str, float] | None = None, renorm_momentum: float = 0.99,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        """With `renorm`, a batch's statistics are corrected toward their averages, within `renorm_clipping`."""
        if unknown := set(renorm_clipping or ()) - {"rmin", "rmax", "dmax"}:
            raise ValueError(f"`renorm_clipping` has the keys 'rmin', 'rmax' and 'dmax', not {sorted(unknown)}.")
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, beta_regularizer, gamma_regularizer,
            beta_constraint, gamma_constraint, **kwargs,
        )  # fmt: skip
        self.momentum, self.fused = momentum, False if synchronized else fused
        self.synchronized, self.renorm, self.renorm_momentum = synchronized, renorm, renorm_momentum
        self._keep(renorm_clipping=dict(renorm_clipping or {}))
        self.moving_mean_initializer = initializers.get(moving_mean_initializer)
        self.moving_variance_initializer = initializers.get(moving_variance_initializer)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        add = functools.partial(
            self.add_weight, shape=self._sizes, trainable=False, aggregation=VariableAggregation.MEAN
        )
        self.moving_mean = add("moving_mean", initializer=self.moving_mean_initializer)
        self.moving_variance = add("moving_variance", initializer=self.moving_variance_initializer)
        if self.renorm:

            def root(*args: object, **kwargs: object) -> Tensor:
                return tf.sqrt(self.moving_variance_initializer(*args, **kwargs))

            self.moving_stddev = add("moving_stddev", initializer=root)
            self.renorm_mean = add("renorm_mean", initializer=self.moving_mean_initializer)
            self.renorm_stddev = add("renorm_stddev", initializer=root)

    def get_config(self) -> Options:
        rare = ["synchronized"] * self.synchronized + ["renorm", "renorm_clipping", "renorm_momentum"] * self.renorm
        return super().get_config() | {name: getattr(self, name) for name in rare}

    def _by_batch(self, x: Tensor, others: tuple[int, ...], mask: Tensors) -> tuple[Tensor, Operators, Operators]:
        """The result, the mean and the variance. Masked steps count for neither."""
        if self.synchronized and replicas.gradient_weight.get() is not None and distributed.size() > 1:
            if mask is not None or self.renorm or len(self._axes) > 1:
                raise UnsupportedError("pangrad's `synchronized` normalization has one axis, and no mask or `renorm`.")
            return _standardize_over_replicas(x, others, self._axes[0], self.epsilon, self.gamma, self.beta)
        if mask is None and len(self._axes) == 1 and not self.renorm:
            return _standardize(x, others, self._axes, self.epsilon, self.gamma, self.beta)
        mean, variance = _weighted_moments(x, 1 if mask is None else mask[..., None], others)
        moments = self._corrected(mean, variance) if self.renorm else (mean, variance)
        return self._normalized(x, *moments), tf.reshape(mean, self._sizes), tf.reshape(variance, self._sizes)

    def _corrected(self, mean: Operators, variance: Operators) -> tuple[Tensor, Tensor]:
        """The moments by which normalizing gives `r` times the batch's own result, plus `d`."""
        limits = {"rmin": 0.0, "rmax": math.inf, "dmax": math.inf} | self.renorm_clipping
        spread, usual = tf.sqrt(variance + self.epsilon), tf.maximum(self.renorm_stddev, self.epsilon**0.5)
        r, d = spread / self._aligned(usual), (mean - self._aligned(self.renorm_mean)) / self._aligned(usual)
        spread /= tf.stop_gradient(tf.clip_by_value(r, limits["rmin"], limits["rmax"]))
        d = tf.stop_gradient(tf.clip_by_value(d, -limits["dmax"], limits["dmax"]))
        return mean - d * spread, tf.square(spread) - self.epsilon

    def _by_averages(self, x: Tensor) -> tuple[Tensor, Operators, Operators]:
        moving = self.moving_mean, self.moving_variance
        if len(self._axes) > 1:
            return self._normalized(x, *moving), *moving
        return _rescale(x, *moving, self._axes[0], self.epsilon, self.gamma, self.beta), *moving

    def _renew(
        self, x: Tensor, mean: Operators, variance: Operators, rate: float | Tensor, training: Training
    ) -> Effect:
        """With `renorm`, the averages are those of the standard deviation."""
        spread, own_rate = (
            tf.sqrt(variance + self.epsilon),
            choose(training, lambda: 1 - self.renorm_momentum, lambda: 0.0),
        )
        self.add_update(_track((self.renorm_mean, self.renorm_stddev), x, mean, spread, own_rate, False))
        with tf.control_dependencies([_track((self.moving_mean, self.moving_stddev), x, mean, spread, rate, False)]):
            return self.moving_variance.assign(nn.relu(tf.square(self.moving_stddev) - self.epsilon))

    def call(self, inputs: AnyTensor, training: Training = None, mask: Tensors = None) -> tf.Tensor:
        x = as_floats(self, inputs)
        fused = self.fused is not False and self._rank in (4, 5) and self._axes in ((1,), (self._rank - 1,))
        mask = None if fused or is_release_1() else mask
        others = tuple(other for other in range(self._rank) if other not in self._axes)
        frozen = not self._trainable and self._frozen_means_inference
        if frozen and not (self._has_old_defaults or is_release_1()):
            training = False
        y, mean, variance = choose(training, lambda: self._by_batch(x, others, mask), lambda: self._by_averages(x))
        if not frozen and (not (training is None or isinstance(training, int)) or training):
            rate = choose(training, lambda: 1 - self.momentum, lambda: 0.0)
            if self.renorm:
                self.add_update(self._renew(x, mean, variance, rate, training))
            else:
                self.add_update(_track((self.moving_mean, self.moving_variance), x, mean, variance, rate, fused))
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
        kwargs["synchronized"] = True
        super().__init__(*args, **kwargs)

    def get_config(self) -> Options:
        return {name: value for name, value in super().get_config().items() if name != "synchronized"}
