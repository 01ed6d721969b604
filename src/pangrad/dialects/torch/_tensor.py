"""The tensor class: its attributes, subclasses and copies. Other files declare its methods, beside the functions."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from pangrad import ops
from pangrad.core import dtypes, trees
from pangrad.core.device import CPU, META, Device, gpu_count
from pangrad.core.dispatch import node_of
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import from_host
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor
from pangrad.core.tensor_float32 import allow_tensor_float32
from pangrad.core.transfer import to_device
from pangrad.dialects.torch import _history, _placement, _types
from pangrad.dialects.torch._dispatching import PLAIN_CLASSES, Function, Overrides, has_handler, without_subclasses
from pangrad.dialects.torch._door import with_doors_on_properties
from pangrad.dialects.torch._errors import AutogradError, DTypeError
from pangrad.dialects.torch._layouts import in_order, order_of, tensor_from
from pangrad.dialects.torch._placement import DEVICES, DeviceLike, device_for, tensor_type_device
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._types import DTYPES, DTypeLike, Size, element_type
from pangrad.ops import complexes, storages
from pangrad.ops.handles import replace_data
from pangrad.ops.protocols import TensorProtocols, user_attributes

if TYPE_CHECKING:
    from pangrad.dialects.torch._methods import DeclaredMethods
else:
    DeclaredMethods = TensorProtocols

Subclass = TypeVar("Subclass", bound="Tensor")


@with_doors_on_properties
class Tensor(DeclaredMethods):
    """An array of numbers of one type on one device, which can remember how it was computed.

    Make one with `torch.tensor(data)`, or with a function such as `torch.zeros(2, 3)`:

        >>> x = torch.tensor([1.0, 2.0], requires_grad=True)
        >>> (x * x).sum().backward()
        >>> x.grad
        tensor([2., 4.])
    """

    __module__ = "torch"
    layout = _types.strided
    volatile = False  # older programs read and set it, to no effect in the original either
    is_mps = is_xpu = is_xla = is_sparse = is_sparse_csr = is_quantized = is_nested = is_mkldnn = False
    _has_memory = True
    _is_plain = True  # the handler below is only for subclasses to inherit

    def __new__(cls, *args: object, device: DeviceLike = None) -> Self:
        if len(args) == 1 and isinstance(args[0], BaseTensor):
            return Tensor.as_subclass(args[0], cls)  # type: ignore[arg-type]
        made = legacy_new(dtypes.default_float(), args, device_for(device, tensor_type_device()))
        return ops.as_class(made, _usable(cls))

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        """Everything is done in `__new__`."""

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if has_handler(cls):
            Overrides.in_use |= cls._has_memory  # the dialect's own subclasses wait for their first instance
        else:
            PLAIN_CLASSES.add(cls)

    @classmethod
    def __torch_function__(
        cls, func: Function, types: Sequence[type], args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> Any:  # fmt: skip
        """Make the plain call, and give its tensors this class."""
        if not all(issubclass(cls, each) for each in types):
            return NotImplemented
        result = without_subclasses(func, args, kwargs or {})
        return result if func in GIVING_HELD_TENSORS else _in_class(result, cls)

    def as_subclass(self, cls: type[Subclass]) -> Subclass:
        """A view of all of this tensor, as an instance of `cls`."""
        return ops.as_class(named(ops.reshape(self, self._spec.shape), "AliasBackward0"), _usable(cls))

    @staticmethod
    def _make_subclass(cls: type[Subclass], data: BaseTensor, require_grad: bool = False) -> Subclass:
        return ops.set_requires_grad(ops.detach(data, _usable(cls)), require_grad)

    @staticmethod
    def _make_wrapper_subclass(cls: type, *args: object, **kwargs: object) -> Tensor:
        raise UnsupportedError(f"{cls.__name__} needs __torch_dispatch__, which pangrad lacks; use __torch_function__.")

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

    @property
    def shape(self) -> Size:
        """The size of each axis."""
        return Size(self._spec.shape)

    @property
    def dtype(self) -> _types.dtype:
        """The type of the elements."""
        return DTYPES[self._spec.dtype]

    @property
    def device(self) -> _placement.device:
        """Where the elements lie."""
        return DEVICES[self._spec.device]

    @property
    def is_cpu(self) -> bool:
        return self._spec.device is CPU

    @property
    def is_cuda(self) -> bool:
        return self._spec.device.type == "cuda"

    @property
    def is_meta(self) -> bool:
        """Whether this has a shape and a type, but no values."""
        return self._spec.device is META

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._spec.rank

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self._spec.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all elements."""
        return self._spec.nbytes

    @property
    def T(self) -> Tensor:
        """A view with the axes reversed."""
        return ops.permute_dims(self, range(self._spec.rank)[::-1])

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        return named(ops.swapaxes(self, -2, -1), "TransposeBackward0")

    @property
    def mH(self) -> Tensor:
        """`mT`, conjugated."""
        return named(ops.swapaxes(complexes.conj_as_view(self), -2, -1), "TransposeBackward0")

    H = mH

    @property
    def real(self) -> Tensor:
        """The real parts."""
        return ops.select(complexes.as_pairs(self), -1, 0) if self._spec.dtype.kind == "c" else self

    @real.setter
    def real(self, value: Tensor | float) -> None:
        ops.write(self.real, value)

    @property
    def imag(self) -> Tensor:
        """The imaginary parts of a complex tensor."""
        return ops.select(complexes.as_pairs(self), -1, 1)

    @imag.setter
    def imag(self, value: Tensor | float) -> None:
        ops.write(self.imag, value)

    @property
    def requires_grad(self) -> bool:
        """Whether gradients are found for this tensor."""
        return node_of(self) is not None

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        ops.set_requires_grad(self, wanted)

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has found for this tensor."""
        return self._grad  # type: ignore[return-value]

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        ops.set_grad(self, value)

    @grad.deleter
    def grad(self) -> None:
        ops.set_grad(self, None)

    @property
    def is_leaf(self) -> bool:
        """False if a gradient can pass through this tensor to another."""
        return ops.is_leaf(self)

    @property
    def grad_fn(self) -> _history.GradFn | None:
        """The last step of this tensor's history."""
        return None if ops.is_leaf(self) else _history.grad_fn(node_of(self))

    @property
    def retains_grad(self) -> bool:
        """Whether this is no leaf, and gets a `grad` all the same."""
        return not ops.is_leaf(self) and self._node is not None and self._node.retained is not None

    @property
    def data(self) -> Tensor:
        """The same memory, with no history. Autograd doesn't notice writes through it."""
        return ops.detach(self, Tensor, unversioned=True)

    @data.setter
    def data(self, value: Tensor) -> None:
        if not isinstance(value, BaseTensor):
            raise TypeError(f"A tensor's data must be a tensor, not {type(value).__name__}.")
        if self._node is not None and not dtypes.is_inexact(ops.dtype(value)):
            raise DTypeError(f"A tensor that requires a gradient can't hold {ops.dtype(value)} data.")
        replace_data(self, value)

    @property
    def _version(self) -> int:
        return storages.version(self)

    @property
    def _base(self) -> BaseTensor | None:
        return storages.base_of(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        if not self.is_cuda:
            raise AttributeError("__cuda_array_interface__")
        if self.requires_grad:
            raise AutogradError("A tensor that requires grad can't lend its memory; detach() it first.")
        return ops.lent_array(self).__cuda_array_interface__

    def __array_wrap__(self, array: np.ndarray, context: object = None, return_scalar: bool = False) -> Tensor:
        return from_host(array.astype(np.uint8) if array.dtype == np.bool_ else array, copy=None, cls=Tensor)

    def __iter__(self) -> Iterator[Self]:
        return super().__iter__() if type(self) in PLAIN_CLASSES or not self.ndim else iter(self.unbind())  # type: ignore[arg-type]

    __hash__ = object.__hash__

    def __copy__(self) -> Self:
        twin = super().__copy__()
        ops.set_grad(twin, None)
        return twin

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        if not ops.is_leaf(self):
            raise AutogradError("Only a leaf can be deep-copied; detach() a computed tensor first.")
        return storages.deep_copy_with_storage(self, memo) if storages.is_aliased(self) else super().__deepcopy__(memo)

    def __reduce__(self) -> tuple[object, ...]:
        """With the order in memory, and without the gradient."""
        spec = self._spec
        if spec.device is META:
            return _unpickled_on_meta, (type(self), spec.shape, self.dtype, self.requires_grad), user_attributes(self)
        rebuild, (*values, _) = super().__reduce__()
        reduced: tuple[object, ...] = (rebuild, (*values, user_attributes(self)))
        if (order := order_of(self)) is not None:
            reduced = (_unpickled_in_order, (order, *reduced))
        return reduced if spec.device is CPU else (_unpickled_on, (spec.device.ordinal, *reduced))


Tensor._result = Tensor
allow_tensor_float32("torch", convolutions=True, recurrences=True)
PLAIN_CLASSES.update((Tensor, Size, _types.dtype, _placement.device))
# What these give is a tensor that another holds, and must be that very object.
GIVING_HELD_TENSORS = frozenset(vars(Tensor)[name].__get__ for name in ("grad", "_base"))


def _usable(cls: type[Subclass]) -> type[Subclass]:
    if hasattr(cls, "__torch_dispatch__"):
        raise UnsupportedError(f"{cls.__name__} has __torch_dispatch__, which pangrad lacks; use __torch_function__.")
    return cls


def _in_class(result: object, cls: type[Tensor]) -> object:
    if isinstance(result, Tensor):
        return result if isinstance(result, cls) else result.as_subclass(cls)
    if isinstance(result, list | tuple) and type(result) is not Size:
        return trees.like(result, [_in_class(part, cls) for part in result])
    return result


def own(fresh: BaseTensor) -> Tensor:
    """A tensor that the engine has just made from no operand, as one of this dialect."""
    fresh.__class__ = Tensor
    return fresh  # type: ignore[return-value]


# Pickles name these three.
def _unpickled_on(ordinal: int, rebuild: Function, arguments: tuple[object, ...]) -> Tensor:
    """Plain pickle has no `map_location`, so a tensor whose GPU is absent stays on the CPU."""
    x = rebuild(*arguments)
    if ordinal < gpu_count():
        ops.rebind(x, to_device(ops.borrow(x), device_for(ordinal)))
    return x


def _unpickled_in_order(order: Shape, rebuild: Function, arguments: tuple[object, ...]) -> Tensor:
    x = rebuild(*arguments)
    ops.rebind(x, in_order(ops.borrow(x), order))
    return x


def _unpickled_on_meta(cls: type[Tensor], shape: Shape, dtype: _types.dtype, requires_grad: bool) -> Tensor:
    return ops.set_requires_grad(ops.as_class(ops.empty(shape, dtype=dtype.dtype, device=META), cls), requires_grad)


def parse_to(
    *args: Tensor | DeviceLike | _types.dtype | type, device: DeviceLike = None, dtype: DTypeLike = None,
    non_blocking: bool = False, copy: bool = False, memory_format: _types.memory_format | None = None,
    other: Tensor | None = None,
) -> tuple[Device | None, _types.dtype | None, bool, bool, _types.memory_format | None]:  # fmt: skip
    """The device, dtype, `non_blocking`, `copy` and memory format that the arguments of `to` ask for."""
    flags = []
    for arg in args if other is None else (other, *args):
        if isinstance(arg, BaseTensor):
            device, dtype = ops.device(arg), ops.dtype(arg)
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


def legacy_new(dtype: DType, args: tuple[Any, ...], target: Device) -> Tensor:
    """What `Tensor(...)` and `FloatTensor(...)` make: integers are sizes, and anything else is data."""
    if len(args) == 1 and hasattr(args[0], "_row"):  # a storage
        row = args[0]._row
        args, target = (row if hasattr(args[0], "dtype") else storages.row_of(row, dtype),), ops.device(row)
    if len(args) == 1 and isinstance(args[0], BaseTensor):
        if ops.dtype(args[0]) != dtype:
            raise DTypeError(f"Expected a {dtype} tensor but got {ops.dtype(args[0])}; convert it with to().")
        return to_device(ops.reshape(args[0], ops.shape(args[0])), target)
    if len(args) == 1 and not isinstance(args[0], int | float | np.generic | Size):
        return to_device(tensor_from(args[0], dtype, copy=None, cls=Tensor), target)
    sizes = args[0] if args and isinstance(args[0], Size) else tuple(map(operator.index, args)) or (0,)
    return own(ops.zeros(sizes, dtype=dtype, device=target))
