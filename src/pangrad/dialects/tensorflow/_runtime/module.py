"""tf.Module: an object whose variables and submodules are found among its attributes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from pangrad.dialects.tensorflow._framework.graph import converted, name_scope
from pangrad.dialects.tensorflow._runtime.variables import Variable, resume_restorations, waiting_restorations

if TYPE_CHECKING:
    from pangrad.nn.hosting import Host

M = TypeVar("M", bound="Module")
P = ParamSpec("P")
R = TypeVar("R")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=lambda key: (type(key).__name__, key))]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


class Module:
    """The base of models and layers: it finds the variables and modules among its attributes, however nested."""

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not name.isidentifier():
            raise ValueError(f"{name!r} is not a valid module name. Module names must be valid Python identifiers.")
        self._name = name or snake_case(type(self).__name__)
        with name_scope(self._name) as scope:
            self._scope_name = scope

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if waiting_restorations and "_restoration" in vars(self) and isinstance(value, Variable | Module):
            resume_restorations()

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> name_scope:
        return name_scope(self._scope_name)

    def _host(self) -> Host:
        """What `pangrad.nn.as_module` gives for this model."""
        from pangrad.dialects.tensorflow._runtime.hosting import ModuleHost

        return ModuleHost(self)

    def _members(self, seen: set[int]) -> Iterator[Variable | Module]:
        """Its own variables and modules in the order of their attributes' names, then those of each module."""
        modules = []
        for _, value in sorted(vars(self).items()):
            for leaf in _leaves(value):
                if isinstance(leaf, Variable | Module) and id(leaf) not in seen:
                    seen.add(id(leaf))
                    modules += [leaf] if isinstance(leaf, Module) else []
                    yield leaf
        for module in modules:
            yield from module._members(seen)

    @property
    def variables(self) -> Sequence[Variable]:
        return tuple(x for x in self._members({id(self)}) if isinstance(x, Variable))

    @property
    def trainable_variables(self) -> Sequence[Variable]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def non_trainable_variables(self) -> Sequence[Variable]:
        return tuple(variable for variable in self.variables if not variable.trainable)

    @property
    def submodules(self) -> Sequence[Module]:
        return tuple(x for x in self._members({id(self)}) if isinstance(x, Module))

    @classmethod
    def with_name_scope(cls, method: Callable[Concatenate[M, P], R]) -> Callable[Concatenate[M, P], R]:
        @functools.wraps(method)
        def scoped(self: M, /, *args: P.args, **kwargs: P.kwargs) -> R:
            with self.name_scope:
                return converted(method)(self, *args, **kwargs)

        return scoped
