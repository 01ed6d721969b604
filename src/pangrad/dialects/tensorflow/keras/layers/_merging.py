"""Layers that take a list of tensors and give one."""

from __future__ import annotations

import functools
from typing import Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._state import is_release_1

__all__ = [
    "Add", "Average", "Concatenate", "Dot", "Maximum", "Minimum", "Multiply", "Subtract", "add", "average",
    "concatenate", "dot", "maximum", "minimum", "multiply", "subtract",
]  # fmt: skip


class _Merge(Layer):
    _combine: Any
    _count: int | None = None

    def _checked(self, inputs: Any) -> list[Any]:
        if not isinstance(inputs, list | tuple) or not inputs or self._count not in (None, len(inputs)):
            raise ValueError(f"Layer {self.name!r} must be called on a list of {self._count or 'several'} tensors.")
        return list(inputs)

    def call(self, inputs: Any) -> Any:
        inputs = self._checked(inputs)
        rank = max(x.shape.rank or 0 for x in inputs)
        for place, x in enumerate(inputs):
            for _ in range(rank - (x.shape.rank or rank)):  # the batch axes stay in line
                inputs[place] = tf.expand_dims(inputs[place], 1)
        return functools.reduce(type(self)._combine, inputs)

    def _with_masks(self, inputs: Any, outputs: Any, mask: Any) -> Any:
        return outputs if mask is None else super()._with_masks(inputs, outputs, mask)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        masks = [each for each in mask or () if each is not None]
        return functools.reduce(tf.logical_and, masks) if masks else None


class Add(_Merge):
    _combine = tf.add


class Subtract(_Merge):
    _combine, _count = tf.subtract, 2


class Multiply(_Merge):
    _combine = tf.multiply


class Maximum(_Merge):
    _combine = tf.maximum


class Minimum(_Merge):
    _combine = tf.minimum


class Average(Add):
    def call(self, inputs: Any) -> Any:
        return super().call(inputs) / len(inputs)


class Concatenate(_Merge):
    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Any) -> Any:
        return tf.concat(self._checked(inputs), self.axis)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None or self.axis % inputs[0].shape.rank == inputs[0].shape.rank - 1:
            return super().compute_mask(inputs, mask)
        masks = [
            tf.ones_like(x[..., 0], "bool") if each is None else each for x, each in zip(inputs, mask, strict=True)
        ]
        return tf.concat(masks, self.axis % inputs[0].shape.rank)


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    """The sum of products over one axis of each, for each sample."""
    ranks = x.shape.rank, y.shape.rank
    if axes is None:
        axes = ranks[0] - 1, max(ranks[1] - 2, 1)
    axes = (axes, axes) if isinstance(axes, int) else axes
    if is_release_1() and ranks[0] == ranks[1] > 3:  # all but the last two axes are the batch's
        return tf.matmul(x, y, axes[0] % ranks[0] != ranks[0] - 1, axes[1] % ranks[1] == ranks[1] - 1)
    first, second = ["b", *"cdefgh"[: ranks[0] - 1]], ["b", *"ijklmn"[: ranks[1] - 1]]
    first[axes[0]] = second[axes[1]] = "z"
    kept = "".join(letter for letter in first + second[1:] if letter != "z")
    product = tf.einsum(f"{''.join(first)},{''.join(second)}->{kept}", x, y)
    return product if len(kept) > 1 else tf.expand_dims(product, 1)


class Dot(_Merge):
    _count = 2

    def __init__(self, axes: Any, normalize: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axes, self.normalize = axes, normalize

    def call(self, inputs: Any) -> Any:
        inputs, axes = self._checked(inputs), (self.axes,) * 2 if isinstance(self.axes, int) else self.axes
        if self.normalize:
            inputs = [tf.nn.l2_normalize(x, axis) for x, axis in zip(inputs, axes, strict=True)]
        return batch_dot(inputs[0], inputs[1], axes)

    def compute_mask(self, inputs: Any, mask: Any = None) -> None:
        return None


def _as_function(cls: type) -> Any:
    def merge(inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return cls(*args, **kwargs)(inputs)

    merge.__name__ = merge.__qualname__ = cls.__name__.lower()
    return merge


add, subtract, multiply, average = map(_as_function, (Add, Subtract, Multiply, Average))
maximum, minimum, concatenate, dot = map(_as_function, (Maximum, Minimum, Concatenate, Dot))
