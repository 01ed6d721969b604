"""The forms that Paddle's arguments take, and their plain values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pangrad import ops
from pangrad.core.errors import AxisError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle._tensor import Tensor

Ints: TypeAlias = int | Tensor | np.ndarray | Sequence[int | Tensor]  # sizes or axes
Window: TypeAlias = int | Sequence[int]  # one size for all spatial axes, or one for each
Padding: TypeAlias = Window | str | Sequence[Sequence[int]]
Operand: TypeAlias = Tensor | float
T = TypeVar("T")


def integers(values: Ints) -> tuple[int, ...]:
    if isinstance(values, BaseTensor | np.ndarray):
        return tuple(map(int, np.asarray(values).flat))
    return tuple(map(int, values)) if isinstance(values, Iterable) else (int(values),)


def axes_of(axis: Ints | None) -> int | tuple[int, ...] | None:
    """The axes to reduce. An empty list, like None, means all."""
    return axis if axis is None or type(axis) is int else integers(axis) or None


def number(value: object) -> Any:
    return ops.item(value) if isinstance(value, BaseTensor) else value


def size_along(x: Tensor, axis: int) -> int:
    if not -x.ndim <= axis < x.ndim:
        raise AxisError(f"A tensor of shape {x.shape} has no axis {axis}.")
    return x.shape[axis]


def chosen(what: str, value: str, choices: Mapping[str, T]) -> T:
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(choices)}, not {value!r}.")
    return choices[value]
