import ctypes

from .. import simulator


class PinnedMemory:
    def __init__(self, size):
        self._block = simulator.Block(size, simulator.PINNED, self)
        self.ptr, self.size = self._block.ptr, size

    def __del__(self):
        self._block.free()


class PinnedMemoryPointer:
    def size(self):
        return self.mem.size


def alloc_pinned_memory(size):
    """As from CuPy's pool, the buffer may be longer than was asked for."""
    simulator.require_driver()
    memory = PinnedMemory(1 << (max(size, 512) - 1).bit_length())
    # Before Python 3.12 a class can only inherit the buffer protocol.
    kind = type("PinnedMemoryPointer", (PinnedMemoryPointer, ctypes.c_byte * memory.size), {})
    pointer = kind.from_address(memory.ptr)
    pointer.mem, pointer.ptr = memory, memory.ptr
    return pointer


class PinnedMemoryPool:
    def free_all_blocks(self):
        """Freed pinned memory is never kept."""
