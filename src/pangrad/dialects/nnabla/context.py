"""Contexts, and the modes in which graphs are built."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from pangrad.core.device import CPU, Device, get_default_device, set_default_device
from pangrad.core.tensor_float32 import TensorFloat32, allow_tensor_float32
from pangrad.dialects.kit import gpu_if_any, public

__all__ = ["Context", "context_scope", "get_current_context", "set_default_context"]


@dataclass
class Context:
    """Names a device and a type, by its first backend. Functions and solvers keep the one that they were made in."""

    backend: Sequence[str] = field(default_factory=lambda: ["cpu:float"])
    array_class: str = ""
    device_id: str = "0"

    def _device(self) -> Device:
        on_gpu = self.backend and self.backend[0].startswith(("cuda", "cudnn"))
        return gpu_if_any(None if self.device_id == "" else self.device_id) if on_gpu else CPU


def gpu_context(device: Device, extensions: Sequence[str], type_config: str = "float") -> Context:
    return Context(
        [*(f"{name}:{type_config}" for name in extensions), "cpu:float"], "CudaCachedArray", str(device.ordinal)
    )


class Modes:
    context = Context()
    device = CPU  # the context's. The engine's default device counts if it has been changed by other means.
    half = False  # whether products round to float16
    auto_forward = False
    no_grad = False


modes = Modes()


@contextmanager
def _setting(name: str, value: bool) -> Iterator[None]:
    before = getattr(modes, name)
    setattr(modes, name, value)
    try:
        yield
    finally:
        setattr(modes, name, before)


@public
def set_default_context(ctx: Context) -> None:
    """Choose the device and the type for the functions and solvers that are made from now on."""
    device = ctx._device()
    set_default_device(device)
    modes.context, modes.device, modes.half = ctx, device, device is not CPU and ctx.backend[0].endswith(":half")


@public
def get_current_context() -> Context:
    """The context in which functions and solvers are being made."""
    if (device := get_default_device()) is modes.device:
        return modes.context
    return Context() if device is CPU else gpu_context(device, ("cudnn", "cuda"))


@public
@contextmanager
def context_scope(ctx: Context) -> Iterator[None]:
    """`set_default_context` for a block."""
    device, before = get_default_device(), (modes.context, modes.device, modes.half)
    set_default_context(ctx)
    try:
        yield
    finally:
        set_default_device(device)
        modes.context, modes.device, modes.half = before


@public
def set_auto_forward(auto: bool) -> None:
    """Choose whether functions run as soon as they are applied."""
    modes.auto_forward = auto


@public
def get_auto_forward() -> bool:
    """Whether functions run as soon as they are applied."""
    return modes.auto_forward


@public
def auto_forward(auto: bool = True) -> AbstractContextManager[None]:
    """In this block functions run as soon as they are applied."""
    return _setting("auto_forward", auto)


@public
def no_grad(no_grad_: bool = True) -> AbstractContextManager[None]:
    """What is built in this block needs no gradient."""
    return _setting("no_grad", no_grad_)


@public(hints=("recompute_",))
@contextmanager
def recompute(recompute_: bool = True) -> Iterator[None]:
    """A hint that values may be computed again to save memory. It changes no result, and they are kept."""
    yield


allow_tensor_float32("nnabla", **dict.fromkeys(TensorFloat32._fields, os.getenv("NNABLA_CUDA_ALLOW_TF32", "0") != "0"))
