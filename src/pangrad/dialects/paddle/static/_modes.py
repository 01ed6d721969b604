"""Switching between the modes, and settings that only guide Paddle's own runtime."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor_float32 import allow_tensor_float32
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._places import CPUPlace, CUDAPlace, PlaceLike
from pangrad.dialects.paddle.device import set_device
from pangrad.dialects.paddle.static import _training  # noqa: F401  (it lets optimizers join programs)
from pangrad.dialects.paddle.static._building import start_building

_flags: dict[str, object] = {"FLAGS_cublas_allow_tf32": False, "FLAGS_cudnn_allow_tf32": True}


@public
def enable_static() -> None:
    """From now on, operations are added to the default program."""
    mode.static = True
    start_building()


@public
def disable_static(place: PlaceLike = None) -> None:
    """From now on, operations run when they are called, at `place`."""
    mode.static, mode.builder = False, None
    if place is not None:
        set_device(place)


@public(hints=("prefix",))
@contextlib.contextmanager
def name_scope(prefix: str | None = None) -> Iterator[None]:
    """A context that groups operations in Paddle's drawings of a program. It changes no variable's name."""
    yield


@public(hints=("device",))
@contextlib.contextmanager
def device_guard(device: str | None = None) -> Iterator[None]:
    """A context that suggests a device. A whole program runs at its executor's place."""
    yield


@public(hints=("device_count",))
def cpu_places(device_count: int | None = None) -> list[CPUPlace]:
    """One place, since one run already uses all cores."""
    return [CPUPlace()]


@public
def cuda_places(device_ids: Sequence[int] | None = None) -> list[CUDAPlace]:
    """The place of the first of these GPUs: a program runs on one."""
    return [CUDAPlace(device_ids[0] if device_ids else 0)]


@public
def set_flags(flags: Mapping[str, object]) -> None:
    """Keep settings of Paddle's allocators and kernels, for `get_flags`. Only those for TensorFloat-32 have effect."""
    if flags.get("FLAGS_check_nan_inf"):
        raise UnsupportedError("FLAGS_check_nan_inf is not supported by pangrad.")
    _flags.update(flags)
    products, convolutions = (bool(_flags[f"FLAGS_{library}_allow_tf32"]) for library in ("cublas", "cudnn"))
    allow_tensor_float32("paddle", products=products, convolutions=convolutions)


@public
def get_flags(flags: str | Sequence[str]) -> dict[str, object]:
    """What `set_flags` was given for these names, or else False."""
    return {name: _flags.get(name, False) for name in ([flags] if isinstance(flags, str) else flags)}
