"""`ByteStorage` and its kin, from before a storage had a `dtype`."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import numpy as np

from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._from_data import frombuffer
from pangrad.dialects.torch._tensor import legacy_new
from pangrad.dialects.torch.storage import TypedStorage


class StorageType(type):
    """Such a class makes a `TypedStorage`, from a size or from data, and recognizes one by its dtype."""

    dtype: _types.dtype

    def __call__(cls, source: int | Sequence[float] = 0) -> TypedStorage:
        return TypedStorage(legacy_new(cls.dtype.dtype, (source,), CPU).clone())

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, TypedStorage) and instance.dtype is cls.dtype and not instance.is_cuda

    def from_buffer(
        cls, buffer: bytes | bytearray | memoryview | np.ndarray, byte_order: str | None = None, count: int = -1,
        offset: int = 0,
    ) -> TypedStorage:  # fmt: skip
        """A copy of `count` elements, from `offset` bytes on. Those of several bytes need a `byte_order`."""
        size = cls.dtype.itemsize
        if size > 1 and byte_order not in ("native", "little", "big"):
            raise ValueError(f"byte_order must be 'native', 'little' or 'big', not {byte_order!r}.")
        words = np.frombuffer(buffer, f"u{size}", count, offset)
        words = words.copy() if byte_order in ("native", sys.byteorder) else words.byteswap()
        return TypedStorage(frombuffer(words, dtype=cls.dtype))


def _storage_type(name: str, element: DType) -> StorageType:
    members = {"__module__": "torch", "__doc__": f"Makes storages of {element}.", "dtype": _types.DTYPES[element]}
    return StorageType(name, (), members)


BoolStorage = _storage_type("BoolStorage", dtypes.bool)
ByteStorage = _storage_type("ByteStorage", dtypes.uint8)
CharStorage = _storage_type("CharStorage", dtypes.int8)
ShortStorage = _storage_type("ShortStorage", dtypes.int16)
IntStorage = _storage_type("IntStorage", dtypes.int32)
LongStorage = _storage_type("LongStorage", dtypes.int64)
BFloat16Storage = _storage_type("BFloat16Storage", dtypes.bfloat16)
HalfStorage = _storage_type("HalfStorage", dtypes.float16)
FloatStorage = _storage_type("FloatStorage", dtypes.float32)
DoubleStorage = _storage_type("DoubleStorage", dtypes.float64)
