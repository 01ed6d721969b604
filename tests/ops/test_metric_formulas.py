"""The formulas of metrics give the same for tensors and arrays, and agree with counting by hand."""

import numpy as np
import pytest

import pangrad
from pangrad.ops.composites import metrics
from pangrad.optim.scaling import LossScale

RANDOM = np.random.default_rng(0)
TRUE, SCORES, WEIGHTS = RANDOM.random(60) < 0.4, RANDOM.integers(1, 10, 60) / 10, RANDOM.random(60)
THRESHOLDS = np.arange(11) / 10 - 0.05
KINDS = pytest.mark.parametrize("kind", [np.asarray, pangrad.asarray], ids=["arrays", "tensors"])


@KINDS
def test_the_area_at_thresholds_between_all_scores_is_the_chance_of_outranking(kind):
    counts = metrics.outcomes_at(*map(kind, (THRESHOLDS, TRUE, SCORES, WEIGHTS)))
    wins = (np.sign(SCORES[TRUE, None] - SCORES[~TRUE]) + 1) / 2
    chance = np.average(wins, weights=np.outer(WEIGHTS[TRUE], WEIGHTS[~TRUE]))
    assert float(metrics.roc_area(counts)) == pytest.approx(chance)
    assert float(metrics.roc_area(counts, "lower")) < chance < float(metrics.roc_area(counts, "higher"))
    buckets = (np.bincount((SCORES * 10).round().astype(int), WEIGHTS * x) for x in (~TRUE, TRUE))
    assert float(metrics.ranking_area(*map(kind, buckets))) == pytest.approx(chance)
    low, high = (float(metrics.precision_recall_area(counts, height)) for height in ("lower", "higher"))
    assert low < float(metrics.interpolated_precision_recall_area(counts)) < high


@KINDS
def test_scores_of_a_confusion_matrix_with_an_absent_class(kind):
    matrix = kind(np.array([[3.0, 1, 0], [2, 4, 0], [0, 0, 0]]))
    counts = metrics.outcomes_by_class(matrix)
    assert counts.true_negatives.tolist() == [4, 3, 10]
    assert metrics.precision(counts.true_positives, counts.false_positives).tolist() == pytest.approx([0.6, 0.8, 0])
    assert metrics.f_score(counts, beta=2).tolist() == pytest.approx([15 / 21, 20 / 29, 0])
    assert float(metrics.mean_intersection_over_union(matrix)) == pytest.approx((3 / 6 + 4 / 7) / 2)


@KINDS
def test_ties_in_the_top_k(kind):
    scores, labels = kind(np.array([[1, 1, 0], [1, 1, 0], [np.nan, 0, 0]])), kind(np.array([0, 1, 0]))
    assert metrics.in_top_k(scores, labels, 1).tolist() == [True, False, False]
    assert metrics.in_top_k(scores, labels, 1, ties="all").tolist() == [True, True, False]


def test_a_loss_scale_waits_for_its_patience_and_keeps_its_least():
    scale, seen = LossScale(4.0, interval=2, least=1.5, patience=2), []
    for finite in (False, True, False, False, False, False, True, True):
        scale.update(finite)
        seen.append(scale.factor)
    assert seen == [4, 4, 4, 2, 2, 1.5, 1.5, 3]
