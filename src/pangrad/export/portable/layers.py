"""The coarse primitives in ONNX: products, windows, normalization, attention and recurrence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad.export.portable import fusable
from pangrad.export.portable.graph import Graph, Inexpressible, Node, Wire, integers, rule, same
from pangrad.export.portable.sampling import FIX_IT
from pangrad.ops.attention import Attention
from pangrad.ops.convolutions import Convolution, ConvolutionInputGrad
from pangrad.ops.normalization import Standardize
from pangrad.ops.pooling import MaxPool, SumPool
from pangrad.ops.probabilities import Softmax
from pangrad.ops.products import MatMul
from pangrad.ops.recurrent import LSTMSequence
from pangrad.ops.resampling import Resample
from pangrad.ops.windows import Window, spans_of

_ONNX_GATES = [0, 3, 1, 2]  # input, output, forget, candidate, as places in the engine's order


def _swap_last(graph: Graph, x: Wire) -> str:
    return graph.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


@rule(MatMul)
def _matmul(graph: Graph, node: Node, a: Wire, b: Wire, bias: Wire | None) -> str:
    op = node.op
    if a.rank == b.rank == 2 and a.dtype.kind == "f":
        return graph.op("Gemm", a, b, bias, transA=int(op.transpose_a), transB=int(op.transpose_b))
    left, right = _swap_last(graph, a) if op.transpose_a else a, _swap_last(graph, b) if op.transpose_b else b
    product = graph.op("MatMul", left, right)
    return product if bias is None else graph.op("Add", product, bias)


def _geometry(node: Node) -> dict[str, Any]:
    kernel, stride, dilation = same([op.window[:3] for op in node.ops], "window")
    return {"kernel_shape": kernel, "strides": stride, **({"dilations": dilation} if max(dilation) > 1 else {})}


def _overhang(window: Window) -> list[int]:
    """For each axis, how far the last window reaches beyond the input."""
    axes = zip(window.outputs, window.stride, spans_of(window.kernel, window.dilation), strict=True)
    reaches = [(count - 1) * stride + span for count, stride, span in axes]
    return [reach - before - size for reach, before, size in zip(reaches, window.before, window.inputs, strict=True)]


def _pads(node: Node, *, follows_size: bool = False) -> list[int]:
    """The same on both sides, if that gives the right number of windows."""
    windows = [op.window for op in node.ops]
    before, stride = same([window.before for window in windows], "padding"), windows[0].stride
    even = all(
        0 <= pad - over < step for w in windows for pad, over, step in zip(before, _overhang(w), stride, strict=True)
    )
    if len({window.inputs for window in windows}) > 1 and max(stride) > 1 and (follows_size or not even):
        raise Inexpressible(f"its padding changes with a free axis. {FIX_IT}")
    return [*before, *(before if even else (max(over, 0) for over in _overhang(windows[0])))]


@rule(Convolution)
def _convolution(graph: Graph, node: Node, x: Wire, weight: Wire, bias: Wire | None) -> str:
    pads = _pads(node, follows_size=node.op.padding == "same")
    return graph.op("Conv", x, weight, bias, group=node.attribute("groups"), pads=pads, **_geometry(node))


@rule(ConvolutionInputGrad)
def _transposed_convolution(graph: Graph, node: Node, x: Wire, weight: Wire) -> str:
    before, overhang = same([(op.window.before, _overhang(op.window)) for op in node.ops], "padding")
    pads, extra = [*before, *(max(over, 0) for over in overhang)], [max(-over, 0) for over in overhang]
    groups = node.attribute("groups")
    if graph.for_runtimes and any(more >= step for more, step in zip(extra, node.op.window.stride, strict=True)):
        reached = graph.op("ConvTranspose", x, weight, group=groups, pads=pads, **_geometry(node))
        return fusable.padded(graph, reached, [0] * len(extra) + extra, np.zeros((), x.dtype))
    return graph.op("ConvTranspose", x, weight, group=groups, pads=pads, output_padding=extra, **_geometry(node))


def _is_global(node: Node) -> bool:
    windows = [op.window for op in node.ops]
    return all(w.kernel == w.inputs and not any(w.before) and math.prod(w.outputs) == 1 for w in windows)


@rule(MaxPool)
def _max_pool(graph: Graph, node: Node, x: Wire) -> str:
    if _is_global(node):
        return graph.op("GlobalMaxPool", x)
    *_, padding, _, ceil_mode = node.op.geometry
    pads = _pads(node, follows_size=padding == "same" or ceil_mode)
    if graph.for_runtimes and any(pad >= size for pad, size in zip(pads, node.op.window.kernel * 2, strict=True)):
        lowest = np.array(-np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min, x.dtype)
        return graph.op("MaxPool", fusable.padded(graph, x, pads, lowest), **_geometry(node))
    return graph.op("MaxPool", x, pads=pads, **_geometry(node))


@rule(SumPool)
def _sum_pool(graph: Graph, node: Node, x: Wire) -> str:
    if _is_global(node):
        mean = graph.op("GlobalAveragePool", x)
    else:
        mean = graph.op("AveragePool", x, pads=_pads(node), count_include_pad=1, **_geometry(node))
    factor = same([round(op.scale * math.prod(op.window.kernel), 12) for op in node.ops], "divisor")
    return mean if factor == 1 else graph.op("Mul", mean, np.array(factor, x.dtype))


@rule(Resample)
def _resample(graph: Graph, node: Node, x: Wire) -> str:
    axis, taps = node.attribute("axis"), node.op.taps
    same([(op.taps.places.tolist(), op.taps.weights.tolist()) for op in node.ops], "interpolation")
    if standard := fusable.resize(graph, x, axis, taps):
        return standard
    if x.dtype.kind in "iub":  # only the nearest neighbour keeps such a type
        return graph.op("Gather", x, taps.places[:, 0], axis=axis)
    weights = taps.weights.astype(x.dtype).reshape(*taps.weights.shape, *[1] * (x.rank - axis - 1))
    terms = graph.op("Mul", graph.op("Gather", x, taps.places, axis=axis), weights)
    return graph.reduce("ReduceSum", terms, [axis + 1], keepdims=False)


@rule(Softmax)
def _softmax(graph: Graph, node: Node, x: Wire) -> str:
    axes = node.attribute("axes")
    if len(axes) != 1:
        raise Inexpressible(f"ONNX takes it along one axis, not {len(axes)}.")
    return graph.op("LogSoftmax" if node.op.log else "Softmax", x, axis=axes[0])


@rule(Standardize)
def _standardize(graph: Graph, node: Node, x: Wire, scale: Wire | None, shift: Wire | None) -> list[str]:
    axes, eps = node.attribute("axes"), node.attribute("eps")
    wide = node.results[1].dtype
    mean = graph.reduce("ReduceMean", graph.cast(x, wide), axes)
    centred = graph.op("Sub", graph.cast(x, wide), mean)
    variance = graph.reduce("ReduceMean", graph.op("Mul", centred, centred), axes)
    if graph.opset >= 17 and scale is not None and axes == node.op.features == tuple(range(x.rank))[-len(axes) :]:
        result = graph.op("LayerNormalization", x, scale, shift, axis=axes[0], epsilon=float(eps))
    else:
        result = graph.op("Div", centred, graph.op("Sqrt", graph.op("Add", variance, np.array(eps, wide))))
        for kind, parameter in (("Mul", scale), ("Add", shift)):
            if parameter is not None:
                spread = graph.reshape(graph.cast(parameter, wide), [op.parameter_shape for op in node.ops])
                result = graph.op(kind, result, spread)
        result = result if wide == x.dtype else graph.cast(result, x.dtype)
    return [result, *(graph.op("Squeeze", statistic, integers(axes)) for statistic in (mean, variance))]


@rule(Attention)
def _attention(graph: Graph, node: Node, query: Wire, key: Wire, value: Wire, mask: Wire | None, _kept: None) -> str:
    never = np.array(-np.inf, query.dtype)
    scaled = graph.op("Mul", query, np.array(node.attribute("scale"), query.dtype))
    scores = graph.op("MatMul", scaled, _swap_last(graph, key))
    if mask is not None and mask.dtype == np.bool_:
        scores = graph.op("Where", mask, scores, never)
    elif mask is not None:
        scores = graph.op("Add", scores, graph.cast(mask, query.dtype))
    if node.attribute("causal"):
        scores = graph.op("Where", graph.triangle(query.column(2), key.column(2)), scores, never)
    weights = graph.op("Softmax", scores, axis=-1)
    if mask is not None:
        blind = graph.op("Equal", graph.reduce("ReduceMax", scores, [3]), never)
        weights = graph.op("Where", blind, np.zeros((), query.dtype), weights)
    return graph.op("MatMul", weights, value)


@rule(LSTMSequence)
def _lstm(
    graph: Graph, node: Node, projected: Wire, hidden: Wire, cell: Wire, weight: Wire, mask: Wire | None
) -> Sequence[str]:
    reverse = node.attribute("reverse")
    if mask is not None or weight.constant is None:
        return _unrolled_lstm(graph, projected, hidden.name, cell.name, weight, mask, reverse)
    inputs, input_weight, bias = _projection(projected)
    input_weight, recurrent_weight, bias = (_in_onnx_order(x) for x in (input_weight, weight.constant, bias))
    biases = np.concatenate([bias, np.zeros_like(bias)], axis=1)
    states = [graph.op("Unsqueeze", x, integers([0])) for x in (hidden, cell)]
    options = {"hidden_size": weight.constant.shape[1], "direction": "reverse" if reverse else "forward"}
    results = graph.several("LSTM", 3, inputs, input_weight, recurrent_weight, biases, None, *states, **options)
    return [graph.op("Squeeze", name, integers([axis])) for name, axis in zip(results, (1, 0, 0), strict=True)]


def _projection(projected: Wire) -> tuple[Wire, np.ndarray, np.ndarray]:
    """ONNX's LSTM multiplies its inputs itself. It takes over the product before it, or else is given an identity."""
    width, node = projected.shapes[0][-1], projected.node
    zeros = np.zeros(width, projected.dtype)
    if node is not None and type(node.op) is MatMul and not node.op.transpose_a:
        inputs, weight, bias = node.operands
        if weight.rank == 2 and weight.constant is not None and (bias is None or bias.constant is not None):
            matrix = weight.constant if node.op.transpose_b else weight.constant.T
            return inputs, matrix, zeros if bias is None else bias.constant
    return projected, np.eye(width, dtype=projected.dtype), zeros


def _in_onnx_order(gates: np.ndarray) -> np.ndarray:
    return gates.reshape(4, -1)[_ONNX_GATES].reshape(1, *gates.shape)


def _unrolled_lstm(
    graph: Graph, projected: Wire, hidden: str, cell: str, weight: Wire, mask: Wire | None, reverse: bool
) -> list[str]:
    """ONNX's LSTM takes lengths, but no mask that may skip any step."""
    outputs = [""] * same(projected.column(0), "number of masked steps")
    for time in range(len(outputs))[:: -1 if reverse else 1]:
        summed = graph.op("Gemm", hidden, weight, graph.op("Gather", projected, integers(time)), transB=1)
        gates = graph.several("Split", 4, summed, integers([weight.shapes[0][1]] * 4), axis=1)
        admit, forget, emit = (graph.op("Sigmoid", gates[place]) for place in (0, 1, 3))
        new_cell = graph.op("Add", graph.op("Mul", forget, cell), graph.op("Mul", admit, graph.op("Tanh", gates[2])))
        new_hidden = graph.op("Mul", emit, graph.op("Tanh", new_cell))
        if mask is not None:
            live = graph.op("Unsqueeze", graph.op("Gather", mask, integers(time)), integers([1]))
            new_hidden, new_cell = graph.op("Where", live, new_hidden, hidden), graph.op("Where", live, new_cell, cell)
        hidden, cell = new_hidden, new_cell
        outputs[time] = graph.op("Unsqueeze", hidden, integers([0]))
    return [graph.op("Concat", *outputs, axis=0), hidden, cell]
