"""Embeddings of rows that hold any number of ids."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework.annotations import Float, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays, indexing
from pangrad.dialects.tensorflow._ops.sampled import embedding_lookup
from pangrad.dialects.tensorflow.ragged._tensor import RaggedTensor
from pangrad.dialects.tensorflow.sparse import SparseTensor, fill_empty_rows, reshape, retain


def _as_sparse(x: Any) -> Any:
    return x.to_sparse() if isinstance(x, RaggedTensor) else x


@public(hints=("allow_fast_lookup",))
def embedding_lookup_sparse(
    params: TensorLike, sp_ids: SparseTensor | RaggedTensor, sp_weights: SparseTensor | RaggedTensor | None,
    combiner: str | None = None, max_norm: Float = None, name: str | None = None, allow_fast_lookup: bool = False,
) -> Tensor:  # fmt: skip
    """For each row of ids, their weighted embeddings combined: by "sum", "mean" or "sqrtn"."""
    if combiner not in (None, "mean", "sqrtn", "sum"):
        raise ValueError(f"combiner must be one of 'mean', 'sqrtn' or 'sum', got {combiner}")
    ids = _as_sparse(sp_ids)
    vectors, rows = embedding_lookup(params, ids.values, max_norm), ids.indices[:, 0]
    weights = arrays.cast(arrays.ones_like(rows) if sp_weights is None else sp_weights.values, vectors.dtype)
    weights = arrays.reshape(weights, [-1, *[1] * (vectors.shape.rank - 1)])
    total = math.segment_sum(vectors * weights, rows, name)
    if combiner == "sum":
        return total
    sizes = (
        math.sqrt(math.segment_sum(weights * weights, rows)) if combiner == "sqrtn" else math.segment_sum(weights, rows)
    )
    return math.divide_no_nan(total, sizes)


@public(hints=("allow_fast_lookup",))
def safe_embedding_lookup_sparse(
    embedding_weights: TensorLike, sparse_ids: SparseTensor | RaggedTensor,
    sparse_weights: SparseTensor | RaggedTensor | None = None, combiner: str = "mean", default_id: int | None = None,
    max_norm: Float = None, name: str | None = None, allow_fast_lookup: bool = False,
) -> Tensor:  # fmt: skip
    """Like `embedding_lookup_sparse`, over the last axis. Negative ids are left out, and an empty row gets zeros."""
    given = _as_sparse(sparse_ids)
    ids = reshape(given, [math.reduce_prod(given.dense_shape[:-1]), given.dense_shape[-1]])
    weights = ids.with_values(
        arrays.ones_like(ids.values, "float32") if sparse_weights is None else _as_sparse(sparse_weights).values
    )
    counts = (ids.values >= 0) & ((weights.values > 0) | (combiner == "sum"))
    (ids, empty), (weights, _) = (
        fill_empty_rows(retain(ids, counts), default_id or 0),
        fill_empty_rows(retain(weights, counts), 1),
    )
    rows = embedding_lookup_sparse(embedding_weights, ids, weights, combiner, max_norm)
    if default_id is None:
        rows = indexing.where(arrays.reshape(empty, [-1, *[1] * (rows.shape.rank - 1)]), arrays.zeros_like(rows), rows)
    result = arrays.reshape(rows, arrays.concat([given.dense_shape[:-1], arrays.shape(rows, "int64")[1:]], 0), name)
    result.set_shape(given.shape[:-1] + rows.shape[1:])
    return result
