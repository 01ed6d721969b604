"""Assertions, which in 1.x take `data` to show in place of the values that failed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import debugging
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor

_Check: TypeAlias = Callable[..., Operation | None]


def _comparing(check: _Check, holds: Callable[..., Tensor]) -> _Check:
    @public(name=check.__name__, doc=check.__doc__)
    def comparing(
        x: TensorLike, y: TensorLike, data: Sequence[TensorLike] | None = None, summarize: int | None = None,
        message: str | None = None, name: str | None = None,
    ) -> Operation | None:  # fmt: skip
        with tf.name_scope(name or check.__name__):
            if data is None:
                return check(x, y, summarize=summarize, message=message)
            return debugging.Assert(holds(x, y), data, summarize)

    return comparing


assert_equal = _comparing(debugging.assert_equal, tf.equal)
assert_none_equal = _comparing(debugging.assert_none_equal, tf.not_equal)
assert_less = _comparing(debugging.assert_less, tf.less)
assert_less_equal = _comparing(debugging.assert_less_equal, tf.less_equal)
assert_greater = _comparing(debugging.assert_greater, tf.greater)
assert_greater_equal = _comparing(debugging.assert_greater_equal, tf.greater_equal)


@public
def assert_positive(
    x: TensorLike, data: Sequence[TensorLike] | None = None, summarize: int | None = None, message: str | None = None,
    name: str | None = None,
) -> Operation | None:  # fmt: skip
    """Raise InvalidArgumentError unless `x > 0` everywhere."""
    return assert_greater(x, 0, data, summarize, message, name)


@public
def assert_non_negative(
    x: TensorLike, data: Sequence[TensorLike] | None = None, summarize: int | None = None, message: str | None = None,
    name: str | None = None,
) -> Operation | None:  # fmt: skip
    """Raise InvalidArgumentError unless `x >= 0` everywhere."""
    return assert_greater_equal(x, 0, data, summarize, message, name)


@public(hints=("data",))
def assert_near(
    x: TensorLike, y: TensorLike, rtol: float | None = None, atol: float | None = None,
    data: Sequence[TensorLike] | None = None, summarize: int | None = None, message: str | None = None,
    name: str | None = None,
) -> Operation | None:  # fmt: skip
    """Raise InvalidArgumentError unless `x` is within `atol + rtol * abs(y)` of `y` everywhere."""
    return debugging.assert_near(x, y, rtol, atol, message, summarize, name)


@public(hints=("data", "summarize"))
def assert_rank(
    x: TensorLike, rank: int, data: Sequence[TensorLike] | None = None, summarize: int | None = None,
    message: str | None = None, name: str | None = None,
) -> Operation | None:  # fmt: skip
    """Raise an error unless `x` has so many axes."""
    x = tf.convert_to_tensor(x)
    if isinstance(rank, int) and x.shape.rank not in (None, rank):
        raise ValueError(f"{message or ''} The tensor must have rank {rank}, but has the shape {x.shape}.".lstrip())
    return debugging.assert_rank(x, rank, message, name)
