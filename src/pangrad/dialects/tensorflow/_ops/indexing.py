"""Ops that pick elements."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.shapes import resolve_axis
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, is_tensor, memory_behind
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._framework.convert import from_plain
from pangrad.dialects.tensorflow._framework.op import (
    Alike,
    AlikeList,
    Input,
    InputList,
    Operand,
    engine_dtype,
    op,
    public,
    require,
)
from pangrad.dialects.tensorflow._framework.shapes import Dimension, Shaped, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops.segments import highest
from pangrad.ops.composites import coordinates, segments
from pangrad.ops.composites.selecting import argwhere

_NONE = "None"  # in an encoded index, where None itself is a value that is not known yet


def encoded_index(key: object) -> list[object]:
    """An index as an attribute: a slice becomes a list, so that the tensors inside it are found."""
    parts = key if isinstance(key, tuple | list) else (key,)  # a list is not NumPy's array of indices
    for part in parts:
        if not _is_index(part):
            raise TypeError(
                "Only integers, slices (`:`), ellipsis (`...`), tf.newaxis (`None`) and scalar integer tensors are "
                f"valid indices, got {part!r}. Use tf.gather to pick by a list of indices."
            )
    return [_encoded(part) for part in parts]


def _encoded(part: object) -> object:
    if isinstance(part, builtins.slice):
        return [_encoded(bound) for bound in (part.start, part.stop, part.step)]
    return _NONE if part is None or (isinstance(part, Dimension) and part.value is None) else part


def _is_index(part: object) -> bool:
    if is_tensor(part) or isinstance(part, np.ndarray):
        return not getattr(part, "ndim", None) and dtypes.as_dtype(getattr(part, "dtype", None)).is_integer
    return part is None or part is ... or isinstance(part, int | np.integer | builtins.slice | Dimension)


def decoded_index(parts: Sequence[object]) -> tuple[Any, ...]:
    return tuple(
        builtins.slice(*decoded_index(part)) if isinstance(part, list) else None if part == _NONE else part
        for part in parts
    )


def _subscript_spec(tensor: Shaped, parts: Sequence[object]) -> Shaped:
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
def _subscript(tensor: Alike, parts: Sequence[object]) -> Tensor:
    return ops.getitem(tensor, decoded_index(parts))


def getitem(tensor: TensorLike, key: object) -> Tensor:
    if isinstance(key, bool) or (hasattr(key, "dtype") and dtypes.bool == key.dtype):
        return boolean_mask(tensor, key)
    return _subscript(tensor, encoded_index(key))


def _slice_spec(input_: Tensor, begin: Ints, size: Ints) -> TensorSpec:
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
def slice(input_: Alike, begin: Ints, size: Ints, name: str | None = None) -> Tensor:
    """The block that starts at `begin` and has the given sizes. A size of -1 takes the rest of its axis."""
    for axis, (start, length, whole) in enumerate(zip(begin, size, ops.shape(input_), strict=True)):
        stop = whole if length == -1 else start + length
        if not 0 <= start <= stop <= whole:
            raise ShapeError(f"Can't take {length} elements from {start} on axis {axis}, which has {whole}.")
        input_ = ops.slice_axis(input_, axis, start, stop)
    return input_


def _strided_spec(
    input_: Tensor, begin: Sequence[int] | None, end: Sequence[int] | None, strides: Sequence[int] | None, *masks: int
) -> Shaped:
    if begin is None or end is None:
        return TensorSpec(None, input_.dtype)
    return _subscript_spec(input_, _strided_index(begin, end, strides, *masks[:-1]))


def _strided_index(
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int] | None,
    open_begin: int,
    open_end: int,
    ellipsis: int,
    new_axis: int,
    shrunk: int,
) -> list[object]:
    """The index, encoded. Each of the last five arguments has a bit for each place in it."""

    def part(place: int) -> object:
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
    begin: Ints,
    end: Ints,
    strides: Ints = None,
    begin_mask: Int = 0,
    end_mask: Int = 0,
    ellipsis_mask: Int = 0,
    new_axis_mask: Int = 0,
    shrink_axis_mask: Int = 0,
    var: None = None,
    name: str | None = None,
) -> Tensor:
    """What `input_[begin:end:strides]` gives, with a bit in each mask for each place of the index."""
    if var is not None:
        raise UnsupportedError("pangrad's strided_slice takes no `var`. Use `variable[...].assign(value)`.")
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return ops.getitem(input_, decoded_index(_strided_index(begin, end, strides, *masks)))


@op("GatherV2", hints=("validate_indices",), moves=True, runs="at variable")
def gather(
    params: Alike,
    indices: Input,
    validate_indices: bool | None = None,
    axis: Int = None,
    batch_dims: Int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices along `axis` that `indices` name. The first `batch_dims` axes of both are matched, not crossed."""
    batch_dims += ops.ndim(indices) if batch_dims < 0 else 0
    axis = batch_dims if axis is None else resolve_axis(axis, ops.ndim(params))
    if axis == 0 and ops.ndim(params) == 2 and params.dtype.is_floating:
        rows = ops.embedding(params, indices)
    elif batch_dims == 0:
        rows = ops.gather(params, [indices], axis=axis, wrap=False)
    else:
        return coordinates.take_in_batches(params, indices, axis, batch_dims)
    if axis == 0 and context.tapes and (memory := memory_behind(params)) is not None:
        for tape in context.tapes:
            if params is memory or (params._node is not None and tape._saw(params._node)):
                tape._note_lookup(memory, indices, rows)
    return rows


@public
def gather_nd(params: TensorLike, indices: TensorLike, batch_dims: int = 0, name: str | None = None) -> Tensor:
    """The slices that the last axis of `indices` points to."""
    if hasattr(type(params), "sparse_read") and not batch_dims:
        indices = convert_to_tensor(indices)
        if indices.shape.rank == 2 and indices.shape.sizes[1] == 1:  # rows of a variable, whose gradient is sparse
            return gather(params, indices[:, 0], name=name)
    return _gather_nd(params, indices, batch_dims, name=name)


def _gathered_spec(params: Tensor, indices: Tensor, _batch_dims: int) -> TensorSpec:
    """Without the number of coordinates, not even the rank is known."""
    return NotImplemented if indices.shape[-1:].is_fully_defined() else TensorSpec(None, params.dtype)


@op("GatherNd", result=_gathered_spec, moves=True)
def _gather_nd(params: Alike, indices: Input, batch_dims: int = 0, name: str | None = None) -> Tensor:
    return coordinates.gather_at(params, indices, batch_dims)


def _masked_spec(tensor: Tensor, mask: Tensor, axis: int | None) -> TensorSpec:
    sizes, rank, axis = tensor.shape.sizes, mask.shape.rank, axis or 0
    return TensorSpec(None if None in (sizes, rank) else (*sizes[:axis], None, *sizes[axis + rank :]), tensor.dtype)


@op("boolean_mask", result=_masked_spec, moves=True)
def boolean_mask(tensor: Alike, mask: Input, axis: Int = None, name: str | None = "boolean_mask") -> Tensor:
    """The slices where `mask`, which covers the axes from `axis` on, is true."""
    axis = axis or 0
    if not ops.ndim(mask) or ops.shape(mask) != ops.shape(tensor)[axis : axis + ops.ndim(mask)]:
        raise ValueError(f"Shapes {ops.shape(tensor)} and {ops.shape(mask)} are incompatible")
    return ops.gather(tensor, ops.nonzero(mask), axis=axis)


@op("Where", result=lambda condition: TensorSpec([None, condition.shape.rank], dtypes.int64))
def _nonzero(condition: Input, name: str | None = None) -> Tensor:
    return argwhere(condition)


@op("SelectV2", moves=True)
def _select(condition: Input, x: Operand, y: Operand, name: str | None = None) -> Tensor:
    return ops.where(condition, x, y)


@public
def where(
    condition: TensorLike, x: TensorLike | None = None, y: TensorLike | None = None, name: str | None = None
) -> Tensor:
    """`x` where the condition holds and `y` elsewhere; without them, the coordinates of its true elements."""
    if (x is None) != (y is None):
        raise ValueError("x and y must both be non-None or both be None.")
    return _nonzero(condition, name=name) if x is None else _select(condition, x, y, name=name)


@op("one_hot", moves=True)
def _one_hot(indices: Input, depth: int, on: Alike, off: Alike, axis: int, name: str | None = None) -> Tensor:
    hot = ops.equal(ops.expand_dims(indices, -1), ops.arange(depth))
    return ops.moveaxis(ops.where(hot, on, off), -1, axis)


@public
def one_hot(
    indices: TensorLike,
    depth: Int,
    on_value: TensorLike | None = None,
    off_value: TensorLike | None = None,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A new axis of size `depth` that is 1 at each index and 0 elsewhere, or all 0 for an index out of range."""
    given: list[Any] = [x if is_tensor(x) else from_plain(x) for x in (on_value, off_value) if x is not None]
    dtype = dtypes.as_dtype(dtype or (given[0].dtype if given else dtypes.float32))
    values = (1 if on_value is None else on_value, 0 if off_value is None else off_value)
    on, off = (x if is_tensor(x) else from_plain(x, dtype) for x in values)
    return _one_hot(indices, depth, on, off, -1 if axis is None else axis, name=name)


def _mask_spec(lengths: Tensor, maxlen: object, dtype: DTypeLike) -> TensorSpec:
    return TensorSpec(lengths.shape.concatenate([maxlen if isinstance(maxlen, int) else None]), dtype)


@op("SequenceMask", result=_mask_spec)
def sequence_mask(
    lengths: Input, maxlen: Int = None, dtype: DTypeLike = dtypes.bool, name: str | None = None
) -> Tensor:
    """A new last axis that is true for the first `lengths` places."""
    if isinstance(maxlen, int) and lengths.dtype.is_floating:
        lengths = ops.trunc(lengths)
    mask = segments.sequence_mask(lengths, highest(lengths) if maxlen is None else maxlen)
    return ops.astype(mask, engine_dtype(dtype), copy=False)


@op("ReverseSequence", result=lambda input, *_: input, moves=True)
def reverse_sequence(
    input: Alike, seq_lengths: Input, seq_axis: Int = None, batch_axis: Int = None, name: str | None = None
) -> Tensor:
    """Each sequence of a batch reversed within its own length."""
    axes = (batch_axis or 0, seq_axis)
    return ops.moveaxis(segments.reverse_sequences(ops.moveaxis(input, axes, (0, 1)), seq_lengths), (0, 1), axes)


@op("DynamicPartition", result=lambda data, ids, count: [_masked_spec(data, ids, 0)] * count, moves=True)
def dynamic_partition(data: Alike, partitions: Input, num_partitions: Int, name: str | None = None) -> list[Tensor]:
    """A tensor for each partition, with the slices of `data` that belong to it."""
    require(ops.greater_equal(partitions, 0) & ops.less(partitions, num_partitions), "A partition is out of range.")
    return [ops.gather(data, ops.nonzero(ops.equal(partitions, part))) for part in range(num_partitions)]


@op("DynamicStitch", result=lambda indices, data: _masked_spec(data[0], indices[0], 0))
def dynamic_stitch(indices: InputList, data: AlikeList, name: str | None = None) -> Tensor:
    """One tensor with the slices of each of `data` in the rows that its `indices` name."""
    rest = ops.shape(data[0])[ops.ndim(indices[0]) :]
    places = ops.concat([ops.reshape(each, -1) for each in indices])
    rows = ops.concat([ops.reshape(x, (ops.size(each), *rest)) for x, each in zip(data, indices, strict=True)])
    empty = ops.as_class(ops.zeros((highest(places, -1) + 1, *rest), dtype=ops.dtype(rows)), EagerTensor)
    return ops.scatter(empty, [places], rows)
