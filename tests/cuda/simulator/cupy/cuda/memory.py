import operator

import numpy as np

from .. import simulator
from . import runtime
from .device import Device

_peaks = {}  # what the pool would hold, by device


class OutOfMemoryError(MemoryError):
    def __init__(self, size, total, limit=0):
        super().__init__(f"Out of memory allocating {size:,} bytes (allocated so far: {total:,} bytes).")
        self._size, self._total, self._limit = size, total, limit


class Memory:
    _block = None

    def __init__(self, size):
        self.device_id, self.size, self.ptr = runtime.getDevice(), -(-size // 512) * 512, 0
        used = simulator.used_bytes[self.device_id]
        if size and used + self.size > simulator.memory_limit:
            raise OutOfMemoryError(self.size, used)
        if size:  # as in CuPy, nothing is at address 0
            self._block, self._used = simulator.Block(size, self.device_id, self), simulator.used_bytes
            self.ptr = self._block.ptr
            self._used[self.device_id] += self.size
            _peaks[self.device_id] = max(_peaks.get(self.device_id, 0), used + self.size)
            simulator.counts.allocations += 1

    def __del__(self):
        if self._block:
            self._used[self.device_id] -= self.size
            self._block.free()


class UnownedMemory:
    def __init__(self, ptr, size, owner, device_id=-1):
        self._block = simulator.device_block(ptr, size) if ptr else None
        self.ptr, self.size, self._owner = ptr, size, owner
        self.device_id = self._block.device if device_id < 0 else device_id


class MemoryPointer:
    def __init__(self, mem, offset):
        assert mem.ptr or not offset, "an offset from the null pointer"
        self.ptr, self.device_id = mem.ptr + operator.index(offset), mem.device_id
        # Hidden from the cycle collector, as in CuPy: memory that a finalizer rescues from a cycle stays valid.
        self._held = np.array([mem], object)

    @property
    def mem(self):
        return self._held[0]

    @property
    def device(self):
        return Device(self.device_id)

    def __int__(self):
        return self.ptr

    def __add__(self, offset):
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + operator.index(offset))

    def __sub__(self, offset):
        return self + -offset

    def memset_async(self, value, size, stream=None):
        runtime.memsetAsync(self.ptr, value, size, (stream or simulator.current_stream()).ptr)

    def copy_from_device_async(self, src, size, stream=None):
        stream = stream or simulator.current_stream()
        runtime.memcpyAsync(self.ptr, src.ptr, size, runtime.memcpyDeviceToDevice, stream.ptr)


def alloc(size):
    return MemoryPointer(Memory(size), 0)


class MemoryPool:
    """Only the default pool is simulated."""

    def used_bytes(self):
        return simulator.used_bytes[runtime.getDevice()]

    def total_bytes(self):
        return _peaks.get(runtime.getDevice(), 0)

    def free_bytes(self):
        return self.total_bytes() - self.used_bytes()

    def free_all_blocks(self, stream=None):
        _peaks[runtime.getDevice()] = self.used_bytes()
