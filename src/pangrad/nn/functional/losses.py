"""Losses. `reduction` is "mean", "sum" or "none"."""

from __future__ import annotations

import math
from collections.abc import Callable

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import broadcast_shapes
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.functional.normalization import pairwise_distance
from pangrad.nn.packing import Lengths
from pangrad.ops import ctc, losses
from pangrad.ops.checks import require
from pangrad.ops.losses import reduce

Weight = BaseTensor | None
_NEGATIVE_VARIANCE = "gaussian_nll_loss got a negative variance. Pass a network's output through softplus first."


def _require_same_shape(name: str, input: BaseTensor, target: BaseTensor) -> None:
    if input._spec.shape != target._spec.shape:
        raise ValueError(
            f"{name} needs a target of the input's shape {ops.shape(input)}, but got {ops.shape(target)}. "
            "Reshape one of them."
        )


def _require_unstretched(name: str, input: BaseTensor, *others: BaseTensor | float | None) -> None:
    """Targets and weights may be shared. To repeat predictions, as (N, 1) against (N,) would, is a mistake."""
    shape = input._spec.shape
    for other in others:
        if not isinstance(other, BaseTensor) or other._spec.shape == shape or not shape:
            continue
        if math.prod(broadcast_shapes(shape, other._spec.shape)) > input._spec.size:
            raise ShapeError(
                f"{name} can't compare shape {shape} with {other._spec.shape}: broadcasting would hold each "
                "prediction against several targets. Reshape one of them."
            )


def _class_axis(input: BaseTensor, target: BaseTensor) -> int:
    if input._spec.rank < 2:
        return 0
    if input._spec.shape[:1] != target._spec.shape[:1]:
        raise ValueError(f"Scores of shape {ops.shape(input)} and targets {ops.shape(target)} differ in batch size.")
    return 1


def cross_entropy(
    input: TensorT,
    target: BaseTensor,
    weight: Weight = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> TensorT:
    """Of logits (batch, classes, ...) against labels (batch, ...), or against probabilities of the logits' shape.

    `weight` has one value for each class, and the mean over labels divides by their summed weights.
    """
    axis = _class_axis(input, target)
    return losses.class_loss(
        input,
        target,
        axis=axis,
        class_weights=weight,
        ignore=ignore_index,
        smoothing=label_smoothing,
        reduction=reduction,
    )


def nll_loss(
    input: TensorT, target: BaseTensor, weight: Weight = None, *, ignore_index: int = -100, reduction: str = "mean"
) -> TensorT:
    """`cross_entropy` of log-probabilities."""
    axis = _class_axis(input, target)
    return losses.class_loss(
        input, target, axis=axis, normalized=True, class_weights=weight, ignore=ignore_index, reduction=reduction
    )


def mse_loss(input: TensorT, target: BaseTensor, *, reduction: str = "mean", weight: Weight = None) -> TensorT:
    """The squared error. With `weight`, the mean divides by its sum."""
    _require_unstretched("mse_loss", input, target)
    return reduce(losses.squared_error(input, target), "weighted_mean" if reduction == "mean" else reduction, weight)


def l1_loss(input: TensorT, target: BaseTensor, *, reduction: str = "mean", weight: Weight = None) -> TensorT:
    """The absolute error. With `weight`, the mean divides by its sum."""
    _require_unstretched("l1_loss", input, target)
    return reduce(losses.absolute_error(input, target), "weighted_mean" if reduction == "mean" else reduction, weight)


def huber_loss(
    input: TensorT, target: BaseTensor, reduction: str = "mean", delta: float = 1.0, weight: Weight = None
) -> TensorT:
    """Half the squared error up to `delta`, and a line of slope `delta` beyond."""
    _require_unstretched("huber_loss", input, target)
    if delta <= 0:
        raise ValueError(f"huber_loss needs a positive delta, not {delta}.")
    return reduce(losses.huber(input, target, delta, 1.0), reduction, weight)


def smooth_l1_loss(input: TensorT, target: BaseTensor, *, reduction: str = "mean", beta: float = 1.0) -> TensorT:
    """`huber_loss` divided by its delta, `beta`, so that the far slope is 1."""
    _require_unstretched("smooth_l1_loss", input, target)
    if beta < 0:
        raise ValueError(f"smooth_l1_loss needs a beta of at least 0, not {beta}.")
    return reduce(
        losses.huber(input, target, beta, 1 / beta) if beta else losses.absolute_error(input, target), reduction
    )


def binary_cross_entropy(
    input: TensorT, target: BaseTensor, weight: Weight = None, *, reduction: str = "mean"
) -> TensorT:
    """Of probabilities. An input or a target outside [0, 1] raises."""
    _require_same_shape("binary_cross_entropy", input, target)
    _require_unstretched("binary_cross_entropy", input, weight)
    losses.require_probabilities(input, "input", "For raw scores, use binary_cross_entropy_with_logits.")
    losses.require_probabilities(target, "target", "A mask of 0 and 255 must be divided by 255.")
    return reduce(losses.binary_cross_entropy(input, target), reduction, weight)


def binary_cross_entropy_with_logits(
    input: TensorT, target: BaseTensor, weight: Weight = None, *, reduction: str = "mean", pos_weight: Weight = None
) -> TensorT:
    """The loss of raw scores against yes-or-no targets. `pos_weight` is a factor on that of the positive ones."""
    _require_same_shape("binary_cross_entropy_with_logits", input, target)
    _require_unstretched("binary_cross_entropy_with_logits", input, weight, pos_weight)
    if pos_weight is None:
        return reduce(ops.binary_cross_entropy_with_logits(input, target), reduction, weight)
    return reduce(losses.weighted_binary_cross_entropy_with_logits(input, target, pos_weight), reduction, weight)


def kl_div(input: TensorT, target: BaseTensor, *, reduction: str = "mean", log_target: bool = False) -> TensorT:
    """Of log-probabilities `input` from `target`. The reduction "batchmean" gives the divergence of one sample."""
    return reduce((losses.kl_divergence_of_logs if log_target else losses.kl_divergence)(input, target), reduction)


def poisson_nll_loss(
    input: TensorT,
    target: BaseTensor,
    log_input: bool = True,
    full: bool = False,
    *,
    eps: float = 1e-8,
    reduction: str = "mean",
) -> TensorT:
    """Of counts `target`, given their rates or the logarithms of those. `full` adds the term that has no gradient."""
    _require_unstretched("poisson_nll_loss", input, target)
    values = ops.exp(input) - target * input if log_input else input - target * ops.log(input + eps)
    return reduce(values + losses.stirling_term(target) if full else values, reduction)


def gaussian_nll_loss(
    input: TensorT,
    target: BaseTensor,
    var: BaseTensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> TensorT:
    """Of `target`, given means and variances. The variances may lack the last axis."""
    _require_unstretched("gaussian_nll_loss", input, target)
    if isinstance(var, BaseTensor):
        require(ops.logical_not(ops.less(var, 0)), ValueError, _NEGATIVE_VARIANCE)
    elif var < 0:
        raise ValueError(_NEGATIVE_VARIANCE)
    if isinstance(var, BaseTensor) and ops.shape(var) == ops.shape(input)[:-1]:
        var = ops.expand_dims(var, -1)
    values = losses.gaussian_negative_log_likelihood(input, target, var, eps)
    return reduce(values + 0.5 * math.log(2 * math.pi) if full else values, reduction)


def soft_margin_loss(input: TensorT, target: BaseTensor, *, reduction: str = "mean") -> TensorT:
    """The logistic loss for targets of 1 and -1."""
    _require_unstretched("soft_margin_loss", input, target)
    return reduce(losses.soft_margin(input, target), reduction)


def multilabel_soft_margin_loss(
    input: TensorT, target: BaseTensor, weight: Weight = None, *, reduction: str = "mean"
) -> TensorT:
    """The mean over classes of the binary cross-entropy with logits."""
    each = reduce(ops.binary_cross_entropy_with_logits(input, target), "none", weight)
    return reduce(ops.sum(each, axis=-1) / math.prod(ops.shape(input)[-1:]), reduction)


def multi_margin_loss(
    input: TensorT,
    target: BaseTensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Weight = None,
    *,
    reduction: str = "mean",
) -> TensorT:
    """The hinge loss of each wrong class against the labelled one, summed and divided by the number of classes."""
    input = input if ops.ndim(input) else ops.reshape(input, 1)
    hot = ops.one_hot(target, ops.shape(input)[-1], dtype="bool")
    shortfalls = ops.relu(margin + input - ops.sum(ops.where(hot, input, 0), axis=-1, keepdims=True)) ** p
    weights = None if weight is None else ops.embedding(weight, target)
    return reduce(ops.mean(ops.where(hot, 0, shortfalls), axis=-1), reduction, weights)


def multilabel_margin_loss(input: TensorT, target: BaseTensor, *, reduction: str = "mean") -> TensorT:
    """The hinge loss of each wrong class against each right one. A row of `target` lists the right ones, up to a -1."""
    if ops.shape(target) != ops.shape(input):
        raise ShapeError(f"multilabel_margin_loss expects labels of shape {ops.shape(input)}, not {ops.shape(target)}.")
    if not ops.ndim(input):
        input, target = ops.reshape(input, 1), ops.reshape(target, 1)
    listed = ops.equal(ops.cumulative_sum(ops.less(target, 0), axis=-1), 0)
    labels, counted = ops.where(listed, target, 0), ops.expand_dims(ops.astype(listed, ops.dtype(input)), -1)
    right = ops.max(ops.one_hot(labels, ops.shape(input)[-1], dtype=ops.dtype(input)) * counted, axis=-2)
    scores = ops.expand_dims(ops.take_along_axis(input, labels, axis=-1), -1)
    shortfalls = ops.sum(ops.relu(1 + ops.expand_dims(input, -2) - scores) * counted, axis=-2)
    return reduce(ops.mean(shortfalls * (1 - right), axis=-1), reduction)


def hinge_embedding_loss(
    input: TensorT, target: BaseTensor, margin: float = 1.0, *, reduction: str = "mean"
) -> TensorT:
    """Distances where the target is 1, and their shortfall from `margin` where it is -1."""
    apart = ops.where(ops.equal(target, 1), 0, losses.hinge(margin - input))
    return reduce(apart + ops.where(ops.equal(target, -1), 0, input), reduction)


def margin_ranking_loss(
    input1: TensorT, input2: BaseTensor, target: BaseTensor, margin: float = 0.0, *, reduction: str = "mean"
) -> TensorT:
    """`input1` should lead by `margin` where the target is 1, and trail where it is -1."""
    if not ops.ndim(input1) == ops.ndim(input2) == ops.ndim(target):
        _require_unstretched("margin_ranking_loss", input1, input2, target)
    return reduce(losses.hinge(margin - target * (input1 - input2)), reduction)


def cosine_embedding_loss(
    input1: TensorT, input2: BaseTensor, target: BaseTensor, margin: float = 0.0, *, reduction: str = "mean"
) -> TensorT:
    """1 - cosine where the target is 1, and the cosine's excess over `margin` where it is -1."""
    if ops.ndim(target) >= max(ops.ndim(input1), 2):
        raise ShapeError(f"cosine_embedding_loss needs one target for each pair, not shape {ops.shape(target)}.")
    first, second = ops.widened(input1), ops.widened(input2)
    squares = [ops.sum(ops.square(x), axis=-1) + 1e-12 for x in (first, second)]
    cosine = ops.sum(first * second, axis=-1) / ops.sqrt(squares[0]) / ops.sqrt(squares[1])
    cosine = cosine if first is input1 else ops.astype(cosine, ops.dtype(input1))
    apart = ops.where(ops.equal(target, -1), losses.hinge(cosine - margin), 0)
    return reduce(ops.where(ops.equal(target, 1), 1 - cosine, apart), reduction)


def triplet_margin_with_distance_loss(
    anchor: TensorT,
    positive: TensorT,
    negative: TensorT,
    *,
    distance_function: Callable[[TensorT, TensorT], TensorT] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> TensorT:
    """The negative should lie `margin` further from the anchor than the positive; with `swap`, from either of them."""
    distance = distance_function or pairwise_distance
    far = ops.minimum(distance(anchor, negative), distance(positive, negative)) if swap else distance(anchor, negative)
    return reduce(losses.hinge(margin + distance(anchor, positive) - far), reduction)


def triplet_margin_loss(
    anchor: TensorT,
    positive: TensorT,
    negative: TensorT,
    margin: float = 1.0,
    p: float = 2.0,
    eps: float = 1e-6,
    swap: bool = False,
    *,
    reduction: str = "mean",
) -> TensorT:
    """`triplet_margin_with_distance_loss` by the p-norm."""

    def distance(a: TensorT, b: TensorT) -> TensorT:
        return pairwise_distance(a, b, p, eps)

    return triplet_margin_with_distance_loss(
        anchor, positive, negative, distance_function=distance, margin=margin, swap=swap, reduction=reduction
    )


def ctc_loss(
    log_probs: TensorT,
    targets: BaseTensor,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> TensorT:
    """Of log-probabilities (time, batch, classes), over all alignments. The mean first divides by target lengths."""
    batched = ops.ndim(log_probs) != 2
    scores = log_probs if batched else ops.expand_dims(log_probs, 1)
    values = ctc.ctc_loss(scores, targets, input_lengths, target_lengths, blank=blank)
    if zero_infinity:
        values = ops.where(ops.isinf(values), 0, values)
    if reduction == "mean":
        values = values / ops.maximum(
            ops.asarray(target_lengths, dtype=ops.dtype(values), device=ops.device(values)), 1
        )
    return reduce(values if batched else ops.squeeze(values, 0), reduction)
