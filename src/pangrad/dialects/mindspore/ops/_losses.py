"""The rarer losses and activations."""

from __future__ import annotations

from pangrad.dialects.mindspore._arguments import Sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import _neural
from pangrad.nn import functional as F


@public
def softmin(x: Tensor, axis: Sizes = -1, *, dtype: DTypeLike | None = None) -> Tensor:
    """`softmax(-x)`."""
    return _neural.softmax(-x, axis, dtype=dtype)


@public
def rrelu(input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3) -> Tensor:
    """Each negative element is multiplied by a draw from `lower` to `upper`."""
    return F.rrelu(input, lower, upper, training=True)


@public
def bidense(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """For each matrix of `weight`, `input1 @ matrix @ input2`, plus a bias."""
    return F.bilinear(input1, input2, weight, bias)


@public
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """Draws vectors labelled 1 together, and pushes those labelled -1 below a cosine of `margin`."""
    return F.cosine_embedding_loss(input1, input2, target, margin, reduction=reduction)


@public
def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """How far the first score falls short of leading by `margin`, or for a label of -1 the second."""
    return F.margin_ranking_loss(input1, input2, target, margin, reduction=reduction)


@public
def hinge_embedding_loss(inputs: Tensor, targets: Tensor, margin: float = 1.0, reduction: str = "mean") -> Tensor:
    """A distance itself where the label is 1, and its shortfall from `margin` where that is -1."""
    return F.hinge_embedding_loss(inputs, targets, margin, reduction=reduction)


@public
def gaussian_nll_loss(
    x: Tensor, target: Tensor, var: Tensor, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """The negative log-likelihood of targets under normal distributions of means `x`."""
    return F.gaussian_nll_loss(x, target, var, full, eps, reduction)


@public
def multi_margin_loss(
    input: Tensor, target: Tensor, p: int = 1, margin: float = 1, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """How far the label's score falls short of leading each other one by `margin`, to the power `p`."""
    return F.multi_margin_loss(input, target, p, margin, weight, reduction=reduction)


@public
def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The mean binary cross-entropy of each sample's raw scores."""
    return F.multilabel_soft_margin_loss(input, target, weight, reduction=reduction)


@public
def soft_margin_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """`log(1 + exp(-target * input))`."""
    return F.soft_margin_loss(input, target, reduction=reduction)


@public
def triplet_margin_loss(
    anchor: Tensor, positive: Tensor, negative: Tensor, margin: float = 1.0, p: float = 2, eps: float = 1e-6,
    swap: bool = False, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """How far the negative falls short of being `margin` farther from the anchor than the positive."""
    return F.triplet_margin_loss(anchor, positive, negative, float(margin), p, eps, swap, reduction=reduction)
