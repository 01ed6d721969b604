"""Adding the nodes of a GraphDef to the current graph, under their own names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework import records
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import InputList, Opaque, op, public
from pangrad.dialects.tensorflow._graphdef import stored
from pangrad.dialects.tensorflow._graphdef.nodes import (
    SOURCES,
    Library,
    attribute,
    flat_outputs,
    in_order,
    lacking_error,
    look_up,
    producer,
)
from pangrad.formats.tensorflow import protos

_ANYTHING = tf.TensorSpec(None, tf.float32)


@op("IdentityN", result=lambda tensors: list(tensors))
def _gathered(tensors: InputList) -> list[Any]:
    return list(tensors)


@op("Lacking", result=lambda error: _ANYTHING, stateful=True, gradient=False)
def _fail(error: Opaque) -> Any:
    raise UnsupportedError(str(error))


class Importer:
    """`variables` has those that were made, by the names of their nodes. They are in no collection yet.

    If `lenient`, a node that can't be made, and each that needs it, raises its error only when it is run.
    """

    def __init__(self, graph_def: Any, prefix: str, input_map: Mapping[str, Any], *, lenient: bool = False) -> None:
        self.variables: dict[str, Any] = {}
        self._graph, self._prefix, self._library = get_default_graph(), prefix, Library(graph_def)
        self._mapped = {_full(name): x for name, x in input_map.items()}
        self._results: dict[str, Any] = {}
        self._failures: dict[str, Exception] = {}
        names = {node.name for node in graph_def.node}
        if unknown := [name for name in input_map if producer(name) not in names]:
            raise ValueError(f"Attempted to map inputs that were not found in graph_def: {unknown}")
        if not lenient and (lacking := self._library.lacking(graph_def.node)):
            raise lacking_error(lacking, "The imported graph")
        for node in in_order(graph_def.node):
            with self._graph.name_scope(f"{prefix}{node.name}/"):
                self._add_leniently(node) if lenient else self._add(node)

    def element(self, name: str) -> Any:
        """A tensor, such as `x:0`, or an operation."""
        if producer(name) not in self._results:
            raise ValueError(f"Requested return element {name!r} not found in graph def")
        find = self._graph.get_tensor_by_name if ":" in name else self._graph.get_operation_by_name
        return self._mapped[name] if name in self._mapped else find(self._prefix + name)

    def _add_leniently(self, node: Any) -> None:
        failure = next((self._failures[name] for name in map(producer, node.input) if name in self._failures), None)
        if failure is None and (lacking := self._library.lacking([node])):
            failure = lacking_error(lacking, f"The node {node.name}")
        if failure is None:
            try:
                return self._add(node)
            except (UnsupportedError, ValueError, TypeError) as error:
                failure = UnsupportedError(f"pangrad can't import the node {node.name} ({node.op}): {error}")
        self._failures[node.name], self._results[node.name] = failure, _fail(failure)
        return self._name(self._results[node.name].op, node)

    def _add(self, node: Any) -> None:
        graph, first = self._graph, len(self._graph.operations)
        if node.op in SOURCES:
            result = self._source(node)
        else:
            inputs = [self._input(each) for each in node.input if each[0] != "^"]
            with graph.control_dependencies([self.element(each[1:]) for each in node.input if each[0] == "^"]):
                result = self._library.prepare(node)(*inputs)
                operation = self._sole_operation(result, graph.operations[first:])
                outputs = flat_outputs(result)
                if operation is None and outputs and all(tf.is_tensor(x) for x in outputs):
                    gathered = _gathered([tf.convert_to_tensor(x) for x in outputs])
                    result = result if isinstance(result, tf.Variable) and node.op != "Identity" else gathered
                    operation = gathered[0].op
                self._name(operation or tf.group(*graph.operations[first:]), node)
        self._results[node.name] = result

    def _input(self, reference: str) -> Any:
        return self._mapped[_full(reference)] if _full(reference) in self._mapped else look_up(self._results, reference)

    def _sole_operation(self, result: Any, made: Sequence[Any]) -> Any:
        """The new operation whose outputs are just the result, if there is one."""
        wanted = list(map(id, flat_outputs(result)))
        return made[-1] if made and list(map(id, made[-1].outputs)) == wanted else None

    def _source(self, node: Any) -> Any:
        dtype = attribute(node.attr["dtype"])
        shape = attribute(node.attr["shape"]) if "shape" in node.attr else None
        name = f"{self._prefix}{node.name}/"
        if node.op == "Placeholder":
            return self._graph.placeholder(tf.TensorSpec(shape, dtype), name)
        variable = tf.Variable(lambda: tf.zeros(shape, dtype), name=name, collections=[], trainable=False)
        variable._allow_gradient()
        self.variables[node.name] = variable
        return variable

    def _name(self, operation: Any, node: Any) -> None:
        graph = self._graph
        graph._operations.pop(operation.name, None)
        with graph.name_scope(None):
            graph.unique_name(self._prefix + node.name)
        operation.name = operation.node.name = self._prefix + node.name
        operation.type, graph._operations[operation.name] = node.op, operation


def _full(reference: str) -> str:
    return reference if ":" in reference else f"{reference}:0"


@public(hints=("op_dict", "producer_op_list"))
def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
    op_dict: None = None,
    producer_op_list: object = None,
) -> list[Any] | None:
    """Add the nodes of a GraphDef to the current graph, under the prefix `name`, and give those that are asked for."""
    if not isinstance(graph_def, protos.GraphDef):
        raise TypeError(f"`graph_def` must be a GraphDef proto, not {type(graph_def).__name__}.")
    graph = get_default_graph()
    with graph.as_default(), graph.name_scope("import" if name is None else name) as prefix:
        reader = stored.Reader if records.is_ours(graph_def) else Importer
        importer = reader(graph_def, prefix, {key: tf.convert_to_tensor(x) for key, x in (input_map or {}).items()})
    return None if return_elements is None else [importer.element(each) for each in return_elements]
