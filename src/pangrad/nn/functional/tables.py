"""Products with a table of weights, and look-ups in one."""

from __future__ import annotations

from functools import partial

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr, norms
from pangrad.ops.listed_rows import sparse_embedding

_frozen_where = ops.elementwise("embedding", lambda frozen, x: expr.where(frozen, expr.constant(x), x), conditions=1)
_scaled_gradient = ops.elementwise("embedding", lambda x, share: expr.constant(x) + (x - expr.constant(x)) * share)


def linear(input: TensorT, weight: BaseTensor, bias: BaseTensor | None = None) -> TensorT:
    """(..., in) -> (..., out), with a weight of shape (out, in)."""
    return ops.linear(input, weight, bias)


def bilinear(input1: TensorT, input2: BaseTensor, weight: BaseTensor, bias: BaseTensor | None = None) -> TensorT:
    """(..., in1) and (..., in2) -> (..., out), with a weight of shape (out, in1, in2)."""
    outputs, first, second = ops.shape(weight)
    if ops.shape(input1) != (*ops.shape(input2)[:-1], first):
        shapes = f"{ops.shape(input1)} and {ops.shape(input2)}"
        raise ShapeError(f"Bilinear expects shapes (..., {first}) and (..., {second}), but got {shapes}.")
    halfway = ops.reshape(ops.linear(input2, ops.flatten(weight, 0, 1)), (*ops.shape(input2)[:-1], outputs, first))
    result = ops.sum(halfway * ops.expand_dims(input1, -2), axis=-1)
    return result if bias is None else result + bias


def row_of(padding_idx: int | None, rows: int) -> int | None:
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise ValueError(f"padding_idx must lie within the table's {rows} rows, but is {padding_idx}.")
    return None if padding_idx is None else padding_idx % rows


def _limit_norms(table: BaseTensor, ids: BaseTensor, limit: float, p: float) -> None:
    with ops.no_grad():
        used = ops.unique_values(ids)
        rows = ops.embedding(table, used)
        lengths = norms.p_norm(rows, p, 1, keepdims=True)
        limited = ops.where(ops.greater(lengths, limit), rows * (limit / (lengths + 1e-7)), rows)
        ops.setitem(table, used, limited)


def _inverse_frequencies(ids: BaseTensor, table: BaseTensor) -> BaseTensor:
    counts = ops.scatter(ops.zeros(ops.shape(table)[:1], device=ops.device(table)), [ids], 1, mode="add")
    return ops.astype(ops.expand_dims(ops.reciprocal(ops.take(counts, ids)), -1), ops.dtype(table))


def embedding(
    input: BaseTensor,
    weight: TensorT,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> TensorT:
    """The rows of `weight` at the ids `input`.

    The row `padding_idx` gets no gradient. Rows that are read and exceed `max_norm` are first shortened in place.
    With `sparse`, plain SGD, Adagrad and SparseAdam visit only the rows of a large table that were read.
    """
    if max_norm is not None and not ops.is_meta(weight):
        _limit_norms(weight, input, max_norm, norm_type)
    rows = (sparse_embedding if sparse else ops.embedding)(weight, input)
    if scale_grad_by_freq and not ops.is_meta(input):
        rows = _scaled_gradient(rows, _inverse_frequencies(input, weight))
    padding_idx = row_of(padding_idx, weight._spec.shape[0])
    if padding_idx is None or not ops.requires_grad(rows):
        return rows
    return _frozen_where(ops.as_class(ops.expand_dims(ops.equal(input, padding_idx), -1), rows._result), rows)


def _bag_of_each(ids: BaseTensor, offsets: BaseTensor | None, include_last_offset: bool) -> tuple[np.ndarray, int]:
    """The bag of each id that has one, and the number of bags."""
    if ops.ndim(ids) == 2 and offsets is None:
        return np.repeat(np.arange(ops.shape(ids)[0]), ops.shape(ids)[1]), ops.shape(ids)[0]
    if ops.ndim(ids) != 1 or offsets is None or ops.ndim(offsets) != 1:
        raise ShapeError("embedding_bag takes a matrix of ids and no offsets, or a vector of ids and one of offsets.")
    if ops.is_meta(offsets):  # any assignment gives the same shapes
        return np.zeros(ops.size(ids), np.int64), ops.size(offsets) - include_last_offset
    bounds = peek(offsets) if include_last_offset else np.append(peek(offsets), ops.size(ids))
    if bounds[0] != 0 or (np.diff(bounds) < 0).any() or bounds[-1] > ops.size(ids):
        raise ShapeError(f"embedding_bag's offsets must rise from 0 to at most {ops.size(ids)}, the number of ids.")
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)), len(bounds) - 1


def embedding_bag(
    input: BaseTensor,
    weight: TensorT,
    offsets: BaseTensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    *,
    per_sample_weights: BaseTensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
    sparse: bool = False,
) -> TensorT:
    """The sum, mean or max of the rows for each bag of ids: a row of `input`, or a run that starts at an offset."""
    if mode not in ("sum", "mean", "max") or (per_sample_weights is not None and mode != "sum"):
        raise ValueError(f"mode must be 'sum', or without per_sample_weights 'mean' or 'max', not {mode!r}.")
    if per_sample_weights is not None and ops.shape(per_sample_weights) != ops.shape(input):
        raise ShapeError(f"Ids of shape {ops.shape(input)} need as many weights, not {ops.shape(per_sample_weights)}.")
    bags, count = _bag_of_each(input, offsets, include_last_offset)
    kept, beside = np.arange(len(bags)), partial(ops.asarray, device=ops.device(weight))
    if padding_idx is not None and not ops.is_meta(input):  # the ids then decide how many rows are read
        kept = np.flatnonzero(peek(input).ravel()[: len(bags)] != row_of(padding_idx, ops.shape(weight)[0]))
    ids = ops.take(input, beside(kept, device=ops.device(input)))
    rows = embedding(ids, weight, None, max_norm, norm_type, scale_grad_by_freq, sparse)
    if per_sample_weights is not None:
        rows = rows * ops.expand_dims(ops.take(per_sample_weights, beside(kept)), 1)
    sizes, members = np.bincount(bags[kept], minlength=count)[:, None], beside(bags[kept])
    rows = ops.widened(_first_largest(rows, members, count) if mode == "max" else rows)
    blank = ops.zeros((count, ops.shape(weight)[1]), dtype=ops.dtype(rows), device=ops.device(weight))
    pooled = ops.scatter(ops.as_class(blank, weight._result), [members], rows, mode="add")
    pooled = pooled / beside(np.maximum(sizes, 1), dtype=ops.dtype(rows)) if mode == "mean" else pooled
    return ops.astype(pooled, ops.dtype(weight), copy=False)


def _first_largest(rows: TensorT, bags: BaseTensor, count: int) -> TensorT:
    """The rows, with zeros for all but the first of the largest values in each column of each bag."""

    def best(values: BaseTensor, worst: float, mode: str) -> BaseTensor:
        start = ops.full((count, ops.shape(rows)[1]), worst, dtype=ops.dtype(values), device=ops.device(rows))
        return ops.embedding(ops.scatter(start, [bags], values, mode=mode), bags)

    values, length = ops.detach(rows), ops.shape(rows)[0]
    places = ops.expand_dims(ops.arange(length, device=ops.device(rows)), 1)
    largest = ops.logical_or(ops.equal(values, best(values, -np.inf, "max")), ops.isnan(values))
    return ops.where(ops.equal(places, best(ops.where(largest, places, length), length, "min")), rows, 0)


def one_hot(tensor: TensorT, num_classes: int = -1) -> TensorT:
    """A new last axis of integers, with 1 at each label. By default it is as long as the largest label needs."""
    classes = ops.item(ops.max(tensor)) + 1 if num_classes == -1 else num_classes
    return ops.one_hot(tensor, classes, dtype="int64")
