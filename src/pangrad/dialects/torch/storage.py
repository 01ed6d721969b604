"""A tensor's memory, as one row of elements or of bytes."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, gpu_count
from pangrad.dialects.kit import publish, unsupported_attribute
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.storages import row_of

__all__ = ["TypedStorage", "UntypedStorage"]


class _Row:
    def __init__(self, row: Tensor) -> None:
        if not isinstance(row, Tensor):
            raise TypeError("A storage comes from a tensor's storage() or untyped_storage().")
        self._row = row
        self.device, self.is_cuda = row.device, row.is_cuda

    def to(self, *, device: DeviceLike, non_blocking: bool = False) -> Self:
        return type(self)(self._row.to(device, non_blocking=non_blocking))

    def cpu(self) -> Self:
        return type(self)(self._row.cpu())

    def cuda(self, device: DeviceLike = None, non_blocking: bool = False) -> Self:
        return type(self)(self._row.cuda(device, non_blocking))

    def __len__(self) -> int:
        return len(self._row)

    size = __len__

    def nbytes(self) -> int:
        return self._row.nbytes

    def element_size(self) -> int:
        return self._row.itemsize

    def data_ptr(self) -> int:
        return ops.address(self._row) - self._row._offset

    def tolist(self) -> Any:
        return ops.tolist(self._row)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, index: int) -> Any:
        return ops.item(self._row[index])

    def __setitem__(self, index: Any, value: Any) -> None:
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


class TypedStorage(_Row):
    """A tensor's memory, as elements of its type."""

    @property
    def dtype(self) -> Any:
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
