"""One step of a recurrent layer. The built-in cells can also run a whole sequence as one op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.op import Alike, AlikeList, Input, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras import activations, constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._configs import layer_from
from pangrad.dialects.tensorflow.keras._kinds import (
    Activation,
    AnyDType,
    Config,
    Identifier,
    LayerOptions,
    Options,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._state import calls, choose
from pangrad.dialects.tensorflow.keras.layers._core import affine
from pangrad.dialects.tensorflow.keras.layers._options import Weighted, known_size

if TYPE_CHECKING:
    from pangrad.core.tensor import BaseTensor
    from pangrad.dialects.tensorflow._runtime.variables import Variable

USUAL_GATE = "default"  # sigmoid, but hard_sigmoid in 1.x


def zero_state(sizes: Shape, batch_size: int | Tensor | None, dtype: AnyDType) -> Tensors:
    return tf.nest.map_structure(lambda size: tf.zeros([batch_size, *tf.TensorShape(size).as_list()], dtype), sizes)


class AbstractRNNCell(Layer):
    """The base of cells. One has a `state_size`, and its `call(inputs, states)` gives an output and new states."""

    state_size: Shape

    def get_initial_state(
        self, inputs: Tensors = None, batch_size: int | Tensor | None = None, dtype: AnyDType = None
    ) -> Tensors:
        if inputs is not None:
            batch_size, dtype = tf.shape(inputs)[0], inputs.dtype
        return zero_state(self.state_size, batch_size, dtype or self.dtype)


def _specs(cell: SimpleRNNCell, projected: Tensor, states: Sequence[Tensor], *_: object) -> list[tf.TensorSpec]:
    batch, time, _ = projected.shape.sizes
    return [
        tf.TensorSpec(sizes, projected.dtype)
        for sizes in [(batch, time, cell.units), *[(batch, cell.units)] * len(states)]
    ]


@op("RNN", result=_specs)
def _sequence(
    cell: Opaque, projected: Alike, states: AlikeList, kernel: Alike, bias: Input = None, mask: Input = None
) -> list[Tensor]:
    mask = None if mask is None else ops.swapaxes(mask, 0, 1)
    outputs, last = cell._scan(ops.swapaxes(projected, 0, 1), tuple(states), ops.swapaxes(kernel, 0, 1), bias, mask)
    return [ops.swapaxes(outputs, 0, 1), *last]


def _unless_default(activation: Activation | None, default: Activation) -> Activation | None:
    """The engine has kernels for whole sequences only with its default activations."""
    return None if activation is default else activation


def _for_gates(copies: list[Tensor], kernel: Operators, bias: Operators | None = None) -> Tensor:
    """The product with a kernel, of one input for all gates or of one for each."""
    if len(copies) == 1:
        return affine(copies[0], kernel, bias)
    product = tf.concat(list(map(affine, copies, tf.split(kernel, len(copies), -1))), -1)
    return product if bias is None else product + bias


class SimpleRNNCell(AbstractRNNCell, Weighted):
    """One step of a `SimpleRNN`."""

    _gates, _runs_sequences = 1, True
    activation: Activation

    def __init__(
        self, units: int, activation: Identifier = "tanh", use_bias: bool = True,
        kernel_initializer: Identifier = "glorot_uniform", recurrent_initializer: Identifier = "orthogonal",
        bias_initializer: Identifier = "zeros", kernel_regularizer: Identifier = None,
        recurrent_regularizer: Identifier = None, bias_regularizer: Identifier = None,
        kernel_constraint: Identifier = None, recurrent_constraint: Identifier = None,
        bias_constraint: Identifier = None, dropout: float = 0.0, recurrent_dropout: float = 0.0,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        if units <= 0:
            raise ValueError(f"{type(self).__name__} needs a positive number of `units`, not {units}.")
        self.units = self.state_size = self.output_size = int(units)
        self.activation, self.use_bias = activations.get(activation), use_bias
        self.recurrent_initializer = initializers.get(recurrent_initializer)
        self.recurrent_regularizer = regularizers.get(recurrent_regularizer)
        self.recurrent_constraint = constraints.get(recurrent_constraint)
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, kernel_constraint,
            bias_constraint,
        )  # fmt: skip
        self.dropout, self.recurrent_dropout = dropout, recurrent_dropout

    def build(self, input_shape: Shape) -> None:
        self._add_weights((), known_size(self, input_shape))

    def _add_weights(self, window: tuple[int, ...], features: int) -> None:
        width = self._gates * self.units
        self.kernel = self._new_kernel((*window, features, width))
        self.recurrent_kernel = self.add_weight(
            "recurrent_kernel",
            (*window, self.units, width),
            None,
            self.recurrent_initializer,
            self.recurrent_regularizer,
            constraint=self.recurrent_constraint,
        )
        self.bias = self._add_bias(width) if self.use_bias else None
        self.built = True

    def _add_bias(self, width: int) -> Variable:
        return self._new_bias((width,))

    def _biases(self) -> tuple[Operators | None, Operators | None]:
        """That of the inputs, and that of the state."""
        return self.bias, None

    def _mask_count(self) -> int:
        """How many dropout masks an input meets: one, or one for each gate."""
        return 1

    def _dropped(self, x: Tensor, option: str, training: Training) -> list[Tensor]:
        """`x` under each of its masks."""
        if not (rate := getattr(self, option)):
            return [x]
        noise, key = {} if calls.noise is None else calls.noise, (id(self), option)
        if key not in noise:
            ones = [tf.ones_like(x)] * self._mask_count()
            noise[key] = choose(training, lambda: [tf.nn.dropout(each, rate) for each in ones], lambda: ones)
        return [x * mask for mask in tf.nest.flatten(noise[key])]

    def call(self, inputs: Tensors, states: Tensors, training: Training = None) -> Tensors:
        bias, recurrent_bias = self._biases()
        projected = _for_gates(self._dropped(inputs, "dropout", training), self.kernel, bias)
        flat = tf.nest.flatten(states)
        new = self._step(projected, self._dropped(flat[0], "recurrent_dropout", training), flat, recurrent_bias)
        return new[0], new if tf.nest.is_nested(states) else new[0]

    @hints("states", "bias")
    def _step(
        self, projected: Tensor, recalled: list[Tensor], states: list[Tensor], bias: Operators | None
    ) -> list[Tensor]:
        return [self.activation(projected + _for_gates(recalled, self.recurrent_kernel))]

    def _whole_sequence(self, inputs: Tensors, states: list[Tensor], mask: Tensors, training: Training) -> list[Tensor]:
        """The outputs, and then the last states."""

        def dropped() -> Tensor:
            copies = [tf.nn.dropout(inputs, self.dropout, [None, 1, None]) for _ in range(self._mask_count())]
            return _for_gates(copies, self.kernel, bias)

        bias, recurrent_bias = self._biases()
        projected = choose(training if self.dropout else False, dropped, lambda: affine(inputs, self.kernel, bias))
        return _sequence(self, projected, states, self.recurrent_kernel, recurrent_bias, mask)

    @hints("bias")
    def _scan(
        self,
        projected: BaseTensor,
        states: tuple[BaseTensor, ...],
        weight: BaseTensor,
        bias: BaseTensor | None,
        mask: Tensors,
    ) -> tuple[BaseTensor, Sequence[BaseTensor]]:
        return ops.rnn(
            projected, states, weight, mask=mask, activation=_unless_default(self.activation, activations.tanh)
        )


class _Gated(SimpleRNNCell):
    _has_old_defaults = False
    implementation = 2  # 1 has a dropout mask for each gate

    def _set_gate(self, activation: Identifier, implementation: int | None) -> None:
        self._has_old_defaults |= Behavior.release_1
        self.implementation = 1 if self.recurrent_dropout else implementation or (1 if self._has_old_defaults else 2)
        if activation == USUAL_GATE:
            activation = "hard_sigmoid" if self._has_old_defaults else "sigmoid"
        self.recurrent_activation = activations.get(activation)

    def _mask_count(self) -> int:
        return self._gates if self.implementation == 1 else 1

    def _activations(self) -> Options:
        gate = _unless_default(self.recurrent_activation, activations.sigmoid)
        return {"activation": _unless_default(self.activation, activations.tanh), "gate_activation": gate}

    def get_config(self) -> Options:
        return super().get_config() | {"implementation": self.implementation}


class LSTMCell(_Gated):
    """One step of an `LSTM`. Its states are the output and the memory."""

    _gates = 4

    def __init__(
        self, units: int, activation: Identifier = "tanh", recurrent_activation: Identifier = USUAL_GATE,
        use_bias: bool = True, kernel_initializer: Identifier = "glorot_uniform",
        recurrent_initializer: Identifier = "orthogonal", bias_initializer: Identifier = "zeros",
        unit_forget_bias: bool = True, kernel_regularizer: Identifier = None, recurrent_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        recurrent_constraint: Identifier = None, bias_constraint: Identifier = None, dropout: float = 0.0,
        recurrent_dropout: float = 0.0, *, implementation: int | None = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            units, activation, use_bias, kernel_initializer, recurrent_initializer, bias_initializer,
            kernel_regularizer, recurrent_regularizer, bias_regularizer, kernel_constraint, recurrent_constraint,
            bias_constraint, dropout, recurrent_dropout, **kwargs,
        )  # fmt: skip
        self._set_gate(recurrent_activation, implementation)
        self.unit_forget_bias, self.state_size = unit_forget_bias, [self.units, self.units]

    def _add_bias(self, width: int) -> Variable:
        def with_open_forget_gate(_: Shape, dtype: AnyDType) -> Tensor:
            others = self.bias_initializer((3 * self.units,), dtype=dtype)
            return tf.concat([others[: self.units], tf.ones([self.units], dtype), others[self.units :]], 0)

        if not self.unit_forget_bias:
            return super()._add_bias(width)
        return self._new_bias((width,), initializer=with_open_forget_gate)

    def _step(
        self, projected: Tensor, recalled: list[Tensor], states: list[Tensor], bias: Operators | None
    ) -> list[Tensor]:
        return self._gated(projected + _for_gates(recalled, self.recurrent_kernel), states[1])

    def _gated(self, sums: Tensor, memory: Tensor, axis: int = -1) -> list[Tensor]:
        write, forget, candidate, show = tf.split(sums, 4, axis)
        gate = self.recurrent_activation
        cell = gate(forget) * memory + gate(write) * self.activation(candidate)
        return [gate(show) * self.activation(cell), cell]

    def _scan(
        self,
        projected: BaseTensor,
        states: tuple[BaseTensor, ...],
        weight: BaseTensor,
        bias: BaseTensor | None,
        mask: Tensors,
    ) -> tuple[BaseTensor, Sequence[BaseTensor]]:
        return ops.lstm(projected, states, weight, mask=mask, **self._activations())


class GRUCell(_Gated):
    """One step of a `GRU`."""

    _gates = 3

    def __init__(
        self, units: int, activation: Identifier = "tanh", recurrent_activation: Identifier = USUAL_GATE,
        use_bias: bool = True, kernel_initializer: Identifier = "glorot_uniform",
        recurrent_initializer: Identifier = "orthogonal", bias_initializer: Identifier = "zeros",
        kernel_regularizer: Identifier = None, recurrent_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        recurrent_constraint: Identifier = None, bias_constraint: Identifier = None, dropout: float = 0.0,
        recurrent_dropout: float = 0.0, reset_after: bool | None = None, *, implementation: int | None = None,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            units, activation, use_bias, kernel_initializer, recurrent_initializer, bias_initializer,
            kernel_regularizer, recurrent_regularizer, bias_regularizer, kernel_constraint, recurrent_constraint,
            bias_constraint, dropout, recurrent_dropout, **kwargs,
        )  # fmt: skip
        self._set_gate(recurrent_activation, implementation)
        self.reset_after = not self._has_old_defaults if reset_after is None else reset_after

    def _add_bias(self, width: int) -> Variable:
        return self._new_bias((2, width) if self.reset_after else (width,))

    def _biases(self) -> tuple[Operators | None, Operators | None]:
        if self.bias is None or not self.reset_after:
            return self.bias, None
        of_inputs, of_state = tf.unstack(self.bias)
        return of_inputs, of_state

    def _step(
        self, projected: Tensor, recalled: list[Tensor], states: list[Tensor], bias: Operators | None
    ) -> list[Tensor]:
        given, inner = tf.split(projected, 3, -1), tf.split(_for_gates(recalled, self.recurrent_kernel, bias), 3, -1)
        keep, reset = (self.recurrent_activation(given[place] + inner[place]) for place in (0, 1))
        kept = (
            reset * inner[2]
            if self.reset_after
            else affine(reset * recalled[-1], self.recurrent_kernel[:, 2 * self.units :])
        )
        return [keep * states[0] + (1 - keep) * self.activation(given[2] + kept)]

    def _scan(
        self,
        projected: BaseTensor,
        states: tuple[BaseTensor, ...],
        weight: BaseTensor,
        bias: BaseTensor | None,
        mask: Tensors,
    ) -> tuple[BaseTensor, Sequence[BaseTensor]]:
        options = {"gate_order": "zrn", "reset_after": self.reset_after, **self._activations()}
        return ops.gru(projected, states, weight, bias, mask=mask, **options)


class StackedRNNCells(AbstractRNNCell):
    """Several cells as one, each of which takes the output of the one before."""

    def __init__(self, cells: Sequence[Any], **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.cells = list(cells)
        self.state_size = tuple(cell.state_size for cell in cells)
        self.output_size = getattr(cells[-1], "output_size", None) or tf.nest.flatten(cells[-1].state_size)[0]

    def call(self, inputs: Tensors, states: Tensors, training: Training = None) -> Tensors:
        new = []
        for cell, state in zip(
            self.cells, tf.nest.pack_sequence_as(self.state_size, tf.nest.flatten(states)), strict=True
        ):
            inputs, state = cell(inputs, state if tf.nest.is_nested(state) else [state], training=training)
            new += tf.nest.flatten(state)
        return inputs, tf.nest.pack_sequence_as(self.state_size, new)

    @classmethod
    def from_config(cls, config: Config) -> Self:
        options: Options = {**config, "cells": [layer_from(cell) for cell in config["cells"]]}
        return cls(**options)
