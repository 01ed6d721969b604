"""Graphs, with their names, collections and control dependencies; and the scopes that choose the graph."""

from __future__ import annotations

import functools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from pangrad.core.errors import DataError
from pangrad.core.locks import fork_safe_lock
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import building, seeds
from pangrad.dialects.tensorflow._framework.context import (
    Behavior,
    context,
    entered,
    executing_eagerly,
)
from pangrad.dialects.tensorflow._framework.op import BAD_ARGUMENTS, Op, public
from pangrad.dialects.tensorflow._framework.placement import (
    DeviceScope,
    Machine,
    device,
    reporting_exhaustion,
    request_for,
)
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor, out_of_scope, outline_for
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.graph import deferred
from pangrad.graph.deferred.nodes import Access

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import Message
    from pangrad.dialects.tensorflow._framework.shapes import Shaped
    from pangrad.dialects.tensorflow._sessions.session import Session

F = TypeVar("F")
_NAMING = fork_safe_lock()


class Converter(Protocol):
    def __call__(self, function: F, /) -> F: ...


class _Place(threading.local):
    """Where in a graph one thread is adding ops."""

    def __init__(self, outermost: deferred.Graph) -> None:
        self.collectors = [outermost]  # the last is that of the branch or loop being built
        self.controls: list[deferred.Symbol] = []
        self.scope = ""
        self.overrides: dict[str, Callable[..., Tree]] = {}  # what adds an op of a type in place of `add_op`


class Graph:
    """A 1.x graph or, with `building_function`, the trace of a function."""

    add_overridden: ClassVar[Callable[..., Tree]]  # set by `_runtime.overrides`, as it traces the gradient's function

    def __init__(self, *, building_function: bool = False) -> None:
        self.building_function = building_function
        self.outer = get_default_graph() if building_function and not executing_eagerly() else None
        self.seed: int | None = None
        if building_function:
            self.seed = seeds.global_seed() if self.outer is None else self.outer.seed
        self.seeds = seeds.GraphSeeds()
        self.finalized = False
        self.converter: Converter | None = None  # AutoGraph, while it rewrites the function being traced
        self.gradient_count = 0
        self.operations: list[Operation] = []
        self._place = _Place(deferred.Graph(SymbolicTensor))
        # A function leaves the scopes around it to each of its calls.
        self._outer_device_scopes = len(context.device_scopes) if building_function else 0
        self._operations: dict[str, Operation] = {}
        self._names: dict[str, int] = {}
        self._collections: dict[str, list[Any]] = {}

    @property
    def collectors(self) -> list[deferred.Graph]:
        return self._place.collectors

    @property
    def scope(self) -> str:
        return self._place.scope

    @scope.setter
    def scope(self, scope: str) -> None:
        self._place.scope = scope

    def as_default(self) -> AbstractContextManager[Graph]:
        return entered(self)

    def finalize(self) -> None:
        self.finalized = True

    def add_op(self, declared: Op, values: list[object], name: str | None) -> Tree:
        if (override := self._place.overrides.get(declared.type_name)) is None:
            return building.add_op(self, declared, values, name)
        with self._overriding({}):
            return override(declared, values, name)

    @contextmanager
    def _overriding(self, overrides: dict[str, Callable[..., Tree]]) -> Iterator[None]:
        before, self._place.overrides = self._place.overrides, overrides
        try:
            yield
        finally:
            self._place.overrides = before

    def gradient_override_map(self, op_type_map: Mapping[str, str]) -> AbstractContextManager[None]:
        """A block in which new ops of these types have the gradients that are registered under those names."""
        added = {
            kind: functools.partial(Graph.add_overridden, self, gradient) for kind, gradient in op_type_map.items()
        }
        return self._overriding(self._place.overrides | added)

    @hints("container_name")
    def container(self, container_name: str) -> AbstractContextManager[str]:
        """Sessions share no state, so there is nothing to keep apart."""
        return nullcontext(container_name)

    def get_all_collection_keys(self) -> list[str]:
        return [key for key in self._collections if isinstance(key, str) and not key.startswith("__")]

    def _unsafe_unfinalize(self) -> None:
        self.finalized = False

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Nodes of the engine's that are made in this block belong here. Give each to `adopt`."""
        if self.finalized:
            raise RuntimeError("Graph is finalized and cannot be modified.")
        with self.collectors[-1], deferred.after(*self._place.controls):
            yield

    def adopt(self, node: deferred.Node, type_name: str, name: str | None = None) -> Operation:
        name = name or type_name
        name = name[:-1] if name.endswith("/") else self.unique_name(name)
        operation = self._operations[name] = Operation(self, node, name, type_name)
        self.operations.append(operation)
        if Machine.may_have_gpu and context.device_scopes:
            operation.request = request_for(operation, context.device_scopes[self._outer_device_scopes :])
        return operation

    def add_node(
        self,
        type_name: str,
        function: Callable[..., object] | None,
        args: Sequence[object] = (),
        name: str | None = None,
        **options: Any,
    ) -> Operation:
        """An Operation for `deferred.Node(function, args, **options)`."""
        with self.collecting():
            node = deferred.Node(function, args, **options)
        for symbol in node.inputs:
            self.check_reachable(symbol)
        return self.adopt(node, type_name, name)

    def placeholder(self, spec: Shaped, name: str | None = None) -> SymbolicTensor:
        """A tensor to be fed, with the shape and dtype of `spec`."""
        return self.add_node("Placeholder", None, name=name, like=outline_for(spec)).outputs[0]

    def check_reachable(self, x: Any) -> None:
        graph: Graph | None = self
        while graph is not None:
            if x.graph is graph and x.op.collector in graph.collectors:
                return
            graph = graph.outer
        if x.graph.building_function or x.graph is self:
            raise out_of_scope(x)
        raise ValueError(f"{x!r} must be from the same graph as the op that uses it.")

    @contextmanager
    def nested(self, collector: Any) -> Iterator[None]:
        """Build a branch or a loop's body or, given the first collector, step out of all of them."""
        place = self._place
        before = place.collectors, place.controls
        place.collectors = self.collectors[:1] if collector is self.collectors[0] else [*self.collectors, collector]
        place.controls = []
        try:
            yield
        finally:
            place.collectors, place.controls = before

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        base = name = f"{self.scope}/{name}" if self.scope else name
        with _NAMING:
            count = self._names.get(base.lower(), 0)
            while name.lower() in self._names:
                name, count = f"{base}_{count}", count + 1
            if mark_as_used:
                self._names[base.lower()] = count
                self._names[name.lower()] = 1
        return name

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """An empty name goes back to the top, and one that ends in a slash re-enters that very scope."""
        before = self.scope
        self.scope = "" if not name else name[:-1] if name.endswith("/") else self.unique_name(name)
        try:
            yield self.scope and self.scope + "/"
        finally:
            self.scope = before

    def get_name_scope(self) -> str:
        return self.scope

    @contextmanager
    def control_dependencies(self, control_inputs: Iterable[object] | None) -> Iterator[None]:
        before = self._place.controls
        self._place.controls = [] if control_inputs is None else [*before, *symbols_to_run(list(control_inputs))]
        try:
            yield
        finally:
            self._place.controls = before

    def device(self, device_name_or_function: DeviceScope) -> AbstractContextManager[None]:
        return device(device_name_or_function)

    @hints("from_version", "add_shapes")
    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Message:
        from pangrad.dialects.tensorflow._graphdef.writing import as_graph_def

        return as_graph_def(self)

    def get_operations(self) -> list[Operation]:
        return list(self.operations)

    def get_operation_by_name(self, name: str) -> Operation:
        if name not in self._operations:
            raise KeyError(f"The name {name!r} refers to an Operation not in the graph.")
        return self._operations[name]

    def get_tensor_by_name(self, name: str) -> SymbolicTensor:
        operation, colon, index = name.rpartition(":")
        if not colon or not index.isdigit():
            raise ValueError(f'The name {name!r} is not that of a Tensor, which has the form "<op_name>:<index>".')
        if operation not in self._operations and (read := self._operations.get(operation.removesuffix("/read"))):
            operation = read.name if read.type == "VariableV2" else operation  # one node is both, here
        outputs = self._operations[operation].outputs if operation in self._operations else []
        if int(index) >= len(outputs):
            raise KeyError(f"The name {name!r} refers to a Tensor which does not exist.")
        return outputs[int(index)]

    def as_graph_element(self, obj: Any) -> Any:
        """The tensor or operation that has that name, or the object itself."""
        if not isinstance(obj, str):
            return obj
        return self.get_tensor_by_name(obj) if ":" in obj else self.get_operation_by_name(obj)

    @property
    def collections(self) -> list[str]:
        return list(self._collections)

    def get_collection_ref(self, name: str) -> list[Any]:
        return self._collections.setdefault(name, [])

    def get_collection(self, name: str, scope: str | None = None) -> list[Any]:
        items = self._collections.get(name, [])
        return [item for item in items if scope is None or (hasattr(item, "name") and re.match(scope, item.name))]

    def add_to_collection(self, name: str, value: object) -> None:
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: str | Iterable[str], value: object) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def clear_collection(self, name: str) -> None:
        self._collections.pop(name, None)

    @contextmanager
    def running(self, session: Session | None = None) -> Iterator[None]:
        """Wrap any evaluation of this graph's nodes in this. `session.state` holds the values of 1.x variables."""
        before = context.session, context.gradients_ahead, context.taping, context.scopes
        context.session = session or context.session
        context.gradients_ahead += self.gradient_count
        try:
            context.taping, context.scopes = context.taping + 1, [*context.scopes, None]
            with reporting_exhaustion():
                yield
        except (*BAD_ARGUMENTS, DataError) as error:
            raise as_invalid_argument(error) from None
        finally:
            context.session, context.gradients_ahead, context.taping, context.scopes = before


def as_invalid_argument(error: Exception) -> InvalidArgumentError:
    return InvalidArgumentError("\n".join([str(error), *getattr(error, "__notes__", ())]))


def symbols_to_run(things: Tree) -> list[deferred.Symbol]:
    """The symbols that make tensors and operations run. Variables and eager tensors need none."""
    leaves = nest.flatten(things, expand_composites=True)
    return [
        x.symbols[0] if isinstance(x, Operation) else x for x in leaves if isinstance(x, Operation | SymbolicTensor)
    ]


Behavior.global_graph = Graph()


@public
def get_default_graph() -> Graph:
    """The graph to which ops are added."""
    return next((graph for graph in reversed(context.scopes) if graph is not None), Behavior.global_graph)


@public
def reset_default_graph() -> None:
    """Start a new, empty default graph."""
    if any(graph is not None for graph in context.scopes):
        raise AssertionError("Do not use tf.reset_default_graph() to clear nested graphs. Leave them first.")
    Behavior.global_graph = Graph()


def converted(function: F) -> F:
    """A callback, such as a layer's `call`: rewritten while a function is being traced, and else as it is."""
    converter = None if executing_eagerly() else get_default_graph().converter
    return function if converter is None else converter(function)


@public
def inside_function() -> bool:
    """Whether a `tf.function` is being traced."""
    return not executing_eagerly() and get_default_graph().building_function


def outermost_graph() -> Graph | None:
    """The 1.x graph around any functions that are being traced; None if they were called from eager code."""
    graph = None if executing_eagerly() else get_default_graph()
    while graph is not None and graph.building_function:
        graph = graph.outer
    return graph


@public
def executing_eagerly_outside_functions() -> bool:
    """Whether ops run at once, or would if no function were being traced."""
    return outermost_graph() is None


@public
def get_current_name_scope() -> str:
    """The prefix that the names of new ops and variables get."""
    return context.name_scope if executing_eagerly() else get_default_graph().scope


@public
@contextmanager
def init_scope() -> Iterator[None]:
    """Step out of functions, branches, loops, control dependencies and tapes, keeping the name scope."""
    scope, outer = get_current_name_scope(), outermost_graph()
    before = context.tapes, context.taping
    context.tapes, context.taping = [], 0
    try:
        with (
            entered(outer),
            nullcontext() if outer is None else outer.nested(outer.collectors[0]),
            name_scope(scope + "/") if scope else nullcontext(),
            deferred.concretely(),
        ):
            yield
    finally:
        context.tapes, context.taping = before


class name_scope:
    """A block in which the names of new ops and variables get a prefix."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._entered: list[AbstractContextManager[str]] = []

    def __enter__(self) -> str:
        scope = _eager_scope(self.name) if executing_eagerly() else get_default_graph().name_scope(self.name)
        self._entered.append(scope)
        return scope.__enter__()

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().__exit__(None, None, None)


@contextmanager
def _eager_scope(name: str) -> Iterator[str]:
    before = context.name_scope
    context.name_scope = "" if not name else name[:-1] if name.endswith("/") else f"{before}/{name}".lstrip("/")
    try:
        yield context.name_scope and context.name_scope + "/"
    finally:
        context.name_scope = before


@public
def control_dependencies(control_inputs: Iterable[object] | None) -> AbstractContextManager[None]:
    """A block whose ops, in a graph, run only after the given ops and tensors."""
    return nullcontext() if executing_eagerly() else get_default_graph().control_dependencies(control_inputs)


@public
def group(*inputs: Tree, name: str | None = None) -> Operation | Any:
    """An op that runs all of its inputs. In eager code they have run already, and it is None."""
    with control_dependencies(inputs):
        return no_op(name or "group_deps")


@public
def no_op(name: str | None = None) -> Operation | Any:
    """An op that does nothing but wait for its control dependencies. In eager code it is None."""
    if executing_eagerly():
        return None
    operation = get_default_graph().add_node("NoOp", lambda: None, name=name, like=None)
    operation.node.repeatable, operation.node.access = True, Access.NONE
    return operation


def set_eager(enabled: bool) -> None:
    """Choose whether ops outside any graph run at once or go to the global default graph."""
    Behavior.eager = enabled
