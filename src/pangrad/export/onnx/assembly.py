"""From the traces of one model to a checked ONNX model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import pangrad
from pangrad.core.errors import UnsupportedError
from pangrad.export.onnx.runtime_types import use_runtimes_types
from pangrad.export.portable.graph import Graph, Operation, Wire
from pangrad.export.portable.sampling import Samples
from pangrad.export.portable.translation import translate

_LARGEST_FILE = onnx.checker.MAXIMUM_PROTOBUF


def require_opset(opset: int, oldest: int) -> None:
    if not oldest <= opset <= (newest := onnx.defs.onnx_opset_version()):
        raise UnsupportedError(f"pangrad writes the opsets {oldest} to {newest}, not {opset}.")


def assemble(samples: Samples, output_names: Sequence[str], opset: int, metadata: Mapping[str, str]) -> onnx.ModelProto:
    graph = Graph(opset, lambda kind: onnx.defs.has(kind, opset), for_runtimes=True)
    inputs, outputs, operations, constants = translate(samples, output_names, graph)
    if sum(array.nbytes for array in constants.values()) > _LARGEST_FILE:
        raise UnsupportedError("The weights take more than 2 GB, which is the most that one ONNX file holds.")
    labels = {inputs[name].column(axis): label for name, axes in samples.inputs.items() for axis, label in axes.items()}
    takes = [_describe(name, wire, labels) for name, wire in inputs.items()]
    gives = [_describe(name, wire, labels) for name, wire in outputs.items()]
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    opsets = [helper.make_opsetid("", opset)]
    model = helper.make_model(
        helper.make_graph(list(map(_node, operations)), "model", takes, gives, tensors),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="pangrad",
        producer_version=pangrad.__version__,
    )
    helper.set_model_props(model, dict(metadata))
    try:
        use_runtimes_types(model)
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise UnsupportedError(f"Opset {opset} of ONNX can't express this model: {str(error).strip()}") from None
    return model


def evaluate(model: onnx.ModelProto, arrays: Sequence[np.ndarray]) -> Any:
    return ReferenceEvaluator(model).run(None, dict(zip((x.name for x in model.graph.input), arrays, strict=True)))


def _node(operation: Operation) -> onnx.NodeProto:
    kind, inputs, outputs, attributes = operation
    attributes = {
        name: helper.np_dtype_to_tensor_dtype(x) if isinstance(x, np.dtype) else x for name, x in attributes.items()
    }
    return helper.make_node(kind, inputs, outputs, f"{outputs[0]}_node", **attributes)


def _describe(name: str, wire: Wire, labels: Mapping[tuple[int, ...], str]) -> onnx.ValueInfoProto:
    columns = [wire.column(axis) for axis in range(wire.rank)]
    shape = [column[0] if len(set(column)) == 1 else labels.get(column) for column in columns]
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(wire.dtype), shape)
