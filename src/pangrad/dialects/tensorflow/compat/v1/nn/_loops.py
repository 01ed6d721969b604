"""Running a recurrent cell over a sequence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.meanings_of_1x import where
from pangrad.dialects.tensorflow._sessions.scopes import Scope, get_variable_scope, variable_scope
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import Cell, runs_whole

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._ops.tensor_array import TensorArray


def swapped(x: TensorLike) -> Tensor:
    x = tf.convert_to_tensor(x)
    if x.shape.rank is None or x.shape.rank < 2:
        raise ValueError(f"A recurrent network needs inputs with batch and time axes, not the shape {x.shape}.")
    x = tf.convert_to_tensor(x)
    return tf.transpose(x, [1, 0, *range(2, x.shape.rank)])


def size_along(x: Tensor, axis: int) -> int | Tensor:
    return x.shape.sizes[axis] or tf.shape(x)[axis]


def _first_state(cell: Cell, initial_state: Nested, batch_size: TensorLike, dtype: DTypeLike | None) -> Nested:
    if initial_state is not None:
        return initial_state
    if dtype is None:
        raise ValueError("If there is no initial_state, you must give a dtype.")
    if hasattr(cell, "zero_state"):
        return cell.zero_state(batch_size, dtype)
    return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)  # a cell of Keras'


def _masked_step(cell: Cell, inputs: Nested, state: Nested, live: Tensor | None) -> tuple[Nested, Nested]:
    """Past its length, a sample gives zeros and keeps its state."""
    outputs, new_state = cell(inputs, state)
    return (outputs, new_state) if live is None else held_once_finished(~live, outputs, state, new_state)


def _step_by_step(cell: Cell, inputs: Nested, state: Nested, mask: Tensor | None) -> tuple[Nested, Nested]:
    flat = nest.flatten(inputs)
    steps = size_along(flat[0], 0)
    sources = [tf.TensorArray(x.dtype, steps).unstack(x) for x in flat]
    first: list[Any] = []

    def step(time: Tensor, state: Nested, record: TensorArray) -> Any:
        current = nest.pack_sequence_as(inputs, [source.read(time) for source in sources])
        outputs, new_state = _masked_step(cell, current, state, None if mask is None else mask[time])
        first[:] = [outputs]
        new_state = nest.pack_sequence_as(state, nest.flatten(new_state))
        return time + 1, new_state, record.write_record(time, nest.flatten(outputs))

    # A state may start with a batch size that is known only at run time, and get a known one from the inputs, or back.
    shapes = nest.map_structure(any_batch, state)
    start = (0, state, tf.TensorArray(flat[0].dtype, steps))
    _, last, record = tf.while_loop(lambda time, *_: time < steps, step, start, (None, shapes, None))
    for before, after in zip(nest.flatten(state), nest.flatten(last), strict=True):
        if is_dense(before):
            after.set_shape(before.shape)
    length = flat[0].shape.sizes[0]
    stacked = [record.stack_field(place, y.dtype, y.shape, length) for place, y in enumerate(nest.flatten(first[0]))]
    return nest.pack_sequence_as(first[0], stacked), last


def is_dense(x: object) -> bool:
    return tf.is_tensor(x) and not isinstance(x, nest.Composite)


def any_batch(x: Any) -> TensorShape | None:
    if not is_dense(x):
        return None
    return tf.TensorShape([None]).concatenate(x.shape[1:]) if x.shape.rank else x.shape


@public(hints=("parallel_iterations", "swap_memory"))
def dynamic_rnn(
    cell: Cell, inputs: TensorLike, sequence_length: TensorLike | None = None, initial_state: Nested | None = None,
    dtype: DTypeLike | None = None, parallel_iterations: int | None = None, swap_memory: bool = False,
    time_major: bool = False, scope: Scope | None = None,
) -> tuple[Nested, Nested]:  # fmt: skip
    """Run a cell over (batch, time, features), and give its outputs at all steps and its last state.

        outputs, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(64), inputs, lengths, dtype=tf.float32)

    Past its `sequence_length`, a sample gives zeros and keeps its state.
    """
    with variable_scope(scope or "rnn"):
        inputs = nest.map_structure(tf.convert_to_tensor if time_major else swapped, inputs)
        lead = nest.flatten(inputs)[0]
        lead.shape.with_rank_at_least(3)
        state = nest.map_structure(_as_state, _first_state(cell, initial_state, size_along(lead, 1), dtype))
        lengths = None if sequence_length is None else tf.reshape(sequence_length, [size_along(lead, 1)])  # or an error
        mask = None if lengths is None else swapped(tf.sequence_mask(lengths, size_along(lead, 0)))
        if runs_whole(cell) and inputs is lead:
            cell(lead[0], state)  # only to make the variables, under the names that they have in a loop
            outputs, state = cell._sequence(lead, state, mask)
            outputs = outputs if mask is None else tf.where(mask[..., None], outputs, tf.zeros((), outputs.dtype))
        else:
            outputs, state = _step_by_step(cell, inputs, state, mask)
        return outputs if time_major else nest.map_structure(swapped, outputs), state


def _as_state(x: Nested) -> Nested:
    return x if isinstance(x, nest.Composite) else tf.convert_to_tensor(x)


def reversed_in_time(values: Nested, lengths: TensorLike | None, time_axis: int) -> Nested:
    def reverse(x: Tensor) -> Tensor:
        if lengths is None:
            return tf.reverse(x, [time_axis])
        return tf.reverse_sequence(x, lengths, time_axis, 1 - time_axis)

    return nest.map_structure(reverse, values)


@public(hints=("parallel_iterations", "swap_memory"))
def bidirectional_dynamic_rnn(
    cell_fw: Cell, cell_bw: Cell, inputs: TensorLike, sequence_length: TensorLike | None = None,
    initial_state_fw: Nested | None = None, initial_state_bw: Nested | None = None, dtype: DTypeLike | None = None,
    parallel_iterations: int | None = None, swap_memory: bool = False, time_major: bool = False,
    scope: Scope | None = None,
) -> tuple[Nested, Nested]:  # fmt: skip
    """Run one cell forward and another backward. Gives a pair of outputs and a pair of last states."""
    time_axis = 0 if time_major else 1
    options: dict[str, Any] = {"dtype": dtype, "time_major": time_major}
    with variable_scope(scope or "bidirectional_rnn"):
        forward, state_fw = dynamic_rnn(cell_fw, inputs, sequence_length, initial_state_fw, scope="fw", **options)
        inputs = reversed_in_time(inputs, sequence_length, time_axis)
        backward, state_bw = dynamic_rnn(cell_bw, inputs, sequence_length, initial_state_bw, scope="bw", **options)
    return (forward, reversed_in_time(backward, sequence_length, time_axis)), (state_fw, state_bw)


@public
def static_rnn(
    cell: Cell, inputs: Sequence[Nested], initial_state: Nested | None = None, dtype: DTypeLike | None = None,
    sequence_length: TensorLike | None = None, scope: Scope | None = None,
) -> tuple[list[Tensor], Nested]:  # fmt: skip
    """Run a cell over a list with a tensor for each step. Gives a list of outputs, and the last state."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise TypeError("inputs must be a sequence, with a tensor for each step")
    if runs_whole(cell) and tf.is_tensor(inputs[0]):
        whole = tf.stack(list(inputs))
        stacked, state = dynamic_rnn(cell, whole, sequence_length, initial_state, dtype, time_major=True, scope=scope)
        return tf.unstack(stacked, len(inputs)), state
    outputs = []
    with variable_scope(scope or "rnn"):
        state = _first_state(cell, initial_state, size_along(tf.convert_to_tensor(nest.flatten(inputs)[0]), 0), dtype)
        for time, current in enumerate(inputs):
            if time:
                get_variable_scope().reuse_variables()
            live = None if sequence_length is None else tf.greater(sequence_length, time)
            output, state = _masked_step(cell, current, state, live)
            outputs.append(output)
    return outputs, state


@public
def static_bidirectional_rnn(
    cell_fw: Cell, cell_bw: Cell, inputs: Sequence[Nested], initial_state_fw: Nested | None = None,
    initial_state_bw: Nested | None = None, dtype: DTypeLike | None = None, sequence_length: TensorLike | None = None,
    scope: Scope | None = None,
) -> tuple[list[Tensor], Nested, Nested]:  # fmt: skip
    """`static_rnn` in both directions. Gives the joined outputs, and both last states."""

    def backwards(steps: Sequence[Tensor]) -> list[Tensor]:
        if sequence_length is None:
            return list(steps)[::-1]
        return list(tf.unstack(reversed_in_time(tf.stack(list(steps)), sequence_length, 0), len(steps)))

    with variable_scope(scope or "bidirectional_rnn"):
        forward, state_fw = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, "fw")
        backward, state_bw = static_rnn(cell_bw, backwards(inputs), initial_state_bw, dtype, sequence_length, "bw")
    return [tf.concat(pair, -1) for pair in zip(forward, backwards(backward), strict=True)], state_fw, state_bw


def _where_finished(finished: Tensor, stays: Nested, moves: Nested) -> Nested:
    """Scalars and TensorArrays belong to the whole batch, and always move on."""
    pairs = zip(nest.flatten(stays), nest.flatten(moves), strict=True)
    chosen = [where(finished, old, new) if is_dense(new) and new.shape.rank != 0 else new for old, new in pairs]
    return nest.pack_sequence_as(moves, chosen)


def held_once_finished(finished: Tensor, outputs: Nested, state: Nested, new_state: Nested) -> tuple[Nested, Nested]:
    """Zeros for outputs, and the old state, for the samples that have finished."""
    zeros = nest.map_structure(tf.zeros_like, outputs)
    return _where_finished(finished, zeros, outputs), _where_finished(finished, state, new_state)


@public(hints=("parallel_iterations", "swap_memory"))
def raw_rnn(
    cell: Cell, loop_fn: Callable[..., Nested], parallel_iterations: int | None = None, swap_memory: bool = False,
    scope: Scope | None = None,
) -> tuple[Nested, Nested, Nested]:  # fmt: skip
    """Run a cell until every sample has finished. Gives TensorArrays of what was emitted, and the last states.

    `loop_fn(time, output, state, loop_state)` gives what has finished, the next inputs and state, what to emit, and
    its own state. Its first call, with time 0, gets None for the rest.
    """
    with variable_scope(scope or "rnn"):
        finished, inputs, state, emitted, own = loop_fn(tf.constant(0), None, None, None)
        like = cell.output_size if emitted is None else emitted
        kinds = [getattr(x, "dtype", nest.flatten(state)[0].dtype) for x in nest.flatten(like)]
        arrays = [tf.TensorArray(kind, 0, dynamic_size=True) for kind in kinds]

        def step(time: Tensor, finished: Tensor, inputs: Nested, state: Nested, own: Nested, arrays: Nested) -> Any:
            ended, inputs, new_state, emitted, new_own = loop_fn(time + 1, *cell(inputs, state), own)
            emitted, new_state = held_once_finished(finished, emitted, state, new_state)
            arrays = [array.write(time, x) for array, x in zip(arrays, nest.flatten(emitted), strict=True)]
            return time + 1, finished | ended, inputs, new_state, own if new_own is None else new_own, arrays

        start = nest.map_structure(
            lambda x: x if x is None else _as_state(x), (0, finished, inputs, state, own, arrays)
        )
        shapes = nest.map_structure(any_batch, start)
        *_, state, own, arrays = tf.while_loop(lambda _, finished, *__: ~tf.reduce_all(finished), step, start, shapes)
        return nest.pack_sequence_as(like, arrays), state, own
