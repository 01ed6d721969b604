"""Checks and small translations of arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from pangrad.core.errors import UnsupportedError

Sizes = int | Sequence[int]  # at run time, a tensor of them does too
Axes = Sizes | None
T = TypeVar("T")


def choice(owner: str, name: str, value: T, allowed: Sequence[object]) -> T:
    if value not in allowed:
        raise ValueError(f"For '{owner}', '{name}' must be one of {list(allowed)}, but got {value!r}.")
    return value


def refuse(owner: str, **given: object) -> None:
    """Raise for the first of these options that is turned on."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise UnsupportedError(f"pangrad doesn't support {owner}'s option {name!r}.")


def sizes(given: Any) -> tuple[int, ...]:
    """A shape or axes, given as a number, a sequence or a tensor, or as `*args` that hold one of those."""
    if hasattr(given, "tolist"):
        given = given.tolist()
    if not isinstance(given, Sequence):
        return (int(given),)
    return sizes(given[0]) if len(given) == 1 else tuple(map(int, given))


def axes(axis: Axes) -> tuple[int, ...] | None:
    """The axes of a reduction, where none at all means every one."""
    return None if axis is None else sizes(axis) or None


def per_axis(value: Any, rank: int) -> tuple[int, ...]:
    """A size for each spatial axis. Primitives also take sizes for the batch and the channels, in front."""
    return tuple(value[-rank:]) if isinstance(value, Sequence) else (value,) * rank
