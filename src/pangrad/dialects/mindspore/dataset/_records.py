"""Datasets of MindRecord and TFRecord files."""

from __future__ import annotations

import bisect
import gzip
import io
import itertools
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.data.pipeline import Pipeline
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._types import DTypeLike, Type
from pangrad.dialects.mindspore.dataset import config
from pangrad.dialects.mindspore.dataset._dataset import Dataset, Row
from pangrad.dialects.mindspore.dataset._files import Shuffle, matching_paths
from pangrad.dialects.mindspore.dataset._samplers import Sampler
from pangrad.dialects.mindspore.dataset._sources import MappableDataset
from pangrad.formats.files import blaming
from pangrad.formats.mindrecord import Value, open_shards
from pangrad.formats.records import read_records
from pangrad.formats.tensorflow.examples import decode_example

PathLike = str | os.PathLike[str]

_SHUFFLE_BUFFER = 10_000


def _cell(value: Value, kind: str) -> np.ndarray:
    if kind == "bytes":
        return np.array([value]) if isinstance(value, bytes) else np.asarray(value)
    return np.array(value, str if kind == "string" else kind)


class MindDataset(MappableDataset):
    """The rows of a MindRecord file and the other shards of its set, or of the listed files alone.

    They are shuffled by default. `num_padded` copies of `padded_sample` follow them, to even out `num_shards` parts.

        batches = MindDataset("train.mindrecord", ["image", "label"]).map(vision.Decode(), "image").batch(32)
    """

    @hints("num_parallel_workers", "cache")
    def __init__(
        self,
        dataset_files: PathLike | Sequence[PathLike],
        columns_list: Sequence[str] | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        sampler: Sampler | Iterable[int] | None = None,
        padded_sample: Mapping[str, Any] | None = None,
        num_padded: int | None = None,
        num_samples: int | None = None,
        cache: object = None,
    ) -> None:
        shards = open_shards(dataset_files)
        schema, starts = shards[0].layout.schema.columns, [0, *itertools.accumulate(map(len, shards))]
        columns = [choice("MindDataset", "column", name, list(schema)) for name in columns_list or schema]
        if (padded_sample is None) != (num_padded is None):
            raise ValueError("MindDataset takes padded_sample and num_padded together.")

        def stored(index: int) -> Mapping[str, Value]:
            number = bisect.bisect_right(starts, index) - 1
            return shards[number][index - starts[number]] if number < len(shards) else padded_sample or {}

        def read(index: int) -> Row:
            row = stored(index)
            return tuple(_cell(row[name], schema[name]["type"]) for name in columns)

        size = starts[-1] + (num_padded or 0)
        self._row_labels = _Labels(stored, size) if "label" in schema else None
        super().__init__(read, size, columns, num_samples, shuffle, sampler, num_shards, shard_id)


class _Labels:
    """A column that is read only if a sampler asks for it."""

    def __init__(self, stored: Any, size: int) -> None:
        self._stored, self._size = stored, size

    @cached_property
    def _values(self) -> list[Value]:
        return [self._stored(index)["label"] for index in range(self._size)]

    def __getitem__(self, index: int) -> Value:
        return self._values[index]


class Schema:
    """The type and shape of each column of a `TFRecordDataset`, from a JSON file or from `add_column`."""

    def __init__(self, schema_file: PathLike | None = None) -> None:
        self.schema_file, self.num_rows = schema_file, 0
        self.columns: dict[str, dict[str, Any]] = {}
        if schema_file is not None:
            content = Path(schema_file).read_bytes()
            with blaming(str(schema_file)):
                self.from_json(json.loads(content))

    def add_column(self, name: str, de_type: DTypeLike, shape: Sequence[int] | None = None) -> None:
        """One size of the shape may be -1. Without a shape, the column is a vector."""
        kind = str(de_type).lower() if isinstance(de_type, Type | str) else np.dtype(de_type).name
        np.dtype("str" if kind == "string" else kind)  # refuses an unknown name
        self.columns[name] = {"type": kind, "shape": [-1] if shape is None else list(shape)}

    def parse_columns(self, columns: Mapping[str, Mapping[str, Any]] | Sequence[Mapping[str, Any]]) -> None:
        """Add columns: a list, in which each has a "name", or a dictionary by name."""
        named = columns.items() if isinstance(columns, Mapping) else [(each["name"], each) for each in columns]
        for name, column in named:
            self.add_column(name, column["type"], column.get("shape", [] if column.get("rank") == 0 else None))

    def from_json(self, json_obj: Mapping[str, Any]) -> None:
        """Take the "columns" and "numRows" of a parsed schema file."""
        self.num_rows = int(json_obj.get("numRows", 0))
        self.parse_columns(json_obj["columns"])

    def to_json(self) -> str:
        """The text of a schema file."""
        columns = [{"name": name, "rank": len(column["shape"]), **column} for name, column in self.columns.items()]
        return json.dumps({"columns": columns} | ({"numRows": self.num_rows} if self.num_rows else {}), indent=2)


class TFRecordDataset(Dataset):
    """The Examples of TensorFlow's record files.

    Without a `schema`, each column is a vector of int64, of float32, or of the bytes of its strings. `num_shards`
    deals out the files, or with `shard_equal_rows` the rows. The rows are shuffled by default.
    """

    @hints("num_parallel_workers", "cache")
    def __init__(
        self,
        dataset_files: str | Sequence[str],
        schema: Schema | PathLike | None = None,
        columns_list: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        shard_equal_rows: bool = False,
        cache: object = None,
        compression_type: str | None = None,
    ) -> None:
        self._compression = choice("TFRecordDataset", "compression_type", compression_type or "", ("", "GZIP", "ZLIB"))
        paths, parts = matching_paths(dataset_files), num_shards or 1
        self._schema = schema if isinstance(schema, Schema) else Schema(schema)
        if not (columns := list(columns_list or self._schema.columns)):
            first = next(((path, record) for path in paths for record in self._records(path)), None)
            columns = sorted(decode_example(first[1], str(first[0]))) if first else []
        if not shard_equal_rows and len(paths) < parts:
            raise DataError(f"{len(paths)} files can't make {parts} shards. Pass shard_equal_rows=True.")
        paths = paths if shard_equal_rows else paths[shard_id or 0 :: parts]
        limit = num_samples or self._schema.num_rows

        def step(_: Pipeline, fixed: int | None) -> Pipeline:
            rows = Pipeline(lambda: ((path, record) for path in paths for record in self._records(path)))
            if shard_equal_rows and parts > 1:
                total = sum(1 for _ in rows)
                each = -(-total // parts)
                rows = rows.repeat(2).skip(each * (shard_id or 0)).take(each)
            rows = rows.take(limit) if limit else rows
            if shuffle:
                seed = config.stream_seed() if fixed is None else fixed
                rows = rows.shuffle(_SHUFFLE_BUFFER, seed, reshuffle=fixed is None)
            return rows.map(lambda found: self._parsed(*found))

        super().__init__(step, columns)

    def _records(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file, blaming(str(path)):
            source: Any = gzip.GzipFile(fileobj=file) if self._compression == "GZIP" else file
            if self._compression == "ZLIB":
                source = io.BytesIO(zlib.decompress(file.read()))
                source.name = str(path)
            yield from read_records(source)

    def _parsed(self, path: Path, record: bytes) -> Row:
        features = decode_example(record, str(path))
        row = []
        for name in self._columns:
            if (values := features.get(name)) is None:
                raise DataError(f"A record of {path} has no column {name!r}; it has {sorted(features)}.")
            column = self._schema.columns.get(name, {"type": None, "shape": [-1]})
            try:
                row.append(_typed(values, column["type"]).reshape(column["shape"]))
            except ValueError as error:
                raise DataError(f"The column {name!r} of {path} doesn't fit the schema {column}: {error}") from None
        return tuple(row)


def _typed(values: np.ndarray, kind: str | None) -> np.ndarray:
    if values.dtype != object:
        return values.astype(kind or values.dtype)
    if kind == "string":
        return np.array([text.decode() for text in values])
    width = max(map(len, values), default=0)  # MindSpore pads shorter strings with spaces
    return np.frombuffer(b"".join(text.ljust(width) for text in values), kind or np.uint8).copy()
