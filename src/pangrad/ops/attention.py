"""Scaled dot-product attention."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import namespace
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import Shape, broadcast_shapes, broadcasts_to, differ
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.composites.second_gradients import composite_vjp
from pangrad.ops.formulas import elementwise
from pangrad.ops.layouts import following
from pangrad.ops.random import mask_for


@primitive
class Attending(Primitive):
    """Operands are (batch, heads, length, width), with any strides.

    The mask is None or has rank 4 and broadcasts to (batch, heads, queries, keys). A boolean one keeps the places where
    it is True; any other is added to the scores. With `causal`, query i sees keys 0 to i only. A query that sees no key
    gets weights of zero. Dropout's draws, `kept`, are None or have the scores' shape, and multiply weights by `gain`.
    Where no gradient is wanted, a group of the query's heads may share a head of keys and values.
    """

    scale: float
    causal: bool
    gain: float = 1.0
    like_query: bool = False  # whether the result lies in memory as the query does

    def dropped(self, weights: np.ndarray, kept: np.ndarray | None) -> np.ndarray:
        return weights if kept is None else weights * (kept * weights.dtype.type(self.gain))

    def weights(self, query: np.ndarray, key: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        scores = (query * self.scale) @ key.mT
        if not scores.size:
            return scores
        if mask is not None:
            scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask.astype(scores.dtype)
        if self.causal:
            scores = np.where(self.xp.tri(*scores.shape[-2:], dtype=np.bool_), scores, -np.inf)
        peak = scores.max(-1, keepdims=True)
        blind = peak == -np.inf
        powers: np.ndarray = np.exp(scores - np.where(blind, 0, peak))
        powers /= np.where(blind, 1, powers.sum(-1, keepdims=True))
        return powers


def _widened(*arrays: np.ndarray) -> list[np.ndarray]:
    return [namespace(x).ascontiguousarray(x, dtypes.working(x.dtype)) for x in arrays]


class Attention(Attending):
    """softmax(scale * query @ key^T + mask) @ value. The mask gets no gradient."""

    reads = ((0, 1, 2, 3, 4),) * 3
    precision = "low"

    def infer(self, query: Spec, key: Spec, value: Spec, mask: Spec | None, kept: Spec | None) -> Spec:
        _check(query, key, value)
        result = query.like((*query.shape[:3], value.shape[3]))
        return following(result, [query]) if self.like_query and query.strides[3] == 1 else result

    def reference(
        self, query: np.ndarray, key: np.ndarray, value: np.ndarray, mask: np.ndarray | None, kept: np.ndarray | None
    ) -> np.ndarray:
        query, key, value = _widened(query, key, value)
        if key.shape[1] != query.shape[1]:
            key, value = (x.repeat(query.shape[1] // x.shape[1], 1) for x in (key, value))
        return self.dropped(self.weights(query, key, mask), kept) @ value

    def vjp(self, call: Call, grad: BaseTensor) -> Sequence[BaseTensor | None]:
        if state.grad_enabled:
            return composite_vjp(self._composite, call, (grad,))
        grads = apply(AttentionGrad, (grad, *map(call.operand, range(5))), (self.scale, self.causal, self.gain))
        return [found if needed else None for found, needed in zip(grads, call.needs, strict=False)]

    def _composite(
        self, query: BaseTensor, key: BaseTensor, value: BaseTensor, mask: BaseTensor | None, kept: BaseTensor | None
    ) -> tuple[BaseTensor]:
        weights = attention_weights(query, key, mask=mask, causal=self.causal, scale=self.scale)
        return (ops.matmul(weights if kept is None else ops.where(kept, weights * self.gain, 0), value),)


class AttentionGrad(Attending):
    """The gradients of query, key and value. The weights are computed again, so no float is stored for each."""

    differentiable = 0

    def infer(self, grad: Spec, query: Spec, key: Spec, value: Spec, *masks: Spec | None) -> tuple[Spec, ...]:
        return tuple(x.like(x.shape) for x in (query, key, value))

    def reference(self, *operands: Any) -> tuple[np.ndarray, ...]:
        (grad, query, key, value), (mask, kept) = _widened(*operands[:4]), operands[4:]
        weights = self.weights(query, key, mask)
        to_weights = self.dropped(grad @ value.mT, kept)
        to_scores = weights * (to_weights - (to_weights * weights).sum(-1, keepdims=True)) * self.scale
        return to_scores @ key, to_scores.mT @ query, self.dropped(weights, kept).mT @ grad


def _check(query: Spec, key: Spec, value: Spec) -> None:
    if not (dtypes.is_floating(query.dtype) and query.dtype == key.dtype == value.dtype):
        raise DTypeError(f"Attention takes one floating-point type, not {query.dtype}, {key.dtype} and {value.dtype}.")
    too_flat = min(query.rank, key.rank, value.rank) < 2
    if too_flat or differ(query.shape[-1], key.shape[-1]) or differ(key.shape[-2], value.shape[-2]):
        raise ShapeError(
            "Attention expects a query (..., L, E), a key (..., S, E) and a value (..., S, V), "
            f"but got {query.shape}, {key.shape} and {value.shape}."
        )


def _check_mask(mask: BaseTensor | None, scores: Shape) -> None:
    if mask is None:
        return
    if dtypes.is_integer(ops.dtype(mask)):
        raise DTypeError(
            f"An attention mask is boolean, or floating-point to be added; convert this {ops.dtype(mask)} one."
        )
    if not broadcasts_to(ops.shape(mask), scores):
        raise ShapeError(f"An attention mask of shape {ops.shape(mask)} doesn't broadcast to the scores' {scores}.")


def _scale_for(query: BaseTensor, scale: float | None) -> float:
    return 1 / math.sqrt(ops.shape(query)[-1] or 1) if scale is None else float(scale)


_unless_blind = elementwise("unless_blind", lambda peak, x: expr.where(expr.equal(peak, -math.inf), 0, x))


def attention_weights(
    query: TensorT,
    key: BaseTensor,
    *,
    mask: BaseTensor | None = None,
    causal: bool = False,
    scale: float | None = None,
    blind_rows_zero: bool = True,
) -> TensorT:
    """The weights (..., L, S) that `attend` gives to the values.

    A query whose keys are all masked gets zeros, or NaN without `blind_rows_zero`.
    """
    scores = ops.matmul(query * _scale_for(query, scale), ops.matrix_transpose(key))
    _check_mask(mask, ops.shape(scores))
    if mask is not None and ops.dtype(mask) == dtypes.bool:
        scores = ops.where(mask, scores, -math.inf)
    elif mask is not None:
        scores = scores + ops.astype(mask, ops.dtype(scores), copy=False)
    if causal:
        earlier = ops.placed(np.tri(ops.shape(scores)[-2], ops.shape(scores)[-1], dtype=np.bool_), ops.device(scores))
        scores = ops.where(earlier, scores, -math.inf)
    if mask is None or not blind_rows_zero or not ops.size(scores):
        return ops.softmax(scores)
    peak = ops.max(ops.borrow(scores, type(scores)), axis=-1, keepdims=True)
    return _unless_blind(peak, ops.softmax(_unless_blind(peak, scores)))


def attend(
    query: TensorT,
    key: BaseTensor,
    value: BaseTensor,
    *,
    mask: BaseTensor | None = None,
    causal: bool = False,
    scale: float | None = None,
    dropout: float = 0.0,
    grouped: bool = False,
    like_query: bool = False,
) -> TensorT:
    """softmax(scale * query @ key^T) @ value: (..., L, E), (..., S, E), (..., S, V) -> (..., L, V).

    A boolean `mask` keeps the scores where it is True; a floating-point one is added to them. With `causal`, query i
    sees keys 0 to i only. `scale` defaults to 1/sqrt(E), and `dropout` drops that share of the weights. If `grouped`,
    keys and values may have fewer heads (axis -3) than the query. `like_query` lets the result lie as the query does.
    """
    _check(query._spec, key._spec, value._spec)
    is_direct = query._spec.device is CPU and state.tracer is None and not state.abstract  # for our own kernels
    if grouped:
        may_share = not dropout and not _is_tracked(query, key, value, mask)
        key, value = (_for_heads(x, query, is_direct and may_share) for x in (key, value))
    if (dropout and not (is_direct and 0 < dropout < 1)) or _is_tracked(mask) or key._spec.shape[-2] == 0:
        weights = attention_weights(query, key, mask=mask, causal=causal, scale=scale)
        return ops.matmul(ops.dropout(weights, dropout) if dropout else weights, value)
    leading = query._spec.shape[:-2]
    is_plain = len(leading) == 2 and key._spec.shape[:-2] == value._spec.shape[:-2]
    if is_plain and (key._spec.shape[:-2] == leading or (grouped and key._spec.shape[:-3] == leading[:1])):
        operands: list[BaseTensor] = [query, key, value]
    else:
        if grouped:
            key, value = _for_heads(key, query, False), _for_heads(value, query, False)
        leading = broadcast_shapes(*(ops.shape(x)[:-2] for x in (query, key, value)))
        operands = [_with_rank_4(x, leading) for x in (query, key, value)]
    lengths = query._spec.shape[-2], key._spec.shape[-2]
    if mask is not None:
        _check_mask(mask, (*leading, *lengths))
        mask = _reshaped(mask, (1,) * (4 - ops.ndim(mask)) + ops.shape(mask))
        mask = _with_rank_4(mask, leading) if len(leading) > 2 else mask
    kept = mask_for(query, 1 - dropout, shape=(*operands[0]._spec.shape[:2], *lengths)) if dropout else None
    attrs = (_scale_for(query, scale), bool(causal), 1 / (1 - dropout), like_query and is_direct)
    result = apply(Attention, (*operands, mask, kept), attrs)
    return result if len(leading) == 2 else ops.reshape(result, (*leading, *ops.shape(result)[2:]))


def _is_tracked(*operands: BaseTensor | None) -> bool:
    return state.grad_enabled and any(x is not None and ops.requires_grad(x) for x in operands)


def _for_heads(x: BaseTensor, query: BaseTensor, may_share: bool) -> BaseTensor:
    """Keys or values with a head for each of the query's, unless groups of those `may_share` one."""
    if min(ops.ndim(x), ops.ndim(query)) < 3 or ops.shape(query)[-3] % ops.shape(x)[-3]:
        raise ShapeError(f"The heads of a query {ops.shape(query)} can't be grouped by those of {ops.shape(x)}.")
    group = ops.shape(query)[-3] // ops.shape(x)[-3]
    return x if may_share or group == 1 else ops.repeat(x, group, axis=-3)


def _reshaped(x: TensorT, shape: Shape) -> TensorT:
    return x if ops.shape(x) == shape else ops.reshape(x, shape)


def _with_rank_4(x: TensorT, leading: Shape) -> TensorT:
    last = ops.shape(x)[-2:]
    if ops.shape(x)[:-2] != leading:
        x = ops.broadcast_to(x, (*leading, *last))
    return _reshaped(x, (math.prod(leading[:-1]), math.prod(leading[-1:]), *last))
