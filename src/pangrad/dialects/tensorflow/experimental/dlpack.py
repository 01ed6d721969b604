"""`tf.experimental.dlpack`: sharing a tensor's memory with other libraries."""

from __future__ import annotations

import ctypes

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._framework.convert import from_engine
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow.errors import InvalidArgumentError

__all__ = ["from_dlpack", "to_dlpack"]


class _Capsule:
    """A bare capsule, with the two methods that the readers of DLPack ask for."""

    def __init__(self, capsule: object) -> None:
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        try:
            address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        except ValueError:
            raise InvalidArgumentError("from_dlpack takes a DLPack capsule, which can be used only once.") from None
        self._capsule = capsule
        self._device = tuple((ctypes.c_int32 * 2).from_address(address + ctypes.sizeof(ctypes.c_void_p)))

    def __dlpack__(self, **options: object) -> object:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, ...]:
        return self._device


@public
def to_dlpack(tf_tensor: Tensor) -> object:
    """The tensor's memory, for another library.

    A NumPy or CuPy array stands for the capsule: unlike one, it tells its reader which stream to wait for.
    """
    if not isinstance(tf_tensor, EagerTensor):
        raise InvalidArgumentError(f"to_dlpack takes an eager tensor of numbers, not a {type(tf_tensor).__name__}.")
    return ops.lent_array(ops.detach(tf_tensor))


@public
def from_dlpack(dlcapsule: object) -> Tensor:
    """A tensor that shares the memory of a DLPack capsule, or of an array that can give one."""
    return from_engine(ops.from_dlpack(dlcapsule if hasattr(dlcapsule, "__dlpack__") else _Capsule(dlcapsule)))
