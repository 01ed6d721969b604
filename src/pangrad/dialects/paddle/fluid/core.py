"""The names that release 1 has from its compiled library."""

from __future__ import annotations

from pangrad.dialects.paddle._places import CPUPlace, CUDAPinnedPlace, CUDAPlace
from pangrad.dialects.paddle._tensor import Tensor as VarBase
from pangrad.dialects.paddle._types import dtype_of
from pangrad.dialects.paddle.device import is_compiled_with_cuda
from pangrad.dialects.paddle.device.cuda import device_count as get_cuda_device_count
from pangrad.dialects.paddle.fluid._feeding import EOFException
from pangrad.dialects.paddle.static._scopes import LoDTensor, Scope

__all__ = [
    "CPUPlace", "CUDAPinnedPlace", "CUDAPlace", "EOFException", "LoDTensor", "Scope", "VarBase", "VarDesc",
    "get_cuda_device_count", "is_compiled_with_cuda",
]  # fmt: skip


class VarDesc:
    """Holds `VarType`, release 1's names of the element types."""

    class VarType:
        BOOL, UINT8, INT8 = dtype_of("bool"), dtype_of("uint8"), dtype_of("int8")
        INT16, INT32, INT64 = dtype_of("int16"), dtype_of("int32"), dtype_of("int64")
        FP16, FP32, FP64 = dtype_of("float16"), dtype_of("float32"), dtype_of("float64")
