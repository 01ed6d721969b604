"""What a .pth file holds, as plain records."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, field

import ml_dtypes  # noqa: F401  (gives NumPy the names bfloat16 and float8_*)
import numpy as np

LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
LEGACY_VERSION = 1001
ALIGNMENT = 64

# The class that names a storage's element type. Newer types have none, and lie in an untyped storage of bytes.
STORAGE_CLASSES = {
    "float64": "DoubleStorage",
    "float32": "FloatStorage",
    "float16": "HalfStorage",
    "bfloat16": "BFloat16Storage",
    "int64": "LongStorage",
    "int32": "IntStorage",
    "int16": "ShortStorage",
    "int8": "CharStorage",
    "uint8": "ByteStorage",
    "bool": "BoolStorage",
    "complex64": "ComplexFloatStorage",
    "complex128": "ComplexDoubleStorage",
}
_NEWER_DTYPES = ("uint16", "uint32", "uint64", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")
DTYPES = {name: np.dtype(name) for name in (*STORAGE_CLASSES, *_NEWER_DTYPES)}  # PyTorch's names are NumPy's


@dataclass(eq=False)
class Storage:
    """Flat memory. Tensors that were read with the same memory have the same record."""

    values: np.ndarray
    location: str = "cpu"


@dataclass(eq=False)
class StoredTensor:
    """A view of a storage. The offset and the strides count elements."""

    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    requires_grad: bool = False
    is_parameter: bool = False
    attributes: dict[str, object] = field(default_factory=dict)  # what a user has set on the tensor

    def __post_init__(self) -> None:
        numbers = (self.offset, *self.shape, *self.strides)
        if len(self.shape) != len(self.strides) or not all(type(n) is int and 0 <= n <= sys.maxsize for n in numbers):
            raise ValueError("a tensor's offset, shape or strides are not counts")
        last = self.offset + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        values = self.storage.values
        if 0 not in self.shape and (last >= values.size or math.prod(self.shape) * values.itemsize > sys.maxsize):
            raise ValueError(
                f"a tensor of shape {self.shape}, strides {self.strides} and offset {self.offset} "
                f"reaches outside its storage of {values.size} elements"
            )

    @classmethod
    def from_array(cls, array: np.ndarray) -> StoredTensor:
        values = np.ascontiguousarray(array, array.dtype.newbyteorder("=")).reshape(-1)
        strides = tuple(math.prod(max(size, 1) for size in array.shape[axis + 1 :]) for axis in range(array.ndim))
        return cls(Storage(values), 0, array.shape, strides)

    def array(self) -> np.ndarray:
        """A view that shares the storage's memory."""
        values = self.storage.values
        if 0 in self.shape:
            return np.empty(self.shape, values.dtype)
        strides = [stride * values.itemsize for stride in self.strides]
        return np.ndarray(self.shape, values.dtype, values.view(np.uint8), self.offset * values.itemsize, strides)


@dataclass(frozen=True)
class Global:
    """To write: a class, function or constant by name, such as `Global("torch", "float32")`."""

    module: str
    name: str


@dataclass(frozen=True)
class Call:
    """To write: an object that a call rebuilds, such as `Call(Global("torch", "device"), ("cpu",))`."""

    function: object
    arguments: tuple


@dataclass(frozen=True)
class Instance:
    """To write: an object of a class (or of a `Global`) with these attributes, such as a module."""

    cls: object
    state: dict[str, object]
