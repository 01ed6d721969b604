"""Values nested in lists, tuples and mappings."""

from __future__ import annotations

import copy
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from pangrad.core.tensor import BaseTensor

Tree: TypeAlias = Any  # a leaf, or containers of trees: no annotation can say how deep


def like(container: Tree, items: Sequence[Tree] | dict[Any, Tree]) -> Tree:
    """A container of the same kind that holds `items`: a dictionary for a mapping, else a sequence."""
    cls = type(container)
    if cls is type(items):
        return items
    if not isinstance(items, dict):
        return cls(*items) if hasattr(cls, "_fields") else cls(items)
    if isinstance(container, dict | UserDict):  # a copy has its other attributes, and a defaultdict's factory
        twin = copy.copy(container)
        for key, item in items.items():
            twin[key] = item
        return twin
    try:
        return cls(items)
    except TypeError:  # a class with other arguments
        return items


@dataclass(frozen=True)
class Walker:
    """What counts as a container. Anything else is a leaf, as is whatever `is_leaf` accepts."""

    containers: tuple[type, ...] = (list, tuple, dict, Mapping)
    sorts_keys: bool = False  # a mapping's values are visited in the order of its keys, not its own
    is_leaf: Callable[[Tree], bool] | None = None

    def is_nested(self, tree: Tree) -> bool:
        if isinstance(tree, BaseTensor):  # the usual leaf, spared the slow test for a Mapping
            return False
        return isinstance(tree, self.containers) and not (self.is_leaf and self.is_leaf(tree))

    def children(self, container: Tree) -> Sequence[Tree]:
        if isinstance(container, list | tuple):
            return container
        return [container[key] for key in (sorted(container) if self.sorts_keys else container)]

    def with_children(self, container: Tree, children: list[Tree]) -> Tree:
        """The inverse of `children`."""
        if isinstance(container, list | tuple):
            return like(container, children)
        found = dict(zip(sorted(container) if self.sorts_keys else container, children, strict=True))
        return like(container, {key: found[key] for key in container} if self.sorts_keys else found)

    def mapped(self, function: Callable[..., Tree], tree: Tree, *others: Tree) -> Tree:
        """`tree` with `function` of each leaf, and of the matching leaves of `others`, in its place."""
        if not self.is_nested(tree):
            if others and any(map(self.is_nested, others)):
                raise _mismatch(tree, others)
            return function(tree, *others)
        if not others:
            return self.with_children(tree, [self.mapped(function, child) for child in self.children(tree)])
        groups = zip(self.children(tree), *(self._matching(tree, other) for other in others), strict=True)
        return self.with_children(tree, [self.mapped(function, *group) for group in groups])

    def leaves(self, tree: Tree) -> list[Tree]:
        if not self.is_nested(tree):
            return [tree]
        return [leaf for child in self.children(tree) for leaf in self.leaves(child)]

    def leaves_like(self, template: Tree, tree: Tree) -> list[Tree]:
        """The leaves of `tree`, which must be nested like `template`, in the order of the template's."""
        found: list[Tree] = []
        self.mapped(lambda _, leaf: found.append(leaf), template, tree)
        return found

    def parts_like(self, template: Tree, tree: Tree) -> list[Tree]:
        """What `tree` has where `template` has its leaves, however that is nested further."""
        if not self.is_nested(template):
            return [tree]
        pairs = zip(self.children(template), self._matching(template, tree), strict=True)
        return [part for pair in pairs for part in self.parts_like(*pair)]

    def filled(self, template: Tree, values: Iterable[Tree]) -> Tree:
        """`template` with `values` for its leaves."""
        remaining = iter(values)
        return self.mapped(lambda _: next(remaining), template)

    def _matching(self, tree: Tree, other: Tree) -> Sequence[Tree]:
        """The children of `other`, in the order of those of `tree`."""
        listed = isinstance(tree, list | tuple)
        if not self.is_nested(other) or listed != isinstance(other, list | tuple) or len(other) != len(tree):
            raise _mismatch(tree, [other])
        if listed:
            return other
        if other.keys() != tree.keys():
            raise _mismatch(tree, [other])
        return [other[key] for key in (sorted(tree) if self.sorts_keys else tree)]


def _mismatch(tree: Tree, others: Sequence[Tree]) -> ValueError:
    return ValueError(f"These values must be nested alike: {tree!r} and {', '.join(map(repr, others))}.")


_USUAL = Walker()
mapped, leaves, filled = _USUAL.mapped, _USUAL.leaves, _USUAL.filled
leaves_like, parts_like = _USUAL.leaves_like, _USUAL.parts_like


def map_tensors(function: Callable[[Any], object], tree: Tree) -> Tree:
    """`tree` with `function` of each tensor in its place."""
    return mapped(lambda leaf: function(leaf) if isinstance(leaf, BaseTensor) else leaf, tree)


def with_tensors(tree: Tree, tensors: Iterable[BaseTensor]) -> Tree:
    """`tree` with these in the places of its tensors, in order."""
    remaining = iter(tensors)
    return map_tensors(lambda _: next(remaining), tree)


def tensors_in(tree: Tree) -> list[Any]:
    return [leaf for leaf in leaves(tree) if isinstance(leaf, BaseTensor)]
