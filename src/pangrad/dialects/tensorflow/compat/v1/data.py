"""`tf.data` of 1.x: iterators that are part of a graph, and whose places a session keeps."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow import errors, nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import constant
from pangrad.dialects.tensorflow._framework.context import context, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, Variant
from pangrad.dialects.tensorflow.data import _iterators

__all__ = [
    "Iterator", "get_output_classes", "get_output_shapes", "get_output_types", "make_initializable_iterator",
    "make_one_shot_iterator",
]  # fmt: skip


def _key(handle: Any) -> tuple[str, bytes]:
    return "iterator", handle.array.item()


@op("MakeIterator", key="RestartIterator", result=lambda *_: None, stateful=True)
def _restart(handle: Input, dataset: Input, name: str | None = None) -> None:
    context.session.state[_key(handle)] = Variant(_iterators.Cursor(dataset.value))


@op("OneShotIterator", result=lambda handle, dataset: handle, stateful=True)
def _started(handle: Input, dataset: Opaque) -> Any:
    """`dataset` is not an input, so the nodes that make it run only the first time."""
    state = context.session.state
    if _key(handle) not in state:
        variant = dataset._variant
        if not isinstance(variant, Variant):
            variant = context.session.tensors([variant])[0]
        state[_key(handle)] = Variant(_iterators.Cursor(variant.value))
    return handle


@op("IteratorFromStringHandle", result=lambda handle: VARIANT, stateful=True)
def _cursor(handle: Input) -> Any:
    if _key(handle) not in context.session.state:
        raise errors.FailedPreconditionError(
            "GetNext() failed because the iterator has not been initialized. Run its `initializer` first."
        )
    return context.session.state[_key(handle)]


def get_output_types(dataset_or_iterator: Any) -> Any:
    return nest.map_structure(lambda spec: spec.dtype, dataset_or_iterator.element_spec)


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    return nest.map_structure(lambda spec: spec.shape, dataset_or_iterator.element_spec)


def get_output_classes(dataset_or_iterator: Any) -> Any:
    return nest.map_structure(lambda spec: Tensor, dataset_or_iterator.element_spec)


def _spec(output_types: Any, output_shapes: Any) -> Any:
    shapes = nest.map_structure(lambda _: None, output_types) if output_shapes is None else output_shapes
    return nest.map_structure_up_to(output_types, TensorSpec, shapes, output_types)


def _new_handle() -> Any:
    graph = get_default_graph()
    return constant(graph.unique_name("IteratorV2"), dtypes.string)


class Iterator:
    """`handle` is a string tensor, under whose value the session keeps the iterator's place."""

    output_types, output_shapes = property(get_output_types), property(get_output_shapes)
    output_classes = property(get_output_classes)

    def __init__(self, handle: Any, element_spec: Any) -> None:
        self._handle, self.element_spec = handle, element_spec
        self._initializer: Any = None

    @staticmethod
    def from_structure(
        output_types: Any, output_shapes: Any = None, shared_name: Any = None, output_classes: Any = None
    ) -> Iterator:
        return Iterator(_new_handle(), _spec(output_types, output_shapes))

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        return Iterator(string_handle, _spec(output_types, output_shapes))

    @property
    def initializer(self) -> Any:
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def make_initializer(self, dataset: Any, name: str | None = None) -> Any:
        nest.assert_same_structure(self.element_spec, dataset.element_spec, check_types=False)
        for own, given in zip(nest.flatten(self.element_spec), nest.flatten(dataset.element_spec), strict=True):
            if isinstance(own, TensorSpec) and not own.is_compatible_with(given):
                raise TypeError(f"Expected elements like {self.element_spec} but got {dataset.element_spec}.")
        return _restart(self._handle, dataset._variant, name=name)

    def string_handle(self, name: str | None = None) -> Any:
        return self._handle

    def get_next(self, name: str | None = None) -> Any:
        return _iterators.Iterator(_cursor(self._handle), self.element_spec).get_next(name)


def make_one_shot_iterator(dataset: Any) -> Any:
    if executing_eagerly():
        return iter(dataset)
    return Iterator(_started(_new_handle(), dataset), dataset.element_spec)


def make_initializable_iterator(dataset: Any, shared_name: Any = None) -> Iterator:
    if executing_eagerly():
        raise RuntimeError("dataset.make_initializable_iterator is not supported when eager execution is enabled.")
    iterator = Iterator(_new_handle(), dataset.element_spec)
    iterator._initializer = iterator.make_initializer(dataset)
    return iterator
