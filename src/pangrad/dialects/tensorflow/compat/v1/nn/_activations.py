"""Activations, normalization and lookups, with the arguments of 1.x."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Input, Ints, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import name_scope
from pangrad.dialects.tensorflow.compat.v1._spellings import either


@public
def softmax(logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None) -> Tensor:
    """Probabilities from logits, along the last axis by default."""
    return tf.nn.softmax(logits, either(axis=axis, dim=dim), name=name)


@public
def log_softmax(logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None) -> Tensor:
    """The logarithm of `softmax`, without its rounding errors."""
    return tf.nn.log_softmax(logits, either(axis=axis, dim=dim), name=name)


@public
def l2_normalize(
    x: TensorLike, axis: Ints | None = None, epsilon: float = 1e-12, name: str | None = None, dim: Ints | None = None
) -> Tensor:
    """Scale the vectors along the axes to the length 1."""
    return tf.nn.l2_normalize(x, either(axis=axis, dim=dim), epsilon, name=name)


@public
def moments(
    x: TensorLike, axes: Ints, shift: TensorLike | None = None, name: str | None = None, keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The mean and the variance along the axes."""
    keeps = either(False, keepdims=keepdims, keep_dims=keep_dims)
    with name_scope(name, "moments"):  # a checkpoint has their moving averages under these names
        mean, variance = tf.nn.moments(x, axes, shift, keeps)
        return tf.identity(mean, "mean" if keeps else "Squeeze"), tf.identity(
            variance, "variance" if keeps else "Squeeze"
        )


@public(hints=("validate_indices",))
def embedding_lookup(
    params: TensorLike, ids: TensorLike, partition_strategy: str = "mod", name: str | None = None,
    validate_indices: bool = True, max_norm: float | None = None,
) -> Tensor:  # fmt: skip
    """The rows of a table for these ids, each shortened to at most `max_norm`.

    A table may be a list of shards, which take rows in turn ("mod") or in blocks ("div").
    """
    if partition_strategy not in ("mod", "div"):
        raise ValueError(f"Unrecognized partition strategy: {partition_strategy}")
    if isinstance(params, list | tuple) and len(params) > 1 and hasattr(params[0], "dtype"):
        if partition_strategy == "mod":
            sizes = tf.stack([tf.shape(shard, tf.int64)[0] for shard in params])
            ids = tf.cast(ids, tf.int64)
            ids = tf.gather(tf.cumsum(sizes, exclusive=True), ids % len(params)) + ids // len(params)
        params = tf.concat(params, 0)
    return tf.nn.embedding_lookup(params, ids, max_norm, name=name)


@public
def batch_norm_with_global_normalization(
    t: TensorLike | None = None, m: TensorLike | None = None, v: TensorLike | None = None,
    beta: TensorLike | None = None, gamma: TensorLike | None = None, variance_epsilon: float | Any = None,
    scale_after_normalization: bool | None = None, name: str | None = None, input: TensorLike | None = None,
    mean: TensorLike | None = None, variance: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """The oldest spelling of `batch_normalization`."""
    given = either(t=t, input=input), either(m=m, mean=mean), either(v=v, variance=variance)
    return tf.nn.batch_normalization(*given, beta, gamma if scale_after_normalization else None, variance_epsilon, name)


@public
def dropout(
    x: Input, keep_prob: Input = None, noise_shape: Sizes | None = None, seed: int | None = None,
    name: str | None = None, rate: Input | None = None,
) -> Tensor:  # fmt: skip
    """Keep each value with the chance `keep_prob`, scaled up to keep the mean, and make the others zero."""
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout needs either `keep_prob` or `rate`.")
    return tf.nn.dropout(x, 1.0 - keep_prob if rate is None else rate, noise_shape, seed, name=name)


@public
def xw_plus_b(x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None) -> Tensor:
    """`x @ weights + biases`."""
    return tf.nn.bias_add(tf.matmul(x, weights), biases, name=name or "xw_plus_b")


@public
def relu_layer(x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None) -> Tensor:
    """`relu(x @ weights + biases)`."""
    return tf.nn.relu(xw_plus_b(x, weights, biases), name=name or "relu_layer")


@public
def crelu(features: TensorLike, name: str | None = None, axis: int = -1) -> Tensor:
    """The positive and the negative parts of the features, side by side."""
    return tf.nn.crelu(features, axis, name)


@public
def fused_batch_norm(
    x: Input, scale: Input, offset: Input, mean: Input = None, variance: Input = None,
    epsilon: float = 0.001, data_format: str = "NHWC", is_training: bool = True, name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
    """Normalized pictures, with the mean and the variance. While training, that is the unbiased variance."""
    axes, sizes = ([0, 1, 2], [-1]) if data_format == "NHWC" else ([0, 2, 3], [-1, 1, 1])
    if is_training:
        mean, variance = tf.nn.moments(x, axes)
    center, spread, offset, scale = (tf.reshape(each, sizes) for each in (mean, variance, offset, scale))
    y = tf.nn.batch_normalization(x, center, spread, offset, scale, max(epsilon, 1.001e-5), name)
    count = tf.cast(tf.size(x) // tf.size(mean), y.dtype)
    return y, mean, variance * count / tf.maximum(count - 1, 1.0) if is_training else variance
