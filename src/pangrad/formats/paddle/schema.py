"""The messages of Paddle's `framework.proto` that programs and weights need."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.formats.messages import Field, message_classes

ELEMENT_TYPES = {
    0: np.dtype(bool), 1: np.dtype("int16"), 2: np.dtype("int32"), 3: np.dtype("int64"), 4: np.dtype("float16"),
    5: np.dtype("float32"), 6: np.dtype("float64"), 20: np.dtype("uint8"), 21: np.dtype("int8"), 22: dtypes.bfloat16,
    23: np.dtype("complex64"), 24: np.dtype("complex128"),
}  # fmt: skip
TYPE_CODES = {dtype: code for code, dtype in ELEMENT_TYPES.items()}

_MESSAGES = {
    "Program": [Field(1, "blocks", "Block", "repeated"), Field(4, "version", "Version")],
    "Version": [Field(1, "version", "int64")],
    "Block": [
        Field(1, "idx", "int32"), Field(2, "parent_idx", "int32"), Field(3, "vars", "Variable", "repeated"),
        Field(4, "ops", "Operation", "repeated"),
    ],
    "Variable": [
        Field(1, "name", "string"), Field(2, "type", "Type"), Field(3, "persistable", "bool"),
        Field(4, "need_check_feed", "bool"), Field(5, "is_parameter", "bool"), Field(6, "stop_gradient", "bool"),
    ],
    "Type": [Field(1, "type", "int32"), Field(3, "lod_tensor", "Sequences")],
    "Sequences": [Field(1, "tensor", "Tensor"), Field(2, "lod_level", "int32")],
    "Tensor": [Field(1, "data_type", "int32"), Field(2, "dims", "int64", "repeated")],
    "Operation": [
        Field(1, "inputs", "Slot", "repeated"), Field(2, "outputs", "Slot", "repeated"), Field(3, "type", "string"),
        Field(4, "attrs", "Attribute", "repeated"),
    ],
    "Slot": [Field(1, "parameter", "string"), Field(2, "arguments", "string", "repeated")],
    "Attribute": [
        Field(1, "name", "string"), Field(2, "type", "int32"), Field(3, "i", "int32"), Field(4, "f", "float"),
        Field(5, "s", "string"), Field(6, "ints", "int32", "repeated"), Field(7, "floats", "float", "repeated"),
        Field(8, "strings", "string", "repeated"), Field(10, "b", "bool"), Field(11, "bools", "bool", "repeated"),
        Field(13, "l", "int64"), Field(15, "longs", "int64", "repeated"), Field(16, "float64s", "double", "repeated"),
        Field(17, "var_name", "string"), Field(18, "vars_name", "string", "repeated"), Field(19, "float64", "double"),
        Field(20, "scalar", "Scalar"), Field(21, "scalars", "Scalar", "repeated"),
    ],
    "Scalar": [Field(1, "type", "int32"), Field(2, "b", "bool"), Field(3, "i", "int64"), Field(4, "r", "double")],
}  # fmt: skip


@functools.cache
def messages() -> dict[str, Any]:
    return message_classes("paddle", _MESSAGES)
