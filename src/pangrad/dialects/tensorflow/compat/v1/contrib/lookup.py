"""`tf.contrib.lookup`: tables between the words of a vocabulary and their ids."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.collections import tables_initializer
from pangrad.dialects.tensorflow.compat.v1._spellings import either, only_default
from pangrad.dialects.tensorflow.lookup import DenseHashTable as MutableDenseHashTable
from pangrad.dialects.tensorflow.lookup import (
    KeyValueTensorInitializer,
    MutableHashTable,
    StaticHashTable,
    StaticVocabularyTable,
    TextFileIndex,
    TextFileInitializer,
)

__all__ = [
    "FastHashSpec", "HashTable", "HasherSpec", "IdTableWithHashBuckets", "KeyValueTensorInitializer",
    "MutableDenseHashTable", "MutableHashTable", "TextFileIndex", "TextFileInitializer", "index_table_from_file",
    "index_table_from_tensor", "index_to_string", "index_to_string_table_from_file",
    "index_to_string_table_from_tensor", "string_to_index", "string_to_index_table_from_file",
    "string_to_index_table_from_tensor", "tables_initializer",
]  # fmt: skip


class HasherSpec(NamedTuple):
    """The hash function that chooses the bucket of an unknown word."""

    hasher: str
    key: Sequence[int] | None


FastHashSpec = HasherSpec("fasthash", None)


class HashTable(StaticHashTable):
    """A table that never changes, and gives `default_value` for a key that it lacks."""

    @hints("shared_name")
    def __init__(
        self, initializer: Any, default_value: TensorLike, shared_name: str | None = None, name: str | None = None
    ) -> None:
        super().__init__(initializer, default_value, name)


class IdTableWithHashBuckets(StaticVocabularyTable):
    """A table of ids, which hashes each key that `table` lacks to one of `num_oov_buckets` further ids."""

    def __init__(
        self, table: StaticHashTable | None, num_oov_buckets: int, hasher_spec: HasherSpec = FastHashSpec,
        name: str | None = None, key_dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        only_default("IdTableWithHashBuckets", hasher_spec=None if hasher_spec == FastHashSpec else hasher_spec)
        super().__init__(None, num_oov_buckets, key_dtype or (table.key_dtype if table else None), name)
        self._table = table
        self.initializer = self.init = table and table.initializer


def _ids_table(
    contents: Any, default_value: int, buckets: int, hasher_spec: HasherSpec, name: str | None
) -> HashTable | IdTableWithHashBuckets:
    if buckets < 0:
        raise ValueError(f"num_oov_buckets must be greater or equal than 0, got {buckets}.")
    table = HashTable(contents, -1 if buckets else default_value, name=name)
    return IdTableWithHashBuckets(table, buckets, hasher_spec, name) if buckets else table


@public
def index_table_from_file(
    vocabulary_file: PathLike | Tensor | None = None, num_oov_buckets: int = 0, vocab_size: int | None = None,
    default_value: int = -1, hasher_spec: HasherSpec = FastHashSpec, key_dtype: DTypeLike = tf.string,
    name: str | None = None, key_column_index: int = TextFileIndex.WHOLE_LINE,
    value_column_index: int = TextFileIndex.LINE_NUMBER, delimiter: str = "\t",
) -> HashTable | IdTableWithHashBuckets:  # fmt: skip
    """A table from each line of a file to its number. Other keys get a hashed bucket, or else `default_value`."""
    if vocabulary_file is None:
        raise ValueError("vocabulary_file must be specified and must not be empty.")
    contents = TextFileInitializer(
        vocabulary_file, key_dtype, key_column_index, tf.int64, value_column_index, vocab_size, delimiter
    )
    return _ids_table(contents, default_value, num_oov_buckets, hasher_spec, name)


def _positions(words: Tensor) -> TensorLike:
    count = words.shape.num_elements()
    return tf.range(tf.size(words, tf.int64)) if count is None else np.arange(count, dtype=np.int64)


@public
def index_table_from_tensor(
    mapping: TensorLike | None = None, num_oov_buckets: int = 0, default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec, dtype: DTypeLike = tf.string, name: str | None = None, *,
    vocabulary_list: TensorLike | None = None,
) -> HashTable | IdTableWithHashBuckets:  # fmt: skip
    """A table from each item of a vector to its place. Other keys get a hashed bucket, or else `default_value`."""
    words = tf.convert_to_tensor(either(mapping=mapping, vocabulary_list=vocabulary_list), dtype_hint=dtype)
    contents = KeyValueTensorInitializer(words, _positions(words))
    return _ids_table(contents, default_value, num_oov_buckets, hasher_spec, name)


@public
def index_to_string_table_from_file(
    vocabulary_file: PathLike | Tensor, vocab_size: int | None = None, default_value: str = "UNK",
    name: str | None = None, key_column_index: int = TextFileIndex.LINE_NUMBER,
    value_column_index: int = TextFileIndex.WHOLE_LINE, delimiter: str = "\t",
) -> HashTable:  # fmt: skip
    """A table from the number of each line of a file to that line."""
    contents = TextFileInitializer(
        vocabulary_file, tf.int64, key_column_index, tf.string, value_column_index, vocab_size, delimiter
    )
    return HashTable(contents, default_value, name=name)


@public
def index_to_string_table_from_tensor(
    mapping: TensorLike | None = None, default_value: str = "UNK", name: str | None = None, *,
    vocabulary_list: TensorLike | None = None,
) -> HashTable:  # fmt: skip
    """A table from each place in a vector of strings to the string there."""
    words = tf.convert_to_tensor(either(mapping=mapping, vocabulary_list=vocabulary_list), tf.string)
    return HashTable(KeyValueTensorInitializer(_positions(words), words), default_value, name=name)


@public
def string_to_index(
    tensor: TensorLike, mapping: TensorLike, default_value: int = -1, name: str | None = None
) -> Tensor:
    """The place of each string in `mapping`."""
    return index_table_from_tensor(mapping, default_value=default_value).lookup(tensor, name)


@public
def index_to_string(
    tensor: TensorLike, mapping: TensorLike, default_value: str = "UNK", name: str | None = None
) -> Tensor:
    """The string at each place in `mapping`."""
    return index_to_string_table_from_tensor(mapping, default_value).lookup(tensor, name)


string_to_index_table_from_file, string_to_index_table_from_tensor = index_table_from_file, index_table_from_tensor
