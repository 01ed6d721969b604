"""The geometry of a window that slides over the spatial axes, for convolution and pooling."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pangrad.core.errors import ShapeError
from pangrad.core.shapes import PartialShape, Shape, as_shape

Sizes = int | Sequence[int]
Padding = str | int | Sequence[int] | Sequence[Sequence[int]]


def hashable(value: Any) -> Any:
    kind = type(value)
    if kind is list or (kind is tuple and list in map(type, value)):
        return tuple(map(hashable, value))
    return value


def per_axis(name: str, value: Sizes, rank: int, least: int = 1) -> Shape:
    sizes = as_shape(value)
    if len(sizes) not in (1, rank) or min(sizes) < least:
        raise ShapeError(f"{name} must be one number or {rank}, each at least {least}, not {value}.")
    return sizes * rank if len(sizes) == 1 else sizes


class Window(NamedTuple):
    """Output `o` reads the inputs at `o * stride + tap * dilation - before`, for each tap of the kernel."""

    kernel: Shape
    stride: Shape
    dilation: Shape
    before: Shape
    inputs: PartialShape
    outputs: PartialShape

    def taps(self) -> Iterator[tuple[Any, Any, Any]]:
        """For each tap, three subscripts: itself, the outputs for which it lies inside, and the inputs it reads."""
        for tap in itertools.product(*map(range, self.kernel)):
            outputs, inputs = [], []
            for axis, stride in enumerate(self.stride):
                shift = tap[axis] * self.dilation[axis] - self.before[axis]
                first = max(0, -(shift // stride))
                count = max(0, min(self.outputs[axis], -((shift - self.inputs[axis]) // stride)) - first)
                outputs.append(slice(first, first + count))
                inputs.append(slice(first * stride + shift, (first + count) * stride + shift, stride))
            yield (..., *tap), (..., *outputs), (..., *inputs)


def padding_pairs(padding: Padding, inputs: PartialShape, spans: Shape, stride: Shape) -> list[tuple[int, int]]:
    """(before, after) for each axis. "same" gives ceil(size / stride) outputs, with the odd element after."""
    if padding == "same":
        sizes = [1 if size is None else size for size in inputs]
        totals = [max(span - 1 - (size - 1) % step, 0) for size, span, step in zip(sizes, spans, stride, strict=True)]
        return [(total // 2, total - total // 2) for total in totals]
    if isinstance(padding, str) and padding != "valid":
        raise ValueError(f"padding must be numbers, 'same' or 'valid', not {padding!r}.")
    entries = padding if isinstance(padding, tuple | list) else (0 if padding == "valid" else padding,)
    pairs = [tuple(map(operator.index, x if isinstance(x, tuple | list) else (x, x))) for x in entries]
    if len(pairs) not in (1, len(inputs)) or any(len(pair) != 2 or min(pair) < 0 for pair in pairs):
        raise ShapeError(
            f"padding must give a size or (before, after), not negative, for {len(inputs)} axes: {padding}."
        )
    return pairs * len(inputs) if len(pairs) == 1 else pairs  # type: ignore[return-value]


def spans_of(kernel: Shape, dilation: Shape) -> Shape:
    return tuple((size - 1) * gap + 1 for size, gap in zip(kernel, dilation, strict=True))


def make_window(
    inputs: PartialShape, kernel: Sizes, stride: Sizes, padding: Padding, dilation: Sizes, ceil_mode: bool = False
) -> Window:
    """With `ceil_mode`, a last window that runs past the end counts, provided that it starts inside the input."""
    rank = len(inputs)
    kernel, stride = per_axis("The kernel size", kernel, rank), per_axis("stride", stride, rank)
    dilation = per_axis("dilation", dilation, rank)
    spans = spans_of(kernel, dilation)
    pairs = padding_pairs(padding, inputs, spans, stride)
    outputs = []
    for size, span, step, (before, after) in zip(inputs, spans, stride, pairs, strict=True):
        count = None if size is None else (before + size + after - span + (step - 1) * ceil_mode) // step + 1
        if count is not None:
            count -= ceil_mode and (count - 1) * step >= size + before
            if count < 1:
                raise ShapeError(
                    f"A window that spans {spans} doesn't fit an input of size {inputs} padded by {pairs}."
                )
        outputs.append(count)
    return Window(kernel, stride, dilation, tuple(before for before, _ in pairs), inputs, tuple(outputs))
