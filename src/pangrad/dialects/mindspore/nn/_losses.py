"""Loss cells."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.ops import _neural
from pangrad.nn import functional as F
from pangrad.ops import losses


class LossBase(Cell):
    def __init__(self, reduction: str | None = "mean") -> None:
        super().__init__()
        self.reduction = choice(self.cls_name, "reduction", reduction or "none", ("mean", "sum", "none"))

    def get_axis(self, x: Any) -> tuple[int, ...]:
        return tuple(range(x.ndim))

    def get_loss(self, x: Any, weights: Any = 1.0) -> Any:
        return losses.reduce(x * weights, self.reduction)


class L1Loss(LossBase):
    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.l1_loss(logits, labels, self.reduction)


class MSELoss(LossBase):
    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.mse_loss(logits, labels, self.reduction)


class RMSELoss(LossBase):
    def construct(self, logits: Any, label: Any) -> Any:
        return _neural.mse_loss(logits, label).sqrt()


class MAELoss(L1Loss):
    pass


class KLDivLoss(Cell):
    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = reduction

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.kl_div(logits, labels, self.reduction)


class SmoothL1Loss(LossBase):
    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.beta = beta

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.smooth_l1_loss(logits, labels, self.beta, self.reduction)


class HuberLoss(LossBase):
    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction)
        self.delta = delta

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.huber_loss(logits, labels, self.reduction, self.delta)


class SoftmaxCrossEntropyWithLogits(LossBase):
    def __init__(self, sparse: bool = False, reduction: str = "none", *, is_grad: bool = False) -> None:
        """`is_grad`, from before 1.0, chose a kernel."""
        super().__init__(reduction)
        self.sparse = sparse

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.softmax_cross_entropy(logits, labels, self.sparse, self.reduction)


class NLLLoss(LossBase):
    def __init__(self, weight: Any = None, ignore_index: int = -100, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight, self.ignore_index = weight, ignore_index

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.nll_loss(logits, labels, self.weight, self.ignore_index, self.reduction)


class CrossEntropyLoss(LossBase):
    def __init__(
        self, weight: Any = None, ignore_index: int = -100, reduction: str = "mean", label_smoothing: float = 0.0
    ) -> None:
        super().__init__(reduction)
        self.weight, self.ignore_index, self.label_smoothing = weight, ignore_index, label_smoothing

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.cross_entropy(
            logits, labels, self.weight, self.ignore_index, self.reduction, self.label_smoothing
        )


class BCELoss(LossBase):
    def __init__(self, weight: Any = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = weight

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.binary_cross_entropy(logits, labels, self.weight, self.reduction)


class BCEWithLogitsLoss(LossBase):
    def __init__(self, reduction: str = "mean", weight: Any = None, pos_weight: Any = None) -> None:
        super().__init__(reduction)
        self.weight, self.pos_weight = weight, pos_weight

    def construct(self, logits: Any, labels: Any) -> Any:
        return _neural.binary_cross_entropy_with_logits(logits, labels, self.weight, self.pos_weight, self.reduction)


class DiceLoss(LossBase):
    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        self.smooth = smooth

    def construct(self, logits: Any, label: Any) -> Any:
        return 1 - 2 * (logits * label).sum() / ((logits * logits).sum() + (label * label).sum() + self.smooth)


class _WithMargin(LossBase):
    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = margin


class CosineEmbeddingLoss(_WithMargin):
    def construct(self, logits_x1: Any, logits_x2: Any, labels: Any) -> Any:
        return F.cosine_embedding_loss(logits_x1, logits_x2, labels, self.margin, reduction=self.reduction)


class MarginRankingLoss(_WithMargin):
    def construct(self, input1: Any, input2: Any, target: Any) -> Any:
        return F.margin_ranking_loss(input1, input2, target, self.margin, reduction=self.reduction)


class CTCLoss(LossBase):
    def __init__(self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False) -> None:
        super().__init__(reduction)
        self.blank, self.zero_infinity = blank, zero_infinity

    def construct(self, log_probs: Any, targets: Any, input_lengths: Any, target_lengths: Any) -> Any:
        return F.ctc_loss(
            log_probs, targets, input_lengths, target_lengths, self.blank, self.reduction, self.zero_infinity
        )
