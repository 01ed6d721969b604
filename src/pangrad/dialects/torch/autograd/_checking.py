"""Gradients held against finite differences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.composites.derivatives import as_tuple, pull


class GradcheckError(RuntimeError):
    """A gradient differs from its finite differences."""


def _wanted(values: Any) -> list[Tensor]:
    return [x for x in as_tuple(values) if isinstance(x, Tensor) and x.requires_grad]


def _flat(result: Any) -> Any:
    floats = [y.reshape(-1) for y in as_tuple(result) if isinstance(y, Tensor) and y.is_floating_point()]
    return ops.concat(floats)


@public(hints=("fast_mode",))
def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    fast_mode: bool = False,
) -> bool:
    """Whether the gradients of `func` by the inputs that require them match finite differences. Use float64."""
    arguments, points = as_tuple(inputs), _wanted(inputs)
    if not points:
        raise ValueError("gradcheck needs at least one input that requires a gradient.")
    rows = [pull([element], points, [None], False, False) for element in ops.unstack(_flat(func(*arguments)))]
    for place, x in enumerate(points):
        analytical = np.array([row[place].cpu().numpy().reshape(-1) for row in rows])
        numerical = np.empty_like(analytical)
        values = ops.to_numpy(x) if x.is_cpu else x.data
        for column, index in enumerate(np.ndindex(values.shape)):
            middle, ends = values[index].item(), []
            for step in (eps, -eps):
                values[index] = middle + step
                ends.append(ops.to_numpy(_flat(func(*arguments)), copy=True))
            values[index], numerical[:, column] = middle, (ends[0] - ends[1]) / (2 * eps)
        if not np.allclose(analytical, numerical, rtol, atol):
            if raise_exception:
                raise GradcheckError(
                    f"Jacobian mismatch for input {place}:\nnumerical:\n{numerical}\nanalytical:\n{analytical}"
                )
            return False
    return True


@public
def gradgradcheck(func: Callable[..., Any], inputs: Any, grad_outputs: Any = None, **options: Any) -> bool:
    """`gradcheck` for second derivatives."""
    arguments = as_tuple(inputs)
    if grad_outputs is None:
        grad_outputs = [y.detach().clone().uniform_(-1, 1).requires_grad_() for y in _wanted(func(*arguments))]

    def gradient(*given: Any) -> Any:
        points, seeds = given[: len(arguments)], given[len(arguments) :]
        return pull(_wanted(func(*points)), _wanted(points), seeds, True, False)

    return gradcheck(gradient, (*arguments, *as_tuple(grad_outputs)), **options)
