import ctypes
import operator

from .. import simulator
from ..simulator import CUDARuntimeError

memcpyHostToHost, memcpyHostToDevice, memcpyDeviceToHost, memcpyDeviceToDevice, memcpyDefault = range(5)
streamCaptureModeGlobal, streamCaptureModeThreadLocal, streamCaptureModeRelaxed = range(3)
is_hip = False


def getDeviceCount():
    simulator.require_driver()
    return simulator.device_count


def driverGetVersion():
    return 13000 if simulator.device_count else 0


def runtimeGetVersion():
    simulator.require_driver()
    return 13000


def getDevice():
    simulator.require_driver()
    return simulator.current.device


def _checked(device):
    if not 0 <= operator.index(device) < getDeviceCount():
        raise CUDARuntimeError(101, "invalid device ordinal")
    return device


def setDevice(device):
    simulator.current.device = _checked(device)


def memGetInfo():
    return max(simulator.memory_limit - simulator.used_bytes[getDevice()], 0), simulator.memory_limit


def getDeviceProperties(device):
    _checked(device)
    return {
        "name": b"Simulated GPU", "major": 8, "minor": 0, "totalGlobalMem": simulator.memory_limit, "warpSize": 32,
        "multiProcessorCount": 4, "maxThreadsPerBlock": 1024, "maxThreadsPerMultiProcessor": 2048,
        "sharedMemPerBlock": 48 << 10, "maxGridSize": (2**31 - 1, 65535, 65535), "maxThreadsDim": (1024, 1024, 64),
    }  # fmt: skip


def deviceSynchronize():
    device = getDevice()
    for stream in [stream for stream in simulator.streams.values() if stream.device_id == device]:
        simulator.refuse_capture(stream, "waiting for the device")
        simulator.catch_up(stream)
    streamSynchronize(0)


def streamSynchronize(stream):
    simulator.synchronize(simulator.stream_at(stream))


def _end_of_copy(address, size, on_device):
    """The block of one end of a copy; None for pageable memory."""
    if on_device:
        return simulator.device_block(address, size)
    block = simulator.block_at(address)
    if not address or (
        block and (block.device != simulator.PINNED or not block.live or address + size > block.ptr + block.size)
    ):
        raise CUDARuntimeError(1, f"{size} bytes at {address:#x} are not live host memory")
    return block


def memcpyAsync(dst, src, size, kind, stream):
    dst, src, size, stream = *map(operator.index, (dst, src, size)), simulator.stream_at(stream)
    if not size:
        return
    if kind == memcpyDefault:
        sides = [bool(block) and block.device != simulator.PINNED for block in map(simulator.block_at, (dst, src))]
    else:
        sides = [(False, False), (True, False), (False, True), (True, True)][kind]
    blocks = [_end_of_copy(dst, size, sides[0]), _end_of_copy(src, size, sides[1])]
    pinned = [block for block in blocks if block and block.device == simulator.PINNED]
    if abs(dst - src) < size:
        raise CUDARuntimeError(1, "the two ranges of a copy overlap")
    if None in blocks:
        simulator.refuse_capture(stream, "a copy of pageable memory")

    def work():
        if not all(block.live for block in blocks if block in pinned):
            raise CUDARuntimeError(700, "pinned memory was freed before its copy was done")
        ctypes.memmove(dst, src, size)
        if sides[0] != sides[1]:
            simulator.count_copy("to_device" if sides[0] else "to_host", size)

    counter = "array_operations" if all(sides) else None
    simulator.submit(work, blocks, counter, stream, late=bool(pinned) and None not in blocks)


def memcpy(dst, src, size, kind):
    memcpyAsync(dst, src, size, kind, 0)
    streamSynchronize(0)


def memsetAsync(ptr, value, size, stream):
    if size:
        blocks = [simulator.device_block(ptr, size, getDevice())]
        simulator.submit(
            lambda: ctypes.memset(ptr, value, size), blocks, "array_operations", simulator.stream_at(stream)
        )
