"""Layers of sparse tensors."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._arguments import Padding, Window
from pangrad.dialects.paddle._sparse_tensor import SparseTensor
from pangrad.dialects.paddle.nn import BatchNorm1D, Layer
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.nn.initializer import Normal
from pangrad.dialects.paddle.sparse.nn import functional
from pangrad.ops.windows import per_axis

__all__ = [
    "BatchNorm",
    "Conv2D",
    "Conv3D",
    "LeakyReLU",
    "MaxPool3D",
    "ReLU",
    "ReLU6",
    "Softmax",
    "SubmConv2D",
    "SubmConv3D",
    "functional",
]


class ReLU(Layer):
    """Negative values replaced by zero."""

    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.relu(x)


class ReLU6(Layer):
    """Values limited to lie from 0 to 6."""

    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.relu6(x)


class LeakyReLU(Layer):
    """Negative values multiplied by `negative_slope`."""

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__()
        self._negative_slope = negative_slope

    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.leaky_relu(x, self._negative_slope)


class Softmax(Layer):
    """The softmax of the values that are stored along `axis`."""

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__()
        self._axis = axis

    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.softmax(x, self._axis)


class BatchNorm(BatchNorm1D):
    """Standardizes each channel over the pixels that are stored."""

    @hints("data_format")
    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str = "NDHWC",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(num_features, momentum, epsilon, weight_attr, bias_attr, "NC", use_global_stats, name)

    def forward(self, input: Any) -> Any:
        return input._with(super().forward(input.values()))


class MaxPool3D(Layer):
    """The largest stored value of each window that holds one."""

    def __init__(
        self,
        kernel_size: Window,
        stride: Window | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NDHWC",
        name: str | None = None,
    ) -> None:
        super().__init__()
        if return_mask:
            raise UnsupportedError("A sparse MaxPool3D gives no mask, as in Paddle.")
        self._window = kernel_size, stride, padding, ceil_mode, data_format

    def forward(self, x: SparseTensor) -> SparseTensor:
        return functional.max_pool3d(x, *self._window)


class _Conv(Layer):
    _format: ClassVar[str]
    _convolve: ClassVar[Callable[..., SparseTensor]]

    @hints("key", "backend")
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
        *,
        key: str | None = None,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str | None = None,
        backend: str | None = None,
    ) -> None:
        super().__init__()
        if padding_mode != "zeros":
            raise UnsupportedError("A sparse convolution pads with zeros, as in Paddle.")
        taps = (*per_axis("kernel_size", kernel_size, len(self._format) - 2), in_channels)
        self.weight = self.create_parameter(
            [*taps, out_channels], weight_attr, default_initializer=Normal(0, math.sqrt(2 / math.prod(taps)))
        )
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)
        self._window = stride, padding, dilation, groups, data_format or self._format

    def forward(self, x: SparseTensor) -> SparseTensor:
        return type(self)._convolve(x, self.weight, self.bias, *self._window)


class Conv2D(_Conv):
    """A convolution of images, wherever a window holds a pixel."""

    _format, _convolve = "NHWC", functional.conv2d


class Conv3D(_Conv):
    """A convolution of volumes, wherever a window holds a pixel."""

    _format, _convolve = "NDHWC", functional.conv3d


class SubmConv2D(_Conv):
    """A convolution of images, only where the input has pixels."""

    _format, _convolve = "NHWC", functional.subm_conv2d


class SubmConv3D(_Conv):
    """A convolution of volumes, only where the input has pixels."""

    _format, _convolve = "NDHWC", functional.subm_conv3d
