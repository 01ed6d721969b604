"""Tensors from bytes and from lines of CSV."""

from __future__ import annotations

import base64
import math
import re
import zlib
from collections.abc import Callable, Sequence

import numpy as np
from google.protobuf import json_format

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    Input,
    InputList,
    Int,
    Ints,
    Message,
    TensorLike,
    Text,
)
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import entered
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.strings._each import mapped, number_in, shaped
from pangrad.formats import files
from pangrad.formats.tensorflow import protos, tensors


def _raw_spec(text: Tensor, dtype: DTypeLike, _little_endian: bool, length: int | None) -> TensorSpec:
    return TensorSpec(text.shape.concatenate([length and length // dtypes.as_dtype(dtype).size]), dtype)


@op("DecodeRaw", result=_raw_spec)
def decode_raw(
    input_bytes: Text,
    out_type: DTypeLike,
    little_endian: bool = True,
    fixed_length: Int = None,
    name: str | None = None,
) -> Tensor:
    """The bytes of each string, cut or padded to `fixed_length` if that is given, as a row of numbers."""
    dtype, texts = dtypes.as_dtype(out_type), list(input_bytes.array.flat)
    if fixed_length is not None:
        texts = [text[:fixed_length].ljust(fixed_length, b"\0") for text in texts]
    if len(lengths := set(map(len, texts))) > 1 or any(length % dtype.size for length in lengths):
        raise InvalidArgumentError(f"decode_raw needs strings of one length, a multiple of {dtype.size}: {lengths}.")
    values = np.frombuffer(b"".join(texts), dtype.numpy.newbyteorder("<" if little_endian else ">"))
    return from_array(values.reshape(*input_bytes.array.shape, -1), dtype)


@op("SerializeTensor", result=lambda tensor: TensorSpec((), dtypes.string))
def serialize_tensor(tensor: Input, name: str | None = None) -> Tensor:
    """The tensor as the bytes of a TensorProto."""
    return from_array(tensors.tensor_proto(tensor._peek()).SerializeToString())


@op("ParseTensor", result=lambda serialized, out_type: TensorSpec(None, out_type))
def parse_tensor(serialized: Text, out_type: DTypeLike, name: str | None = None) -> Tensor:
    """The inverse of `serialize_tensor`."""
    with files.blaming("A serialized tensor"):
        tensor = from_array(tensors.array_of(protos.TensorProto.FromString(serialized.numpy())))
    if tensor.dtype != out_type:
        raise InvalidArgumentError(f"Type mismatch between parsed tensor ({tensor.dtype.name}) and {out_type!r}.")
    return tensor


def _fields(line: str, delimiter: str, quoted: bool) -> list[str]:
    """One record, by itself: a quote that is left open must not swallow the next."""
    if not (quoted and '"' in line):
        return line.rstrip("\r\n").split(delimiter) if line else []
    fields, place = [], 0
    field = re.compile(rf'(?:"((?:[^"]|"")*)"|(?!")(.*?))({re.escape(delimiter)}|[\r\n]*\Z)', re.DOTALL)
    while match := field.match(line, place):
        fields.append(match[2] if match[1] is None else match[1].replace('""', '"'))
        if match[3] != delimiter:
            return fields
        place = match.end()
    raise InvalidArgumentError(f"A quoted field must end with a quote before the delimiter or the end: {line!r:.200}")


@op("DecodeCSV", result=lambda records, defaults, *_: [TensorSpec(records.shape, x.dtype) for x in defaults])
def _decode_csv(
    records: Text,
    defaults: InputList,
    delimiter: str,
    quoted: bool,
    missing: str,
    columns: Sequence[int] | None,
    name: str | None = None,
) -> list[Tensor]:
    rows = [_fields(line.decode("latin-1"), delimiter, quoted) for line in records.array.flat]
    rows = rows if columns is None else [[row[place] for place in columns] for row in rows]
    for number, row in enumerate(rows):
        if len(row) != len(defaults):
            raise InvalidArgumentError(f"Expect {len(defaults)} fields but have {len(row)} in record {number}")

    def field(text: str, place: int) -> object:
        default = defaults[place]
        try:
            if text in ("", missing):
                return default._peek().item()
            return text.encode("latin-1") if default.dtype is dtypes.string else number_in(text, default.dtype)
        except ValueError:
            raise InvalidArgumentError(f"Field {place} must be a {default.dtype.name}, not {text!r}.") from None

    parsed = [np.array([field(row[place], place) for row in rows], x.dtype.numpy) for place, x in enumerate(defaults)]
    return [from_array(column.reshape(records.array.shape)) for column in parsed]


@public
def decode_csv(
    records: TensorLike, record_defaults: Sequence[TensorLike | dtypes.DType], field_delim: str = ",",
    use_quote_delim: bool = True, na_value: str = "", select_cols: Ints = None, name: str | None = None,
) -> list[Tensor]:  # fmt: skip
    """A tensor for each column of some lines. `record_defaults` gives their dtypes, and the values of empty fields."""
    defaults = [convert_to_tensor([], x) if isinstance(x, dtypes.DType) else x for x in record_defaults]
    return _decode_csv(records, defaults, field_delim, use_quote_delim, na_value, select_cols, name=name)


@public
def make_tensor_proto(
    values: TensorLike, dtype: DTypeLike | None = None, shape: Ints = None, verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Message:  # fmt: skip
    """A TensorProto with the values that `tf.constant` would have."""
    if isinstance(values, protos.TensorProto):
        return values
    with entered(None):
        array = convert_to_tensor(values, dtype)._peek()
    if shape is not None and tuple(shape) != array.shape:
        if (
            verify_shape
            or array.size > math.prod(shape)
            or (allow_broadcast and array.size not in (1, math.prod(shape)))
        ):
            raise TypeError(f"Expected values of shape {tuple(shape)}, but got {array.shape}.")
        array = np.pad(array.ravel(), (0, math.prod(shape) - array.size), "edge").reshape(shape)
    return tensors.tensor_proto(array)


@public
def make_ndarray(tensor: Message) -> np.ndarray:
    """The values of a TensorProto."""
    return np.array(tensors.array_of(tensor))


def _recoded(
    function: Callable[[bytes], bytes], texts: Text, errors: type[Exception] | tuple[type[Exception], ...], what: str
) -> Tensor:
    try:
        return mapped(function, dtypes.string, texts)
    except errors as error:
        raise InvalidArgumentError(f"The string is not {what}: {error}") from None


@op("EncodeBase64", result=shaped(dtypes.string), elementwise=True)
def encode_base64(input: Text, pad: bool = False, name: str | None = None) -> Tensor:
    """Each string in the base 64 that URLs use."""
    return mapped(lambda text: base64.urlsafe_b64encode(text).rstrip(b"" if pad else b"="), dtypes.string, input)


def _from_base64(text: bytes) -> bytes:
    if b"+" in text or b"/" in text:
        raise ValueError("it has + or /, in place of - and _")
    return base64.b64decode(text + b"=" * (-len(text) % 4), b"-_", validate=True)


@op("DecodeBase64", result=shaped(dtypes.string), elementwise=True)
def decode_base64(input: Text, name: str | None = None) -> Tensor:
    """The inverse of `encode_base64`."""
    return _recoded(_from_base64, input, ValueError, "in base 64")


@op("DecodeCompressed", result=shaped(dtypes.string), elementwise=True)
def decode_compressed(bytes: Text, compression_type: str = "", name: str | None = None) -> Tensor:
    """Each string unpacked, as "ZLIB" or "GZIP" data."""
    if compression_type not in ("", "ZLIB", "GZIP"):
        raise InvalidArgumentError(f"Only ZLIB, GZIP or NONE are supported compressions, not {compression_type!r}.")
    bits = zlib.MAX_WBITS + 16 * (compression_type == "GZIP")
    return _recoded(
        lambda text: zlib.decompress(text, bits) if compression_type else text, bytes, zlib.error, "compressed"
    )


def _unpacked(example: Message) -> bytes:
    """As TensorFlow writes it from JSON: each number of a list as a field of its own."""

    def field(number: int, payload: bytes) -> bytes:
        return bytes([number << 3 | 2]) + protos.BytesList(value=[payload]).SerializeToString()[1:]

    def feature(message: Message) -> bytes:
        for kind, values in message.ListFields():
            packed = [type(values)(value=[x]).SerializeToString() for x in values.value]
            tag = {"float_list": b"\x0d", "int64_list": b"\x08"}.get(kind.name)
            return field(kind.number, b"".join(tag + x[2:] if tag else x for x in packed))
        return b""

    entries = sorted(example.features.feature.items())
    return field(1, b"".join(field(1, field(1, key.encode()) + field(2, feature(x))) for key, x in entries))


@op("DecodeJSONExample", result=shaped(dtypes.string))
def decode_json_example(json_examples: Text, name: str | None = None) -> Tensor:
    """Each `tf.train.Example` in its binary form, from its JSON."""

    def binary(text: bytes) -> bytes:
        return _unpacked(json_format.Parse(text, protos.Example()))

    return _recoded(binary, json_examples, json_format.ParseError, "an Example in JSON")
