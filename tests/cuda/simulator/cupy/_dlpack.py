"""DLPack: NumPy's capsules, relabelled between the CPU and the GPU."""

import ctypes
import types

import numpy as np

from . import simulator
from ._array import is_bfloat16, ndarray
from .cuda import Device, MemoryPointer

CPU, CUDA = 1, 2
UNSIGNED, BFLOAT = 1, 4
_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_content_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
    )


def _tensor_in(capsule):
    name = _name_of(capsule)
    return _Tensor.from_address(_content_of(capsule, name) + (32 if name == b"dltensor_versioned" else 0))


def _export(self, *, stream=None, max_version=None, dl_device=None, copy=None):
    if dl_device == (CPU, 0) and copy is not False:
        return self.get().__dlpack__(max_version=max_version)
    if copy or dl_device not in (None, self.__dlpack_device__()):
        raise BufferError("only a copy to the CPU is supported")
    simulator.catch_up(simulator.current_stream())
    host = self._host.view(np.uint16) if is_bfloat16(self.dtype) else self._host
    keeper = types.SimpleNamespace(__array_interface__=host.__array_interface__, owner=self)
    capsule = np.asarray(keeper).__dlpack__(max_version=max_version)
    tensor = _tensor_in(capsule)
    tensor.device_type, tensor.device_id = self.__dlpack_device__()
    if is_bfloat16(self.dtype):
        tensor.type_code = BFLOAT
    return capsule


def from_dlpack(array, *, device=None, copy=None):
    kind, number = array.__dlpack_device__()
    if device is not None:
        raise NotImplementedError("`device` is not supported")
    if kind != CUDA:
        raise TypeError("only arrays on a GPU can be taken")
    capsule = array.__dlpack__(stream=simulator.current_stream().ptr or 1, max_version=(1, 0), copy=copy)
    tensor = _tensor_in(capsule)
    brain = tensor.type_code == BFLOAT
    tensor.device_type, tensor.device_id, tensor.type_code = CPU, 0, UNSIGNED if brain else tensor.type_code
    host = np.from_dlpack(types.SimpleNamespace(__dlpack__=lambda **options: capsule))
    dtype, address = "bfloat16" if brain else host.dtype, simulator.address_of(host)
    if not host.size:
        with Device(number):
            return ndarray(host.shape, dtype)
    memory = simulator.device_block(address, 0).owner()
    return ndarray(host.shape, dtype, MemoryPointer(memory, address - memory.ptr), host.strides)


ndarray.__dlpack__ = _export
ndarray.__dlpack_device__ = lambda self: (CUDA, self.data.device_id)
