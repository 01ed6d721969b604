"""TensorFlow's type numbers, shapes and `TensorProto`, to and from NumPy."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import ml_dtypes  # noqa: F401  (gives NumPy the names bfloat16 and float8_*)
import numpy as np

from pangrad.core.errors import DataError, DTypeError, UnsupportedError
from pangrad.formats.files import blaming
from pangrad.formats.messages import read_varints
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.data_schema import ENUMS

if TYPE_CHECKING:
    from pangrad.core.shapes import PartialShape

__all__ = ["array_of", "dtype_of", "shape_of", "shape_proto", "stored_form", "tensor_proto", "type_name", "type_number"]

MAX_FILLED_BYTES = 2 << 30  # a constant may give one value for all its elements; a whole message has this limit too
_REFERENCE = 100  # added to the number of a variable's type in TensorFlow 1 graphs
_NUMBERS = ENUMS["DataType"]
_NAMES = {number: name for name, number in _NUMBERS.items()}

# NumPy's name for each type, and the field that lists its values.
_TYPES = {
    "DT_BOOL": ("bool", "bool_val"),
    "DT_INT8": ("int8", "int_val"),
    "DT_INT16": ("int16", "int_val"),
    "DT_INT32": ("int32", "int_val"),
    "DT_INT64": ("int64", "int64_val"),
    "DT_UINT8": ("uint8", "int_val"),
    "DT_UINT16": ("uint16", "int_val"),
    "DT_UINT32": ("uint32", "uint32_val"),
    "DT_UINT64": ("uint64", "uint64_val"),
    "DT_FLOAT8_E5M2": ("float8_e5m2", "float8_val"),
    "DT_FLOAT8_E4M3FN": ("float8_e4m3fn", "float8_val"),
    "DT_HALF": ("float16", "half_val"),
    "DT_BFLOAT16": ("bfloat16", "half_val"),
    "DT_FLOAT": ("float32", "float_val"),
    "DT_DOUBLE": ("float64", "double_val"),
    "DT_COMPLEX64": ("complex64", "scomplex_val"),
    "DT_COMPLEX128": ("complex128", "dcomplex_val"),
    "DT_STRING": ("object", "string_val"),
}
_NUMBER_BY_DTYPE = {np.dtype(dtype): _NUMBERS[name] for name, (dtype, _) in _TYPES.items()}
_FIELD_BY_DTYPE = {np.dtype(dtype): field for dtype, field in _TYPES.values()}
# These fields list bit patterns, or real and imaginary parts in turn.
_LISTED_AS = {"float8_val": "uint8", "half_val": "uint16", "scomplex_val": "float32", "dcomplex_val": "float64"}


def type_name(number: int) -> str:
    """Such as "DT_FLOAT"."""
    return _NAMES.get(number % _REFERENCE, f"number {number}")


def dtype_of(number: int, where: str = "A tensor") -> np.dtype:
    if type_name(number) not in _TYPES:
        raise UnsupportedError(f"{where} has the type {type_name(number)}, which pangrad can't load.")
    return np.dtype(_TYPES[type_name(number)][0])


def type_number(dtype: np.dtype, where: str = "a tensor") -> int:
    if dtype not in _NUMBER_BY_DTYPE:
        raise DTypeError(f"TensorFlow's files can't hold {where}, whose type is {dtype}.")
    return _NUMBER_BY_DTYPE[dtype]


def shape_of(proto: Any) -> PartialShape | None:
    """A tuple with None for each unknown size, or None if the rank is unknown."""
    return None if proto.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in proto.dim)


def known_shape(proto: Any, where: str) -> tuple[int, ...]:
    shape = shape_of(proto)
    if shape is None or None in shape:
        raise DataError(f"{where} is damaged: it has values, but the unknown shape {shape}.")
    return shape


def shape_proto(shape: Sequence[int | None] | None) -> Any:
    if shape is None:
        return protos.TensorShapeProto(unknown_rank=True)
    return protos.TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in shape])


def stored_form(value: object) -> np.ndarray:
    """A row-major array in native byte order, with text as UTF-8 `bytes`."""
    array = np.asarray(value, object if isinstance(value, bytes | str) else None)  # "S" would drop trailing zeros
    if array.dtype.kind not in "OSU":
        return np.asarray(array, None if array.dtype.isnative else array.dtype.newbyteorder("="), order="C")
    items = [item.encode() if isinstance(item, str) else item for item in array.ravel().tolist()]
    if strangers := {type(item).__name__ for item in items if not isinstance(item, bytes)}:
        raise DTypeError(f"A tensor of strings holds bytes or str, not {', '.join(sorted(strangers))}.")
    return np.array(items, object).reshape(array.shape)


def tensor_proto(value: object) -> Any:
    array = stored_form(value)
    values = {"string_val": array.flat} if array.dtype == object else {"tensor_content": array.tobytes()}
    return protos.TensorProto(dtype=type_number(array.dtype), tensor_shape=shape_proto(array.shape), **values)


def array_of(proto: Any, where: str = "A TensorProto") -> np.ndarray:
    """A fresh array. As in TensorFlow, a short list of values is filled up with its last one, or with zeros."""
    dtype, shape = dtype_of(proto.dtype, where), known_shape(proto.tensor_shape, where)
    count = math.prod(shape)
    if count * dtype.itemsize > MAX_FILLED_BYTES:
        raise DataError(f"{where} has the shape {shape}, past the limit of {MAX_FILLED_BYTES} bytes for a constant.")
    with blaming(where):
        content = proto.tensor_content
        if content and dtype.kind == "O":
            return _packed_strings(content, count).reshape(shape)
        return (np.frombuffer(content, dtype).copy() if content else _listed(proto, dtype, count)).reshape(shape)


def _packed_strings(content: bytes, count: int) -> np.ndarray:
    """All the lengths, and then all the bytes."""
    lengths, start = read_varints(content, 0, count)
    ends = list(itertools.accumulate(lengths, initial=start))
    if ends[-1] != len(content):
        raise ValueError("the strings' lengths don't add up")
    return np.array([content[first:last] for first, last in itertools.pairwise(ends)], object)


def _listed(proto: Any, dtype: np.dtype, count: int) -> np.ndarray:
    field = _FIELD_BY_DTYPE[dtype]
    values = np.array(list(getattr(proto, field)), _LISTED_AS.get(field, dtype)).view(dtype)
    if values.size > count:
        raise ValueError(f"it has {values.size} values for {count} elements")
    array = np.empty(count, dtype)
    array[: values.size] = values
    array[values.size :] = values[-1] if values.size else b"" if dtype.hasobject else 0
    return array
