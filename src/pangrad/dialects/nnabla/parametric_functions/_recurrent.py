"""Recurrent cells and layers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import Array, Sizes
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.initializer import UniformInitializer, calc_uniform_lim_glorot
from pangrad.dialects.nnabla.parameter import parameter_scope
from pangrad.dialects.nnabla.parametric_functions._layers import (
    Init,
    Rng,
    affine,
    layer,
    trainable,
)


@layer("lstm")
def lstm_cell(
    x: Array,
    h: Array,
    c: Array,
    state_size: int,
    w_init: Init | None = None,
    b_init: Init | None = None,
    fix_parameters: bool = False,
) -> tuple[Variable, Variable]:
    """One step of long short-term memory: the next `h` and `c`."""
    gates = affine(F.concatenate(x, h, axis=1), (4, state_size), 1, w_init, b_init, fix_parameters)
    let_in, let_out, keep, candidate = F.split(gates, axis=1)
    cell = F.sigmoid(keep) * c + F.sigmoid(let_in) * F.tanh(candidate)
    return F.sigmoid(let_out) * F.tanh(cell), cell


class LSTMCell:
    """An `lstm_cell` that carries its state from one call to the next."""

    def __init__(
        self, batch_size: int, state_size: int, h: Array | None = None, c: Array | None = None, name: str | None = None
    ) -> None:
        self.batch_size, self.state_size, self.name = batch_size, state_size, name
        self.h, self.c = (Variable((batch_size, state_size)) if state is None else state for state in (h, c))

    def reset_state(self) -> None:
        """Zero the state's values."""
        for state in (self.h, self.c):
            state.data.zero()

    def __call__(
        self, x: Array, w_init: Init | None = None, b_init: Init | None = None, fix_parameters: bool = False
    ) -> Array:
        with parameter_scope(self.name or ""):
            self.h, self.c = lstm_cell(x, self.h, self.c, self.state_size, w_init, b_init, fix_parameters)
        return self.h


def _recurrent_parameters(
    x: Array, h: Array, gates: Sizes, biases: Sizes | None, initial: Sequence[Init | None], rng: Rng, fixed: bool
) -> list[Variable | None]:
    """The first layer's weights, the later layers' and the biases. The state's shape says how many layers there are."""
    layers, directions, _, hidden = h.shape

    def draw(shape: Sizes, inputs: int) -> np.ndarray:
        return UniformInitializer(calc_uniform_lim_glorot(inputs, hidden, ()), rng)(shape)

    def weights(name: str, leading: Sizes, inputs: int, given: Init | None) -> Array:
        def side_by_side(shape: Sizes) -> np.ndarray:
            return np.concatenate([draw((*shape[:-1], n), n) for n in (inputs, hidden)], -1)

        shape = (*leading, directions, *gates, hidden, inputs + hidden)
        return trainable(name, shape, side_by_side if given is None else given, fixed)

    return [
        weights("weight_l0", (), x.shape[2], initial[0]),
        weights("weight", (layers - 1,), directions * hidden, initial[1]) if layers > 1 else None,
        None if biases is None else trainable("bias", (layers, directions, *biases, hidden), initial[2], fixed),
    ]


@layer("rnn", hints=("num_layers",))
def rnn(
    x: Array,
    h: Array,
    w0_init: Init | None = None,
    w_init: Init | None = None,
    b_init: Init | None = None,
    num_layers: int = 1,
    nonlinearity: str = "tanh",
    dropout: float = 0.0,
    bidirectional: bool = False,
    training: bool = True,
    rng: Rng = None,
    with_bias: bool = True,
    fix_parameters: bool = False,
) -> Array:
    """Plain recurrent layers over (time, batch, inputs). The shape of `h` says how many there are."""
    first, later, bias = _recurrent_parameters(
        x, h, (), () if with_bias else None, (w0_init, w_init, b_init), rng, fix_parameters
    )
    return F.rnn(x, h, first, later, bias, h.shape[0], nonlinearity, dropout, bidirectional, training)


@layer("gru", hints=("num_layers",))
def gru(
    x: Array,
    h: Array,
    w0_init: Init | None = None,
    w_init: Init | None = None,
    b_init: Init | None = None,
    num_layers: int = 1,
    dropout: float = 0.0,
    bidirectional: bool = False,
    training: bool = True,
    rng: Rng = None,
    with_bias: bool = True,
    fix_parameters: bool = False,
) -> Array:
    """Gated recurrent layers over (time, batch, inputs). The shape of `h` says how many there are."""
    biases = (4,) if with_bias else None
    first, later, bias = _recurrent_parameters(x, h, (3,), biases, (w0_init, w_init, b_init), rng, fix_parameters)
    return F.gru(x, h, first, later, bias, h.shape[0], dropout, bidirectional, training)


@layer("lstm", hints=("num_layers",))
def lstm(
    x: Array,
    h: Array,
    c: Array,
    w0_init: Init | None = None,
    w_init: Init | None = None,
    b_init: Init | None = None,
    num_layers: int = 1,
    dropout: float = 0.0,
    bidirectional: bool = False,
    training: bool = True,
    rng: Rng = None,
    with_bias: bool = True,
    fix_parameters: bool = False,
) -> Array:
    """Long short-term memory over (time, batch, inputs). The shape of `h` says how many layers there are."""
    biases = (4,) if with_bias else None
    first, later, bias = _recurrent_parameters(x, h, (4,), biases, (w0_init, w_init, b_init), rng, fix_parameters)
    return F.lstm(x, h, c, first, later, bias, h.shape[0], dropout, bidirectional, training)
