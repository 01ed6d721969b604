"""Paddle's names for the engine's devices."""

from __future__ import annotations

from typing import TypeAlias, TypeGuard

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, get_default_device
from pangrad.core.dtypes import DType
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.dialects.kit import gpu_if_any, stand_in_for

_KINDS = ("cpu", "gpu", "cuda", "gpu_pinned", "xpu", "npu", "mlu")


class Place:
    """Where a tensor lies. On a machine without a GPU every place is the CPU, and naming another says so, once."""

    def __init__(self, device: Device = CPU, pinned: bool = False) -> None:
        self._device, self._pinned = device, pinned

    def is_cpu_place(self) -> bool:
        return self._device is CPU and not self._pinned

    def is_gpu_place(self) -> bool:
        return self._device is not CPU

    def is_cuda_pinned_place(self) -> bool:
        return self._pinned

    def is_xpu_place(self) -> bool:
        return False

    def gpu_device_id(self) -> int:
        return self._device.ordinal

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[object, ...]:
        return as_place, (self._name,)

    def __repr__(self) -> str:
        return f"Place({self._name})"

    @property
    def _name(self) -> str:
        return "gpu_pinned" if self._pinned else str(self._device).replace("cuda", "gpu")

    is_custom_place, get_device_id, _equals = is_xpu_place, gpu_device_id, __eq__


PlaceLike: TypeAlias = Place | str | None


class CPUPlace(Place):
    """The host's memory."""

    def __init__(self) -> None:
        super().__init__()


class CUDAPlace(Place):
    """The GPU with that number."""

    def __init__(self, device_id: int | None = 0) -> None:
        super().__init__(gpu_if_any(device_id))


class CUDAPinnedPlace(Place):
    """Memory of the host that a GPU copies from quickly."""

    def __init__(self) -> None:
        super().__init__(CPU, gpu_if_any() is not CPU)


def place_of(x: BaseTensor) -> Place:
    return Place(x._spec.device, ops.is_pinned(x))


def _is_place(value: object) -> TypeGuard[Place | str]:
    return isinstance(value, Place) or (isinstance(value, str) and value.partition(":")[0].lower() in _KINDS)


def as_place(value: PlaceLike) -> Place:
    """None is the current place."""
    if value is None:
        return Place(get_default_device())
    if not _is_place(value):
        raise ValueError(f"A place is 'cpu', 'gpu', 'gpu:0' or the like, not {value!r}.")
    if isinstance(value, Place):
        return value
    kind, _, ordinal = value.lower().partition(":")
    if kind in ("gpu", "cuda"):
        return CUDAPlace(int(ordinal) if ordinal else None)
    if kind == "gpu_pinned":
        return CUDAPinnedPlace()
    return CPUPlace() if kind == "cpu" else Place(stand_in_for(kind.upper()))


def device_of(value: PlaceLike | int) -> Device:
    """A number is that of a GPU."""
    return as_place(f"gpu:{value}" if isinstance(value, int) else value)._device


def moved(x: TensorT, place: Place, blocking: bool | None = True) -> TensorT:
    """`x` if it lies there already, else a copy."""
    if place._pinned:
        return ops.pin_memory(ops.to_device(x, CPU))
    if place._device is CPU and ops.is_pinned(x):
        return ops.clone(x)
    return ops.to_device(x, place._device, non_blocking=blocking is False)


def destination(*arguments: object) -> tuple[Place | None, DType | None]:
    """The place and the element type, if any, among the arguments of a `to` method, which come in any order."""
    place = dtype = None
    for argument in arguments:
        if isinstance(argument, BaseTensor):
            place, dtype = place_of(argument), argument._spec.dtype
        elif _is_place(argument):
            place = as_place(argument)
        elif argument is not None and not isinstance(argument, bool):
            dtype = dtypes.as_dtype(argument)
    return place, dtype
