"""IDX, the format of MNIST and its relatives: two zero bytes, a type code, the rank, big-endian sizes and values."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib
from io import BufferedIOBase

import numpy as np

from pangrad.core.errors import DataError, DTypeError
from pangrad.formats.atomic import atomic_write

__all__ = ["read_idx", "write_idx"]

_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: "i2", 0x0C: "i4", 0x0D: "f4", 0x0E: "f8"}
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_RANK = 32
_CHUNK_BYTES = 1 << 20


def read_idx(path: str | os.PathLike[str]) -> np.ndarray:
    """A writable array in the machine's byte order. Whether the file is gzipped is told by content, not by name."""
    with open(path, "rb") as file:
        if not file.peek(2).startswith(_GZIP_MAGIC):
            return _read(file, path)
        try:
            with gzip.open(file) as unpacked:
                return _read(unpacked, path)
        except EOFError:
            raise DataError(f"{path} is truncated: its gzip stream ends early. Copy or download it again.") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise DataError(f"{path} is damaged ({error}). Copy or download it again.") from None


def write_idx(path: str | os.PathLike[str], array: np.ndarray) -> None:
    """Write atomically, gzipped if the name ends in `.gz`."""
    codes = {name: code for code, name in _DTYPES.items()}
    code = codes.get(array.dtype.str[1:])
    if code is None:
        raise DTypeError(f"IDX holds uint8, int8, int16, int32, float32 or float64, not {array.dtype}.")
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    content = header + array.astype(">" + _DTYPES[code], copy=False).tobytes()
    with atomic_write(path) as file:
        file.write(gzip.compress(content, mtime=0) if os.fspath(path).lower().endswith(".gz") else content)


def _read(file: BufferedIOBase, path: object) -> np.ndarray:
    start = _read_header(file, 4, path)
    zeros, code, rank = struct.unpack(">HBB", start)
    if zeros or code not in _DTYPES or rank > _MAX_RANK:
        raise DataError(f"{path} is not an IDX file: it starts with {start!r}.")
    shape = struct.unpack(f">{rank}I", _read_header(file, 4 * rank, path))
    dtype = np.dtype(_DTYPES[code])
    size = math.prod(shape) * dtype.itemsize
    # Memory follows the bytes that are there, never the header's claim. Reading past the end checks gzip's CRC.
    content = bytearray()
    while len(content) <= size and (chunk := file.read(_CHUNK_BYTES)):
        content += chunk
    if len(content) < size:
        raise DataError(
            f"{path} is truncated: shape {shape} needs {size} bytes of data but it holds {len(content)}. "
            "Copy or download it again."
        )
    if len(content) > size:
        raise DataError(f"{path} is damaged: it holds more than the {size} bytes of data that shape {shape} needs.")
    return np.frombuffer(content, dtype.newbyteorder(">")).astype(dtype, copy=False).reshape(shape)


def _read_header(file: BufferedIOBase, size: int, path: object) -> bytes:
    part = file.read(size)
    if len(part) < size:
        raise DataError(f"{path} is truncated: it ends inside the IDX header. Copy or download it again.")
    return part
