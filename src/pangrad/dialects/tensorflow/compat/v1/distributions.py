"""`tf.distributions`: the three that policies and variational models commonly use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad import ops, probability
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.op import AlikeList, Input, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = ["Bernoulli", "Categorical", "Normal", "kl_divergence"]


def _formulas(family: str, parameters: Sequence[Input]) -> probability.Distribution[Input]:
    if family == "Normal":
        return probability.Normal(*ops.broadcast_arrays(*parameters))
    if family == "Bernoulli":
        return probability.Bernoulli(logits=parameters[0])
    return probability.Categorical.of_scores(parameters[0])


@op("DistributionLogProb")
def _log_prob(family: str, parameters: AlikeList, value: Input, name: str | None = None) -> Tensor:
    return _formulas(family, parameters).log_density(value)


def _batch_spec(logits: Tensor, value: Tensor) -> TensorSpec:
    batch, given = logits.shape[:-1].sizes, value.shape.sizes
    return TensorSpec(None if batch is None or given is None else broadcast_shapes(batch, given), logits.dtype)


@op("CategoricalLogProb", result=_batch_spec)
def _class_log_prob(logits: Input, value: Input, name: str | None = None) -> Tensor:
    return _formulas("Categorical", [logits]).log_density(value)


@op("DistributionEntropy")
def _entropy(family: str, parameters: AlikeList, name: str | None = None) -> Tensor:
    return _formulas(family, parameters).entropy()


@op("KullbackLeibler")
def _divergence(family: str, first: AlikeList, second: AlikeList, name: str | None = None) -> Tensor:
    return probability.kl_divergence(_formulas(family, first), _formulas(family, second))


def _checked(x: Tensor, condition: Tensor, message: str) -> Tensor:
    with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(condition), [message])]):
        return tf.identity(x)


def _given_probs(logits: TensorLike | None, probs: TensorLike | None, validate: bool) -> Tensor | None:
    if (logits is None) == (probs is None):
        raise ValueError("Must pass probs or logits, but not both.")
    if probs is None:
        return None
    probs = tf.convert_to_tensor(probs)
    return _checked(probs, (probs >= 0) & (probs <= 1), "probs must be from 0 to 1.") if validate else probs


def _drawn_shape(sample_shape: int | Sequence[int] | Tensor, batch: Tensor) -> Tensor:
    if isinstance(sample_shape, list | tuple) and not sample_shape:
        return tf.shape(batch)
    return tf.concat([tf.reshape(tf.cast(sample_shape, tf.int32), [-1]), tf.shape(batch)], 0)


class _Distribution:
    _family: str
    _parameters: list[Tensor]

    def log_prob(self, value: TensorLike, name: str = "log_prob") -> Tensor:
        """The logarithm of the density at `value`, or of its probability if values are discrete."""
        dtype = self._parameters[0].dtype
        return _log_prob(self._family, self._parameters, tf.cast(tf.convert_to_tensor(value, None, dtype), dtype), name)

    def prob(self, value: TensorLike, name: str = "prob") -> Tensor:
        """The density at `value`, or its probability."""
        return tf.exp(self.log_prob(value), name=name)

    def entropy(self, name: str = "entropy") -> Tensor:
        """The entropy of each distribution in the batch, in nats."""
        return _entropy(self._family, self._parameters, name)

    def kl_divergence(self, other: _Distribution, name: str | None = "kl_divergence") -> Tensor:
        """The Kullback-Leibler divergence from this distribution to another of its kind."""
        if self._family != other._family:
            raise NotImplementedError("kl_divergence needs two distributions of one kind.")
        return _divergence(self._family, self._parameters, other._parameters, name)


class Normal(_Distribution):
    """The bell curve with mean `loc` and standard deviation `scale`."""

    _family = "Normal"

    @hints("allow_nan_stats")
    def __init__(
        self, loc: TensorLike, scale: TensorLike, validate_args: bool = False, allow_nan_stats: bool = True,
        name: str = "Normal",
    ) -> None:  # fmt: skip
        self.loc = tf.convert_to_tensor(loc)
        self.scale = tf.convert_to_tensor(scale, self.loc.dtype)
        if validate_args:
            self.scale = _checked(self.scale, self.scale > 0, "scale must be positive.")
        self._parameters = [self.loc, self.scale]

    def mean(self, name: str = "mean") -> Tensor:
        """`loc`, for each distribution in the batch."""
        return tf.multiply(self.loc, tf.ones_like(self.scale), name=name)

    def stddev(self, name: str = "stddev") -> Tensor:
        """`scale`, for each distribution in the batch."""
        return tf.multiply(self.scale, tf.ones_like(self.loc), name=name)

    def sample(
        self, sample_shape: int | Sequence[int] | Tensor = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        """Draws through which gradients reach the parameters."""
        noise = tf.random.normal(_drawn_shape(sample_shape, self.mean()), dtype=self.loc.dtype, seed=seed)
        return tf.add(self.loc, self.scale * noise, name=name)


class Categorical(_Distribution):
    """The index of a class, drawn by `logits` or `probs` along the last axis."""

    _family = "Categorical"

    @hints("allow_nan_stats")
    def __init__(
        self, logits: Any = None, probs: Any = None, dtype: DType = tf.int32, validate_args: bool = False,
        allow_nan_stats: bool = True, name: str = "Categorical",
    ) -> None:  # fmt: skip
        probs = _given_probs(logits, probs, validate_args)
        self.logits = tf.convert_to_tensor(logits) if probs is None else tf.math.log(probs)
        self.probs, self.dtype = tf.nn.softmax(self.logits) if probs is None else probs, dtype
        self._parameters = [self.logits]

    def sample(
        self, sample_shape: int | Sequence[int] | Tensor = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        """Classes of shape `sample_shape`, for each distribution in the batch."""
        rows = tf.reshape(self.logits, [-1, tf.shape(self.logits)[-1]])
        drawn = tf.random.categorical(rows, tf.reduce_prod(tf.cast(sample_shape, tf.int32)), self.dtype, seed)
        return tf.reshape(tf.transpose(drawn), _drawn_shape(sample_shape, self.logits[..., 0]), name=name)

    def log_prob(self, value: TensorLike, name: str = "log_prob") -> Tensor:
        return _class_log_prob(self.logits, tf.convert_to_tensor(value), name)


class Bernoulli(_Distribution):
    """1 with the log-odds `logits`, or with the probability `probs`, and else 0."""

    _family = "Bernoulli"

    @hints("allow_nan_stats")
    def __init__(
        self, logits: Any = None, probs: Any = None, dtype: DType = tf.int32, validate_args: bool = False,
        allow_nan_stats: bool = True, name: str = "Bernoulli",
    ) -> None:  # fmt: skip
        probs = _given_probs(logits, probs, validate_args)
        self.logits = tf.convert_to_tensor(logits) if probs is None else tf.math.log(probs / (1 - probs))
        self.probs, self.dtype = tf.sigmoid(self.logits) if probs is None else probs, dtype
        self._parameters = [self.logits]

    def sample(
        self, sample_shape: int | Sequence[int] | Tensor = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        """Zeros and ones of shape `sample_shape`, for each distribution in the batch."""
        noise = tf.random.uniform(_drawn_shape(sample_shape, self.probs), dtype=self.probs.dtype, seed=seed)
        return tf.cast(noise < self.probs, self.dtype, name=name)


@public
def kl_divergence(
    distribution_a: _Distribution, distribution_b: _Distribution, allow_nan_stats: bool = True, name: str | None = None
) -> Tensor:
    """The Kullback-Leibler divergence from one distribution to another. NaN is an error without `allow_nan_stats`."""
    result = distribution_a.kl_divergence(distribution_b, name)
    return result if allow_nan_stats else _checked(result, ~tf.math.is_nan(result), "The KL divergence is NaN.")
