"""Small functions that 2.x has dropped."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import Dimension
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Scope, name_scope, variable_scope
from pangrad.dialects.tensorflow._sessions.session import SparseTensorValue
from pangrad.dialects.tensorflow.compat.v1._sources import convert_to_tensor

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
    from pangrad.dialects.tensorflow._sessions.scopes import VariableScope
    from pangrad.dialects.tensorflow.sparse import SparseTensor


@public
def container(container_name: str) -> AbstractContextManager[str]:
    """A block for state that sessions could share. Here they share none."""
    return get_default_graph().container(container_name)


@public
def op_scope(values: Nested, name: str | None, default_name: str | None = None) -> AbstractContextManager[str]:
    """`name_scope`, with its arguments in their oldest order."""
    return name_scope(name, default_name, values)


@public
def variable_op_scope(
    values: Nested, name_or_scope: Scope | None, default_name: str | None = None, *args: Any, **kwargs: Any
) -> AbstractContextManager[VariableScope]:
    """`variable_scope`, with its arguments in their oldest order."""
    return variable_scope(name_or_scope, default_name, values, *args, **kwargs)


@public
def dimension_value(dimension: Dimension | int | None) -> int | None:
    """A size as a number, or None if it is unknown."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


@public
def dimension_at_index(shape: tf.TensorShape, index: int) -> Dimension:
    """One size of a shape, even of one whose rank is unknown."""
    return Dimension(None if shape.sizes is None else shape.sizes[index])


@public
def convert_to_tensor_or_sparse_tensor(
    value: TensorLike, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor | SparseTensor:
    """A tensor, unless it is a sparse one or the value of one."""
    if isinstance(value, SparseTensorValue):
        return tf.SparseTensor(*value)
    return value if isinstance(value, tf.SparseTensor) else convert_to_tensor(value, dtype, name)


@public
def convert_to_tensor_or_indexed_slices(
    value: TensorLike, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor | IndexedSlices:
    """A tensor, unless it is IndexedSlices."""
    return value if isinstance(value, tf.IndexedSlices) else convert_to_tensor(value, dtype, name)


@public
def clip_by_average_norm(t: TensorLike, clip_norm: TensorLike, name: str | None = None) -> Tensor:
    """Scale a tensor down until its norm over its number of values is at most `clip_norm`."""
    tensor = tf.convert_to_tensor(t)
    return tf.clip_by_norm(tensor, clip_norm * tf.cast(tf.size(tensor), tensor.dtype), name=name)


class ListDiff(NamedTuple):
    out: Tensor
    idx: Tensor


@public
def setdiff1d(x: TensorLike, y: TensorLike, index_dtype: DTypeLike = tf.int32, name: str | None = None) -> ListDiff:
    """The items of `x` that `y` lacks, in their order, and their places."""
    items = tf.convert_to_tensor(x)
    places = tf.where(tf.reduce_all(tf.not_equal(items[:, None], y), 1))[:, 0]
    return ListDiff(tf.gather(items, places, name=name), tf.cast(places, index_dtype))


@public
def to_complex64(x: TensorLike, name: str = "ToComplex64") -> Tensor:
    """`x` as complex numbers of single precision."""
    return tf.cast(x, tf.complex64, name)


@public
def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Callable[..., list[int]]:
    """Asks for so many parts along an axis. Variables stay whole all the same."""

    def parts(shape: Sizes, **_: object) -> list[int]:
        return [
            min(num_shards, size) if each == axis else 1 for each, size in enumerate(tf.TensorShape(shape).as_list())
        ]

    return parts
