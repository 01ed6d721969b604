"""The decoder and losses of `tf.contrib.legacy_seq2seq`, on lists with a tensor for each step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Scope, variable_scope

__all__ = ["rnn_decoder", "sequence_loss", "sequence_loss_by_example"]


@public
def rnn_decoder(
    decoder_inputs: Sequence[TensorLike], initial_state: Nested, cell: Any,
    loop_function: Callable[..., Any] | None = None, scope: Scope | None = None,
) -> tuple[list[Any], Any]:  # fmt: skip
    """Run a cell over the inputs, or with `loop_function` over what that makes of the previous output."""
    outputs: list[Any] = []
    state = initial_state
    with variable_scope(scope or "rnn_decoder") as own:
        for time, inputs in enumerate(decoder_inputs):
            if time:
                own.reuse_variables()
                inputs = inputs if loop_function is None else loop_function(outputs[-1], time)
            output, state = cell(inputs, state)
            outputs.append(output)
    return outputs, state


@public
def sequence_loss_by_example(
    logits: Sequence[TensorLike], targets: Sequence[TensorLike], weights: Sequence[TensorLike],
    average_across_timesteps: bool = True, softmax_loss_function: Callable[..., Any] | None = None,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted cross-entropy of each sequence."""

    def sparse_loss(labels: TensorLike, logits: TensorLike) -> Any:
        return tf.nn.sparse_softmax_cross_entropy_with_logits(tf.reshape(labels, [-1]), logits)

    loss_of, steps = softmax_loss_function or sparse_loss, zip(logits, targets, weights, strict=True)
    total = tf.add_n([loss_of(labels=target, logits=logit) * weight for logit, target, weight in steps])
    return total / (tf.add_n(weights) + 1e-12) if average_across_timesteps else total


@public
def sequence_loss(
    logits: Sequence[TensorLike], targets: Sequence[TensorLike], weights: Sequence[TensorLike],
    average_across_timesteps: bool = True, average_across_batch: bool = True,
    softmax_loss_function: Callable[..., Any] | None = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted cross-entropy of a batch of sequences."""
    losses = sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
    return (tf.reduce_mean if average_across_batch else tf.reduce_sum)(losses, name=name)
