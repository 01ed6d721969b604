"""`tf.test` of 1.x, which checks the gradients between tensors of a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from unittest import mock

import numpy as np

from pangrad.dialects.tensorflow._framework.annotations import Ints
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, identity
from pangrad.dialects.tensorflow._framework.context import default_session
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.gradients import gradients
from pangrad.dialects.tensorflow.test._gradients import jacobians
from pangrad.dialects.tensorflow.test._tools import get_temp_dir

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Feeds

__all__ = ["compute_gradient", "compute_gradient_error", "get_temp_dir", "mock"]


def _jacobians(
    x: Tensor, x_shape: Ints, y: Tensor, y_shape: Ints, start: np.ndarray | None, delta: float, feeds: Feeds
) -> tuple[np.ndarray, ...]:
    if start is None:
        start = np.random.random_sample(x_shape) + (1j * np.random.random_sample(x_shape) if x.dtype.is_complex else 0)
    point, session = np.array(start, x.dtype.numpy).reshape(x_shape), default_session()
    upstream = y.graph.placeholder(TensorSpec(y_shape, y.dtype), None)
    slope = convert_to_tensor(gradients(y, x, upstream, unconnected_gradients="zero")[0])
    found = jacobians(
        lambda value: session.run(y, {**feeds, x: value}),
        lambda unit: session.run(slope, {**feeds, x: point, upstream: unit}),
        point,
        delta,
    )
    return tuple(matrix.T for matrix in found)


@public
def compute_gradient(
    x: Tensor | list[Tensor], x_shape: Ints, y: Tensor, y_shape: Ints, x_init_value: Any = None, delta: float = 1e-3,
    init_targets: Sequence[Operation] | None = None, extra_feed_dict: Feeds | None = None,
) -> Any:  # fmt: skip
    """The Jacobian by the gradient rules and that by steps of `delta`, with a row for each element of `x`.

    For a list of tensors, it is a list of such pairs. They are taken at `x_init_value`, or at random values.
    """
    for target in init_targets or ():
        target.run()
    y, feeds = identity(y), extra_feed_dict or {}
    if not isinstance(x, list):
        return _jacobians(x, x_shape, y, y_shape, x_init_value, delta, feeds)
    each = zip(x, x_shape, x_init_value or [None] * len(x), strict=True)
    return [_jacobians(tensor, sizes, y, y_shape, start, delta, feeds) for tensor, sizes, start in each]


@public
def compute_gradient_error(
    x: Tensor | list[Tensor], x_shape: Ints, y: Tensor, y_shape: Ints, x_init_value: Any = None, delta: float = 1e-3,
    init_targets: Sequence[Operation] | None = None, extra_feed_dict: Feeds | None = None,
) -> float:  # fmt: skip
    """The largest difference between the Jacobians that `compute_gradient` gives."""
    found = compute_gradient(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)
    return np.max([np.abs(a - b).max(initial=0) for a, b in (found if isinstance(found, list) else [found])])
