"""Attention's arithmetic on single scores. A query that sees no key gets weights of zero."""

from __future__ import annotations

import math

from pangrad.ops.attention import Attending
from pangrad.ops.expr import Expr, cast, equal, exp, where


def masked_score(op: Attending, score: Expr, ahead: Expr, *mask: Expr) -> Expr:
    """`ahead` is how far the key comes after the query."""
    score = score * op.scale
    if mask:
        score = where(mask[0], score, -math.inf) if mask[0].dtype.kind == "b" else score + cast(mask[0], score.dtype)
    return where(ahead <= 0, score, -math.inf) if op.causal else score


def power(score: Expr, peak: Expr) -> Expr:
    return exp(score - where(equal(peak, -math.inf), 0, peak))


def normalized(x: Expr, total: Expr) -> Expr:
    return x * (1 / where(equal(total, 0), 1, total))
