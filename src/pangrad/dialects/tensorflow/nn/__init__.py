"""`tf.nn`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Operand, Sizes, engine_dtype, noting_logits, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._ops.arrays import clip_by_norm
from pangrad.dialects.tensorflow._ops.indexing import gather
from pangrad.dialects.tensorflow._ops.reductions import axes_of, in_working_precision, sum_of_squares
from pangrad.dialects.tensorflow.math import sigmoid, softplus, tanh
from pangrad.dialects.tensorflow.nn._windows import *  # noqa: F403
from pangrad.dialects.tensorflow.random import generator_for
from pangrad.ops import activations as _activations
from pangrad.ops import edges as _edges
from pangrad.ops import losses as _losses
from pangrad.ops import norms as _norms

lazy(__name__, {"._sampled": ["nce_loss", "sampled_softmax_loss"]})


def _activation(name: str, function: Callable[[Any], Any]) -> Any:
    def body(features: Input) -> Any:
        return function(features)

    body.__name__ = body.__qualname__ = name
    return op(name.capitalize())(body)


relu, relu6 = _activation("relu", ops.relu), _activation("relu6", lambda x: _activations.hardtanh(x, 0, 6))
elu, selu = _activation("elu", lambda x: _activations.elu(x, 1.0)), _activation("selu", _edges.selu_linear_at_zero)
softsign, silu = _activation("softsign", _activations.softsign), _activation("silu", _activations.silu)
swish = silu


@op("LeakyRelu")
def leaky_relu(features: Input, alpha: float = 0.2, name: str | None = None) -> Any:
    return _activations.leaky_relu(features, alpha)


@op("Gelu")
def gelu(features: Input, approximate: bool = False, name: str | None = None) -> Any:
    return (_activations.gelu_tanh if approximate else _activations.gelu)(features)


@op("Softmax")
def softmax(logits: Input, axis: Any = None, name: str | None = None) -> Any:
    if axis in (None, -1, ops.ndim(logits) - 1):
        return noting_logits("Softmax", logits, ops.softmax(logits, axis=-1))
    return ops.softmax(logits, axis=axis)


@op("LogSoftmax")
def log_softmax(logits: Input, axis: Any = None, name: str | None = None) -> Any:
    return ops.log_softmax(logits, axis=-1 if axis is None else axis)


@op("BiasAdd")
def bias_add(value: Alike, bias: Alike, data_format: Any = None, name: str | None = None) -> Any:
    first = (data_format or "").startswith("NC")
    return ops.add(value, ops.reshape(bias, (-1,) + (1,) * (ops.ndim(value) - 2)) if first else bias)


@op("dropout", result=lambda x, *_: x, stateful=True)
def dropout(x: Input, rate: float, noise_shape: Sizes = None, seed: Any = None, name: str | None = None) -> Any:
    if not 0 <= rate < 1:
        raise ValueError(f"`rate` must be a scalar tensor or a float in the range [0, 1). Received: rate={rate}")
    if noise_shape is not None:
        given = zip(noise_shape, ops.shape(x)[-len(noise_shape) :], strict=True)
        noise_shape = [whole if size is None else size for size, whole in given]
    if not rate:
        return x
    keep = ops.random.mask_for(x, 1 - rate, shape=noise_shape, generator=generator_for(seed))
    return _edges.scaled_or_erased(keep, x, 1 / (1 - rate))


@op("moments")
def moments(x: Input, axes: Any, shift: Any = None, keepdims: Any = False, name: str | None = None) -> Any:
    options = {"axis": axes_of(axes), "keepdims": bool(keepdims)}
    return ops.mean(x, **options), ops.var(x, **options)


@op("batchnorm")
def _batch_normalization(
    x: Alike,
    mean: Operand,
    variance: Operand,
    offset: Input,
    scale: Input,
    variance_epsilon: float,
    name: str | None = None,
) -> Any:
    factor = ops.multiply(ops.rsqrt(ops.add(variance, variance_epsilon)), scale)
    return ops.add(ops.multiply(ops.subtract(x, mean), factor), offset)


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: float, name: str | None = None
) -> Any:
    offset, scale = 0.0 if offset is None else offset, 1.0 if scale is None else scale
    return _batch_normalization(x, mean, variance, offset, scale, variance_epsilon, name=name)


@op("l2_normalize")
def l2_normalize(x: Input, axis: Any = None, epsilon: float = 1e-12, dim: Any = None, name: str | None = None) -> Any:
    squares = ops.real(sum_of_squares(x, axis=axes_of(axis if dim is None else dim), keepdims=True))
    return ops.multiply(x, _edges.masking_rsqrt(_edges.first_maximum(squares, epsilon)))


@op("LRN")
def local_response_normalization(
    input: Input, depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5, name: str | None = None
) -> Any:
    size = 2 * depth_radius + 1
    scaled = _norms.local_response_norm(ops.moveaxis(input, -1, 1), size, alpha=alpha * size, beta=beta, k=bias)
    return ops.moveaxis(scaled, 1, -1)


lrn = local_response_normalization


@op("L2Loss")
def l2_loss(t: Input, name: str | None = None) -> Any:
    return ops.multiply(ops.sum(ops.square(t)), 0.5)


@op("zero_fraction")
def zero_fraction(value: Input, name: str | None = None) -> Any:
    return ops.mean(ops.astype(ops.equal(value, 0), np.float32))


def _require_same_shape(labels: Any, sizes: Any) -> None:
    if not labels.shape.is_compatible_with(sizes):
        raise ShapeError(f"The labels must have shape {sizes} to match the logits, not {labels.shape}.")


@op("softmax_cross_entropy_with_logits")
def softmax_cross_entropy_with_logits(labels: Input, logits: Input, axis: int = -1, name: str | None = None) -> Any:
    """The logits' gradient is `softmax - labels`, even where the labels don't add up to 1."""

    def loss(scores: Any) -> Any:
        shifted = ops.subtract(scores, ops.max(ops.detach(scores), axis=axis, keepdims=True))
        scale = ops.log(ops.sum(ops.exp(shifted), axis=axis, keepdims=True))
        surprise = ops.multiply(ops.astype(labels, ops.dtype(scores), copy=False), ops.detach(scale) - shifted)
        return ops.squeeze(ops.sum(surprise, axis=axis, keepdims=True) + (scale - ops.detach(scale)), axis)

    return in_working_precision(loss, logits)


@op("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy_with_logits(labels: Input, logits: Input, name: str | None = None) -> Any:
    _require_same_shape(labels, ops.shape(logits)[:-1])
    return _losses.class_loss(logits, labels, axis=ops.ndim(logits) - 1, reduction="none")


@op("logistic_loss")
def sigmoid_cross_entropy_with_logits(labels: Alike, logits: Alike, name: str | None = None) -> Any:
    _require_same_shape(labels, ops.shape(logits))
    return ops.binary_cross_entropy_with_logits(logits, labels)


@op("logistic_loss", key="weighted_logistic_loss")
def weighted_cross_entropy_with_logits(
    labels: Alike, logits: Alike, pos_weight: Operand, name: str | None = None
) -> Any:
    return _losses.weighted_binary_cross_entropy_with_logits(logits, labels, pos_weight)


def embedding_lookup(params: Any, ids: Any, max_norm: Any = None, name: str | None = None) -> Any:
    if isinstance(params, list | tuple) and hasattr(params[0], "dtype"):
        if len(params) > 1:
            raise UnsupportedError("pangrad's embedding_lookup takes one table, not a list of shards.")
        params = params[0]
    rows = gather(params, ids, name=name or "embedding_lookup")
    if max_norm is None:
        return rows
    return clip_by_norm(rows, max_norm, list(range(convert_to_tensor(ids).shape.rank, rows.shape.rank)))


class TopKV2(NamedTuple):
    values: Any
    indices: Any


def _top_specs(input: Any, k: Any, sorted: bool, index_type: Any) -> Any:
    shape = input.shape[:-1].concatenate([None])
    return TopKV2(TensorSpec(shape, input.dtype), TensorSpec(shape, index_type)) if k is None else NotImplemented


@op("TopKV2", result=_top_specs)
def top_k(
    input: Input, k: int = 1, sorted: bool = True, index_type: Any = dtypes.int32, name: str | None = None
) -> Any:
    values, indices = ops.top_k(input, k)
    return TopKV2(values, ops.astype(indices, engine_dtype(index_type)))


@op("InTopKV2")
def in_top_k(targets: Input, predictions: Input, k: int, name: str | None = None) -> Any:
    """False for a target that is out of range, and for a row with a value that isn't finite."""
    known = ops.greater_equal(targets, 0) & ops.less(targets, ops.shape(predictions)[-1])
    chosen = ops.take_along_axis(predictions, ops.expand_dims(ops.where(known, targets, 0), -1))
    ahead = ops.count_nonzero(ops.greater(predictions, chosen), axis=-1)
    return known & ops.all(ops.isfinite(predictions), axis=-1) & ops.less(ahead, k)


@op("DepthToSpace")
def depth_to_space(input: Input, block_size: int, name: str | None = None) -> Any:
    batch, height, width, _ = ops.shape(input)
    blocks = ops.swapaxes(ops.reshape(input, (batch, height, width, block_size, block_size, -1)), 2, 3)
    return ops.reshape(blocks, (batch, height * block_size, width * block_size, -1))


@op("SpaceToDepth")
def space_to_depth(input: Input, block_size: int, name: str | None = None) -> Any:
    batch, height, width, channels = ops.shape(input)
    sizes = (batch, height // block_size, block_size, width // block_size, block_size, channels)
    return ops.reshape(ops.swapaxes(ops.reshape(input, sizes), 2, 3), (batch, sizes[1], sizes[3], -1))


lazy(__name__, {"..distribute": ["compute_average_loss", "scale_regularization_loss"]})
