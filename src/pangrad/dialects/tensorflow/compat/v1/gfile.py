"""`tf.gfile`: the 1.x spellings of `tf.io.gfile`."""

from __future__ import annotations

from collections.abc import Iterator

from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.io import gfile as _gfile

__all__ = [
    "Copy", "DeleteRecursively", "Exists", "FastGFile", "GFile", "Glob", "IsDirectory", "ListDirectory", "MakeDirs",
    "MkDir", "Open", "Remove", "Rename", "Stat", "Walk",
]  # fmt: skip

GFile = FastGFile = Open = _gfile.GFile


@public
def Exists(filename: PathLike) -> bool:
    """Whether there is a file or a folder at this path."""
    return _gfile.exists(filename)


@public
def IsDirectory(dirname: PathLike) -> bool:
    """Whether there is a folder at this path."""
    return _gfile.isdir(dirname)


@public
def Stat(filename: PathLike) -> _gfile.FileStatistics:
    """A file's length and time, and whether it is a folder."""
    return _gfile.stat(filename)


@public
def Glob(filename: Nested) -> list[str]:
    """The paths that match one or more patterns."""
    return _gfile.glob(filename)


@public
def ListDirectory(dirname: PathLike) -> list[str]:
    """The names in a folder."""
    return _gfile.listdir(dirname)


@public
def Walk(top: PathLike, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each folder of a tree with its folders and files: parents first or, if not `in_order`, last."""
    return _gfile.walk(top, in_order)


@public
def MakeDirs(dirname: PathLike) -> None:
    """Make a folder and those above it, unless they exist."""
    _gfile.makedirs(dirname)


@public
def MkDir(dirname: PathLike) -> None:
    """Make one folder, unless it exists."""
    _gfile.mkdir(dirname)


@public
def Copy(oldpath: PathLike, newpath: PathLike, overwrite: bool = False) -> None:
    """Copy a file."""
    _gfile.copy(oldpath, newpath, overwrite)


@public
def Rename(oldname: PathLike, newname: PathLike, overwrite: bool = False) -> None:
    """Move a file or a folder."""
    _gfile.rename(oldname, newname, overwrite)


@public
def Remove(filename: PathLike) -> None:
    """Delete a file."""
    _gfile.remove(filename)


@public
def DeleteRecursively(dirname: PathLike) -> None:
    """Delete a folder with all that it holds."""
    _gfile.rmtree(dirname)
