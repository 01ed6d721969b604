"""The tensor class: its attributes, conversions and subscripts. `_registry` attaches the other methods."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, gpu_count
from pangrad.core.dispatch import node_of
from pangrad.core.dtypes import DType
from pangrad.core.errors import AutogradError, DeviceError, DTypeError
from pangrad.core.host import from_host
from pangrad.core.shapes import Shape, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.core.transfer import to_device
from pangrad.dialects.declare import unsupported_attribute
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._dispatching import PLAIN_CLASSES, Function, Overrides, has_handler, without_subclasses
from pangrad.dialects.torch._layouts import FORMAT_ORDERS, format_order, image_order, in_order, order_of, tensor_from
from pangrad.dialects.torch._placement import DEVICES, device, device_for, tensor_type_device
from pangrad.dialects.torch._types import DTYPES, Size, element_type
from pangrad.ops.checks import require_fits
from pangrad.ops.complexes import refuse_gradient
from pangrad.ops.handles import replace_data
from pangrad.ops.protocols import TensorProtocols, deep_copy_into

_NESTED = (BaseTensor, np.ndarray, slice, list, tuple, type(None), type(...))


class Tensor(TensorProtocols):
    __module__ = "torch"
    layout = _types.strided
    volatile = False  # older programs read and set it, to no effect in the original either
    is_mps = is_xpu = is_xla = is_sparse = is_quantized = is_nested = is_mkldnn = False

    def __new__(cls, *args: Any, device: Any = None) -> Any:
        if len(args) == 1 and isinstance(args[0], BaseTensor):
            return ops.as_class(ops.reshape(args[0], args[0]._spec.shape), cls)
        return ops.as_class(legacy_new(dtypes.default_float(), args, device_for(device, tensor_type_device())), cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    _is_plain = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if has_handler(cls):
            Overrides.in_use = True
        else:
            PLAIN_CLASSES.add(cls)

    @classmethod
    def __torch_function__(cls, func: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not all(issubclass(cls, each) for each in types):
            return NotImplemented
        result = without_subclasses(func, args, kwargs or {})
        return result.as_subclass(cls) if type(result) is Tensor else result

    @staticmethod
    def _make_subclass(cls: type[Tensor], data: BaseTensor, require_grad: bool = False) -> Any:
        return ops.set_requires_grad(ops.detach(data, cls), require_grad)

    @classmethod
    def _promote(cls, operands: Sequence[Spec | type]) -> DType:
        """Tensors with axes outrank those without, which outrank numbers. A lower rank can only raise the kind."""
        ranks = (
            [x.dtype for x in operands if isinstance(x, Spec) and x.rank != 0],
            [x.dtype for x in operands if isinstance(x, Spec) and x.rank == 0],
            [dtypes.default_of(dtypes.NUMBER_KINDS[x]) for x in operands if isinstance(x, type)],
        )
        result: DType = dtypes.bool
        for other in map(dtypes.promote, ranks):
            if other.kind == "c" and dtypes.is_floating(result):
                result = dtypes.promote_pair(result, dtypes.complex64)
            elif dtypes.KINDS[other] > dtypes.KINDS[result]:
                result = other
        return result

    def __getattr__(self, name: str) -> Any:
        raise unsupported_attribute(self, name)

    @property
    def shape(self) -> Size:
        return Size(self._spec.shape)

    @property
    def dtype(self) -> Any:
        return DTYPES[self._spec.dtype]

    @property
    def device(self) -> Any:
        return DEVICES[self._spec.device]

    @property
    def is_cpu(self) -> bool:
        return self._spec.device is CPU

    @property
    def is_cuda(self) -> bool:
        return self._spec.device.type == "cuda"

    @property
    def is_meta(self) -> bool:
        return ops.is_meta(self)

    @property
    def ndim(self) -> int:
        return self._spec.rank

    @property
    def itemsize(self) -> int:
        return self._spec.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self._spec.nbytes

    def size(self, dim: int | None = None) -> Any:
        shape = self._spec.shape
        return Size(shape) if dim is None else shape[dim if 0 <= dim < len(shape) else resolve_axis(dim, len(shape))]

    def stride(self, dim: int | None = None) -> Any:
        return ops.strides(self) if dim is None else ops.strides(self)[resolve_axis(dim, self._spec.rank)]

    def storage_offset(self) -> int:
        return self._offset // self.itemsize

    def storage(self) -> Any:
        from pangrad.dialects.torch import storage

        return storage.TypedStorage(storage.row_of(self, self._spec.dtype))

    def untyped_storage(self) -> Any:
        return self.storage().untyped()

    def element_size(self) -> int:
        return self.itemsize

    def get_device(self) -> int:
        return -1 if self._spec.device is CPU else self._spec.device.ordinal

    dim = ndimension = ops.ndim
    numel = nelement = ops.size
    item, tolist, data_ptr = ops.item, ops.tolist, ops.address
    register_hook, retain_grad = ops.register_hook, ops.retain_grad
    is_leaf = property(ops.is_leaf)
    requires_grad = property(ops.requires_grad, ops.set_requires_grad)
    grad = property(ops.get_grad, ops.set_grad, ops.set_grad)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        return ops.set_requires_grad(self, requires_grad)

    @property
    def grad_fn(self) -> Any:
        from pangrad.dialects.torch._history import grad_fn

        return None if ops.is_leaf(self) else grad_fn(node_of(self))

    @property
    def retains_grad(self) -> bool:
        return not ops.is_leaf(self) and self._node is not None and self._node.retained is not None

    @property
    def data(self) -> Tensor:
        return ops.detach(self, Tensor, unversioned=True)

    @data.setter
    def data(self, value: BaseTensor) -> None:
        if not isinstance(value, BaseTensor):
            raise TypeError(f"A tensor's data must be a tensor, not {type(value).__name__}.")
        if self._node is not None and not dtypes.is_floating(value._spec.dtype):
            raise DTypeError(f"A tensor that requires a gradient can't hold {value._spec.dtype} data.")
        replace_data(self, value)

    @property
    def _version(self) -> int:
        return self._storage.version[0]

    @property
    def _base(self) -> Any:
        return self._view.base if self._view else None

    def backward(
        self, gradient: Any = None, retain_graph: bool | None = None, create_graph: bool = False, inputs: Any = None
    ) -> None:
        ops.backward(self, gradient, retain_graph=retain_graph, create_graph=create_graph, inputs=inputs)

    def detach(self) -> Tensor:
        return ops.detach(self, Tensor)

    def detach_(self) -> Self:
        if self._view is not None:
            raise AutogradError("A view can't be detached in place; use detach().")
        self._node = None
        return self

    def as_subclass(self, cls: type[Tensor]) -> Any:
        return ops.as_class(ops.reshape(self, self._spec.shape), cls)

    def numpy(self, *, force: bool = False) -> np.ndarray:
        if self._spec.device is not CPU:
            if force:
                return ops.to_numpy(self, copy=True)
            raise TypeError(f"can't convert {self.device} device type tensor to numpy; call cpu() on it first.")
        if not force and ops.is_grad_enabled() and node_of(self) is not None:
            raise AutogradError("Can't call numpy() on a tensor that requires grad. Use tensor.detach().numpy().")
        return ops.to_numpy(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.numpy(), dtype, copy=copy)

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Tensor:
        return from_host(array.astype(np.uint8) if array.dtype == np.bool_ else array, copy=None, cls=Tensor)

    @property
    def __cuda_array_interface__(self) -> Any:
        if self._spec.device is CPU:
            raise AttributeError("__cuda_array_interface__")
        if node_of(self) is not None:
            raise AutogradError("A tensor that requires grad can't lend its memory; detach() it first.")
        return ops.lent_array(self).__cuda_array_interface__

    def __copy__(self) -> Any:
        twin = super().__copy__()
        vars(twin).pop("_grad", None)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """All of the memory is copied, once, so that views which are copied together go on sharing it."""
        if not self._storage.aliased or not ops.is_leaf(self):
            return super().__deepcopy__(memo)
        ops.address(self)
        storage = self._storage
        if id(storage) not in memo:
            row = new_tensor(Tensor, storage, self._spec.like((storage.block[0].size,), dtypes.uint8))
            memo[id(storage)] = ops.copy(row)
            memo.setdefault(id(memo), []).append(storage)  # as `deepcopy` keeps alive whatever has its id noted
        copied = memo[id(storage)]._storage
        copied.aliased = True
        return deep_copy_into(new_tensor(type(self), copied, self._spec, self._offset), self, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        """With the order in memory, and without the gradient."""
        rebuild, (*values, attributes) = super().__reduce__()
        attributes.pop("_grad", None)
        reduced: tuple[Any, ...] = (rebuild, (*values, attributes))
        if (order := order_of(self)) is not None:
            reduced = (_unpickled_in_order, (order, *reduced))
        return reduced if self._spec.device is CPU else (_unpickled_on, (self._spec.device.ordinal, *reduced))

    def to(self, *args: Any, **kwargs: Any) -> Tensor:
        if not kwargs and len(args) == 1 and type(args[0]) is device and args[0].type == "cpu":
            return self if self._spec.device is CPU else to_device(self, CPU)
        target, dtype, non_blocking, copy, memory_format = parse_to(*args, **kwargs)
        if dtype is not None and dtype.is_complex:
            refuse_gradient("Making a complex tensor", self)
        result = self if target is None else to_device(self, target, waits=not non_blocking)
        result = ops.astype(result, self._spec.dtype if dtype is None else dtype.dtype, copy=copy and result is self)
        if memory_format in (None, _types.preserve_format):
            return result
        order = format_order(memory_format, self._spec.shape)
        if result is self:  # the original takes any strides that aren't channels-last for the contiguous format
            return self if order == image_order(self) else ops.copy(self, order)
        return result.contiguous(memory_format)

    def cpu(self, memory_format: Any = None) -> Tensor:
        return self if memory_format is None and self._spec.device is CPU else self.to(CPU, memory_format=memory_format)

    def cuda(self, device: Any = None, non_blocking: bool = False, memory_format: Any = None) -> Tensor:
        target = device_for("cuda" if device is None else device)
        if target is CPU:
            raise DeviceError(f"cuda() takes a cuda device, not {device}.")
        return self.to(target, non_blocking=non_blocking, memory_format=memory_format)

    def pin_memory(self, device: Any = None) -> Tensor:
        """Pinning speeds up copies to a GPU, so without one there is nothing to do."""
        return ops.pin_memory(self) if gpu_count() else self

    def record_stream(self, stream: Any) -> None:
        """All streams are one, so memory can't be reused too early."""

    def share_memory_(self) -> Tensor:
        from pangrad.dialects.torch import _sharing

        return _sharing.share(self)

    def is_shared(self) -> bool:
        from pangrad.dialects.torch import _sharing

        return _sharing.is_shared(self)

    def is_pinned(self, device: Any = None) -> bool:
        return ops.is_pinned(self)

    def type_as(self, other: BaseTensor) -> Tensor:
        beside = self if self._spec.device is other._spec.device else to_device(self, other._spec.device)
        return ops.astype(beside, other._spec.dtype, copy=False)

    def is_contiguous(self, memory_format: Any = None) -> bool:
        order = FORMAT_ORDERS.get(memory_format)
        spec = self._spec.public
        return spec.contiguous if order is None else len(order) == spec.rank and spec.same_layout(spec.arranged(order))

    def contiguous(self, memory_format: Any = None) -> Tensor:
        return (
            self if self.is_contiguous(memory_format) else ops.copy(self, format_order(memory_format, self._spec.shape))
        )

    def copy_(self, other: Any, non_blocking: bool = False) -> Self:
        return ops.write(self, other)

    def __getitem__(self, index: Any) -> Any:
        return ops.getitem(self, index if type(index) is int else _subscript(index), integers_first=True)

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(value) in (int, float):
            require_fits(value, dtypes.working(self._spec.dtype))
        ops.setitem(self, _subscript(index), value, integers_first=True)

    __hash__ = object.__hash__

    def __pos__(self) -> Self:
        return self

    def __reversed__(self) -> Tensor:
        return ops.flip(self, axis=0)

    def __format__(self, spec: str) -> str:
        bare = not self._spec.rank and type(self) is Tensor
        return format(ops.item(self), spec) if bare else object.__format__(self, spec)

    def __repr__(self) -> str:
        from pangrad.dialects.torch._printing import tensor_text

        return tensor_text(self)

    if TYPE_CHECKING:

        def __lt__(self, other: Any) -> Any: ...
        def __le__(self, other: Any) -> Any: ...
        def __gt__(self, other: Any) -> Any: ...
        def __ge__(self, other: Any) -> Any: ...


Tensor._result = Tensor
PLAIN_CLASSES.add(Tensor)


def own(fresh: BaseTensor) -> Any:
    """A tensor that the engine has just made from no operand, as one of this dialect."""
    fresh.__class__ = Tensor
    return fresh


def _unpickled_on(ordinal: int, rebuild: Any, arguments: tuple[Any, ...]) -> Any:
    """Plain pickle has no `map_location`, so a tensor whose GPU is absent stays on the CPU."""
    x = rebuild(*arguments)
    if ordinal < gpu_count():
        ops.rebind(x, to_device(ops.borrow(x), device_for(ordinal)))
    return x


def _unpickled_in_order(order: Shape, rebuild: Any, arguments: tuple[Any, ...]) -> Any:
    x = rebuild(*arguments)
    ops.rebind(x, in_order(ops.borrow(x), order))
    return x


def _subscript(index: Any) -> Any:
    if type(index) is list and len(index) < 32 and any(isinstance(item, _NESTED) for item in index):
        index = tuple(index)  # as the original reads a short list that holds more than numbers
    return tuple(map(_subscript_entry, index)) if type(index) is tuple else _subscript_entry(index)


def _subscript_entry(item: Any) -> Any:
    if type(item) is slice:
        if item.step is not None and item.step <= 0:
            raise ValueError("A slice's step must be greater than zero; reverse a tensor with flip().")
    elif isinstance(item, BaseTensor) and item._spec.dtype == dtypes.uint8:
        return ops.astype(item, dtypes.bool)
    return item


def parse_to(
    *args: Any,
    device: Any = None,
    dtype: Any = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: Any = None,
    other: Any = None,
) -> tuple[Device | None, Any, bool, bool, Any]:
    """The device, dtype, `non_blocking`, `copy` and memory format that the arguments of `to` ask for."""
    flags = []
    for arg in args if other is None else (other, *args):
        if isinstance(arg, BaseTensor):
            device, dtype = arg._spec.device, arg._spec.dtype
        elif isinstance(arg, _types.dtype | type):
            dtype = arg
        elif isinstance(arg, bool):
            flags.append(arg)
        elif arg is not None:
            device = arg
    if flags:
        non_blocking, copy, *_ = *flags, copy
    target = None if device is None else device_for(device)
    return target, DTYPES.get(element_type(dtype)), non_blocking, copy, memory_format


def legacy_new(dtype: DType, args: tuple[Any, ...], target: Device) -> Any:
    """What `Tensor(...)` and `FloatTensor(...)` make: integers are sizes, and anything else is data."""
    if len(args) == 1 and hasattr(args[0], "_row"):  # a storage
        args, target = (args[0]._row,), args[0]._row._spec.device
    if len(args) == 1 and isinstance(args[0], BaseTensor):
        if args[0]._spec.dtype != dtype:
            raise DTypeError(f"Expected a {dtype} tensor but got {args[0]._spec.dtype}; convert it with to().")
        return to_device(ops.reshape(args[0], args[0]._spec.shape), target)
    if len(args) == 1 and not isinstance(args[0], int | float | np.generic | Size):
        return to_device(tensor_from(args[0], dtype, copy=None, cls=Tensor), target)
    sizes = args[0] if args and isinstance(args[0], Size) else tuple(map(operator.index, args)) or (0,)
    return own(ops.zeros(sizes, dtype=dtype, device=target))
