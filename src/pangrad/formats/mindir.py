"""MindSpore's MindIR files: a protocol buffer with one graph of primitives, and its weights."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  (gives NumPy the name bfloat16)
import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats.files import File, blaming, name_of, reading, writing
from pangrad.formats.messages import Field, message_class

__all__ = ["Form", "Node", "Program", "read_mindir", "write_mindir"]

_ELEMENTS = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 9: "bool", 10: "float16",
    11: "float64", 12: "uint32", 13: "uint64", 14: "complex64", 15: "complex128", 16: "bfloat16", 17: "float64",
}  # fmt: skip
_ELEMENT_CODES = {name: code for code, name in reversed(_ELEMENTS.items())}
# The other kinds of attribute. A monad only orders side effects.
_FLOAT, _INT64, _STRING, _BOOL, _DOUBLE, _TENSORS, _TUPLE, _LIST, _NONE = 1, 7, 8, 9, 11, 19, 20, 21, 25
_INTEGERS, _NOTHINGS = (2, 3, 4, 5, 6, 7, 12, 13), (23, 24, _NONE)
_PRIMITIVE, _PRIMITIVE_FUNCTION = 1, 2
_VERSION = 3
_LARGEST_FILE = (1 << 31) - 1


class Form(NamedTuple):
    """A tensor's shape and type. A size of -1 is free."""

    shape: tuple[int, ...]
    dtype: np.dtype


Forms = Form | list["Forms"]


class Node(NamedTuple):
    """A primitive on named values. One without `attributes` takes its settings as inputs, as most now do."""

    name: str
    op: str
    inputs: list[str]
    attributes: Mapping[str, object] | None
    form: Forms | None = None  # of the result; it is only written


@dataclass
class Program:
    inputs: dict[str, Form] = field(default_factory=dict)
    weights: dict[str, tuple[str, np.ndarray]] = field(default_factory=dict)  # each with its parameter's name
    constants: dict[str, Any] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    output: str = ""


@cache
def _model_class() -> Any:
    messages = {
        "Model": [
            Field(1, "ir_version", "string"), Field(2, "producer_name", "string"), Field(5, "model_version", "string"),
            Field(7, "graph", "Graph"), Field(8, "functions", "bytes", "repeated"), Field(10, "little_endian", "bool"),
            Field(12, "primitives", "Primitive", "repeated"), Field(13, "mind_ir_version", "int64"),
        ],
        "Graph": [
            Field(1, "node", "Node", "repeated"), Field(2, "name", "string"),
            Field(3, "parameter", "Tensor", "repeated"), Field(5, "input", "ValueInfo", "repeated"),
            Field(6, "output", "ValueInfo", "repeated"),
        ],
        "Node": [
            Field(1, "input", "string", "repeated"), Field(2, "output", "string", "repeated"),
            Field(3, "name", "string"), Field(4, "op_type", "string"), Field(5, "attribute", "Attribute", "repeated"),
            Field(7, "domain", "string"),
        ],
        "Primitive": [
            Field(1, "name", "string"), Field(2, "op_type", "string"), Field(3, "attribute", "Attribute", "repeated"),
            Field(5, "prim_type", "int32"),
        ],
        "ValueInfo": [Field(1, "name", "string"), Field(2, "tensor", "Tensor", "repeated")],
        "Attribute": [
            Field(1, "name", "string"), Field(2, "f", "float"), Field(3, "i", "int64"), Field(4, "d", "double"),
            Field(5, "s", "bytes"), Field(8, "floats", "float", "repeated"), Field(9, "doubles", "double", "repeated"),
            Field(10, "ints", "int64", "repeated"), Field(11, "strings", "bytes", "repeated"),
            Field(12, "tensors", "Tensor", "repeated"), Field(16, "type", "int32"),
            Field(17, "values", "Attribute", "repeated"),
        ],
        "Tensor": [
            Field(1, "dims", "int64", "repeated"), Field(2, "data_type", "int32"), Field(7, "name", "string"),
            Field(9, "raw_data", "bytes"), Field(12, "external_data", "bytes"), Field(13, "ref_key", "string"),
            Field(16, "compression_type", "int32"),
        ],
    }  # fmt: skip
    return message_class("Model", messages)


def read_mindir(source: File) -> Program:
    name = name_of(source)
    with reading(source) as file, blaming(name):
        model = _model_class().FromString(file.read())
        graph = model.graph
        if not graph.output:
            raise DataError(f"{name} is empty, encrypted, or not a MindIR file.")
        if model.functions or not model.mind_ir_version:
            what = "branches or loops" if model.functions else "the layout of MindSpore 1"
            raise UnsupportedError(f"{name} has {what}, which pangrad can't load.")
        if any(x.external_data or x.compression_type for x in graph.parameter):
            raise UnsupportedError(
                f"{name} has compressed weights, or keeps them in other files. pangrad loads neither."
            )
        program = Program(output=graph.output[0].name)
        program.inputs = {x.name: Form(tuple(x.tensor[0].dims), _dtype(x.tensor[0])) for x in graph.input}
        program.weights = {x.name: (x.ref_key or x.name.partition(":")[2], _array(x)) for x in graph.parameter}
        primitives = {f"REF::{primitive.name}": primitive for primitive in model.primitives}
        known = {*program.inputs, *program.weights}
        for node in graph.node:
            if not known.issuperset(node.input):
                raise ValueError(f"the node {node.name!r} uses a value that nothing gives")
            known.add(result := node.output[0])
            if node.op_type == "Constant":
                program.constants[result] = _value(node.attribute[0])
            else:
                primitive = primitives.get(node.op_type, node)
                attributes = {x.name: _value(x) for x in primitive.attribute if x.name != "shape"}
                program.nodes.append(Node(result, primitive.op_type, list(node.input), attributes))
        if program.output not in known:
            raise ValueError("nothing gives its output")
        return program


def _dtype(tensor: Any) -> np.dtype:
    return np.dtype(_ELEMENTS[tensor.data_type])


def _array(tensor: Any) -> np.ndarray:
    shape, dtype = tuple(tensor.dims), _dtype(tensor)
    if len(tensor.raw_data) != math.prod(shape) * dtype.itemsize or min(shape, default=0) < 0:
        raise ValueError(f"{len(tensor.raw_data)} bytes don't make a {dtype} tensor of shape {shape}")
    return np.frombuffer(tensor.raw_data, dtype).reshape(shape)


def _value(x: Any) -> Any:
    """A number lies in a field of its own, but within a tuple in a list of one."""
    if x.type in (_TUPLE, _LIST):
        return tuple(map(_value, x.values))
    if x.type in (*_INTEGERS, _BOOL):
        return (bool if x.type == _BOOL else int)(x.ints[0] if x.ints else x.i)
    if x.type in (_FLOAT, _DOUBLE):
        return (*x.floats, *x.doubles, x.f if x.type == _FLOAT else x.d)[0]
    if x.type == _STRING:
        return (x.strings[0] if x.strings else x.s).decode()
    if x.type == _TENSORS:
        return _array(x.tensors[0]) if x.tensors[0].HasField("raw_data") else _dtype(x.tensors[0])
    if x.type not in _NOTHINGS:
        raise ValueError(f"the value {x.name!r} is of the unknown kind {x.type}")
    return None


def write_mindir(target: File, program: Program) -> None:
    """A path is replaced atomically. MindSpore wants the graph's name and a colon before each value's."""
    if sum(array.nbytes for _, array in program.weights.values()) > _LARGEST_FILE:
        raise UnsupportedError("The weights take more than 2 GB, which is the most that one MindIR file holds.")
    model = _model_class()(
        ir_version="1.1", producer_name="pangrad", model_version="2.10.0", little_endian=True, mind_ir_version=_VERSION
    )
    graph = model.graph
    graph.name = "graph"

    def named(names: Iterable[str]) -> list[str]:
        return [f"graph:{name}" for name in names]

    for name, form in zip(named(program.inputs), program.inputs.values(), strict=True):
        graph.input.add(name=name, tensor=[_described(form)])
    for name, (key, array) in zip(named(program.weights), program.weights.values(), strict=True):
        graph.parameter.add(name=name, ref_key=key, **_stored(array))
    for name, value in zip(named(program.constants), program.constants.values(), strict=True):
        graph.node.add(name=name, output=[name], op_type="Constant", attribute=[{"name": "value", **_attribute(value)}])
    for number, node in enumerate(program.nodes):
        primitive = model.primitives.add(name=f"{node.op}:{number}", op_type=node.op)
        primitive.prim_type = _PRIMITIVE_FUNCTION if node.attributes is None else _PRIMITIVE
        for key, value in (node.attributes or {}).items():
            primitive.attribute.add(name=key, **_attribute(value))
        (name,) = named([node.name])
        entry = graph.node.add(name=name, output=[name], input=named(node.inputs), op_type=f"REF::{primitive.name}")
        entry.domain = f"Default/{node.op}-op{number}"
        if node.form is not None:
            entry.attribute.add(name="shape", **_abstract(node.form))
    graph.output.add(name=named([program.output])[0])
    with writing(target) as file:
        file.write(model.SerializeToString())


def _described(form: Form) -> dict[str, object]:
    return {"dims": form.shape, "data_type": _ELEMENT_CODES[form.dtype.name]}


def _stored(array: np.ndarray) -> dict[str, object]:
    return _described(Form(array.shape, array.dtype)) | {"raw_data": array.tobytes()}


def _abstract(form: Forms) -> dict[str, object]:
    if isinstance(form, Form):
        return {"type": _TENSORS, "tensors": [_described(form)]}
    return {"type": _TUPLE, "values": list(map(_abstract, form))}


def _attribute(value: Any, within_tuple: bool = False) -> dict[str, object]:
    if isinstance(value, tuple | list):
        return {"type": _TUPLE, "values": [_attribute(each, True) for each in value]}
    if isinstance(value, np.ndarray):
        return {"type": _TENSORS, "tensors": [_stored(value)]}
    if value is None:
        return {"type": _NONE}
    if isinstance(value, str):
        kind, alone, listed, value = _STRING, "s", "strings", value.encode()
    elif isinstance(value, float):
        kind, alone, listed = _FLOAT, "f", "floats"
    else:
        kind, alone, listed, value = _BOOL if isinstance(value, bool) else _INT64, "i", "ints", int(value)
    return {"type": kind, listed: [value]} if within_tuple else {"type": kind, alone: value}
