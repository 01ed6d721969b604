"""Objects to and from configurations of plain values, and the table of the user's own classes."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.shapes import Dimension, TensorShape
from pangrad.dialects.tensorflow._framework.tensor import HasValue

PACKAGE = __name__.rpartition(".")[0]
_registered: dict[str, Any] = {}
_registered_names: dict[Any, str] = {}
_in_scope: ContextVar[Mapping[str, Any]] = ContextVar("custom_objects")
_shared: ContextVar[dict[object, Any] | None] = ContextVar("shared_objects", default=None)  # by "shared_object_id"
may_run_stored_code: ContextVar[bool] = ContextVar("may_run_stored_code", default=False)


def is_ours(definition: Any) -> bool:
    return str(getattr(definition, "__module__", "")).startswith("pangrad.")


@cache
def _option_names(cls: type) -> tuple[str, ...]:
    """The parameters of the nearest built-in constructor, and of those to which it passes its `**kwargs`."""
    names: list[str] = []
    for base in cls.__mro__:
        if is_ours(base) and "__init__" in vars(base):
            parameters = list(inspect.signature(vars(base)["__init__"]).parameters.values())[1:]
            names += [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
            if not any(each.kind is each.VAR_KEYWORD for each in parameters):
                break
    return tuple(dict.fromkeys(names))


class Configurable:
    """A built-in class keeps each argument of its constructor in an attribute of that name: that is its config."""

    def get_config(self) -> dict[str, Any]:
        cls: type = type(self)
        return {name: plain(self._option(name)) for name in _option_names(cls)}

    def _option(self, name: str) -> Any:
        return getattr(self, name)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Any:
        return cls(**config)


def plain(value: Any) -> Any:
    """A value as it stands in a config."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic | HasValue):
        return np.asarray(value).tolist()
    if isinstance(value, TensorShape):
        return value.sizes
    if isinstance(value, Dimension):
        return value.value
    return value.name if isinstance(value, DType) else serialize_keras_object(value)


def serialize_keras_object(instance: Any) -> Any:
    if hasattr(instance, "get_config") and not isinstance(instance, type):
        cls = type(instance)
        config = {"class_name": cls.__name__, "config": plain(instance.get_config())}
        if id(instance) in (_shared.get() or ()):
            config["shared_object_id"] = id(instance)
        if not is_ours(cls):
            return {"module": None, **config, "registered_name": get_registered_name(cls)}
        module = ".".join(part for part in cls.__module__.removeprefix(PACKAGE).split(".") if part[:1] not in "_")
        return {"module": f"keras.{module}".rstrip("."), **config, "registered_name": None}
    if hasattr(instance, "__name__"):
        return get_registered_name(instance)
    if instance is None or isinstance(instance, str | int | float | list | tuple | Mapping):
        return plain(instance)
    raise TypeError(f"Cannot serialize {instance!r}: it has no `get_config` method.")


def find(name: str, built_in: Any, kind: str) -> Any:
    """The user's class or function of that name, or else the one that the module or dict `built_in` has."""
    for candidate in (name, name.rpartition(">")[2]):
        if (found := get_registered_object(candidate)) is not None:
            return found
    if not name.startswith("_"):
        found = built_in.get(name) if isinstance(built_in, Mapping) else getattr(built_in, name, None)
        if callable(found) and (isinstance(built_in, Mapping) or is_ours(found)):
            return found
    raise ValueError(
        f"Unknown {kind}: {name!r}. If it is your own, pass it in `custom_objects`, "
        "or use `keras.utils.custom_object_scope`."
    )


def deserialize_keras_object(
    identifier: Any, module_objects: Any = None, custom_objects: Any = None, printable_module_name: str = "object"
) -> Any:
    """No module that a config names is imported: a name is looked up among the built-in and the custom objects."""
    if not isinstance(identifier, str | Mapping):
        return identifier
    with custom_object_scope(custom_objects or {}):
        if isinstance(identifier, str):
            found = find(identifier, module_objects, printable_module_name)
            return found() if isinstance(found, type) else found
        if "class_name" not in identifier or "config" not in identifier:
            raise ValueError(
                f"A config of a {printable_module_name} needs `class_name` and `config`: {identifier!r:.200}"
            )
        if identifier["class_name"] == "function":
            return find(identifier["config"], module_objects, printable_module_name)
        name = identifier.get("registered_name") or identifier["class_name"]
        name = name if get_registered_object(name) else identifier["class_name"]
        cls = find(name, module_objects or _built_in_module(identifier.get("module")), printable_module_name)
        config, made = identifier["config"], _shared.get()
        # Keras may count the ids of each inner model from 1, so a layer's name must agree too.
        mark = identifier.get("shared_object_id"), config.get("name") if isinstance(config, Mapping) else None
        if made is not None and mark in made:
            return made[mark]
        found = cls.from_config(_copied(config)) if hasattr(cls, "from_config") else cls(**config)
        return found if made is None or None in mark else made.setdefault(mark, found)


@contextmanager
def sharing(objects: Iterable[Any] = ()) -> Iterator[None]:
    """In the outermost such block, configs mark these objects, and those that are marked alike are made only once."""
    outer = _shared.get()
    token = _shared.set({id(each): each for each in objects} if outer is None else outer)
    try:
        yield
    finally:
        _shared.reset(token)


def _copied(config: Any) -> Any:
    return dict(config) if isinstance(config, Mapping) else config


def _built_in_module(path: str | None) -> Any:
    first, _, rest = (path or "").partition(".")
    return getattr(sys.modules[PACKAGE], rest.partition(".")[0] if first == "keras" and rest else "layers", None)


def lookups(module: str, kind: str) -> tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
    """The `get`, `serialize` and `deserialize` of a module such as `keras.initializers`."""

    def deserialize(config: Any, custom_objects: Any = None, use_legacy_format: bool = False) -> Any:
        return deserialize_keras_object(config, sys.modules[module], custom_objects, kind)

    def serialize(instance: Any, use_legacy_format: bool = False) -> Any:
        return serialize_keras_object(instance)

    def get(identifier: Any) -> Any:
        if isinstance(identifier, str | Mapping):
            return deserialize(identifier)
        if identifier is not None and not callable(identifier):
            raise ValueError(f"Could not interpret {kind} identifier: {identifier!r}")
        return identifier() if isinstance(identifier, type) else identifier

    return get, serialize, deserialize


@contextmanager
def custom_object_scope(*tables: Mapping[str, Any]) -> Iterator[None]:
    merged = {name: value for table in (_in_scope.get({}), *tables) for name, value in table.items()}
    token = _in_scope.set(merged)
    try:
        yield
    finally:
        _in_scope.reset(token)


def get_custom_objects() -> dict[str, Any]:
    return _registered


def get_registered_object(name: str) -> Any:
    return _in_scope.get({}).get(name, _registered.get(name))


def get_registered_name(obj: Any) -> str:
    return _registered_names.get(obj, obj.__name__)


def register_keras_serializable(package: str = "Custom", name: str | None = None) -> Callable[[Any], Any]:
    def register(definition: Any) -> Any:
        _registered_names[definition] = f"{package}>{name or definition.__name__}"
        _registered[_registered_names[definition]] = definition
        return definition

    return register
