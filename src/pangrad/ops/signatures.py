"""The types of ops' arguments, and of the element-wise functions.

A function of tensors is typed as giving the class of its first operand, `TensorT`. That is the tensor class of the
operand's dialect, though a checker takes the result of a parameter for a parameter.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, overload

from pangrad.core.device import Device
from pangrad.core.dtypes import DType
from pangrad.core.tensor import HostValue, Operand, TensorT

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor


class NamesDType(Protocol):
    """A dialect's own object for an element type."""

    dtype: DType

    def __hash__(self) -> int: ...


DTypeLike: TypeAlias = DType | NamesDType | str | type | None  # such as pangrad.float32, "float32" or np.float32
DeviceLike: TypeAlias = Device | str | None  # such as "cpu", "cuda:1" or "meta"


class Unary(Protocol):
    """An element-wise function of one operand."""

    __name__: str

    @overload
    def __call__(self, x: TensorT, /) -> TensorT: ...
    @overload
    def __call__(self, x: HostValue, /) -> Tensor: ...
    @overload
    def __call__(self, x: Operand, /) -> Any: ...


class Binary(Protocol):
    """An element-wise function of two operands, which are broadcast against each other."""

    __name__: str

    @overload
    def __call__(self, x1: TensorT, x2: Operand, /) -> TensorT: ...
    @overload
    def __call__(self, x1: Operand, x2: TensorT, /) -> TensorT: ...
    @overload
    def __call__(self, x1: Operand, x2: Operand, /) -> Any: ...


class Pointwise(Protocol):
    """An element-wise function of any number of operands."""

    __name__: str

    @overload
    def __call__(self, x: TensorT, /, *others: Operand) -> TensorT: ...
    @overload
    def __call__(self, *operands: Operand) -> Any: ...


class Choice(Protocol):
    """`where`: the result is of the class of the values that are chosen from, if one of them is a tensor."""

    __name__: str

    @overload
    def __call__(self, condition: Operand, x1: TensorT, x2: Operand, /) -> TensorT: ...
    @overload
    def __call__(self, condition: Operand, x1: Operand, x2: TensorT, /) -> TensorT: ...
    @overload
    def __call__(self, condition: TensorT, x1: Operand, x2: Operand, /) -> TensorT: ...
    @overload
    def __call__(self, condition: Operand, x1: Operand, x2: Operand, /) -> Any: ...
