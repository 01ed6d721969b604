"""The memory behind tensors."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.allocator import DROP, HOST, Allocator, Block, address_of
from pangrad.core.device import CPU, Device, allocator_of
from pangrad.core.spec import QUANTIZED_BLOCK, QuantizedSpec, Spec


class Storage:
    """A block of memory, with the count of writes by which autograd notices an overwritten value.

    `aliased` is set once a second handle (a view, a NumPy array) may see the memory. Until then its
    one tensor is free to move to another storage. `lease` answers with an object for as long as
    NumPy can reach the memory.

    The values that the tape saved here may have moved on. A storage in a private layout has as its `successor` the
    plain one that took over. Any other may have the tensors that were given new memory, for `tape.Call` to follow.
    """

    __slots__ = (
        "block",
        "address",
        "version",
        "aliased",
        "lease",
        "successor",
        "release",
        "recorder",
        "slot",
        "derived",
        "__weakref__",
    )

    def __init__(self, block: Block) -> None:
        self.block = block
        self.address = block[1]
        self.version = [0]  # a cell, shared with the storage that takes over when a layout changes
        self.aliased = False
        self.lease: Callable[[], Any] | None = None
        self.successor: Any = None
        self.release = MethodType(block[2], block)
        self.recorder: Any = None
        self.slot: int
        self.derived: Any  # see `derived.py`; as a rule it is never set

    @property
    def shared(self) -> bool:
        """Whether NumPy code could read or write the memory behind our back."""
        if self.lease is not None and self.lease() is self.block[0] and _is_abandoned(self.block):
            self.lease = None
        return self.lease is not None and self.lease() is not None

    @property
    def writable(self) -> bool:
        return self.recorder is not None or not isinstance(self.block[0], np.ndarray) or self.block[0].flags.writeable

    def leave(self, allocator: Allocator) -> None:
        """The block is never to be reused, since arrays that outlive this storage may show it."""
        self.block = allocator.disown(self.given_up())

    def given_up(self) -> Block:
        """The block, for another storage to release."""
        self.release = MethodType(DROP, self.address)
        return self.block

    def twin(self) -> Storage:
        """Another storage over the same bytes, for values that never change."""
        self.leave(HOST)
        return Storage(self.block)

    def export(self) -> np.ndarray:
        """The bytes, for an array that the user may keep."""
        self.aliased, self.derived = True, None
        lent = self.lease() if self.lease else None
        if lent is None:
            self.leave(HOST)
            # Through a memoryview, so that NumPy makes this array, not the block, the base of all its views.
            lent = np.frombuffer(self.block[0].data, np.uint8)
            self.lease = weakref.ref(lent)
        return lent


def _references(block: Block) -> tuple[int, int]:
    return sys.getrefcount(block[0]), sys.getrefcount(block[0].base)


_OURS_ALONE = _references((np.empty(1).view(np.uint8), 0, DROP))


def _is_abandoned(block: Block) -> bool:
    """Whether the block shows an array that its maker has dropped, as in `from_numpy(a + b)`."""
    if _references(block) != _OURS_ALONE:
        return False
    owner = block[0].base
    return type(owner) is np.ndarray and owner.flags.owndata and block[0].flags.writeable


class CachedStorage(Storage):
    """A storage whose block goes back to the allocator.

    Its finalizer is the built-in call in `release`: a Ctrl-C that arrives in one written in Python is lost.
    """

    __slots__ = ()
    __del__ = vars(Storage)["release"]


class PendingStorage(Storage):
    """The result of an op that has not run yet, filled in by `Recorder.record`. It then turns into a real storage."""

    __slots__ = ()

    @property
    def address(self) -> int:  # type: ignore[override]
        if (recorder := self.recorder) is not None:  # unless another thread has just run it
            recorder.flush()
        return self.address

    def fill(self, recorder: object, block: Block) -> None:
        """Take the block that `recorder` has written, unless a signal's handler has done that meanwhile."""
        release = MethodType(block[2], block)
        if self.recorder is recorder:
            self.block, self.release, self.recorder = block, release, None
            self.__class__ = CachedStorage  # type: ignore[assignment]
            self.address = block[1]  # type: ignore[misc]


def pending_storage(recorder: object) -> PendingStorage:
    storage = object.__new__(PendingStorage)
    storage.version, storage.aliased, storage.recorder = [0], False, recorder
    storage.lease = storage.successor = None
    return storage


class PinnedStorage(Storage):
    """Memory of the host that a GPU can copy to and from by itself."""

    __slots__ = ()


class BusyStorage(PinnedStorage):
    """Pinned memory while a GPU copies it. Its `recorder` waits for the copy, and turns it back, when flushed."""

    __slots__ = ()
    address = vars(PendingStorage)["address"]


def new_storage(nbytes: int, device: Device = CPU) -> Storage:
    return CachedStorage(allocator_of(device).allocate(nbytes))


def storage_around(array: np.ndarray, *, shared: bool) -> tuple[Storage, int]:
    """A storage over an array's memory, and the offset of the array's first element in it."""
    if array.flags.c_contiguous:
        memory, offset = array.ravel().view(dtypes.uint8), 0
    else:
        reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
        offset = -sum(reach for reach in reaches if reach < 0)
        lowest = array[tuple(slice(-1, None) if reach < 0 else slice(1) for reach in reaches)]
        span = sum(map(abs, reaches)) + array.itemsize
        memory = np.lib.stride_tricks.as_strided(lowest.reshape(1).view(np.uint8), (span,), (1,))
    storage = Storage((memory, address_of(memory), DROP))
    if shared:
        storage.aliased, storage.lease = True, weakref.ref(memory)
    return storage, offset


def quantized_parts(memory: np.ndarray, spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    """Views of the levels and the scales, with a row for each block."""
    levels, scales = memory[: spec.size].view(np.int8), memory[spec.size : spec.nbytes].view(np.float32)
    return levels.reshape(-1, QUANTIZED_BLOCK), scales.reshape(-1, 1)


def array_over(memory: np.ndarray, spec: Spec, offset: int) -> np.ndarray:
    """A NumPy view of the elements that `spec` describes. Samples in lanes and quantized values are copied."""
    if type(spec) is QuantizedSpec:
        return np.multiply(*quantized_parts(memory, spec)).astype(spec.dtype, copy=False).reshape(spec.shape)
    if not spec.size:
        return np.empty(spec.shape, spec.dtype)
    if spec.size == 1 or spec.row_major:
        return np.ndarray(spec.shape, spec.dtype, memory, offset)
    itemsize = spec.dtype.itemsize
    strides = [stride * itemsize for stride in spec.strides]
    if not spec.lanes:
        return np.ndarray(spec.shape, spec.dtype, memory, offset, strides)
    grouped = (spec.shape[0] // spec.lanes, spec.lanes, *spec.shape[1:])
    return np.ndarray(grouped, spec.dtype, memory, offset, (strides[0], itemsize, *strides[1:])).reshape(spec.shape)
