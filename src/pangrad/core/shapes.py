"""Arithmetic on shapes. A size of None is not known yet, as in a graph that is still being built."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

from pangrad.core.errors import AxisError, ShapeError
from pangrad.core.state import state

Shape: TypeAlias = tuple[int, ...]
PartialShape: TypeAlias = tuple[Any, ...]
Axes: TypeAlias = int | Sequence[int] | None


def as_shape(value: int | Iterable[int]) -> Shape:
    """A tuple of Python integers, from one integer or several."""
    if type(value) is int:
        return (value,)
    try:
        return tuple(map(operator.index, value))  # type: ignore[arg-type]
    except TypeError:
        if state.abstract and isinstance(value, tuple | list):
            return tuple(size if size is None else operator.index(size) for size in value)  # type: ignore[misc]
        return (operator.index(value),)  # type: ignore[arg-type]


def count(shape: PartialShape) -> Any:
    return None if None in shape else math.prod(shape)


def differ(a: int | None, b: int | None) -> bool:
    return a is not None and b is not None and a != b


def resolve_axis(axis: int, rank: int) -> int:
    axis = operator.index(axis)
    if not -rank <= axis < rank:
        raise AxisError(f"Axis {axis} is out of range for a tensor with {rank} axes.")
    return axis % rank


def resolve_axes(axes: Axes, rank: int) -> Shape:
    """Sorted, non-negative axes; None means all. A scalar accepts 0 and -1, which select nothing."""
    if axes is None:
        return tuple(range(rank))
    if type(axes) is int and -rank <= axes < rank:
        return (axes % rank,)
    resolved = sorted(resolve_axis(axis, rank or 1) for axis in as_shape(axes))
    if len(set(resolved)) < len(resolved):
        raise AxisError(f"The axes {axes} name one axis twice.")
    return tuple(resolved) if rank else ()


def broadcast_shapes(*shapes: PartialShape) -> PartialShape:
    """The shape that tensors of these shapes take when they are broadcast together."""
    if shapes and shapes.count(shapes[0]) == len(shapes):
        return tuple(shapes[0])
    result = []
    for sizes in zip_longest(*map(reversed, shapes), fillvalue=1):
        known = set(sizes) - {1, None}
        if len(known) > 1:
            listed = " and ".join(str(tuple(shape)) for shape in shapes)
            raise ShapeError(f"The shapes {listed} can't be broadcast: from the right, sizes must be equal or 1.")
        result.append(known.pop() if known else None if None in sizes else 1)
    return tuple(reversed(result))


def broadcasts_to(shape: PartialShape, target: PartialShape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and not any(size != 1 and differ(size, wanted) for size, wanted in pairs)


def reduced_shape(shape: PartialShape, axes: Shape, keepdims: bool) -> PartialShape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape) if keepdims or axis not in axes)


def dense_strides(shape: Shape, order: Iterable[int] | None = None, unit: int = 1) -> Shape:
    """Strides, in elements, that leave no gaps. `order` lists the axes from the outermost in memory."""
    strides = [0] * len(shape)
    for axis in reversed(range(len(shape)) if order is None else list(order)):
        strides[axis] = unit
        unit *= max(shape[axis], 1)
    return tuple(strides)


def reshaped_strides(shape: Shape, strides: Shape, target: Shape) -> Shape | None:
    """Strides that show the same memory in the shape `target`, or None if only a copy can."""
    if 0 in shape:
        return dense_strides(target)
    runs: list[list[int]] = []  # [size, stride] of each stretch of evenly spaced elements
    for size, stride in zip(shape, strides, strict=True):
        if runs and size != 1 and runs[-1][1] == size * stride:
            runs[-1] = [runs[-1][0] * size, stride]
        elif size != 1:
            runs.append([size, stride])
    result, left, step = [], 1, 1
    for size in reversed(target):
        if left == 1 and size != 1:
            left, step = runs.pop()
        if left % size:
            return None
        result.append(step)
        left, step = left // size, step * size
    return tuple(reversed(result))
