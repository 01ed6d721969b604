"""Building graphs from .nnp files, with changes on the way."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.parameter import Scope, parameter_scope, restore, set_parameter
from pangrad.dialects.nnabla.utils._networks import ProtoFunction, ProtoNetwork, ProtoVariable
from pangrad.formats.files import File, blaming, name_of
from pangrad.formats.nnp import read_model

__all__ = ["NnpLoader", "NnpNetwork", "NnpNetworkPass"]

Callback = TypeVar("Callback", bound=Callable[..., Any])
_INITIAL_SEED = 1223  # NNabla's, for parameters that a file describes but doesn't hold


class NnpNetwork:
    """Variables by name: those that no function computes, those that none takes, and all."""

    def __init__(self, network: ProtoNetwork) -> None:
        self.proto_network = network
        self.variables = _instances(network.variables | network.parameters)
        self.inputs = {name: self.variables[name] for name in network.inputs}
        self.outputs = {name: self.variables[name] for name in network.outputs}


def _instances(variables: Mapping[str, ProtoVariable]) -> dict[str, Variable]:
    return {name: cast(Variable, x.variable) for name, x in variables.items()}


class NnpLoader:
    """Reads .nnp or .nntxt. The parameters go into `scope`, or else into a scope of their own."""

    def __init__(self, filepath: File, scope: Scope | None = None, extension: str = ".nnp") -> None:
        self._source = name_of(filepath)
        self._scope = OrderedDict() if scope is None else scope
        definitions, parameters = read_model(filepath, extension)
        with blaming(self._source):
            self._networks = {network["name"][0]: network for network in definitions.get("network", ())}
        with parameter_scope("", self._scope):
            restore(parameters, self._source)

    def get_network_names(self) -> list[str]:
        return list(self._networks)

    def get_network(
        self, name: str, batch_size: int | None = None, callback: NnpNetworkPass | None = None
    ) -> NnpNetwork:
        """A new graph. Its parameters are entered in the current scope too, so that a solver can find them."""
        if name not in self._networks:
            raise DataError(f"{self._source} has no network {name!r}, only {self.get_network_names()}.")
        with blaming(self._source):
            network = ProtoNetwork(self._networks[name], self._source, batch_size)
        if callback is not None:
            callback._edit(network, self._scope)
        with blaming(self._source), parameter_scope("", self._scope):
            network.build(np.random.RandomState(_INITIAL_SEED), callback._generate if callback else None)
        for key, param in _instances(network.parameters).items():
            set_parameter(key, param)
        return NnpNetwork(network)


class NnpNetworkPass:
    """Changes to a network, for `get_network` to make. A name that the network lacks changes nothing.

    callback = NnpNetworkPass()
    callback.set_variable("x", image)
    callback.use_up_to("AveragePooling")
    features = NnpLoader("model.nnp").get_network("main", callback=callback).outputs["AveragePooling"]
    """

    def __init__(self, verbose: int = 0) -> None:
        self._verbosity = verbose
        self._callbacks: defaultdict[str, dict[str, Callable[..., Any]]] = defaultdict(dict)
        self._ends: set[str] = set()
        self._fixed = False

    def verbose(self, *words: object) -> None:
        if self._verbosity:
            print(*words)

    def on_generate_variable(self, name: str) -> Callable[[Callback], Callback]:
        """A decorator for `callback(variable)`, which runs before all others."""
        return self._registering("variable", name)

    def on_function_pass_by_name(self, name: str) -> Callable[[Callback], Callback]:
        """A decorator for `callback(function, variables, parameter_scope)`, which may change the wiring."""
        return self._registering("pass by name", name)

    def on_function_pass_by_type(self, name: str) -> Callable[[Callback], Callback]:
        return self._registering("pass by type", name)

    def on_generate_function_by_name(self, name: str) -> Callable[[Callback], Callback]:
        """A decorator for `callback(function)`, which may change the arguments. The inputs have their real shapes."""
        return self._registering("function by name", name)

    def on_generate_function_by_type(self, name: str) -> Callable[[Callback], Callback]:
        return self._registering("function by type", name)

    def drop_function(self, *names: str) -> None:
        """Leave functions out. Their outputs become inputs of the network."""

        def drop(function: ProtoFunction, *_context: object) -> None:
            self.verbose(f"Dropping {function.name}.")
            function.disable()

        for name in names:
            self.on_function_pass_by_name(name)(drop)

    def remove_and_rewire(self, name: str, i: int = 0, o: int = 0) -> None:
        """Leave a function out, and use its input `i` in place of its output `o`."""

        @self.on_function_pass_by_name(name)
        def bypass(function: ProtoFunction, *_context: object) -> None:
            self.verbose(f"Bypassing {name}.")
            function.outputs[o].rewire_on(function.inputs[i])

    def set_variable(self, name: str, input_var: Variable) -> None:
        """Build on `input_var` in place of the variable `name`."""

        @self.on_generate_variable(name)
        def replace(variable: ProtoVariable) -> None:
            self.verbose(f"Using {input_var} as {name}.")
            variable.variable = input_var.apply(name=name)
            variable.proto.shape.dim[:] = input_var.shape

    def use_up_to(self, *names: str) -> None:
        """Build nothing that depends on these variables."""
        self._ends.update(names)

    def fix_parameters(self) -> None:
        self._fixed = True

    def set_batch_normalization_batch_stat_all(self, batch_stat: bool) -> None:
        @self.on_generate_function_by_type("BatchNormalization")
        def choose(function: ProtoFunction) -> None:
            function.proto.batch_normalization_param.batch_stat = batch_stat

    def force_average_pooling_global(self, name: str, by_type: bool = False) -> None:
        """Make an average pooling's window the whole image, whatever its size."""

        @self._registering("function by type" if by_type else "function by name", name)
        def widen(function: ProtoFunction) -> None:
            pooling = function.proto.average_pooling_param
            pooling.kernel.dim[:] = pooling.stride.dim[:] = function.inputs[0].shape[2:]

    def check_average_pooling_global(self, name: str, by_type: bool = False) -> None:
        """Refuse an image that an average pooling's window doesn't cover."""

        @self._registering("function by type" if by_type else "function by name", name)
        def check(function: ProtoFunction) -> None:
            size, kernel = function.inputs[0].shape[2:], tuple(function.proto.average_pooling_param.kernel.dim)
            if kernel != size:
                raise DataError(
                    f"{function.name} averages windows of {kernel}, but gets images of {size}. "
                    "Pass force_global_pooling=True, or images of the size that the model was made for."
                )

    def _registering(self, stage: str, name: str) -> Callable[[Callback], Callback]:
        def register(callback: Callback) -> Callback:
            self._callbacks[stage][name] = callback
            return callback

        return register

    def _call(self, stage: str, name: str, *arguments: object) -> None:
        if callback := self._callbacks[stage].get(name):
            callback(*arguments)

    def _edit(self, network: ProtoNetwork, scope: Scope) -> None:
        variables = list(network.declared.values())
        for variable in variables:
            self._call("variable", variable.name, variable)
            variable.need_grad &= not self._fixed
            if variable.variable is not None and variable.parent is not None:
                variable.parent.disable()
        with blaming(network.source):
            functions = network.forward_sequence()
        for function in functions:
            self._call("pass by type", function.type, function, variables, scope)
            self._call("pass by name", function.name, function, variables, scope)
        for name in self._ends & network.declared.keys():
            network.declared[name].resolved().stop = True

    def _generate(self, function: ProtoFunction) -> None:
        self._call("function by type", function.type, function)
        self._call("function by name", function.name, function)
