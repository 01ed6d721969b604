"""Layers in PyTorch's form."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from pangrad.dialects.paddle._arguments import Window
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.compat.nn import functional
from pangrad.dialects.paddle.nn import Layer
from pangrad.dialects.paddle.nn.initializer import Uniform
from pangrad.nn.functional import windows
from pangrad.ops.signatures import DTypeLike

__all__ = [
    "AvgPool1D",
    "AvgPool1d",
    "AvgPool2D",
    "AvgPool2d",
    "AvgPool3D",
    "AvgPool3d",
    "Linear",
    "Softmax",
    "Unfold",
    "functional",
]


class Linear(Layer):
    """A linear layer whose weight is (out, in)."""

    _shown = ("in_features", "out_features")

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: PlaceLike = None, dtype: DTypeLike = None
    ) -> None:
        super().__init__(dtype=dtype)
        self.in_features, self.out_features = in_features, out_features
        first = Uniform(-(in_features**-0.5), in_features**-0.5)
        self.weight = self.create_parameter([out_features, in_features], first, device=device)
        self.bias = self.create_parameter([out_features], bias and first, is_bias=True, device=device)

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, self.weight, self.bias)


class Softmax(Layer):
    """The softmax along `dim`."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, input: Tensor) -> Tensor:
        return functional.softmax(input, self.dim)


class Unfold(Layer):
    """Each window of an image as a column."""

    def __init__(self, kernel_size: Window, dilation: Window = 1, padding: Window = 0, stride: Window = 1) -> None:
        super().__init__()
        self._window = kernel_size, dilation, padding, stride

    def forward(self, input: Tensor) -> Tensor:
        return functional.unfold(input, *self._window)


class _AvgPool(Layer):
    _pool: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Window = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__()
        self._window = kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override

    def forward(self, input: Tensor) -> Tensor:
        return type(self)._pool(input, *self._window)


class AvgPool1D(_AvgPool):
    """The mean of each window of a sequence."""

    _pool = windows.avg_pool1d


class AvgPool2D(_AvgPool):
    """The mean of each window of an image."""

    _pool = windows.avg_pool2d


class AvgPool3D(_AvgPool):
    """The mean of each window of a volume."""

    _pool = windows.avg_pool3d


AvgPool1d, AvgPool2d, AvgPool3d = AvgPool1D, AvgPool2D, AvgPool3D
