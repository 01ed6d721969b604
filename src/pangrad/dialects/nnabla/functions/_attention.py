"""Attention over sequences of (length, batch, features). It is made of functions that a network file can hold."""

from __future__ import annotations

import math

from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._definitions import Array
from pangrad.dialects.nnabla.functions import _sampling
from pangrad.dialects.nnabla.functions._elementwise import softmax, where
from pangrad.dialects.nnabla.functions._reductions import affine, batch_matmul
from pangrad.dialects.nnabla.functions._shaping import broadcast, concatenate, constant, pad, reshape, transpose


@public
def multi_head_attention(
    query: Array, key: Array, value: Array, num_heads: int, q_weight: Array, k_weight: Array, v_weight: Array,
    out_weight: Array, q_bias: Array | None = None, k_bias: Array | None = None, v_bias: Array | None = None,
    out_bias: Array | None = None, attn_bias_k: Array | None = None, attn_bias_v: Array | None = None,
    dropout: float = 0.0, additive_mask: Array | None = None, key_padding_mask: Array | None = None,
) -> tuple[Array, Array]:  # fmt: skip
    """The attended values, and the weights as (batch * heads, queries, keys).

    `additive_mask` is (queries, keys). `key_padding_mask` is (batch, keys), and not zero for the keys to ignore.
    `attn_bias_k` and `attn_bias_v` are one more key and value, which no mask hides.
    """
    q, k, v = affine(query, q_weight, q_bias, 2), affine(key, k_weight, k_bias, 2), affine(value, v_weight, v_bias, 2)
    queries, batch, width = q.shape
    if k.shape[1:] != q.shape[1:] or k.shape[:2] != v.shape[:2] or width % num_heads or v.shape[2] % num_heads:
        raise ShapeError(f"Queries {q.shape}, keys {k.shape} and values {v.shape} don't fit {num_heads} heads.")
    if attn_bias_k is not None:
        k, v = (_with_one_more(x, extra) for x, extra in ((k, attn_bias_k), (v, attn_bias_v)))
        additive_mask, key_padding_mask = (x and pad(x, (0, 1)) for x in (additive_mask, key_padding_mask))
    keys, heads = k.shape[0], batch * num_heads
    q, k, v = (transpose(reshape(x, (x.shape[0], heads, -1)), (1, 0, 2)) for x in (q, k, v))
    scores = batch_matmul(q * math.sqrt(num_heads / width), k, transpose_b=True)
    if additive_mask is not None:
        scores = scores + reshape(additive_mask, (1, queries, keys))
    if key_padding_mask is not None:
        ignored = broadcast(reshape(key_padding_mask, (batch, 1, keys)), (batch, num_heads * queries, keys))
        scores = where(reshape(ignored, scores.shape), constant(-math.inf, scores.shape), scores)
    weights = _sampling.dropout(softmax(scores), dropout) if dropout > 0 else softmax(scores)
    attended = reshape(transpose(batch_matmul(weights, v), (1, 0, 2)), (queries, batch, -1))
    return affine(attended, out_weight, out_bias, 2), weights


def _with_one_more(sequence: Array, step: Array) -> Array:
    return concatenate(sequence, broadcast(reshape(step, (1, 1, -1)), (1, *sequence.shape[1:])), axis=0)
