"""`tf.python_io`: TFRecord files outside a graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow.errors import DataLossError
from pangrad.dialects.tensorflow.io import TFRecordOptions, TFRecordWriter
from pangrad.dialects.tensorflow.io.gfile import open_binary
from pangrad.formats.records import read_records

__all__ = ["TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "tf_record_iterator"]


class TFRecordCompressionType:
    NONE, ZLIB, GZIP = "", "ZLIB", "GZIP"


def tf_record_iterator(path: Any, options: Any = None) -> Iterator[bytes]:
    with open_binary(path, "rb", getattr(options, "compression_type", options)) as file:
        try:
            yield from read_records(file)
        except DataError as error:
            raise DataLossError(str(error)) from None
