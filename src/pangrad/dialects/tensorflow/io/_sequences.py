"""Parsing `tf.train.SequenceExample` records."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Opaque, TensorLike, Text
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops.arrays import reshape, size
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.io._examples import Feature, FixedLenSequenceFeature, RaggedFeature, parse_example
from pangrad.dialects.tensorflow.ragged import RaggedTensor
from pangrad.formats.tensorflow.examples import decode_sequence_example


def _steps_specs(_serialized: Tensor, wanted: Mapping[str, Feature]) -> list[list[TensorSpec]]:
    lengths = TensorSpec([None], dtypes.int64)
    return [[TensorSpec([None], feature.dtype), lengths, lengths] for feature in wanted.values()]


def _steps(sequences: list[dict[str, list[np.ndarray | None]]], key: str, feature: Feature) -> list[Tensor]:
    """All values, the number of steps of each example, and the number of values of each step."""
    dtype, fixed = dtypes.as_dtype(feature.dtype), feature if isinstance(feature, FixedLenSequenceFeature) else None
    if fixed and not fixed.allow_missing and any(key not in each for each in sequences):
        raise InvalidArgumentError(f"Feature list '{key}' is required but could not be found.")
    blank = np.empty(0, dtype.numpy)
    steps = [blank if step is None else step for each in sequences for step in each.get(key, ())]
    for step in steps:
        if step.dtype != dtype.numpy or (fixed and step.size != math.prod(fixed.shape)):
            raise InvalidArgumentError(f"Key: {key}. A step has {step.size} values of {step.dtype}, against {feature}.")
    counts = [len(each.get(key, ())) for each in sequences], list(map(len, steps))
    return [from_array(np.concatenate([blank, *steps]), dtype), *(from_array(x, dtypes.int64) for x in counts)]


@op("ParseSequenceExampleV2", result=_steps_specs)
def _parse_steps(serialized: Text, wanted: Opaque, name: str | None = None) -> list[list[Tensor]]:
    try:
        sequences = [decode_sequence_example(record)[1] for record in serialized.array.flat]
    except DataError as error:
        raise InvalidArgumentError(f"Could not parse example input. {error}") from None
    return [_steps(sequences, key, feature) for key, feature in wanted.items()]


def _as_feature(
    feature: Feature, single: bool, values: Tensor, step_counts: Tensor, value_counts: Tensor
) -> TensorLike:
    if isinstance(feature, FixedLenSequenceFeature):
        steps = reshape(values, [size(value_counts), *feature.shape])
        return steps if single else RaggedTensor.from_row_lengths(steps, step_counts).to_tensor(feature.default_value)
    rows = RaggedTensor.from_nested_row_lengths(values, [value_counts] if single else [step_counts, value_counts])
    return (
        rows.with_row_splits_dtype(feature.row_splits_dtype) if isinstance(feature, RaggedFeature) else rows.to_sparse()
    )


def _parsed(
    serialized: TensorLike,
    context: Mapping[str, Feature] | None,
    sequences: Mapping[str, Feature] | None,
    single: bool,
    name: str | None,
) -> tuple[Any, ...]:
    if not (context or sequences):
        raise ValueError("Both context_features and sequence_features are None, but at least one should have values.")
    features = dict(sorted((sequences or {}).items()))
    if any(getattr(x, "partitions", None) or getattr(x, "value_key", None) for x in features.values()):
        raise UnsupportedError("pangrad takes a sequence's RaggedFeature only without `partitions` and `value_key`.")
    columns = dict(zip(features, _parse_steps(serialized, features, name) if features else (), strict=True))
    return (
        parse_example(serialized, context) if context else {},  # a context is stored as an Example's features are
        {key: _as_feature(features[key], single, *parts) for key, parts in columns.items()},
        {key: parts[1] for key, parts in columns.items() if isinstance(features[key], FixedLenSequenceFeature)},
    )


@public(hints=("example_names",))
def parse_sequence_example(
    serialized: TensorLike, context_features: Mapping[str, Feature] | None = None,
    sequence_features: Mapping[str, Feature] | None = None, example_names: TensorLike | None = None,
    name: str | None = None,
) -> tuple[dict[str, Any], ...]:  # fmt: skip
    """For a batch of records: the context's features, those of the sequences, and the lengths of the dense ones."""
    return _parsed(serialized, context_features, sequence_features, False, name)


@public(hints=("example_name",))
def parse_single_sequence_example(
    serialized: TensorLike, context_features: Mapping[str, Feature] | None = None,
    sequence_features: Mapping[str, Feature] | None = None, example_name: TensorLike | None = None,
    name: str | None = None,
) -> tuple[dict[str, Any], ...]:  # fmt: skip
    """For one record: the context's features, and those of the sequences, with an axis of steps in front."""
    return _parsed(serialized, context_features, sequence_features, True, name)[:2]
