"""The migration of the graphs that the first release wrote, which only pangrad can read.

Each node has a record in the attribute `_pangrad`: JSON that names one of the dialect's ops and gives its arguments.
Read, such a graph is like any other, and is written in TensorFlow's ops.
"""

from __future__ import annotations

import functools
import importlib
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import DECLARED_OPS, Input, Op, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._graphdef.ops.state import lacking
from pangrad.dialects.tensorflow._graphdef.version_1_names import upgraded
from pangrad.dialects.tensorflow._ops import control_flow
from pangrad.dialects.tensorflow._runtime import gradients
from pangrad.dialects.tensorflow._runtime.function import Function
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.formats.tensorflow.tensors import array_of
from pangrad.nn import init

_RECORD = "_pangrad"
_FUNCTIONS = {x.__name__: x for x in (ops.conv, ops.conv_transpose, init.variance_scaling_, init.orthogonal_)}


def is_version_1(nodes: Sequence[Message]) -> bool:
    return any(_RECORD in node.attr for node in nodes[:1])


def as_function(
    nodes: Sequence[Message], parameters: Sequence[str], results: Sequence[str]
) -> Callable[..., list[Any]]:
    """A function of a SavedModel, which takes a list of tensors and variables."""

    @functools.partial(Function, autograph=False)
    def rebuilt(inputs: Mapping[str, Any]) -> list[Tensor]:
        with tf.name_scope("stored") as prefix:
            return list(map(Reader(nodes, prefix, inputs).element, results))

    return lambda inputs: list(rebuilt(dict(zip(parameters, inputs, strict=True))))


@op("StringMap")
def _mapped_by_python(input: Input, function: Opaque, dtype: Any) -> NoReturn:
    raise UnsupportedError("A stored string op held a Python function, which was left out. Build the graph in code.")


@op("StringSplit")
def _split_by_python(texts: Input, function: Opaque) -> NoReturn:
    raise UnsupportedError("A stored string op held a Python function, which was left out. Build the graph in code.")


def op_named(key: str) -> Op:
    """Modules load on first use, so the one whose source declares the op may have to be imported."""
    root = Path(tf.__file__).parent
    for path in () if key in DECLARED_OPS else sorted(root.rglob("*.py")):
        source = path.read_text("utf-8")
        if "@op(" in source and f'"{key}"' in source:
            parts = path.relative_to(root).with_suffix("").parts
            importlib.import_module(".".join((tf.__name__, *parts)).removesuffix(".__init__"))
            if key in DECLARED_OPS:
                break
    return DECLARED_OPS[key]


class Reader:
    """Adds the nodes to the default graph. `variables` has those that were made, which are in no collection yet."""

    def __init__(self, nodes: Sequence[Message], prefix: str, input_map: Mapping[str, Any]) -> None:
        self.variables: dict[str, Variable] = {}
        self._graph, self._prefix = get_default_graph(), prefix
        self._nodes = {node.name: node for node in nodes}
        self._tensors = {name if ":" in name else f"{name}:0": x for name, x in input_map.items()}
        self._operations: dict[str, Operation] = {}
        fed = [name for name, x in self._tensors.items() if not isinstance(x, Variable)]
        if unknown := [name for name in fed if name.partition(":")[0] not in self._nodes]:
            raise ValueError(f"Attempted to map inputs that were not found in graph_def: {unknown}")
        for node in nodes:
            try:
                if not self._record(node)["inner"]:
                    self._add(node)
            except (LookupError, ImportError, TypeError, AttributeError, json.JSONDecodeError) as error:
                raise DataError(f"The stored graph is damaged at the node {node.name}: {error!r}") from None

    def element(self, name: str) -> Any:
        found = (self._tensors if ":" in name else self._operations).get(name)
        if found is None:
            raise ValueError(f"Requested return element {name!r} not found in graph def")
        return found

    def _record(self, node: Message) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(node.attr[_RECORD].s)
        if record["version"] != 1:
            raise DataError(
                f"The node {node.name} has a record of version {record['version']}, which no release wrote."
            )
        return record

    def _decode(self, x: Any, node: Message) -> Any:
        if not isinstance(x, dict):
            return [self._decode(item, node) for item in x] if isinstance(x, list) else x
        ((kind, content),) = x.items()
        content = self._decode(content, node)
        readers: dict[str, Any] = {
            "tuple": tuple,
            "dict": dict,
            "tensor": self._tensors.__getitem__,
            "variable": lambda name: self.variables[name] if name in self.variables else self._tensors[f"{name}:0"],
            "array": lambda key: array_of(node.attr[key].tensor)[()],
            "constant": lambda key: from_array(array_of(node.attr[key].tensor)),
            "dtype": tf.as_dtype,
            "shape": tf.TensorShape,
            "spec": lambda parts: tf.TensorSpec(*parts),
            "slice": lambda parts: slice(*parts),
            "ellipsis": lambda _: ...,
            "function": _FUNCTIONS.__getitem__,
        }
        return readers[kind](content)

    def _add(self, node: Message) -> None:
        graph, record, name = self._graph, self._record(node), self._prefix + node.name
        specs = [tf.TensorSpec(*output) for output in record["outputs"]]
        controls = [self._operations[each[1:]] for each in node.input if each.startswith("^")]
        with graph.name_scope(None):
            graph.unique_name(name)
        with graph.control_dependencies(controls), graph.name_scope(f"{name}/"):
            self._make(node, record, specs, f"{name}/")
        operation = self._operations[node.name] = graph.get_operation_by_name(name)
        outputs = operation.outputs if specs else []  # an initializer had none
        for place, (x, spec) in enumerate(zip(outputs, specs, strict=True)):
            x.set_shape(spec.shape)
            self._tensors.setdefault(f"{node.name}:{place}", x)

    def _make(self, node: Message, record: dict[str, Any], specs: list[TensorSpec], name: str) -> None:
        kind, graph = record["kind"], self._graph
        if kind == "op":
            record = upgraded(record)
            declared = op_named(record["op"])
            arguments = {key: self._decode(value, node) for key, value in record["arguments"].items()}
            graph.add_op(declared, declared.bind((), arguments)[0], name)
        elif kind == "variable":
            variable = Variable(lambda: tf.zeros(specs[0].shape, specs[0].dtype), False, name=name, collections=[])
            variable._trainable = variable._differentiable = record["trainable"]
            self.variables[node.name] = variable
        elif kind == "frozen":
            tf.constant(array_of(node.attr["value"].tensor), name=name)
        elif kind == "Placeholder":
            graph.placeholder(specs[0], name)
        elif kind == "NoOp":
            tf.no_op(name)
        elif kind == "Gradients":
            ys, sources, seeds, fence = self._decode(record["arguments"], node)
            gradients._add_node(ys, sources, seeds, fence, name)
        elif kind == "If":
            branches = control_flow.Branch(graph), control_flow.Branch(graph)
            results = [
                branch(self._block, block, (), node) for branch, block in zip(branches, record["blocks"], strict=True)
            ]
            control_flow.join(self._decode(record["start"], node)[0], branches, results, name)
        elif kind == "While":
            test, body = record["blocks"]
            control_flow.graph_loop(
                lambda state: self._block(test, state, node)[0],
                lambda state: self._block(body, state, node),
                self._decode(record["start"], node),
                [spec.shape for spec in specs],
                name,
            )
        else:
            reason = f"The node {node.name} held Python objects, so it wasn't stored. Feed it, or build it in code."
            lacking(specs, reason, name=name)

    def _block(self, block: dict[str, Any], state: Sequence[Any], owner: Message) -> Any:
        """Build a branch, or a loop's test or body on its `state`."""
        for given, x in zip(block["given"], state, strict=True):
            self._tensors[given["tensor"]], self._operations[given["tensor"].partition(":")[0]] = x, x.op
        for name in block["nodes"]:
            if name not in self._operations:
                self._add(self._nodes[name])
        return self._decode(block["results"], owner)
