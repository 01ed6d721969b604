"""Gradients that are registered by name, and take the place of an op's own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TypeVar

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import building
from pangrad.dialects.tensorflow._framework.basics import constant, identity
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import Op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.arithmetic import add
from pangrad.dialects.tensorflow._ops.arrays import stop_gradient
from pangrad.dialects.tensorflow._runtime.custom import attach_rule

F = TypeVar("F", bound=Callable[..., object])
_REGISTERED: dict[str, Callable[..., Tree]] = {}
# TensorFlow's own gradients that don't look at the values, and so suit other ops.
_STAND_INS: dict[str, Callable[..., Tensor]] = {
    "Identity": identity,
    "Add": add,
    "AddV2": add,
    "StopGradient": stop_gradient,
}


class RegisterGradient:
    """A decorator that names a function `(op, grad)` for `Graph.gradient_override_map`."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError("op_type must be a string")
        self._name = op_type

    def __call__(self, f: F) -> F:
        if self._name in _REGISTERED or self._name in _STAND_INS:
            raise KeyError(f"Registering two gradient with name {self._name!r}!")
        _REGISTERED[self._name] = f
        return f


def add_overridden(graph: Graph, gradient: str, declared: Op, values: list[Tree], name: str | None) -> Tree:
    """Add an op whose gradient is the one of that name."""
    if gradient not in _REGISTERED and gradient not in _STAND_INS:
        raise LookupError(f"No gradient is registered as {gradient!r}. Register it before the op is made.")
    result = building.add_op(graph, declared, values, "overridden")
    outputs, inputs = nest.flatten(result), nest.flatten([values[place] for place in declared.inputs])
    inputs = [
        building.symbolic(x) if not isinstance(x, int | float) else constant(x, outputs[0].dtype)
        for x in inputs
        if x is not None
    ]
    seen = SimpleNamespace(
        inputs=inputs, outputs=outputs, type=declared.type_name, name=outputs[0].op.name, graph=graph
    )
    seen.get_attr = lambda attribute: values[declared.places[attribute]]

    def rule(grads: list[Tensor], _captures: object = None) -> Sequence[Tensor | None]:
        found = grads if gradient in _STAND_INS else nest.flatten(_REGISTERED[gradient](seen, *grads))
        if len(found) != len(sources):
            raise ValueError(f"The gradient {gradient!r} must give {len(sources)} values, not {len(found)}.")
        return found

    sources = [_STAND_INS[gradient](*inputs)] if gradient in _STAND_INS else inputs
    return nest.pack_sequence_as(result, attach_rule(outputs, sources, rule, name or declared.type_name))


Graph.add_overridden = add_overridden
