"""Scores of logits against labels. Each gives a value and a weight for every position."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.layers import common_layers
from pangrad.dialects.tensor2tensor.layers.common_layers import weights_all, weights_nonzero
from pangrad.dialects.tensorflow._framework.annotations import TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = [
    "METRICS_FNS", "Metrics", "create_eager_metrics", "padded_accuracy", "padded_accuracy_top5",
    "padded_accuracy_topk", "padded_neg_log_perplexity", "padded_sequence_accuracy",
]  # fmt: skip


class Metrics:
    """The names of the metrics."""

    ACC = "accuracy"
    ACC_TOP5 = "accuracy_top5"
    ACC_PER_SEQ = "accuracy_per_sequence"
    NEG_LOG_PERPLEXITY = "neg_log_perplexity"


@public
def padded_accuracy_topk(
    predictions: TensorLike, labels: TensorLike, k: int, weights_fn: TensorFunction = weights_nonzero
) -> tuple[Tensor, Tensor]:
    """Whether each label is among the `k` likeliest classes."""
    predictions, labels = common_layers.pad_with_zeros(predictions, labels)
    classes = common_layers.shape_list(predictions)[-1]
    if classes == 1:
        raise UnsupportedError("pangrad's accuracies need a logit for each class, but the last axis has the size 1.")
    best = tf.nn.top_k(predictions, min(k, classes)).indices
    hits = tf.equal(best, tf.expand_dims(tf.to_int32(labels), -1))
    return tf.reduce_sum(tf.to_float(hits), -1), weights_fn(labels)


@public
def padded_accuracy(
    predictions: TensorLike, labels: TensorLike, weights_fn: TensorFunction = weights_nonzero
) -> tuple[Tensor, Tensor]:
    """Whether each label is the likeliest class."""
    return padded_accuracy_topk(predictions, labels, 1, weights_fn)


@public
def padded_accuracy_top5(
    predictions: TensorLike, labels: TensorLike, weights_fn: TensorFunction = weights_nonzero
) -> tuple[Tensor, Tensor]:
    """Whether each label is among the five likeliest classes."""
    return padded_accuracy_topk(predictions, labels, 5, weights_fn)


@public
def padded_sequence_accuracy(
    predictions: TensorLike, labels: TensorLike, weights_fn: TensorFunction = weights_nonzero
) -> tuple[Tensor, Tensor]:
    """Whether every label of a sequence is the likeliest class."""
    hits, weights = padded_accuracy(predictions, labels, weights_fn)
    misses = tf.reduce_sum((1.0 - hits) * weights, list(range(1, len(hits.shape))))
    return 1.0 - tf.minimum(misses, 1.0), tf.constant(1.0)


@public
def padded_neg_log_perplexity(
    predictions: TensorLike, labels: TensorLike, weights_fn: TensorFunction = weights_nonzero
) -> tuple[Tensor, Tensor]:
    """The log probability of each label."""
    losses, weights = common_layers.padded_cross_entropy(predictions, labels, 0.0, weights_fn, reduce_sum=False)
    return -losses, weights


METRICS_FNS = {
    Metrics.ACC: padded_accuracy,
    Metrics.ACC_TOP5: padded_accuracy_top5,
    Metrics.ACC_PER_SEQ: padded_sequence_accuracy,
    Metrics.NEG_LOG_PERPLEXITY: padded_neg_log_perplexity,
}


@public
def create_eager_metrics(
    metric_names: Iterable[str], weights_fn: TensorFunction = weights_all
) -> tuple[Callable[[TensorLike, TensorLike], None], Callable[[], dict[str, float]]]:
    """A function that takes a batch of logits and labels, and one that gives the means so far."""
    scores = {name: METRICS_FNS[name] for name in metric_names}
    totals = {name: np.zeros(2) for name in scores}

    def accumulate(predictions: TensorLike, targets: TensorLike) -> None:
        for name, score in scores.items():
            values, weights = (np.squeeze(x.numpy()) for x in score(predictions, targets, weights_fn))
            totals[name] += np.sum(values * weights, dtype=float), np.sum(weights, dtype=float)

    return accumulate, lambda: {name: total / weight for name, (total, weight) in totals.items()}
