"""Common groups of layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Window
from pangrad.dialects.paddle.fluid import layers
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.static._building import apply
from pangrad.dialects.paddle.static._programs import Variable

__all__ = ["glu", "img_conv_group", "scaled_dot_product_attention", "sequence_conv_pool", "simple_img_conv_pool"]


@public
def simple_img_conv_pool(
    input: Variable,
    num_filters: int,
    filter_size: Window,
    pool_size: Window,
    pool_stride: Window,
    pool_padding: Window = 0,
    pool_type: str = "max",
    global_pooling: bool = False,
    conv_stride: Window = 1,
    conv_padding: Window = 0,
    conv_dilation: Window = 1,
    conv_groups: int = 1,
    param_attr: Attr = None,
    bias_attr: Attr = None,
    act: str | None = None,
    use_cudnn: bool = True,
) -> Variable:
    """A convolution, then pooling."""
    geometry = (filter_size, conv_stride, conv_padding, conv_dilation, conv_groups)
    features = layers.conv2d(input, num_filters, *geometry, param_attr, bias_attr, use_cudnn, act)
    return layers.pool2d(features, pool_size, pool_type, pool_stride, pool_padding, global_pooling)


@public
def img_conv_group(
    input: Variable,
    conv_num_filter: Sequence[int],
    pool_size: Window,
    conv_padding: Window = 1,
    conv_filter_size: Window = 3,
    conv_act: str | None = None,
    param_attr: Attr | Sequence[Attr] = None,
    conv_with_batchnorm: bool | Sequence[bool] = False,
    conv_batchnorm_drop_rate: float | Sequence[float] = 0.0,
    pool_stride: Window = 1,
    pool_type: str = "max",
    use_cudnn: bool = True,
) -> Variable:
    """Several convolutions, each perhaps with batch normalization and dropout, then pooling."""
    given = (conv_padding, conv_filter_size, param_attr, conv_with_batchnorm, conv_batchnorm_drop_rate)
    settings: list[Any] = [x if isinstance(x, list | tuple) else [x] * len(conv_num_filter) for x in given]
    x: Any = input
    for filters, padding, size, attr, normalized, rate in zip(conv_num_filter, *settings, strict=True):
        act = None if normalized else conv_act
        x = layers.conv2d(x, filters, size, padding=padding, param_attr=attr, act=act, use_cudnn=use_cudnn)
        if normalized:
            x = layers.batch_norm(x, conv_act)
            x = layers.dropout(x, rate) if rate else x
    return layers.pool2d(x, pool_size, pool_type, pool_stride)


@public
def sequence_conv_pool(
    input: Variable,
    num_filters: int,
    filter_size: int,
    param_attr: Attr = None,
    act: str = "sigmoid",
    pool_type: str = "max",
    bias_attr: Attr = None,
) -> Variable:
    """A convolution along sequences, then pooling over each."""
    features = layers.sequence_conv(
        input, num_filters, filter_size, param_attr=param_attr, bias_attr=bias_attr, act=act
    )
    return layers.sequence_pool(features, pool_type)


@public
def glu(input: Variable, dim: int = -1) -> Variable:
    """The first half along `dim`, times the sigmoid of the second."""
    return apply(F.glu, input, dim)


@public
def scaled_dot_product_attention(
    queries: Variable, keys: Variable, values: Variable, num_heads: int = 1, dropout_rate: float = 0.0
) -> Variable:
    """Attention over (batch, length, features). With several heads, each input is first projected."""
    given: list[Any] = [queries, keys, values]
    if num_heads > 1:
        given = [layers.fc(x, x.shape[-1], 2) for x in given]
    query, key, value = (
        layers.transpose(layers.reshape(x, [0, 0, num_heads, x.shape[-1] // num_heads]), [0, 2, 1, 3]) for x in given
    )
    weights = layers.softmax(layers.matmul(query, key, transpose_y=True, alpha=query.shape[-1] ** -0.5))
    mixed = layers.matmul(layers.dropout(weights, dropout_rate) if dropout_rate else weights, value)
    return apply(ops.flatten, layers.transpose(mixed, [0, 2, 1, 3]), 2, 3)
