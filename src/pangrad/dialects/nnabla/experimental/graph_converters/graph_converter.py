"""The walk that copies a graph, and asks a modifier about each function."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.nnabla._definitions import OPERATIONS, connect
from pangrad.dialects.nnabla._function import Application, Function, as_list
from pangrad.dialects.nnabla._passes import Plan
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import auto_forward
from pangrad.dialects.nnabla.function import PythonCall
from pangrad.dialects.nnabla.functions import sink
from pangrad.dialects.nnabla.parameter import names_of_parameters, set_parameter

__all__ = ["FunctionModifier", "GraphConverter"]

Modified = Variable | Sequence[Variable] | None


class FunctionModifier:
    """Subclass it with `modify`. It gets each function of the old graph in turn, with its inputs in the new one."""

    def __init__(self) -> None:
        self._given_inputs: dict[Function, Sequence[Variable]] = {}
        self._copies: dict[int, Variable] = {}  # by identity, since a variable equals those unlinked from it
        self._derived_names: set[str] = set()
        self._names: dict[Variable, str] | None = None

    @hints("f", "inputs")
    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        """What takes the place of the outputs of `f`, or None to apply it as it is."""

    def __finish__(self) -> None:
        """Called after each graph, for a subclass to forget its state."""

    def __call__(self, f: Function) -> None:
        inputs = [self._copy_of(x) for x in f.inputs]
        given = self._given_inputs.get(f, ())
        inputs[: len(given)] = given
        modified = self.modify(f, inputs)
        self.outputs = as_list(self._modify_as_same(f, inputs) if modified is None else modified)
        if not all(isinstance(y, Variable) for y in self.outputs):
            raise ValueError(f"{type(self).__name__}.modify must return a variable or None, not {modified!r}.")
        for old, new in zip(f.output_slots(), self.outputs, strict=False):
            if old is not None:
                self._copies[id(old)] = new
                new.persistent |= old.persistent

    def init_map_func_inputs(self, f: Function, inputs: Sequence[Variable]) -> None:
        """Give `f` these as its first inputs."""
        self._given_inputs[f] = inputs

    def get_parameter_scope(self, v: Variable) -> str:
        """The scope of a parameter, from the current one."""
        return os.path.dirname(self._name_of(v) or "")

    def finish_up(self) -> None:
        FunctionModifier.__init__(self)
        self.__finish__()

    def _copy_of(self, x: Variable) -> Variable:
        while x._source is not None:
            x = x._source
        return self._copies.get(id(x), x)

    def _name_of(self, param: Variable) -> str | None:
        if self._names is None:
            self._names = names_of_parameters()
        return self._names.get(param)

    def _modify_as_same(self, f: Function, inputs: Sequence[Variable]) -> Modified:
        if isinstance(f, Application):
            return connect(Application(f.operation, inputs, f.arguments))
        if isinstance(f, PythonCall):
            return f.definition(*inputs, n_outputs=len(f.shapes))
        raise UnsupportedError(f"Converting the function {f.name} is not supported by pangrad.")

    def _call_function(self, type_name: str, inputs: Sequence[Variable], args: Mapping[str, object]) -> Any:
        return OPERATIONS[type_name].call(*inputs, **args)

    def _derive(self, source: Variable, name: str, values: np.ndarray) -> Variable:
        """A new parameter, in the scope of `source` if that has one. A name is given once in a graph."""
        param = Variable.from_numpy_array(values, need_grad=source.need_grad)
        if self._name_of(source) is not None:
            self._register(os.path.join(self.get_parameter_scope(source), name), param)
        return param

    def _register(self, name: str, param: Variable) -> None:
        name = f"{name}-{len(self._derived_names)}" if name in self._derived_names else name
        self._derived_names.add(name)
        set_parameter(name, param)


class GraphConverter:
    """Applies modifiers one after another. The old graph stays as it is."""

    def __init__(self, modifiers: Sequence[FunctionModifier | Sequence[FunctionModifier]] = ()) -> None:
        self._modifiers = list(_flattened(modifiers))

    def convert(self, o: Variable | Sequence[Variable]) -> Variable | list[Variable]:
        """The counterpart of a variable, or of each in a list."""
        outputs = as_list(o)
        for modifier in self._modifiers:
            with auto_forward(False):
                *functions, _end = Plan([sink(*outputs)]).functions  # with an end, an output counts as used
                try:
                    for function in functions:
                        modifier(function)
                    outputs = [modifier._copy_of(y) for y in outputs]
                finally:
                    modifier.finish_up()
        return outputs[0] if isinstance(o, Variable) else outputs


def _flattened(modifiers: Sequence[Any]) -> Iterator[FunctionModifier]:
    for modifier in modifiers:
        yield from _flattened(modifier) if isinstance(modifier, list | tuple) else [modifier]


def values_of(x: Variable) -> np.ndarray:
    return x.data.get_data("r", np.float32)
