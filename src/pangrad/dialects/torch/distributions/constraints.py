"""The values that parameters and samples may take."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import expr
from pangrad.ops.composites.pointwise import isclose

__all__ = [
    "Constraint", "boolean", "integer_interval", "interval", "lower_cholesky", "multinomial", "nonnegative",
    "nonnegative_integer", "one_hot", "positive", "positive_definite",
    "positive_semidefinite", "real", "real_vector", "simplex", "symmetric", "unit_interval",
]  # fmt: skip


class Constraint:
    """A set of values. A subclass defines `check`."""

    def check(self, value: Tensor) -> Tensor:
        """Which of the values belong to the set."""
        raise NotImplementedError(f"{type(self).__name__} must define check.")


class _Rule(Constraint):
    def __init__(self, description: str, test: Callable[[Tensor], Tensor]) -> None:
        self._description, self._test = description, test

    def check(self, value: Tensor) -> Tensor:
        return self._test(value)

    def __repr__(self) -> str:
        return self._description


# A policy checks its values at every step, so these tests are one kernel each.
_between = ops.elementwise("between", lambda low, high, x: (x >= low) & (x <= high), "compared")
_whole_between = ops.elementwise(
    "whole_between", lambda low, high, x: expr.equal(expr.floor(x), x) & (x >= low) & (x <= high), "compared"
)
_unless_negative = ops.elementwise("unless_negative", lambda x: expr.where(x >= 0, x, math.nan))
_near_one = ops.elementwise("near_one", lambda x: abs(x - 1) < 1e-6)


@public
def interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Constraint:
    """The numbers from one bound to the other, with both."""
    return _Rule("within its bounds", partial(_between, lower_bound, upper_bound))


@public
def integer_interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Constraint:
    """The integers from one bound to the other, with both."""
    return _Rule("an integer within its bounds", partial(_whole_between, lower_bound, upper_bound))


@public
def multinomial(upper_bound: int) -> Constraint:
    """Counts along the last axis that add up to at most `upper_bound`."""
    return _Rule(f"counts of at most {upper_bound} in all", lambda x: (x >= 0).all(-1) & (x.sum(-1) <= upper_bound))


def _is_one_hot(x: Tensor) -> Tensor:
    return boolean.check(x).all(-1) & ops.equal(x.sum(-1), 1)


def _is_simplex(x: Tensor) -> Tensor:
    return _near_one(ops.sum(_unless_negative(x), axis=-1))


def _is_symmetric(x: Tensor) -> Tensor:
    return ops.all(isclose(x, ops.matrix_transpose(x), atol=1e-6), axis=(-2, -1))


def _least_eigenvalue(x: Tensor) -> Tensor:
    return ops.min(ops.linalg.eigvalsh(x), axis=-1)


def _is_lower_cholesky(x: Tensor) -> Tensor:
    return ops.all(ops.equal(x, ops.tril(x)), axis=(-2, -1)) & ops.all(ops.diagonal(x) > 0, axis=-1)


real = real_vector = _Rule("a number, not NaN", lambda x: ops.equal(x, x))
positive = _Rule("positive", lambda x: ops.greater(x, 0))
nonnegative = _Rule("0 or more", lambda x: ops.greater_equal(x, 0))
unit_interval = _Rule("from 0 to 1", partial(_between, 0, 1))
boolean = _Rule("0 or 1", lambda x: ops.equal(x, 0) | ops.equal(x, 1))
nonnegative_integer = _Rule("an integer from 0", lambda x: ops.equal(x % 1, 0) & (x >= 0))
one_hot = _Rule("a single 1 among zeros", _is_one_hot)
simplex = _Rule("shares that add up to 1", _is_simplex)
symmetric = _Rule("symmetric", _is_symmetric)
lower_cholesky = _Rule("lower triangular, with a positive diagonal", _is_lower_cholesky)
positive_definite = _Rule("positive definite", lambda x: _is_symmetric(x) & (_least_eigenvalue(x) > 0))
positive_semidefinite = _Rule("positive semidefinite", lambda x: _is_symmetric(x) & (_least_eigenvalue(x) >= 0))
