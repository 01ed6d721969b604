"""How losses and metrics line up targets, predictions, weights and masks."""

from __future__ import annotations

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Tensors


def aligned(y_true: AnyTensor, y_pred: AnyTensor) -> tuple[Tensor, Tensor]:
    """If one has one more axis than the other, and it is a last axis of size 1, drop it."""
    true_sizes, sizes = y_true.shape.sizes, y_pred.shape.sizes
    if true_sizes is None or sizes is None:
        return y_true, y_pred
    if len(sizes) == len(true_sizes) + 1 and sizes[-1] == 1:
        return y_true, tf.squeeze(y_pred, -1)
    if len(true_sizes) == len(sizes) + 1 and true_sizes[-1] == 1:
        return tf.squeeze(y_true, -1), y_pred
    return y_true, y_pred


def fitted_weights(weights: TensorLike, values: Tensor) -> Tensor:
    """Weights that broadcast against `values` from the first axis on."""
    weights = tf.cast(weights, values.dtype)
    rank, wanted = weights.shape.rank, values.shape.rank
    if not rank or wanted is None or rank == wanted:
        return weights
    if rank == wanted + 1:
        return tf.squeeze(weights, -1) if wanted else weights
    return weights[(..., *[None] * (wanted - rank))]


def weighted(values: Tensor, weights: TensorLike | None) -> Tensor:
    return values if weights is None else values * fitted_weights(weights, values)


def with_mask(weights: TensorLike | None, mask: Tensors, dtype: AnyDType) -> AnyTensor:
    """The weights, if any, times the mask, if any."""
    if mask is None:
        return weights
    mask = tf.cast(mask, dtype)
    return mask if weights is None else fitted_weights(weights, mask) * mask


def mask_of(x: object) -> Tensor | None:
    return getattr(x, "__dict__", {}).get("_keras_mask")


def mean_over(values: Tensor, axis: int = -1) -> Tensor:
    """The mean over an axis of each sample. A lone number stays as it is."""
    return values if values.shape.rank == 0 else tf.reduce_mean(values, axis)
