"""pangrad's own tensor class."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Self

import numpy as np

from pangrad import ops
from pangrad.api.products import matmul
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device
from pangrad.core.dtypes import DType
from pangrad.core.errors import DeviceError, ShapeError, UnsupportedError
from pangrad.core.host import peek
from pangrad.core.shapes import Axes, Shape
from pangrad.core.tensor import BaseTensor, Operand
from pangrad.ops.checks import require_fits
from pangrad.ops.operators import bind_binary
from pangrad.ops.protocols import TensorProtocols
from pangrad.ops.signatures import DeviceLike, DTypeLike


def _unpacked(sizes: tuple[Any, ...]) -> Any:
    return sizes[0] if len(sizes) == 1 else sizes


class Tensor(TensorProtocols):
    """An array that can remember how it was computed. Make one with `pangrad.tensor`, `asarray`, `zeros` and the like.

    Slices, transposes and most reshapes are views: they share memory, and writes show through them.
    """

    def __init__(self) -> None:
        raise TypeError("Make a tensor with pangrad.tensor(values), or a function such as pangrad.zeros(shape).")

    @property
    def shape(self) -> Shape:
        """The size of each axis, as a tuple."""
        return self._spec.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._spec.rank

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._spec.size

    @property
    def dtype(self) -> DType:
        """The elements' type, such as `pangrad.float32`."""
        return self._spec.dtype

    @property
    def device(self) -> Device:
        """Where the elements lie."""
        return self._spec.device

    @property
    def strides(self) -> Shape:
        """The step along each axis, in elements."""
        return ops.strides(self)

    @property
    def T(self) -> Tensor:
        """A matrix's transpose, as a view."""
        if self._spec.rank != 2:
            raise ShapeError(f"T is for matrices; for shape {self._spec.shape} use mT or permute.")
        return ops.matrix_transpose(self)

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        return ops.matrix_transpose(self)

    @property
    def requires_grad(self) -> bool:
        """Whether ops on this tensor keep the history that `backward` needs."""
        return ops.requires_grad(self)

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        ops.set_requires_grad(self, wanted)

    @property
    def is_leaf(self) -> bool:
        """Whether no recorded op made this tensor. Only leaves get a `grad` unasked."""
        return ops.is_leaf(self)

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has found, or None. Assign None to start again."""
        return ops.get_grad(self)

    @grad.setter
    def grad(self, grad: Tensor | None) -> None:
        ops.set_grad(self, grad)

    @grad.deleter
    def grad(self) -> None:
        ops.set_grad(self, None)

    def requires_grad_(self, wanted: bool = True) -> Self:
        """Mark this leaf as wanting a gradient, or not, and return it."""
        return ops.set_requires_grad(self, wanted)

    def backward(
        self, grad: Tensor | None = None, *, retain_graph: bool | None = None, create_graph: bool = False
    ) -> None:
        """Add this tensor's gradient to the `grad` of every leaf that led to it."""
        ops.backward(self, grad, retain_graph=retain_graph, create_graph=create_graph)

    def __setitem__(self, index: object, value: Operand) -> None:
        require_fits(value, self._spec.dtype)
        ops.setitem(self, index, value)

    def detach(self) -> Tensor:
        """The same memory, with no history."""
        return ops.detach(self)

    def numpy(self) -> np.ndarray:
        """An array that shares this tensor's memory. Autograd doesn't see writes through it."""
        if self._spec.device is not CPU:
            raise DeviceError(f"NumPy can't see the memory of {self._spec.device}; call to_device('cpu').numpy().")
        return ops.to_numpy(self)

    def to_device(self, device: Device | str, /, *, stream: None = None, non_blocking: bool = False) -> Tensor:
        """This tensor if it lies on `device`, else a copy there, through which gradients flow back.

        With `non_blocking`, Python goes on during a copy to the CPU or from pinned memory.
        """
        if stream is not None:
            raise UnsupportedError("pangrad orders all work on one stream, so `stream` must be None.")
        return ops.to_device(self, device, non_blocking=non_blocking)

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        """The same elements in another shape, in which one size may be -1. It is a view if it can be."""
        return ops.reshape(self, _unpacked(shape))

    def permute(self, *axes: int | Sequence[int]) -> Tensor:
        """A view with the axes in the given order."""
        return ops.permute_dims(self, _unpacked(axes))

    def copy_(self, values: Operand) -> Self:
        """Overwrite this tensor with a tensor, array or number, broadcast and converted."""
        return ops.write(self, values)

    register_hook, retain_grad = ops.register_hook, ops.retain_grad
    item, tolist, astype, clone = ops.item, ops.tolist, ops.astype, ops.clone
    contiguous, is_contiguous, clip = ops.contiguous, ops.is_contiguous, ops.clip
    flatten, squeeze, swapaxes, moveaxis = ops.flatten, ops.squeeze, ops.swapaxes, ops.moveaxis

    def abs(self) -> Tensor:
        """The magnitude of each element."""
        return ops.abs(self)

    def exp(self) -> Tensor:
        """e to the power of each element."""
        return ops.exp(self)

    def log(self) -> Tensor:
        """The natural logarithm of each element."""
        return ops.log(self)

    def sqrt(self) -> Tensor:
        """The square root of each element."""
        return ops.sqrt(self)

    def tanh(self) -> Tensor:
        """The hyperbolic tangent of each element."""
        return ops.tanh(self)

    def sum(self, axis: Axes = None, *, dtype: DTypeLike = None, keepdims: bool = False) -> Tensor:
        """The sum over the axes, or over all."""
        return ops.sum(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def mean(self, axis: Axes = None, *, dtype: DTypeLike = None, keepdims: bool = False) -> Tensor:
        """The mean over the axes, or over all."""
        return ops.mean(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def prod(self, axis: Axes = None, *, dtype: DTypeLike = None, keepdims: bool = False) -> Tensor:
        """The product over the axes, or over all."""
        return ops.prod(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def var(self, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Tensor:
        """The variance. With `correction=1` it is that of a sample."""
        return ops.var(self, axis=axis, correction=correction, keepdims=keepdims)

    def std(self, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Tensor:
        """The standard deviation. With `correction=1` it is that of a sample."""
        return ops.std(self, axis=axis, correction=correction, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The largest value over the axes, or over all."""
        return ops.max(self, axis=axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The smallest value over the axes, or over all."""
        return ops.min(self, axis=axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """The first place of the largest value along `axis`, or in the flattened tensor."""
        return ops.argmax(self, axis=axis, keepdims=keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """The first place of the smallest value along `axis`, or in the flattened tensor."""
        return ops.argmin(self, axis=axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """Whether some element is not zero."""
        return ops.any(self, axis=axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """Whether no element is zero."""
        return ops.all(self, axis=axis, keepdims=keepdims)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        namespace = sys.modules["pangrad"]
        if api_version is not None and not "2021.12" <= api_version <= namespace.__array_api_version__:
            raise ValueError(
                f"pangrad follows the array API up to {namespace.__array_api_version__}, not {api_version}."
            )
        return namespace

    def __repr__(self) -> str:
        dtype = self._spec.dtype
        if ops.is_meta(self):
            parts = ["..."]
        else:
            parts = [np.array2string(peek(self).astype(dtypes.working(dtype)), separator=", ", prefix="tensor(")]
        if not self._spec.size or ops.is_meta(self):
            parts.append(f"shape={self._spec.shape}")
        if dtype != dtypes.default_of(dtypes.KINDS[dtype]):
            parts.append(f"dtype={dtype}")
        if self._spec.device is not CPU:
            parts.append(f"device='{self._spec.device}'")
        if ops.requires_grad(self):
            parts.append("requires_grad=True")
        return f"tensor({', '.join(parts)})"


BaseTensor._result = Tensor
bind_binary(Tensor, "matmul", matmul, in_place=False)


def tensor(values: Any, *, dtype: DTypeLike = None, device: DeviceLike = None, requires_grad: bool = False) -> Tensor:
    """A new leaf with a copy of `values`: a tensor, an array, a number or nested sequences."""
    source = ops.borrow(values) if isinstance(values, BaseTensor) else values
    return ops.set_requires_grad(ops.asarray(source, dtype=dtype, device=device, copy=True), requires_grad)
