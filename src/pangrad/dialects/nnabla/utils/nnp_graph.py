"""Building graphs from .nnp files."""

from __future__ import annotations

import os
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.nnabla._function import as_list
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.parameter import get_current_parameter_scope, get_parameter, parameter_scope, restore
from pangrad.dialects.nnabla.utils._messages import apply_message
from pangrad.formats.files import blaming, name_of
from pangrad.formats.nnp import read_nnp
from pangrad.formats.prototext import Message

__all__ = ["NnpLoader", "NnpNetwork"]


@dataclass
class NnpNetwork:
    """Variables by name: those that no function computes, those that none takes, and all."""

    inputs: OrderedDict[str, Variable]
    outputs: OrderedDict[str, Variable]
    variables: OrderedDict[str, Variable]


class NnpLoader:
    """Reads a file. Its parameters go into `scope`, or else into a scope of their own."""

    def __init__(self, filepath: Any, scope: dict[str, Any] | None = None, extension: str = ".nnp") -> None:
        if extension.lower() != ".nnp" and not isinstance(filepath, str | os.PathLike):
            raise UnsupportedError(f"NnpLoader reads only .nnp files, not {extension}.")
        self._source = name_of(filepath)
        self._scope = OrderedDict() if scope is None else scope
        definitions, parameters = read_nnp(filepath)
        with blaming(self._source):
            self._networks = {network["name"][0]: network for network in definitions.get("network", ())}
        with parameter_scope("", self._scope):
            restore(parameters, self._source)

    def get_network_names(self) -> list[str]:
        return list(self._networks)

    def get_network(self, name: str, batch_size: int | None = None, callback: Any = None) -> NnpNetwork:
        """A new graph. Its parameters are entered in the current scope too, so that a solver can find them."""
        if callback is not None:
            raise UnsupportedError("get_network's callback is not supported by pangrad.")
        if name not in self._networks:
            raise DataError(f"{self._source} has no network {name!r}, only {self.get_network_names()}.")
        with blaming(self._source), parameter_scope("", self._scope):
            network = self._built(self._networks[name], batch_size)
        _merge(self._scope, get_current_parameter_scope())
        return network

    def _built(self, network: Message, batch_size: int | None) -> NnpNetwork:
        if "repeat_info" in network:
            raise UnsupportedError(f"{self._source} has a network with repeats, which pangrad does not support.")
        batch = network.get("batch_size", [1])[0] if batch_size is None else batch_size
        declared = {variable["name"][0]: variable for variable in network.get("variable", ())}
        built = NnpNetwork(OrderedDict(), OrderedDict(), OrderedDict())

        def variable(name: str) -> Variable:
            if name not in built.variables and declared[name]["type"] == ["Parameter"]:
                if (param := get_parameter(name)) is None:
                    raise DataError(f"{self._source} has no values for the parameter {name}.")
                built.variables[name] = param
            elif name not in built.variables:
                sizes = declared[name].get("shape", [{}])[0].get("dim", [])
                built.variables[name] = built.inputs[name] = Variable([batch if n == -1 else n for n in sizes])
            built.outputs.pop(name, None)
            return built.variables[name]

        for function in network.get("function", ()):
            inputs = [variable(name) for name in function.get("input", ())]
            results = as_list(apply_message(function["type"][0], function, inputs, batch))
            for name, result in zip(function["output"], results, strict=True):
                built.variables[name] = built.outputs[name] = result.apply(name=name)
        return built


def _merge(source: dict[str, Any], target: dict[str, Any]) -> None:
    for name, item in list(source.items()):
        if isinstance(item, dict):
            _merge(item, target.setdefault(name, OrderedDict()))
        else:
            target[name] = item
