"""Contrib's ways to run cells over whole sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Reuse, Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._cells import LSTMBlockCell
from pangrad.dialects.tensorflow.compat.v1.nn._loops import (
    bidirectional_dynamic_rnn,
    dynamic_rnn,
    reversed_in_time,
    static_bidirectional_rnn,
    static_rnn,
    swapped,
)
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import Cell, LSTMStateTuple


class FusedRNNCell:
    """Called with (time, batch, features), it gives the outputs of all steps and the last state."""

    __call__: Callable[..., tuple[Nested, Nested]]


class FusedRNNCellAdaptor(FusedRNNCell):
    """An ordinary cell, run over a whole sequence."""

    def __init__(self, cell: Cell, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._is_dynamic = cell, use_dynamic_rnn

    def __call__(
        self, inputs: Nested, initial_state: Nested = None, dtype: DTypeLike | None = None,
        sequence_length: TensorLike | None = None, scope: Scope | None = None,
    ) -> tuple[Nested, Nested]:  # fmt: skip
        listed = isinstance(inputs, list)
        if listed and not self._is_dynamic:
            return static_rnn(self._cell, inputs, initial_state, dtype, sequence_length, scope)
        whole = tf.stack(inputs) if listed else inputs
        outputs, state = dynamic_rnn(
            self._cell, whole, sequence_length, initial_state, dtype, time_major=True, scope=scope
        )
        return tf.unstack(outputs) if listed else outputs, state


class LSTMBlockFusedCell(FusedRNNCell):
    """An LSTM over a whole sequence."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, cell_clip: float | None = None, use_peephole: bool = False,
        reuse: Reuse | None = None, dtype: DTypeLike | None = None, name: str = "lstm_fused_cell",
    ) -> None:  # fmt: skip
        self.num_units = num_units
        self._cell = LSTMBlockCell(num_units, forget_bias, cell_clip, use_peephole, dtype, reuse, name)

    def __call__(
        self, inputs: Nested, initial_state: Nested = None, dtype: DTypeLike | None = None,
        sequence_length: TensorLike | None = None, scope: Scope | None = None,
    ) -> tuple[Nested, Nested]:  # fmt: skip
        self._cell._settle_scope(scope)
        state = initial_state and LSTMStateTuple(*initial_state)
        return FusedRNNCellAdaptor(self._cell, True)(inputs, state, dtype, sequence_length, v1.get_variable_scope())


class TimeReversedFusedRNN(FusedRNNCell):
    """A fused cell that runs from each sample's end to its start."""

    def __init__(self, cell: FusedRNNCell) -> None:
        self._cell = cell

    def __call__(
        self, inputs: Nested, initial_state: Nested = None, dtype: DTypeLike | None = None,
        sequence_length: TensorLike | None = None, scope: Scope | None = None,
    ) -> tuple[Nested, Nested]:  # fmt: skip
        def backwards(x: TensorLike) -> Nested:
            flipped = reversed_in_time(tf.convert_to_tensor(x), sequence_length, 0)
            return tf.unstack(flipped) if isinstance(x, list) else flipped

        outputs, state = self._cell(backwards(inputs), initial_state, dtype, sequence_length, scope)
        return backwards(outputs), state


@public
def transpose_batch_time(x: TensorLike) -> Tensor:
    """Swap the first two axes, if there are two."""
    tensor = tf.convert_to_tensor(x)
    return tensor if tensor.shape.rank in (0, 1) else swapped(tensor)


def _stacked(
    layer: Callable[..., tuple[Nested, Nested, Nested]], inputs: Nested, scope: Scope | None,
    *parts: Sequence[Nested] | None,
) -> tuple[Nested, Nested, Nested]:  # fmt: skip
    """`parts` are the cells in each direction, and then their first states."""
    states, unset = [], [None] * len(parts[0] or ())
    with v1.variable_scope(scope or "stack_bidirectional_rnn"):
        for place, own in enumerate(zip(*(part or unset for part in parts), strict=True)):
            with v1.variable_scope(f"cell_{place}"):
                inputs, *state = layer(inputs, *own)
            states.append(state)
    forward, backward = zip(*states, strict=True)
    return inputs, forward, backward


@public(hints=("parallel_iterations", "swap_memory"))
def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Cell], cells_bw: Sequence[Cell], inputs: TensorLike,
    initial_states_fw: Sequence[Nested] | None = None, initial_states_bw: Sequence[Nested] | None = None,
    dtype: DTypeLike | None = None, sequence_length: TensorLike | None = None, parallel_iterations: int | None = None,
    time_major: bool = False, scope: Scope | None = None, swap_memory: bool = False,
) -> tuple[Nested, Nested, Nested]:  # fmt: skip
    """Bidirectional layers on top of each other. Gives the outputs, and the last states in each direction."""

    def layer(x: Tensor, forward: Cell, backward: Cell, start_fw: Nested, start_bw: Nested) -> Nested:
        outputs, states = bidirectional_dynamic_rnn(
            forward, backward, x, sequence_length, start_fw, start_bw, dtype, time_major=time_major
        )
        return tf.concat(outputs, 2), *states

    return _stacked(layer, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw)


@public
def stack_bidirectional_rnn(
    cells_fw: Sequence[Cell], cells_bw: Sequence[Cell], inputs: Sequence[TensorLike],
    initial_states_fw: Sequence[Nested] | None = None, initial_states_bw: Sequence[Nested] | None = None,
    dtype: DTypeLike | None = None, sequence_length: TensorLike | None = None, scope: Scope | None = None,
) -> tuple[Nested, Nested, Nested]:  # fmt: skip
    """`stack_bidirectional_dynamic_rnn`, over a list with a tensor for each step."""

    def layer(steps: list[Tensor], forward: Cell, backward: Cell, start_fw: Nested, start_bw: Nested) -> Nested:
        own = v1.get_variable_scope()
        return static_bidirectional_rnn(forward, backward, steps, start_fw, start_bw, dtype, sequence_length, own)

    return _stacked(layer, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw)
