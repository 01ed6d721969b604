"""Ops that order elements, and find their ranks."""

from __future__ import annotations

from typing import Any, Generic, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Alike, DTypeLike, Input, Int, ResultT, TensorLike
from pangrad.dialects.tensorflow._framework.op import engine_dtype, op, public, require
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.ops.composites import coordinates, metrics
from pangrad.ops.composites.segments import segment_reduce, segment_sizes


def _descending(direction: str) -> bool:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"The direction must be ASCENDING or DESCENDING, not {direction!r}.")
    return direction == "DESCENDING"


@op("sort")
def sort(values: Input, axis: Int = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    """The values in order along an axis."""
    return ops.sort(values, axis=axis, descending=_descending(direction))


@op("argsort", hints=("stable",))
def argsort(
    values: Input, axis: Int = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Tensor:
    """The indices that put the values in order along an axis. Equal ones always keep their order."""
    return ops.astype(ops.argsort(values, axis=axis, descending=_descending(direction)), np.int32)


@op("searchsorted", result=lambda sequence, values, side, out_type: TensorSpec(values.shape, out_type))
def searchsorted(
    sorted_sequence: Alike,
    values: Alike,
    side: str = "left",
    out_type: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each of `values` would go in its row of `sorted_sequence`."""
    return ops.astype(ops.searchsorted(sorted_sequence, values, side=side), engine_dtype(out_type), copy=False)


class Unique(NamedTuple, Generic[ResultT]):
    y: ResultT
    idx: ResultT


class UniqueWithCounts(NamedTuple, Generic[ResultT]):
    y: ResultT
    idx: ResultT
    count: Any  # it hides the tuple's method


def _unique_specs(x: Tensor, out_idx: DTypeLike) -> UniqueWithCounts[TensorSpec]:
    return UniqueWithCounts(TensorSpec([None], x.dtype), TensorSpec(x.shape, out_idx), TensorSpec([None], out_idx))


@op("UniqueWithCounts", result=_unique_specs, moves=True)
def unique_with_counts(
    x: Alike, out_idx: DTypeLike = dtypes.int32, name: str | None = None
) -> UniqueWithCounts[Tensor]:
    """Like `unique`, and how often each value occurs."""
    if ops.ndim(x) != 1:
        raise ShapeError(f"unique expects a vector, not shape {ops.shape(x)}.")
    values, *numbers = coordinates.unique_by_appearance(ops.detach(x))
    return UniqueWithCounts(values, *(ops.astype(each, engine_dtype(out_idx)) for each in numbers))


@public
def unique(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: str | None = None) -> Unique[Tensor]:
    """A vector's distinct values as they first appear, and the place of each element among them."""
    return Unique(*unique_with_counts(x, out_idx, name=name or "Unique")[:2])


class TopKV2(NamedTuple, Generic[ResultT]):
    values: ResultT
    indices: ResultT


def _top_specs(input: Tensor, k: int | None, _sorted: bool, index_type: DTypeLike) -> TopKV2[TensorSpec]:
    shape = input.shape[:-1].concatenate([None])
    return TopKV2(TensorSpec(shape, input.dtype), TensorSpec(shape, index_type)) if k is None else NotImplemented


@op("TopKV2", hints=("sorted",), result=_top_specs)
def top_k(
    input: Input, k: Int = 1, sorted: bool = True, index_type: DTypeLike = dtypes.int32, name: str | None = None
) -> TopKV2[Tensor]:
    """The `k` largest values along the last axis, always from the largest down, and their indices."""
    values, indices = ops.top_k(input, k)
    return TopKV2(values, ops.astype(indices, engine_dtype(index_type)))


@op("InTopKV2")
def in_top_k(targets: Input, predictions: Input, k: Int, name: str | None = None) -> Tensor:
    """For each row, whether its target's score is among the `k` highest.

    False for a target that is out of range, and for a row with a value that isn't finite.
    """
    known = ops.logical_and(ops.greater_equal(targets, 0), ops.less(targets, ops.shape(predictions)[-1]))
    among = metrics.in_top_k(predictions, ops.where(known, targets, 0), k, ties="all")
    return known & ops.all(ops.isfinite(predictions), axis=-1) & among


@op("InvertPermutation", result=lambda x: x)
def invert_permutation(x: Input, name: str | None = None) -> Tensor:
    """For each number from 0 up, its place in the vector `x`."""
    order = ops.argsort(x)
    require(ops.equal(ops.take(x, order), ops.arange(ops.size(x))), "A permutation has each number from 0 up once.")
    return ops.astype(order, ops.dtype(x))


@op("is_non_decreasing")
def is_non_decreasing(x: Input, name: str | None = None) -> Tensor:
    """Whether no element is less than the one before it, in the order of rows."""
    flat = ops.reshape(x, -1)
    return ops.all(ops.less_equal(ops.slice_axis(flat, 0, None, -1), ops.slice_axis(flat, 0, 1, None)))


@op("is_strictly_increasing")
def is_strictly_increasing(x: Input, name: str | None = None) -> Tensor:
    """Whether each element is greater than the one before it, in the order of rows."""
    flat = ops.reshape(x, -1)
    return ops.all(ops.less(ops.slice_axis(flat, 0, None, -1), ops.slice_axis(flat, 0, 1, None)))


@op("ApproxTopK")
def _extremes(input: Input, k: Int, axis: int, largest: bool, name: str | None = None) -> TopKV2[Tensor]:
    order = ops.slice_axis(ops.argsort(input, axis=axis, descending=largest), axis, None, k)
    return TopKV2(ops.take_along_axis(input, order, axis=axis), ops.astype(order, np.int32))


@public(hints=("recall_target", "reduction_input_size_override", "aggregate_to_topk"))
def approx_max_k(
    operand: TensorLike, k: int, reduction_dimension: int = -1, recall_target: float = 0.95,
    reduction_input_size_override: int = -1, aggregate_to_topk: bool = True, name: str | None = None,
) -> TopKV2[Tensor]:  # fmt: skip
    """The `k` largest values along an axis, and their indices. They are always exact."""
    return _extremes(operand, k, reduction_dimension, True, name)


@public(hints=("recall_target", "reduction_input_size_override", "aggregate_to_topk"))
def approx_min_k(
    operand: TensorLike, k: int, reduction_dimension: int = -1, recall_target: float = 0.95,
    reduction_input_size_override: int = -1, aggregate_to_topk: bool = True, name: str | None = None,
) -> TopKV2[Tensor]:  # fmt: skip
    """The `k` smallest values along an axis, and their indices. They are always exact."""
    return _extremes(operand, k, reduction_dimension, False, name)


def _falling_runs(inputs: Input) -> Tensor:
    """For each element of a matrix, the number within its row of the run with whose mean it is fitted."""
    numbers = np.zeros(inputs.shape.sizes, np.int32)
    for row, values in zip(numbers, inputs._peek().tolist(), strict=True):
        runs: list[tuple[float, int]] = []
        for total in values:
            count = 1
            while runs and runs[-1][0] / runs[-1][1] < total / count:
                total, count = total + runs[-1][0], count + runs.pop()[1]
            runs.append((total, count))
        row[:] = np.repeat(range(len(runs)), [count for _, count in runs])
    return from_array(numbers)


@op(
    "IsotonicRegression",
    result=lambda x, *_: (TensorSpec(x.shape, _fitted_dtype(x)), TensorSpec(x.shape, dtypes.int32)),
)
def isotonic_regression(inputs: Input, decreasing: bool = True, axis: int = -1) -> tuple[Tensor, Tensor]:
    """The nearest values that never rise, or never fall, along an axis, and the numbers of their level runs."""
    x = ops.moveaxis(ops.astype(inputs, _fitted_dtype(inputs).numpy), axis, -1)
    rows = ops.reshape(x, (-1, ops.shape(x)[-1]))
    runs: Any = _falling_runs(rows if decreasing else ops.negative(rows))
    ids = ops.add(runs, ops.expand_dims(ops.arange(ops.shape(rows)[0]) * ops.shape(rows)[1], 1))
    sums, sizes = (
        ops.take(f(rows, ids, ops.size(rows)), ops.reshape(ids, -1)) for f in (segment_reduce, segment_sizes)
    )
    fitted, numbers = (ops.moveaxis(ops.reshape(y, ops.shape(x)), -1, axis) for y in (ops.divide(sums, sizes), runs))
    return fitted, numbers


def _fitted_dtype(x: Tensor) -> dtypes.DType:
    return x.dtype if x.dtype.is_floating else dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
