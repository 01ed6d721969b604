"""A model's architecture as JSON. Reading one builds only registered models and pangrad's own layers."""

from __future__ import annotations

import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pangrad import nn, ops
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats.files import blaming, require
from pangrad.ops.random import Generator, drawing_from
from pangrad.train.registry import MODELS, SettingError

VERSION = 1
_LAYER_PREFIX = "nn."


@dataclass(frozen=True)
class Architecture:
    """A registered model, or a layer such as "nn.Linear", with its arguments. A Sequential has `layers` instead."""

    name: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    layers: Mapping[str, Architecture] = field(default_factory=dict)

    @classmethod
    def of(cls, model: nn.Module) -> Architecture:
        """Describe a layer of `nn`, or a Sequential of them to any depth. Any other model needs `register_model`."""
        architecture = _describe(model)
        with drawing_from(Generator(0)):
            if _outline(cls.from_json(architecture.to_json()).build()) != _outline(model):
                raise UnsupportedError(
                    "This model is more than its layers' arguments: it shares weights, or was changed after it was "
                    "made. Register a function that builds it, with register_model."
                )
        return architecture

    def build(self) -> nn.Module:
        """A model with fresh weights."""
        layer = _layer_class(self.name)
        factory = layer or MODELS[self.name]
        try:
            inspect.signature(factory).bind(**self.arguments)
        except TypeError as error:
            takes = ", ".join(inspect.signature(factory).parameters)
            raise SettingError(f"Can't build the model {self.name}: {error}. It takes ({takes}).") from None
        model = factory(**self.arguments)
        for name, child in self.layers.items():
            model.add_module(name, child.build())
        return model

    def to_json(self) -> str:
        """The text that `from_json` reads. It holds no weights."""
        return json.dumps({"version": VERSION, **self._fields()}, indent=2)

    @classmethod
    def from_json(cls, text: str) -> Architecture:
        """Read what `to_json` wrote."""
        with blaming("The architecture's JSON"):
            fields = json.loads(text)
            if fields["version"] != VERSION:
                raise DataError(f"The architecture has version {fields['version']}, but only {VERSION} is known.")
            return cls._from_fields(fields)

    def _fields(self) -> dict[str, object]:
        layers = {name: layer._fields() for name, layer in self.layers.items()}
        return {"name": self.name, "arguments": dict(self.arguments), **({"layers": layers} if layers else {})}

    @classmethod
    def _from_fields(cls, fields: Mapping[str, Any]) -> Architecture:
        arguments = {name: _with_tuples(value) for name, value in fields.get("arguments", {}).items()}
        layers = {name: cls._from_fields(layer) for name, layer in fields.get("layers", {}).items()}
        return cls(require(fields["name"], str), arguments, layers)


def _with_tuples(value: object) -> object:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _layer_class(name: str) -> type[nn.Module] | None:
    layer = getattr(nn, name.removeprefix(_LAYER_PREFIX), None) if name.startswith(_LAYER_PREFIX) else None
    return layer if isinstance(layer, type) and issubclass(layer, nn.Module) else None


def _describe(model: object) -> Architecture:
    name = _LAYER_PREFIX + type(model).__name__
    if _layer_class(name) is not type(model):
        raise UnsupportedError(
            f"{type(model).__name__} is code that JSON can't hold. Register a function that builds the model, with "
            "register_model, and save Architecture(name, arguments)."
        )
    if isinstance(model, nn.Sequential):
        return Architecture(name, {}, {key: _describe(child) for key, child in model._modules.items()})
    arguments = {}
    for key, parameter in inspect.signature(type(model)).parameters.items():
        if not hasattr(model, key) or key in ("device", "dtype"):
            continue
        value = getattr(model, key)
        value = bool(value is not None and value is not False) if key == "bias" else value
        if not isinstance(value, int | float | str | tuple | list | None):
            raise UnsupportedError(f"JSON can't hold the argument {key} of {name}. Use register_model for this model.")
        if value != parameter.default:
            arguments[key] = value
    return Architecture(name, arguments)


def _outline(model: nn.Module) -> tuple[str, list[object]]:
    return repr(model), [(name, ops.shape(x), ops.dtype(x)) for name, x in model.named_parameters()]
