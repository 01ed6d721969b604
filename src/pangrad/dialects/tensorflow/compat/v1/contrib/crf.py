"""`tf.contrib.crf`: linear-chain conditional random fields, over scores of the shape (batch, time, tags)."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.nn._loops import swapped

__all__ = [
    "crf_binary_score", "crf_decode", "crf_log_likelihood", "crf_log_norm", "crf_multitag_sequence_score",
    "crf_sequence_score", "crf_unary_score", "viterbi_decode",
]  # fmt: skip


def _live(lengths: TensorLike, like: TensorLike, dtype: DTypeLike = tf.bool) -> Tensor:
    return tf.sequence_mask(lengths, tf.shape(like)[1], dtype)


@public
def crf_unary_score(tag_indices: TensorLike, sequence_lengths: TensorLike, inputs: TensorLike) -> Tensor:
    """The sum of the scores of each sequence's tags."""
    scores = tf.gather(inputs, tag_indices, batch_dims=2)
    return tf.reduce_sum(scores * _live(sequence_lengths, scores, scores.dtype), 1)


@public
def crf_binary_score(tag_indices: TensorLike, sequence_lengths: TensorLike, transition_params: TensorLike) -> Tensor:
    """The sum of the scores of each sequence's steps from tag to tag."""
    tags = tf.convert_to_tensor(tag_indices)
    scores = tf.gather_nd(transition_params, tf.stack([tags[:, :-1], tags[:, 1:]], -1))
    return tf.reduce_sum(scores * _live(sequence_lengths, tags, scores.dtype)[:, 1:], 1)


@public
def crf_sequence_score(
    inputs: TensorLike, tag_indices: TensorLike, sequence_lengths: TensorLike, transition_params: TensorLike
) -> Tensor:
    """The score of each sequence of tags."""
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def _forward(
    scores: TensorLike, lengths: TensorLike, transitions: TensorLike, combine: Callable[..., Tensor]
) -> Tensor:
    """For each time, sample and tag, the paths that end there, combined. Past its length, a sample stays as it is."""
    steps, live = swapped(scores), swapped(_live(lengths, scores))
    moves = live & (tf.range(tf.shape(steps)[0]) > 0)[:, None]

    def advance(reached: Tensor, step: tuple[Tensor, Tensor]) -> Tensor:
        return tf.where(step[1][:, None], step[0] + combine(reached[:, :, None] + transitions, 1), reached)

    return tf.scan(advance, (steps, moves), steps[0])


@public
def crf_log_norm(inputs: TensorLike, sequence_lengths: TensorLike, transition_params: TensorLike) -> Tensor:
    """The logarithm of the summed weights of all sequences of tags; 0 for an empty sample."""
    total = tf.reduce_logsumexp(_forward(inputs, sequence_lengths, transition_params, tf.reduce_logsumexp)[-1], 1)
    return tf.where(tf.greater(sequence_lengths, 0), total, tf.zeros_like(total))


@public
def crf_multitag_sequence_score(
    inputs: TensorLike, tag_bitmap: TensorLike, sequence_lengths: TensorLike, transition_params: TensorLike
) -> Tensor:
    """`crf_log_norm` over only those sequences whose tags `tag_bitmap` allows."""
    return crf_log_norm(tf.where(tag_bitmap, inputs, -np.inf), sequence_lengths, transition_params)


@public
def crf_log_likelihood(
    inputs: TensorLike,
    tag_indices: TensorLike,
    sequence_lengths: TensorLike,
    transition_params: TensorLike | None = None,
) -> tuple[Tensor, TensorLike]:
    """The log-probability of each sequence of tags, and the transitions: a new variable if none are given."""
    if transition_params is None:
        transition_params = v1.get_variable("transitions", [tf.convert_to_tensor(inputs).shape[2]] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


@public
def crf_decode(
    potentials: TensorLike, transition_params: TensorLike, sequence_length: TensorLike
) -> tuple[Tensor, Tensor]:
    """The likeliest tags of each sample, which are 0 past its length, and their score."""
    reached = _forward(potentials, sequence_length, transition_params, tf.reduce_max)
    times, arrivals = tf.range(tf.shape(reached)[0])[:, None], tf.transpose(transition_params)
    lengths = tf.maximum(tf.cast(sequence_length, tf.int32), 1)

    def back(later: Tensor, step: tuple[Tensor, Tensor]) -> Tensor:
        return tf.where(step[1], tf.argmax(step[0] + tf.gather(arrivals, later), 1, tf.int32), later)

    tags = tf.scan(back, (reached, times + 1 < lengths), tf.argmax(reached[-1], 1, tf.int32), reverse=True)
    return swapped(tf.where(times < lengths, tags, 0)), tf.reduce_max(reached[-1], 1)


@public
def viterbi_decode(score: np.ndarray, transition_params: np.ndarray) -> tuple[list[np.intp], np.floating]:
    """`crf_decode` for the array of one sample, outside any graph."""
    reached = list(itertools.accumulate(score, lambda best, step: step + np.max(best[:, None] + transition_params, 0)))
    tags = [np.argmax(reached[-1])]
    for best in reversed(reached[:-1]):
        tags.append(np.argmax(best + transition_params[:, tags[-1]]))
    return tags[::-1], np.max(reached[-1])


paths(__name__, {"python.ops.crf": ".crf"})
