"""Paddle's data formats and paddings, as the engine takes them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pangrad.core.trees import Tree
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.nn.functional import with_channels_last

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import Padding

_CHANNELS_LAST: dict[str | None, bool] = {
    None: False,
    **dict.fromkeys(["NC", "NCL", "NCW", "NCHW", "NCDHW"], False),
    **dict.fromkeys(["NLC", "NWC", "NHWC", "NDHWC"], True),
}


def channels_last(data_format: str | None) -> bool:
    if data_format not in _CHANNELS_LAST:
        raise ValueError(f"data_format must be NCHW, NHWC or the like, not {data_format!r}.")
    return _CHANNELS_LAST[data_format]


def laid_out(data_format: str | None, op: Callable[..., Tree], x: Tensor, *args: object, **kwargs: object) -> Tree:
    """Call an op of (batch, channels, *space) on `x`, which has this format."""
    return with_channels_last(op, x, *args, **kwargs) if channels_last(data_format) else op(x, *args, **kwargs)


def padding_of(padding: Padding, rank: int, data_format: str | None) -> Any:
    """One size, one or two for each spatial axis, a pair for every axis, or a word, as the engine takes it."""
    if isinstance(padding, str):
        return padding.lower()
    if not isinstance(padding, list | tuple):
        return padding
    if len(padding) == rank + 2 and isinstance(padding[0], list | tuple):
        return padding[1:-1] if channels_last(data_format) else padding[2:]
    return list(zip(padding[::2], padding[1::2], strict=True)) if len(padding) == 2 * rank else padding
