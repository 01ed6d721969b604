"""Values inside nested lists, tuples and dicts."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from typing import Any

_HOLE = object()


def flatten(tree: Any, wanted: Callable[[Any], bool]) -> tuple[list[Any], Callable[[Iterable[Any]], Any]]:
    """The wanted leaves, and a function that builds the same tree around their replacements."""
    leaves = []

    def take(leaf: Any) -> Any:
        if not wanted(leaf):
            return leaf
        leaves.append(leaf)
        return _HOLE

    def rebuild(replacements: Iterable[Any]) -> Any:
        remaining = iter(replacements)
        return _mapped(lambda leaf: next(remaining) if leaf is _HOLE else leaf, frame)

    frame = _mapped(take, tree)
    return leaves, rebuild


def _mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        mapping = copy.copy(tree)
        mapping.update({key: _mapped(function, value) for key, value in tree.items()})
        return mapping
    if isinstance(tree, list | tuple):
        items = [_mapped(function, item) for item in tree]
        return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)
    return function(tree)
