"""Nested containers, taken apart and put together by the classes that libraries register."""

from __future__ import annotations

import dataclasses
from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeAlias

PyTree: TypeAlias = Any
Context: TypeAlias = Any  # what a container needs besides its children, such as a dictionary's keys
IsLeaf: TypeAlias = Callable[[PyTree], bool] | None
FlattenFunc: TypeAlias = Callable[[PyTree], tuple[list[Any], Context]]
UnflattenFunc: TypeAlias = Callable[[Iterable[Any], Context], PyTree]
FlattenWithKeysFunc: TypeAlias = Callable[[PyTree], tuple[list[tuple["KeyEntry", Any]], Context]]
Kinds: TypeAlias = Any  # what `isinstance` takes, or a test


class KeyEntry(Protocol):
    def get(self, parent: Any) -> Any: ...


KeyPath: TypeAlias = tuple[KeyEntry, ...]


@dataclass(frozen=True)
class SequenceKey:
    idx: int

    def __str__(self) -> str:
        return f"[{self.idx!r}]"

    def get(self, parent: Any) -> Any:
        return parent[self.idx]


@dataclass(frozen=True)
class MappingKey:
    key: Hashable

    def __str__(self) -> str:
        return f"[{self.key!r}]"

    def get(self, parent: Any) -> Any:
        return parent[self.key]


@dataclass(frozen=True)
class GetAttrKey:
    name: str

    def __str__(self) -> str:
        return f".{self.name}"

    def get(self, parent: Any) -> Any:
        return getattr(parent, self.name)


class NodeDef(NamedTuple):
    type: Any
    flatten_fn: FlattenFunc
    unflatten_fn: UnflattenFunc
    flatten_with_keys_fn: FlattenWithKeysFunc | None


SUPPORTED_NODES: dict[Any, NodeDef] = {}


def register_pytree_node(
    cls: Any, flatten_fn: FlattenFunc, unflatten_fn: UnflattenFunc, *,
    flatten_with_keys_fn: FlattenWithKeysFunc | None = None, **_for_export: object,
) -> None:  # fmt: skip
    """Make `cls` a container. Its other options only say how to write a structure to a file."""
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls} is already registered as pytree node.")
    SUPPORTED_NODES[cls] = NodeDef(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)


def _register_pytree_node(cls: type, *functions: Any, **options: Any) -> None:
    """The older way, which may replace a class's entry."""
    SUPPORTED_NODES.pop(cls, None)
    register_pytree_node(cls, *functions, **options)


_private_register_pytree_node = _register_pytree_node


def _register_keyed(
    cls: object, flatten: FlattenFunc, unflatten: UnflattenFunc, keys: Callable[[PyTree], Iterable[KeyEntry]]
) -> None:
    def with_keys(container: PyTree) -> tuple[list[tuple[KeyEntry, Any]], Context]:
        children, context = flatten(container)
        return list(zip(keys(container), children, strict=True)), context

    register_pytree_node(cls, flatten, unflatten, flatten_with_keys_fn=with_keys)


def register_dataclass(cls: type) -> None:
    names = [field.name for field in dataclasses.fields(cls) if field.init]

    def present(record: object) -> list[str]:
        return [name for name in names if getattr(record, name) is not None]

    _register_keyed(
        cls,
        lambda record: ([getattr(record, name) for name in present(record)], present(record)),
        lambda values, given: cls(**dict.fromkeys(names) | dict(zip(given, values, strict=True))),
        lambda record: map(GetAttrKey, present(record)),
    )


def _dict_flatten(mapping: dict[Hashable, object]) -> tuple[list[object], Context]:
    return list(mapping.values()), list(mapping)


def _dict_unflatten(values: Iterable[object], keys: Context) -> dict[Hashable, object]:
    return dict(zip(keys, values, strict=True))


def _dict_flatten_with_keys(mapping: dict[object, Hashable]) -> tuple[list[tuple[KeyEntry, object]], Context]:
    return [(MappingKey(key), value) for key, value in mapping.items()], list(mapping)


def _places(sequence: Sequence[object]) -> Iterable[KeyEntry]:
    return map(SequenceKey, range(len(sequence)))


_register_keyed(tuple, lambda items: (list(items), None), lambda items, _: tuple(items), _places)
_register_keyed(list, lambda items: (list(items), None), lambda items, _: list(items), _places)
_register_keyed(deque, lambda items: (list(items), items.maxlen), deque, _places)
register_pytree_node(dict, _dict_flatten, _dict_unflatten, flatten_with_keys_fn=_dict_flatten_with_keys)
_register_keyed(
    OrderedDict,
    _dict_flatten,
    lambda values, keys: OrderedDict(_dict_unflatten(values, keys)),
    lambda mapping: map(MappingKey, mapping),
)
_register_keyed(
    defaultdict,
    lambda mapping: (list(mapping.values()), [mapping.default_factory, list(mapping)]),
    lambda values, context: defaultdict(context[0], _dict_unflatten(values, context[1])),
    lambda mapping: map(MappingKey, mapping),
)
_register_keyed(
    namedtuple,
    lambda record: (list(record), type(record)),
    lambda values, cls: cls._make(values),
    lambda record: map(GetAttrKey, record._fields),
)


def is_namedtuple_instance(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields") and hasattr(value, "_make")


_is_namedtuple_instance = is_namedtuple_instance


def _get_node_type(tree: PyTree) -> Any:
    return namedtuple if type(tree) not in SUPPORTED_NODES and is_namedtuple_instance(tree) else type(tree)


def tree_is_leaf(tree: PyTree, is_leaf: IsLeaf = None) -> bool:
    return bool(is_leaf and is_leaf(tree)) or _get_node_type(tree) not in SUPPORTED_NODES


_is_leaf = tree_is_leaf


class TreeSpec:
    """A tree without its leaves."""

    def __init__(self, type: Any, context: Context, children_specs: Sequence[TreeSpec]) -> None:
        self.type, self.context, self.children_specs = type, context, list(children_specs)
        self.num_children = len(self.children_specs)
        self.num_nodes: int = 1 + sum(child.num_nodes for child in self.children_specs)
        self.num_leaves: int = 1 if type is None else sum(child.num_leaves for child in self.children_specs)

    def is_leaf(self) -> bool:
        return self.type is None

    def children(self) -> list[TreeSpec]:
        return list(self.children_specs)

    def child(self, index: int) -> TreeSpec:
        return self.children_specs[index]

    def unflatten(self, leaves: Iterable[object]) -> PyTree:
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(f"{len(leaves)} leaves were given for a tree that holds {self.num_leaves}: {self}.")
        return self._filled(iter(leaves))

    def _filled(self, leaves: Iterator[object]) -> PyTree:
        if self.type is None:
            return next(leaves)
        children = [child._filled(leaves) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)

    def flatten_up_to(self, tree: PyTree) -> list[PyTree]:
        """What `tree` has where this has its leaves, however that is nested further."""
        if self.type is None:
            return [tree]
        kind, dictionaries = _get_node_type(tree), (dict, OrderedDict, defaultdict)
        if self.type in dictionaries and kind in dictionaries:
            keys = self.context[1] if self.type is defaultdict else self.context
            fits, children = set(keys) == set(tree), [tree.get(key) for key in keys]
        elif kind is self.type:
            children, context = SUPPORTED_NODES[kind].flatten_fn(tree)
            fits = len(children) == self.num_children and (kind is deque or context == self.context)
        else:
            fits = False
        if not fits:
            raise ValueError(f"Node mismatch: expected a tree like {self}, but got {tree_structure(tree)}.")
        pairs = zip(self.children_specs, children, strict=True)
        return [part for spec, child in pairs for part in spec.flatten_up_to(child)]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TreeSpec):
            return NotImplemented
        return (self.type, self.context, self.children_specs) == (other.type, other.context, other.children_specs)

    def __hash__(self) -> int:
        return hash((self.type, *self.children_specs))

    def __repr__(self) -> str:
        return "*" if self.type is None else f"TreeSpec({self.type.__name__}, {self.context}, {self.children_specs})"


class LeafSpec(TreeSpec):
    def __init__(self) -> None:
        super().__init__(None, None, [])


treespec_leaf = LeafSpec
_LEAF_SPEC = LeafSpec()


def tree_flatten(tree: PyTree, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    leaves: list[object] = []
    return leaves, _gathering(tree, is_leaf, leaves)


def _gathering(tree: PyTree, is_leaf: IsLeaf, leaves: list[object]) -> TreeSpec:
    if tree_is_leaf(tree, is_leaf):
        leaves.append(tree)
        return _LEAF_SPEC
    kind = _get_node_type(tree)
    children, context = SUPPORTED_NODES[kind].flatten_fn(tree)
    return TreeSpec(kind, context, [_gathering(child, is_leaf, leaves) for child in children])


def tree_unflatten(leaves: Iterable[object], treespec: TreeSpec) -> PyTree:
    return treespec.unflatten(leaves)


def tree_leaves(tree: PyTree, is_leaf: IsLeaf = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_iter(tree: PyTree, is_leaf: IsLeaf = None) -> Iterator[Any]:
    return iter(tree_leaves(tree, is_leaf))


def tree_structure(tree: PyTree, is_leaf: IsLeaf = None) -> TreeSpec:
    return tree_flatten(tree, is_leaf)[1]


def arg_tree_leaves(*args: PyTree, **kwargs: PyTree) -> list[Any]:
    return tree_leaves((args, kwargs))


def tree_map(func: Callable[..., object], tree: PyTree, *rests: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    """The other trees may be nested further than the first."""
    leaves, spec = tree_flatten(tree, is_leaf)
    return spec.unflatten([func(*group) for group in zip(leaves, *map(spec.flatten_up_to, rests), strict=True)])


def tree_map_(func: Callable[..., object], tree: PyTree, *rests: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    tree_map(func, tree, *rests, is_leaf=is_leaf)
    return tree


def _test_for(kinds: Kinds) -> Callable[[object], bool]:
    return kinds if callable(kinds) and not isinstance(kinds, type) else lambda leaf: isinstance(leaf, kinds)


def tree_map_only(kinds: Kinds, /, func: Callable[[Any], object], tree: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    chosen = _test_for(kinds)
    return tree_map(lambda leaf: func(leaf) if chosen(leaf) else leaf, tree, is_leaf=is_leaf)


def tree_map_only_(kinds: Kinds, /, func: Callable[[Any], object], tree: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    tree_map_only(kinds, func, tree, is_leaf)
    return tree


def tree_all(pred: Callable[[Any], bool], tree: PyTree, is_leaf: IsLeaf = None) -> bool:
    return all(map(pred, tree_leaves(tree, is_leaf)))


def tree_any(pred: Callable[[Any], bool], tree: PyTree, is_leaf: IsLeaf = None) -> bool:
    return any(map(pred, tree_leaves(tree, is_leaf)))


def tree_leaves_with_path(tree: PyTree, is_leaf: IsLeaf = None) -> list[tuple[KeyPath, Any]]:
    if tree_is_leaf(tree, is_leaf):
        return [((), tree)]
    with_keys = SUPPORTED_NODES[_get_node_type(tree)].flatten_with_keys_fn
    if with_keys is None:
        raise ValueError(f"{type(tree)} was registered without a flatten_with_keys_fn, so its children have no paths.")
    return [
        ((key, *path), leaf)
        for key, child in with_keys(tree)[0]
        for path, leaf in tree_leaves_with_path(child, is_leaf)
    ]


def tree_flatten_with_path(tree: PyTree, is_leaf: IsLeaf = None) -> tuple[list[tuple[KeyPath, Any]], TreeSpec]:
    return tree_leaves_with_path(tree, is_leaf), tree_structure(tree, is_leaf)


def tree_map_with_path(func: Callable[..., object], tree: PyTree, *rests: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    paths = (path for path, _ in tree_leaves_with_path(tree, is_leaf))
    return tree_map(lambda *leaves: func(next(paths), *leaves), tree, *rests, is_leaf=is_leaf)


def keystr(kp: KeyPath) -> str:
    return "".join(map(str, kp))


def key_get(obj: PyTree, kp: KeyPath) -> Any:
    return reduce(lambda parent, key: key.get(parent), kp, obj)
