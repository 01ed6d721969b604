"""A dataset: the engine's pipeline over rows of arrays, and the names of their columns."""

from __future__ import annotations

import bisect
import builtins
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.data.pipeline import Pipeline
from pangrad.data.samplers import require_count
from pangrad.dialects.kit import hints, public, unsupported_attribute
from pangrad.dialects.mindspore import mindrecord
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore.dataset import config
from pangrad.dialects.mindspore.dataset.transforms import Chain, PadEnd

Columns = str | Sequence[str]
Row = tuple[Any, ...]
PadInfo = Mapping[str, tuple[Sequence[int | None] | None, float | str | None] | None]  # by column, a shape and a value
# From the rows so far, and a seed if every pass must have one order, as the parts of a split need.
Step = Callable[[Pipeline, int | None], Pipeline]
_SPLIT_BUFFER = 10_000


def as_row(values: object) -> Row:
    """A column holds an array, or a dictionary."""
    return tuple(
        x if isinstance(x, dict) else np.asarray(x) for x in (values if isinstance(values, tuple) else [values])
    )


def converted(convert: Callable[[np.ndarray], object], value: object) -> object:
    """A column's value with each of its arrays converted."""
    if isinstance(value, dict):
        return {key: converted(convert, item) for key, item in value.items()}
    return convert(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else value


def names_in(columns: str | Sequence[str] | None) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


def _tensor(array: np.ndarray) -> Tensor | np.ndarray:
    return array if array.dtype.kind in "US" else Tensor(array)  # there are no tensors of text


class Rows:
    """An iterator that starts again after its end, so that one serves every epoch."""

    def __init__(self, rows: Pipeline) -> None:
        self._rows = rows
        self._pass: Iterator[Any] | None = None

    def __iter__(self) -> Rows:
        return self

    def __next__(self) -> Any:
        if self._pass is None:
            self._pass = iter(self._rows)
        try:
            return next(self._pass)
        except StopIteration:
            self._pass = None
            raise

    get_next = __next__


class Dataset:
    """Each step returns a new dataset. Options for parallel workers are accepted, and change no result.

    Each iterator has a pipeline of its own, with its own random streams and count of epochs.
    """

    def __init__(self, step: Step, columns: list[str], parent: Dataset | None = None) -> None:
        self._step, self._columns, self._parent = step, columns, parent
        self._source: Dataset = self if parent is None else parent._source
        self._length: int | None = None
        self._endless = False
        self._batch_size: int = parent._batch_size if parent is not None else 1
        self._repeat_count: int = parent._repeat_count if parent is not None else 1

    if not TYPE_CHECKING:  # or a checker would take any name for a method

        def __getattr__(self, name: str) -> object:
            raise unsupported_attribute(self, name)

    def __iter__(self) -> Iterator[Any]:
        return self.create_tuple_iterator()

    def __len__(self) -> int:
        return self.get_dataset_size()

    def __add__(self, datasets: Dataset | Sequence[Dataset]) -> Dataset:
        return self.concat(datasets)

    def _open(self, fixed: int | None = None, *, once: bool = False) -> Pipeline:
        """With `once`, an endless `repeat` makes one pass."""
        chain = [self]
        while (parent := chain[-1]._parent) is not None:
            chain.append(parent)
        rows: Pipeline[Any] = Pipeline(())
        for dataset in reversed(chain):
            rows = rows if once and dataset._endless else dataset._step(rows, fixed)
        return rows

    def _then(self, step: Callable[[Pipeline], Pipeline], columns: list[str] | None = None) -> Dataset:
        return Dataset(lambda rows, _: step(rows), columns or self._columns, self)

    def _places(self, columns: Columns | None) -> list[int]:
        for name in names_in(columns):
            if name not in self._columns:
                raise DataError(f"The dataset has no column {name!r}; its columns are {self._columns}.")
        return [self._columns.index(name) for name in names_in(columns)]

    def _replacing(
        self, inputs: Columns | None, outputs: Columns | None
    ) -> tuple[list[str], Callable[[Row, Callable[..., object]], Row]]:
        """The columns once `outputs` have replaced `inputs`, and a function that does so to a row."""
        places = self._places(inputs) or [0]
        names = names_in(outputs) or [self._columns[place] for place in places]

        def arranged(row: Sequence[object], new: Sequence[object]) -> Row:
            if len(new) != len(names):
                raise DataError(f"The operation returned {len(new)} columns, but output_columns is {names}.")
            if len(new) != len(places):
                return *new, *(value for place, value in enumerate(row) if place not in places)
            changed = dict(builtins.zip(places, new, strict=True))
            return tuple(changed.get(place, value) for place, value in enumerate(row))

        def replace(row: Row, function: Callable[..., object]) -> Row:
            result = function(*(row[place] for place in places))
            return arranged(row, result if isinstance(result, tuple) else (result,))

        return list(arranged(self._columns, names)), replace

    @hints("num_parallel_workers")
    def map(
        self,
        operations: Any = None,
        input_columns: Any = None,
        output_columns: Columns | None = None,
        column_order: Columns | None = None,
        num_parallel_workers: int | None = None,
        **parallelism: Any,
    ) -> Dataset:
        """Apply transforms, in turn, to `input_columns` (by default the first), which become `output_columns`.

        images = images.map([vision.Rescale(1 / 255, 0), vision.HWC2CHW()], "image")
        """
        if isinstance(operations, str):  # before 1.0, the column came first
            operations, input_columns = input_columns, operations
        function = Chain(operations if isinstance(operations, list | tuple) else [operations])
        columns, replace = self._replacing(input_columns, output_columns)

        def step(rows: Pipeline) -> Pipeline:
            started = function.started()
            return rows.map(lambda row: as_row(replace(row, started)))

        mapped = self._then(step, columns)
        order = column_order or parallelism.get("columns_order")
        return mapped.project(order) if order else mapped

    @hints("num_parallel_workers", "parallelism")
    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        per_batch_map: Callable[..., object] | None = None,
        input_columns: Columns | None = None,
        output_columns: Columns | None = None,
        pad_info: PadInfo | None = None,
        **parallelism: object,
    ) -> Dataset:
        """Stack every `batch_size` rows into one. `per_batch_map` first gets their lists, and a `BatchInfo`."""
        if pad_info is not None:
            return self.padded_batch(batch_size, drop_remainder, pad_info=pad_info)
        refuse("batch", callable_batch_size=callable(batch_size))
        require_count("batch_size", batch_size)
        columns = self._columns
        if per_batch_map is not None:
            columns, replace = self._replacing(input_columns or self._columns, output_columns)

        def step(rows: Pipeline) -> Pipeline:
            groups = rows.batch(batch_size, drop_remainder, _by_column)
            if per_batch_map is not None:
                groups = _with_batch_info(
                    groups, lambda row, info: replace(row, lambda *lists: per_batch_map(*lists, info))
                )
            return groups.map(lambda group: _stacked(group, columns))

        batched = self._then(step, columns)
        batched._batch_size = batch_size
        return batched

    @hints("num_parallel_workers")
    def padded_batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: PadInfo | None = None,
    ) -> Dataset:
        """`batch`, after padding columns to the batch's largest shape, or to a (shape, value) each."""
        padding = {name: how or (None, None) for name, how in (pad_info or dict.fromkeys(self._columns)).items()}

        def pad(*lists: list[np.ndarray]) -> Row:
            return tuple(_padded(arrays, *how) for arrays, how in builtins.zip(lists, padding.values(), strict=False))

        return self.batch(batch_size, drop_remainder, per_batch_map=pad, input_columns=list(padding))

    def bucket_batch_by_length(
        self,
        column_names: Sequence[str],
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        element_length_function: Callable[..., int] | None = None,
        pad_info: PadInfo | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> Dataset:
        """Padded batches of rows whose lengths lie between the same two boundaries. Unfinished ones come last."""
        if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
            raise ValueError(f"{len(bucket_boundaries)} boundaries need one more batch size, not {bucket_batch_sizes}.")
        places, length_of = self._places(column_names), element_length_function or len
        padding = [(pad_info or {}).get(name) or (None, None) for name in self._columns]

        def joined(bucket: int, rows: list[Row]) -> Row:
            size = None
            if pad_to_bucket_boundary:
                if bucket == len(bucket_boundaries):
                    raise DataError(f"A row is as long as the last boundary, {bucket_boundaries[-1]}, or longer.")
                size = bucket_boundaries[bucket] - 1
            padded = (
                _padded(arrays, shape and [size if part in (None, -1) else part for part in shape], value)
                for arrays, (shape, value) in builtins.zip(_by_column(rows), padding, strict=True)
            )
            return _stacked(tuple(padded), self._columns)

        def batches(rows: Pipeline) -> Iterator[Row]:
            waiting: list[list[Row]] = [[] for _ in bucket_batch_sizes]
            for row in rows:
                bucket = bisect.bisect_right(bucket_boundaries, int(length_of(*(row[place] for place in places))))
                waiting[bucket].append(row)
                if len(waiting[bucket]) == bucket_batch_sizes[bucket]:
                    yield joined(bucket, waiting[bucket])
                    waiting[bucket] = []
            yield from (joined(bucket, rest) for bucket, rest in enumerate(waiting) if rest and not drop_remainder)

        return self._then(lambda rows: Pipeline(lambda: batches(rows)))

    def shuffle(self, buffer_size: int) -> Dataset:
        """Draw each row from a buffer of the next `buffer_size`, anew in each epoch."""

        def step(rows: Pipeline, fixed: int | None) -> Pipeline:
            return rows.shuffle(buffer_size, config.stream_seed() if fixed is None else fixed, reshuffle=fixed is None)

        return Dataset(step, self._columns, self)

    def repeat(self, count: int | None = None) -> Dataset:
        """The rows so many times over, or without end."""
        repeated = self._then(lambda rows: rows.repeat(None if count == -1 else count))
        repeated._repeat_count, repeated._endless = count or -1, count in (None, -1)
        return repeated

    def take(self, count: int = -1) -> Dataset:
        """The first `count` rows."""
        return self if count == -1 else self._then(lambda rows: rows.take(count))

    def skip(self, count: int) -> Dataset:
        """The rows after the first `count`."""
        return self._then(lambda rows: rows.skip(count))

    @hints("num_parallel_workers")
    def filter(
        self,
        predicate: Callable[..., object],
        input_columns: Columns | None = None,
        num_parallel_workers: int | None = None,
    ) -> Dataset:
        """The rows for whose columns `predicate` is true."""
        places = self._places(input_columns or self._columns)
        return self._then(lambda rows: rows.filter(lambda row: predicate(*(row[place] for place in places))))

    def project(self, columns: Columns) -> Dataset:
        """Only these columns, in this order."""
        places = self._places(columns)
        return self._then(lambda rows: rows.map(lambda row: tuple(row[place] for place in places)), names_in(columns))

    def rename(self, input_columns: Columns, output_columns: Columns) -> Dataset:
        """The same rows, with other names for some columns."""
        new = dict(builtins.zip(self._places(input_columns), names_in(output_columns), strict=True))
        return self._then(lambda rows: rows, [new.get(place, name) for place, name in enumerate(self._columns)])

    def concat(self, datasets: Dataset | Sequence[Dataset]) -> Dataset:
        """These rows, and then those of other datasets with the same columns."""
        others = [datasets] if isinstance(datasets, Dataset) else datasets
        others = [other if other._columns == self._columns else other.project(self._columns) for other in others]
        return Dataset(lambda rows, fixed: rows.concat(*(other._open(fixed) for other in others)), self._columns, self)

    def zip(self, datasets: Dataset | Sequence[Dataset]) -> Dataset:
        """The columns of all the datasets side by side, as far as the shortest goes."""
        others = [datasets] if isinstance(datasets, Dataset) else datasets
        columns = [name for part in (self, *others) for name in part._columns]
        if len(set(columns)) < len(columns):
            raise DataError(f"Zipped datasets need columns of different names, but have {columns}. Rename some.")

        def step(rows: Pipeline, fixed: int | None) -> Pipeline:
            return rows.zip(*(other._open(fixed) for other in others)).map(lambda parts: tuple(itertools.chain(*parts)))

        return Dataset(step, columns, self)

    def apply(self, apply_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`apply_func(self)`."""
        return apply_func(self)

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple[Dataset, ...]:
        """Parts that never overlap: the rows are dealt once, and whatever shuffles them before keeps one order."""
        total = self.get_dataset_size()
        counts = [size if isinstance(size, int) else round(size * total) for size in sizes]
        if isinstance(sizes[0], float) and np.isclose(sum(sizes), 1):
            counts[0] += total - sum(counts)
        if sum(counts) != total or min(counts) < 1:
            raise ValueError(f"Can't split {total} rows into {list(sizes)}: parts must add up, and none be empty.")
        order = config.new_stream().permutation(total) if randomize else np.arange(total)
        seed = config.stream_seed()
        return tuple(self._part(places, seed, randomize) for places in np.split(order, np.cumsum(counts)[:-1]))

    def _part(self, places: np.ndarray, seed: int, randomize: bool) -> Dataset:
        wanted = set(places.tolist())

        def step(*_: object) -> Pipeline:
            rows = self._open(seed)
            part = Pipeline(lambda: (row for place, row in enumerate(rows) if place in wanted), len(wanted))
            return part.shuffle(_SPLIT_BUFFER, seed, reshuffle=False) if randomize else part

        return Dataset(step, self._columns, self)

    @hints("num_epochs", "do_copy")
    def create_tuple_iterator(
        self, columns: Columns | None = None, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True
    ) -> Rows:
        """The rows as lists of tensors, or of NumPy arrays."""
        convert = np.array if output_numpy else _tensor
        rows = (self.project(columns) if columns else self)._open()
        return Rows(rows.map(lambda row: [converted(convert, value) for value in row]))

    @hints("num_epochs", "do_copy")
    def create_dict_iterator(self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True) -> Rows:
        """The rows as dictionaries of tensors, or of NumPy arrays, by column."""
        rows = self.create_tuple_iterator(output_numpy=output_numpy)._rows
        return Rows(rows.map(lambda row: dict(builtins.zip(self._columns, row, strict=True))))

    def get_dataset_size(self) -> int:
        """The number of rows in an epoch, which are batches after `batch`."""
        if self._length is None:
            rows = self._open()
            rows = self._open(once=True) if rows.length == np.inf else rows
            self._length = sum(1 for _ in rows) if rows.length is None else len(rows)
        return self._length

    def get_col_names(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def get_batch_size(self) -> int:
        """The size of the last `batch`, or 1."""
        return self._batch_size

    def get_repeat_count(self) -> int:
        """The count of the last `repeat`, or 1."""
        return self._repeat_count

    def get_class_indexing(self) -> dict[str, int]:
        """The label of each class, by name."""
        return {} if self._source is self else self._source.get_class_indexing()

    def num_classes(self) -> int | None:
        """The number of classes, if the source knows them."""
        return len(self.get_class_indexing()) or None

    def output_shapes(self) -> list[list[int]]:
        """The shape of each column in the first row."""
        return [list(array.shape) for array in next(iter(self._open()))]

    def output_types(self) -> list[np.dtype]:
        """The type of each column in the first row."""
        return [array.dtype for array in next(iter(self._open()))]

    def save(self, file_name: str, num_files: int = 1, file_type: str = "mindrecord") -> None:
        """Write an epoch's rows to MindRecord files. Narrow numbers widen to 32 bits, and uint8 arrays become bytes."""
        choice("save", "file_type", file_type, ("mindrecord",))
        writer, rows = mindrecord.FileWriter(file_name, num_files), iter(self._open())
        if (first := next(rows, None)) is None:
            raise DataError(f"The dataset has no rows to save in {file_name}.")
        writer.add_schema({name: _stored_as(array) for name, array in builtins.zip(self._columns, first, strict=True)})
        named = (dict(builtins.zip(self._columns, row, strict=True)) for row in itertools.chain([first], rows))
        while some := list(itertools.islice(named, num_files)):
            writer.write_raw_data(some)
        writer.commit()

    def reset(self) -> None:
        """Every iterator starts afresh."""


class BatchInfo:
    """Tells a `per_batch_map` the numbers of its epoch and its batch, from 0."""

    def __init__(self, epoch: int, batch: int) -> None:
        self._epoch, self._batch = epoch, batch

    def get_epoch_num(self) -> int:
        return self._epoch

    def get_batch_num(self) -> int:
        return self._batch


def _stored_as(array: np.ndarray) -> dict[str, object]:
    """A column of a MindRecord's schema."""
    if array.dtype.kind == "U":
        return {"type": "string"}
    if array.dtype.kind == "S" or (array.dtype == np.uint8 and array.ndim):
        return {"type": "bytes"}
    wide = np.promote_types(array.dtype, np.float32 if array.dtype.kind == "f" else np.int32)
    return {"type": wide.name} | ({"shape": [-1, *array.shape[1:]]} if array.ndim else {})


def _with_batch_info(groups: Pipeline, function: Callable[[Row, BatchInfo], Row]) -> Pipeline:
    epochs = itertools.count()

    def begin() -> Iterator[Row]:
        epoch = next(epochs)
        return (function(group, BatchInfo(epoch, number)) for number, group in enumerate(groups))

    return Pipeline(begin, groups.length)


def _by_column(rows: list[Row]) -> Row:
    return tuple(map(list, builtins.zip(*rows, strict=True)))


def _stacked(group: Row, columns: list[str]) -> Row:
    return tuple(_stack(name, values) for name, values in builtins.zip(columns, group, strict=True))


def _stack(name: str, values: Sequence[Any]) -> object:
    if isinstance(values, dict):  # a `per_batch_map` has stacked it
        return values
    if len(values) and isinstance(values[0], dict):
        return {key: _stack(f"{name}.{key}", [value[key] for value in values]) for key in values[0]}
    if len(shapes := {np.shape(array) for array in values}) > 1:
        raise DataError(f"Can't batch the column {name!r}, whose shapes differ: {sorted(shapes)}. Resize or pad it.")
    return np.array(values)


def _padded(
    arrays: list[np.ndarray], shape: Sequence[int | None] | None, value: float | str | None
) -> list[np.ndarray]:
    if not arrays[0].ndim:
        return arrays
    largest = np.max([array.shape for array in arrays], axis=0)
    shape = [
        most if size in (None, -1) else size for size, most in builtins.zip(shape or largest, largest, strict=True)
    ]
    return [PadEnd(shape, value)(array) for array in arrays]


@public
def zip(datasets: Sequence[Dataset]) -> Dataset:
    """The columns of all the datasets side by side, as far as the shortest goes."""
    return datasets[0].zip(datasets[1:])
