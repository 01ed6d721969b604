"""Everything that `fit` accepts as data, as an iterable of batches of tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.core.trees import Walker
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow.keras import _sessions
from pangrad.dialects.tensorflow.keras._composites import from_scipy, is_composite, rows_of
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Data, Tensors
from pangrad.dialects.tensorflow.keras._samples import weighted
from pangrad.dialects.tensorflow.keras._state import Settings, is_version_1
from pangrad.graph import deferred

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data import Dataset
    from pangrad.dialects.tensorflow.nest import Composite


class Sequence:
    """A source of numbered batches: implement `__getitem__` and `__len__`."""

    def __getitem__(self, index: int) -> Data:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def on_epoch_end(self) -> None: ...

    def __iter__(self) -> Iterator[Tensors]:
        return (self[index] for index in range(len(self)))


@public
def unpack_x_y_sample_weight(data: Tensors) -> tuple[Tensors, Tensors, Tensors]:
    """A batch as (x, y, sample_weight), with None for what it lacks."""
    if not isinstance(data, tuple | list):
        return data, None, None
    if not 1 <= len(data) <= 3:
        raise ValueError(f"A batch must be x, (x,), (x, y) or (x, y, sample_weight), but has {len(data)} parts.")
    return (*data, None, None)[:3]  # type: ignore[return-value]


@public
def pack_x_y_sample_weight(x: Tensors, y: Tensors = None, sample_weight: AnyTensor = None) -> Tensors:
    """A batch as `fit` takes it, from those of its parts that are given."""
    if y is None:
        return (x,) if nest.is_nested(x) else x
    return (x, y) if sample_weight is None else (x, y, sample_weight)


def permutation(count: int) -> np.ndarray:
    return ops.to_numpy(ops.random.permutation(count), copy=True)


def _is_list_of_values(value: object) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, int | float | str | bytes | np.generic)


def as_arrays(data: Data) -> Data:
    """NumPy arrays in place of the leaves. A list of numbers, or of such lists, is one array."""
    return Walker(is_leaf=_is_list_of_values).mapped(_as_array, data)


def _as_array(data: Data) -> np.ndarray | Composite | None:
    if data is None or is_composite(data):
        return data
    if hasattr(data, "tocsr"):
        return from_scipy(data)
    array = np.asarray(data)
    if array.dtype == object and array.size and not isinstance(first := array.flat[0], str | bytes):
        if is_version_1():  # as from a table of pandas whose columns differ in type
            return _as_array(array.astype(Settings.floatx))
        raise ValueError(
            f"Failed to convert a NumPy array to a Tensor (Unsupported object type {type(first).__name__}). "
            "Give it one type of numbers, as by `astype`, and pad rows of different lengths."
        )
    return array[:, None] if array.ndim == 1 and is_version_1() else array


def _tensor(array: Data) -> Tensors:
    if array is None or is_composite(array):
        return array
    return from_array(array, tf.as_dtype(Settings.floatx) if array.dtype.kind == "f" else None)


def as_batch(x: Data, y: Data = None, sample_weight: AnyTensor = None) -> Tensors:
    return nest.map_structure(_tensor, pack_x_y_sample_weight(*map(as_arrays, (x, y, sample_weight))))


def is_in_memory(x: object) -> bool:
    return nest.is_nested(x) or hasattr(x, "__array__") or hasattr(x, "tocsr") or is_composite(x)


class _Slices:
    def __init__(self, parts: tuple[Data, ...], batch_size: int | None, steps: int | None, shuffle: bool) -> None:
        self.data, self.shuffle = pack_x_y_sample_weight(*map(as_arrays, parts)), shuffle
        self.arrays = nest.flatten(self.data)
        counts = [array.shape[0] for array in self.arrays if array is not None]
        if len(set(counts)) > 1:
            raise ValueError(
                f"Data cardinality is ambiguous: the arrays have {counts} samples. They must all have as many."
            )
        if not counts or not counts[0]:
            raise ValueError("Expected input data to be non-empty.")
        self.count = counts[0]
        self.batch_size = batch_size or (math.ceil(self.count / steps) if steps else 32)

    def __len__(self) -> int:
        return math.ceil(self.count / self.batch_size)

    def __iter__(self) -> Iterator[Tensors]:
        order = permutation(self.count) if self.shuffle else None
        for start in range(0, self.count, self.batch_size):
            rows: slice | np.ndarray = slice(start, start + self.batch_size)
            rows = rows if order is None else order[rows]
            yield nest.pack_sequence_as(self.data, [_tensor(rows_of(x, rows)) for x in self.arrays])


def _converted(batch: Tensors) -> Tensors:
    return as_batch(*unpack_x_y_sample_weight(batch))


class _Numbered:
    def __init__(self, sequence: Sequence, shuffle: bool) -> None:
        self.sequence, self.shuffle = sequence, shuffle

    def __len__(self) -> int:
        return len(self.sequence)

    def __iter__(self) -> Iterator[Tensors]:
        for index in permutation(len(self)).tolist() if self.shuffle else range(len(self)):
            yield _converted(self.sequence[index])


class _Passes:
    """Batches that can be gone through again, such as another dialect's DataLoader."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __len__(self) -> int:
        return len(self.source)

    def __iter__(self) -> Iterator[Tensors]:
        return map(_converted, self.source)


class _Elements:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        count = int(_sessions.batch_get_value([self.dataset.cardinality()])[0])
        if count < 0:
            raise TypeError("The dataset's length is infinite or unknown.")
        return count

    def __iter__(self) -> Iterator[Tensors]:
        return iter(self.dataset)


def batches(
    x: Data, y: Data = None, sample_weight: AnyTensor = None, batch_size: int | None = None, steps: int | None = None,
    shuffle: bool | str = False,
) -> Iterable[Tensors]:  # fmt: skip
    """Call this in the mode of the program, since a dataset of a 1.x graph must first be built in the session."""
    if is_in_memory(x):
        return _Slices((x, y, sample_weight), batch_size, steps, bool(shuffle))
    if y is not None or sample_weight is not None:
        raise ValueError(f"`y` and `sample_weight` must come with the batches of a {type(x).__name__}, not apart.")
    if isinstance(x, Sequence):
        return _Numbered(x, bool(shuffle))
    if hasattr(x, "element_spec") and hasattr(x, "cardinality"):
        if isinstance(variant := x._components(), SymbolicTensor):
            with variant.graph.running(_sessions.get_session()):
                x = x._rebuilt(deferred.run(variant))
        if steps is None and _sessions.batch_get_value([x.cardinality()])[0] == -1:
            raise ValueError("When providing an infinite dataset, you must specify the number of steps to run.")
        return _Elements(x)
    if isinstance(x, Iterable):
        return map(_converted, x) if isinstance(x, Iterator) else _Passes(x)
    raise ValueError(f"Keras can't take batches from a {type(x).__name__}. Pass arrays, a dataset or a generator.")


def for_steps(data: Iterable[Tensors], steps: int | None) -> Iterable[Tensors]:
    """In 1.x, `evaluate` and `predict` go through a Sequence again if `steps` asks for more than it has."""
    repeats = is_version_1() and isinstance(data, _Numbered) and steps is not None and steps > len(data)
    return Epochs(data, steps, 1) if repeats else data


class RanOut(Exception):
    """The data ended within an epoch, or had nothing left for it."""


class Epochs:
    """Each iteration gives the batches of one epoch. Only what Keras starts again between epochs does so."""

    def __init__(self, data: Iterable[Tensors], steps: int | None, epochs: int) -> None:
        self._data, self._steps = data, None if steps == -1 else steps
        self.done = 0  # how many steps of the first epoch an earlier run did
        self._running: Iterator[Tensors] | None = None  # the one stream from which all epochs take, if there is one
        if isinstance(data, Iterator):
            self._running = data
        elif isinstance(data, _Elements):
            whole = steps is None or (steps == length_of(data) and not is_version_1())
            self._running = None if whole else iter(data)
        elif steps in (None, -1, length_of(data)):
            pass
        elif is_version_1() or isinstance(data, _Passes):
            self._running = self._passes(itertools.count())
        elif isinstance(data, _Slices):
            self._running = self._passes(range(epochs))

    def _passes(self, numbers: Iterable[int]) -> Iterator[Tensors]:
        for _ in numbers:
            empty = True
            for batch in self._data:
                empty = False
                yield batch
            if empty:
                return

    def __iter__(self) -> Iterator[Tensors]:
        count, self.done = self.done, 0
        total = self._steps or (length_of(self._data) if count else None)
        for batch in itertools.islice(self._data if self._running is None else self._running, total and total - count):
            count += 1
            yield batch
        if count < (self._steps or 1):
            raise RanOut


def spec_of(data: object) -> Tensors:
    """The spec that all batches fit, if that is known before the first is made."""
    if isinstance(data, _Elements):
        specs = nest.flatten(data.dataset.element_spec)
        return data.dataset.element_spec if all(x.shape.rank is not None for x in specs) else None
    if not isinstance(data, _Slices) or any(x is None or is_composite(x) for x in data.arrays):
        return None
    rows = data.batch_size if data.count % data.batch_size == 0 else None
    return nest.map_structure(lambda x: tf.TensorSpec((rows, *x.shape[1:]), _tensor(x[:0]).dtype), data.data)


def length_of(data: Any) -> int | None:
    try:
        return len(data)
    except TypeError:
        return None


def end_epoch(data: object) -> None:
    if isinstance(data, _Numbered):
        data.sequence.on_epoch_end()


def split_off_tail(parts: tuple[Data, ...], share: float) -> tuple[Data, Data]:
    if not is_in_memory(parts[0]):
        raise ValueError(f"`validation_split` needs arrays or tensors, not a {type(parts[0]).__name__}.")
    arrays = tuple(map(as_arrays, parts))
    count = nest.flatten(arrays)[0].shape[0]
    cut = math.floor(count * (1 - share))
    if not 0 < cut < count:
        raise ValueError(f"{count} samples are too few to split with `validation_split={share}`.")
    head, tail = (
        nest.map_structure(lambda x, rows=rows: rows_of(x, rows), arrays) for rows in (slice(cut), slice(cut, None))
    )
    return head, tail


def weigh_classes(batch: Tensors, class_weight: Mapping[int, float]) -> Tensors:
    x, y, weights = unpack_x_y_sample_weight(batch)
    if nest.is_nested(y) or sorted(class_weight) != list(range(len(class_weight))):
        raise ValueError(
            f"`class_weight` needs one output, and the keys 0 to the last class, not {sorted(class_weight)}."
        )
    classes = y
    if y.shape.rank > 1:
        classes = tf.argmax(y, -1) if y.shape[-1] > 1 else y[..., 0]
    table = tf.constant([float(class_weight[key]) for key in sorted(class_weight)])
    chosen = tf.gather(table, tf.cast(tf.round(classes) if classes.dtype.is_floating else classes, "int64"))
    return x, y, weighted(chosen, weights)
