"""MindSpore's MindRecord files.

A file is a JSON header and then pages of one size. A row's numbers and text lie in a *raw* page, and its arrays and
bytes in a *blob* page; the rows of one blob page are a *group*. MindSpore finds rows through an SQLite index beside
the file. That is written here too, but never read: the header says as much.
"""

from __future__ import annotations

import json
import math
import numbers
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgpack
import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats.atomic import atomic_path, atomic_write
from pangrad.formats.files import blaming, require, size_of

__all__ = ["Layout", "Schema", "Shard", "ShardWriter", "open_shards"]

Scalar = int | float | str
Value = Scalar | bytes | np.ndarray
Columns = Mapping[str, Mapping[str, Any]]  # each a "type", and for an array a "shape"

_VERSION = "3.0"
_NUMBER_TYPES = ("int32", "int64", "float32", "float64")
_SQL_TYPES = {"int32": "INTEGER", "int64": "INTEGER", "float32": "REAL", "float64": "REAL", "string": "TEXT"}
_PLACES = (
    "ROW_ID", "PAGE_ID_RAW", "PAGE_OFFSET_RAW", "PAGE_OFFSET_RAW_END", "ROW_GROUP_ID", "PAGE_ID_BLOB",
    "PAGE_OFFSET_BLOB", "PAGE_OFFSET_BLOB_END",
)  # fmt: skip
_SHIFTS = np.array([6, 4, 2, 0], np.uint8)  # of the four 2-bit widths in a byte


class Schema:
    """The columns of the rows, and how a row becomes its raw part and its blob."""

    def __init__(self, columns: Columns, description: str = "") -> None:
        if not columns:
            raise ValueError("A schema needs at least one column.")
        for name, column in columns.items():
            if not (isinstance(name, str) and name.isascii() and name.replace("_", "a").isalnum()):
                raise ValueError(f"A column's name has letters, digits and underscores only, unlike {name!r}.")
            kinds = _NUMBER_TYPES if "shape" in column else (*_NUMBER_TYPES, "string", "bytes")
            if column.get("type") not in kinds or column.keys() - {"type", "shape"}:
                raise ValueError(f"The column {name!r} needs a type among {kinds}, but is {column}.")
        self.columns, self.description = {name: dict(columns[name]) for name in sorted(columns)}, description
        self.blobs = [name for name, column in self.columns.items() if "shape" in column or column["type"] == "bytes"]
        self.scalars = [name for name in self.columns if name not in self.blobs]

    def encode(self, row: Mapping[str, object]) -> tuple[dict[str, Scalar], bytes]:
        if missing := self.columns.keys() - row.keys():
            raise ValueError(f"A row has no value for the columns {sorted(missing)}.")
        parts = [self._blob(name, row[name]) for name in self.blobs]
        blob = parts[0] if len(parts) == 1 else b"".join(len(part).to_bytes(8, "big") + part for part in parts)
        # MindSpore wants something in both parts.
        return {name: self._scalar(name, row[name]) for name in self.scalars} or {"id": 0}, blob if parts else bytes(4)

    def _misfit(self, name: str, value: object) -> ValueError:
        found = f"{value.dtype} of shape {value.shape}" if isinstance(value, np.ndarray) else f"{value!r:.60}"
        return ValueError(f"The column {name!r} is {self.columns[name]}, which can't hold {found}.")

    def _scalar(self, name: str, value: Any) -> Scalar:
        kind = self.columns[name]["type"]
        value = value[()] if isinstance(value, np.ndarray) else value
        if kind == "string" and isinstance(value, str):
            return str(value)
        if kind.startswith("float") and isinstance(value, numbers.Real):
            return float(value)
        whole = kind.startswith("int") and isinstance(value, numbers.Integral)
        if whole and np.iinfo(kind).min <= value <= np.iinfo(kind).max:
            return int(value)
        raise self._misfit(name, value)

    def _blob(self, name: str, value: Any) -> bytes:
        kind = self.columns[name]["type"]
        if kind == "bytes":
            if not isinstance(value, bytes | bytearray | np.ndarray):
                raise self._misfit(name, value)
            return value.tobytes() if isinstance(value, np.ndarray) else bytes(value)
        given = np.asarray(value)
        try:
            array = given.astype(kind, casting="same_kind").reshape(self.columns[name]["shape"]).ravel()
        except (TypeError, ValueError):
            raise self._misfit(name, given) from None
        if kind.startswith("int") and (array != given.ravel()).any():
            raise self._misfit(name, given)
        return _narrowed(array) if kind.startswith("int") else array.tobytes()

    def decode(self, raw: bytes, blob: bytes) -> dict[str, Value]:
        scalars = msgpack.unpackb(raw)
        row: dict[str, Value] = {name: self._scalar(name, scalars[name]) for name in self.scalars}
        end = 0
        for name in self.blobs:
            part, kind = blob, self.columns[name]["type"]
            if len(self.blobs) > 1:
                start, end = end + 8, end + 8 + int.from_bytes(blob[end : end + 8], "big")
                if end > len(blob):
                    raise EOFError
                part = blob[start:end]
            if kind == "bytes":
                row[name] = part
            else:
                array = _widened(part) if kind.startswith("int") else np.frombuffer(part, kind)
                row[name] = array.astype(kind).reshape(self.columns[name]["shape"])
        return row


def _narrowed(values: np.ndarray) -> bytes:
    """A count, two bits for the width of each integer, and then each in as few of 1, 2, 4 or 8 bytes as hold it."""
    values = values.astype("<i8")
    codes = np.searchsorted([1 << 7, 1 << 15, 1 << 31], np.where(values < 0, ~values, values), "right")
    widths = np.bitwise_or.reduce(np.pad(codes, (0, -len(codes) % 4)).reshape(-1, 4) << _SHIFTS, axis=1)
    kept = values.view(np.uint8).reshape(-1, 8)[np.arange(8) < (1 << codes)[:, None]]
    return len(values).to_bytes(4, "big") + widths.astype(np.uint8).tobytes() + kept.tobytes()


def _widened(content: bytes) -> np.ndarray:
    count = int.from_bytes(content[:4], "big")
    codes = np.frombuffer(content, np.uint8, math.ceil(count / 4), 4)
    widths = 1 << (codes[:, None] >> _SHIFTS & 3).ravel()[:count].astype(np.int64)
    kept = np.frombuffer(content, np.uint8, offset=4 + len(codes))
    if len(kept) != widths.sum():
        raise ValueError("the integers of an array don't fill its bytes")
    padded = np.zeros((count, 8), np.uint8)
    padded[np.arange(8) < widths[:, None]] = kept
    spare = 64 - 8 * widths
    return padded.view("<i8").ravel() << spare >> spare  # which spreads the sign


class Layout(NamedTuple):
    """What all the shards of a set share."""

    schema: Schema
    indexed: Sequence[str]
    names: Sequence[str]  # of the shards' files
    header_size: int = 1 << 24
    page_size: int = 1 << 25


class Shard:
    """One file. It is opened for each row, so that any number of shards, threads and processes can read."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        with self.path.open("rb") as file, blaming(str(path)):
            self._size = size_of(file)
            header = json.loads(self._span(file, 0, self._size))
            if header["version"] != _VERSION:
                raise UnsupportedError(f"{path} is a MindRecord of version {header['version']!r}, not {_VERSION}.")
            (schema,) = header["schema"]
            self.layout = Layout(
                Schema(schema["schema"], schema["desc"]),
                [require(field["index_field"], str) for field in header["index_fields"] or ()],
                [os.path.basename(name) for name in header["shard_addresses"]],
                require(header["header_size"], int),
                require(header["page_size"], int),
            )
            self.layout.schema.blobs = [name for name in schema["blob_fields"] if self.layout.schema.columns[name]]
            if len(self.layout.schema.blobs) + len(self.layout.schema.scalars) != len(schema["schema"]):
                raise ValueError("its list of blobs doesn't match its schema")
            self._places = np.fromiter(self._rows(file, header["page"] or ()), np.dtype((np.int64, 2)))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> dict[str, Value]:
        raw, blob = self._places[index].tolist()
        with self.path.open("rb") as file, blaming(f"{self.path}, row {index},"):
            return self.layout.schema.decode(self._span(file, raw, self._size), self._span(file, blob, self._size))

    @staticmethod
    def _end_of(file: IO[bytes], start: int, limit: int) -> int:
        """Each piece begins with its length."""
        file.seek(start)
        if (end := start + 8 + int.from_bytes(file.read(8), "little")) > limit:
            raise EOFError
        return end

    def _span(self, file: IO[bytes], start: int, limit: int) -> bytes:
        size = self._end_of(file, start, limit) - start - 8
        if len(content := file.read(size)) < size:
            raise EOFError
        return content

    def _rows(self, file: IO[bytes], pages: Sequence[Mapping[str, Any]]) -> Iterator[tuple[int, int]]:
        """Where each row's raw part and blob begin."""

        def bounds(page: Mapping[str, Any], offset: int = 0) -> tuple[int, int]:
            start = self.layout.header_size + page["page_id"] * self.layout.page_size
            if start + page["page_size"] > self._size:
                raise EOFError
            return start + offset, start + page["page_size"]

        raw_pages = (page for page in pages if page["page_type"] == "RAW_DATA")
        groups = {group["id"]: bounds(page, group["offset"]) for page in raw_pages for group in page["row_group_ids"]}
        blob_pages, count = (page for page in pages if page["page_type"] != "RAW_DATA"), 0
        for page in sorted(blob_pages, key=lambda page: page["page_type_id"]):
            (raw, raw_limit), (blob, blob_limit) = groups.pop(page["page_type_id"]), bounds(page)
            for _ in range(count, page["end_row_id"]):
                yield raw, blob
                raw, blob = self._end_of(file, raw, raw_limit), self._end_of(file, blob, blob_limit)
            count = page["end_row_id"]
            if blob != blob_limit or count > self._size:
                raise ValueError(f"the rows of page {page['page_id']} don't fill it")


def open_shards(files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> list[Shard]:
    """Just the listed files; or, given one file, all the shards of its set, which lie beside it."""
    if isinstance(files, str | os.PathLike):
        first = Shard(files)
        if first.path.name not in first.layout.names:
            if len(first.layout.names) == 1:
                return [first]
            raise DataError(f"{files} was renamed: its set is {first.layout.names}. List the files to read.")
        shards = [
            first if name == first.path.name else Shard(first.path.with_name(name)) for name in first.layout.names
        ]
    else:
        shards = list(map(Shard, files))
    if not shards:
        raise ValueError("The list of MindRecord files is empty.")
    for shard in shards:
        if shard.layout.schema.columns != shards[0].layout.schema.columns:
            raise DataError(f"{shard.path} has another schema than {shards[0].path}.")
    return shards


class ShardWriter:
    """Writes drafts of one file and its index, which take their places when `drafts` is closed after `finish`."""

    def __init__(self, path: Path, layout: Layout, drafts: ExitStack) -> None:
        self._path, self._layout = path, layout
        self._index_path = drafts.enter_context(atomic_path(f"{path}.db"))
        self._file = drafts.enter_context(atomic_write(path))
        self._pages: list[dict[str, Any]] = []
        self._last: dict[str, dict[str, Any]] = {}  # the open page of each type
        self._group: list[tuple[bytes, int, int, list[Scalar]]] = []  # raw part, bounds of the blob, indexed values
        self._group_size = 0
        self._entries: list[tuple[Scalar, ...]] = []

    def add(self, scalars: Mapping[str, Scalar], blob: bytes) -> None:
        raw, blob = _with_length(msgpack.packb(scalars)), _with_length(blob)
        if (size := max(len(raw), len(blob))) > (room := self._layout.page_size):
            raise ValueError(f"A row of {size} bytes doesn't fit in a page of {room}. Set a larger page size.")
        if self._group and max(self._last["BLOB_DATA"]["page_size"] + len(blob), self._group_size + len(raw)) > room:
            self._end_group()
        page = self._last["BLOB_DATA"] if self._group else self._new_page("BLOB_DATA")
        self._group.append((raw, *self._append(page, blob), [scalars[name] for name in self._layout.indexed]))
        self._group_size += len(raw)

    def _new_page(self, kind: str) -> dict[str, Any]:
        number = self._last[kind]["page_type_id"] + 1 if kind in self._last else 0
        page = {"page_id": len(self._pages), "page_type": kind, "page_type_id": number, "page_size": 0}
        page |= {"shard_id": self._layout.names.index(self._path.name), "start_row_id": 0, "end_row_id": 0}
        self._last[kind] = page | {"row_group_ids": []}
        self._pages.append(self._last[kind])
        return self._last[kind]

    def _append(self, page: dict[str, Any], content: bytes) -> tuple[int, int]:
        start = page["page_size"]
        self._file.seek(self._layout.header_size + page["page_id"] * self._layout.page_size + start)
        page["page_size"] += self._file.write(content)
        return start, page["page_size"]

    def _end_group(self) -> None:
        blobs, page, first = self._last["BLOB_DATA"], self._last.get("RAW_DATA"), len(self._entries)
        if page is None or page["page_size"] + self._group_size > self._layout.page_size:
            page = self._new_page("RAW_DATA")
        group = blobs["page_type_id"]
        page["row_group_ids"].append({"id": group, "offset": page["page_size"]})
        for row, (raw, start, end, values) in enumerate(self._group, first):
            places = row, page["page_id"], *self._append(page, raw), group, blobs["page_id"], start, end
            self._entries.append((*places, *(part for value in values for part in (0, value))))
        blobs.update(start_row_id=first, end_row_id=len(self._entries), row_group_ids=[{"id": 0, "offset": 0}])
        self._group, self._group_size = [], 0

    def finish(self) -> None:
        if self._group:
            self._end_group()
        schema, indexed, names, header_size, page_size = self._layout
        header = {
            "header_size": header_size,
            "page_size": page_size,
            "compression_size": 0,
            "index_fields": [{"index_field": name, "schema_id": 0} for name in indexed] or None,
            "page": self._pages,
            "schema": [{"blob_fields": schema.blobs, "desc": schema.description, "schema": schema.columns}],
            "shard_addresses": names,
            "shard_id": names.index(self._path.name),
            "statistics": None,
            "version": _VERSION,
        }
        if len(content := _with_length(json.dumps(header).encode())) > header_size:
            raise ValueError(f"The header of {self._path} takes {len(content)} bytes. Set a larger header size.")
        self._file.seek(0)
        self._file.write(content)
        self._write_index()

    def _write_index(self) -> None:
        columns, keys = [f"{name} INT NOT NULL" for name in _PLACES], ["ROW_ID"]
        for number, name in enumerate(self._layout.indexed):
            columns += [f"INC_{number} INT", f'"{name}_0" {_SQL_TYPES[self._layout.schema.columns[name]["type"]]}']
            keys.append(f"INC_{number}")
        with closing(sqlite3.connect(self._index_path)) as index, index:
            index.execute("PRAGMA journal_mode = OFF")  # a draft needs none
            index.execute(f"CREATE TABLE INDEXES({', '.join(columns)}, PRIMARY KEY({', '.join(keys)}))")
            index.executemany(f"INSERT INTO INDEXES VALUES({', '.join('?' * len(columns))})", self._entries)
            index.execute("CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL)")
            index.execute("INSERT INTO SHARD_NAME VALUES(?)", (self._path.name,))


def _with_length(content: bytes) -> bytes:
    return len(content).to_bytes(8, "little") + content
