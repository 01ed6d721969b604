"""Element types, places and generated names."""

from __future__ import annotations

import enum
from collections import defaultdict
from typing import Any

import ml_dtypes
import numpy as np

from pangrad.core import dispatch, dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import warn_runs_on_cpu

_NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


class dtype:
    """Paddle's name for one of the engine's element types."""

    def __init__(self, name: str) -> None:
        self.name = name.upper()
        self.dtype = np.dtype(name)  # NumPy, and so the engine, takes whatever has this attribute as a dtype

    def __repr__(self) -> str:
        return f"paddle.{self.dtype.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype_of, (self.dtype.name,)


DTYPES = {np.dtype(name): dtype(name) for name in _NAMES.split()}


def dtype_of(value: Any) -> dtype:
    return DTYPES[dtypes.as_dtype(value)]


def engine_dtype(value: Any, default: Any = None) -> Any:
    return default if value is None else dtypes.as_dtype(value)


def get_default_dtype() -> str:
    return dtypes.default_float().name


def set_default_dtype(d: Any) -> None:
    dispatch.set_default_dtype(d)


def finfo(dtype: Any) -> Any:
    return ml_dtypes.finfo(dtypes.as_dtype(dtype))


def iinfo(dtype: Any) -> Any:
    return np.iinfo(dtypes.as_dtype(dtype))


class VarType(enum.Enum):
    DENSE_TENSOR = 7


class Place:
    """Where a tensor lies, which is always the CPU. Naming an accelerator says so, once."""

    def is_cpu_place(self) -> bool:
        return True

    def is_gpu_place(self) -> bool:
        return False

    is_cuda_pinned_place = is_xpu_place = is_custom_place = is_gpu_place

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place)

    def __hash__(self) -> int:
        return hash(Place)

    def __repr__(self) -> str:
        return "Place(cpu)"


class CPUPlace(Place):
    pass


class CUDAPlace(Place):
    def __init__(self, device_id: int = 0) -> None:
        warn_runs_on_cpu("CUDA")


class CUDAPinnedPlace(Place):
    def __init__(self) -> None:
        warn_runs_on_cpu("CUDA")


CPU = CPUPlace()
_ACCELERATORS = {"gpu": "CUDA", "gpu_pinned": "CUDA", "cuda": "CUDA", "xpu": "XPU", "npu": "NPU", "mlu": "MLU"}


def is_place(value: Any) -> bool:
    return isinstance(value, Place) or (
        isinstance(value, str) and value.partition(":")[0].lower() in ("cpu", *_ACCELERATORS)
    )


def as_place(value: Any) -> Place:
    if value is not None and not is_place(value):
        raise ValueError(f"A place is 'cpu', 'gpu', 'gpu:0' or the like, not {value!r}.")
    if isinstance(value, str) and (accelerator := _ACCELERATORS.get(value.partition(":")[0].lower())):
        warn_runs_on_cpu(accelerator)
    return CPU


def dtype_among(*arguments: Any) -> Any:
    """The element type, if any, among the arguments of a `to` method, which come in any order."""
    found = None
    for argument in arguments:
        if isinstance(argument, BaseTensor):
            found = argument._spec.dtype
        elif is_place(argument):
            as_place(argument)
        elif argument is not None and not isinstance(argument, bool):
            found = dtypes.as_dtype(argument)
    return found


counts: defaultdict[str, int] = defaultdict(int)


def counted_name(prefix: str) -> str:
    """`prefix_0`, then `prefix_1`, and so on through the process."""
    counts[prefix] += 1
    return f"{prefix}_{counts[prefix] - 1}"
