"""Gradients held against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.graph.batching import jacobians
from pangrad.ops.composites.derivatives import as_tuple, pull

GradcheckError = jacobians.GradcheckError


def _wanted(values: object) -> list[Tensor]:
    return [x for x in as_tuple(values) if isinstance(x, Tensor) and x.requires_grad]


@public(hints=("fast_mode",))
def gradcheck(
    func: Callable[..., Tensor | Sequence[Tensor]],
    inputs: Tensor | Sequence[object],
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    fast_mode: bool = False,
) -> bool:
    """Whether the gradients of `func` by the inputs that require them match finite differences. Use float64."""
    return jacobians.gradcheck(func, inputs, eps=eps, atol=atol, rtol=rtol, raise_exception=raise_exception)


@public
def gradgradcheck(
    func: Callable[..., Tensor | Sequence[Tensor]], inputs: Tensor | Sequence[object],
    grad_outputs: Tensor | Sequence[Tensor] | None = None, **options: Any,
) -> bool:  # fmt: skip
    """`gradcheck` for second derivatives."""
    arguments = as_tuple(inputs)
    if grad_outputs is None:
        grad_outputs = [y.detach().clone().uniform_(-1, 1).requires_grad_() for y in _wanted(func(*arguments))]

    def gradient(*given: BaseTensor) -> tuple[Tensor, ...]:
        points, seeds = given[: len(arguments)], given[len(arguments) :]
        return pull(_wanted(func(*points)), _wanted(points), seeds, True, False)

    return gradcheck(gradient, (*arguments, *as_tuple(grad_outputs)), **options)
