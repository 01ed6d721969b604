"""What a dialect's author needs.

A dialect is an ordinary package, `pangrad.dialects.torch` for `torch`, and `torch.nn` is the very same module object
as `pangrad.dialects.torch.nn`. Inside it, import by the `pangrad.dialects...` name or relatively, never as `torch`.
With no declaration at all:

- A submodule loads when it is first used as an attribute, so leave heavy ones out of `__init__.py`.
- An unknown attribute raises AttributeError, and an unknown import ImportError, naming the nearest supported name.
- `pangrad check` accepts whatever can be reached. Suggestions and coverage pages list `__all__` (name public
  submodules there too) and what is declared below. Without `__all__` they list each name and file that has no
  leading underscore, so give files that the original lacks such a name.

The rest is declared at the top level of a module, usually an `__init__.py`:

    lazy(__name__, {".serialization": ["save", "load"]})  # torch.save imports torch.serialization on first use
    paths(__name__, {
        "modules": ".",                       # torch.nn.modules has all that torch.nn has
        "modules.utils": {"_pair": pair},     # a small namespace
        "parallel.data_parallel": "._parallel",
    })
    publish("torch.nn.modules.linear", Linear, Identity)  # <class 'torch.nn.modules.linear.Linear'>

Module names in `lazy` and `paths` are absolute, or relative to the package that the declaring module is or is in.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.util import resolve_name
from typing import Any, TypeVar

from pangrad.core.device import CPU, Device, as_device, get_default_device, gpu_count
from pangrad.dialects.modules import DECLARED, Declared
from pangrad.dialects.names import PREFIX, is_framework, unsupported_message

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

_absent_accelerators: set[str] = set()


def lazy(module: str, names: Mapping[str, Iterable[str]]) -> None:
    """Give `module` names that other modules hold, each imported when one of its names is first used."""
    for source, held in names.items():
        DECLARED[module].lazy.update(dict.fromkeys(held, _absolute(source, module)))


def paths(module: str, targets: Mapping[str, str | Mapping[str, Any]]) -> None:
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


def publish(path: str, *definitions: Any) -> None:
    """Make a dialect's classes or functions report the original's module `path`, in their repr and in pickles.

    The path becomes importable and holds them, so that pickle finds them again wherever dialects are installed.
    """
    declared = _declare_path(PREFIX + path)
    for definition in definitions:
        if not is_framework(definition.__module__.removeprefix(PREFIX)):
            raise TypeError(f"{definition!r} is shared by all dialects; publish a subclass of it instead.")
        definition.__module__ = path
        declared.values[definition.__name__] = definition


def declaring(declare: Callable[..., None], aliases: str = "", **forms: bool) -> Callable[[F], F]:
    """A decorator that calls `declare(names, body, **forms)` with the function's own name and the aliases.

    Underscores before the function's name are dropped, so that `_sum` declares `sum` and hides no builtin.
    """

    def decorate(body: F) -> F:
        declare(f"{body.__name__.lstrip('_')} {aliases}", body, **forms)
        return body

    return decorate


def unsupported_attribute(instance: object, name: str) -> AttributeError:
    """The error for a class's `__getattr__` to raise, such as a tensor's for a method that it lacks."""
    cls = type(instance)
    owner = f"{cls.__module__.removeprefix(PREFIX)}.{cls.__qualname__}"
    if name.startswith("_"):  # NumPy, copy and pickle probe for these all the time
        return AttributeError(f"{cls.__name__!r} object has no attribute {name!r}", name=name)
    supported = (other for other in dir(cls) if not other.startswith("_"))
    return AttributeError(unsupported_message(owner, name, supported), name=name)


def warn_runs_on_cpu(accelerator: str) -> None:
    """Say, once a process for each kind ("CUDA", "Ascend"), that work for an absent accelerator runs on the CPU."""
    _warn_absent(accelerator, "the CPU")


def stand_in_for(accelerator: str) -> Device:
    """The default device, which takes the work meant for an absent accelerator. That is said once."""
    device = get_default_device()
    _warn_absent(accelerator, "the CPU" if device is CPU else str(device))
    return device


def gpu_if_any(ordinal: int | str | None = None) -> Device:
    """That GPU, or the current one. A machine with none gives the CPU, and says so; a wrong number is an error."""
    if not gpu_count():
        return stand_in_for("CUDA")
    return as_device("cuda" if ordinal is None else f"cuda:{ordinal}")


def _warn_absent(accelerator: str, substitute: str) -> None:
    if accelerator not in _absent_accelerators:
        _absent_accelerators.add(accelerator)
        # Not a Python warning: many programs silence those wholesale, or turn them into errors.
        print(f"pangrad: no {accelerator} device is available, so its work runs on {substitute}.", file=sys.stderr)


def _absolute(name: str, module: str) -> str:
    return resolve_name(name, sys.modules[module].__package__)


def _declare_path(module: str) -> Declared:
    parent, _, child = module.rpartition(".")
    if parent.startswith(PREFIX):
        _declare_path(parent).children.add(child)
    return DECLARED[module]
