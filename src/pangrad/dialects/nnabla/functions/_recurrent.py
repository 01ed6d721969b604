"""Recurrent layers over (time, batch, inputs). States are (layers, directions, batch, hidden)."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.nnabla._definitions import Array, Defaulted, Op, function
from pangrad.nn.functional.sequences import Weights, recurrent_layers


def _direction(mode: str, matrix: Array, bias: Array) -> Weights:
    """The input's and the state's weights lie side by side. A GRU's fourth bias belongs to the state's candidate."""
    hidden = ops.shape(matrix)[-2]
    rows = ops.flatten(matrix, 0, -2)
    of_input, of_state = ops.slice_axis(rows, 1, None, -hidden), ops.slice_axis(rows, 1, -hidden, None)
    if bias is None or mode != "GRU":
        return Weights(of_input, of_state, None if bias is None else ops.flatten(bias))
    first, last = ops.split(ops.flatten(bias), (3 * hidden, hidden))
    return Weights(of_input, of_state, first, ops.pad(last, [(2 * hidden, 0)]))


def _run(
    mode: str,
    x: Array,
    states: Sequence[BaseTensor],
    weights: Sequence[Array],
    layers: int,
    bidirectional: bool,
    dropout: float,
) -> list[BaseTensor]:
    first, later, bias = weights
    if layers == 1 and bias is None:  # absent inputs are left out, so the rest move up
        later, bias = None, later
    shape = ops.shape(states[0])
    if shape[:2] != (layers, 1 + bidirectional):
        raise ShapeError(f"{mode} needs states of ({layers}, {1 + bidirectional}, batch, hidden), not {shape}.")
    matrices = [first, *(() if later is None else ops.unstack(later))]
    stack = [
        [
            _direction(mode, matrix, None if bias is None else ops.getitem(bias, (depth, way)))
            for way, matrix in enumerate(ops.unstack(layer))
        ]
        for depth, layer in enumerate(matrices)
    ]
    y, last = recurrent_layers(mode, x, tuple(ops.flatten(state, 0, 1) for state in states), stack, dropout=dropout)
    return [y, *(ops.reshape(state, shape) for state in last)]


_DROPOUT = {"dropout": lambda *_: 0.0}


@function(Op("RNN", 5, defaults=_DROPOUT, draws=True))
def rnn(
    x: Array,
    h: Array,
    weight_l0: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    num_layers: int = 1,
    nonlinearity: str = "tanh",
    dropout: Defaulted = None,
    bidirectional: bool = False,
    training: bool = True,
) -> Array:
    """Plain recurrent layers: the outputs of all steps, and the last state."""
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"nonlinearity must be 'tanh' or 'relu', not {nonlinearity!r}.")
    mode = f"RNN_{nonlinearity.upper()}"
    return _run(mode, x, [h], (weight_l0, weight, bias), num_layers, bidirectional, dropout * training)


@function(Op("GRU", 5, defaults=_DROPOUT, draws=True))
def gru(
    x: Array,
    h: Array,
    weight_l0: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    num_layers: int = 1,
    dropout: Defaulted = None,
    bidirectional: bool = False,
    training: bool = True,
) -> Array:
    """Layers of gated recurrent units: the outputs of all steps, and the last state."""
    return _run("GRU", x, [h], (weight_l0, weight, bias), num_layers, bidirectional, dropout * training)


@function(Op("LSTM", 6, defaults=_DROPOUT, draws=True))
def lstm(
    x: Array,
    h: Array,
    c: Array,
    weight_l0: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    num_layers: int = 1,
    dropout: Defaulted = None,
    bidirectional: bool = False,
    training: bool = True,
) -> Array:
    """Layers of long short-term memory: the outputs of all steps, and the last `h` and `c`."""
    return _run("LSTM", x, [h, c], (weight_l0, weight, bias), num_layers, bidirectional, dropout * training)
