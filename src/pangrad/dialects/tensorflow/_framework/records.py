"""A graph built here as a GraphDef. `_graphdef/stored.py` reads it back.

Ops here are coarser than TensorFlow's, so each node keeps a record in the attribute `RECORD`: JSON that names the
dialect's op by its key, and gives its arguments.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow._framework.basics import is_tensor
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.dtypes import DType, as_dtype
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, StringTensor
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.abilities import RECORD
from pangrad.formats.tensorflow.tensors import shape_proto, tensor_proto, type_number
from pangrad.nn import init

VERSION = 2


FUNCTIONS = {x.__name__: x for x in (ops.conv, ops.conv_transpose, init.variance_scaling_, init.orthogonal_)}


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
        if is_variable(x) and x._graph is not None:
            return {"variable": self._uses(x._name)}
        if isinstance(x, EagerTensor | StringTensor | np.ndarray | np.generic | bytes):
            key = f"value_{len(self.node.attr)}" if "value" in self.node.attr else "value"
            self.node.attr[key].tensor.CopyFrom(
                tensor_proto(x._peek() if isinstance(x, EagerTensor | StringTensor) else x)
            )
            return {"constant" if is_tensor(x) else "array": key}
        if isinstance(x, DType | np.dtype):
            return {"dtype": as_dtype(x).name}
        if isinstance(x, TensorShape):
            return {"shape": x.sizes}
        if isinstance(x, TensorSpec):
            return {"spec": [x.shape.sizes, x.dtype.name]}
        if isinstance(x, slice):
            return {"slice": self.encode([x.start, x.stop, x.step])}
        if x is Ellipsis:
            return {"ellipsis": None}
        if callable(x) and x in FUNCTIONS.values():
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
        record |= {"version": VERSION, "inner": operation.collector is not graph.collectors[0]}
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
