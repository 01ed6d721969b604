"""The class of every module in a dialect: it finds declared names, loads submodules on use, and explains the rest."""

from __future__ import annotations

import importlib
import os
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from pangrad.dialects.names import PREFIX, is_framework, unsupported_message


@dataclass
class Declared:
    """What was declared for one module path, whether or not it has a file."""

    source: str | None = None  # a module that answers for this one
    values: dict[str, Any] = field(default_factory=dict)
    lazy: dict[str, str] = field(default_factory=dict)  # a name, and the module that holds it
    children: set[str] = field(default_factory=set)

    def names(self) -> set[str]:
        return {*self.values, *self.lazy, *self.children}


DECLARED: defaultdict[str, Declared] = defaultdict(Declared)  # by full module name


class DialectModule(ModuleType):
    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__(spec.name)
        # Even a plain module gets a __path__: only then does Python ask the finders for names below it.
        self.__path__ = spec.submodule_search_locations or []

    def __getattr__(self, name: str) -> Any:
        declared = DECLARED[self.__name__]
        if name in declared.values:
            value = declared.values[name]
        elif name in declared.lazy:
            value = getattr(importlib.import_module(declared.lazy[name]), name)
        elif name == "__all__" and (declared.source or declared.values or declared.lazy):
            return supported_names(self)  # so that `import *` sees names that aren't loaded yet
        elif name.startswith("__"):
            raise AttributeError(f"module {public_name(self)!r} has no attribute {name!r}")
        elif name in declared.children or name in _submodule_files(tuple(self.__path__)):
            return importlib.import_module(f"{self.__name__}.{name}")
        elif declared.source and hasattr(source := importlib.import_module(declared.source), name):
            return getattr(source, name)
        else:
            # Giving `name` keeps Python from adding a second suggestion.
            raise AttributeError(unsupported_message(public_name(self), name, supported_names(self)), name=name)
        vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a submodule binds it in its parent, which must not hide a function of the same name.
        if isinstance(value, DialectModule) and value is sys.modules.get(f"{self.__name__}.{name}"):
            declared = DECLARED[self.__name__]
            held = vars(self).get(name, value)
            if name in declared.values or name in declared.lazy or not isinstance(held, ModuleType):
                return
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *supported_names(self)})


def public_name(module: ModuleType) -> str:
    return module.__name__.removeprefix(PREFIX)


def supported_names(module: ModuleType) -> list[str]:
    """A module's declared names and its `__all__`; without one, its submodules and the public names that are ours."""
    declared = DECLARED[module.__name__]
    names = declared.names()
    if "__all__" in vars(module):
        names.update(module.__all__)
    else:
        names.update(name for name, value in vars(module).items() if _is_ours(value))
        names.update(_submodule_files(tuple(getattr(module, "__path__", ()))))
    if declared.source:
        names.update(supported_names(importlib.import_module(declared.source)))
    return sorted(name for name in names if not name.startswith("_"))


def _is_ours(value: Any) -> bool:
    """False for what a module imported for its own use, such as `np` or `Any`."""
    if isinstance(value, ModuleType):
        return isinstance(value, DialectModule)
    home = getattr(value, "__module__", None)
    if not isinstance(home, str):
        return True
    return home != PREFIX + "declare" and (home.startswith("pangrad.") or is_framework(home))


@cache
def _submodule_files(folders: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        entry.removesuffix(".py")
        for folder in folders
        for entry in os.listdir(folder)
        if entry.endswith(".py") or os.path.isfile(os.path.join(folder, entry, "__init__.py"))
    )
