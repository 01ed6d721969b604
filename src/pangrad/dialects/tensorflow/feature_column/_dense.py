"""Columns of numbers. Each has a `width`, and `dense(features, variable_for)` gives that many for each example.

`variable_for(owner, name, shape, initializer, trainable)` is how a column gets a variable from whoever uses it.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    InitializerLike,
    Ints,
    PathLike,
    Sizes,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.checkpoint_files import load_variable
from pangrad.dialects.tensorflow.feature_column._categorical import CategoricalColumn, rows_of

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.io._examples import Feature


def combined(
    table: Variable, categories: CategoricalColumn, features: Mapping[str, TensorLike], combiner: str,
    max_norm: float | None = None,
) -> Tensor:  # fmt: skip
    """For each example, the weighted sum or mean of the table's rows for its ids."""
    if combiner not in ("sum", "mean", "sqrtn"):
        raise ValueError(f"combiner must be one of 'mean', 'sqrtn' or 'sum', not {combiner!r}.")
    ids = categories.ids(features)
    weights = categories.weights(features, ids)
    weights = weights if combiner == "sum" else tf.maximum(weights, 0.0)
    # An optimizer moves each row that was looked up. As in TensorFlow, that includes row 0 if an example has no ids.
    counted = ids >= 0 if combiner == "sum" else weights > 0
    places = tf.where(tf.concat([counted, ~tf.reduce_any(counted, 1, keepdims=True)], 1))
    chosen, factors = (tf.gather_nd(tf.pad(x, [[0, 0], [0, 1]]), places) for x in (ids, weights))
    rows = tf.nn.embedding_lookup(table, chosen, max_norm) * factors[:, None]
    total = tf.math.unsorted_segment_sum(rows, places[:, 0], tf.shape(ids)[0])
    total.set_shape([ids.shape.sizes[0], table.shape.sizes[1]])
    if combiner == "sum":
        return total
    weights = weights[:, :, None]
    scale = tf.reduce_sum(weights, 1) if combiner == "mean" else tf.sqrt(tf.reduce_sum(weights * weights, 1))
    return tf.math.divide_no_nan(total, scale)


@dataclasses.dataclass(frozen=True)
class NumericColumn:
    key: str
    shape: tuple[int, ...]
    default_value: TensorLike | None
    dtype: DTypeLike
    normalizer_fn: Callable[[Tensor], Tensor] | None

    @property
    def name(self) -> str:
        return self.key

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    @property
    def parse_example_spec(self) -> dict[str, Feature]:
        return {self.key: tf.io.FixedLenFeature(self.shape, self.dtype, self.default_value)}

    @hints("variable_for")
    def dense(self, features: Mapping[str, TensorLike], variable_for: Callable[..., Variable] | None) -> Tensor:
        if isinstance(features.get(self.key), tf.SparseTensor):
            raise ValueError(f"A numerical column needs a Tensor, but the feature {self.key} is a SparseTensor.")
        x = rows_of(features, self.key)
        x = tf.reshape(x, [tf.shape(x)[0], *self.shape]) if len(self.shape) > 1 else x
        x = tf.cast(x if self.normalizer_fn is None else self.normalizer_fn(x), tf.float32)
        return tf.reshape(x, [tf.shape(x)[0], self.width])


@public
def numeric_column(
    key: str, shape: Ints = (1,), default_value: TensorLike | None = None, dtype: DTypeLike = tf.float32,
    normalizer_fn: Callable[[Tensor], Tensor] | None = None,
) -> NumericColumn:  # fmt: skip
    """A column of the numbers in the feature `key`, after `normalizer_fn`."""
    if not isinstance(key, str):
        raise ValueError(f"key must be a string. Got: {key!r}.")
    dtype = tf.as_dtype(dtype)
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"dtype must be convertible to float. dtype: {dtype}, key: {key}")
    sizes = (shape,) if isinstance(shape, int) else tuple(map(int, shape))
    default_value = tuple(default_value) if isinstance(default_value, list) else default_value
    return NumericColumn(key, sizes, default_value, dtype, normalizer_fn)


@dataclasses.dataclass(frozen=True)
class BucketizedColumn(CategoricalColumn):
    source_column: NumericColumn
    boundaries: tuple[float, ...]

    @property
    def name(self) -> str:
        return f"{self.source_column.name}_bucketized"

    @property
    def width(self) -> int:
        return (len(self.boundaries) + 1) * self.source_column.width

    num_buckets = width

    @property
    def parse_example_spec(self) -> dict[str, Feature]:
        return self.source_column.parse_example_spec

    def ids(self, features: Mapping[str, TensorLike]) -> Tensor:
        values = self.source_column.dense(features, None)[:, :, None]
        passed = ~(values < tf.constant(self.boundaries, tf.float32))  # NaN is in the last bucket
        offsets = tf.range(0, self.width, len(self.boundaries) + 1, tf.int64)
        return tf.reduce_sum(tf.cast(passed, tf.int64), 2) + offsets

    def dense(self, features: Mapping[str, TensorLike], variable_for: Callable[..., Variable]) -> Tensor:
        return IndicatorColumn(self).dense(features, variable_for)


@public
def bucketized_column(source_column: NumericColumn, boundaries: Iterable[float]) -> BucketizedColumn:
    """A column that tells between which of the boundaries a number lies."""
    if not isinstance(source_column, NumericColumn) or len(source_column.shape) > 1:
        raise ValueError(f"source_column must be a one-dimensional numeric_column(). Given: {source_column}")
    boundaries = tuple(map(float, boundaries))
    if not boundaries or any(low >= high for low, high in itertools.pairwise(boundaries)):
        raise ValueError(f"boundaries must be a sorted list, not {boundaries}.")
    return BucketizedColumn(source_column, boundaries)


class _OfCategories:
    categorical_column: CategoricalColumn

    def __post_init__(self) -> None:
        if not isinstance(self.categorical_column, CategoricalColumn):
            raise ValueError(f"Input must be a CategoricalColumn. Given: {self.categorical_column}")

    @property
    def parse_example_spec(self) -> dict[str, Feature]:
        return self.categorical_column.parse_example_spec


@dataclasses.dataclass(frozen=True)
class IndicatorColumn(_OfCategories):
    categorical_column: CategoricalColumn

    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_indicator"

    @property
    def width(self) -> int:
        return self.categorical_column.num_buckets

    @hints("variable_for")
    def dense(self, features: Mapping[str, TensorLike], variable_for: Callable[..., Variable]) -> Tensor:
        ids = self.categorical_column.ids(features)
        return tf.reduce_sum(
            tf.one_hot(ids, self.width) * self.categorical_column.weights(features, ids)[:, :, None], 1
        )


@dataclasses.dataclass(frozen=True)
class EmbeddingColumn(_OfCategories):
    categorical_column: CategoricalColumn
    dimension: int
    combiner: str = "mean"
    initializer: InitializerLike | None = None
    ckpt_to_load_from: PathLike | None = None
    tensor_name_in_ckpt: str | None = None
    max_norm: float | None = None
    trainable: bool = True
    use_safe_embedding_lookup: bool = True
    shared_name: str | None = None

    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}{'_shared' * bool(self.shared_name)}_embedding"

    @property
    def width(self) -> int:
        return self.dimension

    def _small_values(self, shape: Sizes, dtype: DTypeLike = tf.float32) -> Tensor:
        return tf.random.truncated_normal(shape, stddev=1 / math.sqrt(self.dimension), dtype=dtype)

    def table(self, variable_for: Callable[..., Variable]) -> Variable:
        initializer = self.initializer
        if self.ckpt_to_load_from is not None:
            stored = load_variable(self.ckpt_to_load_from, self.tensor_name_in_ckpt or "")
            initializer = tf.constant_initializer(stored)
        elif initializer is None:
            initializer = self._small_values
        shape = [self.categorical_column.num_buckets, self.dimension]
        return variable_for(self.shared_name or self.name, "embedding_weights", shape, initializer, self.trainable)

    def dense(self, features: Mapping[str, TensorLike], variable_for: Callable[..., Variable]) -> Tensor:
        return combined(self.table(variable_for), self.categorical_column, features, self.combiner, self.max_norm)


@public
def indicator_column(categorical_column: CategoricalColumn) -> IndicatorColumn:
    """A column that counts how often an example has each category."""
    return IndicatorColumn(categorical_column)


@public
def embedding_column(
    categorical_column: CategoricalColumn, dimension: int, combiner: str = "mean",
    initializer: InitializerLike | None = None, ckpt_to_load_from: PathLike | None = None,
    tensor_name_in_ckpt: str | None = None, max_norm: float | None = None, trainable: bool = True,
    use_safe_embedding_lookup: bool = True,
) -> EmbeddingColumn:  # fmt: skip
    """A column that learns a vector for each category, and combines an example's by "mean", "sum" or "sqrtn"."""
    return EmbeddingColumn(
        categorical_column, dimension, combiner, initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm,
        trainable, use_safe_embedding_lookup,
    )  # fmt: skip


@public
def shared_embeddings(
    categorical_columns: Sequence[CategoricalColumn], dimension: int, combiner: str = "mean",
    initializer: InitializerLike | None = None, shared_embedding_collection_name: str | None = None,
    ckpt_to_load_from: PathLike | None = None, tensor_name_in_ckpt: str | None = None, max_norm: float | None = None,
    trainable: bool = True, use_safe_embedding_lookup: bool = True,
) -> list[EmbeddingColumn]:  # fmt: skip
    """An embedding column for each categorical one, all with the same vectors."""
    if len({each.num_buckets for each in categorical_columns}) != 1:
        raise ValueError("To use shared_embeddings, all categorical columns must have the same number of buckets.")
    names = sorted(each.name for each in categorical_columns)
    shared_name = shared_embedding_collection_name or "_".join([*names, "shared_embedding"])
    options = (ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable, use_safe_embedding_lookup, shared_name)
    return [EmbeddingColumn(each, dimension, combiner, initializer, *options) for each in categorical_columns]


Column: TypeAlias = NumericColumn | CategoricalColumn | IndicatorColumn | EmbeddingColumn


def by_name(feature_columns: Iterable[Column]) -> list[Column]:
    if isinstance(feature_columns, dict):
        raise ValueError("Expected feature_columns to be iterable, found dict.")
    columns = list(feature_columns) if isinstance(feature_columns, Iterable) else [feature_columns]
    if not columns or not all(hasattr(type(each), "parse_example_spec") for each in columns):
        raise ValueError(f"feature_columns must be one or more feature columns. Given: {columns!r:.300}")
    names = [each.name for each in columns]
    if len(set(names)) != len(names):
        raise ValueError(f"Duplicate feature column name found among {sorted(names)}.")
    return sorted(columns, key=lambda each: each.name)


def dense_by_name(feature_columns: Iterable[Column]) -> list[Any]:
    columns = by_name(feature_columns)
    if sparse := [each.name for each in columns if not hasattr(each, "dense")]:
        raise ValueError(f"Wrap the categorical columns {sparse} with an embedding_column or indicator_column.")
    return columns


@public
def make_parse_example_spec(feature_columns: Iterable[Column]) -> dict[str, Feature]:
    """The features that `tf.io.parse_example` must read for these columns."""
    return {key: spec for each in feature_columns for key, spec in each.parse_example_spec.items()}
