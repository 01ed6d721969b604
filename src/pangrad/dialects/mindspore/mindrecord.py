"""Writing and reading MindRecord files, row by row."""

from __future__ import annotations

import enum
import errno
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.formats.mindrecord import Columns, Layout, Schema, ShardWriter, Value, open_shards

__all__ = ["FAILED", "SUCCESS", "FileReader", "FileWriter", "MindPage"]

PathLike = str | os.PathLike[str]
Files = PathLike | Sequence[PathLike]
Row = dict[str, Value]

_MOST_SHARDS = 1000


class _Status(enum.Enum):
    SUCCESS, FAILED = 0, 1


SUCCESS, FAILED = _Status.SUCCESS, _Status.FAILED


class FileWriter:
    """Writes rows to a MindRecord file, or to `shard_num` numbered ones. Nothing is replaced before `commit`.

    writer = FileWriter("train.mindrecord", overwrite=True)
    writer.add_schema({"label": {"type": "int32"}, "tokens": {"type": "int32", "shape": [-1]}})
    writer.write_raw_data([{"label": 1, "tokens": np.array([4, 7], np.int32)}])
    writer.commit()
    """

    def __init__(self, file_name: PathLike, shard_num: int = 1, overwrite: bool = False) -> None:
        if not 1 <= shard_num <= _MOST_SHARDS:
            raise ValueError(f"shard_num must be from 1 to {_MOST_SHARDS}, not {shard_num}.")
        ends = [str(number).zfill(len(str(shard_num - 1))) for number in range(shard_num)] if shard_num > 1 else [""]
        self._paths = [Path(f"{os.fspath(file_name)}{end}").absolute() for end in ends]
        self._overwrite, self._committed, self._written = overwrite, False, 0
        self._schema: Schema | None = None
        self._indexed: Sequence[str] = ()
        self._sizes: dict[str, int] = {}
        self._drafts, self._shards = ExitStack(), list[ShardWriter]()

    @classmethod
    def open_for_append(cls, file_name: PathLike) -> FileWriter:
        """A writer that adds to a file, or to the set of which it is a shard."""
        shards, writer = open_shards(file_name), cls(file_name, overwrite=True)
        schema, indexed, _, header_size, page_size = shards[0].layout
        writer._paths, writer._schema, writer._indexed = [shard.path for shard in shards], schema, indexed
        writer._sizes = {"header_size": header_size, "page_size": page_size}
        for old, new in zip(shards, writer._opened(), strict=True):
            for place in range(len(old)):
                new.add(*schema.encode(old[place]))
        return writer

    def _before_rows(self, what: str) -> None:
        if self._shards:
            raise RuntimeError(f"{what} must come before the first rows are written.")

    def _known_schema(self) -> Schema:
        if self._schema is None:
            raise RuntimeError("Call add_schema first.")
        return self._schema

    def add_schema(self, content: Columns, desc: str | None = None) -> int:
        """Name the columns. Each has a "type", and an array also a "shape", of which one size may be -1."""
        self._before_rows("add_schema")
        self._schema = Schema(content, desc or "")
        return 0

    def add_index(self, index_fields: Sequence[str]) -> _Status:
        """Choose the columns of numbers or text by which MindSpore can look rows up. By default, all are."""
        self._before_rows("add_index")
        self._indexed = [choice("add_index", "field", name, self._known_schema().scalars) for name in index_fields]
        return SUCCESS

    def set_header_size(self, header_size: int) -> _Status:
        """The bytes that are kept for the schema and the list of pages: 16 MB by default."""
        return self._set_size("header_size", header_size, 1 << 14, 1 << 27)

    def set_page_size(self, page_size: int) -> _Status:
        """The bytes of a page, in which a row must fit: 32 MB by default."""
        return self._set_size("page_size", page_size, 1 << 15, 1 << 28)

    def _set_size(self, name: str, size: int, least: int, most: int) -> _Status:
        self._before_rows(f"set_{name}")
        if not least <= size <= most:
            raise ValueError(f"{name} must be from {least} to {most}, not {size}.")
        self._sizes[name] = size
        return SUCCESS

    def _opened(self) -> list[ShardWriter]:
        if self._committed:
            raise RuntimeError(f"{self._paths[0]} is committed. To add rows, use FileWriter.open_for_append.")
        if not self._shards:
            schema = self._known_schema()
            for path in self._paths:
                if path.exists() and not self._overwrite:
                    raise FileExistsError(errno.EEXIST, "Pass overwrite=True to replace the file", str(path))
            layout = Layout(schema, self._indexed or schema.scalars, [path.name for path in self._paths], **self._sizes)
            self._shards = [ShardWriter(path, layout, self._drafts) for path in self._paths]
        return self._shards

    @hints("parallel_writer")
    def write_raw_data(self, raw_data: Sequence[Mapping[str, object]], parallel_writer: bool = False) -> _Status:
        """Add rows, an equal run of them to each shard. If one doesn't fit the schema, none is added."""
        shards, rows = self._opened(), [self._known_schema().encode(row) for row in raw_data]
        turns = sorted((self._written + place) % len(shards) for place in range(len(rows)))
        for number, row in zip(turns, rows, strict=True):
            shards[number].add(*row)
        self._written += len(rows)
        return SUCCESS

    def commit(self) -> _Status:
        """Finish the files and their indexes, and put them in place."""
        if not self._committed:
            with self._drafts:
                shards, self._committed = self._opened(), True
                for shard in shards:
                    shard.finish()
        return SUCCESS


class FileReader:
    """The rows of a MindRecord file and the other shards of its set, or of the listed files alone."""

    @hints("num_consumer")
    def __init__(
        self, file_name: Files, num_consumer: int = 4, columns: Sequence[str] | None = None, operator: object = None
    ) -> None:
        refuse("FileReader", operator=operator)
        self._shards = open_shards(file_name)
        self._columns = [choice("FileReader", "column", name, list(self.schema())) for name in columns or ()]

    def get_next(self) -> Iterator[Row]:
        """Each row in turn, as a dictionary."""
        for shard in self._shards:
            for row in map(shard.__getitem__, range(len(shard))):
                yield {name: row[name] for name in self._columns} or row

    def schema(self) -> Columns:
        """The type and shape of each column."""
        return self._shards[0].layout.schema.columns

    def len(self) -> int:
        """The number of rows."""
        return sum(map(len, self._shards))

    def close(self) -> None:
        """No file is kept open."""


class MindPage:
    """Reads the rows that have one value in an indexed column, a page of them at a time."""

    @hints("num_consumer")
    def __init__(self, file_name: Files, num_consumer: int = 4) -> None:
        self._shards = open_shards(file_name)
        self.candidate_fields = list(self._shards[0].layout.indexed)
        self.category_field: str | None = None

    def _categories(self) -> dict[str, list[tuple[int, int]]]:
        field = choice("MindPage", "category_field", self.category_field, self.candidate_fields)
        places = defaultdict(list)
        for number, shard in enumerate(self._shards):
            for place in range(len(shard)):
                places[str(shard[place][str(field)])].append((number, place))
        return dict(sorted(places.items()))

    def read_category_info(self) -> str:
        """Each value of `category_field`, with its number and its count of rows, as JSON."""
        found = enumerate(self._categories().items())
        categories = [{"count": len(rows), "id": number, "name": name} for number, (name, rows) in found]
        return json.dumps({"categories": categories, "key": f"{self.category_field}_0"}, separators=(",", ":"))

    def read_at_page_by_id(self, category_id: int, page: int, num_row: int) -> list[Row]:
        """One page of `num_row` rows, of the category with this number."""
        return self.read_at_page_by_name(list(self._categories())[category_id], page, num_row)

    def read_at_page_by_name(self, category_name: str, page: int, num_row: int) -> list[Row]:
        """One page of `num_row` rows, of those whose `category_field` has this value."""
        places = self._categories()[category_name][page * num_row : (page + 1) * num_row]
        return [self._shards[number][place] for number, place in places]
