"""LSTMs whose products are convolutions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of, per_axis
from pangrad.dialects.tensorflow.keras._kinds import (
    Identifier,
    LayerOptions,
    Options,
    PerAxis,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._cells import LSTMCell
from pangrad.dialects.tensorflow.keras.layers._convolution import _convolve
from pangrad.dialects.tensorflow.keras.layers._options import known_size
from pangrad.dialects.tensorflow.keras.layers._recurrent import _WithOwnCell
from pangrad.ops.windows import spans_of


class ConvLSTMCell(LSTMCell):
    """One step of a convolutional LSTM. Its `units` are the filters."""

    _runs_sequences = False

    def __init__(
        self, rank: int, filters: int, kernel_size: PerAxis, strides: PerAxis, padding: str, data_format: str | None,
        dilation_rate: PerAxis, *options: Any, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(filters, *options, implementation=1, **kwargs)
        self.rank, self.filters = rank, filters
        self.kernel_size, self.strides = per_axis(kernel_size, rank, "kernel_size"), per_axis(strides, rank, "strides")
        self.dilation_rate = per_axis(dilation_rate, rank, "dilation_rate")
        self.padding, self.data_format = one_of(padding, "padding", "valid", "same"), data_format_of(data_format)
        self._axis = -1 if self.data_format == "channels_last" else 1

    def build(self, input_shape: Shape) -> None:
        self._add_weights(self.kernel_size, known_size(self, input_shape, self._axis))
        sides = input_shape.sizes[1:-1] if self._axis == -1 else input_shape.sizes[2:]
        spans = spans_of(self.kernel_size, self.dilation_rate) if self.padding == "valid" else [1] * self.rank
        sides = [x and (x - span) // step + 1 for x, span, step in zip(sides, spans, self.strides, strict=True)]
        self.state_size = [tf.TensorShape([*sides, self.filters] if self._axis == -1 else [self.filters, *sides])] * 2

    def _convolved(self, copies: list[Tensor], kernel: Operators, bias: Operators | None, window: Options) -> Tensor:
        """Of one input for all gates, or of one for each."""
        if len(copies) == 1:
            return _convolve(copies[0], kernel, bias, self._axis == -1, ops.conv, window)
        parts = zip(copies, tf.split(kernel, 4, -1), [None] * 4 if bias is None else tf.split(bias, 4), strict=True)
        return tf.concat([self._convolved([x], weights, shift, window) for x, weights, shift in parts], self._axis)

    def projected(self, copies: list[Tensor]) -> Tensor:
        window = {"stride": self.strides, "padding": self.padding, "dilation": self.dilation_rate}
        return self._convolved(copies, self.kernel, self.bias, window)

    def call(self, inputs: Tensors, states: Sequence[Tensor], training: Training = None) -> tuple[Tensor, list[Tensor]]:
        copies = self._dropped(states[0], "recurrent_dropout", training)
        recalled = self._convolved(copies, self.recurrent_kernel, None, {"padding": "same"})
        new = self._gated(self.projected(self._dropped(inputs, "dropout", training)) + recalled, states[1], self._axis)
        return new[0], new


class _ConvLSTM(_WithOwnCell):
    rank: int
    _cell_name = "conv_lstm_cell"
    _unstored = ("cell", "activity_regularizer")

    def __init__(
        self, filters: int, kernel_size: PerAxis, strides: PerAxis = 1, padding: str = "valid",
        data_format: str | None = None, dilation_rate: PerAxis = 1, activation: Identifier = "tanh",
        recurrent_activation: Identifier = "hard_sigmoid", use_bias: bool = True,
        kernel_initializer: Identifier = "glorot_uniform", recurrent_initializer: Identifier = "orthogonal",
        bias_initializer: Identifier = "zeros", unit_forget_bias: bool = True, kernel_regularizer: Identifier = None,
        recurrent_regularizer: Identifier = None, bias_regularizer: Identifier = None,
        activity_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        recurrent_constraint: Identifier = None, bias_constraint: Identifier = None, return_sequences: bool = False,
        return_state: bool = False, go_backwards: bool = False, stateful: bool = False, dropout: float = 0.0,
        recurrent_dropout: float = 0.0, **kwargs: Any,
    ) -> None:  # fmt: skip
        cell = ConvLSTMCell(
            self.rank, filters, kernel_size, strides, padding, data_format, dilation_rate, activation,
            recurrent_activation, use_bias, kernel_initializer, recurrent_initializer, bias_initializer,
            unit_forget_bias, kernel_regularizer, recurrent_regularizer, bias_regularizer, kernel_constraint,
            recurrent_constraint, bias_constraint, dropout, recurrent_dropout, **self._like_the_layer(kwargs),
        )  # fmt: skip
        super().__init__(
            cell, return_sequences, return_state, go_backwards, stateful, activity_regularizer=activity_regularizer,
            **kwargs,
        )  # fmt: skip
        self.input_spec = InputSpec(ndim=self.rank + 3)

    def get_initial_state(self, inputs: Tensors) -> list[Tensor]:
        """Its sides may be known only from the inputs."""
        gates = self.cell.projected([tf.stop_gradient(inputs[:, 0])])
        return [tf.zeros_like(tf.split(gates, 4, self.cell._axis)[0])] * 2

    def _cell_config(self) -> Options:
        return {}  # the constructor names every option


class ConvLSTM1D(_ConvLSTM):
    """A convolutional LSTM over (batch, time, length, channels), with the options of `Conv1D` and `LSTM`."""

    rank = 1


class ConvLSTM2D(_ConvLSTM):
    """An LSTM over films (batch, time, height, width, channels), with the options of `Conv2D` and `LSTM`."""

    rank = 2


class ConvLSTM3D(_ConvLSTM):
    """A convolutional LSTM over volumes in time, with the options of `Conv3D` and `LSTM`."""

    rank = 3
