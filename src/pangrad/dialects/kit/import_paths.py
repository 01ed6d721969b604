"""The original's import paths that have no file of ours, declared at the top level of a module.

    paths(__name__, {
        "modules": ".",                       # torch.nn.modules has all that torch.nn has
        "modules.utils": {"_pair": pair},     # a small namespace
        "parallel.data_parallel": "._parallel",
    })
    publish("torch.nn.modules.linear", Linear, Identity)  # <class 'torch.nn.modules.linear.Linear'>

Module names in `paths` are absolute, or relative to the package that the declaring module is or is in.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib.util import resolve_name
from typing import Any

from pangrad.dialects.modules import DECLARED, Declared
from pangrad.dialects.names import PREFIX, is_framework, unsupported_message

# Imports under `if ON_FIRST_USE:` never run as written. A dialect's module reads them from its source when it lacks a
# name, while type checkers and grep take them for what they say.
ON_FIRST_USE: bool = False


def paths(module: str, targets: Mapping[str, str | Mapping[str, object]]) -> None:
    """Answer import paths below `module` that have no file, each with a module's name or a mapping of names to values.

    They work as attributes too, and the steps on the way come into being. A path given a module is that very module,
    unless more is declared in or below the path: then it is a namespace that passes other names on to the module.
    """
    for path, target in targets.items():
        declared = _declare_path(f"{module}.{path}")
        if isinstance(target, str):
            declared.source = _absolute(target, module)
        else:
            declared.values.update(target)


def properties(module: str, **attributes: property) -> None:
    """Give a module attributes that take effect when a program assigns to them."""
    owner = sys.modules[module]
    owner.__class__ = type(type(owner).__name__, (type(owner),), attributes)


def placeholders(root: str, names: Mapping[str, Iterable[str]], *, buildable: bool = False) -> None:
    """Declare names that only have to exist, by their paths below the public package `root`. None counts as supported.

    Each is a class that raises when it is called, unless it is `buildable`. A real definition of the name wins.
    """
    for path, listed in names.items():
        module = PREFIX + root
        for step in filter(None, path.split(".")):
            DECLARED[module].placeholder_paths.add(step)
            module += f".{step}"
        DECLARED[module].placeholders.update(dict.fromkeys(listed, buildable))


def publish(path: str, *definitions: Any) -> list[str]:
    """Make a dialect's classes or functions report the original's module `path`, in their repr and in pickles.

    The path becomes importable and holds them, so that pickle finds them again wherever dialects are installed. The
    result lists their public names, for the `__all__` of a file that offers nothing else.
    """
    declared = _declare_path(PREFIX + path)
    for definition in definitions:
        if not is_framework(definition.__module__.removeprefix(PREFIX)):
            raise TypeError(f"{definition!r} is shared by all dialects; publish a subclass of it instead.")
        definition.__module__ = path
        declared.values[definition.__name__] = definition
    return [definition.__name__ for definition in definitions if not definition.__name__.startswith("_")]


def unsupported_attribute(instance: object, name: str) -> AttributeError:
    """The error for a class's `__getattr__` to raise, such as a tensor's for a method that it lacks."""
    cls = type(instance)
    if name.startswith("_"):  # NumPy, copy and pickle probe for these all the time
        return AttributeError(f"{cls.__name__!r} object has no attribute {name!r}", name=name)
    return AttributeError(_lacking(cls, name), name=name)  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _lacking(cls: type, name: str) -> str:
    """Finding the nearest name takes a millisecond, and libraries probe for the same one at every step."""
    owner = f"{cls.__module__.removeprefix(PREFIX)}.{cls.__qualname__}"
    return unsupported_message(owner, name, (other for other in dir(cls) if not other.startswith("_")))


def _absolute(name: str, module: str) -> str:
    return resolve_name(name, sys.modules[module].__package__)


def _declare_path(module: str) -> Declared:
    parent, _, child = module.rpartition(".")
    if parent.startswith(PREFIX):
        _declare_path(parent).children.add(child)
    return DECLARED[module]
