"""Datasets of the rows of CSV files."""

from __future__ import annotations

import codecs
import collections
import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import entered
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.data._dataset import AUTOTUNE, Dataset
from pangrad.dialects.tensorflow.data._files import _FileDataset, files_matching, shuffled_and_repeated
from pangrad.dialects.tensorflow.io import decode_csv
from pangrad.dialects.tensorflow.io._streams import open_binary

_WIDENING = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string)


def _records(file: IO[bytes], quoted: bool) -> Iterator[bytes]:
    """Lines, of which those that end inside quotes are joined to the next."""
    held = b""
    lines = (line for chunk in file for line in chunk.splitlines(keepends=True))
    for number, line in enumerate(lines):
        held += line if number else line.removeprefix(codecs.BOM_UTF8)
        if not (quoted and held.count(b'"') % 2):
            yield held.rstrip(b"\r\n")
            held = b""
    if held:
        yield held


def _columns(count: int, selected: Sequence[int] | None, excluded: Sequence[int] | None) -> list[int] | None:
    if selected is not None and excluded is not None:
        raise ValueError("Either `select_cols` or `exclude_cols` should be empty.")
    if excluded is None:
        return None if selected is None else [int(place) for place in selected]
    return [place for place in range(count + len(excluded)) if place not in list(excluded)]


class CsvDataset(Dataset):
    """A tuple of scalars for each row. `record_defaults` has each column's dtype, or its value for an empty field."""

    @hints("buffer_size")
    def __init__(
        self, filenames: Nested, record_defaults: Sequence[TensorLike | dtypes.DType],
        compression_type: str | None = None, buffer_size: TensorLike | None = None, header: bool = False,
        field_delim: str = ",", use_quote_delim: bool = True, na_value: str = "",
        select_cols: Sequence[int] | None = None, exclude_cols: Sequence[int] | None = None,
    ) -> None:  # fmt: skip
        def read(file: IO[bytes]) -> Iterator[bytes]:
            records = itertools.islice(_records(file, use_quote_delim), int(bool(header)), None)
            return (record or b'""' if use_quote_delim else record for record in records)

        def fields(record: Tensor) -> tuple[Tensor, ...]:
            return tuple(decode_csv(record, record_defaults, field_delim, use_quote_delim, na_value, columns))

        columns = _columns(len(record_defaults), select_cols, exclude_cols)
        rows = _FileDataset(filenames, compression_type, read, None).map(fields)
        super().__init__(rows._variant, rows.element_spec)


def _fits(text: str, dtype: dtypes.DType) -> bool:
    if dtype is dtypes.string:
        return True
    try:
        number = (int if dtype.is_integer else float)(text)
    except ValueError:
        return False
    return "_" not in text and not number > dtype.max and not number < dtype.min


def _inferred(column: Iterable[str], missing: str) -> Tensor:
    """The default of the narrowest type that holds all of a column's values."""
    texts = [text for text in column if text not in ("", missing)]
    dtype = next(each for each in _WIDENING if all(_fits(text, each) for text in texts)) if texts else dtypes.string
    with entered(None):
        return convert_to_tensor([""] if dtype is dtypes.string else [0], dtype)


def _selection(wanted: Sequence[str | int] | None, names: Sequence[str]) -> list[int]:
    if wanted is None:
        return list(range(len(names)))
    for each in wanted:
        if each not in (names if isinstance(each, str) else range(len(names))):
            raise ValueError(f"The column {each!r} of `select_columns` is not among {list(names)}.")
    places = sorted(names.index(each) if isinstance(each, str) else each for each in wanted)
    if len(set(places)) < len(places):
        raise ValueError(f"`select_columns` contains duplicate columns: {list(wanted)}.")
    return places


def _default(value: TensorLike | dtypes.DType) -> Tensor | dtypes.DType:
    if isinstance(value, dtypes.DType):
        return value
    with entered(None):
        return convert_to_tensor(np.ravel(get_static_value(convert_to_tensor(value))))


@public(hints=("sloppy",))
def make_csv_dataset(
    file_pattern: Nested, batch_size: int, column_names: Sequence[str] | None = None,
    column_defaults: Sequence[TensorLike | dtypes.DType] | None = None, label_name: str | None = None,
    select_columns: Sequence[str | int] | None = None, field_delim: str = ",", use_quote_delim: bool = True,
    na_value: str = "", header: bool = True, num_epochs: int | None = None, shuffle: bool = True,
    shuffle_buffer_size: int = 10000, shuffle_seed: int | None = None, prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None, sloppy: bool = False, num_rows_for_inference: int | None = 100,
    compression_type: str | None = None, ignore_errors: bool = False, encoding: str = "utf-8",
) -> Dataset:  # fmt: skip
    """Shuffled batches of CSV rows, without end unless `num_epochs` is given: a dictionary of columns, and the labels.

    The names come from the header, and the types from the first `num_rows_for_inference` rows, unless they are given.
    """

    def rows(path: str) -> Iterator[list[str]]:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with io.TextIOWrapper(open_binary(path, "rb", compression_type), codec, newline="") as file:
            yield from csv.reader(
                file, delimiter=field_delim, quoting=csv.QUOTE_MINIMAL if use_quote_delim else csv.QUOTE_NONE
            )

    paths = files_matching(file_pattern)
    if column_names is None:
        headers = [next(rows(path), None) for path in paths] if header else [None]
        if any(each != headers[0] for each in headers) or (column_names := headers[0]) is None:
            raise ValueError(f"Give `column_names`, or files that all have the same header: {paths}.")
    if len(set(column_names)) < len(column_names):
        raise ValueError(f"The columns must have different names, not {list(column_names)}.")
    places = _selection(select_columns, column_names)
    names = [column_names[place] for place in places]
    if column_defaults is None:
        body = (row for path in paths for row in itertools.islice(rows(path), int(header), None))
        sample = list(itertools.islice(body, num_rows_for_inference))
        if odd := next(((number, row) for number, row in enumerate(sample, 1) if len(row) != len(column_names)), None):
            raise ValueError(f"Row {odd[0]} of {paths} has {len(odd[1])} fields, not {len(column_names)}.")
        column_defaults = [_inferred((row[place] for row in sample), na_value) for place in places]
    if len(column_defaults) != len(names) or label_name not in (None, *names):
        raise ValueError(f"`column_defaults` and `label_name` must fit the columns {names}.")
    defaults, selected = list(map(_default, column_defaults)), None if select_columns is None else places

    def of_file(path: Tensor) -> Dataset:
        dataset = CsvDataset(
            path, defaults, compression_type, None, header, field_delim, use_quote_delim, na_value, selected
        )
        return dataset.ignore_errors() if ignore_errors else dataset

    def named(*columns: Tensor) -> Nested:
        features = collections.OrderedDict(zip(names, columns, strict=True))
        return features if label_name is None else (features, features.pop(label_name))

    files = Dataset.from_tensor_slices(paths)
    files = files.shuffle(len(paths), shuffle_seed) if shuffle else files
    dataset = files.interleave(of_file, num_parallel_reads or 1)
    dataset = shuffled_and_repeated(dataset, shuffle and shuffle_buffer_size, shuffle_seed, num_epochs)
    return dataset.batch(batch_size, num_epochs is None).map(named).prefetch(prefetch_buffer_size or AUTOTUNE)
