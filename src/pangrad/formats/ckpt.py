"""MindSpore's .ckpt files: one protocol buffer that lists named tensors, and perhaps a checksum after it."""

from __future__ import annotations

import io
import itertools
import math
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import IO, Any

import ml_dtypes  # noqa: F401  (gives NumPy the name bfloat16)
import numpy as np

from pangrad.core.errors import DataError, DTypeError, UnsupportedError
from pangrad.formats.files import File, blaming, name_of, reading, size_of, writing
from pangrad.formats.messages import Field, message_class, split_fields

__all__ = ["read_ckpt", "write_ckpt"]

_TYPE_NAMES = (
    *("Bool", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64"),
    *("Float16", "BFloat16", "Float32", "Float64"),
)
_TYPE_BY_DTYPE = {name.lower(): name for name in _TYPE_NAMES}
_CHECKSUM_MARK = b"crc_num"
_CHECKSUM_BYTES = 10
_SLICE_BYTES = 512 << 20  # a larger tensor is several values in a row, with the same name


@cache
def _checkpoint_class() -> Any:
    messages = {
        "Checkpoint": [Field(1, "value", "Value", "repeated")],
        "Value": [Field(1, "tag", "string", "required"), Field(2, "tensor", "Tensor"), Field(3, "maptensor", "bytes")],
        "Tensor": [
            Field(1, "dims", "int64", "repeated"),
            Field(2, "tensor_type", "string", "required"),
            Field(3, "tensor_content", "bytes", "required"),
        ],
    }
    return message_class("Checkpoint", messages)


def read_ckpt(source: File) -> dict[str, np.ndarray | str]:
    """Arrays and strings by name, in the file's order. A checksum is verified whenever there is one."""
    name = name_of(source)
    with reading(source) as file, blaming(name):
        slices_by_tag = itertools.groupby(_values(file, name), lambda value: value.tag)
        return {tag: _decode(list(slices), f"{name}: {tag!r}") for tag, slices in slices_by_tag}


def write_ckpt(target: File, values: Mapping[str, np.ndarray | str], *, checksum: bool = False) -> None:
    """A path is replaced atomically. MindSpore's early releases can't read a file with a checksum."""
    crc = 0
    with writing(target) as file:
        for tag, value in values.items():
            for part in _encode(tag, value):  # messages in a row read as one, whose lists are joined
                crc = zlib.crc32(part, crc)
                file.write(part)
        if checksum:
            file.write(_CHECKSUM_MARK + crc.to_bytes(_CHECKSUM_BYTES, "big"))


def _values(file: IO[bytes], name: str) -> Iterator[Any]:
    if not file.seekable():
        file = io.BytesIO(file.read())
    found = False
    for part in split_fields(file, _verified_end(file, name)):
        checkpoint = _checkpoint_class().FromString(part)
        if not checkpoint.IsInitialized():
            raise DataError(f"{name} is damaged, or is not a MindSpore checkpoint.")
        found |= bool(checkpoint.value)
        yield from checkpoint.value
    if not found:
        raise DataError(f"{name} is empty, or is not a MindSpore checkpoint.")


def _verified_end(file: IO[bytes], name: str) -> int:
    """Where the message ends."""
    start, size = file.tell(), size_of(file)
    end = file.seek(max(size - len(_CHECKSUM_MARK) - _CHECKSUM_BYTES, start))
    tail = file.read()
    file.seek(start)
    if not tail.startswith(_CHECKSUM_MARK):
        return size
    crc = 0
    while chunk := file.read(min(end - file.tell(), 1 << 20)):
        crc = zlib.crc32(chunk, crc)
    if crc != int.from_bytes(tail[-_CHECKSUM_BYTES:], "big"):
        raise DataError(f"{name} is damaged: its checksum doesn't match its content.")
    file.seek(start)
    return end


def _decode(slices: list[Any], where: str) -> np.ndarray | str:
    if slices[0].HasField("maptensor"):
        raise UnsupportedError(f"{where} is a MapParameter, which pangrad can't load.")
    type_name, shape = slices[0].tensor.tensor_type, tuple(slices[0].tensor.dims)
    content = bytearray().join(part.tensor.tensor_content for part in slices)
    if type_name == "str":
        return content.decode("utf-32-le").rstrip("\0")
    if type_name not in _TYPE_NAMES:
        raise UnsupportedError(f"{where} has the type {type_name!r}, which pangrad can't load.")
    dtype = np.dtype(type_name.lower())
    if shape == (0,) and content:  # how early releases mark a scalar
        shape = ()
    if len(content) != math.prod(shape) * dtype.itemsize:
        raise DataError(f"{where} is damaged: {len(content)} bytes don't make a {type_name} tensor of shape {shape}.")
    return np.frombuffer(content, dtype).reshape(shape)


def _encode(tag: str, value: np.ndarray | str) -> Iterator[bytes]:
    if isinstance(value, str):
        type_name, shape, array = "str", (0,), np.array(value, "<U")
    elif value.dtype.name in _TYPE_BY_DTYPE:
        type_name, shape, array = _TYPE_BY_DTYPE[value.dtype.name], value.shape, np.asarray(value, value.dtype.name)
    else:
        raise DTypeError(f"A .ckpt file can't hold {tag!r}, whose type is {value.dtype}.")
    content = array.ravel().view(np.uint8)
    for start in range(0, max(content.size, 1), _SLICE_BYTES):
        part = content[start : start + _SLICE_BYTES].tobytes()
        tensor = {"dims": shape, "tensor_type": type_name, "tensor_content": part}
        yield _checkpoint_class()(value=[{"tag": tag, "tensor": tensor}]).SerializeToString()
