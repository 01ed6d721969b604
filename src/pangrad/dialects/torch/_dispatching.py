"""Handing a call to the function modes that are active, and to its arguments' `__torch_function__`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

Function = Callable[..., Any]


class Mode(Protocol):
    def __torch_function__(
        self,
        func: Function,
        types: Sequence[type],
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object: ...


class Overrides:
    """Nothing looks for an override until a mode has been entered, or a subclass that has one has been defined."""

    in_use = False


class _Handling(threading.local):
    modes: tuple[Mode, ...] = ()  # the innermost last
    subclasses = True  # off while a subclass's handler makes the plain call
    anything = True
    passes_next = False  # whether the next `has_torch_function` says no, as a handler has asked


handling = _Handling()
HANDLED_BY_NOBODY = object()
# The usual arguments, which are known to have no handler and to hold nothing that has one.
PLAIN_CLASSES: set[type] = {int, float, bool, str, slice, type(None), type(...)}


class _Disabled:
    """As a class's `__torch_function__`, this makes its instances plain tensors. Unlike a function, it isn't bound."""

    def __call__(
        self, func: Function, _types: Sequence[type], args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:  # fmt: skip
        return without_subclasses(func, args, kwargs or {})


disabled_handler: Any = _Disabled()


def without_subclasses(func: Function, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
    before = handling.subclasses
    try:
        handling.subclasses = False
        return func(*args, **kwargs)
    finally:
        handling.subclasses = before


def overriding(values: Iterable[object]) -> list[Any]:
    """One value of each class that has a handler, subclasses before their bases and else from left to right."""
    found: list[Any] = []
    for value in _with_items(values) if handling.subclasses and handling.anything else ():
        cls = type(value)
        if has_handler(cls) and not any(type(other) is cls for other in found):
            bases = (place for place, other in enumerate(found) if isinstance(value, type(other)))
            found.insert(next(bases, len(found)), value)
    return found


def _with_items(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        yield from value if isinstance(value, list | tuple) else (value,)


def has_handler(cls: type) -> bool:
    """The plain tensor class has a handler only for its subclasses to inherit, and says so by `_is_plain`."""
    return "_is_plain" not in vars(cls) and getattr(cls, "__torch_function__", disabled_handler) is not disabled_handler


def handled(func: Function, relevant: Sequence[object], args: Sequence[object], kwargs: Mapping[str, object]) -> object:
    """What an override gives for this call of a public function, or HANDLED_BY_NOBODY if there is none."""
    if not handling.modes and PLAIN_CLASSES.issuperset(map(type, relevant)):
        return HANDLED_BY_NOBODY
    modes, values = handling.modes if handling.anything else (), overriding(relevant)
    if not modes and not values:
        return HANDLED_BY_NOBODY
    types = tuple(map(type, values))
    if modes:
        try:
            handling.modes = modes[:-1]  # so that the mode's own calls go to those around it
            result = modes[-1].__torch_function__(func, types, args, kwargs)
        finally:
            handling.modes = modes
        if result is not NotImplemented:
            return result
    for value in values:
        if (result := value.__torch_function__(func, types, args, kwargs)) is not NotImplemented:
            return result
    tried = [type(each).__name__ for each in (*modes[-1:], *values)]
    raise TypeError(f"No implementation of {func.__qualname__} was found in any of {tried}.")
