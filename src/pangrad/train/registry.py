"""Problems, models and hyperparameter sets by name."""

from __future__ import annotations

import difflib
import importlib
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from pangrad.core.errors import PangradError

Factory = Callable[..., Any]


class SettingError(PangradError, ValueError):
    """A name or a value that no run can be made with."""


def suggest(name: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    close = difflib.get_close_matches(name.lower(), choices, 1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(choices)}."


class Registry:
    """Functions by name. pangrad's own are in the module `builtins`, which is imported on first use."""

    def __init__(self, kind: str, builtins: str) -> None:
        self.kind, self._builtins = kind, builtins
        self._factories: dict[str, Factory] = {}

    def register(self, name: str | Factory | None = None) -> Any:
        """A decorator, used bare or with a name to take in place of the function's own."""
        if callable(name):
            return self.register()(name)

        def add(factory: Factory) -> Factory:
            key = name or factory.__name__
            taken = self._all().get(key)
            if taken is not None and taken.__module__ != factory.__module__:  # a notebook's cell may run twice
                raise SettingError(f"The {self.kind} {key!r} is already registered, by {taken.__module__}. Rename it.")
            self._factories[key] = factory
            return factory

        return add

    def __getitem__(self, name: str) -> Factory:
        self.require(name)
        return self._factories[name]

    def require(self, name: str) -> None:
        if name not in self._all():
            raise SettingError(
                f"There is no {self.kind} {name!r}. {suggest(name, self._factories)} "
                "If it is your own, load its module with --import."
            )

    def summaries(self) -> dict[str, str]:
        """Each name, with the first line of its docstring."""
        return {name: (inspect.getdoc(self[name]) or "").partition("\n")[0] for name in sorted(self._all())}

    def _all(self) -> dict[str, Factory]:
        importlib.import_module(self._builtins)
        return self._factories


PROBLEMS = Registry("problem", "pangrad.train.problems")
MODELS = Registry("model", "pangrad.train.models")
HPARAMS = Registry("hyperparameter set", "pangrad.train.hparams")

register_problem = PROBLEMS.register
register_model = MODELS.register
register_hparams = HPARAMS.register
