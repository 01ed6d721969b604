"""`tf.data.experimental`. Most of its functions are a Dataset's methods, as transformations for `Dataset.apply`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pangrad.data.pipeline import Pipeline
from pangrad.dialects.tensorflow import lookup, nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.context import entered
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.arrays import zeros
from pangrad.dialects.tensorflow._runtime.optional import Optional
from pangrad.dialects.tensorflow.data import _streams
from pangrad.dialects.tensorflow.data._csv import CsvDataset, make_csv_dataset
from pangrad.dialects.tensorflow.data._dataset import (
    AUTOTUNE,
    INFINITE_CARDINALITY,
    UNKNOWN_CARDINALITY,
    Dataset,
    built,
)
from pangrad.dialects.tensorflow.data._elements import loosest, normalized, spec_of, tensors_of
from pangrad.dialects.tensorflow.data._files import (
    SqlDataset,
    TFRecordDataset,
    TFRecordWriter,
    shuffled_and_repeated,
)
from pangrad.dialects.tensorflow.data._functions import BoundFunction, ElementFunction, key_function
from pangrad.dialects.tensorflow.data._iterators import Iterator
from pangrad.dialects.tensorflow.data._options import (
    AutoShardPolicy,
    AutotuneAlgorithm,
    AutotuneOptions,
    DistributeOptions,
    ExternalStatePolicy,
    OptimizationOptions,
    ThreadingOptions,
)
from pangrad.dialects.tensorflow.errors import OutOfRangeError
from pangrad.dialects.tensorflow.io import parse_example
from pangrad.dialects.tensorflow.io._examples import Feature

__all__ = [
    "AUTOTUNE", "INFINITE_CARDINALITY", "SHARD_HINT", "UNKNOWN_CARDINALITY", "AutoShardPolicy", "AutotuneAlgorithm",
    "AutotuneOptions", "Counter", "CsvDataset", "DatasetInitializer", "DistributeOptions", "ExternalStatePolicy",
    "OptimizationOptions", "Optional", "RandomDataset", "Reducer", "SqlDataset", "TFRecordWriter", "ThreadingOptions",
    "assert_cardinality", "at", "bucket_by_sequence_length", "cardinality", "choose_from_datasets", "copy_to_device",
    "dense_to_ragged_batch", "dense_to_sparse_batch", "enumerate_dataset", "from_list", "from_variant",
    "get_next_as_optional", "get_single_element", "get_structure", "group_by_reducer", "group_by_window",
    "ignore_errors", "index_table_from_dataset", "load", "make_batched_features_dataset", "make_csv_dataset",
    "map_and_batch", "pad_to_cardinality", "parallel_interleave", "parse_example_dataset", "prefetch_to_device",
    "rejection_resample", "sample_from_datasets", "save", "scan", "shuffle_and_repeat", "snapshot",
    "table_from_dataset", "take_while", "to_variant", "unbatch", "unique",
]  # fmt: skip

SHARD_HINT = -1
Function = Callable[..., Nested]
Transformation = Callable[[Dataset], Dataset]


@public
def cardinality(dataset: Dataset) -> Tensor:
    """The number of a dataset's elements, or INFINITE_CARDINALITY or UNKNOWN_CARDINALITY."""
    return dataset.cardinality()


@public
def assert_cardinality(expected_cardinality: TensorLike) -> Transformation:
    """Declare the number of elements. A pass that finds another raises FailedPreconditionError."""

    def step(source: Pipeline, count: int) -> Pipeline:
        length = math.inf if count == INFINITE_CARDINALITY else count
        return Pipeline(lambda: _streams.counted(source, length), length)

    return lambda dataset: dataset._then(step, expected_cardinality)


@public
def pad_to_cardinality(cardinality: int, mask_key: str = "valid") -> Transformation:
    """Add elements of zeros until there are so many. Elements are dictionaries; `mask_key` tells the real ones."""

    def pad(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        if not isinstance(spec, Mapping) or not all(x.shape.is_fully_defined() for x in nest.flatten(spec)):
            raise ValueError(f"`pad_to_cardinality` needs dictionaries of tensors of known shapes, not {spec}.")
        blank = nest.map_structure(lambda x: zeros(x.shape, x.dtype), spec)
        real = dataset.map(lambda element: {**element, mask_key: True})
        return real.concatenate(Dataset.from_tensors({**blank, mask_key: False}).repeat()).take(cardinality)

    return lambda dataset: pad(dataset).apply(assert_cardinality(cardinality))


@public
def at(dataset: Dataset, index: int) -> Nested:
    """The element at that place."""
    if not 0 <= index < int(dataset.cardinality()):
        raise OutOfRangeError(f"Index out of range [0, {int(dataset.cardinality())}): {index}")
    return dataset.skip(index).take(1).get_single_element()


@public
def from_list(elements: Sequence[Nested], name: str | None = None) -> Dataset:
    """A dataset of these elements, which are nested alike but may differ in shape."""
    if not isinstance(elements, list) or not elements:
        raise ValueError("`elements` must be a list that is not empty.")
    values = list(map(normalized, elements))
    spec, width = functools.reduce(loosest, map(spec_of, values)), len(tensors_of(values[0]))
    return built(
        lambda flat: Pipeline([tuple(flat[start : start + width]) for start in range(0, len(flat), width)]),
        spec,
        tensors_of(values),
    )


@public
def Counter(start: TensorLike = 0, step: TensorLike = 1, dtype: DTypeLike = dtypes.int64) -> Dataset:
    """`Dataset.counter`."""
    return Dataset.counter(start, step, dtype)


class RandomDataset(Dataset):
    """What `Dataset.random` gives."""

    def __init__(
        self, seed: int | None = None, rerandomize_each_iteration: bool | None = None, name: str | None = None
    ) -> None:
        numbers = Dataset.random(seed, rerandomize_each_iteration, name)
        super().__init__(numbers._variant, numbers.element_spec)


@public
def get_structure(dataset_or_iterator: Dataset | Iterator) -> Nested:
    """The spec of an element."""
    return dataset_or_iterator.element_spec


@public
def get_single_element(dataset: Dataset) -> Nested:
    """The element of a dataset that has exactly one."""
    return dataset.get_single_element()


@public
def get_next_as_optional(iterator: Iterator) -> Optional:
    """The next element, or nothing after the last."""
    return iterator.get_next_as_optional()


@public
def to_variant(dataset: Dataset) -> Tensor:
    """The scalar tensor that stands for a dataset."""
    return dataset._variant


@public
def from_variant(variant: Tensor, structure: Nested) -> Dataset:
    """The inverse of `to_variant`, given the spec of an element."""
    return Dataset(variant, structure)


@public
def choose_from_datasets(
    datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = False
) -> Dataset:
    """`Dataset.choose_from_datasets`, which here goes on by default when one has ended."""
    return Dataset.choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)


@public
def sample_from_datasets(
    datasets: Sequence[Dataset], weights: TensorLike | Dataset | None = None, seed: int | None = None,
    stop_on_empty_dataset: bool = False,
) -> Dataset:  # fmt: skip
    """`Dataset.sample_from_datasets`."""
    return Dataset.sample_from_datasets(datasets, weights, seed, stop_on_empty_dataset)


@public
def save(
    dataset: Dataset, path: PathLike, compression: str | None = None, shard_func: Function | None = None,
    checkpoint_args: Mapping[str, object] | None = None,
) -> None:  # fmt: skip
    """`Dataset.save`."""
    dataset.save(path, compression, shard_func, checkpoint_args)


@public
def load(
    path: PathLike, element_spec: Nested = None, compression: str | None = None, reader_func: Function | None = None
) -> Dataset:
    """`Dataset.load`."""
    return Dataset.load(path, element_spec, compression, reader_func)


@public
def snapshot(
    path: PathLike, compression: str | None = "AUTO", reader_func: Function | None = None,
    shard_func: Function | None = None,
) -> Transformation:  # fmt: skip
    """`Dataset.snapshot`."""
    return lambda dataset: dataset.snapshot(path, compression, reader_func, shard_func)


@public
def dense_to_ragged_batch(
    batch_size: int, drop_remainder: bool = False, row_splits_dtype: DTypeLike = dtypes.int64
) -> Transformation:
    """`Dataset.ragged_batch`."""
    return lambda dataset: dataset.ragged_batch(batch_size, drop_remainder, row_splits_dtype)


@public
def dense_to_sparse_batch(batch_size: int, row_shape: Sequence[int | None]) -> Transformation:
    """`Dataset.sparse_batch`."""
    return lambda dataset: dataset.sparse_batch(batch_size, row_shape)


@public
def bucket_by_sequence_length(
    element_length_func: Function, bucket_boundaries: Sequence[int], bucket_batch_sizes: Sequence[int],
    padded_shapes: Nested = None, padding_values: Nested = None, pad_to_bucket_boundary: bool = False,
    no_padding: bool = False, drop_remainder: bool = False,
) -> Transformation:  # fmt: skip
    """`Dataset.bucket_by_sequence_length`."""
    return lambda dataset: dataset.bucket_by_sequence_length(
        element_length_func, bucket_boundaries, bucket_batch_sizes, padded_shapes, padding_values,
        pad_to_bucket_boundary, no_padding, drop_remainder,
    )  # fmt: skip


@public
def group_by_window(
    key_func: Function, reduce_func: Function, window_size: TensorLike | None = None,
    window_size_func: Function | None = None,
) -> Transformation:  # fmt: skip
    """`Dataset.group_by_window`."""
    return lambda dataset: dataset.group_by_window(key_func, reduce_func, window_size, window_size_func)


class Reducer(NamedTuple):
    """The functions that start a key's state, fold an element into it, and make the result from it."""

    init_func: Function
    reduce_func: Function
    finalize_func: Function


@public
def group_by_reducer(key_func: Function, reducer: Reducer) -> Transformation:
    """One element for each key, which `reducer` makes from all elements that have it."""

    def transform(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        start = ElementFunction(reducer.init_func, TensorSpec((), dtypes.int64))
        state = spec_of(start.result)
        while (
            looser := loosest(state, spec_of((fold := ElementFunction(reducer.reduce_func, (state, spec))).result))
        ) != state:
            state = looser
        end = ElementFunction(reducer.finalize_func, state)

        def step(source: Pipeline, key: BoundFunction, *others: BoundFunction) -> Pipeline:
            return Pipeline(lambda: _streams.reduced_by_key(key.pairs(source), *others))

        return dataset._applying([key_function(key_func, spec), start, fold, end], step, spec_of(end.result))

    return transform


@public
def enumerate_dataset(start: TensorLike = 0) -> Transformation:
    """`Dataset.enumerate`."""
    return lambda dataset: dataset.enumerate(start)


@public
def ignore_errors(log_warning: bool = False) -> Transformation:
    """`Dataset.ignore_errors`."""
    return lambda dataset: dataset.ignore_errors(log_warning)


@public
def rejection_resample(
    class_func: Function, target_dist: TensorLike, initial_dist: TensorLike | None = None, seed: int | None = None
) -> Transformation:
    """`Dataset.rejection_resample`."""
    return lambda dataset: dataset.rejection_resample(class_func, target_dist, initial_dist, seed)


@public
def scan(initial_state: Nested, scan_func: Function) -> Transformation:
    """`Dataset.scan`."""
    return lambda dataset: dataset.scan(initial_state, scan_func)


@public
def take_while(predicate: Function) -> Transformation:
    """`Dataset.take_while`."""
    return lambda dataset: dataset.take_while(predicate)


@public
def unbatch() -> Transformation:
    """The rows of each element."""
    return lambda dataset: dataset.unbatch()


@public
def unique() -> Transformation:
    """`Dataset.unique`."""
    return lambda dataset: dataset.unique()


@public(hints=("num_parallel_batches",))
def map_and_batch(
    map_func: Function, batch_size: TensorLike, num_parallel_batches: int | None = None,
    drop_remainder: TensorLike = False, num_parallel_calls: int | None = None,
) -> Transformation:  # fmt: skip
    """`map`, and then `batch`."""
    return lambda dataset: dataset.map(map_func, num_parallel_calls).batch(batch_size, drop_remainder)


@public
def shuffle_and_repeat(
    buffer_size: TensorLike, count: TensorLike | None = None, seed: int | None = None
) -> Transformation:
    """`shuffle`, and then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


@public(hints=("sloppy", "buffer_output_elements", "prefetch_input_elements"))
def parallel_interleave(
    map_func: Function, cycle_length: int, block_length: int = 1, sloppy: bool = False,
    buffer_output_elements: int | None = None, prefetch_input_elements: int | None = None,
) -> Transformation:  # fmt: skip
    """`interleave`, always in order."""
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


@public(hints=("device",))
def prefetch_to_device(device: str, buffer_size: int | None = None) -> Transformation:
    """`prefetch`. Elements stay on the host until an op needs them elsewhere."""
    return lambda dataset: dataset.prefetch(AUTOTUNE if buffer_size is None else buffer_size)


@public(hints=("target_device", "source_device"))
def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> Transformation:
    """The same dataset. Elements stay on the host until an op needs them elsewhere."""
    return lambda dataset: dataset


@public(hints=("deterministic",))
def parse_example_dataset(
    features: Mapping[str, Feature], num_parallel_calls: int = 1, deterministic: bool | None = None
) -> Transformation:
    """`tf.io.parse_example` of each batch of records."""
    return lambda dataset: dataset.map(lambda records: parse_example(records, features), num_parallel_calls)


@public(hints=("parser_num_threads", "sloppy_ordering"))
def make_batched_features_dataset(
    file_pattern: Nested, batch_size: int, features: Mapping[str, Feature], reader: Function | None = None,
    label_key: str | None = None, reader_args: Sequence[Any] | None = None, num_epochs: int | None = None,
    shuffle: bool = True, shuffle_buffer_size: int = 10000, shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None, reader_num_threads: int | None = None,
    parser_num_threads: int | None = None, sloppy_ordering: bool = False, drop_final_batch: bool = False,
) -> Dataset:  # fmt: skip
    """Shuffled batches of parsed Examples, without end unless `num_epochs` is given; with `label_key`, as pairs."""

    def parsed(records: Tensor) -> Nested:
        found = parse_example(records, features)
        return found if label_key is None else (found, found.pop(label_key))

    if label_key not in (None, *features):
        raise ValueError(f"The `label_key` {label_key!r} must be one of the features {list(features)}.")
    files = Dataset.list_files(file_pattern, shuffle, shuffle_seed)
    dataset = files.interleave(
        lambda path: (reader or TFRecordDataset)(path, *reader_args or ()), reader_num_threads or 1
    )
    dataset = shuffled_and_repeated(dataset, shuffle and shuffle_buffer_size, shuffle_seed, num_epochs)
    dataset = dataset.batch(batch_size, drop_final_batch or num_epochs is None)
    return dataset.map(parsed).prefetch(prefetch_buffer_size or AUTOTUNE)


class DatasetInitializer:
    """The contents of a lookup table, from a dataset of pairs of a key and a value."""

    def __init__(self, dataset: Dataset) -> None:
        spec = dataset.element_spec
        if not isinstance(spec, tuple) or [getattr(x, "shape", None) for x in spec] != [(), ()]:
            raise ValueError(f"The dataset must have pairs of scalars, not {spec}.")
        self.dataset, self.key_dtype, self.value_dtype = dataset, spec[0].dtype, spec[1].dtype

    def _pairs(self) -> list[lookup.Entry]:
        with entered(None):
            return [(key._peek().item(), value._peek().item()) for key, value in self.dataset]


def _table(
    dataset: Dataset,
    buckets: int,
    size: int | None,
    default: TensorLike | None,
    hasher: object,
    dtype: DTypeLike,
    name: str | None,
) -> lookup.StaticVocabularyTable | lookup.StaticHashTable:
    if buckets < 0 or (size is not None and size < 1) or getattr(hasher, "hasher", "fasthash") != "fasthash":
        raise ValueError("`num_oov_buckets` must be 0 or more, `vocab_size` above 0, and the hasher the usual one.")
    entries = DatasetInitializer(dataset if size is None else dataset.take(size).apply(assert_cardinality(size)))
    if buckets:
        return lookup.StaticVocabularyTable(entries, buckets, dtype, name)
    if default is None:
        default = "" if entries.value_dtype is dtypes.string else -1
    return lookup.StaticHashTable(entries, default, name)


@public
def table_from_dataset(
    dataset: Dataset | None = None, num_oov_buckets: int = 0, vocab_size: int | None = None,
    default_value: TensorLike | None = None, hasher_spec: object = None, key_dtype: DTypeLike = dtypes.string,
    name: str | None = None,
) -> lookup.StaticHashTable | lookup.StaticVocabularyTable:  # fmt: skip
    """A lookup table of a dataset's pairs."""
    return _table(dataset, num_oov_buckets, vocab_size, default_value, hasher_spec, key_dtype, name)  # type: ignore[arg-type]


@public
def index_table_from_dataset(
    dataset: Dataset | None = None, num_oov_buckets: int = 0, vocab_size: int | None = None, default_value: int = -1,
    hasher_spec: object = None, key_dtype: DTypeLike = dtypes.string, name: str | None = None,
) -> lookup.StaticHashTable | lookup.StaticVocabularyTable:  # fmt: skip
    """A lookup table from each of a dataset's elements to its place."""
    pairs = Dataset.zip(dataset, Dataset.counter())
    return _table(pairs, num_oov_buckets, vocab_size, default_value, hasher_spec, key_dtype, name)
