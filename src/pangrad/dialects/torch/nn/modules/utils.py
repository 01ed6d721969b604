"""Small helpers that people's own layers import."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pangrad.dialects.kit import public

__all__ = ["consume_prefix_in_state_dict_if_present"]

Item = TypeVar("Item")


def _repeated(count: int, value: Item | Iterable[Item]) -> tuple[Item, ...]:
    return tuple(value) if isinstance(value, Iterable) else (value,) * count


def _ntuple(n: int, name: str = "parse") -> Callable[[Item | Iterable[Item]], tuple[Item, ...]]:
    return functools.partial(_repeated, n)


_single, _pair, _triple, _quadruple = _ntuple(1), _ntuple(2), _ntuple(3), _ntuple(4)


def _reverse_repeat_tuple(t: Sequence[int], n: int) -> tuple[int, ...]:
    """From a convolution's padding to `pad`'s."""
    return tuple(size for size in reversed(t) for _ in range(n))


@public
def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Item], prefix: str) -> None:
    """Take a prefix such as "module." off the keys that have it, in place."""
    for table in (state_dict, getattr(state_dict, "_metadata", {})):
        for key in [key for key in table if f"{key}.".startswith(prefix)]:
            table[key[len(prefix) :]] = table.pop(key)
