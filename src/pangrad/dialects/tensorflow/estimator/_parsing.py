"""What to parse from serialized examples, for the ready-made estimators."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import public

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.feature_column._dense import Column, NumericColumn
    from pangrad.dialects.tensorflow.io._examples import Feature


def _spec(
    columns: Iterable[Column], label_key: str, label: Feature, weight_column: str | NumericColumn | None
) -> dict[str, Feature]:
    weights = tf.feature_column.numeric_column(weight_column) if isinstance(weight_column, str) else weight_column
    spec = tf.feature_column.make_parse_example_spec([*columns, *([weights] if weights else [])])
    if label_key in spec:
        raise ValueError(f"label should not be used as feature. label_key: {label_key}, features: {list(spec)}")
    return spec | {label_key: label}


@public
def classifier_parse_example_spec(
    feature_columns: Iterable[Column], label_key: str, label_dtype: DTypeLike = tf.int64,
    label_default: TensorLike | None = None, weight_column: str | NumericColumn | None = None,
) -> dict[str, Feature]:  # fmt: skip
    """The features of these columns, a class, and any weight."""
    return _spec(feature_columns, label_key, tf.io.FixedLenFeature((1,), label_dtype, label_default), weight_column)


@public
def regressor_parse_example_spec(
    feature_columns: Iterable[Column], label_key: str, label_dtype: DTypeLike = tf.float32,
    label_default: TensorLike | None = None, label_dimension: int = 1, weight_column: str | NumericColumn | None = None,
) -> dict[str, Feature]:  # fmt: skip
    """The features of these columns, the numbers to predict, and any weight."""
    label = tf.io.FixedLenFeature((label_dimension,), label_dtype, label_default)
    return _spec(feature_columns, label_key, label, weight_column)
