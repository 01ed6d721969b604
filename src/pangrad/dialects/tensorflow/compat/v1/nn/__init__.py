"""`tf.nn` of 1.x."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as _tf
from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow import nn as _nn
from pangrad.dialects.tensorflow._ops import sampled as _sampled
from pangrad.dialects.tensorflow.compat.v1._renaming import renamed as _renamed

_CONVOLUTION = ("strides", "padding", "use_cudnn_on_gpu", "data_format", "dilations", "name")
conv2d = _renamed(_nn.conv2d, ("input", "filter", *_CONVOLUTION), filter="filters", use_cudnn_on_gpu=None)
conv1d = _renamed(
    _nn.conv1d,
    ("value", "filters", "stride", "padding", "use_cudnn_on_gpu", "data_format", "name"),
    value="input",
    use_cudnn_on_gpu=None,
)
conv3d = _renamed(_nn.conv3d, filter="filters")
convolution = _renamed(
    _nn.convolution,
    ("input", "filter", "padding", "strides", "dilation_rate", "name", "data_format"),
    filter="filters",
    dilation_rate="dilations",
)
conv2d_transpose = conv3d_transpose = _renamed(_nn.conv2d_transpose, value="input", filter="filters")
depthwise_conv2d = _renamed(
    _nn.depthwise_conv2d, ("input", "filter", "strides", "padding", "rate", "name", "data_format"), rate="dilations"
)
separable_conv2d = _renamed(
    _nn.separable_conv2d,
    ("input", "depthwise_filter", "pointwise_filter", "strides", "padding", "rate", "name", "data_format"),
    rate="dilations",
)
max_pool, avg_pool = _renamed(_nn.max_pool, value="input"), _renamed(_nn.avg_pool, value="input")
pool = _renamed(
    _nn.pool,
    ("input", "window_shape", "pooling_type", "padding", "dilation_rate", "strides"),
    dilation_rate="dilations",
)
softmax, log_softmax = _renamed(_nn.softmax, dim="axis"), _renamed(_nn.log_softmax, dim="axis")
moments = _renamed(_nn.moments, ("x", "axes", "shift", "name", "keep_dims"), keep_dims="keepdims")
in_top_k = _renamed(_nn.in_top_k, ("predictions", "targets", "k", "name"))
embedding_lookup = _renamed(
    _nn.embedding_lookup,
    ("params", "ids", "partition_strategy", "name", "validate_indices", "max_norm"),
    partition_strategy=None,
    validate_indices=None,
)
nce_loss = _renamed(_sampled.nce_loss, partition_strategy=None)
sampled_softmax_loss = _renamed(_sampled.sampled_softmax_loss, partition_strategy=None)
softmax_cross_entropy_with_logits_v2 = _renamed(_nn.softmax_cross_entropy_with_logits, dim="axis")
weighted_cross_entropy_with_logits = _renamed(_nn.weighted_cross_entropy_with_logits, targets="labels")


def softmax_cross_entropy_with_logits(
    *, labels: Any, logits: Any, dim: int = -1, name: str | None = None, axis: int | None = None
) -> Any:
    """Unlike the second version, it passes no gradient to the labels."""
    logits = _tf.convert_to_tensor(logits)
    labels = _tf.stop_gradient(_tf.cast(labels, logits.dtype))
    return _nn.softmax_cross_entropy_with_logits(labels, logits, dim if axis is None else axis, name=name)


def dropout(
    x: Any, keep_prob: Any = None, noise_shape: Any = None, seed: Any = None, name: Any = None, rate: Any = None
) -> Any:
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout needs either `keep_prob` or `rate`.")
    return _nn.dropout(x, 1.0 - keep_prob if rate is None else rate, noise_shape, seed, name=name)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    return _nn.bias_add(_tf.matmul(x, weights), biases, name=name or "xw_plus_b")


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    return _nn.relu(xw_plus_b(x, weights, biases), name=name or "relu_layer")


def crelu(features: Any, name: str | None = None, axis: int = -1) -> Any:
    return _nn.relu(_tf.concat([features, _tf.negative(features)], axis), name=name or "CRelu")


def batch_norm_with_global_normalization(
    t: Any, m: Any, v: Any, beta: Any, gamma: Any, variance_epsilon: float, scale_after_normalization: bool,
    name: str | None = None,
) -> Any:  # fmt: skip
    return _nn.batch_normalization(t, m, v, beta, gamma if scale_after_normalization else None, variance_epsilon, name)


def fused_batch_norm(
    x: Any, scale: Any, offset: Any, mean: Any = None, variance: Any = None, epsilon: float = 0.001,
    data_format: str = "NHWC", is_training: bool = True, name: str | None = None,
) -> tuple[Any, Any, Any]:  # fmt: skip
    """The variance that it gives while training is the unbiased one."""
    axes, sizes = ([0, 1, 2], [-1]) if data_format == "NHWC" else ([0, 2, 3], [-1, 1, 1])
    if is_training:
        mean, variance = _nn.moments(x, axes)
    center, spread, offset, scale = (_tf.reshape(each, sizes) for each in (mean, variance, offset, scale))
    y = _nn.batch_normalization(x, center, spread, offset, scale, max(epsilon, 1.001e-5), name)
    count = _tf.cast(_tf.size(x) // _tf.size(mean), y.dtype)
    return y, mean, variance * count / _tf.maximum(count - 1, 1.0) if is_training else variance


_LOOPS = ["bidirectional_dynamic_rnn", "dynamic_rnn", "static_bidirectional_rnn", "static_rnn"]
lazy(__name__, {"._loops": _LOOPS})
