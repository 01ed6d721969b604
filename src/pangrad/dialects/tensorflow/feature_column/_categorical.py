"""Columns of categories. Each gives a matrix of ids with a row for each example, in which -1 is an empty place."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, InputList, Opaque, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.tensor import Tensor, as_bytes, from_array
from pangrad.dialects.tensorflow._ops.hashing import cross_hash, fingerprint

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.io._examples import Feature
    from pangrad.dialects.tensorflow.sparse import SparseTensor

EMPTY = -1


def rows_of(features: Mapping[str, TensorLike], key: str) -> Tensor:
    """The feature as a dense matrix."""
    if key not in features:
        raise ValueError(f"Feature {key} is not in features dictionary, which has {sorted(features)}.")
    x = features[key]
    if isinstance(x, tf.SparseTensor):
        x = tf.sparse.to_dense(x, b"" if x.dtype is tf.string else EMPTY)
    elif isinstance(x, tf.RaggedTensor):
        x = x.to_tensor(b"" if x.dtype is tf.string else EMPTY)
    x = tf.convert_to_tensor(x)
    if x.shape.rank == 0:
        raise ValueError(f"Feature (key: {key}) cannot have rank 0. Batch the input.")
    return x if x.shape.rank == 2 else tf.reshape(x, [tf.shape(x)[0], x.shape[1:].num_elements() or -1])


def _listed(features: Mapping[str, TensorLike], key: str) -> Tensor | None:
    """Where a sparse feature has values, all of which count. None for a dense one, in which "" and -1 are gaps."""
    x = features[key]
    if not isinstance(x, tf.SparseTensor):
        return None
    return rows_of({key: x.with_values(tf.ones(tf.shape(x.values), tf.int64))}, key) > 0


@op("LookupTableFind", result=lambda values, *_: tf.TensorSpec(values.shape, tf.int64), gradient=False)
def _looked_up(values: Input, id_of: Opaque, listed: Input = None) -> Tensor:
    array = values._peek()
    flat = array.ravel().tolist()
    counts = [value not in (b"", EMPTY) for value in flat] if listed is None else listed._peek().ravel().tolist()
    ids = [id_of(value) if counted else EMPTY for value, counted in zip(flat, counts, strict=True)]
    return from_array(np.array(ids, np.int64).reshape(array.shape))


class IdWeightPair(NamedTuple):
    id_tensor: SparseTensor
    weight_tensor: SparseTensor | None


class CategoricalColumn:
    key: Any
    dtype: tf.DType
    num_buckets: Any

    @property
    def name(self) -> str:
        return self.key

    @property
    def parse_example_spec(self) -> dict[str, Feature]:
        return {self.key: tf.io.VarLenFeature(self.dtype)}

    def ids(self, features: Mapping[str, TensorLike]) -> Tensor:
        values = rows_of(features, self.key)
        if not (values.dtype.is_integer if self.dtype.is_integer else values.dtype is tf.string):
            raise ValueError(f"The column {self.key} is for {self.dtype.name}, but the feature is {values.dtype.name}.")
        return _looked_up(values, self._id_of, _listed(features, self.key))

    def present(self, features: Mapping[str, TensorLike], ids: Input) -> Tensor | None:
        """Where `ids` stands for a value, even for one that is out of the vocabulary."""
        return ids >= 0

    def weights(self, features: Mapping[str, TensorLike], ids: Input) -> Tensor:
        return tf.cast(ids >= 0, tf.float32)

    def _id_of(self, value: Any) -> int:
        raise NotImplementedError

    def _get_sparse_tensors(self, features: Mapping[str, TensorLike]) -> IdWeightPair:
        ids = self.ids(features)
        places = tf.where(ids >= 0)
        sparse = tf.SparseTensor(places, tf.gather_nd(ids, places), tf.shape(ids, tf.int64))
        weighted = isinstance(self, WeightedCategoricalColumn)
        weights = sparse.with_values(tf.gather_nd(self.weights(features, ids), places)) if weighted else None
        return IdWeightPair(sparse, weights)


def _require_positive(count: int | None, what: str, key: object) -> None:
    if count is None or count < 1:
        raise ValueError(f"{what} must be at least 1, not {count}, for the column {key}.")


@dataclasses.dataclass(frozen=True)
class IdentityCategoricalColumn(CategoricalColumn):
    key: str
    num_buckets: int
    default_value: int | None = None
    dtype = tf.int64

    def __post_init__(self) -> None:
        _require_positive(self.num_buckets, "num_buckets", self.key)
        if self.default_value is not None and not 0 <= self.default_value < self.num_buckets:
            raise ValueError(f"default_value {self.default_value} not in range [0, {self.num_buckets}).")

    def _id_of(self, value: int) -> int:
        if 0 <= value < self.num_buckets:
            return value
        if self.default_value is None:
            raise tf.errors.InvalidArgumentError(f"The feature {self.key} has {value}, not in [0, {self.num_buckets}).")
        return self.default_value


@public
def categorical_column_with_identity(
    key: str, num_buckets: int, default_value: int | None = None
) -> IdentityCategoricalColumn:
    """A column whose integers are the ids themselves. Those out of range become `default_value`, or are an error."""
    return IdentityCategoricalColumn(key, num_buckets, default_value)


@dataclasses.dataclass(frozen=True)
class HashedCategoricalColumn(CategoricalColumn):
    key: str
    hash_bucket_size: int
    dtype: tf.DType = tf.string

    def __post_init__(self) -> None:
        _require_positive(self.hash_bucket_size, "hash_bucket_size", self.key)

    @property
    def num_buckets(self) -> int:
        return self.hash_bucket_size

    def _id_of(self, value: Any) -> int:
        return fingerprint(value) % self.hash_bucket_size


@public
def categorical_column_with_hash_bucket(
    key: str, hash_bucket_size: int, dtype: DTypeLike = tf.string
) -> HashedCategoricalColumn:
    """A column whose ids are the hashes of strings or integers, modulo `hash_bucket_size`."""
    return HashedCategoricalColumn(key, hash_bucket_size, tf.as_dtype(dtype))


@dataclasses.dataclass(frozen=True)
class VocabularyListCategoricalColumn(CategoricalColumn):
    key: str
    vocabulary_list: tuple[str | bytes | int, ...]
    dtype: tf.DType
    default_value: int
    num_oov_buckets: int

    @property
    def num_buckets(self) -> int:
        return len(self.vocabulary_list) + self.num_oov_buckets

    @functools.cached_property
    def _places(self) -> dict[object, int]:
        words = map(as_bytes if self.dtype is tf.string else int, self.vocabulary_list)
        return {word: place for place, word in enumerate(words)}

    def present(self, features: Mapping[str, TensorLike], ids: TensorLike) -> Tensor | None:
        return _looked_up(rows_of(features, self.key), lambda _: 0, _listed(features, self.key)) >= 0

    def _id_of(self, value: Any) -> int:
        if value in self._places or not self.num_oov_buckets:
            return self._places.get(value, self.default_value)
        return len(self.vocabulary_list) + fingerprint(value) % self.num_oov_buckets


@public
def categorical_column_with_vocabulary_list(
    key: str, vocabulary_list: Iterable[str | bytes | int], dtype: DTypeLike | None = None, default_value: int = EMPTY,
    num_oov_buckets: int = 0,
) -> VocabularyListCategoricalColumn:  # fmt: skip
    """A column whose ids are places in a list. Other values get `default_value`, or are hashed to further buckets."""
    words = tuple(vocabulary_list)
    if not words or len(set(words)) != len(words):
        raise ValueError(f"The vocabulary of the column {key} must have words, and each only once.")
    if num_oov_buckets and default_value != EMPTY:
        raise ValueError(f"Can't specify both num_oov_buckets and default_value in {key}.")
    found = tf.string if isinstance(words[0], str | bytes) else tf.as_dtype(np.array(words).dtype)
    if found is not tf.string and not found.is_integer:
        raise ValueError(f"The vocabulary of the column {key} must be strings or integers, not {found.name}.")
    return VocabularyListCategoricalColumn(key, words, tf.as_dtype(dtype or found), default_value, num_oov_buckets)


@public
def categorical_column_with_vocabulary_file(
    key: str, vocabulary_file: PathLike, vocabulary_size: int | None = None, dtype: DTypeLike = tf.string,
    default_value: int | None = None, num_oov_buckets: int = 0, file_format: str | None = None,
) -> VocabularyListCategoricalColumn:  # fmt: skip
    """A column whose ids are the numbers of lines in a file, with the options of one from a list."""
    if file_format is not None:
        raise UnsupportedError("pangrad reads a vocabulary from a text file. Leave out `file_format`.")
    lines = Path(os.fsdecode(vocabulary_file)).read_text("utf-8-sig").removesuffix("\n").split("\n")[:vocabulary_size]
    if len(lines) < (vocabulary_size or 0):
        raise ValueError(f"{vocabulary_file!s} has {len(lines)} lines, but vocabulary_size is {vocabulary_size}.")
    if "" in lines:
        raise ValueError(
            f"{vocabulary_file!s} should have a word on each line, but line {lines.index('') + 1} is empty."
        )
    words = lines if dtype is tf.string else list(map(int, lines))
    default = EMPTY if default_value is None else default_value
    return categorical_column_with_vocabulary_list(key, words, dtype, default, num_oov_buckets)


@dataclasses.dataclass(frozen=True)
class WeightedCategoricalColumn(CategoricalColumn):
    categorical_column: CategoricalColumn
    weight_feature_key: str
    dtype: tf.DType = tf.float32

    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_weighted_by_{self.weight_feature_key}"

    @property
    def num_buckets(self) -> int:
        return self.categorical_column.num_buckets

    @property
    def parse_example_spec(self) -> dict[str, Feature]:
        return {**self.categorical_column.parse_example_spec, self.weight_feature_key: tf.io.VarLenFeature(self.dtype)}

    def ids(self, features: Mapping[str, TensorLike]) -> Tensor:
        return self.categorical_column.ids(features)

    def weights(self, features: Mapping[str, TensorLike], ids: TensorLike) -> Tensor:
        return super().weights(features, ids) * tf.cast(rows_of(features, self.weight_feature_key), tf.float32)


@public
def weighted_categorical_column(
    categorical_column: CategoricalColumn, weight_feature_key: str, dtype: DTypeLike = tf.float32
) -> WeightedCategoricalColumn:
    """A categorical column whose values have weights, which another feature holds."""
    return WeightedCategoricalColumn(categorical_column, weight_feature_key, tf.as_dtype(dtype))


@op("SparseCross", result=lambda parts, *_: tf.TensorSpec([parts[0].shape.sizes[0], None], tf.int64), gradient=False)
def _crossed(parts: InputList, sparse_count: int, id_of: Opaque, present: InputList = ()) -> Tensor:
    """`present` says where the first parts have values. In the others, as in TensorFlow, every value counts."""
    columns = [
        [values[counts].tolist() for values, counts in zip(part._peek(), where._peek(), strict=True)]
        for part, where in zip(parts[:sparse_count], present, strict=True)
    ]
    columns += [part._peek().tolist() for part in parts[sparse_count:]]
    rows = [list(map(id_of, itertools.product(*example))) for example in zip(*columns, strict=True)]
    width = max(1, *map(len, rows))
    return from_array(np.array([row + [EMPTY] * (width - len(row)) for row in rows], np.int64))


@dataclasses.dataclass(frozen=True)
class CrossedColumn(CategoricalColumn):
    keys: tuple[str | CategoricalColumn, ...]
    hash_bucket_size: int
    hash_key: int | None

    @property
    def name(self) -> str:
        return "_X_".join(sorted(key if isinstance(key, str) else key.name for key in self._leaves()))

    @property
    def num_buckets(self) -> int:
        return self.hash_bucket_size

    @property
    def parse_example_spec(self) -> dict[str, Feature]:
        specs = [{x: tf.io.VarLenFeature(tf.string)} if isinstance(x, str) else x.parse_example_spec for x in self.keys]
        return {key: spec for each in specs for key, spec in each.items()}

    def _leaves(self) -> list[str | CategoricalColumn]:
        return [leaf for key in self.keys for leaf in (key._leaves() if isinstance(key, CrossedColumn) else [key])]

    def ids(self, features: Mapping[str, TensorLike]) -> Tensor:
        def is_dense(key: str | CategoricalColumn) -> bool:
            return isinstance(key, str) and not isinstance(features.get(key), tf.SparseTensor)

        def present(key: str | CategoricalColumn, part: Tensor) -> Tensor | None:
            return _listed(features, key) if isinstance(key, str) else key.present(features, part)

        keys = sorted(self._leaves(), key=is_dense)  # the order in which TensorFlow hashes them
        parts = [rows_of(features, x) if isinstance(x, str) else x.ids(features) for x in keys]
        count = len(keys) - sum(map(is_dense, keys))
        return _crossed(parts, count, self._id_of, list(map(present, keys[:count], parts)))

    def _id_of(self, value: Sequence[Any]) -> int:
        return cross_hash(value, self.hash_key) % self.hash_bucket_size


@public
def crossed_column(
    keys: Iterable[str | CategoricalColumn], hash_bucket_size: int, hash_key: int | None = None
) -> CrossedColumn:
    """A column with a hashed id for each combination of the values of several features."""
    keys = tuple(keys)
    _require_positive(hash_bucket_size, "hash_bucket_size", keys)
    allowed = all(isinstance(x, str | CategoricalColumn) and not isinstance(x, HashedCategoricalColumn) for x in keys)
    if len(keys) < 2 or not allowed:
        raise ValueError(f"keys must be two or more names or categorical columns that aren't hashed. Given: {keys}")
    return CrossedColumn(keys, hash_bucket_size, hash_key)
