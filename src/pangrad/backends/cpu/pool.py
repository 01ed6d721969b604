"""The worker threads, which are Python threads parked inside a native loop, and the launcher that feeds them."""

from __future__ import annotations

import _thread
import atexit
import contextlib
import ctypes
import os
from array import array
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from pangrad.backends.cpu import compiler, runtime, target
from pangrad.backends.cpu.runtime import LINE, LOCK, SEATS, STOP, THREADS
from pangrad.core import locks, threads
from pangrad.core.primitive import Arguments

_METH_O = 0x0008


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _python_function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


_new_builtin = _python_function(
    "PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.py_object
)
_new_lock = _python_function("PyThread_allocate_lock", ctypes.c_void_p)
_acquire = _python_function("PyThread_acquire_lock", ctypes.c_int, ctypes.c_void_p, ctypes.c_int)
_release = _python_function("PyThread_release_lock", None, ctypes.c_void_p)
_keep_forever = _python_function("Py_IncRef", None, ctypes.py_object)


@cache
def _shared_words() -> ctypes.Array[ctypes.c_int64]:
    """Made once, since the code that was linked against them is loaded once."""
    return (ctypes.c_int64 * (SEATS + LINE * threads.capacity()))()


class Pool:
    def __init__(self) -> None:
        self._words = _shared_words()
        self._running: list[Any] = []  # for each worker, a lock that is held until it ends
        llvm.add_symbol(runtime.POOL, ctypes.addressof(self._words))

        chosen = target.current()
        (launch, serve), self._shelf = compiler.load(runtime.text(chosen), chosen, runtime.LAUNCH, runtime.SERVE)
        self._launch = _MethodDefinition(b"launch", launch, _METH_O, None)
        self._serve = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(serve)
        self._nothing = self.launcher(array("q", [0, 0, 1, 0]).tobytes())
        _keep_forever(self)  # launchers point into this object, and may outlive its module
        atexit.register(self._close)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_workers)

    def launcher(self, program: bytes, kept: object = None) -> Callable[[Arguments], int]:
        """A built-in function that runs the program. Calling one costs a small fraction of a call through ctypes.

        It keeps `kept` alive, in the place of its module.
        """
        return _new_builtin(ctypes.addressof(self._launch), program, kept)

    def join(self) -> None:
        """Help to finish the program that was left to the workers, if any, as each launch that wants them does."""
        self._nothing([])

    @property
    def is_started(self) -> bool:
        return bool(self._words[THREADS])

    def resize(self) -> None:
        """Start the workers that are wanted and not running yet."""
        wanted = threads.get_num_threads()
        if self._words[STOP] or wanted == self._words[THREADS]:
            return
        with locks.engine, locks.ctrl_c_deferred():
            with contextlib.suppress(RuntimeError):  # the system allows no more threads, so those that run must do
                while len(self._running) < wanted - 1:
                    self._start(len(self._running) + 1)
            self._words[THREADS] = min(wanted, len(self._running) + 1)

    def _start(self, worker: int) -> None:
        asleep, running = _new_lock(), _thread.allocate_lock()
        _acquire(asleep, 1)
        running.acquire()
        self._words[SEATS + worker * LINE + LOCK] = asleep

        def live() -> None:
            self._serve(worker)
            running.release()

        _thread.start_new_thread(live, ())  # unknown to `threading`, so a program that joins all threads ends
        self._running.append(running)

    def _close(self) -> None:
        self._words[STOP] = 1
        for worker, running in enumerate(self._running, 1):
            _release(self._words[SEATS + worker * LINE + LOCK])
            running.acquire()

    def _forget_workers(self) -> None:
        ctypes.memset(self._words, 0, ctypes.sizeof(self._words))
        self._running.clear()


_only: list[Pool] = []


def get() -> Pool:
    if not _only:
        with locks.engine, locks.ctrl_c_deferred():
            if not _only:
                _only.append(Pool())
    return _only[0]
