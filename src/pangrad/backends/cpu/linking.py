"""The functions outside generated code that it calls. LLVM ends the process if it can't find one, so all are named."""

from __future__ import annotations

import ctypes
import sys
from functools import cache

import llvmlite.binding as llvm

YIELD = "pangrad_yield"
PYTHON = (
    *("PyBytes_AsString", "PyList_GetItem", "PyLong_AsLongLong", "PyLong_FromLongLong", "PyFloat_AsDouble"),
    *("PyErr_Occurred", "PyEval_SaveThread", "PyEval_RestoreThread", "PyThread_acquire_lock", "PyThread_release_lock"),
)
# For rare lanes, and for rounding on SSE2, which has no instruction for it.
MATHEMATICS = ("sin", "cos", "fmod", "floor", "floorf", "ceil", "ceilf", "trunc", "truncf", "rint", "rintf")
STACK_PROBE = "__chkstk"  # Windows grows a stack a page at a time, so larger frames call this


@cache
def bind() -> None:
    """Tell LLVM where they are. Its own search could take the less exact namesakes that some of Windows' DLLs have."""
    if sys.platform == "win32":
        c_library = ctypes.CDLL("ucrtbase")
        found = {YIELD: ctypes.CDLL("kernel32").SwitchToThread, STACK_PROBE: ctypes.CDLL("ntdll")[STACK_PROBE]}
    else:
        c_library = ctypes.CDLL(None)
        found = {YIELD: c_library.sched_yield}
    found |= {name: ctypes.pythonapi[name] for name in PYTHON} | {name: c_library[name] for name in MATHEMATICS}
    for name, function in found.items():
        llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
