"""`tf.contrib.data`: transformations for `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat.v1.data import Iterator
from pangrad.dialects.tensorflow.data import AUTOTUNE, Dataset, TextLineDataset, TFRecordDataset
from pangrad.dialects.tensorflow.data._experimental import (
    Counter,
    CsvDataset,
    bucket_by_sequence_length,
    choose_from_datasets,
    dense_to_sparse_batch,
    enumerate_dataset,
    get_single_element,
    group_by_window,
    ignore_errors,
    make_batched_features_dataset,
    make_csv_dataset,
    map_and_batch,
    parallel_interleave,
    prefetch_to_device,
    rejection_resample,
    sample_from_datasets,
    scan,
    shuffle_and_repeat,
    unbatch,
    unique,
)

__all__ = [
    "AUTOTUNE", "Dataset", "Iterator", "TFRecordDataset", "TextLineDataset", "batch_and_drop_remainder",
    "map_and_batch", "parallel_interleave", "shuffle_and_repeat", "unbatch", "Counter", "CsvDataset",
    "bucket_by_sequence_length", "choose_from_datasets", "dense_to_sparse_batch", "enumerate_dataset",
    "get_single_element", "group_by_window", "ignore_errors", "make_batched_features_dataset", "make_csv_dataset",
    "prefetch_to_device", "rejection_resample", "sample_from_datasets", "scan", "unique",
]  # fmt: skip

_Transformation = Callable[[Dataset], Dataset]


@public
def batch_and_drop_remainder(batch_size: TensorLike) -> _Transformation:
    """Batches, of which a last smaller one is dropped."""
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)
