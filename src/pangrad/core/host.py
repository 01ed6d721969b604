"""Tensors to and from NumPy arrays, and running a primitive's reference."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pangrad.core import background, dtypes
from pangrad.core.allocator import HOST
from pangrad.core.device import CPU, Device, accelerator
from pangrad.core.dtypes import DType
from pangrad.core.errors import DeviceError, ShapeError
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec, spec_of
from pangrad.core.state import state
from pangrad.core.storage import array_over, new_storage, storage_around
from pangrad.core.tensor import BaseTensor, new_tensor

_FEW_NUMBERS = 64
_PYTHON_DATA, _NOT_PYTHON_DATA = (list, int, float, complex, Sequence), (np.generic, bytes, str)


def catch_up(x: BaseTensor, *, for_writing: bool = False) -> None:
    """Run, or wait for, the recorded ops that must come before this use of the tensor's memory."""
    storage = x._storage
    if state.capture is not None:
        state.capture.note_look(x, for_writing)
    if for_writing:
        storage.derived = None
    if (recorder := storage.recorder) is not None:
        recorder.flush()
    if (current := state.recorder) is not None and current is not recorder:  # as `vmap` is, inside a recording
        current.settle(x, for_writing=for_writing)
    if background.job is not None:
        background.wait_for(storage, for_writing)


def peek(x: BaseTensor, *, for_writing: bool = False) -> np.ndarray:
    """The current values, for use at once: the array must not outlive `x`. It is a copy of a GPU's memory."""
    if for_writing and (device := x._spec.device) is not CPU:
        raise DeviceError(f"A tensor on {device} can't share its memory with NumPy; move it to the CPU first.")
    storage, spec, offset = x._storage, x._spec, x._offset
    if for_writing or storage.recorder is not None or state.recorder is not None or background.job is not None:
        catch_up(x, for_writing=for_writing)
        if x._storage is not storage:  # another thread has changed its layout
            return peek(x, for_writing=for_writing)
    if not isinstance(storage.block[0], np.ndarray):  # which it is for any device while a graph is built
        return accelerator(spec.device).download(x)
    array = array_over(storage.block[0], spec, offset)
    return array.copy() if spec.private and not for_writing else array  # any reader may free a private layout


@contextmanager
def resident(x: BaseTensor, *others: BaseTensor) -> Iterator[tuple[Any, ...]]:
    """The array library of the tensors' device, and then their values there, to compute with outside a primitive."""
    device = x._spec.device
    if strangers := {other._spec.device for other in others} - {device}:
        raise DeviceError(f"The tensors must be on one device, but lie on {device} and {strangers.pop()}.")
    if device is CPU or state.abstract:
        yield np, *map(peek, (x, *others))
        return
    gpu = accelerator(device)
    arrays = [gpu.array_over(tensor) for tensor in (x, *others)]
    with gpu.current():
        yield gpu.arrays, *arrays


def namespace(array: Any) -> Any:
    """NumPy, or CuPy for one of its arrays."""
    return accelerator(_device_of(array)).arrays if _is_on_gpu(array) else np


def _is_on_gpu(array: object) -> bool:
    return type(array) is not np.ndarray and hasattr(type(array), "__cuda_array_interface__")


def _device_of(array: Any) -> Device:
    return Device("cuda", array.device.id)


def adopt(array: np.ndarray, cls: type[BaseTensor] | None = None) -> Any:
    """A tensor that takes over a fresh array, which nobody else may keep, on that array's device."""
    if type(array) is not np.ndarray and _is_on_gpu(array):
        return accelerator(_device_of(array)).adopt(array, cls or BaseTensor._result)
    array = np.asarray(array, order="C")
    storage, _ = storage_around(array, shared=False)
    return new_tensor(cls or BaseTensor._result, storage, spec_of(array.shape, dtypes.as_dtype(array.dtype)))


def from_host(
    value: object, dtype: DType | None = None, *, copy: bool | None = True, cls: type[BaseTensor] | None = None
) -> Any:
    """A CPU tensor from an array, a number or nested sequences. With `copy=None` an array is shared if it can be."""
    cls = cls or BaseTensor._result
    if isinstance(value, np.ndarray):
        own = value.dtype
        if dtype is None:
            dtype = own if own in dtypes.KINDS else dtypes.as_dtype(own.newbyteorder("="))
        itemsize = dtype.itemsize
        if not copy and own == dtype and (flags := value.flags).aligned and not math.gcd(*value.strides) % itemsize:
            storage, offset = storage_around(np.asarray(value), shared=True)
            strides = None if flags.c_contiguous else tuple(step // itemsize for step in value.strides)
            return new_tensor(cls, storage, spec_of(value.shape, dtype, strides), offset)
    elif isinstance(value, _NOT_PYTHON_DATA) or not isinstance(value, _PYTHON_DATA):
        return from_host(np.asarray(value), dtype, copy=copy, cls=cls)
    elif copy is not False and (packed := _from_few_numbers(value, dtype, cls)) is not None:
        return packed
    else:
        value, dtype = _from_python(value, dtype)
    if copy is False:
        raise ValueError(f"These values can't become a {dtype} tensor without a copy, and copy=False forbids one.")
    return _copied(value, spec_of(value.shape, dtype), cls)


def _from_few_numbers(value: object, dtype: DType | None, cls: type[BaseTensor]) -> Any:
    """A number or a short list, if `struct` can write it straight into a tensor, at a third of NumPy's cost."""
    numbers, shape = (value, (len(value),)) if type(value) is list else ((value,), ())
    if not 0 < len(numbers) <= _FEW_NUMBERS or not (kinds := set(map(type, numbers))) <= {int, float}:
        return None
    if dtype is None:
        dtype = dtypes.default_float() if float in kinds else dtypes.int64
    if dtype.char not in ("fd" if float in kinds else "il"):
        return None
    spec = spec_of(shape, dtype)
    storage = new_storage(spec.nbytes)
    try:
        struct.pack_into(f"{len(numbers)}{dtype.char}", storage.block[0], 0, *numbers)
    except (struct.error, OverflowError):
        return None
    return new_tensor(cls, storage, spec)


def _from_python(value: object, dtype: DType | None) -> tuple[np.ndarray, DType]:
    """Python floats take the default type; tensors and NumPy values inside the sequences keep their own."""
    first = value
    while isinstance(first, (list, tuple)) and first:
        first = first[0]
    try:
        array = np.array(_arrays_for_tensors(value) if isinstance(first, BaseTensor) else value, dtype)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
        raise ShapeError("The nested sequences have different lengths, so they don't form a tensor.") from None
    if dtype is None:
        dtype = dtypes.as_dtype(array.dtype)
        if dtypes.KINDS[dtype] >= dtypes.FLOATING and not isinstance(first, (BaseTensor, np.ndarray, np.generic)):
            dtype = dtypes.default_of(dtypes.KINDS[dtype])
    return array, dtype


def _arrays_for_tensors(value: object) -> Any:
    if isinstance(value, list | tuple):
        return [_arrays_for_tensors(item) for item in value]
    return peek(value) if isinstance(value, BaseTensor) else value


def _copied(array: np.ndarray, spec: Spec, cls: type[BaseTensor]) -> Any:
    storage = new_storage(spec.nbytes)
    if type(array) is np.ndarray and array.dtype == spec.dtype:
        array_over(storage.block[0], spec, 0)[...] = array
    else:
        with np.errstate(all="ignore"):
            np.copyto(array_over(storage.block[0], spec, 0), array, casting="unsafe")
    return new_tensor(cls, storage, spec)


def run_reference(plan: Plan, operands: Sequence[Any]) -> list[Any]:
    if state.recorder is not None:
        if state.abstract or state.tracer is not None:
            return state.recorder.record(plan, operands)
        if state.capture is not None:
            return state.capture.reference(plan, operands)
    if plan.device is not CPU:
        return accelerator(plan.device).run(plan, operands)
    op = plan.op
    arrays = [
        peek(x, for_writing=index in op.writes) if isinstance(x, BaseTensor) else x for index, x in enumerate(operands)
    ]
    with np.errstate(all="ignore"):  # inf and NaN are results like any other, as they are in kernels
        values = op.reference(*arrays) if op.writes else HOST.with_room(op.reference, *arrays)
    results = []
    for value, spec in zip((values,) if len(plan.results) == 1 else values or (), plan.results, strict=True):
        fresh = type(value) is np.ndarray and value.flags.owndata and value.flags.c_contiguous
        if fresh and spec.contiguous and value.dtype == spec.dtype and value.shape == spec.shape:
            results.append(new_tensor(plan.result_class, storage_around(value, shared=False)[0], spec))
        else:
            results.append(_copied(value, spec, plan.result_class))
    return results
