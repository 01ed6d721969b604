"""Checks and small translations of arguments, and the gathering of a package's names."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from pangrad.core.errors import UnsupportedError

REQUIRED = inspect.Parameter.empty


def defined_in(*modules: ModuleType) -> dict[str, Any]:
    """The functions and classes that the modules define and don't list as `INTERNAL`, and their `TABLE`s."""
    found: dict[str, Any] = {}
    for module in modules:
        found |= getattr(module, "TABLE", {})
        for name, value in vars(module).items():
            public = not name.startswith("_") and name not in getattr(module, "INTERNAL", ())
            if public and getattr(value, "__module__", None) == module.__name__:
                found[name] = value
    return found


def choice(owner: str, name: str, value: Any, allowed: Sequence[Any]) -> Any:
    if value not in allowed:
        raise ValueError(f"For '{owner}', '{name}' must be one of {list(allowed)}, but got {value!r}.")
    return value


def refuse(owner: str, **given: Any) -> None:
    """Raise for the first of these options that is turned on."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise UnsupportedError(f"pangrad doesn't support {owner}'s option {name!r}.")


def sizes(given: Any) -> tuple[int, ...]:
    """A shape or axes, given as a number, a sequence or a tensor, or as `*args` that hold one of those."""
    if hasattr(given, "tolist"):
        given = given.tolist()
    if not isinstance(given, Sequence):
        return (int(given),)
    return sizes(given[0]) if len(given) == 1 else tuple(map(int, given))


def axes(axis: Any) -> tuple[int, ...] | None:
    """The axes of a reduction, where none at all means every one."""
    return None if axis is None else sizes(axis) or None


def per_axis(value: Any, rank: int) -> tuple[int, ...]:
    """A size for each spatial axis. Primitives also take sizes for the batch and the channels, in front."""
    return tuple(value[-rank:]) if isinstance(value, Sequence) else (value,) * rank


def signature_of(defaults: dict[str, Any]) -> inspect.Signature:
    """For a class made from a table: its settings in order, each with a default or `REQUIRED`."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Signature([inspect.Parameter(name, kind, default=value) for name, value in defaults.items()])
