"""Parsing `tf.train.Example` records."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pangrad.core.errors import DataError
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorLike, Text
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.op import Opaque, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops.arrays import cast, concat, reshape
from pangrad.dialects.tensorflow._ops.mapping import map_fn
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.ragged import RaggedTensor, RaggedTensorSpec
from pangrad.dialects.tensorflow.sparse import SparseTensor, reorder
from pangrad.formats.tensorflow.examples import decode_example


class FixedLenFeature(NamedTuple):
    """A feature that has one shape in every example, and is required unless it has a default."""

    shape: Sequence[int] | TensorShape
    dtype: DTypeLike
    default_value: TensorLike | None = None


class FixedLenSequenceFeature(NamedTuple):
    """A feature with any number of steps of one shape. A batch is padded to the longest."""

    shape: Sequence[int] | TensorShape
    dtype: DTypeLike
    allow_missing: bool = False
    default_value: TensorLike | None = None


class VarLenFeature(NamedTuple):
    """A feature of any length, which is parsed as a SparseTensor."""

    dtype: DTypeLike


class SparseFeature(NamedTuple):
    """A SparseTensor of shape `size`, from a feature for each axis of its indices and one for its values."""

    index_key: str | Sequence[str]
    value_key: str
    dtype: DTypeLike
    size: int | Sequence[int]
    already_sorted: bool = False


class _Partition(NamedTuple):
    key: str


class _RaggedFields(NamedTuple):
    dtype: DTypeLike
    value_key: str | None = None
    partitions: Sequence[Any] = ()
    row_splits_dtype: DTypeLike = dtypes.int32
    validate: bool = False


class RaggedFeature(_RaggedFields):
    """A feature of any length, which `partitions`, the outermost first, may divide into rows."""

    class RowSplits(_Partition):
        rows = RaggedTensor.from_row_splits

    class RowLengths(_Partition):
        rows = RaggedTensor.from_row_lengths

    class RowStarts(_Partition):
        rows = RaggedTensor.from_row_starts

    class RowLimits(_Partition):
        rows = RaggedTensor.from_row_limits

    class ValueRowIds(_Partition):
        rows = RaggedTensor.from_value_rowids

    class UniformRowLength(NamedTuple):
        length: int


Feature: TypeAlias = FixedLenFeature | FixedLenSequenceFeature | VarLenFeature | RaggedFeature | SparseFeature


def _ragged(feature: RaggedFeature, values: SparseTensor, partitions: list[SparseTensor]) -> Tensor | RaggedTensor:
    def one(parts: list[Tensor]) -> Tensor | RaggedTensor:
        rows: Tensor | RaggedTensor = parts[0]
        given = parts[1:]
        for partition in reversed(feature.partitions):
            if isinstance(partition, _Partition):
                rows = partition.rows(rows, cast(given.pop(), feature.row_splits_dtype))  # type: ignore[attr-defined]
            elif isinstance(rows, RaggedTensor):
                rows = RaggedTensor.from_uniform_row_length(rows, cast(partition.length, feature.row_splits_dtype))
            else:
                rows = reshape(rows, [-1, partition.length, *rows.shape[1:]])
        return rows

    if values.shape.rank == 1:
        return one([x.values for x in (values, *partitions)])
    batches = [RaggedTensor.from_sparse(x, row_splits_dtype=feature.row_splits_dtype) for x in (values, *partitions)]
    if not feature.partitions:
        return batches[0]
    sizes = [None, *(getattr(partition, "length", None) for partition in feature.partitions)]
    spec = RaggedTensorSpec(
        sizes, feature.dtype, max(axis for axis, size in enumerate(sizes) if size is None), feature.row_splits_dtype
    )
    return map_fn(one, batches, fn_output_signature=spec)


def _sparse(feature: SparseFeature, values: SparseTensor, indices: list[SparseTensor]) -> SparseTensor:
    places = concat([values.indices[:, :-1], *(x.values[:, None] for x in indices)], 1)
    sizes = concat([values.dense_shape[:-1], np.ravel(feature.size).astype(np.int64)], 0)
    result = SparseTensor(places, values.values, sizes)
    return result if feature.already_sorted else reorder(result)


def _sources(key: str, feature: Feature) -> list[_Wanted]:
    """The stored features that one result is made of."""
    if isinstance(feature, RaggedFeature):
        first, others = feature.value_key or key, [x.key for x in feature.partitions if isinstance(x, _Partition)]
    elif isinstance(feature, SparseFeature):
        first, others = feature.value_key, np.ravel(feature.index_key).tolist()
    else:
        return [_Wanted(key, feature)]
    return [_Wanted(first, VarLenFeature(feature.dtype)), *(_Wanted(x, VarLenFeature(dtypes.int64)) for x in others)]


def _assembled(feature: Feature, columns: list[Tree]) -> TensorLike:
    first, *others = (SparseTensor(*x) if isinstance(x, list) else x for x in columns)
    if isinstance(feature, RaggedFeature):
        return _ragged(feature, first, others)
    return _sparse(feature, first, others) if isinstance(feature, SparseFeature) else first


class _Wanted:
    """One feature's description, as a leaf."""

    def __init__(self, name: str, feature: Feature) -> None:
        self.name, self.kind, self.dtype = name, type(feature), dtypes.as_dtype(feature.dtype)
        self.sizes = TensorShape(getattr(feature, "shape", ())).as_list()
        default = getattr(feature, "default_value", None)
        self.default = None if default is None else np.array(operand(get_static_value(default), self.dtype))

    def spec(self, batch: TensorShape) -> TensorSpec | list[TensorSpec]:
        if self.kind is VarLenFeature:
            rank = (batch.rank or 0) + 1
            return [TensorSpec([None, rank], "int64"), TensorSpec([None], self.dtype), TensorSpec([rank], "int64")]
        return TensorSpec(batch.concatenate([None] * (self.kind is FixedLenSequenceFeature) + self.sizes), self.dtype)

    def _values(self, found: np.ndarray | None) -> np.ndarray:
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

    def column(
        self, examples: Sequence[Mapping[str, np.ndarray | None]], batch: tuple[int, ...]
    ) -> Tensor | list[Tensor]:
        rows = [self._values(example.get(self.name)) for example in examples]
        lengths = np.array([len(row) for row in rows], int)
        longest = int(lengths.max(initial=0))
        present = (np.arange(longest) < lengths[:, None]).reshape(*batch, longest)
        values = np.concatenate(rows) if rows else np.empty(0, self.dtype.numpy)
        if self.kind is VarLenFeature:
            return [from_array(np.argwhere(present)), from_array(values), from_array(present.shape)]
        if self.kind is FixedLenFeature:
            return from_array(values.reshape((*batch, *self.sizes)))
        blank = b"" if self.dtype is dtypes.string else 0
        block = np.full(present.shape, blank if self.default is None else self.default, self.dtype.numpy)
        block[present] = values
        return from_array(block.reshape(*batch, -1 if rows else 0, *self.sizes))


@op("ParseExample", result=lambda serialized, wanted: [each.spec(serialized.shape) for each in wanted])
def _parse(serialized: Text, wanted: Opaque, name: str | None = None) -> list[Tensor | list[Tensor]]:
    try:
        examples = [decode_example(record) for record in serialized.array.flat]
    except DataError as error:
        raise InvalidArgumentError(f"Could not parse example input. {error}") from None
    return [each.column(examples, serialized.array.shape) for each in wanted]


@public(hints=("example_names",))
def parse_example(
    serialized: TensorLike,
    features: Mapping[str, Feature],
    example_names: TensorLike | None = None,
    name: str | None = None,
) -> dict[str, Any]:
    """A tensor for each of `features`, from one serialized `tf.train.Example` or a batch of them."""
    sources = {key: _sources(key, features[key]) for key in sorted(features)}
    columns = iter(_parse(serialized, [each for wanted in sources.values() for each in wanted], name=name))
    return {key: _assembled(features[key], [next(columns) for _ in wanted]) for key, wanted in sources.items()}


parse_single_example = parse_example
