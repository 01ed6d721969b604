"""Operator classes: built with their attributes, then called on tensors."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Self

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.data.seeding import derive_seed
from pangrad.dialects.mindspore._arguments import REQUIRED, choice, defined_in, per_axis, refuse, signature_of
from pangrad.dialects.mindspore._tensor import as_tensor
from pangrad.dialects.mindspore.ops import _arrays, _composite, _math, _neural, _random
from pangrad.nn import functional as F
from pangrad.ops.resampling import resize

_FUNCTIONS = defined_in(_math, _arrays, _neural, _random, _composite)
INTERNAL = ("transposed_matmul", "resize_images")


class Primitive:
    """A function whose last arguments, the attributes, are given ahead of the call."""

    _function: ClassVar[Callable[..., Any]]
    _signature: ClassVar[inspect.Signature]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        self.name, self._settings = type(self).__name__, bound.args
        vars(self).update(bound.arguments)

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        if len(named) > 1:
            raise TypeError(f"{self.name} takes only its last input by name; pass {list(named)} by position.")
        return type(self)._function(*inputs, *named.values(), *self._settings)

    def __repr__(self) -> str:
        return f"Prim[{self.name}]"

    def add_prim_attr(self, *hints: Any, **named_hints: Any) -> Self:
        """Hints on placement and memory, which one CPU has no use for."""
        return self

    shard = set_device = recompute = add_prim_attr


class _Drawing(Primitive):
    """Its last two attributes are seeds. Unless both are 0, it has a stream of its own, like any other with them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._settings, seeds = self._settings[:-2], self._settings[-2:]
        self._stream = ops.random.Generator(derive_seed(*seeds)) if any(seeds) else None

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        with ops.random.drawing_from(self._stream or ops.random.default_generator()):
            return super().__call__(*inputs, **named)


TABLE: dict[str, Any] = {"PrimitiveWithInfer": Primitive}


def _define(names: str, function: Callable[..., Any], base: type = Primitive, /, **attributes: Any) -> None:
    signature = signature_of(attributes)
    for name in names.split():
        members = {"_function": staticmethod(function), "_signature": signature, "__module__": __package__}
        TABLE[name] = type(name, (base,), members)


def transposed_matmul(a: Any, b: Any, transpose_a: bool, transpose_b: bool) -> Any:
    return (ops.matrix_transpose(a) if transpose_a else a) @ (ops.matrix_transpose(b) if transpose_b else b)


def _reduce(function: Callable[..., Any], x: Any, *rest: Any) -> Any:
    *axis, keep_dims = rest
    return function(x, axis[0] if axis else (), keep_dims)


def _real_div(x: Any, y: Any) -> Any:
    integers = all(dtypes.is_integer(ops.dtype(as_tensor(part))) for part in (x, y))
    return _math.div(x, y, rounding_mode="trunc" if integers else None)


def _with_value(function: Callable[..., Any], x: Any, axis: int, keep_dims: bool) -> tuple[Any, Any]:
    values, places = function(x, axis, keep_dims)
    return places, values


def _split(x: Any, axis: int, count: int) -> tuple[Any, ...]:
    if x.shape[axis] % count:
        raise ShapeError(f"Split can't cut axis {axis} of shape {x.shape} into {count} equal parts.")
    return _arrays.chunk(x, count, axis)


def _pool(function: Callable[..., Any], x: Any, kernel: Any, strides: Any, pad_mode: str, layout: str) -> Any:
    choice("pooling", "data_format", layout, ("NCHW",))
    padding = _neural.window_padding("pooling", pad_mode, 0, 2)
    return function(x, per_axis(kernel, 2), stride=per_axis(strides, 2), padding=padding)


def _conv(x: Any, weight: Any, *settings: Any) -> Any:
    _, _, _, pad_mode, pad, stride, dilation, group = settings
    return _neural.conv2d(x, weight, None, stride, pad_mode, pad, dilation, group)


def resize_images(method: str, x: Any, size: Any, align_corners: bool, half_pixel_centers: bool) -> Any:
    coordinates = "corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    return resize(x, tuple(size), method, coordinates=coordinates)


def _dropout(x: Any, keep_prob: float) -> tuple[Any, Any]:
    scale = ops.dropout(ops.ones_like(x), 1 - keep_prob)
    return x * scale, _arrays.cast(scale > 0, x.dtype)


def _cumsum(x: Any, axis: int, exclusive: bool, reverse: bool) -> Any:
    refuse("CumSum", exclusive=exclusive, reverse=reverse)
    return _math.cumsum(x, axis)


def _binary_entropy(logits: Any, labels: Any, *rest: Any) -> Any:
    *weight, reduction = rest
    return _neural.binary_cross_entropy(logits, labels, weight[0] if weight else None, reduction)


def _dense_entropy(logits: Any, labels: Any) -> tuple[Any, Any]:
    return _neural.softmax_cross_entropy(logits, labels, False, "none"), ops.softmax(logits) - labels


# These have no attributes, and the name of their function but for case and underscores.
_PLAIN = """Abs ACos Add AddN Asin Assign AssignAdd AssignSub Atan Atan2 BiasAdd Cast Ceil Cos Cosh Depend Diag Div
DType Equal Erf Erfc Exp ExpandDims Expm1 Eye Fill Flatten Floor FloorDiv FloorMod GatherD GatherNd Greater GreaterEqual
Identity IsFinite IsInf IsNan Less LessEqual LinSpace Log Log1p LogicalAnd LogicalNot LogicalOr MaskedFill MaskedSelect
Maximum Minimum Mish Mul Neg NonZero NotEqual Ones OnesLike Partial Pow PReLU Range Rank Reciprocal ReLU ReLU6 Reshape
Round Rsqrt ScalarToArray ScalarToTensor ScatterNd Select SeLU Shape Sigmoid Sign Sin Sinh Size Slice Softplus Softsign
Sqrt Square StopGradient Sub Tan Tanh TensorAdd TensorScatterAdd TensorScatterUpdate Tile Transpose TupleToArray Unique
UnsortedSegmentSum Zeros ZerosLike Print"""
_BY_LETTERS = {name.replace("_", "").lower(): function for name, function in _FUNCTIONS.items()}
for _name in _PLAIN.split():
    _define(_name, _BY_LETTERS[_name.lower()])
for _name, _function in {
    "Sum": "reduce_sum",
    "Mean": "mean",
    "Max": "amax",
    "Min": "amin",
    "Prod": "reduce_prod",
    "All": "all",
    "Any": "any",
}.items():
    _define(f"Reduce{_name}", functools.partial(_reduce, _FUNCTIONS[_function]), keep_dims=False)
_POOL = {"kernel_size": 1, "strides": 1, "pad_mode": "valid", "data_format": "NCHW"}
_CORNERS = {"align_corners": False, "half_pixel_centers": False}
_MASKS = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)

_define("ControlDepend", lambda first, second, mode: True, depend_mode=0)  # ops run in the order written
_define("RealDiv", _real_div)
_define("Mod", _FUNCTIONS["fmod"])
_define("HSwish", _neural.hardswish)
_define("HSigmoid", F.hardsigmoid)
_define("GeLU Gelu", functools.partial(F.gelu, approximate="tanh"))
_define("Elu", _neural.elu, alpha=1.0)
_define("Softmax", _neural.softmax, axis=-1)
_define("LogSoftmax", _neural.log_softmax, axis=-1)
_define("Dropout", _dropout, _Drawing, keep_prob=0.5, Seed0=0, Seed1=0)
_define("MatMul BatchMatMul", transposed_matmul, transpose_a=False, transpose_b=False)
_define("Concat", _arrays.cat, axis=0)
_define("Stack Pack", _arrays.stack, axis=0)
_define("Unstack Unpack", _arrays.unstack, axis=0)
_define("Split", _split, axis=0, output_num=1)
_define("Squeeze", _arrays.squeeze, axis=())
_define("BroadcastTo", _arrays.broadcast_to, shape=REQUIRED)
_define("ReverseV2", _arrays.flip, axis=REQUIRED)
_define("StridedSlice", _arrays.strided_slice, **_MASKS)
_define("Gather GatherV2", _arrays.gather, batch_dims=0)
_define("OneHot", _arrays.one_hot, axis=-1)
_define("Pad", ops.pad, paddings=REQUIRED)
_define("Sort", _arrays.sort, axis=-1, descending=False)
_define("TopK", lambda x, k, _: _arrays.topk(x, k), sorted=True)
_define("CumSum", _cumsum, exclusive=False, reverse=False)
_define("Argmax", lambda x, axis, dtype: ops.argmax(x, axis=axis).to(dtype), axis=-1, output_type=dtypes.int32)
_define("Argmin", lambda x, axis, dtype: ops.argmin(x, axis=axis).to(dtype), axis=-1, output_type=dtypes.int32)
_define("ArgMaxWithValue", functools.partial(_with_value, _math.max), axis=0, keep_dims=False)
_define("ArgMinWithValue", functools.partial(_with_value, _math.min), axis=0, keep_dims=False)
_define(
    "L2Normalize",
    lambda x, axis, eps: x * ops.rsqrt(ops.maximum(_math.sum(x * x, axis, True), eps)),
    axis=0,
    epsilon=1e-4,
)
_define("L2Loss", lambda x: ops.sum(x * x) / 2)
_define("MaxPool", functools.partial(_pool, ops.max_pool), **_POOL)
_define("AvgPool", functools.partial(_pool, functools.partial(ops.avg_pool, count_padding=False)), **_POOL)
_define("AdaptiveAvgPool2D", F.adaptive_avg_pool2d, output_size=REQUIRED)
_define(
    "Conv2D",
    _conv,
    out_channel=REQUIRED,
    kernel_size=REQUIRED,
    mode=1,
    pad_mode="valid",
    pad=0,
    stride=1,
    dilation=1,
    group=1,
)
_define("ResizeBilinear", functools.partial(resize_images, "linear"), size=REQUIRED, **_CORNERS)
_define("ResizeBilinearV2", functools.partial(resize_images, "linear"), **_CORNERS)
_define("ResizeNearestNeighbor", functools.partial(resize_images, "nearest"), size=REQUIRED, **_CORNERS)
_define("SoftmaxCrossEntropyWithLogits", _dense_entropy)
_define(
    "SparseSoftmaxCrossEntropyWithLogits",
    functools.partial(_neural.softmax_cross_entropy, sparse=True, reduction="mean"),
)
_define("SigmoidCrossEntropyWithLogits", ops.binary_cross_entropy_with_logits)
_define("BinaryCrossEntropy", _binary_entropy, reduction="mean")
_define("SmoothL1Loss", _neural.smooth_l1_loss, beta=1.0, reduction="none")
_define("StandardNormal", _random.randn, _Drawing, seed=0, seed2=0)
_define("UniformReal", _random.rand, _Drawing, seed=0, seed2=0)
