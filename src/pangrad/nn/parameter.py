"""Tensors that a module learns."""

from __future__ import annotations

from typing import Self

from pangrad import ops
from pangrad.api.tensor import Tensor
from pangrad.core.tensor import BaseTensor, Operand


class BaseParameter(BaseTensor):
    """Marks a tensor class whose instances a module registers. A dialect mixes it with its own tensor class."""

    @classmethod
    def _sharing(cls, values: BaseTensor, requires_grad: bool = True) -> Self:
        """A new leaf over the memory of `values`."""
        return ops.set_requires_grad(ops.detach(values, cls), requires_grad)


class Parameter(BaseParameter, Tensor):
    """A leaf that shares the memory of `data`, and is registered when it is assigned to a module's attribute."""

    def __new__(cls, data: Operand, requires_grad: bool = True) -> Self:
        return cls._sharing(ops.asarray(data), requires_grad)

    def __init__(self, data: Operand, requires_grad: bool = True) -> None:
        """Everything is done in `__new__`."""

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"
