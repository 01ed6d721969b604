"""`tf.strings`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Axes, DTypeLike, TensorLike, Text, TextList
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, as_bytes, elementwise_objects, from_array
from pangrad.dialects.tensorflow._ops import regexes
from pangrad.dialects.tensorflow._ops.arrays import expand_dims, reshape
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


@public
def lower(input: TensorLike, encoding: str = "", name: str | None = None) -> Tensor:
    """In lower case: only ASCII letters, unless the `encoding` is "utf-8"."""
    return _mapped(input, lambda text: text.decode(encoding).lower() if encoding else text.lower())


@public
def upper(input: TensorLike, encoding: str = "", name: str | None = None) -> Tensor:
    """In upper case: only ASCII letters, unless the `encoding` is "utf-8"."""
    return _mapped(input, lambda text: text.decode(encoding).upper() if encoding else text.upper())


@public
def strip(input: TensorLike, name: str | None = None) -> Tensor:
    """Without white space at either end."""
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


@public
def length(input: TensorLike, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The length of each string, in bytes or in characters."""
    units = _units(unit)
    return _mapped(input, lambda text: len(units(text)), dtypes.int32)


def _part(text: Any, start: int, count: int) -> bytes:
    if abs(start) > len(text):
        raise InvalidArgumentError(f"pos {start} is out of range for the string {text!r}.")
    part = text[start:][: None if count < 0 else count]
    return part if isinstance(part, bytes) else part.encode(errors="surrogateescape")


@public
def substr(input: TensorLike, pos: TensorLike, len: TensorLike, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The part of each string that starts at `pos` and has the length `len`, or less."""
    units = _units(unit)
    return _with_settings(input, [pos, len], lambda text, start, count: _part(units(text), start, count))


@public
def regex_replace(
    input: TensorLike, pattern: TensorLike, rewrite: TensorLike, replace_global: bool = True, name: str | None = None
) -> Tensor:
    """With each match of an RE2 `pattern`, or only the first, replaced by `rewrite`."""
    return _with_settings(
        input, [pattern, rewrite], lambda text, old, new: regexes.replaced(text, old, new, replace_global)
    )


@public
def regex_full_match(input: TensorLike, pattern: TensorLike, name: str | None = None) -> Tensor:
    """Whether an RE2 `pattern` matches the whole of each string."""
    return _with_settings(input, [pattern], regexes.matches, dtypes.bool)


def number_in(text: str, dtype: dtypes.DType) -> Any:
    """Raises ValueError for an integer that doesn't fit, and for digits grouped as only Python allows."""
    number = int(text) if dtype.is_integer else float(text)
    if "_" in text or (dtype.is_integer and not dtype.min <= number <= dtype.max):
        raise ValueError(text)
    return number


@public
def to_number(input: TensorLike, out_type: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    """The number that each string spells."""
    dtype = dtypes.as_dtype(out_type)

    def number(text: bytes) -> Any:
        try:
            return number_in(text.decode("latin-1"), dtype)
        except ValueError:
            raise InvalidArgumentError(f"Could not convert the string {text!r} to {dtype.name}.") from None

    return _mapped(input, number, dtype)


def _joined_spec(inputs: list[Any], _separator: str) -> Tensor:
    return next((x for x in inputs if x.shape.rank != 0), inputs[0])


@op("StringJoin", result=_joined_spec)
def join(inputs: TextList, separator: str = "", name: str | None = None) -> Tensor:
    """The strings at the same place of several tensors, joined."""
    if len({x.array.shape for x in inputs} - {()}) > 1:
        raise InvalidArgumentError(f"Strings to join must be scalars or of one shape: {[x.shape for x in inputs]}.")
    return from_array(elementwise_objects(lambda *parts: as_bytes(separator).join(parts), *(x.array for x in inputs)))


def _reduced_spec(inputs: Any, axis: Any, _separator: str) -> TensorSpec:
    if axis is None or inputs.shape.rank is None:
        return TensorSpec(() if axis is None else None, dtypes.string)
    return TensorSpec(np.delete(np.array(inputs.shape.sizes, object), axis).tolist(), dtypes.string)


@op("ReduceJoin", result=_reduced_spec)
def _reduce_join(inputs: Text, axis: Any, separator: Any, name: str | None = None) -> Any:
    axes = range(inputs.array.ndim) if axis is None else np.atleast_1d(axis)[::-1].tolist()  # the first runs fastest
    rows = np.moveaxis(inputs.array, axes, range(-len(axes), 0))
    kept = rows.shape[: rows.ndim - len(axes)]
    rows = rows.reshape(*kept, math.prod(rows.shape[len(kept) :]))
    joined = [as_bytes(separator).join(rows[index]) for index in np.ndindex(rows.shape[:-1])]
    return from_array(np.array(joined, object).reshape(rows.shape[:-1]))


@op("StringSplit", result=lambda texts, _: (TensorSpec([None], dtypes.string), TensorSpec(texts.shape, dtypes.int64)))
def _pieces(texts: Text, function: Opaque) -> Any:
    rows = [function(text) for text in texts.array]
    return from_array(np.array([piece for row in rows for piece in row], object)), from_array(
        list(map(len, rows)), dtypes.int64
    )


def _split(input: Any, function: Callable[[bytes], Any]) -> Any:
    input = convert_to_tensor(input)
    values, lengths = _pieces(reshape(input, [1]) if input.shape.rank == 0 else input, function)
    return values if input.shape.rank == 0 else RaggedTensor.from_row_lengths(values, lengths)


@public
def split(
    input: TensorLike, sep: str | bytes | None = None, maxsplit: int = -1, name: str | None = None
) -> Tensor | RaggedTensor:
    """The pieces of each string between `sep`, or between white space."""
    return _split(input, lambda text: text.split(as_bytes(sep) if sep else None, maxsplit))


@public
def bytes_split(input: TensorLike, name: str | None = None) -> Tensor | RaggedTensor:
    """The bytes of each string."""
    return _split(input, lambda text: [bytes([byte]) for byte in text])


@public
def unicode_split(
    input: TensorLike, input_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> Tensor | RaggedTensor:  # fmt: skip
    """The characters of each string. Bytes that are none are replaced, ignored or refused, as `errors` says."""

    def characters(text: bytes) -> list[bytes]:
        if errors != "replace":
            return [each.encode(input_encoding) for each in text.decode(input_encoding, errors)]
        parts = text.split("\ufffd".encode(input_encoding)) if replacement_char != 0xFFFD else [text]
        mended = (part.decode(input_encoding, errors).replace("\ufffd", chr(replacement_char)) for part in parts)
        return [each.encode(input_encoding) for each in "\ufffd".join(mended)]

    return _split(input, characters)


@public
def reduce_join(
    inputs: TensorLike, axis: Axes = None, keepdims: bool = False, separator: str | bytes = "", name: str | None = None
) -> Tensor:
    """The strings joined along `axis`, or all of them."""
    if isinstance(inputs, RaggedTensor) and inputs.shape.rank == 2 and axis in (1, -1):
        joined = convert_to_tensor([reduce_join(row, separator=separator) for row in inputs])
    else:
        joined = _reduce_join(inputs, axis, separator, name=name)
    if not keepdims:
        return joined
    rank = len((inputs if isinstance(inputs, RaggedTensor) else convert_to_tensor(inputs)).shape)
    for place in range(rank) if axis is None else sorted(np.atleast_1d(axis) % rank):
        joined = expand_dims(joined, place)
    return joined


@public
def as_string(
    input: TensorLike, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1,
    fill: str = "", name: str | None = None,
) -> Tensor:  # fmt: skip
    """Each element as text. Floats get `precision` digits, and numbers are padded to `width` with `fill` or spaces."""
    if (scientific and shortest) or fill not in ("", " ", "+", "-", "0", "#"):
        raise InvalidArgumentError(f"Can't write numbers with {scientific=}, {shortest=} and {fill=}.")
    start = f"%{fill}{width if width >= 0 else ''}"
    of_floats = f"{start}.{6 if precision < 0 else precision}{'e' if scientific else 'g' if shortest else 'f'}"

    def text(value: bytes | complex) -> bytes | str:
        if isinstance(value, bool | complex):
            return str(value).lower()
        return value if isinstance(value, bytes) else (of_floats if isinstance(value, float) else f"{start}d") % value

    return _mapped(input, text)
