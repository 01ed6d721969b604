"""Programs as protocol buffers: `__model__` and `.pdmodel`, of releases 1 and 2."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.formats.files import require
from pangrad.formats.paddle.records import Declared, Operation, ProgramRecord
from pangrad.formats.paddle.schema import ELEMENT_TYPES, TYPE_CODES, messages

_TENSOR, _FEED_LIST, _FETCH_LIST = 7, 9, 10  # kinds of variables
_SINGLE = {0: "i", 1: "f", 2: "s", 6: "b", 9: "l", 15: "float64"}  # the field for each type of attribute
_SEVERAL = {3: "ints", 4: "floats", 5: "strings", 7: "bools", 11: "longs", 12: "float64s"}
_VARIABLE, _VARIABLES, _SCALAR, _SCALARS = 13, 14, 16, 17
_WRITTEN: dict[type, tuple[int, int]] = {int: (0, 3), float: (1, 4), str: (2, 5), bool: (6, 7), np.int64: (9, 11)}


def decode(content: bytes) -> ProgramRecord:
    """The first block. Only operations of control flow refer to others."""
    block = messages()["Program"].FromString(content).blocks[0]
    program = ProgramRecord()
    for variable in block.vars:
        if variable.type.type == _TENSOR:
            tensor, levels = variable.type.lod_tensor.tensor, variable.type.lod_tensor.lod_level
            program.variables[require(variable.name, str)] = Declared(
                tuple(tensor.dims), ELEMENT_TYPES[tensor.data_type], levels, variable.persistable,
                variable.persistable and not variable.stop_gradient,
            )  # fmt: skip
    feeds, fetches = {}, {}
    for operation in map(_decoded, block.ops):
        if operation.kind == "feed":
            feeds[int(operation.attributes["col"])] = operation.outputs["Out"][0]
        elif operation.kind == "fetch":
            fetches[int(operation.attributes["col"])] = operation.inputs["X"][0]
        else:
            program.operations.append(operation)
    program.feeds, program.fetches = ([names[column] for column in sorted(names)] for names in (feeds, fetches))
    return program


def _decoded(message: Any) -> Operation:
    inputs, outputs = (
        {slot.parameter: [require(name, str) for name in slot.arguments] for slot in slots}
        for slots in (message.inputs, message.outputs)
    )
    attributes = {}
    for attribute in message.attrs:
        name, kind = attribute.name, attribute.type
        if kind in _SINGLE:
            attributes[name] = getattr(attribute, _SINGLE[kind])
        elif kind in _SEVERAL:
            attributes[name] = list(getattr(attribute, _SEVERAL[kind]))
        elif kind == _SCALAR:
            attributes[name] = _number(attribute.scalar)
        elif kind == _SCALARS:
            attributes[name] = list(map(_number, attribute.scalars))
        elif kind in (_VARIABLE, _VARIABLES):
            inputs[name] = [attribute.var_name] if kind == _VARIABLE else list(attribute.vars_name)
    return Operation(require(message.type, str), inputs, outputs, attributes)


def _number(scalar: Any) -> float:
    return {1: scalar.b, 2: scalar.i, 3: scalar.r}[scalar.type]


def encode(program: ProgramRecord) -> bytes:
    message = messages()["Program"](version={"version": 0})
    block = message.blocks.add(idx=0, parent_idx=-1)
    block.vars.add(name="feed", type={"type": _FEED_LIST}, persistable=True)
    block.vars.add(name="fetch", type={"type": _FETCH_LIST}, persistable=True)
    for name, variable in program.variables.items():
        tensor = {"data_type": TYPE_CODES[variable.dtype], "dims": variable.shape}
        block.vars.add(
            name=name,
            type={"type": _TENSOR, "lod_tensor": {"tensor": tensor, "lod_level": variable.lod_level}},
            persistable=variable.stored,
            is_parameter=variable.stored,
            stop_gradient=variable.stored and not variable.trainable,
        )
    feeds = [Operation("feed", {"X": ["feed"]}, {"Out": [x]}, {"col": n}) for n, x in enumerate(program.feeds)]
    fetches = [Operation("fetch", {"X": [x]}, {"Out": ["fetch"]}, {"col": n}) for n, x in enumerate(program.fetches)]
    for kind, inputs, outputs, attributes in (*feeds, *program.operations, *fetches):
        block.ops.add(
            type=kind,
            inputs=[{"parameter": slot, "arguments": names} for slot, names in inputs.items()],
            outputs=[{"parameter": slot, "arguments": names} for slot, names in outputs.items()],
            attrs=[{"name": name, **_attribute(value)} for name, value in attributes.items()],
        )
    return message.SerializeToString()


def _attribute(value: object) -> dict[str, object]:
    if isinstance(value, np.dtype):
        value = TYPE_CODES[value]
    if isinstance(value, list | tuple):
        kind = _WRITTEN[type(value[0]) if value else int][1]
        return {"type": kind, _SEVERAL[kind]: value}
    kind = _WRITTEN[type(value)][0]
    return {"type": kind, _SINGLE[kind]: value}
