"""Whole files, and files of records."""

from __future__ import annotations

import os

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import PathLike, Text
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, as_bytes, from_array
from pangrad.dialects.tensorflow.io import gfile
from pangrad.dialects.tensorflow.io._streams import open_binary
from pangrad.formats import files
from pangrad.formats.records import frame


@op("ReadFile", result=lambda filename: TensorSpec((), dtypes.string))
def read_file(filename: Text, name: str | None = None) -> Tensor:
    """A file's bytes, as a string."""
    with open_binary(filename.numpy(), "rb") as file:
        return from_array(file.read())


@op("WriteFile", result=lambda *_: None, stateful=True)
def write_file(filename: Text, contents: Text, name: str | None = None) -> None:
    """Write a string as a file, making its folder if need be."""
    path = os.fsdecode(filename.numpy())
    gfile.makedirs(os.path.dirname(path) or ".")
    with files.writing(path) as file:
        file.write(contents.numpy())


@op("MatchingFiles", result=lambda pattern: TensorSpec([None], dtypes.string))
def matching_files(pattern: Text, name: str | None = None) -> Tensor:
    """The paths that match one or more patterns with wildcards."""
    return from_array(np.array(gfile.glob(list(pattern.array.flat)), object))


class TFRecordOptions:
    """How a file of records is compressed. The other options would tune the compressor, and change no record."""

    @hints(
        "flush_mode", "input_buffer_size", "output_buffer_size", "window_bits", "compression_level",
        "compression_method", "mem_level", "compression_strategy",
    )  # fmt: skip
    def __init__(
        self, compression_type: str | None = None, flush_mode: int | None = None, input_buffer_size: int | None = None,
        output_buffer_size: int | None = None, window_bits: int | None = None, compression_level: int | None = None,
        compression_method: int | None = None, mem_level: int | None = None, compression_strategy: int | None = None,
    ) -> None:  # fmt: skip
        self.compression_type = compression_type


class TFRecordWriter:
    """Writes a TFRecord file.

    Records are appended as they come, so that a program that is stopped keeps what it has flushed.
    """

    def __init__(self, path: PathLike, options: TFRecordOptions | str | None = None) -> None:
        self._file = open_binary(path, "wb", getattr(options, "compression_type", options))
        self.flush, self.close = self._file.flush, self._file.close

    def write(self, record: bytes) -> None:
        self._file.write(frame(as_bytes(record)))

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
