"""MindSpore's tensor class. The functions of `mindspore.ops`, and `_methods`, add more methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self, TypeAlias, cast

import numpy as np

from pangrad import ops
from pangrad.core import dtypes, trees
from pangrad.core.device import CPU, on_device
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.core.tensor_float32 import allow_tensor_float32
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints, public, publish, unsupported_attribute
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, choice, sizes
from pangrad.dialects.mindspore._compiling import is_in_graph
from pangrad.dialects.mindspore._declared_methods import DeclaredMethods
from pangrad.dialects.mindspore._devices import device_named
from pangrad.dialects.mindspore._printing import describe
from pangrad.dialects.mindspore._types import BY_NATIVE, DTypeLike, Type, native
from pangrad.ops.complexes import reinterpret
from pangrad.ops.composites import pointwise
from pangrad.ops.protocols import TensorProtocols
from pangrad.ops.views import Slice

if TYPE_CHECKING:
    from pangrad.dialects.mindspore._initializers import Initializer

_TYPES_OF_LISTS = {dtypes.float64: dtypes.float32, dtypes.int32: dtypes.int64, dtypes.complex64: dtypes.complex128}


class Tensor(TensorProtocols, DeclaredMethods):
    """An array of one element type.

    `Tensor(data, dtype)` copies a number, a list, an array or a tensor. `Tensor(shape=..., dtype=..., init=...)` is
    filled by an initializer. Gradients pass through the copy of a tensor, but not through that of a parameter.

        x = Tensor([[1, 2], [3, 4]], mindspore.float32)
        (x @ x).sum(axis=0).asnumpy()
    """

    _follows_operands = True
    _gradient_hooks: dict[int, Callable[[Tensor], Tensor | None]] | None = None  # until it joins the tape
    has_init = const_arg = False

    @hints("const_arg")
    def __new__(
        cls,
        input_data: Tree = None,
        dtype: DTypeLike | None = None,
        shape: Sizes | None = None,
        init: Initializer | None = None,
        const_arg: bool = False,
        device: str | None = None,
    ) -> Self:
        if device is not None:
            with on_device(device_named(device)):
                return Tensor.__new__(cls, input_data, dtype, shape, init)
        if input_data is None:
            if shape is None:
                raise TypeError("Tensor needs input_data, or else a shape.")
            if init is None:
                return cast(Self, Placeholder(shape, BY_NATIVE[native(dtype, dtypes.float32)]))
            return ops.as_class(init._new(sizes(shape), native(dtype, dtypes.float32)), cls)
        if type(input_data) is Tensor and ops.requires_grad(input_data):
            return ops.as_class(ops.astype(input_data, native(dtype, input_data._spec.dtype), copy=True), cls)
        source = ops.borrow(input_data) if isinstance(input_data, BaseTensor) else input_data
        values = ops.asarray(source, dtype=native(dtype), copy=True)
        if dtype is None and isinstance(source, list | tuple | complex) and values._spec.dtype in _TYPES_OF_LISTS:
            values = ops.asarray(source, dtype=_TYPES_OF_LISTS[values._spec.dtype], copy=True)
        return ops.as_class(values, cls)

    def __init__(self, *_arguments: object, **_options: object) -> None:
        """Everything is done in `__new__`."""

    if not TYPE_CHECKING:  # or a checker would take any name for a method

        def __getattr__(self, name: str) -> object:
            raise unsupported_attribute(self, name)

    def __str__(self) -> str:
        return str(peek(self))

    def __repr__(self) -> str:
        return describe(peek(self), str(self.dtype))

    def __bool__(self) -> bool:
        if self._spec.size != 1:
            raise ValueError(f"A tensor of shape {self.shape} is neither true nor false; use any() or all().")
        return bool(ops.item(self))

    def __setitem__(self, index: object, value: object) -> None:
        """A write by a mask, indices or an ellipsis reaches no other tensor, but one that this is a subscript of."""
        replaces = index is ... or isinstance(index, list) or (isinstance(index, BaseTensor) and index._spec.rank > 0)
        subscript = self._view is not None and all(isinstance(plan.op, Slice) for plan in self._view.path)
        if replaces and not subscript and not ops.requires_grad(self) and not getattr(value, "_node", None):
            self._leave_shared_memory()
        ops.setitem(self, index, value)

    def __invert__(self) -> Self:
        return ops.logical_not(self)

    def __round__(self, digits: int = 0) -> Self:
        return pointwise.round_to(self, digits)

    @staticmethod
    def from_numpy(array: np.ndarray) -> Tensor:
        """A tensor that shares the array's memory."""
        return ops.from_numpy(array, Tensor)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._spec.shape

    @property
    def dtype(self) -> Type:
        return BY_NATIVE[self._spec.dtype]

    @property
    def device(self) -> str:
        device = self._spec.device
        return "CPU" if device is CPU else f"GPU:{device.ordinal}"

    @property
    def ndim(self) -> int:
        return self._spec.rank

    @property
    def size(self) -> int:
        return self._spec.size

    @property
    def itemsize(self) -> int:
        return self._spec.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def T(self) -> Tensor:
        return self.transpose()

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(step * self.itemsize for step in ops.strides(self))

    @property
    def mT(self) -> Tensor:
        return ops.matrix_transpose(self)

    @property
    def mH(self) -> Tensor:
        return ops.conj(self.mT)

    @property
    def H(self) -> Tensor:
        return ops.conj(self.T)

    @property
    def data(self) -> Tensor:
        return ops.detach(self)

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> ops.HookHandle:
        """Call `hook` with each gradient of this tensor. A tensor that it returns takes the gradient's place."""
        if ops.requires_grad(self):
            return ops.register_hook(self, hook)
        self._gradient_hooks = self._gradient_hooks or {}
        return ops.HookHandle(self._gradient_hooks, hook)

    def flush_from_cache(self) -> None:
        """No tensor is cached elsewhere."""

    def dim(self) -> int:
        """The number of axes."""
        return self._spec.rank

    def asnumpy(self) -> np.ndarray:
        """The tensor's own memory, unless it is a view of another's."""
        return ops.to_numpy(self, copy=self._spec.device is not CPU or self._view is not None)

    def move_to(self, to: str, blocking: bool = True) -> Tensor:
        """The tensor on another device: "CPU" or "GPU"."""
        return ops.to_device(self, device_named(to), non_blocking=not blocking)

    def init_data(self) -> Self:
        """The tensor itself, which has its values from the start."""
        return self

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Tensor:
        """The values as another type, in a new tensor unless `copy` is off."""
        return ops.astype(self, dtypes.float64 if dtype is float else native(dtype), copy=copy)

    def to(self, dtype: DTypeLike) -> Tensor:
        """The values as another type, or the tensor itself if it has that type."""
        return ops.astype(self, native(dtype), copy=False)

    def type_as(self, other: Tensor) -> Tensor:
        """The values in the type of another tensor."""
        return self.to(other.dtype)

    def reshape(self, *shape: Sizes) -> Tensor:
        """The same elements in another shape, of which one size may be -1."""
        return ops.reshape(self, sizes(shape))

    def view(self, *shape: Sizes | Type) -> Tensor:
        """`reshape`; or, given a type, the same bytes read as that type."""
        if shape and isinstance(shape[0], Type):
            return reinterpret(self, native(shape[0]))
        return ops.reshape(self, sizes(shape))

    def reshape_as(self, other: Tensor) -> Tensor:
        """The same elements in the shape of another tensor."""
        return ops.reshape(self, other.shape)

    def expand_as(self, x: Tensor) -> Tensor:
        """The tensor stretched to the shape of another."""
        return ops.broadcast_to(self, x.shape)

    def transpose(self, *order: Sizes) -> Tensor:
        """All the axes in a new order, reversed by default; or two, to be swapped."""
        new = sizes(order) or tuple(reversed(range(self.ndim)))
        swapped = len(new) == 2 and (self.ndim > 2 or (len(order) == 2 and new != (1, 0) and not is_in_graph()))
        return ops.swapaxes(self, *new) if swapped else ops.permute_dims(self, new)

    def permute(self, *axis: Sizes) -> Tensor:
        """The tensor with its axes in a new order."""
        return ops.permute_dims(self, sizes(axis))

    def squeeze(self, *axis: Axes) -> Tensor:
        """Unlike the function, this passes over an axis whose size is not 1."""
        named = None if axis == (None,) else sizes(axis) or None
        return ops.squeeze(self, named and tuple(place for place in named if self.shape[place] == 1))

    def flatten(self, order: str | int = "C", end: int = -1, *, start_dim: int = 0, end_dim: int = -1) -> Tensor:
        """The tensor with the axes from `start_dim` to `end_dim` merged, which may also be given by position."""
        if isinstance(order, int):
            start_dim, end_dim = order, end
        return ops.flatten(self.T if order == "F" else self, start_dim, end_dim)

    def repeat(self, repeats: Sizes, axis: int | None = None) -> Tensor:
        """Each element repeated, by one count or by one for each."""
        return ops.repeat(self, repeats if isinstance(repeats, int) else as_tensor(repeats), axis=axis)

    def take(self, indices: Tensor | Sizes, axis: int | None = None, mode: str = "clip") -> Tensor:
        """The slices that the indices name. `mode` says what becomes of an index out of range."""
        places, length = as_tensor(indices), self.size if axis is None else self.shape[axis]
        if choice("take", "mode", mode, ("clip", "wrap", "raise")) != "raise":
            places = places % length if mode == "wrap" else ops.clip(places, -length, length - 1)
        return ops.take(self, places, axis=axis)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None, *, dim: int | None = None) -> Tensor:
        """Unlike the function, this adds up narrow integers in 32 bits."""
        axis = axis if dim is None else dim
        narrow = self.itemsize < 4 and not dtypes.is_floating(self._spec.dtype)
        dtype = native(dtype, dtypes.int32 if narrow else self._spec.dtype)
        return ops.cumulative_sum(ops.flatten(self) if axis is None else self, axis=axis, dtype=dtype)

    def sum(
        self,
        axis: Axes = None,
        dtype: DTypeLike | bool | None = None,
        keepdims: bool = False,
        initial: float | None = None,
        *,
        dim: Axes = None,
        keepdim: bool = False,
    ) -> Tensor:
        """The sum along the axes, or of everything. Integers add up in 64 bits."""
        if isinstance(dtype, bool):  # the other signature, sum(dim, keepdim)
            return self.sum(axis, None, dtype)
        along = axes(axis if dim is None else dim)
        total = ops.sum(self, axis=along, dtype=native(dtype, total_type(self)), keepdims=keepdims or keepdim)
        return total if initial is None else (total + initial).to(total.dtype)

    def mean(
        self,
        axis: Axes = None,
        keep_dims: bool = False,
        *,
        dim: Axes = None,
        keepdim: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """The mean along the axes, or of everything. That of integers is rounded towards zero."""
        x, along, keep_dims = (
            self if dtype is None else self.to(dtype),
            axes(axis if dim is None else dim),
            keep_dims or keepdim,
        )
        if dtypes.is_integer(x._spec.dtype):
            return ops.mean(ops.astype(x, dtypes.float64), axis=along, keepdims=keep_dims).to(x.dtype)
        return ops.mean(x, axis=along, keepdims=keep_dims)

    def max(
        self,
        along: Axes = None,
        keep: bool = False,
        /,
        *,
        dim: Axes = None,
        keepdim: bool = False,
        axis: Axes = None,
        keepdims: bool | None = None,
        initial: float | None = None,
        where: Tensor | bool | None = None,
        return_indices: bool | None = None,
    ) -> Tree:
        """The largest values. Given a `dim`, their places too; given an `axis`, only with `return_indices`.

        One that is given by position is a `dim`, except in a graph.
        """
        if along is not None:
            dim, axis = (None, along) if is_in_graph() else (along, axis)
        x = starting_from(self, initial, where, ops.maximum)
        return x._extreme(ops.max, ops.argmax, dim, keep or keepdim, axis, keepdims, return_indices)

    def min(
        self,
        along: Axes = None,
        keep: bool = False,
        /,
        *,
        dim: Axes = None,
        keepdim: bool = False,
        axis: Axes = None,
        keepdims: bool | None = None,
        initial: float | None = None,
        where: Tensor | bool | None = None,
        return_indices: bool | None = None,
    ) -> Tree:
        """The smallest values. Given a `dim`, their places too; given an `axis`, only with `return_indices`.

        One that is given by position is a `dim`, except in a graph.
        """
        if along is not None:
            dim, axis = (None, along) if is_in_graph() else (along, axis)
        x = starting_from(self, initial, where, ops.minimum)
        return x._extreme(ops.min, ops.argmin, dim, keep or keepdim, axis, keepdims, return_indices)

    def _extreme(
        self,
        reduce: Callable[..., Tensor],
        find: Callable[..., Tensor],
        dim: Axes,
        keepdim: bool,
        axis: Axes = None,
        keepdims: bool | None = None,
        return_indices: bool | None = None,
    ) -> Tree:
        if return_indices is None:
            return_indices = isinstance(dim, int) and keepdims is None
        axis, keepdim = axis if dim is None else dim, bool(keepdim or keepdims)
        if not isinstance(axis, int):
            values = reduce(self, axis=axes(axis), keepdims=keepdim)
            return (values, as_tensor(0)) if return_indices else values
        places = find(self, axis=axis, keepdims=True)  # the first of tied values takes the whole gradient
        values = ops.take_along_axis(self, places, axis=axis) if self.ndim else ops.copy(self)
        if not keepdim and self.ndim:
            values, places = ops.squeeze(values, axis), ops.squeeze(places, axis)
        return (values, places) if return_indices else values

    def argmax(
        self, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None, keepdim: bool = False
    ) -> Tensor:
        """The place of the first largest value along an axis, or in the flattened tensor."""
        return ops.argmax(self, axis=axis if dim is None else dim, keepdims=keepdims or keepdim)

    def argmin(
        self, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None, keepdim: bool = False
    ) -> Tensor:
        """The place of the first smallest value along an axis, or in the flattened tensor, as int32."""
        return ops.argmin(self, axis=axis if dim is None else dim, keepdims=keepdims or keepdim).to(dtypes.int32)

    def new_zeros(self, size: Sizes, dtype: DTypeLike | None = None) -> Tensor:
        """Zeros of this tensor's type, on its device."""
        return own(ops.zeros(sizes(size), dtype=native(dtype or self.dtype), device=self._spec.device))

    def new_ones(self, size: Sizes, dtype: DTypeLike | None = None) -> Tensor:
        """Ones of this tensor's type, on its device."""
        return own(ops.ones(sizes(size), dtype=native(dtype or self.dtype), device=self._spec.device))

    def assign_value(self, value: Tensor | np.ndarray | float) -> Self:
        """Take new values, perhaps of a new shape. Views and arrays that were taken before keep the old ones."""
        if isinstance(value, Tensor) and value.ndim and value.shape != self.shape:
            ops.rebind(self, detached_copy(value, self.dtype))
            return self
        self._leave_shared_memory()
        return self.copy_(value)

    def _leave_shared_memory(self) -> None:
        if (storage := ops.storage_of(self)).aliased or storage.shared:
            ops.rebind(self, ops.copy(ops.borrow(self)))
            ops.storage_of(self).aliased = False  # the copy's handle is gone, so the next write needn't copy again

    def copy_(self, src: Tensor | np.ndarray | float) -> Self:
        """Write `src`, broadcast, into this tensor's memory."""
        with ops.no_grad():
            return ops.write(self, src)

    def copy(self) -> Tensor:
        """The same values in memory of their own."""
        return ops.copy(self)

    def zero_(self) -> Self:
        """Set every element to zero, in place."""
        return self.copy_(0)

    def fill_(self, value: Operand) -> Self:
        """Set every element to one value, in place."""
        return self.copy_(value)

    # `x += y` makes a new tensor, which may have another shape or type.
    __iadd__, __isub__, __imul__ = BaseTensor.__add__, BaseTensor.__sub__, BaseTensor.__mul__
    __itruediv__, __ifloordiv__, __imod__ = BaseTensor.__truediv__, BaseTensor.__floordiv__, BaseTensor.__mod__
    __ipow__, __imatmul__ = BaseTensor.__pow__, BaseTensor.__matmul__
    __iand__, __ior__, __ixor__ = BaseTensor.__and__, BaseTensor.__or__, BaseTensor.__xor__
    __ilshift__, __irshift__ = BaseTensor.__lshift__, BaseTensor.__rshift__

    view_as, numpy, ndimension = reshape_as, asnumpy, dim
    item, tolist = ops.item, ops.tolist
    clone = value = copy
    contiguous, is_contiguous = ops.contiguous, ops.is_contiguous


Tensor._result = Tensor
allow_tensor_float32("mindspore", convolutions=True)
publish("mindspore.common.tensor", Tensor)

Operand: TypeAlias = Tensor | float


class Placeholder:
    """What `Tensor(shape=..., dtype=...)` gives: an input's description, in which None or -1 is a free size."""

    def __init__(self, shape: Sizes | Sequence[int | None], dtype: Type) -> None:
        self.shape, self.dtype = tuple(size if isinstance(size, int) else -1 for size in trees.leaves(shape)), dtype

    def __repr__(self) -> str:
        return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value= )"

    def example(self) -> Tensor:
        return Tensor(np.zeros([2 if size < 0 else size for size in self.shape]), self.dtype)


def own(fresh: BaseTensor) -> Tensor:
    """A result of the engine's that nobody else has seen, as a tensor of this dialect."""
    return ops.as_class(fresh, Tensor)


def total_type(x: BaseTensor) -> dtypes.DType | None:
    """The type of a sum or a product: integers of any kind become int64."""
    return dtypes.int64 if dtypes.KINDS[x._spec.dtype] <= dtypes.INTEGER else None


def starting_from(
    x: Tensor, initial: float | None, where: Tensor | bool | None, bound: Callable[..., Tensor]
) -> Tensor:
    """The values whose extreme is that of `initial` and of the elements of `x` for which `where` is true."""
    mask = None if where is True else where
    if initial is None:
        if mask is not None:
            raise ValueError("With `where`, an `initial` value is needed for the case that nothing is chosen.")
        return x
    x = bound(x, initial).to(x.dtype)
    return x if mask is None else ops.where(mask, x, initial).to(x.dtype)


def detached_copy(value: object, dtype: DTypeLike | None = None) -> Tensor:
    return Tensor(ops.borrow(value) if isinstance(value, BaseTensor) else value, dtype)


def as_tensor(value: object) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(value)


@public(hints=("const_arg",))
def tensor(
    input_data: object = None,
    dtype: DTypeLike | None = None,
    shape: Sizes | None = None,
    init: Initializer | None = None,
    const_arg: bool = False,
    device: str | None = None,
) -> Tensor:
    """A new tensor, with the arguments of `Tensor`."""
    return Tensor(input_data, dtype, shape, init, device=device)


@public
def from_numpy(array: np.ndarray) -> Tensor:
    """A tensor that shares the array's memory."""
    return Tensor.from_numpy(array)
