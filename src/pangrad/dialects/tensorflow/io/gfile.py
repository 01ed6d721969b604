"""`tf.io.gfile`, for local files."""

from __future__ import annotations

import glob as _glob
import gzip
import io
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Self, TypeAlias

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow import errors
from pangrad.formats.atomic import atomic_path

__all__ = [
    "GFile", "copy", "exists", "glob", "isdir", "join", "listdir", "makedirs", "mkdir", "remove", "rename", "rmtree",
    "stat", "walk",
]  # fmt: skip


Path: TypeAlias = str | bytes | os.PathLike[str]


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise errors.NotFoundError(f"{os.fsdecode(error.filename)}; No such file or directory") from None
    except PermissionError as error:
        raise errors.PermissionDeniedError(str(error)) from None


def open_binary(path: Path, mode: str, compression: Any = None) -> Any:
    if compression not in (None, "", "GZIP"):
        raise UnsupportedError(f"pangrad reads and writes files with no compression or with GZIP, not {compression!r}.")
    with _translated():
        return (gzip.open if compression else open)(os.fsdecode(path), mode)


class _Writer:
    """Takes text and bytes in any mode. The file is opened by the first write, so an error before it costs nothing."""

    def __init__(self, name: Path, mode: str) -> None:
        self.name, self.mode = name, mode
        self._file: IO[bytes] | None = None

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            self._file = open_binary(self.name, self.mode.replace("b", "") + "b")
        return self._file

    def write(self, file_content: Any) -> int:
        content = file_content.encode() if isinstance(file_content, str) else memoryview(file_content)
        return self._opened().write(content)

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if self._file is not None:
            self._file.flush()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(io.BufferedWriter, name):
            raise AttributeError(f"A GFile has no attribute {name!r}.")
        return getattr(self._opened(), name)


@public
def GFile(name: Path, mode: str = "r") -> Any:
    """An open file, as from `open`. Text is UTF-8, and line endings stay as they are."""
    if mode in ("w", "wb", "a", "ab"):
        return _Writer(name, mode)
    with _translated():
        return open(name, mode) if "b" in mode else open(name, mode, encoding="utf-8", newline="")


@public
def exists(path: Path) -> bool:
    """Whether a file or folder is there."""
    return os.path.exists(path)


@public
def isdir(path: Path) -> bool:
    """Whether the path is that of a folder."""
    return os.path.isdir(path)


@public
def join(path: Path, *paths: Path) -> str:
    """One path from several parts."""
    return os.path.join(os.fsdecode(path), *map(os.fsdecode, paths))


@public
def listdir(path: Path) -> list[str]:
    """The names in a folder, in no set order."""
    with _translated():
        return os.listdir(os.fsdecode(path))


@public
def remove(path: Path) -> None:
    """Delete a file."""
    with _translated():
        os.remove(path)


@public
def rmtree(path: Path) -> None:
    """Delete a folder with all that it holds."""
    with _translated():
        shutil.rmtree(os.fsdecode(path))


@public
def walk(
    top: Path, topdown: bool = True, onerror: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each folder under `top`, with the names of its folders and of its files."""
    return os.walk(os.fsdecode(top), topdown, onerror)


@public
def glob(pattern: Path | Sequence[Path]) -> list[str]:
    """The paths that match one or more patterns with wildcards."""
    patterns = [pattern] if isinstance(pattern, str | bytes | os.PathLike) else pattern
    return [path for each in patterns for path in sorted(_glob.glob(os.fsdecode(each)))]


@public
def makedirs(path: Path) -> None:
    """Make a folder and any missing ones above it. It may be there already."""
    os.makedirs(path, exist_ok=True)


@public
def mkdir(path: Path) -> None:
    """Make a folder inside one that exists. It may be there already."""
    if not isdir(path):
        _translated()(os.mkdir)(path)


def _transfer(function: Any, src: Path, dst: Path, overwrite: bool) -> None:
    if not overwrite and exists(dst):
        raise errors.AlreadyExistsError(f"{os.fsdecode(dst)} already exists")
    _translated()(function)(src, dst)


def _copy(src: Path, dst: Path) -> None:
    with atomic_path(os.fsdecode(dst)) as draft:
        shutil.copyfile(src, draft)


@public
def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Copy a file."""
    _transfer(_copy, src, dst, overwrite)


@public
def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Move a file or folder."""
    _transfer(os.replace, src, dst, overwrite)


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


@public
def stat(path: Path) -> FileStatistics:
    """A file's length, time of change and kind."""
    found = _translated()(os.stat)(path)
    return FileStatistics(found.st_size, found.st_mtime_ns, isdir(path))
