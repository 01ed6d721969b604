"""What is known of a value before it is computed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.host import peek
from pangrad.core.shapes import PartialShape, differ
from pangrad.core.tensor import BaseTensor

MAX_KNOWN_VALUES = 32  # enough for shapes, axes and paddings


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """A shape, where any size or the whole may be None, and a dtype. A dtype of `object` stands for any Python value.

    `values`, if there are any, is an array of objects with None for each unknown one.
    """

    shape: PartialShape | None
    dtype: DType
    tensor_class: type[BaseTensor] | None = None
    values: np.ndarray | None = None

    def __str__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{self.dtype}[{sizes}]"

    @property
    def complete(self) -> bool:
        return self.shape is not None and None not in self.shape

    def admits(self, shape: PartialShape | None) -> bool:
        """Whether one tensor could have both this shape and `shape`."""
        if self.shape is None or shape is None:
            return True
        return len(shape) == len(self.shape) and not any(map(differ, self.shape, shape))

    def with_shape(self, shape: PartialShape | None) -> Outline:
        """Another shape, and no known values."""
        return Outline(shape, self.dtype, self.tensor_class)

    def either(self, other: Outline) -> Outline:
        """What is still known of a value that is this or the other."""
        if self.shape is None or other.shape is None or len(self.shape) != len(other.shape):
            return self.with_shape(None)
        shape = tuple(a if a == b else None for a, b in zip(self.shape, other.shape, strict=True))
        if self.values is None or other.values is None or None in shape:
            return self.with_shape(shape)
        unknown = np.array(None)
        return Outline(
            shape, self.dtype, self.tensor_class, np.where(self.values == other.values, self.values, unknown)
        )


def is_small(x: BaseTensor) -> bool:
    return x._spec.size is not None and 0 < x._spec.size <= MAX_KNOWN_VALUES


def may_be_sizes(x: BaseTensor) -> bool:
    """Whether a real tensor's values count as known. Floats don't: they may be weights, which change."""
    return is_small(x) and dtypes.KINDS.get(x._spec.dtype, dtypes.FLOATING) <= dtypes.INTEGER


def outline_of_tensor(x: Any, *, with_values: bool = False) -> Outline:
    values = peek(x).astype(object) if with_values and is_small(x) else None
    return Outline(x._spec.shape, x._spec.dtype, x._result, values)
