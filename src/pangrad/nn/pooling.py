"""Pooling layers, for (batch, channels, *space) or the same without the batch."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.functional import windows
from pangrad.nn.functional.layouts import Function
from pangrad.nn.module import Module
from pangrad.ops.windows import Padding, Sizes


class _Pool(Module):
    _pool: Function
    _shown: tuple[str, ...] = ("kernel_size", "stride", "padding")

    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Padding = 0) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, kernel_size if stride is None else stride, padding


class _MaxPool(_Pool):
    """The largest value of each window, and with `return_indices` its place. The stride defaults to the kernel."""

    _shown = ("kernel_size", "stride", "padding", "dilation", "ceil_mode")

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, padding)
        self.dilation, self.return_indices, self.ceil_mode = dilation, return_indices, ceil_mode

    def forward(self, input: TensorT) -> TensorT:
        return self._pool(
            input, self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode, self.return_indices
        )


class _AvgPool(_Pool):
    """The mean of each window. The stride defaults to the kernel."""

    divisor_override: int | None = None

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding)
        self.ceil_mode, self.count_include_pad, self.divisor_override = ceil_mode, count_include_pad, divisor_override

    def forward(self, input: TensorT) -> TensorT:
        counting = (self.ceil_mode, self.count_include_pad, self.divisor_override)
        return self._pool(input, self.kernel_size, self.stride, self.padding, *counting)


class _MaxUnpool(_Pool):
    """Zeros, with each value back at the place that max pooling returned for it."""

    def forward(self, input: TensorT, indices: BaseTensor, output_size: Sequence[int] | None = None) -> TensorT:
        return self._pool(input, indices, self.kernel_size, self.stride, self.padding, output_size)


class _LPPool(Module):
    """The root of each window's sum of powers."""

    _pool: Function
    _shown = ("norm_type", "kernel_size", "stride", "ceil_mode")

    def __init__(
        self, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__()
        self.norm_type, self.kernel_size, self.stride, self.ceil_mode = norm_type, kernel_size, stride, ceil_mode

    def forward(self, input: TensorT) -> TensorT:
        return self._pool(input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class _AdaptiveAvgPool(Module):
    """The means of windows that are placed to give `output_size`, whatever the input's size."""

    _pool: Function
    _shown = ("output_size",)

    def __init__(self, output_size: windows.Target) -> None:
        super().__init__()
        self.output_size = output_size

    def forward(self, input: TensorT) -> TensorT:
        return self._pool(input, self.output_size)


class _AdaptiveMaxPool(Module):
    """The largest values of windows that are placed to give `output_size`, whatever the input's size."""

    _pool: Function
    _shown = ("output_size",)

    def __init__(self, output_size: windows.Target, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size, self.return_indices = output_size, return_indices

    def forward(self, input: TensorT) -> TensorT:
        return self._pool(input, self.output_size, self.return_indices)


class MaxPool1d(_MaxPool):
    """`MaxPool2d`, over (batch, channels, length)."""

    _pool = staticmethod(windows.max_pool1d)


class MaxPool2d(_MaxPool):
    """Keeps the largest value of each window of (batch, channels, height, width).

    Args:
        kernel_size: a window's height and width. Like the next three, it is one number or one for each axis.
        stride: the step between windows; by default their size.
        padding: how far windows reach beyond each side.
        dilation: the step between a window's elements.
        return_indices: whether to return the values' places too, for `MaxUnpool2d`.
        ceil_mode: whether to keep a last window that doesn't fit.

    Example:
        >>> nn.MaxPool2d(2)(pangrad.zeros((8, 3, 28, 28))).shape
        (8, 3, 14, 14)
    """

    _pool = staticmethod(windows.max_pool2d)


class MaxPool3d(_MaxPool):
    """`MaxPool2d`, over (batch, channels, depth, height, width)."""

    _pool = staticmethod(windows.max_pool3d)


class AvgPool1d(_AvgPool):
    """`AvgPool2d`, over (batch, channels, length)."""

    _pool = staticmethod(windows.avg_pool1d)


class AvgPool2d(_AvgPool):
    """Takes the mean of each window of (batch, channels, height, width). The windows are placed as `MaxPool2d`'s are.

    Args:
        count_include_pad: whether the zeros of the padding count in a mean.
        divisor_override: what to divide each window's sum by, in place of its count.

    Example:
        >>> nn.AvgPool2d(2)(pangrad.zeros((8, 3, 28, 28))).shape
        (8, 3, 14, 14)
    """

    _pool = staticmethod(windows.avg_pool2d)


class AvgPool3d(_AvgPool):
    """`AvgPool2d`, over (batch, channels, depth, height, width)."""

    _pool = staticmethod(windows.avg_pool3d)


class MaxUnpool1d(_MaxUnpool):
    """Zeros, with each value back at the place that `MaxPool1d` returned for it."""

    _pool = staticmethod(windows.max_unpool1d)


class MaxUnpool2d(_MaxUnpool):
    """Zeros, with each value back at the place that `MaxPool2d` returned for it."""

    _pool = staticmethod(windows.max_unpool2d)


class MaxUnpool3d(_MaxUnpool):
    """Zeros, with each value back at the place that `MaxPool3d` returned for it."""

    _pool = staticmethod(windows.max_unpool3d)


class LPPool1d(_LPPool):
    """The root of each window's sum of powers, over (batch, channels, length)."""

    _pool = staticmethod(windows.lp_pool1d)


class LPPool2d(_LPPool):
    """The root of each window's sum of powers, over (batch, channels, height, width)."""

    _pool = staticmethod(windows.lp_pool2d)


class LPPool3d(_LPPool):
    """The root of each window's sum of powers, over (batch, channels, depth, height, width)."""

    _pool = staticmethod(windows.lp_pool3d)


class AdaptiveAvgPool1d(_AdaptiveAvgPool):
    """`AdaptiveAvgPool2d`, over (batch, channels, length)."""

    _pool = staticmethod(windows.adaptive_avg_pool1d)


class AdaptiveAvgPool2d(_AdaptiveAvgPool):
    """Takes the means of windows that are placed to give one size, whatever the input's.

    Args:
        output_size: the result's height and width. None keeps an axis as it is.

    Example:
        >>> nn.AdaptiveAvgPool2d(1)(pangrad.zeros((8, 64, 7, 9))).shape
        (8, 64, 1, 1)
    """

    _pool = staticmethod(windows.adaptive_avg_pool2d)


class AdaptiveAvgPool3d(_AdaptiveAvgPool):
    """`AdaptiveAvgPool2d`, over (batch, channels, depth, height, width)."""

    _pool = staticmethod(windows.adaptive_avg_pool3d)


class AdaptiveMaxPool1d(_AdaptiveMaxPool):
    """`AdaptiveMaxPool2d`, over (batch, channels, length)."""

    _pool = staticmethod(windows.adaptive_max_pool1d)


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    """Keeps the largest values of windows that are placed to give `output_size`, whatever the input's size."""

    _pool = staticmethod(windows.adaptive_max_pool2d)


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    """`AdaptiveMaxPool2d`, over (batch, channels, depth, height, width)."""

    _pool = staticmethod(windows.adaptive_max_pool3d)
