"""Lookup tables, and the layers and feature columns that number their inputs.

A table is written with its contents beside each use, and is filled by the first. So it needs no initializer, and works
in a frozen graph too.
"""

from __future__ import annotations

import functools
import hashlib
import re
import string
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import lookup
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Step, Unwritable, Wire
from pangrad.dialects.tensorflow._graphdef.ops.arrays import static
from pangrad.dialects.tensorflow._graphdef.ops.sparse import CROSS_KEY, row_places
from pangrad.dialects.tensorflow._graphdef.table import read_only, reads, writes

_EMPTY = -1  # the id of no category
_PUNCTUATION = f"[{re.escape(string.punctuation)}]"


class _StoredTable(lookup._Table):
    """It gets its `pairs` from the node that initializes it, and takes them in when it is first used."""

    _entries: dict[Any, Any] | None = None
    pairs: Callable[[], Iterable[tuple[Any, Any]]] | None = None

    def _contents(self) -> dict[Any, Any]:
        if self._entries is None:
            if self.pairs is None:
                raise tf.errors.FailedPreconditionError(f"The table {self.name} is not initialized.")
            self._entries = lookup._fill({}, self.pairs())
        return self._entries


def _blank(dtype: DType) -> bytes | np.ndarray:
    return b"" if dtype is tf.string else np.zeros((), dtype.numpy)


@reads("HashTableV2", "HashTable")
def _table(*, key_dtype: DType, value_dtype: DType, shared: Callable[[Any], Any]) -> _StoredTable:
    return shared(_StoredTable(key_dtype, value_dtype, _blank(value_dtype), "hash_table"))


@reads("MutableHashTableV2")
def _mutable_table(*, key_dtype: DType, value_dtype: DType, shared: Callable[[Any], Any]) -> lookup.MutableHashTable:
    return shared(lookup.MutableHashTable(key_dtype, value_dtype, _blank(value_dtype)))


@op("InitializeTableV2", result=lambda *_: None, stateful=True, gradient=False, runs="on host")
def _initialize(table: Opaque, keys: Input, values: Input) -> None:
    table.pairs = functools.partial(lookup._pairs_of, table, keys, values)


@reads("LookupTableImportV2", "InitializeTableV2", "InitializeTable")
def _import(table: Any, keys: Tensor, values: Tensor) -> None:
    if not isinstance(table, _StoredTable):
        return table.insert(keys, values)
    if table.pairs is not None:
        return None
    arrays = [tf.get_static_value(x) for x in (keys, values)]
    if any(x is None for x in arrays):
        return _initialize(table, keys, values)
    table.pairs = lambda: zip(*(np.ravel(x).tolist() for x in arrays), strict=True)
    return None


@reads("InitializeTableFromTextFileV2", "InitializeTableFromTextFile")
def _import_file(
    table: Any, path: Tensor, *, key_index: int, value_index: int, vocab_size: int = -1, delimiter: str = "\t",
    offset: int = 0,
) -> None:  # fmt: skip
    fields = table.key_dtype, key_index, table.value_dtype, value_index, None if vocab_size < 0 else vocab_size
    table.pairs = lookup.TextFileInitializer(static(path), *fields, delimiter, value_index_offset=offset)._pairs


read_only(
    {
        **dict.fromkeys(
            ["LookupTableFindV2", "LookupTableFind"], lambda table, keys, default: lookup._find(table, keys, default)
        ),
        **dict.fromkeys(["LookupTableSizeV2", "LookupTableSize"], lambda table: table.size()),
        "LookupTableExportV2": lambda table: table.export(),
        "LookupTableInsertV2": lambda table, keys, values: table.insert(keys, values),
        "LookupTableRemoveV2": lambda table, keys: table.remove(keys),
    }
)


def _found(out: Builder, entries: Mapping[Any, Any], keys: Wire, default: Any, dtype: DType) -> Wire:
    if not entries:
        return out.op("BroadcastTo", out.tensor(default, dtype), out.shape(keys))
    columns = [np.array(list(each), kind.numpy) for each, kind in ((entries, keys.dtype), (entries.values(), dtype))]
    name = hashlib.sha256(repr([keys.dtype, dtype, *(x.tolist() for x in columns)]).encode()).hexdigest()[:32]
    table = out.op("HashTableV2", shared_name=f"table_{name}", key_dtype=keys.dtype, value_dtype=dtype)
    filled: Step = out.step(
        "LookupTableImportV2", table, out.tensor(columns[0], keys.dtype), out.tensor(columns[1], dtype)
    )
    with out.after(filled):
        return out.op("LookupTableFindV2", table, keys, out.tensor(default, dtype))


def _contents(table: lookup._Table) -> dict[Any, Any]:
    """Those that a mutable table has now."""
    if table._value_shape.rank or (table._entries is None and getattr(table, "pairs", None) is None):
        raise Unwritable("its table holds vectors, or gets its contents from a session.")
    return dict(table._contents())


writes("LookupTableFindV2")(
    lambda out, table, keys, default: _found(out, _contents(table), keys, default, table.value_dtype)
)
writes("LookupTableSizeV2")(lambda out, table: out.tensor(len(_contents(table)), tf.int64))


def _hashed(out: Builder, x: Wire, buckets: int) -> Wire:
    return out.op("StringToHashBucketFast", x if x.dtype is tf.string else out.op("AsString", x), num_buckets=buckets)


def _checked(out: Builder, x: Wire, holds: Wire, message: str) -> Wire:
    with out.after(out.step("Assert", out.op("All", out.op("Reshape", holds, [-1]), 0), [message])):
        return out.op("Identity", x)


def _column_ids(out: Builder, column: Any, values: Wire, counted: Wire) -> Wire:
    if hasattr(column, "hash_bucket_size"):
        return _hashed(out, values, column.hash_bucket_size)
    values = values if values.dtype is tf.string else out.cast(values, tf.int64)
    if hasattr(column, "vocabulary_list"):
        ids, others = _found(out, column._places, values, column.default_value, tf.int64), column.num_oov_buckets
        return out.where(ids < 0, _hashed(out, values, others) + len(column._places), ids) if others else ids
    inside = (values >= 0) & (values < column.num_buckets)
    if column.default_value is not None:
        return out.where(inside, values, column.default_value)
    holds = out.op("LogicalOr", inside, out.op("LogicalNot", counted))
    return _checked(out, values, holds, f"The feature {column.key} is not in [0, {column.num_buckets}).")


@writes("LookupTableFind")
def _write_column(out: Builder, values: Wire, id_of: Any, listed: Wire | None) -> Wire:
    counted = listed or out.op("NotEqual", values, b"" if values.dtype is tf.string else _EMPTY)
    ids = _column_ids(out, id_of.__self__, values, counted) if hasattr(id_of, "__self__") else id_of(None)
    return out.where(counted, out.tensor(ids, tf.int64), _EMPTY)


@writes("SparseCross")
def _write_cross(out: Builder, parts: list[Wire], count: int, id_of: Any, present: list[Wire]) -> Wire:
    column, places = id_of.__self__, [out.op("Where", each) for each in present]
    parts = [x if x.dtype is tf.string else out.cast(x, tf.int64) for x in parts]
    values = [out.op("GatherNd", x, where) for x, where in zip(parts, places, strict=False)]
    sizes = [out.op("Shape", x, out_type=tf.int64) for x in parts[:count]]
    hashing = {"num_buckets": column.hash_bucket_size, "hash_key": column.hash_key or CROSS_KEY}
    types = {"out_type": tf.int64, "internal_type": tf.int64}
    where, ids, shape = out.op(
        "SparseCross", places, values, sizes, parts[count:], hashed_output=True, **hashing, **types
    )
    return out.op("ScatterNd", where, ids - _EMPTY, out.op("Maximum", shape, [0, 1])) + _EMPTY


@writes("CheckCategories")
def _write_check(out: Builder, layer: Any, x: Wire) -> Wire:
    return _checked(out, x, (x >= 0) & (x < layer.num_tokens), f"{layer.name} takes values below {layer.num_tokens}.")


@writes("Lookup")
def _write_layer(out: Builder, layer: Any, x: Wire) -> Wire:
    if not layer._has_vocabulary:
        raise Unwritable("its layer has no vocabulary yet.")
    terms = [each.encode(layer.encoding, "surrogateescape") if isinstance(each, str) else each for each in layer._terms]
    x = x if x.dtype is tf.string else out.cast(x, tf.int64)
    if hasattr(layer, "standardize"):
        return _vectorized(out, layer, terms, x)
    if layer.invert:
        return _found(out, dict(enumerate(terms)), x, layer.oov_token, tf.as_dtype(layer._term_dtype))
    first, unknown = layer._first_unknown, -2
    entries = {term: place for place, term in enumerate(terms) if place >= len(layer._special)}
    if (mask := layer.mask_token) is not None:
        entries[mask.encode(layer.encoding) if isinstance(mask, str) else mask] = first - 1
    ids = _found(out, entries, x, unknown, tf.int64)
    is_known = out.op("NotEqual", ids, unknown)
    if not layer.num_oov_indices:
        return _checked(out, ids, is_known, f"A term is not in the vocabulary of {layer.name}.")
    if layer.num_oov_indices == 1:
        return out.where(is_known, ids, first)
    x = out.op("StringToHashBucketFast", x, num_buckets=layer.num_oov_indices) if x.dtype is tf.string else x
    return out.where(is_known, ids, x % layer.num_oov_indices + first)


def _tokens(out: Builder, layer: Any, texts: Wire) -> tuple[Wire, Wire]:
    """The words or n-grams of all the texts, and the row and column of each."""
    count = out.op("Size", texts, out_type=tf.int64)
    if layer.split == "character":
        splits, codes, _ = out.op("UnicodeDecodeWithOffsets", texts, input_encoding="UTF-8", Tsplits=tf.int64)
        each = out.op("Range", 0, out.op("Size", codes, out_type=tf.int64) + 1, 1)
        words = out.op("UnicodeEncode", codes, each, output_encoding="UTF-8")
    elif layer.split:
        places, words, _ = out.op("StringSplitV2", texts, "")
        rows = out.subscript(places, ..., 0)
        lengths = out.op("UnsortedSegmentSum", out.op("OnesLike", rows), rows, count)
        splits = out.op("ConcatV2", [[0], out.op("Cumsum", lengths, 0)], 0)
    else:
        words, splits = texts, out.op("Range", 0, count + 1, 1)
    if layer.ngrams:
        widths = list(range(1, layer.ngrams + 1)) if isinstance(layer.ngrams, int) else list(layer.ngrams)
        padding = {"left_pad": "", "right_pad": "", "pad_width": 0, "preserve_short_sequences": False}
        words, splits = out.op("StringNGrams", words, splits, separator=" ", ngram_widths=widths, **padding)
    return words, row_places(out, splits)


def _vectorized(out: Builder, layer: Any, terms: list[bytes], x: Wire) -> Wire:
    steps, width = layer.standardize if isinstance(layer.standardize, str) else "", layer._width()
    x = out.op("StringLower", x).like(x) if "lower" in steps else x
    x = out.op("RegexReplace", x, _PUNCTUATION, "").like(x) if "strip_punctuation" in steps else x
    entries = {term: place for place, term in enumerate(terms)} | {b"": 0 if layer.output_mode == "int" else _EMPTY}
    outer = out.subscript(out.shape(x), slice(-1) if layer._takes_tokens() else slice(1))
    if layer._takes_tokens():
        if not width:
            return _found(out, entries, x, len(layer._special) - 1, tf.int64)
        rows = out.op("Reshape", x, [-1, out.size(x, -1)])
        words, places = out.op("Reshape", x, [-1]), out.op("Where", out.op("Fill", out.shape(rows), True))
    else:
        words, places = _tokens(out, layer, out.op("Reshape", x, [-1]))
    ids, count = _found(out, entries, words, len(layer._special) - 1, tf.int64), out.op("Prod", outer, 0)
    rows, columns = out.op("Unpack", places, num=2, axis=1)
    if layer.output_mode == "int":
        width = width or out.op("Maximum", out.op("Max", columns, 0) + 1, 0)
        values, kept = ids, columns < width
    else:
        values, kept, columns = out.op("OnesLike", out.cast(ids, tf.float32)), ids >= 0, ids
    cells = out.where(kept, rows * width + columns, _EMPTY)
    width = out.tensor(width, tf.int32)
    flat = out.op("UnsortedSegmentSum", values, cells, count * width)
    flat = flat if layer.output_mode in ("int", "count", "tf_idf") else out.op("Sign", flat)
    return out.op("Reshape", flat, out.op("ConcatV2", [outer, [width]], 0))
