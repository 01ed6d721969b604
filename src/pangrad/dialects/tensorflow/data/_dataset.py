"""Dataset: a pipeline of the engine's inside a variant tensor, and the spec of its elements."""

from __future__ import annotations

import bisect
import builtins
import copy
import functools
import itertools
import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core import threads
from pangrad.core.errors import UnsupportedError
from pangrad.data.pipeline import Pipeline
from pangrad.data.samplers import count_groups, require_count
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
from pangrad.dialects.tensorflow._framework.context import entered, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import inside_function
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import (
    VARIANT,
    CompositeSpec,
    TensorShape,
    TensorSpec,
)
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, Variant, from_array
from pangrad.dialects.tensorflow._ops.arrays import cast
from pangrad.dialects.tensorflow._ops.control_flow import while_loop
from pangrad.dialects.tensorflow.data import _composites, _elements, _graph_iterators, _orders, _stored, _streams
from pangrad.dialects.tensorflow.data._elements import (
    Blocks,
    Columns,
    Element,
    Failure,
    Item,
    attempted,
    choosing,
    first_failure,
    loosest,
    normalized,
    spec_of,
    tensors_of,
)
from pangrad.dialects.tensorflow.data._functions import BoundFunction, ElementFunction, holds, key_function, passed
from pangrad.dialects.tensorflow.data._iterators import Cursor, Iterator, NumpyIterator, make_cursor, only_element
from pangrad.dialects.tensorflow.data._options import Options
from pangrad.dialects.tensorflow.data._padding import Padding
from pangrad.dialects.tensorflow.errors import InvalidArgumentError, calling_python
from pangrad.dialects.tensorflow.io import matching_files
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensorSpec

AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = -1, -1, -2
_AHEAD = 2  # elements that `prefetch(AUTOTUNE)` keeps ready
_PLAIN = TensorSpec((), dtypes.int64)
_ENDLESS = 2**32  # elements


@op("Dataset", result=lambda *_: VARIANT, gradient=False, runs="on host")
def _pipeline(make: Opaque, tensors: InputList, settings: Sequence[object]) -> Variant:
    parts = [x.value if isinstance(x, Variant) else x for x in tensors]
    pipeline = _orders.noting_orders(make(parts, *settings), parts)
    if "_options" not in vars(pipeline) and (given := [x._options for x in parts if hasattr(x, "_options")]):
        vars(pipeline)["_options"] = functools.reduce(Options.merge, given)
    return Variant(pipeline)


def built(make: Callable[..., Pipeline], spec: Nested, tensors: Sequence[object] = (), *settings: object) -> Dataset:
    """`make(tensors, *settings)` gives the pipeline, with the pipelines of datasets among `tensors`."""
    if any(isinstance(x, SymbolicTensor) for x in nest.flatten([list(tensors), settings])):
        return Dataset(_pipeline(make, tensors, settings), spec)
    with entered(None):
        return Dataset(_pipeline(make, tensors, settings), spec)


@op("DatasetCardinality", result=lambda dataset: _PLAIN)
def _cardinality(dataset: Held) -> Tensor:
    length = dataset.value.length
    count = UNKNOWN_CARDINALITY if length is None else INFINITE_CARDINALITY if length == math.inf else length
    return from_array(count, dtypes.int64)


def _inner(result: tuple[Held, ...] | Failure) -> Iterable[Item]:
    return [result] if type(result) is Failure else result[0].value


def _generated(value: object, wanted: TensorSpec | CompositeSpec) -> list[Tensor]:
    if isinstance(wanted, CompositeSpec) and isinstance(wanted._template(), nest.Composite):
        return _composites.components(wanted, value)
    array = np.asarray(value, object if wanted.dtype is dtypes.string else None)
    if value is None:
        raise InvalidArgumentError(f"`generator` yielded None where {wanted} was expected.")
    x = from_array(array, wanted.dtype)
    if not wanted.is_compatible_with(x):
        raise InvalidArgumentError(f"`generator` yielded shape {x.shape} where {wanted.shape} was expected.")
    return [x]


def _thinned(source: Pipeline, rest: Pipeline) -> Pipeline:
    """The search for the next element of `rest` may never end, if `source` doesn't."""
    return _orders.in_step(rest) if (source.length or 0) > _ENDLESS else rest


class DatasetSpec(CompositeSpec):
    """The spec of a dataset, as of a function's argument or of a window."""

    def __init__(self, element_spec: Nested, dataset_shape: Sequence[int] = ()) -> None:
        self.element_spec, self._dataset_shape = element_spec, TensorShape(dataset_shape)
        self.template = Dataset(VARIANT, element_spec)

    @property
    def value_type(self) -> type[Dataset]:
        return Dataset

    def __repr__(self) -> str:
        return f"DatasetSpec({self.element_spec}, {self._dataset_shape!r})"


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

    def _components(self) -> Tensor:
        return self._variant

    def _rebuilt(self, components: Tensor) -> Dataset:
        return Dataset(components, self.element_spec)

    def _trace_key(self) -> object:
        return Dataset, repr(self.element_spec)

    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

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
        return built(lambda flat: Pipeline([tuple(flat)]), spec_of(element), tensors_of(element))._printed_as(
            "_TensorDataset"
        )

    @staticmethod
    def from_tensor_slices(tensors: Nested, name: str | None = None) -> Dataset:
        """A dataset of the rows of `tensors`, which may be nested and must all have one length."""
        element = normalized(tensors)
        spec = spec_of(element)
        rows = built(_elements.rows_for(spec), _elements.one_row(spec), tensors_of(element))
        return rows._printed_as("_TensorSliceDataset")

    @staticmethod
    def range(*args: TensorLike, output_type: DTypeLike = dtypes.int64, name: str | None = None) -> Dataset:
        """A dataset of the numbers that Python's `range` gives for these arguments."""

        def make(_: object, *bounds: int) -> Pipeline:
            return Pipeline(builtins.range(*bounds)).map(lambda number: (from_array(number, spec.dtype),))

        return built(make, spec := TensorSpec((), output_type), (), *args)._printed_as("_RangeDataset")

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Nested]], output_types: Nested | None = None,
        output_shapes: Nested | None = None, args: Sequence[TensorLike] | None = None,
        output_signature: Nested | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """A dataset of what `generator(*args)` yields, which is called anew for each pass.

        `output_signature` has a TensorSpec for each tensor of an element.
        """
        if not callable(generator) or (output_types is None) == (output_signature is None):
            raise TypeError("from_generator needs a function, and either `output_signature` or `output_types`.")
        spec = _graph_iterators.spec_from(output_types, output_shapes) if output_signature is None else output_signature
        specs = nest.flatten(spec)

        def checked(element: Nested) -> Element:
            return tuple(itertools.chain(*map(_generated, nest.flatten_up_to(spec, element), specs)))

        def generated(arguments: Sequence[Tensor]) -> Iterable[Nested]:
            with calling_python():
                yield from generator(*[x.numpy() for x in arguments])

        def make(arguments: list[Tensor]) -> Pipeline:
            elements = Pipeline(lambda: _elements.until_failure(lambda: generated(arguments)))
            return _orders.in_step(elements.map(functools.partial(attempted, checked)))

        return built(make, spec, [convert_to_tensor(x) for x in args or ()])._printed_as("_FlatMapDataset")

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
    def zip(*args: Nested, datasets: Nested = None, name: str | None = None) -> Dataset:
        """A dataset of the elements of several side by side, nested as they are, until the shortest ends."""

        def make(parts: list[Pipeline]) -> Pipeline:
            return parts[0].zip(*parts[1:]).map(lambda each: first_failure(each) or tuple(itertools.chain(*each)))

        datasets = datasets or (args[0] if len(args) == 1 else args)
        return built(
            make, nest.map_structure(lambda part: part.element_spec, datasets), tensors_of(datasets)
        )._printed_as("_ZipDataset")

    @staticmethod
    def counter(
        start: TensorLike = 0, step: TensorLike = 1, dtype: DTypeLike = dtypes.int64, name: str | None = None
    ) -> Dataset:
        """The numbers from `start` on, without end."""

        def make(_: object, start: int, step: int) -> Pipeline:
            return Pipeline(lambda: itertools.count(start, step), math.inf).map(lambda x: (from_array(x, spec.dtype),))

        return built(make, spec := TensorSpec((), dtype), (), start, step)._printed_as("_ScanDataset")

    @staticmethod
    def random(
        seed: int | None = None, rerandomize_each_iteration: bool | None = None, name: str | None = None
    ) -> Dataset:
        """Random integers of 32 bits, without end. Each pass has the same, unless they are rerandomized."""

        def make(_: object, seed: int | None) -> Pipeline:
            order = _orders.order_for(seed, global_seed, bool(rerandomize_each_iteration))
            return _orders.noting_orders(
                Pipeline(lambda: _streams.random_numbers(order.next_seed()), math.inf), [], order
            )

        global_seed = seeds.global_seed()
        return built(make, _PLAIN, (), seed)._printed_as("_RandomDataset")

    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each number in `choice_dataset`, the next element of the dataset at that place."""
        if not isinstance(choice_dataset, Dataset) or not _PLAIN.is_compatible_with(choice_dataset.element_spec):
            raise TypeError("`choice_dataset` must be a dataset of scalars of int64.")

        def mix(sources: Sequence[Pipeline], choices: Pipeline) -> Pipeline:
            return Pipeline(lambda: _streams.chosen(sources, choices, stop_on_empty_dataset))

        return _mixed(datasets, choice_dataset, mix)

    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[Dataset], weights: TensorLike | Dataset | None = None, seed: int | None = None,
        stop_on_empty_dataset: bool = False, rerandomize_each_iteration: bool | None = None,
    ) -> Dataset:  # fmt: skip
        """Each element is the next of a dataset that is drawn by `weights`, which may be a dataset of such vectors."""

        def mix(sources: Sequence[Pipeline], weights: Pipeline) -> Pipeline:
            order = _orders.order_for(
                seed, global_seed, bool(rerandomize_each_iteration) or seed is None is global_seed
            )
            mixed = Pipeline(lambda: _streams.sampled(sources, weights, order.next_seed(), stop_on_empty_dataset))
            return _orders.noting_orders(mixed, [], order)

        global_seed = seeds.global_seed()
        if not isinstance(weights, Dataset):
            weights = Dataset.from_tensors([1.0] * len(datasets) if weights is None else weights).repeat()
        if not weights.element_spec.shape.is_compatible_with([len(datasets)]):
            raise ValueError(f"`weights` must have an entry for each of the {len(datasets)} datasets.")
        return _mixed(datasets, weights, mix)

    @staticmethod
    def load(
        path: PathLike, element_spec: Nested = None, compression: str | None = None,
        reader_func: Callable[[Dataset], Dataset] | None = None,
    ) -> Dataset:  # fmt: skip
        """A dataset that `save` has written. `reader_func` may make it from the dataset of its shards."""
        shards, spec, count = _stored.load(path, element_spec, compression)
        nested = built(lambda _: Pipeline([(Variant(shard),) for shard in shards]), DatasetSpec(spec))
        elements = reader_func(nested) if reader_func else nested.interleave(lambda shard: shard, len(shards) or 1)
        return elements._then(lambda source: source if reader_func else Pipeline(source, count))._printed_as(
            "_LoadDataset"
        )

    def save(
        self, path: PathLike, compression: str | None = None, shard_func: Callable[..., TensorLike] | None = None,
        checkpoint_args: Mapping[str, object] | None = None,
    ) -> None:  # fmt: skip
        """Write all elements to a folder, in TensorFlow's format. `shard_func` gives the number of each one's file."""
        if checkpoint_args is not None or not executing_eagerly():
            raise UnsupportedError("pangrad saves a dataset only in eager code, and without `checkpoint_args`.")
        shard_of = BoundFunction(key_function(shard_func or (lambda *_: 0), self.element_spec), ())
        sharded = ((x, int(shard_of(x)[0]) if shard_func else 0) for x in iter(Cursor(self._variant.value).take, None))
        _stored.save(sharded, self.element_spec, Path(os.fsdecode(path)), compression)

    @hints("compression")
    def snapshot(
        self, path: PathLike, compression: str | None = "AUTO", reader_func: Callable[[Dataset], Dataset] | None = None,
        shard_func: Callable[..., TensorLike] | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Like `cache` with a file under `path`, which only this dataset uses, and which goes with it."""
        if reader_func is not None or shard_func is not None:
            raise UnsupportedError("pangrad's snapshots have one shard. For more, use `save` and `load`.")
        Path(os.fsdecode(path)).mkdir(parents=True, exist_ok=True)
        folder = tempfile.mkdtemp(dir=os.fsdecode(path))

        def step(source: Pipeline) -> Pipeline:
            cached = self._in_file(source, Path(folder, "snapshot"))
            weakref.finalize(cached, shutil.rmtree, folder, ignore_errors=True)
            return cached

        return self._then(step)

    def options(self) -> Options:
        """A copy of the options that `with_options` has given this dataset and those before it."""
        return Options().merge(getattr(getattr(self._variant, "value", None), "_options", Options()))

    def with_options(self, options: Options, name: str | None = None) -> Dataset:
        """The same elements, with these options over any earlier ones."""

        def step(source: Pipeline) -> Pipeline:
            twin = copy.copy(source)
            vars(twin)["_options"] = merged
            return twin

        merged = self.options().merge(options)
        return self._then(step)._printed_as("_OptionsDataset")

    def _then(self, step: Callable[..., Pipeline], *settings: object, spec: Nested = None) -> Dataset:
        spec = self.element_spec if spec is None else spec
        return built(lambda parts, *values: step(parts[0], *values), spec, [self._variant], *settings)

    def _alike_on_all_ranks(self) -> Dataset:
        return self._then(_orders.alike_on_all_ranks)

    def _applying(
        self, functions: Sequence[ElementFunction], step: Callable[..., Pipeline], spec: Nested, *more: TensorLike
    ) -> Dataset:
        """`step` gets the pipeline, each function with its captures bound, and the values of `more` tensors."""

        def make(parts: list[Any]) -> Pipeline:
            rest = iter(parts[1:])
            bound = [BoundFunction(each, list(itertools.islice(rest, len(each.captures)))) for each in functions]
            return functools.reduce(lambda made, each: each.noted(made), bound, step(parts[0], *bound, *rest))

        return built(make, spec, [self._variant, *(x for each in functions for x in each.captures), *more])

    @hints("deterministic")
    def map(
        self, map_func: Callable[..., Nested], num_parallel_calls: int | None = None, deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Apply a function to each element. A tuple is passed as several arguments.

        The function is traced once, as by `tf.function`, and runs on `num_parallel_calls` threads. If it has no effects
        and its shapes are known, it is applied to many elements at once.
        """
        workers = _workers() if num_parallel_calls == AUTOTUNE else int(num_parallel_calls or 0)
        function = ElementFunction(map_func, self.element_spec)
        mapped = self._applying(
            [function], lambda source, bound: bound.mapped(source, workers), spec_of(function.result)
        )
        return mapped._printed_as("_MapDataset" if num_parallel_calls is None else "_ParallelMapDataset")

    def _testing(
        self, predicate: Callable[..., TensorLike], step: Callable[[Pipeline, BoundFunction], Pipeline]
    ) -> Dataset:
        function = ElementFunction(predicate, self.element_spec)
        if getattr(function.result, "dtype", None) is not dtypes.bool or function.result.shape.rank:
            raise ValueError(f"The `predicate` must return a scalar boolean tensor, not {function.result!r}.")
        return self._applying([function], step, self.element_spec)

    def filter(self, predicate: Callable[..., TensorLike], name: str | None = None) -> Dataset:
        """Only the elements for which the predicate holds."""
        kept = self._testing(predicate, lambda source, test: _thinned(source, test.filtered(source)))
        return kept._printed_as("_FilterDataset")

    def take_while(self, predicate: Callable[..., TensorLike], name: str | None = None) -> Dataset:
        """The elements before the first for which the predicate fails."""

        def step(source: Pipeline, test: BoundFunction) -> Pipeline:
            return Pipeline(lambda: itertools.takewhile(holds, test.pairs(source))).map(passed)

        return self._testing(predicate, step)._printed_as("_TakeWhileDataset")

    def unique(self, name: str | None = None) -> Dataset:
        """Each element only the first time that it comes. They must be integers or strings."""
        if getattr(self.element_spec, "dtype", None) not in (dtypes.int32, dtypes.int64, dtypes.string):
            raise TypeError(f"`unique` needs one tensor of int32, int64 or strings, not {self.element_spec}.")
        distinct = self._then(lambda source: _thinned(source, Pipeline(lambda: _streams.distinct(source))))
        return distinct._printed_as("_UniqueDataset")

    def ignore_errors(self, log_warning: bool = False, name: str | None = None) -> Dataset:
        """Without the elements that can't be made."""
        rest = self._then(lambda source: Pipeline(lambda: _streams.without_failures(source, log_warning)))
        return rest._printed_as("_IgnoreErrorsDataset")

    def scan(
        self, initial_state: Nested, scan_func: Callable[..., tuple[Nested, Nested]], name: str | None = None
    ) -> Dataset:
        """Like `map` with a state: `scan_func(state, element)` gives the next state and the new element."""
        start = normalized(initial_state)
        state, before = spec_of(start), None
        while state != before:  # until the state's shapes are loose enough
            function = ElementFunction(scan_func, (state, self.element_spec))
            if not isinstance(function.result, tuple) or len(function.result) != 2:
                raise TypeError(f"`scan_func` must return a state and an element, not {function.result!r}.")
            state, before = loosest(state, spec_of(function.result[0])), state

        def step(source: Pipeline, advance: BoundFunction, *first: Tensor) -> Pipeline:
            return Pipeline(lambda: _streams.scanned(source, first, advance), source.length)

        scanned = self._applying([function], step, spec_of(function.result[1]), *tensors_of(start))
        return scanned._printed_as("_ScanDataset")

    def group_by_window(
        self, key_func: Callable[..., TensorLike], reduce_func: Callable[..., Dataset],
        window_size: TensorLike | None = None, window_size_func: Callable[..., TensorLike] | None = None,
        name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """The elements of `reduce_func(key, window)`, for each window of so many elements that have one key."""
        if (window_size is None) == (window_size_func is None):
            raise ValueError("Either `window_size` or `window_size_func` must be given, and not both.")
        size = key_function(window_size_func or (lambda _: cast(window_size, dtypes.int64)), _PLAIN)
        reduce = _dataset_function(reduce_func, (_PLAIN, DatasetSpec(self.element_spec)))

        def step(source: Pipeline, key_of: BoundFunction, size_for: BoundFunction, reduced: BoundFunction) -> Pipeline:
            def elements(key: Sequence[Tensor], window: list[Element]) -> Iterable[Item]:
                return _inner(attempted(reduced, (*key, Variant(Pipeline(window)))))

            return Pipeline(lambda: _streams.windows_by_key(key_of.pairs(source), size_for, elements))

        functions = [key_function(key_func, self.element_spec), size, reduce]
        return self._applying(functions, step, reduce.result.element_spec)._printed_as("_GroupByWindowDataset")

    def bucket_by_sequence_length(
        self, element_length_func: Callable[..., TensorLike], bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int], padded_shapes: Nested | None = None, padding_values: Nested | None = None,
        pad_to_bucket_boundary: bool = False, no_padding: bool = False, drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Padded batches of elements whose lengths lie between the same boundaries. Each bucket has its batch size.

        With `pad_to_bucket_boundary`, unknown sizes are padded to the longest length that the bucket takes.
        """
        boundaries, sizes = ([int(x) for x in numbers] for numbers in (bucket_boundaries, bucket_batch_sizes))
        if len(sizes) != len(boundaries) + 1:
            raise ValueError(f"{len(boundaries)} `bucket_boundaries` need one more batch size, not {len(sizes)}.")
        padding = None if no_padding else Padding(self.element_spec, padded_shapes, padding_values)

        def batch(fills: Sequence[Tensor], bucket: int, window: list[Element]) -> Element:
            if padding is None:
                return _elements.collate_for(self.element_spec)(window)
            if pad_to_bucket_boundary and bucket == len(boundaries):
                raise InvalidArgumentError(f"With `pad_to_bucket_boundary`, lengths must be below {boundaries[-1]}.")
            return padding.together(fills, window, boundaries[bucket] - 1 if pad_to_bucket_boundary else None)

        def batches(fills: Sequence[Tensor], key: Any, window: list[Element]) -> list[Item]:
            is_kept = len(window) == sizes[key[0]] or not drop_remainder
            return [attempted(functools.partial(batch, fills, key[0]), window)] if is_kept else []

        def step(source: Pipeline, length_of: BoundFunction, *fills: Tensor) -> Pipeline:
            def bucket(length: Element) -> Any:
                return (bisect.bisect_right(boundaries, int(length[0])),)

            keyed = length_of.pairs(source).map(lambda pair: (pair[0], attempted(bucket, pair[1])))
            return Pipeline(
                lambda: _streams.windows_by_key(keyed, lambda key: [sizes[key[0]]], functools.partial(batches, fills))
            )

        spec = _elements.with_rows(padding.spec if padding else self.element_spec, None)
        function = ElementFunction(element_length_func, self.element_spec)
        batched = self._applying([function], step, spec, *(padding.fills if padding else ()))
        return batched._printed_as("_GroupByWindowDataset")

    def rejection_resample(
        self, class_func: Callable[..., TensorLike], target_dist: TensorLike, initial_dist: TensorLike | None = None,
        seed: int | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Pairs of a class and an element, of which some are dropped, so that the classes have `target_dist`."""

        def step(source: Pipeline, class_of: BoundFunction, target: Tensor, initial: Tensor | None = None) -> Pipeline:
            order, classed = _orders.order_for(seed, global_seed, True), class_of.pairs(source)
            rest = Pipeline(lambda: _streams.resampled(classed, target.numpy(), initial, order.next_seed()))
            return _orders.noting_orders(rest, [], order)

        global_seed, function = seeds.global_seed(), ElementFunction(class_func, self.element_spec)
        shares = [convert_to_tensor(x) for x in (target_dist, initial_dist) if x is not None]
        return self._applying([function], step, (spec_of(function.result), self.element_spec), *shares)

    def flat_map(self, map_func: Callable[..., Dataset], name: str | None = None) -> Dataset:
        """The elements of the datasets that the function gives for each element, one dataset after another."""
        return self.interleave(map_func, 1)._printed_as("_FlatMapDataset")

    @hints("deterministic")
    def interleave(
        self, map_func: Callable[..., Dataset], cycle_length: int | None = None, block_length: int | None = None,
        num_parallel_calls: int | None = None, deterministic: bool | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Like `flat_map`, but `cycle_length` datasets take turns to give `block_length` elements."""
        cycle = os.cpu_count() or 1 if cycle_length is None or cycle_length == AUTOTUNE else int(cycle_length)

        def step(source: Pipeline, inner: BoundFunction) -> Pipeline:
            return inner.pairs(source).interleave(lambda pair: _inner(pair[1]), cycle, int(block_length or 1))

        function = _dataset_function(map_func, self.element_spec)
        mixed = self._applying([function], step, function.result.element_spec)
        return mixed._printed_as("_InterleaveDataset" if num_parallel_calls is None else "_ParallelInterleaveDataset")

    @hints("num_parallel_calls", "deterministic")
    def batch(
        self, batch_size: TensorLike, drop_remainder: TensorLike = False, num_parallel_calls: int | None = None,
        deterministic: bool | None = None, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Stack every `batch_size` elements. The last batch may be smaller, unless it is dropped."""

        def step(source: Pipeline, size: int, drop: bool) -> Pipeline:
            return (
                source.batches(size, drop)
                if isinstance(source, Columns | Blocks) and collate is _elements.collated
                else _elements.batched(source, size, drop, collate)
            )

        collate = _elements.collate_for(self.element_spec)
        spec = _elements.with_rows(self.element_spec, _static_rows(batch_size, drop_remainder))
        made = self._then(step, batch_size, drop_remainder, spec=spec)._printed_as("_BatchDataset")
        vars(made)["_batch_size"] = batch_size  # Keras' `split_dataset` reads it
        return made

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
        padding = Padding(self.element_spec, padded_shapes, padding_values)

        def step(source: Pipeline, size: Tensor, drop: Tensor, *fills: Tensor) -> Pipeline:
            return _elements.batched(source, int(size), bool(drop), functools.partial(padding.together, fills))

        spec = _elements.with_rows(padding.spec, _static_rows(batch_size, drop_remainder))
        return self._applying([], step, spec, batch_size, drop_remainder, *padding.fills)._printed_as(
            "_PaddedBatchDataset"
        )

    def sparse_batch(self, batch_size: TensorLike, row_shape: Sequence[int | None], name: str | None = None) -> Dataset:
        """Batches as sparse tensors, with rows of `row_shape`, in which -1 is the longest in the batch."""
        if not isinstance(self.element_spec, TensorSpec):
            raise TypeError(f"`sparse_batch` needs elements of one dense tensor, not {self.element_spec}.")
        sizes = [-1 if size is None else int(size) for size in row_shape]

        def step(source: Pipeline, size: int) -> Pipeline:
            return _elements.batched(source, size, False, lambda rows: _streams.as_sparse(rows, sizes))

        spec = SparseTensorSpec([None, *(None if size == -1 else size for size in sizes)], self.element_spec.dtype)
        return self._then(step, batch_size, spec=spec)._printed_as("_DenseToSparseBatchDataset")

    def rebatch(self, batch_size: TensorLike, drop_remainder: TensorLike = False, name: str | None = None) -> Dataset:
        """The same rows in batches of another size, or of each of several sizes in turn."""
        if _composites.any_in(self.element_spec):
            return self.unbatch().batch(batch_size, drop_remainder)

        def step(source: Pipeline, sizes: int | list[int], drop: bool) -> Pipeline:
            sizes = [require_count("batch_size", size) for size in np.ravel(sizes).tolist()]
            return Pipeline(lambda: _elements.recut(source, itertools.cycle(sizes), drop))

        sizes = set(np.ravel(get_static_value(batch_size)).tolist())
        rows = sizes.pop() if len(sizes) == 1 else None
        before = nest.flatten(self.element_spec)[0].shape[0]
        is_even = get_static_value(drop_remainder) or (rows and before and int(before) % rows == 0)
        spec = _elements.with_rows(_elements.one_row(self.element_spec), rows if is_even else None)
        return self._then(step, batch_size, drop_remainder, spec=spec)._printed_as("_RebatchDataset")

    def unbatch(self, name: str | None = None) -> Dataset:
        """The rows of each element, one by one."""
        spec = _elements.one_row(self.element_spec)
        sizes = [x.shape.sizes[0] for x in nest.flatten(self.element_spec) if x.shape.rank]
        rows, rows_in = next(filter(None, sizes), None), _elements.rows_for(self.element_spec)

        def step(source: Pipeline) -> Pipeline:
            elements = source.flat_map(lambda batch: [batch] if type(batch) is Failure else rows_in(batch))
            return elements if rows is None else Pipeline(elements, source._counted(lambda length: length * rows))

        return self._then(step, spec=spec)._printed_as("_UnbatchDataset")

    def window(
        self, size: TensorLike, shift: TensorLike | None = None, stride: TensorLike = 1,
        drop_remainder: TensorLike = False, name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Small datasets of `size` elements that lie `stride` apart, one starting at every `shift`th element."""

        def split(group: list[Item]) -> tuple[Variant, ...]:
            widths = [len(tensors_of(leaf._template())) for leaf in nest.flatten(self.element_spec)]
            spans = itertools.pairwise(itertools.accumulate(widths, initial=0))
            columns = ([x[start:stop] for x in group if type(x) is not Failure] for start, stop in spans)
            return tuple(Variant(Pipeline(column)) for column in columns)

        def step(source: Pipeline, size: int, shift: int, stride: int, whole: bool) -> Pipeline:
            if min(size, shift, stride) < 1:
                raise InvalidArgumentError(f"A window's size, shift and stride must be above 0: {size, shift, stride}.")
            spare = (size - 1) * stride if whole else 0
            length = source._counted(lambda length: count_groups(max(length - spare, 0), shift, False))
            return Pipeline(lambda: _elements.windows(iter(source), size, shift, stride, whole), length).map(split)

        spec = nest.map_structure(DatasetSpec, self.element_spec)

        def guarded(source: Pipeline, *settings: Any) -> Pipeline:
            return _elements.failures_first(source, lambda elements: step(elements, *settings))

        settings = size, size if shift is None else shift, stride, drop_remainder
        return self._then(guarded, *settings, spec=spec)._printed_as("_WindowDataset")

    def shuffle(
        self, buffer_size: TensorLike, seed: int | None = None, reshuffle_each_iteration: bool | None = None,
        name: str | None = None,
    ) -> Dataset:  # fmt: skip
        """Draw each element at random from a buffer of the next `buffer_size`, in a new order on each pass."""

        def step(source: Pipeline, size: int, seed: int, reshuffles: bool | None) -> Pipeline:
            order = _orders.order_for(seed, global_seed, reshuffles is None or bool(reshuffles))
            shuffled = choosing(
                source, _orders.shuffled, None if size == UNKNOWN_CARDINALITY else size, order, drops=True
            )
            return _orders.noting_orders(shuffled, [source], order)

        global_seed = seeds.global_seed()
        return self._then(step, buffer_size, seed, reshuffle_each_iteration)._printed_as("_ShuffleDataset")

    def repeat(self, count: TensorLike | None = None, name: str | None = None) -> Dataset:
        """Go through the dataset `count` times or, by default, without end."""

        def step(source: Pipeline, count: int | None) -> Pipeline:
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
        )._printed_as("_SkipDataset")

    def shard(self, num_shards: TensorLike, index: TensorLike, name: str | None = None) -> Dataset:
        """Every `num_shards`th element, from the one at `index` on."""
        return self._then(
            lambda source, *settings: choosing(source, Pipeline.shard, *settings, drops=True), num_shards, index
        )._printed_as("_ShardDataset")

    def cache(self, filename: PathLike | Tensor = "", name: str | None = None) -> Dataset:
        """Keep the elements after the first whole pass: in memory, or in a file whose name begins with `filename`."""

        def step(source: Pipeline, prefix: str | bytes) -> Pipeline:
            if prefix:
                return self._in_file(source, prefix)
            return source if _is_in_memory(source) else _orders.in_first_order(source).cache()

        return self._then(step, filename)._printed_as("CacheDataset")

    def _in_file(self, source: Pipeline, prefix: str | bytes | Path) -> Pipeline:
        width = len(tensors_of(_elements.template_of(self.element_spec)))
        return _stored.cached_in_file(_orders.in_first_order(source), os.fsdecode(prefix), width)

    def prefetch(self, buffer_size: TensorLike, name: str | None = None) -> Dataset:
        """Make up to `buffer_size` elements ahead of their use, on another thread."""

        def step(source: Pipeline, size: int) -> Pipeline:
            return source if size == 0 else source.prefetch(_AHEAD if size in (None, AUTOTUNE) else size)

        return self._then(step, buffer_size)._printed_as("_PrefetchDataset")

    def enumerate(self, start: TensorLike = 0, name: str | None = None) -> Dataset:
        """Pairs of a number, counted from `start`, and an element."""
        return Dataset.zip((Dataset.range(start, np.iinfo(np.int64).max), self))

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """This dataset's elements, and then the other's."""
        spec = loosest(self.element_spec, dataset.element_spec)
        joined = built(lambda parts: parts[0].concat(parts[1]), spec, [self._variant, dataset._variant])
        return joined._printed_as("_ConcatenateDataset")

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """What the function makes of this dataset."""
        return transformation_func(self)

    def reduce(self, initial_state: Nested, reduce_func: Callable[..., Nested], name: str | None = None) -> Nested:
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

    def _staged_iteration(self) -> tuple[Callable[[], Tensor], Callable[[], Nested]]:
        return self._iterator()._staged_iteration()


def _dataset_function(function: Callable[..., object], spec: Nested) -> ElementFunction:
    traced = ElementFunction(function, spec)
    if not isinstance(traced.result, Dataset):
        raise TypeError(f"The function must return a Dataset, not {traced.result!r}.")
    return traced


def _mixed(datasets: Sequence[Dataset], chooser: Dataset, mix: Callable[..., Pipeline]) -> Dataset:
    """`mix` gets the list of the datasets' pipelines, and that of `chooser`."""
    if not datasets:
        raise ValueError("`datasets` must not be empty.")
    spec = functools.reduce(loosest, (each.element_spec for each in datasets))
    variants = [each._variant for each in (*datasets, chooser)]
    return built(lambda parts: mix(parts[:-1], parts[-1]), spec, variants)._printed_as("_DirectedInterleaveDataset")


def _workers() -> int:
    """With one core, another thread would only cost."""
    cores = threads.get_num_threads()
    return min(cores, 8) if cores > 1 else 0


def _is_in_memory(source: Pipeline) -> bool:
    return isinstance(source, Columns) and source.order._indexed is not None


def _static_rows(batch_size: TensorLike, drop_remainder: TensorLike) -> int | None:
    return get_static_value(batch_size) if get_static_value(drop_remainder) else None
