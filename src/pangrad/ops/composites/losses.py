"""Losses that are made of other ops. None is reduced."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.core.tensor import BaseTensor, TensorT


def smoothed_labels(shares: TensorT, epsilon: float, prior: BaseTensor | None = None) -> TensorT:
    """Shares of the classes on the last axis, with `epsilon` of the whole spread evenly or by `prior`."""
    spread = epsilon / ops.shape(shares)[-1] if prior is None else ops.multiply(prior, epsilon)
    return ops.add(ops.multiply(shares, 1 - epsilon), spread)


def log_loss(probabilities: TensorT, targets: BaseTensor, epsilon: float) -> TensorT:
    """Binary cross-entropy, with `epsilon` added inside the logarithms."""
    return -ops.log(probabilities + epsilon) * targets - ops.log(1 - probabilities + epsilon) * (1 - targets)


def focal_weight(probabilities: TensorT, targets: BaseTensor, alpha: float | None, gamma: float) -> TensorT:
    """The missed probability of a yes-or-no prediction, to the power `gamma`. Positives weigh `alpha`, if given."""
    weight = (probabilities * (1 - targets) + (1 - probabilities) * targets) ** gamma
    return weight if alpha is None else weight * (alpha * targets + (1 - alpha) * (1 - targets))


def sigmoid_focal(logits: TensorT, targets: BaseTensor, alpha: float | None, gamma: float) -> TensorT:
    """Binary cross-entropy times its `focal_weight`."""
    weight = focal_weight(ops.sigmoid(logits), targets, alpha, gamma)
    return ops.binary_cross_entropy_with_logits(logits, targets) * weight


def categorical_focal(probabilities: TensorT, targets: BaseTensor, gamma: float) -> TensorT:
    """Each class's term of the cross-entropy, times its missed probability to the power `gamma`."""
    return -ops.log(probabilities) * targets * (1 - probabilities) ** gamma


def hinge(leads: TensorT, margin: float = 1.0) -> TensorT:
    """By how much each lead falls short of the margin. One that just reaches it still has the full gradient."""
    return ops.where(ops.greater(leads, margin), 0, margin - leads)


def lead_of_true_class(scores: TensorT, targets: BaseTensor) -> TensorT:
    """The score that one-hot targets choose on the last axis, less the best of the others, or 0 if that is more."""
    return ops.sum(scores * targets, axis=-1) - ops.max(scores * (1 - targets), axis=-1)


def log_cosh(errors: TensorT) -> TensorT:
    """log(cosh(error)), without overflow."""
    return ops.logaddexp(errors, -errors) - math.log(2)


def poisson(rates: TensorT, counts: BaseTensor, epsilon: float) -> TensorT:
    """The negative log-likelihood of the counts, less the terms that don't depend on the rates."""
    return rates - counts * ops.log(rates + epsilon)


def relative_entropy(probabilities: TensorT, targets: BaseTensor) -> TensorT:
    """The terms of the Kullback-Leibler divergence from positive targets."""
    return ops.log(probabilities / targets) * -targets


def relative_error(predictions: TensorT, targets: BaseTensor, floor: float) -> TensorT:
    """The error's size as a share of the target's, which counts as at least `floor`."""
    return ops.abs((predictions - targets) / ops.maximum(ops.abs(targets), floor))


def dice(probabilities: TensorT, truth: BaseTensor, epsilon: float) -> TensorT:
    """For each sample, 1 less twice the overlap over the sum of both sizes."""
    axes = tuple(range(1, ops.ndim(probabilities)))
    return 1 - 2 * ops.sum(probabilities * truth, axis=axes) / (ops.sum(probabilities + truth, axis=axes) + epsilon)


def squared_dice(probabilities: TensorT, truth: BaseTensor, epsilon: float) -> TensorT:
    """Over all elements, 1 less twice the overlap over the sum of the squares of both (Milletari et al., 2016)."""
    sizes = ops.sum(ops.square(probabilities)) + ops.sum(ops.square(truth))
    return 1 - 2 * ops.sum(probabilities * truth) / (sizes + epsilon)
