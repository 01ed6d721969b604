"""Recurrent layers over sequences, and conditional random fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.nn._parameters import Attr, as_attributes
from pangrad.dialects.paddle.static._building import apply, parameter
from pangrad.dialects.paddle.static._loading import lengths_of
from pangrad.dialects.paddle.static._programs import Variable, append, outline_for
from pangrad.dialects.paddle.static._scopes import Lengths
from pangrad.dialects.paddle.static._sequence_operators import ACTIVATIONS, Rows, gru_steps, transitions
from pangrad.dialects.paddle.static.nn._layers import fc
from pangrad.dialects.paddle.static.nn._sequences import on_sequences, resequenced, rows_like
from pangrad.ops.composites import chains
from pangrad.ops.signatures import DTypeLike


@public
def dynamic_lstm(
    input: Variable,
    size: int,
    h_0: Variable | None = None,
    c_0: Variable | None = None,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    dtype: DTypeLike = "float32",
    name: str | None = None,
) -> tuple[Variable, Variable]:
    """The hidden and cell states of an LSTM of `size / 4` units. `input` is already projected to `size`."""
    owner, width = name or counted_name("lstm"), size // 4
    weight = parameter(owner, [width, 4 * width], dtype, param_attr)
    bias = parameter(owner, [1, (7 if use_peepholes else 4) * width], dtype, bias_attr, is_bias=True)
    if bias is None:
        raise ValueError("dynamic_lstm needs its bias, so bias_attr can't be False.")
    return on_sequences(
        "lstm", [input, weight, bias, h_0, c_0], rows_like(input, width), rows_like(input, width),
        use_peepholes=use_peepholes, is_reverse=is_reverse, gate_activation=gate_activation,
        cell_activation=cell_activation, candidate_activation=candidate_activation,
    )  # fmt: skip


@public
def dynamic_gru(
    input: Variable,
    size: int,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    candidate_activation: str = "tanh",
    h_0: Variable | None = None,
    origin_mode: bool = False,
) -> Variable:
    """The states of `size` gated recurrent units. `input` is already projected to `3 * size`."""
    owner = counted_name("gru")
    weight = parameter(owner, [size, 3 * size], input.dtype, param_attr)
    bias = parameter(owner, [1, 3 * size], input.dtype, bias_attr, is_bias=True)
    return on_sequences(
        "gru", [input, weight, bias, h_0], rows_like(input, size), is_reverse=is_reverse,
        gate_activation=gate_activation, activation=candidate_activation, origin_mode=origin_mode,
    )  # fmt: skip


def gru_step(
    x: Tensor, hidden: Tensor, weight: Tensor, bias: Tensor | None, activation: str, gate: str, origin_mode: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """The new state, the old one after the reset gate, and the two gates beside the candidate."""
    x, width = x if bias is None else x + bias, weight.shape[0]
    state = gru_steps(ops.expand_dims(x, 0), hidden, weight, gate, activation, origin_mode)[0]
    opening, filling = ops.split(ops.flatten(weight), [2 * width * width, width * width])
    gates = chosen("activation", gate, ACTIVATIONS)(x[:, : 2 * width] + hidden @ ops.reshape(opening, (width, -1)))
    reset = gates[:, width:] * hidden
    candidate = ACTIVATIONS[activation](x[:, 2 * width :] + reset @ ops.reshape(filling, (width, -1)))
    return state, ops.detach(reset), ops.detach(ops.concat([gates, candidate], axis=1))


@public
def gru_unit(
    input: Variable,
    hidden: Variable,
    size: int,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    activation: str = "tanh",
    gate_activation: str = "sigmoid",
    origin_mode: bool = False,
) -> tuple[Variable, Variable, Variable]:
    """One step of `size / 3` gated recurrent units: the new state, the reset old one, and the gates."""
    owner = counted_name("gru_unit")
    weight = parameter(owner, [size // 3, size], input.dtype, param_attr)
    bias = parameter(owner, [1, size], input.dtype, bias_attr, is_bias=True)
    return apply(gru_step, input, hidden, weight, bias, activation, gate_activation, origin_mode)


def lstm_step(gates: Tensor, cell: Tensor, order: str, forget_bias: float, **activations: Any) -> tuple[Tensor, Tensor]:
    """From `gates` that include the recurrent product."""
    none = ops.zeros((gates.shape[-1], cell.shape[-1]), dtype=ops.dtype(gates))
    state = (ops.zeros_like(cell), cell)
    return ops.lstm(ops.expand_dims(gates, 0), state, none, gate_order=order, forget_bias=forget_bias, **activations)[1]


@public
def lstm_unit(
    x_t: Variable,
    hidden_t_prev: Variable,
    cell_t_prev: Variable,
    forget_bias: float = 0.0,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    name: str | None = None,
) -> tuple[Variable, Variable]:
    """One step of an LSTM: the new hidden and cell states."""
    both = apply(ops.concat, [x_t, hidden_t_prev], axis=1)
    gates = fc(both, 4 * cell_t_prev.shape[1], 1, param_attr, bias_attr)
    return apply(lstm_step, gates, cell_t_prev, "ifog", forget_bias)


@public
def linear_chain_crf(
    input: Variable, label: Variable, param_attr: Attr = None, length: Variable | None = None
) -> Variable:
    """Minus the log-likelihood of each sequence's labels, as a column. With `length`, the batch is a padded one.

    The parameter's rows are the scores for starting, for ending, and for leaving each tag.
    """
    table = parameter(counted_name("linear_chain_crf"), [input.shape[-1] + 2, input.shape[-1]], input.dtype, param_attr)

    def padded(scores: Tensor, tags: Tensor, table: Tensor, counts: Tensor) -> Tensor:
        tags = ops.reshape(tags, scores.shape[:2])
        return ops.expand_dims(chains.crf_loss(scores, tags, ops.flatten(counts), transitions(table)), 1)

    def packed(scores: Tensor, tags: Tensor, table: Tensor, lengths: Lengths) -> Tensor:
        rows = Rows(lengths, scores)
        return padded(rows.padded(scores), rows.padded(tags), table, to_tensor(rows.lengths))

    function, counts = (packed, lengths_of(input, "linear_chain_crf")) if length is None else (padded, length)
    losses = append(function, (input, label, table, counts), like=outline_for([None, 1], input.dtype))
    losses._lod, losses.lod_level = None, 0
    return losses


@public
def crf_decoding(
    input: Variable, param_attr: Attr, label: Variable | None = None, length: Variable | None = None
) -> Variable:
    """The likeliest tags under the parameter that `param_attr` names. With `label`, 1 where they are right."""
    table = input.block.var(str(as_attributes(param_attr).name))
    if length is None:
        tags = on_sequences("crf_decoding", [input, table], rows_like(input, 1, dtype="int64"))
        return tags if label is None else (tags == label).astype("int64")

    def decode(scores: Tensor, table: Tensor, counts: Tensor, truth: Tensor | None) -> Tensor:
        best = chains.viterbi(scores, ops.flatten(counts), transitions(table))
        if truth is None:
            return best
        inside = ops.arange(best.shape[1]) < ops.reshape(counts, (-1, 1))
        return ops.astype((best == ops.reshape(truth, best.shape)) & inside, ops.dtype(best))

    return append(decode, (input, table, length, label), like=outline_for(input.shape[:2], "int64"))


@public
def lod_reset(x: Variable, y: Variable | None = None, target_lod: Sequence[int] | None = None) -> Variable:
    """The same rows, cut into the sequences of `y`, or at the offsets that `y` or `target_lod` holds."""
    if y is not None and y._lod is not None:
        return on_sequences("lod_reset", [x, y], rows_like(x))
    if y is None and target_lod is None:
        raise ValueError("lod_reset needs y or target_lod.")

    def cut(values: Tensor, offsets: Any) -> tuple[Tensor, Lengths]:
        lengths = (np.diff(np.ravel(offsets)).astype(np.int64),)
        Rows(lengths, values)
        return values, lengths

    return resequenced(cut, (x, target_lod if y is None else y), rows_like(x))
