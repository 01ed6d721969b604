"""The Python protocols that every dialect's tensor shares: numbers, sequences, NumPy, DLPack, copying and pickling."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad import ops
from pangrad.core import dlpack, dtypes
from pangrad.core.device import CPU
from pangrad.core.errors import AutogradError, ShapeError
from pangrad.core.host import from_host
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.ops.signatures import DTypeLike


class TensorProtocols(BaseTensor):
    """Special methods only, so a dialect that derives its tensor from this inherits no names."""

    __array_priority__ = 1000  # so that `array + tensor` is the tensor's to answer

    if TYPE_CHECKING:

        def __eq__(self, other: object) -> Self: ...  # type: ignore[override]
        def __ne__(self, other: object) -> Self: ...  # type: ignore[override]
        def __hash__(self) -> int: ...

    def __bool__(self) -> bool:
        if self._spec.size != 1:
            raise ShapeError(f"A tensor of shape {self._spec.shape} is neither true nor false; use any() or all().")
        return bool(ops.item(self))

    def __int__(self) -> int:
        return int(ops.item(self))

    def __float__(self) -> float:
        return float(ops.item(self))

    def __complex__(self) -> complex:
        return complex(ops.item(self))

    def __index__(self) -> int:
        if dtypes.KINDS[self._spec.dtype] > dtypes.INTEGER or self._spec.size != 1:
            raise TypeError(f"Only a tensor of one integer can be an index, not {self._spec}.")
        return int(ops.item(self))

    def __len__(self) -> int:
        if not self._spec.rank:
            raise TypeError("A tensor with no axes has no length.")
        return self._spec.shape[0]

    def __iter__(self) -> Iterator[Self]:
        length = len(self)
        if ops.requires_grad(self):
            return iter(ops.unstack(self))
        return (ops.getitem(self, index) for index in range(length))

    def __contains__(self, value: Operand) -> bool:
        return bool(ops.any(ops.equal(self, value)))

    def __getitem__(self, index: object) -> Self:
        return ops.getitem(self, index)

    def __setitem__(self, index: object, value: Operand) -> None:
        ops.setitem(self, index, value)

    def __format__(self, spec: str) -> str:
        return format(ops.item(self), spec) if spec and self._spec.size == 1 else format(str(self), spec)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray:
        return np.array(
            ops.to_numpy(self, copy=self._follows_operands and self._spec.device is not CPU), dtype, copy=copy
        )

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        array = ops.lent_array(self)
        return dlpack.to_capsule(array, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return ops.dlpack_device(self)

    def __copy__(self) -> Self:
        return _restore(ops.detach(self, type(self)), ops.requires_grad(self), _attributes(self) | vars(self))

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        if not ops.is_leaf(self):
            raise AutogradError("Only a leaf can be deep-copied; detach() a computed tensor first.")
        return deep_copy_into(ops.as_class(ops.clone(ops.borrow(self)), type(self)), self, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no device, so that any machine can load it: the tensor comes back on the CPU."""
        return _unpickle, (type(self), ops.to_numpy(self, copy=True), ops.requires_grad(self), _attributes(self))


def deep_copy_into(twin: TensorT, x: BaseTensor, memo: dict[int, object]) -> TensorT:
    """Make `twin`, which holds a copy of the values of `x`, its deep copy."""
    memo[id(x)] = twin
    return _restore(twin, ops.requires_grad(x), copy.deepcopy(_attributes(x), memo))


def user_attributes(x: BaseTensor) -> dict[str, object]:
    """What a program has set on the tensor."""
    return {name: value for name, value in vars(x).items() if name != "_unversioned"}


def _attributes(x: BaseTensor) -> dict[str, object]:
    return user_attributes(x) | ({} if x._grad is None else {"_grad": x._grad})


def _restore(x: TensorT, requires_grad: bool, attributes: dict[str, object]) -> TensorT:
    vars(x).update(attributes)
    x._grad = vars(x).pop("_grad", None)
    return ops.set_requires_grad(x, requires_grad)


def _unpickle(
    cls: type[BaseTensor], array: np.ndarray, requires_grad: bool, attributes: dict[str, object]
) -> BaseTensor:
    return _restore(from_host(array, cls=cls), requires_grad, attributes)
