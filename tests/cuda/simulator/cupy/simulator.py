"""The simulated machine: devices, memory and queues of work. Tests read `counts` and may set `memory_limit`."""

import bisect
import collections
import dataclasses
import os
import threading
import weakref

import numpy as np

device_count = int(os.environ.get("SIMULATED_GPUS", 2))
memory_limit = int(os.environ.get("SIMULATED_GPU_BYTES", 4 << 30))  # of each device
PINNED = -1  # stands for the device of pinned host memory
GUARD = 512  # bytes on either side of an allocation; also its alignment
_GUARD_BYTES = b"\xa5" * GUARD


@dataclasses.dataclass
class Counts:
    to_host_calls: int = 0
    to_host_bytes: int = 0
    to_device_calls: int = 0
    to_device_bytes: int = 0
    kernel_launches: int = 0  # of RawModule kernels; those within a graph count as one graph launch
    graph_launches: int = 0
    library_calls: int = 0  # cuBLAS and cuDNN
    array_operations: int = 0  # CuPy's own kernels, and copies within a device
    synchronizations: int = 0
    allocations: int = 0

    def add(self, name, amount=1):
        setattr(self, name, getattr(self, name) + amount)

    def reset(self):
        self.__init__()


class Current(threading.local):
    def __init__(self):
        self.device, self.streams, self.linalg = 0, {}, "ignore"
        self.unchecked_writes = False


class CUDARuntimeError(RuntimeError):
    def __init__(self, status, reason=""):
        super().__init__(f"{_STATUS_NAMES.get(status, status)}: {reason}")
        self.status = status


_STATUS_NAMES = {
    1: "cudaErrorInvalidValue", 2: "cudaErrorMemoryAllocation", 35: "cudaErrorInsufficientDriver",
    101: "cudaErrorInvalidDevice", 400: "cudaErrorInvalidResourceHandle", 401: "cudaErrorIllegalState",
    700: "cudaErrorIllegalAddress", 900: "cudaErrorStreamCaptureUnsupported",
    901: "cudaErrorStreamCaptureInvalidated", 906: "cudaErrorStreamCaptureImplicit",
}  # fmt: skip

counts, current = Counts(), Current()
used_bytes = collections.Counter()  # by device
streams = weakref.WeakValueDictionary()  # by pointer
capturing = []  # streams
_late = []  # (stream, device, work)
_faults = []
_starts, _blocks = [], {}
_freed = collections.deque()  # kept for a while, so that a stale pointer is recognized
_lock = threading.RLock()


def require_driver():
    if not device_count:
        raise CUDARuntimeError(35, "CUDA driver version is insufficient for CUDA runtime version")


def address_of(host):
    return host.__array_interface__["data"][0]


class Block:
    """The bytes of one allocation. Recorded work holds blocks, which doesn't keep them `live`."""

    def __init__(self, size, device, owner):
        raw = np.full(size + 3 * GUARD, 0xFF, np.uint8)
        start = GUARD + -address_of(raw) % GUARD
        self.guards = raw[start - GUARD : start], raw[start + size : start + size + GUARD]
        self.guards[0][:] = self.guards[1][:] = _GUARD_BYTES[0]
        self.bytes, self.ptr = raw[start : start + size], address_of(raw) + start
        self.size, self.device, self.owner, self.live = size, device, weakref.ref(owner), True
        with _lock:
            while len(_freed) > 256 or (_freed and used_bytes["freed"] > 32 << 20):
                old = _freed.popleft()
                used_bytes["freed"] -= old.size
                del _starts[bisect.bisect_left(_starts, old.ptr)], _blocks[old.ptr]
            bisect.insort(_starts, self.ptr)
            _blocks[self.ptr] = self

    def check_guards(self):
        for guard in self.guards:
            if guard.tobytes() != _GUARD_BYTES:
                guard[:] = _GUARD_BYTES[0]
                _faults.append(f"a write went outside an allocation of {self.size} bytes")

    def free(self):
        self.live = False
        self.check_guards()
        used_bytes["freed"] += self.size
        _freed.append(self)


def block_at(address):
    with _lock:
        index = bisect.bisect_right(_starts, address) - 1
        block = _blocks[_starts[index]] if index >= 0 else None
    return block if block and address <= block.ptr + block.size else None


def device_block(address, size, device=None):
    """The live device memory that holds the whole range."""
    block = block_at(address)
    if not block or block.device == PINNED or not block.live or address + size > block.ptr + block.size:
        raise CUDARuntimeError(1, f"{size} bytes at {address:#x} are not live device memory")
    if device is not None and block.device != device:
        raise CUDARuntimeError(700, f"memory of device {block.device} is used on device {device}")
    return block


def current_stream():
    return current.streams.get(current.device) or streams[0]


def stream_at(pointer):
    if (pointer or 0) not in streams:
        raise CUDARuntimeError(400, f"{pointer:#x} is not a live stream")
    return streams[pointer or 0]


def raise_faults():
    if _faults:
        reason = _faults[0]
        _faults.clear()
        raise CUDARuntimeError(700, reason)


def refuse_capture(stream, what):
    """What makes the host wait can't be captured, and spoils the capture."""
    for other in capturing:
        implicit = stream is streams[0] and not other.is_non_blocking and other.device_id == current.device
        if other is stream or implicit:
            other._spoiled = True
            raise CUDARuntimeError(906 if implicit else 900, f"{what} while a stream is capturing")


def catch_up(stream=None):
    """Do the late copies that the stream's next work would wait for; without a stream, all of them."""
    with _lock:
        for entry in list(_late):
            other, device, work = entry
            joined = stream and not (stream.is_non_blocking or other.is_non_blocking) and 0 in (stream.ptr, other.ptr)
            if stream is None or (stream is other and stream.ptr) or (joined and device == current.device):
                _late.remove(entry)
                work()
    raise_faults()


def is_behind(stream):
    return any(other is stream for other, _, _ in _late)


def synchronize(stream=None):
    stream = stream or current_stream()
    refuse_capture(stream, "waiting for the device")
    counts.synchronizations += 1
    if current.unchecked_writes:  # a kernel may have found its pointers in a table
        current.unchecked_writes = False
        for block in list(_blocks.values()):
            block.check_guards()
    catch_up(stream)


def count_copy(direction, size):
    counts.add(f"{direction}_calls")
    counts.add(f"{direction}_bytes", size)


def read_back(size, stream=None):
    synchronize(stream)
    count_copy("to_host", size)


def submit(work, blocks=(), counter=None, stream=None, late=False):
    """Run `work` in stream order, or record it if the stream is capturing."""
    stream = stream or current_stream()
    if stream.device_id not in (-1, current.device):
        raise CUDARuntimeError(400, f"a stream of device {stream.device_id} is used on device {current.device}")
    if stream in capturing:
        stream._recorded.append((work, blocks))
        return
    refuse_capture(stream, "work on the null stream")
    if counter:
        counts.add(counter)
    if late:
        _late.append((stream, current.device, work))
        return
    catch_up(stream)
    with np.errstate(all="ignore"):
        work()
    raise_faults()
