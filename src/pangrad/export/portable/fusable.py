"""The forms that ONNX runtimes know and fuse. Each function gives None where the plain translation must do."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pangrad.export.portable.graph import Graph, Input, Wire, integers
from pangrad.ops.resampling import Taps


def activation(graph: Graph, name: str, x: Input, settings: tuple[Any, ...]) -> str | None:
    """The engine's formula of this name on x, and on numbers as they were in each trace."""
    if not (graph.for_runtimes and isinstance(x, Wire) and x.dtype == np.float32):
        return None
    if any(isinstance(each, Wire) or len(set(each)) > 1 for each in settings):
        return None

    def number(value: float) -> np.ndarray:
        return np.array(value, x.dtype)

    match name, [float(each[0]) for each in settings]:
        case (("hardtanh" | "clip"), [low, high]) if low <= high:
            return graph.op("Clip", x, number(low), number(high))
        case "leaky_relu", [slope]:
            return graph.op("LeakyRelu", x, alpha=slope)
        case "elu", [alpha]:
            return graph.op("Elu", x, alpha=alpha)
        case "selu", []:
            return graph.op("Selu", x)
        case "hardsigmoid", [slope, offset]:
            return graph.op("HardSigmoid", x, alpha=slope, beta=offset)
        case "hardswish", []:
            return graph.op("Mul", x, graph.op("HardSigmoid", x, alpha=1 / 6, beta=0.5))
        case "gelu", []:
            gate = graph.op("Add", graph.op("Erf", graph.op("Div", x, number(math.sqrt(2)))), number(1))
            return graph.op("Mul", graph.op("Mul", x, gate), number(0.5))
    return None


def resize(graph: Graph, x: Wire, axis: int, taps: Taps) -> str | None:
    """If the taps are those of a linear Resize along this axis of a batch of images."""
    inputs, outputs = taps.inputs, len(taps.places)
    if not graph.for_runtimes or x.dtype != np.float32 or x.rank != 4 or axis < 2 or outputs % inputs:
        return None
    factor, steps = outputs // inputs, np.arange(outputs)
    sources = {
        "half_pixel": ((steps + 0.5) / factor - 0.5).clip(0, inputs - 1),
        "align_corners": steps * (inputs - 1) / max(outputs - 1, 1),
    }
    values = np.cos(np.arange(inputs) ** 2)  # uneven enough to tell one way of interpolating from another
    found = (values[taps.places] * taps.weights).sum(axis=1)
    for coordinates, positions in sources.items():
        if np.allclose(found, np.interp(positions, np.arange(inputs), values), rtol=0, atol=1e-5):
            scales = np.array([factor if place == axis else 1 for place in range(4)], np.float32)
            return graph.op("Resize", x, None, scales, mode="linear", coordinate_transformation_mode=coordinates)
    return None


def padded(graph: Graph, x: Input, pads: list[int], value: np.ndarray) -> str:
    """`pads` is as a pooling or a convolution takes them, for which runtimes refuse some."""
    rank = len(pads) // 2
    return graph.op("Pad", x, integers([0, 0, *pads[:rank], 0, 0, *pads[rank:]]), value)
