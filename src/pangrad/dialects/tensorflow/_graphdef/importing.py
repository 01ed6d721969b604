"""Adding the nodes of a GraphDef to the current graph, under their own names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Message, TensorLike
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef import version_1_graphs
from pangrad.dialects.tensorflow._graphdef.frames import with_functional_loops
from pangrad.dialects.tensorflow._graphdef.nodes import Library, attribute, lacking_error, note_shapes
from pangrad.dialects.tensorflow._graphdef.ops.arrays import gathered
from pangrad.dialects.tensorflow._graphdef.ops.state import SOURCES, lacking
from pangrad.dialects.tensorflow._graphdef.references import in_order, producer, tensor_name
from pangrad.dialects.tensorflow._graphdef.switches import Paths, outputs_of
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import UNWRITTEN, placeholder_shape

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable


class Importer:
    """`variables` has those that were made, by the names of their nodes. They are in no collection yet.

    If `lenient`, a node that can't be made, and each that needs it, raises its error only when it is run.
    """

    def __init__(
        self, graph_def: Message, prefix: str, input_map: Mapping[str, Tensor], *, lenient: bool = False,
        source: str = "The imported graph",
    ) -> None:  # fmt: skip
        self.variables: dict[str, Variable] = {}
        names = {node.name for node in graph_def.node}
        if unknown := [name for name in input_map if producer(name) not in names]:
            raise ValueError(f"Attempted to map inputs that were not found in graph_def: {unknown}")
        with blaming(source):
            self._graph_def = graph_def = with_functional_loops(graph_def)
            ordered = in_order(graph_def.node)
            self._paths = Paths(ordered)
        self._graph, self._prefix, self._library = get_default_graph(), prefix, Library(graph_def, source)
        self._mapped = {tensor_name(name): x for name, x in input_map.items()}
        self._results: dict[str, list[Any]] = {}
        self._operations: dict[str, Operation] = {}
        self._failures: dict[str, str] = {}
        if not lenient and (lacks := self._library.lacking(ordered)):
            raise lacking_error(lacks, source)
        with self._graph.name_scope(None):
            for node in ordered:  # so that no op inside another's node takes one's name
                self._graph.unique_name(prefix + node.name)
        for node in ordered:
            with self._graph.name_scope(f"{prefix}{node.name}/"):
                self._add_leniently(node) if lenient else self._add(node)

    def element(self, name: str) -> Any:
        """A tensor, such as `x:0`, or an operation."""
        if name in self._mapped:
            return self._mapped[name]
        operation, place = self._operations.get(producer(name)), name.partition(":")[2]
        if operation is None or (place and not (place.isdigit() and int(place) < len(operation.outputs))):
            raise ValueError(f"Requested return element {name!r} not found in graph def")
        return operation.outputs[int(place)] if place else operation

    def _add_leniently(self, node: Message) -> None:
        failure = next((self._failures[name] for name in map(producer, node.input) if name in self._failures), None)
        if failure is None and (lacks := self._library.lacking([node])):
            failure = str(lacking_error(lacks, self._library.source))
        if failure is None:
            try:
                return self._add(node)
            except (UnsupportedError, DataError) as error:
                failure = f"pangrad can't import the node {node.name} ({node.op}). {error}"
        self._failures[node.name] = failure
        return self._name(lacking([tf.TensorSpec(None, tf.float32)], failure)[0].op, node)

    def _add(self, node: Message) -> None:
        graph, first = self._graph, len(self._graph.operations)
        with self._library.blaming(node):
            if node.op in SOURCES:
                result = self._source(node)
                self._results[node.name] = [result]
                return self._name(result.op, node)
            inputs = [self._input(each) for each in node.input if each[0] != "^"]
            with graph.control_dependencies([self._operations[each[1:]] for each in node.input if each[0] == "^"]):
                outputs = outputs_of(self._paths.apply(node, self._library.prepare(node), inputs, self._input))
                made = [x for x in graph.operations[first:] if x.collector is graph.collectors[-1]]
                operation = made[-1] if made and list(map(id, made[-1].outputs)) == list(map(id, outputs)) else None
                if operation is None and outputs and all(isinstance(x, tf.Tensor | tf.Variable) for x in outputs):
                    with graph.control_dependencies([x for x in made if x.node.stateful]):
                        tensors = gathered([tf.convert_to_tensor(x) for x in outputs])
                    # A variable goes on as itself, so that it can be written, but a read of one is its value.
                    is_read = node.op == "Identity" and not self._is_resource(node)
                    pairs = zip(outputs, tensors, strict=True)
                    outputs = [x if isinstance(x, tf.Variable) and not is_read else y for x, y in pairs]
                    operation = tensors[0].op
                self._name(operation or tf.group(*made), node)
            note_shapes(node, outputs)
        self._results[node.name] = outputs
        return None

    def _is_resource(self, node: Message) -> bool:
        return "T" in node.attr and attribute(node.attr["T"]) is tf.resource

    def _input(self, reference: str) -> Any:
        name, _, place = tensor_name(reference).partition(":")
        if f"{name}:{place}" in self._mapped:
            return self._mapped[f"{name}:{place}"]
        if int(place) >= len(self._results[name]):
            raise ValueError(f"it refers to the tensor {reference!r}, which the graph doesn't have.")
        return self._results[name][int(place)]

    def _source(self, node: Message) -> Tensor | Variable:
        dtype, name = attribute(node.attr["dtype"]), f"{self._prefix}{node.name}/"
        if node.op.startswith("Placeholder"):
            spec = tf.TensorSpec(placeholder_shape(node, self._graph_def), dtype)
            if UNWRITTEN in node.attr:
                reason = f"{attribute(node.attr[UNWRITTEN])} So it wasn't stored: feed it, or build it in code."
                return lacking([spec], reason, name=name)[0]
            return self._graph.placeholder(spec, name)
        shape = attribute(node.attr["shape"])
        sizes = [size or 0 for size in shape.sizes or ()]
        variable = tf.Variable(lambda: tf.zeros(sizes, dtype), name=name, collections=[], trainable=False, shape=shape)
        variable._allow_gradient()
        self.variables[node.name] = variable
        return variable

    def _name(self, operation: Operation, node: Message) -> None:
        graph, before = self._graph, operation.name
        if graph._operations.get(before) is operation:
            del graph._operations[before]
        operation.name = operation.node.name = self._prefix + node.name
        graph._operations[operation.name] = self._operations[node.name] = operation
        if node.op not in SOURCES and not operation.blocks and not operation.node.takes_gradients:
            operation.type = node.op


def importer_for(graph_def: Message, prefix: str, input_map: Mapping[str, Tensor], **options: Any) -> Any:
    if version_1_graphs.is_version_1(graph_def.node):
        return version_1_graphs.Reader(graph_def.node, prefix, input_map)
    return Importer(graph_def, prefix, input_map, **options)


@public(hints=("op_dict", "producer_op_list"))
def import_graph_def(
    graph_def: Message,
    input_map: Mapping[str, TensorLike] | None = None,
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
        importer = importer_for(
            graph_def, prefix, {key: tf.convert_to_tensor(x) for key, x in (input_map or {}).items()}
        )
    return None if return_elements is None else [importer.element(each) for each in return_elements]
