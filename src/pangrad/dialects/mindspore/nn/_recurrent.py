"""Recurrent layers and their single steps."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._tensor import own
from pangrad.dialects.mindspore._types import float32
from pangrad.dialects.mindspore.common.initializer import within_fan_in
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

    def _add_weights(self, inputs_by_suffix: dict[str, int], dtype: Any) -> None:
        rows = _GATES[self._mode] * self.hidden_size
        for place, part in enumerate(_PARTS[: 4 if self.has_bias else 2]):
            for suffix, inputs in inputs_by_suffix.items():
                shape = ((rows, inputs), (rows, self.hidden_size), rows, rows)[place]
                setattr(self, part + suffix, new_parameter(within_fan_in(self.hidden_size), shape, dtype))

    def _weights(self, suffix: str) -> Weights:
        return Weights(*(self._parameters.get(part + suffix) for part in _PARTS))

    def _packed(self, hx: Any) -> Any:
        return hx if hx is None or self._mode == "LSTM" else (hx,)

    def _unpacked(self, state: Any) -> Any:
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
        dtype: Any = float32,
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

    def construct(self, x: Any, hx: Any = None, seq_length: Any = None) -> tuple[Any, Any]:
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
        self, input_size: int, hidden_size: int, has_bias: bool = True, nonlinearity: str = "tanh", dtype: Any = float32
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, nonlinearity)
        self._add_weights({"": input_size}, dtype)

    def construct(self, x: Any, hx: Any) -> Any:
        return self._unpacked(recurrent_cell(self._mode, x, self._packed(hx), self._weights("")))


class LSTM(_Layers):
    _mode = "LSTM"


class GRU(_Layers):
    _mode = "GRU"


class RNN(_Layers):
    _mode = "RNN_TANH"


class LSTMCell(_Step):
    _mode = "LSTM"


class GRUCell(_Step):
    _mode = "GRU"


class RNNCell(_Step):
    _mode = "RNN_TANH"
