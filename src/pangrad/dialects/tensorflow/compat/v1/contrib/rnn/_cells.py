"""Contrib's recurrent cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    InitializerLike,
    Nested,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.scopes import Reuse
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._spellings import either, only_default
from pangrad.dialects.tensorflow.compat.v1.contrib import layers
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._linear import linear
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import GRUCell, LSTMCell, LSTMStateTuple, RNNCell


class LSTMBlockCell(LSTMCell):
    """An LSTM cell with the arguments of contrib's fused one."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, cell_clip: float | None = None, use_peephole: bool = False,
        dtype: DTypeLike | None = None, reuse: Reuse | None = None, name: str = "lstm_cell",
    ) -> None:  # fmt: skip
        limit = cell_clip if cell_clip is not None and cell_clip > 0 else None
        super().__init__(num_units, use_peephole, limit, forget_bias=forget_bias, reuse=reuse, name=name, dtype=dtype)

    def _clipped_memory(self, c: Tensor) -> Tensor:
        """The gradient takes no notice of the clipping."""
        return c if self._cell_clip is None else c + tf.stop_gradient(super()._clipped_memory(c) - c)


class GRUBlockCellV2(GRUCell):
    """A GRU cell with the arguments of contrib's fused one."""

    def __init__(
        self, num_units: int | None = None, cell_size: int | None = None, reuse: Reuse | None = None,
        name: str = "gru_cell",
    ) -> None:  # fmt: skip
        super().__init__(either(num_units=num_units, cell_size=cell_size), reuse=reuse, name=name)


class GRUBlockCell(GRUBlockCellV2):
    """The same, with other names for its variables."""

    _NAMES: ClassVar = {
        "gates/kernel": "w_ru",
        "gates/bias": "b_ru",
        "candidate/kernel": "w_c",
        "candidate/bias": "b_c",
    }

    def add_weight(self, name: str, *args: Any, **kwargs: Any) -> Variable:  # type: ignore[override]
        return super().add_weight(self._NAMES[name], *args, **kwargs)


class _Cell(RNNCell):
    def __init__(self, units: int, has_memory: bool, activation: TensorFunction | None, **options: Any) -> None:
        super().__init__(**options)
        self._num_units = self.output_size = units
        self.state_size = LSTMStateTuple(units, units) if has_memory else units
        self._activation = activation or tf.tanh

    def _bias(self, name: str, size: int, initializer: InitializerLike | None = None) -> Variable:
        return self.add_weight(name, [size], initializer=initializer or v1.zeros_initializer())

    def _diagonal(self, name: str, size: int) -> Variable:
        return self.add_weight(name, [1, size], initializer=v1.random_uniform_initializer(-1, 1))


class LayerNormBasicLSTMCell(_Cell):
    """An LSTM cell that normalizes each gate and its memory, and may drop what it admits."""

    @hints("input_size")
    def __init__(
        self, num_units: int, forget_bias: float = 1.0, input_size: int | None = None,
        activation: TensorFunction = tf.tanh, layer_norm: bool = True, norm_gain: float = 1.0, norm_shift: float = 0.0,
        dropout_keep_prob: float | Tensor = 1.0, dropout_prob_seed: int | None = None, reuse: Reuse | None = None,
    ) -> None:  # fmt: skip
        super().__init__(num_units, True, activation, _reuse=reuse)
        self._forget_bias, self._keep_prob, self._seed = forget_bias, dropout_keep_prob, dropout_prob_seed
        self._starts = {"gamma": norm_gain, "beta": norm_shift} if layer_norm else {}

    def _norm(self, x: Tensor, scope: str) -> Tensor:
        for name, start in self._starts.items():
            v1.get_variable(f"{scope}/{name}", [self._num_units], x.dtype, v1.constant_initializer(start))
        return layers.layer_norm(x, reuse=True, scope=scope) if self._starts else x

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        c, h = state
        like_kernel = v1.get_variable_scope().initializer or v1.glorot_uniform_initializer()
        gates = tf.split(linear([inputs, h], 4 * self._num_units, not self._starts, like_kernel), 4, 1)
        admit, candidate, forget, emit = map(self._norm, gates, ("input", "transform", "forget", "output"))
        candidate = self._activation(candidate)
        if tf.is_tensor(self._keep_prob) or self._keep_prob < 1:
            candidate = v1.nn.dropout(candidate, self._keep_prob, seed=self._seed)
        c = self._norm(c * tf.sigmoid(forget + self._forget_bias) + tf.sigmoid(admit) * candidate, "state")
        h = self._activation(c) * tf.sigmoid(emit)
        return h, LSTMStateTuple(c, h)


class NASCell(_Cell):
    """The cell that Zoph and Le's architecture search found: a tree over eight mixtures of inputs and state."""

    def __init__(
        self, num_units: int, num_proj: int | None = None, use_bias: bool = False, reuse: Reuse | None = None,
        **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(num_units, True, None, _reuse=reuse, **kwargs)
        self.output_size, self._projects, self._use_bias = num_proj or num_units, bool(num_proj), use_bias
        self.state_size = LSTMStateTuple(num_units, self.output_size)

    def build(self, input_shape: TensorShape) -> None:
        width = 8 * self._num_units
        self._recurrent = self.add_weight("recurrent_kernel", [self.output_size, width])
        self._kernel = self.add_weight("kernel", [input_shape[-1], width])
        self._offset = self._bias("bias", width) if self._use_bias else 0.0
        if self._projects:
            self._projection = self.add_weight("projection_weights", [self._num_units, self.output_size])
        self.built = True

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        c, h = state
        new, old = tf.split(tf.matmul(inputs, self._kernel), 8, 1), tf.split(h @ self._recurrent + self._offset, 8, 1)
        mixed = [x * y if place == 3 else x + y for place, (x, y) in enumerate(zip(new, old, strict=True))]
        squash = (tf.sigmoid, tf.nn.relu, tf.sigmoid, tf.nn.relu, tf.tanh, tf.sigmoid, tf.tanh, tf.sigmoid)
        leaf = [function(x) for function, x in zip(squash, mixed, strict=True)]
        c = tf.tanh(tf.tanh(leaf[0] * leaf[1]) + c) * tf.tanh(leaf[2] + leaf[3])
        h = tf.tanh(c * tf.tanh(tf.tanh(leaf[4] * leaf[5]) + tf.sigmoid(leaf[6] + leaf[7])))
        h = h @ self._projection if self._projects else h
        return h, LSTMStateTuple(c, h)


class UGRNNCell(_Cell):
    """A plain recurrent cell with one gate, which mixes the new state with the old."""

    def __init__(
        self, num_units: int, initializer: InitializerLike | None = None, forget_bias: float = 1.0,
        activation: TensorFunction = tf.tanh, reuse: Reuse | None = None,
    ) -> None:  # fmt: skip
        super().__init__(num_units, False, activation, _reuse=reuse)
        self._initializer, self._forget_bias = initializer, forget_bias

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        gate, candidate = tf.split(linear([inputs, state], 2 * self._num_units, True, None, self._initializer), 2, 1)
        keep = tf.sigmoid(gate + self._forget_bias)
        h = keep * state + (1 - keep) * self._activation(candidate)
        return h, h


class IndRNNCell(_Cell):
    """A plain recurrent cell in which each unit sees only its own last state."""

    def __init__(
        self, num_units: int, activation: TensorFunction | None = None, reuse: Reuse | None = None,
        name: str | None = None, dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__(num_units, False, activation, _reuse=reuse, name=name, dtype=dtype)

    def build(self, input_shape: TensorShape) -> None:
        self._kernel = self.add_weight("kernel_w", [input_shape[-1], self._num_units])
        self._own, self._offset = self._diagonal("kernel_u", self._num_units), self._bias("bias", self._num_units)
        self.built = True

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        h = self._activation(tf.matmul(inputs, self._kernel) + state * self._own + self._offset)
        return h, h


class IndyLSTMCell(_Cell):
    """An LSTM cell in which each unit sees only its own last output."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, activation: TensorFunction | None = None,
        reuse: Reuse | None = None, kernel_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike | None = None, name: str | None = None, dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__(num_units, True, activation, _reuse=reuse, name=name, dtype=dtype)
        self._forget_bias, self._starts = forget_bias, (kernel_initializer, bias_initializer)

    def build(self, input_shape: TensorShape) -> None:
        width = 4 * self._num_units
        self._kernel = self.add_weight("kernel_w", [input_shape[-1], width], initializer=self._starts[0])
        self._own, self._offset = self._diagonal("kernel_u", width), self._bias("bias", width, self._starts[1])
        self.built = True

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        c, h = state
        gates = tf.matmul(inputs, self._kernel) + tf.tile(h, [1, 4]) * self._own + self._offset
        c, h = _lstm_step(tf.split(gates, 4, 1), c, self._forget_bias, self._activation)
        return h, LSTMStateTuple(c, h)


def _lstm_step(
    gates: Sequence[Tensor], c: Tensor, forget_bias: float, activation: TensorFunction
) -> tuple[Tensor, Tensor]:
    admit, candidate, forget, emit = gates
    c = c * tf.sigmoid(forget + forget_bias) + tf.sigmoid(admit) * activation(candidate)
    return c, activation(c) * tf.sigmoid(emit)


class ConvLSTMCell(RNNCell):
    """An LSTM cell over pictures, sequences or volumes, whose gates are convolutions."""

    def __init__(
        self, conv_ndims: int, input_shape: Sequence[int], output_channels: int, kernel_shape: Sequence[int],
        use_bias: bool = True, skip_connection: bool = False, forget_bias: float = 1.0, initializers: None = None,
        name: str = "conv_lstm_cell",
    ) -> None:  # fmt: skip
        only_default("ConvLSTMCell", initializers=initializers)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"Invalid input_shape {input_shape} for conv_ndims={conv_ndims}.")
        super().__init__(name=name)
        self._window, self._channels = list(kernel_shape), output_channels
        self._use_bias, self._skips, self._forget_bias = use_bias, skip_connection, forget_bias
        self.state_size = LSTMStateTuple(*[tf.TensorShape([*input_shape[:-1], output_channels])] * 2)
        self.output_size = tf.TensorShape([*input_shape[:-1], output_channels + input_shape[-1] * skip_connection])

    def call(self, inputs: TensorLike, state: Nested) -> Nested:
        c, h = state
        x, width = tf.concat([inputs, h], -1), 4 * self._channels
        gates = tf.nn.convolution(
            x, v1.get_variable("kernel", [*self._window, x.shape[-1], width], x.dtype), padding="SAME"
        )
        if self._use_bias:
            gates += v1.get_variable("biases", [width], x.dtype, v1.zeros_initializer())
        c, h = _lstm_step(tf.split(gates, 4, -1), c, self._forget_bias, tf.tanh)
        return tf.concat([h, inputs], -1) if self._skips else h, LSTMStateTuple(c, h)


class Conv1DLSTMCell(ConvLSTMCell):
    """A ConvLSTMCell over sequences."""

    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    """A ConvLSTMCell over pictures."""

    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    """A ConvLSTMCell over volumes."""

    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=3, name=name, **kwargs)
