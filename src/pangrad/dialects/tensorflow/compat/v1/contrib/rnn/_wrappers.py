"""Contrib's cells that are built around another."""

from __future__ import annotations

import math

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    InitializerLike,
    Nested,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Reuse, Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._linear import linear
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import Cell, RNNCell, Wrapper


class _ScopedWrapper(RNNCell):
    """The wrapped cell's variables lie in the wrapper's scope."""

    def __init__(self, cell: Cell, reuse: Reuse | None = None) -> None:
        super().__init__(_reuse=reuse)
        self._cell, self.state_size, self.output_size = cell, cell.state_size, cell.output_size

    def zero_state(self, batch_size: TensorLike, dtype: DTypeLike) -> Nested:
        return self._cell.zero_state(batch_size, dtype)


class OutputProjectionWrapper(_ScopedWrapper):
    """A cell whose outputs go through a dense layer."""

    def __init__(
        self, cell: Cell, output_size: int, activation: TensorFunction | None = None, reuse: Reuse | None = None
    ) -> None:
        super().__init__(cell, reuse)
        self._activation, self.output_size = activation or tf.identity, output_size

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        outputs, state = self._cell(inputs, state)
        if not self._own_weights:
            self._kernel = self.add_weight("kernel", [self._cell.output_size, self.output_size])
            self._bias = self.add_weight("bias", [self.output_size], initializer=v1.zeros_initializer())
        return self._activation(v1.nn.xw_plus_b(outputs, self._kernel, self._bias)), state


class InputProjectionWrapper(_ScopedWrapper):
    """A cell whose inputs go through a dense layer first."""

    @hints("input_size")
    def __init__(
        self, cell: Cell, num_proj: int, activation: TensorFunction | None = None, input_size: int | None = None,
        reuse: Reuse | None = None,
    ) -> None:  # fmt: skip
        super().__init__(cell, reuse)
        self._activation, self._width = activation or tf.identity, num_proj

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        return self._cell(self._activation(linear(inputs, self._width, True)), state)


class EmbeddingWrapper(_ScopedWrapper):
    """A cell that takes ids, and learns a vector for each."""

    def __init__(
        self, cell: Cell, embedding_classes: int, embedding_size: int, initializer: InitializerLike | None = None,
        reuse: Reuse | None = None,
    ) -> None:  # fmt: skip
        super().__init__(cell, reuse)
        self._shape, self._initializer = [embedding_classes, embedding_size], initializer

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        unit_variance = v1.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        initializer = self._initializer or v1.get_variable_scope().initializer or unit_variance
        table = v1.get_variable("embedding", self._shape, nest.flatten(state)[0].dtype, initializer)
        return self._cell(tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1])), state)


class HighwayWrapper(Wrapper):
    """A cell whose outputs are mixed with its inputs by learned gates."""

    def __init__(self, cell: Cell, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0) -> None:
        super().__init__(cell)
        self._coupled, self._carry_bias = couple_carry_transform_gates, carry_bias_init

    def _mixed(self, x: Tensor, y: Tensor) -> Tensor:
        def gate(weights: str, bias: str, start: float) -> Tensor:
            kernel = v1.get_variable(weights, [x.shape[1], x.shape[1]])
            return tf.sigmoid(x @ kernel + v1.get_variable(bias, [x.shape[1]], None, v1.constant_initializer(start)))

        carry = gate("carry_w", "carry_b", self._carry_bias)
        return x * carry + y * (1 - carry if self._coupled else gate("transform_w", "transform_b", -self._carry_bias))

    def __call__(self, inputs: TensorLike, state: Nested, scope: Scope | None = None) -> Nested:  # type: ignore[override]
        outputs, state = self._cell(inputs, state, scope=scope)
        return nest.map_structure(self._mixed, inputs, outputs), state


class AttentionCellWrapper(RNNCell):
    """A cell that attends to its own last `attn_length` outputs."""

    def __init__(
        self, cell: Cell, attn_length: int, attn_size: int | None = None, attn_vec_size: int | None = None,
        input_size: int | None = None, state_is_tuple: bool = True, reuse: Reuse | None = None,
    ) -> None:  # fmt: skip
        super().__init__(_reuse=reuse)
        if attn_length <= 0:
            raise ValueError(f"attn_length should be greater than zero, got {attn_length}")
        self._cell, self._length, self._input_size, self._state_is_tuple = cell, attn_length, input_size, state_is_tuple
        self.output_size = attn_size or cell.output_size
        self._key_size = attn_vec_size or self.output_size
        self._sizes = (cell.state_size, self.output_size, self.output_size * attn_length)
        self.state_size = self._sizes if state_is_tuple else sum(self._sizes)

    def call(self, inputs: Tensor, state: Nested) -> Nested:
        state, context, memory = state if self._state_is_tuple else tf.split(state, list(self._sizes), 1)
        memory = tf.reshape(memory, [-1, self._length, self.output_size])
        outputs, state = self._cell(linear([inputs, context], self._input_size or inputs.shape[1], True), state)
        with v1.variable_scope("attention"):
            keys = memory @ v1.get_variable("attn_w", [1, 1, self.output_size, self._key_size])[0, 0]
            v = v1.get_variable("attn_v", [self._key_size])
            scores = tf.reduce_sum(v * tf.tanh(keys + linear(state, self._key_size, True)[:, None]), 2)
            context = tf.reduce_sum(tf.nn.softmax(scores)[..., None] * memory, 1)
        with v1.variable_scope("attn_output_projection"):
            outputs = linear([outputs, context], self.output_size, True)
        memory = tf.reshape(tf.concat([memory[:, 1:], outputs[:, None]], 1), [-1, self._sizes[2]])
        return outputs, (state, context, memory) if self._state_is_tuple else tf.concat([state, context, memory], 1)
