"""`tf.nn.rnn_cell`. A cell that has a `_sequence` method can run all its steps as one op."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.core.trees import Walker
from pangrad.data.seeding import derive_seed
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import (
    Alike,
    DTypeLike,
    InitializerLike,
    Input,
    Nested,
    ShapeLike,
    Sizes,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import Shaped
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.scopes import Reuse, Scope, variable_scope
from pangrad.dialects.tensorflow.compat.v1 import initializers
from pangrad.dialects.tensorflow.compat.v1.layers._base import Layer
from pangrad.dialects.tensorflow.keras import activations
from pangrad.dialects.tensorflow.keras.layers._core import affine
from pangrad.dialects.tensorflow.keras.layers._options import known_size
from pangrad.ops import recurrent

if TYPE_CHECKING:
    from pangrad.core.tensor import BaseTensor

__all__ = [
    "BasicLSTMCell", "BasicRNNCell", "DeviceWrapper", "DropoutWrapper", "GRUCell", "LSTMCell", "LSTMStateTuple",
    "MultiRNNCell", "RNNCell", "ResidualWrapper",
]  # fmt: skip


class LSTMStateTuple(NamedTuple):
    """An LSTM's memory `c` and its output `h`."""

    c: Any
    h: Any

    @property
    def dtype(self) -> DType:
        return self.c.dtype


def zeros_for(sizes: Nested, batch_size: TensorLike, dtype: DTypeLike) -> Nested:
    return nest.map_structure(lambda size: tf.zeros([batch_size, *tf.TensorShape(size).as_list()], dtype), sizes)


def runs_whole(cell: Cell) -> bool:
    """A subclass that changes what a step does must be run step by step."""
    owner = next((cls for cls in type(cell).__mro__ if {"call", "__call__", "_sequence"} & vars(cls).keys()), object)
    return "_sequence" in vars(owner) and cell._has_sequence()


class RNNCell(Layer):
    """One step of a recurrent network: `outputs, state = cell(inputs, state)`."""

    state_size: Any
    output_size: Any
    _sequence: Callable[
        ..., Sequence[Nested]
    ]  # (inputs, state, mask) to (outputs, state), if it can run all steps at once

    # Cells from before TensorFlow 1.1 don't call `super().__init__`. Inside a wrapper, they count as holding nothing.
    @functools.cached_property
    def _attributes(self) -> dict[str, object]:  # type: ignore[override]
        return {}

    @functools.cached_property
    def _own_weights(self) -> list[Variable]:  # type: ignore[override]
        return []

    def __call__(self, inputs: TensorLike, state: Nested, scope: Scope | None = None, **kwargs: Any) -> Any:  # type: ignore[override]
        return super().__call__(inputs, state, scope=scope, **kwargs)

    def zero_state(self, batch_size: TensorLike, dtype: DTypeLike) -> Nested:
        """A state of zeros for a batch."""
        with tf.name_scope(f"{type(self).__name__}ZeroState"):
            return zeros_for(self.state_size, batch_size, dtype)

    def get_initial_state(
        self, inputs: Input | None = None, batch_size: Input = None, dtype: DTypeLike | None = None
    ) -> Nested:
        if inputs is not None:
            batch_size, dtype = tf.shape(inputs)[0], inputs.dtype
        if dtype is None:
            raise ValueError("Without `inputs`, give both `batch_size` and `dtype`.")
        return self.zero_state(batch_size, dtype)

    def _has_sequence(self) -> bool:
        return True


Cell: TypeAlias = RNNCell | Any  # or one of Keras'


class _WeightedCell(RNNCell):
    def __init__(
        self, num_units: int, activation: TensorFunction | None, reuse: Reuse | None, name: str | None,
        dtype: DTypeLike | None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(name=name, dtype=dtype, _reuse=reuse, **kwargs)
        self._num_units = self.state_size = self.output_size = int(num_units)
        self._activation = tf.tanh if activation in (None, "tanh") else activations.get(activation)

    def _affine_weights(
        self, shape: ShapeLike, outputs: int, prefix: str = "", kernel: InitializerLike | None = None,
        bias: InitializerLike | None = None,
    ) -> tuple[Variable, Variable]:  # fmt: skip
        rows = known_size(self, shape) + self.output_size
        return (
            self.add_weight(prefix + "kernel", [rows, outputs], initializer=kernel),
            self.add_weight(prefix + "bias", [outputs], initializer=bias or initializers.zeros()),
        )

    def _has_sequence(self) -> bool:
        return self._activation is tf.tanh


def _split_product(inputs: EagerTensor, kernel: EagerTensor, bias: EagerTensor) -> tuple[BaseTensor, BaseTensor]:
    """The inputs' share of every step's product, and the engine's weight for the state's share."""
    width = ops.shape(inputs)[-1]
    projected = ops.linear(inputs, ops.getitem(kernel, slice(width)), bias, inputs_first=True)
    return projected, ops.moveaxis(ops.getitem(kernel, slice(width, None)), 0, 1)


def _sequence_specs(inputs: Shaped, *states: Shaped) -> list[Shaped]:
    return [tf.TensorSpec(inputs.shape[:2].concatenate(states[0].shape[1:]), inputs.dtype), *states]


@op("BlockLSTM", result=lambda inputs, h, c, *_: _sequence_specs(inputs, h, c))
def _lstm(
    inputs: Alike, h: Alike, c: Alike, kernel: Alike, bias: Alike, forget_bias: float, mask: Input = None
) -> list[Tensor]:
    projected, weight = _split_product(inputs, kernel, bias)
    outputs, state = recurrent.lstm(projected, (h, c), weight, mask=mask, gate_order="igfo", forget_bias=forget_bias)
    return [outputs, *state]


@op("BlockGRU", result=lambda inputs, h, *_: _sequence_specs(inputs, h))
def _gru(inputs: Alike, h: Alike, kernel: Alike, bias: Alike, mask: Input = None) -> list[Tensor]:
    projected, weight = _split_product(inputs, kernel, bias)
    outputs, state = recurrent.gru(projected, (h,), weight, mask=mask, reset_after=False)
    return [outputs, *state]


class BasicRNNCell(_WeightedCell):
    """A cell whose output and state are `activation([inputs, state] @ kernel + bias)`."""

    def __init__(
        self, num_units: int, activation: TensorFunction | None = None, reuse: Reuse | None = None,
        name: str | None = None, dtype: DTypeLike | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)

    def build(self, input_shape: Sizes) -> None:
        self._kernel, self._bias = self._affine_weights(input_shape, self._num_units)
        self.built = True

    def call(self, inputs: TensorLike, state: Nested) -> tuple[Tensor, Nested]:
        output = self._activation(affine(tf.concat([inputs, state], 1), self._kernel, self._bias))
        return output, output


class GRUCell(_WeightedCell):
    """A gated recurrent unit, whose output is its state."""

    def __init__(
        self, num_units: int, activation: TensorFunction | None = None, reuse: Reuse | None = None,
        kernel_initializer: InitializerLike | None = None, bias_initializer: InitializerLike | None = None,
        name: str | None = None, dtype: DTypeLike | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def build(self, input_shape: Sizes) -> None:
        units, kernel, bias = self._num_units, self._kernel_initializer, self._bias_initializer
        self._gates = self._affine_weights(input_shape, 2 * units, "gates/", kernel, bias or initializers.ones())
        self._candidate = self._affine_weights(input_shape, units, "candidate/", kernel, bias)
        self.built = True

    def call(self, inputs: TensorLike, state: Nested) -> tuple[Tensor, Nested]:
        reset, keep = tf.split(tf.sigmoid(affine(tf.concat([inputs, state], 1), *self._gates)), 2, 1)
        candidate = self._activation(affine(tf.concat([inputs, reset * state], 1), *self._candidate))
        output = keep * state + (1 - keep) * candidate
        return output, output

    def _sequence(self, inputs: Tensor, state: Nested, mask: Tensor | None) -> Sequence[Nested]:
        kernel, bias = (tf.concat(pair, -1) for pair in zip(self._gates, self._candidate, strict=True))
        return _gru(inputs, state, kernel, bias, mask)


class LSTMCell(_WeightedCell):
    """A long short-term memory, which may have peepholes, clipping and a projection of its output."""

    @hints("num_unit_shards", "num_proj_shards")
    def __init__(
        self, num_units: int, use_peepholes: bool = False, cell_clip: float | None = None,
        initializer: InitializerLike | None = None, num_proj: int | None = None, proj_clip: float | None = None,
        num_unit_shards: int | None = None, num_proj_shards: int | None = None, forget_bias: float = 1.0,
        state_is_tuple: bool = True, activation: TensorFunction | None = None, reuse: Reuse | None = None,
        name: str | None = None, dtype: DTypeLike | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._use_peepholes, self._cell_clip, self._initializer = use_peepholes, cell_clip, initializer
        self._num_proj, self._proj_clip = num_proj, proj_clip
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple
        self.output_size = num_proj or self._num_units
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        self.state_size = sizes if state_is_tuple else sum(sizes)

    def build(self, input_shape: Sizes) -> None:
        units, initializer = self._num_units, self._initializer
        self._kernel, self._bias = self._affine_weights(input_shape, 4 * units, kernel=initializer)
        gates = "fio" if self._use_peepholes else ""
        self._peepholes = {gate: self.add_weight(f"w_{gate}_diag", [units], initializer=initializer) for gate in gates}
        if self._num_proj:
            self._projection = self.add_weight("projection/kernel", [units, self._num_proj], initializer=initializer)
        self.built = True

    def _unpacked(self, state: Nested) -> Nested:
        return state if self._state_is_tuple else tf.split(state, [self._num_units, self.output_size], 1)

    def _packed(self, c: Tensor, h: Tensor) -> Nested:
        return LSTMStateTuple(c, h) if self._state_is_tuple else tf.concat([c, h], 1)

    def _clipped_memory(self, c: Tensor) -> Tensor:
        return _clipped(c, self._cell_clip)

    def _gate(self, name: str, x: Tensor, c: Tensor) -> Tensor:
        return tf.sigmoid(x + self._peepholes[name] * c if self._peepholes else x)

    def call(self, inputs: TensorLike, state: Nested) -> tuple[Tensor, Nested]:
        c, h = self._unpacked(state)
        admit, candidate, forget, emit = tf.split(affine(tf.concat([inputs, h], 1), self._kernel, self._bias), 4, 1)
        c = self._gate("f", forget + self._forget_bias, c) * c + self._gate("i", admit, c) * self._activation(candidate)
        c = self._clipped_memory(c)
        h = self._gate("o", emit, c) * self._activation(c)
        if self._num_proj:
            h = _clipped(tf.matmul(h, self._projection), self._proj_clip)
        return h, self._packed(c, h)

    def _has_sequence(self) -> bool:
        return super()._has_sequence() and not (self._use_peepholes or self._num_proj) and self._cell_clip is None

    def _sequence(self, inputs: Tensor, state: Nested, mask: Tensor | None) -> Sequence[Nested]:
        c, h = self._unpacked(state)
        outputs, h, c = _lstm(inputs, h, c, self._kernel, self._bias, self._forget_bias, mask)
        return outputs, self._packed(c, h)


def _clipped(x: Tensor, limit: float | None) -> Tensor:
    return x if limit is None else tf.clip_by_value(x, -limit, limit)


class BasicLSTMCell(LSTMCell):
    """A long short-term memory without further options. `forget_bias` is added to its forget gate."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, state_is_tuple: bool = True,
        activation: TensorFunction | None = None, reuse: Reuse | None = None, name: str | None = None,
        dtype: DTypeLike | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        options: dict[str, Any] = {
            "forget_bias": forget_bias,
            "state_is_tuple": state_is_tuple,
            "activation": activation,
        }
        super().__init__(num_units, reuse=reuse, name=name, dtype=dtype, **options, **kwargs)


class MultiRNNCell(RNNCell):
    """Cells on top of each other, each taking the outputs of the one before."""

    def __init__(self, cells: Sequence[Cell], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not cells:
            raise ValueError("Must specify at least one cell for MultiRNNCell.")
        self._cells, self._state_is_tuple = list(cells), state_is_tuple
        sizes = tuple(cell.state_size for cell in cells)
        self.state_size, self.output_size = sizes if state_is_tuple else sum(sizes), cells[-1].output_size

    def zero_state(self, batch_size: TensorLike, dtype: DTypeLike) -> Nested:
        with tf.name_scope("MultiRNNCellZeroState"):
            return self._packed([cell.zero_state(batch_size, dtype) for cell in self._cells])

    def _packed(self, states: list[Nested]) -> Nested:
        return tuple(states) if self._state_is_tuple else tf.concat(states, 1)

    def _through(
        self, step: Callable[[Cell, Nested, Nested], Sequence[Nested]], inputs: Nested, state: Nested
    ) -> tuple[Tensor, Nested]:
        states = list(state) if self._state_is_tuple else tf.split(state, [x.state_size for x in self._cells], 1)
        for place, cell in enumerate(self._cells):
            with variable_scope(f"cell_{place}"):
                inputs, states[place] = step(cell, inputs, states[place])
        return inputs, self._packed(states)

    def call(self, inputs: TensorLike, state: Nested) -> tuple[Tensor, Nested]:
        return self._through(lambda cell, x, own: cell(x, own), inputs, state)

    def _has_sequence(self) -> bool:
        return all(map(runs_whole, self._cells))

    def _sequence(self, inputs: Tensor, state: Nested, mask: Tensor | None) -> Sequence[Nested]:
        return self._through(lambda cell, x, own: cell._sequence(x, own, mask), inputs, state)


class Wrapper(RNNCell):
    """It has no scope of its own, so the wrapped cell's variables keep their names."""

    def __init__(self, cell: Cell) -> None:
        super().__init__()
        self._cell = self.wrapped_cell = cell
        self.state_size, self.output_size = cell.state_size, cell.output_size

    def zero_state(self, batch_size: TensorLike, dtype: DTypeLike) -> Nested:
        return self._cell.zero_state(batch_size, dtype)


class ResidualWrapper(Wrapper):
    """A cell whose inputs are added to its outputs."""

    def __init__(self, cell: Cell, residual_fn: Callable[..., Any] | None = None) -> None:
        super().__init__(cell)
        self._residual_fn = residual_fn or (lambda inputs, outputs: nest.map_structure(tf.add, inputs, outputs))

    def __call__(self, inputs: TensorLike, state: Nested, scope: Scope | None = None) -> tuple[Tensor, Nested]:  # type: ignore[override]
        outputs, state = self._cell(inputs, state, scope=scope)
        return self._residual_fn(inputs, outputs), state


class DeviceWrapper(Wrapper):
    """A cell that runs on a certain device."""

    def __init__(self, cell: Cell, device: str) -> None:
        super().__init__(cell)
        self._device = device

    def __call__(self, inputs: TensorLike, state: Nested, scope: Scope | None = None) -> Any:  # type: ignore[override]
        with tf.device(self._device):
            return self._cell(inputs, state, scope=scope)

    def _has_sequence(self) -> bool:
        return runs_whole(self._cell)

    def _sequence(self, inputs: Tensor, state: Nested, mask: Tensor | None) -> Sequence[Nested]:
        with tf.device(self._device):
            return self._cell._sequence(inputs, state, mask)


def _keeps_all(keep_prob: TensorLike) -> bool:
    return not tf.is_tensor(keep_prob) and keep_prob == 1


class DropoutWrapper(Wrapper):
    """A cell with dropout on its inputs, outputs or state."""

    def __init__(
        self, cell: Cell, input_keep_prob: Input = 1.0, output_keep_prob: Input = 1.0,
        state_keep_prob: Input = 1.0, variational_recurrent: bool = False, input_size: ShapeLike = None,
        dtype: DTypeLike | None = None, seed: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__(cell)
        self._keep_probs = {"input": input_keep_prob, "output": output_keep_prob, "state": state_keep_prob}
        self._seed, self._noise = seed, {}
        if variational_recurrent:  # one draw for all steps and samples
            sizes = {"input": input_size, "output": cell.output_size, "state": cell.state_size}
            if dtype is None or (input_size is None and not _keeps_all(input_keep_prob)):
                raise ValueError("With variational_recurrent, give `dtype` and, to drop inputs, `input_size`.")
            for kind in (kind for kind in sizes if sizes[kind] is not None):
                ones = [x + 1 for x in nest.flatten(zeros_for(sizes[kind], 1, dtype))]
                self._noise[kind] = [self._dropout(x, kind, place) for place, x in enumerate(ones)]

    def _dropout(self, x: Tensor, kind: str, place: int) -> Tensor:
        """Ops with one seed draw alike, so each gets its own."""
        seed = None if self._seed is None else derive_seed(self._seed, kind, place) % 2**31
        return tf.nn.dropout(x, 1.0 - self._keep_probs[kind], seed=seed)

    def _dropped(self, kind: str, values: Nested) -> Nested:
        keep_prob, flat = self._keep_probs[kind], nest.flatten(values)
        if _keeps_all(keep_prob):
            return values
        spared = _memories(values) if kind == "state" else []
        for place, x in enumerate(flat):
            if not any(x is memory for memory in spared):
                fixed = self._noise.get(kind)
                flat[place] = x * fixed[place] if fixed else self._dropout(x, kind, place)
        return nest.pack_sequence_as(values, flat)

    def __call__(self, inputs: TensorLike, state: Nested, scope: Scope | None = None) -> tuple[Tensor, Nested]:  # type: ignore[override]
        outputs, state = self._cell(self._dropped("input", inputs), state, scope=scope)
        return self._dropped("output", outputs), self._dropped("state", state)

    def _has_sequence(self) -> bool:
        return _keeps_all(self._keep_probs["state"]) and runs_whole(self._cell)

    def _sequence(self, inputs: Tensor, state: Nested, mask: Tensor | None) -> Sequence[Nested]:
        outputs, state = self._cell._sequence(self._dropped("input", inputs), state, mask)
        return self._dropped("output", outputs), state


def _memories(state: Nested) -> list[Tensor]:
    """The cell memories of LSTMs, which dropout leaves alone."""
    parts = Walker(is_leaf=lambda part: isinstance(part, LSTMStateTuple)).leaves(state)
    return [part.c for part in parts if isinstance(part, LSTMStateTuple)]


# Programs that write their own cells import these.
def assert_like_rnncell(cell_name: str, cell: object) -> None:
    if not (callable(cell) and hasattr(cell, "state_size") and hasattr(cell, "output_size")):
        raise TypeError(f"The argument {cell_name!r} ({cell}) is not an RNNCell.")


_zero_state_tensors, LayerRNNCell = zeros_for, RNNCell
