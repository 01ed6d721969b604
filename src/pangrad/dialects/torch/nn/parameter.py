"""Parameters and buffers."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Self

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch._dispatching import disabled_handler
from pangrad.dialects.torch._layouts import order_of
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike
from pangrad.nn.parameter import BaseParameter

__all__ = ["Parameter", "UninitializedParameter", "Buffer", "is_lazy"]


class Parameter(BaseParameter, Tensor):
    """A tensor that a module learns. It shares the memory of `data`, and is registered when it is assigned."""

    __torch_function__ = disabled_handler

    def __new__(cls, data: BaseTensor | None = None, requires_grad: bool = True) -> Self:
        if not isinstance(data, BaseTensor | None):
            raise TypeError(f"A Parameter is made from a tensor, not from {type(data).__name__}.")
        parameter = cls._sharing(ops.empty(0, device=device_for(None)) if data is None else data, requires_grad)
        vars(parameter).pop("_unversioned", None)  # made from `x.data`, its writes must still be noticed
        return parameter

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """With memory of its own, and no gradient."""
        twin = memo[id(self)] = self._sharing(ops.copy(ops.borrow(self), order_of(self)), self.requires_grad)
        attributes = {name: value for name, value in vars(self).items() if name != "_unversioned"}
        vars(twin).update(copy.deepcopy(attributes, memo))
        return twin

    def __repr__(self) -> str:
        return f"Parameter containing:\n{self.detach().requires_grad_(self.requires_grad)!r}"


class UninitializedParameter(Parameter):
    """A parameter whose shape a lazy layer learns from its first input."""

    def __new__(cls, requires_grad: bool = True, device: DeviceLike = None, dtype: DTypeLike = None) -> Self:
        return cls._sharing(ops.empty(0, dtype=dtype, device=device_for(device)), requires_grad)

    def materialize(self, shape: Sequence[int], device: DeviceLike = None, dtype: DTypeLike = None) -> None:
        ops.rebind(self, ops.empty(shape, dtype=dtype or ops.dtype(self), device=device_for(device, ops.device(self))))
        ops.as_class(self, Parameter)

    def __repr__(self) -> str:
        return "<UninitializedParameter>"


class Buffer(Tensor):
    """A tensor that a module registers as a buffer when it is assigned."""

    __torch_function__ = disabled_handler
    persistent: bool

    def __new__(cls, data: BaseTensor | None = None, *, persistent: bool = True) -> Self:
        buffer = ops.detach(ops.empty(0, device=device_for(None)) if data is None else data, cls)
        buffer.persistent = persistent
        return buffer

    def __repr__(self) -> str:
        return repr(self.detach())


@public
def is_lazy(param: object) -> bool:
    """Whether this is a parameter whose shape is still unknown."""
    return isinstance(param, UninitializedParameter)


publish("torch.nn.parameter", Parameter, UninitializedParameter, Buffer)
