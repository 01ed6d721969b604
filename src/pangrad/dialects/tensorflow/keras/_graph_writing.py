"""The trace of a model as a GraphDef of TensorFlow's own ops, for the ops that feed-forward models use."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tensors import shape_proto, tensor_proto

# Ops of one or two tensors, whose names here and in TensorFlow are the same.
_SAME = {
    "Abs", "Add", "AddV2", "Elu", "Exp", "Identity", "Log", "Maximum", "Minimum", "Mul", "Neg", "RealDiv", "Relu",
    "Relu6", "Rsqrt", "Selu", "Sigmoid", "Softplus", "Softsign", "Sqrt", "Square", "Sub", "Tanh",
}  # fmt: skip
_PRODUCER = 1645  # the version of TensorFlow 2.15's graphs


def _attribute(value: Any) -> Any:
    if isinstance(value, tf.DType):
        return protos.AttrValue(type=value.as_datatype_enum)
    if isinstance(value, str):
        return protos.AttrValue(s=value.encode())
    if isinstance(value, list):
        return protos.AttrValue(list={"i": value})
    if isinstance(value, tuple):
        return protos.AttrValue(shape=shape_proto(value))
    if isinstance(value, np.ndarray):
        return protos.AttrValue(tensor=tensor_proto(value))
    return protos.AttrValue(**{{bool: "b", int: "i", float: "f"}[type(value)]: value})


class _Writer:
    """A method that is named after the body of an op takes its arguments, and gives its node's name or else None."""

    def __init__(self, graph_def: Any) -> None:
        self.graph_def = graph_def
        self.names: dict[int, str] = {}
        self.result: Any = None  # of the op that is being written

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [self._name(x) for x in inputs]
        node = self.graph_def.node.add(name=f"{kind}_{len(self.graph_def.node)}", op=kind, input=names)
        typed = inputs and kind not in ("Cast", "GatherV2")
        for key, value in (({"T": self.result.dtype} if typed else {}) | attributes).items():
            node.attr[key].CopyFrom(_attribute(value))
        return str(node.name)

    def _name(self, x: Any) -> str:
        if isinstance(x, str | SymbolicTensor):
            return x if isinstance(x, str) else self.names[x.key]
        array = np.asarray(x, self.result.dtype.numpy if isinstance(x, int | float) else None)
        return self.node("Const", dtype=tf.as_dtype(array.dtype), value=array)

    def _biased(self, x: str, bias: Any) -> str:
        return x if bias is None else self.node("BiasAdd", x, bias)

    def affine(self, x: Any, kernel: Any, bias: Any) -> str:
        return self._biased(self.node("MatMul" if x.shape.rank == 2 else "BatchMatMulV2", x, kernel), bias)

    def convolve(self, x: Any, kernel: Any, bias: Any, last: bool, function: Any, window: Any) -> str | None:
        if function is not ops.conv or not last or x.shape.rank != 4 or window.get("groups", 1) != 1:
            return None
        steps = {key: [1, *window.get(key[:-1], (1, 1)), 1] for key in ("strides", "dilations")}
        return self._biased(
            self.node("Conv2D", x, kernel, padding=window.get("padding", "valid").upper(), **steps), bias
        )

    def _pool(self, kind: str, x: Any, size: Any, strides: Any, padding: str, data_format: Any) -> str | None:
        if data_format != "NHWC" or np.shape(size) != (2,) or np.shape(strides) != (2,):
            return None
        return self.node(kind, x, ksize=[1, *size, 1], strides=[1, *strides, 1], padding=padding)

    def max_pool(self, *arguments: Any) -> str | None:
        return self._pool("MaxPool", *arguments)

    def avg_pool(self, *arguments: Any) -> str | None:
        return self._pool("AvgPool", *arguments)

    def rescale(self, x: Any, mean: Any, variance: Any, axis: int, eps: float, scale: Any, shift: Any) -> str | None:
        if axis != x.shape.rank - 1:
            return None
        factor = np.asarray(1 if scale is None else scale) / np.sqrt(np.asarray(variance) + eps)
        offset = np.asarray(0 if shift is None else shift) - np.asarray(mean) * factor
        return self.node("AddV2", self.node("Mul", x, factor.astype(x.dtype.numpy)), offset.astype(x.dtype.numpy))

    def reshape(self, x: Any, _: Any) -> str | None:
        sizes = [-1 if size is None else size for size in self.result.shape.sizes]
        return self.node("Reshape", x, np.array(sizes, np.int32)) if sizes.count(-1) < 2 else None

    reshape_samples = expand_dims = squeeze = reshape

    def softmax(self, x: Any, axis: Any) -> str | None:
        return self.node("Softmax", x) if axis in (None, -1) else None

    def leaky_relu(self, x: Any, alpha: float) -> str:
        return self.node("LeakyRelu", x, alpha=float(alpha))

    def cast(self, x: Any, _: Any) -> str:
        return self.node("Cast", x, SrcT=x.dtype, DstT=self.result.dtype)

    def concat(self, values: Any, axis: int) -> str:
        return self.node("ConcatV2", *values, np.int32(axis), N=len(values))

    def pad(self, x: Any, paddings: Any, mode: str, value: Any) -> str | None:
        return self.node("Pad", x, np.array(paddings, np.int32)) if (mode, value) == ("CONSTANT", 0) else None

    def gather(self, table: Any, indices: Any, _: Any, axis: Any, batch_dims: int) -> str | None:
        types = {"Tparams": table.dtype, "Tindices": indices.dtype, "Taxis": tf.int32}
        return None if batch_dims else self.node("GatherV2", table, indices, np.int32(axis or 0), **types)

    def write(self, operation: Any) -> str | None:
        self.result = operation.outputs[0]
        if operation.type == "Placeholder":
            return self.node("Placeholder", dtype=self.result.dtype, shape=self.result.shape.sizes)
        if operation.call is None:
            return None
        declared, values = operation.call
        if operation.type == "Const":
            return self._name(values[0])
        if operation.type in _SAME:
            return self.node(operation.type, *values)
        if operation.type in ("Mean", "Max", "Sum"):
            axes = range(values[0].shape.rank) if values[1] is None else values[1]
            return self.node(operation.type, values[0], np.array(axes, np.int32), keep_dims=bool(values[2]))
        method = getattr(self, declared.body.__name__.lstrip("_"), None)
        return method and method(*values)


def write_graph(trace: Any, graph_def: Any) -> dict[int, str]:
    """Returns the name of the node of each tensor, by the tensor's key."""
    writer = _Writer(graph_def)
    graph_def.versions.producer = _PRODUCER
    for operation in trace.graph.operations:
        name = writer.write(operation) if len(operation.outputs) == 1 else None
        if name is None:
            raise UnsupportedError(f"pangrad can't write the op {operation.type} of {operation.name!r} to a graph.")
        writer.names[operation.outputs[0].key] = name
    return writer.names
