"""Recurrent layers and their single steps."""

from __future__ import annotations

from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._initializers import within_fan_in
from pangrad.dialects.mindspore._tensor import Tensor, own
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._layers import new_parameter
from pangrad.nn.functional.sequences import Weights, recurrent_cell, recurrent_layers

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
_PARTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


class _Recurrent(Cell):
    _mode: str

    def __init__(self, input_size: int, hidden_size: int, has_bias: bool, nonlinearity: str) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.has_bias = input_size, hidden_size, has_bias
        if choice(self.cls_name, "nonlinearity", nonlinearity, ("tanh", "relu")) == "relu":
            self._mode = "RNN_RELU"

    def _add_weights(self, inputs_by_suffix: dict[str, int], dtype: DTypeLike) -> None:
        rows = _GATES[self._mode] * self.hidden_size
        for place, part in enumerate(_PARTS[: 4 if self.has_bias else 2]):
            for suffix, inputs in inputs_by_suffix.items():
                shape = ((rows, inputs), (rows, self.hidden_size), rows, rows)[place]
                self.insert_param_to_cell(part + suffix, new_parameter(within_fan_in(self.hidden_size), shape, dtype))

    def _weights(self, suffix: str) -> Weights:
        return Weights(*(self._parameters[part + suffix] for part in _PARTS if part + suffix in self._parameters))

    def _packed(self, hx: Tree) -> Tree:
        return hx if hx is None or self._mode == "LSTM" else (hx,)

    def _unpacked(self, state: Tree) -> Tree:
        return tuple(map(own, state)) if self._mode == "LSTM" else own(state[0])


class _Layers(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        dtype: DTypeLike = float32,
        *,
        nonlinearity: str = "tanh",
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, nonlinearity)
        self.num_layers, self.batch_first, self.dropout = num_layers, batch_first, dropout
        self.bidirectional = bidirectional
        directions = ("", "_reverse") if bidirectional else ("",)
        self._suffixes = [[f"_l{layer}{direction}" for direction in directions] for layer in range(num_layers)]
        widths = [input_size] + [hidden_size * len(directions)] * (num_layers - 1)
        self._add_weights(
            {name: width for row, width in zip(self._suffixes, widths, strict=True) for name in row}, dtype
        )

    def construct(self, x: Tensor, hx: Tree = None, seq_length: Tensor | None = None) -> tuple[Tensor, Tree]:
        layers = [[self._weights(suffix) for suffix in row] for row in self._suffixes]
        outputs, state = recurrent_layers(
            self._mode,
            x,
            self._packed(hx),
            layers,
            batch_first=self.batch_first,
            lengths=seq_length,
            dropout=self.dropout if self.training else 0.0,
        )
        return outputs, self._unpacked(state)


class _Step(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        has_bias: bool = True,
        nonlinearity: str = "tanh",
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, nonlinearity)
        self._add_weights({"": input_size}, dtype)

    def construct(self, x: Tensor, hx: Tree) -> Tree:
        return self._unpacked(recurrent_cell(self._mode, x, self._packed(hx), self._weights("")))


class _GatedStep(_Step):
    def __init__(self, input_size: int, hidden_size: int, has_bias: bool = True, dtype: DTypeLike = float32) -> None:
        super().__init__(input_size, hidden_size, has_bias, dtype=dtype)


class LSTM(_Layers):
    """Layers of long short-term memory over (time, batch, inputs), or with `batch_first` (batch, time, inputs).

    It returns the last layer's outputs and the last state `(h, c)`, each (layers * directions, batch, hidden_size).
    `dropout` applies between layers, and `seq_length` gives each sequence's own length.

        outputs, (h, c) = nn.LSTM(8, 16, batch_first=True)(ops.ones((4, 10, 8)))
    """

    _mode = "LSTM"


class GRU(_Layers):
    """Layers of gated recurrent units. The arguments are those of `LSTM`, and the state is one tensor."""

    _mode = "GRU"


class RNN(_Layers):
    """Plain recurrent layers, with "tanh" or "relu". The arguments are those of `LSTM`, and the state is one tensor."""

    _mode = "RNN_TANH"


class LSTMCell(_GatedStep):
    """One step of an `LSTM`: from an input and `(h, c)` to the next `(h, c)`."""

    _mode = "LSTM"


class GRUCell(_GatedStep):
    """One step of a `GRU`: from an input and a state to the next state."""

    _mode = "GRU"


class RNNCell(_Step):
    """One step of an `RNN`: from an input and a state to the next state."""

    _mode = "RNN_TANH"
