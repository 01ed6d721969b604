"""Dataset: a pipeline of the engine's inside a variant tensor, and the spec of its elements."""

from __future__ import annotations

import builtins
import functools
import itertools
import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.data.pipeline import Pipeline
from pangrad.data.samplers import count_groups
from pangrad.data.seeding import derive_seed
from pangrad.dialects.declare import unsupported_attribute
from pangrad.dialects.tensorflow import autograph, nest
from pangrad.dialects.tensorflow._framework import dtypes, seeds
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import context, entered, executing_eagerly
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.graph import inside_function
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.placement import on_host
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, TensorShape, TensorSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Variant, from_array
from pangrad.dialects.tensorflow._ops.control_flow import while_loop
from pangrad.dialects.tensorflow._runtime.function import Trace
from pangrad.dialects.tensorflow.data import _elements, _orders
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
def _cardinality(dataset: Input) -> Any:
    length = dataset.value.length
    count = UNKNOWN_CARDINALITY if length is None else INFINITE_CARDINALITY if length == math.inf else length
    return from_array(count, dtypes.int64)


def _holds(pair: Any) -> Any:
    return type(verdict := _result(pair)) is Failure or verdict[0]


def _passed(pair: Any) -> Any:
    return _result(pair) if type(_result(pair)) is Failure else _element(pair)


def _inner(pair: Any) -> Any:
    return [result] if type(result := _result(pair)) is Failure else result[0].value


def _generated(value: Any, wanted: TensorSpec) -> Any:
    array = np.asarray(value, object if wanted.dtype is dtypes.string else None)
    if value is None:
        raise InvalidArgumentError(f"`generator` yielded None where {wanted} was expected.")
    x = from_array(array, wanted.dtype)
    if not wanted.is_compatible_with(x):
        raise InvalidArgumentError(f"`generator` yielded shape {x.shape} where {wanted.shape} was expected.")
    return x


def _spec_of(element: Any) -> Any:
    return nest.map_structure(type_spec_from_value, element)


def _makes(kind: str) -> Callable[[Callable[..., Dataset]], Callable[..., Dataset]]:
    """Give a step's result the name under which TensorFlow prints it."""

    def declare(step: Callable[..., Dataset]) -> Callable[..., Dataset]:
        @functools.wraps(step)
        def named(*args: Any, **kwargs: Any) -> Dataset:
            dataset = step(*args, **kwargs)
            dataset._kind = f"_{kind}Dataset"
            return dataset

        return named

    return declare


class Dataset(nest.Composite):
    _kind: str | None = None
    _global_batches: Callable[[], Dataset] | None = None  # for one that has a replica's rows of each

    def __init__(self, variant: Any, element_spec: Any) -> None:
        self._variant, self.element_spec = variant, element_spec

    def _components(self) -> Any:
        return self._variant

    def _rebuilt(self, components: Any) -> Dataset:
        return Dataset(components, self.element_spec)

    def _trace_key(self) -> Any:
        return Dataset, repr(self.element_spec)

    def __repr__(self) -> str:
        return f"<{self._kind or type(self).__name__} element_spec={self.element_spec}>"

    @staticmethod
    def from_tensors(tensors: Any, name: Any = None) -> Dataset:
        element = normalized(tensors)
        return built(lambda flat: Pipeline([tuple(flat)]), _spec_of(element), tensors_of(element))

    @staticmethod
    @_makes("TensorSlice")
    def from_tensor_slices(tensors: Any, name: Any = None) -> Dataset:
        element = normalized(tensors)
        return built(Columns, _elements.one_row(_spec_of(element)), tensors_of(element))

    @staticmethod
    @_makes("Range")
    def range(*args: Any, output_type: Any = dtypes.int64, name: Any = None) -> Dataset:
        def make(_: Any, *bounds: int) -> Pipeline:
            return Pipeline(builtins.range(*bounds)).map(lambda number: (from_array(number, spec.dtype),))

        return built(make, spec := TensorSpec((), output_type), (), *args)

    @staticmethod
    def from_generator(
        generator: Any, output_types: Any = None, output_shapes: Any = None, args: Any = None,
        output_signature: Any = None, name: Any = None,
    ) -> Dataset:  # fmt: skip
        if not callable(generator) or (output_types is None) == (output_signature is None):
            raise TypeError("from_generator needs a function, and either `output_signature` or `output_types`.")
        spec = output_signature
        if spec is None:
            shapes = nest.map_structure(lambda _: None, output_types) if output_shapes is None else output_shapes
            spec = nest.map_structure_up_to(output_types, TensorSpec, shapes, output_types)
        specs = nest.flatten(spec)

        def checked(element: Any) -> tuple[Any, ...]:
            return tuple(map(_generated, nest.flatten_up_to(spec, element), specs))

        def make(arguments: list[Any]) -> Pipeline:
            elements = Pipeline(lambda: _elements.until_failure(lambda: generator(*[x.numpy() for x in arguments])))
            return elements.map(functools.partial(attempted, checked))

        return built(make, spec, [convert_to_tensor(x) for x in args or ()])

    @staticmethod
    def list_files(file_pattern: Any, shuffle: Any = None, seed: Any = None, name: Any = None) -> Dataset:
        from pangrad.dialects.tensorflow.io import matching_files

        with entered(None):
            files = matching_files(
                nest.map_structure(lambda x: str(x) if isinstance(x, os.PathLike) else x, file_pattern)
            )
            if not len(files):
                raise InvalidArgumentError(f"No files matched pattern: {file_pattern}")
            dataset = Dataset.from_tensor_slices(np.sort(files.numpy()))
        return dataset.shuffle(len(files), seed) if shuffle is None or shuffle else dataset

    @staticmethod
    @_makes("Zip")
    def zip(*args: Any, datasets: Any = None, name: Any = None) -> Dataset:
        def make(parts: list[Pipeline]) -> Pipeline:
            return parts[0].zip(*parts[1:]).map(lambda each: first_failure(each) or tuple(itertools.chain(*each)))

        datasets = datasets or (args[0] if len(args) == 1 else args)
        return built(make, nest.map_structure(lambda part: part.element_spec, datasets), tensors_of(datasets))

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

    @_makes("Map")
    def map(
        self, map_func: Any, num_parallel_calls: Any = None, deterministic: Any = None, name: Any = None
    ) -> Dataset:
        workers = min(os.cpu_count() or 1, 8) if num_parallel_calls == AUTOTUNE else num_parallel_calls or 0
        return self._traced(map_func, lambda pairs: pairs.map(_result), _spec_of, workers)

    def filter(self, predicate: Any, name: Any = None) -> Dataset:
        return self._traced(predicate, lambda pairs: pairs.filter(_holds).map(_passed), self._unchanged)

    def take_while(self, predicate: Any, name: Any = None) -> Dataset:
        def step(pairs: Pipeline) -> Pipeline:
            return Pipeline(lambda: itertools.takewhile(_holds, pairs)).map(_passed)

        return self._traced(predicate, step, self._unchanged)

    def _unchanged(self, verdict: Any) -> Any:
        if getattr(verdict, "dtype", None) is not dtypes.bool:
            raise ValueError(f"The `predicate` must return a scalar boolean tensor, not {verdict!r}.")
        return self.element_spec

    def flat_map(self, map_func: Any, name: Any = None) -> Dataset:
        return self.interleave(map_func, 1)

    def interleave(
        self, map_func: Any, cycle_length: Any = None, block_length: Any = None, num_parallel_calls: Any = None,
        deterministic: Any = None, name: Any = None,
    ) -> Dataset:  # fmt: skip
        cycle = os.cpu_count() or 1 if cycle_length in (None, AUTOTUNE) else cycle_length

        def step(pairs: Pipeline) -> Pipeline:
            return pairs.interleave(_inner, cycle, block_length or 1)

        return self._traced(map_func, step, lambda inner: inner.element_spec)

    @_makes("Batch")
    def batch(
        self, batch_size: Any, drop_remainder: Any = False, num_parallel_calls: Any = None, deterministic: Any = None,
        name: Any = None,
    ) -> Dataset:  # fmt: skip
        def step(source: Pipeline, size: int, drop: bool) -> Pipeline:
            return (
                source.batches(size, drop)
                if isinstance(source, Columns)
                else _elements.batched(source, size, drop, _elements.collated)
            )

        spec = _elements.with_rows(self.element_spec, _static_rows(batch_size, drop_remainder))
        return self._then(step, batch_size, drop_remainder, spec=spec)

    def padded_batch(
        self, batch_size: Any, padded_shapes: Any = None, padding_values: Any = None, drop_remainder: Any = False,
        name: Any = None,
    ) -> Dataset:  # fmt: skip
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

    def unbatch(self, name: Any = None) -> Dataset:
        spec = _elements.one_row(self.element_spec)
        sizes = [x.shape.sizes[0] for x in nest.flatten(self.element_spec) if x.shape.rank]
        rows = next(filter(None, sizes), None)

        def step(source: Pipeline) -> Pipeline:
            elements = source.flat_map(lambda batch: [batch] if type(batch) is Failure else Columns(batch))
            return elements if rows is None else Pipeline(elements, source._counted(lambda length: length * rows))

        return self._then(step, spec=spec)

    def window(
        self, size: Any, shift: Any = None, stride: Any = 1, drop_remainder: Any = False, name: Any = None
    ) -> Dataset:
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

    @_makes("Shuffle")
    def shuffle(
        self, buffer_size: Any, seed: Any = None, reshuffle_each_iteration: Any = None, name: Any = None
    ) -> Dataset:
        def step(source: Pipeline, size: int, seed: Any, reshuffles: Any) -> Pipeline:
            if seed is not None:
                seed = (seed if global_seed is None else derive_seed(global_seed, seed)) % 2**63
            order = _orders.Order(seed, reshuffles is None or bool(reshuffles))
            shuffled = choosing(
                source, _orders.shuffled, None if size == UNKNOWN_CARDINALITY else size, order, drops=True
            )
            return _orders.noting_orders(shuffled, [source], order)

        global_seed = seeds.global_seed()
        return self._then(step, buffer_size, seed, reshuffle_each_iteration)

    @_makes("Repeat")
    def repeat(self, count: Any = None, name: Any = None) -> Dataset:
        def step(source: Pipeline, count: Any) -> Pipeline:
            return choosing(source, Pipeline.repeat, None if count is None or count < 0 else count)

        return self._then(step, count)

    @_makes("Take")
    def take(self, count: Any, name: Any = None) -> Dataset:
        return self._then(lambda source, count: source if count < 0 else choosing(source, Pipeline.take, count), count)

    def skip(self, count: Any, name: Any = None) -> Dataset:
        return self._then(
            lambda source, count: source.take(0) if count < 0 else choosing(source, Pipeline.skip, count, drops=True),
            count,
        )

    def shard(self, num_shards: Any, index: Any, name: Any = None) -> Dataset:
        return self._then(
            lambda source, *settings: choosing(source, Pipeline.shard, *settings, drops=True), num_shards, index
        )

    def cache(self, filename: str = "", name: Any = None) -> Dataset:
        if filename:
            raise UnsupportedError("pangrad caches a dataset only in memory. Call cache() with no file name.")
        return self._then(lambda source: source if _is_in_memory(source) else _orders.in_first_order(source).cache())

    @_makes("Prefetch")
    def prefetch(self, buffer_size: Any, name: Any = None) -> Dataset:
        def step(source: Pipeline, size: Any) -> Pipeline:
            return source if size == 0 else source.prefetch(_AHEAD if size in (None, AUTOTUNE) else size)

        return self._then(step, buffer_size)

    def enumerate(self, start: Any = 0, name: Any = None) -> Dataset:
        return Dataset.zip((Dataset.range(start, np.iinfo(np.int64).max), self))

    def concatenate(self, dataset: Dataset, name: Any = None) -> Dataset:
        def common(first: Any, second: Any) -> TensorSpec:
            if first.dtype is not second.dtype:
                raise TypeError(f"Incompatible dataset elements: {self.element_spec} and {dataset.element_spec}.")
            return TensorSpec(first.shape.most_specific_compatible_shape(second.shape), first.dtype)

        spec = nest.map_structure(common, self.element_spec, dataset.element_spec)
        return built(lambda parts: parts[0].concat(parts[1]), spec, [self._variant, dataset._variant])

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        return transformation_func(self)

    def reduce(self, initial_state: Any, reduce_func: Any, name: Any = None) -> Any:
        advance, current = self._staged_iteration()
        function = autograph.inner(reduce_func)
        return while_loop(lambda _: advance(), lambda x: [function(x, current())], [normalized(initial_state)])[0]

    def get_single_element(self, name: Any = None) -> Any:
        template = _elements.template_of(self.element_spec)
        return nest.pack_sequence_as(template, only_element(self._variant, tensors_of(template)), True)

    def cardinality(self) -> Any:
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

    def __getattr__(self, name: str) -> Any:
        """The methods and properties that only 1.x has."""
        if name in ("output_types", "output_shapes", "output_classes"):
            return getattr(_version_1(), f"get_{name}")(self)
        if name in ("make_one_shot_iterator", "make_initializable_iterator"):
            return functools.partial(getattr(_version_1(), name), self)
        raise unsupported_attribute(self, name)

    def as_numpy_iterator(self) -> NumpyIterator:
        return NumpyIterator(iter(self))

    def _staged_iteration(self) -> Any:
        return self._iterator()._staged_iteration()


def _version_1() -> Any:
    from pangrad.dialects.tensorflow.compat.v1 import data

    return data


def _is_in_memory(source: Pipeline) -> bool:
    return isinstance(source, Columns) and source.order._indexed is not None


def _static_rows(batch_size: Any, drop_remainder: Any) -> Any:
    return get_static_value(batch_size) if get_static_value(drop_remainder) else None


def _padded_shape(shape: Any) -> Any:
    sizes = shape.sizes if isinstance(shape, TensorShape) else [shape] if isinstance(shape, int) else shape
    return None if sizes is None else [None if size == -1 else size for size in sizes]
