"""Remembering how a function's results follow from sizes, so that other sizes needn't go through it again.

The function is given `Unknown`s. They act as their values do, and write down each step of arithmetic. Where Python
looks at one, to branch or to count, the step becomes a guard. The steps then hold for all sizes that pass the guards.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Hashable, Sequence
from types import FunctionType
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from pangrad.core.locks import cached_attribute

P = ParamSpec("P")
T = TypeVar("T")
_NUMBERS = (int, float, bool)
_SYMBOLS: dict[object, str] = {
    operator.add: "+", operator.sub: "-", operator.mul: "*", operator.floordiv: "//", operator.truediv: "/",
    operator.mod: "%", operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.le: "<=", operator.gt: ">",
    operator.ge: ">=",
}  # fmt: skip
_WORTH_COMPILING = 40  # follows
_salts = itertools.count()


class _Step(NamedTuple):
    place: int
    function: Callable[..., Any]
    operands: tuple[int, ...]
    guards: bool


class Route(Generic[T]):
    """One way through the function. `values` holds the sizes, and then each constant and step as it first came out."""

    def __init__(self, sizes: Sequence[int], least: int) -> None:
        self.values: list[Any] = list(sizes)
        self._size_count, self._follows = len(sizes), 0
        self.steps: list[_Step] = []
        self.forks: dict[tuple[int, Hashable], Route[T]] = {}  # by the guard that fails, and what it finds instead
        self.outcome: T  # set by whoever calls the function, in terms of places in `values`
        # So that the function's own caches never mistake an unknown for a number, or for another route's.
        self.salt = next(_salts)
        self.known: dict[object, Any] = {}
        self.sizes = [Unknown(self, place, size, least) for place, size in enumerate(sizes)]

    def place_of(self, x: Any) -> int:
        if type(x) is Unknown:
            return x.place
        place = self.known.get((type(x), x))
        if place is None:
            place = self.known[type(x), x] = len(self.values)
            self.values.append(x)
        return place

    def step(self, function: Callable[..., Any], operands: Sequence[Any], least: float | None = None) -> Any:
        """An unknown that is at least `least`. Without that, a plain value, which is guarded."""
        places = tuple(map(self.place_of, operands))
        key = (function, places, least is None)
        if key not in self.known:
            place, value = len(self.values), function(*[self.values[each] for each in places])
            self.values.append(value)
            self.steps.append(_Step(place, function, places, least is None))
            self.known[key] = value if least is None else Unknown(self, place, value, least)
        return self.known[key]

    def close(self, outcome: T) -> None:
        self.outcome = outcome
        del self.known, self.sizes

    def follow(self, sizes: list[int]) -> tuple[Route[T], list[Any] | None, tuple[int, Hashable]]:
        """The route that these sizes take, and its values for them. If none is known, the last one and its fork."""
        self._follows += 1
        found = self._compiled(*sizes) if self._follows > _WORTH_COMPILING else self._replayed(sizes)
        if type(found) is list:
            return self, found, (0, None)
        other = self.forks.get(found)
        return (self, None, found) if other is None else other.follow(sizes)

    def _replayed(self, sizes: list[int]) -> Any:
        """All values, or the fork at which a guard fails."""
        values = sizes + self.values[len(sizes) :]
        for place, function, operands, guards in self.steps:
            if len(operands) == 2:
                found = function(values[operands[0]], values[operands[1]])
            else:
                found = function(*[values[each] for each in operands])
            if guards and found != values[place]:
                return place, found
            values[place] = found
        return values

    @cached_attribute
    def _compiled(self) -> Callable[..., Any]:
        """`_replayed` as straight code, which is four times as fast."""
        names = [f"v{place}" for place in range(len(self.values))]
        scope: dict[str, Any] = dict(zip(names, self.values, strict=True))  # for the constants, and what guards expect
        lines = [f"def replay({', '.join(names[: self._size_count])}):"]
        for place, function, places, guards in self.steps:
            scope[f"f{place}"], operands = function, [names[each] for each in places]
            value = _SYMBOLS[function].join(operands) if function in _SYMBOLS else f"f{place}({', '.join(operands)})"
            if guards:
                lines.append(f"if (found := {value}) != v{place}: return {place}, found")
            else:
                lines.append(f"v{place} = {value}")
        exec("\n ".join([*lines, f"return [{', '.join(names)}]"]), scope)
        return scope.pop("replay")


def _least(x: Unknown | float) -> float:
    return x.least if type(x) is Unknown else x  # type: ignore[return-value]


def _arithmetic(
    function: Callable[[Any, Any], Any], bound: Callable[[Any, Any], float], neutral: int | None = None
) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """An operator and its reflection. `bound` gives the least result, if no operand is negative."""

    def step(route: Route[Any], a: Any, b: Any) -> Any:
        return route.step(function, (a, b), bound(a, b) if _least(a) >= 0 <= _least(b) else -math.inf)

    def forward(self: Unknown, other: Any) -> Any:
        if type(other) is int and other == neutral:
            return self
        return step(self.route, self, other) if type(other) in (Unknown, *_NUMBERS) else NotImplemented

    def reflected(self: Unknown, other: Any) -> Any:
        if function in (operator.add, operator.mul):
            return forward(self, other)
        return step(self.route, other, self) if type(other) in _NUMBERS else NotImplemented

    return forward, reflected


def _comparison(function: Callable[[Any, Any], bool], settled: Callable[[float, float], bool]) -> Callable[..., Any]:
    """No guard is needed for a number that the least value has `settled` the matter with."""

    def compare(self: Unknown, other: Any) -> Any:
        if other is self:
            return function(0, 0)
        if type(other) in _NUMBERS and settled(self.least, other):
            return function(self.value, other)
        return self.route.step(function, (self, other)) if type(other) in (Unknown, *_NUMBERS) else NotImplemented

    return compare


class Unknown:
    """A number that depends on the sizes, and is known to be at least `least`."""

    __slots__ = ("route", "place", "value", "least")

    def __init__(self, route: Route[Any], place: int, value: float, least: float) -> None:
        self.route, self.place, self.value, self.least = route, place, value, least

    __add__, __radd__ = _arithmetic(operator.add, lambda a, b: _least(a) + _least(b), 0)
    __mul__, __rmul__ = _arithmetic(operator.mul, lambda a, b: _least(a) * _least(b), 1)
    __sub__, __rsub__ = _arithmetic(operator.sub, lambda a, b: -math.inf if type(b) is Unknown else a.least - b, 0)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv, lambda a, b: 0, 1)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv, lambda a, b: 0)
    __mod__, __rmod__ = _arithmetic(operator.mod, lambda a, b: 0)
    __eq__, __ne__ = _comparison(operator.eq, operator.gt), _comparison(operator.ne, operator.gt)
    __gt__, __le__ = _comparison(operator.gt, operator.gt), _comparison(operator.le, operator.gt)
    __ge__, __lt__ = _comparison(operator.ge, operator.ge), _comparison(operator.lt, operator.ge)

    def __neg__(self) -> Unknown:
        return self.route.step(operator.neg, (self,), -math.inf)

    def __abs__(self) -> Unknown:
        return self if self >= 0 else -self

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        return self.route.step(operator.index, (self,))

    def __int__(self) -> int:
        return self.route.step(int, (self,))

    def __float__(self) -> float:
        return self.route.step(float, (self,))

    def __hash__(self) -> int:
        return hash((self.route.salt, self.value))


def _as_one_step(plain: Callable[P, T], least: float | None) -> Callable[P, T]:
    # The ops of one step ask about the same few sizes.
    function: Any = functools.lru_cache(256, typed=True)(plain) if isinstance(plain, FunctionType) else plain

    @functools.wraps(plain)
    def step(*operands: Any) -> Any:
        for x in operands:
            if type(x) is Unknown:
                return x.route.step(function, operands, least)
        return function(*operands)

    return step  # type: ignore[return-value]


def decision(function: Callable[P, T]) -> Callable[P, T]:
    """For a pure function of sizes that has few outcomes: only the outcome is guarded, not the way to it."""
    return _as_one_step(function, None)


def quantity(function: Callable[P, T]) -> Callable[P, T]:
    """For a pure function of sizes that gives a number, never negative, to be passed on: nothing is guarded."""
    return _as_one_step(function, 0)


smaller, larger, at_least = quantity(min), quantity(max), quantity(operator.ge)
