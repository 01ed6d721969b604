"""Where a tensor's memory lies, and where new tensors go."""

from __future__ import annotations

import importlib
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

import numpy as np

from pangrad.core.allocator import HOST, Allocator
from pangrad.core.errors import DeviceError

if TYPE_CHECKING:
    from pangrad.core.primitive import Plan
    from pangrad.core.tensor import BaseTensor, OpInput, TensorT


class Device(NamedTuple):
    """Those that `as_device` gives are unique, so the engine compares them by identity."""

    type: str
    ordinal: int = 0

    def __str__(self) -> str:
        return f"{self.type}:{self.ordinal}" if self.type == "cuda" else self.type

    def __repr__(self) -> str:
        return f"device('{self}')"


CPU, META = Device("cpu"), Device("meta")


class Accelerator(Protocol):
    """What the layers above need of a GPU. `x` is a tensor, and an array is one of the library `arrays`."""

    device: Device
    arrays: ModuleType
    allocator: Allocator
    name: str
    capability: tuple[int, int]

    def current(self) -> AbstractContextManager[None]:
        """Within this context, `arrays` works on this GPU, in order with the engine's own work."""

    def array_over(self, x: BaseTensor) -> Any:
        """A view of the memory, for use at once."""

    def adopt(self, array: np.ndarray, cls: type[TensorT]) -> TensorT:
        """A tensor that takes over a fresh array."""

    def lend(self, x: BaseTensor) -> np.ndarray:
        """A view of the memory that the user may keep."""

    def share(self, array: np.ndarray, cls: type[TensorT]) -> TensorT:
        """A tensor over the memory of an array that the user keeps."""

    def download(self, x: BaseTensor) -> np.ndarray:
        """A copy of the values, as a NumPy array."""

    def pinned(self, nbytes: int) -> Any:
        """A storage on the host that the GPU can copy to and from by itself."""

    def run(self, plan: Plan, operands: Sequence[OpInput]) -> list[BaseTensor]:
        """The results of an op that has no kernels."""

    def synchronize(self) -> None:
        """Wait for all work that has been launched."""

    def usage(self) -> Usage: ...

    def reset_peak(self) -> None:
        """Count the peak of `usage` from now."""

    def release_cached(self) -> None:
        """Give the memory that no tensor uses back to the driver."""


class Usage(NamedTuple):
    """In bytes. The first three are this process's, and `free` is what the driver can still give."""

    allocated: int
    peak: int
    reserved: int
    free: int
    total: int


def _gpus() -> ModuleType:
    return importlib.import_module("pangrad.backends.cuda.gpu")


def accelerator(device: Device) -> Accelerator:
    return _meta() if device is META else _accelerator(device.ordinal)


@cache
def _meta() -> Accelerator:
    return cast(Accelerator, importlib.import_module("pangrad.core.meta").Meta())


@cache
def _accelerator(ordinal: int) -> Accelerator:
    return cast(Accelerator, _gpus().Gpu(ordinal))


@cache
def gpu_count() -> int:
    """How many GPUs can be used: 0 if the driver or CuPy is missing."""
    try:
        return _gpus().count()
    except DeviceError:
        return 0


def allocator_of(device: Device) -> Allocator:
    return HOST if device is CPU else accelerator(device).allocator


class _Placement(threading.local):
    """The class holds the process's defaults, and an instance what one thread has put in their place."""

    device = CPU
    gpu = 0  # the one that a bare "cuda" means


placement = _Placement()


def as_device(value: object) -> Device:
    """The present device that `value` names, such as "cpu", "meta" or "cuda:1". None is the default device."""
    if value is None:
        return placement.device
    if value is CPU or (name := str(value)) in ("cpu", "cpu:0"):
        return CPU
    if name == "meta":
        return META
    if not (match := re.fullmatch(r"cuda(?::(\d{1,4}))?", name)):
        raise DeviceError(f"There is no device {name!r}: pangrad runs on 'cpu' and 'cuda'.")
    return _accelerator(int(match[1] or placement.gpu)).device


def get_default_device() -> Device:
    """Where tensors are made if no device is given."""
    return placement.device


def set_default_device(device: Device | str) -> None:
    """Make tensors on `device` from now on, in all threads, unless another is asked for."""
    _Placement.device = as_device(device)
    if _Placement.device.type == "cuda":
        _Placement.gpu = _Placement.device.ordinal


@contextmanager
def on_device(device: Device | str) -> Iterator[None]:
    """Within this context, this thread makes tensors on `device` unless another is asked for."""
    before, own = placement.device, "device" in vars(placement)
    placement.device = as_device(device)
    try:
        yield
    finally:
        if own:
            placement.device = before
        else:
            del placement.device
