"""The branches of 1.x: a Switch sends a value down one of two paths, and a Merge takes it from the one that ran.

Each node on such a path is computed only while its conditions hold. Otherwise it gives blanks, which no Merge takes.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.references import producer, tensor_name

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.table import Rule

SWITCHES, MERGES = ("Switch", "RefSwitch"), ("Merge", "RefMerge")
_HARMLESS = ("Const", "Identity", "Shape", *SWITCHES)  # even on blanks
Conditions = frozenset[tuple[str, bool]]  # the names of predicates, each with the value that it must have


class Paths:
    """The conditions of each of a graph's nodes, which must be in order."""

    def __init__(self, nodes: Sequence[Message]) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._conditions: dict[str, Conditions] = {}
        for node in nodes if any(node.op in SWITCHES for node in nodes) else ():
            if node.op in MERGES:
                parts = [self._of(each) for each in node.input if each[0] != "^"]
                self._conditions[node.name] = frozenset.intersection(*parts)
            else:
                self._conditions[node.name] = frozenset().union(*map(self._of, node.input))

    def _of(self, reference: str) -> Conditions:
        node, conditions = self._nodes.get(producer(reference)), self._conditions.get(producer(reference), frozenset())
        if node is None or node.op not in SWITCHES or reference[0] == "^":
            return conditions
        predicate = node.input[1]
        while (source := self._nodes.get(producer(predicate))) is not None and source.op == "Identity":
            predicate = source.input[0]
        return conditions | {(tensor_name(predicate), reference.endswith(":1"))}

    def apply(self, node: Message, read: Rule, inputs: list[object], value: Callable[[str], Tensor]) -> Any:
        """`read(*inputs)`, if the node's conditions hold. `value` gives a tensor by its name."""
        conditions = self._conditions.get(node.name)
        if node.op in MERGES and conditions is not None:
            choices = [self._of(each) - conditions for each in node.input[: len(inputs)]]
            return _merged([_hold(each, value) for each in choices[:-1]], inputs, 0)
        if not conditions or node.op in _HARMLESS:
            return read(*inputs)
        if tf.executing_eagerly() and not _hold(conditions, value):
            return _Dead()
        return read(*inputs) if tf.executing_eagerly() else _guarded(_hold(conditions, value), read, inputs)


class _Dead(list[Any]):
    """The outputs of a node that didn't run."""

    def __getitem__(self, _: object) -> Any:
        return tf.constant(False)


def _hold(conditions: Conditions, value: Callable[[str], Tensor]) -> Tensor:
    terms = [value(name) if wanted else tf.logical_not(value(name)) for name, wanted in sorted(conditions)]
    return functools.reduce(tf.logical_and, terms) if terms else tf.constant(True)


def _merged(chosen: Sequence[Tensor], inputs: Sequence[Any], place: int) -> list[Any]:
    def taken() -> list[Any]:
        return [inputs[place], tf.constant(place)]

    return (
        taken() if place == len(chosen) else tf.cond(chosen[place], taken, lambda: _merged(chosen, inputs, place + 1))
    )


def _guarded(holds: Tensor, read: Rule, inputs: list[object]) -> list[Any]:
    made: list[Any] = []

    def live() -> list[Any]:
        made.extend(with_effects(lambda: [*outputs_of(read(*inputs)), tf.constant(True)]))
        return made

    return list(tf.cond(holds, live, lambda: list(map(_blank, made))))


def _blank(x: Any) -> Any:
    if isinstance(x, tf.TensorArray):
        return x._rebuilt(tf.TensorArray(x.dtype, 0).flow)
    return tf.zeros([size or 0 for size in x.shape.sizes or ()], x.dtype)


def outputs_of(result: Any) -> list[Any]:
    if isinstance(result, list):
        return result
    return [] if result is None or isinstance(result, tf.Operation) else tf.nest.flatten(result)


def with_effects(compute: Callable[[], list[Any]]) -> list[Any]:
    """In a 1.x graph, where an op runs only if it is needed, the tensors then need all ops with effects."""
    if tf.executing_eagerly() or (graph := get_default_graph()).building_function:
        return compute()
    first, results = len(graph.operations), compute()
    effects = [x for x in graph.operations[first:] if x.node.stateful and x.collector is graph.collectors[-1]]
    with tf.control_dependencies(effects):
        return [tf.identity(x) if effects and isinstance(x, tf.Tensor) else x for x in results]
