"""NVIDIA's libraries, through ctypes: CuPy has no binding for cuDNN, and won't call cuBLAS during a capture."""

from __future__ import annotations

import ctypes
import importlib
from collections.abc import Mapping, Sequence
from importlib import metadata

from pangrad.core.errors import DeviceError


class LibraryError(DeviceError):
    """A library can't be used, or one of its functions failed."""


class MissingLibraryError(LibraryError):
    """A library isn't installed."""


def _has_wheel(name: str) -> bool:
    """The finder also says "not found" when it lacks one that this library needs, or is too old to know this one."""
    return any(any(metadata.distributions(name=f"nvidia-{name}{ending}")) for ending in ("", "-cu12", "-cu13"))


class Library:
    """`prototypes` gives the argument types of functions that return a status, which `describe` puts into words."""

    def __init__(self, name: str, prototypes: Mapping[str, Sequence[type]], describe: str) -> None:
        finder = importlib.import_module("cuda.pathfinder")  # comes with CuPy
        try:
            self._library = ctypes.CDLL(finder.load_nvidia_dynamic_lib(name).abs_path)
            self._describe = getattr(self._library, describe)
            self._functions = {function: getattr(self._library, function) for function in prototypes}
        except (RuntimeError, OSError, AttributeError) as error:
            if isinstance(error, finder.DynamicLibNotFoundError) and not _has_wheel(name):
                raise MissingLibraryError(f"NVIDIA's library {name} is missing: pip install 'pangrad[cuda]'") from None
            raise LibraryError(f"NVIDIA's library {name} is installed, but can't be loaded: {error}") from error
        self._describe.argtypes, self._describe.restype = [ctypes.c_int], ctypes.c_char_p
        for function, arguments in prototypes.items():
            self._functions[function].argtypes = arguments

    def call(self, function: str, *arguments: object) -> None:
        if status := self._functions[function](*arguments):
            raise LibraryError(f"{function} failed with {self._describe(status).decode()}.")

    def size(self, function: str) -> int:
        """The answer of a function that takes nothing and returns a size_t."""
        found = getattr(self._library, function)
        found.argtypes, found.restype = [], ctypes.c_size_t
        return int(found())

    def create(self, function: str) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        self.call(function, ctypes.byref(made))
        return made
