"""The iterators of 1.x, which are part of a graph, and whose places a session keeps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import errors, nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Held, Input, Nested, Opaque
from pangrad.dialects.tensorflow._framework.basics import constant
from pangrad.dialects.tensorflow._framework.context import context, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor, Variant
from pangrad.dialects.tensorflow.data import _iterators

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.optional import Optional
    from pangrad.dialects.tensorflow.data._dataset import Dataset


def _key(handle: Tensor) -> tuple[str, bytes]:
    return "iterator", handle._peek().item()


@op("MakeIterator", key="RestartIterator", result=lambda *_: None, stateful=True)
def _restart(handle: Input, dataset: Held, name: str | None = None) -> Any:
    context.session.state[_key(handle)] = Variant(_iterators.Cursor(dataset.value))


@op("OneShotIterator", result=lambda handle, dataset: handle, stateful=True)
def _started(handle: Input, dataset: Opaque) -> Tensor:
    """`dataset` is not an input, so the nodes that make it run only the first time."""
    state = context.session.state
    if _key(handle) not in state:
        variant = dataset._variant
        if not isinstance(variant, Variant):
            variant = context.session.tensors([variant])[0]
        state[_key(handle)] = Variant(_iterators.Cursor(variant.value))
    return handle


@op("IteratorFromStringHandle", result=lambda handle: VARIANT, stateful=True)
def _cursor(handle: Input) -> Tensor:
    if _key(handle) not in context.session.state:
        raise errors.FailedPreconditionError(
            "GetNext() failed because the iterator has not been initialized. Run its `initializer` first."
        )
    return context.session.state[_key(handle)]


@public
def get_output_types(dataset_or_iterator: Dataset | Iterator) -> Nested:
    """The dtype of each tensor of an element."""
    return nest.map_structure(lambda spec: spec.dtype, dataset_or_iterator.element_spec)


@public
def get_output_shapes(dataset_or_iterator: Dataset | Iterator) -> Nested:
    """The shape of each tensor of an element."""
    return nest.map_structure(lambda spec: spec.shape, dataset_or_iterator.element_spec)


@public
def get_output_classes(dataset_or_iterator: Dataset | Iterator) -> Nested:
    """The class of each part of an element."""
    return nest.map_structure(lambda spec: Tensor, dataset_or_iterator.element_spec)


def spec_from(output_types: Nested, output_shapes: Nested) -> Nested:
    shapes = nest.map_structure(lambda _: None, output_types) if output_shapes is None else output_shapes
    return nest.map_structure_up_to(output_types, TensorSpec, shapes, output_types)


def _new_handle() -> Tensor:
    graph = get_default_graph()
    return constant(graph.unique_name("IteratorV2"), dtypes.string)


class Iterator:
    """Gives the next element of a dataset each time that the result of `get_next` is run.

    `handle` is a string tensor, under whose value the session keeps the iterator's place.
    """

    output_types, output_shapes = property(get_output_types), property(get_output_shapes)
    output_classes = property(get_output_classes)

    def __init__(self, handle: Any, element_spec: Nested) -> None:
        self._handle, self.element_spec = handle, element_spec
        self._initializer: Operation | None = None

    @staticmethod
    @hints("shared_name", "output_classes")
    def from_structure(
        output_types: Nested, output_shapes: Nested | None = None, shared_name: str | None = None,
        output_classes: Nested | None = None,
    ) -> Iterator:  # fmt: skip
        """An iterator that `make_initializer` can start on any dataset of such elements."""
        return Iterator(_new_handle(), spec_from(output_types, output_shapes))

    @staticmethod
    @hints("output_classes")
    def from_string_handle(
        string_handle: Tensor, output_types: Nested, output_shapes: Nested | None = None,
        output_classes: Nested | None = None,
    ) -> Iterator:  # fmt: skip
        """An iterator that stands for whichever one's handle is fed."""
        return Iterator(string_handle, spec_from(output_types, output_shapes))

    @property
    def initializer(self) -> Operation:
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def make_initializer(self, dataset: Dataset, name: str | None = None) -> Operation:
        """An op that starts this iterator on the dataset."""
        nest.assert_same_structure(self.element_spec, dataset.element_spec, check_types=False)
        for own, given in zip(nest.flatten(self.element_spec), nest.flatten(dataset.element_spec), strict=True):
            if isinstance(own, TensorSpec) and not own.is_compatible_with(given):
                raise TypeError(f"Expected elements like {self.element_spec} but got {dataset.element_spec}.")
        return _restart(self._handle, dataset._variant, name=name)

    def string_handle(self, name: str | None = None) -> Tensor:
        """The tensor whose value chooses this iterator in `from_string_handle`."""
        return self._handle

    def get_next(self, name: str | None = None) -> Nested:
        """The tensors of the next element. After the last, running them raises OutOfRangeError."""
        return _iterators.Iterator(_cursor(self._handle), self.element_spec).get_next(name)

    def get_next_as_optional(self) -> Optional:
        """The next element, or nothing after the last."""
        return _iterators.Iterator(_cursor(self._handle), self.element_spec).get_next_as_optional()


@public
def make_one_shot_iterator(dataset: Dataset) -> Iterator | _iterators.Iterator:
    """An iterator that needs no initializing, and goes through the dataset once."""
    if executing_eagerly():
        return iter(dataset)
    return Iterator(_started(_new_handle(), dataset), dataset.element_spec)


@public(hints=("shared_name",))
def make_initializable_iterator(dataset: Dataset, shared_name: str | None = None) -> Iterator:
    """An iterator that starts anew each time that its `initializer` is run. The dataset may use placeholders."""
    if executing_eagerly():
        raise RuntimeError("dataset.make_initializable_iterator is not supported when eager execution is enabled.")
    iterator = Iterator(_new_handle(), dataset.element_spec)
    iterator._initializer = iterator.make_initializer(dataset)
    return iterator
