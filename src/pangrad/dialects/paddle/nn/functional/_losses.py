"""Losses. A `reduction` is "mean", "sum" or "none"."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.nn import functional as engine
from pangrad.ops import losses
from pangrad.ops.composites import losses as composites


def _require_alike(loss: str, input: Tensor, *others: Tensor) -> None:
    """Paddle broadcasts the operands of only a few losses."""
    for other in others:
        if other.shape != input.shape:
            raise ShapeError(f"{loss} needs operands of the input's shape {input.shape}, not {other.shape}.")


@public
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
) -> Tensor:
    """The loss of a classifier, from its logits `input`, which have the classes along `axis`.

    `label` holds a class for each sample, or with `soft_label` a share for each class. It may keep the axis of the
    classes, with size 1; unreduced losses then keep it too. `weight` has a factor for each class, and samples labelled
    `ignore_index` add nothing. Without `use_softmax`, the input is probabilities.

        loss = cross_entropy(model(images), labels)
    """
    keeps_axis = label.ndim == input.ndim
    soft = soft_label or bool(label_smoothing and label.shape == input.shape)
    if not soft and keeps_axis and ops.shape(label)[axis] != 1:
        raise ShapeError(f"cross_entropy takes one label a row, not shape {label.shape}; for shares, set soft_label.")
    target = ops.detach(label)
    counted: Any = None  # which samples are not ignored, if the labels are classes
    weights: Any = None
    if not soft:
        target = ops.squeeze(label, axis) if keeps_axis else label
        target = target if dtypes.is_integer(ops.dtype(label)) else ops.astype(target, dtypes.int64)
        if use_softmax and weight is None and not label_smoothing and ignore_index < 0 and reduction == "mean":
            return losses.class_loss(input, target, axis=axis, ignore=ignore_index, reduction="sum") / label.size
        counted = ops.not_equal(target, ignore_index)
        weights = ops.astype(counted, ops.dtype(input)) if ignore_index >= 0 else None
    if soft or label_smoothing:
        scores = ops.moveaxis(input, axis, -1)
        shares = ops.moveaxis(target, axis, -1) if soft else ops.one_hot(target * counted, scores.shape[-1])
        shares = composites.smoothed_labels(own(ops.astype(shares, ops.dtype(input))), label_smoothing)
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


def _bounded_log(probabilities: Tensor) -> Tensor:
    zero = ops.equal(probabilities, 0)
    return ops.where(zero, -1e20, ops.log(ops.where(zero, 1, probabilities)))


def _loss_of_shares(scores: Tensor, shares: Tensor, use_softmax: bool) -> Tensor:
    """Classes are last. The logits' gradient is their softmax less the shares, even if those don't add up to 1."""
    logs = ops.log_softmax(scores) if use_softmax else _bounded_log(scores)
    loss = -ops.sum(ops.where(ops.equal(shares, 0), 0, logs * shares), axis=-1)
    if not (use_softmax and ops.requires_grad(scores)):
        return loss
    total = ops.logsumexp(scores, axis=-1)
    return loss + (1 - ops.sum(shares, axis=-1)) * (total - ops.detach(total))


def _weighted(each: Tensor, weights: Tensor | None, reduction: str) -> Tensor:
    """A mean divides by the sum of the weights, and is 0 if nothing counts."""
    if weights is None or reduction != "mean":
        return losses.reduce(each, reduction, weights)
    total = ops.sum(ops.widened(weights))
    mean = ops.sum(ops.widened(each) * weights) / ops.where(ops.equal(total, 0), 1, total)
    return ops.astype(mean, ops.dtype(each), copy=False)


@public(NAMELESS, hints=("numeric_stable_mode",))
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Tensor | tuple[Tensor, Tensor]:
    """The unreduced `cross_entropy`, as a column; with `return_softmax`, the probabilities too."""
    label = label if label.ndim == logits.ndim else ops.expand_dims(label, axis)
    loss = cross_entropy(logits, label, None, ignore_index, "none", soft_label, axis)
    return (loss, ops.softmax(logits, axis=axis)) if return_softmax else loss


@public
def nll_loss(
    input: Tensor, label: Tensor, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    """Minus the log-probability that `input` gives each sample's class."""
    label = ops.squeeze(label, 1) if label.ndim == input.ndim else label
    each = engine.nll_loss(input, label, ignore_index=ignore_index, reduction="none")
    counted = ops.not_equal(label, ignore_index)
    weights = ops.astype(counted, ops.dtype(input))
    return _weighted(each, weights if weight is None else weights * ops.embedding(weight, label * counted), reduction)


@public(NAMELESS)
def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    """(input - label) ** 2, unreduced."""
    return losses.squared_error(input, label)


@public
def mse_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    """The squared error."""
    return losses.reduce(losses.squared_error(input, label), reduction)


@public
def l1_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    """The absolute error."""
    return losses.reduce(losses.absolute_error(input, label), reduction)


@public
def smooth_l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True
) -> Tensor:
    """Huber's loss: quadratic up to `delta`, then linear. Without `is_huber` it is divided by `delta`."""
    _require_alike("smooth_l1_loss", input, label)
    return losses.reduce(losses.huber(input, label, delta, 1.0 if is_huber else 1 / delta), reduction)


@public
def binary_cross_entropy(input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean") -> Tensor:
    """The loss of yes-or-no answers, from probabilities."""
    if label.shape != input.shape and label.size == input.size:
        label = ops.reshape(label, input.shape)
    _require_alike("binary_cross_entropy", input, label)
    losses.require_probabilities(input, "input", "For raw scores, use binary_cross_entropy_with_logits.")
    return losses.reduce(losses.binary_cross_entropy(input, ops.detach(label)), reduction, weight)


@public
def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """The loss of yes-or-no answers, from raw scores. A label of -100 adds no loss."""
    _require_alike("binary_cross_entropy_with_logits", logit, label)
    each = engine.binary_cross_entropy_with_logits(logit, ops.detach(label), reduction="none", pos_weight=pos_weight)
    return losses.reduce(ops.where(ops.equal(label, -100), 0, each), reduction, weight)


@public
def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4) -> Tensor:
    """The unreduced `binary_cross_entropy`, with `epsilon` added inside the logarithms."""
    _require_alike("log_loss", input, label)
    return composites.log_loss(input, ops.detach(label), epsilon)


@public
def sigmoid_focal_loss(
    logit: Tensor,
    label: Tensor,
    normalizer: Tensor | None = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
) -> Tensor:
    """Binary cross-entropy that weighs easy samples less, by the power `gamma`, and positives by `alpha`."""
    _require_alike("sigmoid_focal_loss", logit, label)
    loss = composites.sigmoid_focal(logit, label, alpha, gamma)
    return losses.reduce(loss if normalizer is None else loss / normalizer, reduction)


@public
def kl_div(input: Tensor, label: Tensor, reduction: str = "mean", log_target: bool = False) -> Tensor:
    """The divergence of the probabilities `label` from the log-probabilities `input`.

    Labels get no gradient, and those that are not positive add nothing.
    """
    _require_alike("kl_div", input, label)
    label = ops.detach(label)
    if log_target:
        return engine.kl_div(input, label, reduction=reduction, log_target=True)
    return losses.reduce(ops.where(label <= 0, 0, ops.relu(label) * (ops.log(label) - input)), reduction)


@public
def soft_margin_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    """log(1 + exp(-label * input)), for labels of 1 and -1."""
    _require_alike("soft_margin_loss", input, label)
    return engine.soft_margin_loss(input, label, reduction=reduction)


@public
def margin_ranking_loss(
    input: Tensor, other: Tensor, label: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """How far `input` falls short of leading `other` by `margin`; or of trailing it, where `label` is -1."""
    input, other, label = ops.broadcast_arrays(input, other, label)
    return engine.margin_ranking_loss(input, other, label, margin, reduction=reduction)


@public
def hinge_embedding_loss(input: Tensor, label: Tensor, margin: float = 1.0, reduction: str = "mean") -> Tensor:
    """The distance `input` where `label` is 1, and its shortfall from `margin` where that is -1."""
    return _by_sign(label, input, ops.relu(margin - input), reduction)


def _by_sign(label: Tensor, alike: Tensor, apart: Tensor, reduction: str) -> Tensor:
    """Labels other than 1 and -1 add nothing."""
    return losses.reduce(ops.where(label == 1, alike, ops.where(label == -1, apart, 0)), reduction)


@public
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, label: Tensor, margin: float = 0, reduction: str = "mean"
) -> Tensor:
    """1 less the cosine of two vectors where `label` is 1, and its excess over `margin` where that is -1."""
    first, second = (ops.sum(x * x, axis=-1) + 1e-11 for x in (input1, input2))
    cosines = ops.sum(input1 * input2, axis=-1) / ops.sqrt(first * second)
    return _by_sign(label, 1 - cosines, ops.clip(cosines - margin, 0), reduction)


@public
def triplet_margin_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    epsilon: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """How far `negative` falls short of lying `margin` further from `input` than `positive` does."""
    _require_alike("triplet_margin_loss", input, positive, negative)
    return engine.triplet_margin_loss(input, positive, negative, margin, p, epsilon, swap, reduction=reduction)


@public(NAMELESS, hints=("zero_infinity",))
def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    norm_by_times: bool = False,
    zero_infinity: bool = False,
) -> Tensor:
    """The loss of sequences that aren't aligned with their labels, from (time, batch, classes).

    Despite their name, the scores are logits. Labels that don't fit in their input add no loss.
    """
    if norm_by_times:
        raise UnsupportedError("ctc_loss(norm_by_times=True) is not supported by pangrad.")
    scores = ops.log_softmax(log_probs)
    return engine.ctc_loss(scores, labels, input_lengths, label_lengths, blank, reduction, zero_infinity=True)


@public
def dice_loss(input: Tensor, label: Tensor, epsilon: float = 1e-5) -> Tensor:
    """1 less the overlap of the probabilities `input` with the classes `label`."""
    truth = ops.one_hot(ops.squeeze(label, -1), input.shape[-1], dtype=ops.dtype(input))
    return ops.mean(composites.dice(input, truth, epsilon))


@public
def multi_label_soft_margin_loss(
    input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """Binary cross-entropy from raw scores, averaged over each sample's classes."""
    _require_alike("multi_label_soft_margin_loss", input, label)
    return engine.multilabel_soft_margin_loss(input, label, weight, reduction=reduction)


@public
def poisson_nll_loss(
    input: Tensor,
    label: Tensor,
    log_input: bool = True,
    full: bool = False,
    epsilon: float = 1e-8,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-likelihood of the counts `label` at the rates `input`, or at their logarithms."""
    _require_alike("poisson_nll_loss", input, label)
    return engine.poisson_nll_loss(input, label, log_input, full, eps=epsilon, reduction=reduction)


@public
def gaussian_nll_loss(
    input: Tensor, label: Tensor, variance: Tensor, full: bool = False, epsilon: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """Minus the log-likelihood of `label` under normal distributions with the means `input`."""
    input, label = ops.broadcast_arrays(input, label)
    return engine.gaussian_nll_loss(input, label, variance, full, epsilon, reduction)


@public
def multi_margin_loss(
    input: Tensor, label: Tensor, p: int = 1, margin: float = 1.0, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The hinge loss of each wrong class against the labelled one, summed and divided by the number of classes."""
    return engine.multi_margin_loss(input, ops.astype(label, dtypes.int64), p, margin, weight, reduction=reduction)


@public
def multi_label_margin_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    """The hinge loss of each wrong class against each right one. A row of `label` lists the right ones, up to a -1."""
    return engine.multilabel_margin_loss(input, ops.astype(label, dtypes.int64), reduction=reduction)


@public
def triplet_margin_with_distance_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_loss` by any distance."""
    _require_alike("triplet_margin_with_distance_loss", input, positive, negative)
    return engine.triplet_margin_with_distance_loss(
        input, positive, negative, distance_function=distance_function, margin=margin, swap=swap, reduction=reduction
    )


@public(NAMELESS)
def npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: float = 0.002) -> Tensor:
    """The cross-entropy of picking, for each anchor, the positives with its label; and a penalty on their lengths."""
    alike = ops.astype(ops.equal(ops.reshape(labels, (-1, 1)), ops.flatten(labels)), ops.dtype(anchor))
    picking = cross_entropy(anchor @ positive.T, alike / ops.sum(alike, axis=1, keepdims=True), soft_label=True)
    return picking + l2_reg / 4 * ops.sum(anchor * anchor + positive * positive) / len(anchor)


@public(hints=("is_sparse",))
def hsigmoid_loss(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    weight: Tensor,
    bias: Tensor | None = None,
    path_table: Tensor | None = None,
    path_code: Tensor | None = None,
    is_sparse: bool = False,
) -> Tensor:
    """The loss of the yes-or-no choices on the way down a tree to each label, as a column.

    The tree is a complete one, unless `path_table` lists each sample's nodes, up to a -1, and `path_code` its choices.
    """
    if path_table is None or path_code is None:
        leaves = ops.reshape(label, (-1, 1)) + num_classes
        depths = ops.arange((num_classes - 1).bit_length(), device=ops.device(label))
        above = ops.bitwise_right_shift(leaves, depths)
        path_table, path_code = above // 2 - 1, above % 2
    nodes = ops.clip(path_table, 0)
    scores = ops.sum(ops.embedding(weight, nodes) * ops.expand_dims(input, 1), axis=-1)
    scores = scores if bias is None else scores + ops.embedding(ops.flatten(bias), nodes)
    scores = ops.where(path_table < 0, 0, ops.clip(scores, -40, 40))  # as in Paddle, a missing node adds log(2)
    return ops.sum(ops.logaddexp(scores, 0) - scores * ops.astype(path_code, ops.dtype(scores)), axis=1, keepdims=True)


def adaptive_log_probabilities(
    input: Tensor, head_weight: Tensor, tail_weights: Sequence[Sequence[Tensor]], head_bias: Tensor | None
) -> Tensor:
    head = ops.log_softmax(ops.linear(input, head_weight, head_bias, inputs_first=True))
    common, *clusters = ops.split(head, [head.shape[-1] - len(tail_weights), *[1] * len(tail_weights)], -1)
    rare = (
        whole + ops.log_softmax(input @ down @ up) for whole, (down, up) in zip(clusters, tail_weights, strict=True)
    )
    return ops.concat([common, *rare], axis=-1)


@public(hints=("cutoffs",))
def adaptive_log_softmax_with_loss(
    input: Tensor,
    label: Tensor,
    head_weight: Tensor,
    tail_weights: Sequence[Sequence[Tensor]],
    cutoffs: Sequence[int],
    head_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Each label's log-probability under a head of common classes and narrow clusters of rare ones; and the loss."""
    logs = adaptive_log_probabilities(input, head_weight, tail_weights, head_bias)
    chosen = ops.squeeze(ops.take_along_axis(logs, ops.expand_dims(label, -1), wrap=False), -1)
    return chosen, -ops.mean(chosen)
