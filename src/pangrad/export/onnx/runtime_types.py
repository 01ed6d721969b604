"""ONNX allows operators more element types than ONNX Runtime has kernels for. Those get a wider type, or an error."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import onnx
from onnx import TensorProto, helper

from pangrad.core.errors import UnsupportedError

_USUAL = {TensorProto.FLOAT, TensorProto.INT64, TensorProto.INT32}
_ONLY_MOVE = {"Cast", "Identity", "Shape", "Reshape", "Transpose", "Squeeze", "Unsqueeze", "Gather", "Slice", "Concat"}
_SUMS = {"CumSum", "ReduceSum", "ReduceProd", "MatMul", "Where", "Pad"}  # whose bits don't depend on the sign's meaning
_CHOICES = {"ArgMax", "ArgMin", "Max", "Min", "ReduceMax", "ReduceMin", "TopK"}
_SHORT_INTEGERS = (TensorProto.INT8, TensorProto.UINT8, TensorProto.INT16, TensorProto.UINT16)
_WIDER: dict[int, dict[str, int]] = {
    **{narrow: dict.fromkeys((*_SUMS, *_CHOICES, "Pow"), TensorProto.INT32) for narrow in _SHORT_INTEGERS},
    TensorProto.UINT32: dict.fromkeys((*_SUMS, "Pow"), TensorProto.INT64) | dict.fromkeys(_CHOICES, TensorProto.DOUBLE),
    TensorProto.UINT64: dict.fromkeys(_SUMS, TensorProto.INT64),
    TensorProto.FLOAT16: {"ScatterND": TensorProto.FLOAT},
    TensorProto.BOOL: {"ScatterND": TensorProto.INT32},
}
_NOT_IN_FLOAT64 = {
    *("Conv", "ConvTranspose", "AveragePool", "GlobalAveragePool", "GlobalMaxPool", "LSTM", "Resize", "Softplus"),
    *("Erf", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"),
}


def use_runtimes_types(model: onnx.ModelProto) -> None:
    graph = model.graph
    casts = {node.attribute[0].i for node in graph.node if node.op_type == "Cast"}
    if {*casts, *_types_in(graph).values()} <= _USUAL:
        return
    types = _types_in(onnx.shape_inference.infer_shapes(model).graph)
    nodes = [new for node in graph.node for new in _widened(node, types)]
    graph.ClearField("node")
    graph.node.extend(nodes)


def _types_in(graph: onnx.GraphProto) -> dict[str, int]:
    types = {x.name: x.type.tensor_type.elem_type for x in (*graph.input, *graph.value_info, *graph.output)}
    return types | {x.name: x.data_type for x in graph.initializer}


def _widened(node: onnx.NodeProto, types: Mapping[str, int]) -> Iterator[onnx.NodeProto]:
    kind, narrow = node.op_type, types.get(node.input[node.op_type == "Where"], TensorProto.UNDEFINED)
    if narrow == TensorProto.DOUBLE and kind in _NOT_IN_FLOAT64:
        raise UnsupportedError(f"ONNX Runtime has no {kind} in float64. Convert the model to float32.")
    is_bfloat16 = narrow == TensorProto.BFLOAT16 and kind not in _ONLY_MOVE
    wide = TensorProto.FLOAT if is_bfloat16 else _WIDER.get(narrow, {}).get(kind)
    if wide is None:
        yield node
        return

    inputs = [f"{node.name}/in{place}" if types.get(x) == narrow else x for place, x in enumerate(node.input)]
    outputs = [f"{node.name}/out{place}" if types.get(x) == narrow else x for place, x in enumerate(node.output)]
    middle = helper.make_node(kind, inputs, outputs, node.name)
    middle.attribute.extend(node.attribute)
    yield from (_cast(old, new, wide) for old, new in zip(node.input, inputs, strict=True) if old != new)
    yield middle
    yield from (_cast(new, old, narrow) for old, new in zip(node.output, outputs, strict=True) if old != new)


def _cast(source: str, result: str, to: int) -> onnx.NodeProto:
    return helper.make_node("Cast", [source], [result], f"{result}_cast", to=to)
