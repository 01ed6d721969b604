"""The values that parameters and samples may take."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Constraint:
    def __init__(self, description: str, check: Callable[[Any], Any]) -> None:
        self.description, self.check = description, check

    def __repr__(self) -> str:
        return self.description


def interval(low: Any, high: Any) -> Constraint:
    return Constraint("within its bounds", lambda x: (x >= low) & (x <= high))


def integer_interval(low: Any, high: Any) -> Constraint:
    return Constraint("an integer within its bounds", lambda x: (x % 1 == 0) & (x >= low) & (x <= high))


def multinomial(upper_bound: int) -> Constraint:
    return Constraint(
        f"counts of at most {upper_bound} in all", lambda x: (x >= 0).all(-1) & (x.sum(-1) <= upper_bound)
    )


real = real_vector = Constraint("a number, not NaN", lambda x: x == x)
positive = Constraint("positive", lambda x: x > 0)
nonnegative = Constraint("0 or more", lambda x: x >= 0)
unit_interval = Constraint("from 0 to 1", lambda x: (x >= 0) & (x <= 1))
boolean = Constraint("0 or 1", lambda x: (x == 0) | (x == 1))
one_hot = Constraint("a single 1 among zeros", lambda x: boolean.check(x).all(-1) & (x.sum(-1) == 1))
symmetric = Constraint("symmetric", lambda x: x.isclose(x.mT, atol=1e-6).flatten(-2).all(-1))
lower_cholesky = Constraint(
    "lower triangular, with a positive diagonal",
    lambda x: (x == x.tril()).flatten(-2).all(-1) & (x.diagonal(0, -2, -1) > 0).all(-1),
)
nonnegative_integer = Constraint("an integer from 0", lambda x: (x % 1 == 0) & (x >= 0))
simplex = Constraint("shares that add up to 1", lambda x: (x >= 0).all(-1) & ((x.sum(-1) - 1).abs() < 1e-6))
