"""Recurrent cells, the loops over them, and the stacked layers."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any, ClassVar

from pangrad import ops
from pangrad.dialects.paddle._parameters import ParamAttr
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle.nn._layer import Layer, LayerList
from pangrad.dialects.paddle.nn.functional._common import chosen
from pangrad.dialects.paddle.nn.initializer import Constant, Uniform
from pangrad.nn.functional import sequences

_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def _each(function: Callable[..., Any], *nests: Any) -> Any:
    """Apply `function` to the tensors of states that are nested alike."""
    if isinstance(nests[0], tuple | list):
        return type(nests[0])(_each(function, *parts) for parts in zip(*nests, strict=True))
    return function(*nests)


def _packed(state: Any) -> Any:
    return (state,) if isinstance(state, Tensor) else state


def _unpacked(state: Any) -> Any:
    return state[0] if len(state) == 1 else tuple(state)


class RNNCellBase(Layer):
    def get_initial_states(
        self, batch_ref: Any, shape: Any = None, dtype: Any = None, init_value: float = 0.0, batch_dim_idx: int = 0
    ) -> Any:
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
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size = input_size, hidden_size
        rows = self._gates * hidden_size
        self.weight_ih = self._parameter([rows, input_size], weight_ih_attr)
        self.weight_hh = self._parameter([rows, hidden_size], weight_hh_attr)
        self.bias_ih = self._parameter([rows], bias_ih_attr)
        self.bias_hh = self._parameter([rows], bias_hh_attr)

    def _parameter(self, shape: list[int], attr: Any) -> Any:
        """One that is switched off is still stored: as frozen zeros for a bias, and ones for a weight."""
        is_bias, reach = len(shape) == 1, self.hidden_size**-0.5
        if attr is not False:
            return self.create_parameter(shape, attr, is_bias=is_bias, default_initializer=Uniform(-reach, reach))
        fixed = ParamAttr(initializer=Constant(0.0 if is_bias else 1.0), trainable=False)
        parameter = self.create_parameter(shape, fixed, is_bias=is_bias)
        parameter._switched_off = True
        return parameter

    @property
    def state_shape(self) -> Any:
        return ((self.hidden_size,),) * 2 if self._mode == "LSTM" else (self.hidden_size,)

    def _weights(self) -> sequences.Weights:
        return sequences.Weights(self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)

    def forward(self, inputs: Tensor, states: Any = None) -> Any:
        state = sequences.recurrent_cell(self._mode, inputs, _packed(states), self._weights())
        return state[0], _unpacked(state)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"


class LSTMCell(_Cell):
    _mode, _gates = "LSTM", 4


class GRUCell(_Cell):
    _mode, _gates = "GRU", 3


class SimpleRNNCell(_Cell):
    def __init__(self, input_size: int, hidden_size: int, activation: str = "tanh", *args: Any, **kwargs: Any) -> None:
        super().__init__(input_size, hidden_size, *args, **kwargs)
        self._mode = chosen("activation", activation, {"tanh": "RNN_TANH", "relu": "RNN_RELU"})


class RNN(Layer):
    """Runs any cell over time. Past a sequence's length, its state rests."""

    def __init__(self, cell: Any, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(self, inputs: Tensor, initial_states: Any = None, sequence_length: Any = None, **kwargs: Any) -> Any:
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
                following = _each(functools.partial(ops.where, live), following, state)
            state = following
            outputs.append(output)
        return _each(lambda *parts: ops.stack(parts, axis=axis), *outputs[::order]), state


class BiRNN(Layer):
    def __init__(self, cell_fw: Any, cell_bw: Any, time_major: bool = False) -> None:
        super().__init__()
        self.cell_fw, self.cell_bw, self.time_major = cell_fw, cell_bw, time_major

    def forward(self, inputs: Tensor, initial_states: Any = None, sequence_length: Any = None, **kwargs: Any) -> Any:
        first, second = initial_states or (None, None)
        onward, first = RNN(self.cell_fw, False, self.time_major)(inputs, first, sequence_length, **kwargs)
        back, second = RNN(self.cell_bw, True, self.time_major)(inputs, second, sequence_length, **kwargs)
        return ops.concat([onward, back], axis=-1), (first, second)


class _Stack(LayerList):
    """Each weight is a member twice, as in Paddle's files: of its cell, and of the stack under a flat name."""

    def __init__(
        self,
        cell: Callable[..., _Cell],
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        *attrs: Any,
        **named_attrs: Any,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.time_major, self.dropout = time_major, dropout
        self.num_directions = chosen("direction", direction, {"forward": 1, "bidirect": 2, "bidirectional": 2})
        self._cells = []
        for depth in range(num_layers):
            width = hidden_size * self.num_directions if depth else input_size
            cells = [cell(width, hidden_size, *attrs, **named_attrs) for _ in range(self.num_directions)]
            self._cells.append(cells)
            self.append(RNN(cells[0], False, time_major) if len(cells) == 1 else BiRNN(cells[0], cells[1], time_major))
            for (member, suffix), key in itertools.product(zip(cells, ("", "_reverse"), strict=False), _WEIGHTS):
                if named_attrs.get(f"{key}_attr") is not False:
                    setattr(self, f"{key}_l{depth}{suffix}", getattr(member, key))

    def flatten_parameters(self) -> None:
        """The engine needs no particular layout."""

    def forward(self, inputs: Tensor, initial_states: Any = None, sequence_length: Any = None) -> Any:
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
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(LSTMCell, *args, **kwargs)


class GRU(_Stack):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(GRUCell, *args, **kwargs)


class SimpleRNN(_Stack):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        *attrs: Any,
        **named_attrs: Any,
    ) -> None:
        super().__init__(
            SimpleRNNCell,
            input_size,
            hidden_size,
            num_layers,
            direction,
            time_major,
            dropout,
            activation,
            *attrs,
            **named_attrs,
        )
