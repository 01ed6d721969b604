"""A picture of a model."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import (
    PathLike,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._summary import layers_between
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor
from pangrad.dialects.tensorflow.keras.utils._layout import arranged
from pangrad.formats.atomic import atomic_write
from pangrad.train.pictures import can_draw

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._models import Model

_POINTS, _LETTER, _LINE = (
    9,
    0.0753,
    0.165,
)  # the font's size, and in inches the width of a letter and the height of a line
_MOST_PIXELS = 60_000  # along a side; PNG readers and matplotlib's older releases stop at 65,536


class _Diagram:
    """A box for each layer, in an order in which arrows point forwards."""

    def __init__(self, expands: bool) -> None:
        self.expands = expands
        self.boxes: list[tuple[Layer, int]] = []  # each layer, and how deeply it is nested
        self.edges: dict[tuple[int, int], None] = {}

    def box(self, layer: Layer, depth: int, sources: Iterable[int]) -> int:
        self.edges |= dict.fromkeys((source, len(self.boxes)) for source in sources)
        self.boxes.append((layer, depth))
        return len(self.boxes) - 1

    def call(self, layer: Layer, depth: int, sources: list[int]) -> list[int]:
        """The boxes that give the results of one call of a layer."""
        if self.expands and getattr(layer, "_network", None) is not None:
            return self.model(layer, depth + 1, sources)
        return [self.box(layer, depth, sources)]

    def model(self, model: Layer, depth: int, sources: list[int]) -> list[int]:
        network, known = getattr(model, "_network", None), dict[int, int]()
        if network is None:  # nothing says how its layers are wired
            return [self.box(model, depth, sources)]
        for place, x in enumerate(network.inputs):
            known[id(x)] = self.box(x.node.layer, depth, sources[place : place + 1])
        for node in (node for node in network.nodes if not node.is_input):
            ends = self.call(node.layer, depth, [known[id(x)] for x in node.keras_inputs])
            outputs = [x for x in nest.flatten(node.outputs) if type(x) is KerasTensor]
            known |= {id(x): ends[min(place, len(ends) - 1)] for place, x in enumerate(outputs)}
        return [known[id(x)] for x in network.outputs]

    def keep(self, layers: list[Layer]) -> None:
        wanted = {id(inner) for layer in layers for inner in layer._flatten_layers()}
        places = {
            old: new for new, old in enumerate(n for n, (layer, _) in enumerate(self.boxes) if id(layer) in wanted)
        }
        self.boxes = [self.boxes[old] for old in places]
        self.edges = dict.fromkeys((places[a], places[b]) for a, b in self.edges if a in places and b in places)


class Picture(NamedTuple):
    """What a notebook shows."""

    filename: str

    def _repr_png_(self) -> bytes | None:
        return Path(self.filename).read_bytes() if self.filename.lower().endswith(".png") else None

    def _repr_svg_(self) -> str | None:
        return Path(self.filename).read_text("utf-8") if self.filename.lower().endswith(".svg") else None


def _draw(diagram: _Diagram, labels: list[list[str]], path: str, rankdir: str, dpi: float) -> None:
    import matplotlib
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import Polygon, Rectangle

    order, sign = -1 if rankdir in ("lr", "rl") else 1, -1 if rankdir in ("tb", "rl") else 1
    sizes = [(_LETTER * max(map(len, lines)) + 0.25, _LINE * len(lines) + 0.14) for lines in labels]
    layout = arranged([(size[::order][0], size[::order][1]) for size in sizes], list(diagram.edges))
    centres, *routes = ((np.array(x) * (order, sign))[:, ::order] for x in (layout.centres, *layout.routes))
    corners = np.vstack([centres - np.array(sizes) / 2, centres + np.array(sizes) / 2, *routes])
    low, high = corners.min(0) - 0.1, corners.max(0) + 0.1
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):  # a layer's name is plain text
        figure = Figure(tuple(high - low))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()
        axes.add_collection(LineCollection(routes, colors="#444444", linewidths=1), autolim=False)
        for *_, before, tip in routes:
            step = 0.1 * (tip - before) / np.hypot(*(tip - before))
            wing = step[::-1] * (0.35, -0.35)
            axes.add_artist(Polygon([tip, tip - step + wing, tip - step - wing], color="#444444", linewidth=0))
        for (x, y), (width, height), lines, (_, depth) in zip(centres, sizes, labels, diagram.boxes, strict=True):
            colour = ("#eef3fb", "#fdf3e1", "#e9f6ea")[depth % 3]
            axes.add_artist(Rectangle((x - width / 2, y - height / 2), width, height, fc=colour, ec="#444444"))
            axes.text(
                x, y, "\n".join(lines), ha="center", va="center", family="monospace", size=_POINTS, linespacing=1.3
            )
        with atomic_write(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:] or "png", dpi=min(dpi, _MOST_PIXELS / max(high - low)))


@public
def plot_model(
    model: Model, to_file: PathLike = "model.png", show_shapes: bool = False, show_dtype: bool = False,
    show_layer_names: bool = True, rankdir: str = "TB", expand_nested: bool = False, dpi: int = 96,
    layer_range: Sequence[str] | None = None, show_layer_activations: bool = False, show_trainable: bool = False,
) -> Picture | None:  # fmt: skip
    """Draw the calls of a model's layers as boxes and arrows: from top to bottom, or with "LR" from left to right.

    The file's ending chooses the format. Without matplotlib, it warns and draws nothing.
    """
    if not model.built:
        raise ValueError("This model has not yet been built. Build it with `build()`, or call it on a batch of data.")
    if not can_draw():
        warnings.warn(f"{to_file} is not written: drawing needs `pip install 'pangrad[demo]'`.", stacklevel=2)
        return None

    def label(layer: Layer) -> list[str]:
        lines = [*[layer.name] * show_layer_names, type(layer).__name__]
        if isinstance(inner := getattr(layer, "layer", None), Layer):
            lines[-1] += f"({type(inner).__name__})"
        if show_layer_activations and (function := getattr(layer, "activation", None)) is not None:
            lines.append(getattr(function, "__name__", type(function).__name__))
        lines += [str(layer.dtype)] * show_dtype + ["trainable" if layer.trainable else "frozen"] * show_trainable
        if show_shapes and layer._inbound_nodes:
            lines += [f"in:  {layer.get_input_shape_at(-1)}", f"out: {layer.get_output_shape_at(-1)}"]
        return lines

    diagram = _Diagram(expand_nested)
    diagram.model(model, 0, [])
    if layer_range is not None:
        diagram.keep(layers_between(model.layers, layer_range))
    direction = one_of(rankdir, "rankdir", "tb", "bt", "lr", "rl")
    _draw(diagram, [label(layer) for layer, _ in diagram.boxes], os.fspath(to_file), direction, dpi)
    return Picture(os.fspath(to_file))
