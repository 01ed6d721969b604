"""Batches from any iterable, with a position that can be saved."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.core.errors import DataError
from pangrad.data.seeding import seeded

if TYPE_CHECKING:
    from pangrad.data.stages import Orders


class Feed:
    """One pass over the data after another.

    Data with `state_dict` and `load_state_dict`, such as a DataLoader, keeps its own position. Other data is resumed
    by dropping the batches that were already taken, which is exact if each pass gives the same ones, or if it is a
    Pipeline: the position holds its shuffles' orders.
    """

    def __init__(self, data: Any, position: Mapping[str, Any] | None = None) -> None:
        self._data = data
        self._keeps_position = hasattr(data, "state_dict") and hasattr(data, "load_state_dict")
        self._pass: Iterator[object] | None = None
        self.taken = position["taken"] if position else 0
        self.ended = position["ended"] if position else False
        self._to_drop = 0 if isinstance(data, Iterator) and position and position["live"] else self.taken
        if position and self._keeps_position and position["data"] is not None:
            self._data.load_state_dict(position["data"])
            self._to_drop = 0
        self._shuffles: Sequence[Orders] = getattr(getattr(data, "dataset", data), "_shuffles", ())
        self._mark_orders()
        if position and len(places := position.get("orders", ())) == len(self._shuffles):
            for orders, place in zip(self._shuffles, places, strict=True):
                orders.go_to(place)

    def position(self, *, live: bool = False) -> dict[str, Any]:
        """A `live` position is for this very object, so an iterator is already there."""
        data = self._data.state_dict() if self._keeps_position else None
        position = {"taken": self.taken, "ended": self.ended, "data": data, "live": live}
        return position | {"orders": [orders.place() for orders in self._shuffles]} if self._shuffles else position

    def rest_of_pass(self) -> Iterator[object]:
        if self.ended:
            return
        if self._pass is None:
            self._pass = self._resumed_pass()
        for batch in self._pass:
            self.taken += 1
            yield batch
        if not self.taken:
            raise DataError(
                "The data gave no batches. It is empty, smaller than one batch with drop_last, "
                "or a generator that an earlier epoch used up."
            )
        self.ended = True

    def _resumed_pass(self) -> Iterator[object]:
        if not (self._shuffles and self._to_drop):
            return itertools.islice(self._data, self._to_drop, None)
        with seeded(self._to_drop):  # the run has made these batches' draws already
            batches = iter(self._data)
            deque(itertools.islice(batches, self._to_drop), 0)
        return batches

    def _mark_orders(self) -> None:
        for orders in self._shuffles:
            orders.mark()

    def endless(self) -> Iterator[object]:
        while True:
            yield from self.rest_of_pass()
            self.start_pass()

    def start_pass(self) -> None:
        self._pass, self._to_drop, self.taken, self.ended = None, 0, 0, False
        self._mark_orders()
