"""One GPU as the engine sees it: its memory, and the order of its work. All work goes to CUDA's default stream."""

from __future__ import annotations

import gc
import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from pangrad.backends.cuda import references, transfers
from pangrad.core import dtypes, profiling
from pangrad.core.allocator import DROP, Allocator
from pangrad.core.device import CPU, Device, Usage
from pangrad.core.errors import DeviceError, OutOfMemoryError
from pangrad.core.host import catch_up, peek
from pangrad.core.primitive import Plan
from pangrad.core.spec import spec_of
from pangrad.core.storage import PinnedStorage, Storage
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.core.transfer import Transfer

T = TypeVar("T")
_INSUFFICIENT_DRIVER, _NO_DEVICE = 35, 100  # CUDA's error codes


def _cupy() -> ModuleType:
    try:
        return importlib.import_module("cupy")
    except ImportError as error:
        if error.name == "cupy":
            raise DeviceError("Running on a GPU needs CuPy, which is missing: pip install 'pangrad[cuda]'") from None
        raise DeviceError(f"Running on a GPU needs CuPy, which fails to load: {error.__cause__ or error}") from None


def count() -> int:
    """How many GPUs there are. If none can be used, the error says what is missing."""
    runtime = _cupy().cuda.runtime
    try:
        return runtime.getDeviceCount()
    except runtime.CUDARuntimeError as error:
        if error.status == _NO_DEVICE:
            raise DeviceError("No NVIDIA GPU was found, or CUDA_VISIBLE_DEVICES hides all of them.") from None
        if error.status != _INSUFFICIENT_DRIVER:
            raise DeviceError(f"CUDA fails to start: {error}") from None
    if version := runtime.driverGetVersion():
        raise DeviceError(f"The NVIDIA driver serves CUDA {version // 1000} at most, which is too old for this CuPy.")
    raise DeviceError("Running on a GPU needs the NVIDIA driver, which is missing.")


def _in_words(nbytes: int) -> str:
    return f"{nbytes / 2**30:,.2f} GiB" if nbytes >= 2**30 else f"{nbytes / 2**20:,.2f} MiB"


def _forever() -> bool:
    """The lease of memory that another library may reach: there is no telling when it stops."""
    return True


class Gpu:
    """See `Accelerator`."""

    def __init__(self, ordinal: int) -> None:
        if ordinal >= (found := count()):
            raise DeviceError(f"There is no device 'cuda:{ordinal}': the GPUs are numbered from 0 to {found - 1}.")
        self.device, self.arrays = Device("cuda", ordinal), _cupy()
        self.cuda = self.arrays.cuda
        properties = self.cuda.runtime.getDeviceProperties(ordinal)
        self.name, self.capability = properties["name"].decode(), (properties["major"], properties["minor"])
        self.allocator = Allocator(self._obtain)
        self.copies = transfers.Copies(self)
        self._pool, self._peak = self.arrays.get_default_memory_pool(), 0

    @contextmanager
    def current(self) -> Iterator[None]:
        try:
            with self.cuda.Device(self.device.ordinal), self.cuda.Stream.null:
                yield
        except self.cuda.memory.OutOfMemoryError as error:
            raise self._out_of_memory(error._size) from None

    def _out_of_memory(self, nbytes: int) -> OutOfMemoryError:
        usage = self.usage()
        return OutOfMemoryError(
            f"{self.device} is out of memory: {_in_words(nbytes)} more were wanted, while tensors hold "
            f"{_in_words(usage.allocated)} and {_in_words(usage.free)} of {_in_words(usage.total)} are free. "
            "Try a smaller batch."
        )

    def with_room(self, function: Callable[[], T]) -> T:
        """Call `function` on this GPU; if memory runs out, once more after freeing all that can be."""
        with self.current():
            try:
                return function()
            except self.cuda.memory.OutOfMemoryError:
                pass
            gc.collect()
            self.release_cached()
            return function()

    def _obtain(self, nbytes: int) -> tuple[Any, int]:
        def obtain() -> tuple[Any, int]:
            memory = self.arrays.empty(nbytes, np.uint8)
            self._peak = max(self._peak, self._pool.used_bytes())
            return memory, memory.data.ptr

        return self.with_room(obtain)

    def release_cached(self) -> None:
        self.allocator.release_cached()
        with self.current():
            self._pool.free_all_blocks()

    def usage(self) -> Usage:
        with self.current():
            used, reserved = self._pool.used_bytes(), self._pool.total_bytes()
            self._peak = max(self._peak, used)
            return Usage(used - self.allocator.cached_bytes(), self._peak, reserved, *self.cuda.runtime.memGetInfo())

    def reset_peak(self) -> None:
        self.allocator.release_cached()  # the pool counts these blocks as used
        self._peak = 0

    def synchronize(self) -> None:
        with self.current():
            self.cuda.runtime.deviceSynchronize()

    def array_over(self, x: BaseTensor) -> Any:
        catch_up(x)
        spec = x._spec
        strides = tuple(stride * spec.dtype.itemsize for stride in spec.strides) if spec.size else None
        return self.arrays.ndarray(spec.shape, spec.dtype, x._storage.block[0].data + x._offset, strides)

    def lend(self, x: BaseTensor) -> np.ndarray:
        catch_up(x, for_writing=True)
        storage = x._storage
        storage.leave(self.allocator)
        storage.aliased, storage.lease = True, _forever
        return self.array_over(x)

    def share(self, array: np.ndarray, cls: type[BaseTensor]) -> Any:
        x = self._around(array, cls)
        x._storage.aliased, x._storage.lease = True, _forever
        return x

    def adopt(self, array: np.ndarray, cls: type[BaseTensor]) -> Any:
        return self._around(array if array.flags.c_contiguous else self.with_room(array.copy), cls)

    def _around(self, array: Any, cls: type[BaseTensor]) -> Any:
        dtype = dtypes.as_dtype(array.dtype)
        strides = None if array.flags.c_contiguous else tuple(step // dtype.itemsize for step in array.strides)
        reaches = [max(size - 1, 0) * step for size, step in zip(array.shape, array.strides, strict=True)]
        offset = -sum(reach for reach in reaches if reach < 0)
        nbytes = sum(map(abs, reaches)) + dtype.itemsize if array.size else 0
        memory = self.arrays.ndarray((nbytes,), np.uint8, array.data + -offset)
        spec = spec_of(array.shape, dtype, strides, self.device)
        return new_tensor(cls, Storage((memory, memory.data.ptr, DROP)), spec, offset)

    def pinned(self, nbytes: int) -> PinnedStorage:
        with self.current():
            memory = np.frombuffer(self.cuda.alloc_pinned_memory(nbytes or 1), np.uint8, nbytes or 1)
        storage = PinnedStorage((memory, memory.__array_interface__["data"][0], DROP))
        storage.aliased = True  # so that its tensor never moves to other memory
        return storage

    def download(self, x: BaseTensor) -> np.ndarray:
        spec = x._spec.with_dtype(x._spec.dtype).on(CPU)
        return np.array(peek(self.copies.transfer(x, spec, waits=True)))

    def run(self, plan: Plan, operands: Sequence[Any]) -> list[Any]:
        if isinstance(plan.op, Transfer):
            result = self.copies.transfer(operands[0], plan.results[0], waits=plan.op.waits)
            result.__class__ = plan.result_class
            return [result]
        if profiling.active is None:
            return references.run(self, plan, operands)

        def finished() -> list[BaseTensor]:
            results = references.run(self, plan, operands)
            self.synchronize()
            return results

        return profiling.timed(finished, profiling.active.gpu_references[plan.op.name], [plan])()
