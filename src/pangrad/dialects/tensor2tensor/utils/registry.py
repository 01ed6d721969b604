"""Problems, models and sets of hyperparameters, under the snake_case of their names."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.train import registry as native

if TYPE_CHECKING:
    from pangrad.dialects.tensor2tensor.data_generators.problem import Problem

__all__ = [
    "default_name", "hparams", "list_hparams", "list_models", "list_problems", "model", "problem", "register_hparams",
    "register_model", "register_problem",
]  # fmt: skip

_PACKAGE = __name__.removesuffix(".utils.registry")


@public
def default_name(class_or_fn: Callable[..., object]) -> str:
    """The snake_case of a class's or a function's name."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z0-9])(?=[A-Z])", "_", class_or_fn.__name__).lower()


class _Registry(native.Registry):
    def register(self, name: str | Callable[..., Any] | None = None) -> Any:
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


@public
def register_problem(name: str | Callable[..., Any] | None = None) -> Any:
    """A decorator that registers a class of problems, under the given name or the snake_case of its own."""
    return _PROBLEMS.register(name)


@public
def register_model(name: str | Callable[..., Any] | None = None) -> Any:
    """A decorator that registers a class of models, under the given name or the snake_case of its own."""
    return _MODELS.register(name)


@public
def register_hparams(name: str | Callable[..., Any] | None = None) -> Any:
    """A decorator that registers a function that gives HParams, under the given name or the snake_case of its own."""
    return _HPARAMS.register(name)


@public
def list_problems() -> list[str]:
    """The names of all problems."""
    return _PROBLEMS.names()


@public
def list_models() -> list[str]:
    """The names of all models."""
    return _MODELS.names()


@public
def list_hparams(prefix: str | None = None) -> list[str]:
    """The names of the sets of hyperparameters, or of those with this prefix."""
    return [name for name in _HPARAMS.names() if name.startswith(prefix or "")]


@public
def problem(problem_name: str, **kwargs: Any) -> Problem:
    """A new instance of the problem of this name."""
    return _PROBLEMS[problem_name](**kwargs)


@public
def model(name: str) -> Any:
    """The class of the model of this name."""
    return _MODELS[name]


@public
def hparams(name: str) -> HParams:
    """A new set of the hyperparameters of this name."""
    made = _HPARAMS[name]()
    if made is None:
        raise TypeError(f"The function registered as {name!r} returned None. Make it return its HParams.")
    return made
