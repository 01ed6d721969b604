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
from pangrad.ops.linalg import eigvalsh

__all__ = [
    "Constraint", "boolean", "dependent", "dependent_property", "greater_than", "greater_than_eq", "half_open_interval",
    "independent", "integer_interval", "interval", "is_dependent", "less_than", "lower_cholesky", "lower_triangular",
    "multinomial", "nonnegative", "nonnegative_integer", "one_hot", "positive", "positive_definite", "positive_integer",
    "positive_semidefinite", "real", "real_vector", "simplex", "square", "symmetric", "unit_interval",
]  # fmt: skip

Bound = Tensor | float


class Constraint:
    """A set of values, each of which has `event_dim` axes. A subclass defines `check`."""

    is_discrete = False
    event_dim = 0

    def check(self, value: Tensor) -> Tensor:
        """Which of the values belong to the set."""
        raise NotImplementedError(f"{type(self).__name__} must define check.")


class _Rule(Constraint):
    def __init__(
        self, description: str, test: Callable[[Tensor], Tensor], event_dim: int = 0, *, is_discrete: bool = False
    ) -> None:
        self._description, self._test, self.event_dim, self.is_discrete = description, test, event_dim, is_discrete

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


class interval(Constraint):
    """The numbers from one bound to the other, with both."""

    def __init__(self, lower_bound: Bound, upper_bound: Bound) -> None:
        self.lower_bound, self.upper_bound = lower_bound, upper_bound

    def check(self, value: Tensor) -> Tensor:
        return (_whole_between if self.is_discrete else _between)(self.lower_bound, self.upper_bound, value)

    def __repr__(self) -> str:
        return f"{'an integer ' * self.is_discrete}from {self.lower_bound} to {self.upper_bound}"


class integer_interval(interval):
    """The integers from one bound to the other, with both."""

    is_discrete = True


class half_open_interval(interval):
    """The numbers from one bound up to the other, without that."""

    def check(self, value: Tensor) -> Tensor:
        return (value >= self.lower_bound) & (value < self.upper_bound)


class greater_than(Constraint):
    """The numbers above a bound."""

    def __init__(self, lower_bound: Bound) -> None:
        self.lower_bound = lower_bound

    def check(self, value: Tensor) -> Tensor:
        return ops.greater(value, self.lower_bound)

    def __repr__(self) -> str:
        return f"above {self.lower_bound}"


class greater_than_eq(greater_than):
    """The numbers from a bound on."""

    def check(self, value: Tensor) -> Tensor:
        return ops.greater_equal(value, self.lower_bound)

    def __repr__(self) -> str:
        return f"{self.lower_bound} or more"


class less_than(Constraint):
    """The numbers below a bound."""

    def __init__(self, upper_bound: Bound) -> None:
        self.upper_bound = upper_bound

    def check(self, value: Tensor) -> Tensor:
        return ops.less(value, self.upper_bound)

    def __repr__(self) -> str:
        return f"below {self.upper_bound}"


class independent(Constraint):
    """Values with so many more axes, all of whose parts belong to `base_constraint`."""

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint, self.reinterpreted_batch_ndims = base_constraint, reinterpreted_batch_ndims
        self.is_discrete = base_constraint.is_discrete
        self.event_dim = base_constraint.event_dim + reinterpreted_batch_ndims

    def check(self, value: Tensor) -> Tensor:
        return ops.all(self.base_constraint.check(value), axis=tuple(range(-self.reinterpreted_batch_ndims, 0)))

    def __repr__(self) -> str:
        return repr(self.base_constraint)


class _Dependent(Constraint):
    """A set that other parameters decide, so that it can't be checked by itself."""

    def __init__(self, *, is_discrete: bool = False, event_dim: int = 0) -> None:
        self.is_discrete, self.event_dim = is_discrete, event_dim

    def __call__(self, *, is_discrete: bool = False, event_dim: int = 0) -> _Dependent:
        return _Dependent(is_discrete=is_discrete, event_dim=event_dim)

    def check(self, value: Tensor) -> Tensor:
        raise ValueError("A dependent constraint can't be checked.")


class dependent_property(property, _Dependent):
    """A decorator for a distribution's `support` that depends on its parameters. It may be called with options."""

    def __init__(
        self, fn: Callable[..., Constraint] | None = None, *, is_discrete: bool = False, event_dim: int = 0
    ) -> None:
        property.__init__(self, fn)
        self.is_discrete, self.event_dim = is_discrete, event_dim

    def __call__(self, fn: Callable[..., Constraint]) -> dependent_property:  # type: ignore[override]
        return dependent_property(fn, is_discrete=self.is_discrete, event_dim=self.event_dim)


@public
def is_dependent(constraint: object) -> bool:
    """Whether other parameters decide the set."""
    return isinstance(constraint, _Dependent)


@public
def multinomial(upper_bound: int) -> Constraint:
    """Counts along the last axis that add up to at most `upper_bound`."""

    def test(x: Tensor) -> Tensor:
        return (x >= 0).all(-1) & (x.sum(-1) <= upper_bound)

    return _Rule(f"counts of at most {upper_bound} in all", test, 1, is_discrete=True)


def _is_number(x: Tensor) -> Tensor:
    return ops.equal(x, x)


def _is_boolean(x: Tensor) -> Tensor:
    return ops.equal(x, 0) | ops.equal(x, 1)


def _is_integer_from(least: int, x: Tensor) -> Tensor:
    return ops.equal(x % 1, 0) & (x >= least)


def _is_one_hot(x: Tensor) -> Tensor:
    return boolean.check(x).all(-1) & ops.equal(x.sum(-1), 1)


def _is_simplex(x: Tensor) -> Tensor:
    return _near_one(ops.sum(_unless_negative(x), axis=-1))


def _is_square(x: Tensor) -> Tensor:
    return x.new_full(x.shape[:-2], x.shape[-2] == x.shape[-1], dtype=bool)


def _is_symmetric(x: Tensor) -> Tensor:
    return ops.all(isclose(x, ops.matrix_transpose(x), atol=1e-6), axis=(-2, -1))


def _is_definite(x: Tensor) -> Tensor:
    return _is_symmetric(x) & ops.all(eigvalsh(x) > 0, axis=-1)


def _is_semidefinite(x: Tensor) -> Tensor:
    return _is_symmetric(x) & ops.all(eigvalsh(x) >= 0, axis=-1)


def _is_lower_triangular(x: Tensor) -> Tensor:
    return ops.all(ops.equal(x, ops.tril(x)), axis=(-2, -1))


def _is_lower_cholesky(x: Tensor) -> Tensor:
    return _is_lower_triangular(x) & ops.all(ops.diagonal(x) > 0, axis=-1)


dependent = _Dependent()
real = _Rule("a number, not NaN", _is_number)
real_vector = independent(real, 1)
positive, nonnegative, unit_interval = greater_than(0.0), greater_than_eq(0.0), interval(0.0, 1.0)
boolean = _Rule("0 or 1", _is_boolean, is_discrete=True)
nonnegative_integer = _Rule("an integer from 0", partial(_is_integer_from, 0), is_discrete=True)
positive_integer = _Rule("an integer from 1", partial(_is_integer_from, 1), is_discrete=True)
one_hot = _Rule("a single 1 among zeros", _is_one_hot, 1, is_discrete=True)
simplex = _Rule("shares that add up to 1", _is_simplex, 1)
square = _Rule("square", _is_square, 2)
symmetric = _Rule("symmetric", _is_symmetric, 2)
lower_triangular = _Rule("lower triangular", _is_lower_triangular, 2)
lower_cholesky = _Rule("lower triangular, with a positive diagonal", _is_lower_cholesky, 2)
positive_definite = _Rule("positive definite", _is_definite, 2)
positive_semidefinite = _Rule("positive semidefinite", _is_semidefinite, 2)
