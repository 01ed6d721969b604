"""NdArray: a shape over a buffer, which holds a replaceable tensor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsInt

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, placement
from pangrad.core.dtypes import DType
from pangrad.core.errors import AutogradError, ShapeError
from pangrad.core.host import peek
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.nnabla._declared_operators import DeclaredOperators
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.nnabla.context import Context

FLOAT = dtypes.float32
CLEARED, FREED = object(), object()  # by the program, and by clear_buffer


def as_sizes(shape: Sequence[SupportsInt]) -> Shape:
    """NNabla takes floats such as `channels / 2` for sizes."""
    sizes = tuple(map(int, shape))
    if sizes and min(sizes) < 0:
        raise ShapeError(f"An array can't have the shape {sizes}: sizes can't be negative.")
    return sizes


class Buffer:
    """A tensor, or else the one value that all elements will have when they are first needed.

    Results and gradients may share memory with one another, so they are never written. A tensor is `owned` once
    it has been copied for a writer. It moves to the device of whatever uses it, and to the host for NumPy.
    """

    __slots__ = ("tensor", "pending", "dtype", "owned", "pinned", "anchored")

    def __init__(self) -> None:
        self.tensor: Any = None
        self.pending: object = None  # None: never set
        self.dtype = FLOAT
        self.owned = False
        self.pinned = False  # the program gave it to another variable, so clear_buffer must spare it
        self.anchored = False  # a native module holds the tensor, so it stays where it is and is written in place

    def replace(self, tensor: BaseTensor, *, owned: bool = False) -> None:
        self.tensor, self.pending, self.dtype, self.owned = tensor, None, tensor._spec.dtype, owned

    @property
    def device(self) -> Device:
        return CPU if self.tensor is None else self.tensor._spec.device

    @property
    def watched(self) -> bool:
        """Whether the program, or a native module, can see the tensor's memory."""
        return self.owned and (self.anchored or ops.storage_of(self.tensor).shared)

    def forget(self, pending: object) -> None:
        self.tensor, self.pending, self.owned = None, pending, False


class NdArray(DeclaredOperators):
    """An array that functions compute with at once. `data` is a NumPy view of it."""

    __array_priority__ = 100  # so that `np.float32(2) * array` is the array's to answer
    is_wired = False  # scripts may count on its buffer, and on its variables' flags

    def __init__(self, shape: Sequence[int] = ()) -> None:
        self._shape = as_sizes(shape)
        self._buffer = Buffer()

    @staticmethod
    def from_numpy_array(nparr: ArrayLike) -> NdArray:
        array = NdArray(np.shape(nparr))
        array.data = np.asarray(nparr)
        return array

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def strides(self) -> Shape:
        return tuple(self.size_from_axis(axis + 1) for axis in range(self.ndim))

    @property
    def dtype(self) -> DType:
        return self._buffer.dtype

    @property
    def zeroing(self) -> bool:
        """Whether `zero` was called and nothing has touched the array since."""
        return self._buffer.pending is False

    @property
    def clear_called(self) -> bool:
        return self._buffer.pending in (CLEARED, FREED)

    @property
    def data(self) -> np.ndarray:
        return self.cast(self._buffer.dtype)

    @data.setter
    def data(self, value: ArrayLike | NdArray) -> None:
        if isinstance(value, NdArray):
            value = value.get_data("r")
        buffer = self._buffer
        dtype = buffer.dtype if np.isscalar(value) else dtypes.as_dtype(np.asarray(value).dtype.newbyteorder("="))
        in_place = buffer.owned and dtype == buffer.dtype
        uploads = in_place and buffer.device is not CPU
        target = buffer.tensor if in_place and not uploads else ops.empty(self._shape, dtype=dtype, device=CPU)
        try:
            peek(target, for_writing=True).reshape(self._shape)[...] = value
        except ValueError:
            raise ShapeError(f"An array of shape {self._shape} can't take values of shape {np.shape(value)}.") from None
        if uploads:
            ops.write(self._writable(dtype, buffer.device), target)
        else:
            buffer.replace(target, owned=True)

    def size_from_axis(self, axis: int = -1) -> int:
        return math.prod(self._shape[max(axis, 0) :])

    def cast(self, dtype: DTypeLike, ctx: Context | None = None) -> Any:
        """Convert for good, and return a view on the host. A GPU's `ctx` takes the array there, and gives nothing."""
        dtype = dtypes.as_dtype(dtype)
        if ctx is not None and (device := ctx._device()) is not CPU:
            self._writable(dtype, device)
            return None
        if self._buffer.anchored and self._buffer.device is not CPU:
            return self.get_data("r", dtype)
        return ops.to_numpy(self._writable(dtype, CPU)).reshape(self._shape)

    def get_data(self, mode: str = "rw", dtype: DTypeLike = None) -> np.ndarray:
        dtype = self.dtype if dtype is None else dtypes.as_dtype(dtype)
        if mode not in ("r", "w", "rw"):
            raise ValueError(f"mode must be 'r', 'w' or 'rw', not {mode!r}.")
        if mode != "r":
            return self.cast(dtype)
        values = ops.to_numpy(self._read(dtype, self._buffer.device), copy=True)
        values.flags.writeable = False
        return values

    def zero(self) -> None:
        self._buffer.forget(False)  # told apart from `fill(0)`, after which a solver does take a step

    def fill(self, value: float) -> None:
        self._buffer.forget(float(value))

    def clear(self) -> None:
        self._buffer.forget(CLEARED)

    def copy_from(self, arr: NdArray, use_current_context: bool = True) -> NdArray:
        if arr.size != self.size:
            raise ShapeError(f"Can't copy an array of shape {arr.shape} into one of shape {self._shape}.")
        self._assign(ops.reshape(arr._read(FLOAT if use_current_context else arr.dtype), self._shape, copy=True))
        return self

    def view(self, shape: Sequence[int]) -> NdArray:
        """The same values, shared, in another shape."""
        view = NdArray(shape)
        if view.size != self.size:
            raise ShapeError(f"An array of shape {self._shape} can't be viewed in the shape {view.shape}.")
        view._buffer = self._buffer
        return view

    def _blank(self) -> NdArray:
        """A new array of this shape."""
        array = object.__new__(NdArray)
        array._shape, array._buffer = self._shape, Buffer()
        return array

    def __repr__(self) -> str:
        return f"<NdArray({self._shape}) at {id(self):#x}>"

    def __reduce__(self) -> tuple[object, ...]:
        return NdArray.from_numpy_array, (self.get_data("r"),)

    def _read(self, dtype: DType = FLOAT, device: Device | None = None) -> BaseTensor:
        """The tensor, which the caller must not write, on `device` or else the current context's."""
        buffer, device = self._buffer, device or placement.device
        tensor = buffer.tensor
        if tensor is None:
            if buffer.pending is FREED:
                raise AutogradError(
                    "clear_buffer has freed this array. Set persistent=True on its variable to keep it."
                )
            value = buffer.pending if isinstance(buffer.pending, float) else 0.0
            buffer.replace(tensor := ops.full(self._shape, value, dtype=buffer.dtype, device=device))
        elif tensor._spec.device is not device:
            tensor = ops.to_device(tensor, device)
            if not buffer.watched:  # else the program may go on writing through its view
                buffer.tensor = tensor
        if tensor._spec.shape != self._shape:
            tensor = ops.reshape(tensor, self._shape)
        return tensor if buffer.dtype == dtype else ops.astype(tensor, dtype)

    def _writable(self, dtype: DType = FLOAT, device: Device | None = None) -> BaseTensor:
        """The tensor, in row-major memory of its own. As in NNabla, `backward` sees what is written to it."""
        buffer, device = self._buffer, device or placement.device
        if not buffer.owned or buffer.dtype != dtype:
            buffer.replace(ops.copy(self._read(dtype, device)), owned=True)
        elif buffer.tensor._spec.device is not device:
            buffer.tensor = ops.to_device(buffer.tensor, device)
        tensor = self._read(dtype, device)
        tensor._unversioned = buffer.tensor._unversioned = True
        return tensor

    def _assign(self, tensor: BaseTensor) -> None:
        """Take a tensor's values, in such a way that a NumPy view which the program still holds shows them."""
        buffer = self._buffer
        if buffer.watched and buffer.dtype == tensor._spec.dtype:
            ops.write(self._writable(buffer.dtype, buffer.device), tensor)
        else:
            buffer.replace(tensor)

    def _add(self, tensor: BaseTensor) -> None:
        buffer = self._buffer
        if buffer.tensor is None and not isinstance(buffer.pending, float):
            buffer.replace(tensor)
        else:
            self._assign(ops.add(self._read(FLOAT, tensor._spec.device), tensor))


def array_of(tensor: BaseTensor) -> NdArray:
    array = NdArray(tensor._spec.shape)
    array._buffer.replace(tensor)
    return array


def tensor_of(values: ArrayLike) -> BaseTensor:
    return ops.asarray(np.asarray(values), dtype=FLOAT, copy=True)
