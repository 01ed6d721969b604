"""A run's pictures, drawn with matplotlib, which is optional."""

from __future__ import annotations

import importlib.util
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.formats.atomic import atomic_write

_MOST_NAMED_CLASSES = 40
_MOST_COUNTED_CLASSES = 20
_SAMPLES_IN_ROW = 8


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


@contextmanager
def _figure(path: Path, width: float, height: float, layout: Any = "constrained") -> Iterator[Any]:
    import matplotlib
    from matplotlib.figure import Figure

    # A class name is plain text, even with dollar signs, and may be in a script that the font lacks.
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure((width, height), layout=layout)
        yield figure
        with atomic_write(path) as file:
            figure.savefig(file, format="png", dpi=100)


def _short(name: str) -> str:
    name = name.encode(errors="replace").decode()
    return name if len(name) <= 16 else name[:15] + "…"


def draw_curves(path: Path, history: Sequence[Mapping[str, Any]]) -> None:
    with _figure(path, 9, 3.5) as figure:
        for axes, measure in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
            for key in (key for key in history[-1] if key.endswith(measure)):
                axes.plot([logs["epoch"] for logs in history], [logs[key] for logs in history], ".-", label=key)
            axes.set(xlabel="epoch", title=measure)
            axes.xaxis.get_major_locator().set_params(integer=True)
            axes.legend()


def draw_predictions(
    path: Path, samples: Sequence[tuple[Any, int]], probabilities: np.ndarray, classes: Sequence[str]
) -> None:
    """Each PIL image under its predicted class. A wrong one is red, with the true class below."""
    rows = math.ceil(len(samples) / _SAMPLES_IN_ROW)
    with _figure(path, 1.4 * _SAMPLES_IN_ROW, 1.7 * rows, layout=None) as figure:  # laying out many axes takes seconds
        figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.25 / rows, hspace=0.4)
        for place, ((image, label), row) in enumerate(zip(samples, probabilities, strict=True), 1):
            axes, chosen = figure.add_subplot(rows, _SAMPLES_IN_ROW, place), int(row.argmax())
            axes.imshow(np.asarray(image), cmap="gray", vmin=0, vmax=255)
            axes.set_axis_off()
            truth = "" if chosen == label else f"\n(is {_short(classes[label])})"
            title = f"{_short(classes[chosen])}: {row[chosen]:.0%}{truth}"
            axes.set_title(title, y=1, fontsize=8, color="crimson" if truth else "black")


def draw_confusion(path: Path, counts: np.ndarray, classes: Sequence[str]) -> None:
    side = min(4 + 0.3 * len(classes), 14)
    with _figure(path, side, side) as figure:
        axes = figure.subplots()
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set(xlabel="predicted", ylabel="true")
        if len(classes) <= _MOST_NAMED_CLASSES:
            names = [_short(name) for name in classes]
            axes.set_xticks(range(len(classes)), names, rotation=45, ha="right")
            axes.set_yticks(range(len(classes)), names)
        for row, column in np.argwhere(counts) if len(classes) <= _MOST_COUNTED_CLASSES else ():
            color = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=color, fontsize=8)
