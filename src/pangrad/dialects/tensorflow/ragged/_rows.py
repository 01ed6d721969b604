"""Row splits: where each row of a ragged tensor starts among its values, and where the last one ends."""

from __future__ import annotations

import numpy as np

from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, Int, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import arrays, indexing, sorting
from pangrad.dialects.tensorflow.errors import InvalidArgumentError


@op("RaggedValidate", result=lambda splits, count: splits, stateful=True, inert=True, runs="on host")
def valid_splits(splits: Input, count: Int) -> Tensor:
    places = splits._peek()
    if places.ndim != 1 or not len(places) or places[0] != 0 or places[-1] != count or (np.diff(places) < 0).any():
        raise InvalidArgumentError(f"Row splits must rise from 0 to the number of values, {count}, not be {places}.")
    return splits


def _lengths_spec(_row_ids: Tensor, count: int | None) -> TensorSpec:
    return TensorSpec([count], dtypes.int64)


@op("RaggedRowLengths", result=_lengths_spec, runs="on host")
def lengths_from_ids(row_ids: Input, count: Int) -> Tensor:
    ids = row_ids._peek().astype(np.int64)
    if (np.diff(ids, prepend=0) < 0).any() or (count is not None and (ids >= count).any()):
        raise InvalidArgumentError(f"Row ids must rise from 0 or more, and stay below the number of rows: {ids}.")
    return from_array(np.bincount(ids, minlength=count or 0), dtypes.int64)


@op("RaggedSameRows", result=lambda *_: None, stateful=True, inert=True, runs="on host")
def require_same_rows(first: Input, second: Input) -> None:
    if not np.array_equal(first._peek(), second._peek()):
        lengths = [np.diff(splits._peek()) for splits in (first, second)]
        raise InvalidArgumentError(f"Unable to broadcast: the rows have lengths {lengths[0]} and {lengths[1]}.")


def as_indices(x: TensorLike) -> Tensor:
    """Python's numbers become int64, and a tensor of int32 stays that."""
    if isinstance(x, np.ndarray) and x.dtype == np.int32:
        return basics.convert_to_tensor(x)
    x = basics.convert_to_tensor(x, dtype_hint=dtypes.int64)
    if x.dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"A partition into rows must be of int32 or int64, not {x.dtype.name}.")
    return x


def splits_of(lengths: Tensor) -> Tensor:
    return arrays.pad(math.cumsum(lengths), [[1, 0]])


def lengths_of(splits: Tensor) -> Tensor:
    return splits[1:] - splits[:-1]


def ids_of(splits: Tensor) -> Tensor:
    """The row of each value."""
    return sorting.searchsorted(splits[1:], arrays.range(splits[-1]), "right", splits.dtype)


def columns_of(splits: Tensor, ids: Tensor) -> Tensor:
    """The place of each value within its row."""
    return arrays.range(splits[-1]) - indexing.gather(splits, ids)


def ranges(starts: Tensor, lengths: Tensor, steps: int | Tensor = 1) -> tuple[Tensor, Tensor]:
    """A run of numbers from each start, end to end, and their splits. The step is one for all, or one for each."""
    splits = splits_of(lengths)
    ids = ids_of(splits)
    steps = indexing.gather(steps, ids) if getattr(steps, "ndim", 0) else steps
    return indexing.gather(starts, ids) + arrays.cast(columns_of(splits, ids), starts.dtype) * steps, splits


def longest(lengths: Tensor) -> Tensor:
    return math.maximum(math.reduce_max(lengths), 0)


@public
def row_splits_to_segment_ids(splits: TensorLike, name: str | None = None, out_type: DTypeLike | None = None) -> Tensor:
    """The row of each value."""
    splits = as_indices(splits)
    return arrays.cast(ids_of(splits), out_type or splits.dtype)


@public
def segment_ids_to_row_splits(
    segment_ids: TensorLike, num_segments: Int = None, out_type: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """The splits of the rows that sorted ids describe."""
    ids = as_indices(segment_ids)
    return arrays.cast(splits_of(lengths_from_ids(ids, num_segments)), out_type or ids.dtype)
