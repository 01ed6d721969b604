"""Transforms of any column."""

from __future__ import annotations

import copy
import enum
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.dialects.mindspore.dataset import config
from pangrad.ops.composites.coordinates import unique_by_appearance
from pangrad.ops.random import Generator

__all__ = ["Compose", "TypeCast", "OneHot", "OneHotOp", "PadEnd", "Fill", "Duplicate", "RandomApply", "RandomChoice"]
__all__ += ["RandomOrder", "Concatenate", "Mask", "Relational", "Slice", "Unique"]

Transform = Callable[..., Any]


class Drawing:
    """A transform that may be random. Each iterator gives it a stream of its own; called directly, each call does."""

    _stream: Generator | None = None

    def started(self) -> Self:
        twin = copy.copy(self)
        twin._stream = config.new_stream()
        return twin

    def _current_stream(self) -> Generator:
        return self._stream or config.new_stream()


class Chain(Drawing):
    """Transforms, of which those that `_chosen` gives are applied one after the other."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        for transform in transforms:
            if not callable(transform):
                raise TypeError(f"A transform must be callable, but got {transform!r}.")
        self.transforms = list(transforms)

    def started(self) -> Self:
        twin = super().started()
        twin.transforms = [part.started() if isinstance(part, Drawing) else part for part in self.transforms]
        return twin

    def _chosen(self) -> Sequence[Transform]:
        return self.transforms

    def __call__(self, *columns: object) -> Any:
        for transform in self._chosen():
            result = transform(*columns)
            columns = result if isinstance(result, tuple) else (result,)
        return columns[0] if len(columns) == 1 else columns

    def _uniform(self) -> float:
        return float(self._current_stream().uniform((), np.dtype("float64")))


class Compose(Chain):
    """Applies transforms one after the other.

    For a PIL image, or with a transform that MindSpore has only in Python, such as `ToPIL`, the result is a tuple.
    """

    @property
    def _only_in_python(self) -> bool:
        return any(getattr(part, "_only_in_python", False) for part in self.transforms)

    def __call__(self, *columns: object) -> Any:
        result = super().__call__(*columns)
        in_python = self._only_in_python or (len(columns) == 1 and type(columns[0]).__module__.startswith("PIL."))
        return (result,) if in_python and not isinstance(result, tuple) else result


class RandomApply(Chain):
    """Applies all the transforms with probability `prob`, and else none."""

    def __init__(self, transforms: Sequence[Transform], prob: float = 0.5) -> None:
        super().__init__(transforms)
        self.prob = prob

    def _chosen(self) -> Sequence[Transform]:
        return self.transforms if self._uniform() < self.prob else []


class RandomChoice(Chain):
    """Applies one of the transforms, chosen at random."""

    def _chosen(self) -> Sequence[Transform]:
        return [self.transforms[int(self._uniform() * len(self.transforms))]]


class RandomOrder(Chain):
    """Applies all the transforms, in a random order."""

    _only_in_python = True

    def _chosen(self) -> Sequence[Transform]:
        return [self.transforms[place] for place in self._current_stream().permutation(len(self.transforms))]


class TypeCast:
    """Converts a column to another type."""

    def __init__(self, data_type: DTypeLike) -> None:
        self._dtype = native(data_type)

    def __call__(self, data: ArrayLike) -> np.ndarray:
        return np.asarray(data).astype(self._dtype)


class OneHot:
    """Turns a label into a row with 1 in its place, of which `smoothing_rate` is spread over all classes."""

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        self.num_classes, self.smoothing_rate = num_classes, smoothing_rate

    def __call__(self, label: ArrayLike) -> np.ndarray:
        label = np.asarray(label).squeeze()
        if ((label < 0) | (label >= self.num_classes)).any():
            raise ValueError(f"OneHot got the label {label}, but there are {self.num_classes} classes.")
        hot = (label[..., None] == np.arange(self.num_classes)).astype(label.dtype)
        return hot * (1 - self.smoothing_rate) + self.smoothing_rate / self.num_classes if self.smoothing_rate else hot


class PadEnd:
    """Pad or cut each axis to a length."""

    def __init__(self, pad_shape: Sequence[int | None], pad_value: float | str | None = None) -> None:
        self.pad_shape, self.pad_value = pad_shape, pad_value

    def __call__(self, data: ArrayLike) -> np.ndarray:
        kept = np.asarray(data)[tuple(map(slice, self.pad_shape))]
        shape = [old if new is None else new for old, new in zip(kept.shape, self.pad_shape, strict=True)]
        value = kept.dtype.type() if self.pad_value is None else self.pad_value
        padded = np.full(shape, value, np.result_type(kept, np.array(value)) if kept.dtype.kind == "U" else kept.dtype)
        padded[tuple(map(slice, kept.shape))] = kept
        return padded


class Fill:
    """Replaces every element by one value."""

    def __init__(self, fill_value: float | str) -> None:
        self.fill_value = fill_value

    def __call__(self, data: ArrayLike) -> np.ndarray:
        return np.full_like(
            data, self.fill_value, np.array(self.fill_value).dtype if isinstance(self.fill_value, str) else None
        )


class Duplicate:
    """Makes two columns of one."""

    def __call__(self, data: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        return np.asarray(data), np.array(data)


class Concatenate:
    """Joins vectors, between `prepend` and `append`."""

    def __init__(self, axis: int = 0, prepend: ArrayLike | None = None, append: ArrayLike | None = None) -> None:
        self.axis, self.prepend, self.append = axis, prepend, append

    def __call__(self, *columns: ArrayLike) -> np.ndarray:
        return np.concatenate([part for part in (self.prepend, *columns, self.append) if part is not None], self.axis)


class Relational(enum.IntEnum):
    """The comparisons of `Mask`."""

    EQ, NE, GT, GE, LT, LE = range(6)


class Mask:
    """Compares each element with a constant."""

    def __init__(self, operator: Relational, constant: float | str, dtype: DTypeLike = bool) -> None:
        self._compare = (np.equal, np.not_equal, np.greater, np.greater_equal, np.less, np.less_equal)[operator]
        self.constant, self._dtype = constant, native(dtype)

    def __call__(self, data: ArrayLike) -> np.ndarray:
        return self._compare(np.asarray(data), self.constant).astype(self._dtype)


class Slice:
    """Takes a part along each axis: a slice, a place, a list of places, or all for None. No axis is dropped."""

    def __init__(self, *slices: slice | int | list[int] | EllipsisType | None) -> None:
        self.slices = slices

    def __call__(self, data: ArrayLike) -> np.ndarray:
        data = np.asarray(data)
        for axis, part in enumerate(self.slices):
            data = data.take(np.arange(data.shape[axis])[part].ravel(), axis)
        return data


class Unique:
    """Gives the distinct values as they first occur, each element's place among them, and their counts."""

    def __call__(self, data: ArrayLike) -> tuple[np.ndarray, ...]:
        values, places, counts = map(ops.to_numpy, unique_by_appearance(ops.from_numpy(np.array(data).ravel())))
        return values, places.astype(np.int32), counts.astype(np.int32)


OneHotOp = OneHot
