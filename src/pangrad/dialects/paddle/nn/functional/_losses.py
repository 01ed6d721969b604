"""Losses."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle.nn.functional._common import label_smooth
from pangrad.nn import functional as engine
from pangrad.ops import losses

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cosine_embedding_loss", "cross_entropy", "ctc_loss",
    "dice_loss", "gaussian_nll_loss", "hinge_embedding_loss", "kl_div", "l1_loss", "log_loss", "margin_ranking_loss",
    "mse_loss", "multi_label_soft_margin_loss", "nll_loss", "poisson_nll_loss", "sigmoid_focal_loss", "smooth_l1_loss",
    "soft_margin_loss", "softmax_with_cross_entropy", "square_error_cost", "triplet_margin_loss",
]  # fmt: skip


def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
) -> Any:
    """Labels may keep the axis of the classes, with size 1; unreduced losses then keep it too."""
    keeps_axis = label._spec.rank == input._spec.rank
    soft = soft_label or bool(label_smoothing and label.shape == input.shape)
    if not soft and keeps_axis and ops.shape(label)[axis] != 1:
        raise ShapeError(f"cross_entropy takes one label a row, not shape {label.shape}; for shares, set soft_label.")
    target, counted, weights = ops.detach(label), None, None
    if not soft:
        target = ops.squeeze(label, axis) if keeps_axis else label
        target = target if dtypes.is_integer(label._spec.dtype) else ops.astype(target, dtypes.int64)
        if use_softmax and weight is None and not label_smoothing and ignore_index < 0 and reduction == "mean":
            return losses.class_loss(input, target, axis=axis, ignore=ignore_index, reduction="sum") / label.size
        counted = ops.not_equal(target, ignore_index)
        weights = ops.astype(counted, ops.dtype(input)) if ignore_index >= 0 else None
    if soft or label_smoothing:
        scores = ops.moveaxis(input, axis, -1)
        shares = ops.moveaxis(target, axis, -1) if soft else ops.one_hot(target * counted, scores.shape[-1])
        shares = label_smooth(own(ops.astype(shares, ops.dtype(input))), epsilon=label_smoothing)
        each = _loss_of_shares(scores, shares, use_softmax)
        weights = weights if weight is None else ops.vecdot(shares, weight)  # what its classes weigh, on average
        each = each if counted is None else ops.where(counted, each, 0)
    else:
        each = losses.class_loss(
            input, target, axis=axis, ignore=ignore_index, normalized=not use_softmax, reduction="none"
        )
        each = each if use_softmax else -_bounded_log(ops.where(counted, -each, 1))
        weights = weights if weight is None else ops.embedding(weight, target * counted)
    loss = _weighted(each, weights if weight is None or counted is None else weights * counted, reduction)
    return ops.expand_dims(loss, axis) if (keeps_axis or label_smoothing) and reduction == "none" else loss


def _bounded_log(probabilities: Tensor) -> Any:
    zero = ops.equal(probabilities, 0)
    return ops.where(zero, -1e20, ops.log(ops.where(zero, 1, probabilities)))


def _loss_of_shares(scores: Tensor, shares: Tensor, use_softmax: bool) -> Any:
    """Classes are last. The logits' gradient is their softmax less the shares, even if those don't add up to 1."""
    logs = ops.log_softmax(scores) if use_softmax else _bounded_log(scores)
    loss = -ops.sum(ops.where(ops.equal(shares, 0), 0, logs * shares), axis=-1)
    if not (use_softmax and ops.requires_grad(scores)):
        return loss
    total = ops.logsumexp(scores, axis=-1)
    return loss + (1 - ops.sum(shares, axis=-1)) * (total - ops.detach(total))


def _weighted(each: Tensor, weights: Tensor | None, reduction: str) -> Any:
    """A mean divides by the sum of the weights, and is 0 if nothing counts."""
    if weights is None or reduction != "mean":
        return losses.reduce(each, reduction, weights)
    total = ops.sum(ops.widened(weights))
    mean = ops.sum(ops.widened(each) * weights) / ops.where(ops.equal(total, 0), 1, total)
    return ops.astype(mean, ops.dtype(each), copy=False)


def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Any:
    label = label if label.ndim == logits.ndim else ops.expand_dims(label, axis)
    loss = cross_entropy(logits, label, None, ignore_index, "none", soft_label, axis)
    return (loss, ops.softmax(logits, axis=axis)) if return_softmax else loss


def nll_loss(
    input: Tensor, label: Tensor, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean"
) -> Any:
    label = ops.squeeze(label, 1) if label.ndim == input.ndim else label
    each = engine.nll_loss(input, label, ignore_index=ignore_index, reduction="none")
    counted = ops.not_equal(label, ignore_index)
    weights = ops.astype(counted, ops.dtype(input))
    return _weighted(each, weights if weight is None else weights * ops.embedding(weight, label * counted), reduction)


def square_error_cost(input: Tensor, label: Tensor) -> Any:
    return losses.squared_error(input, label)


def mse_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Any:
    return losses.reduce(losses.squared_error(input, label), reduction)


def l1_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Any:
    return losses.reduce(losses.absolute_error(input, label), reduction)


def smooth_l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True
) -> Any:
    return losses.reduce(losses.huber(input, label, delta, 1.0 if is_huber else 1 / delta), reduction)


def binary_cross_entropy(input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean") -> Any:
    if label.shape != input.shape and label.size == input.size:
        label = ops.reshape(label, input.shape)
    if label.shape != input.shape:
        raise ShapeError(f"binary_cross_entropy needs a label of the input's shape {input.shape}, not {label.shape}.")
    losses.require_probabilities(input, "input", "For raw scores, use binary_cross_entropy_with_logits.")
    return losses.reduce(losses.binary_cross_entropy(input, ops.detach(label)), reduction, weight)


def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Any:
    """A label of -100 adds no loss."""
    each = engine.binary_cross_entropy_with_logits(logit, ops.detach(label), reduction="none", pos_weight=pos_weight)
    return losses.reduce(ops.where(ops.equal(label, -100), 0, each), reduction, weight)


def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4) -> Any:
    label = ops.detach(label)
    return -label * ops.log(input + epsilon) - (1 - label) * ops.log(1 - input + epsilon)


def sigmoid_focal_loss(
    logit: Tensor,
    label: Tensor,
    normalizer: Tensor | None = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
) -> Any:
    positive = ops.sigmoid(logit)
    miss = positive * (1 - label) + (1 - positive) * label
    loss = (
        ops.binary_cross_entropy_with_logits(logit, label) * miss**gamma * (alpha * label + (1 - alpha) * (1 - label))
    )
    return losses.reduce(loss if normalizer is None else loss / normalizer, reduction)


def kl_div(input: Tensor, label: Tensor, reduction: str = "mean", log_target: bool = False) -> Any:
    """Labels get no gradient, and those that are not positive add nothing."""
    label = ops.detach(label)
    if log_target:
        return engine.kl_div(input, label, reduction=reduction, log_target=True)
    return losses.reduce(ops.where(label <= 0, 0, ops.relu(label) * (ops.log(label) - input)), reduction)


def soft_margin_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Any:
    return engine.soft_margin_loss(input, label, reduction=reduction)


def margin_ranking_loss(
    input: Tensor, other: Tensor, label: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Any:
    return engine.margin_ranking_loss(input, other, label, margin, reduction=reduction)


def hinge_embedding_loss(input: Tensor, label: Tensor, margin: float = 1.0, reduction: str = "mean") -> Any:
    return _by_sign(label, input, ops.relu(margin - input), reduction)


def _by_sign(label: Tensor, alike: Tensor, apart: Tensor, reduction: str) -> Any:
    """Labels other than 1 and -1 add nothing."""
    return losses.reduce(ops.where(label == 1, alike, ops.where(label == -1, apart, 0)), reduction)


def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, label: Tensor, margin: float = 0, reduction: str = "mean"
) -> Any:
    first, second = (ops.sum(x * x, axis=-1) + 1e-11 for x in (input1, input2))
    cosines = ops.sum(input1 * input2, axis=-1) / ops.sqrt(first * second)
    return _by_sign(label, 1 - cosines, ops.clip(cosines - margin, 0), reduction)


def triplet_margin_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    epsilon: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
) -> Any:
    return engine.triplet_margin_loss(input, positive, negative, margin, p, epsilon, swap, reduction=reduction)


def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
) -> Any:
    """Despite their name, the scores are logits. Labels that don't fit in their input add no loss."""
    scores = ops.log_softmax(log_probs)
    return engine.ctc_loss(scores, labels, input_lengths, label_lengths, blank, reduction, zero_infinity=True)


def dice_loss(input: Tensor, label: Tensor, epsilon: float = 1e-5) -> Any:
    truth = ops.one_hot(ops.squeeze(label, -1), input.shape[-1], dtype=ops.dtype(input))
    axes = tuple(range(1, input.ndim))
    return ops.mean(1 - 2 * ops.sum(input * truth, axis=axes) / (ops.sum(input + truth, axis=axes) + epsilon))


def multi_label_soft_margin_loss(
    input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Any:
    return engine.multilabel_soft_margin_loss(input, label, weight, reduction=reduction)


def poisson_nll_loss(
    input: Tensor,
    label: Tensor,
    log_input: bool = True,
    full: bool = False,
    epsilon: float = 1e-8,
    reduction: str = "mean",
) -> Any:
    input, label = ops.broadcast_arrays(input, label)
    return engine.poisson_nll_loss(input, label, log_input, full, eps=epsilon, reduction=reduction)


def gaussian_nll_loss(
    input: Tensor, label: Tensor, variance: Tensor, full: bool = False, epsilon: float = 1e-6, reduction: str = "mean"
) -> Any:
    input, label = ops.broadcast_arrays(input, label)
    return engine.gaussian_nll_loss(input, label, variance, full, epsilon, reduction)
