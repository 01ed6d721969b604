"""The primitives of MindIR files. Each takes its inputs in order, and then its attributes by name."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore import ops as P
from pangrad.dialects.mindspore._arguments import Axes, Sizes, choice, per_axis, sizes
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore.ops._neural import window_padding
from pangrad.dialects.mindspore.ops._primitives import resize_images, transposed_matmul
from pangrad.nn import functional as F

# MindSpore's numbers for types, ways of padding and layouts.
TYPES = {
    30: "bool", 32: "int8", 33: "int16", 34: "int32", 35: "int64", 37: "uint8", 38: "uint16", 39: "uint32",
    40: "uint64", 42: "float16", 43: "float32", 44: "float64", 45: "bfloat16", 48: "complex64", 49: "complex128",
}  # fmt: skip
_PAD_MODES = {0: "pad", 1: "same", 2: "valid"}
_CHANNELS_FIRST = (0, "NCHW", "NCDHW")

Mode = int | str


def _type(code: int | np.dtype | None) -> Any:
    return TYPES[code] if isinstance(code, int) else code


def _padding(pad_mode: Mode, pad: Sizes, rank: int, format: Mode) -> str | tuple[tuple[int, int], ...]:
    if format not in _CHANNELS_FIRST:
        raise UnsupportedError("pangrad runs the windows of MindIR files only with the channels first.")
    mode = _PAD_MODES[pad_mode] if isinstance(pad_mode, int) else pad_mode.lower().replace("calculated", "pad")
    return window_padding("MindIR", mode, pad if mode == "pad" else 0, rank)


def _convolution(
    x: Tensor, w: Tensor, *, pad_mode: Mode, pad: Sizes, dilation: Sizes = 1, stride: Sizes = 1, strides: Sizes = (),
    dilations: Sizes = (), group: int = 1, format: Mode = 0,
) -> Tensor:  # fmt: skip
    rank = x.ndim - 2
    stride, dilation = per_axis(strides or stride, rank), per_axis(dilations or dilation, rank)
    return ops.conv(x, w, stride=stride, padding=_padding(pad_mode, pad, rank, format), dilation=dilation, groups=group)


def _transposed_convolution(
    x: Tensor, w: Tensor, shape: Sizes, *, pad_list: Sizes, stride: Sizes, dilation: Sizes, group: int = 1,
    format: str = "NCHW",
) -> Tensor:  # fmt: skip
    return P.Conv2DTranspose(len(w), w.shape[2:], "pad", 0, pad_list, 1, stride, dilation, group, format)(x, w, shape)


def _average_pool_3d(
    x: Tensor, *, kernel_size: Sizes, strides: Sizes, pad_mode: str, pad: Sizes, ceil_mode: bool,
    count_include_pad: bool, divisor_override: int,
) -> Tensor:  # fmt: skip
    return P.AvgPool3D(kernel_size, strides, pad_mode, pad, ceil_mode, count_include_pad, divisor_override)(x)


def _layer_norm(
    x: Tensor, gamma: Tensor, beta: Tensor, begin_norm_axis: int = 1, begin_params_axis: int = 1, epsilon: float = 1e-7
) -> Tree:
    return P.LayerNorm(begin_norm_axis, begin_params_axis, epsilon)(x, gamma, beta)


def _pad(x: Tensor, paddings: Sizes, value: Operand | None = None, *, mode: str, paddings_contiguous: bool) -> Tensor:
    return P.PadV3(mode, paddings_contiguous)(x, paddings, value)


def _max_pool(x: Tensor, *, kernel_size: Sizes, strides: Sizes, pad_mode: Mode, format: Mode = 0) -> Tensor:
    padding = _padding(pad_mode, 0, 2, format)
    return ops.max_pool(x, per_axis(kernel_size, 2), stride=per_axis(strides, 2), padding=padding)


def _average_pool(x: Tensor, kernel_size: Sizes, strides: Sizes, pad_mode: Mode, format: Mode = 0) -> Tensor:
    kernel, stride, padding = per_axis(kernel_size, 2), per_axis(strides, 2), _padding(pad_mode, 0, 2, format)
    return ops.avg_pool(x, kernel, stride=stride, padding=padding, count_padding=False)


def _max_pool_3d(x: Tensor, *, ksize: Sizes, strides: Sizes, pads: Sizes, dilation: Sizes, ceil_mode: bool) -> Tree:
    window = (per_axis(setting, 3) for setting in (ksize, strides, pads, dilation))
    return F.max_pool3d(x, *window, ceil_mode=bool(ceil_mode), return_indices=True)


def _batch_norm(
    x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, is_training: bool = False,
    epsilon: float = 1e-5, momentum: float = 0.1, format: Mode = 0, *_monad: None,
) -> Tree:  # fmt: skip
    choice("BatchNorm", "format", format, _CHANNELS_FIRST)
    return (F.batch_norm(x, mean, variance, scale, bias, is_training, momentum, epsilon),)


def _select(x: Tensor, dim: int, index: int) -> Tensor:
    return ops.select(x, dim, index)


def _slice(x: Tensor, dim: int, start: int, end: int, step: int) -> Tensor:
    return x[(slice(None),) * (dim % x.ndim) + (slice(start, end, step),)]


def _reducing(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduce(x: Tensor, axis: Axes = (), keep_dims: bool = False, skip_mode: bool = False) -> Tensor:
        return x if skip_mode and not sizes(axis or ()) else function(x, axis, keep_dims)

    return reduce


def _first(value: Tree, *_after: Tree) -> Tree:
    return value


def _together(*values: Tree) -> tuple[Tree, ...]:
    return values


OPERATORS: dict[str, Callable[..., Tree]] = {
    "Load": _first, "Depend": _first, "UpdateState": _first, "StopGradient": P.stop_gradient, "Identity": P.identity,
    "MakeTuple": _together, "make_list": _together, "TupleGetItem": operator.getitem, "list_getitem": operator.getitem,
    "Contiguous": _first, "TensorMove": P.identity, "Shape": P.shape,
    "Abs": P.abs, "Neg": P.neg, "Floor": P.floor, "Ceil": P.ceil, "Sqrt": P.sqrt, "Rsqrt": P.rsqrt, "Exp": P.exp,
    "Log": P.log, "Log1p": P.log1p, "Expm1": P.expm1, "Sin": P.sin, "Cos": P.cos, "Tan": P.tan, "Asin": P.asin,
    "ACos": P.acos, "Atan": P.atan, "Sinh": P.sinh, "Cosh": P.cosh, "Tanh": P.tanh, "Asinh": P.asinh, "Acosh": P.acosh,
    "Atanh": P.atanh, "Erf": P.erf, "Sign": P.sign, "Square": P.square, "Reciprocal": P.reciprocal,
    "LogicalNot": P.logical_not, "Invert": ops.bitwise_invert, "ZerosLike": P.zeros_like, "OnesLike": P.ones_like,
    "Add": P.add, "Sub": P.sub, "Mul": P.mul, "Muls": P.mul, "Div": P.div, "Divs": P.div, "RealDiv": P.div,
    "Pow": P.pow, "Maximum": P.maximum, "Minimum": P.minimum, "FloorDiv": P.floor_divide, "FloorMod": P.remainder,
    "Mod": P.fmod, "RemainderTensorScalar": P.remainder, "RemainderTensorTensor": P.remainder,
    "Equal": P.equal, "NotEqual": P.not_equal, "Less": P.less, "LessEqual": P.less_equal, "Greater": P.greater,
    "GreaterEqual": P.greater_equal, "LogicalAnd": P.logical_and, "LogicalOr": P.logical_or,
    "BitwiseAnd": P.bitwise_and, "BitwiseOr": P.bitwise_or, "BitwiseXor": P.bitwise_xor, "Select": P.where,
    "MaskedFill": P.masked_fill, "ClampScalar": P.clamp, "ClampTensor": P.clamp, "AddN": P.addn,
    "ReLU": P.relu, "ReLU6": P.relu6, "Sigmoid": P.sigmoid, "Softplus": P.softplus, "HSwish": P.hardswish,
    "HSigmoid": P.hardsigmoid, "SiLU": P.silu, "Mish": P.mish, "PReLU": P.prelu, "Elu": P.elu, "SeLU": P.selu,
    "Softsign": P.softsign, "FastGeLU": P.fast_gelu, "Softmax": P.softmax, "LogSoftmax": P.log_softmax,
    "Reshape": P.reshape, "Transpose": P.transpose, "ExpandDims": P.expand_dims, "Squeeze": P.squeeze,
    "Concat": P.cat, "Stack": P.stack, "Unstack": P.unstack, "Tile": P.tile, "BroadcastTo": P.broadcast_to,
    "Gather": P.gather, "GatherD": P.gather_d, "GatherNd": P.gather_nd, "Slice": P.slice, "ReverseV2": P.reverse,
    "StridedSlice": P.strided_slice, "OneHot": P.one_hot, "TopK": P.top_k, "MatMulExt": P.matmul, "Dense": P.dense,
    "TensorScatterUpdate": P.tensor_scatter_update, "TensorScatterAdd": P.tensor_scatter_add, "Range": P.range,
    "Tril": P.tril, "Triu": P.triu, "SelectExtView": _select, "SliceExt": _slice, "SliceExtView": _slice,
    "ReduceSum": _reducing(P.reduce_sum), "ReduceMean": _reducing(P.mean), "ReduceProd": _reducing(P.reduce_prod),
    "ReduceMax": _reducing(P.reduce_max), "ReduceMin": _reducing(P.reduce_min), "ReduceAll": _reducing(P.all),
    "ReduceAny": _reducing(P.any), "AdaptiveAvgPool2D": P.adaptive_avg_pool2d,
    "Conv2D": _convolution, "Conv3D": _convolution, "Conv2DTranspose": _transposed_convolution,
    "Conv2DBackpropInput": _transposed_convolution, "MaxPool": _max_pool, "AvgPool": _average_pool,
    "MaxPool3DWithArgmax": _max_pool_3d, "AvgPool3D": _average_pool_3d, "BatchNorm": _batch_norm,
    "LayerNorm": _layer_norm, "PadV3": _pad,
    "GeLU": lambda x: P.gelu(x, "tanh"),
    "Round": lambda x, decimals=0: P.round(x, decimals=decimals),
    "DivMod": lambda x, y, mode=None: P.div(x, y, rounding_mode={None: None, 1: "trunc", 2: "floor"}[mode]),
    "Cast": lambda x, dtype: P.cast(x, _type(dtype)),
    "Flatten": lambda x: x.reshape(len(x), -1),
    "TransposeExtView": P.swapaxes,
    "Split": lambda x, axis, output_num: P.Split(axis, output_num)(x),
    "Pad": lambda x, *, paddings: ops.pad(x, paddings),
    "BiasAdd": lambda x, bias, format=0: P.bias_add(x, bias) if format in _CHANNELS_FIRST else x + bias,
    "MatMul": lambda x, y, transpose_a=False, transpose_b=False: transposed_matmul(x, y, transpose_a, transpose_b),
    "BatchMatMul": lambda x, y, transpose_a=False, transpose_b=False: transposed_matmul(x, y, transpose_a, transpose_b),
    "SumExt": lambda x, axis, keep_dims, dtype: x.sum(axis, _type(dtype), keep_dims),
    "MeanExt": lambda x, axis, keep_dims, dtype: x.mean(axis, keep_dims, dtype=_type(dtype)),
    "Argmax": lambda x, axis, output_type: P.Argmax(axis, _type(output_type))(x),
    "Argmin": lambda x, axis, output_type: P.Argmin(axis, _type(output_type))(x),
    "ArgMaxWithValue": lambda x, axis, keep_dims: P.ArgMaxWithValue(axis, keep_dims)(x),
    "CumSum": lambda x, axis, exclusive=False, reverse=False: P.CumSum(exclusive, reverse)(x, axis),
    "GroupNorm": lambda x, groups, weight, bias, eps: (P.group_norm(x, groups, weight, bias, eps),),
    "ResizeBilinearV2": functools.partial(resize_images, "linear"),
    "ResizeNearestNeighborV2": functools.partial(resize_images, "nearest"),
    "LSTM": lambda x, h, c, w, *, hidden_size, num_layers, has_bias, bidirectional, proj_size=0: P.LSTM(
        x.shape[-1], hidden_size, num_layers, has_bias, bidirectional, 0.0, proj_size
    )(x, h, c, w),
}  # fmt: skip


@functools.cache
def _parameters(op: str) -> list[str]:
    return list(inspect.signature(OPERATORS[op]).parameters)


def run(op: str, inputs: Sequence[object], attributes: Mapping[str, object] | None) -> Tree:
    """Of the attributes, a primitive gets those that it names. The others repeat them, or are advice to a compiler."""
    named = (
        {name: attributes[name] for name in _parameters(op)[len(inputs) :] if name in attributes} if attributes else {}
    )
    return OPERATORS[op](*inputs, **named)


def as_value(constant: object) -> object:
    """A file's constant, with tensors for its arrays."""
    if isinstance(constant, tuple):
        return tuple(map(as_value, constant))
    return as_tensor(constant) if isinstance(constant, np.ndarray) else constant
