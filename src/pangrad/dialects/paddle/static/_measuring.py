"""Metrics that a program adds up from run to run."""

from __future__ import annotations

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.static._building import create_global_var
from pangrad.dialects.paddle.static._programs import Variable, append
from pangrad.ops.composites.metrics import ranking_area


@public(hints=("topk",))
def auc(
    input: Variable,
    label: Variable,
    curve: str = "ROC",
    num_thresholds: int = 4095,
    topk: int = 1,
    slide_steps: int = 1,
) -> tuple[Variable, Variable, list[Variable]]:
    """The area under the ROC curve for all runs so far, that for the last `slide_steps`, and the counts behind them.

    The last column of `input` is the probability of a positive label. To start afresh, set the counts to zero.
    """
    if curve != "ROC":
        raise UnsupportedError(f"auc computes the ROC curve, not {curve!r}.")
    buckets = num_thresholds + 1
    shapes = [[(slide_steps + 1) * buckets + 1]] * 2 + [[1, buckets]] * 2
    counts = [create_global_var(shape, 0, "int64", True, name=counted_name("_generated_var")) for shape in shapes]

    def measure(scores: Tensor, labels: Tensor, *before: Tensor) -> list[Tensor]:
        places = ops.astype(ops.detach(scores)[:, -1] * num_thresholds, dtypes.int64)
        positive = ops.astype(ops.flatten(labels) > 0, dtypes.int64)
        blank = ops.zeros_like(before[2][0])
        new = [ops.scatter(blank, [places], chosen, mode="add", wrap=False) for chosen in (positive, 1 - positive)]
        recent = [_slid(old, part, slide_steps) for old, part in zip(before[:2], new, strict=True)]
        totals = [old + part for old, part in zip(before[2:], new, strict=True)]
        return [_area(*totals), _area(*(x[-buckets - 1 : -1] for x in recent)), *recent, *totals]

    area, recent_area, *after = append(measure, (input, label, *counts), prefix=counted_name("auc"))
    for count, value in zip(counts, after, strict=True):
        count._become(value)
    return area, recent_area, counts


def _slid(window: Tensor, new: Tensor, steps: int) -> Tensor:
    """A window holds the counts of each of so many steps, then their sum, and last the number of runs."""
    size = len(new)
    total = window[-size - 1 : -1] + new
    parts = [window[size : steps * size], new, total - window[:size]] if steps else [total]
    return ops.concat([*parts, window[-1:] + 1])


def _area(positives: Tensor, negatives: Tensor) -> Tensor:
    counts = (ops.astype(ops.flatten(x), dtypes.float64) for x in (negatives, positives))
    return ops.reshape(ranking_area(*counts), (1,))
