"""Tensors over the bytes of a file, which the system reads when they are first used."""

from __future__ import annotations

import os

import numpy as np

from pangrad.core import dtypes
from pangrad.core.allocator import DROP
from pangrad.core.dtypes import DType
from pangrad.core.errors import DataError
from pangrad.core.host import catch_up, from_host
from pangrad.core.spec import spec_of
from pangrad.core.storage import Storage, storage_around
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor


class _FileBytes(Storage):
    """A stretch of a private mapping that has no type yet. Each tensor that is cut from it gets its own storage.

    So a write to one weight isn't counted against the others, and recorded steps needn't copy any of them.
    """

    __slots__ = ()


def mapped(path: str | os.PathLike[str], size: int, cls: type[TensorT], *, shared: bool) -> TensorT:
    """The first `size` bytes of a file. Writes reach it only if it is `shared`, and then it is made or lengthened."""
    if shared:
        with open(path, "ab") as file:
            file.truncate(max(size, file.tell()))
    elif size > (length := os.path.getsize(path)):
        raise DataError(f"{os.fspath(path)} has {length} bytes, fewer than the {size} that are wanted.")
    memory = (
        np.asarray(np.memmap(path, np.uint8, "r+" if shared else "c", shape=size)) if size else np.empty(0, np.uint8)
    )
    return from_host(memory, copy=None, cls=cls) if shared else _over(memory, cls)


def is_file_bytes(x: BaseTensor) -> bool:
    return type(x._storage) is _FileBytes and x._spec.rank == 1 and x._spec.contiguous and x._spec.dtype == dtypes.uint8


def cut(x: TensorT, start: int, end: int) -> TensorT:
    """Some of a file's bytes."""
    return _over(_memory(x)[start:end], x._result)


def typed(x: TensorT, dtype: DType) -> TensorT:
    """A file's bytes as elements. They are copied if they don't lie at a multiple of their size, as kernels need."""
    values = _memory(x).view(dtype)
    storage, _ = storage_around(values if values.flags.aligned else values.copy(), shared=False)
    return new_tensor(x._result, storage, spec_of(values.shape, dtype))


def _memory(x: BaseTensor) -> np.ndarray:
    catch_up(x, for_writing=True)
    return x._storage.block[0][x._offset : x._offset + x._spec.size]


def _over(memory: np.ndarray, cls: type[TensorT]) -> TensorT:
    return new_tensor(cls, _FileBytes((memory, memory.ctypes.data, DROP)), spec_of(memory.shape, dtypes.uint8))
