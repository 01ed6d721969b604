"""The stand-in for NVIDIA's library finder: it builds libraries whose C functions forward to NumPy code."""

import functools
import os
import types

from . import _cublas, _cudnn


class DynamicLibNotFoundError(RuntimeError):
    pass


@functools.cache
def _load(name):
    return types.SimpleNamespace(abs_path={"cublas": _cublas, "cudnn": _cudnn}[name].library.build())


def load_nvidia_dynamic_lib(libname):
    if libname not in ("cublas", "cudnn") or (libname == "cudnn" and os.environ.get("SIMULATED_NO_CUDNN")):
        raise DynamicLibNotFoundError(f'Failure finding "lib{libname}.so"')
    if libname == "cudnn" and os.environ.get("SIMULATED_DAMAGED_CUDNN"):
        raise RuntimeError("Failed to dlopen libcudnn.so.9: file too short")
    return _load(libname)
