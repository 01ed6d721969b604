"""The formulas of metrics: what a batch adds to their sums, and what the sums come to.

Each takes tensors or NumPy arrays, since frameworks keep their sums in variables or on the host. A confusion
matrix has a row for each true class and a column for each predicted one. A ratio whose divisor is 0 is 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import ModuleType
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from pangrad import ops

Array = TypeVar("Array", bound=Any)  # a tensor or a NumPy array; results are of the same kind
Height = Literal["mean", "lower", "higher"]


class Outcomes(NamedTuple, Generic[Array]):
    """The weighted counts of a yes-or-no decision."""

    true_positives: Array
    true_negatives: Array
    false_positives: Array
    false_negatives: Array


def _library(x: object) -> ModuleType:
    return np if isinstance(x, np.ndarray | np.generic | float | int) else ops


def ratio(part: Array, whole: Array) -> Array:
    """`part / whole`, or 0 where the whole is 0."""
    xp = _library(whole)
    empty = xp.equal(whole, 0)
    return xp.where(empty, 0, part / xp.where(empty, 1, whole))


def outcomes(true: Array, chosen: Array, weights: Array | int = 1) -> Outcomes[Array]:
    """Counts over the first axis, from booleans that broadcast together. They have the type of the weights."""
    xp = _library(chosen)
    false, refused = xp.logical_not(true), xp.logical_not(chosen)
    cells = (true, chosen), (false, refused), (false, chosen), (true, refused)
    return Outcomes(*(xp.sum(xp.where(xp.logical_and(*cell), weights, 0), axis=0) for cell in cells))


def outcomes_at(thresholds: Array, true: Array, scores: Array, weights: Array) -> Outcomes[Array]:
    """Counts for each threshold, a score above which means yes. The other three have one shape."""
    xp = _library(scores)
    true, scores, weights = (xp.reshape(x, (-1, 1)) for x in (true, scores, weights))
    return outcomes(true, xp.greater(scores, thresholds), weights)


def outcomes_by_class(matrix: Array) -> Outcomes[Array]:
    """Each class against the rest, from a confusion matrix."""
    xp = _library(matrix)
    hits = xp.diagonal(matrix)
    alarms, misses = xp.sum(matrix, axis=0) - hits, xp.sum(matrix, axis=1) - hits
    return Outcomes(hits, xp.sum(matrix) - hits - alarms - misses, alarms, misses)


def precision(true_positives: Array, false_positives: Array) -> Array:
    """Of the samples that were chosen, the share that are true."""
    return ratio(true_positives, true_positives + false_positives)


def recall(true_positives: Array, false_negatives: Array) -> Array:
    """Of the samples that are true, the share that were chosen."""
    return ratio(true_positives, true_positives + false_negatives)


def f_score(counts: Outcomes[Array], beta: float = 1.0) -> Array:
    """The harmonic mean of precision and recall, in which recall counts `beta` times as much."""
    hits = counts.true_positives * (1 + beta**2)
    return ratio(hits, hits + counts.false_negatives * beta**2 + counts.false_positives)


def intersection_over_union(counts: Outcomes[Array]) -> Array:
    """Of the samples that are true or were chosen, the share that are both."""
    return ratio(counts.true_positives, counts.true_positives + counts.false_positives + counts.false_negatives)


def mean_intersection_over_union(matrix: Array, chosen: Array | None = None) -> Array:
    """The mean over the classes of a confusion matrix that occurred, as labels or as predictions.

    With `chosen`, only the classes of those numbers count.
    """
    xp, counts = _library(matrix), outcomes_by_class(matrix)
    if chosen is not None:
        counts = Outcomes(*(xp.take(each, chosen, axis=0) for each in counts))
    occurred = xp.sign(counts.true_positives + counts.false_positives + counts.false_negatives)
    return ratio(xp.sum(intersection_over_union(counts)), xp.sum(occurred))


def best_at_least(values: Array, others: Array, least: float) -> Array:
    """The highest of the values whose partner among the `others` is at least `least`, or 0 if none is."""
    xp = _library(values)
    return xp.max(xp.where(xp.greater_equal(others, least), values, 0))


def explained_share(residual: Array, spread: Array) -> Array:
    """R², from the sums of squares of the errors and of the targets about their mean. It is 0 for constant targets."""
    xp = _library(spread)
    return xp.where(xp.equal(spread, 0), 0, 1 - ratio(residual, spread))


def roc_area(counts: Outcomes[Array], height: Height = "mean", smoothing: float = 0.0) -> Array:
    """The area under the ROC curve, from counts at rising thresholds.

    Between two of them the curve has the given `height` of its ends. `smoothing` is added to the true positives and to
    the true negatives.
    """
    false_rate = ratio(counts.false_positives, counts.false_positives + counts.true_negatives + smoothing)
    return _area(false_rate, recall(counts.true_positives + smoothing, counts.false_negatives), height)


def precision_recall_area(counts: Outcomes[Array], height: Height = "mean", smoothing: float = 0.0) -> Array:
    """The area under the curve of precision against recall, with the options of `roc_area`."""
    hits = counts.true_positives + smoothing
    return _area(recall(hits, counts.false_negatives), precision(hits, counts.false_positives), height)


def interpolated_precision_recall_area(counts: Outcomes[Array]) -> Array:
    """The same area if the counts, not the precision, change evenly between thresholds (Davis and Goadrich, 2006)."""
    xp, hits = _library(counts.true_positives), counts.true_positives
    (hits_before, hits_after), (chosen_before, chosen_after) = _ends(hits), _ends(hits + counts.false_positives)
    gain = hits_before - hits_after
    slope = ratio(gain, xp.maximum(chosen_before - chosen_after, 0))
    growth = xp.where(xp.greater(chosen_after, 0), ratio(chosen_before, chosen_after), 1.0)
    areas = slope * (gain + (hits_after - slope * chosen_after) * xp.log(growth))
    return xp.sum(ratio(areas, _ends(hits + counts.false_negatives)[1]), axis=0)


def _ends(points: Array) -> tuple[Array, Array]:
    if isinstance(points, np.ndarray):
        return points[:-1], points[1:]  # type: ignore[return-value]
    return ops.getitem(points, slice(None, -1)), ops.getitem(points, slice(1, None))


def _area(x: Array, y: Array, height: Height) -> Array:
    xp, (right, left), ends = _library(x), _ends(x), _ends(y)
    heights = (ends[0] + ends[1]) / 2 if height == "mean" else (xp.minimum if height == "lower" else xp.maximum)(*ends)
    return xp.sum((right - left) * heights, axis=0)


def ranking_area(negatives: Array, positives: Array) -> Array:
    """The chance that a positive outranks a negative, a tie counting half: the exact area under the ROC curve.

    The arguments count the samples of each kind at each score, or in each bucket of scores, from the lowest up.
    """
    xp = _library(negatives)
    beaten = xp.cumulative_sum(negatives) - negatives / 2
    return ratio(xp.sum(positives * beaten), xp.sum(negatives) * xp.sum(positives))


def in_top_k(scores: Array, labels: Array, k: int, *, ties: Literal["lower class", "all"] = "lower class") -> Array:
    """Whether each label's score is among the `k` highest on the last axis. A NaN is not.

    Of equal scores the lower class comes first, as in argmax; or all those that straddle the border count.
    """
    xp = _library(scores)
    labels = xp.expand_dims(labels, axis=-1)
    own = xp.take_along_axis(scores, labels, axis=-1)
    ahead = xp.greater(scores, own)
    if ties == "lower class":
        classes = xp.cumulative_sum(
            xp.ones_like(scores, dtype=labels.dtype if xp is np else ops.dtype(labels)), axis=-1
        )
        ahead = xp.logical_or(ahead, xp.logical_and(xp.equal(scores, own), xp.less_equal(classes, labels)))
    return xp.logical_and(
        xp.less(xp.count_nonzero(ahead, axis=-1), k), xp.logical_not(xp.isnan(xp.squeeze(own, axis=-1)))
    )


def edit_count(first: Sequence[object], second: Sequence[object]) -> int:
    """The fewest insertions, deletions and changes that turn one sequence into the other."""
    costs = list(range(len(second) + 1))
    for item in first:
        before, costs = costs, [costs[0] + 1]
        for place, other in enumerate(second):
            costs.append(min(costs[-1] + 1, before[place + 1] + 1, before[place] + (item != other)))
    return costs[-1]
