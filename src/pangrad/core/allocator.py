"""A caching allocator of 64-byte-aligned blocks. Reuse spares the page faults of fresh memory."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

ALIGNMENT = 64
_LARGEST_CACHED = 1 << 30
_SLACK = 32 << 20

# The bytes, their address, and the free list to which the block returns.
Block: TypeAlias = tuple[np.ndarray, int, list[Any] | None]

_free_by_class: dict[int, list[Block]] = {}
_free_by_size: dict[int, list[Block]] = {}
_owned = _peak_in_use = 0


def allocate(nbytes: int) -> Block:
    try:
        return _free_by_size[nbytes].pop()
    except (KeyError, IndexError):
        return _allocate_slowly(nbytes)


def allocate_once(nbytes: int) -> Block:
    """A block that is freed, not cached, when its last reference goes."""
    return *_aligned(nbytes), None


def disown(block: Block) -> Block:
    """The block, never to be reused: NumPy arrays that outlive its tensor will keep it alive."""
    global _owned
    if block[2] is not None:
        _owned -= block[0].size
    return block[0], block[1], None


def release_cached() -> None:
    global _owned
    for size, free in list(_free_by_class.items()):
        _owned -= size * len(free)
        free.clear()


def cached_bytes() -> int:
    return sum(size * len(free) for size, free in list(_free_by_class.items()))


def _size_class(nbytes: int) -> int:
    """Rounded up by at most an eighth, so that tensors of changing sizes share few classes."""
    step = max(ALIGNMENT, 1 << max(nbytes.bit_length() - 4, 0))
    return max(-(-nbytes // step), 1) * step


def _allocate_slowly(nbytes: int) -> Block:
    global _owned, _peak_in_use
    if nbytes > _LARGEST_CACHED:
        return allocate_once(nbytes)
    size = _size_class(nbytes)
    free = _free_by_class.setdefault(size, [])
    if len(_free_by_size) > 1 << 14:
        _free_by_size.clear()
    _free_by_size[nbytes] = free
    try:
        return free.pop()
    except IndexError:
        pass
    if size >= 1 << 16:
        _peak_in_use = max(_peak_in_use, _owned + size - cached_bytes())
        if _owned + size > _peak_in_use * 3 // 2 + _SLACK:
            release_cached()
    memory, address = _aligned(size)
    _owned += size
    return memory, address, free


def _aligned(size: int) -> tuple[np.ndarray, int]:
    raw = np.empty(size + ALIGNMENT, np.uint8)
    address = raw.__array_interface__["data"][0]
    skip = -address % ALIGNMENT
    return raw[skip : skip + size], address + skip
