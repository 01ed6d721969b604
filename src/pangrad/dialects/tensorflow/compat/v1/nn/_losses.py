"""The losses of `tf.nn`, with the arguments of 1.x."""

from __future__ import annotations

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1._spellings import either


@public
def softmax_cross_entropy_with_logits(
    *, labels: TensorLike, logits: TensorLike, dim: int = -1, name: str | None = None, axis: int | None = None
) -> Tensor:
    """The cross-entropy of each row of logits. Unlike the second version, it passes no gradient to the labels."""
    logits = tf.convert_to_tensor(logits)
    labels = tf.stop_gradient(tf.cast(labels, logits.dtype))
    return tf.nn.softmax_cross_entropy_with_logits(labels, logits, dim if axis is None else axis, name=name)


@public
def softmax_cross_entropy_with_logits_v2(
    labels: TensorLike, logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None
) -> Tensor:
    """The cross-entropy of each row of logits against its row of probabilities."""
    return tf.nn.softmax_cross_entropy_with_logits(labels, logits, either(-1, axis=axis, dim=dim), name=name)


@public
def weighted_cross_entropy_with_logits(
    labels: TensorLike | None = None, logits: TensorLike | None = None, pos_weight: TensorLike | None = None,
    name: str | None = None, targets: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """The sigmoid cross-entropy, in which positives count `pos_weight` times."""
    return tf.nn.weighted_cross_entropy_with_logits(
        either(labels=labels, targets=targets), logits, pos_weight, name=name
    )


@public
def in_top_k(predictions: TensorLike, targets: TensorLike, k: int, name: str | None = None) -> Tensor:
    """Whether each target is among the `k` best predictions of its row."""
    return tf.nn.in_top_k(targets, predictions, k, name=name)


@public(hints=("partition_strategy",))
def nce_loss(
    weights: TensorLike, biases: TensorLike, labels: TensorLike, inputs: TensorLike, num_sampled: int, num_classes: int,
    num_true: int = 1, sampled_values: Nested = None, remove_accidental_hits: bool = False,
    partition_strategy: str = "mod", name: str = "nce_loss",
) -> Tensor:  # fmt: skip
    """The loss of telling each true class from `num_sampled` random ones."""
    sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits
    return tf.nn.nce_loss(weights, biases, labels, inputs, *sampling, name=name)


@public(hints=("partition_strategy",))
def sampled_softmax_loss(
    weights: TensorLike, biases: TensorLike, labels: TensorLike, inputs: TensorLike, num_sampled: int, num_classes: int,
    num_true: int = 1, sampled_values: Nested = None, remove_accidental_hits: bool = True,
    partition_strategy: str = "mod", name: str = "sampled_softmax_loss", seed: int | None = None,
) -> Tensor:  # fmt: skip
    """The softmax cross-entropy over the true classes and `num_sampled` random ones only."""
    sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits
    return tf.nn.sampled_softmax_loss(weights, biases, labels, inputs, *sampling, seed=seed, name=name)
