"""What each type of node does, in terms of the dialect's ops.

A function here takes the node's inputs, and by keyword those of its attributes that matter, with TensorFlow's defaults,
since files leave them out. It gives a tensor, a list, or a dictionary by the names of the op's outputs.
A variable stands for its own handle, and a TensorArray for a tensor list.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.data.seeding import derive_seed
from pangrad.dialects.tensorflow._framework.annotations import Ints
from pangrad.dialects.tensorflow._framework.op import Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow._graphdef.version_1 import div, placeholder_with_default, where
from pangrad.dialects.tensorflow._ops.resizing import resized

OPS: dict[str, Callable[..., Any]] = {}


def _by_position(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *inputs: function(*inputs)


# Those that have no attributes that matter.
_PLAIN: dict[str, Callable[..., Any]] = {
    "Abs": tf.math.abs, "Acos": tf.math.acos, "Acosh": tf.math.acosh, "Add": tf.math.add, "AddV2": tf.add,
    "Asin": tf.math.asin, "Asinh": tf.math.asinh, "Atan": tf.math.atan, "Atan2": tf.math.atan2, "Atanh": tf.math.atanh,
    "BroadcastArgs": tf.broadcast_dynamic_shape, "BroadcastTo": tf.broadcast_to, "Ceil": tf.math.ceil,
    "ClipByValue": tf.clip_by_value, "Cos": tf.math.cos, "Cosh": tf.math.cosh, "Digamma": tf.math.digamma, "Div": div,
    "DivNoNan": tf.math.divide_no_nan, "Elu": tf.nn.elu, "Equal": tf.math.equal, "Erf": tf.math.erf,
    "Erfc": tf.math.erfc, "Exp": tf.math.exp, "ExpandDims": tf.expand_dims, "Expm1": tf.math.expm1, "Fill": tf.fill,
    "Floor": tf.math.floor, "FloorDiv": tf.math.floordiv, "FloorMod": tf.math.floormod, "Gather": tf.gather,
    "GatherNd": tf.gather_nd, "Greater": tf.math.greater, "GreaterEqual": tf.math.greater_equal,
    "InvertPermutation": tf.math.invert_permutation, "IsFinite": tf.math.is_finite, "IsInf": tf.math.is_inf,
    "IsNan": tf.math.is_nan, "L2Loss": tf.nn.l2_loss, "Less": tf.math.less, "LessEqual": tf.math.less_equal,
    "Lgamma": tf.math.lgamma, "LinSpace": tf.linspace, "Log": tf.math.log, "Log1p": tf.math.log1p,
    "LogSoftmax": tf.nn.log_softmax, "LogicalAnd": tf.math.logical_and, "LogicalNot": tf.math.logical_not,
    "LogicalOr": tf.math.logical_or, "MatrixBandPart": tf.linalg.band_part, "Maximum": tf.math.maximum,
    "Minimum": tf.math.minimum, "Mul": tf.multiply, "MulNoNan": tf.math.multiply_no_nan, "Neg": tf.negative,
    "NotEqual": tf.math.not_equal, "OnesLike": tf.ones_like, "Pad": tf.pad, "Pow": tf.math.pow,
    "PreventGradient": tf.identity, "Range": tf.range, "Rank": tf.rank, "ReadVariableOp": tf.identity,
    "RealDiv": tf.realdiv, "Reciprocal": tf.math.reciprocal, "Relu": tf.nn.relu, "Relu6": tf.nn.relu6,
    "Reshape": tf.reshape, "ReverseV2": tf.reverse, "Rint": tf.math.rint, "Round": tf.math.round,
    "Rsqrt": tf.math.rsqrt, "ScatterNd": tf.scatter_nd, "SegmentMax": tf.math.segment_max,
    "SegmentMean": tf.math.segment_mean, "SegmentSum": tf.math.segment_sum, "Select": where, "SelectV2": tf.where,
    "Selu": tf.nn.selu, "Sigmoid": tf.math.sigmoid, "Sign": tf.math.sign, "Sin": tf.math.sin, "Sinh": tf.math.sinh,
    "Slice": tf.slice, "Snapshot": tf.identity, "Softmax": tf.nn.softmax, "Softplus": tf.math.softplus,
    "Softsign": tf.math.softsign, "Sqrt": tf.math.sqrt, "Square": tf.math.square,
    "SquaredDifference": tf.math.squared_difference, "StopGradient": tf.stop_gradient, "Sub": tf.subtract,
    "Tan": tf.math.tan, "Tanh": tf.math.tanh, "TensorScatterUpdate": tf.tensor_scatter_nd_update, "Tile": tf.tile,
    "Transpose": tf.transpose, "UnsortedSegmentSum": tf.math.unsorted_segment_sum, "Where": tf.where,
    "Xdivy": tf.math.xdivy, "Xlogy": tf.math.xlogy, "ZerosLike": tf.zeros_like,
}  # fmt: skip
OPS.update({name: _by_position(function) for name, function in _PLAIN.items()})


def _reduction(function: Any) -> Callable[..., Any]:
    return lambda x, axis, *, keep_dims=False: function(x, axis, keepdims=keep_dims)


OPS |= {
    "All": _reduction(tf.reduce_all),
    "Any": _reduction(tf.reduce_any),
    "Max": _reduction(tf.reduce_max),
    "Mean": _reduction(tf.reduce_mean),
    "Min": _reduction(tf.reduce_min),
    "Prod": _reduction(tf.reduce_prod),
    "Sum": _reduction(tf.reduce_sum),
}


def _passed_on(x: Any) -> Any:
    return x if isinstance(x, tf.TensorArray | tf.Variable) else tf.identity(x)


def _padding(padding: str, explicit_paddings: Any) -> Any:
    return np.reshape(explicit_paddings, (-1, 2)).tolist() if padding == "EXPLICIT" else padding


def _convolution(function: Any) -> Callable[..., Any]:
    def convolve(
        x: Any, kernel: Any, *, strides: Ints, padding: str, explicit_paddings: Any = (),
        data_format: str | None = None, dilations: Ints | None = None,
    ) -> Any:  # fmt: skip
        return function(x, kernel, strides, _padding(padding, explicit_paddings), data_format, dilations)

    return convolve


def _transposed_convolution(sizes: Any, kernel: Any, x: Any, **attributes: Any) -> Any:
    padding = _padding(attributes["padding"], attributes.get("explicit_paddings"))
    layout, dilations = attributes.get("data_format"), attributes.get("dilations")
    return tf.nn.conv_transpose(x, kernel, sizes, attributes["strides"], padding, layout, dilations)


def _pooling(function: Any) -> Callable[..., Any]:
    return lambda x, *, ksize, strides, padding, data_format=None: function(x, ksize, strides, padding, data_format)


def _fused_batch_norm(
    x: Any, scale: Any, offset: Any, mean: Any, variance: Any, *, epsilon: float = 1e-4, data_format: str = "NHWC",
    is_training: bool = True, exponential_avg_factor: float = 1.0,
) -> dict[str, Any]:  # fmt: skip
    rank = len(data_format)
    axes = [axis for axis in range(rank) if data_format[axis] != "C"]
    used = tf.nn.moments(x, axes) if is_training else (mean, variance)
    sizes = [-1 if letter == "C" else 1 for letter in data_format]
    centre, spread, offset, factor = (tf.reshape(each, sizes) for each in (*used, offset, scale))
    y = tf.nn.batch_normalization(x, centre, spread, offset, factor, epsilon)
    kept = list(used)
    if is_training:
        count = tf.cast(tf.size(x) // tf.size(scale), x.dtype)
        kept[1] = used[1] * count / tf.maximum(count - 1, 1)
        if exponential_avg_factor != 1:
            kept = [old + exponential_avg_factor * (new - old) for old, new in zip((mean, variance), kept, strict=True)]
    spaces = {"reserve_space_1": used[0], "reserve_space_2": used[1], "reserve_space_3": used[1]}
    return {"y": y, "batch_mean": kept[0], "batch_variance": kept[1], **spaces}


def _cross_entropy(logits: Any, labels: Any) -> dict[str, Any]:
    loss = tf.nn.softmax_cross_entropy_with_logits(labels, logits)
    return {"loss": loss, "backprop": tf.nn.softmax(logits) - labels}


def _sparse_cross_entropy(logits: Any, labels: Any) -> dict[str, Any]:
    backprop = tf.nn.softmax(logits) - tf.one_hot(labels, tf.shape(logits)[-1], dtype=logits.dtype)
    return {"loss": tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits), "backprop": backprop}


def _seed(seed: int, seed2: int) -> int | None:
    return derive_seed(seed, seed2) % 2**31 if seed or seed2 else None


def _random(function: Any) -> Callable[..., Any]:
    return lambda sizes, *, dtype, seed=0, seed2=0: function(sizes, dtype=dtype, seed=_seed(seed, seed2))


def _strided_slice(x: Any, begin: Any, end: Any, strides: Any, **attributes: Any) -> Any:
    masks = {name: mask for name, mask in attributes.items() if name.endswith("_mask")}
    return tf.strided_slice(x, begin, end, strides, **masks)


def _batch_matmul(a: Any, b: Any, *, adj_x: bool = False, adj_y: bool = False) -> Any:
    return tf.matmul(a, b, adjoint_a=adj_x, adjoint_b=adj_y)


def _known(x: Any) -> Any:
    if (value := tf.get_static_value(x)) is None:
        raise UnsupportedError(f"pangrad needs {x!r} to be a constant.")
    return value.tolist()


def _space_to_batch(x: Any, block_shape: Any, paddings: Any) -> Any:
    blocks = _known(block_shape)
    rest = x.shape.rank - len(blocks) - 1
    x = tf.pad(x, tf.concat([[[0, 0]], paddings, tf.zeros([rest, 2], paddings.dtype)], 0))
    batch, *sizes = tf.unstack(tf.shape(x))
    space, tail = [size // block for size, block in zip(sizes, blocks, strict=False)], sizes[len(blocks) :]
    x = tf.reshape(x, [batch, *itertools.chain(*zip(space, blocks, strict=True)), *tail])
    end = 2 * len(blocks) + 1
    x = tf.transpose(x, [*range(2, end, 2), 0, *range(1, end, 2), *range(end, end + rest)])
    return tf.reshape(x, [-1, *space, *tail])


def _batch_to_space(x: Any, block_shape: Any, crops: Any) -> Any:
    blocks = _known(block_shape)
    count, (_, *sizes) = len(blocks), tf.unstack(tf.shape(x))
    x = tf.reshape(x, [*blocks, -1, *sizes])
    paired = [axis for place in range(count) for axis in (count + 1 + place, place)]
    x = tf.transpose(x, [count, *paired, *range(2 * count + 1, x.shape.rank)])
    space = [size * block for size, block in zip(sizes, blocks, strict=False)]
    x = tf.reshape(x, [-1, *space, *sizes[count:]])
    return x[(slice(None), *[slice(crops[place, 0], size - crops[place, 1]) for place, size in enumerate(space)])]


def _resize(method: str) -> Callable[..., Any]:
    def resize(x: Any, size: Any, *, align_corners: bool = False, half_pixel_centers: bool = False) -> Any:
        coordinates = "half_pixel" if half_pixel_centers else "corners" if align_corners else "asymmetric"
        return resized(x, size, method, coordinates=coordinates)

    return resize


def _assign(variable: Any, value: Any) -> Any:
    return variable.assign(value)


OPS |= {
    "Identity": _passed_on,
    "IdentityN": lambda *inputs: [_passed_on(x) for x in inputs],
    "NoOp": lambda: tf.no_op(),
    "Const": lambda *, value, dtype: tf.constant(value, dtype),
    "PlaceholderWithDefault": lambda x, *, shape: placeholder_with_default(x, shape),
    "Assert": lambda condition, *data: tf.Assert(condition, list(data)),
    "CheckNumerics": lambda x, *, message: tf.debugging.check_numerics(x, message),
    "EnsureShape": lambda x, *, shape: tf.ensure_shape(x, shape),
    "Cast": lambda x, *, DstT: tf.cast(x, DstT),
    "Shape": lambda x, *, out_type=tf.int32: tf.shape(x, out_type),
    "ShapeN": lambda *inputs, out_type=tf.int32: tf.shape_n(inputs, out_type),
    "Size": lambda x, *, out_type=tf.int32: tf.size(x, out_type),
    "Squeeze": lambda x, *, squeeze_dims=(): tf.squeeze(x, squeeze_dims or None),
    "Pack": lambda *inputs, axis=0: tf.stack(list(inputs), axis),
    "Unpack": lambda x, *, num, axis=0: tf.unstack(x, num, axis),
    "ConcatV2": lambda *inputs: tf.concat(list(inputs[:-1]), inputs[-1]),
    "Split": lambda axis, x, *, num_split: tf.split(x, num_split, axis),
    "SplitV": lambda x, sizes, axis, *, num_split: tf.split(x, sizes, axis, num_split),
    "StridedSlice": _strided_slice,
    "PadV2": lambda x, paddings, value: tf.pad(x, paddings, constant_values=value),
    "MirrorPad": lambda x, paddings, *, mode: tf.pad(x, paddings, mode),
    "GatherV2": lambda x, indices, axis, *, batch_dims=0: tf.gather(x, indices, axis=axis, batch_dims=batch_dims),
    "OneHot": lambda indices, depth, on, off, *, axis=-1: tf.one_hot(indices, depth, on, off, axis),
    "DynamicStitch": lambda *inputs, N: tf.dynamic_stitch(list(inputs[:N]), list(inputs[N:])),
    "Unique": lambda x, *, out_idx=tf.int32: tf.unique(x, out_idx)._asdict(),
    "TopKV2": lambda x, k: tf.nn.top_k(x, k)._asdict(),
    "InTopKV2": lambda predictions, targets, k: tf.nn.in_top_k(targets, predictions, k),
    "ArgMax": lambda x, axis, *, output_type=tf.int64: tf.argmax(x, axis, output_type),
    "ArgMin": lambda x, axis, *, output_type=tf.int64: tf.argmin(x, axis, output_type),
    "Cumsum": lambda x, axis, *, exclusive=False, reverse=False: tf.cumsum(x, axis, exclusive, reverse),
    "AddN": lambda *inputs: tf.add_n(list(inputs)),
    "MatMul": lambda a, b, *, transpose_a=False, transpose_b=False: tf.matmul(a, b, transpose_a, transpose_b),
    **dict.fromkeys(["BatchMatMul", "BatchMatMulV2"], _batch_matmul),
    "Einsum": lambda *inputs, equation: tf.einsum(equation, *inputs),
    "BiasAdd": lambda x, bias, *, data_format=None: tf.nn.bias_add(x, bias, data_format),
    "LeakyRelu": lambda x, *, alpha=0.2: tf.nn.leaky_relu(x, alpha),
    "LRN": lambda x, *, depth_radius=5, bias=1.0, alpha=1.0, beta=0.5: tf.nn.lrn(x, depth_radius, bias, alpha, beta),
    **dict.fromkeys(["Conv2D", "Conv3D"], _convolution(tf.nn.convolution)),
    "DepthwiseConv2dNative": _convolution(tf.nn.depthwise_conv2d),
    **dict.fromkeys(["Conv2DBackpropInput", "Conv3DBackpropInputV2"], _transposed_convolution),
    **dict.fromkeys(["MaxPool", "MaxPool3D"], _pooling(tf.nn.max_pool)),
    **dict.fromkeys(["AvgPool", "AvgPool3D"], _pooling(tf.nn.avg_pool)),
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"], _fused_batch_norm),
    "SpaceToBatchND": _space_to_batch,
    "BatchToSpaceND": _batch_to_space,
    "ResizeBilinear": _resize("bilinear"),
    "ResizeNearestNeighbor": _resize("nearest"),
    "SoftmaxCrossEntropyWithLogits": _cross_entropy,
    "SparseSoftmaxCrossEntropyWithLogits": _sparse_cross_entropy,
    "RandomUniform": _random(tf.random.uniform),
    "RandomUniformInt": lambda sizes, low, high, *, seed=0, seed2=0: tf.random.uniform(
        sizes, low, high, low.dtype, _seed(seed, seed2)
    ),
    "RandomStandardNormal": _random(tf.random.normal),
    "TruncatedNormal": _random(tf.random.truncated_normal),
    **dict.fromkeys(["Assign", "AssignVariableOp"], _assign),
    **dict.fromkeys(["AssignAdd", "AssignAddVariableOp"], lambda variable, delta: variable.assign_add(delta)),
    **dict.fromkeys(["AssignSub", "AssignSubVariableOp"], lambda variable, delta: variable.assign_sub(delta)),
    "ResourceGather": lambda variable, indices, *, batch_dims=0: tf.gather(variable, indices, batch_dims=batch_dims),
    "TensorListReserve": lambda sizes, count, *, element_dtype: tf.TensorArray(
        element_dtype, count, clear_after_read=False
    ),
    "TensorListFromTensor": lambda x, sizes: tf.TensorArray(x.dtype, tf.shape(x)[0], clear_after_read=False).unstack(x),
    "TensorListGetItem": lambda items, index, sizes: items.read(index),
    "TensorListSetItem": lambda items, index, x: items.write(index, x),
    "TensorListStack": lambda items, sizes: items.stack(),
}


def _pulled_back(function: Callable[[Any], Any], x: Any, grad: Any) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x, grad)


@op("BroadcastGradientArgs", result=lambda *_: [tf.TensorSpec([None], tf.int32)] * 2, gradient=False)
def _broadcast_axes(first: Any, second: Any) -> list[Any]:
    rank = max(len(first), len(second))
    padded = [np.array([1] * (rank - len(sizes)) + list(sizes)) for sizes in (first, second)]
    return [from_array(np.flatnonzero(sizes == 1), tf.int32) for sizes in padded]


@op("ApplyUpdate", result=lambda variable, *_: variable, stateful=True, gradient=False)
def _apply(variable: Opaque, update: Opaque, inputs: Opaque, name: str | None = None) -> Any:
    update(variable, *inputs)
    return variable._tensor


def _optimizer(type_name: str) -> Callable[[Callable[..., None]], None]:
    def declare(update: Callable[..., None]) -> None:
        def apply(variable: Any, *inputs: Any, use_nesterov: bool = False) -> Any:
            return _apply(variable, lambda *values: update(*values, use_nesterov), list(inputs))

        OPS[type_name] = OPS[f"Resource{type_name}"] = apply

    return declare


@_optimizer("ApplyGradientDescent")
def _descend(variable: Any, rate: Any, grad: Any, _nesterov: bool) -> None:
    variable.assign_sub(rate * grad)


@_optimizer("ApplyMomentum")
def _momentum(variable: Any, velocity: Any, rate: Any, grad: Any, momentum: Any, nesterov: bool) -> None:
    velocity.assign(momentum * velocity + grad)
    variable.assign_sub(rate * (grad + momentum * velocity if nesterov else velocity))


@_optimizer("ApplyAdagrad")
def _adagrad(variable: Any, total: Any, rate: Any, grad: Any, _nesterov: bool) -> None:
    total.assign_add(grad * grad)
    variable.assign_sub(rate * grad / tf.sqrt(total))


@_optimizer("ApplyAdam")
def _adam(variable: Any, mean: Any, square: Any, *inputs: Any) -> None:
    power1, power2, rate, beta1, beta2, epsilon, grad, nesterov = inputs
    mean.assign_add((1 - beta1) * (grad - mean))
    square.assign_add((1 - beta2) * (grad * grad - square))
    direction = beta1 * mean + (1 - beta1) * grad if nesterov else mean
    variable.assign_sub(rate * tf.sqrt(1 - power2) / (1 - power1) * direction / (tf.sqrt(square) + epsilon))


def _bias_gradient(grad: Any, *, data_format: str = "NHWC") -> Any:
    channel = 1 if data_format.startswith("NC") else grad.shape.rank - 1
    return tf.reduce_sum(grad, [axis for axis in range(grad.shape.rank) if axis != channel])


def _filter_gradient(x: Any, sizes: Any, grad: Any, **attributes: Any) -> Any:
    names = ("strides", "padding", "explicit_paddings", "data_format", "dilations")
    settings = {name: attributes[name] for name in names if name in attributes}
    return _pulled_back(lambda kernel: OPS["Conv2D"](x, kernel, **settings), tf.zeros(sizes, x.dtype), grad)


# What the training part of a 1.x graph holds.
OPS |= {
    "BroadcastGradientArgs": lambda first, second: dict(zip(["r0", "r1"], _broadcast_axes(first, second), strict=True)),
    "BiasAddGrad": _bias_gradient,
    "ReluGrad": lambda grad, x: grad * tf.cast(x > 0, grad.dtype),
    "SigmoidGrad": lambda y, grad: grad * y * (1 - y),
    "TanhGrad": lambda y, grad: grad * (1 - y * y),
    "SqrtGrad": lambda y, grad: grad * 0.5 / y,
    "RsqrtGrad": lambda y, grad: grad * -0.5 * y * y * y,
    "Conv2DBackpropFilter": _filter_gradient,
    "MaxPoolGrad": lambda x, y, grad, *, ksize, strides, padding, data_format=None: _pulled_back(
        lambda x: tf.nn.max_pool(x, ksize, strides, padding, data_format), x, grad
    ),
}
