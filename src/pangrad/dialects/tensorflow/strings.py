"""`tf.strings`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import as_bytes, elementwise_objects, from_array
from pangrad.dialects.tensorflow._ops import regexes
from pangrad.dialects.tensorflow._ops.arrays import reshape
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.ragged import RaggedTensor

__all__ = [
    "as_string", "bytes_split", "join", "length", "lower", "reduce_join", "regex_full_match", "regex_replace", "split",
    "strip", "substr", "to_number", "unicode_split", "upper",
]  # fmt: skip


@op("StringMap", result=lambda input, function, dtype: TensorSpec(input.shape, dtype), gradient=False)
def _each(input: Input, function: Opaque, dtype: Any) -> Any:
    return from_array(elementwise_objects(function, input._peek()).astype(dtype.numpy), dtype)


def _mapped(input: Any, function: Callable[[Any], Any], dtype: Any = dtypes.string) -> Any:
    return (
        _each(input, function, dtype)
        if not isinstance(input, RaggedTensor)
        else input.with_flat_values(_each(input.flat_values, function, dtype))
    )


def lower(input: Any, encoding: str = "", name: Any = None) -> Any:
    return _mapped(input, lambda text: text.decode(encoding).lower() if encoding else text.lower())


def upper(input: Any, encoding: str = "", name: Any = None) -> Any:
    return _mapped(input, lambda text: text.decode(encoding).upper() if encoding else text.upper())


def strip(input: Any, name: Any = None) -> Any:
    return _mapped(input, bytes.strip)


@op(
    "StringFunction", result=lambda inputs, function, dtype: TensorSpec(_broadcast_shape(inputs), dtype), gradient=False
)
def _of_each(inputs: InputList, function: Opaque, dtype: Any) -> Any:
    return from_array(elementwise_objects(function, *(x._peek() for x in inputs)).astype(dtype.numpy), dtype)


def _broadcast_shape(inputs: list[Any]) -> Any:
    shapes = [x.shape.sizes for x in inputs]
    return None if None in shapes else broadcast_shapes(*shapes)


def _with_settings(input: Any, settings: list[Any], function: Callable[..., Any], dtype: Any = dtypes.string) -> Any:
    """`function` of each string and of the `settings`, which may be tensors."""
    if isinstance(input, RaggedTensor):
        return input.with_flat_values(_with_settings(input.flat_values, settings, function, dtype))
    return _of_each([input, *settings], function, dtype)


def _units(unit: str) -> Callable[[bytes], Any]:
    """A function that gives a string's bytes, or its characters. What isn't UTF-8 counts byte by byte."""
    if unit not in ("BYTE", "UTF8_CHAR"):
        raise InvalidArgumentError(f"The unit must be BYTE or UTF8_CHAR, not {unit!r}.")
    return bytes if unit == "BYTE" else lambda text: text.decode(errors="surrogateescape")


def length(input: Any, unit: str = "BYTE", name: Any = None) -> Any:
    units = _units(unit)
    return _mapped(input, lambda text: len(units(text)), dtypes.int32)


def _part(text: Any, start: int, count: int) -> bytes:
    if abs(start) > len(text):
        raise InvalidArgumentError(f"pos {start} is out of range for the string {text!r}.")
    part = text[start:][: None if count < 0 else count]
    return part if isinstance(part, bytes) else part.encode(errors="surrogateescape")


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: Any = None) -> Any:
    units = _units(unit)
    return _with_settings(input, [pos, len], lambda text, start, count: _part(units(text), start, count))


def regex_replace(input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: Any = None) -> Any:
    return _with_settings(input, [pattern, rewrite], lambda *texts: regexes.replaced(*texts, replace_global))


def regex_full_match(input: Any, pattern: Any, name: Any = None) -> Any:
    return _with_settings(input, [pattern], regexes.matches, dtypes.bool)


def number_in(text: str, dtype: dtypes.DType) -> Any:
    """Raises ValueError for an integer that doesn't fit, and for digits grouped as only Python allows."""
    number = int(text) if dtype.is_integer else float(text)
    if "_" in text or (dtype.is_integer and not dtype.min <= number <= dtype.max):
        raise ValueError(text)
    return number


def to_number(input: Any, out_type: Any = dtypes.float32, name: Any = None) -> Any:
    dtype = dtypes.as_dtype(out_type)

    def number(text: bytes) -> Any:
        try:
            return number_in(text.decode("latin-1"), dtype)
        except ValueError:
            raise InvalidArgumentError(f"Could not convert the string {text!r} to {dtype.name}.") from None

    return _mapped(input, number, dtype)


def as_string(input: Any, precision: int = -1, name: Any = None) -> Any:
    def text(value: Any) -> Any:
        if isinstance(value, float):
            return f"{value:.{6 if precision < 0 else precision}f}"
        return value if isinstance(value, bytes) else str(value).lower()

    return _mapped(input, text)


def _joined_spec(inputs: list[Any], separator: Any) -> Any:
    return next((x for x in inputs if x.shape.rank != 0), inputs[0])


@op("StringJoin", result=_joined_spec)
def join(inputs: InputList, separator: Any = "", name: str | None = None) -> Any:
    if len({x.array.shape for x in inputs} - {()}) > 1:
        raise InvalidArgumentError(f"Strings to join must be scalars or of one shape: {[x.shape for x in inputs]}.")
    return from_array(elementwise_objects(lambda *parts: as_bytes(separator).join(parts), *(x.array for x in inputs)))


def _reduced_spec(inputs: Any, axis: Any, separator: Any) -> TensorSpec:
    if axis is None or inputs.shape.rank is None:
        return TensorSpec(() if axis is None else None, dtypes.string)
    return TensorSpec(np.delete(np.array(inputs.shape.sizes, object), axis).tolist(), dtypes.string)


@op("ReduceJoin", result=_reduced_spec)
def _reduce_join(inputs: Input, axis: Any, separator: Any, name: str | None = None) -> Any:
    axes = range(inputs.array.ndim) if axis is None else np.atleast_1d(axis)[::-1].tolist()  # the first runs fastest
    rows = np.moveaxis(inputs.array, axes, range(-len(axes), 0))
    kept = rows.shape[: rows.ndim - len(axes)]
    rows = rows.reshape(*kept, math.prod(rows.shape[len(kept) :]))
    joined = [as_bytes(separator).join(rows[index]) for index in np.ndindex(rows.shape[:-1])]
    return from_array(np.array(joined, object).reshape(rows.shape[:-1]))


def reduce_join(inputs: Any, axis: Any = None, *, separator: Any = "", name: Any = None) -> Any:
    if isinstance(inputs, RaggedTensor) and inputs.shape.rank == 2 and axis in (1, -1):
        return convert_to_tensor([reduce_join(row, separator=separator) for row in inputs])
    return _reduce_join(inputs, axis, separator, name=name)


@op("StringSplit", result=lambda texts, _: (TensorSpec([None], dtypes.string), TensorSpec(texts.shape, dtypes.int64)))
def _pieces(texts: Input, function: Opaque) -> Any:
    rows = [function(text) for text in texts.array]
    return from_array(np.array([piece for row in rows for piece in row], object)), from_array(
        list(map(len, rows)), dtypes.int64
    )


def _split(input: Any, function: Callable[[bytes], Any]) -> Any:
    input = convert_to_tensor(input)
    values, lengths = _pieces(reshape(input, [1]) if input.shape.rank == 0 else input, function)
    return values if input.shape.rank == 0 else RaggedTensor.from_row_lengths(values, lengths)


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: Any = None) -> Any:
    return _split(input, lambda text: text.split(as_bytes(sep) if sep else None, maxsplit))


def bytes_split(input: Any, name: Any = None) -> Any:
    return _split(input, lambda text: [bytes([byte]) for byte in text])


def unicode_split(input: Any, input_encoding: str, errors: str = "replace", name: Any = None) -> Any:
    return _split(input, lambda text: [each.encode(input_encoding) for each in text.decode(input_encoding, errors)])
