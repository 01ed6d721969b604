"""The losses of `tf.nn`, with the arguments of 1.x."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1._spellings import either
from pangrad.dialects.tensorflow.sparse._sequences import beam_search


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


@public
def ctc_loss(
    labels: tf.SparseTensor, inputs: TensorLike | None = None, sequence_length: TensorLike | Any = None,
    preprocess_collapse_repeated: bool = False, ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False, time_major: bool = True, logits: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """For each sequence, the negative logarithm of the chance of its labels. The last class is the blank."""
    if preprocess_collapse_repeated or not ctc_merge_repeated:
        raise UnsupportedError("pangrad's ctc_loss takes the labels as they are, and merges repeated outputs.")
    losses = tf.nn.ctc_loss(
        labels, either(inputs=inputs, logits=logits), None, sequence_length, time_major, blank_index=-1
    )
    return (
        tf.where(tf.math.is_inf(losses), tf.zeros_like(losses), losses) if ignore_longer_outputs_than_inputs else losses
    )


@public
def ctc_beam_search_decoder(
    inputs: TensorLike, sequence_length: TensorLike, beam_width: int = 100, top_paths: int = 1,
    merge_repeated: bool = True,
) -> tuple[list[tf.SparseTensor], Tensor]:  # fmt: skip
    """The likeliest label sequences, and their log-probabilities. With `merge_repeated`, equal neighbours are one."""
    return beam_search(inputs, sequence_length, beam_width, top_paths, merge_repeated)
