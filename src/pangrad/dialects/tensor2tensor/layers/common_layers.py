"""Small pieces that many models use."""

from __future__ import annotations

import math
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensorflow._framework.annotations import TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Reuse

__all__ = [
    "dense", "flatten4d3d", "layer_norm", "layer_postprocess", "layer_preprocess", "pad_with_zeros",
    "padded_cross_entropy", "shape_list", "shift_right_3d", "weights_all", "weights_nonzero",
]  # fmt: skip


@public
def shape_list(x: TensorLike) -> list[Any]:
    """A number for each size that is known, and a tensor for each other."""
    x = tf.convert_to_tensor(x)
    return [tf.shape(x)[axis] if size is None else size for axis, size in enumerate(x.shape.as_list())]


@public
def flatten4d3d(x: TensorLike) -> Tensor:
    """Merge the two middle axes of four."""
    batch, height, width, depth = shape_list(x)
    return tf.reshape(x, [batch, height * width, depth])


@public
def shift_right_3d(x: TensorLike) -> Tensor:
    """Move sequences one step on, with zeros at the start."""
    return tf.pad(x, [[0, 0], [1, 0], [0, 0]])[:, :-1]


@public
def dense(x: TensorLike, units: int, **kwargs: Any) -> Tensor:
    """`tf.layers.dense`."""
    return tf.layers.dense(x, units, **kwargs)


def dropped(x: TensorLike, rate: float) -> Any:
    return tf.nn.dropout(x, rate=rate) if rate else x


@public
def layer_norm(
    x: TensorLike, filters: int | None = None, epsilon: float = 1e-6, name: str | None = None,
    reuse: Reuse | None = None,
) -> Tensor:  # fmt: skip
    """Normalize along the last axis, with a learned scale and shift."""
    shape = [filters or shape_list(x)[-1]]
    with tf.variable_scope(name, "layer_norm", reuse=reuse):
        scale = tf.get_variable("layer_norm_scale", shape, initializer=tf.ones_initializer())
        shift = tf.get_variable("layer_norm_bias", shape, initializer=tf.zeros_initializer())
    mean, variance = tf.nn.moments(x, [-1], keep_dims=True)
    return (x - mean) * tf.rsqrt(variance + epsilon) * scale + shift


@public
def layer_preprocess(layer_input: TensorLike, hparams: HParams) -> Tensor:
    """Apply the steps of `hparams.layer_preprocess_sequence` to a layer's input."""
    return _processed(None, layer_input, hparams.layer_preprocess_sequence, hparams, "layer_prepostprocess")


@public
def layer_postprocess(layer_input: TensorLike, layer_output: TensorLike, hparams: HParams) -> Tensor:
    """Apply the steps of `hparams.layer_postprocess_sequence` to a layer's output."""
    return _processed(layer_input, layer_output, hparams.layer_postprocess_sequence, hparams, "layer_postprocess")


def _processed(residual: TensorLike | None, x: TensorLike, steps: str, hparams: HParams, scope: str) -> Any:
    with tf.variable_scope(None, scope):
        for step in "" if steps == "none" else steps:
            if step == "a" and residual is not None:
                x = tf.add(x, residual)
            elif step == "d":
                x = dropped(x, hparams.layer_prepostprocess_dropout)
            elif step == "n" and hparams.norm_type in ("layer", "none"):
                x = x if hparams.norm_type == "none" else layer_norm(x, epsilon=hparams.norm_epsilon)
            else:
                raise UnsupportedError(
                    "Around a layer, pangrad has 'd' (dropout), 'n' (with norm_type 'layer' or 'none') and, after it, "
                    f"'a' (add the input). Got {steps!r} with norm_type {hparams.norm_type!r}."
                )
    return x


@public
def weights_all(labels: TensorLike) -> Tensor:
    """The weight 1 for every label."""
    return tf.ones_like(labels, tf.float32)


@public
def weights_nonzero(labels: TensorLike) -> Tensor:
    """The weight 1 for every label but 0, which is padding."""
    return tf.to_float(tf.not_equal(labels, 0))


@public
def pad_with_zeros(logits: TensorLike, labels: TensorLike) -> tuple[Tensor, Tensor]:
    """Make both as long as the longer, on axis 1 and, if the labels have four axes, on axis 2."""
    pair = [tf.convert_to_tensor(logits), tf.convert_to_tensor(labels)]
    for axis in (1, 2) if len(pair[1].shape) == 4 else (1,):
        sizes = [shape_list(x)[axis] for x in pair]
        if not all(isinstance(size, int) for size in sizes) or sizes[0] != sizes[1]:
            pair = [_lengthened(x, axis, tf.maximum(*sizes) - size) for x, size in zip(pair, sizes, strict=True)]
    return pair[0], pair[1]


def _lengthened(x: Tensor, axis: int, extra: Tensor) -> Tensor:
    padded = tf.pad(x, [[0, extra if other == axis else 0] for other in range(len(x.shape))])
    padded.set_shape([None if other == axis else size for other, size in enumerate(x.shape.as_list())])
    return padded


@public
def padded_cross_entropy(
    logits: TensorLike, labels: TensorLike, label_smoothing: float, weights_fn: TensorFunction = weights_nonzero,
    reduce_sum: bool = True,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The weighted losses, less the least that smoothing allows, and the weights."""
    logits, labels = pad_with_zeros(logits, labels)
    *positions, classes = shape_list(logits)
    labels = tf.reshape(labels, positions)
    right, wrong = 1.0 - label_smoothing, label_smoothing / (classes - 1)
    least = -sum(share * math.log(each) for share, each in ((right, right), (label_smoothing, wrong)) if share)
    wanted = tf.one_hot(labels, classes, on_value=right, off_value=wrong)
    weights = weights_fn(labels)
    losses = (tf.nn.softmax_cross_entropy_with_logits_v2(labels=wanted, logits=logits) - least) * weights
    return (tf.reduce_sum(losses), tf.reduce_sum(weights)) if reduce_sum else (losses, weights)
