"""Tensors whose memory other processes see too, whether they inherit it or get it through a queue or as an argument."""

from __future__ import annotations

import os
import weakref
from dataclasses import dataclass
from multiprocessing import context, heap, reduction
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.core.shapes import Shape
from pangrad.core.spec import QuantizedSpec, spec_of
from pangrad.core.storage import Storage, storage_around
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor

_FILE_BYTES = 16 << 20  # many tensors lie in one file, as a process may have few open
_ALIGNMENT = 64


class _File:
    """Memory that is handed out once, so that no process needs to know when the others are done with a part."""

    def __init__(self, arena: heap.Arena, *, received: bool = False) -> None:
        self.arena, self.used, self.owner = arena, 0, os.getpid()
        if received and hasattr(arena, "fd"):
            weakref.finalize(self, os.close, arena.fd)

    def __reduce__(self) -> tuple[object, ...]:
        return _received, (self.arena,)


def _received(arena: heap.Arena) -> _File:
    return _File(arena, received=True)


@dataclass
class _Part:
    file: _File
    start: int
    size: int

    def memory(self) -> np.ndarray:
        return np.frombuffer(self.file.arena.buffer, np.uint8, self.size, self.start)


_parts: weakref.WeakKeyDictionary[Storage, _Part] = weakref.WeakKeyDictionary()
_current: _File | None = None
_shared_as_arguments: set[type[BaseTensor]] = set()


def _reserve(size: int) -> _Part:
    global _current
    if _current is None or _current.owner != os.getpid() or _current.used + size > _current.arena.size:
        _current = _File(heap.Arena(max(size, _FILE_BYTES)))
    start = _current.used
    _current.used += -(-size // _ALIGNMENT) * _ALIGNMENT
    return _Part(_current, start, size)


def is_shared(x: BaseTensor) -> bool:
    """Whether `x` lies in shared memory."""
    return x._storage in _parts


def share(x: TensorT) -> TensorT:
    """Move the storage of `x`, with all its views, to shared memory."""
    if x._spec.device is CPU and not is_shared(x):
        ops.address(x)
        storage = x._storage
        values = storage.export()  # after which the allocator no longer owns the old block
        part = _reserve(values.size)
        memory = part.memory()
        memory[...] = values
        moved, _ = storage_around(memory, shared=True)
        storage.block, storage.address, storage.lease = moved.block, moved.address, moved.lease
        _parts[storage] = part
    for cls in (type(x), x._result, *x._result.__subclasses__()):
        reduction.ForkingPickler.register(cls, _reduce)
    return x


def share_as_arguments(*classes: type[BaseTensor]) -> None:
    """From now on, such tensors move to shared memory when they are sent to a process that is being started."""
    _shared_as_arguments.update(classes)
    for cls in classes:
        reduction.ForkingPickler.register(cls, _reduce)


def _reduce(x: BaseTensor) -> Any:
    if x._spec.device.type == "cuda" and context.get_spawning_popen() is not None:
        raise UnsupportedError("Processes can't share a GPU's memory; give the new one tensor.cpu().")
    is_argument = type(x) in _shared_as_arguments and context.get_spawning_popen() is not None
    if is_argument and x._spec.size and type(x._spec) is not QuantizedSpec:  # which sharing would widen
        share(x)
    if not is_shared(x):
        return x.__reduce__()
    spec = x._spec
    return _over, (_parts[x._storage], type(x), spec.dtype, spec.shape, spec.strides, x._offset, ops.requires_grad(x))


def _over(
    part: _Part, cls: type[BaseTensor], dtype: DType, shape: Shape, strides: Shape, offset: int, requires_grad: bool
) -> BaseTensor:
    storage, _ = storage_around(part.memory(), shared=True)
    _parts[storage] = part
    return ops.set_requires_grad(new_tensor(cls, storage, spec_of(shape, dtype, strides), offset), requires_grad)
