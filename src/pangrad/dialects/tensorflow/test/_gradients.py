"""Jacobians by the gradient rules, beside those by finite differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import default_session, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.tape import GradientTape


def _reals(x: np.ndarray) -> np.ndarray:
    """A flat copy, in which a complex number is two real ones."""
    flat = np.array(x).reshape(-1)
    return flat.view(flat.real.dtype)


def _from_reals(reals: np.ndarray, like: np.ndarray) -> np.ndarray:
    return reals.view(like.dtype).reshape(like.shape)


def jacobians(
    function: Callable[[np.ndarray], np.ndarray], pull: Callable[[np.ndarray], np.ndarray], x: np.ndarray, delta: float
) -> tuple[np.ndarray, np.ndarray]:
    """With a row for each result. `pull` gives the gradient at `x` for a gradient of the result."""
    y, point = np.asarray(function(x)), _reals(x)
    count = _reals(y).size
    by_rule, by_differences = np.zeros((2, count, point.size), point.dtype)
    for row, unit in enumerate(np.eye(count, dtype=y.real.dtype)):
        by_rule[row] = _reals(pull(_from_reals(unit, y)))
    for column, step in enumerate(np.eye(point.size, dtype=point.dtype) * point.dtype.type(delta)):
        above, below = (_reals(function(_from_reals(moved, x))) for moved in (point + step, point - step))
        by_differences[:, column] = (above - below) / (2 * delta)
    return by_rule, by_differences


def _on_arrays(function: Callable[..., Tensor]) -> Callable[..., np.ndarray]:
    """In a graph it is built once, and run in the default session."""
    built: list[Tensor] = []

    def call(*arrays: np.ndarray) -> np.ndarray:
        if executing_eagerly():
            return convert_to_tensor(function(*map(convert_to_tensor, arrays))).numpy()
        if not built:
            built.extend(get_default_graph().placeholder(TensorSpec(x.shape, x.dtype), None) for x in arrays)
            built.append(convert_to_tensor(function(*built)))
        return default_session().run(built[-1], dict(zip(built[:-1], arrays, strict=True)))

    return call


def _jacobians_by(f: Callable[..., Tensor], xs: list[np.ndarray], place: int, delta: float) -> tuple[np.ndarray, ...]:
    def gradient(upstream: Tensor, *inputs: Tensor) -> Tensor:
        with GradientTape() as tape:
            tape.watch(inputs[place])
            y = f(*inputs)
        return tape.gradient(y, inputs[place], upstream, unconnected_gradients="zero")

    forward, backward = _on_arrays(f), _on_arrays(gradient)
    return jacobians(lambda x: forward(*xs[:place], x, *xs[place + 1 :]), lambda g: backward(g, *xs), xs[place], delta)


@public
def compute_gradient(
    f: Callable[..., Tensor], x: Sequence[TensorLike], delta: float | None = None
) -> tuple[tuple[np.ndarray, ...], ...]:
    """The Jacobians of `f(*x)` by each argument: those that its gradients give, and those of steps of `delta`."""
    if not isinstance(x, list | tuple):
        raise ValueError(f"`x` must be a list or tuple of the arguments of `f`, not {type(x).__name__}.")
    tensors = [convert_to_tensor(each) for each in x]
    xs = [np.asarray(each.numpy() if executing_eagerly() else each.eval()) for each in tensors]
    return tuple(zip(*(_jacobians_by(f, xs, place, delta or 1 / 1024) for place in range(len(xs))), strict=True))
