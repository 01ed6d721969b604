"""Losses. `reduction` is "mean", "sum" or "none"; `size_average` and `reduce` are older ways to choose it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._autocast import WIDE, WIDE_ON_CPU, WIDE_ON_GPU
from pangrad.dialects.torch._layouts import gives, no_order
from pangrad.dialects.torch._results import history_named, named
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native


def chosen_reduction(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    if size_average is None and reduce is None:
        return "mean" if reduction == "elementwise_mean" else reduction  # its name in PyTorch 0.4
    total = "mean" if size_average is None or size_average else "sum"
    return total if reduce is None or reduce else "none"


def _broadcast(input: Tensor, target: Tensor, *, warn: bool = True) -> Sequence[Tensor]:
    """The engine's losses refuse to repeat their input to fit the target. The original's repeat it."""
    if not isinstance(target, BaseTensor) or input._spec.shape == target._spec.shape:
        return input, target
    if warn:
        warnings.warn(
            f"Using a target size ({target.shape}) that is different to the input size ({input.shape}). "
            "They are broadcast, which is seldom meant: reshape one of them.",
            stacklevel=5,  # past the loss, its rule for autocast and the door
        )
    return ops.broadcast_arrays(input, target)


@public((WIDE_ON_CPU,))
def cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    ignore_index: int = -100, reduce: bool | None = None, reduction: str = "mean", label_smoothing: float = 0.0,
) -> Tensor:  # fmt: skip
    """The loss of raw scores (batch, classes, ...) against labels or probabilities. See `nn.CrossEntropyLoss`."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.cross_entropy(
        input, target, weight, ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing
    )


@public(hints=("options",))
def linear_cross_entropy(
    input: Tensor, linear_weight: Tensor, target: Tensor, *, linear_bias: Tensor | None = None,
    weight: Tensor | None = None, reduction: str = "mean", ignore_index: int | None = None,
    label_smoothing: float = 0.0, options: object = None,
) -> Tensor:  # fmt: skip
    """`cross_entropy` of the scores that `linear` gives. The weight is (classes, ..., in_features)."""
    scores = ops.linear(input, linear_weight.flatten(0, -2), None if linear_bias is None else linear_bias.flatten())
    return cross_entropy(
        scores.unflatten(-1, linear_weight.shape[:-1]), target, weight, reduction=reduction,
        ignore_index=-100 if ignore_index is None else ignore_index, label_smoothing=label_smoothing,
    )  # fmt: skip


@public((WIDE,))
def nll_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    ignore_index: int = -100, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """`cross_entropy` of log-probabilities."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    loss = native.nll_loss(input, target, weight, ignore_index=ignore_index, reduction=reduction)
    return named(loss, "NllLossBackward0")


@public((WIDE,))
def mse_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", weight: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The squared error. With `weight`, the mean divides by its sum."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return named(native.mse_loss(*_broadcast(input, target), reduction=reduction, weight=weight), "MseLossBackward0")


@public((WIDE,))
def l1_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", weight: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The absolute error. With `weight`, the mean divides by its sum."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.l1_loss(*_broadcast(input, target), reduction=reduction, weight=weight)


@public((WIDE,))
def smooth_l1_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", beta: float = 1.0,
) -> Tensor:  # fmt: skip
    """The absolute error, rounded to a parabola within `beta` of zero."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    loss = native.smooth_l1_loss(*_broadcast(input, target), reduction=reduction, beta=beta)
    return named(loss, "SmoothL1LossBackward0")


@public((WIDE,))
def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Tensor | None = None
) -> Tensor:
    """Half the squared error up to `delta`, and a line of slope `delta` beyond."""
    input, target = _broadcast(input, target)
    return native.huber_loss(input, target, reduction, delta, weight)


@public((WIDE,))
def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """The loss of probabilities against yes-or-no targets. A value outside [0, 1] raises."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return named(native.binary_cross_entropy(input, target, weight, reduction=reduction), "BinaryCrossEntropyBackward0")


@public((gives(no_order), WIDE, history_named("BinaryCrossEntropyWithLogitsBackward0")))
def binary_cross_entropy_with_logits(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean", pos_weight: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The loss of raw scores against yes-or-no targets. `pos_weight` is a factor on that of the positive ones."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.binary_cross_entropy_with_logits(input, target, weight, reduction=reduction, pos_weight=pos_weight)


@public((gives(no_order), WIDE))
def kl_div(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", log_target: bool = False,
) -> Tensor:  # fmt: skip
    """The divergence of log-probabilities from `target`. The reduction "batchmean" gives that of one sample."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.kl_div(input, target, reduction=reduction, log_target=log_target)


@public((WIDE,))
def poisson_nll_loss(
    input: Tensor, target: Tensor, log_input: bool = True, full: bool = False, size_average: bool | None = None,
    eps: float = 1e-8, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """The loss for counts, of their rates or with `log_input` the logarithms of those."""
    input, target = _broadcast(input, target, warn=False)
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.poisson_nll_loss(input, target, log_input, full, eps=eps, reduction=reduction)


@public
def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Tensor | float, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """The loss for targets that are normal, of their predicted means and variances."""
    input, target = _broadcast(input, target, warn=False)
    return native.gaussian_nll_loss(input, target, var, full, eps, reduction)


@public((WIDE,))
def soft_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    """The logistic loss for targets of 1 and -1."""
    return native.soft_margin_loss(input, target, reduction=chosen_reduction(size_average, reduce, reduction))


@public((WIDE_ON_GPU,))
def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """The mean over classes of `binary_cross_entropy_with_logits`."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.multilabel_soft_margin_loss(input, target, weight, reduction=reduction)


@public((WIDE,))
def multilabel_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    """The hinge loss of each wrong class against each right one. A row of `target` lists the right ones, up to a -1."""
    return native.multilabel_margin_loss(input, target, reduction=chosen_reduction(size_average, reduce, reduction))


@public((WIDE,))
def multi_margin_loss(
    input: Tensor, target: Tensor, p: int = 1, margin: float = 1.0, weight: Tensor | None = None,
    size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """The hinge loss of each wrong class against the labelled one, to the power `p`."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.multi_margin_loss(input, target, p, margin, weight, reduction=reduction)


@public((WIDE,))
def hinge_embedding_loss(
    input: Tensor, target: Tensor, margin: float = 1.0, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """Distances where the target is 1, and their shortfall from `margin` where it is -1."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.hinge_embedding_loss(input, target, margin, reduction=reduction)


@public((WIDE,))
def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """`input1` should lead by `margin` where the target is 1, and trail where it is -1."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.margin_ranking_loss(input1, input2, target, margin, reduction=reduction)


@public((WIDE,))
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """1 - cosine where the target is 1, and the cosine's excess over `margin` where it is -1."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.cosine_embedding_loss(input1, input2, target, margin, reduction=reduction)


@public((WIDE,))
def triplet_margin_loss(
    anchor: Tensor, positive: Tensor, negative: Tensor, margin: float = 1.0, p: float = 2, eps: float = 1e-6,
    swap: bool = False, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """The negative should lie `margin` further from the anchor than the positive; with `swap`, from either of them."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    return native.triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, reduction=reduction)


@public
def triplet_margin_with_distance_loss(
    anchor: Tensor, positive: Tensor, negative: Tensor, *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None, margin: float = 1.0, swap: bool = False,
    reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """`triplet_margin_loss` by any `distance_function`."""
    return native.triplet_margin_with_distance_loss(
        anchor, positive, negative, distance_function=distance_function, margin=margin, swap=swap, reduction=reduction
    )


@public((WIDE,))
def ctc_loss(
    log_probs: Tensor, targets: Tensor, input_lengths: Tensor | Sequence[int], target_lengths: Tensor | Sequence[int],
    blank: int = 0, reduction: str = "mean", zero_infinity: bool = False,
) -> Tensor:  # fmt: skip
    """The loss of log-probabilities (time, batch, classes), over all alignments with the targets."""
    return native.ctc_loss(log_probs, targets, input_lengths, target_lengths, blank, reduction, zero_infinity)
