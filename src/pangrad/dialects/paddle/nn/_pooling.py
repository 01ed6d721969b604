"""Pooling layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from pangrad.dialects.paddle._arguments import Padding, Window
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn.functional._pooling import Maxima, PooledSize


class MaxPool1D(Layer):
    """Keeps the largest value in each window of a sequence."""

    _shown = ("kernel_size", "stride", "padding")

    def __init__(
        self,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.return_mask, self.ceil_mode, self.name = return_mask, ceil_mode, name

    def forward(self, input: Tensor) -> Maxima:
        return F.max_pool1d(input, self.kernel_size, self.stride, self.padding, self.return_mask, self.ceil_mode)


class _MaxPool(Layer):
    _usual_format: ClassVar[str]
    _shown = ("kernel_size", "stride", "padding")

    def __init__(
        self,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.return_mask, self.ceil_mode, self.data_format = return_mask, ceil_mode, data_format or self._usual_format
        self.name = name

    def _settings(self) -> tuple[Any, ...]:
        window = self.kernel_size, self.stride, self.padding
        return *window, self.return_mask, self.ceil_mode, self.data_format


class MaxPool2D(_MaxPool):
    """Keeps the largest value in each window of an image.

    The window moves by `stride`, which by default is `kernel_size`. `ceil_mode` keeps a last window that is cut short,
    and `return_mask` gives the places of the maxima too.

        MaxPool2D(2)(images)  # (batch, channels, 28, 28) -> (batch, channels, 14, 14)
    """

    _usual_format = "NCHW"

    def forward(self, x: Tensor) -> Maxima:
        return F.max_pool2d(x, *self._settings())


class MaxPool3D(_MaxPool):
    """Keeps the largest value in each window of a volume."""

    _usual_format = "NCDHW"

    def forward(self, x: Tensor) -> Maxima:
        return F.max_pool3d(x, *self._settings())


class _MaxUnPool(Layer):
    _usual_format: ClassVar[str]
    _unpool: ClassVar[Callable[..., Tensor]]
    data_format = "NCHW"  # older pickles lack it

    def __init__(
        self,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Window = 0,
        data_format: str | None = None,
        output_size: Sequence[int] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.data_format, self.output_size, self.name = data_format or self._usual_format, output_size, name

    def forward(self, x: Tensor, indices: Tensor) -> Tensor:
        return type(self)._unpool(
            x, indices, self.kernel_size, self.stride, self.padding, self.data_format, self.output_size
        )


class MaxUnPool1D(_MaxUnPool):
    """Puts maxima back at the places that `MaxPool1D` gave, among zeros."""

    _usual_format, _unpool = "NCL", F.max_unpool1d


class MaxUnPool2D(_MaxUnPool):
    """Puts maxima back at the places that `MaxPool2D` gave, among zeros."""

    _usual_format, _unpool = "NCHW", F.max_unpool2d


class MaxUnPool3D(_MaxUnPool):
    """Puts maxima back at the places that `MaxPool3D` gave, among zeros."""

    _usual_format, _unpool = "NCDHW", F.max_unpool3d


class _LPPool(Layer):
    _usual_format: ClassVar[str]
    _pool: ClassVar[Callable[..., Tensor]]
    _shown = ("norm_type", "kernel_size", "stride", "padding")

    def __init__(
        self,
        norm_type: float,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        data_format: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.norm_type, self.kernel_size, self.stride, self.padding = norm_type, kernel_size, stride, padding
        self.ceil_mode, self.data_format, self.name = ceil_mode, data_format or self._usual_format, name

    def forward(self, x: Tensor) -> Tensor:
        return type(self)._pool(
            x, self.norm_type, self.kernel_size, self.stride, self.padding, self.ceil_mode, self.data_format
        )


class LPPool1D(_LPPool):
    """The root of the sum of powers in each window of a sequence."""

    _usual_format, _pool = "NCL", F.lp_pool1d


class LPPool2D(_LPPool):
    """The root of the sum of powers in each window of an image."""

    _usual_format, _pool = "NCHW", F.lp_pool2d


class AvgPool1D(Layer):
    """Takes the mean of each window of a sequence."""

    _shown = ("kernel_size", "stride", "padding")

    def __init__(
        self,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Padding = 0,
        exclusive: bool = True,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.exclusive, self.ceil_mode, self.name = exclusive, ceil_mode, name

    def forward(self, x: Tensor) -> Tensor:
        return F.avg_pool1d(x, self.kernel_size, self.stride, self.padding, self.exclusive, self.ceil_mode)


class _AvgPool(Layer):
    _usual_format: ClassVar[str]
    _shown = ("kernel_size", "stride", "padding")

    def __init__(
        self,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.ceil_mode, self.exclusive, self.divisor_override = ceil_mode, exclusive, divisor_override
        self.data_format, self.name = data_format or self._usual_format, name

    def _settings(self) -> tuple[Any, ...]:
        window = self.kernel_size, self.stride, self.padding
        return *window, self.ceil_mode, self.exclusive, self.divisor_override, self.data_format


class AvgPool2D(_AvgPool):
    """Takes the mean of each window of an image. If `exclusive`, padding doesn't count."""

    _usual_format = "NCHW"

    def forward(self, x: Tensor) -> Tensor:
        return F.avg_pool2d(x, *self._settings())


class AvgPool3D(_AvgPool):
    """Takes the mean of each window of a volume."""

    _usual_format = "NCDHW"

    def forward(self, x: Tensor) -> Tensor:
        return F.avg_pool3d(x, *self._settings())


class AdaptiveAvgPool1D(Layer):
    """Averages a sequence of any length down to `output_size`."""

    _shown = ("output_size",)

    def __init__(self, output_size: PooledSize, name: str | None = None) -> None:
        super().__init__()
        self.output_size, self.name = output_size, name

    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool1d(input, self.output_size)


class AdaptiveAvgPool2D(Layer):
    """Averages an image of any size down to `output_size`; 1 gives the mean of each channel."""

    _shown = ("output_size",)

    def __init__(self, output_size: PooledSize, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__()
        self.output_size, self.data_format, self.name = output_size, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(x, self.output_size, self.data_format)


class AdaptiveAvgPool3D(Layer):
    """Averages a volume of any size down to `output_size`."""

    _shown = ("output_size",)

    def __init__(self, output_size: PooledSize, data_format: str = "NCDHW", name: str | None = None) -> None:
        super().__init__()
        self.output_size, self.data_format, self.name = output_size, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.adaptive_avg_pool3d(x, self.output_size, self.data_format)


class AdaptiveMaxPool1D(Layer):
    """Shrinks a sequence of any length to `output_size`, keeping maxima."""

    _shown = ("output_size", "return_mask")

    def __init__(self, output_size: PooledSize, return_mask: bool = False, name: str | None = None) -> None:
        super().__init__()
        self.output_size, self.return_mask, self.name = output_size, return_mask, name

    def forward(self, input: Tensor) -> Maxima:
        return F.adaptive_max_pool1d(input, self.output_size, self.return_mask)


class AdaptiveMaxPool2D(Layer):
    """Shrinks an image of any size to `output_size`, keeping maxima."""

    _shown = ("output_size", "return_mask")

    def __init__(self, output_size: PooledSize, return_mask: bool = False, name: str | None = None) -> None:
        super().__init__()
        self.output_size, self.return_mask, self.name = output_size, return_mask, name

    def forward(self, x: Tensor) -> Maxima:
        return F.adaptive_max_pool2d(x, self.output_size, self.return_mask)


class AdaptiveMaxPool3D(Layer):
    """Shrinks a volume of any size to `output_size`, keeping maxima."""

    _shown = ("output_size", "return_mask")

    def __init__(self, output_size: PooledSize, return_mask: bool = False, name: str | None = None) -> None:
        super().__init__()
        self.output_size, self.return_mask, self.name = output_size, return_mask, name

    def forward(self, x: Tensor) -> Maxima:
        return F.adaptive_max_pool3d(x, self.output_size, self.return_mask)
