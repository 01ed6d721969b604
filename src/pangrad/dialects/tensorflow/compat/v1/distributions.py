"""`tf.distributions`: the three that policies and variational models commonly use."""

from __future__ import annotations

import math
from typing import Any

import pangrad.dialects.tensorflow as tf

__all__ = ["Bernoulli", "Categorical", "Normal", "kl_divergence"]

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


class _Distribution:
    def log_prob(self, value: Any) -> Any:
        raise NotImplementedError

    def prob(self, value: Any) -> Any:
        return tf.exp(self.log_prob(value))


def _drawn_shape(sample_shape: Any, batch: Any) -> Any:
    if isinstance(sample_shape, list | tuple) and not sample_shape:
        return tf.shape(batch)
    return tf.concat([tf.reshape(tf.cast(sample_shape, tf.int32), [-1]), tf.shape(batch)], 0)


def _require_one(logits: Any, probs: Any) -> None:
    if (logits is None) == (probs is None):
        raise ValueError("Must pass probs or logits, but not both.")


class Normal(_Distribution):
    def __init__(self, loc: Any, scale: Any, *, name: str = "Normal") -> None:
        self.loc = tf.convert_to_tensor(loc)
        self.scale = tf.convert_to_tensor(scale, self.loc.dtype)

    def mean(self) -> Any:
        return self.loc * tf.ones_like(self.scale)

    def stddev(self) -> Any:
        return self.scale * tf.ones_like(self.loc)

    def sample(self, sample_shape: Any = (), seed: Any = None) -> Any:
        noise = tf.random.normal(_drawn_shape(sample_shape, self.mean()), dtype=self.loc.dtype, seed=seed)
        return self.loc + self.scale * noise

    def log_prob(self, value: Any) -> Any:
        return -0.5 * tf.square((value - self.loc) / self.scale) - tf.math.log(self.scale) - _LOG_ROOT_TWO_PI

    def entropy(self) -> Any:
        return 0.5 + _LOG_ROOT_TWO_PI + tf.math.log(self.stddev())

    def kl_divergence(self, other: Normal) -> Any:
        ratio = tf.square(self.scale / other.scale)
        return 0.5 * (tf.square((self.loc - other.loc) / other.scale) + ratio - 1 - tf.math.log(ratio))


class Categorical(_Distribution):
    def __init__(
        self, logits: Any = None, probs: Any = None, dtype: Any = tf.int32, *, name: str = "Categorical"
    ) -> None:
        _require_one(logits, probs)
        self.logits = tf.math.log(probs) if logits is None else tf.convert_to_tensor(logits)
        self.probs, self.dtype = tf.nn.softmax(self.logits) if probs is None else tf.convert_to_tensor(probs), dtype

    def sample(self, sample_shape: Any = (), seed: Any = None) -> Any:
        rows = tf.reshape(self.logits, [-1, tf.shape(self.logits)[-1]])
        drawn = tf.random.categorical(rows, tf.reduce_prod(tf.cast(sample_shape, tf.int32)), self.dtype, seed)
        return tf.reshape(tf.transpose(drawn), _drawn_shape(sample_shape, self.logits[..., 0]))

    def log_prob(self, value: Any) -> Any:
        count = tf.shape(self.logits)[-1]
        known = tf.gather(tf.range(count), tf.cast(value, tf.int32))  # or an error
        chosen = tf.one_hot(known, count, dtype=self.logits.dtype)
        return tf.reduce_sum(tf.math.multiply_no_nan(tf.nn.log_softmax(self.logits), chosen), -1)

    def entropy(self) -> Any:
        return -tf.reduce_sum(tf.math.multiply_no_nan(tf.nn.log_softmax(self.logits), self.probs), -1)

    def kl_divergence(self, other: Categorical) -> Any:
        gaps = tf.nn.log_softmax(self.logits) - tf.nn.log_softmax(other.logits)
        return tf.reduce_sum(tf.nn.softmax(self.logits) * gaps, -1)


class Bernoulli(_Distribution):
    def __init__(
        self, logits: Any = None, probs: Any = None, dtype: Any = tf.int32, *, name: str = "Bernoulli"
    ) -> None:
        _require_one(logits, probs)
        self.probs, self.dtype = tf.sigmoid(logits) if probs is None else tf.convert_to_tensor(probs), dtype
        self.logits = tf.math.log(self.probs / (1 - self.probs)) if logits is None else tf.convert_to_tensor(logits)

    def sample(self, sample_shape: Any = (), seed: Any = None) -> Any:
        noise = tf.random.uniform(_drawn_shape(sample_shape, self.probs), dtype=self.probs.dtype, seed=seed)
        return tf.cast(noise < self.probs, self.dtype)

    def log_prob(self, value: Any) -> Any:
        value = tf.cast(value, self.logits.dtype)
        return value * tf.math.log_sigmoid(self.logits) + (1 - value) * tf.math.log_sigmoid(-self.logits)

    def entropy(self) -> Any:
        return -self.log_prob(self.probs)

    def kl_divergence(self, other: Bernoulli) -> Any:
        return self.log_prob(self.probs) - other.log_prob(self.probs)


def kl_divergence(distribution_a: Any, distribution_b: Any) -> Any:
    if type(distribution_a) is not type(distribution_b):
        raise NotImplementedError("kl_divergence needs two distributions of one kind.")
    return distribution_a.kl_divergence(distribution_b)
