"""One direction of one recurrent layer over a whole sequence.

The functions take `projected`, the inputs of all steps already multiplied by their weights and with their bias:
(time, batch, gates * hidden). `weight` is the recurrent one, (gates * hidden, hidden). Each returns the hidden state at
every step, (time, batch, hidden), and the last state.

`mask` is boolean, (time, batch). Where it is False, a step is skipped and repeats the state before it. With `reverse`,
time runs backwards, and the outputs stay in the inputs' order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.shapes import differ
from pangrad.core.spec import Spec
from pangrad.core.state import state as engine
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.composites.second_gradients import composite_vjp
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import formula
from pangrad.ops.precision import cast, narrowing
from pangrad.ops.products import widened

Activation = Callable[[Any], Any]
State = tuple[Any, ...]
_FEW_ROWS, _SMALL_WEIGHT = 8, 1 << 16


@primitive
class Recurrence(Primitive):
    """The gates lie side by side: input, forget, candidate and output, or in a GRU reset, update and candidate."""

    reverse: bool

    def times(self, length: int) -> range:
        return range(length)[:: -1 if self.reverse else 1]


class LSTMSequence(Recurrence):
    """Gives the hidden states of all steps, the last hidden state and the last cell state.

    Three more results serve the gradient: the hidden and cell states that each step started from, and its activated
    gates. All are indexed by the inputs' time, whatever the direction.
    """

    differentiable = 3
    reads = ((0, 1, 2, 3, 4, OUTPUT - 3, OUTPUT - 4, OUTPUT - 5),) * 4
    precision = "full"

    def result_dtypes(self, projected: Spec, *_: Spec | None) -> tuple[DType, ...]:
        return (projected.dtype,) * 6

    def infer(self, projected: Spec, hidden: Spec, cell: Spec, weight: Spec, mask: Spec | None) -> tuple[Spec, ...]:
        _check("LSTM", 4, projected, (hidden, cell), weight, mask)
        steps, last = projected.like((*projected.shape[:2], weight.shape[1])), projected.like(hidden.shape)
        return steps, last, last, steps, steps, projected.like(projected.shape)

    def reference(
        self, projected: np.ndarray, hidden: np.ndarray, cell: np.ndarray, weight: np.ndarray, mask: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        projected, hidden, cell, weight = map(widened, (projected, hidden, cell, weight))
        outputs, hiddens, cells = (self.xp.empty((len(projected), *hidden.shape), hidden.dtype) for _ in range(3))
        gates = self.xp.empty(projected.shape, hidden.dtype)
        for time in self.times(len(projected)):
            hiddens[time], cells[time] = hidden, cell
            summed = projected[time] + hidden @ weight.T
            gates[time] = 1 / (1 + np.exp(-summed))
            admit, forget, candidate, emit = self.xp.split(gates[time], 4, axis=1)
            candidate[...] = np.tanh(self.xp.split(summed, 4, axis=1)[2])
            cell = forget * cell + admit * candidate
            hidden = emit * np.tanh(cell)
            if mask is not None:
                live = mask[time, :, None]
                hidden, cell = np.where(live, hidden, hiddens[time]), np.where(live, cell, cells[time])
            outputs[time] = hidden
        return outputs, hidden, cell, hiddens, cells, gates

    def vjp(self, call: Call, *grads: BaseTensor | None) -> Sequence[BaseTensor | None]:
        if engine.grad_enabled:
            return composite_vjp(self._composite, call, grads)
        saved = (call.operand(3), call.operand(4), call.output(4), call.output(5))
        to_projected, to_hidden, to_cell = apply(LSTMSequenceGrad, (*grads, *saved), (self.reverse,))
        to_weight = None
        if call.needs[3]:
            to_gates, hiddens = (ops.flatten(x, 0, 1) for x in (to_projected, call.output(3)))
            to_weight = ops.matmul(ops.matrix_transpose(to_gates), hiddens)
        found = (to_projected, to_hidden, to_cell, to_weight)
        return [grad if needed else None for grad, needed in zip(found, call.needs, strict=False)]

    def _composite(
        self, projected: BaseTensor, hidden: BaseTensor, cell: BaseTensor, weight: BaseTensor, mask: BaseTensor | None
    ) -> tuple[BaseTensor, ...]:
        step = partial(_lstm_step, weight=weight, activation=ops.tanh, gate=ops.sigmoid)
        outputs, last = scan(step, projected, (hidden, cell), mask=mask, reverse=self.reverse)
        return outputs, *last


class LSTMSequenceGrad(Recurrence):
    """The gradients of the projected inputs and of the first states. Any of the three given gradients may be None."""

    differentiable = 0

    def infer(self, *operands: Any) -> tuple[Spec, ...]:
        cells, gates = operands[5:]
        first = cells.like(cells.shape[1:])
        return gates.like(gates.shape), first, first

    def reference(
        self, to_outputs: np.ndarray | None, to_hidden: np.ndarray | None, to_cell: np.ndarray | None,
        weight: np.ndarray, mask: np.ndarray | None, cells: np.ndarray,
        gates: np.ndarray,
    ) -> tuple[np.ndarray, ...]:  # fmt: skip
        weight, cells, gates = map(widened, (weight, cells, gates))
        zeros = self.xp.zeros(cells.shape[1:], cells.dtype)
        to_hidden, to_cell = (zeros if grad is None else zeros + grad for grad in (to_hidden, to_cell))
        to_gates = self.xp.empty_like(gates)
        for time in reversed(self.times(len(gates))):
            if to_outputs is not None:
                to_hidden = to_hidden + to_outputs[time]
            admit, forget, candidate, emit = self.xp.split(gates[time], 4, axis=1)
            squashed = np.tanh(forget * cells[time] + admit * candidate)
            inner = to_cell + to_hidden * emit * (1 - squashed * squashed)
            parts = (
                inner * candidate * admit * (1 - admit),
                inner * cells[time] * forget * (1 - forget),
                inner * admit * (1 - candidate * candidate),
                to_hidden * squashed * emit * (1 - emit),
            )
            live = self.xp.ones((), bool) if mask is None else mask[time, :, None]
            to_gates[time] = np.where(live, self.xp.concatenate(parts, axis=1), 0)
            to_hidden = np.where(live, to_gates[time] @ weight, to_hidden)
            to_cell = np.where(live, inner * forget, to_cell)
        return to_gates, to_hidden, to_cell


class GRUSequence(Recurrence):
    """Gives the hidden states of all steps, and the last one. The reset gate scales the recurrent product and bias.

    Two more results serve the gradient: the state that each step started from, and its activated gates beside what
    the reset gate scaled.
    """

    differentiable = 2
    reads = ((0, 1, 2, 3, 4, OUTPUT - 2, OUTPUT - 3),) * 4

    def infer(self, projected: Spec, hidden: Spec, weight: Spec, *_: Spec | None) -> tuple[Spec, ...]:
        time, batch, width = *projected.shape[:2], weight.shape[1]
        steps = projected.like((time, batch, width))
        return steps, projected.like(hidden.shape), steps, projected.like((time, batch, 4 * width))

    def reference(
        self, projected: np.ndarray, hidden: np.ndarray, weight: np.ndarray, bias: np.ndarray | None,
        mask: np.ndarray | None,
    ) -> tuple[np.ndarray, ...]:  # fmt: skip
        outputs, hiddens = (np.empty((len(projected), *hidden.shape), hidden.dtype) for _ in range(2))
        gates = np.empty((*outputs.shape[:2], 4 * hidden.shape[1]), hidden.dtype)
        for time in self.times(len(projected)):
            given, recalled = np.split(projected[time], 3, 1), hidden @ weight.T
            recalled = np.split(recalled if bias is None else recalled + bias, 3, 1)
            reset, keep = (1 / (1 + np.exp(-given[gate] - recalled[gate])) for gate in range(2))
            candidate = np.tanh(given[2] + reset * recalled[2])
            hiddens[time], gates[time] = hidden, np.concatenate([reset, keep, candidate, recalled[2]], 1)
            new = candidate + keep * (hidden - candidate)
            outputs[time] = hidden = new if mask is None else np.where(mask[time, :, None], new, hidden)
        return outputs, hidden, hiddens, gates

    def vjp(self, call: Call, *grads: BaseTensor | None) -> Sequence[BaseTensor | None]:
        if engine.grad_enabled:
            return composite_vjp(partial(_gru_by_steps, reverse=self.reverse), call, grads)
        saved = (call.operand(2), call.operand(4), hiddens := call.output(2), call.output(3))
        to_projected, to_recalled, to_hidden = apply(GRUSequenceGrad, (*grads, *saved), (self.reverse,))
        rows = ops.flatten(to_recalled, 0, 1)
        return (
            to_projected if call.needs[0] else None,
            to_hidden if call.needs[1] else None,
            ops.matmul(ops.matrix_transpose(rows), ops.flatten(hiddens, 0, 1)) if call.needs[2] else None,
            ops.sum(rows, axis=0) if call.needs[3] else None,
        )


class GRUSequenceGrad(Recurrence):
    """The gradients of the projected inputs, the recurrent products and the first state. A given one may be None."""

    differentiable = 0

    def infer(self, *operands: Any) -> tuple[Spec, ...]:
        hiddens = operands[4]
        sums = hiddens.like((*hiddens.shape[:2], 3 * hiddens.shape[2]))
        return sums, sums, hiddens.like(hiddens.shape[1:])

    def reference(
        self,
        to_outputs: np.ndarray | None,
        to_hidden: np.ndarray | None,
        weight: np.ndarray,
        mask: np.ndarray | None,
        hiddens: np.ndarray,
        gates: np.ndarray,
    ) -> tuple[np.ndarray, ...]:
        to_hidden = np.zeros_like(hiddens[0]) + (0 if to_hidden is None else to_hidden)
        to_projected, to_recalled = (np.empty((*hiddens.shape[:2], len(weight)), hiddens.dtype) for _ in range(2))
        for time in reversed(self.times(len(gates))):
            if to_outputs is not None:
                to_hidden = to_hidden + to_outputs[time]
            reset, keep, candidate, recalled = np.split(gates[time], 4, 1)
            to_new = to_hidden * (1 - keep) * (1 - candidate * candidate)
            to_reset = to_new * recalled * reset * (1 - reset)
            to_keep = to_hidden * (hiddens[time] - candidate) * keep * (1 - keep)
            live = True if mask is None else mask[time, :, None]
            to_projected[time] = np.where(live, np.concatenate([to_reset, to_keep, to_new], 1), 0)
            to_recalled[time] = np.where(live, np.concatenate([to_reset, to_keep, to_new * reset], 1), 0)
            to_hidden = np.where(live, to_hidden * keep, to_hidden) + to_recalled[time] @ weight
        return to_projected, to_recalled, to_hidden


def _checked(
    name: str, gates: int, projected: BaseTensor, state: State, weight: BaseTensor, mask: BaseTensor | None
) -> tuple[Any, State]:
    """The inputs and the state. Under mixed precision, they take the weight's type."""
    if narrowing().on(weight._spec.device) is not None:
        projected, *parts = (cast(x, weight._spec.dtype) for x in (projected, *state))
        state = tuple(parts)
    _check(name, gates, projected._spec, [x._spec for x in state], weight._spec, None if mask is None else mask._spec)
    return projected, state


def _check(name: str, gates: int, projected: Spec, states: Sequence[Spec], weight: Spec, mask: Spec | None) -> None:
    if not dtypes.is_floating(weight.dtype) or any(x.dtype != weight.dtype for x in (projected, *states)):
        raise DTypeError(
            f"{name} has {weight.dtype} weights, but got {projected.dtype} inputs and a {states[0].dtype} state."
        )
    if (
        projected.rank != 3
        or weight.rank != 2
        or differ(projected.shape[2], weight.shape[0])
        or weight.shape[0] % gates
    ):
        raise ShapeError(
            f"{name} expects projected inputs (time, batch, {gates} * hidden) and a weight ({gates} * hidden, hidden), "
            f"but got {projected.shape} and {weight.shape}."
        )
    if projected.shape[0] == 0:
        raise ShapeError(f"{name} expects a sequence of at least one step.")
    for given, width in zip(states, (weight.shape[1], weight.shape[0] // gates), strict=False):
        if given.rank != 2 or any(map(differ, given.shape, (projected.shape[1], width))):
            raise ShapeError(f"{name} expects a state of shape {(projected.shape[1], width)}, but got {given.shape}.")
    if mask is not None and (
        mask.dtype != dtypes.bool or mask.rank != 2 or any(map(differ, mask.shape, projected.shape))
    ):
        raise ShapeError(f"{name} expects a boolean mask of shape {projected.shape[:2]}, but got {mask}.")


def scan(
    step: Callable[..., State],
    inputs: BaseTensor,
    state: State,
    *,
    mask: BaseTensor | None = None,
    reverse: bool = False,
) -> tuple[Any, State]:
    """Run `state = step(inputs[time], *state)` over the first axis, and stack the first part of each state."""
    steps = ops.unstack(inputs)
    live = None if mask is None else ops.unstack(ops.expand_dims(mask, -1))
    outputs: list[Any] = [None] * len(steps)
    for time in range(len(steps))[:: -1 if reverse else 1]:
        new = step(steps[time], *state)
        state = new if live is None else tuple(ops.where(live[time], a, b) for a, b in zip(new, state, strict=True))
        outputs[time] = state[0]
    return ops.stack(outputs), state


def _gates(x: TensorT, count: int, axis: int = -1) -> list[TensorT]:
    return list(ops.split(x, [ops.shape(x)[axis] // count] * count, axis=axis))


def _reordered(x: BaseTensor | None, order: str, wanted: str, axis: int) -> Any:
    if order == wanted or x is None:
        return x
    if sorted(order) != sorted(wanted):
        raise ValueError(f"gate_order is an arrangement of the letters {wanted!r}, not {order!r}.")
    parts = _gates(x, len(order), axis)
    return ops.concat([parts[order.index(letter)] for letter in wanted], axis=axis)


def _lstm_step(
    projected: BaseTensor, hidden: BaseTensor, cell: BaseTensor, *, weight: BaseTensor, activation: Activation,
    gate: Activation, projection: BaseTensor | None = None, cell_clip: float | None = None,
) -> State:  # fmt: skip
    admit, forget, candidate, emit = _gates(projected + ops.linear(hidden, weight), 4)
    cell = gate(forget) * cell + gate(admit) * activation(candidate)
    if cell_clip is not None:
        cell = ops.clip(cell, -cell_clip, cell_clip)
    hidden = gate(emit) * activation(cell)
    return hidden if projection is None else ops.linear(hidden, projection), cell


def lstm(
    projected: BaseTensor,
    state: State,
    weight: BaseTensor,
    *,
    mask: BaseTensor | None = None,
    reverse: bool = False,
    gate_order: str = "ifgo",
    forget_bias: float = 0.0,
    activation: Activation | None = None,
    gate_activation: Activation | None = None,
    projection: BaseTensor | None = None,
    cell_clip: float | None = None,
) -> tuple[Any, State]:
    """Long short-term memory. The state is (hidden, cell), and both biases belong in `projected`.

    `gate_order` places the input, forget and output gates and the candidate g. `forget_bias` is added to the forget
    gate. The activations default to tanh and sigmoid. `projection`, (outputs, hidden), narrows the hidden state.
    """
    projected, state = _checked("LSTM", 4, projected, state, weight, mask)
    projected, weight = _reordered(projected, gate_order, "ifgo", 2), _reordered(weight, gate_order, "ifgo", 0)
    if forget_bias:
        offsets = np.repeat([0, forget_bias, 0, 0], ops.shape(weight)[0] // 4)
        projected = projected + ops.asarray(offsets, dtype=ops.dtype(projected), device=ops.device(projected))
    activation, gate = activation or ops.tanh, gate_activation or ops.sigmoid
    if activation is ops.tanh and gate is ops.sigmoid and projection is None and cell_clip is None:
        outputs, hidden, cell, *_ = apply(LSTMSequence, (projected, *state, weight, mask), (bool(reverse),))
        return outputs, (hidden, cell)
    step = partial(
        _lstm_step, weight=weight, activation=activation, gate=gate, projection=projection, cell_clip=cell_clip
    )
    return scan(step, projected, tuple(state), mask=mask, reverse=reverse)


@formula
def _gru_update(
    reset: Expr, keep: Expr, new: Expr, hidden_reset: Expr, hidden_keep: Expr, hidden_new: Expr, hidden: Expr
) -> Any:
    candidate = expr.tanh(new + expr.sigmoid(reset + hidden_reset) * hidden_new)
    return candidate + expr.sigmoid(keep + hidden_keep) * (hidden - candidate)


def _gru_by_steps(
    projected: BaseTensor,
    hidden: BaseTensor,
    weight: BaseTensor,
    bias: BaseTensor | None,
    mask: BaseTensor | None,
    *,
    reverse: bool,
) -> tuple[Any, Any]:
    def step(inputs: BaseTensor, hidden: BaseTensor) -> State:
        return (_gru_update(*_gates(inputs, 3), *_gates(ops.linear(hidden, weight, bias), 3), hidden),)

    outputs, (last,) = scan(step, projected, (hidden,), mask=mask, reverse=reverse)
    return outputs, last


def _has_gru_kernel(projected: Spec, weight: Spec, bias: BaseTensor | None) -> bool:
    """Only the CPU has. A few rows wouldn't repay packing a large weight, and a trace is exported step by step."""
    if weight.device is not CPU or engine.abstract or engine.tracer or engine.autocast or weight.dtype.itemsize < 4:
        return False
    fits = bias is None or (bias._spec.shape, bias._spec.dtype) == (weight.shape[:1], weight.dtype)
    return fits and (projected.shape[0] * projected.shape[1] > _FEW_ROWS or weight.size <= _SMALL_WEIGHT)


def gru(
    projected: BaseTensor,
    state: State,
    weight: BaseTensor,
    bias: BaseTensor | None = None,
    *,
    mask: BaseTensor | None = None,
    reverse: bool = False,
    gate_order: str = "rzn",
    reset_after: bool = True,
    activation: Activation | None = None,
    gate_activation: Activation | None = None,
) -> tuple[Any, State]:
    """Gated recurrent units: `hidden = z hidden + (1 - z) n`. The state is (hidden,), and `bias` is the recurrent one.

    `gate_order` places the reset gate r, the update gate z and the candidate n. The reset gate scales the recurrent
    product and its bias, or without `reset_after` the hidden state that goes into the product.
    """
    projected, state = _checked("GRU", 3, projected, state, weight, mask)
    projected = _reordered(projected, gate_order, "rzn", 2)
    weight, bias = _reordered(weight, gate_order, "rzn", 0), _reordered(bias, gate_order, "rzn", 0)
    squash, gate = activation or ops.tanh, gate_activation or ops.sigmoid
    if reset_after and squash is ops.tanh and gate is ops.sigmoid:
        operands = (projected, state[0], weight, bias, mask)
        if _has_gru_kernel(projected._spec, weight._spec, bias):
            outputs, last, *_ = apply(GRUSequence, operands, (bool(reverse),))
        else:
            outputs, last = _gru_by_steps(*operands, reverse=reverse)
        return outputs, (last,)
    layers = list(zip(_gates(weight, 3, 0), [None] * 3 if bias is None else _gates(bias, 3), strict=True))

    def step(inputs: BaseTensor, hidden: BaseTensor) -> State:
        reset, keep, new = _gates(inputs, 3)
        reset, keep = gate(reset + ops.linear(hidden, *layers[0])), gate(keep + ops.linear(hidden, *layers[1]))
        recalled = reset * ops.linear(hidden, *layers[2]) if reset_after else ops.linear(reset * hidden, *layers[2])
        candidate = squash(new + recalled)
        return (candidate + keep * (hidden - candidate),)

    return scan(step, projected, tuple(state), mask=mask, reverse=reverse)


def rnn(
    projected: BaseTensor,
    state: State,
    weight: BaseTensor,
    *,
    mask: BaseTensor | None = None,
    reverse: bool = False,
    activation: Activation | None = None,
) -> tuple[Any, State]:
    """`hidden = activation(projected + hidden @ weight^T)`, with tanh by default. The state is (hidden,)."""
    projected, state = _checked("RNN", 1, projected, state, weight, mask)
    squash = activation or ops.tanh

    def step(inputs: BaseTensor, hidden: BaseTensor) -> State:
        return (squash(inputs + ops.linear(hidden, weight)),)

    return scan(step, projected, tuple(state), mask=mask, reverse=reverse)
