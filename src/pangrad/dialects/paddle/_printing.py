"""A tensor's printed form."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pangrad.dialects.kit import public

_INDENT = len("Tensor(")
_options: dict[str, Any] = {"precision": 8, "threshold": 1000, "edgeitems": 3, "sci_mode": False, "linewidth": 80}


@public
def set_printoptions(
    precision: int | None = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sci_mode: bool | None = None,
    linewidth: int | None = None,
) -> None:
    """Choose how tensors print. What is None stays as it is."""
    given = zip(tuple(_options), (precision, threshold, edgeitems, sci_mode, linewidth), strict=True)
    _options.update({name: value for name, value in given if value is not None})


def _number(value: float) -> str:
    precision = _options["precision"]
    if isinstance(value, complex):
        return f"({value:.{precision}f})"
    if not isinstance(value, float):
        return str(value)
    if _options["sci_mode"]:
        return f"{value:.{precision}e}"
    return f"{value:.0f}." if math.isinf(value) or value.is_integer() else f"{value:.{precision}f}"


def _nested(cells: np.ndarray, cut: list[bool], indent: int, width: int) -> str:
    parts = [_nested(part, cut[1:], indent + 1, width) for part in cells] if cells.ndim > 1 else list(cells)
    if cut[0]:
        parts.insert(_options["edgeitems"], "...")
    if cells.ndim == 1:
        count = max(1, (_options["linewidth"] - indent) // (width + 2))
        parts = [", ".join(parts[start : start + count]) for start in range(0, len(parts), count)]
    separator = "," + "\n" * max(cells.ndim - 1, 1) + " " * (indent + 1)
    return f"[{separator.join(parts)}]"


def _values(array: np.ndarray) -> str:
    if not array.size:
        return "[]"
    if not array.ndim:
        return _number(array.item())
    edge = _options["edgeitems"]
    cut = [array.size > _options["threshold"] and size > 2 * edge for size in array.shape]
    for axis in np.flatnonzero(cut):
        array = array.take(np.r_[:edge, -edge:0], axis)
    texts = [_number(value) for value in array.ravel().tolist()]
    width = max(map(len, texts))
    if any(text.startswith("-") for text in texts):
        texts = [text if text.startswith("-") else f" {text}" for text in texts]
    cells = np.array([text.ljust(width) for text in texts], object).reshape(array.shape)
    return _nested(cells, cut, _INDENT, width)


def tensor_text(array: np.ndarray, place: object, stop_gradient: bool) -> str:
    head = f"shape={list(array.shape)}, dtype={array.dtype.name}, place={place}, stop_gradient={stop_gradient}"
    return f"Tensor({head},\n{' ' * _INDENT}{_values(array)})"
