"""`tf.contrib.rnn`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pangrad.dialects.tensorflow as _tf
from pangrad.dialects.tensorflow.compat import v1 as _v1
from pangrad.dialects.tensorflow.compat.v1.nn import _loops
from pangrad.dialects.tensorflow.compat.v1.nn import rnn_cell as _cells
from pangrad.dialects.tensorflow.compat.v1.nn._loops import static_bidirectional_rnn, static_rnn  # noqa: F401
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import *  # noqa: F403


class LSTMBlockCell(_cells.LSTMCell):
    def __init__(
        self, num_units: int, forget_bias: float = 1.0, cell_clip: Any = None, use_peephole: bool = False,
        dtype: Any = None, reuse: Any = None, name: str = "lstm_cell",
    ) -> None:  # fmt: skip
        limit = cell_clip if cell_clip is not None and cell_clip > 0 else None
        super().__init__(num_units, use_peephole, limit, forget_bias=forget_bias, reuse=reuse, name=name, dtype=dtype)

    def _clipped_memory(self, c: Any) -> Any:
        """The gradient takes no notice of the clipping."""
        return c if self._cell_clip is None else c + _tf.stop_gradient(super()._clipped_memory(c) - c)


class OutputProjectionWrapper(_cells.RNNCell):
    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        self._cell, self._activation = cell, activation
        self.state_size, self.output_size = cell.state_size, output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)

    def call(self, inputs: Any, state: Any) -> Any:
        outputs, state = self._cell(inputs, state)
        if not self._own_weights:
            self._kernel = self.add_weight("kernel", [self._cell.output_size, self.output_size])
            self._bias = self.add_weight("bias", [self.output_size], initializer=_v1.zeros_initializer())
        outputs = _v1.nn.xw_plus_b(outputs, self._kernel, self._bias)
        return outputs if self._activation is None else self._activation(outputs), state


def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Any], cells_bw: Sequence[Any], inputs: Any, initial_states_fw: Any = None,
    initial_states_bw: Any = None, dtype: Any = None, sequence_length: Any = None, parallel_iterations: Any = None,
    time_major: bool = False, scope: Any = None, swap_memory: bool = False,
) -> tuple[Any, Any, Any]:  # fmt: skip
    states, unset = [], [None] * len(cells_fw)
    layers = zip(cells_fw, cells_bw, initial_states_fw or unset, initial_states_bw or unset, strict=True)
    with _v1.variable_scope(scope or "stack_bidirectional_rnn"):
        for place, (forward, backward, start_fw, start_bw) in enumerate(layers):
            with _v1.variable_scope(f"cell_{place}"):
                outputs, state = _loops.bidirectional_dynamic_rnn(
                    forward, backward, inputs, sequence_length, start_fw, start_bw, dtype, time_major=time_major
                )
            inputs = _tf.concat(outputs, 2)
            states.append(state)
    return inputs, *zip(*states, strict=True)  # type: ignore[return-value]
