"""Iterators over datasets, in eager code and in graphs."""

from __future__ import annotations

import threading
from collections import abc
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.core.recorder import Recorder
from pangrad.core.recording import unrecorded
from pangrad.core.state import state
from pangrad.data.pipeline import Pipeline
from pangrad.data.seeding import fresh_seed
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes, seeds
from pangrad.dialects.tensorflow._framework.annotations import Held, Nested, Opaque
from pangrad.dialects.tensorflow._framework.context import entered, executing_eagerly, setting
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.placement import on_host
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, CompositeSpec, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, Variant, from_array
from pangrad.dialects.tensorflow._framework.turns import letting_others_run
from pangrad.dialects.tensorflow._runtime.optional import Optional
from pangrad.dialects.tensorflow.data._elements import Element, Failure, Item, template_of, tensors_of
from pangrad.dialects.tensorflow.data._orders import current_passes, orders_of, passes_from
from pangrad.dialects.tensorflow.errors import DataLossError, InvalidArgumentError, OutOfRangeError
from pangrad.ops.random import Generator, drawing_from


class Cursor:
    """One pass over a pipeline. `current` is the element that `advance` last found."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self._orders = pipeline, orders_of(pipeline)
        self.current: Element | None = None
        self._seed, self._tickets = fresh_seed(), [order.take_ticket() for order in self._orders]
        self._lock = threading.RLock()
        self._rewind()

    def _rewind(self) -> None:
        self._elements: abc.Iterator[Item] | None = None
        self.taken, self.obstacle = 0, ""  # why it can't go on
        self._generator, self._passes = Generator(self._seed), passes_from(self._orders, self._tickets)
        self._mapped: dict[object, list[abc.Iterator[int]]] = {}

    def choices(self) -> np.ndarray:
        """The seed of this pass's random ops, then each shuffle's seed, then each one's ticket."""
        return np.array([self._seed, *(order.seed for order in self._orders), *self._tickets], np.int64)

    def fits(self, choices: np.ndarray) -> bool:
        return choices.shape == (1 + 2 * len(self._orders),)

    def seek(self, taken: int, choices: np.ndarray | None = None) -> None:
        """Later iterators of the same dataset also get the orders that they would have got after the saved one."""
        if choices is not None:
            self._seed, *numbers = choices.tolist()
            self._tickets = numbers[len(self._orders) :]
            for order, seed, ticket in zip(self._orders, numbers, self._tickets, strict=False):
                order.seed, order.ticket = seed, ticket + 1
        self._rewind()
        while self.taken < taken and self._pull() is not None:
            pass

    def _pull(self) -> Item | None:
        with self._lock, entered(None), on_host(), seeds.in_iterator(self._mapped):
            if self.obstacle:
                raise UnsupportedError(self.obstacle)
            try:
                with drawing_from(self._generator), setting(current_passes, self._passes):
                    self._elements = self._elements or iter(self.pipeline)
                    element = next(self._elements, None)
            except BaseException:  # which has ended its generators, and that would pass for the end of the data
                self.obstacle = "This iterator was interrupted, and can't go on. Make a new one, or restore it."
                raise
            self.taken += element is not None
        return element

    def _pull_now(self) -> Item | None:
        """Not as part of a recording, in which an element's error would come too late to take its place."""
        if not isinstance(state.recorder, Recorder):
            return self._pull()
        state.recorder.flush()
        with unrecorded():
            return self._pull()

    def take(self) -> Element | None:
        """The next element, or None at the end."""
        element = letting_others_run(self._pull_now)
        if type(element) is Failure:
            raise DataLossError(str(element.error)) if isinstance(element.error, DataError) else element.error
        return element

    def advance(self) -> bool:
        self.current = self.take()
        return self.current is not None


@op("MakeIterator", result=lambda dataset: VARIANT, stateful=True)
def make_cursor(dataset: Held, name: str | None = None) -> Variant:
    return Variant(Cursor(dataset.value))


@op("IteratorGetNext", hints=("specs",), result=lambda cursor, specs: specs, stateful=True, gradient=False)
def _next(cursor: Held, specs: Opaque, name: str | None = None) -> list[Tensor]:
    if (element := cursor.value.take()) is None:
        raise OutOfRangeError("End of sequence")
    return list(element)


@op("IteratorGetNextAsOptional", result=lambda cursor: VARIANT, stateful=True, gradient=False)
def _next_or_none(cursor: Held) -> Variant:
    return Variant(None if (element := cursor.value.take()) is None else list(element))


@op("DatasetToSingleElement", hints=("specs",), result=lambda dataset, specs: specs, stateful=True, gradient=False)
def only_element(dataset: Held, specs: Opaque, name: str | None = None) -> list[Tensor]:
    cursor = Cursor(dataset.value)
    if (element := cursor.take()) is None or cursor.advance():
        raise InvalidArgumentError(f"Dataset {'was empty' if element is None else 'had more than one element'}.")
    return list(element)


@op("IteratorAdvance", result=lambda cursor: TensorSpec((), dtypes.bool), stateful=True, gradient=False)
def _advance(cursor: Held) -> Tensor:
    return from_array(cursor.value.advance())


@op("IteratorCurrent", hints=("specs",), result=lambda cursor, specs: specs, stateful=True, gradient=False)
def _current(cursor: Held, specs: Opaque) -> list[Tensor]:
    return list(cursor.value.current)


class Iterator(nest.Composite):
    """One pass over a dataset, whose place a checkpoint can keep.

    `cursor` is a variant tensor that holds a Cursor.
    """

    def __init__(self, cursor: Any, element_spec: Nested) -> None:
        self._cursor, self.element_spec = cursor, element_spec
        self._template = template_of(element_spec)
        self._specs = tensors_of(self._template)

    def _components(self) -> Tensor:
        return self._cursor

    def _rebuilt(self, components: Tensor) -> Iterator:
        return Iterator(components, self.element_spec)

    def _trace_key(self) -> object:
        return Iterator, repr(self.element_spec)

    def _type_spec(self) -> IteratorSpec:
        return IteratorSpec(self.element_spec)

    def _nested(self, tensors: Sequence[Tensor]) -> Nested:
        return nest._packed(self._template, iter(tensors), True)

    def get_next(self, name: str | None = None) -> Nested:
        """The next element. After the last, it raises OutOfRangeError."""
        return self._nested(_next(self._cursor, self._specs, name=name))

    def get_next_as_optional(self) -> Optional:
        """The next element, or nothing after the last."""
        return Optional(_next_or_none(self._cursor), self.element_spec)

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Nested:
        if not executing_eagerly():
            return self.get_next()
        if (element := self._cursor.value.take()) is None:
            raise StopIteration
        return self._nested(element)

    next = __next__

    def _staged_iteration(self) -> tuple[Callable[[], Tensor], Callable[[], Nested]]:
        return lambda: _advance(self._cursor), lambda: self._nested(_current(self._cursor, self._specs))


class IteratorSpec(CompositeSpec):
    """The spec of an iterator, as of a function's argument."""

    value_type = Iterator

    def __init__(self, element_spec: Nested) -> None:
        self.template = Iterator(VARIANT, element_spec)

    def __repr__(self) -> str:
        return f"IteratorSpec({self.template.element_spec})"


class NumpyIterator:
    """One pass over a dataset, with arrays in place of tensors."""

    def __init__(self, dataset: Iterable[Any]) -> None:
        self._elements: Any = iter(dataset)

    def save(self) -> np.ndarray:
        """Its place, for `restore`."""
        cursor = self._elements._cursor.value
        return np.append(cursor.taken, cursor.choices())

    def restore(self, state: np.ndarray) -> None:
        """Go back, or on, to a place that `save` has given."""
        self._elements._cursor.value.seek(int(state[0]), np.asarray(state[1:]))

    def _checkpoint_children(self) -> dict[str, Iterator]:
        return {"iterator": self._elements}

    def __iter__(self) -> NumpyIterator:
        return self

    def __next__(self) -> Nested:
        return nest.map_structure(lambda x: x.numpy() if hasattr(x, "numpy") else x, next(self._elements))

    next = __next__
