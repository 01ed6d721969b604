"""Gradients: of functions, of recorded computations, and of the user's own making."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import map_tensors
from pangrad.ops import Function, FunctionContext, HookHandle, backward, gradients
from pangrad.ops.autograd import depends_on_others

__all__ = ["Function", "FunctionContext", "HookHandle", "backward", "grad", "gradients", "value_and_grad"]


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that returns `function`'s single number and its gradient by the arguments at `argnums`.

    Those arguments are tensors, or lists, tuples and dictionaries of them, and the gradients have the
    same form. With `has_aux`, `function` returns a pair whose second part is passed along. Calls nest,
    for higher derivatives.
    """
    places = (argnums,) if isinstance(argnums, int) else tuple(argnums)

    @functools.wraps(function)
    def differentiated(*args: object, **kwargs: object) -> tuple[Any, Any]:
        watched: list[BaseTensor] = []
        nested = False

        def watch(x: BaseTensor) -> BaseTensor:
            nonlocal nested
            tracked = ops.is_grad_enabled() and ops.requires_grad(x)
            nested |= tracked
            watched.append(ops.clone(x) if tracked else ops.set_requires_grad(ops.detach(x)))
            return watched[-1]

        arguments = list(args)
        for place in places:
            count = len(watched)
            arguments[place] = map_tensors(watch, args[place])
            if len(watched) == count:
                raise TypeError(f"Argument {place} holds no tensor to differentiate by: it is {args[place]!r}.")
        with ops.enable_grad():
            returned = function(*arguments, **kwargs)
        value = returned[0] if has_aux else returned
        nested = nested or (ops.is_grad_enabled() and depends_on_others(value, watched))
        found = _gradients_or_zeros(value, watched, nested)
        grads = tuple(map_tensors(lambda _: next(found), arguments[place]) for place in places)
        if not nested:
            returned = map_tensors(ops.detach, returned)
        return returned, grads[0] if isinstance(argnums, int) else grads

    return differentiated


def _gradients_or_zeros(value: BaseTensor, inputs: Sequence[BaseTensor], create_graph: bool) -> Iterator[BaseTensor]:
    grads: Sequence[Any] = [None] * len(inputs)
    if ops.requires_grad(value):
        grads = gradients(value, inputs, create_graph=create_graph, allow_unused=True)
    return (ops.zeros_like(x) if found is None else found for x, found in zip(inputs, grads, strict=True))


def grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """Like `value_and_grad`, without the value: it returns the gradient, or (gradient, aux)."""
    both = value_and_grad(function, argnums, has_aux=has_aux)

    @functools.wraps(function)
    def differentiated(*args: object, **kwargs: object) -> Any:
        returned, grads = both(*args, **kwargs)
        return (grads, returned[1]) if has_aux else grads

    return differentiated
