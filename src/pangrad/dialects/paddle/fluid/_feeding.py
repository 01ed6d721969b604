"""From samples to what an executor is fed."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pangrad.core.errors import DataError
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle import io
from pangrad.dialects.paddle import reader as readers
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.reader import Reader
from pangrad.dialects.paddle.static._building import new_input
from pangrad.dialects.paddle.static._programs import Program, Variable, default_main_program
from pangrad.dialects.paddle.static._scopes import LoDTensor, lod_tensor
from pangrad.ops.signatures import DTypeLike

Field: TypeAlias = LoDTensor | Tensor | np.ndarray  # of a batch
Places: TypeAlias = PlaceLike | Sequence[PlaceLike]


class EOFException(Exception):
    """A run found that the reader which feeds it has no more batches."""


def _unnested(samples: Sequence[Any], levels: int) -> tuple[list[Any], list[list[int]]]:
    rows, lengths = list(samples), []
    for _ in range(levels):
        lengths.append(list(map(len, rows)))
        rows = list(itertools.chain.from_iterable(rows))
    return rows, lengths


@public(hints=("place",))
def create_lod_tensor(
    data: ArrayLike | LoDTensor, recursive_seq_lens: Sequence[Sequence[int]], place: PlaceLike
) -> LoDTensor:
    """Sequences of these lengths, from an array of their rows or from a list of sequences."""
    if isinstance(data, list):
        data = np.array(_unnested(data, 1)[0])[..., None]
    tensor = lod_tensor(np.array(data), recursive_seq_lens)
    if not tensor.has_valid_recursive_sequence_lengths():
        raise ValueError(f"The lengths {recursive_seq_lens} don't fit data of shape {tensor.shape()}.")
    return tensor


@public
def create_random_int_lodtensor(
    recursive_seq_lens: Sequence[Sequence[int]], base_shape: Sequence[int], place: PlaceLike, low: int, high: int
) -> LoDTensor:
    """Sequences of these lengths, whose rows of `base_shape` hold integers from `low` to `high`."""
    values = np.random.randint(low, high + 1, [sum(recursive_seq_lens[-1]), *base_shape]).astype(np.int64)
    return create_lod_tensor(values, recursive_seq_lens, place)


class DataFeeder:
    """Turns a list of samples, each with a field for each variable, into a feed."""

    @hints("place")
    def __init__(self, feed_list: Sequence[Variable | str], place: PlaceLike, program: Program | None = None) -> None:
        block = (program or default_main_program()).global_block()
        self._variables = [block.var(x) if isinstance(x, str) else x for x in feed_list]
        self.feed_names = [x.name for x in self._variables]

    def feed(self, iterable: Iterable[Sequence[object]]) -> dict[str, LoDTensor]:
        samples = list(iterable)
        if wrong := {len(sample) for sample in samples} - {len(self._variables)}:
            raise DataError(f"A sample has {wrong.pop()} fields, but the feeder has the variables {self.feed_names}.")
        return {x.name: _batch_for(x, [sample[place] for sample in samples]) for place, x in enumerate(self._variables)}


def _batch_for(variable: Variable, fields: Sequence[Any]) -> LoDTensor:
    rows, lengths = _unnested(fields, variable.lod_level)
    try:
        array = np.array(rows, variable.dtype.dtype)
        if array.ndim != len(variable.shape) and variable.shape.count(-1) <= 1:
            array = array.reshape(variable.shape)
    except ValueError as error:
        raise DataError(f"The samples don't fit {variable.name}, of shape {variable.shape}: {error}") from None
    return lod_tensor(array, lengths)


class GeneratorLoader:
    """Batches from a generator. Iterate over it; or if it isn't `iterable`, `start` it and each run takes a batch."""

    @hints("capacity", "use_double_buffer")
    def __init__(
        self,
        feed_list: Sequence[Variable] | None = None,
        capacity: int | None = None,
        use_double_buffer: bool = True,
        iterable: bool = True,
        return_list: bool = False,
    ) -> None:
        self._variables, self.iterable, self._return_list = list(feed_list or ()), iterable, return_list
        self._dynamic = mode.static is False and not self._variables
        self._batches: Reader | None = None
        self._started: Iterator[Any] | None = None
        if not iterable and not self._dynamic:
            default_main_program()._readers.append(self)

    @hints("places")
    def set_batch_generator(self, reader: Reader, places: Places = None) -> Self:
        """`reader` gives an array for each variable."""
        self._batches = reader
        return self

    def set_sample_list_generator(self, reader: Reader, places: Places = None) -> Self:
        """`reader` gives lists of samples."""

        def joined(samples: Sequence[Sequence[object]]) -> list[Field]:
            if self._dynamic:
                return [np.array(field) for field in zip(*samples, strict=True)]
            return list(DataFeeder(self._variables, None).feed(samples).values())

        return self.set_batch_generator(lambda: map(joined, reader()), places)

    def set_sample_generator(
        self, reader: Reader, batch_size: int, drop_last: bool = True, places: Places = None
    ) -> Self:
        """`reader` gives single samples."""
        return self.set_sample_list_generator(readers.batch(reader, batch_size, drop_last), places)

    def _fields(self) -> Iterator[list[Field]]:
        if self._batches is None:
            raise ValueError("This loader has no generator yet.")
        for batch in self._batches():
            fields = [batch] if isinstance(batch, np.ndarray) else batch
            if self._dynamic:
                yield [to_tensor(np.asarray(x)) for x in fields]
            else:
                yield [x if isinstance(x, LoDTensor) else lod_tensor(np.asarray(x)) for x in fields]

    def _named(self, fields: list[Field]) -> dict[str, Field]:
        return dict(zip((x.name for x in self._variables), fields, strict=True))

    def __iter__(self) -> Iterator[Any]:
        """In a program, each batch is in a list with an entry for each place, of which there is one."""
        for fields in self._fields():
            yield fields if self._dynamic else [fields if self._return_list else self._named(fields)]

    __call__ = __iter__

    def start(self) -> None:
        self._started = self._fields()

    def reset(self) -> None:
        self._started = None

    def _next_feed(self) -> dict[str, Field]:
        if self._started is None:
            return {}
        if (fields := next(self._started, None)) is None:
            raise EOFException("The reader has no more batches. Call reset, and start it again.")
        return self._named(fields)


class PyReader(GeneratorLoader):
    """A `GeneratorLoader`, with the earlier names of its methods."""

    decorate_batch_generator = decorate_tensor_provider = GeneratorLoader.set_batch_generator
    decorate_sample_list_generator = decorate_paddle_reader = GeneratorLoader.set_sample_list_generator
    decorate_sample_generator = GeneratorLoader.set_sample_generator


class DataLoader(io.DataLoader):
    """Batches of a dataset's samples. `from_generator` makes a loader for a reader instead."""

    @staticmethod
    @hints("use_multiprocess", "drop_last")
    def from_generator(
        feed_list: Sequence[Variable] | None = None,
        capacity: int | None = None,
        use_double_buffer: bool = True,
        iterable: bool = True,
        return_list: bool = False,
        use_multiprocess: bool = False,
        drop_last: bool = True,
    ) -> GeneratorLoader:
        return GeneratorLoader(feed_list, capacity, use_double_buffer, iterable, return_list)


@public
def create_py_reader_by_data(
    capacity: int, feed_list: Sequence[Variable], name: str | None = None, use_double_buffer: bool = True
) -> PyReader:
    """A reader that feeds these variables by itself, once it is started."""
    return PyReader(feed_list, capacity, use_double_buffer, iterable=False)


@public
def py_reader(
    capacity: int,
    shapes: Sequence[Sequence[int]],
    dtypes: Sequence[DTypeLike],
    lod_levels: Sequence[int] | None = None,
    name: str | None = None,
    use_double_buffer: bool = True,
) -> PyReader:
    """A reader that feeds new variables, which `read_file` gives."""
    fields = zip(shapes, dtypes, lod_levels or [0] * len(shapes), strict=True)
    variables = [new_input(counted_name(name or "py_reader"), *field, checked=False) for field in fields]
    return create_py_reader_by_data(capacity, variables, name, use_double_buffer)


@public
def read_file(reader: PyReader) -> Variable | list[Variable]:
    """The variable, or variables, that a reader feeds."""
    return reader._variables[0] if len(reader._variables) == 1 else list(reader._variables)
