"""The weights in a TorchScript file. Its code is searched for the names of parameters and buffers, and never run."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from pangrad.core.errors import DataError, UnsupportedError

T = TypeVar("T")

MAX_MODULES = 100_000
_MODULE_CLASS = re.compile(r"^class (\w+)\(Module\):\n  __parameters__ = (.*)(?:\n  __buffers__ = (.*))?", re.MULTILINE)


class Record:
    """An object of one of the script's classes."""

    state: Any = None


class ScriptedModule(NamedTuple):
    name: str
    training: bool
    parameters: dict[str, Any]
    buffers: dict[str, object]
    modules: dict[str, ScriptedModule]

    def state_dict(self) -> OrderedDict[str, Any]:
        state = OrderedDict(self.parameters | self.buffers)
        for name, module in self.modules.items():
            state.update((f"{name}.{key}", value) for key, value in module.state_dict().items())
        return state


def record_class(module: str, name: str) -> type[Record]:
    return type(name, (Record,), {"__module__": module})


def untagged(container: T, _tag: str = "") -> T:
    return container


def is_source(path: str) -> bool:
    return path.startswith("code/") and path.endswith(".py")


def weights_of(root: Any, sources: Mapping[str, str], file_name: str) -> ScriptedModule:
    """The tree of modules below `root`. `sources` has the text of each file of code, by its path in the archive."""
    declared = {
        (path[5:-3].replace("/", "."), name): [re.findall(r'"([^"]*)"', names) for names in lists]
        for path, text in sources.items()
        for name, *lists in _MODULE_CLASS.findall(text)
    }
    count = 0

    def members_of(value: object) -> list[list[str]] | None:
        return declared.get((type(value).__module__, type(value).__name__))

    def read(record: Any) -> ScriptedModule:
        nonlocal count
        if (count := count + 1) > MAX_MODULES:
            raise DataError(f"{file_name} is past the limit of {MAX_MODULES} modules.")
        members = members_of(record)
        if members is None or not isinstance(record.state, dict):
            raise UnsupportedError(f"{file_name} packs the weights of {type(record).__name__} in a way of its own.")
        state = {key: value for key, value in record.state.items() if value is not None}
        parameters, buffers = ({name: state[name] for name in names if name in state} for names in members)
        modules = {name: read(value) for name, value in state.items() if members_of(value) is not None}
        return ScriptedModule(type(record).__name__, state.get("training") is True, parameters, buffers, modules)

    module = read(root)
    if not module.state_dict() and any("CONSTANTS." in text for text in sources.values()):
        raise UnsupportedError(f"{file_name} is frozen: its weights are constants without names. Save it unfrozen.")
    return module
