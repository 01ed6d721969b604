"""`tf.nest`: nested tuples, lists and dictionaries. A dictionary's values are taken in the order of its sorted keys."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.core.trees import Tree, Walker
from pangrad.dialects.kit import public

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import TensorLike
    from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]

_WALKER = Walker(sorts_keys=True)
_VIEW: type[Iterable[object]] = type({}.values())  # as in `tape.gradient(loss, weights.values())`; it counts as a list
children, like = _WALKER.children, _WALKER.with_children


class Composite:
    """A value made of several tensors, such as a sparse one. It is a leaf unless `expand_composites` is given."""

    def _components(self) -> Tree:
        raise NotImplementedError

    def _rebuilt(self, components: Tree) -> Composite | None:
        raise NotImplementedError

    def _trace_key(self) -> object:
        """What, besides the specs of its components, a function's trace depends on."""
        return type(self)

    def _row(self, index: TensorLike) -> Any:
        raise TypeError(f"A {type(self).__name__} has no rows.")

    def _type_spec(self) -> CompositeSpec | None:
        """Its spec, if its kind has a class of those."""


def _listed(structure: Tree) -> Tree:
    return list(structure) if type(structure) is _VIEW else structure


@public
def is_nested(seq: Tree) -> bool:
    """Whether it is a list, a tuple or a mapping."""
    return _WALKER.is_nested(seq)


@public
def flatten(structure: Tree, expand_composites: bool = False) -> list[Any]:
    """The leaves, in order. With `expand_composites`, a sparse or ragged tensor gives its own tensors."""
    leaves = _WALKER.leaves(_listed(structure))
    if not expand_composites:
        return leaves
    return [
        x for leaf in leaves for x in (flatten(leaf._components(), True) if isinstance(leaf, Composite) else [leaf])
    ]


def _packed(structure: Tree, leaves: Iterator[object], expand: bool) -> Tree:
    def replace(leaf: object) -> object:
        if expand and isinstance(leaf, Composite):
            return leaf._rebuilt(_packed(leaf._components(), leaves, True))
        return next(leaves)

    return _WALKER.mapped(replace, _listed(structure))


@public
def pack_sequence_as(structure: Tree, flat_sequence: Sequence[object], expand_composites: bool = False) -> Tree:
    """The inverse of `flatten`: `structure` with other leaves."""
    wanted = len(flatten(structure, expand_composites))
    if wanted != len(flat_sequence):
        raise ValueError(f"The structure has {wanted} elements, but the flat sequence has {len(flat_sequence)}.")
    return _packed(structure, iter(flat_sequence), expand_composites)


@public
def assert_same_structure(nest1: Tree, nest2: Tree, check_types: bool = True, expand_composites: bool = False) -> None:
    """Raise ValueError unless the two are nested alike and, with `check_types`, TypeError unless in like containers."""
    if expand_composites and isinstance(nest1, Composite) and type(nest1) is type(nest2):
        return assert_same_structure(nest1._components(), nest2._components(), check_types, True)
    expands = expand_composites and (isinstance(nest1, Composite) or isinstance(nest2, Composite))
    if not (is_nested(nest1) or is_nested(nest2) or expands):
        return None
    mappings = isinstance(nest1, Mapping) + isinstance(nest2, Mapping)
    nested = is_nested(nest1) and is_nested(nest2)
    if not nested or len(nest1) != len(nest2) or (mappings == 2 and set(nest1) != set(nest2)):
        raise ValueError(f"The two structures don't have the same nested structure: {nest1!r} and {nest2!r}.")
    if check_types and (mappings == 1 or isinstance(nest1, list) != isinstance(nest2, list)):
        raise TypeError(f"The two structures have different types: {type(nest1)} and {type(nest2)}.")
    for first, second in zip(children(nest1), children(nest2), strict=True):
        assert_same_structure(first, second, check_types, expand_composites)
    return None


@public
def map_structure(
    func: Callable[..., object], *structure: Tree, check_types: bool = True, expand_composites: bool = False
) -> Tree:
    """The first structure, with `func` of the matching leaves of all in the place of each of its own."""
    if len(structure) == 1 and not expand_composites:
        return _WALKER.mapped(func, _listed(structure[0]))
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types)
    columns = zip(*(flatten(each, expand_composites) for each in structure), strict=True)
    return _packed(structure[0], iter([func(*leaves) for leaves in columns]), expand_composites)


def flatten_up_to(shallow_tree: Tree, input_tree: Tree) -> list[Tree]:
    """The parts of `input_tree` that stand where `shallow_tree` has its leaves."""
    try:
        return _WALKER.parts_like(shallow_tree, input_tree)
    except ValueError:
        raise TypeError(f"Expected the structure {shallow_tree!r}, but got {input_tree!r}.") from None


def map_structure_up_to(shallow_tree: Tree, func: Callable[..., object], *inputs: Tree) -> Tree:
    columns = zip(*(flatten_up_to(shallow_tree, each) for each in inputs), strict=True)
    return _WALKER.filled(shallow_tree, [func(*leaves) for leaves in columns])


is_sequence = is_nested
