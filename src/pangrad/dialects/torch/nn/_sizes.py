"""Small helpers that people's own layers import from PyTorch's private modules."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any


def _repeated(count: int, value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) else (value,) * count


def _ntuple(count: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return functools.partial(_repeated, count)


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    for table in (state_dict, getattr(state_dict, "_metadata", {})):
        for key in [key for key in table if f"{key}.".startswith(prefix)]:
            table[key[len(prefix) :]] = table.pop(key)


UTILS: dict[str, Any] = {name: _ntuple(n) for n, name in enumerate(("_single", "_pair", "_triple", "_quadruple"), 1)}
UTILS |= {function.__name__: function for function in (_ntuple, consume_prefix_in_state_dict_if_present)}
COMMON_TYPES = {f"_size_{rank}_t": int | tuple[int, ...] for rank in (1, 2, 3, 4, 5, 6, "any")}
