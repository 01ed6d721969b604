"""Convolutions, of (batch, channels, *space) or the same without the batch. `nn.Conv2d` describes the options."""

from __future__ import annotations

from pangrad.dialects.torch._layouts import in_order, row_major, usual
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native
from pangrad.ops.layouts import channels_last, is_channels_last
from pangrad.ops.windows import Padding, Sizes


def _arranged(rank: int, x: Tensor, weight: Tensor) -> Tensor:
    """The input in the layout that the original gives the result. A weight with its channels last makes it so too."""
    spec = x._spec
    if not weight._spec.contiguous and is_channels_last(weight._spec) and spec.rank == rank + 2:
        return in_order(x, channels_last(rank + 2))
    if spec.private or (rank == 1 and spec.contiguous):
        return x
    return usual(x) if spec.rank == rank + 2 else row_major(x)


@public
def conv1d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0,
    dilation: Sizes = 1, groups: int = 1,
) -> Tensor:  # fmt: skip
    """Filters (out, in / groups, length), slid along signals."""
    return native.conv1d(_arranged(1, input, weight), weight, bias, stride, padding, dilation, groups)


@public
def conv2d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0,
    dilation: Sizes = 1, groups: int = 1,
) -> Tensor:  # fmt: skip
    """Filters (out, in / groups, height, width), slid over images."""
    return native.conv2d(_arranged(2, input, weight), weight, bias, stride, padding, dilation, groups)


@public
def conv3d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0,
    dilation: Sizes = 1, groups: int = 1,
) -> Tensor:  # fmt: skip
    """Filters (out, in / groups, depth, height, width), slid through volumes."""
    return native.conv3d(_arranged(3, input, weight), weight, bias, stride, padding, dilation, groups)


@public
def conv_transpose1d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0,
    output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
) -> Tensor:  # fmt: skip
    """The adjoint of `conv1d`, with filters (in, out / groups, length)."""
    x = _arranged(1, input, weight)
    return native.conv_transpose1d(x, weight, bias, stride, padding, output_padding, groups, dilation)


@public
def conv_transpose2d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0,
    output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
) -> Tensor:  # fmt: skip
    """The adjoint of `conv2d`, with filters (in, out / groups, height, width)."""
    x = _arranged(2, input, weight)
    return native.conv_transpose2d(x, weight, bias, stride, padding, output_padding, groups, dilation)


@public
def conv_transpose3d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0,
    output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
) -> Tensor:  # fmt: skip
    """The adjoint of `conv3d`, with filters (in, out / groups, depth, height, width)."""
    x = _arranged(3, input, weight)
    return native.conv_transpose3d(x, weight, bias, stride, padding, output_padding, groups, dilation)
