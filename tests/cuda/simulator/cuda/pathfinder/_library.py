"""What the simulated libraries share: the C layer, handles, and views of device memory."""

import ctypes
import itertools
import sys
import traceback
import types

import ml_dtypes
import numpy as np
from cupy import simulator
from cupy._kernels import build

HALF, BRAIN, SINGLE, DOUBLE = map(np.dtype, (np.float16, ml_dtypes.bfloat16, np.float32, np.float64))
_TYPES = {
    "p": ("void*", ctypes.c_void_p),
    "i": ("int", ctypes.c_int),
    "l": ("long long", ctypes.c_longlong),
    "z": ("unsigned long", ctypes.c_size_t),
}
_objects, _addresses = {}, itertools.count(0x5200_0000_0000, 64)


class Unsupported(Exception):
    """A valid request that the library has no code for. Any other exception means an invalid one."""


class Library:
    def __init__(self, statuses, invalid, unsupported):
        self.invalid, self.unsupported, self._functions = invalid, unsupported, []
        self._texts = {code: ctypes.create_string_buffer(text.encode()) for code, text in statuses.items()}

    def status_text(self, status):
        return ctypes.addressof(self._texts.get(status, self._texts[self.invalid]))

    def export(self, name, parameters, result="i"):
        """`parameters` has a letter for each: pointer, int, long long, size_t (z)."""

        def register(function):
            def guarded(*arguments):
                try:
                    return function(*arguments) or 0
                except Exception as error:
                    print(f"{name}:", *traceback.format_exception_only(error), file=sys.stderr, end="")
                    return self.unsupported if isinstance(error, Unsupported) else self.invalid

            prototype = ctypes.CFUNCTYPE(*(_TYPES[code][1] for code in result + parameters))
            self._functions.append((name, parameters, result, prototype(guarded)))
            return function

        return register

    def build(self):
        lines = []
        for name, parameters, result, _ in self._functions:
            declared = ", ".join(f"{_TYPES[code][0]} a{place}" for place, code in enumerate(parameters))
            passed, returned = ", ".join(f"a{place}" for place in range(len(parameters))), _TYPES[result][0]
            lines.append(f"{returned} (*to_{name})({declared});")
            lines.append(f"{returned} {name}({declared}) {{ return to_{name}({passed}); }}")
        path = str(build("\n".join(['extern "C" {', *lines, "}"]), ["-fvisibility=default"]))
        loaded = ctypes.CDLL(path)
        for name, _, _, callback in self._functions:
            ctypes.c_void_p.in_dll(loaded, f"to_{name}").value = ctypes.cast(callback, ctypes.c_void_p).value
        return path


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def store(kind, address, value):
    require(address, "a null pointer for a result")
    kind.from_address(address).value = value


def create(kind, out, **fields):
    address = next(_addresses)
    _objects[address] = types.SimpleNamespace(kind=kind, **fields)
    store(ctypes.c_void_p, out, address)


def find(kind, address):
    require(address in _objects and _objects[address].kind == kind, f"{address} is not a live {kind}")
    found = _objects[address]
    require(getattr(found, "device", None) in (None, simulator.current.device), f"the {kind} is of another device")
    return found


def destroy(kind, address):
    find(kind, address)
    del _objects[address]


def read(address, dtype, count=1):
    require(address and not getattr(simulator.block_at(address), "device", -1) >= 0, "expected a pointer to the host")
    return np.frombuffer(ctypes.string_at(address, count * np.dtype(dtype).itemsize), dtype).tolist()


def device_view(address, dtype, shape, steps, blocks):
    """An array over device memory, with steps in elements; its block joins `blocks`."""
    if 0 in shape:
        return np.empty(shape, dtype)
    require(address and address % dtype.itemsize == 0, "a null or misaligned pointer")
    block = simulator.device_block(address, 0, simulator.current.device)
    blocks.append(block)
    return np.ndarray(shape, dtype, block.bytes, address - block.ptr, [step * dtype.itemsize for step in steps])


def widen(values, tf32):
    """The values as a product sees them: TF32 keeps 10 bits of a float32's fraction."""
    if tf32 and values.dtype == SINGLE:
        return (values.view(np.uint32) & np.uint32(0xFFFFE000)).view(SINGLE)
    return values.astype(DOUBLE if values.dtype == DOUBLE else SINGLE)


def submit(handle, compute, alpha, beta, target, blocks):
    """target = alpha * compute() + beta * target, on the handle's stream."""

    def work():
        target[...] = alpha * compute() + (beta * widen(target, False) if beta else 0)

    simulator.submit(work, blocks, "library_calls", simulator.stream_at(handle.stream))
