from . import compiler, device, driver, graph, memory, pinned_memory, runtime, stream
from .device import Device, get_device_id
from .graph import Graph
from .memory import Memory, MemoryPointer, UnownedMemory, alloc
from .pinned_memory import PinnedMemoryPointer, alloc_pinned_memory
from .stream import Event, Stream, get_current_stream, get_elapsed_time


def is_available():
    return runtime.getDeviceCount() > 0
