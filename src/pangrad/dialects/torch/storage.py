"""A tensor's memory, as one row of elements or of bytes."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any, Self

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, gpu_count
from pangrad.core.dtypes import DType
from pangrad.core.spec import spec_of
from pangrad.core.tensor import new_tensor
from pangrad.dialects.declare import publish, unsupported_attribute
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.serialization import memory_reach
from pangrad.formats import pth

__all__ = ["TypedStorage", "UntypedStorage"]


class _Row:
    def __init__(self, row: Tensor) -> None:
        if not isinstance(row, Tensor):
            raise TypeError("A storage comes from a tensor's storage() or untyped_storage().")
        self._row = row
        self.device, self.is_cuda = row.device, row.is_cuda

    def to(self, *, device: Any, non_blocking: bool = False) -> Self:
        return type(self)(self._row.to(device, non_blocking=non_blocking))

    def cpu(self) -> Self:
        return type(self)(self._row.cpu())

    def cuda(self, device: Any = None, non_blocking: bool = False) -> Self:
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

    def __getattr__(self, name: str) -> Any:
        raise unsupported_attribute(self, name)

    def __repr__(self) -> str:
        kind = f"dtype={self._row.dtype}, " if isinstance(self, TypedStorage) else ""
        values = "".join(f" {value}\n" for value in self)
        return f"{values}[torch.storage.{type(self).__name__}({kind}device={self.device}) of size {len(self)}]"


class UntypedStorage(_Row):
    pass


class TypedStorage(_Row):
    @property
    def dtype(self) -> Any:
        return self._row.dtype

    def untyped(self) -> UntypedStorage:
        return UntypedStorage(row_of(self._row, dtypes.uint8))


publish("torch.storage", TypedStorage, UntypedStorage)


def row_of(x: Tensor, dtype: DType) -> Any:
    """The memory of `x`, up to the last element of the tensor that it is a view of."""
    end = max(memory_reach(tensor)[1] for tensor in (x, x if x._view is None else x._view.base))
    x._storage.aliased = True
    row = new_tensor(Tensor, x._storage, spec_of((end // dtype.itemsize,), dtype, device=x._spec.device))
    row._unversioned = True
    return row


def is_storage(obj: Any) -> bool:
    return isinstance(obj, _Row)


def _load_from_bytes(data: bytes) -> TypedStorage:
    """Named in the original's plain pickles."""
    stored = pth.read_pth(io.BytesIO(data))
    present = stored.location.startswith("cuda") and gpu_count()
    return TypedStorage(ops.placed(stored.values, stored.location if present else CPU, Tensor))
