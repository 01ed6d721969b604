"""`tf.contrib.rnn`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._sessions.scopes import Reuse, Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.nn._loops import (
    bidirectional_dynamic_rnn,
    static_bidirectional_rnn,
    static_rnn,
)
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import (
    BasicLSTMCell,
    BasicRNNCell,
    Cell,
    DropoutWrapper,
    GRUCell,
    LSTMCell,
    LSTMStateTuple,
    MultiRNNCell,
    ResidualWrapper,
    RNNCell,
)

__all__ = [
    "BasicLSTMCell", "BasicRNNCell", "DropoutWrapper", "GRUCell", "LSTMBlockCell", "LSTMCell", "LSTMStateTuple",
    "MultiRNNCell", "OutputProjectionWrapper", "RNNCell", "ResidualWrapper", "stack_bidirectional_dynamic_rnn",
    "static_bidirectional_rnn", "static_rnn",
]  # fmt: skip


class LSTMBlockCell(LSTMCell):
    """An LSTM cell with the arguments of contrib's fused one."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, cell_clip: float | None = None, use_peephole: bool = False,
        dtype: DTypeLike | None = None, reuse: Reuse | None = None, name: str = "lstm_cell",
    ) -> None:  # fmt: skip
        limit = cell_clip if cell_clip is not None and cell_clip > 0 else None
        super().__init__(num_units, use_peephole, limit, forget_bias=forget_bias, reuse=reuse, name=name, dtype=dtype)

    def _clipped_memory(self, c: Any) -> Any:
        """The gradient takes no notice of the clipping."""
        return c if self._cell_clip is None else c + tf.stop_gradient(super()._clipped_memory(c) - c)


class OutputProjectionWrapper(RNNCell):
    """A cell whose outputs go through a dense layer."""

    def __init__(
        self, cell: Cell, output_size: int, activation: TensorFunction | None = None, reuse: Reuse | None = None
    ) -> None:
        super().__init__(_reuse=reuse)
        self._cell, self._activation = cell, activation
        self.state_size, self.output_size = cell.state_size, output_size

    def zero_state(self, batch_size: TensorLike, dtype: DTypeLike | None) -> Any:
        return self._cell.zero_state(batch_size, dtype)

    def call(self, inputs: TensorLike, state: Any) -> Any:
        outputs, state = self._cell(inputs, state)
        if not self._own_weights:
            self._kernel = self.add_weight("kernel", [self._cell.output_size, self.output_size])
            self._bias = self.add_weight("bias", [self.output_size], initializer=v1.zeros_initializer())
        outputs = v1.nn.xw_plus_b(outputs, self._kernel, self._bias)
        return outputs if self._activation is None else self._activation(outputs), state


@public(hints=("parallel_iterations", "swap_memory"))
def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Cell], cells_bw: Sequence[Cell], inputs: TensorLike,
    initial_states_fw: Sequence[Nested] | None = None, initial_states_bw: Sequence[Nested] | None = None,
    dtype: DTypeLike | None = None, sequence_length: TensorLike | None = None, parallel_iterations: int | None = None,
    time_major: bool = False, scope: Scope | None = None, swap_memory: bool = False,
) -> tuple[Any, Any, Any]:  # fmt: skip
    """Bidirectional layers on top of each other. Gives the outputs, and the last states in each direction."""
    states, unset = [], [None] * len(cells_fw)
    layers = zip(cells_fw, cells_bw, initial_states_fw or unset, initial_states_bw or unset, strict=True)
    with v1.variable_scope(scope or "stack_bidirectional_rnn"):
        for place, (forward, backward, start_fw, start_bw) in enumerate(layers):
            with v1.variable_scope(f"cell_{place}"):
                outputs, state = bidirectional_dynamic_rnn(
                    forward, backward, inputs, sequence_length, start_fw, start_bw, dtype, time_major=time_major
                )
            inputs = tf.concat(outputs, 2)
            states.append(state)
    return inputs, *zip(*states, strict=True)  # type: ignore[return-value]


paths(__name__, dict.fromkeys(["python.ops.rnn_cell", "python.ops.core_rnn_cell", "python.ops.rnn"], ".rnn"))
