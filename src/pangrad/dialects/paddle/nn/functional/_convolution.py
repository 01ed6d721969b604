"""Convolution. The operands tell the rank."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.paddle._arguments import Ints, Padding, Window, integers
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn.functional._layouts import laid_out, padding_of
from pangrad.ops.windows import padding_pairs, per_axis


def _convolved(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Window,
    padding: Padding,
    dilation: Window,
    groups: int,
    data_format: str,
) -> Tensor:
    sides = padding_of(padding, weight.ndim - 2, data_format)
    dilation = 1 if sides == "same" else dilation  # Paddle drops it
    return laid_out(
        data_format, ops.conv, x, weight, bias, stride=stride, padding=sides, dilation=dilation, groups=groups
    )


def _transposed(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Window,
    padding: Padding,
    output_padding: Window,
    dilation: Window,
    groups: int,
    output_size: Ints | None,
    data_format: str,
) -> Tensor:
    rank = weight.ndim - 2
    options: dict[str, Any] = {
        "stride": stride,
        "padding": padding_of(padding, rank, data_format),
        "dilation": dilation,
        "groups": groups,
    }

    def transposed(x: Tensor) -> Tensor:
        if options["padding"] == "same":  # what a forward convolution of this input would add
            options["padding"] = padding_pairs(
                "same", ops.shape(x)[2:], ops.shape(weight)[2:], per_axis("stride", stride, rank)
            )
            options["dilation"] = 1
        result = ops.conv_transpose(x, weight, bias, output_padding=output_padding, **options)
        if output_size is None:
            return result
        extra = np.subtract(per_axis("output_size", integers(output_size), rank), result.shape[2:]).tolist()
        return ops.conv_transpose(x, weight, bias, output_padding=extra, **options) if any(extra) else result

    return laid_out(data_format, transposed, x)


@public
def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Window = 1,
    padding: Padding = 0,
    dilation: Window = 1,
    groups: int = 1,
    data_format: str = "NCL",
) -> Tensor:
    """Slide the filters `weight`, (out, in / groups, *window), over a batch of sequences."""
    return _convolved(x, weight, bias, stride, padding, dilation, groups, data_format)


@public
def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Window = 1,
    padding: Padding = 0,
    dilation: Window = 1,
    groups: int = 1,
    data_format: str = "NCHW",
) -> Tensor:
    """Slide the filters `weight`, (out, in / groups, *window), over a batch of images."""
    return _convolved(x, weight, bias, stride, padding, dilation, groups, data_format)


@public
def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Window = 1,
    padding: Padding = 0,
    dilation: Window = 1,
    groups: int = 1,
    data_format: str = "NCDHW",
) -> Tensor:
    """Slide the filters `weight`, (out, in / groups, *window), over a batch of volumes."""
    return _convolved(x, weight, bias, stride, padding, dilation, groups, data_format)


@public
def conv1d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Window = 1,
    padding: Padding = 0,
    output_padding: Window = 0,
    groups: int = 1,
    dilation: Window = 1,
    output_size: Window | None = None,
    data_format: str = "NCL",
) -> Tensor:
    """The transpose of `conv1d`, which enlarges its input. `weight` is (in, out / groups, *window)."""
    return _transposed(x, weight, bias, stride, padding, output_padding, dilation, groups, output_size, data_format)


@public
def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Window = 1,
    padding: Padding = 0,
    output_padding: Window = 0,
    dilation: Window = 1,
    groups: int = 1,
    output_size: Window | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    """The transpose of `conv2d`, which enlarges its input. `weight` is (in, out / groups, *window)."""
    return _transposed(x, weight, bias, stride, padding, output_padding, dilation, groups, output_size, data_format)


@public
def conv3d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Window = 1,
    padding: Padding = 0,
    output_padding: Window = 0,
    groups: int = 1,
    dilation: Window = 1,
    output_size: Window | None = None,
    data_format: str = "NCDHW",
) -> Tensor:
    """The transpose of `conv3d`, which enlarges its input. `weight` is (in, out / groups, *window)."""
    return _transposed(x, weight, bias, stride, padding, output_padding, dilation, groups, output_size, data_format)
