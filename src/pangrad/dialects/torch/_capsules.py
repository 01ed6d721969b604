"""Bare DLPack capsules, which older programs pass where newer ones pass the array."""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

_CPU = 1
_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_content = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_DEVICE_OFFSETS = {b"dltensor": 8, b"dltensor_versioned": 40}  # in the structures of dlpack.h


def producer_of(value: Any) -> Any:
    """Something with `__dlpack__` that holds the memory of `value`."""
    if hasattr(type(value), "__dlpack__"):
        return value
    name = next((name for name in _DEVICE_OFFSETS if _is_named(value, name)), None)
    if name is None:
        raise RuntimeError("from_dlpack takes an array that has __dlpack__, or a capsule that has not been used yet.")
    device = tuple((ctypes.c_int32 * 2).from_address(_content(value, name) + _DEVICE_OFFSETS[name]))
    producer: Any = SimpleNamespace(__dlpack__=lambda **options: value, __dlpack_device__=lambda: device)
    if device[0] != _CPU or name != b"dltensor":
        return producer
    # The older structure can't say whether its memory may be written. NumPy assumes not, and PyTorch that it may.
    array = np.from_dlpack(producer)
    interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
