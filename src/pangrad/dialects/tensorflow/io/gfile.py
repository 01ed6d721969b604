"""`tf.io.gfile`, for local files."""

from __future__ import annotations

import glob as _glob
import gzip
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Self

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow import errors
from pangrad.formats.atomic import atomic_path
from pangrad.formats.tensorflow.abilities import RECORD, Ability, require_no_loss
from pangrad.formats.tensorflow.graphs import stored_ability

__all__ = [
    "GFile", "copy", "exists", "glob", "isdir", "join", "listdir", "makedirs", "mkdir", "remove", "rename", "rmtree",
    "stat", "walk",
]  # fmt: skip


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise errors.NotFoundError(f"{os.fsdecode(error.filename)}; No such file or directory") from None
    except PermissionError as error:
        raise errors.PermissionDeniedError(str(error)) from None


def open_binary(path: Any, mode: str, compression: Any = None) -> Any:
    if compression not in (None, "", "GZIP"):
        raise UnsupportedError(f"pangrad reads and writes files with no compression or with GZIP, not {compression!r}.")
    with _translated():
        return (gzip.open if compression else open)(os.fsdecode(path), mode)


class _Writer:
    """Takes text and bytes in any mode. The file is opened by the first write, so an error before it costs nothing."""

    def __init__(self, name: Any, mode: str) -> None:
        self.name, self.mode = name, mode
        self._file: IO[bytes] | None = None

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            self._file = open_binary(self.name, self.mode.replace("b", "") + "b")
        return self._file

    def write(self, file_content: Any) -> int:
        content = file_content.encode() if isinstance(file_content, str) else memoryview(file_content)
        starts_graph = self._file is None and "w" in self.mode and RECORD.encode() in bytes(content)
        if starts_graph and (old := stored_ability(os.fsdecode(self.name))) >= Ability.RUNS_IN_TENSORFLOW:
            require_no_loss(self.name, old, Ability.RUNS_IN_PANGRAD)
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


def GFile(name: Any, mode: str = "r") -> Any:
    if mode in ("w", "wb", "a", "ab"):
        return _Writer(name, mode)
    with _translated():
        return open(name, mode) if "b" in mode else open(name, mode, encoding="utf-8", newline="")


exists, isdir, join = os.path.exists, os.path.isdir, os.path.join
listdir, remove, rmtree, walk = (_translated()(f) for f in (os.listdir, os.remove, shutil.rmtree, os.walk))


def glob(pattern: Any) -> list[str]:
    patterns = pattern if isinstance(pattern, list | tuple) else [pattern]
    return [path for each in patterns for path in sorted(_glob.glob(os.fsdecode(each)))]


def makedirs(path: Any) -> None:
    os.makedirs(path, exist_ok=True)


def mkdir(path: Any) -> None:
    if not isdir(path):
        _translated()(os.mkdir)(path)


def _transfer(function: Any, src: Any, dst: Any, overwrite: bool) -> None:
    if not overwrite and exists(dst):
        raise errors.AlreadyExistsError(f"{dst} already exists")
    _translated()(function)(src, dst)


def _copy(src: Any, dst: Any) -> None:
    with atomic_path(os.fsdecode(dst)) as draft:
        shutil.copyfile(src, draft)


def copy(src: Any, dst: Any, overwrite: bool = False) -> None:
    _transfer(_copy, src, dst, overwrite)


def rename(src: Any, dst: Any, overwrite: bool = False) -> None:
    _transfer(os.replace, src, dst, overwrite)


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def stat(path: Any) -> FileStatistics:
    found = _translated()(os.stat)(path)
    return FileStatistics(found.st_size, found.st_mtime_ns, isdir(path))
