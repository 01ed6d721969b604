"""Where a graph's tensors begin: placeholders, constants and random draws."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.meanings_of_1x import placeholder_with_default


def filled(value: Input, shape: Sequence[int]) -> np.ndarray:
    """The values in this shape. If there are too few, the last is repeated."""
    flat, size = np.ravel(value), math.prod(shape)
    if flat.size > size:
        raise ValueError(f"Too many elements provided. Needed at most {size}, but received {flat.size}")
    return np.pad(flat, (0, size - flat.size), "edge" if flat.size else "constant").reshape(shape)


@public
def placeholder(dtype: DTypeLike, shape: Sizes | None = None, name: str | None = None) -> Tensor:
    """A tensor whose value each run must feed. A size of None may be any."""
    if tf.executing_eagerly():
        raise RuntimeError(
            "tf.placeholder() is not compatible with eager execution. "
            "Call tf.compat.v1.disable_eager_execution() first, or use `pangrad run --tf1`."
        )
    if isinstance(shape, list | tuple):
        shape = [None if size == -1 else size for size in shape]
    return get_default_graph().placeholder(tf.TensorSpec(shape, dtype), name)


@public
def sparse_placeholder(dtype: DTypeLike, shape: Sizes | None = None, name: str | None = None) -> tf.SparseTensor:
    """A sparse tensor whose indices, values and shape each run must feed."""
    shape = tf.TensorShape(tf.get_static_value(shape, partial=True) if tf.is_tensor(shape) else shape).sizes
    rank = None if shape is None else len(shape)
    with tf.name_scope(name or "sparse_placeholder"):
        indices, values = placeholder(tf.int64, [None, rank], "indices"), placeholder(dtype, [None], "values")
        if shape is not None and None not in shape:
            dense_shape = placeholder_with_default(np.array(shape, np.int64), [rank])
        else:
            dense_shape = placeholder(tf.int64, [rank], "shape")
        sparse = tf.SparseTensor(indices, values, dense_shape)
        sparse._declared_shape = tf.TensorShape(shape)
        return sparse


@public
def constant(
    value: Input, dtype: DTypeLike | None = None, shape: Sizes | None = None, name: str = "Const",
    verify_shape: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor of given values. If there are too few for the shape, the last is repeated."""
    if shape is not None and verify_shape and tf.TensorShape(shape) != np.shape(value):
        raise TypeError(f"Expected Tensor's shape: {tuple(shape)}, got {np.shape(value)}.")
    if shape is not None and np.size(value) > 1:
        array = filled(value, tf.TensorShape(shape).as_list())
        value = array if isinstance(value, np.ndarray) else array.tolist()
    return tf.constant(value, dtype, shape, name or "Const")


@public
def convert_to_tensor(
    value: TensorLike, dtype: DTypeLike | None = None, name: str | None = None,
    preferred_dtype: DTypeLike | None = None, dtype_hint: DTypeLike | None = None,
) -> Tensor:  # fmt: skip
    """A tensor for a tensor, variable, array, list or number."""
    return tf.convert_to_tensor(value, dtype, dtype_hint or preferred_dtype, name)


@public
def set_random_seed(seed: int | None) -> None:
    """Seed the random ops that the default graph gets from now on."""
    tf.random.set_seed(seed)


@public
def multinomial(
    logits: TensorLike, num_samples: TensorLike, seed: int | None = None, name: str | None = None,
    output_dtype: DTypeLike | None = None,
) -> Tensor:  # fmt: skip
    """`num_samples` classes for each row of logits, drawn at random."""
    return tf.random.categorical(logits, num_samples, output_dtype or tf.int64, seed, name=name)


@public
def random_poisson(
    lam: TensorLike, shape: Sizes, dtype: DTypeLike = tf.float32, seed: int | None = None, name: str | None = None
) -> Tensor:
    """Random counts with the means `lam`."""
    return tf.random.poisson(shape, lam, dtype, seed, name=name)


@public(hints=("optimize",))
def zeros_like(
    tensor: TensorLike, dtype: DTypeLike | None = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """Zeros in the shape of a tensor."""
    return tf.zeros_like(tensor, dtype, name=name)


@public(hints=("optimize",))
def ones_like(
    tensor: TensorLike, dtype: DTypeLike | None = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """Ones in the shape of a tensor."""
    return tf.ones_like(tensor, dtype, name=name)
