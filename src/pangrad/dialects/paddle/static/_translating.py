"""Each operation of an export, which bears ONNX's name, as Paddle's operators."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pangrad.core import trees
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle.static._loading import Name
from pangrad.dialects.paddle.static._writing import Writer
from pangrad.export.portable.graph import Operation

Rule = Callable[..., Any]
_RULES: dict[str, Rule] = {}
_INT32, _INT64 = np.dtype("int32"), np.dtype("int64")
_FAR = np.iinfo(np.int32).max
_PAIRWISE = {
    "Add": "add", "Sub": "subtract", "Mul": "multiply", "Div": "divide", "Pow": "elementwise_pow", "Max": "maximum",
    "Min": "minimum", "Less": "less_than", "LessOrEqual": "less_equal", "Equal": "equal", "And": "logical_and",
    "Or": "logical_or", "Xor": "logical_xor", "BitwiseAnd": "bitwise_and", "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
}  # fmt: skip
_ELEMENTWISE = {
    "Abs": "abs", "Floor": "floor", "Ceil": "ceil", "Sqrt": "sqrt", "Exp": "exp", "Log": "log", "Sin": "sin",
    "Cos": "cos", "Tan": "tan", "Asin": "asin", "Acos": "acos", "Atan": "atan", "Sinh": "sinh", "Cosh": "cosh",
    "Tanh": "tanh", "Asinh": "asinh", "Acosh": "acosh", "Atanh": "atanh", "Erf": "erf", "Sign": "sign", "Relu": "relu",
    "Sigmoid": "sigmoid", "Not": "logical_not", "BitwiseNot": "bitwise_not",
}  # fmt: skip
_REDUCTIONS = {"ReduceSum": "sum", "ReduceMean": "mean", "ReduceMax": "max", "ReduceMin": "min", "ReduceProd": "prod"}


def add_operations(writer: Writer, operations: Sequence[Operation]) -> Mapping[str, Name]:
    """Returns what the writer calls each of the operations' values."""
    names = {name: Name(name) for name in writer.declared}
    for kind, inputs, outputs, attributes in operations:
        operands: list[Any] = [names[name] if name else None for name in inputs]
        if kind in _ELEMENTWISE:
            results = writer.op(_ELEMENTWISE[kind], *operands)
        elif kind in _PAIRWISE:
            results = _pairwise(writer, _PAIRWISE[kind], *operands)
        elif kind in _REDUCTIONS:
            results = _reduce(writer, _REDUCTIONS[kind], *operands, **attributes)
        elif kind in _RULES:
            results = _RULES[kind](writer, *operands, **attributes)
        else:
            raise UnsupportedError(f"Can't export the operation {kind}: pangrad has no form for it in Paddle.")
        names.update(zip(outputs, trees.leaves(results), strict=True))
    return names


def _rule(*kinds: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(kinds, function))
        return function

    return register


def _wide(values: Sequence[int]) -> list[np.int64]:
    return list(map(np.int64, values))


def _sizes(w: Writer, x: Name) -> Any:
    return w.known(x) if x in w.constants else _cast(w, x, _INT32)


def _pairwise(w: Writer, kind: str, a: Any, b: Any) -> Name:
    """Release 1 has no tensor without axes."""
    if w.shape(a) or w.shape(b):
        a, b = (w.constants[x].reshape(1) if x in w.constants and not w.shape(x) else x for x in (a, b))
    return w.op(kind, a, b)


def _reduce(
    w: Writer, kind: str, x: Name, given: Any = None, axes: Sequence[int] | None = None, keepdims: int = 1
) -> Name:
    extra: dict[str, dict[str, object]] = {"sum": {"dtype": w.dtype(x)}, "prod": {"reduce_all": False}}
    return w.op(kind, x, list(axes or w.known(given)), keepdim=bool(keepdims), **extra.get(kind, {}))


@_rule("Identity")
def _identity(_writer: Writer, x: Name) -> Name:
    return x


@_rule("Cast")
def _cast(w: Writer, x: Name, to: DType) -> Name:
    return x if w.dtype(x) == to else w.op("cast", x, dtype=to)


@_rule("Neg")
def _negative(w: Writer, x: Name) -> Name:
    return w.op("scale", x, -1.0, bias=0.0, bias_after_scale=True)


@_rule("Softplus")
def _softplus(w: Writer, x: Name) -> Name:
    return w.op("softplus", x, beta=1.0, threshold=20.0)


@_rule("Mod")
def _remainder(w: Writer, a: Name, b: Name, fmod: int = 0) -> Name:
    if not fmod:
        return _pairwise(w, "remainder", a, b)
    return w.op("multiply", w.op("sign", a), _pairwise(w, "remainder", w.op("abs", a), w.op("abs", b)))


@_rule("Where")
def _where(w: Writer, *operands: Name) -> Name:
    """Paddle's operands have one shape."""
    shapes = [[tuple(value.shape) for value in w.values[x]] for x in operands]
    whole = [np.broadcast_shapes(*each) for each in zip(*shapes, strict=True)]
    if model := next((x for x, shape in zip(operands, shapes, strict=True) if shape == whole), None):
        size = w.op("shape", model) if any(shape != whole for shape in shapes) else None
    else:
        numbers = [_cast(w, x, np.dtype("float32")) for x in operands]
        size = w.op("shape", w.op("add", w.op("add", *numbers[:2]), numbers[2]))
    return w.op(
        "where", *(x if shape == whole else w.op("expand", x, size) for x, shape in zip(operands, shapes, strict=True))
    )


@_rule("Expand")
def _expand(w: Writer, x: Name, shape: Name) -> Name:
    return w.op("expand", x, _sizes(w, shape)) if w.shape(shape) != (0,) else x


@_rule("Reshape")
def _reshape(w: Writer, x: Name, shape: Name) -> Name:
    return w.op("reshape", x, _sizes(w, shape))


@_rule("Transpose")
def _transpose(w: Writer, x: Name, perm: list[int]) -> Name:
    return w.op("transpose", x, perm=list(map(int, perm)))


@_rule("Squeeze")
def _squeeze(w: Writer, x: Name, axes: Name | None = None) -> Name:
    return w.op("squeeze", x, [n for n, size in enumerate(w.shape(x)) if size == 1] if axes is None else w.known(axes))


@_rule("Unsqueeze")
def _unsqueeze(w: Writer, x: Name, axes: Name) -> Name:
    return w.op("unsqueeze", x, w.known(axes))


@_rule("Concat")
def _concat(w: Writer, *pieces: Name, axis: int) -> Name:
    return w.op("concat", list(pieces), int(axis))


@_rule("Shape")
def _shape(w: Writer, x: Name) -> Name:
    return _cast(w, w.op("shape", x), _INT64)


@_rule("Range")
def _range(w: Writer, *bounds: Name) -> Name:
    return w.op("arange", *(w.op("reshape", x, [1]) for x in bounds), dtype=w.dtype(bounds[0]), place=None)


def _sliced(w: Writer, x: Name, axis: int, start: object, stop: object, drop: bool = False) -> Name:
    flags = {"infer_flags": _wide([1 if isinstance(start, list) and isinstance(stop, list) else -1])}
    return w.op("slice", x, start, stop, axes=_wide([axis]), decrease_axis=_wide([axis] * drop), **flags)


@_rule("Slice")
def _slice(w: Writer, x: Name, start: Name, stop: Name, axes: Name, step: Name) -> Name:
    first, last, stride = (
        np.clip(w.constants[bound], -_FAR, _FAR).tolist() if bound in w.constants else _cast(w, bound, _INT32)
        for bound in (start, stop, step)
    )
    (axis,) = w.known(axes)
    if stride == [1]:
        return _sliced(w, x, axis, first, last)
    if (first, last, stride) == ([-1], [-_FAR], [-1]):
        return w.op("flip", x, [axis])
    return w.op("strided_slice", x, first, last, stride, axes=[axis], infer_flags=[1], decrease_axis=[])


@_rule("Gather")
def _gather(w: Writer, x: Name, index: Name, axis: int = 0) -> Name:
    rank, depth = len(w.shape(x)), len(w.shape(index))
    if index in w.constants and not depth:
        place = w.known(index)
        return _sliced(w, x, axis, [place], [place + 1 or _FAR], drop=True)
    if (rank, axis) == (2, 0) and depth and w.dtype(x).kind == "f" and index not in w.constants:
        return w.op("embedding", index, x, padding_idx=np.int64(-1), sparse=False)
    if index not in w.constants or (w.constants[index] < 0).any():
        size = _cast(w, _sliced(w, w.op("shape", x), 0, [axis], [axis + 1]), w.dtype(index))
        index_from_start = w.op("remainder", index, size)
    else:
        index_from_start = index
    if depth == 1:
        return w.op("gather", x, index_from_start, int(axis))
    taken, whole = w.op("gather", x, w.op("reshape", index_from_start, [-1]), int(axis)), w.op("shape", x)
    parts = [
        *([_sliced(w, whole, 0, [0], [axis])] if axis else []),
        *([w.op("shape", index)] if depth else []),
        *([_sliced(w, whole, 0, [axis + 1], [rank])] if axis + 1 < rank else []),
    ]
    return w.op("reshape", taken, w.op("concat", parts, 0) if parts else [])


@_rule("Pad")
def _pad(w: Writer, x: Name, pads: Name, value: Name) -> Name:
    if pads not in w.constants:
        raise UnsupportedError("Can't export a padding that changes with a free axis. Export it with that axis fixed.")
    pairs, fill = w.constants[pads].reshape(2, -1).T, float(w.known(value))
    if len(pairs) > 5 or pairs[:-3].any() or w.dtype(x).kind != "f":
        return w.op("pad", x, fill, paddings=pairs.ravel().tolist())
    # Paddle's oneDNN kernel for `pad` corrupts the heap, and its predictor picks that by default.
    added, borders = list(range(5 - len(pairs))), [*pairs[::-1].ravel().tolist(), 0, 0, 0, 0][:6]
    volume = w.op("unsqueeze", x, added) if added else x
    padded = w.op("pad3d", volume, borders, mode="constant", pad_value=fill, data_format="NCDHW")
    return w.op("squeeze", padded, added) if added else padded


@_rule("ScatterND")
def _scatter(w: Writer, x: Name, places: Name, values: Name, reduction: str = "set") -> Name:
    if reduction == "add":
        return w.op("scatter_nd_add", x, places, values)
    if reduction != "set":
        raise UnsupportedError(f"Can't export a scatter that takes the {reduction}.")
    blank, marks = (
        w.op("full_like", like, value, dtype=w.dtype(x), place=None) for like, value in ((x, 0.0), (values, 1.0))
    )
    untouched = w.op("equal", w.op("scatter_nd_add", blank, places, marks), blank)
    return w.op("where", untouched, x, w.op("scatter_nd_add", blank, places, values))


@_rule("MatMul")
def _matmul(w: Writer, a: Name, b: Name) -> Name:
    return _gemm(w, a, b)


@_rule("Gemm")
def _gemm(w: Writer, a: Name, b: Name, bias: Name | None = None, transA: int = 0, transB: int = 0) -> Name:
    product = w.op("matmul", a, b, transpose_x=bool(transA), transpose_y=bool(transB))
    return product if bias is None else _pairwise(w, "add", product, bias)


def _windowed(w: Writer, x: Name, settings: Mapping[str, Any], add: Callable[..., Name]) -> Name:
    """Call `add(x, spatial, widen, geometry)`. Signals are pictures one row high, since Paddle has only those."""
    spatial = len(w.shape(x)) - 2
    flat = spatial == 1

    def widen(values: Sequence[int], fill: int = 1) -> list[int]:
        return [fill] * flat + list(map(int, values))

    pads = settings.get("pads", [0] * 2 * spatial)
    before, after = widen(pads[:spatial], 0), widen(pads[spatial:], 0)
    geometry = {
        "strides": widen(settings.get("strides", [1] * spatial)),
        "paddings": before if before == after else [size for pair in zip(before, after, strict=True) for size in pair],
        "padding_algorithm": "EXPLICIT",
        "data_format": "NCDHW" if spatial == 3 else "NCHW",
    }
    result = add(w.op("unsqueeze", x, [2]) if flat else x, widen, geometry)
    return w.op("squeeze", result, [2]) if flat else result


def _convolution(kinds: tuple[str, str]) -> Rule:
    def rule(w: Writer, x: Name, weight: Name, bias: Name | None = None, *, group: int, **settings: Any) -> Name:
        spatial = len(w.shape(x)) - 2

        def add(x: Name, widen: Callable[..., list[int]], geometry: dict[str, object]) -> Name:
            inputs: list[object] = [x, w.op("unsqueeze", weight, [2]) if spatial == 1 else weight]
            if "output_padding" in settings:
                extra = widen(settings["output_padding"], 0)
                geometry["output_padding"] = extra if any(extra) else []
                inputs.append([])
            dilations = widen(settings.get("dilations", [1] * spatial))
            return w.op(kinds[spatial == 3], *inputs, dilations=dilations, groups=int(group), **geometry)

        result, shape = _windowed(w, x, settings, add), [1, -1, *[1] * spatial]
        return result if bias is None else w.op("add", result, w.op("reshape", bias, shape))

    return rule


def _pooling(pooling_type: str) -> Rule:
    def rule(w: Writer, x: Name, **settings: Any) -> Name:
        spatial = len(w.shape(x)) - 2
        if "dilations" in settings:
            raise UnsupportedError("Can't export a dilated pooling: Paddle has none.")

        def add(x: Name, widen: Callable[..., list[int]], geometry: dict[str, object]) -> Name:
            return w.op(
                "pool3d" if spatial == 3 else "pool2d", x, widen(settings.get("kernel_shape", [1] * spatial)),
                pooling_type=pooling_type, global_pooling=not settings, ceil_mode=False, exclusive=False,
                adaptive=False, **geometry,
            )  # fmt: skip

        return _windowed(w, x, settings, add)

    return rule


_rule("Conv")(_convolution(("conv2d", "conv3d")))
_rule("ConvTranspose")(_convolution(("conv2d_transpose", "conv3d_transpose")))
_rule("MaxPool", "GlobalMaxPool")(_pooling("max"))
_rule("AveragePool", "GlobalAveragePool")(_pooling("avg"))


@_rule("BatchNormalization")
def _batch_norm(w: Writer, x: Name, scale: Name, shift: Name, mean: Name, variance: Name, epsilon: float) -> Name:
    """Each has statistics of its own, since Paddle's passes rewrite them."""
    own = [w.constants[name].copy() for name in (mean, variance, scale, shift)]
    settings = {"is_test": True, "use_global_stats": True, "trainable_statistics": False, "momentum": 0.9}
    return w.op("batch_norm", x, *own, epsilon=epsilon, data_format="NCHW", **settings)


@_rule("LayerNormalization")
def _layer_norm(w: Writer, x: Name, scale: Name, shift: Name | None = None, *, axis: int, epsilon: float) -> Name:
    flat = [part if part is None or len(w.shape(part)) == 1 else w.op("reshape", part, [-1]) for part in (scale, shift)]
    return w.op("layer_norm", x, *flat, epsilon=epsilon, begin_norm_axis=int(axis))


@_rule("Softmax")
def _softmax(w: Writer, x: Name, axis: int) -> Name:
    return w.op("softmax", x, axis=int(axis))


@_rule("LogSoftmax")
def _log_softmax(w: Writer, x: Name, axis: int) -> Name:
    return w.op("log_softmax", x, axis=int(axis))


def _place_of(kind: str) -> Rule:
    return lambda w, x, axis=0, keepdims=1: w.op(
        kind, x, np.int64(axis), keepdims=bool(keepdims), flatten=False, dtype=_INT64
    )


_rule("ArgMax")(_place_of("argmax"))
_rule("ArgMin")(_place_of("argmin"))


@_rule("CumSum")
def _running_sum(w: Writer, x: Name, axis: Name) -> Name:
    return w.op("cumsum", x, w.known(axis), flatten=False, exclusive=False, reverse=False)


@_rule("TopK")
def _top(w: Writer, x: Name, count: Name, axis: int, largest: int) -> list[Name]:
    k = w.known(count)[0] if count in w.constants else _cast(w, count, _INT32)
    return w.op("topk", x, k, axis=int(axis), largest=bool(largest), sorted=True)


@_rule("LSTM")
def _lstm(
    w: Writer, x: Name, inward: Name, recurrent: Name, biases: Name, _lengths: None, hidden: Name, cell: Name, *,
    hidden_size: int, direction: str,
) -> list[Name]:  # fmt: skip
    def reordered(gates: np.ndarray) -> np.ndarray:  # from input, output, forget, candidate
        return gates.reshape(4, -1)[[0, 2, 3, 1]].reshape(gates.shape)

    def turned(steps: Name) -> Name:
        return w.op("flip", steps, [0]) if direction == "reverse" else steps

    weights = [w.constants[inward][0], w.constants[recurrent][0], *w.constants[biases].reshape(2, -1)]
    generator = w.op("full", (1,), np.float64(0), dtype=np.dtype("uint8"), place=None)
    outputs, _, state = w.op(
        "rnn", turned(x), [hidden, cell], list(map(reordered, weights)), None, generator, mode="LSTM",
        num_layers=1, is_bidirec=False, input_size=w.shape(x)[-1], hidden_size=int(hidden_size), dropout_prob=0.0,
        seed=0, is_test=True,
    )  # fmt: skip
    return [w.op("unsqueeze", turned(outputs), [1]), *state]
