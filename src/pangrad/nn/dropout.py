"""Dropout layers. They act only in training."""

from __future__ import annotations

from pangrad.core.tensor import TensorT
from pangrad.nn.functional import dropouts
from pangrad.nn.functional.layouts import Function
from pangrad.nn.module import Module


class _Dropout(Module):
    _drop: Function
    _shown = ("p", "inplace")

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        self.p, self.inplace = dropouts.check_rate(p), inplace

    def forward(self, input: TensorT) -> TensorT:
        return self._drop(input, self.p, self.training, self.inplace)


class Dropout(_Dropout):
    """In training, zeroes random elements and scales up the rest to keep the mean. After `eval()` it does nothing.

    Args:
        p: the probability that an element is zeroed.
        inplace: whether to write the result into the input.

    Example:
        >>> nn.Dropout(0.2).eval()(pangrad.ones(3))
        tensor([1., 1., 1.])
    """

    _drop = staticmethod(dropouts.dropout)


class Dropout1d(_Dropout):
    """Drop whole channels of (batch, channels, length)."""

    _drop = staticmethod(dropouts.dropout1d)


class Dropout2d(_Dropout):
    """Drop whole channels of (batch, channels, height, width)."""

    _drop = staticmethod(dropouts.dropout2d)


class Dropout3d(_Dropout):
    """Drop whole channels of (batch, channels, depth, height, width)."""

    _drop = staticmethod(dropouts.dropout3d)


class AlphaDropout(_Dropout):
    """Dropout that keeps a zero mean and unit variance, for use with SELU."""

    _drop = staticmethod(dropouts.alpha_dropout)


class FeatureAlphaDropout(_Dropout):
    """`AlphaDropout` of whole channels."""

    _drop = staticmethod(dropouts.feature_alpha_dropout)
