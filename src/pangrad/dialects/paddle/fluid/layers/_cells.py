"""Recurrent networks whose step a program writes itself, and decoding with them."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle._types import counted_name, engine_dtype
from pangrad.dialects.paddle.fluid.layers._recurrent import lstm_step
from pangrad.dialects.paddle.fluid.layers._tensors import fill_constant_batch_size_like
from pangrad.dialects.paddle.nn import _decoding
from pangrad.dialects.paddle.nn._decoding import Activation
from pangrad.dialects.paddle.nn._parameters import Attr, ParamAttr
from pangrad.dialects.paddle.nn._recurrent import RNN
from pangrad.dialects.paddle.static._building import apply, parameter
from pangrad.dialects.paddle.static._control import Body, Tree, append_owner, loose, traced
from pangrad.dialects.paddle.static._loading import lengths_of
from pangrad.dialects.paddle.static._programs import Variable, default_main_program, outline_for, program_of
from pangrad.dialects.paddle.static._scopes import Lengths
from pangrad.dialects.paddle.static._sequence_operators import Rows, picked
from pangrad.graph.deferred import Outline
from pangrad.ops.signatures import DTypeLike


class RNNCell:
    """The base of cells. A subclass has `call(inputs, states)`, which gives the outputs and the new states."""

    state_shape: Tree
    call: Callable[..., tuple[Tree, Tree]]

    def __call__(self, inputs: Tree, states: Tree, **kwargs: object) -> tuple[Tree, Tree]:
        return self.call(inputs, states, **kwargs)

    def get_initial_states(
        self,
        batch_ref: Tree,
        shape: Tree = None,
        dtype: DTypeLike = "float32",
        init_value: float = 0,
        batch_dim_idx: int = 0,
    ) -> Tree:
        shape = self.state_shape if shape is None else shape
        if not isinstance(shape[0], int):
            return [self.get_initial_states(batch_ref, part, dtype, init_value, batch_dim_idx) for part in shape]
        sizes = shape if shape[0] == -1 else [-1, *shape]
        return fill_constant_batch_size_like(trees.leaves(batch_ref)[0], sizes, dtype, init_value, batch_dim_idx)


class _Gated(RNNCell):
    """It makes its weights on its first call, when the width of its inputs is known."""

    def __init__(
        self,
        hidden_size: int,
        attrs: tuple[Attr, Attr],
        activations: tuple[Activation, Activation],
        dtype: DTypeLike,
        name: str,
    ) -> None:
        self.hidden_size, self._attrs, self._dtype, self._name = hidden_size, attrs, dtype, counted_name(name)
        self._gate, self._squash = activations[0] or ops.sigmoid, activations[1] or ops.tanh
        self._made: list[Tensor] = []

    def _weights(self, inputs: Variable | Tensor, *widths: int) -> list[Tensor]:
        def attr(given: Attr, place: int) -> Attr:
            """A name can't serve two parameters."""
            if len(widths) > 1 and isinstance(given, ParamAttr) and given.name:
                return dataclasses.replace(given, name=given.name + ("_gate", "_candidate")[place])
            return given

        if not self._made:
            rows, sizes = inputs.shape[-1] + self.hidden_size, [count * self.hidden_size for count in widths]
            for is_bias, given in zip((False, True), self._attrs, strict=True):
                for place, size in enumerate(sizes):
                    shape = [size] if is_bias else [rows, size]
                    self._made.append(parameter(self._name, shape, self._dtype, attr(given, place), is_bias=is_bias))
        return self._made


class GRUCell(_Gated):
    """Gated recurrent units, with one matrix for the input and the state together."""

    def __init__(
        self,
        hidden_size: int,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        gate_activation: Activation = None,
        activation: Activation = None,
        dtype: DTypeLike = "float32",
        name: str = "GRUCell",
    ) -> None:
        super().__init__(hidden_size, (param_attr, bias_attr), (gate_activation, activation), dtype, name)
        self.state_shape = [hidden_size]

    def call(self, inputs: Tensor, states: Tree) -> tuple[Tensor, Tree]:
        hidden = apply(self._step, inputs, states, *self._weights(inputs, 2, 1))
        return hidden, hidden

    def _step(self, x: Tensor, hidden: Tensor, gates: Tensor, candidate: Tensor, *biases: Tensor) -> Tensor:
        inward, recurrent = ops.split(ops.concat([gates, candidate], axis=1), [x.shape[-1], self.hidden_size])
        projected = ops.expand_dims(x @ inward + ops.concat(biases), 0)
        options: dict[str, Any] = {"activation": self._squash, "gate_activation": self._gate}
        return ops.gru(projected, (hidden,), recurrent.T, reset_after=False, **options)[1][0]


class LSTMCell(_Gated):
    """Long short-term memory, with one matrix for the input and the state together. The state is [hidden, cell]."""

    def __init__(
        self,
        hidden_size: int,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        gate_activation: Activation = None,
        activation: Activation = None,
        forget_bias: float = 1.0,
        dtype: DTypeLike = "float32",
        name: str = "LSTMCell",
    ) -> None:
        super().__init__(hidden_size, (param_attr, bias_attr), (gate_activation, activation), dtype, name)
        self.state_shape, self._forget_bias = [[hidden_size], [hidden_size]], forget_bias

    def call(self, inputs: Tensor, states: Tree) -> tuple[Tensor, Tree]:
        hidden, cell = apply(self._step, inputs, *states, *self._weights(inputs, 4))
        return hidden, [hidden, cell]

    def _step(self, x: Tensor, hidden: Tensor, cell: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        gates = ops.concat([x, hidden], axis=1) @ weight + bias
        return lstm_step(gates, cell, "igfo", self._forget_bias, activation=self._squash, gate_activation=self._gate)


def _without_axis(x: Variable, axis: int) -> Outline:
    return outline_for([*x.shape[:axis], *x.shape[axis + 1 :]], x.dtype)


def _with_axis(x: Variable, axis: int, size: int) -> Outline:
    return outline_for([*x.shape[:axis], size, *x.shape[axis:]], x.dtype)


@public
def rnn(
    cell: RNNCell,
    inputs: Tree,
    initial_states: Tree = None,
    sequence_length: Tensor | None = None,
    time_major: bool = False,
    is_reverse: bool = False,
    **kwargs: object,
) -> tuple[Tree, Tree]:
    """Run a cell over a padded batch: its outputs at every step, and its last states. `kwargs` go to the cell."""
    axis = 0 if time_major else 1
    states = cell.get_initial_states(inputs, batch_dim_idx=1 - axis) if initial_states is None else initial_states
    stepper: Any = RNN(cell, is_reverse, time_major)  # type: ignore[arg-type]
    if not isinstance(inputs, Variable):
        return stepper(inputs, states, sequence_length, **kwargs)
    outlines = _without_axis(inputs, axis), trees.mapped(loose, states)
    body = traced(program_of(inputs), lambda x, state: tuple(cell.call(x, state, **kwargs)), *outlines)

    def loop(step: Callable[..., Tree], x: Tensor, first: Tree, lengths: Tensor | None) -> Tree:
        runner = copy.copy(stepper)
        runner.cell = lambda *given: step(*trees.leaves(given))
        return runner.forward(x, first, lengths)

    outputs = trees.mapped(lambda x: _with_axis(x, axis, inputs.shape[axis]), body.results[0])
    return append_owner(
        loop, [body], (inputs, states, sequence_length), (outputs, trees.mapped(loose, body.results[1]))
    )


class _Recurrence:
    """A step that is built inside a block, with inputs, memories and outputs."""

    def __init__(self, name: str | None = None) -> None:
        self._inputs: list[Variable] = []
        self._steps: list[Variable] = []
        self._memories: dict[str, Any] = {}  # the first value of each, or its shape, value and type
        self._updates: dict[str, Variable] = {}
        self._outputs: list[Variable] = []
        self._results: list[Variable] | None = None

    @contextlib.contextmanager
    def _block(self) -> Iterator[None]:
        body = self._body = Body(default_main_program())
        with body.open():
            yield
            if not self._inputs or self._updates.keys() != self._memories.keys():
                raise ValueError(f"A {type(self).__name__} needs a step_input, and an update for each memory.")
            body.results = (self._outputs, [self._updates[name] for name in self._memories])
        self._order = [x.name for x in self._steps]
        self._results = self._append()

    def _append(self) -> list[Variable]:
        raise NotImplementedError

    def _take(self, x: Variable, outline: Outline) -> Variable:
        self._inputs.append(x)
        self._steps.append(self._body.parameter(outline))
        return self._steps[-1]

    def _remember(self, init: Variable | None, shape: Any, value: float, dtype: DTypeLike) -> Variable:
        if init is None and shape is None:
            raise ValueError("A memory needs a first value or a shape.")
        self._steps.append(self._body.parameter(outline_for([None, *shape], dtype) if init is None else loose(init)))
        self._memories[self._steps[-1].name] = (shape, value, dtype) if init is None else init
        return self._steps[-1]

    def update_memory(self, mem: Variable, var: Variable) -> None:
        """`var` is what the memory holds in the next step."""
        self._updates[mem.name] = var

    def output(self, *outputs: Variable) -> None:
        self._outputs += outputs

    def _unroll(self, step: Callable[..., Tree], inputs: list[Tensor], first: list[Any], axis: int) -> list[Tensor]:
        batch = inputs[0].shape[1 - axis]
        memories = [
            x if isinstance(x, Tensor) else own(ops.full((batch, *x[0]), x[1], dtype=engine_dtype(x[2]))) for x in first
        ]
        outputs = []
        for rows in zip(*(ops.unstack(x, axis=axis) for x in inputs), strict=True):
            fed, held = iter(rows), iter(memories)
            results, memories = step(*(next(held if name in self._memories else fed) for name in self._order))
            outputs.append(results)
        return [ops.stack(parts, axis=axis) for parts in zip(*outputs, strict=True)]

    def __call__(self) -> Any:
        if self._results is None:
            raise ValueError(f"A {type(self).__name__} has its outputs only after its block.")
        return self._results[0] if len(self._results) == 1 else self._results


class StaticRNN(_Recurrence):
    """Runs the block of `step()` along the first axis of its inputs. Calling it then gives the outputs."""

    def step(self) -> contextlib.AbstractContextManager[None]:
        return self._block()

    def step_input(self, x: Variable) -> Variable:
        return self._take(x, _without_axis(x, 0))

    @hints("init_batch_dim_idx", "ref_batch_dim_idx")
    def memory(
        self,
        init: Variable | None = None,
        shape: Sequence[int] | None = None,
        batch_ref: Variable | None = None,
        init_value: float = 0.0,
        init_batch_dim_idx: int = 0,
        ref_batch_dim_idx: int = 1,
    ) -> Variable:
        """A state that starts as `init`, or at `init_value` with a row for each sample of the inputs."""
        return self._remember(
            init, shape and shape[1:], init_value, "float32" if batch_ref is None else batch_ref.dtype
        )

    def step_output(self, o: Variable) -> None:
        self.output(o)

    def _append(self) -> list[Variable]:
        like = [_with_axis(x, 0, self._inputs[0].shape[0]) for x in self._outputs]
        return append_owner(self._unroll, [self._body], (self._inputs, list(self._memories.values()), 0), like)


class DynamicRNN(_Recurrence):
    """Runs its `block()` along sequences of different lengths. Calling it then gives the outputs, as sequences."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self._longest_first: set[str] = set()

    def block(self) -> contextlib.AbstractContextManager[None]:
        return self._block()

    def step_input(self, x: Variable, level: int = 0) -> Variable:
        if level or x.lod_level > 1:
            raise UnsupportedError("A DynamicRNN over sequences of sequences is not supported by pangrad.")
        return self._take(x, loose(x))

    def static_input(self, x: Variable) -> Variable:
        """Every step here has all sequences, in their order, so this is `x` itself."""
        return x

    def memory(
        self,
        init: Variable | None = None,
        shape: Sequence[int] | None = None,
        value: float = 0.0,
        need_reorder: bool = False,
        dtype: DTypeLike = "float32",
    ) -> Variable:
        """A state that starts at `value`, or as `init`. Without `need_reorder`, its rows go to the longest first."""
        memory = self._remember(init, shape, value, dtype)
        if init is not None and not need_reorder:
            self._longest_first.add(memory.name)
        return memory

    def _append(self) -> list[Variable]:
        def loop(step: Callable[..., Tree], inputs: list[Tensor], first: list[Any], lengths: Lengths) -> list[Tensor]:
            rows = Rows(lengths, inputs[0])
            ranks = np.argsort(np.argsort(-rows.lengths, kind="stable"))
            first = [
                picked(x, ranks) if name in self._longest_first else x
                for name, x in zip(self._memories, first, strict=True)
            ]
            return list(map(rows.packed, self._unroll(step, list(map(rows.padded, inputs)), first, 1)))

        lod = lengths_of(self._inputs[0], "DynamicRNN")
        like = [outline_for([None, *x.shape[1:]], x.dtype) for x in self._outputs]
        results = append_owner(loop, [self._body], (self._inputs, list(self._memories.values()), lod), like)
        for result in results:
            result._lod, result.lod_level = lod, 1
        return results


class BeamSearchDecoder(_decoding.BeamSearchDecoder):
    """`paddle.nn`'s, for programs too. As in release 1, lengths are counted for places in the beam, not sequences."""

    _ends_by_place = True
    _apply = staticmethod(apply)


@public(hints=("is_test",))
def dynamic_decode(
    decoder: BeamSearchDecoder,
    inits: Tree = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """The tokens of all beams, (batch, steps, beams), and the last state. It ends when all have, or after the limit."""
    if not isinstance(decoder, BeamSearchDecoder):
        raise UnsupportedError(f"dynamic_decode takes a BeamSearchDecoder in pangrad, not {type(decoder).__name__}.")
    if impute_finished:
        raise UnsupportedError("dynamic_decode's impute_finished is not supported by pangrad.")
    step, beams = functools.partial(decoder._step, **kwargs), decoder.beam_size
    if isinstance(trees.leaves(inits)[0], Variable):
        rows = trees.mapped(lambda x: outline_for([None, *x.shape[1:]], x.dtype), inits)
        body = traced(program_of(inits), step, outline_for([None, beams], "int64"), rows)
        by_beam = trees.mapped(lambda x: outline_for([None, beams, *x.shape[1:]], x.dtype), body.results[1])
        state = decoder.StateWrapper(by_beam, *(outline_for([None, beams], x) for x in ("float32", "bool", "int64")))
        tokens, last, lengths = append_owner(
            lambda run, first: decoder._search(lambda *given: run(*trees.leaves(given)), first, max_step_num),
            [body],
            [inits],
            (outline_for([None, None, beams], "int64"), state, outline_for([None, beams], "int64")),
        )
    else:
        tokens, last, lengths = decoder._search(step, inits, max_step_num)
    tokens = tokens if output_time_major else apply(ops.swapaxes, tokens, 0, 1)
    return (tokens, last, lengths) if return_length else (tokens, last)
