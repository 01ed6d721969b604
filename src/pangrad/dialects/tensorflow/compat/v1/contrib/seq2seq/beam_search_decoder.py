"""Beam search. Inside it, each tensor has an axis of beams after that of the batch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.attention_wrapper import AttentionWrapperState
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.decoder import Decoder
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.helper import Embedding, embedder, tokens
from pangrad.dialects.tensorflow.compat.v1.nn._loops import is_dense, size_along
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import Cell

__all__ = [
    "BeamSearchDecoder", "BeamSearchDecoderOutput", "BeamSearchDecoderState", "FinalBeamSearchDecoderOutput",
    "gather_tree", "tile_batch",
]  # fmt: skip


class BeamSearchDecoderState(NamedTuple):
    """What a search keeps of each beam."""

    cell_state: Nested
    log_probs: Nested
    finished: Nested
    lengths: Nested
    accumulated_attention_probs: Nested


class BeamSearchDecoderOutput(NamedTuple):
    """For each step and beam: its score, its last id, and the beam of the step before that it continues."""

    scores: Nested
    predicted_ids: Nested
    parent_ids: Nested


class FinalBeamSearchDecoderOutput(NamedTuple):
    """The ids of the whole beams, the best first, and the steps by which they were found."""

    predicted_ids: Nested
    beam_search_decoder_output: Nested


@public
def tile_batch(t: Nested, multiplier: TensorLike, name: str | None = None) -> Nested:
    """Each sample `multiplier` times in a row, in each tensor of a structure."""
    return nest.map_structure(lambda x: tf.repeat(x, multiplier, 0), t)


def _of_beams(x: Tensor, beams: Tensor) -> Tensor:
    return tf.gather(x, beams, batch_dims=1)


def _ancestors(parent_ids: Tensor, lengths: TensorLike) -> Tensor:
    """For each step, the beam that each last one had then. Steps past a sample's length leave them as they are."""
    live = tf.range(tf.shape(parent_ids)[0])[:, None, None] < tf.cast(lengths, tf.int32)[:, None]
    own = tf.broadcast_to(tf.range(size_along(parent_ids, 2)), tf.shape(parent_ids))
    later = tf.concat([tf.where(live, parent_ids, own)[1:], own[:1]], 0)
    return tf.scan(lambda beams, parents: _of_beams(parents, beams), later, later[-1], reverse=True)


@public
def gather_tree(
    step_ids: TensorLike, parent_ids: TensorLike, max_sequence_lengths: TensorLike, end_token: TensorLike,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The ids of whole beams, from each step's ids and parents, all (time, batch, beam), padded with `end_token`."""
    ids = tf.gather(step_ids, _ancestors(tf.convert_to_tensor(parent_ids), max_sequence_lengths), batch_dims=2)
    ended = tf.cumsum(tf.cast(tf.equal(ids, end_token), tf.int32), exclusive=True) > 0
    past = tf.range(tf.shape(ids)[0])[:, None, None] >= tf.cast(max_sequence_lengths, tf.int32)[:, None]
    return tf.where(ended | past, tf.cast(end_token, ids.dtype), ids, name=name)


def _batched(function: Callable[[Tensor], Tensor], structure: Nested) -> Nested:
    """Scalars and TensorArrays belong to no sample."""
    return nest.map_structure(lambda x: function(x) if is_dense(x) and x.shape.rank else x, structure)


def _sizes_from(x: Tensor, axis: int) -> list[TensorLike]:
    return [size_along(x, each) for each in range(axis, x.shape.rank)]


def _attention_in(state: Nested) -> Tensor:
    """The mean alignments of all attention wrappers."""
    wrappers = [state] if isinstance(state, AttentionWrapperState) else state if isinstance(state, tuple) else []
    found = [nest.flatten(x.alignments) for x in wrappers if isinstance(x, AttentionWrapperState)]
    if not found:
        raise ValueError("coverage_penalty_weight must be 0.0 if no cell is attentional.")
    return tf.add_n([tf.add_n(each) / len(each) for each in found]) / len(found)


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_width` likeliest sequences of each sample.

    `initial_state`, and the memory of any attention, must have been repeated with `tile_batch`.
    """

    tracks_own_finished = True

    def __init__(
        self, cell: Cell, embedding: Embedding, start_tokens: TensorLike, end_token: TensorLike, initial_state: Nested,
        beam_width: int, output_layer: TensorFunction | None = None, length_penalty_weight: TensorLike = 0.0,
        coverage_penalty_weight: float = 0.0, reorder_tensor_arrays: bool = True,
    ) -> None:  # fmt: skip
        self._cell, self._embedding_fn, self._output_layer = cell, embedder(embedding), output_layer or tf.identity
        self._start_tokens, self._end_token = tokens(start_tokens, end_token)
        self._beam_width, self._batch_size = beam_width, tf.size(self._start_tokens)
        self._length_penalty_weight, self._coverage_penalty_weight = length_penalty_weight, coverage_penalty_weight
        self._reorder_tensor_arrays, self._initial_cell_state = (
            reorder_tensor_arrays,
            _batched(self._split, initial_state),
        )

    batch_size = property(lambda self: self._batch_size)

    def _split(self, x: Tensor) -> Tensor:
        return tf.reshape(x, [self._batch_size, self._beam_width, *_sizes_from(x, 1)])

    def _merged(self, x: Tensor) -> Tensor:
        return tf.reshape(x, [self._batch_size * self._beam_width, *_sizes_from(x, 2)])

    def initialize(self, name: str | None = None) -> Nested:
        """All beams but the first start as hopeless, or they would all find the same."""
        ids, cell_state = tf.tile(self._start_tokens[:, None], [1, self._beam_width]), self._initial_cell_state
        finished = tf.zeros_like(ids) + tf.range(self._beam_width) > 0
        log_probs = tf.cast(tf.where(finished, -np.inf, 0.0), nest.flatten(cell_state)[0].dtype)
        covered = _attention_in(cell_state) if self._coverage_penalty_weight else ()
        state = BeamSearchDecoderState(cell_state, log_probs, finished, tf.zeros_like(ids, tf.int64), covered)
        return finished, self._embedding_fn(ids), state

    @hints("time")
    def step(self, time: Tensor, inputs: Nested, state: BeamSearchDecoderState, name: str | None = None) -> Nested:
        outputs, cell_state = _batched(self._split, self._cell(*_batched(self._merged, (inputs, state.cell_state))))
        steps = tf.nn.log_softmax(self._output_layer(outputs))
        words, dtype, stopped = size_along(steps, 2), steps.dtype, state.finished[..., None]
        is_end = tf.equal(tf.range(words), self._end_token)
        only_end = tf.where(is_end, tf.zeros((), dtype), dtype.min)
        log_probs = state.log_probs[..., None] + tf.where(stopped, only_end, steps)
        lengths = state.lengths[..., None] + tf.cast(~stopped & ~is_end, tf.int64)
        scores = log_probs / ((5 + tf.cast(lengths, dtype)) / 6) ** tf.cast(self._length_penalty_weight, dtype)
        covered = state.accumulated_attention_probs
        if self._coverage_penalty_weight:
            covered += _attention_in(cell_state) * tf.cast(~stopped, dtype)
            shortfall = tf.math.log(tf.where(covered > 0, tf.minimum(covered, 1), 1))
            scores += self._coverage_penalty_weight * tf.reduce_sum(shortfall, 2, True) * tf.cast(stopped, dtype)

        flat = [self._batch_size, self._beam_width * words]
        scores, best = tf.nn.top_k(tf.reshape(scores, flat), self._beam_width)
        ids, parents = best % words, best // words
        kept = _batched(lambda x: _of_beams(x, parents), (cell_state, state.finished, state.lengths, covered))
        cell_state, was_finished, lengths, covered = kept
        finished, lengths = was_finished | tf.equal(ids, self._end_token), lengths + tf.cast(~was_finished, tf.int64)
        state = BeamSearchDecoderState(
            cell_state, _of_beams(tf.reshape(log_probs, flat), best), finished, lengths, covered
        )
        return BeamSearchDecoderOutput(scores, ids, parents), state, self._embedding_fn(ids), finished

    def finalize(self, outputs: Nested, final_state: Nested, sequence_lengths: Tensor) -> tuple[Nested, Nested]:
        longest = tf.reduce_max(final_state.lengths, 1)

        def reordered(array: Any) -> Any:
            if not isinstance(array, tf.TensorArray) or not self._reorder_tensor_arrays:
                return array
            steps, parents = array.stack(), outputs.parent_ids
            live = tf.range(tf.shape(parents)[0])[:, None, None] < tf.cast(final_state.lengths, tf.int32)
            beams = tf.where(live, _ancestors(parents, longest), tf.range(self._beam_width))
            by_beam = tf.reshape(steps, [-1, self._batch_size, self._beam_width, *_sizes_from(steps, 2)])
            return tf.reshape(tf.gather(by_beam, beams, batch_dims=2), tf.shape(steps))

        ids = gather_tree(outputs.predicted_ids, outputs.parent_ids, longest, self._end_token)
        final_state = final_state._replace(cell_state=nest.map_structure(reordered, final_state.cell_state))
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state
