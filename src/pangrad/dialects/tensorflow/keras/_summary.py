"""The table that `Model.summary` prints."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pangrad.dialects.tensorflow.keras._layer import Layer

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.keras._symbolic import Node


def _size(weights: Sequence[Variable]) -> str:
    count = sum(math.prod(x.shape.sizes) for x in weights)
    amount = float(sum(math.prod(x.shape.sizes) * x.dtype.size for x in weights))
    unit = min(int(math.log(max(amount, 1), 1024)), 4)
    return f"{count} ({amount / 1024**unit:.2f} {('Byte', 'KB', 'MB', 'GB', 'TB')[unit]})"


def _row(fields: list[str], edges: list[int]) -> Iterator[str]:
    """A field that is too wide goes on in the next line, after a comma if it has one."""
    while any(fields):
        line = ""
        for place, edge in enumerate(edges):
            room = max(edge - (edges[place - 1] if place else 0) - (2 if place < len(edges) - 1 else 0), 1)
            breaks = [fields[place].find(mark) + 2 for mark in ("),", "},", "],", "',") if mark in fields[place][:room]]
            cut = min([room, *breaks])
            line = (line + ("" if place else " ") + fields[place][:cut]).ljust(edge)[:edge]
            fields[place] = fields[place][cut:]
        yield line


def _output_shape(layer: Layer) -> str:
    shapes = {str(node.output_shapes) for node in layer._inbound_nodes}
    try:
        return str(layer.output_shape) if len(shapes) <= 1 else "multiple"
    except AttributeError:
        return "multiple"


def _sources(layer: Layer, nodes: list[Node]) -> list[str]:
    histories = [x._keras_history for node in nodes if node.layer is layer for x in node.keras_inputs]
    return [f"{source.name}[{call}][{place}]" for source, call, place in histories]


def _framed(line: str, depth: int, width: int) -> str:
    """With a bar on both sides for each model around it."""
    return "|" * depth + line.ljust(width)[: width - 2 * depth] + "|" * depth if depth else line


def layers_between(layers: list[Layer], patterns: Sequence[str]) -> list[Layer]:
    """From the first layer whose name matches one of two patterns to the last that matches the other."""
    matches = [[place for place, layer in enumerate(layers) if re.match(pattern, layer.name)] for pattern in patterns]
    if len(matches) != 2 or not all(matches):
        raise ValueError(f"`layer_range` must be two of the names {[layer.name for layer in layers]}, not {patterns}.")
    start, end = sorted((min(matches[0]), max(matches[1])))
    return layers[start : end + 1]


def summary_lines(
    model: Layer, layers: list[Layer], nodes: list[Node], width: int | None, positions: Sequence[float] | None,
    expand: bool, show_trainable: bool,
) -> Iterator[str]:  # fmt: skip
    """A row for each of the `layers`. Unless the `nodes` form a chain, it shows where its inputs come from."""
    inputs = [x for node in nodes for x in node.keras_inputs]
    is_chain = len(inputs) == len({id(x.node) for x in inputs}) and all(len(node.keras_inputs) < 2 for node in nodes)
    titles = ["Layer (type)", "Output Shape", "Param #"] + ["Connected to"] * (not is_chain)
    width = width or (65 if is_chain else 98)
    positions = positions or ([0.45, 0.85, 1.0] if is_chain else [0.3, 0.6, 0.7, 1.0])
    edges = [int(width * share) if positions[-1] <= 1 else int(share) for share in positions]
    if show_trainable:
        titles, edges, width = [*titles, "Trainable"], [*edges, width + 11], width + 11
    yield f'Model: "{model.name}"'
    yield "_" * width
    yield from _row(titles, edges)
    yield "=" * width

    def rows(layer: Layer, depth: int) -> Iterator[str]:
        count = str(layer.count_params()) if layer.built else "0 (unused)"
        fields = [f"{layer.name} ({type(layer).__name__})", _output_shape(layer), count]
        fields += [str(_sources(layer, nodes))] * (not is_chain) + ["Y" if layer.trainable else "N"] * show_trainable
        yield from (_framed(line, depth, width) for line in _row(fields, [edge - depth for edge in edges]))
        if expand and (inner := getattr(layer, "layers", None)):
            yield _framed("¯" * width, depth + 1, width)
            for place, each in enumerate(inner):
                if place:
                    yield _framed("", depth + 1, width)
                yield from rows(each, depth + 1)
            yield _framed("¯" * width, depth, width)

    for layer in layers:
        yield from rows(layer, 0)
        if not (expand and getattr(layer, "layers", None)):
            yield " " * width
    yield "=" * width
    yield f"Total params: {_size(model.weights)}"
    yield f"Trainable params: {_size(model.trainable_weights)}"
    yield f"Non-trainable params: {_size(model.non_trainable_weights)}"
    yield "_" * width
