"""What many layers share: the options of their weights, a random stream, and their input's known sizes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from pangrad.data.seeding import fresh_seed
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.graph import outermost_graph
from pangrad.dialects.tensorflow._framework.seeds import HasStream, global_seed
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._kinds import Identifier, Shape
from pangrad.dialects.tensorflow.keras._layer import Layer

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable


class Weighted(Layer):
    """A layer with a kernel and a bias, each of which has an initializer, a regularizer and a constraint."""

    activation: Callable[[Tensor], Tensor] | None

    def _activated(self, x: Tensor) -> Tensor:
        """Programs set `activation` to None to see a trained model's logits."""
        return x if self.activation is None else self.activation(x)

    def _set_options(
        self, kernel_initializer: Identifier, bias_initializer: Identifier, kernel_regularizer: Identifier,
        bias_regularizer: Identifier, kernel_constraint: Identifier, bias_constraint: Identifier,
    ) -> None:  # fmt: skip
        self.kernel_initializer, self.bias_initializer = map(initializers.get, (kernel_initializer, bias_initializer))
        self.kernel_regularizer, self.bias_regularizer = map(regularizers.get, (kernel_regularizer, bias_regularizer))
        self.kernel_constraint, self.bias_constraint = map(constraints.get, (kernel_constraint, bias_constraint))

    def _new_kernel(self, shape: Shape) -> Variable:
        return self.add_weight(
            "kernel", shape, None, self.kernel_initializer, self.kernel_regularizer, constraint=self.kernel_constraint
        )

    def _new_bias(self, shape: Shape, initializer: Identifier = None) -> Variable:
        initializer = initializer or self.bias_initializer
        return self.add_weight("bias", shape, None, initializer, self.bias_regularizer, constraint=self.bias_constraint)


class Seeded(Layer):
    """With a `seed`, it has a random stream of its own. So two such layers with one seed draw alike."""

    seed: int | None = None
    _generator: HasStream
    _streams_in_functions = False  # else its ops there start afresh in each pass over a dataset

    def _stream(self) -> int | HasStream | None:
        """What its ops take as their `seed`."""
        traced = self._streams_in_functions and tf.inside_function() and outermost_graph() is None
        if not (tf.executing_eagerly() or traced) or (self.seed is None and not (traced and global_seed() is not None)):
            return self.seed
        if "_generator" not in vars(self):  # threads that race get the same one
            seed = fresh_seed() if self.seed is None else self.seed
            vars(self).setdefault("_generator", HasStream(seed))
        return self._generator


def op_format(data_format: str) -> str:
    return "NHWC" if data_format == "channels_last" else "NCHW"


def known_size(layer: Layer, shape: Shape, axis: int = -1) -> int:
    sizes = tuple(shape)
    size = getattr(sizes[axis], "value", sizes[axis])
    if size is None:
        raise ValueError(f"Layer {layer.name!r} needs to know the size of axis {axis} of its input, but got {shape}.")
    return int(size)


def _sizes_of(x: Tensor) -> list[int | Tensor]:
    return [tf.shape(x)[axis] if size is None else size for axis, size in enumerate(x.shape.sizes)]


def with_steps_as_samples(x: Tensor) -> Tensor:
    """With one axis for the batch and time."""
    return tf.reshape(x, [-1, *_sizes_of(x)[2:]])


def parted(y: Tensor, like: Tensor) -> Tensor:
    """With those two axes apart again, as they are in `like`."""
    return tf.reshape(y, _sizes_of(like)[:2] + _sizes_of(y)[1:])
