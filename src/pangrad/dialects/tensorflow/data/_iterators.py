"""Iterators over datasets, in eager code and in graphs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow import _seeds, dtypes, nest
from pangrad.dialects.tensorflow._context import entered, executing_eagerly
from pangrad.dialects.tensorflow._op import Input, Opaque, op
from pangrad.dialects.tensorflow._placement import on_host
from pangrad.dialects.tensorflow._shapes import VARIANT, TensorSpec
from pangrad.dialects.tensorflow._tensor import Variant, from_array
from pangrad.dialects.tensorflow.data._elements import template_of, tensors_of
from pangrad.dialects.tensorflow.errors import DataLossError, OutOfRangeError


class Cursor:
    """One pass over a pipeline. `current` is the element that `advance` last found."""

    def __init__(self, pipeline: Any) -> None:
        self.pipeline = pipeline
        self.elements: Any = None
        self.current: Any = None
        self.taken = 0
        self._mapped: dict[Any, Any] = {}

    def seek(self, taken: int) -> None:
        self.elements, self.taken, self._mapped = None, 0, {}
        while self.taken < taken and self.advance():
            pass

    def advance(self) -> bool:
        try:
            with entered(None), on_host(), _seeds.in_iterator(self._mapped):
                self.elements = self.elements or iter(self.pipeline)
                self.current = next(self.elements, None)
        except DataError as error:
            raise DataLossError(str(error)) from None
        self.taken += self.current is not None
        return self.current is not None


@op("MakeIterator", result=lambda dataset: VARIANT, stateful=True)
def make_cursor(dataset: Input) -> Variant:
    return Variant(Cursor(dataset.value))


@op("IteratorGetNext", result=lambda cursor, specs: specs, stateful=True, gradient=False)
def _next(cursor: Input, specs: Opaque) -> Any:
    if not cursor.value.advance():
        raise OutOfRangeError("End of sequence")
    return list(cursor.value.current)


@op("IteratorAdvance", result=lambda cursor: TensorSpec((), dtypes.bool), stateful=True, gradient=False)
def _advance(cursor: Input) -> Any:
    return from_array(cursor.value.advance())


@op("IteratorCurrent", result=lambda cursor, specs: specs, stateful=True, gradient=False)
def _current(cursor: Input, specs: Opaque) -> Any:
    return list(cursor.value.current)


class Iterator(nest.Composite):
    """`cursor` is a variant tensor that holds a Cursor."""

    def __init__(self, cursor: Any, element_spec: Any) -> None:
        self._cursor, self.element_spec = cursor, element_spec
        self._template = template_of(element_spec)
        self._specs = tensors_of(self._template)

    def _components(self) -> Any:
        return self._cursor

    def _rebuilt(self, components: Any) -> Iterator:
        return Iterator(components, self.element_spec)

    def _trace_key(self) -> Any:
        return Iterator, repr(self.element_spec)

    def _nested(self, tensors: Any) -> Any:
        return nest._packed(self._template, iter(tensors), True)

    def get_next(self, name: str | None = None) -> Any:
        return self._nested(_next(self._cursor, self._specs, name=name))

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        if not executing_eagerly():
            return self.get_next()
        if not self._cursor.value.advance():
            raise StopIteration
        return self._nested(self._cursor.value.current)

    next = __next__

    def _staged_iteration(self) -> tuple[Callable[[], Any], Callable[[], Any]]:
        return lambda: _advance(self._cursor), lambda: self._nested(_current(self._cursor, self._specs))


class NumpyIterator:
    def __init__(self, elements: Iterator) -> None:
        self._elements = elements

    def __iter__(self) -> NumpyIterator:
        return self

    def __next__(self) -> Any:
        return nest.map_structure(lambda x: x.numpy() if hasattr(x, "numpy") else x, next(self._elements))

    next = __next__
