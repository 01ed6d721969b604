"""Convolutions whose weights differ from place to place."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras import activations
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of, per_axis
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Identifier,
    LayerOptions,
    PerAxis,
    Shape,
)
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._options import Weighted, known_size


def locally_connected(
    x: Tensor, kernel: Operators, window: Sequence[int], strides: Sequence[int], last: bool
) -> Tensor:
    """`kernel` has a matrix for each place of the window, which takes that window's values in the order of `x`."""
    if len(window) == 1:
        axis = 1 if last else 2
        return tf.squeeze(locally_connected(tf.expand_dims(x, axis), kernel, (1, *window), (1, *strides), last), axis)
    x = x if last else tf.transpose(x, [0, 2, 3, 1])
    patches = tf.image.extract_patches(x, [1, *window, 1], [1, *strides, 1], [1] * 4, "VALID")
    places, inner = patches.shape.sizes[1:3], (math.prod(window), x.shape[-1])
    patches = tf.reshape(patches, [-1, *places, *inner])
    kernel = tf.reshape(kernel, [*places, *(inner if last else inner[::-1]), kernel.shape[-1]])
    return tf.einsum("bhwkc,hwkcf->bhwf" if last else "bhwkc,hwckf->bfhw", patches, kernel)


def _reach(side: int, size: int, stride: int, padding: str) -> np.ndarray:
    """Whether each place of the input lies in the window of each place of the output."""
    starts = np.arange(0, side - size + 1, stride) if padding == "valid" else np.arange(0, side, stride) - size // 2
    offsets = np.arange(side)[:, None] - starts
    return (offsets >= 0) & (offsets < size)


class _LocallyConnected(Weighted):
    """The `implementation` sets the kernel's layout: 1 by window, 2 as a masked dense matrix, 3 as a sparse one."""

    rank: int

    def __init__(
        self, filters: int, kernel_size: PerAxis, strides: PerAxis = 1, padding: str = "valid",
        data_format: str | None = None, activation: Identifier = None, use_bias: bool = True,
        kernel_initializer: Identifier = "glorot_uniform", bias_initializer: Identifier = "zeros",
        kernel_regularizer: Identifier = None, bias_regularizer: Identifier = None,
        activity_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        bias_constraint: Identifier = None, implementation: int = 1, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.filters, self.implementation = filters, int(one_of(implementation, "implementation", "1", "2", "3"))
        self.kernel_size = per_axis(kernel_size, self.rank, "kernel_size")
        self.strides = per_axis(strides, self.rank, "strides")
        self.padding = one_of(padding, "padding", "valid", *["same"] * (implementation != 1))
        self.data_format = data_format_of(data_format)
        self.activation, self.use_bias = activations.get(activation), use_bias
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, kernel_constraint,
            bias_constraint,
        )  # fmt: skip
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def build(self, input_shape: Shape) -> None:
        last = self.data_format == "channels_last"
        sizes = [known_size(self, input_shape, axis) for axis in range(1, self.rank + 2)]
        channels, sides = (sizes[-1], sizes[:-1]) if last else (sizes[0], sizes[1:])
        reaches = [_reach(*each, self.padding) for each in zip(sides, self.kernel_size, self.strides, strict=True)]
        places = [reach.shape[1] for reach in reaches]
        if not all(places):
            raise ValueError(f"The window {self.kernel_size} of layer {self.name!r} is larger than its input, {sides}.")
        self._result_sizes = (*places, self.filters) if last else (self.filters, *places)
        if self.implementation == 1:
            shape: tuple[int, ...] = (math.prod(places), math.prod(self.kernel_size) * channels, self.filters)
        else:
            mixing = np.ones((channels, self.filters), bool)
            self._links = functools.reduce(np.kron, [*reaches, mixing] if last else [mixing, *reaches])
            shape = (*sizes, *self._result_sizes) if self.implementation == 2 else (int(self._links.sum()),)
        self.kernel = self._new_kernel(shape)
        self.bias = self._new_bias((*places, self.filters)) if self.use_bias else None

    def _product(self, x: Tensor) -> Tensor:
        if self.implementation == 1:
            return locally_connected(
                x, self.kernel, self.kernel_size, self.strides, self.data_format == "channels_last"
            )
        if self.implementation == 2:
            matrix = tf.reshape(self.kernel, self._links.shape) * tf.cast(self._links, x.dtype)
        else:
            matrix = tf.scatter_nd(np.argwhere(self._links.T)[:, ::-1], self.kernel, self._links.shape)
        return tf.reshape(tf.reshape(x, [-1, len(self._links)]) @ matrix, [-1, *self._result_sizes])

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        y = self._product(inputs)
        return self._activated(y if self.bias is None else y + tf.reshape(self.bias, self._result_sizes))


class LocallyConnected1D(_LocallyConnected):
    """Like `Conv1D`, but with other weights at each step."""

    rank = 1


class LocallyConnected2D(_LocallyConnected):
    """Like `Conv2D`, but with other weights at each place."""

    rank = 2
