"""Computing on a tensor's array where it lies, and what NumPy and CuPy don't do alike."""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device
from pangrad.core.dtypes import DType
from pangrad.core.extras import import_extra
from pangrad.core.host import adopt, from_host, namespace, peek, resident
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.core.transfer import to_device


def held_as(dtype: DType, xp: ModuleType) -> DType:
    """The type in which `xp` computes with such values: CuPy gets float32 for bfloat16."""
    return dtypes.float32 if xp is not np and dtype == dtypes.bfloat16 else dtype


def arrays_of(*operands: Any) -> AbstractContextManager[tuple[Any, ...]]:
    """`resident`, for operands that are brought together as an op's are. None stays None."""
    if len(operands) == 1 and isinstance(x := operands[0], BaseTensor) and x._spec.device is CPU:
        return nullcontext((np, peek(x)))
    return _arrays_of(operands)


@contextmanager
def _arrays_of(operands: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    tensors = [x for x in operands if isinstance(x, BaseTensor)]
    device = next((x._spec.device for x in tensors if x._spec.device is not CPU), CPU)
    if device is not CPU and not state.abstract:
        freely = any(x._follows_operands for x in tensors)
        tensors = [_for_cupy(x, device if freely or not x._spec.rank else x._spec.device) for x in tensors]
    with resident(*tensors) as (xp, *arrays):
        found = iter(arrays)
        yield xp, *(next(found) if isinstance(x, BaseTensor) else x if x is None else xp.asarray(x) for x in operands)


def _for_cupy(x: BaseTensor, device: Device) -> BaseTensor:
    x = to_device(ops.borrow(x), device)
    return ops.astype(x, dtypes.float32) if x._spec.dtype == dtypes.bfloat16 else x


def tensor_like(x: TensorT, array: np.ndarray, dtype: DType | None = None) -> TensorT:
    """A copy of a computed array, as a tensor of the class of `x`. A NumPy array goes to its device too."""
    if namespace(array) is np:
        return to_device(from_host(np.asarray(array), dtype, cls=x._result), x._spec.device)
    result = adopt(array.copy(), x._result)
    return result if dtype is None else ops.astype(result, dtype, copy=False)


def special_function(name: str, xp: ModuleType) -> Any:
    """One of `scipy.special`, or CuPy's counterpart."""
    if xp is np:
        return getattr(import_extra("scipy.special", "science", f"The function {name}"), name)
    return getattr(importlib.import_module("cupyx.scipy.special"), name)


def accumulated(combine: np.ufunc, x: np.ndarray, axis: int) -> np.ndarray:
    """`combine.accumulate`, which CuPy has only for sums and products."""
    if namespace(x) is np:
        return combine.accumulate(x, axis)
    x, step = np.moveaxis(x, axis, 0).copy(), 1
    while step < len(x):
        x[step:] = combine(x[:-step], x[step:])
        step *= 2
    return np.moveaxis(x, 0, axis)


def run_starts(x: np.ndarray) -> np.ndarray:
    """Which slices along axis 0 differ from the one before."""
    rows = x.reshape(len(x), math.prod(x.shape[1:]))
    starts = namespace(x).ones(len(x), bool)
    starts[1:] = (rows[1:] != rows[:-1]).any(1)
    return starts


def comparable(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In one type on a GPU, where CuPy's searches would compare two types by the rules of C."""
    if namespace(a) is np:
        return a, b
    dtype = np.result_type(a.dtype, b.dtype)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def insertion_places(edges: np.ndarray, wanted: np.ndarray, side: str) -> np.ndarray:
    """`searchsorted`, in which each row of `wanted` may have its own row of `edges`."""
    xp, (edges, wanted) = namespace(edges), comparable(edges, wanted)
    if edges.ndim < 2:
        return xp.searchsorted(edges, wanted, side)
    places = xp.empty(wanted.shape, np.int64)
    for row in np.ndindex(edges.shape[:-1]):
        places[row] = xp.searchsorted(edges[row], wanted[row], side)
    return places
