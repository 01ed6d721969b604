"""Convolution layers, for (batch, channels, *space) or the same without the batch."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.core.shapes import as_shape
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.common_types import _size_1_t, _size_2_t, _size_3_t  # noqa: F401 (taken from here too)
from pangrad.dialects.torch.nn.modules.lazy import _Lazy
from pangrad.dialects.torch.nn.modules.linear import reset_by_fan_in
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.modules.utils import _pair, _single, _triple  # noqa: F401
from pangrad.nn import convolution
from pangrad.ops.windows import Padding, Sizes, per_axis


class _ConvNd(convolution._Convolution, Module):
    """The weights and settings of a convolution. A subclass without a `_rank` gives a tuple for the kernel's size."""

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Sizes, stride: Sizes, padding: Padding, dilation: Sizes,
        transposed: bool, output_padding: Sizes, groups: int, bias: bool, padding_mode: str, device: DeviceLike = None,
        dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        vars(self)["transposed"] = transposed
        if not hasattr(self, "_rank"):
            vars(self)["_rank"] = len(as_shape(kernel_size))
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias, padding_mode,
            device_for(device), dtype,
        )  # fmt: skip
        if self.padding == "same" and (transposed or max(self.stride) > 1):
            raise ValueError("padding='same' is not supported for strided or transposed convolutions")
        self.output_padding = per_axis("output_padding", output_padding, self._rank, least=0)
        pairs = reversed(self._padding_for(self.kernel_size))
        self._reversed_padding_repeated_twice = [size for pair in pairs for size in pair]

    def reset_parameters(self) -> None:
        reset_by_fan_in(self.weight, self.bias)


class _Conv(_ConvNd):
    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Sizes, stride: Sizes = 1, padding: Padding = 0,
        dilation: Sizes = 1, groups: int = 1, bias: bool = True, padding_mode: str = "zeros", device: DeviceLike = None,
        dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, False, 0, groups, bias, padding_mode,
            device, dtype,
        )  # fmt: skip

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)

    def _padded(self, input: Tensor) -> tuple[Tensor, Padding]:
        """The input, and the padding with zeros that is still to be done."""
        if self.padding_mode == "zeros":
            return input, self.padding
        return F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode), 0


class Conv1d(_Conv):
    """`Conv2d`, over (batch, channels, length)."""

    _rank = 1

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        input, padding = self._padded(input)
        return F.conv1d(input, weight, bias, self.stride, padding, self.dilation, self.groups)


class Conv2d(_Conv):
    """Slides learned filters over images: (batch, in_channels, height, width) -> (batch, out_channels, ...).

    Args:
        in_channels: the input's channels.
        out_channels: how many filters there are.
        kernel_size: a filter's height and width. Like the next three, it is one number or one for each axis.
        stride: the step between windows.
        padding: what is added on each side; or "valid" for nothing, or "same" to keep the size.
        dilation: the step between a filter's elements.
        groups: into how many separate convolutions the channels are split.
        bias: whether to learn an offset for each filter.
        padding_mode: "zeros", "reflect", "replicate" or "circular".

    Example:
        >>> nn.Conv2d(3, 16, 5, stride=2)(torch.zeros(8, 3, 32, 32)).shape
        torch.Size([8, 16, 14, 14])
    """

    _rank = 2

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        input, padding = self._padded(input)
        return F.conv2d(input, weight, bias, self.stride, padding, self.dilation, self.groups)


class Conv3d(_Conv):
    """`Conv2d`, over (batch, channels, depth, height, width)."""

    _rank = 3

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        input, padding = self._padded(input)
        return F.conv3d(input, weight, bias, self.stride, padding, self.dilation, self.groups)


class _ConvTransposeNd(_ConvNd):
    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Sizes, stride: Sizes = 1, padding: Padding = 0,
        output_padding: Sizes = 0, groups: int = 1, bias: bool = True, dilation: Sizes = 1, padding_mode: str = "zeros",
        device: DeviceLike = None, dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, True, output_padding, groups, bias,
            padding_mode, device, dtype,
        )  # fmt: skip

    def _output_padding(
        self, input: Tensor, output_size: Sequence[int] | None, *_settings: object, **_named: object
    ) -> list[int]:
        """Subclasses call it with the layer's own stride, padding and so on, whose order changed between releases."""
        return list(self.output_padding if output_size is None else self._padding_to_reach(input, output_size))

    def _window(self, input: Tensor, output_size: Sequence[int] | None) -> tuple[Sizes, Padding, Sizes, int, Sizes]:
        """The function's arguments after the weights."""
        return self.stride, self.padding, tuple(self._output_padding(input, output_size)), self.groups, self.dilation


_ConvTransposeMixin = _ConvTransposeNd  # its older name


class ConvTranspose1d(_ConvTransposeNd):
    """`ConvTranspose2d`, over (batch, channels, length)."""

    _rank = 1

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return F.conv_transpose1d(input, self.weight, self.bias, *self._window(input, output_size))


class ConvTranspose2d(_ConvTransposeNd):
    """The adjoint of `Conv2d`, whose arguments it takes. A stride makes it grow its input.

    Several sizes shrink to one under a stride; `output_padding`, or a call's `output_size`, chooses among them.

    Example:
        >>> nn.ConvTranspose2d(16, 3, 4, stride=2, padding=1)(torch.zeros(8, 16, 7, 7)).shape
        torch.Size([8, 3, 14, 14])
    """

    _rank = 2

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return F.conv_transpose2d(input, self.weight, self.bias, *self._window(input, output_size))


class ConvTranspose3d(_ConvTransposeNd):
    """`ConvTranspose2d`, over (batch, channels, depth, height, width)."""

    _rank = 3

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return F.conv_transpose3d(input, self.weight, self.bias, *self._window(input, output_size))


class _LazyConv(_Lazy):
    _width = "in_channels"

    def __init__(
        self, out_channels: int, kernel_size: Sizes, stride: Sizes = 1, padding: Padding = 0, dilation: Sizes = 1,
        groups: int = 1, bias: bool = True, padding_mode: str = "zeros", device: DeviceLike = None,
        dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            out_channels, kernel_size, stride, padding, dilation, groups, bias, padding_mode, device, dtype
        )


class LazyConv1d(_LazyConv, Conv1d):
    """A `Conv1d` that learns `in_channels` from its first input."""

    cls_to_become = Conv1d


class LazyConv2d(_LazyConv, Conv2d):
    """A `Conv2d` that learns `in_channels` from its first input."""

    cls_to_become = Conv2d


class LazyConv3d(_LazyConv, Conv3d):
    """A `Conv3d` that learns `in_channels` from its first input."""

    cls_to_become = Conv3d


class _LazyConvTranspose(_Lazy):
    _width = "in_channels"

    def __init__(
        self, out_channels: int, kernel_size: Sizes, stride: Sizes = 1, padding: Padding = 0, output_padding: Sizes = 0,
        groups: int = 1, bias: bool = True, dilation: Sizes = 1, padding_mode: str = "zeros", device: DeviceLike = None,
        dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            out_channels, kernel_size, stride, padding, output_padding, groups, bias, dilation, padding_mode, device,
            dtype,
        )  # fmt: skip


class LazyConvTranspose1d(_LazyConvTranspose, ConvTranspose1d):
    """A `ConvTranspose1d` that learns `in_channels` from its first input."""

    cls_to_become = ConvTranspose1d


class LazyConvTranspose2d(_LazyConvTranspose, ConvTranspose2d):
    """A `ConvTranspose2d` that learns `in_channels` from its first input."""

    cls_to_become = ConvTranspose2d


class LazyConvTranspose3d(_LazyConvTranspose, ConvTranspose3d):
    """A `ConvTranspose3d` that learns `in_channels` from its first input."""

    cls_to_become = ConvTranspose3d


__all__ = publish(
    "torch.nn.modules.conv", _ConvNd, Conv1d, Conv2d, Conv3d, _ConvTransposeNd, ConvTranspose1d, ConvTranspose2d,
    ConvTranspose3d, LazyConv1d, LazyConv2d, LazyConv3d, LazyConvTranspose1d, LazyConvTranspose2d, LazyConvTranspose3d,
)  # fmt: skip
