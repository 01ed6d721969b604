"""From a model's portable operations to MindSpore's primitives, at the sizes of one example.

Each primitive is run as it is written down. That gives the shapes which MindIR states, and checks the whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU, on_device
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._mindir.operators import TYPES, as_value, run
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.export.portable.graph import Graph
from pangrad.export.portable.probing import agree
from pangrad.export.portable.sampling import trace_at_several_sizes
from pangrad.export.portable.translation import translate
from pangrad.formats.mindir import Form, Forms, Node, Program
from pangrad.nn.hosting import as_module, in_mode

if TYPE_CHECKING:
    pass

Sizes = Sequence[int]

_OPSET = 16  # the last without LayerNormalization, which then needs no rule
_TYPE_CODES = {name: code for code, name in TYPES.items()}
_RENAMED = {
    "Add": "Add", "Sub": "Sub", "Mul": "Mul", "Pow": "Pow", "Neg": "Neg", "Abs": "Abs", "Less": "Less",
    "LessOrEqual": "LessEqual", "Equal": "Equal", "Max": "Maximum", "Min": "Minimum", "BitwiseAnd": "BitwiseAnd",
    "BitwiseOr": "BitwiseOr", "BitwiseXor": "BitwiseXor", "Floor": "Floor", "Ceil": "Ceil", "Sqrt": "Sqrt",
    "Exp": "Exp", "Log": "Log", "Sin": "Sin", "Cos": "Cos", "Tan": "Tan", "Asin": "Asin", "Acos": "ACos",
    "Atan": "Atan", "Sinh": "Sinh", "Cosh": "Cosh", "Tanh": "Tanh", "Asinh": "Asinh", "Acosh": "Acosh",
    "Atanh": "Atanh", "Erf": "Erf", "Sign": "Sign", "Relu": "ReLU", "Sigmoid": "Sigmoid", "And": "LogicalAnd",
    "Or": "LogicalOr", "Xor": "NotEqual", "Not": "LogicalNot",
}  # fmt: skip
_GATES = [0, 2, 3, 1]  # input, forget, candidate, output, as places in ONNX's order


class _Value(NamedTuple):
    """A named value of the graph, and what it is for the example."""

    name: str
    value: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def dtype(self) -> np.dtype:
        return ops.dtype(self.value)


Operand = _Value | np.ndarray  # a constant is written only if a primitive takes it as a tensor


def _form(value: Tree) -> Forms:
    return Form(value.shape, ops.dtype(value)) if isinstance(value, Tensor) else list(map(_form, value))


class _Builder:
    def __init__(self) -> None:
        self.program = Program()
        self.known: dict[int, tuple[np.ndarray, _Value]] = {}  # the arrays that are written, by identity

    def operand(self, x: object) -> _Value:
        if isinstance(x, _Value):
            return x
        if id(x) in self.known:
            return self.known[id(x)][1]
        constant = _Value(f"constant_{len(self.program.constants)}", as_value(x))
        self.program.constants[constant.name] = x
        if isinstance(x, np.ndarray):
            self.known[id(x)] = x, constant
        return constant

    def emit(self, op: str, *inputs: object, attributes: Mapping[str, object] | None = None) -> _Value:
        operands = list(map(self.operand, inputs))
        result = _Value(f"node_{len(self.program.nodes)}", run(op, [x.value for x in operands], attributes))
        self.program.nodes.append(Node(result.name, op, [x.name for x in operands], attributes, _form(result.value)))
        return result

    def together(self, values: Sequence[Operand]) -> _Value:
        return self.emit("MakeTuple", *values, attributes={})

    def item(self, values: _Value, place: int) -> _Value:
        return self.emit("TupleGetItem", values, place, attributes={})

    def reshape(self, x: Operand, shape: Sequence[int]) -> Operand:
        return x if x.shape == tuple(shape) else self.emit("Reshape", x, tuple(shape))

    def expand(self, x: Operand, shape: Sequence[int]) -> Operand:
        shape = np.broadcast_shapes(x.shape, tuple(shape))
        return x if x.shape == shape else self.emit("BroadcastTo", x, shape)

    def cast(self, x: Operand, dtype: DType | type) -> Operand:
        return x if x.dtype == dtype else self.emit("Cast", x, _TYPE_CODES[np.dtype(dtype).name])

    def cut(self, x: Operand, axis: int, part: slice) -> _Value:
        places = range(x.shape[axis])[part]
        if places.step < 0 or not places:
            return self.emit("Gather", x, np.array(places, np.int64), axis, 0)
        bounds = [(0, size, 1) for size in x.shape]
        bounds[axis] = places.start, places.stop, places.step
        return self.emit("StridedSlice", x, *zip(*bounds, strict=True), 0, 0, 0, 0, 0)

    def pad(self, x: Operand, pads: Sequence[int], value: float) -> Operand:
        """`pads` lists all the widths before, and then all those after, for the last axes."""
        count = len(pads) // 2
        for axis, (before, after) in enumerate(zip(pads[:count], pads[count:], strict=True), len(x.shape) - count):
            if min(before, after) < 0:
                x = self.cut(x, axis, slice(max(-before, 0), x.shape[axis] + min(after, 0)))
            if max(before, after) > 0:
                shapes = [(*x.shape[:axis], max(width, 0), *x.shape[axis + 1 :]) for width in (before, after)]
                first, last = (self.expand(np.array(value, x.dtype), at) if at[axis] else None for at in shapes)
                x = self.emit("Concat", self.together([part for part in (first, x, last) if part is not None]), axis)
        return x


def _numbers(x: Operand) -> Any:
    """Sizes follow from no input's values, so the example's hold."""
    return np.asarray(x.value if isinstance(x, _Value) else x).tolist()


def _as_images(b: _Builder, x: Operand, *settings: Sequence[int]) -> tuple[Any, ...]:
    """A batch of sequences as one of images with a single row, and settings for both their axes."""
    if len(x.shape) > 4:
        raise UnsupportedError("pangrad writes windows of one or two axes to MindIR, not of three.")
    rows = (1,) * (4 - len(x.shape))
    return b.reshape(x, (*x.shape[:2], *rows, *x.shape[2:])), *((*rows, *each) for each in settings)


def _like(b: _Builder, images: Operand, x: Operand) -> Operand:
    return images if len(x.shape) == 4 else b.reshape(images, (*images.shape[:2], images.shape[3]))


def _window(w: Operand, pads: Sequence[int], stride: Sizes, dilation: Sizes, group: int) -> dict[str, object]:
    widths = (0, 0, *pads) if len(pads) == 2 else (pads[0], pads[2], pads[1], pads[3])
    return {
        "kernel_size": w.shape[2:], "out_channel": w.shape[0], "mode": 1, "pad_mode": "pad", "pad": widths,
        "pad_list": widths, "format": "NCHW", "group": group, "groups": group, "stride": (1, 1, *stride),
        "dilation": (1, 1, *dilation),
    }  # fmt: skip


def _convolution(
    b: _Builder, x: Operand, w: Operand, bias: Operand | None = None, *, group: int, pads: Sizes, kernel_shape: Sizes,
    strides: Sizes, dilations: Sizes = (), output_padding: Sizes | None = None,
) -> Operand:  # fmt: skip
    images, stride, dilation = _as_images(b, x, strides, dilations or [1] * len(kernel_shape))
    (filters,) = _as_images(b, w)
    if output_padding is None:
        result = b.emit("Conv2D", images, filters, attributes=_window(filters, pads, stride, dilation, group))
        return _like(b, result if bias is None else b.emit("BiasAdd", result, bias, 0), x)
    axes = zip(images.shape[2:], filters.shape[2:], stride, dilation, strict=True)
    shape = (x.shape[0], w.shape[1] * group, *((n - 1) * s + (k - 1) * d + 1 for n, k, s, d in axes))
    window = _window(filters, [0] * 4, stride, dilation, group)
    whole = _like(b, b.emit("Conv2DTranspose", images, filters, shape, attributes=window), x)
    extras = [0] * len(output_padding) + list(output_padding)
    return b.pad(whole, [extra - cut for extra, cut in zip(extras, pads, strict=True)], 0)


def _max_pool(
    b: _Builder, x: Operand, *, pads: Sizes, kernel_shape: Sizes, strides: Sizes, dilations: Sizes = ()
) -> Operand:
    if dilations:
        raise UnsupportedError("pangrad writes no dilated pooling to MindIR.")
    images, kernel, stride = _as_images(b, b.pad(x, pads, np.finfo(x.dtype).min), kernel_shape, strides)
    window = {"kernel_size": (1, 1, *kernel), "strides": (1, 1, *stride), "pad_mode": "VALID", "format": "NCHW"}
    return _like(b, b.emit("MaxPool", images, attributes=window), x)


def _average_pool(b: _Builder, x: Operand, *, pads: Sizes, kernel_shape: Sizes, strides: Sizes, **_: int) -> Operand:
    images, kernel, stride = _as_images(b, b.pad(x, pads, 0), kernel_shape, strides)
    return _like(b, b.emit("AvgPool", images, kernel, stride, 2, 0), x)


def _gemm(b: _Builder, x: Operand, y: Operand, bias: Operand | None = None, **transposed: int) -> Operand:
    product = b.emit("MatMul", x, y, bool(transposed.get("transA")), bool(transposed.get("transB")))
    return product if bias is None else b.emit("Add", product, bias)


def _matmul(b: _Builder, x: Operand, y: Operand) -> Operand:
    if len(y.shape) == 2:
        return b.reshape(_gemm(b, b.reshape(x, (-1, x.shape[-1])), y), (*x.shape[:-1], y.shape[1]))
    batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    return b.emit("BatchMatMul", *(b.expand(each, (*batch, *each.shape[-2:])) for each in (x, y)), False, False)


def _batch_norm(b: _Builder, x: Operand, *statistics: Operand, epsilon: float) -> Operand:
    """The portable form has a variance of 1, and no epsilon."""
    assert not epsilon
    gain, shift, mean = (b.reshape(each, (each.shape[0], *[1] * (len(x.shape) - 2))) for each in statistics[:3])
    return b.emit("Add", b.emit("Mul", b.emit("Sub", x, mean), gain), shift)


def _where(b: _Builder, *operands: Operand) -> Operand:
    shape = np.broadcast_shapes(*(x.shape for x in operands))
    return b.emit("Select", *(b.expand(x, shape) for x in operands))


def _divide(b: _Builder, x: Operand, y: Operand) -> Operand:
    if x.dtype.kind == "f":
        return b.emit("RealDiv", x, y)
    return b.emit("FloorDiv", b.emit("Sub", x, b.emit("Mod", x, y, attributes={})), y)


def _softplus(b: _Builder, x: Operand) -> Operand:
    return b.emit("Add", b.emit("ReLU", x), b.emit("Log1p", b.emit("Exp", b.emit("Neg", b.emit("Abs", x)))))


def _reducing(op: str) -> Callable[..., Operand]:
    def reduce(
        b: _Builder, x: Operand, given: Operand | None = None, *, axes: Sizes = (), keepdims: int = 1
    ) -> Operand:
        along = tuple(_numbers(given) if given is not None else axes or range(2, len(x.shape)))
        return b.emit(op, x, along, bool(keepdims), *([False] if op == "ReduceSum" else []))

    return reduce


def _finding(op: str) -> Callable[..., Operand]:
    def find(b: _Builder, x: Operand, *, axis: int = 0, keepdims: int = 1) -> Operand:
        places = b.emit(op, x, axis, _TYPE_CODES["int64"])
        return b.emit("ExpandDims", places, axis) if keepdims else places

    return find


def _gather(b: _Builder, x: Operand, places: Operand, *, axis: int = 0) -> Operand:
    size = np.array(x.shape[axis], places.dtype)
    if isinstance(places, np.ndarray):
        return b.emit("Gather", x, np.asarray(places % size), axis, 0)
    from_start = _where(b, b.emit("Less", places, np.zeros_like(size)), b.emit("Add", places, size), places)
    return b.emit("Gather", x, from_start, axis, 0)


def _scatter(b: _Builder, x: Operand, places: Operand, values: Operand, *, reduction: str = "") -> Operand:
    if reduction not in ("", "add"):
        raise UnsupportedError(f"pangrad writes no scatter with the mode {reduction!r} to MindIR.")
    count = int(np.prod(places.shape))
    rows = b.reshape(b.emit("FloorMod", places, np.array(x.shape[0], places.dtype)), (count, 1))
    values = b.reshape(values, (count, *x.shape[1:]))
    if reduction:
        return b.emit("TensorScatterAdd", x, rows, values)
    return b.emit("TensorScatterUpdate", x, rows, values, attributes={})


def _top(b: _Builder, x: Operand, count: Operand, *, axis: int, largest: int) -> list[Operand]:
    order = list(range(len(x.shape)))
    order[axis], order[-1] = order[-1], order[axis]
    turned = b.emit("Transpose", x if largest else b.emit("Neg", x), tuple(order))
    places = b.item(b.emit("TopK", turned, _numbers(count)[0], attributes={"sorted": True}), 1)
    return [x, b.cast(b.emit("Transpose", places, tuple(order)), np.int64)]  # only the places are ever used


def _lstm(
    b: _Builder, x: Operand, w: np.ndarray, r: np.ndarray, biases: np.ndarray, _lengths: None, h: Operand, c: Operand,
    *, hidden_size: int, direction: str,
) -> list[Operand]:  # fmt: skip
    """Step by step, since MindSpore's own LSTM has other weights and results on each kind of device."""
    w, r, bias = (
        a.reshape(4, hidden_size, -1)[_GATES].reshape(4 * hidden_size, -1) for a in (w, r, biases[:, : w.shape[1]])
    )
    projected = b.emit("Add", _matmul(b, x, np.ascontiguousarray(w.T)), bias.ravel())
    h, c, outputs = b.reshape(h, h.shape[1:]), b.reshape(c, c.shape[1:]), dict[int, Operand]()
    for time in range(x.shape[0])[:: -1 if direction == "reverse" else 1]:
        gates = b.emit("Split", _gemm(b, h, r, b.emit("Gather", projected, np.array(time), 0, 0), transB=1), 1, 4)
        admit, forget, new, emit = (b.emit("Tanh" if n == 2 else "Sigmoid", b.item(gates, n)) for n in range(4))
        c = b.emit("Add", b.emit("Mul", forget, c), b.emit("Mul", admit, new))
        outputs[time] = h = b.emit("Mul", emit, b.emit("Tanh", c))
    joined = b.emit("Concat", b.together([outputs[time] for time in sorted(outputs)]), 0)
    return [b.reshape(joined, (x.shape[0], 1, *h.shape)), b.reshape(h, (1, *h.shape)), b.reshape(c, (1, *c.shape))]


def _split(b: _Builder, x: Operand, lengths: Operand, *, axis: int) -> list[Operand]:
    ends = np.cumsum([0, *_numbers(lengths)]).tolist()
    return [b.cut(x, axis, slice(*ends[place : place + 2])) for place in range(len(ends) - 1)]


def _slice(b: _Builder, x: Operand, *bounds: Operand) -> Operand:
    (start,), (stop,), (axis,), (step,) = map(_numbers, bounds)
    return b.cut(x, axis, slice(start, stop, step))


def _reshaping(function: Callable[..., np.ndarray]) -> Callable[..., Operand]:
    def reshape(b: _Builder, x: Operand, *settings: Operand) -> Operand:
        like = np.broadcast_to(False, x.shape)
        return b.reshape(x, function(like, *(tuple(_numbers(each)) for each in settings)).shape)

    return reshape


_RULES: dict[str, Callable[..., object]] = {
    "Conv": _convolution, "ConvTranspose": _convolution, "MaxPool": _max_pool, "AveragePool": _average_pool,
    "Gemm": _gemm, "MatMul": _matmul, "BatchNormalization": _batch_norm, "Where": _where, "Div": _divide,
    "Softplus": _softplus, "Gather": _gather, "ScatterND": _scatter, "TopK": _top, "LSTM": _lstm, "Split": _split,
    "Slice": _slice, "ArgMax": _finding("Argmax"), "ArgMin": _finding("Argmin"),
    "ReduceSum": _reducing("ReduceSum"), "ReduceMean": _reducing("ReduceMean"), "ReduceProd": _reducing("ReduceProd"),
    "ReduceMax": _reducing("ReduceMax"), "ReduceMin": _reducing("ReduceMin"),
    "GlobalAveragePool": _reducing("ReduceMean"), "GlobalMaxPool": _reducing("ReduceMax"),
    "Reshape": _reshaping(np.reshape), "Squeeze": _reshaping(np.squeeze), "Unsqueeze": _reshaping(np.expand_dims),
    "Identity": lambda _, x: x,
    "Range": lambda _, *bounds: np.arange(*map(_numbers, bounds)),
    "Round": lambda b, x: b.emit("Round", x, 0),
    "Mod": lambda b, x, y, fmod=0: b.emit("Mod", x, y, attributes={}) if fmod else b.emit("FloorMod", x, y),
    "Cast": lambda b, x, to: b.cast(x, to),
    "Transpose": lambda b, x, perm: b.emit("Transpose", x, tuple(perm)),
    "Expand": lambda b, x, shape: b.expand(x, _numbers(shape)),
    "Concat": lambda b, *pieces, axis: b.emit("Concat", b.together(pieces), axis),
    "Pad": lambda b, x, pads, value: b.pad(x, _numbers(pads), _numbers(value)),
    "CumSum": lambda b, x, axis: b.emit("CumSum", x, _numbers(axis), False, False),
    "Softmax": lambda b, x, axis: b.emit("Softmax", x, (axis,)),
    "LogSoftmax": lambda b, x, axis: b.emit("LogSoftmax", x, axis),
}  # fmt: skip


def program_of(model: Callable[..., Tree], examples: Sequence[Tensor]) -> Program:
    """What `model` computes in inference. Its results keep their nesting in tuples."""
    samples, b = trace_at_several_sizes(model, examples, (), {}), _Builder()
    inputs, outputs, operations, constants = translate(samples, (), Graph(_OPSET))
    values: dict[str, Any] = {"": None, **constants}
    with on_device(CPU), ops.no_grad():
        for name, wire in inputs.items():
            values[name] = _Value(name, Tensor(wire.values[0].array))
            b.program.inputs[name] = Form(wire.shapes[0], wire.dtype)
        for name in [name for name in constants if name in samples.weight_names.values()]:
            b.program.weights[name] = name, constants[name]
            b.known[id(constants[name])] = constants[name], _Value(name, Tensor(constants[name]))
        for kind, operands, results, attributes in operations:
            given = [values[name] for name in operands]
            if kind not in _RENAMED and kind not in _RULES:
                raise UnsupportedError(f"pangrad has no MindIR form for the operation {kind}.")
            made = b.emit(_RENAMED[kind], *given) if kind in _RENAMED else _RULES[kind](b, *given, **attributes)
            values.update(zip(results, made if isinstance(made, list) else [made], strict=False))
        found = [b.operand(values[name]) for name in outputs]
        if not all(agree(x.value.asnumpy(), y.values[0].array) for x, y in zip(found, outputs.values(), strict=True)):
            raise UnsupportedError("The MindIR form of this model gives other results than the model.")
    with in_mode(module := as_module(model), training=False), ops.no_grad():
        b.program.output = _nested(b, module(*examples), iter(found)).name
    return b.program


def _nested(b: _Builder, like: Tree, found: Iterator[_Value]) -> _Value:
    if isinstance(like, Tensor):
        value = next(found)
        return value if value.name.startswith("node_") else b.emit("Identity", value)
    if not isinstance(like, tuple | list):
        raise UnsupportedError(f"A MindIR model returns tensors, or tuples of them, not {type(like).__name__}.")
    return b.together([_nested(b, each, found) for each in like])
