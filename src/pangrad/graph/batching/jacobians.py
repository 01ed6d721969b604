"""Whole Jacobians, from a batch of backward passes, and holding them against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import PangradError
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.core.trees import Tree, tensors_in
from pangrad.graph.batching.mapping import vmap
from pangrad.ops.composites.derivatives import as_tuple, pull

_ROWS_AT_ONCE = 256  # each has a gradient of every intermediate value


class GradcheckError(PangradError, RuntimeError):
    """A gradient differs from its finite differences."""


def jacobians(
    y: BaseTensor, inputs: Sequence[TensorT], create_graph: bool, strict: bool = False, chunk_size: int | None = None
) -> list[TensorT]:
    """For each input, the derivatives of all of `y` by all of it, with the axes of both."""
    places = ops.arange(ops.size(y), device=ops.device(y))

    def row(place: BaseTensor) -> tuple[TensorT, ...]:
        seed = ops.reshape(ops.astype(ops.equal(places, place), ops.dtype(y)), ops.shape(y))
        return pull([y], inputs, [seed], create_graph, strict)

    rows = vmap(row, randomness="different", chunk_size=chunk_size or _ROWS_AT_ONCE)
    columns = ops.grad_mode(create_graph)(rows)(places)
    return [_own(column, x, ops.shape(y) + ops.shape(x)) for column, x in zip(columns, inputs, strict=True)]


def _own(column: BaseTensor, like: TensorT, shape: tuple[int, ...]) -> TensorT:
    return ops.as_class(ops.reshape(ops.contiguous(column), shape), like._result)


def gradcheck(
    function: Callable[..., Tree],
    inputs: Tree,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """Whether the gradients of `function` match its finite differences. The tolerances suit float64.

    Args:
        function: Returns a tensor or several.
        inputs: Its argument, or a tuple of them. Each tensor that requires a gradient is checked.
        eps: The step to either side of each element.
        atol: With `rtol` times the numerical derivative, the difference that is allowed.
        raise_exception: Whether a mismatch raises `GradcheckError`, which names the worst element.

    >>> x = pangrad.tensor([1.0, 2.0], dtype=pangrad.float64, requires_grad=True)
    >>> pangrad.gradcheck(pangrad.tanh, x)
    True
    """
    arguments, points = as_tuple(inputs), [x for x in tensors_in(inputs) if ops.requires_grad(x)]
    if not points:
        raise ValueError("gradcheck needs at least one input that requires a gradient.")

    def outputs() -> BaseTensor:
        results = tensors_in(function(*arguments))
        return ops.concat([ops.reshape(y, -1) for y in results if dtypes.is_floating(ops.dtype(y))])

    with ops.enable_grad():
        claimed = jacobians(outputs(), points, False)
    for place, (x, jacobian) in enumerate(zip(points, claimed, strict=True)):
        analytical, numerical = peek(jacobian), _finite_differences(outputs, x, ops.shape(jacobian), eps)
        excess = np.nan_to_num(abs(analytical - numerical) - atol - rtol * abs(numerical), nan=np.inf)
        if not (excess > 0).any():
            continue
        if not raise_exception:
            return False
        output, *element = worst = tuple(map(int, np.unravel_index(excess.argmax(), excess.shape)))
        advice = "" if ops.dtype(x) == dtypes.float64 else f" Differences in {ops.dtype(x)} are rough: use float64."
        raise GradcheckError(
            f"Jacobian mismatch for input {place}: the derivative of output element {output} by its element {element} "
            f"is {analytical[worst]:.6g}, but finite differences give {numerical[worst]:.6g}.{advice}"
        )
    return True


def _finite_differences(
    outputs: Callable[[], BaseTensor], x: BaseTensor, shape: tuple[int, ...], eps: float
) -> np.ndarray:
    """`x` is changed where it lies, since the function may see it other than as an argument."""
    values, slopes = ops.detach(x, BaseTensor._result, unversioned=True), np.empty(shape, np.float64)
    for index in np.ndindex(ops.shape(x)):
        middle, ends = ops.item(values[index]), []
        try:
            for step in (eps, -eps):
                values[index] = middle + step
                ends.append(ops.to_numpy(outputs(), copy=True))
        finally:
            values[index] = middle
        slopes[(slice(None), *index)] = (ends[0] - ends[1]) / (2 * eps)
    return slopes
