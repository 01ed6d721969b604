"""`tf.python_io`: TFRecord files outside a graph."""

from __future__ import annotations

from collections.abc import Iterator

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.errors import DataLossError
from pangrad.dialects.tensorflow.io import TFRecordOptions, TFRecordWriter
from pangrad.dialects.tensorflow.io._streams import open_binary
from pangrad.formats.records import read_records

__all__ = ["TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "tf_record_iterator"]


class TFRecordCompressionType:
    """The names of the ways to compress records."""

    NONE, ZLIB, GZIP = "", "ZLIB", "GZIP"


@public
def tf_record_iterator(path: PathLike, options: TFRecordOptions | str | None = None) -> Iterator[bytes]:
    """The records of a TFRecord file."""
    with open_binary(path, "rb", getattr(options, "compression_type", options)) as file:
        try:
            yield from read_records(file)
        except DataError as error:
            raise DataLossError(str(error)) from None
