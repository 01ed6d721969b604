"""Dropout."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.paddle._arguments import Ints, chosen, integers
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn.functional._layouts import channels_last
from pangrad.nn import functional as engine
from pangrad.nn.functional.dropouts import check_rate


@public
def dropout(
    x: Tensor,
    p: float = 0.5,
    axis: Ints | None = None,
    training: bool = True,
    inplace: bool | str = False,
    mode: str = "upscale_in_train",
) -> Tensor:
    """Zero each element with probability `p`. With `axis`, one draw serves each place along those axes.

    The rest is scaled up in training; or with the mode "downscale_in_infer", all is scaled down outside it.
    """
    if isinstance(inplace, str):  # Paddle 2 has the mode in this place
        mode, inplace = inplace, False
    check_rate(p)
    upscale = chosen("mode", mode, {"upscale_in_train": True, "downscale_in_infer": False})
    if inplace:
        return ops.inplace(_dropped, x, p, axis, training, upscale)
    return _dropped(x, p, axis, training, upscale)


def _dropped(x: Tensor, p: float, axis: Ints | None, training: bool, upscale: bool) -> Tensor:
    if not training:
        return ops.copy(x) if upscale else x * (1 - p)
    shape = None
    if axis is not None:
        varying = {index % x.ndim for index in integers(axis)}
        shape = tuple(size if index in varying else 1 for index, size in enumerate(x.shape))
    dropped = ops.dropout(x, p, shape=shape)
    return dropped if upscale else dropped * (1 - p)


@public
def dropout2d(x: Tensor, p: float = 0.5, training: bool = True, data_format: str = "NCHW") -> Tensor:
    """Zero whole channels of images, each with probability `p`."""
    return dropout(x, p, (0, -1 if channels_last(data_format) else 1), training)


@public
def dropout3d(x: Tensor, p: float = 0.5, training: bool = True, data_format: str = "NCDHW") -> Tensor:
    """Zero whole channels of volumes, each with probability `p`."""
    return dropout(x, p, (0, -1 if channels_last(data_format) else 1), training)


@public
def alpha_dropout(x: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """Dropout for `selu`, which keeps the mean and the variance."""
    return engine.alpha_dropout(x, p, training)


@public(NAMELESS)
def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero whole channels of sequences, each with probability `p`."""
    return dropout(input, p, range(input.ndim - 1), training, inplace)


@public
def feature_alpha_dropout(x: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`alpha_dropout` of whole channels."""
    return engine.feature_alpha_dropout(x, p, training)
