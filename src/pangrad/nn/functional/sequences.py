"""Stacks of recurrent layers, and multi-head attention, given their weights."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.packing import Layout, Lengths, PackedSequence, as_lengths
from pangrad.ops.signatures import DeviceLike, DTypeLike

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor

State = tuple[Any, ...]  # the hidden state and, for an LSTM, the cell's


class Weights(NamedTuple):
    """One direction of one recurrent layer. The matrices are (gates * hidden, inputs) and (gates * hidden, hidden)."""

    input: BaseTensor
    hidden: BaseTensor
    input_bias: BaseTensor | None = None
    hidden_bias: BaseTensor | None = None
    projection: BaseTensor | None = None


def project(mode: str, x: TensorT, weights: Weights) -> TensorT:
    """The inputs' share of the gates. A GRU's hidden bias stays apart, since its reset gate may scale it."""
    if ops.shape(x)[-1] != ops.shape(weights.input)[1]:
        raise ShapeError(f"{mode} has input_size {ops.shape(weights.input)[1]}, but got {ops.shape(x)[-1]} features.")
    biases = (weights.input_bias, None if mode == "GRU" else weights.hidden_bias)
    given = [bias for bias in biases if bias is not None]
    return ops.linear(x, weights.input, reduce(ops.add, given) if given else None)


def recurrence(mode: str, weights: Weights) -> Callable[..., tuple[Any, State]]:
    """The op for a mode ("LSTM", "GRU", "RNN_TANH" or "RNN_RELU"), to be called on projected inputs and a state."""
    if mode == "LSTM":
        return partial(ops.lstm, weight=weights.hidden, projection=weights.projection)
    if mode == "GRU":
        return partial(ops.gru, weight=weights.hidden, bias=weights.hidden_bias)
    return partial(ops.rnn, weight=weights.hidden, activation={"RNN_TANH": ops.tanh, "RNN_RELU": ops.relu}[mode])


def _first_state(mode: str, state: State | None, weights: Weights, leading: tuple[int, ...]) -> State:
    """The given state, checked, or zeros."""
    rows, width = ops.shape(weights.hidden)
    shapes = [(*leading, width), (*leading, rows // 4)][: 2 if mode == "LSTM" else 1]
    if state is None:
        dtype, device = ops.dtype(weights.hidden), ops.device(weights.hidden)
        return tuple(ops.zeros(shape, dtype=dtype, device=device) for shape in shapes)
    found = [ops.shape(part) if isinstance(part, BaseTensor) else type(part).__name__ for part in state]
    if found != shapes:
        wanted, got = (" and ".join(map(str, listed)) for listed in (shapes, found))
        raise ShapeError(f"{mode} expects a state of shape {wanted}, but got {got}. Pass None to start from zeros.")
    return tuple(state)


def recurrent_cell(mode: str, x: BaseTensor, state: State | None, weights: Weights, **options: object) -> State:
    """One step: (batch, inputs) or (inputs,), and a state -> the next state. `options` go to the mode's op."""
    if ops.ndim(x) not in (1, 2):
        raise ShapeError(f"A recurrent cell expects (batch, features) or (features,), but got {ops.shape(x)}.")
    state = _first_state(mode, state, weights, ops.shape(x)[:-1])
    if ops.ndim(x) == 1:
        batched = tuple(ops.expand_dims(part, 0) for part in state)
        return tuple(
            ops.squeeze(part, 0) for part in recurrent_cell(mode, ops.expand_dims(x, 0), batched, weights, **options)
        )
    return recurrence(mode, weights)(ops.expand_dims(project(mode, x, weights), 0), state, **options)[1]


def recurrent_layers(
    mode: str,
    x: Any,
    state: State | None,
    layers: Sequence[Sequence[Weights]],
    *,
    batch_first: bool = False,
    lengths: Lengths | None = None,
    dropout: float = 0.0,
    **options: object,
) -> tuple[Any, State]:
    """Run `layers`, each the weights of a forward direction and perhaps a backward one. `options` go to the mode's op.

    `x` is (time, batch, inputs), (time, inputs) or a `PackedSequence`, and the outputs take the same form. Each part of
    a state is (layers * directions, batch, hidden). Past a sequence's `lengths`, outputs are zero and the state rests.
    """
    packed = x if isinstance(x, PackedSequence) else None
    x, layout, mask = x if packed is None else packed.data, None, None
    if ops.ndim(x) not in (2, 3):
        raise ShapeError(f"{mode} expects a sequence with 3 axes, or 2 without a batch, but got shape {ops.shape(x)}.")
    count, unbatched = sum(map(len, layers)), packed is None and ops.ndim(x) == 2
    if packed is not None:
        layout = Layout(packed.batch_sizes)
        mask = ops.asarray(layout.live, device=ops.device(x))
        state = _reordered(
            _first_state(mode, state, layers[0][0], (count, layout.live.shape[1])), packed.sorted_indices
        )
    elif unbatched:
        x = ops.expand_dims(x, 1)
        state = tuple(ops.expand_dims(part, 1) for part in _first_state(mode, state, layers[0][0], (count,)))
    else:
        x = ops.swapaxes(x, 0, 1) if batch_first else x
        state = _first_state(mode, state, layers[0][0], (count, ops.shape(x)[1]))
    if lengths is not None:
        if packed is not None:
            raise ValueError("A PackedSequence has its lengths already.")
        time, batch = ops.shape(x)[:2]
        mask = ops.placed(np.arange(time)[:, None] < as_lengths(lengths, batch, time, shortest=0), ops.device(x))

    firsts, lasts = zip(*map(ops.unstack, state), strict=True), []
    for depth, directions in enumerate(layers):
        x = ops.dropout(x, dropout) if depth else x
        outputs = []
        for reverse, weights in enumerate(directions):
            projected = project(mode, x, weights)
            projected = projected if layout is None else layout.spread(projected)
            steps, last = recurrence(mode, weights)(
                projected, next(firsts), mask=mask, reverse=bool(reverse), **options
            )
            outputs.append(steps if layout is None else layout.gather(steps))
            lasts.append(last)
        x = outputs[0] if len(outputs) == 1 else ops.concat(outputs, axis=-1)
    state = tuple(ops.stack(parts) for parts in zip(*lasts, strict=True))

    if packed is not None:
        return packed._replace(data=x), _reordered(state, packed.unsorted_indices)
    if mask is not None:
        x = ops.where(ops.expand_dims(mask, -1), x, 0)
    if unbatched:
        return ops.squeeze(x, 1), tuple(ops.squeeze(part, 1) for part in state)
    return ops.swapaxes(x, 0, 1) if batch_first else x, state


def _reordered(state: State, order: BaseTensor | None) -> State:
    return state if order is None else tuple(ops.take(part, order, axis=1) for part in state)


def scaled_dot_product_attention(
    query: TensorT,
    key: BaseTensor,
    value: BaseTensor,
    attn_mask: BaseTensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> TensorT:
    """(..., L, E), (..., S, E), (..., S, V) -> (..., L, V). A boolean mask KEEPS the places where it is True.

    With `enable_gqa`, keys and values may have fewer heads (axis -3), each shared by a group of the query's.
    """
    return ops.attend(
        query, key, value, mask=attn_mask, causal=is_causal, scale=scale, dropout=dropout_p, grouped=enable_gqa
    )


def split_heads(x: TensorT, heads: int, batch_first: bool = True) -> TensorT:
    """(batch, length, width), or with the length first -> (batch, heads, length, width / heads)."""
    first, second, width = ops.shape(x)
    split = ops.reshape(x, (first, second, heads, width // heads))
    return ops.permute_dims(split, (0, 2, 1, 3) if batch_first else (1, 2, 0, 3))


def merge_heads(x: TensorT, batch_first: bool = True) -> TensorT:
    """Undo `split_heads`."""
    return ops.flatten(ops.permute_dims(x, (0, 2, 1, 3) if batch_first else (2, 0, 1, 3)), 2)


def hiding_bias(mask: TensorT, dtype: DTypeLike) -> TensorT:
    """What to add to the scores: a floating-point mask itself, or -inf where a boolean one is True."""
    if ops.dtype(mask) == dtypes.bool:
        mask = ops.where(
            mask, -math.inf, ops.as_class(ops.zeros((), dtype=dtype, device=ops.device(mask)), mask._result)
        )
    elif not dtypes.is_floating(ops.dtype(mask)):
        raise DTypeError(f"An attention mask is boolean or floating-point, not {ops.dtype(mask)}.")
    return mask


def causal_mask(size: int, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    """(size, size) scores to add: zero up to the diagonal, and -inf for later places."""
    return ops.triu(ops.full((size, size), -math.inf, dtype=dtype, device=device), k=1)
