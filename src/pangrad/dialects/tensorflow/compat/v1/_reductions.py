"""Reductions, with the older names of their arguments."""

from __future__ import annotations

from collections.abc import Callable

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1._spellings import either


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @public(name=reduce.__name__, doc=reduce.__doc__)
    def reduction(
        input_tensor: TensorLike, axis: Ints | None = None, keepdims: bool | None = None, name: str | None = None,
        reduction_indices: Ints | None = None, keep_dims: bool | None = None,
    ) -> Tensor:  # fmt: skip
        axis = either(axis=axis, reduction_indices=reduction_indices)
        return reduce(input_tensor, axis, either(False, keepdims=keepdims, keep_dims=keep_dims), name=name)

    return reduction


reduce_sum = _reduction(tf.reduce_sum)
reduce_mean = _reduction(tf.reduce_mean)
reduce_max = _reduction(tf.reduce_max)
reduce_min = _reduction(tf.reduce_min)
reduce_prod = _reduction(tf.reduce_prod)
reduce_any = _reduction(tf.reduce_any)
reduce_all = _reduction(tf.reduce_all)
reduce_logsumexp = _reduction(tf.reduce_logsumexp)


@public
def count_nonzero(
    input_tensor: TensorLike | None = None, axis: Ints | None = None, keepdims: bool | None = None,
    dtype: DTypeLike = tf.int64, name: str | None = None, reduction_indices: Ints | None = None,
    keep_dims: bool | None = None, input: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """How many values along the axes are not zero."""
    input, axis = either(input=input, input_tensor=input_tensor), either(axis=axis, reduction_indices=reduction_indices)
    return tf.math.count_nonzero(input, axis, either(keepdims=keepdims, keep_dims=keep_dims), dtype, name=name)


@public
def argmax(
    input: TensorLike, axis: int | None = None, name: str | None = None, dimension: int | None = None,
    output_type: DTypeLike = tf.int64,
) -> Tensor:  # fmt: skip
    """The index of the greatest value along an axis, by default the first."""
    return tf.argmax(input, either(axis=axis, dimension=dimension), output_type, name=name)


@public
def argmin(
    input: TensorLike, axis: int | None = None, name: str | None = None, dimension: int | None = None,
    output_type: DTypeLike = tf.int64,
) -> Tensor:  # fmt: skip
    """The index of the least value along an axis, by default the first."""
    return tf.argmin(input, either(axis=axis, dimension=dimension), output_type, name=name)


@public
def arg_max(
    input: TensorLike, dimension: int | None = None, output_type: DTypeLike = tf.int64, name: str | None = None
) -> Tensor:
    """The oldest spelling of `argmax`."""
    return tf.argmax(input, dimension, output_type, name=name)


@public
def arg_min(
    input: TensorLike, dimension: int | None = None, output_type: DTypeLike = tf.int64, name: str | None = None
) -> Tensor:
    """The oldest spelling of `argmin`."""
    return tf.argmin(input, dimension, output_type, name=name)


@public
def norm(
    tensor: TensorLike, ord: str | float = "euclidean", axis: Ints | None = None, keepdims: bool | None = None,
    name: str | None = None, keep_dims: bool | None = None,
) -> Tensor:  # fmt: skip
    """The norm of all values, of the vectors along one axis, or of the matrices along two."""
    return tf.norm(tensor, ord, axis, either(keepdims=keepdims, keep_dims=keep_dims), name=name)


@public
def confusion_matrix(
    labels: TensorLike, predictions: TensorLike, num_classes: int | None = None, dtype: DTypeLike = tf.int32,
    name: str | None = None, weights: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """How often each true class, by row, was predicted as each class, by column."""
    return tf.math.confusion_matrix(labels, predictions, num_classes, weights, dtype, name=name)
