"""Queue inputs with no threads: a queue is a Python iterator, which runs its part of the graph when it is asked."""

from __future__ import annotations

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Int, Nested, Opaque, ShapeLike, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._framework.turns import letting_others_run
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1.python_io import tf_record_iterator

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session
    from pangrad.dialects.tensorflow.data._dataset import Dataset


@op("QueueDequeue", result=lambda queue: queue.specs, stateful=True, gradient=False)
def _dequeue(queue: Opaque, name: str | None = None) -> list[Tensor]:
    element = letting_others_run(queue.take)
    if element is None:
        raise tf.errors.OutOfRangeError("The queue is closed and has insufficient elements.")
    return list(element)


@op("QueueDequeueMany", key="DequeueBatchV1", result=lambda queue, *_: queue.specs, stateful=True, gradient=False)
def _dequeue_batch(queue: Opaque, size: Int, keep_rest: bool, padded: bool, name: str | None = None) -> list[Tensor]:
    elements = letting_others_run(queue.take_many, size)
    if len(elements) < (1 if keep_rest else size):
        raise tf.errors.OutOfRangeError(f"The queue is closed and has insufficient elements (requested {size}).")
    columns = zip(zip(*elements, strict=True), queue.specs, strict=True)
    return [from_array(_stacked(column, spec.dtype, padded), spec.dtype) for column, spec in columns]


def _stacked(column: Sequence[np.ndarray | np.generic | bytes], dtype: tf.DType, padded: bool) -> np.ndarray:
    shapes = {np.shape(x) for x in column}
    if len(shapes) > 1 and not padded:
        raise tf.errors.InvalidArgumentError(f"The elements of a batch have different shapes: {sorted(shapes)}.")
    largest = map(max, zip(*shapes, strict=True))
    batch = np.full((len(column), *largest), b"" if dtype is tf.string else 0, dtype.numpy)
    for row, x in enumerate(column):
        batch[row, ...][tuple(slice(size) for size in np.shape(x))] = x
    return batch


class _Queue:
    """`start` makes a dataset, or any other iterable of flat elements, at the first use in each session."""

    def __init__(self, start: Callable[[], Any], specs: list[TensorSpec]) -> None:
        self._start, self.specs = start, specs
        self._lock = threading.RLock()

    def take(self) -> Any:
        with self._lock:
            return next(self.elements(), None)

    def take_many(self, count: int) -> list[Any]:
        with self._lock:
            return list(itertools.islice(self.elements(), count))

    def dequeue_many(self, n: TensorLike, name: str | None = None) -> Nested:
        return batch(nest.flatten(self.dequeue()), n, name=name)

    def dequeue_up_to(self, n: TensorLike, name: str | None = None) -> Nested:
        return batch(nest.flatten(self.dequeue()), n, allow_smaller_final_batch=True, name=name)

    def elements(self) -> Iterator[Any]:
        state = context.session.state
        if self not in state:
            state[self] = iter(self._start())
        return state[self]

    def dequeue(self, name: str | None = None) -> Any:
        tensors = _dequeue(self, name=name)
        return tensors[0] if len(tensors) == 1 else tensors


def _rows(tensors: list[TensorLike], num_epochs: int | None, shuffle: bool, seed: int | None) -> _Queue:
    columns = [tf.convert_to_tensor(x) for x in tensors]

    def start() -> Dataset:
        values = tuple(context.session.tensors(columns))
        rows = tf.data.Dataset.from_tensor_slices(values)
        if not len(rows):
            raise tf.errors.InvalidArgumentError("An input producer needs at least one element.")
        return (rows.shuffle(len(rows), seed) if shuffle else rows).repeat(num_epochs)

    return _Queue(start, [tf.TensorSpec(x.shape[1:], x.dtype) for x in columns])


@public(hints=("capacity", "shared_name"))
def slice_input_producer(
    tensor_list: list[TensorLike], num_epochs: int | None = None, shuffle: bool = True, seed: int | None = None,
    capacity: int = 32, shared_name: str | None = None, name: str | None = None,
) -> list[Tensor]:  # fmt: skip
    """Tensors that are another row of each of these at every run."""
    return list(_dequeue(_rows(tensor_list, num_epochs, shuffle, seed), name=name))


@public(hints=("capacity", "shared_name", "cancel_op"))
def string_input_producer(
    string_tensor: TensorLike, num_epochs: int | None = None, shuffle: bool = True, seed: int | None = None,
    capacity: int = 32, shared_name: str | None = None, name: str | None = None, cancel_op: Operation | None = None,
) -> _Queue:  # fmt: skip
    """A queue of strings, such as the names of files for a reader."""
    return _rows([string_tensor], num_epochs, shuffle, seed)


@public(hints=("capacity", "shared_name"))
def range_input_producer(
    limit: TensorLike, num_epochs: int | None = None, shuffle: bool = True, seed: int | None = None, capacity: int = 32,
    shared_name: str | None = None, name: str | None = None,
) -> _Queue:  # fmt: skip
    """A queue of the numbers below `limit`."""
    return _rows([tf.range(limit)], num_epochs, shuffle, seed)


@public(hints=("element_shape", "capacity", "shared_name", "summary_name", "cancel_op"))
def input_producer(
    input_tensor: TensorLike, element_shape: Sizes | None = None, num_epochs: int | None = None, shuffle: bool = True,
    seed: int | None = None, capacity: int = 32, shared_name: str | None = None, summary_name: str | None = None,
    name: str | None = None, cancel_op: Operation | None = None,
) -> _Queue:  # fmt: skip
    """A queue of the rows of a tensor."""
    return _rows([input_tensor], num_epochs, shuffle, seed)


@public
def limit_epochs(tensor: TensorLike, num_epochs: int | None = None, name: str | None = None) -> TensorLike:
    """The tensor for so many runs, and then an OutOfRangeError."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0 not {num_epochs}.")
    with tf.control_dependencies([_rows([[0]], num_epochs, False, None).dequeue()]):
        return tf.identity(tensor, name=name)


@public
def match_filenames_once(pattern: Nested, name: str | None = None) -> Tensor:
    """The paths that match a pattern."""
    return tf.io.matching_files(pattern)


def _batches(
    sources: Sequence[Any],
    size: TensorLike,
    many: bool,
    shapes: Sequence[ShapeLike] | None,
    keep_rest: bool,
    padded: bool,
    mix: Callable[[Dataset], Dataset],
    name: str | None,
) -> Any:
    """`sources` are alike, and take turns to give an element."""
    tensors = sources[0]
    flats = [
        [tf.convert_to_tensor(x) for x in ([each[key] for key in tensors] if isinstance(each, dict) else each)]
        for each in sources
    ]
    flat = flats[0]
    specs = [tf.TensorSpec(x.shape[1:] if many else x.shape, x.dtype) for x in flat]
    specs = (
        specs
        if shapes is None
        else [tf.TensorSpec(*pair) for pair in zip(shapes, [x.dtype for x in flat], strict=True)]
    )

    def start() -> Any:
        session = context.session

        def produce() -> Iterator[tuple[np.ndarray, ...]]:
            waiting = deque(flats)
            while waiting:
                try:
                    element = session.tensors(source := waiting.popleft())
                except tf.errors.OutOfRangeError:
                    continue
                waiting.append(source)
                arrays = tuple(x.numpy() for x in element)
                yield from zip(*arrays, strict=True) if many else [arrays]

        elements = mix(tf.data.Dataset.from_generator(produce, output_signature=tuple(specs)))
        return ([x.numpy() for x in element] for element in elements)

    rows = tf.TensorShape([None if keep_rest else tf.get_static_value(size)])
    queue = _Queue(start, [tf.TensorSpec(rows.concatenate(x.shape), x.dtype) for x in specs])
    results = _dequeue_batch(queue, size, keep_rest, padded, name=name)
    if isinstance(tensors, dict):
        return dict(zip(tensors, results, strict=True))
    return results[0] if len(results) == 1 else results


@public(hints=("num_threads", "capacity", "shared_name"))
def batch(
    tensors: Nested, batch_size: TensorLike, num_threads: int = 1, capacity: int = 32, enqueue_many: bool = False,
    shapes: Nested | None = None, dynamic_pad: bool = False, allow_smaller_final_batch: bool = False,
    shared_name: str | None = None, name: str | None = None,
) -> Nested:  # fmt: skip
    """Batches of what `tensors` are in `batch_size` runs of their own."""
    return _batches(
        [tensors], batch_size, enqueue_many, shapes, allow_smaller_final_batch, dynamic_pad, lambda x: x, name
    )


@public(hints=("capacity", "shared_name"))
def batch_join(
    tensors_list: Sequence[Nested], batch_size: TensorLike, capacity: int = 32, enqueue_many: bool = False,
    shapes: Nested | None = None, dynamic_pad: bool = False, allow_smaller_final_batch: bool = False,
    shared_name: str | None = None, name: str | None = None,
) -> Nested:  # fmt: skip
    """Like `batch`, from several sources in turn."""
    return _batches(
        tensors_list, batch_size, enqueue_many, shapes, allow_smaller_final_batch, dynamic_pad, lambda x: x, name
    )


@public(hints=("capacity", "num_threads", "shared_name"))
def shuffle_batch(
    tensors: Nested, batch_size: TensorLike, capacity: int, min_after_dequeue: int, num_threads: int = 1,
    seed: int | None = None, enqueue_many: bool = False, shapes: Nested | None = None,
    allow_smaller_final_batch: bool = False, shared_name: str | None = None, name: str | None = None,
) -> Nested:  # fmt: skip
    """Like `batch`, but drawn at random from a buffer of more than `min_after_dequeue` elements."""
    return shuffle_batch_join(
        [tensors], batch_size, capacity, min_after_dequeue, seed, enqueue_many, shapes, allow_smaller_final_batch,
        name=name,
    )  # fmt: skip


@public(hints=("capacity", "shared_name"))
def shuffle_batch_join(
    tensors_list: Sequence[Nested], batch_size: TensorLike, capacity: int, min_after_dequeue: int,
    seed: int | None = None, enqueue_many: bool = False, shapes: Nested | None = None,
    allow_smaller_final_batch: bool = False, shared_name: str | None = None, name: str | None = None,
) -> Nested:  # fmt: skip
    """Like `shuffle_batch`, from several sources in turn."""

    def mix(elements: Dataset) -> Dataset:
        return elements.shuffle(min_after_dequeue + 1, seed)

    return _batches(tensors_list, batch_size, enqueue_many, shapes, allow_smaller_final_batch, False, mix, name)


class _Reader:
    """Gives a key and a record at each run, from the files that a queue names."""

    def __init__(self, name: str | None = None) -> None:
        self._queues: dict[_Queue, _Queue] = {}

    def _records(self, path: bytes) -> Iterator[bytes]:
        raise NotImplementedError

    def _key(self, path: bytes, place: int) -> bytes:
        return b"%s:%d" % (path, place)

    def read_up_to(self, queue: Any, num_records: TensorLike, name: str | None = None) -> tuple[Tensor, ...]:
        return tuple(batch(self.read(queue), num_records, allow_smaller_final_batch=True, name=name))

    def read(self, queue: Any, name: str | None = None) -> tuple[Tensor, ...]:
        file = queue.dequeue()

        def records_in(session: Session) -> Iterator[tuple[Tensor, Tensor]]:
            with suppress(tf.errors.OutOfRangeError):
                while True:
                    path = session.tensors([file])[0].numpy()
                    for place, record in enumerate(self._records(path)):
                        yield from_array(self._key(path, place)), from_array(record)

        def start() -> Iterator[Any]:
            return records_in(context.session)

        records = self._queues.setdefault(queue, _Queue(start, [tf.TensorSpec((), tf.string)] * 2))
        return tuple(records.dequeue(name))


class WholeFileReader(_Reader):
    """Reads each file of a queue as one record."""

    def _records(self, path: bytes) -> Iterator[bytes]:
        yield tf.io.read_file(path).numpy()

    def _key(self, path: bytes, place: int) -> bytes:
        return path


class TextLineReader(_Reader):
    """Reads the lines of a queue's files."""

    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__()
        self._skipped = skip_header_lines or 0

    def _records(self, path: bytes) -> Iterator[bytes]:
        return (line.numpy() for line in tf.data.TextLineDataset(path).skip(self._skipped))

    def _key(self, path: bytes, place: int) -> bytes:
        return super()._key(path, place + self._skipped + 1)


class FixedLengthRecordReader(_Reader):
    """Reads pieces of `record_bytes` bytes from a queue's files."""

    def __init__(
        self, record_bytes: int, header_bytes: int | None = None, footer_bytes: int | None = None,
        hop_bytes: int | None = None, name: str | None = None, encoding: str | None = None,
    ) -> None:  # fmt: skip
        only_default("FixedLengthRecordReader", hop_bytes=hop_bytes or None)
        super().__init__()
        self._sizes, self._compression = (record_bytes, header_bytes, footer_bytes), encoding

    def _records(self, path: bytes) -> Iterator[bytes]:
        records = tf.data.FixedLengthRecordDataset(path, *self._sizes, compression_type=self._compression)
        return (record.numpy() for record in records)


class TFRecordReader(_Reader):
    """Reads the records of a queue's TFRecord files."""

    def __init__(self, name: str | None = None, options: Any = None) -> None:
        super().__init__()
        self._options = options

    def _records(self, path: bytes) -> Iterator[bytes]:
        return tf_record_iterator(path, self._options)
