"""CUDA C kernels that take one struct, built for the CPU by g++."""

import ctypes
import functools
import hashlib
import mmap
import operator
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from . import simulator
from .cuda.compiler import CompileException
from .cuda.driver import CUDADriverError

_PRELUDE = Path(__file__).with_name("prelude.h").read_text()
_KERNEL = re.compile(r'extern "C" __global__ void\s+(?:__launch_bounds__\(.*?\)\s*)?(\w+)\(\s*const (\w+) \w+\s*\)')
_FLAGS = (
    "-x c++ -std=c++17 -O1 -pipe -shared -fPIC -nostdinc -nostdlib -fvisibility=hidden -fno-exceptions -fsigned-char "
    "-fno-gnu-unique -fno-math-errno -ffp-contract=off -Werror=return-type -Werror=narrowing -Wl,--no-undefined"
)
_STACK_SIZE = (64 << 10) + 320  # not a power of two, which would make the stacks evict each other from the cache
_stacks = (ctypes.c_char * (1024 * _STACK_SIZE)).from_buffer(mmap.mmap(-1, 1024 * _STACK_SIZE, mmap.MAP_PRIVATE))


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _create(path, write):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            write(Path(scratch, "partial"))
            Path(scratch, "partial").replace(path)
    return path


def build(source, flags=()):
    """The path of a shared library made from C++ source."""
    command = ["g++", *_FLAGS.split(), *flags, "-", "-lm", "-lc", "-lgcc"]

    def write(path):
        done = subprocess.run([*command, "-o", path], input=source, text=True, capture_output=True)
        if done.returncode:
            raise CompileException(done.stderr)

    folder = os.environ.get("SIMULATED_GPU_CACHE") or Path(tempfile.gettempdir(), f"simulated-gpu-{os.getuid()}")
    return _create(Path(folder, _digest(f"{command}{source}") + ".so"), write)


class RawModule:
    def __init__(self, *, code, options=(), backend="nvrtc"):
        if not isinstance(code, str) or not isinstance(options, tuple):
            raise TypeError("`code` must be a str and `options` a tuple")
        self.code, self.options = code, options

    @functools.cached_property
    def _library(self):
        simulator.require_driver()
        if folder := os.environ.get("SIMULATED_GPU_SOURCES"):
            _create(Path(folder, _digest(self.code) + ".cu"), lambda path: path.write_text(self.code))
        entries = "".join(f"\nSIMULATOR_ENTRY({name}, {kind})" for name, kind in _KERNEL.findall(self.code))
        flags = [f"-DSIMULATOR_FIBERS={int('__syncthreads' in self.code)}"]
        flags += [option for option in self.options if option.startswith("-D")]
        return ctypes.PyDLL(build(_PRELUDE + self.code + entries, flags))  # holds the GIL: its state is global

    def compile(self, log_stream=None):
        self._library  # noqa: B018

    def get_function(self, name):
        if not hasattr(self._library, f"simulator_launch_{name}"):
            raise CUDADriverError(f"CUDA_ERROR_NOT_FOUND: no kernel {name} that takes one constant struct")
        return RawKernel(self._library, name)


class RawKernel:
    def __init__(self, library, name):
        self.name, self._launch = name, library[f"simulator_launch_{name}"]
        self._size = ctypes.c_int.in_dll(library, f"simulator_size_{name}").value
        if self._size > 4096:
            raise CompileException(f"{name} has {self._size} bytes of parameters; the limit is 4096")

    def __call__(self, grid, block, args, *, shared_mem=0, stream=None):
        if not all(isinstance(each, tuple) for each in (grid, block, args)):
            raise TypeError("`grid`, `block` and `args` must be tuples")
        shape = [operator.index(size) for sizes in (grid, block) for size in (*sizes, 1, 1)[:3]]
        if not all(0 < size <= most for size, most in zip(shape, (2**31 - 1, 65535, 65535, 1024, 1, 1), strict=True)):
            raise CUDADriverError(f"CUDA_ERROR_INVALID_VALUE: grid {grid}, block {block}")
        (struct,) = args
        if not isinstance(struct, np.ndarray) or struct.size != 1 or struct.nbytes != self._size:
            raise TypeError(f"{self.name} takes a NumPy array of one element of {self._size} bytes")
        values = ctypes.create_string_buffer(struct.tobytes(), self._size)
        # Any word that points into an allocation is taken to be a pointer.
        words = np.frombuffer(values, np.uint64, self._size // 8).tolist()
        blocks = {found for word in words if word >> 20 and (found := simulator.block_at(word))}
        for each in blocks:
            if not each.live or each.device not in (simulator.current.device, simulator.PINNED):
                raise CUDADriverError(f"CUDA_ERROR_ILLEGAL_ADDRESS: {self.name} got freed or another device's memory")

        def work():
            if not self._launch(values, (ctypes.c_uint * 6)(*shape), _stacks, ctypes.c_long(_STACK_SIZE)):
                raise CUDADriverError(f"the threads of {self.name} wait at different barriers")
            simulator.current.unchecked_writes = True
            for each in blocks:
                each.check_guards()

        simulator.submit(work, blocks, "kernel_launches", stream)
