"""One declaration gives an operation its function, its method and its in-place method."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import declaring
from pangrad.dialects.paddle._tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])
FUNCTIONS: dict[str, Any] = {}  # what `paddle` itself offers
_SYNONYMS = {"dim": "axis", "input": "x", "tensors": "x", "other": "y", "size": "shape"}


def nameable(body: F) -> F:
    """`body`, also taking Paddle 3's other words for its arguments, and the `name` that only static graphs use."""
    plain = inspect.unwrap(body).__code__.co_varnames
    synonyms = {word: meant for word, meant in _SYNONYMS.items() if meant in plain and word not in plain}

    @functools.wraps(body)
    def function(*args: Any, name: str | None = None, **kwargs: Any) -> Any:
        if kwargs and not synonyms.keys().isdisjoint(kwargs):
            kwargs = {synonyms.get(key, key): value for key, value in kwargs.items()}
        return body(*args, **kwargs)

    return function  # type: ignore[return-value]


def in_place(body: Callable[..., Any]) -> Callable[..., Any]:
    def method(x: Tensor, *args: Any, name: str | None = None, **kwargs: Any) -> Any:
        return ops.inplace(body, x, *args, **kwargs)

    return method


def declare(names: str, body: Callable[..., Any], *, method: bool = True, inplace: bool = False) -> None:
    """Offer `body` under each of the names, which spaces separate."""
    for name in names.split():
        function = FUNCTIONS[name] = nameable(body)
        function.__name__ = function.__qualname__ = name
        if method:
            setattr(Tensor, name, function)
        if inplace:
            declare(f"{name}_", in_place(body))


def operation(aliases: str = "", **forms: bool) -> Callable[[F], F]:
    return declaring(declare, aliases, **forms)


method = operation()
function = operation(method=False)


def integers(values: Any) -> tuple[int, ...]:
    """Sizes or axes: one, or several, as numbers or tensors."""
    if isinstance(values, BaseTensor | np.ndarray):
        return tuple(map(int, np.asarray(values).flat))
    return tuple(map(int, values)) if hasattr(values, "__iter__") else (int(values),)


def axes_of(axis: Any) -> Any:
    """The axes to reduce. An empty list, like None, means all."""
    return axis if axis is None or type(axis) is int else integers(axis) or None


def number(value: Any) -> Any:
    return ops.item(value) if isinstance(value, BaseTensor) else value
