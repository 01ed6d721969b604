"""The graph of objects that a checkpoint follows, and how it is written.

An object takes part by having `_checkpoint_children()`, which gives what it holds by name. An optimizer that keeps
slots beside other objects' variables also has `_checkpoint_slots()`, which gives (name, variable, slot) triples. A
table has `_checkpoint_arrays()` and `_restore_arrays(arrays)`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.trees import leaves
from pangrad.dialects.tensorflow._framework.context import context, default_session
from pangrad.dialects.tensorflow._runtime.module import Module
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.data._iterators import Iterator as DatasetIterator
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.bundles import OBJECT_GRAPH_KEY, write_bundle

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session

VALUE, POSITION, CHOICES, TABLE = "VARIABLE_VALUE", "ELEMENTS_TAKEN", "RANDOM_CHOICES", "table"


def has_state(value: object) -> bool:
    return isinstance(value, Variable | DatasetIterator) or is_table(value)


def is_table(value: object) -> bool:
    return hasattr(type(value), "_checkpoint_arrays")


def is_trackable(value: object) -> bool:
    return any(has_state(x) or isinstance(x, Module) or hasattr(type(x), "_checkpoint_children") for x in leaves(value))


def children_of(holder: object) -> dict[str, object]:
    named: Mapping[Any, Any] = {}
    if hasattr(holder, "_checkpoint_children"):
        named = holder._checkpoint_children()
    elif isinstance(holder, Module):
        named = vars(holder)
    elif isinstance(holder, Mapping):
        named = holder
    elif isinstance(holder, list | tuple):
        named = dict(zip(getattr(holder, "_fields", ()), holder, strict=False))
        named |= {str(place): item for place, item in enumerate(holder)}
    children = {name: value for name, value in named.items() if is_trackable(value)}
    if strangers := [name for name in children if not isinstance(name, str)]:
        raise ValueError(f"A checkpoint needs strings as the keys of a dictionary of variables, not {strangers[0]!r}.")
    return children


def slots_of(holder: object) -> list[tuple[str, Variable, Variable]]:
    return list(holder._checkpoint_slots()) if hasattr(holder, "_checkpoint_slots") else []


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


class ObjectGraph:
    """Everything that `root` reaches, breadth first and then the slots, each under the first path that leads to it."""

    def __init__(self, root: object, children: Callable[[object], Mapping[str, object]] = children_of) -> None:
        self.objects: list[Any] = []
        self.paths: list[str] = []
        self.proto = protos.TrackableObjectGraph()
        self._places: dict[int, int] = {}
        self._place(root, "")
        for place, holder in enumerate(self.objects):  # the list grows on the way
            for name, child in children(holder).items():
                path = f"{self.paths[place]}/{_escaped(name)}".lstrip("/")
                self.proto.nodes[place].children.add(node_id=self._place(child, path), local_name=name)
        for place, holder in enumerate(list(self.objects)):
            for name, variable, slot in slots_of(holder):
                if (primary := self._places.get(id(variable))) is not None:
                    path = f"{self.paths[primary]}/.OPTIMIZER_SLOT/{self.paths[place]}/{_escaped(name)}"
                    self.proto.nodes[place].slot_variables.add(
                        original_variable_node_id=primary, slot_name=name, slot_variable_node_id=self._place(slot, path)
                    )

    def _place(self, value: object, path: str) -> int:
        if id(value) not in self._places:
            self._places[id(value)] = len(self.objects)
            self.objects.append(value)
            self.paths.append(path)
            self.proto.nodes.add(has_checkpoint_values={"value": True})
        return self._places[id(value)]

    def variables(self) -> Iterator[tuple[str, Variable]]:
        return ((path, x) for path, x in zip(self.paths, self.objects, strict=True) if isinstance(x, Variable))


def value_of(variable: Variable, session: Session | None = None) -> np.ndarray | np.generic:
    if variable._graph is None or (session is None and context.session is not None):
        return variable._tensor.numpy()
    return (session or default_session()).run(variable)


def stored_values(graph: ObjectGraph, session: Session | None = None) -> dict[str, object]:
    """What a checkpoint of the objects holds, by key."""
    values: dict[str, object] = {}
    for holder, path, node in zip(graph.objects, graph.paths, graph.proto.nodes, strict=True):
        if isinstance(holder, Variable):
            full_name, state = holder._name, {VALUE: value_of(holder, session)}
        elif isinstance(holder, DatasetIterator):
            cursor = holder._cursor.value
            full_name, state = "", {POSITION: np.int64(cursor.taken), CHOICES: cursor.choices()}
        elif is_table(holder) and (arrays := holder._checkpoint_arrays()):
            node.attributes.add(name=TABLE, checkpoint_key=f"{path}/.ATTRIBUTES/{TABLE}")
            values |= {f"{path}/.ATTRIBUTES/{name}": array for name, array in arrays.items()}
            continue
        else:
            continue
        for name, value in state.items():
            key = f"{path}/.ATTRIBUTES/{name}"
            node.attributes.add(name=name, full_name=full_name, checkpoint_key=key)
            values[key] = value
    return values | {OBJECT_GRAPH_KEY: graph.proto.SerializeToString()}


def write_objects(root: object, prefix: str, session: Session | None = None) -> None:
    write_bundle(prefix, stored_values(ObjectGraph(root), session))


class TrackableView:
    """The objects that a checkpoint of `root` would follow."""

    def __init__(self, root: object) -> None:
        self.root = root

    @classmethod
    def children(cls, obj: object) -> dict[str, object]:
        return children_of(obj)

    def descendants(self) -> list[object]:
        return ObjectGraph(self.root).objects
