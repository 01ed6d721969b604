"""Normalization by the statistics of a batch, of a sample, or of a group of channels."""

from __future__ import annotations

import functools
from typing import Any

from pangrad import distributed, ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest, nn
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Opaque, op
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow._runtime.variables import VariableAggregation, before_write
from pangrad.dialects.tensorflow.keras import initializers
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras._state import choose, is_release_1
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import Weighted, known_size
from pangrad.distributed.normalization import pooled_statistics
from pangrad.ops import norms

__all__ = ["BatchNormalization", "GroupNormalization", "LayerNormalization", "UnitNormalization"]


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


@op("AssignMovingAvg", result=lambda *_: None, stateful=True, gradient=False)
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


class _Scaled(Weighted):
    supports_masking = True

    def __init__(
        self, axis: Any = -1, epsilon: float = 1e-3, center: bool = True, scale: bool = True,
        beta_initializer: Any = "zeros", gamma_initializer: Any = "ones", beta_regularizer: Any = None,
        gamma_regularizer: Any = None, beta_constraint: Any = None, gamma_constraint: Any = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self.axis, self.epsilon, self.center, self.scale = axis, epsilon, center, scale
        self._options("beta", beta_initializer, beta_regularizer, beta_constraint)
        self._options("gamma", gamma_initializer, gamma_regularizer, gamma_constraint)

    def build(self, input_shape: Any) -> None:
        self._rank = len(input_shape)
        self._axes = tuple(sorted(axis % self._rank for axis in nest.flatten(self.axis)))
        self._sizes = tuple(known_size(self, input_shape, axis) for axis in self._axes)
        self.input_spec = InputSpec(ndim=self._rank, axes=dict(zip(self._axes, self._sizes, strict=True)))
        self.gamma = self._weight("gamma", self._sizes) if self.scale else None
        self.beta = self._weight("beta", self._sizes) if self.center else None
        self.built = True


class LayerNormalization(_Scaled):
    def call(self, inputs: Any) -> Any:
        return _standardize(inputs, self._axes, self._axes, self.epsilon, self.gamma, self.beta)[0]


class GroupNormalization(_Scaled):
    def __init__(self, groups: int = 32, axis: int = -1, epsilon: float = 1e-3, **kwargs: Any) -> None:
        super().__init__(axis, epsilon, **kwargs)
        self.groups = groups

    def call(self, inputs: Any, mask: Any = None) -> Any:
        groups = self._sizes[0] if self.groups == -1 else self.groups
        if mask is not None:
            raise UnsupportedError("pangrad's GroupNormalization takes no mask.")
        return _group_norm(inputs, groups, self._axes[0], self.epsilon, self.gamma, self.beta)


class BatchNormalization(_Scaled):
    _frozen_means_inference = True  # false for 1.x's tf.layers
    _has_old_defaults = False  # in 1.x's Keras, a frozen one still uses the batch's statistics, but doesn't note them

    def __init__(
        self, axis: Any = -1, momentum: float = 0.99, epsilon: float = 1e-3, center: bool = True, scale: bool = True,
        beta_initializer: Any = "zeros", gamma_initializer: Any = "ones", moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones", *, fused: bool | None = None, renorm: bool = False,
        synchronized: bool = False, **kwargs: Any,
    ) -> None:  # fmt: skip
        if renorm or len(nest.flatten(axis)) != 1:
            raise UnsupportedError("pangrad's BatchNormalization has one `axis`, and no `renorm`.")
        super().__init__(axis, epsilon, center, scale, beta_initializer, gamma_initializer, **kwargs)
        self.momentum, self.fused = momentum, False if synchronized else fused
        self.synchronized = synchronized
        self.moving_mean_initializer = initializers.get(moving_mean_initializer)
        self.moving_variance_initializer = initializers.get(moving_variance_initializer)

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        add = functools.partial(
            self.add_weight, shape=self._sizes, trainable=False, aggregation=VariableAggregation.MEAN
        )
        self.moving_mean = add("moving_mean", initializer=self.moving_mean_initializer)
        self.moving_variance = add("moving_variance", initializer=self.moving_variance_initializer)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | ({"synchronized": True} if self.synchronized else {})

    def _by_batch(self, x: Any, others: tuple[int, ...], mask: Any) -> tuple[Any, Any, Any]:
        """The result, the mean and the variance. Masked steps count for neither."""
        if self.synchronized and replicas.gradient_weight.get() is not None and distributed.size() > 1:
            if mask is not None:
                raise UnsupportedError("pangrad's BatchNormalization can't be both `synchronized` and masked.")
            return _standardize_over_replicas(x, others, self._axes[0], self.epsilon, self.gamma, self.beta)
        if mask is None:
            return _standardize(x, others, self._axes, self.epsilon, self.gamma, self.beta)
        mean, variance = (tf.squeeze(each, others) for each in _weighted_moments(x, mask[..., None], others))
        sizes = [1 if axis in others else -1 for axis in range(self._rank)]
        spread = [each if each is None else tf.reshape(each, sizes) for each in (mean, variance, self.beta, self.gamma)]
        return nn.batch_normalization(x, *spread, self.epsilon), mean, variance

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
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
    supports_masking = True

    def __init__(self, axis: Any = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Any) -> Any:
        return nn.l2_normalize(inputs, self.axis)
