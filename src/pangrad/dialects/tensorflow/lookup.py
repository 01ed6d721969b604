"""`tf.lookup`: tables from keys to values."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints, paths
from pangrad.dialects.tensorflow import strings
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, Opaque, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import context, entered
from pangrad.dialects.tensorflow._framework.graph import executing_eagerly_outside_functions, get_default_graph, no_op
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import arrays, indexing, logic
from pangrad.dialects.tensorflow.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError

__all__ = [
    "KeyValueTensorInitializer", "StaticHashTable", "StaticVocabularyTable", "TextFileIndex", "TextFileInitializer",
]  # fmt: skip


Entry: TypeAlias = tuple[Hashable, object]  # a key and its value, as Python's values
Entries: TypeAlias = dict[Hashable, object]


class TableInitializer(Protocol):
    key_dtype: dtypes.DType
    value_dtype: dtypes.DType

    def _pairs(self) -> Iterable[Entry] | None:
        """None if only a session's run can tell."""


def _fill(entries: Entries, pairs: Iterable[Entry]) -> Entries:
    for key, value in pairs:
        if (first := entries.setdefault(key, value)) is not value and first != value:
            raise FailedPreconditionError(f"The table has two values for the key {key!r}: {first!r} and {value!r}.")
    return entries


class KeyValueTensorInitializer:
    """The contents of a table: a vector of keys, and one of their values."""

    def __init__(
        self, keys: TensorLike, values: TensorLike, key_dtype: DTypeLike | None = None,
        value_dtype: DTypeLike | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        self._keys, self._values = convert_to_tensor(keys, key_dtype), convert_to_tensor(values, value_dtype)
        self.key_dtype, self.value_dtype = self._keys.dtype, self._values.dtype

    def _pairs(self) -> Iterable[Entry] | None:
        """None if only a run can tell."""
        keys, values = get_static_value(self._keys), get_static_value(self._values)
        if keys is None or values is None:
            return None
        if np.ndim(keys) != 1 or np.shape(keys) != np.shape(values):
            raise InvalidArgumentError(
                f"Keys and values must be vectors of one size: {np.shape(keys)}, {np.shape(values)}."
            )
        return zip(keys.tolist(), values.tolist(), strict=True)


class TextFileIndex(enum.IntEnum):
    """What may stand in place of a column's number."""

    WHOLE_LINE, LINE_NUMBER = -2, -1


class TextFileInitializer:
    """The contents of a table from a file: a key and a value from each line, each a column or a `TextFileIndex`."""

    def __init__(
        self, filename: PathLike | Tensor, key_dtype: DTypeLike, key_index: int, value_dtype: DTypeLike,
        value_index: int, vocab_size: int | None = None, delimiter: str = "\t", name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:  # fmt: skip
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)
        self._fields = [(key_index, self.key_dtype), (value_index, self.value_dtype)]
        for index, dtype in self._fields:
            if index < TextFileIndex.WHOLE_LINE or (index == TextFileIndex.LINE_NUMBER and dtype is not dtypes.int64):
                raise ValueError(f"The index {index} is no column, or can't give {dtype.name}: line numbers are int64.")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"`vocab_size` should be > 0, but got {vocab_size}.")
        self._filename = os.fsdecode(get_static_value(getattr(filename, "asset_path", filename)))
        self._size, self._delimiter, self._offset = vocab_size, delimiter.encode(), value_index_offset

    def _field(self, line: bytes, number: int, index: int, dtype: dtypes.DType) -> bytes | float:
        if index == TextFileIndex.LINE_NUMBER:
            return number + self._offset
        try:
            text = line if index == TextFileIndex.WHOLE_LINE else line.split(self._delimiter)[index]
            if dtype is dtypes.string:
                return text
            return int(text) + self._offset if dtype.is_integer else float(text)
        except (IndexError, ValueError):
            raise InvalidArgumentError(
                f"{self._filename}, line {number + 1}: column {index} is no {dtype.name}."
            ) from None

    def _pairs(self) -> Iterator[Entry]:
        try:
            with open(self._filename, "rb") as file:
                lines = [line.rstrip(b"\n").replace(b"\r", b"") for line in file][: self._size]
        except FileNotFoundError:
            raise NotFoundError(f"{self._filename}; No such file or directory") from None
        if len(lines) < (self._size or 0):
            raise InvalidArgumentError(
                f"Invalid vocab_size in {self._filename}: expected {self._size} but got {len(lines)}"
            )
        for number, line in enumerate(lines):
            if not line:
                raise InvalidArgumentError(f"{self._filename}, line {number + 1}: the line is empty.")
            key, value = (self._field(line, number, *field) for field in self._fields)
            yield key, value


def _found_spec(table: _Table, keys: Tensor, _default: Tensor) -> TensorSpec:
    return TensorSpec(keys.shape.concatenate(table._value_shape), table.value_dtype)


@op("LookupTableFindV2", result=_found_spec, stateful=True, inert=True, gradient=False, runs="on host")
def _find(table: Opaque, keys: Input, default_value: Input, name: str | None = None) -> Tensor:
    entries, wanted, sizes = table._contents(), keys._peek(), table._value_shape.sizes
    result = np.array(np.broadcast_to(default_value._peek(), (*wanted.shape, *sizes))).reshape(wanted.size, *sizes)
    found = list(map(entries.get, wanted.ravel().tolist()))
    if places := [place for place, value in enumerate(found) if value is not None]:
        result[places] = np.array([found[place] for place in places], result.dtype)
    return from_array(result.reshape((*wanted.shape, *sizes)), table.value_dtype)


@op("LookupTableSizeV2", result=lambda table: TensorSpec((), dtypes.int64), stateful=True, inert=True, runs="on host")
def _size(table: Opaque, name: str | None = None) -> Tensor:
    return from_array(len(table._contents()), dtypes.int64)


def _exported_specs(table: _Table) -> list[TensorSpec]:
    values = TensorSpec(TensorShape([None]) + table._value_shape, table.value_dtype)
    return [TensorSpec([None], table.key_dtype), values]


@op("LookupTableExportV2", result=_exported_specs, stateful=True, runs="on host")
def _export(table: Opaque, name: str | None = None) -> list[Tensor]:
    keys, values = table._arrays()
    return [from_array(keys, table.key_dtype), from_array(values, table.value_dtype)]


def _pairs_of(table: _Table, keys: Input, values: Input) -> Iterable[Entry]:
    if values.shape != keys.shape.concatenate(table._value_shape):
        raise InvalidArgumentError(f"Expected values of shape {keys.shape + table._value_shape}, not {values.shape}.")
    rows = values._peek().reshape(keys._peek().size, *table._value_shape.sizes)
    return zip(keys._peek().ravel().tolist(), rows.tolist(), strict=True)


@op("LookupTableImportV2", result=lambda *_: None, stateful=True, gradient=False, runs="on host")
def _import(table: Opaque, keys: Input, values: Input, name: str | None = None) -> None:
    context.session.state[table] = _fill({}, _pairs_of(table, keys, values))


@op("LookupTableInsertV2", result=lambda *_: None, stateful=True, gradient=False, runs="on host")
def _insert(table: Opaque, keys: Input, values: Input, name: str | None = None) -> None:
    table._contents().update(_pairs_of(table, keys, values))


@op("LookupTableRemoveV2", result=lambda *_: None, stateful=True, gradient=False, runs="on host")
def _remove(table: Opaque, keys: Input, name: str | None = None) -> None:
    for key in keys._peek().ravel().tolist():
        table._contents().pop(key, None)


class _Table:
    """`_entries` is None where each session has its own."""

    _entries: Entries | None
    _value_shape = TensorShape(())

    def __init__(self, key_dtype: DTypeLike, value_dtype: DTypeLike, default_value: TensorLike, name: str) -> None:
        self.key_dtype, self.value_dtype, self.name = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype), name
        with entered(None):
            self._default = convert_to_tensor(get_static_value(default_value), self.value_dtype)

    def _contents(self) -> Entries:
        entries = context.session.state.get(self) if self._entries is None else self._entries
        if entries is None:
            raise FailedPreconditionError("Table not initialized. Run tf.tables_initializer() first.")
        return entries

    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        entries = self._contents()
        values = np.array(list(entries.values()), self.value_dtype.numpy)
        return np.array(list(entries), self.key_dtype.numpy), values.reshape(len(entries), *self._value_shape.sizes)

    def _keys(self, keys: TensorLike) -> Tensor:
        tensor = convert_to_tensor(keys, dtype_hint=self.key_dtype)
        if tensor.dtype is not self.key_dtype:
            raise TypeError(f"Dtype of argument `keys` must be {self.key_dtype}, received: {tensor.dtype}")
        return tensor

    def lookup(self, keys: TensorLike, name: str | None = None) -> Any:
        return _on_values(lambda flat: _find(self, self._keys(flat), self._default, name), keys)

    def __getitem__(self, keys: TensorLike) -> Any:
        return self.lookup(keys)

    def size(self, name: str | None = None) -> Tensor:
        return _size(self, name)

    def export(self, name: str | None = None) -> tuple[Tensor, ...]:
        return tuple(_export(self, name))


def _on_values(function: Callable[[TensorLike], Tensor], keys: Any) -> Any:
    return keys.with_values(_on_values(function, keys.values)) if hasattr(keys, "with_values") else function(keys)


class StaticHashTable(_Table):
    """A table that never changes, and gives `default_value` for a key that it lacks."""

    @hints("experimental_is_anonymous")
    def __init__(
        self, initializer: TableInitializer, default_value: TensorLike, name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(initializer.key_dtype, initializer.value_dtype, default_value, name or "hash_table")
        pairs, self.default_value = initializer._pairs(), self._default
        self._entries = None if pairs is None else _fill({}, pairs)
        if executing_eagerly_outside_functions():
            if pairs is None:
                raise ValueError("A table that is made inside a function needs constant contents.")
            self.initializer = None
        else:
            late = initializer if pairs is None and isinstance(initializer, KeyValueTensorInitializer) else None
            self.initializer = no_op() if late is None else _import(self, late._keys, late._values)
            get_default_graph().add_to_collection("table_initializer", self.initializer)

    @property
    def init(self) -> Operation | None:
        return self.initializer

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older pickles hold the default as a Python value."""
        vars(self).update(state, _default=convert_to_tensor(state["_default"], state["value_dtype"]))


class StaticVocabularyTable:
    """A table of ids, which hashes each key that it lacks to one of `num_oov_buckets` further ids."""

    @hints("experimental_is_anonymous")
    def __init__(
        self, initializer: TableInitializer | None, num_oov_buckets: int, lookup_key_dtype: DTypeLike | None = None,
        name: str | None = None, experimental_is_anonymous: bool = False,
    ) -> None:  # fmt: skip
        if num_oov_buckets <= 0:
            raise ValueError("`num_oov_buckets` must be > 0; use StaticHashTable.")
        if initializer is not None and initializer.value_dtype is not dtypes.int64:
            raise TypeError(f"The value dtype must be int64, not {initializer.value_dtype.name}.")
        self._table = None if initializer is None else StaticHashTable(initializer, -1)
        self._buckets, self.name, self.value_dtype = num_oov_buckets, name or "hash_bucket", dtypes.int64
        self.key_dtype = dtypes.as_dtype(lookup_key_dtype or getattr(initializer, "key_dtype", dtypes.string))
        self.initializer = self._table and self._table.initializer

    def _ids(self, keys: TensorLike) -> Tensor:
        keys = convert_to_tensor(keys, self.key_dtype)
        buckets = strings.to_hash_bucket_fast(strings.as_string(keys), self._buckets)
        if self._table is None:
            return buckets
        ids = self._table.lookup(arrays.cast(keys, self._table.key_dtype))
        return indexing.where(logic.not_equal(ids, -1), ids, buckets + self._table.size())

    def lookup(self, keys: TensorLike, name: str | None = None) -> Any:
        return _on_values(self._ids, keys)

    __getitem__ = lookup

    def size(self, name: str | None = None) -> Tensor:
        return (self._table.size() if self._table else arrays.zeros([], dtypes.int64)) + self._buckets


class MutableHashTable(_Table):
    """A table that can be changed. Its values have the shape of `default_value`, and checkpoints hold its contents."""

    @hints("experimental_is_anonymous")
    def __init__(
        self, key_dtype: DTypeLike, value_dtype: DTypeLike, default_value: TensorLike, name: str = "MutableHashTable",
        checkpoint: bool = True, experimental_is_anonymous: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(key_dtype, value_dtype, default_value, name)
        self._value_shape, self._is_saved = self._default.shape, checkpoint
        self._entries = {} if executing_eagerly_outside_functions() else None
        self._name = name if self._entries is not None else get_default_graph().unique_name(name)  # for a Saver
        if checkpoint and self._entries is None:
            get_default_graph().add_to_collection("saveable_objects", self)

    def _contents(self) -> Entries:
        return context.session.state.setdefault(self, {}) if self._entries is None else self._entries

    def lookup(  # type: ignore[override]
        self, keys: TensorLike, dynamic_default_values: TensorLike | None = None, name: str | None = None
    ) -> Tensor:
        default = self._default if dynamic_default_values is None else dynamic_default_values
        return _find(self, self._keys(keys), convert_to_tensor(default, self.value_dtype), name)

    def insert(self, keys: TensorLike, values: TensorLike, name: str | None = None) -> Operation | None:
        return _insert(self, self._keys(keys), convert_to_tensor(values, self.value_dtype), name)

    def remove(self, keys: TensorLike, name: str | None = None) -> Operation | None:
        return _remove(self, self._keys(keys), name)

    def _checkpoint_arrays(self) -> dict[str, np.ndarray]:
        return dict(zip(("table-keys", "table-values"), self._arrays(), strict=True)) if self._is_saved else {}

    def _restore_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        self._contents().clear()
        self._contents().update(zip(arrays["table-keys"].tolist(), arrays["table-values"].tolist(), strict=True))


class DenseHashTable(MutableHashTable):
    """A MutableHashTable in which two keys, `empty_key` and `deleted_key`, may not be used."""

    @hints("initial_num_buckets", "experimental_is_anonymous")
    def __init__(
        self, key_dtype: DTypeLike, value_dtype: DTypeLike, default_value: TensorLike, empty_key: TensorLike,
        deleted_key: TensorLike, initial_num_buckets: int | None = None, name: str = "MutableDenseHashTable",
        checkpoint: bool = True, experimental_is_anonymous: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(key_dtype, value_dtype, default_value, name, checkpoint)
        with entered(None):
            reserved = convert_to_tensor([get_static_value(empty_key), get_static_value(deleted_key)], key_dtype)
        if reserved.shape.rank != 1:
            raise UnsupportedError("pangrad's tables take only scalars as keys.")
        self._reserved = reserved.numpy().tolist()

    def _restore_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        """TensorFlow stores every bucket, the unused ones under the reserved keys."""
        keys = arrays["table-keys"].ravel()
        used = np.array([key not in self._reserved for key in keys.tolist()], bool)
        values = arrays["table-values"].reshape(len(keys), *self._value_shape.sizes)
        super()._restore_arrays({"table-keys": keys[used], "table-values": values[used]})

    insert_or_assign, erase = MutableHashTable.insert, MutableHashTable.remove


paths(__name__, {"experimental": {"DenseHashTable": DenseHashTable, "MutableHashTable": MutableHashTable}})
