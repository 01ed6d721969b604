"""Dropout of elements and of whole channels."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.functional.activations import run
from pangrad.nn.functional.layouts import Function, for_each_rank
from pangrad.ops import expr

_SELU_FLOOR = -1.7580993408473766
_alpha_dropped = ops.elementwise(
    "alpha_dropout", lambda keep, x, gain, shift: expr.where(keep, x, _SELU_FLOOR) * gain + shift, conditions=1
)


def check_rate(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")
    return p


def _one_per_channel(x: BaseTensor, leading: int = 2) -> Shape:
    if ops.ndim(x) < 2:
        raise ShapeError(f"Dropping channels needs (batch, channels, ...), but got shape {ops.shape(x)}.")
    return (*ops.shape(x)[:leading], *[1] * (ops.ndim(x) - leading))


def dropout(input: TensorT, p: float = 0.5, training: bool = True, inplace: bool = False) -> TensorT:
    """Zero each element with probability `p`, and scale up the rest to keep the mean."""
    return run(ops.dropout, inplace, input, p) if check_rate(p) and training else input


def _channel_dropout(name: str, rank: int) -> Function:
    def channel_dropout(input: TensorT, p: float = 0.5, training: bool = True, inplace: bool = False) -> TensorT:
        """Zero each channel of each sample with probability `p`, and scale up the rest."""
        if not (check_rate(p) and training):
            return input
        unbatched = rank != 2 and ops.ndim(input) == rank + 1  # dropout2d is widely used on (batch, channels, length)
        return run(ops.dropout, inplace, input, p, shape=_one_per_channel(input, 1 if unbatched else 2))

    return channel_dropout


dropout1d, dropout2d, dropout3d = for_each_rank(_channel_dropout, "dropout{}d")


def _alpha_dropout(x: TensorT, p: float, shape: Shape | None = None) -> TensorT:
    gain = 0.0 if p == 1 else ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
    keep = ops.random.mask_for(x, 1 - p, shape=shape)
    return _alpha_dropped(ops.as_class(keep, x._result), x, gain, -gain * p * _SELU_FLOOR)


def alpha_dropout(input: TensorT, p: float = 0.5, training: bool = False, inplace: bool = False) -> TensorT:
    """Dropout that keeps a zero mean and unit variance, for use with SELU."""
    return run(_alpha_dropout, inplace, input, p) if check_rate(p) and training else input


def feature_alpha_dropout(input: TensorT, p: float = 0.5, training: bool = False, inplace: bool = False) -> TensorT:
    """`alpha_dropout` of whole channels."""
    return run(_alpha_dropout, inplace, input, p, _one_per_channel(input)) if check_rate(p) and training else input
