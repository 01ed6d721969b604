"""The loss of `tf.contrib.seq2seq`."""

from __future__ import annotations

from collections.abc import Callable

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = ["sequence_loss"]


@public
def sequence_loss(
    logits: TensorLike, targets: TensorLike, weights: TensorLike, average_across_timesteps: bool = True,
    average_across_batch: bool = True, sum_over_timesteps: bool = False, sum_over_batch: bool = False,
    softmax_loss_function: Callable[..., Tensor] | None = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted cross-entropy of logits of the shape (batch, time, classes), averaged or summed as asked."""
    if (average_across_timesteps or average_across_batch) and (sum_over_timesteps or sum_over_batch):
        raise ValueError("sequence_loss either averages or sums. Turn off one of the two.")
    loss_of = softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits
    flat = tf.reshape(logits, [-1, tf.shape(logits)[2]])
    losses = tf.reshape(loss_of(labels=tf.reshape(targets, [-1]), logits=flat), tf.shape(targets)) * weights
    reduced = (average_across_batch or sum_over_batch, average_across_timesteps or sum_over_timesteps)
    axes = [axis for axis in (0, 1) if reduced[axis]]
    if not axes:
        return tf.identity(losses, name=name)
    counted = tf.cast(tf.not_equal(weights, 0), losses.dtype) if sum_over_batch or sum_over_timesteps else weights
    return tf.math.divide_no_nan(tf.reduce_sum(losses, axes), tf.reduce_sum(counted, axes), name=name)
