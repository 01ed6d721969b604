"""A network of a file, as variables and functions that can be edited before a graph is built from them."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from pangrad.core.errors import DataError, PangradError, ShapeError
from pangrad.dialects.nnabla import initializer as I
from pangrad.dialects.nnabla._function import as_list
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.parameter import get_parameter, get_parameter_or_create
from pangrad.dialects.nnabla.utils._messages import Proto, apply_message
from pangrad.formats.nnp_repeats import unrolled
from pangrad.formats.prototext import Message

Initializer = Callable[..., np.ndarray]
MAX_INITIALIZED = 1 << 30  # values that a network may ask for without holding them


class ProtoVariable:
    """A variable of the network. `variable` is the graph's, once that is built or a pass has given one."""

    def __init__(self, message: Message) -> None:
        self.proto = Proto(message)
        self.name: str = message["name"][0]
        self.type: str = self.proto.type
        self.variable: Variable | None = None
        self.parent: ProtoFunction | None = None
        self.need_grad = True  # of a parameter that needs one by its file
        self.stop = False  # nothing is built on it
        self._replacement: ProtoVariable | None = None

    @property
    def variable_instance(self) -> Variable | None:
        return self.variable

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.proto.shape.dim)

    def rewire_on(self, var: ProtoVariable) -> None:
        """Drop the function that computes this variable, and give `var` to those that take it."""
        if var.resolved() is not self:
            if self.parent is not None:
                self.parent.disable()
            self._replacement = var

    def resolved(self) -> ProtoVariable:
        variable = self
        while variable._replacement is not None:
            variable = variable._replacement
        return variable


class ProtoFunction:
    """A function of the network. Its arguments are in `proto`, such as `proto.convolution_param.stride.dim`."""

    def __init__(self, message: Message, variables: dict[str, ProtoVariable]) -> None:
        self.proto = Proto(message)
        self.name: str = message["name"][0]
        self.type: str = message["type"][0]
        self.inputs = [variables[name] for name in message.get("input", ())]
        self.outputs = [variables[name] for name in message["output"]]
        self.disabled = False
        for variable in self.outputs:
            variable.parent = self

    def disable(self) -> None:
        """Leave it out. Its outputs become inputs of the network."""
        self.disabled = True
        for variable in self.outputs:
            variable.parent = None


class ProtoNetwork:
    """After `build`, it holds only what the graph has. `inputs` and `outputs` are names."""

    def __init__(self, message: Message, source: str, batch_size: int | None) -> None:
        message = unrolled(message)
        self.name: str = message["name"][0]
        self.batch_size: int = message.get("batch_size", [1])[0]  # the file's
        self._batch = batch_size or self.batch_size
        self.declared = {x["name"][0]: ProtoVariable(copy.deepcopy(x)) for x in message.get("variable", ())}
        self._functions = [ProtoFunction(copy.deepcopy(f), self.declared) for f in message.get("function", ())]
        self.source, self._initialized = source, 0
        self.functions: dict[str, ProtoFunction] = {}
        self.variables: dict[str, ProtoVariable] = {}
        self.parameters: dict[str, ProtoVariable] = {}
        self.inputs: list[str] = []
        self.outputs: list[str] = []

    def forward_sequence(self) -> list[ProtoFunction]:
        """The functions that aren't disabled, each after those that it needs."""
        live = [function for function in self._functions if not function.disabled]
        needs = {function: [parent for x in function.inputs if (parent := x.resolved().parent)] for function in live}
        return list(TopologicalSorter(needs).static_order())

    def build(self, rng: np.random.RandomState, before: Callable[[ProtoFunction], object] | None = None) -> None:
        """Make the graph, with the current scope's parameters. `before` may change each function's arguments."""
        taken: set[ProtoVariable] = set()
        made: set[ProtoVariable] = set()
        for function in self.forward_sequence():
            function.inputs = [x.resolved() for x in function.inputs]
            if any(x.stop or (x.parent and x not in made) for x in function.inputs):
                continue
            inputs = [self._instance(x, rng) for x in function.inputs]
            if before is not None:
                before(function)
            try:
                results = as_list(apply_message(function.type, function.proto._message, inputs, self._batch))
            except PangradError as error:
                raise type(error)(f"{self.source}, function {function.name}: {error}") from None
            for x, result in zip(function.outputs, results, strict=True):
                x.variable = result.apply(name=x.name)
                x.proto.shape.dim[:] = result.shape
            taken.update(function.inputs)
            made.update(function.outputs)
            self.functions[function.name] = function
        for name, x in self.declared.items():
            if x in taken or x in made:
                (self.parameters if x.type == "Parameter" else self.variables)[name] = x
        self.inputs = [name for name, x in self.variables.items() if x not in made]
        self.outputs = [name for name, x in self.variables.items() if x not in taken]

    def _instance(self, x: ProtoVariable, rng: np.random.RandomState) -> Variable:
        if x.variable is None and x.type == "Parameter":
            x.variable = self._parameter(x, rng)
        elif x.variable is None:
            x.variable = Variable([self._batch if size < 0 else size for size in x.shape]).apply(name=x.name)
            if initializer := self._initializer(x, x.variable.shape, rng):
                x.variable.d = initializer(x.variable.shape)
        x.proto.shape.dim[:] = x.variable.shape
        return x.variable

    def _initializer(self, x: ProtoVariable, shape: tuple[int, ...], rng: np.random.RandomState) -> Initializer | None:
        if initializer := initializer_of(x.proto.initializer, rng):
            self._initialized += math.prod(shape)
        if self._initialized > MAX_INITIALIZED:
            raise DataError(f"{self.source} asks for more than the limit of {MAX_INITIALIZED} initial values.")
        return initializer

    def _parameter(self, x: ProtoVariable, rng: np.random.RandomState) -> Variable:
        if get_parameter(x.name) is None and (initializer := self._initializer(x, x.shape, rng)):
            get_parameter_or_create(x.name, x.shape, initializer)
        if (param := get_parameter(x.name)) is None:
            raise DataError(f"{self.source} has no values for the parameter {x.name}.")
        if param.shape != x.shape:
            raise ShapeError(f"{self.source} declares {x.name} with shape {x.shape}, but its values are {param.shape}.")
        return (param if x.need_grad else param.get_unlinked_variable(False)).apply(name=x.name)


# For each kind of weights, from their shape: the numbers of inputs and outputs, and the kernel.
_FANS: dict[str, Callable[..., tuple[Any, ...]]] = {
    "Affine": lambda shape: (shape[0], math.prod(shape[1:]), ()),
    "Convolution": lambda shape: (shape[-3], shape[0], shape[-2:]),
    "CLConv": lambda shape: (shape[-1], shape[0], shape[1:3]),
}
_DEVIATIONS = {
    "He": I.calc_normal_std_he_forward,
    "HeForward": I.calc_normal_std_he_forward,
    "HeBackward": I.calc_normal_std_he_backward,
    "Glorot": I.calc_normal_std_glorot,
}


def initializer_of(proto: Proto, rng: np.random.RandomState | None) -> Initializer | None:
    """The initializer that a message names by its `type` and `multiplier`, if it does."""
    kind, scale = proto.type, proto.multiplier
    plain: dict[str, Initializer] = {
        "Normal": I.NormalInitializer(scale, rng),
        "Uniform": I.UniformInitializer((-scale, scale), rng),
        "Range": I.RangeInitializer(0, scale),
        "Constant": I.ConstantInitializer(scale),
    }
    for layer, fans in _FANS.items():
        if kind == f"Uniform{layer}Glorot":
            return lambda shape: I.UniformInitializer(I.calc_uniform_lim_glorot(*fans(shape)), rng)(shape) * scale
        if deviation := _DEVIATIONS.get(kind.removeprefix(f"Normal{layer}")):
            return lambda shape: I.NormalInitializer(deviation(*fans(shape)), rng)(shape) * scale
    return plain.get(kind)
