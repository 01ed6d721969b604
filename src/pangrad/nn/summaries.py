"""A table of a model's layers, with their output shapes and parameter counts."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pangrad import ops
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor
from pangrad.nn import hooks, tree

Shapes: TypeAlias = "Shape | list[Shapes] | None"  # None for what is no tensor, or for a layer that was not run


class Row(NamedTuple):
    name: str
    module: tree.BaseModule
    input_shape: Shapes
    output_shape: Shapes
    parameters: int


@dataclass(frozen=True, repr=False)
class Summary:
    """Print it, or read its fields. A tied parameter counts once in the totals."""

    rows: list[Row]
    parameters: int
    trainable: int

    def __repr__(self) -> str:
        cells = [("Layer", "Type", "Output shape", "Parameters")]
        for row in self.rows:
            shape = "" if row.output_shape is None else str(row.output_shape)
            cells.append((row.name, type(row.module).__name__, shape, f"{row.parameters:,}"))
        name, kind, output, count = (max(map(len, column)) for column in zip(*cells, strict=True))
        lines = [f"{a:<{name}}  {b:<{kind}}  {c:<{output}}  {d:>{count}}" for a, b, c, d in cells]
        rule = "-" * len(lines[0])
        return "\n".join(
            [lines[0], rule, *lines[1:], rule, f"{self.parameters:,} parameters, {self.trainable:,} trainable"]
        )


def _shapes(value: object) -> Shapes:
    if isinstance(value, tuple | list):
        shapes: list[Shapes] = [shape for shape in map(_shapes, value) if shape is not None]
        return shapes[0] if len(shapes) == 1 else shapes
    return ops.shape(value) if isinstance(value, BaseTensor) else None


def summary(model: tree.BaseModule, *inputs: object, **named_inputs: object) -> Summary:
    """List the layers that have parameters of their own or no children.

    Given inputs, the model runs once in inference mode, which changes nothing in it, and the layers are listed in the
    order of their calls, with shapes. Layers that were not called come last.
    """
    layers = [(name, layer) for name, layer in tree.named_modules(model) if layer._parameters or not layer._modules]
    calls: list[tuple[str, tree.BaseModule, Shapes, Shapes]] = []

    def note(name: str, layer: tree.BaseModule, args: Sequence[BaseTensor], output: BaseTensor) -> None:
        calls.append((name, layer, _shapes(args), _shapes(output)))

    if inputs or named_inputs:
        with ExitStack() as undo, ops.no_grad():
            for _, module in tree.named_modules(model):
                undo.callback(setattr, module, "training", module.training)
            for name, layer in layers:
                undo.enter_context(hooks.add_hook(layer, "_forward_hooks", functools.partial(note, name)))
            tree.set_training(model, False)
            model(*inputs, **named_inputs)
    called = {name for name, *_ in calls}
    calls += [(name, layer, None, None) for name, layer in layers if name not in called]
    counts = {name: sum(ops.size(x) for _, x in tree.named_members(layer, recurse=False)) for name, layer in layers}
    parameters = tree.parameters(model)
    trainable = sum(ops.size(x) for x in parameters if ops.requires_grad(x))
    return Summary([Row(*call, counts[call[0]]) for call in calls], sum(map(ops.size, parameters)), trainable)
