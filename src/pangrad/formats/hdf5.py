"""HDF5 files as plain arrays, read without following a link out of the file."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import ml_dtypes
import numpy as np

from pangrad.core.errors import DataError, DTypeError
from pangrad.formats.atomic import atomic_write
from pangrad.formats.files import File, check_expansion, size_of

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer
    from h5py import Dataset, Group

MAGIC = b"\x89HDF\r\n\x1a\n"
MAX_DEPTH = 100


class Tree(NamedTuple):
    """What a file holds, by path. The root's is ""."""

    groups: dict[str, Group]
    datasets: dict[str, Dataset]


@contextmanager
def opened(file: IO[bytes], name: str, stored_size: int | None = None) -> Iterator[Tree]:
    """`stored_size` is that of the archive, if the file lies in one."""
    import h5py

    size = stored_size or size_of(file)
    with h5py.File(file, "r") as root:
        tree, pending, seen = Tree({}, {}), [("", root["/"])], set()
        while pending:
            path, item = pending.pop()
            if isinstance(item, h5py.Dataset):
                if item.external or item.is_virtual:
                    raise DataError(f"{name} takes {path!r} from another file, which is not allowed.")
                tree.datasets[path] = item
            elif isinstance(item, h5py.Group):
                if item.id in seen or path.count("/") >= MAX_DEPTH:
                    raise DataError(f"{name} links to one group twice, or nests past the limit of {MAX_DEPTH} groups.")
                seen.add(item.id)
                tree.groups[path] = item
                for key in reversed(list(item)):
                    if not isinstance(item.get(key, getlink=True), h5py.HardLink):
                        raise DataError(f"{name} has {key!r} as a link to another place or file, which is not allowed.")
                    pending.append((f"{path}/{key}" if path else key, item[key]))
        check_expansion(name, size, sum(dataset.nbytes for dataset in tree.datasets.values()))
        yield tree


def address_of(group: Group) -> int:
    """Where the group's header lies in the file."""
    import h5py

    return h5py.h5o.get_info(group.id).addr


def array_of(dataset: Dataset) -> np.ndarray:
    """HDF5 has no bfloat16, so Keras 3 marks opaque pairs of bytes as such."""
    if dataset.dtype == "V2" and dataset.attrs.get("dtype") == "bfloat16":
        return dataset[...].view(ml_dtypes.bfloat16)
    if dataset.dtype.kind not in "biufcS" and dataset.dtype.metadata not in ({"vlen": str}, {"vlen": bytes}):
        raise ValueError(f"{dataset.name} is neither numbers nor text")
    return dataset[...]


def check_paths(paths: list[str], name: str) -> None:
    """Refuse names that HDF5 would change, or can't tell from a group."""
    taken = set(paths)
    for path in paths:
        parts = path.split("/")
        if {"", "."} & set(parts) or "\0" in path or len(parts) > MAX_DEPTH:
            raise DataError(f"{name} can't hold a tensor named {path!r}: HDF5 reads names as paths. Rename it.")
        if clash := taken.intersection("/".join(parts[:end]) for end in range(1, len(parts))):
            raise DataError(f"{name} can't hold both {clash.pop()!r} and {path!r}: HDF5 reads names as paths.")


def add_array(group: Group, path: str, array: np.ndarray) -> Dataset:
    import h5py

    if array.dtype == ml_dtypes.bfloat16:
        dataset = group.create_dataset(path, data=array.view("V2"))
        dataset.attrs["dtype"] = "bfloat16"
        return dataset
    if array.dtype.kind not in "biufcSO" or array.dtype.isbuiltin == 2:
        raise DTypeError(f"An HDF5 file can't hold {path!r}, whose type is {array.dtype}.")
    return group.create_dataset(path, data=array, dtype=h5py.string_dtype() if array.dtype.hasobject else None)


class _Shielded(io.RawIOBase):
    """A file for HDF5 to write to, which keeps a failure from it: HDF5 recovers badly from a full disk."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.failure: BaseException | None = None

    def _attempt(self, method: str, *arguments: object) -> Any:
        try:
            return None if self.failure else getattr(self.file, method)(*arguments)
        except OSError as error:
            self.failure = error
            return None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._attempt("seek", offset, whence) or 0

    def tell(self) -> int:
        return self._attempt("tell") or 0

    def readinto(self, buffer: WriteableBuffer) -> int:
        return self._attempt("readinto", buffer) or 0

    def write(self, content: ReadableBuffer) -> int:
        self._attempt("write", content)
        return memoryview(content).nbytes

    def truncate(self, size: int | None = None) -> int:
        return self._attempt("truncate", size) or 0


@contextmanager
def created(target: File) -> Iterator[Group]:
    """The root group of a new HDF5 file. A path is replaced atomically."""
    import h5py

    with _for_update(target) as file:
        guard = _Shielded(file)
        try:
            with h5py.File(guard, "w") as root:
                yield root
        finally:
            if guard.failure:
                raise guard.failure


@contextmanager
def _for_update(target: File) -> Iterator[IO[bytes]]:
    """An empty file in which HDF5 can seek and read."""
    if isinstance(target, str | os.PathLike):
        with atomic_write(target, "w+b") as file:
            yield file
    elif target.readable() and target.seekable() and not size_of(target):
        yield target
    else:
        buffer = io.BytesIO()
        yield buffer
        target.write(buffer.getbuffer())
