"""Losses. Most give one value for each element or sample, and `reduce` combines those."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.checks import require
from pangrad.ops.expr import Expr, Term
from pangrad.ops.formulas import elementwise, formula


def reduce(losses: TensorT, reduction: str, weights: BaseTensor | None = None) -> TensorT:
    """Weigh losses and combine them.

    `reduction` is "none", "sum", or a sum divided by: the number of losses ("mean"), the length of the first axis
    ("batchmean"), the sum of the weights ("weighted_mean"), or the number of weights that aren't zero ("nonzero_mean").
    """
    losses = losses if weights is None else losses * weights
    if reduction == "none":
        return losses
    if reduction == "sum":
        return ops.sum(losses)
    if reduction == "batchmean":
        return _narrowed(_total(losses) / math.prod(ops.shape(losses)[:1]), losses)
    if reduction not in ("mean", "weighted_mean", "nonzero_mean"):
        raise ValueError(f"{reduction!r} is not a valid value for reduction; use 'none', 'sum' or 'mean'.")
    if reduction == "mean" or weights is None:
        return ops.mean(losses)
    weights = ops.broadcast_to(weights, ops.shape(losses))
    if reduction == "weighted_mean":
        return _narrowed(_total(losses) / _total(weights), losses)
    total = _total(losses)
    return _narrowed(total / ops.astype(ops.maximum(ops.count_nonzero(weights), 1), ops.dtype(total)), losses)


def _total(x: TensorT) -> TensorT:
    """A sum that is to be divided, and so may pass the range of 16 bits."""
    return ops.sum(ops.widened(x))


def _narrowed(mean: TensorT, losses: BaseTensor) -> TensorT:
    narrow = ops.dtype(losses) != dtypes.working(ops.dtype(losses)) and not state.autocast
    return ops.astype(mean, ops.dtype(losses)) if narrow else mean


def _at_least(x: Expr, floor: Term) -> Expr:
    return expr.where(x < floor, floor, x)


def _x_log_x(x: Expr) -> Expr:
    return x * expr.log(expr.where(expr.equal(x, 0), 1, x))


squared_error = elementwise("squared_error", lambda x, target: (x - target) ** 2)
absolute_error = elementwise("absolute_error", lambda x, target: abs(x - target))
soft_margin = elementwise("soft_margin", lambda x, sign: expr.softplus(-x * sign))
hinge = elementwise("hinge", expr.relu)
kl_divergence = elementwise("kl_divergence", lambda log_q, p: _x_log_x(p) - p * log_q)
kl_divergence_of_logs = elementwise("kl_divergence", lambda log_q, log_p: expr.exp(log_p) * (log_p - log_q))


@formula
def huber(x: Expr, target: Expr, delta: Expr, scale: Expr) -> Expr:
    """`scale` times half the squared error, continued as a straight line from an error of `delta` on."""
    error = abs(x - target)
    small = expr.where(error < delta, x - target, 0)  # an infinite square would make the gradient NaN
    return scale * expr.where(error < delta, 0.5 * small**2, delta * (error - 0.5 * delta))


_is_probability = elementwise("is_probability", lambda x: (x >= 0) & (x <= 1))


def require_probabilities(x: BaseTensor, role: str, mend: str = "") -> None:
    message = f"binary_cross_entropy needs all elements of {role} to be between 0 and 1. {mend}".strip()
    require(_is_probability(x), RuntimeError, message)


def _floored_log(x: Expr) -> Expr:
    return _at_least(expr.log(x), -100)


def _floored_log_of_rest(x: Expr) -> Expr:
    return _at_least(expr.log1p(-x), -100)


def _binary_partials(g: Expr, y: Expr, p: Expr, target: Expr) -> tuple[Expr, Expr]:
    return g * (p - target) / _at_least(p * (1 - p), 1e-12), g * (_floored_log_of_rest(p) - _floored_log(p))


_binary_cross_entropy = expr.define(
    "binary_cross_entropy",
    None,
    _binary_partials,
    body=lambda p, target: (target - 1) * _floored_log_of_rest(p) - target * _floored_log(p),
)


@formula
def binary_cross_entropy(p: Expr, target: Expr) -> Expr:
    """Of probabilities. Logarithms stop at -100, and the gradient stays finite at 0 and 1."""
    return _binary_cross_entropy(p, target)


@formula
def weighted_binary_cross_entropy_with_logits(logit: Expr, target: Expr, positive_weight: Expr) -> Expr:
    """The loss of positive targets counts `positive_weight` times."""
    return positive_weight * target * expr.softplus(-logit) + (1 - target) * expr.softplus(logit)


@formula
def stirling_term(count: Expr) -> Expr:
    """Stirling's approximation of log(count!), or 0 for counts up to 1."""
    safe = _at_least(count, 1)
    return expr.where(count > 1, _x_log_x(safe) - safe + 0.5 * expr.log(2 * math.pi * safe), 0)


@formula
def gaussian_negative_log_likelihood(mean: Expr, target: Expr, variance: Expr, floor: Expr) -> Expr:
    """Without the constant term. The variance is raised to `floor`, yet keeps its gradient."""
    raised = variance + expr.constant(_at_least(variance, floor) - variance)
    return 0.5 * (expr.log(raised) + (mean - target) ** 2 / raised)


def class_loss(
    scores: TensorT,
    target: BaseTensor,
    *,
    axis: int = 1,
    normalized: bool = False,
    class_weights: BaseTensor | None = None,
    ignore: int | None = None,
    smoothing: float = 0.0,
    reduction: str = "mean",
) -> TensorT:
    """Cross-entropy between logits (log-probabilities if `normalized`), with classes along `axis`, and a target.

    The target is labels, which lack that axis, or probabilities. `smoothing` mixes in the uniform distribution. For
    labels, the mean divides by the summed class weights of those that aren't `ignore`.
    """
    shape = scores._spec.shape
    plain = class_weights is None and not smoothing
    if plain and len(shape) == 2 and axis in (1, -1) and target._spec.rank == 1:
        return ops.cross_entropy(scores, target, ignore=ignore, reduction=reduction, normalized=normalized)
    if not 0 <= smoothing <= 1:
        raise ValueError(f"Label smoothing must be from 0 to 1, not {smoothing}.")
    last = ops.moveaxis(scores, axis, -1)
    *places, classes = ops.shape(last)
    if class_weights is not None and ops.shape(class_weights) != (classes,):
        raise ShapeError(f"{classes} classes need as many weights, not shape {ops.shape(class_weights)}.")
    if ops.shape(target) == shape and dtypes.is_floating(ops.dtype(target)):
        if ignore is not None and ignore >= 0:
            raise DTypeError(f"Class {ignore} can be ignored only if the target is labels, not probabilities.")
        wanted = ops.moveaxis(target, axis, -1)
        wanted = wanted * (1 - smoothing) + smoothing / classes if smoothing else wanted
        return reduce(-ops.sum(_weighted_logs(last, normalized, class_weights) * wanted, axis=-1), reduction)
    if ops.shape(target) != tuple(places):
        raise ShapeError(
            f"Scores of shape {shape} need labels of shape {tuple(places)}, or floating-point probabilities of their "
            f"own shape, but got {ops.dtype(target)} of shape {ops.shape(target)}."
        )
    rows, labels = ops.reshape(last, (math.prod(places), classes)), ops.reshape(target, (math.prod(places),))
    losses = ops.cross_entropy(
        rows, labels, ignore=ignore, reduction=reduction if plain else "none", normalized=normalized
    )
    if not plain:
        losses = _weighted_and_smoothed(losses, rows, labels, normalized, class_weights, ignore, smoothing, reduction)
    return ops.reshape(losses, places) if reduction == "none" else losses


def _weighted_logs(scores: TensorT, normalized: bool, class_weights: BaseTensor | None) -> TensorT:
    logs = scores if normalized else ops.log_softmax(scores)
    return logs if class_weights is None else logs * class_weights


def _weighted_and_smoothed(
    losses: TensorT,
    rows: BaseTensor,
    labels: BaseTensor,
    normalized: bool,
    class_weights: BaseTensor | None,
    ignore: int | None,
    smoothing: float,
    reduction: str,
) -> TensorT:
    counted = ops.ones_like(labels, dtype=dtypes.bool) if ignore is None else ops.not_equal(labels, ignore)
    weights = ops.astype(counted, ops.dtype(rows))
    if class_weights is not None:
        weights = weights * ops.embedding(class_weights, ops.where(counted, labels, 0))
        losses = losses * weights
    if smoothing:
        spread = -ops.mean(_weighted_logs(rows, normalized, class_weights), axis=-1)
        losses = losses * (1 - smoothing) + ops.where(counted, spread, 0) * smoothing
    if reduction != "mean":
        return reduce(losses, reduction)
    return _narrowed(_ratio(_total(losses), _total(weights)), losses)


@formula
def _ratio(total: Expr, weight: Expr) -> Expr:
    """NaN if nothing counts, but then with a zero gradient."""
    empty = expr.equal(weight, 0)
    return expr.where(empty, math.nan, total / expr.where(empty, 1, weight))
