"""Convolution and pooling."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.paddle._registry import integers
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.nn.functional import windows, with_channels_last
from pangrad.ops import resampling
from pangrad.ops.windows import padding_pairs, per_axis

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d", "adaptive_max_pool2d",
    "adaptive_max_pool3d", "avg_pool1d", "avg_pool2d", "avg_pool3d", "conv1d", "conv1d_transpose", "conv2d",
    "conv2d_transpose", "conv3d", "conv3d_transpose", "max_pool1d", "max_pool2d", "max_pool3d", "max_unpool2d",
]  # fmt: skip

_CHANNELS_LAST: dict[Any, bool] = {
    None: False,
    **dict.fromkeys(["NC", "NCL", "NCW", "NCHW", "NCDHW"], False),
    **dict.fromkeys(["NLC", "NWC", "NHWC", "NDHWC"], True),
}


def channels_last(data_format: str | None) -> bool:
    if data_format not in _CHANNELS_LAST:
        raise ValueError(f"data_format must be NCHW, NHWC or the like, not {data_format!r}.")
    return _CHANNELS_LAST[data_format]


def laid_out(data_format: str | None, op: Callable[..., Any], x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Call an op of (batch, channels, *space) on `x`, which has this format."""
    return with_channels_last(op, x, *args, **kwargs) if channels_last(data_format) else op(x, *args, **kwargs)


def padding_of(padding: Any, rank: int, data_format: str | None) -> Any:
    """One size, one or two for each spatial axis, a pair for every axis, or a word, as the engine takes it."""
    if isinstance(padding, str):
        return padding.lower()
    if not isinstance(padding, list | tuple):
        return padding
    if len(padding) == rank + 2 and isinstance(padding[0], list | tuple):
        return padding[1:-1] if channels_last(data_format) else padding[2:]
    return list(zip(padding[::2], padding[1::2], strict=True)) if len(padding) == 2 * rank else padding


def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    data_format: str = "NCHW",
) -> Any:
    padding = padding_of(padding, weight._spec.rank - 2, data_format)
    dilation = 1 if padding == "same" else dilation  # Paddle drops it
    return laid_out(
        data_format, ops.conv, x, weight, bias, stride=stride, padding=padding, dilation=dilation, groups=groups
    )


def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    output_size: Any = None,
    data_format: str = "NCHW",
) -> Any:
    rank = weight.ndim - 2
    options = {
        "stride": stride,
        "padding": padding_of(padding, rank, data_format),
        "dilation": dilation,
        "groups": groups,
    }

    def transposed(x: Tensor) -> Any:
        if options["padding"] == "same":  # what a forward convolution of this input would add
            options["padding"] = padding_pairs(
                "same", x._spec.shape[2:], weight._spec.shape[2:], per_axis("stride", stride, rank)
            )
            options["dilation"] = 1
        result = ops.conv_transpose(x, weight, bias, output_padding=output_padding, **options)
        if output_size is None:
            return result
        extra = np.subtract(per_axis("output_size", integers(output_size), rank), result.shape[2:]).tolist()
        return ops.conv_transpose(x, weight, bias, output_padding=extra, **options) if any(extra) else result

    return laid_out(data_format, transposed, x)


def conv1d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
    output_size: Any = None,
    data_format: str = "NCL",
) -> Any:
    return conv2d_transpose(
        x, weight, bias, stride, padding, output_padding, dilation, groups, output_size, data_format
    )


def _with_narrow_places(pooled: Any) -> tuple[Any, Any]:
    return pooled[0], ops.astype(pooled[1], "int32")


def max_pool2d(
    x: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> Any:
    padding = padding_of(padding, x._spec.rank - 2, data_format)
    pooled = laid_out(
        data_format,
        ops.max_pool,
        x,
        kernel_size,
        stride=stride,
        padding=padding,
        ceil_mode=ceil_mode,
        return_indices=return_mask,
    )
    return _with_narrow_places(pooled) if return_mask else pooled


def _window_means(x: Tensor, kernel: Any, stride: Any, padding: Any, ceil_mode: bool, exclusive: bool) -> Any:
    """Where padding counts, no more of it counts after the input than there is before."""
    if not exclusive:
        space = x._spec.shape[2:]
        sizes = (per_axis("A window's size or stride", size, len(space)) for size in (kernel, stride or kernel))
        pairs = padding_pairs(padding, space, *sizes)
        if any(after > before for before, after in pairs):
            x = ops.pad(x, [(0, 0), (0, 0), *((before, min(before, after)) for before, after in pairs)])
            padding, exclusive = [(0, max(after - before, 0)) for before, after in pairs], True
    return ops.avg_pool(x, kernel, stride=stride, padding=padding, ceil_mode=ceil_mode, count_padding=not exclusive)


def avg_pool2d(
    x: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
) -> Any:
    padding = padding_of(padding, x._spec.rank - 2, data_format)
    means = laid_out(data_format, _window_means, x, kernel_size, stride, padding, ceil_mode, exclusive)
    if divisor_override is None:
        return means
    return means * (math.prod(per_axis("kernel_size", kernel_size, x.ndim - 2)) / divisor_override)


def avg_pool1d(
    x: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, exclusive: bool = True, ceil_mode: bool = False
) -> Any:
    return avg_pool2d(x, kernel_size, stride, padding, ceil_mode, exclusive)


def max_unpool2d(
    x: Tensor, indices: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, *, output_size: Any = None
) -> Any:
    return windows.max_unpool2d(x, indices.astype("int64"), kernel_size, stride, padding, output_size)


def _pooled_size(x: Tensor, size: Any) -> list[int]:
    sizes = size if isinstance(size, list | tuple) else [size] * (x.ndim - 2)
    return [old if new is None else int(new) for old, new in zip(x.shape[2:], sizes, strict=True)]


def adaptive_avg_pool2d(x: Tensor, output_size: Any, data_format: str = "NCHW") -> Any:
    return laid_out(data_format, lambda x: resampling.adaptive_avg_pool(x, _pooled_size(x, output_size)), x)


def adaptive_max_pool2d(x: Tensor, output_size: Any, return_mask: bool = False) -> Any:
    pooled = resampling.adaptive_max_pool(x, _pooled_size(x, output_size), return_indices=return_mask)
    return _with_narrow_places(pooled) if return_mask else pooled


# The operands tell the rank. Only the order of the arguments differs, and only in places.
conv1d = conv3d = conv2d
conv3d_transpose = conv1d_transpose
max_pool1d = max_pool3d = max_pool2d
avg_pool3d = avg_pool2d
adaptive_avg_pool1d = adaptive_avg_pool3d = adaptive_avg_pool2d
adaptive_max_pool1d = adaptive_max_pool3d = adaptive_max_pool2d
