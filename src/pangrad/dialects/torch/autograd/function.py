"""Functions whose gradient the user writes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core.errors import AutogradError
from pangrad.core.tensor import BaseTensor

__all__ = ["Function", "FunctionCtx", "once_differentiable"]

FunctionCtx = ops.FunctionContext


class Function(ops.Function):
    """`forward` takes the context first, unless the class has a `setup_context(ctx, inputs, output)`."""

    setup_context: Any = None

    @classmethod
    def _run_forward(cls, context: ops.FunctionContext, *inputs: Any, **options: Any) -> Any:
        if cls.setup_context is None:
            return cls.forward(context, *inputs, **options)
        output = cls.forward(*inputs, **options)
        cls.setup_context(context, inputs, output)
        return output


class _LastDerivative(ops.Function):
    """Hands on a gradient, and refuses to be differentiated."""

    @staticmethod
    def forward(context: FunctionCtx, gradient: BaseTensor, *sources: BaseTensor) -> BaseTensor:
        return gradient

    @staticmethod
    def backward(context: FunctionCtx, grad: BaseTensor) -> None:
        raise AutogradError("A backward that is marked once_differentiable can't be differentiated again.")


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(backward)
    def guarded(context: FunctionCtx, *grads: Any) -> Any:
        with ops.no_grad():
            returned = backward(context, *grads)
        parts = returned if isinstance(returned, tuple | list) else (returned,)
        return tuple(_LastDerivative.apply(x, *grads) if isinstance(x, BaseTensor) else x for x in parts)

    return guarded
