"""A strict stand-in for CuPy 14 that runs on the CPU, for tests: what passes here should pass on a GPU.

Modelled: which names, parameters, operands and dtypes CuPy accepts (interface.txt); separate devices; a memory limit;
writes out of bounds and use of freed memory; late copies of pinned memory; stream capture; CUDA C kernels, built by
g++; and the few cuBLAS and cuDNN calls in `cuda.pathfinder`. `cupy.simulator` holds the counters and settings.

Not modelled: speed, real concurrency, warps, a GPU's rounding (fused multiply-add, flushed subnormals, casts of floats
that are out of range, the order of sums), limits on registers and shared memory, and fragmentation. A kernel that
divides an integer by zero or reads far out of bounds ends the process. `__syncthreads` needs x86-64.

Environment: SIMULATED_GPUS (2), SIMULATED_GPU_BYTES (4 GiB each), SIMULATED_GPU_CACHE (folder of built kernels),
SIMULATED_GPU_SOURCES (folder that receives each module's source), SIMULATED_NO_CUDNN, SIMULATED_DAMAGED_CUDNN.
"""

import numpy

from . import cuda, simulator
from ._array import array, asanyarray, asarray, asnumpy, ndarray
from ._dlpack import from_dlpack
from ._functions import publish
from ._kernels import RawKernel, RawModule
from ._ufuncs import ufunc

__version__ = "14.2.0"
get_default_memory_pool = cuda.memory.MemoryPool
get_default_pinned_memory_pool = cuda.pinned_memory.PinnedMemoryPool

publish("cupy", "cupy", numpy)
publish("linalg", "cupy.linalg", numpy.linalg)
publish("fft", "cupy.fft", numpy.fft)
publish("lib", "cupy.lib", numpy.lib)
publish("stride_tricks", "cupy.lib.stride_tricks", numpy.lib.stride_tricks)
