"""Losses that are made of other ops. None is reduced."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.tensor import BaseTensor, TensorT


def smoothed_labels(shares: TensorT, epsilon: float, prior: BaseTensor | None = None) -> TensorT:
    """Shares of the classes on the last axis, with `epsilon` of the whole spread evenly or by `prior`."""
    spread = epsilon / ops.shape(shares)[-1] if prior is None else ops.multiply(prior, epsilon)
    return ops.add(ops.multiply(shares, 1 - epsilon), spread)


def log_loss(probabilities: TensorT, targets: BaseTensor, epsilon: float) -> TensorT:
    """Binary cross-entropy, with `epsilon` added inside the logarithms."""
    return -ops.log(probabilities + epsilon) * targets - ops.log(1 - probabilities + epsilon) * (1 - targets)


def sigmoid_focal(logits: TensorT, targets: BaseTensor, alpha: float | None, gamma: float) -> TensorT:
    """Binary cross-entropy times the missed probability to the power `gamma`. Positives weigh `alpha`, if given."""
    positive = ops.sigmoid(logits)
    missed = positive * (1 - targets) + (1 - positive) * targets
    loss = ops.binary_cross_entropy_with_logits(logits, targets) * missed**gamma
    return loss if alpha is None else loss * (alpha * targets + (1 - alpha) * (1 - targets))


def dice(probabilities: TensorT, truth: BaseTensor, epsilon: float) -> TensorT:
    """For each sample, 1 less twice the overlap over the sum of both sizes."""
    axes = tuple(range(1, ops.ndim(probabilities)))
    return 1 - 2 * ops.sum(probabilities * truth, axis=axes) / (ops.sum(probabilities + truth, axis=axes) + epsilon)
