"""Turning nodes and stored functions into calls of the dialect's ops, which run at once or join the current graph."""

from __future__ import annotations

import functools
import graphlib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._graphdef import stored
from pangrad.dialects.tensorflow._graphdef.standard_ops import OPS
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tensors import array_of, dtype_of, shape_of, type_name

SOURCES = ("Placeholder", "VariableV2", "Variable", "VarHandleOp")  # whoever reads a graph gives these their values
_HANDLES = {"DT_RESOURCE": tf.resource, "DT_VARIANT": tf.variant}


def dtype_from(number: int) -> Any:
    return _HANDLES.get(type_name(number)) or tf.as_dtype(dtype_of(number))


_READERS: dict[str, Callable[[Any], Any]] = {
    "s": lambda text: text.decode(errors="replace"),
    "i": int,
    "f": float,
    "b": bool,
    "type": dtype_from,
    "shape": lambda proto: tf.TensorShape(shape_of(proto)),
    "tensor": array_of,
    "func": lambda function: function.name,
}


def attribute(proto: Any) -> Any:
    kind = proto.WhichOneof("value")
    if kind == "list":
        return [read(item) for field, read in _READERS.items() for item in getattr(proto.list, field)]
    return _READERS[kind](getattr(proto, kind)) if kind in _READERS else None


def producer(reference: str) -> str:
    """The node in `^node`, `node:1` or, inside a function, `node:output:1`."""
    return reference.lstrip("^").partition(":")[0]


def in_order(nodes: Iterable[Any], given: Iterable[str] = (), wanted: Iterable[str] | None = None) -> list[Any]:
    """The nodes that the `wanted` ones need, or all, each after its inputs. Nothing before those `given` is needed."""
    given = set(given)
    named = {node.name: node for node in nodes if node.name not in given}
    pending = [name for name in (named if wanted is None else map(producer, wanted)) if name not in given]
    needs: dict[str, list[str]] = {}
    for name in pending:  # the list grows on the way
        if name not in needs:
            if name not in named:
                raise ValueError(f"The graph refers to the node {name!r}, which it doesn't have.")
            inputs = [] if named[name].op == "NextIteration" else map(producer, named[name].input)
            needs[name] = [each for each in inputs if each not in given]
            pending += needs[name]
    try:
        return [named[name] for name in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError as error:
        raise DataError(f"The graph is damaged: the nodes {error.args[1]} depend on each other.") from None


def flat_outputs(result: Any) -> list[Any]:
    if isinstance(result, Mapping):
        return list(result.values())
    return [] if result is None or isinstance(result, tf.Operation) else tf.nest.flatten(result)


def look_up(results: Mapping[str, Any], reference: str) -> Any:
    name, *rest = reference.split(":")
    if len(rest) == 2 and isinstance(results[name], Mapping):
        return results[name][rest[0]]
    outputs, place = flat_outputs(results[name]), int(rest[-1]) if rest else 0
    if place >= len(outputs):
        raise ValueError(f"The graph refers to the tensor {reference!r}, which it doesn't have.")
    return outputs[place]


@functools.cache
def _attributes_taken(function: Callable[..., Any]) -> set[str] | None:
    parameters = inspect.signature(function).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return None
    return {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}


def lacking_error(type_names: Iterable[str], where: str) -> UnsupportedError:
    return UnsupportedError(f"{where} needs ops that pangrad lacks: {', '.join(sorted(type_names))}.")


def _rebuilt(function: Any, inputs: Mapping[str, Any]) -> list[Any]:
    """Add a function that pangrad stored to the graph that is being traced."""
    with tf.name_scope("stored") as prefix:
        reader = stored.Reader(protos.GraphDef(node=function.node_def), prefix, inputs)
    return [reader.element(function.ret[argument.name]) for argument in function.signature.output_arg]


class Library:
    """The functions of one GraphDef, and the ops that call them."""

    def __init__(self, graph_def: Any) -> None:
        self.functions = {function.signature.name: function for function in graph_def.library.function}
        self._plans: dict[str, list[tuple[Any, Callable[..., Any]]]] = {}
        self._traced: dict[str, Any] = {}
        self._ops: dict[str, Callable[..., Any]] = {
            **OPS,
            **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], self._call),
            **dict.fromkeys(["If", "StatelessIf"], self._if),
            **dict.fromkeys(["While", "StatelessWhile"], self._while),
        }

    def lacking(self, nodes: Iterable[Any]) -> set[str]:
        """The types that pangrad lacks among the nodes and in the functions that they call."""
        pending, seen, types = list(nodes), set[str](), set[str]()
        for node in pending:  # the list grows on the way
            types.add(node.op)
            called = {node.op, *(node.attr[key].func.name for key in node.attr if not key.startswith("_"))}
            for name in (called & self.functions.keys()) - seen:
                seen.add(name)
                pending += self.functions[name].node_def
        return types - {*self._ops, *self.functions, *SOURCES}

    def prepare(self, node: Any) -> Callable[..., Any]:
        """The function from the node's inputs to its result."""
        if node.op in self.functions:
            return functools.partial(self._call, f=node.op)
        function = self._ops[node.op]
        taken = _attributes_taken(function)
        attributes = {key: attribute(node.attr[key]) for key in node.attr if taken is None or key in taken}
        if node.op == "Const":
            with tf.init_scope():
                if tf.executing_eagerly():
                    constant = function(**attributes)
                    return lambda: constant
        return functools.partial(function, **attributes)

    def plan(self, nodes: Sequence[Any], where: str) -> list[tuple[Any, Callable[..., Any]]]:
        if lacking := self.lacking(nodes):
            raise lacking_error(lacking, where)
        if unfed := [node.name for node in nodes if node.op in SOURCES]:
            raise ValueError(f"{where} needs a value for {unfed}.")
        return [(node, self.prepare(node)) for node in nodes]

    def call(self, name: str, inputs: Sequence[Any]) -> list[Any]:
        function = self.functions[name]
        parameters = [argument.name for argument in function.signature.input_arg]
        if any(stored.RECORD in node.attr for node in function.node_def[:1]):
            if name not in self._traced:
                self._traced[name] = tf.function(functools.partial(_rebuilt, function), autograph=False)
            return list(self._traced[name](dict(zip(parameters, inputs, strict=True))))
        if name not in self._plans:
            self._plans[name] = self.plan(in_order(function.node_def, parameters), f"The stored function {name}")
        results = evaluate(self._plans[name], dict(zip(parameters, inputs, strict=True)))
        return [look_up(results, function.ret[argument.name]) for argument in function.signature.output_arg]

    def _call(self, *inputs: Any, f: str) -> list[Any]:
        return self.call(f, inputs)

    def _if(self, condition: Any, *inputs: Any, then_branch: str, else_branch: str) -> list[Any]:
        yes, no = (functools.partial(self.call, name, inputs) for name in (then_branch, else_branch))
        return tf.nest.flatten(tf.cond(tf.cast(condition, tf.bool), yes, no))

    def _while(self, *inputs: Any, cond: str, body: str) -> list[Any]:
        carried = [place for place, x in enumerate(inputs) if not isinstance(x, tf.Variable)]

        def merged(values: Sequence[Any]) -> list[Any]:
            return list((dict(enumerate(inputs)) | dict(zip(carried, values, strict=True))).values())

        def step(*values: Any) -> list[Any]:
            results = self.call(body, merged(values))
            return [results[place] for place in carried]

        start = [inputs[place] for place in carried]
        return merged(tf.while_loop(lambda *values: self.call(cond, merged(values))[0], step, start))


def evaluate(plan: Iterable[tuple[Any, Callable[..., Any]]], results: dict[str, Any]) -> dict[str, Any]:
    """Add each node's result under its name. The order of the plan stands for control inputs."""
    for node, function in plan:
        results[node.name] = function(*[look_up(results, each) for each in node.input if each[0] != "^"])
    return results
