"""What engine code may ask of a tensor of any dialect, and new handles to the same values."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from pangrad.core import dtypes
from pangrad.core.device import META, Device
from pangrad.core.dispatch import apply, as_operand, node_of
from pangrad.core.dtypes import DType
from pangrad.core.errors import AutogradError, DTypeError, ShapeError
from pangrad.core.host import catch_up, from_host, peek
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.storage import Storage, array_over
from pangrad.core.tape import Call, Leaf, next_order
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor
from pangrad.core.transfer import to_device

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor


def shape(x: BaseTensor) -> Shape:
    return x._spec.shape


def ndim(x: BaseTensor) -> int:
    return x._spec.rank


def size(x: BaseTensor) -> int:
    return x._spec.size


def nbytes(x: BaseTensor) -> int:
    """The memory that the elements take, as they lie."""
    return x._spec.nbytes


def dtype(x: BaseTensor) -> DType:
    return x._spec.dtype


def device(x: BaseTensor) -> Device:
    return x._spec.device


def is_meta(x: BaseTensor) -> bool:
    """Whether `x` lies on the meta device, and so has a shape and a type but no values."""
    return x._spec.device is META


def lacks_values(x: BaseTensor) -> bool:
    """Whether only the shape of a result is wanted: on the meta device, and while a graph is built."""
    return x._spec.device is META or state.abstract


def strides(x: BaseTensor) -> Shape:
    """In elements."""
    return x._spec.public.strides


def is_contiguous(x: BaseTensor) -> bool:
    """Whether the elements lie in row-major order, with no gaps."""
    return x._spec.public.contiguous


def storage_of(x: BaseTensor) -> Storage:
    """The memory that `x` views, as a key: tensors that share memory give the same object."""
    return x._storage


def shares_storage(x: BaseTensor, other: BaseTensor) -> bool:
    return x._storage is other._storage


def requires_grad(x: BaseTensor) -> bool:
    return node_of(x) is not None


def is_leaf(x: BaseTensor) -> bool:
    node = node_of(x)
    return node is None or type(node) is Leaf


def set_requires_grad(x: TensorT, wanted: bool = True) -> TensorT:
    """Mark a leaf as wanting a gradient, or not. Returns `x`."""
    if wanted == requires_grad(x):
        return x
    if not is_leaf(x):
        raise AutogradError("Only a leaf can stop requiring a gradient; use detach() on a computed tensor.")
    if wanted and not dtypes.is_inexact(x._spec.dtype):
        raise DTypeError(f"Only floating-point and complex tensors can require a gradient, not {x._spec.dtype}.")
    settle(x)
    x._node, x._view = Leaf(x) if wanted else None, None
    return x


def get_grad(x: TensorT) -> TensorT | None:
    """The sum of the gradients that `backward` has found for this tensor, or None."""
    return x._grad  # type: ignore[return-value]


def set_grad(x: BaseTensor, grad: BaseTensor | None = None) -> None:
    if grad is not None and not isinstance(grad, BaseTensor):
        raise DTypeError(f"A gradient must be a tensor or None, not {type(grad).__name__}.")
    if grad is not None and (grad._spec.shape, grad._spec.dtype) != (x._spec.shape, x._spec.dtype):
        raise ShapeError(f"A {x._spec} tensor can't have a {grad._spec} gradient.")
    x._grad = grad


@primitive
class Copy(Primitive):
    """The same values in fresh memory, with the axes in `order` from the outermost (None is row-major)."""

    order: Shape | None
    complex_vjp = Primitive.usual_vjp

    def infer(self, x: Spec) -> Spec:
        return x.like(x.shape) if self.order is None or not x.size else x.arranged(self.order)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (grad,)


def copy(x: TensorT, order: Shape | None = None) -> TensorT:
    """A copy that is row-major, or has its axes in `order` from the outermost."""
    return apply(Copy, (x,), (order,))


def clone(x: TensorT) -> TensorT:
    """A copy that keeps the order in memory."""
    spec = x._spec.public
    return copy(x, spec.order if spec.dense and not spec.contiguous else None)


def contiguous(x: TensorT) -> TensorT:
    """`x` if it is row-major, else a copy that is."""
    return x if x._spec.public.contiguous else copy(x)


def settle(x: BaseTensor) -> None:
    """Give up a private layout. Only a storage's one handle may have one, so whatever makes a second calls this.

    The plain copy belongs to the storage, so that threads, and the values saved on the tape, all arrive at the same.
    """
    if not x._spec.private or state.abstract:
        return
    source = borrow(x)
    storage, spec = source._storage, source._spec.public
    if source._spec.private and storage.successor is None:
        plain = copy(source)._storage
        if storage.successor is None:
            storage.successor, plain.version = plain, storage.version
    if x._spec.private and x._storage is storage:
        x._storage, x._spec, x._offset = storage.successor, spec, 0


@overload
def borrow(x: BaseTensor, cls: None = None) -> Tensor: ...
@overload
def borrow(x: BaseTensor, cls: type[TensorT]) -> TensorT: ...
def borrow(x: BaseTensor, cls: type[BaseTensor] | None = None) -> BaseTensor:
    """A handle with no history, only to be read, and dropped before `x` can change. It keeps a private layout."""
    return new_tensor(cls or BaseTensor._result, x._storage, x._spec, x._offset)


@overload
def detach(x: TensorT, cls: None = None, *, unversioned: bool = False) -> TensorT: ...
@overload
def detach(x: BaseTensor, cls: type[TensorT], *, unversioned: bool = False) -> TensorT: ...
def detach(x: BaseTensor, cls: type[BaseTensor] | None = None, *, unversioned: bool = False) -> BaseTensor:
    """The same memory, with no history. Autograd doesn't notice writes through an `unversioned` handle."""
    settle(x)
    x._storage.aliased = True
    handle = new_tensor(cls or x._result, x._storage, x._spec, x._offset)
    if unversioned or (x._view.base if x._view else x)._unversioned:
        handle._unversioned = True
    return handle


def as_class(fresh: BaseTensor, cls: type[TensorT]) -> TensorT:
    """Turn a tensor that nobody else has seen yet into one of another dialect."""
    fresh.__class__ = cls
    return fresh  # type: ignore[return-value]


def rebind(x: BaseTensor, value: BaseTensor) -> None:
    """Make the handle `x` show the memory of `value`, whatever its shape and dtype. Its history stays."""
    settle(value)
    value._storage.aliased = True
    x._storage, x._spec, x._offset, x._view = value._storage, value._spec, value._offset, None


def replace_data(x: BaseTensor, value: BaseTensor) -> None:
    """`rebind`, after which gradients that are yet to be taken read the new values too."""
    settle(x)
    old = x._storage
    if old.successor is None:
        old.successor = {}
    old.successor[x._offset, x._spec] = next_order(), weakref.ref(x)
    rebind(x, value)


def to_numpy(x: BaseTensor, *, copy: bool = False) -> np.ndarray:
    """The values as an array, which shares the tensor's memory unless `copy` is set."""
    if copy:
        return np.array(peek(x), order="C")
    settle(x)
    peek(x, for_writing=True)
    return array_over(x._storage.export(), x._spec, x._offset)


@overload
def from_numpy(array: np.ndarray, cls: None = None) -> Tensor: ...
@overload
def from_numpy(array: np.ndarray, cls: type[TensorT]) -> TensorT: ...
def from_numpy(array: np.ndarray, cls: type[BaseTensor] | None = None) -> BaseTensor:
    """A tensor that shares the array's memory."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"from_numpy takes a NumPy array, not {type(array).__name__}.")
    return from_host(array, copy=False, cls=cls)


def operand_beside(value: Any, other: Any) -> Any:
    """`as_operand`, with an array or list put on the device of `other`."""
    operand = as_operand(value)
    if operand is not value and isinstance(operand, BaseTensor) and isinstance(other, BaseTensor):
        return to_device(operand, other._spec.device)
    return operand


def item(x: BaseTensor) -> Any:
    """The one element, as a Python number."""
    if x._spec.size != 1:
        raise ShapeError(f"Only a tensor with one element is a single number; this one has shape {x._spec.shape}.")
    return peek(x).item()


def tolist(x: BaseTensor) -> Any:
    """The values as nested lists of Python numbers."""
    return peek(x).tolist()


def address(x: BaseTensor) -> int:
    """Where the first element lies. The tensor stays there from now on."""
    settle(x)
    catch_up(x, for_writing=True)
    x._storage.aliased = True
    return x._storage.address + x._offset
