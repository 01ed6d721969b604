"""Files of weights: one tensor after another, without names."""

from __future__ import annotations

import io
import math
import os
import struct
from collections.abc import Iterable
from typing import IO

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats.files import blaming, size_of
from pangrad.formats.paddle.schema import ELEMENT_TYPES, TYPE_CODES, messages

_START = struct.Struct("<IQ")  # a version, and how many levels of sequence offsets follow
_LEVEL = struct.Struct("<Q")  # the bytes of one level
_HEAD = struct.Struct("<Ii")  # a version, and the bytes of the description


def read_tensors(path: str | os.PathLike[str]) -> list[np.ndarray]:
    arrays = []
    with open(path, "rb") as file, blaming(os.fspath(path)):
        end = size_of(file)
        while file.tell() < end:
            arrays.append(_read_tensor(file, end, os.fspath(path)))
    return arrays


def _read_tensor(file: IO[bytes], end: int, name: str) -> np.ndarray:
    def take(size: int) -> bytes:
        if not 0 <= size <= end - file.tell():
            raise EOFError
        return file.read(size)

    version, levels = _START.unpack(take(_START.size))
    if version:
        raise DataError(f"{name} is not a file of Paddle's tensors, or is damaged at byte {file.tell()}.")
    for _ in range(levels):
        take(*_LEVEL.unpack(take(_LEVEL.size)))
    _, size = _HEAD.unpack(take(_HEAD.size))
    description = messages()["Tensor"].FromString(take(size))
    dtype, shape = ELEMENT_TYPES[description.data_type], tuple(description.dims)
    if min(shape, default=0) < 0:
        raise ValueError(f"a tensor has the shape {shape}")
    return np.frombuffer(bytearray(take(math.prod(shape) * dtype.itemsize)), dtype).reshape(shape)


def encode_tensors(arrays: Iterable[np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    for array in arrays:
        description = messages()["Tensor"](data_type=TYPE_CODES[array.dtype], dims=array.shape).SerializeToString()
        buffer.write(_START.pack(0, 0) + _HEAD.pack(0, len(description)) + description)
        buffer.write(array.tobytes())
    return buffer.getvalue()
