"""Output layers that compute their own loss, for many classes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pangrad import ops
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import dtype as DType
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.container import ModuleList, Sequential
from pangrad.dialects.torch.nn.modules.linear import Linear
from pangrad.dialects.torch.nn.modules.loss import _WeightedLoss
from pangrad.dialects.torch.nn.modules.module import Module


class _ASMoutput(NamedTuple):
    output: Tensor
    loss: Tensor


class AdaptiveLogSoftmaxWithLoss(Module):
    """A softmax over classes that are sorted from common to rare, and cut into clusters at `cutoffs`.

    The head scores the first cluster's classes and each other cluster as a whole. Those have layers of their own,
    each `div_value` times narrower than the last, which run only for the samples whose target lies in them.
    """

    def __init__(
        self, in_features: int, n_classes: int, cutoffs: Sequence[int], div_value: float = 4.0,
        head_bias: bool = False, device: DeviceLike = None, dtype: DType | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        if not len(cutoffs) or any(low >= high for low, high in pairwise([0, *self.cutoffs])):
            raise ValueError(f"cutoffs must rise from 1 to at most {n_classes - 1}, not be {list(cutoffs)}.")
        self.in_features, self.n_classes, self.div_value, self.head_bias = in_features, n_classes, div_value, head_bias
        self.shortlist_size, self.n_clusters = cutoffs[0], len(cutoffs)
        self.head_size = self.shortlist_size + self.n_clusters
        self.head, self.tail = Linear(in_features, self.head_size, head_bias, device, dtype), ModuleList()
        for depth, (low, high) in enumerate(pairwise(self.cutoffs), 1):
            widths = pairwise((in_features, int(in_features // div_value**depth), high - low))
            self.tail.append(Sequential(*(Linear(*pair, False, device, dtype) for pair in widths)))

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        """The logarithm of each target's probability, and the mean of their negatives."""
        rows, targets = input_.reshape(target_.numel(), self.in_features), target_.flatten()
        if ((targets < 0) | (targets >= self.n_classes)).any():
            raise RuntimeError(f"Targets must lie from 0 to {self.n_classes - 1}.")
        in_head, within = targets, rows.new_zeros(len(rows))
        for cluster, (low, high) in enumerate(pairwise(self.cutoffs)):
            (members,) = ops.nonzero((targets >= low) & (targets < high))
            if len(members):
                scores = -F.cross_entropy(self.tail[cluster](rows[members]), targets[members] - low, reduction="none")
                within = within.index_copy(0, members, scores.to(within.dtype))
                in_head = in_head.index_fill(0, members, self.shortlist_size + cluster)
        output = within - F.cross_entropy(self.head(rows), in_head, reduction="none")
        return _ASMoutput(output.view_as(target_), -output.mean())

    def log_prob(self, input: Tensor) -> Tensor:
        """The logarithm of every class's probability."""
        common, *clusters = self.head(input).log_softmax(-1).split([self.shortlist_size, *[1] * self.n_clusters], -1)
        rare = (whole + layer(input).log_softmax(-1) for whole, layer in zip(clusters, self.tail, strict=True))
        return ops.concat([common, *rare], axis=-1)

    def predict(self, input: Tensor) -> Tensor:
        """The likeliest class."""
        return self.log_prob(input).argmax(-1)


class LinearCrossEntropyLoss(_WeightedLoss):
    """A `Linear` layer that scores `num_classes`, for each place of `out_features`, and then `CrossEntropyLoss`."""

    def __init__(
        self, in_features: int, num_classes: int, *, out_features: Sequence[int] = (), bias: bool = False,
        device: DeviceLike = None, dtype: DType | None = None, reduction: str = "mean", weight: Tensor | None = None,
        ignore_index: int | None = None, label_smoothing: float = 0.0, options: object = None,
    ) -> None:  # fmt: skip
        super().__init__(weight, reduction=reduction)
        self.num_classes, self.out_features, self.options = num_classes, tuple(out_features), options
        self.ignore_index, self.label_smoothing = ignore_index, label_smoothing
        self.linear = Linear(in_features, num_classes * math.prod(out_features), bias, device, dtype)

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        shape, bias = (self.num_classes, *self.out_features), self.linear.bias
        return F.linear_cross_entropy(
            input, self.linear.weight.unflatten(0, shape), target, weight=self.weight, reduction=self.reduction,
            linear_bias=None if bias is None else bias.reshape(shape), ignore_index=self.ignore_index,
            label_smoothing=self.label_smoothing,
        )  # fmt: skip


__all__ = [
    *publish("torch.nn.modules.adaptive", AdaptiveLogSoftmaxWithLoss, _ASMoutput),
    *publish("torch.nn.modules.loss", LinearCrossEntropyLoss),
]
