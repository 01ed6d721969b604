"""Picking, placing and sorting elements."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Step, Wire, known, strided
from pangrad.dialects.tensorflow._graphdef.differentiation import pulled_back, reshaped_like, summed_to
from pangrad.dialects.tensorflow._graphdef.meanings_of_1x import where
from pangrad.dialects.tensorflow._graphdef.ops.arrays import moved_back, of_picking
from pangrad.dialects.tensorflow._graphdef.table import both, by_position, gradient_of, read_only, reads, writes
from pangrad.dialects.tensorflow._ops.indexing import decoded_index

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")

both("Slice", tf.slice, 3)
both("ScatterNd", tf.scatter_nd, 3)
both("TensorScatterUpdate", tf.tensor_scatter_nd_update, 3)
both("TensorScatterAdd", tf.tensor_scatter_nd_add, 3)
both("TensorScatterSub", tf.tensor_scatter_nd_sub, 3)
both("UniqueWithCounts", tf.unique_with_counts, 1, out_idx="out_idx")
both("DynamicPartition", tf.dynamic_partition, 2, num_partitions="num_partitions")
both("ReverseSequence", tf.reverse_sequence, 2, seq_dim="seq_axis", batch_dim="batch_axis")

read_only(
    {
        "Gather": by_position(tf.gather),
        "GatherV2": lambda x, indices, axis, *, batch_dims=0: tf.gather(x, indices, axis=axis, batch_dims=batch_dims),
        "GatherNd": by_position(tf.gather_nd),
        "Select": by_position(where),
        "SelectV2": by_position(tf.where),
        "Where": by_position(tf.where),
        "OneHot": lambda indices, depth, on, off, *, axis=-1: tf.one_hot(indices, depth, on, off, axis),
        "DynamicStitch": lambda *inputs, N: tf.dynamic_stitch(list(inputs[:N]), list(inputs[N:])),
        "Unique": lambda x, *, out_idx=tf.int32: tf.unique(x, out_idx),
        "TopKV2": lambda x, k: tf.nn.top_k(x, k),
        "InTopKV2": lambda predictions, targets, k: tf.nn.in_top_k(targets, predictions, k),
        "InTopK": lambda predictions, targets, *, k: tf.nn.in_top_k(targets, predictions, k),
        "TensorScatterMax": by_position(tf.tensor_scatter_nd_max),
        "TensorScatterMin": by_position(tf.tensor_scatter_nd_min),
        "LowerBound": lambda edges, x, *, out_type=tf.int32: tf.searchsorted(edges, x, "left", out_type),
        "UpperBound": lambda edges, x, *, out_type=tf.int32: tf.searchsorted(edges, x, "right", out_type),
    }
)
writes("SelectV2")(lambda out, condition, x, y: out.where(condition, x, y))
writes("Select")(lambda out, condition, x, y, strict: out.op("Select", condition, x, y) if strict else NotImplemented)
writes("Where")(lambda out, condition: out.op("Where", condition))
writes("one_hot")(
    lambda out, indices, depth, on, off, axis: out.op("OneHot", _ids(out, indices), depth, on, off, axis=axis)
)
writes("DynamicStitch")(lambda out, indices, data: out.op("DynamicStitch", indices, data))
writes("TopKV2")(lambda out, x, k, *_: top_k(out, x, k))
writes("InTopKV2")(lambda out, targets, predictions, k: out.op("InTopKV2", predictions, targets, k))
writes("GatherNd")(lambda out, x, indices, batch_dims: NotImplemented if batch_dims else out.op("GatherNd", x, indices))
writes("strided_slice")(lambda out, x, parts: out.subscript(x, *decoded_index(parts)))


def top_k(out: Builder, x: Wire, count: Given) -> list[Wire]:
    step = out.step("TopKV2", x, count, Tk=tf.int32, index_type=tf.int32)
    del step.attributes["Tk"], step.attributes["index_type"]  # which 1.15 lacks
    return step.outputs


def _ids(out: Builder, x: Wire) -> Wire:
    return x if x.dtype in (tf.int32, tf.int64) else out.cast(x, tf.int32)


def _only_masks(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: attributes[name] for name in MASKS if name in attributes}


@reads("StridedSlice")
def _strided_slice(x: Tensor, begin: Tensor, end: Tensor, strides: Tensor, **attributes: Any) -> Tensor:
    return tf.strided_slice(x, begin, end, strides, **_only_masks(attributes))


@writes("StridedSlice")
def _write_strided_slice(out: Builder, x: Wire, begin: Given, end: Given, strides: Given, *masks: int | None) -> Wire:
    strides = out.op("OnesLike", begin) if strides is None else strides
    return out.op("StridedSlice", x, begin, end, strides, **dict(zip(MASKS, masks, strict=False)))


@reads("StridedSliceGrad")
def _strided_slice_grad(
    sizes: Tensor, begin: Tensor, end: Tensor, strides: Tensor, grad: Tensor, **attributes: Any
) -> Tensor:
    return pulled_back(
        lambda x: _strided_slice(x, begin, end, strides, **attributes), tf.zeros(sizes, grad.dtype), grad
    )


@gradient_of("StridedSlice")
def _of_strided_slice(out: Builder, step: Step, grad: Wire) -> Wire:
    x, *bounds = step.inputs
    return out.op(
        "StridedSliceGrad", out.cast(out.shape(x), bounds[0].dtype), *bounds, grad, **_only_masks(step.attributes)
    )


@gradient_of("StridedSliceGrad")
def _of_strided_slice_grad(out: Builder, step: Step, grad: Wire) -> list[Wire | None]:
    return [*[None] * 4, out.op("StridedSlice", grad, *step.inputs[1:4], **_only_masks(step.attributes))]


def with_part(out: Builder, x: Wire, parts: Sequence[Given | slice | EllipsisType | None], value: Wire) -> Wire:
    """`x` with `value` in place of `x[parts]`."""
    (bounds, masks), sizes = strided(parts), out.shape(x)
    spread = out.op("BroadcastTo", value, out.shape(out.subscript(x, *parts)))
    placed, marks = (
        out.op("StridedSliceGrad", sizes, *bounds, y, **masks) for y in (spread, out.op("OnesLike", spread))
    )
    return out.where(out.cast(marks, tf.bool), placed, x)


@gradient_of("Slice")
def _of_slice(out: Builder, step: Step, grad: Wire) -> Wire:
    before = out.cast(step.inputs[1], tf.int32)
    after = out.shape(step.inputs[0]) - out.shape(grad) - before
    return out.op("Pad", grad, out.op("Pack", [before, after], axis=1))


@writes("GatherV2")
def _gather(out: Builder, x: Wire, indices: Wire, _: object, axis: Given | None, batch_dims: int) -> Wire:
    batch_dims += indices.rank if batch_dims < 0 else 0
    axis, indices = batch_dims if axis is None else axis, _ids(out, indices)
    if batch_dims and indices.shape is not None and batch_dims == indices.rank:  # 1.15 wants an axis to be left
        picked = out.op("GatherV2", x, out.op("ExpandDims", indices, -1), axis, batch_dims=batch_dims)
        return out.op("Squeeze", picked, squeeze_dims=[known(axis, "axis")])
    return out.op("GatherV2", x, indices, axis, batch_dims=batch_dims or None)


@gradient_of("GatherV2")
def _of_gather(out: Builder, step: Step, grad: Wire) -> Wire:
    x, indices, axis = step.inputs
    if axis.value is None or axis.value != 0:
        return of_picking(out, step, grad)
    return reshaped_like(out, out.op("UnsortedSegmentSum", grad, indices, out.size(x, 0)), x)


gradient_of("ReverseSequence")(
    lambda out, step, grad: out.op("ReverseSequence", grad, step.inputs[1], **step.attributes)
)
gradient_of("GatherNd")(lambda out, step, grad: out.op("ScatterNd", step.inputs[1], grad, out.shape(step.inputs[0])))
gradient_of("ScatterNd")(lambda out, step, grad: [None, out.op("GatherNd", grad, step.inputs[0])])
gradient_of("TensorScatterAdd")(lambda out, step, grad: [grad, None, out.op("GatherNd", grad, step.inputs[1])])
gradient_of("TensorScatterSub")(lambda out, step, grad: [grad, None, -out.op("GatherNd", grad, step.inputs[1])])


@gradient_of("TensorScatterUpdate")
def _of_scatter_update(out: Builder, step: Step, grad: Wire) -> list[Wire | None]:
    _, indices, updates = step.inputs
    others = out.op("TensorScatterUpdate", grad, indices, out.op("ZerosLike", updates))
    return [others, None, out.op("GatherNd", grad, indices)]


@gradient_of("Select", "SelectV2")
def _of_select(out: Builder, step: Step, grad: Wire) -> list[Wire | None]:
    (condition, x, y), zeros = step.inputs, out.op("ZerosLike", grad)
    of_x, of_y = (out.op(step.kind, condition, *pair) for pair in ((grad, zeros), (zeros, grad)))
    if step.kind == "Select":
        return [None, of_x, of_y]
    return [None, summed_to(out, of_x, x, step.inputs), summed_to(out, of_y, y, step.inputs)]


@gradient_of("TopKV2")
def _of_top_k(out: Builder, step: Step, grad: Wire, _: None) -> Wire:
    def move(numbers: Wire) -> Wire:
        return out.subscript(numbers, ..., slice(1)) + step.outputs[1]

    return moved_back(out, step.inputs[0], grad, move)


@writes("boolean_mask")
def _boolean_mask(out: Builder, x: Wire, mask: Wire, axis: Given | None) -> Wire:
    axis, sizes = known(axis, "axis") or 0, out.shape(x)
    parts = [
        out.subscript(sizes, slice(axis)),
        [out.op("Size", mask, out_type=tf.int32)],
        out.subscript(sizes, slice(axis + mask.rank, None)),
    ]
    places = out.op("Reshape", out.op("Where", out.op("Reshape", mask, [-1])), [-1])
    return out.op("GatherV2", out.op("Reshape", x, out.op("ConcatV2", parts, 0)), places, axis)


@writes("SequenceMask")
def _sequence_mask(out: Builder, lengths: Wire, most: Given, dtype: DTypeLike) -> Wire:
    lengths = out.cast(lengths, tf.int32) if lengths.dtype.is_integer or isinstance(most, int) else lengths
    most = out.op("Maximum", out.op("Max", out.op("Reshape", lengths, [-1]), 0), 0) if most is None else most
    places = out.op("Range", 0, out.tensor(most, lengths.dtype), 1)
    return out.cast(places < out.op("ExpandDims", lengths, -1), tf.as_dtype(dtype))


@writes("searchsorted")
def _search_sorted(out: Builder, edges: Wire, x: Wire, side: str, dtype: DType) -> Wire:
    rows = functools.partial(out.op, "Reshape")
    count = out.op("Prod", out.subscript(out.shape(edges), slice(-1)), 0)
    found = out.op(
        "LowerBound" if side == "left" else "UpperBound", rows(edges, [count, -1]), rows(x, [count, -1]), out_type=dtype
    )
    return reshaped_like(out, found, x)
