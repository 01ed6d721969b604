"""Which device an argument means, and where tensors go without one.

The default is this dialect's own: PyTorch programs place their tensors themselves, whatever the engine's is.
"""

from __future__ import annotations

import threading
from typing import TypeAlias

from pangrad.core import errors
from pangrad.core.device import CPU, META, Device, as_device, gpu_count
from pangrad.dialects.kit import public, warn_runs_on_cpu
from pangrad.dialects.torch._errors import DeviceError, give_built_in_name

_public = public.reporting("torch")
_DEVICE_TYPES = ("cpu", "cuda", "mps", "xpu", "xla", "hpu", "mtia", "meta")


class device:
    """Where a tensor lies: `device("cpu")`, `device("cuda:1")` or `device("meta")`, whose tensors have no values.

    As a context, it is the default device for new tensors in this thread.
    """

    __module__ = "torch"
    type: str
    index: int | None

    def __init__(self, type: str | int | device | Device | None, index: int | None = None) -> None:
        if isinstance(type, int):
            type = f"cuda:{type}"
        if not isinstance(type, str | device):
            raise TypeError(f"A device is named by a string such as 'cpu', not by {type!r}.")
        self.type, colon, ordinal = str(type).partition(":")
        if self.type not in _DEVICE_TYPES or (colon and not ordinal.isdigit()):
            raise DeviceError(f"{type!r} is not a device: expected one of {', '.join(_DEVICE_TYPES)}, then ':index'.")
        self.index = int(ordinal) if colon else index

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type='{self.type}'" + (")" if self.index is None else f", index={self.index})")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and (self.type, self.index) == (other.type, other.index)

    def __hash__(self) -> int:
        return hash((self.type, self.index))

    def __reduce__(self) -> tuple[object, ...]:
        return device, (self.type,) if self.index is None else (self.type, self.index)

    def __enter__(self) -> device:
        _defaults.entered += (_usable(self),)
        return self

    def __exit__(self, *exception: object) -> None:
        _defaults.entered = _defaults.entered[:-1]


DeviceLike: TypeAlias = device | Device | str | int | None


class _Shown(dict[Device, device]):
    def __missing__(self, key: Device) -> device:
        return self.setdefault(key, device(str(key)))


DEVICES = _Shown()  # the `torch.device` of each of the engine's


class _Defaults(threading.local):
    """The class holds what is set for the process. A bare "cuda" follows the current GPU, so it is kept as a name."""

    chosen: device | None = None
    by_tensor_type: device | None = None
    entered: tuple[device, ...] = ()


_defaults = _Defaults()


def device_for(value: DeviceLike, default: Device | None = None) -> Device:
    """The present device that a `device` argument names. None stands for `default`, or else the program's default."""
    if value is None:
        if default is not None:
            return default
        if (value := _defaults.entered[-1] if _defaults.entered else _Defaults.chosen) is None:
            return tensor_type_device()
    if type(value) is Device:
        return value
    named = value if type(value) is device else None if value == "cpu" else device(value)
    if named is None or named.type == "cpu":
        return CPU
    if named.type == "meta":
        return META
    reason = "pangrad runs on 'cpu' and 'cuda'."
    if named.type == "cuda":
        try:
            return as_device(named)
        except errors.DeviceError as error:
            if gpu_count():
                give_built_in_name(error)
                raise
            reason = f"{str(error).rstrip('.')}."
    raise DeviceError(
        f"The device '{named.type}' is not available: {reason} "
        "Choose with torch.device('cuda' if torch.cuda.is_available() else 'cpu')."
    )


def device_for_data(value: DeviceLike, own: Device) -> Device:
    """For data that lies on `own`: a default device moves it, and a default tensor type doesn't."""
    return device_for(value, None if _defaults.entered or _Defaults.chosen else own)


def tensor_type_device() -> Device:
    """Where `torch.Tensor(...)` puts its result."""
    return CPU if _Defaults.by_tensor_type is None else as_device("cuda")


def gpu_for(value: DeviceLike) -> Device:
    """The GPU that an argument of `torch.cuda` names. None is the current one."""
    if (found := device_for("cuda" if value is None else value)).type != "cuda":
        raise ValueError(f"Expected a cuda device, but got: {value}")
    return found


def _usable(value: DeviceLike) -> device:
    """For a choice that covers a whole program. An absent accelerator's work runs on the CPU, with one warning."""
    named = device(value)
    if named.type in ("cpu", "meta") or (named.type == "cuda" and gpu_count()):
        device_for(named)
        return named
    warn_runs_on_cpu(named.type.upper())
    return DEVICES[CPU]


@_public
def set_default_device(device: DeviceLike) -> None:
    """Make new tensors on `device` unless another is asked for. None stands for the CPU."""
    _Defaults.chosen = None if device is None else _usable(device)


def set_tensor_type_device(on_gpu: bool) -> None:
    chosen = _usable("cuda" if on_gpu else "cpu")
    _Defaults.by_tensor_type = chosen if chosen.type == "cuda" else None


@_public
def get_default_device() -> device:
    """Where new tensors are made."""
    return DEVICES[device_for(None)]
