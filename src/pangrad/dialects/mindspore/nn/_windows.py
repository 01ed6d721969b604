"""Convolution and pooling layers, with their `pad_mode`."""

from __future__ import annotations

import math
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import Sizes, choice, per_axis, refuse
from pangrad.dialects.mindspore._initializers import Init, within_fan_in
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._layers import new_parameter
from pangrad.dialects.mindspore.ops._neural import window_padding
from pangrad.nn.functional import with_channels_last


class _Windowed(Cell):
    _rank = 2

    def __init__(
        self, kernel_size: Sizes, stride: Sizes, pad_mode: str, padding: Sizes, data_format: str | None
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride = per_axis(kernel_size, self._rank), per_axis(stride, self._rank)
        self.pad_mode, self.padding = pad_mode, padding
        self.format = choice(self.cls_name, "data_format", data_format or "NCHW", ("NCHW", "NHWC", "NCDHW"))
        self._padding = window_padding(self.cls_name, pad_mode, padding, self._rank)

    def _slide(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def construct(self, x: Tensor) -> Tensor:
        if x._spec.rank != self._rank + 2:
            raise ShapeError(f"{self.cls_name} takes a batch with {self._rank + 2} axes, but got shape {x.shape}.")
        return with_channels_last(self._slide, x) if self.format == "NHWC" else self._slide(x)


class _Convolution(_Windowed):
    _transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        pad_mode: str = "same",
        padding: Sizes = 0,
        dilation: Sizes = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        data_format: str | None = None,
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, data_format)
        if in_channels % group or out_channels % group:
            raise ValueError(
                f"{self.cls_name}'s group, {group}, must divide {in_channels} and {out_channels} channels."
            )
        self.in_channels, self.out_channels, self.group, self.has_bias = in_channels, out_channels, group, has_bias
        self.dilation, self.weight_init, self.bias_init = per_axis(dilation, self._rank), weight_init, bias_init
        first, second = (in_channels, out_channels) if self._transposed else (out_channels, in_channels)
        # MindSpore keeps a 1-D kernel as a 2-D one of height 1, and so do its checkpoints.
        row = (second // group, *(1,) * (self._rank == 1), *self.kernel_size)
        default = within_fan_in(math.prod(row))
        shape = (first, *row[1:], row[0]) if self.format == "NHWC" else (first, *row)
        self.weight = new_parameter(weight_init, shape, dtype, default=default)
        self.bias = new_parameter(bias_init, out_channels, dtype, default=default) if has_bias else None
        self._options: dict[str, Any] = {
            "stride": self.stride,
            "padding": self._padding,
            "dilation": self.dilation,
            "groups": group,
        }

    def _slide(self, x: Tensor) -> Tensor:
        weight = ops.squeeze(self.weight, 2) if self._rank == 1 else self.weight
        if self.format == "NHWC":
            weight = ops.moveaxis(weight, -1, 1)
        if not self._transposed:
            return ops.conv(x, weight, self.bias, **self._options)
        windows = zip(self.kernel_size, self.stride, self.dilation, strict=True)
        gaps = [max(stride - (size - 1) * dilation - 1, 0) for size, stride, dilation in windows]
        beyond = gaps if self.pad_mode.lower() == "valid" else 0  # each input gives at least a whole stride
        options: dict[str, Any] = self._options | {"output_padding": beyond}
        return ops.conv_transpose(x, weight, self.bias, **options)

    _shown = (
        "kernel_size",
        "stride",
        "pad_mode",
        "padding",
        "dilation",
        "group",
        "has_bias",
        "weight_init",
        "bias_init",
        "format",
    )

    def extend_repr(self) -> str:
        return f"input_channels={self.in_channels}, output_channels={self.out_channels}, {super().extend_repr()}"


class Conv1d(_Convolution):
    """`Conv2d` for (batch, channels, length)."""

    _rank = 1

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        pad_mode: str = "same",
        padding: Sizes = 0,
        dilation: Sizes = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: DTypeLike = float32,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(in_channels, out_channels, *window, group, has_bias, weight_init, bias_init, dtype=dtype)


class Conv2d(_Convolution):
    """Slides learned filters over (batch, channels, height, width).

    Args:
        in_channels, out_channels: the channels before and after.
        kernel_size, stride, dilation: one number, or one for each axis.
        pad_mode: "same" keeps the size but for the stride, "valid" pads nothing, and "pad" uses `padding`.
        padding: one width, or (top, bottom, left, right).
        group: the channels are split into so many groups, which don't mix.
        has_bias: off by default.

    Example:
        nn.Conv2d(1, 6, 5, pad_mode="valid")(ops.ones((8, 1, 32, 32)))  # shape (8, 6, 28, 28)
    """


class Conv3d(_Convolution):
    """`Conv2d` for (batch, channels, depth, height, width)."""

    _rank = 3


class Conv1dTranspose(Conv1d):
    """`Conv2dTranspose` for (batch, channels, length)."""

    _transposed = True


class Conv2dTranspose(_Convolution):
    """The transpose of `Conv2d`, which makes images larger by the stride."""

    _transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        pad_mode: str = "same",
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: DTypeLike = float32,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(in_channels, out_channels, *window, group, has_bias, weight_init, bias_init, dtype=dtype)
        self.output_padding = output_padding

    def _slide(self, x: Tensor) -> Tensor:
        """`output_padding` adds zeros, unlike PyTorch's."""
        widths, result = per_axis(self.output_padding, 2), super()._slide(x)
        return ops.pad(result, [(0, width) for width in (0, 0, *widths)]) if any(widths) else result


class Conv3dTranspose(_Convolution):
    """`Conv2dTranspose` for (batch, channels, depth, height, width)."""

    _rank, _transposed = 3, True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        pad_mode: str = "same",
        padding: Sizes = 0,
        dilation: Sizes = 1,
        group: int = 1,
        output_padding: Sizes = 0,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        data_format: str = "NCDHW",
        dtype: DTypeLike = float32,
    ) -> None:
        refuse("Conv3dTranspose", output_padding=any(per_axis(output_padding, 3)))
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(
            in_channels, out_channels, *window, group, has_bias, weight_init, bias_init, data_format, dtype
        )


class _MaxPool(_Windowed):
    _shown = ("kernel_size", "stride", "pad_mode")

    def __init__(
        self,
        kernel_size: Sizes = 1,
        stride: Sizes = 1,
        pad_mode: str = "valid",
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, data_format)
        self._options: dict[str, Any] = {"dilation": dilation, "ceil_mode": ceil_mode, "return_indices": return_indices}

    def _slide(self, x: Tensor) -> Tensor:
        return ops.max_pool(x, self.kernel_size, stride=self.stride, padding=self._padding, **self._options)


class _AvgPool(_Windowed):
    _shown = ("kernel_size", "stride", "pad_mode")

    def __init__(
        self,
        kernel_size: Sizes = 1,
        stride: Sizes = 1,
        pad_mode: str = "valid",
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, data_format)
        counted = count_include_pad and (self._padding != "same" or self._rank == 3)
        self._options: dict[str, Any] = {"ceil_mode": ceil_mode, "count_padding": counted, "divisor": divisor_override}

    def _slide(self, x: Tensor) -> Tensor:
        return ops.avg_pool(x, self.kernel_size, stride=self.stride, padding=self._padding, **self._options)


class MaxPool1d(_MaxPool):
    """`MaxPool2d` for (batch, channels, length)."""

    _rank = 1


class MaxPool2d(_MaxPool):
    """The largest value of each window of (batch, channels, height, width).

    The stride is 1 by default, not the window's size. `pad_mode` and `padding` are as in `Conv2d`.

        nn.MaxPool2d(2, 2)(ops.ones((8, 6, 28, 28)))  # shape (8, 6, 14, 14)
    """


class MaxPool3d(_MaxPool):
    """`MaxPool2d` for (batch, channels, depth, height, width)."""

    _rank = 3


class AvgPool1d(_AvgPool):
    """`AvgPool2d` for (batch, channels, length)."""

    _rank = 1


class AvgPool2d(_AvgPool):
    """The mean of each window of (batch, channels, height, width). The stride is 1 by default."""


class AvgPool3d(_AvgPool):
    """`AvgPool2d` for (batch, channels, depth, height, width)."""

    _rank = 3
