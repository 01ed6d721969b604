"""Dataset: a pipeline of the engine's inside a variant tensor, and the spec of its elements."""

from __future__ import annotations

import builtins
import functools
import itertools
import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.data.pipeline import Pipeline
from pangrad.data.samplers import count_groups
from pangrad.data.seeding import derive_seed
from pangrad.dialects.kit import hints, unsupported_attribute
from pangrad.dialects.tensorflow import autograph, nest
from pangrad.dialects.tensorflow._framework import dtypes, seeds
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    Held,
    InputList,
    Nested,
    Opaque,
    PathLike,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import context, entered, executing_eagerly
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.graph import inside_function
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.placement import on_host
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, TensorShape, TensorSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, Variant, from_array
from pangrad.dialects.tensorflow._ops.control_flow import while_loop
from pangrad.dialects.tensorflow._runtime.function import Trace
from pangrad.dialects.tensorflow.data import _composites, _elements, _graph_iterators, _orders
from pangrad.dialects.tensorflow.data._elements import (
    Columns,
    Failure,
    attempted,
    choosing,
    first_failure,
    normalized,
    tensors_of,
)
from pangrad.dialects.tensorflow.data._iterators import Iterator, NumpyIterator, make_cursor, only_element
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.io import matching_files

AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = -1, -1, -2
_AHEAD = 2  # elements that `prefetch(AUTOTUNE)` keeps ready
_PLAIN = TensorSpec((), dtypes.int64)
_element, _result = operator.itemgetter(0), operator.itemgetter(1)


@op("Dataset", result=lambda *_: VARIANT, gradient=False, runs="on host")
def _pipeline(make: Opaque, tensors: InputList, settings: Any) -> Variant:
    parts = [x.value if isinstance(x, Variant) else x for x in tensors]
    return Variant(_orders.noting_orders(make(parts, *settings), parts))


def built(make: Callable[..., Pipeline], spec: Any, tensors: Sequence[Any] = (), *settings: Any) -> Dataset:
    """`make(tensors, *settings)` gives the pipeline, with the pipelines of datasets among `tensors`."""
    if any(isinstance(x, SymbolicTensor) for x in nest.flatten([list(tensors), settings])):
        return Dataset(_pipeline(make, tensors, settings), spec)
    with entered(None):
        return Dataset(_pipeline(make, tensors, settings), spec)


@op("DatasetCardinality", result=lambda dataset: _PLAIN)
def _cardinality(dataset: Held) -> Any:
    length = dataset.value.length
    count = UNKNOWN_CARDINALITY if length is None else INFINITE_CARDINALITY if length == math.inf else length
    return from_array(count, dtypes.int64)


def _holds(pair: Any) -> Any:
    return type(verdict := _result(pair)) is Failure or verdict[0]


def _passed(pair: Any) -> Any:
    return _result(pair) if type(_result(pair)) is Failure else _element(pair)


def _inner(pair: Any) -> Any:
    return [result] if type(result := _result(pair)) is Failure else result[0].value


def _generated(value: Any, wanted: Any) -> list[Any]:
    if isinstance(wanted._template(), nest.Composite):
        return _composites.components(wanted, value)
    array = np.asarray(value, object if wanted.dtype is dtypes.string else None)
    if value is None:
        raise InvalidArgumentError(f"`generator` yielded None where {wanted} was expected.")
    x = from_array(array, wanted.dtype)
    if not wanted.is_compatible_with(x):
        raise InvalidArgumentError(f"`generator` yielded shape {x.shape} where {wanted.shape} was expected.")
    return [x]


def _spec_of(element: Any) -> Any:
    return nest.map_structure(type_spec_from_value, element)


class Dataset(nest.Composite):
    """A sequence of elements, each of them tensors in tuples and dictionaries. Every method gives a new dataset.

        dataset = tf.data.Dataset.from_tensor_slices((images, labels))
        for x, y in dataset.shuffle(10_000).map(augment).batch(32).prefetch(tf.data.AUTOTUNE):
            ...

    Elements always come in order, however many threads make them. `element_spec` has their shapes and types.
    """

    _kind: str | None = None
    _global_batches: Callable[[], Dataset] | None = None  # for one that has a replica's rows of each

    def __init__(self, variant: Any, element_spec: Nested) -> None:
        self._variant, self.element_spec = variant, element_spec

    def _components(self) -> Any:
        return self._variant

    def _rebuilt(self, components: Any) -> Dataset:
        return Dataset(components, self.element_spec)

    def _trace_key(self) -> Any:
        return Dataset, repr(self.element_spec)

    def _printed_as(self, kind: str) -> Dataset:
        """Take the name of the class that TensorFlow has for this step."""
        self._kind = kind
        return self

    def __repr__(self) -> str:
        return f"<{self._kind or type(self).__name__} element_spec={self.element_spec}>"

    @staticmethod
    def from_tensors(tensors: Nested, name: str | None = None) -> Dataset:
        """A dataset whose one element is `tensors`."""
        element = normalized(tensors)
        return built(lambda flat: Pipeline([tuple(flat)]), _spec_of(element), tensors_of(element))

    @staticmethod
    def from_tensor_slices(tensors: Nested, name: str | None = None) -> Dataset:
        """A dataset of the rows of `tensors`, which may be nested and must all have one length."""
        element = normalized(tensors)
        spec = _spec_of(element)
        rows = built(_elements.rows_for(spec), _elements.one_row(spec), tensors_of(element))
        return rows._printed_as("_TensorSliceDataset")

    @staticmethod
    def range(*args: TensorLike, output_type: DTypeLike = dtypes.int64, name: str | None = None) -> Dataset:
        """A dataset of the numbers that Python's `range` gives for these arguments."""

        def make(_: Any, *bounds: int) -> Pipeline:
            return Pipeline(builtins.range(*bounds)).map(lambda number: (from_array(number, spec.dtype),))

        return built(make, spec := TensorSpec((), output_type), (), *args)._printed_as("_RangeDataset")

    @staticmethod
    def from_generator(
        generator: Callable[..., Any], output_types: Nested | None = None, output_shapes: Nested | None = None,
        args: Sequence[TensorLike] | None = None, output_signature: Nested | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """A dataset of what `generator(*args)` yields, which is called anew for each pass.

        `output_signature` has a TensorSpec for each tensor of an element.
        """
        if not callable(generator) or (output_types is None) == (output_signature is None):
            raise TypeError("from_generator needs a function, and either `output_signature` or `output_types`.")
        spec = _graph_iterators.spec_from(output_types, output_shapes) if output_signature is None else output_signature
        specs = nest.flatten(spec)

        def checked(element: Any) -> tuple[Any, ...]:
            return tuple(itertools.chain(*map(_generated, nest.flatten_up_to(spec, element), specs)))

        def make(arguments: list[Any]) -> Pipeline:
            elements = Pipeline(lambda: _elements.until_failure(lambda: generator(*[x.numpy() for x in arguments])))
            return elements.map(functools.partial(attempted, checked))

        return built(make, spec, [convert_to_tensor(x) for x in args or ()])

    @staticmethod
    def list_files(
        file_pattern: PathLike | Nested, shuffle: bool | None = None, seed: int | None = None, name: str | None = None
    ) -> Dataset:
        """A dataset of the paths that match one or more patterns, shuffled unless `shuffle` is False."""
        with entered(None):
            files = matching_files(
                nest.map_structure(lambda x: str(x) if isinstance(x, os.PathLike) else x, file_pattern)
            )
            if not len(files):
                raise InvalidArgumentError(f"No files matched pattern: {file_pattern!s}")
            dataset = Dataset.from_tensor_slices(np.sort(files.numpy()))
        return dataset.shuffle(len(files), seed) if shuffle is None or shuffle else dataset

    @staticmethod
    def zip(*args: Any, datasets: Nested = None, name: str | None = None) -> Dataset:
        """A dataset of the elements of several side by side, nested as they are, until the shortest ends."""

        def make(parts: list[Pipeline]) -> Pipeline:
            return parts[0].zip(*parts[1:]).map(lambda each: first_failure(each) or tuple(itertools.chain(*each)))

        datasets = datasets or (args[0] if len(args) == 1 else args)
        return built(
            make, nest.map_structure(lambda part: part.element_spec, datasets), tensors_of(datasets)
        )._printed_as("_ZipDataset")

    def _then(self, step: Callable[..., Pipeline], *settings: Any, spec: Any = None) -> Dataset:
        spec = self.element_spec if spec is None else spec
        return built(lambda parts, *values: step(parts[0], *values), spec, [self._variant], *settings)

    def _alike_on_all_ranks(self) -> Dataset:
        return self._then(_orders.alike_on_all_ranks)

    def _traced(
        self, function: Any, step: Callable[[Pipeline], Pipeline], spec_from: Callable[[Any], Any], workers: int = 0
    ) -> Dataset:
        """`step` gets a pipeline of pairs: each flat element, and the flat result of `function` for it."""

        def call(element: Any) -> Any:
            converted = autograph.to_graph(function)
            result = converted(*element) if type(element) is tuple else converted(element)
            return normalized(tuple(result) if isinstance(result, list) else result)

        trace, nested = Trace(call, self.element_spec), inside_function()
        used = [x.value for each in trace.graph.operations for x in nest.flatten(each.call) if isinstance(x, Variant)]
        threads = 0 if trace.graph.seeds.any_generator else workers

        def make(parts: list[Any]) -> Pipeline:
            session, source, captures = context.session, parts[0], parts[1:]

            def result_for(element: Any) -> tuple[Any, ...]:
                with trace.graph.running(session), on_host():
                    return tuple(trace.evaluate([*element, *captures]))

            def evaluate(element: Any) -> tuple[Any, Any]:
                return element, attempted(result_for, element)

            def evaluate_numbered(pair: tuple[Any, int]) -> tuple[Any, Any]:
                with seeds.for_element(pair[1]):
                    return evaluate(pair[0])

            if not trace.graph.seeds.any_seeded:
                return _orders.noting_orders(step(source.map(evaluate, threads)), used)
            numbered = Pipeline(lambda: seeds.numbered(source, trace, nested), source.length)
            return _orders.noting_orders(step(numbered.map(evaluate_numbered, threads)), used)

        return built(make, spec_from(trace.structured_outputs), [self._variant, *trace.subgraph.captures])

    @hints("deterministic")
    def map(
        self, map_func: Callable[..., Any], num_parallel_calls: int | None = None, deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Apply a function to each element. A tuple is passed as several arguments.

        The function is traced once, as by `tf.function`, and runs on `num_parallel_calls` threads.
        """
        workers = min(os.cpu_count() or 1, 8) if num_parallel_calls == AUTOTUNE else num_parallel_calls or 0
        return self._traced(map_func, lambda pairs: pairs.map(_result), _spec_of, workers)._printed_as("_MapDataset")

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """Only the elements for which the predicate holds."""
        return self._traced(predicate, lambda pairs: pairs.filter(_holds).map(_passed), self._unchanged)

    def take_while(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements before the first for which the predicate fails."""

        def step(pairs: Pipeline) -> Pipeline:
            return Pipeline(lambda: itertools.takewhile(_holds, pairs)).map(_passed)

        return self._traced(predicate, step, self._unchanged)

    def _unchanged(self, verdict: Any) -> Any:
        if getattr(verdict, "dtype", None) is not dtypes.bool:
            raise ValueError(f"The `predicate` must return a scalar boolean tensor, not {verdict!r}.")
        return self.element_spec

    def flat_map(self, map_func: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements of the datasets that the function gives for each element, one dataset after another."""
        return self.interleave(map_func, 1)

    @hints("num_parallel_calls", "deterministic")
    def interleave(
        self, map_func: Callable[..., Any], cycle_length: int | None = None, block_length: int | None = None,
        num_parallel_calls: int | None = None, deterministic: bool | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Like `flat_map`, but `cycle_length` datasets take turns to give `block_length` elements."""
        cycle = os.cpu_count() or 1 if cycle_length is None or cycle_length == AUTOTUNE else cycle_length

        def step(pairs: Pipeline) -> Pipeline:
            return pairs.interleave(_inner, cycle, block_length or 1)

        return self._traced(map_func, step, lambda inner: inner.element_spec)

    @hints("num_parallel_calls", "deterministic")
    def batch(
        self, batch_size: TensorLike, drop_remainder: TensorLike = False, num_parallel_calls: int | None = None,
        deterministic: bool | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Stack every `batch_size` elements. The last batch may be smaller, unless it is dropped."""

        def step(source: Pipeline, size: int, drop: bool) -> Pipeline:
            return (
                source.batches(size, drop)
                if isinstance(source, Columns) and collate is _elements.collated
                else _elements.batched(source, size, drop, collate)
            )

        collate = _elements.collate_for(self.element_spec)
        spec = _elements.with_rows(self.element_spec, _static_rows(batch_size, drop_remainder))
        return self._then(step, batch_size, drop_remainder, spec=spec)._printed_as("_BatchDataset")

    def ragged_batch(
        self, batch_size: TensorLike, drop_remainder: TensorLike = False, row_splits_dtype: DTypeLike = dtypes.int64,
        name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Like `batch`, but tensors whose sizes may vary become the rows of ragged ones."""
        loose = Dataset(self._variant, _composites.as_ragged(self.element_spec, row_splits_dtype))
        return loose.batch(batch_size, drop_remainder)

    def padded_batch(
        self, batch_size: TensorLike, padded_shapes: Nested | None = None, padding_values: Nested | None = None,
        drop_remainder: TensorLike = False, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Like `batch`, after padding tensors to `padded_shapes`, in which None is the longest in the batch."""
        specs = nest.flatten(self.element_spec)
        given = (
            [x.shape for x in specs] if padded_shapes is None else nest.flatten_up_to(self.element_spec, padded_shapes)
        )
        shapes = [_padded_shape(shape) for shape in given]
        single = not nest.is_nested(padding_values)
        fills = [padding_values] * len(specs) if single else nest.flatten_up_to(self.element_spec, padding_values)
        values = [
            None if fill is None else operand(get_static_value(fill), x.dtype).numpy()
            for fill, x in builtins.zip(fills, specs, strict=True)
        ]

        def step(source: Pipeline, size: int, drop: bool) -> Pipeline:
            return _elements.batched(source, size, drop, lambda group: _elements.padded_together(group, shapes, values))

        padded = [TensorSpec(shape, x.dtype) for shape, x in builtins.zip(shapes, specs, strict=True)]
        rows = _static_rows(batch_size, drop_remainder)
        spec = _elements.with_rows(nest.pack_sequence_as(self.element_spec, padded), rows)
        return self._then(step, batch_size, drop_remainder, spec=spec)

    def unbatch(self, name: str | None = None) -> Dataset:
        """The rows of each element, one by one."""
        spec = _elements.one_row(self.element_spec)
        sizes = [x.shape.sizes[0] for x in nest.flatten(self.element_spec) if x.shape.rank]
        rows, rows_in = next(filter(None, sizes), None), _elements.rows_for(self.element_spec)

        def step(source: Pipeline) -> Pipeline:
            elements = source.flat_map(lambda batch: [batch] if type(batch) is Failure else rows_in(batch))
            return elements if rows is None else Pipeline(elements, source._counted(lambda length: length * rows))

        return self._then(step, spec=spec)

    def window(
        self, size: TensorLike, shift: TensorLike | None = None, stride: TensorLike = 1,
        drop_remainder: TensorLike = False, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Small datasets of `size` elements that lie `stride` apart, one starting at every `shift`th element."""

        def split(group: list[Any]) -> tuple[Variant, ...]:
            places = builtins.range(len(tensors_of(_elements.template_of(self.element_spec))))
            columns = ([(x[place],) for x in group if type(x) is not Failure] for place in places)
            return tuple(Variant(Pipeline(column)) for column in columns)

        def step(source: Pipeline, size: int, shift: int, stride: int, whole: bool) -> Pipeline:
            if min(size, shift, stride) < 1:
                raise InvalidArgumentError(f"A window's size, shift and stride must be above 0: {size, shift, stride}.")
            spare = (size - 1) * stride if whole else 0
            length = source._counted(lambda length: count_groups(max(length - spare, 0), shift, False))
            return Pipeline(lambda: _elements.windows(iter(source), size, shift, stride, whole), length).map(split)

        spec = nest.map_structure(lambda leaf: type_spec_from_value(Dataset(VARIANT, leaf)), self.element_spec)

        def guarded(source: Pipeline, *settings: Any) -> Pipeline:
            return _elements.failures_first(source, lambda elements: step(elements, *settings))

        return self._then(guarded, size, size if shift is None else shift, stride, drop_remainder, spec=spec)

    def shuffle(
        self, buffer_size: TensorLike, seed: int | None = None, reshuffle_each_iteration: bool | None = None,
        name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Draw each element at random from a buffer of the next `buffer_size`, in a new order on each pass."""

        def step(source: Pipeline, size: int, seed: int, reshuffles: Any) -> Pipeline:
            if seed is not None:
                seed = (seed if global_seed is None else derive_seed(global_seed, seed)) % 2**63
            order = _orders.Order(seed, reshuffles is None or bool(reshuffles))
            shuffled = choosing(
                source, _orders.shuffled, None if size == UNKNOWN_CARDINALITY else size, order, drops=True
            )
            return _orders.noting_orders(shuffled, [source], order)

        global_seed = seeds.global_seed()
        return self._then(step, buffer_size, seed, reshuffle_each_iteration)._printed_as("_ShuffleDataset")

    def repeat(self, count: TensorLike | None = None, name: str | None = None) -> Dataset:
        """Go through the dataset `count` times or, by default, without end."""

        def step(source: Pipeline, count: Any) -> Pipeline:
            return choosing(source, Pipeline.repeat, None if count is None or count < 0 else count)

        return self._then(step, count)._printed_as("_RepeatDataset")

    def take(self, count: TensorLike, name: str | None = None) -> Dataset:
        """The first `count` elements."""
        return self._then(
            lambda source, count: source if count < 0 else choosing(source, Pipeline.take, count), count
        )._printed_as("_TakeDataset")

    def skip(self, count: TensorLike, name: str | None = None) -> Dataset:
        """All but the first `count` elements."""
        return self._then(
            lambda source, count: source.take(0) if count < 0 else choosing(source, Pipeline.skip, count, drops=True),
            count,
        )

    def shard(self, num_shards: TensorLike, index: TensorLike, name: str | None = None) -> Dataset:
        """Every `num_shards`th element, from the one at `index` on."""
        return self._then(
            lambda source, *settings: choosing(source, Pipeline.shard, *settings, drops=True), num_shards, index
        )

    def cache(self, filename: str = "", name: str | None = None) -> Dataset:
        """Keep the elements in memory after the first whole pass."""
        if filename:
            raise UnsupportedError("pangrad caches a dataset only in memory. Call cache() with no file name.")
        return self._then(lambda source: source if _is_in_memory(source) else _orders.in_first_order(source).cache())

    def prefetch(self, buffer_size: TensorLike, name: str | None = None) -> Dataset:
        """Make up to `buffer_size` elements ahead of their use, on another thread."""

        def step(source: Pipeline, size: Any) -> Pipeline:
            return source if size == 0 else source.prefetch(_AHEAD if size in (None, AUTOTUNE) else size)

        return self._then(step, buffer_size)._printed_as("_PrefetchDataset")

    def enumerate(self, start: TensorLike = 0, name: str | None = None) -> Dataset:
        """Pairs of a number, counted from `start`, and an element."""
        return Dataset.zip((Dataset.range(start, np.iinfo(np.int64).max), self))

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """This dataset's elements, and then the other's."""

        def common(first: Any, second: Any) -> TensorSpec:
            if first.dtype is not second.dtype:
                raise TypeError(f"Incompatible dataset elements: {self.element_spec} and {dataset.element_spec}.")
            return TensorSpec(first.shape.most_specific_compatible_shape(second.shape), first.dtype)

        spec = nest.map_structure(common, self.element_spec, dataset.element_spec)
        return built(lambda parts: parts[0].concat(parts[1]), spec, [self._variant, dataset._variant])

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """What the function makes of this dataset."""
        return transformation_func(self)

    def reduce(self, initial_state: Nested, reduce_func: Callable[..., Any], name: str | None = None) -> Nested:
        """Fold all elements into one state, with `reduce_func(state, element)`."""
        advance, current = self._staged_iteration()
        function = autograph.inner(reduce_func)
        return while_loop(lambda _: advance(), lambda x: [function(x, current())], [normalized(initial_state)])[0]

    def get_single_element(self, name: str | None = None) -> Nested:
        """The element of a dataset that has exactly one."""
        template = _elements.template_of(self.element_spec)
        return nest.pack_sequence_as(template, only_element(self._variant, tensors_of(template)), True)

    def cardinality(self) -> Tensor:
        """The number of elements, or INFINITE_CARDINALITY or UNKNOWN_CARDINALITY."""
        return _cardinality(self._variant)

    def __len__(self) -> int:
        return len(self._variant.value)

    def __bool__(self) -> bool:
        return True

    def _iterator(self) -> Iterator:
        return Iterator(make_cursor(self._variant), self.element_spec)

    def __iter__(self) -> Iterator:
        if not executing_eagerly() and not inside_function():
            raise RuntimeError(
                "`tf.data.Dataset` only supports Python-style iteration in eager mode or within tf.function."
            )
        return self._iterator()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise unsupported_attribute(self, name)

    output_types = property(_graph_iterators.get_output_types)
    output_shapes = property(_graph_iterators.get_output_shapes)
    output_classes = property(_graph_iterators.get_output_classes)

    def make_one_shot_iterator(self) -> _graph_iterators.Iterator | Iterator:
        """For 1.x: an iterator that needs no initializing, and goes through the dataset once."""
        return _graph_iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> _graph_iterators.Iterator:
        """For 1.x: an iterator that starts anew each time that its `initializer` is run."""
        return _graph_iterators.make_initializable_iterator(self, shared_name)

    def as_numpy_iterator(self) -> NumpyIterator:
        """An iterator whose elements have arrays in place of tensors."""
        return NumpyIterator(iter(self))

    def _staged_iteration(self) -> Any:
        return self._iterator()._staged_iteration()


def _is_in_memory(source: Pipeline) -> bool:
    return isinstance(source, Columns) and source.order._indexed is not None


def _static_rows(batch_size: Any, drop_remainder: Any) -> Any:
    return get_static_value(batch_size) if get_static_value(drop_remainder) else None


def _padded_shape(shape: Any) -> Any:
    sizes = shape.sizes if isinstance(shape, TensorShape) else [shape] if isinstance(shape, int) else shape
    return None if sizes is None else [None if size == -1 else size for size in sizes]
