"""Tensors whose memory child processes see too, whether they are forked or spawned."""

from __future__ import annotations

import weakref
from multiprocessing import context, reduction, sharedctypes
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.core.storage import Storage
from pangrad.dialects.torch._tensor import Tensor

_buffers: weakref.WeakKeyDictionary[Storage, Any] = weakref.WeakKeyDictionary()


def _over(buffer: Any, dtype: Any, shape: Any, cls: type[Tensor], requires_grad: bool = False) -> Any:
    tensor = ops.from_numpy(np.ndarray(shape, dtype, buffer), cls)
    _buffers[tensor._storage] = buffer
    return ops.set_requires_grad(tensor, requires_grad)


def is_shared(x: Tensor) -> bool:
    return x._storage in _buffers


def share(x: Tensor) -> Tensor:
    """Move `x` to shared memory. Views that were taken before stay with the old memory."""
    if x.is_cpu and not is_shared(x):
        shared = _over(sharedctypes.RawArray("B", x.nbytes), x._spec.dtype, x._spec.shape, Tensor)
        ops.rebind(x, ops.write(shared, ops.borrow(x)))
    reduction.ForkingPickler.register(type(x), _reduce)
    return x


def _reduce(x: Tensor) -> Any:
    """Memory can be handed over only while a process starts. Through a queue, a copy travels."""
    if x.is_cuda and context.get_spawning_popen() is not None:
        raise UnsupportedError("Processes can't share a GPU's memory; give the new one tensor.cpu().")
    if not is_shared(x) or context.get_spawning_popen() is None:
        return x.__reduce__()
    buffer = _buffers[x._storage]
    if x.nbytes != len(buffer) or not x.is_contiguous():
        raise UnsupportedError("Give a new process the whole shared tensor, and take views of it there.")
    return _over, (buffer, x._spec.dtype, x._spec.shape, type(x), x.requires_grad)
