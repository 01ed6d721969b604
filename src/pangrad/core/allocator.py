"""A caching allocator of aligned blocks. Reuse spares the page faults of fresh memory, and a GPU's slow allocation."""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pangrad.core.errors import OutOfMemoryError

T = TypeVar("T")

ALIGNMENT = 64
_LARGEST_CACHED = 1 << 30
_LARGE = 1 << 16
_SLACK = 32 << 20

# The bytes, as an array of their device's library; their address; and the function that takes the block back.
# That must be a built-in one, for the sake of `CachedStorage`.
Block: TypeAlias = tuple[Any, int, Callable[[Any], None]]
DROP: Callable[[Any], None] = deque[Any](maxlen=0).append


class Allocator:
    """`obtain(size)` gives fresh bytes and their address."""

    def __init__(self, obtain: Callable[[int], tuple[Any, int]]) -> None:
        self._obtain = obtain
        self._free_by_class: dict[int, list[Block]] = {}
        self.free_by_size: dict[int, list[Block]] = {}
        self._owned = self._peak_in_use = 0
        self.spare_arenas: list[Block] = []  # programs' working memory, between their runs

    def allocate(self, nbytes: int) -> Block:
        free = self.free_by_size.get(nbytes)
        return free.pop() if free else self._allocate_slowly(nbytes)  # no other thread can come between test and pop

    def allocate_once(self, nbytes: int) -> Block:
        """A block that is freed, not cached, when its last reference goes."""
        return *self.with_room(self._obtain, nbytes), DROP

    def disown(self, block: Block) -> Block:
        """The block, never to be reused: arrays that outlive its tensor will keep it alive."""
        if block[2] is not DROP:
            self._owned -= block[0].size
        return block[0], block[1], DROP

    def with_room(self, function: Callable[..., T], *arguments: object) -> T:
        """Call something that allocates. If memory runs out, give back all that is cached and call it again."""
        try:
            return function(*arguments)
        except OutOfMemoryError:  # a GPU's, which has tried as much
            raise
        except MemoryError:
            self.spare_arenas.clear()
            self.release_cached()
        try:
            return function(*arguments)
        except MemoryError as error:
            raise OutOfMemoryError(f"The CPU is out of memory. {error}") from None

    def release_cached(self) -> None:
        for size, free in list(self._free_by_class.items()):
            self._owned -= size * len(free)
            free.clear()

    def cached_bytes(self) -> int:
        return sum(size * len(free) for size, free in list(self._free_by_class.items()))

    def _allocate_slowly(self, nbytes: int) -> Block:
        if nbytes > _LARGEST_CACHED:
            return self.allocate_once(nbytes)
        size = _size_class(nbytes)
        free = self._free_by_class.setdefault(size, [])
        if len(self.free_by_size) > 1 << 14:
            self.free_by_size.clear()
        self.free_by_size[nbytes] = free
        # A somewhat larger block that lies idle costs no memory, where a new one would cost its page faults.
        for spare in (free, *map(self._free_by_class.get, _larger_classes(size) if size >= _LARGE else ())):
            if spare:
                return spare.pop()
        if size >= _LARGE:
            self._make_room(size)
        memory, address = self.with_room(self._obtain, size)
        self._owned += size
        return memory, address, free.append

    def _make_room(self, size: int) -> None:
        """Keep what lies idle within half of the most that has been in use. The smallest blocks go first."""
        self._peak_in_use = max(self._peak_in_use, self._owned + size - self.cached_bytes())
        for idle_size, free in sorted(self._free_by_class.items()):
            if self._owned + size <= self._peak_in_use * 3 // 2 + _SLACK:
                break
            self._owned -= idle_size * len(free)
            free.clear()


@lru_cache(maxsize=256)
def _larger_classes(size: int) -> list[int]:
    """Up to half as large again."""
    classes = [_size_class(size + 1)]
    while (following := _size_class(classes[-1] + 1)) <= size * 3 // 2:
        classes.append(following)
    return classes


def _size_class(nbytes: int) -> int:
    """Rounded up by at most an eighth, so that tensors of changing sizes share few classes."""
    step = max(ALIGNMENT, 1 << max(nbytes.bit_length() - 4, 0))
    return max(-(-nbytes // step), 1) * step


def address_of(memory: np.ndarray) -> int:
    """Of contiguous bytes. NumPy's own ways take three times as long."""
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(memory))  # type: ignore[arg-type]
    except (TypeError, ValueError):  # they are read-only, or there are none
        return memory.__array_interface__["data"][0]


def _aligned(size: int) -> tuple[np.ndarray, int]:
    try:
        raw = np.empty(size + ALIGNMENT, np.uint8)
    except (MemoryError, ValueError):  # the second for a size past any address
        raise MemoryError(f"It can't allocate memory: tried to allocate {size:,} bytes.") from None
    address = address_of(raw)
    skip = -address % ALIGNMENT
    return raw[skip : skip + size], address + skip


HOST = Allocator(_aligned)
