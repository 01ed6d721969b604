"""The ops on the parts of sparse and ragged tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Unwritable, Wire
from pangrad.dialects.tensorflow._graphdef.table import Rule, read_only, reads, writes
from pangrad.dialects.tensorflow.sparse._sequences import beam_search

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow.sparse import SparseTensor

CROSS_KEY = 0xDECAFCAFFE  # the hash key of a cross that is given none


def _parts(x: SparseTensor) -> list[Tensor]:
    return [x.indices, x.values, x.dense_shape]


def _segments(reduce: Rule) -> Rule:
    def read(x: Tensor, rows: Tensor, ids: Tensor, count: Tensor | None = None) -> Tensor:
        return reduce(tf.gather(x, rows), ids, tf.reduce_max(tf.pad(ids + 1, [[0, 1]])) if count is None else count)

    return read


for _name, _reduce in (
    ("Sum", tf.math.unsorted_segment_sum),
    ("Mean", tf.math.unsorted_segment_mean),
    ("SqrtN", tf.math.unsorted_segment_sqrt_n),
):
    reads(f"SparseSegment{_name}", f"SparseSegment{_name}WithNumSegments")(_segments(_reduce))


@reads("SparseToDense")
def _to_dense(indices: Tensor, sizes: Tensor, values: Tensor, default: Tensor) -> Tensor:
    indices = indices if indices.shape.rank == 2 else tf.reshape(indices, [-1, 1])
    values = tf.fill(tf.shape(indices)[:1], values) if values.shape.rank == 0 else values
    return tf.tensor_scatter_nd_update(tf.fill(sizes, default), indices, values)


@reads("SparseReshape")
def _reshape(indices: Tensor, sizes: Tensor, new_sizes: Tensor) -> list[Tensor]:
    reshaped = tf.sparse.reshape(tf.SparseTensor(indices, indices[:, 0], sizes), new_sizes)
    return [reshaped.indices, reshaped.dense_shape]


@reads("SparseFillEmptyRows")
def _fill_empty_rows(indices: Tensor, values: Tensor, sizes: Tensor, default: Tensor) -> list[Tensor]:
    filled, was_empty = tf.sparse.fill_empty_rows(tf.SparseTensor(indices, values, sizes), default)
    return [filled.indices, filled.values, was_empty]


@reads("SparseCross")
def _cross(*inputs: Tensor, N: int, hashed_output: bool, num_buckets: int, hash_key: int) -> list[Tensor]:
    crossed: list[Tensor | tf.SparseTensor] = [tf.SparseTensor(*inputs[place : 3 * N : N]) for place in range(N)]
    crossed += inputs[3 * N :]
    return _parts(tf.sparse.cross_hashed(crossed, num_buckets, hash_key) if hashed_output else tf.sparse.cross(crossed))


@reads("RaggedTensorToTensor")
def _ragged_to_dense(
    sizes: Tensor, values: Any, default: Tensor, *partitions: Tensor, row_partition_types: list[str]
) -> Tensor:
    kinds, count = row_partition_types, None
    if kinds[0] == "FIRST_DIM_SIZE":
        (_, *kinds), (count, *partitions) = kinds, partitions  # type: ignore[assignment]
    for depth, (kind, partition) in reversed(list(enumerate(zip(kinds, partitions, strict=True)))):
        if kind == "ROW_SPLITS":
            values = tf.RaggedTensor.from_row_splits(values, partition, validate=False)
        else:
            rows = tf.size(partitions[depth - 1], partition.dtype) if depth else count
            values = tf.RaggedTensor.from_value_rowids(values, partition, rows, validate=False)
    dense = values.to_tensor(default)
    if sizes.shape.rank == 0:
        return dense
    have = tf.shape(dense, sizes.dtype)
    wanted = tf.where(sizes < 0, have, sizes)
    widths = tf.stack([tf.zeros_like(have), tf.maximum(wanted - have, 0)], 1)
    return tf.slice(tf.pad(dense, widths, constant_values=default), tf.zeros_like(have), wanted)


@reads("DenseBincount", "Bincount")
def _bincount(x: Tensor, size: Tensor, weights: Tensor, *, binary_output: bool = False) -> Tensor:
    if weights.shape.num_elements() is None:
        raise Unwritable("pangrad needs to know whether a count has weights.")
    given = weights if weights.shape.num_elements() else tf.ones_like(x, weights.dtype)
    by_row, size = x.shape.rank == 2, tf.cast(size, x.dtype)
    rows = tf.range(tf.shape(x, x.dtype)[0])[:, None] if by_row else 0
    count = size * tf.shape(x, x.dtype)[0] if by_row else size
    counts = tf.math.unsorted_segment_sum(given, tf.where(x < size, x + rows * size, -1), count)
    counts = tf.reshape(counts, [tf.shape(x, x.dtype)[0], size]) if by_row else counts
    return tf.sign(counts) if binary_output else counts


@reads("RaggedBincount")
def _ragged_bincount(
    splits: Tensor, x: Tensor, size: Tensor, weights: Tensor, *, binary_output: bool = False
) -> Tensor:
    rows, size = tf.RaggedTensor.from_row_splits(x, splits, validate=False), tf.cast(size, x.dtype)
    count = rows.nrows(x.dtype)
    cells = tf.where(x < size, x + tf.cast(rows.value_rowids(), x.dtype) * size, count * size)
    return tf.reshape(_bincount(cells, count * size, weights, binary_output=binary_output), [count, size])


@reads("RaggedRange")
def _ragged_range(starts: Tensor, limits: Tensor, deltas: Tensor, *, Tsplits: DType = tf.int64) -> list[Tensor]:
    rows = tf.ragged.range(starts, limits, deltas, row_splits_dtype=Tsplits)
    return [rows.row_splits, rows.values]


read_only(
    {
        "SparseReorder": lambda *parts: _parts(tf.sparse.reorder(tf.SparseTensor(*parts)))[:2],
        "SparseSlice": lambda *inputs: _parts(tf.sparse.slice(tf.SparseTensor(*inputs[:3]), *inputs[3:])),
        "SparseTensorDenseMatMul": lambda *inputs, adjoint_a=False, adjoint_b=False: tf.sparse.sparse_dense_matmul(
            tf.SparseTensor(*inputs[:3]), inputs[3], adjoint_a, adjoint_b
        ),
    }
)
writes("SparseValidate", "RaggedValidate")(lambda out, x, *_: x)
writes("RaggedSameRows")(
    lambda out, a, b: out.op("Assert", out.op("All", out.op("Equal", a, b), 0), ["The rows differ."])
)


@writes("SparseOrder")
def _order(out: Builder, indices: Wire) -> Wire:
    numbers = out.op("Range", 0, out.tensor(out.size(indices, 0), tf.int64), 1)
    return out.op("SparseReorder", indices, numbers, out.op("Maximum", out.op("Max", indices, 0) + 1, 1))[1]


@writes("CrossRows")
def _write_cross(
    out: Builder, values: list[Wire], splits: list[Wire], separator: Given, buckets: int | None, key: int | None
) -> list[Wire]:
    if buckets is None and separator not in ("_X_", b"_X_"):
        raise Unwritable("TensorFlow's op joins with `_X_` only.")
    places = [row_places(out, out.cast(each, tf.int64)) for each in splits]
    sizes = [[out.op("Size", each, out_type=tf.int64) - 1, out.subscript(each, -1)] for each in splits]
    values = [x if x.dtype is tf.string else out.cast(x, tf.int64) for x in values]
    dtype, hashing = (
        tf.string if buckets is None else tf.int64,
        {"num_buckets": buckets or 0, "hash_key": key or CROSS_KEY},
    )
    types = {"out_type": dtype, "internal_type": dtype}
    return out.op("SparseCross", places, values, sizes, [], hashed_output=buckets is not None, **hashing, **types)


@writes("RaggedRowLengths")
def _row_lengths(out: Builder, ids: Wire, count: Given) -> Wire:
    ids = out.cast(ids, tf.int64)
    count = out.op("Maximum", out.op("Max", ids, 0) + 1, 0) if count is None else count
    return out.op("UnsortedSegmentSum", out.op("OnesLike", ids), ids, count)


@writes("Bincount")
def _write_bincount(
    out: Builder, x: Wire, weights: Given, least: Given, most: Given, dtype: DTypeLike, axis: Given, binary: bool
) -> Wire:
    if axis not in (None, 0):
        return NotImplemented
    ids = out.op("Reshape", out.cast(x, tf.int32), [-1])
    count = out.op("Maximum", out.op("Max", ids, 0) + 1, out.tensor(0 if least is None else least, tf.int32))
    count = count if most is None else out.op("Minimum", count, most)
    amounts = (
        out.cast(out.op("OnesLike", ids), tf.as_dtype(dtype)) if weights is None else out.op("Reshape", weights, [-1])
    )
    counts = out.op("UnsortedSegmentSum", amounts, out.where(ids < count, ids, -1), count)
    return out.op("Sign", counts) if binary else counts


def row_places(out: Builder, splits: Wire) -> Wire:
    """The row and the column of each value of a ragged tensor."""
    numbers = out.op("Range", 0, out.subscript(splits, -1), 1)
    rows = out.subscript(out.op("UpperBound", [splits], [numbers], out_type=tf.int64), 0) - 1
    return out.op("Pack", [rows, numbers - out.op("GatherV2", splits, rows, 0)], axis=1)


@reads("CTCGreedyDecoder")
def _greedy(scores: Tensor, lengths: Tensor, *, merge_repeated: bool = False, blank_index: int = -1) -> list[Tensor]:
    (labels,), costs = tf.nn.ctc_greedy_decoder(scores, lengths, merge_repeated, blank_index)
    return [*_parts(labels), costs]


@writes("CTCGreedyDecoder")
def _write_greedy(out: Builder, scores: Wire, lengths: Wire, merge_repeated: bool, blank_index: int) -> list[Wire]:
    blank = None if blank_index == -1 else blank_index  # which 1.15 lacks
    return out.step("CTCGreedyDecoder", scores, lengths, merge_repeated=merge_repeated, blank_index=blank).outputs


@reads("CTCBeamSearchDecoder")
def _beam_search(
    scores: Tensor, lengths: Tensor, *, beam_width: int, top_paths: int, merge_repeated: bool = True
) -> list[Tensor]:
    """The indices of all paths come first, then their values, and then their shapes."""
    paths, chances = beam_search(scores, lengths, beam_width, top_paths, merge_repeated)
    return [*(x for alike in zip(*map(_parts, paths), strict=True) for x in alike), chances]


@writes("CTCBeamSearchDecoder")
def _write_beam_search(out: Builder, scores: Wire, lengths: Wire, width: int, paths: int, merge: bool) -> list[Wire]:
    *parts, chances = out.op(
        "CTCBeamSearchDecoder", scores, lengths, beam_width=width, top_paths=paths, merge_repeated=merge
    )
    return [*(x for path in range(paths) for x in parts[path::paths]), chances]
