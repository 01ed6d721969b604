"""`tf.io.gfile`, for local files."""

from __future__ import annotations

import glob as _glob
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Self

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow import errors
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow.io._streams import open_binary, translated_errors
from pangrad.formats.atomic import atomic_path

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

__all__ = [
    "GFile", "copy", "exists", "glob", "isdir", "join", "listdir", "makedirs", "mkdir", "remove", "rename", "rmtree",
    "stat", "walk",
]  # fmt: skip


class GFile:
    """An open file. Text is UTF-8, and either text or bytes may be written in any mode.

    Lines are read without their carriage returns, while `read` keeps them. Writing begins only with the first
    `write`, so an error before that costs nothing.
    """

    def __init__(self, name: PathLike, mode: str = "r") -> None:
        if mode.replace("b", "") not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(f"The mode must be r, w, a, r+, w+ or a+, not {mode!r}.")
        self.name, self.mode = name, mode
        self._file: IO[bytes] | None = None

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            self._file = open_binary(self.name, self.mode.replace("b", "") + "b")
        return self._file

    def _given(self, content: bytes) -> Any:
        return content if "b" in self.mode else content.decode()

    def _for_reading(self) -> IO[bytes]:
        if not self.readable():
            raise errors.PermissionDeniedError("File isn't open for reading")
        return self._opened()

    def read(self, n: int | None = -1) -> Any:
        """The next `n` bytes or all the rest, as text unless the mode has a "b"."""
        return self._given(self._for_reading().read(-1 if n is None else n))

    def readline(self) -> Any:
        """The next line with its end, or an empty one after the last."""
        return self._given(self._for_reading().readline().replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        return list(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if not (line := self.readline()):
            raise StopIteration
        return line

    next = __next__

    def write(self, file_content: str | ReadableBuffer) -> int:
        if not self.writable():
            raise errors.PermissionDeniedError("File isn't open for writing")
        content = file_content.encode() if isinstance(file_content, str) else memoryview(file_content)
        return self._opened().write(content)

    def writelines(self, lines: Iterable[str | bytes]) -> None:
        for line in lines:
            self.write(line)

    def size(self) -> int:
        """The length of the file in bytes."""
        self.flush()
        return stat(self.name).length

    def seek(self, offset: int = 0, whence: int = 0, position: int | None = None) -> int:
        return self._opened().seek(offset if position is None else position, whence)

    def tell(self) -> int:
        return self._opened().tell()

    def readable(self) -> bool:
        return "r" in self.mode or "+" in self.mode

    def writable(self) -> bool:
        return "r" not in self.mode or "+" in self.mode

    def seekable(self) -> bool:
        return True

    @property
    def closed(self) -> bool:
        return self._file is not None and self._file.closed

    def flush(self) -> None:
        if self._file is not None and not self.closed:
            self._file.flush()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@public
def exists(path: PathLike) -> bool:
    """Whether a file or folder is there."""
    return os.path.exists(path)


@public
def isdir(path: PathLike) -> bool:
    """Whether the path is that of a folder."""
    return os.path.isdir(path)


@public
def join(path: PathLike, *paths: PathLike) -> str:
    """One path from several parts."""
    return os.path.join(os.fsdecode(path), *map(os.fsdecode, paths))


@public
def listdir(path: PathLike) -> list[str]:
    """The names in a folder, in no set order."""
    with translated_errors():
        return os.listdir(os.fsdecode(path))


@public
def remove(path: PathLike) -> None:
    """Delete a file."""
    with translated_errors():
        os.remove(path)


@public
def rmtree(path: PathLike) -> None:
    """Delete a folder with all that it holds."""
    with translated_errors():
        shutil.rmtree(os.fsdecode(path))


@public
def walk(
    top: PathLike, topdown: bool = True, onerror: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each folder under `top`, with the names of its folders and of its files."""
    return os.walk(os.fsdecode(top), topdown, onerror)


@public
def glob(pattern: PathLike | Sequence[PathLike]) -> list[str]:
    """The paths that match one or more patterns with wildcards."""
    patterns = [pattern] if isinstance(pattern, str | bytes | os.PathLike) else pattern
    return [path for each in patterns for path in sorted(_glob.glob(os.fsdecode(each)))]


@public
def makedirs(path: PathLike) -> None:
    """Make a folder and any missing ones above it. It may be there already."""
    os.makedirs(path, exist_ok=True)


@public
def mkdir(path: PathLike) -> None:
    """Make a folder inside one that exists. It may be there already."""
    if not isdir(path):
        translated_errors()(os.mkdir)(path)


def _transfer(function: Callable[[PathLike, PathLike], None], src: PathLike, dst: PathLike, overwrite: bool) -> None:
    if not overwrite and exists(dst):
        raise errors.AlreadyExistsError(f"{os.fsdecode(dst)} already exists")
    translated_errors()(function)(src, dst)


def _copy(src: PathLike, dst: PathLike) -> None:
    with atomic_path(os.fsdecode(dst)) as draft:
        shutil.copyfile(src, draft)


@public
def copy(src: PathLike, dst: PathLike, overwrite: bool = False) -> None:
    """Copy a file."""
    _transfer(_copy, src, dst, overwrite)


@public
def rename(src: PathLike, dst: PathLike, overwrite: bool = False) -> None:
    """Move a file or folder."""
    _transfer(os.replace, src, dst, overwrite)


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


@public
def stat(path: PathLike) -> FileStatistics:
    """A file's length, time of change and kind."""
    found = translated_errors()(os.stat)(path)
    return FileStatistics(found.st_size, found.st_mtime_ns, isdir(path))
