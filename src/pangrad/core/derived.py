"""Keeping what has been computed from weights alone, for as long as nothing can have changed them.

A write through ops counts in the storage's version. Any other way to its bytes drops what it keeps, and while NumPy
can reach them it keeps nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeVar

from pangrad.core import locks, stretch
from pangrad.core.recording import unrecorded
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor

T = TypeVar("T")
_MOST_KEPT = 4  # for one storage, in as many forms


def is_fixed(*weights: BaseTensor | None) -> bool:
    """Whether ops are being run, and no gradient is wanted for these."""
    if state.abstract or state.tracer is not None:
        return False
    return not state.grad_enabled or all(x is None or (x._node is None and x._view is None) for x in weights)


def kept(compute: Callable[..., T], weights: Sequence[BaseTensor], *settings: Hashable) -> T | None:
    """`compute(*weights, *settings)`, which is not to be written. None if it can't be kept just now."""
    if state.capture is not None:
        return state.capture.derived(partial(kept, compute, weights, *settings), weights)
    key: list[object] = [compute, settings]
    marks: list[object] = []
    for x in weights:
        storage = x._storage
        derived = getattr(storage, "derived", None)
        key += (x._spec, x._offset)
        marks += (derived and derived.mark, storage.version[0])
    first = getattr(weights[0]._storage, "derived", None)
    known = first and first.values.get(tuple(key))
    if known and known[0] == marks:
        return known[1]
    with locks.engine:  # so that no other thread is between counting a write and making it
        storages = [x._storage for x in weights]
        if stretch.writing or any(storage.recorder is not None or storage.shared for storage in storages):
            return None
        with unrecorded():
            value = compute(*weights, *settings)
        marks = []
        for storage in storages:
            storage.derived = getattr(storage, "derived", None) or Derived()
            marks += (storage.derived.mark, storage.version[0])
        values = storages[0].derived.values
        if len(values) >= _MOST_KEPT:
            del values[next(iter(values))]
        values[tuple(key)] = marks, value
        return value


class Derived:
    """What a storage keeps. The same `mark` as before shows that its bytes weren't handed out meanwhile."""

    __slots__ = ("values", "mark")

    def __init__(self) -> None:
        self.mark = object()
        self.values: dict[Hashable, tuple[list[object], object]] = {}
