"""Parsing `tf.train.Example` records."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import TensorLike, Text
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.op import Opaque, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.sparse import SparseTensor
from pangrad.formats.tensorflow.examples import decode_example


class FixedLenFeature(NamedTuple):
    """A feature that has one shape in every example, and is required unless it has a default."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """A feature with any number of steps of one shape. A batch is padded to the longest."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A feature of any length, which is parsed as a SparseTensor."""

    dtype: Any


class _Wanted:
    """One feature's description, as a leaf."""

    def __init__(self, name: str, feature: Any) -> None:
        self.name, self.kind, self.dtype = name, type(feature), dtypes.as_dtype(feature.dtype)
        self.sizes = TensorShape(getattr(feature, "shape", ())).as_list()
        default = getattr(feature, "default_value", None)
        self.default = None if default is None else np.array(operand(get_static_value(default), self.dtype))

    def spec(self, batch: TensorShape) -> Any:
        if self.kind is VarLenFeature:
            rank = (batch.rank or 0) + 1
            return [TensorSpec([None, rank], "int64"), TensorSpec([None], self.dtype), TensorSpec([rank], "int64")]
        return TensorSpec(batch.concatenate([None] * (self.kind is FixedLenSequenceFeature) + self.sizes), self.dtype)

    def _values(self, found: Any) -> np.ndarray:
        if found is not None and found.dtype != self.dtype.numpy:
            raise InvalidArgumentError(f"Key: {self.name}. Data types don't match. Expected type: {self.dtype.name}")
        if self.kind is not FixedLenFeature:
            return np.empty(0, self.dtype.numpy) if found is None else found
        if (values := self.default if found is None else found) is None:
            raise InvalidArgumentError(f"Feature: {self.name} ({self.dtype.name}) is required but could not be found.")
        if values.size != math.prod(self.sizes):
            raise InvalidArgumentError(
                f"Key: {self.name}. Expected shape {self.sizes}, but found {values.size} values."
            )
        return values.reshape(-1)

    def column(self, examples: list[Any], batch: tuple[int, ...]) -> Any:
        rows = [self._values(example.get(self.name)) for example in examples]
        lengths = np.array([len(row) for row in rows])
        present = (np.arange(lengths.max(initial=0)) < lengths[:, None]).reshape(*batch, -1)
        values = np.concatenate(rows)
        if self.kind is VarLenFeature:
            return [from_array(np.argwhere(present)), from_array(values), from_array(present.shape)]
        if self.kind is FixedLenFeature:
            return from_array(values.reshape((*batch, *self.sizes)))
        blank = b"" if self.dtype is dtypes.string else 0
        block = np.full(present.shape, blank if self.default is None else self.default, self.dtype.numpy)
        block[present] = values
        return from_array(block.reshape(*batch, -1, *self.sizes))


@op("ParseExample", result=lambda serialized, wanted: [each.spec(serialized.shape) for each in wanted])
def _parse(serialized: Text, wanted: Opaque, name: str | None = None) -> Any:
    try:
        examples = [decode_example(record) for record in serialized.array.flat]
    except DataError as error:
        raise InvalidArgumentError(f"Could not parse example input. {error}") from None
    return [each.column(examples, serialized.array.shape) for each in wanted]


@public(hints=("example_names",))
def parse_example(
    serialized: TensorLike,
    features: Mapping[str, FixedLenFeature | FixedLenSequenceFeature | VarLenFeature],
    example_names: TensorLike | None = None,
    name: str | None = None,
) -> dict[str, Any]:
    """A tensor for each of `features`, from one serialized `tf.train.Example` or a batch of them."""
    names = sorted(features)
    columns = zip(names, _parse(serialized, [_Wanted(key, features[key]) for key in names], name=name), strict=True)
    return {key: SparseTensor(*column) if isinstance(column, list) else column for key, column in columns}


parse_single_example = parse_example
