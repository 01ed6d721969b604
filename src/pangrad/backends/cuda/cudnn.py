"""Convolution on cuDNN, by the algorithm that its heuristics rank first among those that repeat their bits."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Callable, Sequence
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple

from pangrad.backends.cuda.libraries import Library, LibraryError, MissingLibraryError
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.shapes import Shape, dense_strides
from pangrad.ops.windows import Window

_DATA_TYPES = {dtypes.float32: 0, dtypes.float64: 1, dtypes.float16: 2, dtypes.bfloat16: 9}
_CROSS_CORRELATION, _CHANNELS_FIRST, _DETERMINISTIC = 1, 0, 1
_DEFAULT_MATH, _TENSOR_CORES, _NO_TENSOR_CORES = 0, 1, 3
_MOST_ALGORITHMS = 16
_LARGEST_WORKSPACE = 512 << 20


class Pass(NamedTuple):
    """`order` puts (input, weight, output) in the order of the call, whose last tensor is the one that it writes.

    Transforms are left out of `algorithms`, being inexact; Winograd's is taken for 3x3 windows, as on the CPU.
    """

    name: str
    order: tuple[int, int, int]
    algorithms: tuple[int, ...]
    winograd: int


FORWARD = Pass("Forward", (0, 1, 2), (0, 1, 2), 7)
TO_INPUT = Pass("BackwardData", (1, 2, 0), (1,), 5)
TO_WEIGHT = Pass("BackwardFilter", (0, 2, 1), (1,), 5)


class _Ranking(ctypes.Structure):
    _fields_ = (
        ("algorithm", c_int),
        ("status", c_int),
        ("time", c_float),
        ("memory", c_size_t),
        ("determinism", c_int),
        ("math", c_int),
        ("reserved", c_int * 3),
    )


_KINDS = ("Tensor", "Filter", "Convolution")
_PROTOTYPES: dict[str, Sequence[type]] = {
    "cudnnCreate": (c_void_p,),
    "cudnnSetStream": (c_void_p, c_void_p),
    **{f"cudnn{verb}{kind}Descriptor": (c_void_p,) for verb in ("Create", "Destroy") for kind in _KINDS},
    "cudnnSetTensorNdDescriptor": (c_void_p, c_int, c_int, c_void_p, c_void_p),
    "cudnnSetFilterNdDescriptor": (c_void_p, c_int, c_int, c_int, c_void_p),
    "cudnnSetConvolutionNdDescriptor": (c_void_p, c_int, c_void_p, c_void_p, c_void_p, c_int, c_int),
    "cudnnSetConvolutionGroupCount": (c_void_p, c_int),
    "cudnnSetConvolutionMathType": (c_void_p, c_int),
}
for _name in (FORWARD.name, TO_INPUT.name, TO_WEIGHT.name):
    _PROTOTYPES[f"cudnnGetConvolution{_name}Algorithm_v7"] = (*[c_void_p] * 5, c_int, c_void_p, c_void_p)
    _PROTOTYPES[f"cudnnGetConvolution{_name}WorkspaceSize"] = (*[c_void_p] * 5, c_int, c_void_p)
    _PROTOTYPES[f"cudnnConvolution{_name}"] = (*[c_void_p] * 7, c_int, c_void_p, c_size_t, *[c_void_p] * 3)


def _integers(values: Sequence[int]) -> Any:
    return (c_int * len(values))(*values)


def version() -> int | None:
    """Such as 90100 for 9.1.0, or None if the library is missing."""
    try:
        return Library("cudnn", {}, "cudnnGetErrorString").size("cudnnGetVersion")
    except MissingLibraryError:
        return None


class Cudnn:
    def __init__(self) -> None:
        self.library = Library("cudnn", _PROTOTYPES, "cudnnGetErrorString")
        self.handle = self.library.create("cudnnCreate")

    def use_stream(self, stream: int) -> None:
        self.library.call("cudnnSetStream", self.handle, stream)


class Convolver:
    """One pass over contiguous tensors of two or three spatial axes. Raises `LibraryError` if cuDNN can't do it."""

    def __init__(
        self,
        cudnn: Cudnn,
        kind: Pass,
        shapes: Sequence[Shape],
        dtype: DType,
        window: Window,
        groups: int,
        tensor_float32: bool,
    ) -> None:
        self._cudnn, self._name = cudnn, kind.name
        self._call: Callable[..., None] = cudnn.library.call
        x, weight, y = shapes
        described = self._tensor(x, dtype), self._filter(weight, dtype), self._tensor(y, dtype)
        self._first, self._second, self._written = (described[place] for place in kind.order)
        self._convolution = self._geometry(window, groups, dtype, tensor_float32)
        number = c_double if dtype == dtypes.float64 else c_float
        self._one, self._zero = byref(number(1)), byref(number(0))
        winograd = (kind.winograd,) if window.kernel == (3, 3) else ()
        self._algorithm, self.workspace_bytes = self._choose(kind.algorithms + winograd)

    def __call__(self, first: int, second: int, written: int, workspace: int) -> None:
        self._call(
            f"cudnnConvolution{self._name}",
            *(self._cudnn.handle, self._one, self._first, first, self._second, second, self._convolution),
            *(self._algorithm, workspace, self.workspace_bytes, self._zero, self._written, written),
        )

    def _descriptor(self, kind: str) -> c_void_p:
        made = self._cudnn.library.create(f"cudnnCreate{kind}Descriptor")
        weakref.finalize(self, self._call, f"cudnnDestroy{kind}Descriptor", made).atexit = False
        return made

    def _tensor(self, shape: Shape, dtype: DType) -> c_void_p:
        made, sizes = self._descriptor("Tensor"), (_integers(shape), _integers(dense_strides(shape)))
        self._call("cudnnSetTensorNdDescriptor", made, _DATA_TYPES[dtype], len(shape), *sizes)
        return made

    def _filter(self, shape: Shape, dtype: DType) -> c_void_p:
        made = self._descriptor("Filter")
        self._call(
            "cudnnSetFilterNdDescriptor", made, _DATA_TYPES[dtype], _CHANNELS_FIRST, len(shape), _integers(shape)
        )
        return made

    def _geometry(self, window: Window, groups: int, dtype: DType, tensor_float32: bool) -> c_void_p:
        made, sizes = self._descriptor("Convolution"), map(_integers, (window.before, window.stride, window.dilation))
        computed_in = _DATA_TYPES[dtypes.working(dtype)]
        self._call("cudnnSetConvolutionNdDescriptor", made, len(window.kernel), *sizes, _CROSS_CORRELATION, computed_in)
        self._call("cudnnSetConvolutionGroupCount", made, groups)
        # By default, float32 goes to the tensor cores as TensorFloat-32.
        for_float32 = _DEFAULT_MATH if tensor_float32 else _NO_TENSOR_CORES
        math = {2: _TENSOR_CORES, 4: for_float32, 8: _DEFAULT_MATH}[dtype.itemsize]
        self._call("cudnnSetConvolutionMathType", made, math)
        return made

    def _choose(self, allowed: Sequence[int]) -> tuple[int, int]:
        problem = self._cudnn.handle, self._first, self._second, self._convolution, self._written
        ranking, count, nbytes = (_Ranking * _MOST_ALGORITHMS)(), c_int(), c_size_t()
        self._call(f"cudnnGetConvolution{self._name}Algorithm_v7", *problem, len(ranking), byref(count), ranking)
        for found in ranking[: count.value]:
            if found.status or found.determinism != _DETERMINISTIC or found.algorithm not in allowed:
                continue
            try:  # it was ranked for its own kind of arithmetic, which may not be ours
                self._call(f"cudnnGetConvolution{self._name}WorkspaceSize", *problem, found.algorithm, byref(nbytes))
            except LibraryError:
                continue
            if nbytes.value <= _LARGEST_WORKSPACE:
                return found.algorithm, nbytes.value
        raise LibraryError("cuDNN has no suitable algorithm.")
