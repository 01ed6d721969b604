"""Problems, models and sets of hyperparameters, under the snake_case of their names."""

from __future__ import annotations

import re
from typing import Any

from pangrad.train import registry as native

__all__ = [
    "default_name", "hparams", "list_hparams", "list_models", "list_problems", "model", "problem", "register_hparams",
    "register_model", "register_problem",
]  # fmt: skip

_PACKAGE = __name__.removesuffix(".utils.registry")


def default_name(class_or_fn: Any) -> str:
    return re.sub(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z0-9])(?=[A-Z])", "_", class_or_fn.__name__).lower()


class _Registry(native.Registry):
    def register(self, name: Any = None) -> Any:
        def add(factory: Any) -> Any:
            key = name if isinstance(name, str) else default_name(factory)
            try:
                native.Registry.register(self, key)(factory)
            except native.SettingError as error:
                raise KeyError(str(error)) from None
            if isinstance(factory, type):
                setattr(factory, "name" if self.kind == "problem" else "REGISTERED_NAME", key)
            return factory

        return add(name) if callable(name) else add

    def require(self, name: str) -> None:
        if name not in self._all():
            raise KeyError(f"{name} never registered as a {self.kind}. {native.suggest(name, self._all())}")

    def names(self) -> list[str]:
        return sorted(self._all())


# pangrad's own problems and models are called in another way, so these have tables of their own.
_PROBLEMS = _Registry("problem", f"{_PACKAGE}.data_generators.all_problems")
_MODELS = _Registry("model", f"{_PACKAGE}.models")
_HPARAMS = _Registry("set of hyperparameters", f"{_PACKAGE}.models")

register_problem, register_model, register_hparams = _PROBLEMS.register, _MODELS.register, _HPARAMS.register
list_problems, list_models = _PROBLEMS.names, _MODELS.names


def list_hparams(prefix: str | None = None) -> list[str]:
    return [name for name in _HPARAMS.names() if name.startswith(prefix or "")]


def problem(problem_name: str, **kwargs: Any) -> Any:
    return _PROBLEMS[problem_name](**kwargs)


def model(name: str) -> Any:
    return _MODELS[name]


def hparams(name: str) -> Any:
    made = _HPARAMS[name]()
    if made is None:
        raise TypeError(f"The function registered as {name!r} returned None. Make it return its HParams.")
    return made
