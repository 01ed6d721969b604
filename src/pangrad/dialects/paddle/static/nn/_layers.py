"""Layers as functions, each of which makes its parameters."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes, trees
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import metric
from pangrad.dialects.paddle._arguments import Padding, Window, chosen, integers
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._parameters import Attr, ParamAttr
from pangrad.dialects.paddle.nn.initializer import Constant, Normal
from pangrad.dialects.paddle.static import _layer_operators as layers
from pangrad.dialects.paddle.static._building import apply, parameter
from pangrad.dialects.paddle.static._programs import Variable, append
from pangrad.dialects.paddle.static._tensor_operators import flat_product
from pangrad.ops.signatures import DTypeLike


def add_layer(owner: str, act: str | None, function: Callable[..., Tensor], *args: object, **kwargs: object) -> Any:
    """`function` and then the activation, as one node that is named after `owner`."""

    def layer(*args: object, **kwargs: object) -> Tensor:
        return layers.activated(function(*args, **kwargs), act)

    if any(isinstance(x, Variable) for x in trees.leaves(args)):
        return append(layer, args, kwargs, prefix=owner)
    return layer(*args, **kwargs)


def _dense(inputs: list[Tensor], weights: list[Tensor], bias: Tensor | None, kept: int) -> Tensor:
    if len(inputs) == 1:
        return F.linear(ops.flatten(inputs[0], kept, -1), weights[0], bias)
    products = [flat_product(x, weight, x_num_col_dims=kept) for x, weight in zip(inputs, weights, strict=True)]
    return functools.reduce(ops.add, products if bias is None else [*products, bias])


@public
def fc(
    x: Variable | Sequence[Variable],
    size: int,
    num_flatten_dims: int = 1,
    weight_attr: Attr | Sequence[Attr] = None,
    bias_attr: Attr = None,
    activation: str | None = None,
    name: str | None = None,
) -> Variable:
    """A dense layer over the axes from `num_flatten_dims` on. Several inputs each have a weight, and are summed."""
    owner, inputs = name or counted_name("fc"), trees.leaves(x)
    attrs: Any = weight_attr if isinstance(weight_attr, list | tuple) else [weight_attr] * len(inputs)
    weights = []
    for part, attr in zip(inputs, attrs, strict=True):
        features = part.shape[num_flatten_dims:]
        weights.append(parameter(owner, [math.prod(features) if min(features) >= 0 else -1, size], part.dtype, attr))
    bias = parameter(owner, [size], inputs[0].dtype, bias_attr, is_bias=True)
    return add_layer(owner, activation, _dense, inputs, weights, bias, num_flatten_dims)


def table(size: Sequence[int], padding_idx: int | None, attr: Attr, dtype: DTypeLike) -> tuple[str, Variable, int]:
    """An embedding's name, its weight, and the row that reads as zeros or -1."""
    owner = counted_name("embedding")
    return owner, parameter(owner, size, dtype, attr), -1 if padding_idx is None else padding_idx % size[0]


@public(hints=("is_sparse", "is_distributed"))
def embedding(
    input: Variable,
    size: Sequence[int],
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: Attr = None,
    dtype: DTypeLike = "float32",
) -> Variable:
    """For each id, a row of a table of that `size`. The row `padding_idx` reads as zeros."""
    owner, weight, padding = table(size, padding_idx, param_attr, dtype)
    return add_layer(owner, None, layers.embedding, input, weight, padding_idx=padding)


def _channels(x: Variable, data_format: str) -> int:
    return x.shape[-1 if data_format.endswith("C") else 1]


def each_axis(window: Any, count: int) -> list[int]:
    sizes = integers(window)
    return list(sizes * count if len(sizes) == 1 else sizes)


def he_normal(channels: int, kernel: Sequence[int]) -> Normal:
    return Normal(0.0, math.sqrt(2 / abs(channels * math.prod(kernel))))


def _convolution(name: str, function: Callable[..., Tensor], spatial: int, layout: str) -> Callable[..., Variable]:
    @public(name=name, doc=f"A convolution over {spatial} axes, with new filters and biases.", hints=("use_cudnn",))
    def convolution(
        input: Variable,
        num_filters: int,
        filter_size: Window,
        stride: Window = 1,
        padding: Padding = 0,
        dilation: Window = 1,
        groups: int | None = None,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
        data_format: str = layout,
    ) -> Variable:
        channels, kernel, groups = _channels(input, data_format), each_axis(filter_size, spatial), groups or 1
        owner = name or counted_name(convolution.__name__)
        shape = [num_filters, channels // groups, *kernel]
        weight = parameter(owner, shape, input.dtype, param_attr, he_normal(channels, kernel))
        bias = parameter(owner, [num_filters], input.dtype, bias_attr, is_bias=True)
        return add_layer(owner, act, function, input, weight, bias, stride, padding, dilation, groups, data_format)

    return convolution


conv2d = _convolution("conv2d", F.conv2d, 2, "NCHW")
conv3d = _convolution("conv3d", F.conv3d, 3, "NCDHW")


@public(hints=("use_cudnn",))
def conv2d_transpose(
    input: Variable,
    num_filters: int,
    output_size: Window | None = None,
    filter_size: Window | None = None,
    padding: Padding = 0,
    stride: Window = 1,
    dilation: Window = 1,
    groups: int | None = None,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Variable:
    """A transposed convolution. Without `filter_size`, its filters are as large as `output_size` needs."""
    owner, groups = name or counted_name("conv2d_transpose"), groups or 1
    size = None if output_size is None else each_axis(output_size, 2)
    if filter_size is None:
        if size is None or isinstance(padding, str):
            raise ValueError("conv2d_transpose needs a filter_size, or an output_size and numbers for its padding.")
        given = input.shape[1:3] if data_format.endswith("C") else input.shape[2:]
        steps, pads, gaps = np.array([each_axis(x, 2) for x in (stride, padding, dilation)])
        filter_size = ((np.array(size) - (np.array(given) - 1) * steps + 2 * pads - 1) // gaps + 1).tolist()
    shape = [_channels(input, data_format), num_filters // groups, *each_axis(filter_size, 2)]
    weight = parameter(owner, shape, input.dtype, param_attr)
    bias = parameter(owner, [num_filters], input.dtype, bias_attr, is_bias=True)
    settings = (stride, padding, 0, dilation, groups, size, data_format)
    return add_layer(owner, act, F.conv2d_transpose, input, weight, bias, *settings)


def _scale_and_shift(
    owner: str, size: int, dtype: DTypeLike, param_attr: Attr, bias_attr: Attr
) -> tuple[Variable | None, Variable | None]:
    scale = parameter(owner, [size], dtype, param_attr, Constant(1.0))
    return scale, parameter(owner, [size], dtype, bias_attr, is_bias=True)


@public(hints=("in_place", "do_model_average_for_mean_and_var"))
def batch_norm(
    input: Variable,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    data_layout: str = "NCHW",
    in_place: bool = False,
    name: str | None = None,
    moving_mean_name: str | None = None,
    moving_variance_name: str | None = None,
    do_model_average_for_mean_and_var: bool = True,
    use_global_stats: bool = False,
) -> Variable:
    """Standardizes each channel: by the batch's statistics in training, and by running ones in a clone for tests."""
    owner, size = name or counted_name("batch_norm"), _channels(input, data_layout)
    scale, shift = _scale_and_shift(owner, size, input.dtype, param_attr, bias_attr)
    mean, variance = (
        parameter(owner, [size], input.dtype, ParamAttr(label, Constant(start), trainable=False))
        for label, start in ((moving_mean_name, 0.0), (moving_variance_name, 1.0))
    )
    return add_layer(
        owner, act, layers.batch_norm, input, mean, variance, scale, shift, is_test=is_test, momentum=momentum,
        epsilon=epsilon, data_format=data_layout, use_global_stats=use_global_stats,
    )  # fmt: skip


@public
def layer_norm(
    input: Variable,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-5,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    """Standardizes each sample over the axes from `begin_norm_axis` on."""
    owner, size = name or counted_name("layer_norm"), math.prod(input.shape[begin_norm_axis:])
    weights = _scale_and_shift(owner, size, input.dtype, scale and param_attr, shift and bias_attr)
    return add_layer(owner, act, layers.layer_norm, input, *weights, epsilon=epsilon, begin_norm_axis=begin_norm_axis)


@public
def group_norm(
    input: Variable,
    groups: int,
    epsilon: float = 1e-5,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    act: str | None = None,
    data_layout: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """Standardizes each sample over each group of channels. It learns a scale or a shift only if given its attr."""
    owner = name or counted_name("group_norm")
    weights = _scale_and_shift(
        owner, _channels(input, data_layout), input.dtype, param_attr or False, bias_attr or False
    )
    settings = {"groups": groups, "epsilon": epsilon, "data_format": data_layout}
    return add_layer(owner, act, layers.group_norm, input, *weights, **settings)


@public
def instance_norm(
    input: Variable, epsilon: float = 1e-5, param_attr: Attr = None, bias_attr: Attr = None, name: str | None = None
) -> Variable:
    """Standardizes each channel of each sample."""
    owner = name or counted_name("instance_norm")
    weights = _scale_and_shift(owner, input.shape[1], input.dtype, param_attr, bias_attr)
    return add_layer(owner, None, layers.instance_norm, input, *weights, epsilon=epsilon)


@public
def prelu(
    x: Variable, mode: str, param_attr: Attr = None, data_format: str = "NCHW", name: str | None = None
) -> Variable:
    """A leaky `relu` with a learned slope for "all", for each "channel" or for each "element"."""
    owner = name or counted_name("prelu")
    shapes = {"all": [1], "channel": [1, _channels(x, data_format), 1, 1], "element": [1, *x.shape[1:]]}
    alpha = parameter(owner, chosen("mode", mode, shapes), x.dtype, param_attr, Constant(0.25))
    return add_layer(owner, None, layers.prelu, x, alpha, mode=mode, data_format=data_format)


@public
def bilinear_tensor_product(
    x: Variable,
    y: Variable,
    size: int,
    act: str | None = None,
    name: str | None = None,
    param_attr: Attr = None,
    bias_attr: Attr = None,
) -> Variable:
    """`x W y` for each of `size` matrices, plus a bias."""
    owner = name or counted_name("bilinear_tensor_product")
    weight = parameter(owner, [size, x.shape[1], y.shape[1]], x.dtype, param_attr)
    return add_layer(
        owner, act, F.bilinear, x, y, weight, parameter(owner, [1, size], x.dtype, bias_attr, is_bias=True)
    )


@public
def accuracy(
    input: Variable, label: Variable, k: int = 1, correct: Variable | None = None, total: Variable | None = None
) -> Variable:
    """The share of samples whose label is among the `k` highest scores. The two counts go to the variables given."""

    def measure(scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        share = ops.reshape(ops.detach(metric.accuracy(scores, labels, k)), (1,))
        count = ops.sum(ops.ones_like(ops.flatten(labels)), keepdims=True)
        return share, ops.astype(ops.round(ops.multiply(share, count)), dtypes.int32), ops.astype(count, dtypes.int32)

    share, *counts = apply(measure, input, label)
    for target, count in zip((correct, total), counts, strict=True):
        if target is not None:
            target._become(count)
    return share


@public(name="accuracy")
def scalar_accuracy(
    input: Variable, label: Variable, k: int = 1, correct: Variable | None = None, total: Variable | None = None
) -> Variable:
    """The share of samples whose label is among the `k` highest scores. The two counts go to the variables given."""
    return apply(ops.reshape, accuracy(input, label, k, correct, total), ())
