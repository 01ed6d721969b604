"""Decoders, and the loop that runs one until every sample has finished."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._sequences import transpose_batch_time
from pangrad.dialects.tensorflow.compat.v1.nn._loops import any_batch, held_once_finished

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._ops.tensor_array import TensorArray

__all__ = ["Decoder", "dynamic_decode"]


class Decoder:
    """What `dynamic_decode` runs.

    `initialize()` gives what has finished, and the first inputs and state. `step(time, inputs, state)` gives the
    outputs, the next state and inputs, and what has finished.
    """

    initialize: Callable[..., Nested]
    step: Callable[..., Nested]
    tracks_own_finished = False  # as it must if it reorders its samples

    def finalize(self, outputs: Nested, final_state: Nested, sequence_lengths: Tensor) -> tuple[Nested, Nested]:
        raise NotImplementedError


@public(hints=("parallel_iterations", "swap_memory"))
def dynamic_decode(
    decoder: Decoder, output_time_major: bool = False, impute_finished: bool = False,
    maximum_iterations: TensorLike | None = None, parallel_iterations: int = 32, swap_memory: bool = False,
    scope: Scope | None = None,
) -> tuple[Nested, Nested, Tensor]:  # fmt: skip
    """Step a decoder until every sample has finished. Gives the outputs, the last state, and each sample's length.

    With `impute_finished`, a sample that has finished gives zeros and keeps its state.
    """
    if not isinstance(decoder, Decoder):
        raise TypeError(f"Expected decoder to be type Decoder, but saw: {type(decoder)}")
    limit = None if maximum_iterations is None else tf.cast(maximum_iterations, tf.int32)
    traced: list[Nested] = []

    def step(
        time: Tensor, state: Nested, inputs: Nested, finished: Tensor, lengths: Tensor, record: TensorArray
    ) -> Nested:
        outputs, new_state, inputs, ended = decoder.step(time, inputs, state)
        if impute_finished:
            outputs, new_state = held_once_finished(finished, outputs, state, new_state)
        traced[:] = [outputs]
        return (
            time + 1,
            nest.pack_sequence_as(state, nest.flatten(new_state)),
            inputs,
            ended if decoder.tracks_own_finished else ended | finished,
            tf.where(finished, lengths, time + 1),
            record.write_record(time, nest.flatten(outputs)),
        )

    with v1.variable_scope(scope, "decoder"):
        finished, inputs, state = decoder.initialize()
        start = (0, state, inputs, finished, tf.zeros_like(finished, tf.int32), tf.TensorArray(tf.float32, 0, True))
        start = nest.map_structure(lambda x: x if isinstance(x, tf.TensorArray) else tf.convert_to_tensor(x), start)
        _, last, _, _, lengths, record = tf.while_loop(
            lambda *turn: ~tf.reduce_all(turn[3]), step, start, nest.map_structure(any_batch, start),
            maximum_iterations=limit,
        )  # fmt: skip
        batch = tf.TensorShape([tf.get_static_value(getattr(decoder, "batch_size", None))])
        stacked = [
            record.stack_field(place, y.dtype, batch.concatenate(y.shape[1:]), None)
            for place, y in enumerate(nest.flatten(traced[0]))
        ]
        outputs = nest.pack_sequence_as(traced[0], stacked)
        with suppress(NotImplementedError):
            outputs, last = decoder.finalize(outputs, last, lengths)
        return outputs if output_time_major else nest.map_structure(transpose_batch_time, outputs), last, lengths
