"""A run's pictures, drawn with matplotlib, which is optional."""

from __future__ import annotations

import importlib.util
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from pangrad.vision.figures import drawing

MOST_SAMPLES = 24
MOST_CLASSES = 40
_MOST_COUNTED_CLASSES = 20
_SAMPLES_IN_ROW = 8


class Guess(NamedTuple):
    label: str
    predicted: str
    probability: float


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def _short(name: str) -> str:
    name = "".join(char if char.isprintable() else "?" for char in name)
    return name if len(name) <= 16 else name[:15] + "…"


def draw_curves(path: Path, history: Sequence[Mapping[str, float]]) -> None:
    with drawing(path, 9, 3.5) as figure:
        for axes, measure in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
            for key in (key for key in history[-1] if key.endswith(measure)):
                axes.plot([logs["epoch"] for logs in history], [logs[key] for logs in history], ".-", label=key)
            axes.set(xlabel="epoch", title=measure)
            axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
            axes.legend()


def draw_guesses(path: Path, images: Sequence[Image.Image], guesses: Sequence[Guess]) -> None:
    """Each image under its predicted class. A wrong one is red, with the true class below."""
    columns = min(len(images), _SAMPLES_IN_ROW)
    rows, text = math.ceil(len(images) / columns), "".join(guess.label + guess.predicted for guess in guesses)
    with drawing(path, 1.5 * columns, 1.8 * rows, text, layout=None) as figure:  # laying out many axes takes seconds
        figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.25 / rows, hspace=0.35)
        for place, (image, guess) in enumerate(zip(images, guesses, strict=True), 1):
            axes = figure.add_subplot(rows, columns, place)
            axes.imshow(np.asarray(image), cmap="gray", vmin=0, vmax=255)
            axes.set_axis_off()
            truth = "" if guess.predicted == guess.label else f"\n(is {_short(guess.label)})"
            title = f"{_short(guess.predicted)}: {guess.probability:.0%}{truth}"
            axes.set_title(title, y=1, fontsize=8, color="crimson" if truth else "black")


def draw_confusion(path: Path, counts: np.ndarray, totals: np.ndarray, classes: Sequence[str], out_of: int) -> None:
    """`totals` counts each class's images, also those that were taken for one that isn't drawn."""
    side, names = min(4 + 0.3 * len(classes), 14), [_short(name) for name in classes]
    with drawing(path, side, side, "".join(names)) as figure:
        axes = figure.subplots()
        shares = counts / np.maximum(totals[:, None], 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set(xlabel="predicted", ylabel="true")
        if len(classes) < out_of:
            axes.set_title(f"The {len(classes)} most confused of {out_of} classes")
        axes.set_xticks(range(len(classes)), names, rotation=45, ha="right")
        axes.set_yticks(range(len(classes)), names)
        size = 8 if len(classes) <= _MOST_COUNTED_CLASSES else 6
        for row, column in np.argwhere(counts):
            color = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=color, fontsize=size)
