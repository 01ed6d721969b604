"""Layers that learn from data through `adapt`, not through gradients."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Unpack

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras import _batches
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Axes, Data, LayerOptions, Shape, Tensors
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import known_size


def parts_of(data: Data, batch_size: int | None, steps: int | None) -> Iterator[Tensors]:
    for count, batch in enumerate(_batches.batches(data, batch_size=batch_size or 1024, steps=steps)):
        if count == steps:
            return
        yield batch


class PreprocessingLayer(Layer):
    """The base of layers that learn from data. A subclass has `reset_state`, `update_state` and `finalize_state`."""

    is_adapted = False

    def reset_state(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} must implement `reset_state`.")

    def update_state(self, data: Tensors) -> None:
        raise NotImplementedError(f"{type(self).__name__} must implement `update_state`.")

    def adapt(self, data: Data, batch_size: int | None = None, steps: int | None = None) -> None:
        """Learn anew from arrays or a dataset."""
        if self.built:
            self.reset_state()
        for batch in parts_of(data, batch_size or 32, steps):
            self._build_for(batch)
            self.update_state(batch)
        self.finalize_state()
        self.is_adapted = True


class Normalization(PreprocessingLayer):
    """Gives each feature along `axis` a mean of 0 and a variance of 1, by statistics given or found by `adapt`."""

    def __init__(
        self, axis: Axes | None = -1, mean: AnyTensor = None, variance: AnyTensor = None, invert: bool = False,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        if (mean is None) != (variance is None):
            raise ValueError("Normalization needs both `mean` and `variance`, or neither.")
        self.axis, self.invert = () if axis is None else tuple(tf.nest.flatten(axis)), invert
        self._given_moments = {"mean": mean, "variance": variance}

    adapt_mean: Operators
    adapt_variance: Operators

    def _option(self, name: str) -> object:
        return self._given_moments[name] if name in self._given_moments else super()._option(name)

    def build(self, input_shape: Shape) -> None:
        rank = len(input_shape)
        kept = sorted(axis % rank for axis in self.axis)
        self._spread = [known_size(self, input_shape, axis) if axis in kept else 1 for axis in range(rank)]
        self._reduced = tuple(axis for axis in range(rank) if axis not in kept)
        sizes = [self._spread[axis] for axis in kept]
        if self._given_moments["mean"] is None:
            self.adapt_mean = self.add_weight("mean", sizes, initializer="zeros", trainable=False)
            self.adapt_variance = self.add_weight("variance", sizes, initializer="ones", trainable=False)
            self.count = self.add_weight("count", (), "int64", trainable=False)
        else:
            moments = (np.broadcast_to(np.asarray(x), sizes) for x in self._given_moments.values())
            self.adapt_mean, self.adapt_variance = (tf.constant(x, self.dtype) for x in moments)
        self.built = True

    @property
    def mean(self) -> Tensor:
        return tf.reshape(self.adapt_mean, self._spread)

    @property
    def variance(self) -> Tensor:
        return tf.reshape(self.adapt_variance, self._spread)

    def adapt(self, data: Data, batch_size: int | None = None, steps: int | None = None) -> None:
        count, mean, squares = 0, np.zeros(()), np.zeros(())
        for batch in parts_of(data, batch_size, steps):
            self._build_for(batch)
            values = np.asarray(batch, np.float64)
            size, shift = values.size // int(np.prod(self._spread)), values.mean(self._reduced) - mean
            count += size
            squares = squares + values.var(self._reduced) * size + shift**2 * size * (count - size) / count
            mean = mean + shift * size / count
        self.set_weights([mean, squares / count, count])
        self.is_adapted = True

    def call(self, inputs: Tensors) -> Tensor:
        x, spread = as_floats(self, inputs), tf.maximum(tf.sqrt(self.variance), 1e-7)
        return self.mean + x * spread if self.invert else (x - self.mean) / spread
