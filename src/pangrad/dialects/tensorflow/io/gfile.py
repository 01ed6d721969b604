"""`tf.io.gfile`, for local files."""

from __future__ import annotations

import glob as _glob
import gzip
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow import errors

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


def GFile(name: Any, mode: str = "r") -> Any:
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


def copy(src: Any, dst: Any, overwrite: bool = False) -> None:
    _transfer(shutil.copyfile, src, dst, overwrite)


def rename(src: Any, dst: Any, overwrite: bool = False) -> None:
    _transfer(os.replace, src, dst, overwrite)


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def stat(path: Any) -> FileStatistics:
    found = _translated()(os.stat)(path)
    return FileStatistics(found.st_size, found.st_mtime_ns, isdir(path))
