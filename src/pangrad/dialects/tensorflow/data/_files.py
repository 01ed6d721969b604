"""Datasets that read files."""

from __future__ import annotations

import functools
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO

import numpy as np

from pangrad.data.pipeline import Pipeline
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Held, Nested, PathLike, TensorLike, Text
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import StringTensor, Tensor
from pangrad.dialects.tensorflow._ops.arrays import reshape
from pangrad.dialects.tensorflow.data._dataset import Dataset
from pangrad.dialects.tensorflow.data._elements import Element, Failure, Item, until_failure
from pangrad.dialects.tensorflow.data._iterators import Cursor
from pangrad.dialects.tensorflow.errors import DataLossError, InvalidArgumentError
from pangrad.dialects.tensorflow.io._streams import open_binary
from pangrad.dialects.tensorflow.io.gfile import glob
from pangrad.formats.atomic import atomic_path
from pangrad.formats.files import blaming
from pangrad.formats.records import frame, read_records


class _FileDataset(Dataset):
    def __init__(
        self,
        filenames: Dataset | Nested,
        compression: str | None,
        read: Callable[[IO[bytes]], Iterator[bytes]],
        at_once: int | None,
    ) -> None:
        if not isinstance(filenames, Dataset):
            names = nest.map_structure(lambda x: str(x) if isinstance(x, os.PathLike) else x, filenames)
            filenames = Dataset.from_tensor_slices(reshape(names, [-1]))

        def records(path: Nested) -> Iterator[Element]:
            with open_binary(path[0].numpy(), "rb", compression) as file, blaming(os.fsdecode(path[0].numpy())):
                yield from ((StringTensor(np.array(record, object)),) for record in read(file))

        def records_or_failure(path: Nested) -> Iterable[Item]:
            return [path] if type(path) is Failure else until_failure(functools.partial(records, path))

        def step(source: Pipeline) -> Pipeline:
            if at_once in (None, 0, 1):
                return source.flat_map(records_or_failure)
            return source.interleave(records_or_failure, os.cpu_count() or 1 if at_once == -1 else at_once)

        super().__init__(filenames._then(step)._variant, TensorSpec((), dtypes.string))


class TFRecordDataset(_FileDataset):
    """The records of TFRecord files, as strings. `compression_type` may be "GZIP" or "ZLIB"."""

    _kind = "TFRecordDatasetV2"

    @hints("buffer_size")
    def __init__(
        self, filenames: Dataset | Nested, compression_type: str | None = None, buffer_size: TensorLike | None = None,
        num_parallel_reads: int | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(filenames, compression_type, read_records, num_parallel_reads)


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """TensorFlow drops each carriage return, wherever it stands."""
    return (line.removesuffix(b"\n") for raw in file if (line := raw.replace(b"\r", b"")))


class TextLineDataset(_FileDataset):
    """The lines of text files, without their ends."""

    _kind = "TextLineDatasetV2"

    @hints("buffer_size")
    def __init__(
        self, filenames: Dataset | Nested, compression_type: str | None = None, buffer_size: TensorLike | None = None,
        num_parallel_reads: int | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(filenames, compression_type, _lines, num_parallel_reads)


class FixedLengthRecordDataset(_FileDataset):
    """Pieces of `record_bytes` bytes from files, between a header and a footer."""

    @hints("buffer_size")
    def __init__(
        self, filenames: Dataset | Nested, record_bytes: int, header_bytes: int | None = None,
        footer_bytes: int | None = None, buffer_size: TensorLike | None = None, compression_type: str | None = None,
        num_parallel_reads: int | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        def read(file: IO[bytes]) -> Iterator[bytes]:
            file.read(header_bytes or 0)
            held = file.read(footer_bytes or 0)
            while chunk := file.read(record_bytes):
                if len(chunk) < record_bytes:
                    raise DataLossError(f"{file.name} doesn't hold a whole number of records of {record_bytes} bytes.")
                held += chunk
                yield held[:record_bytes]
                held = held[record_bytes:]

        super().__init__(filenames, compression_type, read, num_parallel_reads)


class SqlDataset(Dataset):
    """The rows that a query gives in an SQLite file, as tuples of scalars."""

    def __init__(self, driver_name: str, data_source_name: str, query: str, output_types: Sequence[DTypeLike]) -> None:
        def rows(driver: bytes, path: bytes, text: bytes) -> Iterator[tuple[object, ...]]:
            if driver != b"sqlite":
                raise InvalidArgumentError(f"The database type {driver.decode()} is not supported: only sqlite is.")
            try:
                address = f"{Path(os.fsdecode(path)).absolute().as_uri()}?mode=ro"
                with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as connection:
                    for row in connection.execute(text.decode()):
                        if len(row) != len(output_types):
                            raise InvalidArgumentError(f"The query gives {len(row)} columns, not {len(output_types)}.")
                        yield tuple(map(_as_column, row, output_types))
            except sqlite3.Error as error:
                raise InvalidArgumentError(f"{os.fsdecode(path)}: {error}") from None

        signature = tuple(TensorSpec((), dtype) for dtype in output_types)
        dataset = Dataset.from_generator(rows, args=(driver_name, data_source_name, query), output_signature=signature)
        super().__init__(dataset._variant, signature)


def _as_column(value: object, dtype: DTypeLike) -> object:
    if dtype is dtypes.string:
        return value if isinstance(value, bytes) else "" if value is None else str(value)
    return value or 0


class TFRecordWriter:
    """Writes a dataset of strings as a TFRecord file."""

    def __init__(self, filename: PathLike | Tensor, compression_type: str | None = None) -> None:
        self._path, self._compression = filename, compression_type

    def write(self, dataset: Dataset) -> Operation | None:
        if not TensorSpec((), dtypes.string).is_compatible_with(dataset.element_spec):
            raise TypeError(f"The dataset must have scalar strings, not {dataset.element_spec}.")
        path = str(self._path) if isinstance(self._path, os.PathLike) else self._path
        return _write_records(dataset._variant, path, self._compression)


@op("DatasetToTFRecord", result=lambda *_: None, stateful=True)
def _write_records(dataset: Held, filename: Text, compression_type: str | None) -> None:
    cursor = Cursor(dataset.value)
    with atomic_path(os.fsdecode(filename.numpy())) as path, open_binary(path, "wb", compression_type) as file:
        for (record,) in iter(cursor.take, None):
            file.write(frame(record.numpy()))


def files_matching(patterns: Nested) -> list[str]:
    """Sorted, and at least one."""
    found = sorted(path for pattern in nest.flatten(patterns) for path in glob(os.fspath(pattern)))
    if not found:
        raise ValueError(f"No files match `file_pattern` {patterns}.")
    return found


def shuffled_and_repeated(dataset: Dataset, buffer_size: int, seed: int | None, epochs: int | None) -> Dataset:
    dataset = dataset.shuffle(buffer_size, seed) if buffer_size else dataset
    return dataset if epochs == 1 else dataset.repeat(epochs)
