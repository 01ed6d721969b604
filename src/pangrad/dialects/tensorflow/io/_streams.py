"""Files as TensorFlow reads and writes them: plain or compressed, with its errors."""

from __future__ import annotations

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

from pangrad.dialects.tensorflow import errors
from pangrad.dialects.tensorflow._framework.annotations import PathLike

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise errors.NotFoundError(f"{os.fsdecode(error.filename)}; No such file or directory") from None
    except PermissionError as error:
        raise errors.PermissionDeniedError(str(error)) from None
    except (IsADirectoryError, NotADirectoryError) as error:
        raise errors.FailedPreconditionError(f"{os.fsdecode(error.filename)}; {error.strerror}") from None


class _Inflating(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.name, self._stream = file, file.name, zlib.decompressobj()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        target, data = memoryview(buffer), b""
        while not data and not self._stream.eof:
            packed = self._stream.unconsumed_tail or self._file.read(io.DEFAULT_BUFFER_SIZE)
            data = self._stream.decompress(packed, len(target))
            if not (packed or data):
                raise EOFError
        target[: len(data)] = data
        return len(data)

    def close(self) -> None:
        super().close()
        self._file.close()


class _Deflating(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._stream = file, zlib.compressobj()

    def writable(self) -> bool:
        return True

    def write(self, data: ReadableBuffer, /) -> int:
        self._file.write(self._stream.compress(data) + self._stream.flush(zlib.Z_SYNC_FLUSH))
        return memoryview(data).nbytes

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._file:
                self._file.write(self._stream.flush())


def open_binary(path: PathLike, mode: str, compression: object = None) -> IO[bytes]:
    if compression not in (None, "", "GZIP", "ZLIB"):
        raise ValueError(f"The compression must be '', 'GZIP' or 'ZLIB', not {compression!r}.")
    with translated_errors():
        if compression != "ZLIB":
            opener: Callable[..., Any] = gzip.open if compression else open
            return opener(os.fsdecode(path), mode)
        if "r" in mode:
            return io.BufferedReader(_Inflating(open(path, mode)))
        return io.BufferedWriter(_Deflating(open(path, mode, buffering=0)), 1 << 18)
