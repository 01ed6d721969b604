"""`tf.queue`: queues of tensors between threads."""

from __future__ import annotations

import bisect
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.data.stages import padded
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, InputList, Int, Nested, Opaque
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._framework.graph import executing_eagerly_outside_functions
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.seeds import global_seed, stream_of
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._framework.turns import letting_others_run
from pangrad.dialects.tensorflow.errors import (
    CancelledError,
    DeadlineExceededError,
    InvalidArgumentError,
    OutOfRangeError,
)

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session

__all__ = ["FIFOQueue", "PaddingFIFOQueue", "PriorityQueue", "QueueBase", "RandomShuffleQueue"]

_PATIENCE = 0.2  # seconds between looks at whether the session has been closed, or the run has timed out
Element = list[np.ndarray]


class _Contents:
    def __init__(self, seed: int | None) -> None:
        self.elements: list[Element] = []
        self.changed = threading.Condition()
        self.closed = self.cancelled = False
        numbers = [number for number in (global_seed(), seed) if number is not None]
        self.stream = stream_of(numbers) if numbers else ops.random.Generator()

    def wait_until(self, is_ready: Callable[[], object], session: Session | None) -> None:
        while not self.changed.wait_for(is_ready, _PATIENCE):
            if session is not None:
                session.check_waiting()


def _put(queue: QueueBase, contents: _Contents, elements: Sequence[Element], session: Session | None) -> None:
    with contents.changed:
        if contents.closed:
            raise CancelledError(f"The queue {queue.name} is closed.")
        for element in elements:
            contents.wait_until(lambda: contents.cancelled or len(contents.elements) < queue._capacity, session)
            if contents.cancelled:
                raise CancelledError("Enqueue operation was cancelled")
            queue._add(contents.elements, element)
            contents.changed.notify_all()


def _take(queue: QueueBase, contents: _Contents, count: int, least: int, session: Session | None) -> list[Element]:
    taken: list[Element] = []
    with contents.changed:
        while len(taken) < count:
            try:
                contents.wait_until(lambda: contents.closed or len(contents.elements) > queue._kept, session)
            except DeadlineExceededError:
                contents.elements[:0] = taken
                raise
            if not contents.elements:
                break
            taken.append(contents.elements.pop(queue._next_place(contents)))
            contents.changed.notify_all()
        if len(taken) < least:
            contents.elements[:0] = taken
            raise OutOfRangeError(
                f"{type(queue).__name__} '{queue.name}' is closed and has insufficient elements "
                f"(requested {count}, current size {len(taken)})"
            )
    return taken


@op("QueueEnqueueV2", result=lambda *_: None, stateful=True, gradient=False, runs="on host")
def _enqueue(queue: Opaque, components: InputList, many: bool, name: str | None = None) -> None:
    arrays = [np.array(x._peek()) for x in components]
    if many and len({array.shape[:1] for array in arrays} | {arrays[0].shape[:1] or (0,)}) != 1:
        raise InvalidArgumentError(f"All components must have one number of rows, not {[x.shape for x in arrays]}.")
    elements = [[array[row, ...] for array in arrays] for row in range(len(arrays[0]))] if many else [arrays]
    for shape, array in zip(queue.shapes, arrays, strict=True):
        if not shape.is_compatible_with(array.shape[many:]):
            raise InvalidArgumentError(f"Shape mismatch in a component: expected {shape}, got {array.shape[many:]}.")
    letting_others_run(_put, queue, queue._contents(), elements, context.session)


def _specs(queue: QueueBase, *rows: int | None) -> list[TensorSpec]:
    return [
        TensorSpec(TensorShape(rows) + shape, dtype) for shape, dtype in zip(queue.shapes, queue.dtypes, strict=True)
    ]


@op("QueueDequeueV2", result=_specs, stateful=True, runs="on host")
def _dequeue(queue: Opaque, name: str | None = None) -> list[Tensor]:
    (element,) = letting_others_run(_take, queue, queue._contents(), 1, 1, context.session)
    return list(map(from_array, element, queue.dtypes))


@op(
    "QueueDequeueManyV2",
    result=lambda queue, n, exact: _specs(queue, n if exact else None),
    stateful=True,
    runs="on host",
)
def _dequeue_many(queue: Opaque, n: Int, exact: bool, name: str | None = None) -> list[Tensor]:
    elements = letting_others_run(_take, queue, queue._contents(), n, n if exact else min(n, 1), context.session)
    columns = [queue._stacked([element[place] for element in elements], place) for place in range(len(queue.dtypes))]
    return list(map(from_array, columns, queue.dtypes))


@op("QueueCloseV2", result=lambda *_: None, stateful=True)
def _close(queue: Opaque, cancel_pending_enqueues: bool, name: str | None = None) -> None:
    contents = queue._contents()
    with contents.changed:
        contents.closed, contents.cancelled = True, contents.cancelled or cancel_pending_enqueues
        contents.changed.notify_all()


@op("QueueSizeV2", result=lambda queue: TensorSpec((), dtypes.int32), stateful=True, runs="on host")
def _size(queue: Opaque, name: str | None = None) -> Tensor:
    return from_array(len(queue._contents().elements), dtypes.int32)


@op("QueueIsClosedV2", result=lambda queue: TensorSpec((), dtypes.bool), stateful=True, runs="on host")
def _is_closed(queue: Opaque, name: str | None = None) -> Tensor:
    return from_array(queue._contents().closed)


def _listed(x: Tree) -> list[Tree]:
    return list(x) if isinstance(x, list | tuple) else [x]


class QueueBase:
    """Holds elements, each of one or more tensors. Adding waits while it is full, and taking while it is empty.

    One that is made in a graph of 1.x has its own contents in each session.
    """

    _kept = 0  # elements that must stay behind while it is open

    def __init__(
        self, capacity: int, types: Nested, shapes: Nested, names: Nested, name: str, seed: int | None = None
    ) -> None:
        self.dtypes, self.name = [dtypes.as_dtype(x) for x in _listed(types)], name
        self.names = None if names is None else _listed(names)
        if shapes is not None and (isinstance(shapes, TensorShape) or all(isinstance(x, int | None) for x in shapes)):
            shapes = [shapes]
        self.shapes = [TensorShape(shape) for shape in shapes or [None] * len(self.dtypes)]
        if {len(self.shapes), len(self.names or self.dtypes)} != {len(self.dtypes)}:
            raise ValueError("A queue's shapes and names must be as many as its dtypes.")
        self._capacity, self._seed = float("inf") if capacity < 0 else capacity, seed
        self._own = _Contents(seed) if executing_eagerly_outside_functions() else None

    def _contents(self) -> _Contents:
        return (
            self._own
            or context.session.state.get(self)
            or context.session.state.setdefault(self, _Contents(self._seed))
        )

    def _add(self, elements: list[Element], element: Element) -> None:
        elements.append(element)

    def _next_place(self, contents: _Contents) -> int:
        return 0

    def _stacked(self, arrays: list[np.ndarray], place: int) -> np.ndarray:
        if not self.shapes[place].is_fully_defined():
            raise InvalidArgumentError("Taking several elements needs a queue whose shapes are given.")
        return np.stack(arrays) if arrays else np.zeros((0, *self.shapes[place].sizes), self.dtypes[place].numpy)

    def _components(self, vals: Nested) -> list[Tensor]:
        if isinstance(vals, Mapping) != (self.names is not None) or (self.names and set(vals) != set(self.names)):
            raise ValueError(
                f"A queue takes a dictionary if it has names, with those as keys. Its names: {self.names}."
            )
        values = [vals[name] for name in self.names] if self.names else _listed(vals)
        return [convert_to_tensor(x, dtype) for x, dtype in zip(values, self.dtypes, strict=False)]

    def _nested(self, tensors: list[Tensor]) -> Nested:
        return (
            dict(zip(self.names, tensors, strict=True)) if self.names else tensors[0] if len(tensors) == 1 else tensors
        )

    def enqueue(self, vals: Nested, name: str | None = None) -> Operation | None:
        return _enqueue(self, self._components(vals), False, name)

    def enqueue_many(self, vals: Nested, name: str | None = None) -> Operation | None:
        return _enqueue(self, self._components(vals), True, name)

    def dequeue(self, name: str | None = None) -> Nested:
        return self._nested(_dequeue(self, name))

    def dequeue_many(self, n: Int, name: str | None = None) -> Nested:
        return self._nested(_dequeue_many(self, n, True, name))

    def dequeue_up_to(self, n: Int, name: str | None = None) -> Nested:
        """Like `dequeue_many`, but a closed queue gives what it has left."""
        return self._nested(_dequeue_many(self, n, False, name))

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation | None:
        return _close(self, cancel_pending_enqueues, name)

    def is_closed(self, name: str | None = None) -> Tensor:
        return _is_closed(self, name)

    def size(self, name: str | None = None) -> Tensor:
        return _size(self, name)


class FIFOQueue(QueueBase):
    """Gives its elements in the order in which they came."""

    @hints("shared_name")
    def __init__(
        self, capacity: int, dtypes: DTypeLike | Nested, shapes: Nested = None, names: Nested = None,
        shared_name: str | None = None, name: str = "fifo_queue",
    ) -> None:  # fmt: skip
        super().__init__(capacity, dtypes, shapes, names, name)


class PaddingFIFOQueue(QueueBase):
    """A FIFOQueue whose shapes may have unknown sizes. Elements that are taken together are padded to one shape."""

    @hints("shared_name")
    def __init__(
        self, capacity: int, dtypes: DTypeLike | Nested, shapes: Nested, names: Nested = None,
        shared_name: str | None = None, name: str = "padding_fifo_queue",
    ) -> None:  # fmt: skip
        super().__init__(capacity, dtypes, shapes, names, name)

    def _stacked(self, arrays: list[np.ndarray], place: int) -> np.ndarray:
        sizes, dtype = self.shapes[place].as_list(), self.dtypes[place].numpy
        if not arrays:
            return np.zeros([0, *(size or 0 for size in sizes)], dtype)
        return np.stack(padded(arrays, sizes, b"" if dtype.kind == "O" else 0))


class RandomShuffleQueue(QueueBase):
    """Gives its elements in a random order and, until it is closed, keeps `min_after_dequeue` of them to mix with."""

    @hints("shared_name")
    def __init__(
        self, capacity: int, min_after_dequeue: int, dtypes: DTypeLike | Nested, shapes: Nested = None,
        names: Nested = None, seed: int | None = None, shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:  # fmt: skip
        super().__init__(capacity, dtypes, shapes, names, name, seed)
        if min_after_dequeue >= self._capacity:
            raise InvalidArgumentError(f"min_after_dequeue {min_after_dequeue} must be < capacity {capacity}")
        self._kept = min_after_dequeue

    def _next_place(self, contents: _Contents) -> int:
        return int(contents.stream.integers(0, len(contents.elements), ()))


class PriorityQueue(QueueBase):
    """Each element starts with an int64, and the one with the least goes first."""

    @hints("shared_name")
    def __init__(
        self, capacity: int, types: DTypeLike | Nested, shapes: Nested = None, names: Nested = None,
        shared_name: str | None = None, name: str = "priority_queue",
    ) -> None:  # fmt: skip
        types = _listed(types)
        shapes = [None] * len(types) if shapes is None else shapes or [()]
        super().__init__(capacity, ["int64", *types], [(), *shapes], names, name)

    def _add(self, elements: list[Element], element: Element) -> None:
        bisect.insort(elements, element, key=lambda each: int(each[0]))
