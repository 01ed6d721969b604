"""Layers that take a list of tensors and give one."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, Unpack

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Axes, LayerOptions, Tensors
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._state import is_release_1


class _Merge(Layer):
    _combine: Any
    _count: int | None = None

    def __init__(self, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)

    def _checked(self, inputs: Tensors) -> list[AnyTensor]:
        if not isinstance(inputs, list | tuple) or not inputs or self._count not in (None, len(inputs)):
            raise ValueError(f"Layer {self.name!r} must be called on a list of {self._count or 'several'} tensors.")
        return list(inputs)

    def call(self, inputs: Tensors) -> Tensor:
        inputs = self._checked(inputs)
        rank = max(x.shape.rank or 0 for x in inputs)
        for place, x in enumerate(inputs):
            for _ in range(rank - (x.shape.rank or rank)):  # the batch axes stay in line
                inputs[place] = tf.expand_dims(inputs[place], 1)
        return self._merge_function(inputs)

    def _merge_function(self, inputs: list[Tensor]) -> Tensor:
        """Programs for standalone Keras override this."""
        return functools.reduce(type(self)._combine, inputs)

    def _with_masks(self, inputs: Tensors, outputs: Tensor, mask: Tensors) -> Tensor:
        return outputs if mask is None else super()._with_masks(inputs, outputs, mask)

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensor | None:
        masks = [each for each in mask or () if each is not None]
        return functools.reduce(tf.logical_and, masks) if masks else None


class Add(_Merge):
    """The sum of a list of tensors."""

    _combine = tf.add


class Subtract(_Merge):
    """The first of two tensors less the second."""

    _combine, _count = tf.subtract, 2


class Multiply(_Merge):
    """The product of a list of tensors."""

    _combine = tf.multiply


class Maximum(_Merge):
    """The largest of a list of tensors, at each place."""

    _combine = tf.maximum


class Minimum(_Merge):
    """The smallest of a list of tensors, at each place."""

    _combine = tf.minimum


class Average(Add):
    """The mean of a list of tensors."""

    def call(self, inputs: Tensors) -> Tensor:
        return super().call(inputs) / len(inputs)


class Concatenate(_Merge):
    """A list of tensors joined along an axis."""

    def __init__(self, axis: int = -1, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Tensors) -> Tensor:
        return tf.concat(self._checked(inputs), self.axis)

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensor | None:
        if mask is None or self.axis % inputs[0].shape.rank == inputs[0].shape.rank - 1:
            return super().compute_mask(inputs, mask)
        masks = [
            tf.ones_like(x[..., 0], "bool") if each is None else each for x, each in zip(inputs, mask, strict=True)
        ]
        return tf.concat(masks, self.axis % inputs[0].shape.rank)


@public
def batch_dot(x: Operators, y: Operators, axes: Any = None) -> tf.Tensor:
    """The sum of products over one axis of each, for each sample."""
    ranks = x.shape.rank, y.shape.rank
    if axes is None:
        axes = ranks[0] - 1, max(ranks[1] - 2, 1)
    axes = (axes, axes) if isinstance(axes, int) else axes
    if is_release_1() and ranks[0] == ranks[1] > 3:  # all but the last two axes are the batch's
        return tf.matmul(x, y, axes[0] % ranks[0] != ranks[0] - 1, axes[1] % ranks[1] == ranks[1] - 1)
    if is_release_1() and ranks[0] + 1 == ranks[1] > 3:  # a vector and a matrix at each such place, as in capsules
        return tf.squeeze(tf.matmul(x[..., None, :], y, adjoint_b=axes[1] % ranks[1] == ranks[1] - 1), -2)
    first, second = ["b", *"cdefgh"[: ranks[0] - 1]], ["b", *"ijklmn"[: ranks[1] - 1]]
    first[axes[0]] = second[axes[1]] = "z"
    kept = "".join(letter for letter in first + second[1:] if letter != "z")
    product = tf.einsum(f"{''.join(first)},{''.join(second)}->{kept}", x, y)
    return product if len(kept) > 1 else tf.expand_dims(product, 1)


class Dot(_Merge):
    """For each sample, the sum of two tensors' products over the `axes`. With `normalize`, it is their cosine."""

    _count = 2

    def __init__(self, axes: Axes, normalize: bool = False, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.axes, self.normalize = axes, normalize

    def call(self, inputs: Tensors) -> Tensor:
        inputs, axes = self._checked(inputs), (self.axes,) * 2 if isinstance(self.axes, int) else self.axes
        if self.normalize:
            inputs = [tf.nn.l2_normalize(x, axis) for x, axis in zip(inputs, axes, strict=True)]
        return batch_dot(inputs[0], inputs[1], axes)

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> None:
        return None


@public
def add(inputs: Sequence[AnyTensor], **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Add` layer."""
    return Add(**kwargs)(inputs)


@public
def subtract(inputs: Sequence[AnyTensor], **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Subtract` layer."""
    return Subtract(**kwargs)(inputs)


@public
def multiply(inputs: Sequence[AnyTensor], **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Multiply` layer."""
    return Multiply(**kwargs)(inputs)


@public
def average(inputs: Sequence[AnyTensor], **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Average` layer."""
    return Average(**kwargs)(inputs)


@public
def maximum(inputs: Sequence[AnyTensor], **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Maximum` layer."""
    return Maximum(**kwargs)(inputs)


@public
def minimum(inputs: Sequence[AnyTensor], **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Minimum` layer."""
    return Minimum(**kwargs)(inputs)


@public
def concatenate(inputs: Sequence[AnyTensor], axis: int = -1, **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Concatenate` layer."""
    return Concatenate(axis, **kwargs)(inputs)


@public
def dot(inputs: Sequence[AnyTensor], axes: Axes, normalize: bool = False, **kwargs: Unpack[LayerOptions]) -> tf.Tensor:
    """The result of a new `Dot` layer."""
    return Dot(axes, normalize, **kwargs)(inputs)
