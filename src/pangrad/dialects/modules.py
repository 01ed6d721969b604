"""The class of every module in a dialect: it finds declared names, loads submodules on use, and explains the rest."""

from __future__ import annotations

import ast
import importlib
import os
import re
import sys
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from pangrad.dialects.names import PREFIX, is_framework, unsupported_message
from pangrad.dialects.placeholders import Placeholder, placeholder

_MOST_MISSES = 256
_WAITING_IMPORTS = re.compile(r"^if ON_FIRST_USE:.*\n((?:(?: .*)?\n)+)", re.MULTILINE)


@dataclass
class Declared:
    """What was declared for one module path, whether or not it has a file."""

    source: str | None = None  # a module that answers for this one
    values: dict[str, object] = field(default_factory=dict)
    lazy: dict[str, tuple[str, str]] = field(default_factory=dict)  # a name, the module that holds it, its name there
    read: bool = False  # whether `lazy` has been filled from the source
    children: set[str] = field(default_factory=set)
    placeholders: dict[str, bool] = field(default_factory=dict)  # a name that isn't supported, and if it is buildable
    placeholder_paths: set[str] = field(default_factory=set)  # children that were declared for those alone
    misses: dict[str, str] = field(default_factory=dict)  # the message for a name that was asked for in vain

    def names(self) -> set[str]:
        return {*self.values, *self.lazy, *self.children}

    def has_child(self, name: str) -> bool:
        return name in self.children or name in self.placeholder_paths


DECLARED: defaultdict[str, Declared] = defaultdict(Declared)  # by full module name


class DialectModule(ModuleType):
    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__(spec.name)
        # Even a plain module gets a __path__: only then does Python ask the finders for names below it.
        self.__path__ = spec.submodule_search_locations or []

    def __getattr__(self, name: str) -> Any:
        declared = _declared(self)
        if name in declared.values:
            value = declared.values[name]
        elif name in declared.lazy:
            source_name, held = declared.lazy[name]
            if source_name == self.__name__:
                value = importlib.import_module(f"{source_name}.{held}")
            else:
                value = getattr(importlib.import_module(source_name), held)
        elif name == "__all__" and (declared.source or declared.values or declared.lazy):
            return supported_names(self)  # so that `import *` sees names that aren't loaded yet
        elif name.startswith("__"):
            raise AttributeError(f"module {public_name(self)!r} has no attribute {name!r}")
        elif declared.has_child(name) or name in _submodule_files(tuple(self.__path__)):
            return importlib.import_module(f"{self.__name__}.{name}")
        elif declared.source and hasattr(source := importlib.import_module(declared.source), name):
            return getattr(source, name)
        elif name in declared.placeholders:
            value = placeholder(public_name(self), name, declared.placeholders[name])
        else:
            # Giving `name` keeps Python from adding a second suggestion.
            raise AttributeError(message_for_miss(self, name), name=name)
        vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: object) -> None:
        # Importing a submodule binds it in its parent, which must not hide a function of the same name.
        if isinstance(value, DialectModule) and value is sys.modules.get(f"{self.__name__}.{name}"):
            declared, held = _declared(self), vars(self).get(name, value)
            waits = declared.lazy.get(name, (self.__name__, name)) != (self.__name__, name)
            if name in declared.values or waits or not isinstance(held, ModuleType):
                return
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        """Without what the module imported for its own use."""
        return sorted({*(name for name in vars(self) if name.startswith("_")), *supported_names(self)})


def _declared(module: ModuleType) -> Declared:
    """With the imports that stand under `if ON_FIRST_USE:` in the module's source."""
    declared = DECLARED[module.__name__]
    if not declared.read and "ON_FIRST_USE" in vars(module):
        source = Path(vars(module)["__file__"]).read_text(encoding="utf-8")
        for block in _WAITING_IMPORTS.findall(source):
            for line in ast.parse(textwrap.dedent(block)).body:
                assert isinstance(line, ast.ImportFrom) and line.module and not line.level, "only `from a.b import c`"
                declared.lazy |= {name.asname or name.name: (line.module, name.name) for name in line.names}
        declared.read = True
    return declared


def public_name(module: ModuleType) -> str:
    return module.__name__.removeprefix(PREFIX)


def message_for_miss(module: ModuleType, name: str) -> str:
    """Remembered, since a suggestion takes a millisecond to find and libraries probe for names while they run."""
    misses = DECLARED[module.__name__].misses
    if name not in misses:
        if len(misses) >= _MOST_MISSES:
            misses.clear()
        misses[name] = unsupported_message(public_name(module), name, supported_names(module))
    return misses[name]


def supported_names(module: ModuleType) -> list[str]:
    """A module's declared names and its `__all__`; without one, its submodules and the public names that are ours."""
    declared = _declared(module)
    names = declared.names()
    if "__all__" in vars(module):
        names.update(module.__all__)
    else:
        names.update(name for name, value in vars(module).items() if _is_ours(value))
        names.update(_submodule_files(tuple(getattr(module, "__path__", ()))))
    if declared.source:
        names.update(supported_names(importlib.import_module(declared.source)))
    return sorted(name for name in names if not name.startswith("_") and name != "ON_FIRST_USE")


def _is_ours(value: object) -> bool:
    """False for what a module imported for its own use, such as `np` or `Any`."""
    if isinstance(value, ModuleType):
        parent, _, child = value.__name__.rpartition(".")
        return isinstance(value, DialectModule) and child not in DECLARED[parent].placeholder_paths
    if isinstance(value, Placeholder):
        return False
    home = getattr(value, "__module__", None)
    if not isinstance(home, str):
        return True
    return not home.startswith(PREFIX + "kit") and (home.startswith("pangrad.") or is_framework(home))


@cache
def _submodule_files(folders: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        entry.removesuffix(".py")
        for folder in folders
        for entry in os.listdir(folder)
        if entry.endswith(".py") or os.path.isfile(os.path.join(folder, entry, "__init__.py"))
    )
