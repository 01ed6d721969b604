"""Pooling layers, for (batch, channels, *space) or the same without the batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.nn import pooling
from pangrad.nn.functional.windows import Target
from pangrad.ops.windows import Sizes, per_axis


class _Pool(pooling._Pool, Module):
    padding: Sizes  # and no word such as "same"


class _MaxPoolNd(_Pool):
    _shown = ("kernel_size", "stride", "padding", "dilation", "ceil_mode")

    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
        return_indices: bool = False, ceil_mode: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(kernel_size, stride, padding)
        self.dilation, self.return_indices, self.ceil_mode = dilation, return_indices, ceil_mode


class MaxPool1d(_MaxPoolNd):
    """`MaxPool2d`, over (batch, channels, length)."""

    def forward(self, input: Tensor) -> Any:
        return F.max_pool1d(
            input, self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode, self.return_indices
        )


class MaxPool2d(_MaxPoolNd):
    """Keeps the largest value of each window of (batch, channels, height, width).

    Args:
        kernel_size: a window's height and width. Like the next three, it is one number or one for each axis.
        stride: the step between windows; by default their size.
        padding: how far windows reach beyond each side.
        dilation: the step between a window's elements.
        return_indices: whether to return the values' places too, for `MaxUnpool2d`.
        ceil_mode: whether to keep a last window that doesn't fit.

    Example:
        >>> nn.MaxPool2d(2)(torch.zeros(8, 3, 28, 28)).shape
        torch.Size([8, 3, 14, 14])
    """

    def forward(self, input: Tensor) -> Any:
        return F.max_pool2d(
            input, self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode, self.return_indices
        )


class MaxPool3d(_MaxPoolNd):
    """`MaxPool2d`, over (batch, channels, depth, height, width)."""

    def forward(self, input: Tensor) -> Any:
        return F.max_pool3d(
            input, self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode, self.return_indices
        )


def _as_tuples(rank: int, kernel_size: Sizes, stride: Sizes | None, padding: Sizes) -> tuple[Sizes, Sizes, Sizes]:
    """For the few layers whose sizes the original holds and prints so."""
    kernel = per_axis("kernel_size", kernel_size, rank)
    return kernel, per_axis("stride", stride or kernel, rank), per_axis("padding", padding, rank, least=0)


class _MaxUnpoolNd(_Pool):
    _rank: ClassVar[int]

    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> None:
        super().__init__(*_as_tuples(self._rank, kernel_size, stride, padding))


class MaxUnpool1d(_MaxUnpoolNd):
    """Zeros, with each value back at the place that `MaxPool1d` returned for it."""

    _rank = 1

    def forward(self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return F.max_unpool1d(input, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool2d(_MaxUnpoolNd):
    """Zeros, with each value back at the place that `MaxPool2d` returned for it."""

    _rank = 2

    def forward(self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return F.max_unpool2d(input, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool3d(_MaxUnpoolNd):
    """Zeros, with each value back at the place that `MaxPool3d` returned for it."""

    _rank = 3

    def forward(self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return F.max_unpool3d(input, indices, self.kernel_size, self.stride, self.padding, output_size)


class _AvgPoolNd(_Pool):
    divisor_override: int | None = None  # older pickles don't say

    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
        count_include_pad: bool = True, divisor_override: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__(kernel_size, stride, padding)
        self.ceil_mode, self.count_include_pad, self.divisor_override = ceil_mode, count_include_pad, divisor_override


class AvgPool1d(_AvgPoolNd):
    """`AvgPool2d`, over (batch, channels, length)."""

    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(*_as_tuples(1, kernel_size, stride, padding), ceil_mode, count_include_pad)

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool1d(input, self.kernel_size, self.stride, self.padding, self.ceil_mode, self.count_include_pad)


class AvgPool2d(_AvgPoolNd):
    """Takes the mean of each window of (batch, channels, height, width). The windows are placed as `MaxPool2d`'s are.

    Args:
        count_include_pad: whether the zeros of the padding count in a mean.
        divisor_override: what to divide each window's sum by, in place of its count.

    Example:
        >>> nn.AvgPool2d(2)(torch.zeros(8, 3, 28, 28)).shape
        torch.Size([8, 3, 14, 14])
    """

    def forward(self, input: Tensor) -> Tensor:
        counting = (self.ceil_mode, self.count_include_pad, self.divisor_override)
        return F.avg_pool2d(input, self.kernel_size, self.stride, self.padding, *counting)


class AvgPool3d(_AvgPoolNd):
    """`AvgPool2d`, over (batch, channels, depth, height, width)."""

    def forward(self, input: Tensor) -> Tensor:
        counting = (self.ceil_mode, self.count_include_pad, self.divisor_override)
        return F.avg_pool3d(input, self.kernel_size, self.stride, self.padding, *counting)


class _LPPoolNd(Module):
    _shown = ("norm_type", "kernel_size", "stride", "ceil_mode")

    def __init__(
        self, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__()
        self.norm_type, self.kernel_size, self.stride, self.ceil_mode = norm_type, kernel_size, stride, ceil_mode


class LPPool1d(_LPPoolNd):
    """The root of each window's sum of powers, over (batch, channels, length)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.lp_pool1d(input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class LPPool2d(_LPPoolNd):
    """The root of each window's sum of powers, over (batch, channels, height, width)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.lp_pool2d(input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class LPPool3d(_LPPoolNd):
    """The root of each window's sum of powers, over (batch, channels, depth, height, width)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.lp_pool3d(input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class _AdaptiveAvgPoolNd(Module):
    _shown = ("output_size",)

    def __init__(self, output_size: Target) -> None:
        super().__init__()
        self.output_size = output_size


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd):
    """`AdaptiveAvgPool2d`, over (batch, channels, length)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool1d(input, self.output_size)


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd):
    """Takes the means of windows that are placed to give one size, whatever the input's.

    Args:
        output_size: the result's height and width. None keeps an axis as it is.

    Example:
        >>> nn.AdaptiveAvgPool2d(1)(torch.zeros(8, 64, 7, 9)).shape
        torch.Size([8, 64, 1, 1])
    """

    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(input, self.output_size)


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd):
    """`AdaptiveAvgPool2d`, over (batch, channels, depth, height, width)."""

    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool3d(input, self.output_size)


class _AdaptiveMaxPoolNd(Module):
    _shown = ("output_size",)

    def __init__(self, output_size: Target, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size, self.return_indices = output_size, return_indices


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd):
    """`AdaptiveMaxPool2d`, over (batch, channels, length)."""

    def forward(self, input: Tensor) -> Any:
        return F.adaptive_max_pool1d(input, self.output_size, self.return_indices)


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd):
    """Keeps the largest values of windows that are placed to give `output_size`, whatever the input's size."""

    def forward(self, input: Tensor) -> Any:
        return F.adaptive_max_pool2d(input, self.output_size, self.return_indices)


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd):
    """`AdaptiveMaxPool2d`, over (batch, channels, depth, height, width)."""

    def forward(self, input: Tensor) -> Any:
        return F.adaptive_max_pool3d(input, self.output_size, self.return_indices)


class _FractionalMaxPool(Module):
    def __init__(
        self, kernel_size: Sizes, output_size: Sizes | None = None, output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False, _random_samples: Tensor | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"{type(self).__name__} needs either output_size or output_ratio, and not both.")
        self.kernel_size, self.output_size, self.output_ratio = kernel_size, output_size, output_ratio
        self.return_indices = return_indices
        self.register_buffer("_random_samples", _random_samples)


class FractionalMaxPool2d(_FractionalMaxPool):
    """Max pooling with random steps, which shrinks images to `output_size` or by `output_ratio`."""

    def forward(self, input: Tensor) -> Any:
        sizes = (self.kernel_size, self.output_size, self.output_ratio)
        return F.fractional_max_pool2d(input, *sizes, self.return_indices, self._random_samples)


class FractionalMaxPool3d(_FractionalMaxPool):
    """`FractionalMaxPool2d`, over (batch, channels, depth, height, width)."""

    def forward(self, input: Tensor) -> Any:
        sizes = (self.kernel_size, self.output_size, self.output_ratio)
        return F.fractional_max_pool3d(input, *sizes, self.return_indices, self._random_samples)


__all__ = publish(
    "torch.nn.modules.pooling", _MaxPoolNd, MaxPool1d, MaxPool2d, MaxPool3d, _MaxUnpoolNd, MaxUnpool1d, MaxUnpool2d,
    MaxUnpool3d, _AvgPoolNd, AvgPool1d, AvgPool2d, AvgPool3d, _LPPoolNd, LPPool1d, LPPool2d, LPPool3d,
    _AdaptiveAvgPoolNd, AdaptiveAvgPool1d, AdaptiveAvgPool2d, AdaptiveAvgPool3d, _AdaptiveMaxPoolNd, AdaptiveMaxPool1d,
    AdaptiveMaxPool2d, AdaptiveMaxPool3d, FractionalMaxPool2d, FractionalMaxPool3d,
)  # fmt: skip
