"""Casting, shaping and indexing, as 1.x spells them."""

from __future__ import annotations

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Ints, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1._spellings import either


@public
def to_float(x: TensorLike, name: str = "ToFloat") -> Tensor:
    """A cast to float32."""
    return tf.cast(x, tf.float32, name=name)


@public
def to_double(x: TensorLike, name: str = "ToDouble") -> Tensor:
    """A cast to float64."""
    return tf.cast(x, tf.float64, name=name)


@public
def to_int32(x: TensorLike, name: str = "ToInt32") -> Tensor:
    """A cast to int32."""
    return tf.cast(x, tf.int32, name=name)


@public
def to_int64(x: TensorLike, name: str = "ToInt64") -> Tensor:
    """A cast to int64."""
    return tf.cast(x, tf.int64, name=name)


@public
def shape(input: TensorLike, name: str | None = None, out_type: DTypeLike = tf.int32) -> Tensor:
    """A tensor's sizes at run time, as a vector."""
    return tf.shape(input, out_type, name=name)


@public
def size(input: TensorLike, name: str | None = None, out_type: DTypeLike = tf.int32) -> Tensor:
    """The number of a tensor's values at run time."""
    return tf.size(input, out_type, name=name)


@public
def expand_dims(input: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None) -> Tensor:
    """Insert an axis of size 1."""
    if axis is None and dim is None:
        raise ValueError("Must specify an axis argument to tf.expand_dims()")
    return tf.expand_dims(input, either(axis=axis, dim=dim), name=name)


@public
def squeeze(
    input: TensorLike, axis: Ints | None = None, name: str | None = None, squeeze_dims: Ints | None = None
) -> Tensor:
    """Remove these axes of size 1, or all such."""
    return tf.squeeze(input, either(axis=axis, squeeze_dims=squeeze_dims), name=name)


@public
def transpose(a: TensorLike, perm: Ints | None = None, name: str = "transpose", conjugate: bool = False) -> Tensor:
    """Put the axes in the order `perm`, or reverse them."""
    return tf.transpose(a, perm, conjugate, name=name)


@public
def pad(
    tensor: TensorLike, paddings: TensorLike, mode: str = "CONSTANT", name: str | None = None,
    constant_values: TensorLike = 0,
) -> Tensor:  # fmt: skip
    """Add values before and after each axis, as many as that axis' row of `paddings` says."""
    return tf.pad(tensor, paddings, mode, constant_values, name=name)


@public(hints=("validate_indices",))
def gather(
    params: TensorLike, indices: TensorLike, validate_indices: bool | None = None, name: str | None = None,
    axis: int | None = None, batch_dims: int = 0,
) -> Tensor:  # fmt: skip
    """The slices of `params` at these indices along an axis."""
    return tf.gather(params, indices, axis=axis, batch_dims=batch_dims, name=name)


@public
def boolean_mask(tensor: TensorLike, mask: TensorLike, name: str = "boolean_mask", axis: int | None = None) -> Tensor:
    """The slices of a tensor for which the mask is true, along one axis."""
    return tf.boolean_mask(tensor, mask, axis, name=name)


@public
def reverse_sequence(
    input: TensorLike, seq_lengths: TensorLike, seq_axis: int | None = None, batch_axis: int | None = None,
    name: str | None = None, seq_dim: int | None = None, batch_dim: int | None = None,
) -> Tensor:  # fmt: skip
    """Reverse the first `seq_lengths[i]` steps of each sample `i`."""
    axes = either(seq_axis=seq_axis, seq_dim=seq_dim), either(0, batch_axis=batch_axis, batch_dim=batch_dim)
    return tf.reverse_sequence(input, seq_lengths, *axes, name=name)


@public
def diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """A tensor with twice the axes, which has the values where both halves of the index agree, and else zeros."""
    return tf.linalg.tensor_diag(diagonal, name)


@public
def diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    """The values of a tensor where both halves of the index agree: the inverse of `diag`."""
    input = tf.convert_to_tensor(input)
    half, odd = divmod(input.shape.rank or 2, 2)
    if odd or not input.shape[:half].is_compatible_with(input.shape[half:]):
        raise ValueError(f"diag_part needs a shape whose halves are alike, not {input.shape}. See matrix_diag_part.")
    if half == 1:
        return tf.linalg.diag_part(input, name=name)
    sizes = tf.shape(input)[:half]
    return tf.reshape(tf.linalg.diag_part(tf.reshape(input, [tf.reduce_prod(sizes), -1])), sizes, name=name)


def _require_channels_last(data_format: str) -> None:
    if data_format != "NHWC":
        raise UnsupportedError(f"pangrad moves blocks between space and depth in NHWC, not {data_format}.")


@public
def depth_to_space(input: TensorLike, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    """Spread the channels of each pixel over a square block of pixels."""
    _require_channels_last(data_format)
    return tf.nn.depth_to_space(input, block_size, name=name)


@public
def space_to_depth(input: TensorLike, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    """Gather each square block of pixels into the channels of one."""
    _require_channels_last(data_format)
    return tf.nn.space_to_depth(input, block_size, name=name)


@public
def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Tensor | tf.IndexedSlices:
    """Limit each value to a range. A sparse gradient stays sparse."""
    if isinstance(t, tf.IndexedSlices):
        return t.with_values(clip_by_value(t.values, clip_value_min, clip_value_max, name))
    return tf.clip_by_value(t, clip_value_min, clip_value_max, name=name)


@public(hints=("validate_indices",))
def sparse_to_dense(
    sparse_indices: TensorLike, output_shape: Sizes, sparse_values: TensorLike, default_value: TensorLike = 0,
    validate_indices: bool = True, name: str | None = None,
) -> Tensor:  # fmt: skip
    """A tensor that has the values at the indices, and `default_value` elsewhere."""
    indices = tf.convert_to_tensor(sparse_indices)
    indices = indices if indices.shape.rank == 2 else tf.reshape(indices, [-1, 1])
    values = tf.broadcast_to(sparse_values, tf.shape(indices)[:1])
    background = tf.fill(output_shape, tf.convert_to_tensor(default_value, values.dtype))
    return tf.tensor_scatter_nd_update(background, indices, values, name=name)


@public
def batch_gather(params: TensorLike, indices: TensorLike, name: str | None = None) -> Tensor:
    """For each sample, the slices of its `params` at its indices."""
    last = tf.convert_to_tensor(indices).shape.rank - 1
    return tf.gather(params, indices, axis=last, batch_dims=last, name=name)
