"""List the names, types, shapes and statistics of the tensors in a checkpoint. No code from it is run.

The format is told by the content. The statistics are of the finite values, and of a complex number's magnitude.
"""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad.formats import weights

_CHUNK = 1 << 18
_MOST_LISTED = 10
_STATISTICS = ("min", "max", "mean", "std")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a checkpoint; for TensorFlow, also its prefix or its folder, a SavedModel or a graph",
    )
    parser.add_argument("--only", metavar="PATTERN", help="list the names in which this regular expression is found")
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of a table")


def main(options: argparse.Namespace) -> None:
    format, contents = weights.read_weights(options.file)
    arrays = weights.edit(contents.arrays, only=options.only)
    rows = [{"name": name, "dtype": x.dtype.name, "shape": x.shape, **statistics(x)} for name, x in arrays.items()]
    if options.json:
        found = {key: about for key, about in (("graph", contents.graph), ("model", contents.model)) if about}
        print(json.dumps({"format": format.title, "tensors": rows, "others": contents.others, **found}))
        return
    count, size = sum(x.size for x in arrays.values()), sum(x.nbytes for x in arrays.values())
    print(f"{format.title}: {len(rows)} tensor{'s' * (len(rows) != 1)}, {count:,} values, {size:,} bytes")
    if rows:
        _print_table(rows)
    if contents.others:
        print(f"Not numeric tensors: {listed(contents.others)}")
    if contents.graph is not None:
        _print_graph(contents.graph)
    if contents.model is not None:
        _print_model(contents.model)


def _tensor(name: str, about: dict[str, Any]) -> str:
    sizes = about.get("shape")
    shape = "..." if sizes is None else ", ".join("?" if size is None else str(size) for size in sizes)
    return f"{name}: {about['dtype']}[{shape}]" if about else name


def _print_model(model: dict[str, Any]) -> None:
    print(_shown(f"{model['class']}, saved by Keras {model['keras_version']}"))
    if model["inputs"]:
        print(f"Inputs: {listed([_tensor(*pair) for pair in model['inputs'].items()])}")
    if layers := model["layers"]:
        print(f"{sum(layers.values()):,} layers: {listed([f'{n} {kind}' for kind, n in layers.items()])}")
    for role, title in model["compiled"].items():
        print(f"{role.capitalize()}: {_shown(title)}")


def _print_graph(graph: dict[str, Any]) -> None:
    for key, signature in graph["signatures"].items():
        inputs, outputs = ([_tensor(*pair) for pair in signature[side].items()] for side in ("inputs", "outputs"))
        print(f"{listed([key])}: {listed(inputs)} -> {listed(outputs)}")
    print(f"{sum(graph['ops'].values()):,} nodes: {listed([f'{n} {kind}' for kind, n in graph['ops'].items()])}")


def statistics(array: np.ndarray) -> dict[str, Any]:
    """In pieces, so that a large tensor is never held in float64. A statistic of no values is None."""
    flat, counts, pieces = array.ravel("K"), [], []
    with np.errstate(all="ignore"):
        for start in range(0, flat.size, _CHUNK):
            piece = flat[start : start + _CHUNK]
            values = (abs(piece) if piece.dtype.kind == "c" else piece).astype(np.float64)
            if (values := values[np.isfinite(values)]).size:
                counts.append(values.size)
                pieces.append((values.min(), values.max(), values.mean(), values.var()))
        found = [math.nan] * len(_STATISTICS)
        if pieces:
            lows, highs, means, variances = np.transpose(pieces)
            mean = np.average(means, weights=counts)
            found = [lows.min(), highs.max(), mean, np.average(variances + (means - mean) ** 2, weights=counts) ** 0.5]
    known = {key: float(value) if math.isfinite(value) else None for key, value in zip(_STATISTICS, found, strict=True)}
    return {**known, "non_finite": flat.size - sum(counts)}


def _print_table(rows: Sequence[dict[str, Any]]) -> None:
    lines = [["name", "dtype", "shape", *_STATISTICS, ""]]
    for row in rows:
        numbers = ["-" if row[key] is None else f"{row[key]:.4g}" for key in _STATISTICS]
        warning = f"{row['non_finite']:,} NaN or infinite" if row["non_finite"] else ""
        lines.append([_shown(row["name"]), row["dtype"], str(row["shape"]), *numbers, warning])
    widths = [min(max(map(len, column)), 120) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(line, "<<<>>>><", widths, strict=True))
        print("  ".join(cells).rstrip())


def _shown(name: str) -> str:
    """A file's names must not steer the terminal."""
    return name if name and name.isprintable() else repr(name)


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(map(_shown, names[:_MOST_LISTED])) + (f" and {more} more" if more > 0 else "")
