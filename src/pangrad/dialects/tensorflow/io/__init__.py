"""`tf.io`: files, records and their parsing."""

from __future__ import annotations

import os
import re
from typing import Any

import numpy as np

from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import Input, InputList, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import as_bytes, from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.io import gfile
from pangrad.dialects.tensorflow.strings import number_in as _number_in
from pangrad.formats import files as _files
from pangrad.formats import records as _records
from pangrad.formats.tensorflow import protos as _protos
from pangrad.formats.tensorflow import tensors as _tensors

lazy(
    __name__,
    {
        "._examples": [
            "FixedLenFeature",
            "FixedLenSequenceFeature",
            "VarLenFeature",
            "parse_example",
            "parse_single_example",
        ],
        "..image._codecs": ["decode_bmp", "decode_image", "decode_jpeg", "decode_png", "encode_jpeg", "encode_png"],
    },
)
_TEXT = TensorSpec((), dtypes.string)


@op("ReadFile", result=lambda filename: _TEXT)
def read_file(filename: Input, name: str | None = None) -> Any:
    with gfile.open_binary(filename.numpy(), "rb") as file:
        return from_array(file.read())


@op("WriteFile", result=lambda *_: None, stateful=True)
def write_file(filename: Input, contents: Input, name: str | None = None) -> None:
    path = os.fsdecode(filename.numpy())
    gfile.makedirs(os.path.dirname(path) or ".")
    with _files.writing(path) as file:
        file.write(contents.numpy())


@op("MatchingFiles", result=lambda pattern: TensorSpec([None], dtypes.string))
def matching_files(pattern: Input, name: str | None = None) -> Any:
    return from_array(np.array(gfile.glob(list(pattern.array.flat)), object))


class TFRecordOptions:
    def __init__(self, compression_type: str | None = None) -> None:
        self.compression_type = compression_type


class TFRecordWriter:
    """Records are appended as they come, so that a program that is stopped keeps what it has flushed."""

    def __init__(self, path: Any, options: Any = None) -> None:
        self._file = gfile.open_binary(path, "wb", getattr(options, "compression_type", options))
        self.flush, self.close = self._file.flush, self._file.close

    def write(self, record: Any) -> None:
        self._file.write(_records.frame(as_bytes(record)))

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@op("DecodeRaw", result=lambda text, dtype, *_: TensorSpec(text.shape.concatenate([None]), dtype))
def decode_raw(input_bytes: Input, out_type: Any, little_endian: bool = True, name: str | None = None) -> Any:
    dtype, texts = dtypes.as_dtype(out_type), list(input_bytes.array.flat)
    if len(lengths := set(map(len, texts))) > 1 or any(length % dtype.size for length in lengths):
        raise InvalidArgumentError(f"decode_raw needs strings of one length, a multiple of {dtype.size}: {lengths}.")
    values = np.frombuffer(b"".join(texts), dtype.numpy.newbyteorder("<" if little_endian else ">"))
    return from_array(values.reshape(*input_bytes.array.shape, -1), dtype)


@op("SerializeTensor", result=lambda tensor: _TEXT)
def serialize_tensor(tensor: Input, name: str | None = None) -> Any:
    return from_array(_tensors.tensor_proto(tensor._peek()).SerializeToString())


@op("ParseTensor", result=lambda serialized, out_type: TensorSpec(None, out_type))
def parse_tensor(serialized: Input, out_type: Any, name: str | None = None) -> Any:
    with _files.blaming("A serialized tensor"):
        tensor = from_array(_tensors.array_of(_protos.TensorProto.FromString(serialized.numpy())))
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
    records: Input,
    defaults: InputList,
    delimiter: str,
    quoted: bool,
    missing: str,
    columns: Any,
    name: str | None = None,
) -> Any:
    rows = [_fields(line.decode("latin-1"), delimiter, quoted) for line in records.array.flat]
    rows = rows if columns is None else [[row[place] for place in columns] for row in rows]
    for number, row in enumerate(rows):
        if len(row) != len(defaults):
            raise InvalidArgumentError(f"Expect {len(defaults)} fields but have {len(row)} in record {number}")

    def field(text: str, place: int) -> Any:
        default = defaults[place]
        try:
            if text in ("", missing):
                return default._peek().item()
            return text.encode("latin-1") if default.dtype is dtypes.string else _number_in(text, default.dtype)
        except ValueError:
            raise InvalidArgumentError(f"Field {place} must be a {default.dtype.name}, not {text!r}.") from None

    parsed = [np.array([field(row[place], place) for row in rows], x.dtype.numpy) for place, x in enumerate(defaults)]
    return [from_array(column.reshape(records.array.shape)) for column in parsed]


def decode_csv(
    records: Any, record_defaults: Any, field_delim: str = ",", use_quote_delim: bool = True, na_value: str = "",
    select_cols: Any = None, name: str | None = None,
) -> Any:  # fmt: skip
    defaults = [convert_to_tensor([], x) if isinstance(x, dtypes.DType) else x for x in record_defaults]
    return _decode_csv(records, defaults, field_delim, use_quote_delim, na_value, select_cols, name=name)
