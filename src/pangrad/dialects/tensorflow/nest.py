"""`tf.nest`: nested tuples, lists and dictionaries. A dictionary's values are taken in the order of its sorted keys."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


class Composite:
    """A value made of several tensors, such as a sparse one. It is a leaf unless `expand_composites` is given."""

    def _components(self) -> Any:
        raise NotImplementedError

    def _rebuilt(self, components: Any) -> Any:
        raise NotImplementedError

    def _trace_key(self) -> Any:
        """What, besides the specs of its components, a function's trace depends on."""
        return type(self)


def is_nested(seq: Any) -> bool:
    return isinstance(seq, list | tuple | Mapping)


def children(structure: Any) -> Any:
    return [structure[key] for key in sorted(structure)] if isinstance(structure, Mapping) else structure


def like(structure: Any, items: list[Any]) -> Any:
    """A container of the kind of `structure`, holding `items` in place of its `children`."""
    cls = type(structure)
    if isinstance(structure, Mapping):
        values = dict(zip(sorted(structure), items, strict=True))
        ordered = [(key, values[key]) for key in structure]
        return cls(structure.default_factory, ordered) if isinstance(structure, defaultdict) else cls(ordered)
    return cls(*items) if hasattr(cls, "_fields") else cls(items)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    if isinstance(structure, list | tuple | Mapping):
        return [leaf for child in children(structure) for leaf in flatten(child, expand_composites)]
    if expand_composites and isinstance(structure, Composite):
        return flatten(structure._components(), True)
    return [structure]


def _packed(structure: Any, leaves: Iterator[Any], expand: bool) -> Any:
    if isinstance(structure, list | tuple | Mapping):
        return like(structure, [_packed(child, leaves, expand) for child in children(structure)])
    if expand and isinstance(structure, Composite):
        return structure._rebuilt(_packed(structure._components(), leaves, True))
    return next(leaves)


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    wanted = len(flatten(structure, expand_composites))
    if wanted != len(flat_sequence):
        raise ValueError(f"The structure has {wanted} elements, but the flat sequence has {len(flat_sequence)}.")
    return _packed(structure, iter(flat_sequence), expand_composites)


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False) -> None:
    if not is_nested(nest1) and not is_nested(nest2):
        return
    mappings = isinstance(nest1, Mapping) + isinstance(nest2, Mapping)
    nested = is_nested(nest1) and is_nested(nest2)
    if not nested or len(nest1) != len(nest2) or (mappings == 2 and set(nest1) != set(nest2)):
        raise ValueError(f"The two structures don't have the same nested structure: {nest1!r} and {nest2!r}.")
    if check_types and (mappings == 1 or isinstance(nest1, list) != isinstance(nest2, list)):
        raise TypeError(f"The two structures have different types: {type(nest1)} and {type(nest2)}.")
    for first, second in zip(children(nest1), children(nest2), strict=True):
        assert_same_structure(first, second, check_types)


def map_structure(
    func: Callable[..., Any], *structure: Any, check_types: bool = True, expand_composites: bool = False
) -> Any:
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types)
    columns = zip(*(flatten(each, expand_composites) for each in structure), strict=True)
    return _packed(structure[0], iter([func(*leaves) for leaves in columns]), expand_composites)


def flatten_up_to(shallow_tree: Any, input_tree: Any) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has its leaves."""
    if not is_nested(shallow_tree):
        return [input_tree]
    if not is_nested(input_tree) or len(shallow_tree) != len(input_tree):
        raise TypeError(f"Expected the structure {shallow_tree!r}, but got {input_tree!r}.")
    if isinstance(shallow_tree, Mapping) and set(shallow_tree) != set(input_tree):
        raise TypeError(f"Expected the keys {sorted(shallow_tree)}, but got {sorted(input_tree)}.")
    pairs = zip(children(shallow_tree), children(input_tree), strict=True)
    return [leaf for shallow, deep in pairs for leaf in flatten_up_to(shallow, deep)]


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any) -> Any:
    columns = zip(*(flatten_up_to(shallow_tree, each) for each in inputs), strict=True)
    return _packed(shallow_tree, iter([func(*leaves) for leaves in columns]), False)
