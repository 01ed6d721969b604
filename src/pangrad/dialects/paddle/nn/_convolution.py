"""Convolution layers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

from pangrad.dialects.paddle._arguments import Padding, Window
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.nn.initializer import Normal
from pangrad.ops.signatures import DTypeLike
from pangrad.ops.windows import per_axis


class _Windowed(Layer):
    _rank: ClassVar[int]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Window,
        stride: Window,
        padding: Padding,
        dilation: Window,
        groups: int,
        data_format: str | None,
    ) -> None:
        super().__init__()
        if in_channels % groups or out_channels % groups:
            raise ValueError(f"groups must divide the channels, {in_channels} and {out_channels}, but is {groups}.")
        self._in_channels, self._out_channels, self._groups, self._padding = in_channels, out_channels, groups, padding
        self._kernel_size = per_axis("kernel_size", kernel_size, self._rank)
        self._stride = per_axis("stride", stride, self._rank)
        self._dilation = per_axis("dilation", dilation, self._rank)
        self._data_format = data_format or ("NCL", "NCHW", "NCDHW")[self._rank - 1]

    def extra_repr(self) -> str:
        ones = [1] * self._rank
        optional = {
            "stride": (list(self._stride), ones),
            "padding": (self._padding, 0),
            "dilation": (list(self._dilation), ones),
            "groups": (self._groups, 1),
        }
        unusual = "".join(f", {key}={value}" for key, (value, usual) in optional.items() if value != usual)
        sizes = f"{self._in_channels}, {self._out_channels}, kernel_size={list(self._kernel_size)}"
        return f"{sizes}{unusual}, data_format={self._data_format}"


class _Conv(_Windowed):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Window,
        stride: Window = 1,
        padding: Padding = 0,
        dilation: Window = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str | None = None,
        *,
        bias: bool = True,
        device: PlaceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, padding, dilation, groups, data_format)
        self._padding_mode, self._param_attr, self._bias_attr = padding_mode, weight_attr, bias_attr
        he = Normal(0.0, math.sqrt(2 / (in_channels * math.prod(self._kernel_size))))
        shape = [out_channels, in_channels // groups, *self._kernel_size]
        self.weight = self.create_parameter(shape, weight_attr, dtype, default_initializer=he, device=device)
        self.bias = self.create_parameter([out_channels], bias and bias_attr, dtype, is_bias=True, device=device)

    def _operands(self, x: Tensor) -> tuple[Any, ...]:
        """The arguments of the function. It pads with zeros alone, so any other padding is added first."""
        padding: Any = self._padding
        if self._padding_mode != "zeros":
            sides = [side for size in per_axis("padding", padding, self._rank, least=0)[::-1] for side in (size, size)]
            x, padding = F.pad(x, sides, self._padding_mode, data_format=self._data_format), 0
        return x, self.weight, self.bias, self._stride, padding, self._dilation, self._groups, self._data_format


class Conv1D(_Conv):
    """Learned filters that slide over sequences of (batch, channels, length). The arguments are `Conv2D`'s."""

    _rank = 1

    def forward(self, x: Tensor) -> Tensor:
        return F.conv1d(*self._operands(x))


class Conv2D(_Conv):
    """Learned filters that slide over images of (batch, channels, height, width).

    `kernel_size`, `stride` and `dilation` are a number or a pair. `padding` may also be four numbers, "SAME" or
    "VALID". With `groups`, each filter sees only that share of the channels. `bias_attr=False` leaves the bias out.

        Conv2D(3, 16, 3, padding=1)(images)  # (batch, 3, 32, 32) -> (batch, 16, 32, 32)
    """

    _rank = 2

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(*self._operands(x))


class Conv3D(_Conv):
    """Learned filters that slide over volumes. The arguments are `Conv2D`'s."""

    _rank = 3

    def forward(self, x: Tensor) -> Tensor:
        return F.conv3d(*self._operands(x))


class _ConvTranspose(_Windowed):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Window,
        stride: Window = 1,
        padding: Padding = 0,
        output_padding: Window = 0,
        dilation: Window = 1,
        groups: int = 1,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, padding, dilation, groups, data_format)
        self.output_padding = output_padding
        self.weight = self.create_parameter([in_channels, out_channels // groups, *self._kernel_size], weight_attr)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def _spread(self, function: Callable[..., Tensor], x: Tensor, output_size: Window | None) -> Tensor:
        window = (self._stride, self._padding, self.output_padding if output_size is None else 0)
        return function(
            x,
            self.weight,
            self.bias,
            *window,
            dilation=self._dilation,
            groups=self._groups,
            output_size=output_size,
            data_format=self._data_format,
        )


class Conv1DTranspose(_ConvTranspose):
    """The transpose of `Conv1D`, which lengthens sequences by `stride`."""

    _rank = 1

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Window,
        stride: Window = 1,
        padding: Padding = 0,
        output_padding: Window = 0,
        groups: int = 1,
        dilation: Window = 1,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str = "NCL",
    ) -> None:
        window = (kernel_size, stride, padding, output_padding, dilation)
        super().__init__(in_channels, out_channels, *window, groups, weight_attr, bias_attr, data_format)

    def forward(self, x: Tensor, output_size: Window | None = None) -> Tensor:
        return self._spread(F.conv1d_transpose, x, output_size)


class Conv2DTranspose(_ConvTranspose):
    """The transpose of `Conv2D`, which enlarges images by `stride`.

    Conv2DTranspose(16, 3, 4, stride=2, padding=1)(x)  # (batch, 16, 8, 8) -> (batch, 3, 16, 16)
    """

    _rank = 2

    def forward(self, x: Tensor, output_size: Window | None = None) -> Tensor:
        return self._spread(F.conv2d_transpose, x, output_size)


class Conv3DTranspose(_ConvTranspose):
    """The transpose of `Conv3D`, which enlarges volumes by `stride`."""

    _rank = 3

    def forward(self, x: Tensor, output_size: Window | None = None) -> Tensor:
        return self._spread(F.conv3d_transpose, x, output_size)
