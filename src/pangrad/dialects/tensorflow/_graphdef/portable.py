"""The operators of `export.portable`, which are ONNX's, as TensorFlow's ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Unwritable, Wire
from pangrad.dialects.tensorflow._graphdef.ops import windows
from pangrad.dialects.tensorflow._graphdef.ops.indexing import top_k
from pangrad.dialects.tensorflow._graphdef.ops.layers import softmax
from pangrad.export.portable.translation import Translation

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.table import Rule

OPSET = 18
_ALL = slice(None)
_RENAMED = {
    "Add": "AddV2", "LessOrEqual": "LessEqual", "Max": "Maximum", "Min": "Minimum", "Where": "SelectV2",
    "BitwiseNot": "Invert", "Round": "Rint", "And": "LogicalAnd", "Or": "LogicalOr", "Xor": "NotEqual",
    "Not": "LogicalNot", "MatMul": "BatchMatMulV2",
}  # fmt: skip
_SAME = (
    "Sub", "Mul", "Pow", "Neg", "Abs", "Less", "Equal", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Floor", "Ceil",
    "Sqrt", "Exp", "Log", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh",
    "Atanh", "Erf", "Sign", "Relu", "Sigmoid", "Softplus", "Range", "Reshape",
)  # fmt: skip


def _plain(kind: str) -> Callable[..., Wire]:
    return lambda out, *inputs: out.op(kind, *inputs)


def _reduction(kind: str) -> Callable[..., Wire]:
    return lambda out, x, axes, keepdims: out.op(kind, x, out.tensor(axes, dtypes.int32), keep_dims=keepdims)


def _place_of_extreme(kind: str) -> Callable[..., Wire]:
    def find(out: Builder, x: Wire, axis: int = 0, keepdims: int = 1) -> Wire:
        places = out.op(kind, x, axis, output_type=dtypes.int64)
        return out.op("ExpandDims", places, axis) if keepdims else places

    return find


def _from_start(out: Builder, x: Wire, indices: Wire, axis: int) -> Wire:
    if indices.value is not None and (indices.value >= 0).all():
        return indices
    return out.where(indices < 0, indices + out.tensor(out.size(x, axis), indices.dtype), indices)


def _expand(out: Builder, x: Wire, sizes: Wire) -> Wire:
    return out.op("BroadcastTo", x, out.op("BroadcastArgs", out.shape(x), out.cast(sizes, dtypes.int32)))


def _constant(axes: Wire) -> list[int]:
    assert axes.value is not None, "the engine's axes are constants"
    return list(map(int, axes.value))


def _unsqueeze(out: Builder, x: Wire, axes: Wire) -> Wire:
    for axis in sorted(_constant(axes)):
        x = out.op("ExpandDims", x, axis)
    return x


def _slice(out: Builder, x: Wire, start: Wire, stop: Wire, axes: Wire, step: Wire) -> Wire:
    bounds = (out.subscript(each, 0) if each.value is None else each.value[0] for each in (start, stop, step))
    return out.subscript(x, *[_ALL] * _constant(axes)[0], slice(*(out.tensor(each, dtypes.int64) for each in bounds)))


def _pad(out: Builder, x: Wire, widths: Wire, value: Wire) -> Wire:
    if widths.value is not None:
        return out.op("PadV2", x, widths.value.reshape(2, -1).T, value)
    return out.op("PadV2", x, out.op("Transpose", out.op("Reshape", widths, [2, -1]), [1, 0]), value)


def _scatter(out: Builder, x: Wire, places: Wire, values: Wire, reduction: str = "set") -> Wire:
    places = _from_start(out, x, places, 0)
    if reduction in ("set", "add"):
        return out.op("TensorScatterUpdate" if reduction == "set" else "TensorScatterAdd", x, places, values)
    kind, joined = {"mul": ("Prod", "Mul"), "max": ("Max", "Maximum"), "min": ("Min", "Minimum")}[reduction]
    rows = out.op(f"UnsortedSegment{kind}", values, out.subscript(places, ..., 0), out.size(x, 0))
    return out.op(joined, x, rows)


def _top_k(out: Builder, x: Wire, count: Wire, axis: int, largest: int) -> list[Wire | None]:
    order = out.op("Range", 0, out.op("Rank", x), 1)
    last = out.subscript(order, -1)
    swap = out.where(out.op("Equal", order, axis), last, out.where(out.op("Equal", order, last), axis, order))
    keys = x if largest else -x if x.dtype.is_floating else out.op("Invert", x)
    _, places = top_k(out, out.op("Transpose", keys, swap), out.subscript(count, 0))
    return [None, out.cast(out.op("Transpose", places, swap), dtypes.int64)]


def _gemm(out: Builder, a: Wire, b: Wire, bias: Wire | None = None, *, transA: int = 0, transB: int = 0) -> Wire:
    product = out.op("MatMul", a, b, transpose_a=transA, transpose_b=transB)
    return product if bias is None else product + bias


def _layer_norm(out: Builder, x: Wire, scale: Wire, shift: Wire | None = None, *, axis: int, epsilon: float) -> Wire:
    axes = out.op("Range", axis, out.op("Rank", x), 1)
    centred = x - out.op("Mean", x, axes, keep_dims=True)
    scaled = centred * out.op("Rsqrt", out.op("Mean", centred * centred, axes, keep_dims=True) + epsilon) * scale
    return scaled if shift is None else scaled + shift


def _batch_norm(out: Builder, x: Wire, gain: Wire, shift: Wire, mean: Wire, variance: Wire, epsilon: float) -> Wire:
    gain = gain * out.op("Rsqrt", variance + epsilon)
    sizes = out.op("ConcatV2", [[-1], out.op("Fill", [out.op("Rank", x) - 2], 1)], 0)
    gain, shift, mean = (out.op("Reshape", each, sizes) for each in (gain, shift, mean))
    return (x - mean) * gain + shift


def _window(rank: int, strides: Sequence[int], pads: Sequence[int], dilations: Sequence[int] | None) -> windows.Window:
    return windows.Window(False, strides, list(zip(pads[:rank], pads[rank:], strict=True)), dilations or [1] * rank)


def _convolution(
    out: Builder, x: Wire, weight: Wire, bias: Wire | None = None, *, group: int, pads: Sequence[int],
    kernel_shape: Sequence[int], strides: Sequence[int], dilations: Sequence[int] | None = None,
    output_padding: Sequence[int] | None = None,
) -> Wire:  # fmt: skip
    rank, window = len(kernel_shape), _window(len(kernel_shape), strides, pads, dilations)
    kernel = out.op("Transpose", weight, [*range(2, rank + 2), 1, 0])
    kernel.shape = (*kernel_shape, None, None)
    if output_padding is None:
        y = windows.convolve(out, x, kernel, window, group)
    elif group == 1:
        y = windows.spread(out, x, kernel, window, output_padding)
    else:
        raise Unwritable("it is a transposed convolution in groups.")
    return y if bias is None else y + out.op("Reshape", bias, [-1, *[1] * rank])


def _pooling(kind: str) -> Callable[..., Wire]:
    def pool(
        out: Builder, x: Wire, pads: Sequence[int], kernel_shape: Sequence[int], strides: Sequence[int],
        dilations: Sequence[int] | None = None, **_: object,
    ) -> Wire:  # fmt: skip
        if dilations:
            raise Unwritable("it pools with gaps in its window.")
        return windows.pool(out, kind, x, kernel_shape, _window(len(kernel_shape), strides, pads, None))

    return pool


def _over_space(kind: str) -> Callable[..., Wire]:
    return lambda out, x: out.op(kind, x, out.op("Range", 2, out.op("Rank", x), 1), keep_dims=True)


_RULES: dict[str, Rule] = {
    **{kind: _plain(_RENAMED.get(kind, kind)) for kind in (*_SAME, *_RENAMED)},
    **{f"Reduce{kind}": _reduction(kind) for kind in ("Sum", "Mean", "Prod", "Max", "Min")},
    "ArgMax": _place_of_extreme("ArgMax"),
    "ArgMin": _place_of_extreme("ArgMin"),
    "Identity": lambda out, x: x,
    "Cast": lambda out, x, to: out.cast(x, dtypes.as_dtype(to)),
    "Div": lambda out, a, b: out.op("TruncateDiv" if a.dtype.is_integer else "RealDiv", a, b),
    "Mod": lambda out, a, b, fmod=0: out.op("TruncateMod" if fmod else "FloorMod", a, b),
    "Shape": lambda out, x: out.op("Shape", x, out_type=dtypes.int64),
    "Transpose": lambda out, x, perm: out.op("Transpose", x, perm),
    "Concat": lambda out, *parts, axis: out.op("ConcatV2", parts, axis) if len(parts) > 1 else parts[0],
    "Gather": lambda out, x, indices, axis=0: out.op("GatherV2", x, _from_start(out, x, indices, axis), axis),
    "Squeeze": lambda out, x, axes=None: out.op("Squeeze", x, squeeze_dims=axes and axes.value.tolist()),
    "Split": lambda out, x, sizes, axis: out.op("SplitV", x, sizes, axis, num_split=len(sizes.value)),
    "CumSum": lambda out, x, axis: out.op("Cumsum", x, out.tensor(axis, dtypes.int32)),
    "Softmax": lambda out, x, axis: softmax(out, x, axis),
    "LogSoftmax": lambda out, x, axis: softmax(out, x, axis, "LogSoftmax"),
    "Expand": _expand,
    "Unsqueeze": _unsqueeze,
    "Slice": _slice,
    "Pad": _pad,
    "ScatterND": _scatter,
    "TopK": _top_k,
    "Gemm": _gemm,
    "LayerNormalization": _layer_norm,
    "BatchNormalization": _batch_norm,
    "Conv": _convolution,
    "ConvTranspose": _convolution,
    "MaxPool": _pooling("MaxPool"),
    "AveragePool": _pooling("AvgPool"),
    "GlobalMaxPool": _over_space("Max"),
    "GlobalAveragePool": _over_space("Mean"),
}


def written(out: Builder, translation: Translation, inputs: Sequence[Wire]) -> list[Wire]:
    wires: dict[str, Any] = {name: out.tensor(x) for name, x in zip(translation.inputs, inputs, strict=True)}
    wires |= {name: out.tensor(np.array(array)) for name, array in translation.constants.items()}
    for operation in translation.operations:
        if operation.kind not in _RULES:
            raise Unwritable(f"it needs the operator {operation.kind}.")
        result = _RULES[operation.kind](out, *map(wires.get, operation.inputs), **operation.attributes)
        wires |= zip(operation.outputs, result if isinstance(result, list) else [result], strict=True)
    return [wires[name] for name in translation.outputs]
