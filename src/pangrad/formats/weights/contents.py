"""What all formats have in common, and how a nested checkpoint is brought to that form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pangrad.core.errors import DataError

MAX_DEPTH = 100
MAX_ENTRIES = 1_000_000
MAX_NAME_CHARACTERS = 64 << 20  # of all names together

Arrays = dict[str, np.ndarray]


@dataclass
class Contents:
    """Numeric arrays by name, in the file's order, and the names of whatever else the file holds."""

    arrays: Arrays = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    graph: dict[str, Any] | None = None  # what a graph takes and gives, and its ops
    model: dict[str, Any] | None = None  # what a Keras model is made of

    def add(self, name: str, value: object, source: str) -> None:
        if not isinstance(value, np.ndarray) or not is_numeric(value.dtype):
            self.others.append(name)
        elif name in self.arrays:
            raise DataError(f"{source} has two tensors that would both be named {name!r}.")
        else:
            self.arrays[name] = value if value.dtype.isnative else value.astype(value.dtype.newbyteorder("="))


def is_floating(dtype: np.dtype) -> bool:
    return dtype.name.startswith(("float", "bfloat"))


def is_numeric(dtype: np.dtype) -> bool:
    return dtype.kind in "biuc" or is_floating(dtype)


def flatten(tree: object, source: str, plain: Callable[[object], object] = lambda value: value) -> Contents:
    """Join the keys of nested dictionaries and lists with dots. A number, or a list of like numbers, becomes an array.

    `plain` turns a format's own objects into arrays and dictionaries. A lone array is named "tensor".
    """
    contents, entries, characters = Contents(), 0, 0

    def visit(item: object, name: str, ancestors: tuple[int, ...]) -> None:
        nonlocal entries, characters
        if item is None or id(item) in ancestors:
            return
        value = plain(item)
        # A small pickle can refer to one list many times over, so the limits count visits.
        entries += len(value) if isinstance(value, Mapping | list | tuple) else 0
        characters += len(name)
        if len(ancestors) > MAX_DEPTH or entries > MAX_ENTRIES or characters > MAX_NAME_CHARACTERS:
            raise DataError(
                f"{source} is past the limit of {MAX_DEPTH} levels, {MAX_ENTRIES} entries "
                f"or {MAX_NAME_CHARACTERS} characters of names."
            )
        if _is_numbers(value):
            value = np.array(value)
        if not isinstance(value, Mapping | list | tuple):
            contents.add(name if ancestors else "tensor", value, source)
            return
        for key, child in _children(value):
            visit(child, f"{name}.{key}" if ancestors else key, (*ancestors, id(item)))

    visit(tree, "", ())
    return contents


def _is_numbers(value: object) -> bool:
    kinds = set(map(type, value)) if isinstance(value, list | tuple) else {type(value)}
    return len(kinds) == 1 and issubclass(kinds.pop(), int | float | complex | np.number | np.bool_)


def _children(value: Mapping[object, object] | Iterable[object]) -> Iterable[tuple[str, object]]:
    pairs = value.items() if isinstance(value, Mapping) else enumerate(value)
    for place, (key, child) in enumerate(pairs):
        yield str(key if isinstance(key, str | int | float | np.integer) else place), child
