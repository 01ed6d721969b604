"""What NumPy leaves out of DLPack: looking into a capsule, and bfloat16."""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from pangrad.core import dtypes

_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_content = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# From dlpack.h: where each kind of capsule has its DLTensor, two places within that, and two codes of types.
UNVERSIONED = b"dltensor"
_TENSOR_AT = {UNVERSIONED: 0, b"dltensor_versioned": 32}
_DEVICE_AT, _TYPE_CODE_AT = 8, 20
_UNSIGNED, _BFLOAT = 1, 4


def kind_of(capsule: object) -> bytes | None:
    """None for anything but a capsule that has not been used yet."""
    return next((name for name in _TENSOR_AT if _is_named(capsule, name)), None)


def _tensor_in(capsule: object) -> int:
    if (kind := kind_of(capsule)) is None:
        raise BufferError("This is no DLPack capsule, or one that has been used already.")
    return _content(capsule, kind) + _TENSOR_AT[kind]


def device_of(capsule: object) -> tuple[int, ...]:
    return tuple((ctypes.c_int32 * 2).from_address(_tensor_in(capsule) + _DEVICE_AT))


def _type_code(capsule: object) -> ctypes.c_uint8:
    return ctypes.c_uint8.from_address(_tensor_in(capsule) + _TYPE_CODE_AT)


def to_capsule(array: np.ndarray, **options: Any) -> object:
    if array.dtype != dtypes.bfloat16:
        return array.__dlpack__(**options)
    capsule = array.view(np.uint16).__dlpack__(**options)
    _type_code(capsule).value = _BFLOAT
    return capsule


def to_array(producer: Any) -> np.ndarray:
    """The memory of an array on the host that speaks DLPack."""
    is_bfloat = False

    def as_bits(**options: Any) -> object:
        nonlocal is_bfloat
        capsule = producer.__dlpack__(**options)
        if is_bfloat := _type_code(capsule).value == _BFLOAT:
            _type_code(capsule).value = _UNSIGNED
        return capsule

    bits: Any = SimpleNamespace(__dlpack__=as_bits, __dlpack_device__=producer.__dlpack_device__)
    array = np.from_dlpack(bits)
    return array.view(dtypes.bfloat16) if is_bfloat else array
