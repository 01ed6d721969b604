"""Objects to and from configurations of plain values, and the table of the user's own classes."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np

from pangrad.dialects.modules import supported_names
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import Dimension, TensorShape
from pangrad.dialects.tensorflow._framework.tensor import HasValue
from pangrad.dialects.tensorflow.keras._kinds import Config, CustomObjects, Identifier, Options

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._layer import Layer

Definition = TypeVar("Definition", bound=Callable[..., object])  # a class or a function
PACKAGE = __name__.rpartition(".")[0]
_registered: dict[str, Any] = {}
_registered_names: dict[object, str] = {}
_unlisted: dict[str, Any] = {}  # what configs may name, though no public module has it
_homes: dict[object, str] = {}
_in_scope: ContextVar[Config] = ContextVar("custom_objects")
_shared: ContextVar[dict[object, Any] | None] = ContextVar("shared_objects", default=None)  # by "shared_object_id"
largest_stored: ContextVar[int | None] = ContextVar("largest_stored", default=None)  # of the file's arrays, in values
reads_file: ContextVar[bool] = ContextVar("reads_file", default=False)
may_run_stored_code: ContextVar[bool] = ContextVar("may_run_stored_code", default=False)


def storable(home: str = "") -> Callable[[Definition], Definition]:
    """Let configs name what is not public. Keras finds it in the module `home`, or registered under it."""

    def note(definition: Definition) -> Definition:
        _unlisted[definition.__name__], _homes[definition] = definition, home
        return definition

    return note


def is_ours(definition: object) -> bool:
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

    _unstored: ClassVar[tuple[str, ...]] = ()  # the arguments that Keras leaves out

    def get_config(self) -> Options:
        cls: type = type(self)
        return {name: plain(self._option(name)) for name in _option_names(cls) if name not in self._unstored}

    def _option(self, name: str) -> object:
        return getattr(self, name)

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(**config)


class KeepsArguments(Configurable):
    """Notes its constructor's arguments, which are the config of a class of the user's that has no `get_config`."""

    _given: tuple[tuple[object, ...], dict[str, object]]

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        self = super().__new__(cls)
        vars(self)["_given"] = (args, kwargs)
        return self

    def _lacks_config(self) -> bool:
        return not is_ours(type(self).__init__) and is_ours(type(self).get_config)

    def _given_config(self, config: Options) -> Options:
        """The arguments, if they are plain values, and those of the basic options in `config` that the class takes."""
        signature = inspect.signature(type(self).__init__)
        args, kwargs = self._given
        given = dict(zip(list(signature.parameters)[1:], args, strict=False)) | kwargs
        if not all(x is None or isinstance(x, str | int | float) for x in nest.flatten(list(given.values()))):
            raise NotImplementedError(
                f"{type(self).__name__} was made with arguments that are not plain values, "
                "so it must override `get_config()` to be saved."
            )
        takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
        basic = ("name", "trainable", "dtype", "batch_input_shape")
        return {
            name: config[name] for name in basic if name in config and (takes_any or name in signature.parameters)
        } | given


def plain(value: object) -> Any:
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


@public
def serialize_keras_object(obj: object) -> Any:
    """The config of an object, with its class; or the name of a function."""
    if hasattr(obj, "get_config") and not isinstance(obj, type):
        cls = type(obj)
        config = {"class_name": cls.__name__, "config": plain(obj.get_config())}
        if id(obj) in (_shared.get() or ()):
            config["shared_object_id"] = id(obj)
        if not is_ours(cls):
            return {"module": None, **config, "registered_name": get_registered_name(cls)}
        if home := _homes.get(cls):
            name = f"{home}{cls.__name__}" if home.endswith(">") else cls.__name__
            return {"module": None if ">" in name else home, **config, "class_name": name, "registered_name": name}
        module = ".".join(part for part in cls.__module__.removeprefix(PACKAGE).split(".") if part[:1] not in "_")
        return {"module": f"keras.{module}".rstrip("."), **config, "registered_name": None}
    if hasattr(obj, "__name__"):
        return get_registered_name(obj)
    if obj is None or isinstance(obj, str | int | float | list | tuple | Mapping):
        return plain(obj)
    raise TypeError(f"Cannot serialize {obj!r}: it has no `get_config` method.")


def serialized(obj: object, use_legacy_format: bool) -> Any:
    """The legacy format has no module or registered name."""
    config = serialize_keras_object(obj)
    if use_legacy_format and isinstance(config, dict) and "registered_name" in config:
        return {"class_name": config["registered_name"] or config["class_name"], "config": config["config"]}
    return config


def find(name: str, built_in: ModuleType | CustomObjects, kind: str) -> Any:
    """The user's class or function of that name, or else the one that the module or dict `built_in` has."""
    for candidate in (name, name.rpartition(">")[2]):
        if (found := get_registered_object(candidate)) is not None:
            return found
    if isinstance(built_in, Mapping):
        found = built_in.get(name)
    elif built_in is not None and name in supported_names(built_in):
        found = getattr(built_in, name)
    if callable(found := found or _unlisted.get(name.rpartition(">")[2])):
        return found
    raise ValueError(
        f"Unknown {kind}: {name!r}. If it is your own, pass it in `custom_objects`, "
        "or use `keras.utils.custom_object_scope`."
    )


def restored(
    identifier: Any, module_objects: ModuleType | CustomObjects, custom_objects: CustomObjects, kind: str
) -> Any:
    """No module that a config names is imported: a name is looked up among the built-in and the custom objects."""
    if not isinstance(identifier, str | Mapping):
        return identifier
    with custom_object_scope(custom_objects or {}):
        if isinstance(identifier, str):
            found = find(identifier, module_objects, kind)
            return found() if isinstance(found, type) else found
        if "class_name" not in identifier or "config" not in identifier:
            raise ValueError(f"A config of a {kind} needs `class_name` and `config`: {identifier!r:.200}")
        if identifier["class_name"] == "function":
            return find(identifier["config"], module_objects, kind)
        name = identifier.get("registered_name") or identifier["class_name"]
        name = name if get_registered_object(name) else identifier["class_name"]
        cls = find(name, _module_in(identifier) if module_objects is None else module_objects, kind)
        config, made = identifier["config"], _shared.get()
        # Keras may count the ids of each inner model from 1, so a layer's name must agree too.
        mark = identifier.get("shared_object_id"), config.get("name") if isinstance(config, Mapping) else None
        if made is not None and mark in made:
            return made[mark]
        found = cls.from_config(_copied(config)) if hasattr(cls, "from_config") else cls(**config)
        return found if made is None or None in mark else made.setdefault(mark, found)


@public
def deserialize_keras_object(
    config: Any, custom_objects: CustomObjects = None, safe_mode: bool = True, *, module_objects: CustomObjects = None,
    printable_module_name: str = "object",
) -> Any:  # fmt: skip
    """The object that `serialize_keras_object` described. Stored code runs only if `safe_mode` is False."""
    with trusting_stored_code(not safe_mode):
        return restored(config, module_objects, custom_objects, printable_module_name)


@contextmanager
def trusting_stored_code(trusted: bool) -> Iterator[None]:
    token = may_run_stored_code.set(trusted or may_run_stored_code.get())
    try:
        yield
    finally:
        may_run_stored_code.reset(token)


@contextmanager
def sharing(objects: Iterable[object] = ()) -> Iterator[None]:
    """In the outermost such block, configs mark these objects, and those that are marked alike are made only once."""
    outer = _shared.get()
    token = _shared.set({id(each): each for each in objects} if outer is None else outer)
    try:
        yield
    finally:
        _shared.reset(token)


def _copied(config: Any) -> Any:
    return dict(config) if isinstance(config, Mapping) else config


def public_module(path: str) -> Any:
    """Such as `keras.layers`. A config may name any public class, so this is found only when a config is read."""
    module: Any = sys.modules[PACKAGE]
    for name in path.split("."):
        module = getattr(module, name, None)
    return module


def _module_in(config: Config) -> ModuleType:
    first, _, rest = (config.get("module") or "").partition(".")
    rest = rest.removeprefix("src.")
    if rest == "optimizers.schedules":
        return public_module(rest)
    return public_module(rest.partition(".")[0] if first == "keras" and rest else "layers")


def layer_from(config: Config | Layer, custom_objects: CustomObjects = None) -> Layer:
    """A layer or a model."""
    if isinstance(config, Mapping) and config.get("class_name") == "FeatureSpace":
        return restored(config, public_module("utils"), custom_objects, "layer")
    is_model = isinstance(config, Mapping) and config.get("class_name") in ("Model", "Functional", "Sequential")
    return restored(config, public_module("models" if is_model else "layers"), custom_objects, "layer")


@dataclass(frozen=True)
class Catalog:
    """The objects of one kind, by their names in a public module such as "initializers"."""

    module: str
    kind: str

    def deserialize(self, config: Identifier, custom_objects: CustomObjects = None) -> Any:
        return restored(config, public_module(self.module), custom_objects, self.kind)

    def get(self, identifier: Identifier) -> Any:
        if isinstance(identifier, str | Mapping):
            return self.deserialize(identifier)
        if identifier is not None and not callable(identifier):
            raise ValueError(f"Could not interpret {self.kind} identifier: {identifier!r}")
        return identifier() if isinstance(identifier, type) else identifier


@public
@contextmanager
def custom_object_scope(*tables: Config) -> Iterator[None]:
    """Within this `with` block, configs may name the classes and functions of these dictionaries."""
    merged = {name: value for table in (_in_scope.get({}), *tables) for name, value in table.items()}
    token = _in_scope.set(merged)
    try:
        yield
    finally:
        _in_scope.reset(token)


@public
def get_custom_objects() -> dict[str, Any]:
    """The dictionary of the user's classes and functions that any config may name. It can be changed."""
    return _registered


@public
def get_registered_object(name: str, custom_objects: CustomObjects = None, module_objects: CustomObjects = None) -> Any:
    """The class or function that is registered or given under this name, or None."""
    tables = _in_scope.get({}), _registered, custom_objects or {}, module_objects or {}
    return next((table[name] for table in tables if name in table), None)


@public
def get_registered_name(obj: Any) -> str:
    """The name by which configs know a class or function."""
    return _registered_names.get(obj, obj.__name__)


@public
def register_keras_serializable(package: str = "Custom", name: str | None = None) -> Callable[[Definition], Definition]:
    """A decorator, after which configs can name a class or function as `package>name`."""

    def register(definition: Definition) -> Definition:
        _registered_names[definition] = f"{package}>{name or definition.__name__}"
        _registered[_registered_names[definition]] = definition
        return definition

    return register
