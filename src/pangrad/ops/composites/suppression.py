"""Boxes in pictures."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor, TensorT


def suppress_overlaps(corners: TensorT, scores: BaseTensor, most: int, overlap: float, least_score: float) -> TensorT:
    """The indices of up to `most` boxes that score above `least_score`, the best first.

    A box is left out if its intersection over union with one that was kept exceeds `overlap`. Each row of `corners`
    has the coordinates of two opposite ones. The choice is made on the host, a box at a time.
    """
    pairs, marks = peek(corners).reshape(-1, 2, 2), peek(scores)
    low, high = pairs.min(1), pairs.max(1)
    areas, left = (high - low).prod(1), np.argsort(-marks, stable=True)[: (marks > least_score).sum()]
    kept: list[int] = []
    while len(left) and len(kept) < most:
        best, left = left[0], left[1:]
        kept.append(best)
        shared = np.maximum(np.minimum(high[best], high[left]) - np.maximum(low[best], low[left]), 0).prod(1)
        left = left[shared <= overlap * (areas[best] + areas[left] - shared)]
    return ops.as_class(ops.asarray(np.array(kept, np.int64), device=ops.device(corners)), corners._result)
