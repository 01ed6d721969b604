"""Loss layers. Each holds the settings of a function in `nn.functional`, which documents them."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.distances import PairwiseDistance
from pangrad.nn.functional import losses
from pangrad.nn.functional.layouts import Function
from pangrad.nn.functional.losses import Weight
from pangrad.nn.module import Module
from pangrad.nn.packing import Lengths


class _Loss(Module):
    _function: Function
    _settings: tuple[str, ...] = ()  # the attributes that are passed on by name, besides `reduction`

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = reduction

    def _loss(self, input: TensorT, *others: object) -> TensorT:
        settings = {name: getattr(self, name) for name in self._settings}
        return self._function(input, *others, reduction=self.reduction, **settings)

    def forward(self, input: TensorT, target: BaseTensor) -> TensorT:
        return self._loss(input, target)


class _WeightedLoss(_Loss):
    _settings: tuple[str, ...] = ("weight",)

    def __init__(self, weight: Weight = None, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.register_buffer("weight", weight)


class MSELoss(_Loss):
    """The squared error.

    Args:
        reduction: "mean", "sum" or "none".

    Example:
        >>> nn.MSELoss()(pangrad.asarray([1.0, 3.0]), pangrad.zeros(2))
        tensor(5.)
    """

    _function = staticmethod(losses.mse_loss)


class L1Loss(_Loss):
    """The absolute error."""

    _function = staticmethod(losses.l1_loss)


class SoftMarginLoss(_Loss):
    """The logistic loss for targets of 1 and -1."""

    _function = staticmethod(losses.soft_margin_loss)


class MultiLabelMarginLoss(_Loss):
    """The hinge loss of each wrong class against each right one. A row of targets lists the right ones, up to a -1."""

    _function = staticmethod(losses.multilabel_margin_loss)


class BCELoss(_WeightedLoss):
    """The loss for yes-or-no targets, of probabilities. For raw scores, `BCEWithLogitsLoss` is more exact."""

    _function = staticmethod(losses.binary_cross_entropy)


class MultiLabelSoftMarginLoss(_WeightedLoss):
    """The mean over classes of `BCEWithLogitsLoss`."""

    _function = staticmethod(losses.multilabel_soft_margin_loss)


class CrossEntropyLoss(_WeightedLoss):
    """The loss for choosing one class: of raw scores (batch, classes, ...) against labels or probabilities.

    Args:
        weight: a weight for each class. The mean then divides by the labels' summed weights.
        ignore_index: a label that doesn't count.
        reduction: "mean", "sum" or "none".
        label_smoothing: the share of each target that is spread evenly over all classes.

    Example:
        >>> loss = nn.CrossEntropyLoss()(pangrad.zeros((2, 4)), pangrad.asarray([0, 3]))
        >>> round(float(loss), 4)
        1.3863
    """

    _function = staticmethod(losses.cross_entropy)
    _settings = ("weight", "ignore_index", "label_smoothing")

    def __init__(
        self, weight: Weight = None, *, ignore_index: int = -100, reduction: str = "mean", label_smoothing: float = 0.0
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.ignore_index, self.label_smoothing = ignore_index, label_smoothing


class NLLLoss(_WeightedLoss):
    """`CrossEntropyLoss` for log-probabilities, such as `LogSoftmax` gives."""

    _function = staticmethod(losses.nll_loss)
    _settings = ("weight", "ignore_index")

    def __init__(self, weight: Weight = None, *, ignore_index: int = -100, reduction: str = "mean") -> None:
        super().__init__(weight, reduction=reduction)
        self.ignore_index = ignore_index


class BCEWithLogitsLoss(_WeightedLoss):
    """The loss for yes-or-no targets, of raw scores of the same shape.

    Args:
        weight: a factor on each element's loss.
        reduction: "mean", "sum" or "none".
        pos_weight: a factor on the loss of the positive targets, for each class.

    Example:
        >>> loss = nn.BCEWithLogitsLoss()(pangrad.zeros(2), pangrad.asarray([0.0, 1.0]))
        >>> round(float(loss), 4)
        0.6931
    """

    _function = staticmethod(losses.binary_cross_entropy_with_logits)
    _settings = ("weight", "pos_weight")

    def __init__(self, weight: Weight = None, *, reduction: str = "mean", pos_weight: Weight = None) -> None:
        super().__init__(weight, reduction=reduction)
        self.register_buffer("pos_weight", pos_weight)


class MultiMarginLoss(_WeightedLoss):
    """The hinge loss of each wrong class against the labelled one, to the power `p`."""

    _function = staticmethod(losses.multi_margin_loss)
    _settings = ("p", "margin", "weight")

    def __init__(self, p: int = 1, margin: float = 1.0, weight: Weight = None, *, reduction: str = "mean") -> None:
        super().__init__(weight, reduction=reduction)
        self.p, self.margin = p, margin


class SmoothL1Loss(_Loss):
    """The absolute error, rounded to a parabola within `beta` of zero."""

    _function = staticmethod(losses.smooth_l1_loss)
    _settings = ("beta",)

    def __init__(self, *, reduction: str = "mean", beta: float = 1.0) -> None:
        super().__init__(reduction=reduction)
        self.beta = beta


class HuberLoss(_Loss):
    """Half the squared error up to `delta`, and a line of slope `delta` beyond."""

    _function = staticmethod(losses.huber_loss)
    _settings = ("delta",)

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction=reduction)
        self.delta = delta


class KLDivLoss(_Loss):
    """The divergence of log-probabilities from `target`. The reduction "batchmean" gives that of one sample."""

    _function = staticmethod(losses.kl_div)
    _settings = ("log_target",)

    def __init__(self, *, reduction: str = "mean", log_target: bool = False) -> None:
        super().__init__(reduction=reduction)
        self.log_target = log_target


class PoissonNLLLoss(_Loss):
    """The loss for counts, of their rates or with `log_input` the logarithms of those."""

    _function = staticmethod(losses.poisson_nll_loss)
    _settings = ("log_input", "full", "eps")

    def __init__(
        self, log_input: bool = True, full: bool = False, *, eps: float = 1e-8, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction=reduction)
        self.log_input, self.full, self.eps = log_input, full, eps


class HingeEmbeddingLoss(_Loss):
    """Distances where the target is 1, and their shortfall from `margin` where it is -1."""

    _function = staticmethod(losses.hinge_embedding_loss)
    _settings = ("margin",)

    def __init__(self, margin: float = 1.0, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.margin = margin


class GaussianNLLLoss(_Loss):
    """The loss for targets that are normal, of their predicted means and variances."""

    _function = staticmethod(losses.gaussian_nll_loss)
    _settings = ("full", "eps")

    def __init__(self, *, full: bool = False, eps: float = 1e-6, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.full, self.eps = full, eps

    def forward(self, input: TensorT, target: BaseTensor, var: BaseTensor | float) -> TensorT:  # type: ignore[override]
        return self._loss(input, target, var)


class _PairLoss(_Loss):
    _settings = ("margin",)

    def __init__(self, margin: float = 0.0, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.margin = margin

    def forward(self, input1: TensorT, input2: BaseTensor, target: BaseTensor) -> TensorT:  # type: ignore[override]
        return self._loss(input1, input2, target)


class MarginRankingLoss(_PairLoss):
    """The first input should lead by `margin` where the target is 1, and trail where it is -1."""

    _function = staticmethod(losses.margin_ranking_loss)


class CosineEmbeddingLoss(_PairLoss):
    """1 - cosine where the target is 1, and the cosine's excess over `margin` where it is -1."""

    _function = staticmethod(losses.cosine_embedding_loss)


class _TripletLoss(_Loss):
    def forward(self, anchor: TensorT, positive: BaseTensor, negative: BaseTensor) -> TensorT:  # type: ignore[override]
        return self._loss(anchor, positive, negative)


class TripletMarginLoss(_TripletLoss):
    """The negative should lie `margin` further from the anchor than the positive, by the p-norm."""

    _function = staticmethod(losses.triplet_margin_loss)
    _settings = ("margin", "p", "eps", "swap")

    def __init__(
        self, margin: float = 1.0, p: float = 2.0, eps: float = 1e-6, swap: bool = False, *, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction=reduction)
        self.margin, self.p, self.eps, self.swap = margin, p, eps, swap


class TripletMarginWithDistanceLoss(_TripletLoss):
    """`TripletMarginLoss` by any `distance_function`."""

    _function = staticmethod(losses.triplet_margin_with_distance_loss)
    _settings = ("distance_function", "margin", "swap")
    _default_distance = PairwiseDistance

    def __init__(
        self,
        *,
        distance_function: Callable[..., BaseTensor] | None = None,
        margin: float = 1.0,
        swap: bool = False,
        reduction: str = "mean",
    ) -> None:
        super().__init__(reduction=reduction)
        self.distance_function = distance_function or self._default_distance()
        self.margin, self.swap = margin, swap


class CTCLoss(_Loss):
    """The loss for unaligned labels, of log-probabilities (time, batch, classes). The class `blank` stands for none."""

    _function = staticmethod(losses.ctc_loss)
    _settings = ("blank", "zero_infinity")

    def __init__(self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False) -> None:
        super().__init__(reduction=reduction)
        self.blank, self.zero_infinity = blank, zero_infinity

    def forward(  # type: ignore[override]
        self, log_probs: TensorT, targets: BaseTensor, input_lengths: Lengths, target_lengths: Lengths
    ) -> TensorT:
        return self._loss(log_probs, targets, input_lengths, target_lengths)
