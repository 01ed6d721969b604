"""Ops that pick, place and sort elements."""

from __future__ import annotations

import builtins
import math
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.core.shapes import resolve_axis
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, is_tensor
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._framework.convert import from_plain
from pangrad.dialects.tensorflow._framework.op import (
    Alike,
    AlikeList,
    Input,
    InputList,
    Operand,
    Sizes,
    engine_dtype,
    op,
    require,
)
from pangrad.dialects.tensorflow._framework.shapes import Dimension, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import VariableMemory, from_array
from pangrad.dialects.tensorflow._ops.arrays import as_sizes

__all__ = [
    "argsort", "boolean_mask", "dynamic_partition", "dynamic_stitch", "gather", "gather_nd", "one_hot",
    "reverse_sequence", "scatter_nd", "searchsorted", "sequence_mask", "slice", "sort", "strided_slice",
    "tensor_scatter_nd_add", "tensor_scatter_nd_max", "tensor_scatter_nd_min", "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update", "unique", "unique_with_counts", "where",
]  # fmt: skip

_NONE = "None"  # in an encoded index, where None itself is a value that is not known yet


def encoded_index(key: Any) -> list[Any]:
    """An index as an attribute: a slice becomes a list, so that the tensors inside it are found."""
    parts = key if isinstance(key, tuple | list) else (key,)  # a list is not NumPy's array of indices
    for part in parts:
        if not _is_index(part):
            raise TypeError(
                "Only integers, slices (`:`), ellipsis (`...`), tf.newaxis (`None`) and scalar integer tensors are "
                f"valid indices, got {part!r}. Use tf.gather to pick by a list of indices."
            )
    return [_encoded(part) for part in parts]


def _encoded(part: Any) -> Any:
    if isinstance(part, builtins.slice):
        return [_encoded(bound) for bound in (part.start, part.stop, part.step)]
    return _NONE if part is None or (isinstance(part, Dimension) and part.value is None) else part


def _is_index(part: Any) -> bool:
    if is_tensor(part) or isinstance(part, np.ndarray):
        return not getattr(part, "ndim", None) and dtypes.as_dtype(part.dtype).is_integer
    return part is None or part is ... or isinstance(part, int | np.integer | builtins.slice | Dimension)


def decoded_index(parts: list[Any]) -> tuple[Any, ...]:
    return tuple(
        builtins.slice(*decoded_index(part)) if isinstance(part, list) else None if part == _NONE else part
        for part in parts
    )


def _subscript_spec(tensor: Any, parts: list[Any]) -> Any:
    """For an index that holds values known only at run time."""
    if None not in nest.flatten(parts):
        return NotImplemented
    if tensor.shape.rank is None:
        return tensor
    sizes = tensor.shape.as_list()
    kept: list[int | None] = []
    spanned = len(sizes) - sum(part not in (_NONE, ...) for part in parts)
    for part in parts:
        if part is ...:
            kept, sizes = kept + sizes[:spanned], sizes[spanned:]
        elif part == _NONE:
            kept.append(1)
        elif (size := sizes.pop(0)) is None or not isinstance(part, list) or None in part:
            kept += [None] * isinstance(part, list)
        else:
            kept.append(len(range(size)[decoded_index([part])[0]]))
    return TensorSpec(kept + sizes, tensor.dtype)


@op("strided_slice", result=_subscript_spec, moves=True)
def _subscript(tensor: Alike, parts: Any) -> Any:
    return ops.getitem(tensor, decoded_index(parts))


def getitem(tensor: Any, key: Any) -> Any:
    if isinstance(key, bool) or (hasattr(key, "dtype") and dtypes.bool == key.dtype):
        return boolean_mask(tensor, key)
    return _subscript(tensor, encoded_index(key))


def _slice_spec(input_: Any, begin: Any, size: Any) -> Any:
    if begin is not None and size is not None and None not in (*begin, *size) and input_.shape.is_fully_defined():
        return NotImplemented
    if begin is None or size is None:
        return TensorSpec(input_.shape.sizes and [None] * input_.shape.rank, input_.dtype)
    axes = zip(begin, size, input_.shape.with_rank(len(size)).sizes, strict=True)
    sizes = [
        length if length != -1 else None if None in (start, whole) else whole - start for start, length, whole in axes
    ]
    return TensorSpec(sizes, input_.dtype)


@op("Slice", result=_slice_spec, moves=True)
def slice(input_: Alike, begin: Any, size: Any, name: str | None = None) -> Any:
    for axis, (start, length, whole) in enumerate(zip(begin, size, ops.shape(input_), strict=True)):
        stop = whole if length == -1 else start + length
        if not 0 <= start <= stop <= whole:
            raise ShapeError(f"Can't take {length} elements from {start} on axis {axis}, which has {whole}.")
        input_ = ops.slice_axis(input_, axis, start, stop)
    return input_


def _strided_spec(input_: Any, begin: Any, end: Any, strides: Any, *masks: int) -> Any:
    if begin is None or end is None:
        return TensorSpec(None, input_.dtype)
    return _subscript_spec(input_, _strided_index(begin, end, strides, *masks))


def _strided_index(
    begin: Any, end: Any, strides: Any, open_begin: int, open_end: int, ellipsis: int, new_axis: int, shrunk: int
) -> list[Any]:
    """The index, encoded. Each of the last five arguments has a bit for each place in it."""

    def part(place: int) -> Any:
        bit = 1 << place
        if (ellipsis | new_axis) & bit:
            return ... if ellipsis & bit else _NONE
        if shrunk & bit:
            return begin[place]
        start, stop = _NONE if open_begin & bit else begin[place], _NONE if open_end & bit else end[place]
        return [start, stop, strides[place] if strides else _NONE]

    return [part(place) for place in range(len(begin))]


@op("StridedSlice", result=_strided_spec, moves=True)
def strided_slice(
    input_: Alike,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    name: str | None = None,
) -> Any:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return ops.getitem(input_, decoded_index(_strided_index(begin, end, strides, *masks)))


def _batch_indices(sizes: tuple[int, ...], rank: int) -> list[Any]:
    """Indices that count along each of the leading axes of a tensor of that rank."""
    return [ops.reshape(ops.arange(size), (size,) + (1,) * (rank - axis - 1)) for axis, size in enumerate(sizes)]


def _require_same_batch(params: Any, indices: Any, batch_dims: int) -> None:
    if batch_dims and not params.shape[:batch_dims].is_compatible_with(indices.shape[:batch_dims]):
        raise ShapeError(f"Shapes {params.shape} and {indices.shape} must agree on their {batch_dims} batch axes.")


@op("GatherV2", moves=True, runs="at variable")
def gather(
    params: Alike,
    indices: Input,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Any:
    batch_dims += ops.ndim(indices) if batch_dims < 0 else 0
    axis = batch_dims if axis is None else resolve_axis(axis, ops.ndim(params))
    _require_same_batch(params, indices, batch_dims)
    if axis == 0 and ops.ndim(params) == 2 and params.dtype.is_floating:
        rows = ops.embedding(params, indices)
    elif batch_dims == 0:
        rows = ops.gather(params, [indices], axis=axis, wrap=False)
    else:
        chosen = [*_batch_indices(ops.shape(indices)[:batch_dims], ops.ndim(indices)), indices]
        rows = ops.gather(ops.moveaxis(params, axis, batch_dims), chosen, wrap=False)
        picked = range(batch_dims, ops.ndim(indices))
        return ops.moveaxis(rows, tuple(picked), tuple(place + axis - batch_dims for place in picked))
    if axis == 0 and type(params) is VariableMemory:
        for tape in context.tapes:
            tape._note_lookup(params, indices, rows)
    return rows


def _coordinates(indices: Any) -> list[Any]:
    return list(ops.unstack(indices, axis=-1))


def gather_nd(params: Any, indices: Any, batch_dims: int = 0, name: str | None = None) -> Any:
    if hasattr(type(params), "sparse_read") and not batch_dims:
        indices = convert_to_tensor(indices)
        if indices.shape.rank == 2 and indices.shape.sizes[1] == 1:  # rows of a variable, whose gradient is sparse
            return gather(params, indices[:, 0], name=name)
    return _gather_nd(params, indices, batch_dims, name=name)


@op("GatherNd", moves=True)
def _gather_nd(params: Alike, indices: Input, batch_dims: int = 0, name: str | None = None) -> Any:
    _require_same_batch(params, indices, batch_dims)
    if ops.shape(indices)[-1] == batch_dims == 0:  # no coordinates pick the whole
        return ops.broadcast_to(params, (*ops.shape(indices)[:-1], *ops.shape(params)))
    leading = _batch_indices(ops.shape(indices)[:batch_dims], ops.ndim(indices) - 1)
    return ops.gather(params, [*leading, *_coordinates(indices)], wrap=False)


def _scattered(tensor: Any, indices: Any, updates: Any, mode: str) -> Any:
    if (
        ops.ndim(indices) == 1
        and ops.ndim(updates) == ops.ndim(tensor)
        and ops.shape(indices) == ops.shape(updates)[:1]
    ):
        indices = ops.expand_dims(indices, -1)  # a vector lists rows
    wanted = (*ops.shape(indices)[:-1], *ops.shape(tensor)[ops.shape(indices)[-1] :])
    if not updates.shape.is_compatible_with(wanted):
        raise ShapeError(f"Indices of shape {indices.shape} need updates of shape {wanted}, not {updates.shape}.")
    return ops.scatter(tensor, _coordinates(indices), updates, mode=mode, wrap=False)


@op("ScatterNd", result=lambda indices, updates, shape: TensorSpec(shape, updates.dtype))
def scatter_nd(indices: Input, updates: Input, shape: Sizes, name: str | None = None) -> Any:
    empty = ops.zeros(as_sizes(shape), dtype=ops.dtype(updates))
    return _scattered(empty, indices, updates, "add")


def _tensor_scatter(name: str, mode: str) -> Any:
    def body(tensor: Alike, indices: Input, updates: Alike) -> Any:
        updates = ops.negative(updates) if name == "sub" else updates
        return _scattered(tensor, indices, updates, mode)

    body.__name__ = body.__qualname__ = f"tensor_scatter_nd_{name}"
    return op(f"TensorScatter{name.title()}", result=lambda tensor, *_: tensor, moves=mode == "set")(body)


tensor_scatter_nd_update = _tensor_scatter("update", "set")
tensor_scatter_nd_add, tensor_scatter_nd_sub = _tensor_scatter("add", "add"), _tensor_scatter("sub", "add")
tensor_scatter_nd_max, tensor_scatter_nd_min = _tensor_scatter("max", "max"), _tensor_scatter("min", "min")


def _masked_spec(tensor: Any, mask: Any, axis: Any) -> TensorSpec:
    sizes, rank, axis = tensor.shape.sizes, mask.shape.rank, axis or 0
    return TensorSpec(None if None in (sizes, rank) else (*sizes[:axis], None, *sizes[axis + rank :]), tensor.dtype)


@op("boolean_mask", result=_masked_spec, moves=True)
def boolean_mask(tensor: Alike, mask: Input, axis: Any = None, name: str | None = None) -> Any:
    axis = axis or 0
    if not ops.ndim(mask) or ops.shape(mask) != ops.shape(tensor)[axis : axis + ops.ndim(mask)]:
        raise ValueError(f"Shapes {ops.shape(tensor)} and {ops.shape(mask)} are incompatible")
    return ops.gather(tensor, ops.nonzero(mask), axis=axis)


@op("Where", result=lambda condition: TensorSpec([None, condition.shape.rank], dtypes.int64))
def _nonzero(condition: Input, name: str | None = None) -> Any:
    return from_array(np.argwhere(peek(condition)))


@op("SelectV2", moves=True)
def _select(condition: Input, x: Operand, y: Operand, name: str | None = None) -> Any:
    return ops.where(condition, x, y)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    if (x is None) != (y is None):
        raise ValueError("x and y must both be non-None or both be None.")
    return _nonzero(condition, name=name) if x is None else _select(condition, x, y, name=name)


@op("one_hot", moves=True)
def _one_hot(indices: Input, depth: int, on: Alike, off: Alike, axis: int, name: str | None = None) -> Any:
    hot = ops.equal(ops.expand_dims(indices, -1), ops.arange(depth))
    return ops.moveaxis(ops.where(hot, on, off), -1, axis)


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Any:
    given = [x if is_tensor(x) else from_plain(x) for x in (on_value, off_value) if x is not None]
    dtype = dtypes.as_dtype(dtype or (given[0].dtype if given else dtypes.float32))
    values = (1 if on_value is None else on_value, 0 if off_value is None else off_value)
    on, off = (x if is_tensor(x) else from_plain(x, dtype) for x in values)
    return _one_hot(indices, depth, on, off, -1 if axis is None else axis, name=name)


def _mask_spec(lengths: Any, maxlen: Any, dtype: Any) -> TensorSpec:
    return TensorSpec(lengths.shape.concatenate([maxlen if isinstance(maxlen, int) else None]), dtype)


@op("SequenceMask", result=_mask_spec)
def sequence_mask(lengths: Input, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None) -> Any:
    if isinstance(maxlen, int) and lengths.dtype.is_floating:
        lengths = ops.trunc(lengths)
    places = ops.arange(peek(lengths).max(initial=0).item() if maxlen is None else maxlen)
    return ops.astype(ops.less(places, ops.expand_dims(lengths, -1)), engine_dtype(dtype), copy=False)


@op("ReverseSequence", moves=True)
def reverse_sequence(
    input: Alike, seq_lengths: Input, seq_axis: int, batch_axis: Any = None, name: str | None = None
) -> Any:
    axes = (batch_axis or 0, seq_axis)
    x = ops.moveaxis(input, axes, (0, 1))
    rows, places = _batch_indices(ops.shape(x)[:2], 2)
    mirrored = ops.subtract(ops.subtract(ops.expand_dims(seq_lengths, 1), 1), places)
    return ops.moveaxis(ops.gather(x, [rows, ops.where(ops.less(mirrored, 0), places, mirrored)]), (0, 1), axes)


def _descending(direction: str) -> bool:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"The direction must be ASCENDING or DESCENDING, not {direction!r}.")
    return direction == "DESCENDING"


@op("sort")
def sort(values: Input, axis: int = -1, direction: str = "ASCENDING", name: str | None = None) -> Any:
    return ops.sort(values, axis=axis, descending=_descending(direction))


@op("argsort")
def argsort(
    values: Input, axis: int = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Any:
    return ops.astype(ops.argsort(values, axis=axis, descending=_descending(direction)), np.int32)


@op("searchsorted", result=lambda sequence, values, side, out_type: TensorSpec(values.shape, out_type))
def searchsorted(
    sorted_sequence: Alike, values: Alike, side: Any = "left", out_type: Any = dtypes.int32, name: str | None = None
) -> Any:
    count = math.prod(ops.shape(values)[:-1])
    rows = zip(peek(sorted_sequence).reshape(count, -1), peek(values).reshape(count, -1), strict=True)
    places = np.array([np.searchsorted(row, wanted, side) for row, wanted in rows])
    return from_array(places.reshape(ops.shape(values)), dtypes.as_dtype(out_type))


class Unique(NamedTuple):
    y: Any
    idx: Any


class UniqueWithCounts(NamedTuple):
    y: Any
    idx: Any
    count: Any


def _unique_specs(x: Any, out_idx: Any) -> UniqueWithCounts:
    return UniqueWithCounts(TensorSpec([None], x.dtype), TensorSpec(x.shape, out_idx), TensorSpec([None], out_idx))


@op("UniqueWithCounts", result=_unique_specs, moves=True)
def unique_with_counts(x: Alike, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """In the order of first appearance."""
    if ops.ndim(x) != 1:
        raise ShapeError(f"unique expects a vector, not shape {ops.shape(x)}.")
    _, first, inverse, counts = np.unique_all(peek(x))
    order, dtype = np.argsort(first), dtypes.as_dtype(out_idx)
    return UniqueWithCounts(
        from_array(peek(x)[first[order]]),
        from_array(np.argsort(order)[inverse], dtype),
        from_array(counts[order], dtype),
    )


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    return Unique(*unique_with_counts(x, out_idx, name=name or "Unique")[:2])


@op("DynamicPartition", result=lambda data, ids, count: [_masked_spec(data, ids, 0)] * count, moves=True)
def dynamic_partition(data: Alike, partitions: Input, num_partitions: int, name: str | None = None) -> Any:
    require(ops.greater_equal(partitions, 0) & ops.less(partitions, num_partitions), "A partition is out of range.")
    return [ops.gather(data, ops.nonzero(ops.equal(partitions, part))) for part in range(num_partitions)]


@op("DynamicStitch", result=lambda indices, data: _masked_spec(data[0], indices[0], 0))
def dynamic_stitch(indices: InputList, data: AlikeList, name: str | None = None) -> Any:
    rest = ops.shape(data[0])[ops.ndim(indices[0]) :]
    places = ops.concat([ops.reshape(each, -1) for each in indices])
    rows = ops.concat([ops.reshape(x, (ops.size(each), *rest)) for x, each in zip(data, indices, strict=True)])
    return ops.scatter(ops.zeros((int(peek(places).max()) + 1, *rest), dtype=ops.dtype(rows)), [places], rows)
