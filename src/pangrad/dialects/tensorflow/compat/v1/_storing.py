"""A graph built here as a GraphDef, and back.

Ops here are coarser than TensorFlow's, so each node keeps a record in the attribute `RECORD`: JSON that names the
dialect's op and gives its arguments. Reading one calls only the dialect's own ops.
"""

from __future__ import annotations

import importlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow import _control_flow, _gradients
from pangrad.dialects.tensorflow._graph import get_default_graph
from pangrad.dialects.tensorflow._op import DECLARED_OPS, Opaque, op
from pangrad.dialects.tensorflow._symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._tensor import EagerTensor, StringTensor, from_array
from pangrad.dialects.tensorflow._variables import Variable
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.abilities import RECORD
from pangrad.formats.tensorflow.tensors import array_of, shape_proto, tensor_proto, type_number
from pangrad.nn import init

_VERSION = 1
_FUNCTIONS = {x.__name__: x for x in (ops.conv, ops.conv_transpose, init.variance_scaling_, init.orthogonal_)}


class _NotStorable(Exception):
    pass


class _Writer:
    """Fills one node: its inputs, and the arrays that its record refers to."""

    def __init__(self, node: Any, captured: Mapping[int, str]) -> None:
        self.node, self.inputs, self._captured = node, dict[str, None](), captured

    def _uses(self, name: str) -> str:
        self.inputs[name.removesuffix(":0")] = None
        return name

    def encode(self, x: Any) -> Any:
        """Whatever isn't plain JSON becomes `{kind: content}`."""
        if x is None or type(x) in (bool, int, float, str):
            return x
        if isinstance(x, list | tuple):
            items = [self.encode(item) for item in x]
            return items if isinstance(x, list) else {"tuple": items}
        if isinstance(x, dict):
            return {"dict": self.encode(list(x.items()))}
        if isinstance(x, SymbolicTensor):
            return {"tensor": self._uses(x.name)}
        if id(x) in self._captured:
            return {"variable": self._captured[id(x)]}
        if isinstance(x, Variable) and x._graph is not None:
            return {"variable": self._uses(x._name)}
        if isinstance(x, EagerTensor | StringTensor | np.ndarray | np.generic | bytes):
            key = f"value_{len(self.node.attr)}" if "value" in self.node.attr else "value"
            self.node.attr[key].tensor.CopyFrom(
                tensor_proto(x._peek() if isinstance(x, EagerTensor | StringTensor) else x)
            )
            return {"constant" if tf.is_tensor(x) else "array": key}
        if isinstance(x, tf.DType | np.dtype):
            return {"dtype": tf.as_dtype(x).name}
        if isinstance(x, tf.TensorShape):
            return {"shape": x.sizes}
        if isinstance(x, tf.TensorSpec):
            return {"spec": [x.shape.sizes, x.dtype.name]}
        if isinstance(x, slice):
            return {"slice": self.encode([x.start, x.stop, x.step])}
        if x is Ellipsis:
            return {"ellipsis": None}
        if callable(x) and x in _FUNCTIONS.values():
            return {"function": x.__name__}
        if isinstance(x, type) and issubclass(x, np.generic):
            return self.encode(np.dtype(x))
        raise _NotStorable

    def record(self, operation: Any, members: Mapping[int, list[str]]) -> dict[str, Any]:
        if operation.type == "VariableV2" and operation.call is not None:
            return {"kind": "variable", "trainable": operation.call[1][0].trainable}
        if operation.call is not None:
            declared, values = operation.call
            arguments = dict(zip(declared.places, self.encode(list(values)), strict=True))
            return {"kind": "op", "op": declared.key, "arguments": arguments}
        if operation.blocks:
            blocks = [
                {
                    "nodes": list(map(self._uses, members[id(collector)])),
                    "given": self.encode(given),
                    "results": self.encode(results),
                }
                for collector, given, results in operation.blocks
            ]
            return {"kind": operation.type, "start": self.encode(operation.start), "blocks": blocks}
        if operation.type == "Gradients":
            return {"kind": "Gradients", "arguments": self.encode(list(operation.node.args))}
        if operation.type in ("Placeholder", "NoOp"):
            return {"kind": operation.type}
        raise _NotStorable


def as_graph_def(graph: Any, captured: Mapping[int, str] | None = None) -> Any:
    """A node that holds Python objects, such as a py_func or a dataset, is stored as one that can only be fed.

    `captured` names, by their ids, the eager variables that a function uses. They go in the reader's `input_map`.
    """
    graph_def, members = protos.GraphDef(), defaultdict[int, list[str]](list)
    for operation in graph.operations:
        members[id(operation.collector)].append(operation.name)
        node = graph_def.node.add(name=operation.name, op=operation.type)
        writer = _Writer(node, captured or {})
        try:
            record = writer.record(operation, members)
        except _NotStorable:
            node.ClearField("attr")
            record, writer.inputs = {"kind": "lost"}, {}
        node.input[:] = [*writer.inputs, *(f"^{each.name}" for each in operation.control_inputs)]
        record |= {"version": _VERSION, "inner": operation.collector is not graph.collectors[0]}
        record["outputs"] = [[x.shape.sizes, x.dtype.name] for x in operation.outputs]
        node.attr[RECORD].s = json.dumps(record).encode()
        if operation.type in ("Placeholder", "VariableV2") and operation.outputs[0].dtype.is_numeric:
            node.attr["dtype"].type = type_number(operation.outputs[0].dtype.numpy)
            node.attr["shape"].shape.CopyFrom(shape_proto(operation.outputs[0].shape.sizes))
    return graph_def


def frozen_node(node: Any, value: np.ndarray) -> Any:
    """A constant in place of a variable's node."""
    frozen = protos.NodeDef(name=node.name, op="Const")
    frozen.attr["value"].tensor.CopyFrom(tensor_proto(value))
    frozen.attr[RECORD].s = json.dumps(json.loads(node.attr[RECORD].s) | {"kind": "frozen"}).encode()
    return frozen


def lost_types(nodes: Sequence[Any]) -> list[str]:
    return sorted({node.op for node in nodes if json.loads(node.attr[RECORD].s)["kind"] == "lost"})


def is_ours(graph_def: Any) -> bool:
    return any(RECORD in node.attr for node in graph_def.node[:1])


@op("NotStored", result=lambda specs, node: specs or None, stateful=True, gradient=False)
def _lost(specs: Opaque, node: str) -> Any:
    raise UnsupportedError(f"The node {node} held Python objects, so it wasn't stored. Feed it, or build it in code.")


def _declared(key: str) -> Any:
    module = key.partition(":")[0]
    if key not in DECLARED_OPS and module.startswith(f"{tf.__name__}."):
        importlib.import_module(module)
    return DECLARED_OPS[key]


class Reader:
    """Adds the nodes to the default graph. `variables` has those that were made, which are in no collection yet."""

    def __init__(self, graph_def: Any, prefix: str, input_map: Mapping[str, Any]) -> None:
        self.variables: dict[str, Variable] = {}
        self._graph, self._prefix = get_default_graph(), prefix
        self._nodes = {node.name: node for node in graph_def.node}
        self._tensors = {name if ":" in name else f"{name}:0": x for name, x in input_map.items()}
        self._operations: dict[str, Any] = {}
        fed = [name for name, x in self._tensors.items() if not isinstance(x, Variable)]
        if unknown := [name for name in fed if name.partition(":")[0] not in self._nodes]:
            raise ValueError(f"Attempted to map inputs that were not found in graph_def: {unknown}")
        for node in graph_def.node:
            try:
                if not self._record(node)["inner"]:
                    self._add(node)
            except (LookupError, ImportError, json.JSONDecodeError) as error:
                raise DataError(f"The stored graph is damaged at the node {node.name}: {error!r}") from None

    def element(self, name: str) -> Any:
        found = (self._tensors if ":" in name else self._operations).get(name)
        if found is None:
            raise ValueError(f"Requested return element {name!r} not found in graph def")
        return found

    def _record(self, node: Any) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(node.attr[RECORD].s)
        if record["version"] > _VERSION:
            raise UnsupportedError("This graph was stored by a newer pangrad. Upgrade to read it.")
        return record

    def _decode(self, x: Any, node: Any) -> Any:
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

    def _add(self, node: Any) -> None:
        graph, record, name = self._graph, self._record(node), self._prefix + node.name
        specs = [tf.TensorSpec(*output) for output in record["outputs"]]
        controls = [self._operations[each[1:]] for each in node.input if each.startswith("^")]
        with graph.name_scope(None):
            graph.unique_name(name)
        with graph.control_dependencies(controls), graph.name_scope(f"{name}/"):
            self._make(node, record, specs, f"{name}/")
        operation = self._operations[node.name] = graph.get_operation_by_name(name)
        for place, (x, spec) in enumerate(zip(operation.outputs, specs, strict=True)):
            x.set_shape(spec.shape)
            self._tensors.setdefault(f"{node.name}:{place}", x)

    def _make(self, node: Any, record: dict[str, Any], specs: list[Any], name: str) -> None:
        kind, graph = record["kind"], self._graph
        if kind == "op":
            declared = _declared(record["op"])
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
            _gradients._add_node(ys, sources, seeds, fence, name)
        elif kind == "If":
            branches = _control_flow.Branch(graph), _control_flow.Branch(graph)
            results = [
                branch(self._block, block, (), node) for branch, block in zip(branches, record["blocks"], strict=True)
            ]
            _control_flow.join(self._decode(record["start"], node)[0], branches, results, name)
        elif kind == "While":
            test, body = record["blocks"]
            _control_flow.graph_loop(
                lambda state: self._block(test, state, node)[0],
                lambda state: self._block(body, state, node),
                self._decode(record["start"], node),
                [spec.shape for spec in specs],
                name,
            )
        else:
            _lost(specs, node.name, name=name)

    def _block(self, block: dict[str, Any], state: Sequence[Any], owner: Any) -> Any:
        """Build a branch, or a loop's test or body on its `state`."""
        for given, x in zip(block["given"], state, strict=True):
            self._tensors[given["tensor"]], self._operations[given["tensor"].partition(":")[0]] = x, x.op
        for name in block["nodes"]:
            if name not in self._operations:
                self._add(self._nodes[name])
        return self._decode(block["results"], owner)
