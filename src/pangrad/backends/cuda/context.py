"""What all programs on one GPU share: the table of arguments, the arena, the kernels and the libraries."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from importlib import resources
from typing import Any, cast

from pangrad.backends.cuda.cublas import Cublas
from pangrad.backends.cuda.cudnn import Cudnn
from pangrad.backends.cuda.gpu import Gpu
from pangrad.backends.cuda.libraries import LibraryError, MissingLibraryError
from pangrad.core.device import Device, accelerator
from pangrad.core.errors import DeviceError

TABLE_WORDS = 1 << 17
# Fused multiply-adds would make a value depend on what it was fused with.
OPTIONS = ("--fmad=false",)


def module_text(definitions: Mapping[str, str]) -> str:
    return resources.files(__package__).joinpath("kernels", "prelude.cu").read_text() + "".join(definitions.values())


class Context:
    """Work is queued in order, so the next program may overwrite the table and the arena. `lock` keeps that order."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu, self.lock = gpu, threading.RLock()
        self._runtime = gpu.cuda.runtime
        self._table = gpu.allocator.allocate_once(8 * TABLE_WORDS)
        self.table = self._table[1]
        self._arena = self._table
        self._arena_bytes = 0
        self._kernels: dict[str, Any] = {}

    def arena(self, nbytes: int) -> int:
        if nbytes > self._arena_bytes:
            self._arena, self._arena_bytes = self._table, 0  # let go of the old one first
            self._arena, self._arena_bytes = self.gpu.allocator.allocate_once(nbytes), nbytes
        return self._arena[1]

    def upload(self, words: bytes) -> None:
        """From memory that isn't pinned, the call returns as soon as the driver has its own copy."""
        source = ctypes.c_void_p.from_buffer(ctypes.c_char_p(words)).value
        self._runtime.memcpyAsync(self.table, source, len(words), self._runtime.memcpyHostToDevice, 0)

    def status(self) -> tuple[int, int]:
        """The table's first two words, once the work so far has ended."""
        words = (ctypes.c_int64 * 2)()
        self._runtime.memcpy(ctypes.addressof(words), self.table, 16, self._runtime.memcpyDeviceToHost)
        return words[0], words[1]

    def kernels(self, definitions: Mapping[str, str]) -> Mapping[str, Any]:
        """Those that are new are compiled together. CuPy keeps the result on disk."""
        with self.lock, self.gpu.current():
            if new := {name: text for name, text in definitions.items() if name not in self._kernels}:
                module = self.gpu.arrays.RawModule(code=module_text(new), options=OPTIONS)
                self._kernels.update({name: module.get_function(name) for name in new})
        return self._kernels

    @cached_property
    def cublas(self) -> Cublas:
        with self.gpu.current():
            return Cublas(self.gpu.allocator)

    @cached_property
    def cudnn(self) -> Cudnn | None:
        if os.environ.get("PANGRAD_CUDNN") == "off":
            return None
        try:
            with self.gpu.current():
                return Cudnn()
        except MissingLibraryError:
            return None
        except LibraryError as error:
            raise DeviceError(f"{error} Mend it, or set PANGRAD_CUDNN=off for slower convolutions.") from error

    def captured(self, queue_work: Callable[[], None]) -> Any:
        """A CUDA graph of the work, none of which runs now. The default stream can't be captured."""
        stream = self.gpu.cuda.Stream(non_blocking=True)
        libraries = list(filter(None, map(vars(self).get, ("cublas", "cudnn"))))
        try:
            for library in libraries:
                library.use_stream(stream.ptr)
            with stream:
                stream.begin_capture()
                try:
                    queue_work()
                finally:
                    graph = stream.end_capture()
        finally:
            for library in libraries:
                library.use_stream(0)
        return graph


@cache
def context_of(device: Device) -> Context:
    return Context(cast(Gpu, accelerator(device)))
