"""Nested lists, tuples and dictionaries."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def mapped(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """`tree` with `function` of each leaf, and of the matching leaves of `others`, in its place."""
    if isinstance(tree, dict):
        if not all(isinstance(other, dict) and other.keys() == tree.keys() for other in others):
            raise _mismatch(tree, others)
        return type(tree)((key, mapped(function, item, *(o[key] for o in others))) for key, item in tree.items())
    if isinstance(tree, list | tuple):
        if not all(isinstance(other, list | tuple) and len(other) == len(tree) for other in others):
            raise _mismatch(tree, others)
        items = [mapped(function, *group) for group in zip(tree, *others, strict=True)]
        return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)
    if any(isinstance(other, dict | list | tuple) for other in others):
        raise _mismatch(tree, others)
    return function(tree, *others)


def leaves(tree: Any) -> list[Any]:
    if isinstance(tree, dict):
        tree = list(tree.values())
    return [leaf for item in tree for leaf in leaves(item)] if isinstance(tree, list | tuple) else [tree]


def leaves_like(template: Any, tree: Any) -> list[Any]:
    """The leaves of `tree`, which must be nested like `template`, in the order of the template's."""
    found: list[Any] = []
    mapped(lambda _, leaf: found.append(leaf), template, tree)
    return found


def filled(template: Any, values: Iterable[Any]) -> Any:
    """`template` with `values` for its leaves."""
    remaining = iter(values)
    return mapped(lambda _: next(remaining), template)


def _mismatch(tree: Any, others: tuple[Any, ...]) -> ValueError:
    return ValueError(f"These values must be nested alike: {tree!r} and {', '.join(map(repr, others))}.")
