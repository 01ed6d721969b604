"""The tensors that have values: numbers in the engine's memory, and strings in NumPy arrays of bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.core.host import from_host, peek
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor
from pangrad.core.tensor_float32 import allow_tensor_float32
from pangrad.dialects.kit import unsupported_attribute
from pangrad.dialects.kit.one_value import convertible
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.placement import HOST, TASK, Request, name_of, resolved
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorShape, shape_of

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import ShapeLike, TensorLike
    from pangrad.dialects.tensorflow._framework.graph import Graph
    from pangrad.dialects.tensorflow._framework.symbolic import Operation
    from pangrad.dialects.tensorflow._sessions.session import Session

CPU_NAME = TASK + str(HOST)


class Operators:
    """Whatever takes part in arithmetic as a tensor does. `_ops/operators.py` gives it Python's operators."""

    __slots__ = ()
    __array_priority__ = 100

    @property
    def device(self) -> str:
        return CPU_NAME

    def get_shape(self) -> TensorShape:
        return self.shape

    def ref(self) -> Reference:
        return Reference(self)

    experimental_ref = ref

    def __hash__(self) -> int:
        if Behavior.tensor_equality and Behavior.eager:
            raise TypeError("Tensors and variables are unhashable. Use `x.ref()` as the key instead.")
        return id(self)

    if TYPE_CHECKING:

        @property
        def shape(self) -> TensorShape: ...
        @property
        def dtype(self) -> dtypes.DType: ...
        def __getitem__(self, key: object) -> Tensor: ...
        def __iter__(self) -> Iterator[Tensor]: ...
        def __add__(self, other: TensorLike) -> Tensor: ...
        def __radd__(self, other: TensorLike) -> Tensor: ...
        def __sub__(self, other: TensorLike) -> Tensor: ...
        def __rsub__(self, other: TensorLike) -> Tensor: ...
        def __mul__(self, other: TensorLike) -> Tensor: ...
        def __rmul__(self, other: TensorLike) -> Tensor: ...
        def __truediv__(self, other: TensorLike) -> Tensor: ...
        def __rtruediv__(self, other: TensorLike) -> Tensor: ...
        def __floordiv__(self, other: TensorLike) -> Tensor: ...
        def __rfloordiv__(self, other: TensorLike) -> Tensor: ...
        def __mod__(self, other: TensorLike) -> Tensor: ...
        def __rmod__(self, other: TensorLike) -> Tensor: ...
        def __pow__(self, other: TensorLike) -> Tensor: ...
        def __rpow__(self, other: TensorLike) -> Tensor: ...
        def __matmul__(self, other: TensorLike) -> Tensor: ...
        def __rmatmul__(self, other: TensorLike) -> Tensor: ...
        def __and__(self, other: TensorLike) -> Tensor: ...
        def __rand__(self, other: TensorLike) -> Tensor: ...
        def __or__(self, other: TensorLike) -> Tensor: ...
        def __ror__(self, other: TensorLike) -> Tensor: ...
        def __xor__(self, other: TensorLike) -> Tensor: ...
        def __rxor__(self, other: TensorLike) -> Tensor: ...
        def __lt__(self, other: TensorLike) -> Tensor: ...
        def __le__(self, other: TensorLike) -> Tensor: ...
        def __gt__(self, other: TensorLike) -> Tensor: ...
        def __ge__(self, other: TensorLike) -> Tensor: ...
        def __neg__(self) -> Tensor: ...
        def __abs__(self) -> Tensor: ...
        def __invert__(self) -> Tensor: ...


class Reference:
    """A hashable stand-in for a tensor or variable."""

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def deref(self) -> Any:
        return self._wrapped

    def __hash__(self) -> int:
        return id(self._wrapped)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._wrapped is self._wrapped


class Tensor(Operators):
    """An array of one dtype that never changes. In eager code it has values, and in a graph it stands for them."""

    __slots__ = ()

    @property
    def ndim(self) -> Any:
        return self.shape.rank

    def _shape_as_list(self) -> list[int | None] | None:
        return self.shape.as_list() if self.shape else None

    def set_shape(self, shape: ShapeLike) -> None:
        self.shape.assert_is_compatible_with(shape)

    if TYPE_CHECKING:  # a program can't tell which kind it holds, so each may be asked what either has

        @property
        def name(self) -> str: ...
        @property
        def op(self) -> Operation: ...
        @property
        def graph(self) -> Graph: ...
        def numpy(self) -> Any: ...
        def eval(self, feed_dict: Mapping[Any, object] | None = None, session: Session | None = None) -> Any: ...
        def _peek(self) -> np.ndarray: ...
        def __len__(self) -> int: ...
        def __int__(self) -> int: ...
        def __float__(self) -> float: ...
        def __index__(self) -> int: ...
    else:

        def __getattr__(self, name: str) -> Any:
            raise unsupported_attribute(self, name)


class HasValue(Operators):
    """Python's conversions, for a class whose `_peek` gives its values as an array to be used at once."""

    __slots__ = ()

    def _peek(self) -> np.ndarray:
        raise NotImplementedError

    def numpy(self) -> Any:
        array = self._peek()
        return convertible(np.array(array, order="C")) if array.ndim else array[()]

    def __array__(self, dtype: np.dtype[np.generic] | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._peek(), dtype, order="C")

    def __bool__(self) -> bool:
        return bool(self._peek())

    def __int__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __complex__(self) -> complex:
        return complex(self._item())

    def __index__(self) -> int:
        return self._peek().__index__()

    def _item(self) -> Any:
        array = self._peek()
        if array.size != 1:
            raise TypeError(f"Only a tensor with one element is a Python number; this one has shape {array.shape}.")
        return array.item()

    def __iter__(self) -> Iterator[Tensor]:
        if not self.shape.sizes:
            raise TypeError("Cannot iterate over a scalar tensor.")
        return (self[index] for index in range(self.shape.sizes[0]))


class ValueTensor(HasValue, Tensor):
    __slots__ = ()

    def __len__(self) -> int:
        if not self.shape.sizes:
            raise TypeError("Scalar tensor has no `len()`")
        return int(self.shape.sizes[0])

    def __format__(self, format_spec: str) -> str:
        array = self._peek()
        return format(array if array.ndim else array[()], format_spec)

    def __str__(self) -> str:
        return f"tf.Tensor({values_text(self, str)}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={values_text(self, repr)}>"

    def __copy__(self) -> ValueTensor:
        return self

    def __deepcopy__(self, memo: dict[int, object]) -> ValueTensor:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return from_array, (np.array(self._peek()),)

    @property
    def backing_device(self) -> str:
        return self.device

    def cpu(self) -> ValueTensor:
        return self


def values_text(x: HasValue, show: Callable[[object], str]) -> str:
    array = x._peek()
    text: str = show(array) if array.ndim else str(array[()])
    return "\n" + text if "\n" in text else text


class EagerTensor(ValueTensor, BaseTensor):  # type: ignore[misc]
    """Never changed once it is made, so views of it are safe."""

    __slots__ = ()
    _peek = peek
    _follows_operands = True
    _op_logits: tuple[str, EagerTensor]  # of an activation's result: the op's type and its input
    _copy_of: EagerTensor  # of an identity that a tape saw: the variable's memory that it read

    if TYPE_CHECKING:  # in an op's body, where they also meet the engine's own tensors

        def __add__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...
        def __radd__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...
        def __sub__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...
        def __rsub__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...
        def __mul__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...
        def __rmul__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...
        def __truediv__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...
        def __pow__(self, other: TensorLike | BaseTensor) -> EagerTensor: ...

    @property
    def device(self) -> str:
        return name_of(self._spec.device)

    def cpu(self) -> ValueTensor:
        return ops.to_device(self, "cpu")

    def gpu(self, gpu_index: int = 0) -> ValueTensor:
        return ops.to_device(self, resolved(Request("GPU", gpu_index)))

    @property
    def shape(self) -> TensorShape:
        return shape_of(self._spec.shape)

    @property
    def dtype(self) -> dtypes.DType:
        return dtypes.BY_NUMPY[self._spec.dtype]


EagerTensor._result = EagerTensor
allow_tensor_float32("tensorflow", products=True, convolutions=True, recurrences=True)


class VariableMemory(EagerTensor):
    """The tensor inside a variable. It is written in place, so no op's result may share its memory."""

    __slots__ = ()
    __hash__ = object.__hash__  # a native optimizer keeps its state by parameter


class StringTensor(ValueTensor):
    """`array` has the dtype `object`, and holds bytes."""

    dtype = dtypes.string

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    @property
    def shape(self) -> TensorShape:
        return shape_of(self.array.shape)

    def _peek(self) -> np.ndarray:
        return self.array


class Variant(ValueTensor):
    """Any Python value, such as a dataset's pipeline, as a scalar that ops and graphs can pass around."""

    dtype, shape = dtypes.variant, shape_of(())

    def __init__(self, value: Any) -> None:
        self.value = value

    def _peek(self) -> np.ndarray:
        return np.array(f"<{type(self.value).__name__}>", object)

    def __reduce__(self) -> tuple[object, ...]:
        return Variant, (self.value,)


def as_bytes(text: object, encoding: str = "utf-8") -> bytes:
    if isinstance(text, str):
        return text.encode(encoding)
    if isinstance(text, bytes | bytearray):
        return bytes(text)
    raise TypeError(f"Expected binary or unicode string, got {text!r}")


def elementwise_objects(function: Callable[..., object], *arrays: object) -> np.ndarray:
    """An array of objects with `function` of each element, with broadcasting."""
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def from_array(array: object, dtype: dtypes.DType | None = None) -> Any:
    """A tensor with a copy of a NumPy array's values, be they numbers or text."""
    array = np.asarray(array, object) if isinstance(array, bytes | str) else np.asarray(array)
    if dtype is dtypes.string or (dtype is None and array.dtype.kind in "OSU"):
        return StringTensor(elementwise_objects(as_bytes, array))
    return from_host(array, None if dtype is None else dtype.numpy, cls=EagerTensor)


def sizes_of(x: BaseTensor | Shaped) -> Shape:
    """The shape, as a tuple, of a tensor of the engine or of strings."""
    return ops.shape(x) if isinstance(x, BaseTensor) else x.shape.sizes
