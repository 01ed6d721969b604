"""From the traces of one model to the operations that compute its outputs."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.export.portable import elements, layers, shapes  # noqa: F401  (they fill RULES)
from pangrad.export.portable.graph import RULES, Graph, Inexpressible, Node, Operation, Wire, same
from pangrad.export.portable.sampling import FIX_IT, Samples, numbered
from pangrad.graph.tracing import Step, Traversal, Value


class Translation(NamedTuple):
    inputs: dict[str, Wire]
    outputs: dict[str, Wire]
    operations: list[Operation]  # those that the outputs need, in order
    constants: dict[str, np.ndarray]


def translate(samples: Samples, output_names: Sequence[str], graph: Graph) -> Translation:
    """Fill the empty `graph`."""
    if not samples.traces[0].outputs:
        raise UnsupportedError("The model returns no tensor, so there is nothing to export.")
    aligned = _Alignment(samples.traces)
    names = [*samples.inputs, *numbered(output_names, len(aligned.outputs), "output")]
    if len(set(names)) != len(samples.traces[0].inputs) + len(aligned.outputs):
        raise ValueError(f"The inputs and outputs need different names, but have {names}.")
    for name in names:
        graph.claim(name)
    inputs = dict(zip(samples.inputs, aligned.inputs, strict=True))
    for name, wire in inputs.items():
        graph.define(wire, name)
    _translate(graph, aligned, samples)
    outputs = dict(zip(names[len(inputs) :], aligned.outputs, strict=True))
    graph.nodes += [Operation("Identity", [wire.name], [name], {}) for name, wire in outputs.items()]
    operations, used = _needed(graph.nodes, set(outputs))
    return Translation(inputs, outputs, operations, {name: x for name, x in graph.constants.items() if name in used})


class _Alignment:
    """The steps that the outputs need, each matched with its twins in the other traces."""

    def __init__(self, traces: Sequence[Traversal]) -> None:
        self._wires: dict[tuple[Value, ...], Wire] = {}
        self._nodes: dict[tuple[Step, ...], Node] = {}
        self.inputs = [self._wire(values) for values in zip(*(each.inputs for each in traces), strict=True)]
        if len({len(each.outputs) for each in traces}) > 1:
            raise UnsupportedError(f"The number of the model's outputs changes with a free axis. {FIX_IT}")
        self.outputs = [self._wire(values) for values in zip(*(each.outputs for each in traces), strict=True)]
        self.constants: list[Wire] = []

        waiting, seen = list(self.outputs), set(self.inputs)
        while waiting:
            wire = waiting.pop()
            if wire in seen:
                continue
            seen.add(wire)
            if _is_stored(wire):
                self.constants.append(wire)
            elif wire.node is None:
                waiting += [x for x in self._node(wire).operands if isinstance(x, Wire)]
        position = {step: place for place, step in enumerate(traces[0].steps)}
        self.nodes = [self._nodes[steps] for steps in sorted(self._nodes, key=lambda steps: position[steps[0]])]

    def _wire(self, values: tuple[Value, ...]) -> Wire:
        return self._wires.setdefault(values, Wire(values))

    def _node(self, wire: Wire) -> Node:
        steps: tuple[Any, ...] = tuple(value.step for value in wire.values)
        outlines = [_outline(step) for step in steps]
        if None in steps or len(set(outlines)) > 1:
            name = next(step.op.name for step in steps if step is not None)
            raise UnsupportedError(
                f"The model takes other steps when a free axis changes, as a loop over it does (near {name}). {FIX_IT}"
            )
        columns = zip(*(step.operands for step in steps), strict=True)
        operands = [self._wire(x) if isinstance(x[0], Value) else None if x[0] is None else x for x in columns]
        node = self._nodes[steps] = Node([step.op for step in steps], operands)
        node.results = [self._wire(values) for values in zip(*(step.results for step in steps), strict=True)]
        for result in node.results:
            result.node = node
        return node


def _outline(step: Step | None) -> Hashable:
    if step is None:
        return None
    kinds = tuple((x.dtype, len(x.shape)) if isinstance(x, Value) else x is None for x in step.operands)
    return step.op.name, kinds


def _is_stored(wire: Wire) -> bool:
    """Whether no step is to compute it. What follows from weights alone is stored, unless that takes more room."""
    if all(value.step is None for value in wire.values):
        if any(value.from_input for value in wire.values):
            raise UnsupportedError(f"The model picks another input when a free axis changes. {FIX_IT}")
        return True
    step = wire.values[0].step
    room = 0 if step is None else sum(x.array.size for x in step.values)
    return wire.values[0].array.size <= room and wire.constant is not None


def _translate(graph: Graph, aligned: _Alignment, samples: Samples) -> None:
    stored = set(aligned.constants)

    def store(wires: Sequence[Wire]) -> None:
        for wire in wires:
            if not isinstance(wire, Wire) or wire.name:
                continue
            if wire not in stored:
                raise Inexpressible(f"it needs a result of {wire.node.op.name} that ONNX lacks.")  # type: ignore[union-attr]
            name = samples.weight_names.get(wire.values[0].tensor._storage)
            graph.define(wire, _rebuilt(graph, wire) if wire.constant is None else graph.constant(wire.constant, name))

    culprit = ""
    try:
        for node in aligned.nodes:
            culprit = node.op.name
            if type(node.op) not in RULES:
                raise Inexpressible("pangrad has no ONNX form for it.")
            store(node.operands)
            names = RULES[type(node.op)](graph, node, *node.operands)
            for wire, name in zip(node.results, [names] if isinstance(names, str) else names, strict=False):
                graph.define(wire, name)
        culprit = "the output"
        store(aligned.outputs)
    except Inexpressible as error:
        raise UnsupportedError(f"Can't export {culprit}: {error}") from None


def _rebuilt(graph: Graph, wire: Wire) -> str:
    """A tensor that the model makes outside the primitives, and that differs between the traces."""
    arrays = [value.array for value in wire.values]
    first = arrays[0]
    same([(array.ndim, array.dtype) for array in arrays], "operand's rank")
    if len(set(wire.shapes)) == 1:
        if first.dtype.kind == "i" and first.ndim <= 1:  # sizes, as TensorFlow's `shape` gives them
            return graph.cast(
                graph.reshape(graph.sizes([x.ravel().tolist() for x in arrays]), wire.shapes), first.dtype
            )
    elif first.size and all((x == first.flat[0]).all() for x in arrays):
        return graph.op("Expand", np.array(first.flat[0]), graph.sizes(wire.shapes))
    elif first.ndim == 1 and first.size and all((x == first[0] + np.arange(len(x))).all() for x in arrays):
        return graph.op("Add", graph.cast(graph.count_to(wire.column(0)), first.dtype), np.array(first[0]))
    elif first.ndim == 2:
        for diagonal in (0, -1, 1):
            if all((x == np.tri(len(x), x.shape[1], diagonal)).all() for x in arrays):
                return graph.cast(graph.triangle(wire.column(0), wire.column(1), diagonal), first.dtype)
    raise Inexpressible(
        f"it uses a tensor of shape {first.shape} that is random, or made outside the engine from a "
        "free size. Make it an input, or fix that axis."
    )


def _needed(nodes: Sequence[Operation], outputs: set[str]) -> tuple[list[Operation], set[str]]:
    """The nodes that lead to the outputs, and every name that they use."""
    kept, used = [], set(outputs)
    for node in reversed(nodes):
        if used.intersection(node.outputs):
            kept.append(node)
            used.update(node.inputs)
    return kept[::-1], used
