"""New tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, META, Device, as_device
from pangrad.core.dispatch import apply, as_operand
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import from_host
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import Shape, as_shape
from pangrad.core.spec import Spec, spec_of
from pangrad.core.state import state
from pangrad.core.storage import new_storage
from pangrad.core.tensor import BaseTensor, Operand, TensorT, new_tensor
from pangrad.ops.devices import placed
from pangrad.ops.signatures import DeviceLike, DTypeLike

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor


@primitive
class Full(Primitive):
    shape: Shape
    dtype: DTypeLike
    device: Device
    differentiable = 0
    size_attrs = (0,)

    def infer(self, value: type) -> Spec:
        dtype = dtypes.default_of(dtypes.NUMBER_KINDS[value]) if self.dtype is None else dtypes.as_dtype(self.dtype)
        self.spec = spec_of(_checked(self.shape), dtype, device=self.device)
        return self.spec

    def reference(self, value: float) -> np.ndarray:
        return self.xp.full(self.shape, np.array(value).astype(self.spec.dtype)[()])


def _checked(shape: Shape) -> Shape:
    if any(size is not None and size < 0 for size in shape):
        raise ShapeError(f"A tensor can't have the shape {shape}: sizes can't be negative.")
    return shape


def _or_default(dtype: DTypeLike) -> DType:
    return dtypes.default_float() if dtype is None else dtypes.as_dtype(dtype)


@overload
def asarray(  # type: ignore[overload-overlap]
    obj: TensorT, /, *, dtype: DTypeLike = None, device: DeviceLike = None, copy: bool | None = None
) -> TensorT: ...
@overload
def asarray(
    obj: object, /, *, dtype: DTypeLike = None, device: DeviceLike = None, copy: bool | None = None
) -> Tensor: ...
def asarray(
    obj: object, /, *, dtype: DTypeLike = None, device: DeviceLike = None, copy: bool | None = None
) -> BaseTensor:
    """A tensor from a tensor, array, number or nested sequences. Memory is shared if it can be, unless `copy`."""
    dtype = None if dtype is None else dtypes.as_dtype(dtype)
    if not isinstance(obj, BaseTensor):
        if type(obj) is not np.ndarray and hasattr(obj, "__cuda_array_interface__"):
            return asarray(ops.from_dlpack(obj), dtype=dtype, device=device, copy=copy)
        device = as_device(device)
        if device is CPU:
            return from_host(obj, dtype, copy=copy)
        obj = from_host(obj, dtype, copy=None)
    if device is not None and as_device(device) is not obj._spec.device:
        if copy is False:
            raise ValueError(f"A tensor on {obj._spec.device} can't get to {device} with copy=False.")
        obj, copy = ops.to_device(obj, device), None
    if dtype is None or dtype == obj._spec.dtype:
        return ops.clone(obj) if copy else obj
    if copy is False:
        raise ValueError(f"A {obj._spec.dtype} tensor can't become {dtype} without a copy, and copy=False forbids one.")
    return ops.astype(obj, dtype)


def full(
    shape: int | Sequence[int], fill_value: Operand, *, dtype: DTypeLike = None, device: DeviceLike = None
) -> Tensor:
    value = as_operand(fill_value)
    return apply(
        Full,
        (ops.item(value) if isinstance(value, BaseTensor) else value,),
        (as_shape(shape), dtype, as_device(device)),
    )


def zeros(shape: int | Sequence[int], *, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    """A tensor of zeros: float32 and on the default device, unless it is said otherwise.

    >>> pangrad.zeros((2, 3), dtype=pangrad.int64).shape
    (2, 3)
    """
    return apply(Full, (0.0,), (as_shape(shape), dtype, as_device(device)))


def ones(shape: int | Sequence[int], *, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    """A tensor of ones: float32 and on the default device, unless it is said otherwise."""
    return apply(Full, (1.0,), (as_shape(shape), dtype, as_device(device)))


def empty(shape: int | Sequence[int], *, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    """A tensor whose values are whatever its memory held."""
    if state.tracer is not None or state.capture is not None:  # what it held must not be taken for a constant
        return zeros(shape, dtype=dtype, device=device)
    spec = spec_of(_checked(as_shape(shape)), _or_default(dtype), device=as_device(device))
    return new_tensor(BaseTensor._result, new_storage(spec.nbytes, spec.device), spec)


def generated(values: Callable[[], Any], shape: Shape, dtype: DType, device: DeviceLike) -> Tensor:
    """A tensor of the fresh array that `values` makes on the host. For the meta device, that is never called."""
    if as_device(device) is META:
        return empty(shape, dtype=dtype, device=META)
    return placed(np.asarray(values()).astype(dtype, copy=False), device)


def full_like(x: TensorT, /, fill_value: Operand, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    spec = x._spec
    made = full(spec.shape, fill_value, dtype=spec.dtype if dtype is None else dtype, device=device or spec.device)
    return ops.as_class(made, x._result)


def zeros_like(x: TensorT, /, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    """Zeros with the shape of `x`, and by default its type and device."""
    return full_like(x, 0.0, dtype=dtype, device=device)


def ones_like(x: TensorT, /, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    """Ones with the shape of `x`, and by default its type and device."""
    return full_like(x, 1.0, dtype=dtype, device=device)


def empty_like(x: TensorT, /, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    """A tensor like `x` whose values are not set."""
    spec = x._spec
    made = empty(spec.shape, dtype=spec.dtype if dtype is None else dtype, device=device or spec.device)
    return ops.as_class(made, x._result)


def arange(
    start: float, /, stop: float | None = None, step: float = 1, *, dtype: DTypeLike = None, device: DeviceLike = None
) -> Tensor:
    """The numbers from `start` up to but not including `stop`, `step` apart. One argument is the stop."""
    if step == 0:
        raise ValueError("arange's step can't be 0.")
    start, stop = (0, start) if stop is None else (start, stop)
    if stop is None:  # a size that a graph doesn't know yet, which NumPy would take for no stop at all
        raise TypeError("arange needs a number to stop at, not None.")
    if as_device(device) is META:
        whole = np.array([start, stop, step]).dtype.kind != "f"
        length = max(math.ceil((stop - start) / step), 0)
        return empty(length, dtype=dtypes.int64 if dtype is None and whole else dtype, device=META)
    values = np.arange(start, stop, step)
    if dtype is None and values.dtype.kind != "f":
        dtype = dtypes.int64
    return placed(values.astype(_or_default(dtype), copy=False), device)


def linspace(
    start: float, stop: float, /, num: int, *, dtype: DTypeLike = None, device: DeviceLike = None, endpoint: bool = True
) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`."""
    return generated(lambda: np.linspace(start, stop, num, endpoint=endpoint), (num,), _or_default(dtype), device)


def eye(
    n_rows: int, n_cols: int | None = None, /, *, k: int = 0, dtype: DTypeLike = None, device: DeviceLike = None
) -> Tensor:
    """A matrix of zeros with ones on the diagonal, or `k` places above it."""
    shape, dtype = (n_rows, n_rows if n_cols is None else n_cols), _or_default(dtype)
    return generated(lambda: np.eye(*shape, k, dtype), shape, dtype, device)


def meshgrid(*arrays: TensorT, indexing: str = "xy") -> list[TensorT]:
    """A grid of coordinates for each vector. Unless `indexing` is "ij", the first two axes are swapped."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}.")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    lines = [
        ops.reshape(x, [-1 if i == axis else 1 for i in sorted(axes)]) for x, axis in zip(arrays, axes, strict=True)
    ]
    return ops.broadcast_arrays(*lines)


def _on_or_below(x: BaseTensor, k: int) -> BaseTensor:
    if x._spec.rank < 2:
        raise ShapeError(f"A triangle needs a matrix, not shape {x._spec.shape}.")
    rows, columns = x._spec.shape[-2:]
    return generated(lambda: np.tri(rows, columns, k, bool), (rows, columns), dtypes.bool, x._spec.device)


def tril(x: TensorT, /, *, k: int = 0) -> TensorT:
    """Matrices with zeros above the diagonal `k`."""
    return ops.where(_on_or_below(x, k), x, False)


def triu(x: TensorT, /, *, k: int = 0) -> TensorT:
    """Matrices with zeros below the diagonal `k`."""
    return ops.where(_on_or_below(x, k - 1), False, x)
