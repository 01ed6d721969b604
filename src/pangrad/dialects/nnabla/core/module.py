"""Models as objects, each with a parameter scope of its own."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from pangrad.dialects.nnabla import parameter
from pangrad.dialects.nnabla._hosting import ModuleHost
from pangrad.dialects.nnabla._variable import Variable
from pangrad.formats.files import File

__all__ = ["Module"]

P = ParamSpec("P")
T = TypeVar("T")


def _in_own_scope(method: Callable[Concatenate[Module, P], T]) -> Callable[Concatenate[Module, P], T]:
    def scoped(self: Module, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with parameter.parameter_scope("", self.parameter_scope):
            return method(self, *args, **kwargs)

    functools.update_wrapper(scoped, method)
    return scoped


class Module:
    """Define `call`. A subclass's methods run in the module's scope, and a submodule's parameters begin `@name/`."""

    parameter_scope: OrderedDict[str, Any]
    training = True

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if isinstance(method, FunctionType) and name != "__new__":
                setattr(cls, name, _in_own_scope(method))

    def __new__(cls, *_arguments: object, **_options: object) -> Self:
        module = super().__new__(cls)  # subclasses needn't call __init__
        module.parameter_scope = OrderedDict()
        return module

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "training":
            for module in self.submodules.values():
                module.training = value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.call(*args, **kwargs)

    def __repr__(self) -> str:
        return type(self).__name__

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a call method.")

    @property
    def submodules(self) -> OrderedDict[str, Module]:
        return OrderedDict((name, value) for name, value in vars(self).items() if isinstance(value, Module))

    def get_parameters(self, recursive: bool = True, grad_only: bool = False) -> OrderedDict[str, Variable]:
        """A parameter that several modules share is listed once."""
        first_names: dict[Variable, str] = {}
        for name, param in self._named_parameters(recursive, grad_only):
            first_names.setdefault(param, name)
        return OrderedDict((name, param) for param, name in first_names.items())

    def set_parameter(self, key: str, param: Variable, raise_if_missing: bool = False) -> None:
        child, _, rest = key[1:].partition("/")
        if not key.startswith("@"):
            with parameter.parameter_scope("", self.parameter_scope):
                parameter.set_parameter(key, param)
        elif child in self.submodules:
            self.submodules[child].set_parameter(rest, param, raise_if_missing)
        elif raise_if_missing:
            raise ValueError(f"{self!r} has no submodule {child!r} for the parameter {key}.")

    def set_parameters(self, params: Mapping[str, Variable], raise_if_missing: bool = False) -> None:
        for key, param in params.items():
            self.set_parameter(key, param, raise_if_missing)

    def save_parameters(self, path: File, extension: str = ".h5") -> None:
        parameter.save_parameters(path, self.get_parameters(), extension)

    def load_parameters(self, path: File, extension: str = ".h5", raise_if_missing: bool = True) -> None:
        """Existing parameters are written in place, so that graphs which are built already see the values."""
        with parameter.parameter_scope("", OrderedDict()):
            for name, param in self.get_parameters().items():
                parameter.set_parameter(name, param)
            parameter.load_parameters(path, extension=extension)
            loaded = parameter.get_parameters(grad_only=False)
        self.set_parameters(loaded, raise_if_missing)

    def zero_grad(self) -> None:
        for param in self.get_parameters().values():
            param.grad.zero()

    def _host(self) -> ModuleHost:
        """What `pangrad.nn.as_module` gives for this model."""
        from pangrad.dialects.nnabla._hosting import ModuleHost

        return ModuleHost(self)

    def _named_parameters(self, recursive: bool, grad_only: bool) -> Iterator[tuple[str, Variable]]:
        for child, module in self.submodules.items() if recursive else ():
            yield from ((f"@{child}/{name}", param) for name, param in module._named_parameters(True, grad_only))
        with parameter.parameter_scope("", self.parameter_scope):
            own = parameter.get_parameters(grad_only=grad_only)
        yield from own.items()
