"""Derivatives of functions."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import autograd
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.autograd import Tensors, listed
from pangrad.ops.composites import derivatives

__all__ = ["Hessian", "Jacobian", "jvp", "vjp"]


def _called(func: Callable[..., Tensors], xs: Tensors) -> tuple[list[Tensor], Tensors]:
    inputs = [derivatives.tracked(x, True) for x in listed(xs)]
    return inputs, func(*inputs)


def _ones_unless(given: Tensors | None, like: list[Tensor]) -> list[Tensor]:
    return listed(given) or list(map(ops.ones_like, like))


@public
def vjp(func: Callable[..., Tensors], xs: Tensors, v: Tensors | None = None) -> tuple[Tensors, Tensors]:
    """`func(*xs)`, and `v`, by default ones, times its Jacobian."""
    inputs, ys = _called(func, xs)
    found = derivatives.pull(listed(ys), inputs, _ones_unless(v, listed(ys)), True, False)
    return ys, found[0] if isinstance(xs, Tensor) else found


@public
def jvp(func: Callable[..., Tensors], xs: Tensors, v: Tensors | None = None) -> tuple[Tensors, Tensors]:
    """`func(*xs)`, and its Jacobian times `v`, by default ones."""
    inputs, ys = _called(func, xs)
    found = derivatives.push(listed(ys), inputs, _ones_unless(v, inputs), True, False)
    return ys, found[0] if isinstance(ys, Tensor) else found


class Jacobian(autograd.Jacobian):
    """The derivatives of all the elements of `func(*xs)` by all those of `xs`, for each sample if it `is_batched`."""

    def __init__(self, func: Callable[..., Tensors], xs: Tensors, is_batched: bool = False) -> None:
        parts, first = listed(xs), int(is_batched)
        flat = derivatives.tracked(ops.concat([ops.flatten(x, first) for x in parts], axis=first), True)
        pieces = ops.split(flat, [ops.flatten(x, first).shape[-1] for x in parts], first)
        ys = listed(func(*(ops.reshape(piece, x.shape) for piece, x in zip(pieces, parts, strict=True))))
        rows = [ops.reshape(y, (*y.shape[:first], -1)) for y in ys]
        super().__init__(ops.concat(rows, axis=first), flat, is_batched)


class Hessian(Jacobian):
    """The second derivatives of a function that gives one number, or one for each sample."""

    def __init__(self, func: Callable[..., Tensor], xs: Tensors, is_batched: bool = False) -> None:
        def slopes(*inputs: Tensor) -> Tree:
            return vjp(func, inputs)[1]

        super().__init__(slopes, xs, is_batched)
