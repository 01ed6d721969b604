"""Functions whose gradient the user writes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core.errors import AutogradError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor

__all__ = ["Function", "FunctionCtx", "InplaceFunction", "once_differentiable"]

FunctionCtx = ops.FunctionContext


class Function(ops.Function):
    """Subclass it with static methods `forward(ctx, *inputs)` and `backward(ctx, *grads)`, and call `apply`.

    `forward` takes no context if the class has a `setup_context(ctx, inputs, output)`.

    >>> class Double(torch.autograd.Function):
    ...     forward = staticmethod(lambda ctx, x: 2 * x)
    ...     backward = staticmethod(lambda ctx, grad: 2 * grad)
    >>> Double.apply(torch.ones(1))
    tensor([2.])
    """

    setup_context: Any = None

    @classmethod
    def _run_forward(cls, context: ops.FunctionContext, *inputs: object, **options: object) -> object:
        if cls.setup_context is None:
            return cls.forward(context, *inputs, **options)
        output = cls.forward(*inputs, **options)
        cls.setup_context(context, inputs, output)
        return output


class InplaceFunction(Function):
    """An older base class. A function that writes to an input says so with `ctx.mark_dirty`."""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace


class _LastDerivative(ops.Function):
    """Hands on a gradient, and refuses to be differentiated."""

    @staticmethod
    def forward(_context: FunctionCtx, gradient: BaseTensor, *_sources: BaseTensor) -> BaseTensor:
        return gradient

    @staticmethod
    def backward(context: FunctionCtx, grad: BaseTensor) -> None:
        raise AutogradError("A backward that is marked once_differentiable can't be differentiated again.")


@public
def once_differentiable(backward: Callable[..., object]) -> Callable[..., tuple[object, ...]]:
    """Decorate a `backward` that can't be differentiated itself."""

    @functools.wraps(backward)
    def guarded(context: FunctionCtx, *grads: Tensor | None) -> tuple[object, ...]:
        with ops.no_grad():
            returned = backward(context, *grads)
        parts = returned if isinstance(returned, tuple | list) else (returned,)
        return tuple(_LastDerivative.apply(x, *grads) if isinstance(x, BaseTensor) else x for x in parts)

    return guarded
