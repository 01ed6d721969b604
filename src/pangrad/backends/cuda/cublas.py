"""Matrix products on cuBLAS."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from ctypes import byref, c_double, c_float, c_int, c_longlong, c_size_t, c_void_p
from typing import NamedTuple

from pangrad.backends.cuda.libraries import Library
from pangrad.core import dtypes
from pangrad.core.allocator import Allocator
from pangrad.core.dtypes import DType

_DATA_TYPES = {dtypes.float32: 0, dtypes.float64: 1, dtypes.float16: 2, dtypes.bfloat16: 14}
_COMPUTE_32F, _COMPUTE_64F, _COMPUTE_TF32 = 68, 70, 77
_ANY_ALGORITHM = -1
_NO_REDUCED_PRECISION_SUMS = 16
_WORKSPACE_BYTES = 32 << 20

_MATRICES = (c_void_p, c_int, c_int, c_longlong)  # address, type, leading dimension, step from one to the next
_PROTOTYPES = {
    "cublasCreate_v2": (c_void_p,),
    "cublasSetStream_v2": (c_void_p, c_void_p),
    "cublasSetWorkspace_v2": (c_void_p, c_void_p, c_size_t),
    "cublasSetMathMode": (c_void_p, c_int),
    "cublasGemmStridedBatchedEx": (
        *(c_void_p, c_int, c_int, c_int, c_int, c_int),
        *(c_void_p, *_MATRICES, *_MATRICES, c_void_p, *_MATRICES),
        *(c_int, c_int, c_int),
    ),
}


class Matrices(NamedTuple):
    """Row-major, or column-major if `transposed`, with `leading` elements from one row or column to the next."""

    dtype: DType
    transposed: bool
    leading: int
    step: int

    @property
    def described(self) -> tuple[int, int, int]:
        return _DATA_TYPES[self.dtype], self.leading, self.step


class Cublas:
    def __init__(self, allocator: Allocator) -> None:
        self._library = Library("cublas", _PROTOTYPES, "cublasGetStatusName")
        self._handle = self._library.create("cublasCreate_v2")
        self._library.call("cublasSetMathMode", self._handle, _NO_REDUCED_PRECISION_SUMS)
        self._workspace = allocator.allocate_once(_WORKSPACE_BYTES)  # or cuBLAS would allocate inside a graph
        self.use_stream(0)

    def use_stream(self, stream: int) -> None:
        self._library.call("cublasSetStream_v2", self._handle, stream)  # which forgets the workspace
        self._library.call("cublasSetWorkspace_v2", self._handle, self._workspace[1], _WORKSPACE_BYTES)

    def product(
        self, a: Matrices, b: Matrices, c: Matrices, sizes: Sequence[int], accumulate: bool, tensor_float32: bool
    ) -> Callable[[int, int, int], None]:
        """`c = a @ b`, or `c += a @ b`, given the addresses. `sizes` are the batch, rows, depth and columns."""
        count, rows, depth, columns = sizes
        number, compute = (c_double, _COMPUTE_64F) if c.dtype == dtypes.float64 else (c_float, _COMPUTE_32F)
        if tensor_float32 and a.dtype == dtypes.float32:
            compute = _COMPUTE_TF32
        alpha, beta = byref(number(1)), byref(number(accumulate))

        def multiply(left: int, right: int, out: int) -> None:
            # cuBLAS is column-major, so it sees each matrix transposed, and is asked for b.T @ a.T.
            self._library.call(
                "cublasGemmStridedBatchedEx",
                *(self._handle, b.transposed, a.transposed, columns, rows, depth),
                *(alpha, right, *b.described, left, *a.described, beta, out, *c.described),
                *(count, compute, _ANY_ALGORITHM),
            )

        return multiply
