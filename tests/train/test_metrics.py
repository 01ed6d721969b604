import math
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
import sklearn.metrics
from sklearn import metrics as sk

import pangrad
from pangrad.data import DataLoader, TensorDataset
from pangrad.train import metrics

RANDOM = np.random.default_rng(0)
LOGITS, LABELS = RANDOM.normal(size=(200, 5)), RANDOM.integers(0, 5, 200)
LOGITS[:, 4] -= 9  # a class that is never predicted
CHOSEN, PROBABILITIES = LOGITS.argmax(1), np.exp(LOGITS) / np.exp(LOGITS).sum(1, keepdims=True)
SCORES, BITS = RANDOM.random(200).round(1), LABELS % 2  # with ties
LONE_LOGITS = np.r_[SCORES[:37], LOGITS[37:, 0]]  # the first batches could be probabilities
RATIOS = {metrics.Precision: sk.precision_score, metrics.Recall: sk.recall_score, metrics.F1: sk.f1_score}

CASES = [
    (metrics.Mean(), SCORES, LABELS, np.average(SCORES, weights=LABELS)),
    (metrics.Accuracy(), LOGITS, LABELS, sk.accuracy_score(LABELS, CHOSEN)),
    (metrics.Accuracy(), CHOSEN, LABELS[:, None], sk.accuracy_score(LABELS, CHOSEN)),
    (metrics.Accuracy(), LOGITS.reshape(50, 4, 5), LABELS.reshape(50, 4), sk.accuracy_score(LABELS, CHOSEN)),
    (metrics.Accuracy(0.3), SCORES[:, None], BITS, sk.accuracy_score(BITS, SCORES > 0.3)),
    (metrics.Accuracy(), LONE_LOGITS, BITS, sk.accuracy_score(BITS, LONE_LOGITS > 0)),
    (metrics.Accuracy(0), LONE_LOGITS, BITS, sk.accuracy_score(BITS, LONE_LOGITS > 0)),
    (metrics.Accuracy(logits=True), SCORES, BITS, sk.accuracy_score(BITS, SCORES > 0)),
    (metrics.Accuracy(logits=False), LONE_LOGITS, BITS, sk.accuracy_score(BITS, LONE_LOGITS > 0.5)),
    (metrics.ConfusionMatrix(), LONE_LOGITS, BITS, sk.confusion_matrix(BITS, LONE_LOGITS > 0)),
    (metrics.F1(2, "binary", 0.7), LONE_LOGITS, BITS, sk.f1_score(BITS, 1 / (1 + np.exp(-LONE_LOGITS)) > 0.7)),
    (metrics.AUC(), PROBABILITIES, LABELS, sk.roc_auc_score(LABELS, PROBABILITIES, multi_class="ovr")),
    (metrics.TopKAccuracy(2), LOGITS, LABELS, sk.top_k_accuracy_score(LABELS, LOGITS, k=2)),
    (metrics.TopKAccuracy(2), LOGITS * 0, LABELS, np.mean(LABELS < 2)),
    (metrics.ConfusionMatrix(5), LOGITS, LABELS, sk.confusion_matrix(LABELS, CHOSEN)),
    (metrics.Precision(average="binary"), SCORES, BITS, sk.precision_score(BITS, SCORES > 0.5)),
    (metrics.AUC(), SCORES, BITS, sk.roc_auc_score(BITS, SCORES)),
    (metrics.AUC(), LOGITS, LABELS, sk.roc_auc_score(LABELS, PROBABILITIES, multi_class="ovr")),
    (metrics.AUC(), SCORES, BITS * 0, math.nan),
    *[
        (kind(5, average), LOGITS, LABELS, score(LABELS, CHOSEN, average=average, zero_division=0))
        for kind, score in RATIOS.items()
        for average in ("macro", "micro", "weighted", None)
    ],
]


@pytest.mark.parametrize(("metric", "predictions", "labels", "want"), CASES, ids=[type(c[0]).__name__ for c in CASES])
def test_uneven_batches_give_the_value_of_the_whole(metric, predictions, labels, want):
    metric.update(predictions[:3], labels[:3])
    metric.reset()
    for part in (slice(0, 1), slice(1, 1), slice(1, 37), slice(37, None)):
        metric.update(pangrad.tensor(predictions[part]), pangrad.tensor(labels[part]))
    np.testing.assert_allclose(metric.compute(), want)


@pytest.mark.parametrize(
    ("metric", "predictions", "labels", "error", "message"),
    [
        (metrics.Accuracy(), LOGITS, LABELS[:9], pangrad.ShapeError, r"\(200, 5\).*\(9,\)"),
        (metrics.Accuracy(), LOGITS, LABELS + 1, IndexError, "5 is outside the range 0 to 4"),
        (metrics.Accuracy(), LOGITS, np.eye(5)[LABELS], pangrad.ShapeError, "one-hot"),
        (metrics.Accuracy(), SCORES, SCORES, ValueError, "fractions"),
        (metrics.Precision(), LOGITS, LABELS, IndexError, "range 0 to 1"),
        (metrics.ConfusionMatrix(5), CHOSEN, -LABELS, IndexError, "label -"),
        (metrics.TopKAccuracy(), SCORES, BITS, pangrad.ShapeError, "each class"),
    ],
)
def test_misfits_are_named(metric, predictions, labels, error, message):
    with pytest.raises(error, match=message):
        metric.update(predictions, labels)


def test_regression_metrics_and_functions_from_a_data_frame():
    random = np.random.default_rng(0)
    table = pandas.DataFrame({"x": random.normal(size=25), "on": random.random(25) > 0.5, "y": random.normal(size=25)})
    table = table.sample(frac=1, random_state=0)  # rows are taken by position, not by this index
    batches = DataLoader(TensorDataset(table[["x", "on"]], table[["y"]]), 4)
    measures = {
        "mean_absolute_error": metrics.MeanAbsoluteError(),
        "mean_squared_error": metrics.MeanSquaredError(),
        "root_mean_squared_error": metrics.RootMeanSquaredError(),
        "r2_score": metrics.R2(),
        "max_error": lambda outputs, targets: pangrad.max(abs(outputs - targets)),
    }
    trainer = pangrad.train.Trainer(pangrad.nn.Linear(2, 1), pangrad.nn.MSELoss(), metrics=measures)
    found, predicted = trainer.evaluate(batches), trainer.predict(batches).numpy()
    for name in measures:
        assert found[name] == pytest.approx(getattr(sklearn.metrics, name)(table["y"], predicted[:, 0]), rel=1e-5)
    assert next(iter(DataLoader(table["y"], 2))).tolist() == pytest.approx(table["y"].iloc[:2].tolist())
    with pytest.raises(pangrad.ShapeError, match="don't go with"):
        metrics.R2().update(np.zeros((3, 2)), np.zeros(3))
    for column, cause in [("a", "'new' holds 'a'"), (np.nan, "'new' lacks 25 values")]:
        with pytest.raises(pangrad.DataError, match=cause):
            TensorDataset(table.assign(new=column))


def test_stored_metrics_go_on():
    stored = pickle.loads((Path(__file__).parent / "files/metrics_v1.pkl").read_bytes())
    for metric in stored:
        metric.update([[0.9, 0.1], [0.7, 0.3]], [0, 0])
    assert [metric.compute() for metric in stored] == pytest.approx([0.75, (0.8 + 2 / 3) / 2, 1, 0.75])
