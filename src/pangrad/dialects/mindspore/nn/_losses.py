"""Loss cells."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import int32
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.ops import _neural
from pangrad.nn import functional as F
from pangrad.nn.packing import Lengths
from pangrad.ops import losses
from pangrad.ops.composites.losses import squared_dice


class LossBase(Cell):
    """The base of losses. `reduction` is "mean", "sum" or "none", and a subclass applies it with `get_loss`."""

    def __init__(self, reduction: str | None = "mean") -> None:
        super().__init__()
        self.reduction = choice(self.cls_name, "reduction", reduction or "none", ("mean", "sum", "none"))

    def get_axis(self, x: Tensor) -> tuple[int, ...]:
        """All the axes of a tensor."""
        return tuple(range(x.ndim))

    def get_loss(self, x: Tensor, weights: Operand = 1.0) -> Tensor:
        """The losses `x`, weighted and reduced."""
        return losses.reduce(x * weights, self.reduction)


class L1Loss(LossBase):
    """The absolute error between predictions and labels, which broadcast."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.l1_loss(logits, labels, self.reduction)


class MSELoss(LossBase):
    """The squared error between predictions and labels, which broadcast.

    nn.MSELoss()(Tensor([1.0, 2.0]), Tensor([1.0, 4.0]))  # 2.0
    """

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.mse_loss(logits, labels, self.reduction)


class RMSELoss(LossBase):
    """The root of the mean squared error."""

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return _neural.mse_loss(logits, label).sqrt()

    def __init__(self) -> None:
        super().__init__()


class MAELoss(L1Loss):
    """The absolute error, as `L1Loss`."""


class KLDivLoss(Cell):
    """The Kullback-Leibler divergence of the probabilities `labels` from the log-probabilities `logits`."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = reduction

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.kl_div(logits, labels, self.reduction)


class SmoothL1Loss(LossBase):
    """An error that is quadratic below `beta`, and has slope 1 beyond. It is not reduced by default."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.beta = beta

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.smooth_l1_loss(logits, labels, self.beta, self.reduction)


class HuberLoss(LossBase):
    """Half the squared error up to `delta`, and a line of slope `delta` beyond."""

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction)
        self.delta = delta

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.huber_loss(logits, labels, self.reduction, self.delta)


class SoftmaxCrossEntropyWithLogits(LossBase):
    """The loss of raw scores (batch, classes). It is not reduced by default.

    With `sparse`, labels are integers (batch,); else they are probabilities in the shape of the scores.

        loss_fn = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    """

    @hints("is_grad")
    def __init__(self, sparse: bool = False, reduction: str = "none", *, is_grad: bool = False) -> None:
        """`is_grad`, from before 1.0, chose a kernel."""
        super().__init__(reduction)
        self.sparse = sparse

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.softmax_cross_entropy(logits, labels, self.sparse, self.reduction)


class NLLLoss(LossBase):
    """`CrossEntropyLoss` of scores that are log-probabilities already."""

    def __init__(self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight, self.ignore_index = weight, ignore_index

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.nll_loss(logits, labels, self.weight, self.ignore_index, self.reduction)


class CrossEntropyLoss(LossBase):
    """The loss of raw scores (batch, classes, ...) against integer labels, or against probabilities.

    Args:
        weight: one for each class. The mean then divides by the sum of the labels' weights.
        ignore_index: a label that doesn't count.
        label_smoothing: the share of each label that is spread over all classes.

    Example:
        nn.CrossEntropyLoss()(net(images), labels)
    """

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(reduction)
        self.weight, self.ignore_index, self.label_smoothing = weight, ignore_index, label_smoothing

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.cross_entropy(
            logits, labels, self.weight, self.ignore_index, self.reduction, self.label_smoothing
        )


class BCELoss(LossBase):
    """The loss of probabilities against yes-or-no labels of the same shape."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = weight

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.binary_cross_entropy(logits, labels, self.weight, self.reduction)


class BCEWithLogitsLoss(LossBase):
    """The loss of raw scores against yes-or-no labels. `pos_weight` weighs the labels that say yes."""

    def __init__(self, reduction: str = "mean", weight: Tensor | None = None, pos_weight: Tensor | None = None) -> None:
        super().__init__(reduction)
        self.weight, self.pos_weight = weight, pos_weight

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.binary_cross_entropy_with_logits(logits, labels, self.weight, self.pos_weight, self.reduction)


class FocalLoss(LossBase):
    """Cross-entropy that counts for less where the label is already likely.

    Labels have the logits' rank. Along their axis 1 is one class, or a probability for each.
    """

    def __init__(self, weight: Tensor | None = None, gamma: float = 2.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight, self.gamma = weight, gamma

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        if logits.ndim != labels.ndim or logits.ndim < 2:
            raise ShapeError(f"FocalLoss takes labels of the logits' rank, not {labels.shape} for {logits.shape}.")
        logits, labels = (x.reshape(*x.shape[:2], -1) for x in (logits, labels))
        logs = ops.log_softmax(logits, axis=1)
        terms = -((1 - ops.exp(logs)) ** self.gamma) * logs
        terms = terms if self.weight is None else terms * self.weight.reshape(-1, 1)
        if labels.shape[1] == 1:
            return self.get_loss(ops.take_along_axis(terms, labels.to(int32), axis=1).mean((1, 2)))
        return self.get_loss((terms * labels).mean(-1))


class DiceLoss(LossBase):
    """One less the Dice overlap of predictions and labels."""

    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        self.smooth = smooth

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return squared_dice(logits, label, self.smooth)


class _WithMargin(LossBase):
    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = margin


class CosineEmbeddingLoss(_WithMargin):
    """Draws vectors labelled 1 together, and pushes those labelled -1 below a cosine of `margin`."""

    def construct(self, logits_x1: Tensor, logits_x2: Tensor, labels: Tensor) -> Tensor:
        return F.cosine_embedding_loss(logits_x1, logits_x2, labels, self.margin, reduction=self.reduction)


class MarginRankingLoss(_WithMargin):
    """Wants the first input above the second by `margin` where the target is 1, and below it where -1."""

    def construct(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        input1, input2, target = ops.broadcast_arrays(input1, input2, target)
        return F.margin_ranking_loss(input1, input2, target, self.margin, reduction=self.reduction)


class CTCLoss(LossBase):
    """The loss of log-probabilities (time, batch, classes) against label sequences, over all alignments."""

    def __init__(self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False) -> None:
        super().__init__(reduction)
        self.blank, self.zero_infinity = blank, zero_infinity

    def construct(self, log_probs: Tensor, targets: Tensor, input_lengths: Lengths, target_lengths: Lengths) -> Tensor:
        return F.ctc_loss(
            log_probs, targets, input_lengths, target_lengths, self.blank, self.reduction, self.zero_infinity
        )
