"""Dropout layers. They act only in training."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.nn.functional.dropouts import check_rate


class _DropoutNd(Module):
    _shown = ("p", "inplace")

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        self.p, self.inplace = check_rate(p), inplace


class Dropout(_DropoutNd):
    """In training, zeroes random elements and scales up the rest to keep the mean. After `eval()` it does nothing.

    Args:
        p: the probability that an element is zeroed.
        inplace: whether to write the result into the input.

    Example:
        >>> nn.Dropout(0.2).eval()(torch.ones(3))
        tensor([1., 1., 1.])
    """

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout(input, self.p, self.training, self.inplace)


class Dropout1d(_DropoutNd):
    """Drops whole channels of (batch, channels, length)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout1d(input, self.p, self.training, self.inplace)


class Dropout2d(_DropoutNd):
    """Drops whole channels of (batch, channels, height, width)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout2d(input, self.p, self.training, self.inplace)


class Dropout3d(_DropoutNd):
    """Drops whole channels of (batch, channels, depth, height, width)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout3d(input, self.p, self.training, self.inplace)


class AlphaDropout(_DropoutNd):
    """Dropout that keeps a zero mean and unit variance, for use with `SELU`. It never works in place."""

    def forward(self, input: Tensor) -> Tensor:
        return F.alpha_dropout(input, self.p, self.training)


class FeatureAlphaDropout(_DropoutNd):
    """`AlphaDropout` of whole channels."""

    def forward(self, input: Tensor) -> Tensor:
        return F.feature_alpha_dropout(input, self.p, self.training)


__all__ = publish(
    "torch.nn.modules.dropout", _DropoutNd, Dropout, Dropout1d, Dropout2d, Dropout3d, AlphaDropout, FeatureAlphaDropout,
)  # fmt: skip
