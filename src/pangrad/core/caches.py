"""Caches of plans and of what is made from them. Each is bounded in bytes, and emptied gradually."""

from __future__ import annotations

from typing import Generic, TypeVar

T = TypeVar("T")
_caches: list[Cache] = []


class Cache(Generic[T]):
    """Look things up in `entries`, a plain dictionary, since that is on every op's way. The oldest go first."""

    def __init__(self, most_bytes: int, *, follows_plans: bool = True) -> None:
        """If it `follows_plans`, `forget_all` empties it."""
        self.entries: dict[object, T] = {}
        self._most_bytes, self._bytes = most_bytes, 0
        self._sizes: list[tuple[object, int]] = []
        if follows_plans:
            _caches.append(self)

    def put(self, key: object, value: T, nbytes: int) -> T:
        """`nbytes` is an estimate of all that the entry keeps alive."""
        if self._bytes > self._most_bytes:
            sizes, count = self._sizes, len(self._sizes) // 4 + 1
            self._sizes = sizes[count:]
            self._bytes = sum(size for _, size in self._sizes)  # which also mends what racing threads miscounted
            for old, _ in sizes[:count]:
                self.entries.pop(old, None)
        self._sizes.append((key, nbytes))
        self._bytes += nbytes
        self.entries[key] = value
        return value

    def clear(self) -> None:
        self._sizes, self._bytes = [], 0
        self.entries.clear()


def forget_all() -> None:
    for cache in _caches:
        cache.clear()
