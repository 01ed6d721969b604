"""Losses."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.paddle._tensor import Tensor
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
    if not soft and not dtypes.is_integer(label._spec.dtype):
        label = ops.astype(label, dtypes.int64)
    target = ops.squeeze(label, axis) if keeps_axis and not soft else label
    scores = input if use_softmax else ops.log(input)
    options: dict[str, Any] = {"axis": axis, "normalized": not use_softmax, "smoothing": label_smoothing}
    if soft and weight is not None:  # a sample weighs what its classes do, on average
        each = losses.class_loss(scores, target, reduction="none", **options)
        weights = ops.vecdot(ops.moveaxis(target, axis, -1), weight)
        loss = (
            ops.sum(each * weights) / ops.sum(weights)
            if reduction == "mean"
            else losses.reduce(each * weights, reduction)
        )
    else:
        ignore = None if soft else ignore_index
        loss = losses.class_loss(scores, target, class_weights=weight, ignore=ignore, reduction=reduction, **options)
    return ops.expand_dims(loss, axis) if keeps_axis and reduction == "none" else loss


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
    return engine.nll_loss(input, label, weight, ignore_index=ignore_index, reduction=reduction)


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
    return engine.binary_cross_entropy(input, label, weight, reduction=reduction)


def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Any:
    return engine.binary_cross_entropy_with_logits(logit, label, weight, reduction=reduction, pos_weight=pos_weight)


def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4) -> Any:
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
    return engine.kl_div(input, label, reduction=reduction, log_target=log_target)


def soft_margin_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Any:
    return engine.soft_margin_loss(input, label, reduction=reduction)


def margin_ranking_loss(
    input: Tensor, other: Tensor, label: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Any:
    return engine.margin_ranking_loss(input, other, label, margin, reduction=reduction)


def hinge_embedding_loss(input: Tensor, label: Tensor, margin: float = 1.0, reduction: str = "mean") -> Any:
    return engine.hinge_embedding_loss(input, label, margin, reduction=reduction)


def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, label: Tensor, margin: float = 0, reduction: str = "mean"
) -> Any:
    return engine.cosine_embedding_loss(input1, input2, label, margin, reduction=reduction)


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
    """Despite their name, the scores are logits."""
    return engine.ctc_loss(ops.log_softmax(log_probs), labels, input_lengths, label_lengths, blank, reduction)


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
    return engine.poisson_nll_loss(input, label, log_input, full, eps=epsilon, reduction=reduction)


def gaussian_nll_loss(
    input: Tensor, label: Tensor, variance: Tensor, full: bool = False, epsilon: float = 1e-6, reduction: str = "mean"
) -> Any:
    return engine.gaussian_nll_loss(input, label, variance, full, epsilon, reduction)
