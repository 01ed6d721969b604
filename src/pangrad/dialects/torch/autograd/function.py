"""Functions whose gradient the user writes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad import ops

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


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    return ops.no_grad()(backward)
