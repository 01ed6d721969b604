"""Multi-head attention, given its weights."""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.functional.sequences import hiding_bias, merge_heads, split_heads

Mask = BaseTensor | None


class Projections(NamedTuple):
    inputs: BaseTensor | tuple[BaseTensor, ...]  # the queries', keys' and values' matrices, or one of all their rows
    input_bias: BaseTensor | None
    output: BaseTensor
    output_bias: BaseTensor | None
    extra_key: BaseTensor | None = None  # (1, 1, width), appended to every sequence of projected keys
    extra_value: BaseTensor | None = None


def multi_head_attention(
    query: TensorT, key: BaseTensor, value: BaseTensor, projections: Projections, heads: int, *,
    batch_first: bool = False, padding_mask: Mask = None, mask: Mask = None, causal: bool = False, dropout: float = 0.0,
    add_zeros: bool = False, need_weights: bool = True, average_weights: bool = True,
) -> tuple[TensorT, TensorT | None]:  # fmt: skip
    """The output, and the weights if they are needed. `nn.MultiheadAttention` describes the shapes and the masks."""
    _check(query, key, value, projections, batch_first)
    batched = ops.ndim(query) == 3
    batch_first = batch_first or not batched
    projected = _project(query, key, value, projections)
    q, k, v = (split_heads(x if batched else ops.expand_dims(x, 0), heads, batch_first) for x in projected)
    added = (projections.extra_key is not None) + add_zeros
    causal = causal and (mask is None or not (added or need_weights or padding_mask is not None))
    bias = _bias(q, k, None if causal else mask, padding_mask)
    if added:
        k, v = _extended(k, projections.extra_key, add_zeros), _extended(v, projections.extra_value, add_zeros)
        bias = None if bias is None else ops.pad(bias, [(0, 0)] * (ops.ndim(bias) - 1) + [(0, added)])
    weights = None
    if need_weights:
        weights = ops.dropout(ops.attention_weights(q, k, mask=bias, causal=causal, blind_rows_zero=False), dropout)
        mixed = ops.matmul(weights, v)
        weights = ops.mean(weights, axis=1) if average_weights else weights
    else:
        mixed = ops.attend(q, k, v, mask=bias, causal=causal, dropout=dropout, like_query=True)
    output = ops.linear(merge_heads(mixed, batch_first), projections.output, projections.output_bias)
    if batched:
        return output, weights
    return ops.squeeze(output, 0), None if weights is None else ops.squeeze(weights, 0)


def _check(query: BaseTensor, key: BaseTensor, value: BaseTensor, projections: Projections, batch_first: bool) -> None:
    q, k, v = map(ops.shape, (query, key, value))
    matrices = projections.inputs if isinstance(projections.inputs, tuple) else (projections.inputs,) * 3
    widths, axis = [ops.shape(matrix)[1] for matrix in matrices], 0 if batch_first else 1
    fits = len(q) == len(k) == len(v) in (2, 3) and k[:-1] == v[:-1] and (len(q) == 2 or q[axis] == k[axis])
    if not fits or [q[-1], k[-1], v[-1]] != widths:
        queries, keys = (f"batch, {length}" if batch_first else f"{length}, batch" for length in "LS")
        raise ShapeError(
            f"MultiheadAttention (batch_first={batch_first}) expects a query ({queries}, {widths[0]}), "
            f"a key ({keys}, {widths[1]}) and a value ({keys}, {widths[2]}), but got {q}, {k} and {v}."
        )


def _project(query: BaseTensor, key: BaseTensor, value: BaseTensor, projections: Projections) -> tuple[Any, ...]:
    matrices, bias, thirds = projections.inputs, projections.input_bias, [ops.shape(projections.output)[1]] * 3
    if not isinstance(matrices, tuple):
        if query is key is value:
            return ops.split(ops.linear(query, matrices, bias), thirds, axis=-1)
        matrices = ops.split(matrices, thirds)
    biases = (None,) * 3 if bias is None else ops.split(bias, thirds)
    return tuple(map(ops.linear, (query, key, value), matrices, biases))


def _bias(q: BaseTensor, k: BaseTensor, mask: Mask, padding: Mask) -> BaseTensor | None:
    """Both masks as one bias for the scores (batch, heads, L, S), or None."""
    (batch, heads, queries, _), keys, masks = ops.shape(q), ops.shape(k)[2], []
    if mask is not None:
        shapes = ((queries, keys), (batch * heads, queries, keys))
        if ops.shape(mask) not in shapes:
            raise ShapeError(f"attn_mask must have shape {shapes[0]} or {shapes[1]}, not {ops.shape(mask)}.")
        masks.append(mask if ops.ndim(mask) == 2 else ops.reshape(mask, (batch, heads, queries, keys)))
    if padding is not None:
        if ops.shape(padding) not in ((batch, keys), (keys,) if batch == 1 else None):
            raise ShapeError(f"key_padding_mask must have shape {(batch, keys)}, not {ops.shape(padding)}.")
        masks.append(ops.reshape(padding, (batch, 1, 1, keys)))
    return reduce(ops.add, [hiding_bias(each, ops.dtype(q)) for each in masks]) if masks else None


def _extended(x: BaseTensor, extra: BaseTensor | None, add_zeros: bool) -> BaseTensor:
    batch, heads, _, width = ops.shape(x)
    shape = (batch, heads, 1, width)
    learned = [] if extra is None else [ops.broadcast_to(split_heads(extra, heads), shape)]
    zeros = [ops.zeros(shape, dtype=ops.dtype(x), device=ops.device(x))] if add_zeros else []
    return ops.concat([x, *learned, *zeros], axis=2)
