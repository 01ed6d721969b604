"""A tensor's memory, as one row of elements or of bytes."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, gpu_count
from pangrad.dialects.kit import publish, unsupported_attribute
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import mapped_files
from pangrad.ops.storages import row_of

__all__ = ["TypedStorage", "UntypedStorage"]


class _Row:
    def __init__(self, row: Tensor) -> None:
        if not isinstance(row, Tensor):
            raise TypeError("A typed storage comes from a tensor's storage().")
        self._row = row
        self.device, self.is_cuda = row.device, row.is_cuda

    def to(self, *, device: DeviceLike, non_blocking: bool = False) -> Self:
        return type(self)(self._row.to(device, non_blocking=non_blocking))

    def cpu(self) -> Self:
        return type(self)(self._row.cpu())

    def cuda(self, device: DeviceLike = None, non_blocking: bool = False) -> Self:
        return type(self)(self._row.cuda(device, non_blocking))

    def _new_shared(self, size: int, *, device: DeviceLike = None) -> Self:
        """Where collating functions build a batch in a worker. A batch is sent as a copy, so any memory will do."""
        return type(self)(self._row.new_empty(size, device=device))

    def __len__(self) -> int:
        return len(self._row)

    size = __len__

    def nbytes(self) -> int:
        return self._row.nbytes

    def element_size(self) -> int:
        return self._row.itemsize

    def data_ptr(self) -> int:
        return 0 if self._row.is_meta else ops.address(self._row)

    def tolist(self) -> list[float]:
        return ops.tolist(self._row)

    def __iter__(self) -> Iterator[float]:
        return iter(self.tolist())

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self.nbytes()

    def copy_(self, source: _Row) -> Self:
        ops.write(self._row, source._row)
        return self

    def fill_(self, value: float) -> Self:
        ops.write(self._row, value)
        return self

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return ops.item(self._row[index])
        start, end, step = index.indices(len(self))
        if step != 1:
            raise RuntimeError(f"A storage is sliced with a step of 1, not {step}.")
        if mapped_files.is_file_bytes(self._row):
            return type(self)(mapped_files.cut(self._row, start, end))
        return type(self)(self._row[start:end])

    def __setitem__(self, index: int | slice, value: float) -> None:
        self._row[index] = value

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise unsupported_attribute(self, name)

    def __repr__(self) -> str:
        kind = f"dtype={self._row.dtype}, " if isinstance(self, TypedStorage) else ""
        values = "".join(f" {value}\n" for value in self)
        return f"{values}[torch.storage.{type(self).__name__}({kind}device={self.device}) of size {len(self)}]"


class UntypedStorage(_Row):
    """A tensor's memory, as bytes."""

    def __init__(self, source: Tensor | int | Sequence[int] = 0, *, device: DeviceLike = None) -> None:
        """`source` is a size, or the bytes."""
        if not isinstance(source, Tensor):
            values = np.zeros(source, np.uint8) if isinstance(source, int) else np.array(list(source), np.uint8)
            source = ops.placed(values, device_for(device, CPU), Tensor)
        super().__init__(source)

    @staticmethod
    def from_file(filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0) -> UntypedStorage:
        """A file's first bytes, read when they are used. Writes reach the file only if it is `shared`."""
        return UntypedStorage(mapped_files.mapped(filename, nbytes, Tensor, shared=shared))

    def untyped(self) -> Self:
        return self


class TypedStorage(_Row):
    """A tensor's memory, as elements of its type."""

    @property
    def dtype(self) -> _types.dtype:
        return self._row.dtype

    def untyped(self) -> UntypedStorage:
        return UntypedStorage(row_of(self._row, dtypes.uint8))


publish("torch.storage", TypedStorage, UntypedStorage)


@public.method()
def storage(self: Tensor) -> TypedStorage:
    """The elements in memory, up to the last of the tensor that this one is a view of."""
    return TypedStorage(row_of(self, ops.dtype(self)))


@public.method()
def untyped_storage(self: Tensor) -> UntypedStorage:
    """The bytes of `storage`."""
    return UntypedStorage(row_of(self, dtypes.uint8))


@plain
def is_storage(obj: object) -> bool:
    """Whether this is a tensor's storage."""
    return isinstance(obj, _Row)


def _load_from_bytes(data: bytes) -> TypedStorage:
    """Named in the original's plain pickles."""
    from pangrad.formats import pth

    stored = pth.read_pth(io.BytesIO(data))
    present = stored.location.startswith("cuda") and gpu_count()
    return TypedStorage(ops.placed(stored.values, stored.location if present else CPU, Tensor))
