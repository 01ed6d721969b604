"""Recurrent cells, the loops over them, and the stacked layers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ClassVar

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._tensor import Parameter, Tensor, own
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._containers import LayerList
from pangrad.dialects.paddle.nn._parameters import Attr, ParamAttr
from pangrad.dialects.paddle.nn.initializer import Constant, Uniform
from pangrad.nn.functional import sequences
from pangrad.ops.signatures import DTypeLike


def _packed(state: Tree) -> Tree:
    return (state,) if isinstance(state, Tensor) else state


def _unpacked(state: Tree) -> Tree:
    return state[0] if len(state) == 1 else tuple(state)


class RNNCellBase(Layer):
    """The base of recurrent cells. A subclass has `state_shape`, and its `forward` returns (output, state)."""

    state_shape: Tree

    def get_initial_states(
        self,
        batch_ref: Tree,
        shape: Tree = None,
        dtype: DTypeLike = None,
        init_value: float = 0.0,
        batch_dim_idx: int = 0,
    ) -> Tree:
        shape = self.state_shape if shape is None else shape
        if isinstance(shape[0], tuple | list):
            return tuple(self.get_initial_states(batch_ref, part, dtype, init_value, batch_dim_idx) for part in shape)
        like = _packed(batch_ref)[0]
        sizes = shape[1:] if shape[0] == -1 else shape
        batch = like.shape[batch_dim_idx]
        return own(ops.full((batch, *sizes), init_value, dtype=dtype or self._dtype, device=ops.device(like)))


class _Cell(RNNCellBase):
    _mode: str
    _gates: ClassVar[int] = 1

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size = input_size, hidden_size
        rows = self._gates * hidden_size
        self.weight_ih = self._parameter([rows, input_size], weight_ih_attr)
        self.weight_hh = self._parameter([rows, hidden_size], weight_hh_attr)
        self.bias_ih = self._parameter([rows], bias_ih_attr)
        self.bias_hh = self._parameter([rows], bias_hh_attr)

    def _parameter(self, shape: list[int], attr: Attr) -> Parameter:
        """One that is switched off is still stored: as frozen zeros for a bias, and ones for a weight."""
        is_bias, reach = len(shape) == 1, self.hidden_size**-0.5
        if attr is not False:
            return self.create_parameter(shape, attr, is_bias=is_bias, default_initializer=Uniform(-reach, reach))
        fixed = ParamAttr(initializer=Constant(0.0 if is_bias else 1.0), trainable=False)
        parameter = self.create_parameter(shape, fixed, is_bias=is_bias)
        parameter._switched_off = True
        return parameter

    @property
    def state_shape(self) -> Tree:
        return ((self.hidden_size,),) * 2 if self._mode == "LSTM" else (self.hidden_size,)

    def _weights(self) -> sequences.Weights:
        return sequences.Weights(self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)

    def forward(self, inputs: Tensor, states: Tree | None = None) -> tuple[Tensor, Tree]:
        state = sequences.recurrent_cell(self._mode, inputs, _packed(states), self._weights())
        return state[0], _unpacked(state)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"


class LSTMCell(_Cell):
    """One step of an LSTM. It returns the output, and the next (hidden, cell) state."""

    _mode, _gates = "LSTM", 4

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        if proj_size:
            raise UnsupportedError("An LSTM's proj_size is not supported by pangrad.")
        super().__init__(input_size, hidden_size, weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)


class GRUCell(_Cell):
    """One step of a GRU. It returns the output and the next state, which are the same."""

    _mode, _gates = "GRU", 3


class SimpleRNNCell(_Cell):
    """One step of a plain recurrent layer. It returns the output and the next state, which are the same."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        activation: str = "tanh",
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        self._mode = chosen("activation", activation, {"tanh": "RNN_TANH", "relu": "RNN_RELU"})


class RNN(Layer):
    """Runs any cell over time. Past a sequence's length, its state rests."""

    def __init__(self, cell: RNNCellBase, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(
        self,
        inputs: Tensor,
        initial_states: Tree | None = None,
        sequence_length: Tensor | None = None,
        **kwargs: object,
    ) -> tuple[Tensor, Tree]:
        axis = 0 if self.time_major else 1
        state = initial_states
        if state is None:
            state = self.cell.get_initial_states(inputs, dtype=inputs.dtype, batch_dim_idx=1 - axis)
        steps, outputs = list(enumerate(ops.unstack(inputs, axis=axis))), []
        order = -1 if self.is_reverse else 1
        for time, step in steps[::order]:
            output, following = self.cell(step, state, **kwargs)
            if sequence_length is not None:
                live = ops.expand_dims(sequence_length > time, -1)
                following = trees.mapped(functools.partial(ops.where, live), following, state)
            state = following
            outputs.append(output)
        return trees.mapped(lambda *parts: ops.stack(parts, axis=axis), *outputs[::order]), state


class BiRNN(Layer):
    """Runs one cell forwards in time and another backwards, and joins their outputs."""

    def __init__(self, cell_fw: RNNCellBase, cell_bw: RNNCellBase, time_major: bool = False) -> None:
        super().__init__()
        self.cell_fw, self.cell_bw, self.time_major = cell_fw, cell_bw, time_major

    def forward(
        self,
        inputs: Tensor,
        initial_states: Tree | None = None,
        sequence_length: Tensor | None = None,
        **kwargs: object,
    ) -> tuple[Tensor, Tree]:
        first, second = initial_states or (None, None)
        onward, first = RNN(self.cell_fw, False, self.time_major)(inputs, first, sequence_length, **kwargs)
        back, second = RNN(self.cell_bw, True, self.time_major)(inputs, second, sequence_length, **kwargs)
        return ops.concat([onward, back], axis=-1), (first, second)


class _Stack(LayerList):
    """Each weight is a member twice, as in Paddle's files: of its cell, and of the stack under a flat name."""

    def __init__(
        self,
        cell: Callable[[int], _Cell],
        input_size: int,
        hidden_size: int,
        num_layers: int,
        direction: str,
        time_major: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.time_major, self.dropout = time_major, dropout
        self.num_directions = chosen("direction", direction, {"forward": 1, "bidirect": 2, "bidirectional": 2})
        self._cells = []
        for depth in range(num_layers):
            width = hidden_size * self.num_directions if depth else input_size
            cells = [cell(width) for _ in range(self.num_directions)]
            self._cells.append(cells)
            self.append(RNN(cells[0], False, time_major) if len(cells) == 1 else BiRNN(cells[0], cells[1], time_major))
            for member, suffix in zip(cells, ("", "_reverse"), strict=False):
                for key, weight in member._parameters.items():
                    if not weight._switched_off:
                        self.add_parameter(f"{key}_l{depth}{suffix}", weight)

    def flatten_parameters(self) -> None:
        """The engine needs no particular layout."""

    def forward(
        self, inputs: Tensor, initial_states: Tree | None = None, sequence_length: Tensor | None = None
    ) -> tuple[Tensor, Tree]:
        layers = [[cell._weights() for cell in cells] for cells in self._cells]
        outputs, state = sequences.recurrent_layers(
            self._cells[0][0]._mode,
            inputs,
            _packed(initial_states),
            layers,
            batch_first=not self.time_major,
            lengths=sequence_length,
            dropout=self.dropout * self.training,
        )
        return outputs, _unpacked(state)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}" + (
            f", num_layers={self.num_layers}" if self.num_layers > 1 else ""
        )


class LSTM(_Stack):
    """Layers of long short-term memory over sequences of (batch, time, input_size).

    `direction="bidirect"` reads them both ways, `time_major` puts time first, and `dropout` acts between layers.
    The states are (num_layers * directions, batch, hidden_size).

        outputs, (hidden, cell) = LSTM(64, 128, num_layers=2)(x, sequence_length=lengths)
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        attrs = (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        shape = (input_size, hidden_size, num_layers, direction)
        super().__init__(lambda width: LSTMCell(width, hidden_size, *attrs, proj_size), *shape, time_major, dropout)


class GRU(_Stack):
    """Layers of gated recurrent units. The arguments are `LSTM`'s, and the state is one tensor.

    outputs, hidden = GRU(64, 128)(x)
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        attrs = (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        shape = (input_size, hidden_size, num_layers, direction)
        super().__init__(lambda width: GRUCell(width, hidden_size, *attrs), *shape, time_major, dropout)


class SimpleRNN(_Stack):
    """Plain recurrent layers, with the `activation` "tanh" or "relu". They are used like `GRU`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        attrs = (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        shape = (input_size, hidden_size, num_layers, direction)
        super().__init__(
            lambda width: SimpleRNNCell(width, hidden_size, activation, *attrs), *shape, time_major, dropout
        )
