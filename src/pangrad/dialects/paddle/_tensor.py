"""Paddle's tensor and parameter. Most methods are the functions that are declared with `method=True`."""

from __future__ import annotations

import builtins
import functools
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, placement
from pangrad.core.dispatch import node_of
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import from_host, peek
from pangrad.core.spec import Spec
from pangrad.core.tape import Leaf, Node
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.core.tensor_float32 import allow_tensor_float32
from pangrad.dialects.kit import hints, public, unsupported_attribute
from pangrad.dialects.kit.one_value import convertible
from pangrad.dialects.paddle import _places, _types
from pangrad.dialects.paddle._declared_methods import DeclaredMethods
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._printing import tensor_text
from pangrad.nn.parameter import BaseParameter
from pangrad.ops import operators, storages
from pangrad.ops.autograd import with_grad_mode
from pangrad.ops.protocols import TensorProtocols
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.paddle._places import PlaceLike
    from pangrad.dialects.paddle.regularizer import WeightDecayRegularizer


class _Count(int):
    """An element count. Programs read it both as a number and as a tensor."""

    def item(self) -> int:
        return int(self)


class _Paused(NamedTuple):
    """The node of a leaf that has been frozen. Graphs that were built before still lead to it."""

    node: Leaf
    owner: weakref.ref[BaseTensor]  # a shallow copy shares this record, but not the node

    def __reduce__(self) -> tuple[object, ...]:
        return type(None), ()  # a copy of the tensor is in none of those graphs


class Tensor(TensorProtocols, DeclaredMethods):
    """An array of numbers that can carry gradients. Make one with `to_tensor`."""

    persistable = False
    type = _types.VarType.DENSE_TENSOR
    _follows_operands = True
    _marked = False  # stop_gradient reads False though nothing is tracked, as for integers and for gradients
    _cleared = False  # the gradient reads as zeros, which are made only if somebody looks
    _paused: _Paused | None = None
    _sparse = False  # a table that was looked up with sparse=True
    _switched_off = False  # a constant that stands in for a parameter, and that a file may lack
    _source: str | None = None  # the file that it was loaded from

    def __new__(cls, value: object = (), place: _places.PlaceLike = None) -> Tensor:
        return to_tensor(value, place=place)

    @classmethod
    def _promote(cls, operands: Sequence[Spec | builtins.type]) -> dtypes.DType:
        """A float with no axes takes the width of the floats that have some."""
        floats = [x for x in operands if isinstance(x, Spec) and dtypes.is_floating(x.dtype)]
        if any(x.rank for x in floats):
            operands = [x for x in operands if x not in floats] + [x for x in floats if x.rank]
        return super()._promote(operands)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            raise unsupported_attribute(self, name)

    def __repr__(self) -> str:
        return tensor_text(peek(self), self.place, self.stop_gradient)

    def __hash__(self) -> int:
        return id(self)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray:
        return np.array(peek(self), dtype)

    def __getitem__(self, index: object) -> Tensor:
        return ops.getitem(self, _subscript(index), integers_first=True)

    def __setitem__(self, index: object, value: object) -> None:
        ops.setitem(self, _subscript(index), value, integers_first=True)

    @functools.cached_property
    def name(self) -> str:
        return _types.counted_name("generated_tensor")

    @property
    def shape(self) -> list[int]:
        return list(self._spec.shape)

    @property
    def ndim(self) -> int:
        return self._spec.rank

    @property
    def size(self) -> int:
        return _Count(self._spec.size)

    @property
    def strides(self) -> list[int]:
        return list(ops.strides(self))

    @property
    def dtype(self) -> _types.dtype:
        return _types.DTYPES[self._spec.dtype]

    @property
    def place(self) -> _places.Place:
        return _places.place_of(self)

    @property
    def T(self) -> Tensor:
        return ops.permute_dims(self, tuple(reversed(range(self._spec.rank))))

    @property
    def mT(self) -> Tensor:
        return ops.matrix_transpose(self)

    @property
    def data(self) -> Tensor:
        return ops.detach(self, unversioned=True)

    @data.setter
    def data(self, value: BaseTensor) -> None:
        ops.rebind(self, value)

    @property
    def is_leaf(self) -> bool:
        return ops.is_leaf(self)

    @property
    def stop_gradient(self) -> bool:
        return node_of(self) is None and not self._marked

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        if not dtypes.is_floating(self._spec.dtype):
            self._marked = not stop
        elif stop:
            if type(self._node) is Leaf:
                self._paused = _Paused(self._node, weakref.ref(self))
            self._node, self._view, self._marked = None, None, False
        elif node_of(self) is None:
            ops.set_requires_grad(self)
            if self._paused is not None and self._paused.owner() is self:
                self._node = self._paused.node

    @property
    def requires_grad(self) -> bool:
        return not self.stop_gradient

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        self.stop_gradient = not wanted

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        self.stop_gradient = not requires_grad
        return self

    @property
    def grad(self) -> Tensor | None:
        if self._grad is None and self._cleared:
            self._grad = own(ops.zeros_like(self))
        if self._grad is not None:
            vars(self._grad).setdefault("_marked", True)
        return cast("Tensor | None", self._grad)

    @grad.setter
    def grad(self, value: BaseTensor | None) -> None:
        if value is not None and value._spec.shape != self._spec.shape:
            raise ShapeError(
                f"A tensor of shape {self.shape} can't take a gradient of shape {list(value._spec.shape)}."
            )
        self._grad, self._cleared = None if value is None else to_tensor(value, self._spec.dtype, self.place), False

    def gradient(self) -> np.ndarray | tuple[np.ndarray, np.ndarray] | None:
        """`grad` as an array. For a sparse table, the rows that aren't zero, and their ids."""
        if self.grad is None or not self._sparse:
            return None if self.grad is None else self.grad.numpy()
        ids = np.flatnonzero(self.grad.numpy().any(axis=1))
        return self.grad.numpy()[ids], ids

    def clear_grad(self, set_to_zero: bool = True) -> None:
        if set_to_zero and self._grad is not None and "_marked" in vars(self._grad):  # the program may have kept it
            with_grad_mode(False, ops.write, self._grad, 0)
        self._cleared = set_to_zero and (self._cleared or self._grad is not None)
        self._grad = None

    clear_gradient = clear_grad

    def backward(self, grad_tensor: BaseTensor | None = None, retain_graph: bool = False) -> None:
        """Add the gradient of this tensor to the `grad` of each leaf that it depends on."""
        if (node := node_of(self)) is not None:
            if mode.guarded:
                _forget_gradients(node)
            ops.backward(self, seed_for(self, grad_tensor), retain_graph=retain_graph)

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> ops.HookHandle:
        return ops.register_hook(self, hook)

    def retain_grads(self) -> None:
        ops.retain_grad(self)

    def detach(self) -> Tensor:
        """The same values, through which no gradient passes."""
        return ops.detach(self)

    def detach_(self) -> Self:
        self.stop_gradient = True
        return self

    def numpy(self) -> np.ndarray:
        """A copy of the values, as a NumPy array."""
        array = ops.to_numpy(self, copy=True)
        return convertible(array) if array.shape == (1,) else array

    def item(self, *place: int) -> Any:
        return peek(self).item(*place) if place else ops.item(self)

    def value(self) -> Self:
        """The holder of the values, which here is the tensor itself."""
        return self

    def get_tensor(self) -> Self:
        return self

    @hints("place")
    def set(self, array: Operand | ArrayLike, place: _places.PlaceLike = None) -> None:
        """`set_value`, as in `parameter.value().get_tensor().set(array, place)`."""
        self.set_value(array)

    def dim(self) -> int:
        return self._spec.rank

    ndimension = dim

    def element_size(self) -> int:
        return self._spec.dtype.itemsize

    itemsize = property(element_size)
    device = place

    @property
    def is_cuda(self) -> bool:
        return self.place.is_gpu_place()

    @property
    def offset(self) -> int:
        """The bytes of its memory that come before the first element."""
        return storages.element_offset(self) * self.itemsize

    @property
    def inplace_version(self) -> int:
        return storages.version(self)

    def data_ptr(self) -> int:
        return ops.address(self)

    def get_strides(self) -> list[int]:
        return self.strides

    def stride(self, dim: int | None = None) -> int | list[int]:
        return self.strides if dim is None else self.strides[dim]

    def is_dense(self) -> bool:
        return True

    def is_sparse(self) -> bool:
        return False

    is_sparse_coo = is_sparse_csr = is_dist = is_sparse

    def sparse_dim(self) -> int:
        return 0

    dense_dim = dim

    def is_contiguous(self) -> bool:
        return ops.is_contiguous(self)

    def contiguous(self) -> Tensor:
        return ops.contiguous(self)

    def cpu(self) -> Tensor:
        return _places.moved(self, _places.CPUPlace())

    def cuda(self, device_id: int | None = None, blocking: bool = True) -> Tensor:
        return _places.moved(self, _places.CUDAPlace(device_id), blocking)

    @hints("blocking")
    def pin_memory(self, blocking: bool = True) -> Tensor:
        return _places.moved(self, _places.CUDAPinnedPlace())

    def to(self, *args: PlaceLike | DTypeLike | Tensor | bool, **kwargs: Any) -> Tensor:
        place, dtype = _places.destination(*args, *kwargs.values())
        converted = self if dtype is None else ops.astype(self, dtype)
        return converted if place is None else _places.moved(converted, place, kwargs.get("blocking"))

    def set_value(self, value: Operand | ArrayLike) -> None:
        """Overwrite the values with others of the same shape, outside the gradients' view."""
        source = ops.asarray(value, device=None if isinstance(value, BaseTensor) else CPU)
        if source._spec.shape != self._spec.shape:
            raise ShapeError(f"{self.name} has shape {self.shape}, but the value has shape {list(ops.shape(source))}.")
        self.copy_(source)

    @hints("blocking")
    def copy_(self, value: Operand, blocking: bool = True) -> Self:
        with ops.no_grad():
            ops.write(self, value)
        return self

    def fill_(self, value: float) -> Self:
        return self.copy_(value) if self.is_leaf or self._view is not None else ops.write(self, value)

    def apply(self, func: Callable[[Tensor], Tensor]) -> Tensor:
        return func(self)

    def apply_(self, func: Callable[[Tensor], Tensor]) -> Self:
        return ops.write(self, func(self))

    def zero_(self) -> Self:
        return self.fill_(0)

    def uniform_(self, min: float = 0.0, max: float = 1.0, seed: int = 0) -> Self:
        generator = ops.random.Generator(seed) if seed else None
        return self.copy_(ops.random.uniform(self._spec.shape, min, max, dtype=self._spec.dtype, generator=generator))

    def normal_(self, mean: float = 0.0, std: float = 1.0) -> Self:
        return self.copy_(ops.random.normal(self._spec.shape, mean, std, dtype=self._spec.dtype))


Tensor._result = Tensor
allow_tensor_float32("paddle", convolutions=True)


class Parameter(BaseParameter, Tensor):
    """A tensor that layers register and optimizers train. Make one with `create_parameter`."""

    persistable = True
    regularizer: WeightDecayRegularizer | None = None
    need_clip = True
    _unversioned = True  # programs go backward through a graph again after an optimizer's step, which Paddle allows

    @functools.cached_property
    def optimize_attr(self) -> dict[str, float]:
        return {"learning_rate": 1.0}

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.stop_gradient = not trainable

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = super().__deepcopy__(memo)
        twin._grad, twin._cleared = None, False
        twin.name = _types.counted_name(f"{self.name}_deepcopy")  # optimizer files key on names
        return twin


def own(fresh: BaseTensor) -> Tensor:
    """A tensor that the engine has just made, as Paddle's."""
    return ops.as_class(fresh, Tensor)


def as_paddle_reads(array: np.ndarray) -> np.ndarray:
    """Paddle has no uint16: such an array holds the bits of bfloat16 numbers."""
    return array.view(dtypes.bfloat16) if array.dtype == np.uint16 else array


@public
def to_tensor(
    data: object, dtype: DTypeLike = None, place: _places.PlaceLike = None, stop_gradient: bool = True
) -> Tensor:
    """A new leaf with a copy of `data`, at `place` or else the current one.

    Python's floats become float32, and arrays keep their type. Gradients are found only if `stop_gradient` is False.

        x = to_tensor([1.0, 2.0], stop_gradient=False)
    """
    dtype = _types.engine_dtype(dtype)
    if isinstance(data, BaseTensor):
        source = ops.borrow(data)
        result = own(ops.copy(source) if dtype is None else ops.astype(source, dtype))
    else:
        if isinstance(data, np.ndarray) and (dtype is None or dtype == dtypes.bfloat16):
            data = as_paddle_reads(data)
        result = from_host(data, dtype, cls=Tensor)
        if (
            dtype is None
            and isinstance(data, list | tuple)
            and result._spec.dtype == dtypes.float64
            and not any(isinstance(part, BaseTensor) for part in data)
        ):
            result = ops.astype(result, dtypes.default_float(), copy=False)  # arrays in a list count as numbers
    if place is not None or result._spec.device is not placement.device:
        result = _places.moved(result, _places.as_place(place))
    if not stop_gradient:
        result.stop_gradient = False
    return result


def seed_for(output: BaseTensor, given: BaseTensor | None) -> BaseTensor:
    """The gradient that enters at `output`. One element takes the first of however many it is given."""
    spec = output._spec
    if given is None:
        return ops.ones(spec.shape, dtype=spec.dtype, device=spec.device)
    if spec.size == 1 and given._spec.size:
        return ops.reshape(ops.slice_axis(ops.flatten(given), 0, 0, 1), spec.shape)
    return given


def _forget_gradients(root: Node) -> None:
    """Of the leaves that lead to `root`."""
    waiting, seen = [root], {root}
    while waiting:
        node = waiting.pop()
        if type(node) is Leaf and node.retained is not None and (leaf := node.retained()) is not None:
            leaf._grad = None
        unseen = {parent for parent in node.edges if parent is not None} - seen
        seen |= unseen
        waiting += unseen


def _subscript(index: object) -> object:
    """A slice's bounds may be tensors."""
    if type(index) is tuple:
        return tuple(map(_subscript, index))
    if type(index) is slice and BaseTensor in (type(index.start).__mro__ + type(index.stop).__mro__):
        return slice(*(None if bound is None else int(bound) for bound in (index.start, index.stop, index.step)))
    return index


def unmixed(function: Callable[[Operand, Operand], TensorT]) -> Callable[[Operand, Operand], TensorT]:
    """`function`, refusing a tensor of integers beside one of floats, as Paddle's arithmetic does."""

    def checked(x: Operand, y: Operand) -> TensorT:
        if isinstance(x, Tensor) and isinstance(y, Tensor) and x._spec.dtype != y._spec.dtype:
            kinds = {dtypes.KINDS[operand._spec.dtype] for operand in (x, y) if operand._spec.rank}
            if kinds == {dtypes.INTEGER, dtypes.FLOATING}:
                raise DTypeError(f"Arithmetic can't mix {x.dtype} and {y.dtype}; convert one with astype().")
        return function(x, y)

    return checked


# `x += y` makes a new tensor in Paddle.
for _name, _function in operators.BINARY.items():
    _checked = unmixed(_function) if _name in ("add", "sub", "mul", "truediv") else _function
    operators.bind_binary(Tensor, _name, _checked, in_place=False)
