"""The models and losses of `tf.contrib.legacy_seq2seq`, on lists with a tensor for each step."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.scopes import Scope, variable_scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn import EmbeddingWrapper, OutputProjectionWrapper, static_rnn
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._linear import linear
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import Cell

__all__ = [
    "attention_decoder", "basic_rnn_seq2seq", "embedding_attention_decoder", "embedding_attention_seq2seq",
    "embedding_rnn_decoder", "embedding_rnn_seq2seq", "embedding_tied_rnn_seq2seq", "model_with_buckets", "rnn_decoder",
    "sequence_loss", "sequence_loss_by_example", "tied_rnn_seq2seq",
]  # fmt: skip

_Steps: TypeAlias = Sequence[TensorLike]
_Decoded: TypeAlias = tuple[list[Tensor], Nested]  # the outputs of all steps, and the last state
_Projection: TypeAlias = tuple[TensorLike, TensorLike] | None  # the weights and biases from an output to logits


@public
def rnn_decoder(
    decoder_inputs: Sequence[TensorLike], initial_state: Nested, cell: Cell,
    loop_function: Callable[..., Tensor] | None = None, scope: Scope | None = None,
) -> tuple[list[Tensor], Nested]:  # fmt: skip
    """Run a cell over the inputs, or with `loop_function` over what that makes of the previous output."""
    outputs: list[Tensor] = []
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
def basic_rnn_seq2seq(
    encoder_inputs: _Steps,
    decoder_inputs: _Steps,
    cell: Cell,
    dtype: DTypeLike = tf.float32,
    scope: Scope | None = None,
) -> _Decoded:
    """Encode with a copy of the cell, and decode from its last state."""
    with variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)
        return rnn_decoder(decoder_inputs, state, cell)


@public
def tied_rnn_seq2seq(
    encoder_inputs: _Steps, decoder_inputs: _Steps, cell: Cell, loop_function: Callable[..., Tensor] | None = None,
    dtype: DTypeLike = tf.float32, scope: Scope | None = None,
) -> _Decoded:  # fmt: skip
    """Encode and decode with the same weights."""
    with variable_scope("combined_tied_rnn_seq2seq") as own:
        _, state = static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope or "tied_rnn_seq2seq")
        own.reuse_variables()
        return rnn_decoder(decoder_inputs, state, cell, loop_function, scope or "tied_rnn_seq2seq")


def _embedded(
    table: Variable, ids: _Steps, output_projection: _Projection, feed_previous: bool, trains_table: bool
) -> tuple[list[Tensor], Callable[..., Tensor] | None]:
    """The inputs' vectors and, if the decoder is fed its own words, the loop function that does so."""

    def own_word(previous: Tensor, _time: int) -> Tensor:
        logits = previous if output_projection is None else v1.nn.xw_plus_b(previous, *output_projection)
        vectors = tf.nn.embedding_lookup(table, tf.argmax(logits, 1))
        return vectors if trains_table else tf.stop_gradient(vectors)

    return [tf.nn.embedding_lookup(table, x) for x in ids], own_word if feed_previous else None


def _either_way(feed_previous: TensorLike, decode: Callable[[bool, bool], _Decoded]) -> _Decoded:
    """`decode` takes whether the decoder is fed its own words, and whether those train the embedding."""
    if isinstance(feed_previous, bool):
        return decode(feed_previous, True)

    def branch(feeds: bool) -> _Decoded:
        with variable_scope(v1.get_variable_scope(), reuse=not feeds):
            return decode(feeds, False)

    return tf.cond(feed_previous, lambda: branch(True), lambda: branch(False))


def _with_logits(cell: Cell, symbols: int, output_projection: _Projection) -> Cell:
    return OutputProjectionWrapper(cell, symbols) if output_projection is None else cell


@public
def embedding_rnn_decoder(
    decoder_inputs: _Steps, initial_state: Nested, cell: Cell, num_symbols: int, embedding_size: int,
    output_projection: _Projection = None, feed_previous: bool = False, update_embedding_for_previous: bool = True,
    scope: Scope | None = None,
) -> _Decoded:  # fmt: skip
    """`rnn_decoder` for ids. With `feed_previous`, each later input is the likeliest word of the step before."""
    with variable_scope(scope or "embedding_rnn_decoder"):
        table = v1.get_variable("embedding", [num_symbols, embedding_size])
        inputs, loop = _embedded(table, decoder_inputs, output_projection, feed_previous, update_embedding_for_previous)
        return rnn_decoder(inputs, initial_state, cell, loop)


@public
def embedding_rnn_seq2seq(
    encoder_inputs: _Steps, decoder_inputs: _Steps, cell: Cell, num_encoder_symbols: int, num_decoder_symbols: int,
    embedding_size: int, output_projection: _Projection = None, feed_previous: TensorLike = False,
    dtype: DTypeLike | None = None, scope: Scope | None = None,
) -> _Decoded:  # fmt: skip
    """`basic_rnn_seq2seq` from ids to logits, or with an `output_projection` to what that takes."""
    with variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype) as own:
        encoder = EmbeddingWrapper(copy.deepcopy(cell), num_encoder_symbols, embedding_size)
        _, state = static_rnn(encoder, encoder_inputs, dtype=own.dtype)
        decoder = _with_logits(cell, num_decoder_symbols, output_projection)
        given = decoder_inputs, state, decoder, num_decoder_symbols, embedding_size, output_projection
        return _either_way(feed_previous, functools.partial(embedding_rnn_decoder, *given))


@public
def embedding_tied_rnn_seq2seq(
    encoder_inputs: _Steps, decoder_inputs: _Steps, cell: Cell, num_symbols: int, embedding_size: int,
    num_decoder_symbols: int | None = None, output_projection: _Projection = None, feed_previous: TensorLike = False,
    dtype: DTypeLike | None = None, scope: Scope | None = None,
) -> _Decoded:  # fmt: skip
    """`tied_rnn_seq2seq` from ids to logits, with one embedding for both sides."""
    with variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as own:
        table = v1.get_variable("embedding", [num_symbols, embedding_size])
        sources = [tf.nn.embedding_lookup(table, x) for x in encoder_inputs]
        cell = _with_logits(cell, num_decoder_symbols or num_symbols, output_projection)

        def decode(feeds: bool, trains_table: bool) -> _Decoded:
            inputs, loop = _embedded(table, decoder_inputs, output_projection, feeds, trains_table)
            return tied_rnn_seq2seq(sources, inputs, cell, loop, own.dtype)

        return _either_way(feed_previous, decode)


@public
def attention_decoder(
    decoder_inputs: _Steps, initial_state: Nested, attention_states: TensorLike, cell: Cell,
    output_size: int | None = None, num_heads: int = 1, loop_function: Callable[..., Tensor] | None = None,
    dtype: DTypeLike | None = None, scope: Scope | None = None, initial_state_attention: bool = False,
) -> _Decoded:  # fmt: skip
    """`rnn_decoder` that attends to `attention_states`, (batch, time, features), with its state as the query."""
    memory = tf.convert_to_tensor(attention_states)
    if not decoder_inputs or num_heads < 1 or (width := memory.shape.sizes[2]) is None:
        raise ValueError("An attention decoder needs an input, a head, and attention_states of a known width.")
    with variable_scope(scope or "attention_decoder", dtype=dtype) as own:
        heads = [
            (
                memory @ v1.get_variable(f"AttnW_{head}", [1, 1, width, width])[0, 0],
                v1.get_variable(f"AttnV_{head}", [width]),
            )
            for head in range(num_heads)
        ]

        def attend(state: Nested) -> Iterator[Tensor]:
            for head, (keys, v) in enumerate(heads):
                with variable_scope(f"Attention_{head}", reuse=v1.AUTO_REUSE if initial_state_attention else None):
                    scores = tf.reduce_sum(v * tf.tanh(keys + linear(state, width, True)[:, None]), 2)
                yield tf.reduce_sum(tf.nn.softmax(scores)[..., None] * memory, 1)

        outputs: list[Tensor] = []
        state = initial_state
        contexts = list(attend(state)) if initial_state_attention else [tf.zeros_like(memory[:, 0])] * num_heads
        for time, given in enumerate(decoder_inputs):
            inputs = tf.convert_to_tensor(given)
            if time:
                own.reuse_variables()
                inputs = inputs if loop_function is None else loop_function(outputs[-1], time)
            output, state = cell(linear([inputs, contexts], inputs.shape[1], True), state)
            contexts = list(attend(state))
            with variable_scope("AttnOutputProjection"):
                outputs.append(linear([output, contexts], output_size or cell.output_size, True))
    return outputs, state


@public
def embedding_attention_decoder(
    decoder_inputs: _Steps, initial_state: Nested, attention_states: TensorLike, cell: Cell, num_symbols: int,
    embedding_size: int, num_heads: int = 1, output_size: int | None = None, output_projection: _Projection = None,
    feed_previous: bool = False, update_embedding_for_previous: bool = True, dtype: DTypeLike | None = None,
    scope: Scope | None = None, initial_state_attention: bool = False,
) -> _Decoded:  # fmt: skip
    """`attention_decoder` for ids, which may be fed its own words."""
    with variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        table = v1.get_variable("embedding", [num_symbols, embedding_size])
        inputs, loop = _embedded(table, decoder_inputs, output_projection, feed_previous, update_embedding_for_previous)
        return attention_decoder(
            inputs, initial_state, attention_states, cell, output_size, num_heads, loop,
            initial_state_attention=initial_state_attention,
        )  # fmt: skip


@public
def embedding_attention_seq2seq(
    encoder_inputs: _Steps, decoder_inputs: _Steps, cell: Cell, num_encoder_symbols: int, num_decoder_symbols: int,
    embedding_size: int, num_heads: int = 1, output_projection: _Projection = None, feed_previous: TensorLike = False,
    dtype: DTypeLike | None = None, scope: Scope | None = None, initial_state_attention: bool = False,
) -> _Decoded:  # fmt: skip
    """`embedding_rnn_seq2seq` whose decoder attends to the encoder's outputs."""
    with variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype) as own:
        encoder = EmbeddingWrapper(copy.deepcopy(cell), num_encoder_symbols, embedding_size)
        encoded, state = static_rnn(encoder, encoder_inputs, dtype=own.dtype)
        decode = functools.partial(
            embedding_attention_decoder, decoder_inputs, state, tf.stack(encoded, 1),
            _with_logits(cell, num_decoder_symbols, output_projection), num_decoder_symbols, embedding_size, num_heads,
            None, output_projection, initial_state_attention=initial_state_attention,
        )  # fmt: skip
        return _either_way(feed_previous, decode)


@public
def model_with_buckets(
    encoder_inputs: _Steps, decoder_inputs: _Steps, targets: _Steps, weights: _Steps,
    buckets: Sequence[tuple[int, int]], seq2seq: Callable[..., _Decoded],
    softmax_loss_function: Callable[..., Tensor] | None = None, per_example_loss: bool = False, name: str | None = None,
) -> tuple[list[list[Tensor]], list[Tensor]]:  # fmt: skip
    """The outputs and the loss of one model for each pair of lengths in `buckets`."""
    if len(encoder_inputs) < buckets[-1][0] or min(map(len, (targets, weights))) < buckets[-1][1]:
        raise ValueError(f"The inputs, targets and weights must be at least as long as the last bucket, {buckets[-1]}.")
    outputs, losses, loss_of = [], [], sequence_loss_by_example if per_example_loss else sequence_loss
    for place, (sources, steps) in enumerate(buckets):
        with variable_scope(v1.get_variable_scope(), reuse=place > 0):
            outputs.append(seq2seq(encoder_inputs[:sources], decoder_inputs[:steps])[0])
            losses.append(
                loss_of(outputs[-1], targets[:steps], weights[:steps], softmax_loss_function=softmax_loss_function)
            )
    return outputs, losses


@public
def sequence_loss_by_example(
    logits: Sequence[TensorLike], targets: Sequence[TensorLike], weights: Sequence[TensorLike],
    average_across_timesteps: bool = True, softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted cross-entropy of each sequence."""

    def sparse_loss(labels: TensorLike, logits: TensorLike) -> Tensor:
        return tf.nn.sparse_softmax_cross_entropy_with_logits(tf.reshape(labels, [-1]), logits)

    loss_of, steps = softmax_loss_function or sparse_loss, zip(logits, targets, weights, strict=True)
    total = tf.add_n([loss_of(labels=target, logits=logit) * weight for logit, target, weight in steps])
    return total / (tf.add_n(weights) + 1e-12) if average_across_timesteps else total


@public
def sequence_loss(
    logits: Sequence[TensorLike], targets: Sequence[TensorLike], weights: Sequence[TensorLike],
    average_across_timesteps: bool = True, average_across_batch: bool = True,
    softmax_loss_function: Callable[..., Tensor] | None = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted cross-entropy of a batch of sequences."""
    losses = sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
    return (tf.reduce_mean if average_across_batch else tf.reduce_sum)(losses, name=name)


paths(__name__, {"python.ops.seq2seq": ".legacy_seq2seq"})
