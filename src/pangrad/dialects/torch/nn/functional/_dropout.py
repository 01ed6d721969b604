"""Dropout of elements and of whole channels."""

from __future__ import annotations

from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native


@public
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In `training`, each element zeroed with probability `p`, and the rest scaled up to keep the mean."""
    return native.dropout(input, p, training, inplace)


@public
def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of (batch, channels, length)."""
    return native.dropout1d(input, p, training, inplace)


@public
def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of (batch, channels, height, width)."""
    return native.dropout2d(input, p, training, inplace)


@public
def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of (batch, channels, depth, height, width)."""
    return native.dropout3d(input, p, training, inplace)


@public
def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """Dropout that keeps a zero mean and unit variance, for use with `selu`."""
    return native.alpha_dropout(input, p, training, inplace)


@public
def feature_alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """`alpha_dropout` of whole channels."""
    return native.feature_alpha_dropout(input, p, training, inplace)
