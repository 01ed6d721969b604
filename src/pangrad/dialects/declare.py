"""The older ways to declare names, for the dialects that have yet to move to `kit`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from pangrad.dialects.kit import gpu_if_any, paths, publish, stand_in_for, unsupported_attribute, warn_runs_on_cpu
from pangrad.dialects.kit.import_paths import _absolute
from pangrad.dialects.modules import DECLARED

__all__ = [
    "declaring",
    "gpu_if_any",
    "lazy",
    "paths",
    "publish",
    "stand_in_for",
    "unsupported_attribute",
    "warn_runs_on_cpu",
]

F = TypeVar("F", bound=Callable[..., Any])


def lazy(module: str, names: Mapping[str, Iterable[str]]) -> None:
    """Give `module` names that other modules hold, each imported when one of its names is first used."""
    for source, held in names.items():
        DECLARED[module].lazy.update({name: (_absolute(source, module), name) for name in held})


def declaring(declare: Callable[..., None], aliases: str = "", **forms: bool) -> Callable[[F], F]:
    """A decorator that calls `declare(names, body, **forms)` with the function's own name and the aliases.

    Underscores before the function's name are dropped, so that `_sum` declares `sum` and hides no builtin.
    """

    def decorate(body: F) -> F:
        declare(f"{body.__name__.lstrip('_')} {aliases}", body, **forms)
        return body

    return decorate
