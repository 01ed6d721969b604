"""Datasets that read files."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator
from typing import IO, Any

from pangrad.data.pipeline import Pipeline
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow._ops.arrays import reshape
from pangrad.dialects.tensorflow.data._dataset import Dataset
from pangrad.dialects.tensorflow.data._elements import Failure, until_failure
from pangrad.dialects.tensorflow.errors import DataLossError
from pangrad.dialects.tensorflow.io.gfile import open_binary
from pangrad.formats.files import blaming
from pangrad.formats.records import read_records


class _FileDataset(Dataset):
    def __init__(
        self, filenames: Any, compression: Any, read: Callable[[IO[bytes]], Iterator[bytes]], at_once: Any
    ) -> None:
        if not isinstance(filenames, Dataset):
            names = nest.map_structure(lambda x: str(x) if isinstance(x, os.PathLike) else x, filenames)
            filenames = Dataset.from_tensor_slices(reshape(names, [-1]))

        def records(path: Nested) -> Iterator[Any]:
            with open_binary(path[0].numpy(), "rb", compression) as file, blaming(os.fsdecode(path[0].numpy())):
                yield from ((from_array(record),) for record in read(file))

        def records_or_failure(path: Nested) -> Any:
            return [path] if type(path) is Failure else until_failure(functools.partial(records, path))

        def step(source: Pipeline) -> Pipeline:
            return source.interleave(records_or_failure, os.cpu_count() or 1 if at_once == -1 else at_once or 1)

        super().__init__(filenames._then(step)._variant, TensorSpec((), dtypes.string))


class TFRecordDataset(_FileDataset):
    """The records of TFRecord files, as strings. `compression_type` may be "GZIP" or "ZLIB"."""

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
