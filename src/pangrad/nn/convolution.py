"""Convolution layers, for (batch, channels, *space) or the same without the batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn import init
from pangrad.nn.functional.layouts import spatial
from pangrad.nn.module import Module
from pangrad.ops.signatures import DeviceLike, DTypeLike
from pangrad.ops.windows import Padding, Sizes, hashable, padding_pairs, per_axis, spans_of

PADDING_MODES = {"zeros": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


class _Convolution(Module):
    _rank: ClassVar[int]
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(f"{in_channels} inputs and {out_channels} outputs must be divisible by groups={groups}.")
        modes = ["zeros"] if self.transposed else list(PADDING_MODES)
        if padding_mode not in modes:
            raise ValueError(f"{type(self).__name__}'s padding_mode must be one of {modes}, not {padding_mode!r}.")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = per_axis("kernel_size", kernel_size, self._rank)
        self.stride, self.dilation = per_axis("stride", stride, self._rank), per_axis("dilation", dilation, self._rank)
        self.padding = hashable(padding) if isinstance(padding, Sequence) else (padding,) * self._rank
        self.padding_mode, self.output_padding = padding_mode, (0,) * self._rank
        self._padding_for(self.kernel_size)  # refuses bad padding now, not at the first call
        rows, columns = (in_channels, out_channels) if self.transposed else (out_channels, in_channels)
        self.weight = self._new_parameter(rows, columns // groups, *self.kernel_size, device=device, dtype=dtype)
        self.register_parameter("bias", self._new_parameter(out_channels, device=device, dtype=dtype) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.within_fan_in_(self.weight, self.bias)

    def _padding_for(self, space: tuple[int, ...]) -> list[tuple[int, int]]:
        return padding_pairs(self.padding, space, spans_of(self.kernel_size, self.dilation), self.stride)

    def _padding_to_reach(self, input: BaseTensor, output_size: Sequence[int]) -> tuple[int, ...]:
        space, wanted = ops.shape(input)[-self._rank :], tuple(output_size)[-self._rank :]
        axes = zip(space, self.stride, spans_of(self.kernel_size, self.dilation), self._padding_for(space), strict=True)
        least = [(size - 1) * step + span - sum(margins) for size, step, span, margins in axes]
        extra = tuple(size - smallest for size, smallest in zip(wanted, least, strict=True))
        if not all(0 <= size < step for size, step in zip(extra, self.stride, strict=True)):
            raise ShapeError(f"output_size {wanted} must exceed {tuple(least)} by less than the stride, {self.stride}.")
        return extra

    def extra_repr(self) -> str:
        parts = [f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}"]
        for name, usual in (("padding", 0), ("dilation", 1), ("output_padding", 0)):
            if any(size != usual for size in getattr(self, name)):
                parts.append(f"{name}={getattr(self, name)}")
        if self.groups != 1:
            parts.append(f"groups={self.groups}")
        if self.bias is None:
            parts.append("bias=False")
        if self.padding_mode != "zeros":
            parts.append(f"padding_mode={self.padding_mode}")
        return ", ".join(parts)


class _Conv(_Convolution):
    def forward(self, input: TensorT) -> TensorT:
        return self._conv_forward(input, self.weight, self.bias)

    def _conv_forward(self, input: TensorT, weight: BaseTensor, bias: BaseTensor | None) -> TensorT:
        rank, padding = self._rank, self.padding
        if self.padding_mode != "zeros":
            widths = [(0, 0)] * (ops.ndim(input) - rank) + self._padding_for(ops.shape(input)[-rank:])
            input, padding = ops.pad(input, widths, mode=PADDING_MODES[self.padding_mode]), 0
        return spatial(
            type(self).__name__, rank, ops.conv, input, weight, bias, stride=self.stride, padding=padding,
            dilation=self.dilation, groups=self.groups,
        )  # fmt: skip


class Conv1d(_Conv):
    """`Conv2d`, over (batch, channels, length)."""

    _rank = 1


class Conv2d(_Conv):
    """Slides learned filters over images: (batch, in_channels, height, width) -> (batch, out_channels, ...).

    Args:
        out_channels: how many filters there are. The weight is `(out, in / groups, *kernel_size)`.
        kernel_size, stride, dilation: a filter's size, the step between windows, and that between a window's elements.
            Each is one number, or one for each axis.
        padding: a size, a size or a (before, after) pair for each axis, "valid", or "same" for ceil(size / stride)
            outputs.
        groups: into how many separate convolutions the channels are split.
        padding_mode: "zeros", "reflect", "replicate" or "circular".

    Example:
        >>> nn.Conv2d(3, 16, 5, stride=2)(pangrad.zeros((8, 3, 32, 32))).shape
        (8, 16, 14, 14)
    """

    _rank = 2


class Conv3d(_Conv):
    """`Conv2d`, over (batch, channels, depth, height, width)."""

    _rank = 3


class _ConvTranspose(_Convolution):
    transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias, padding_mode, device, dtype
        )
        self.output_padding = per_axis("output_padding", output_padding, self._rank, least=0)

    def forward(self, input: TensorT, output_size: Sequence[int] | None = None) -> TensorT:
        extra = self.output_padding if output_size is None else self._padding_to_reach(input, output_size)
        return spatial(
            type(self).__name__, self._rank, ops.conv_transpose, input, self.weight, self.bias, stride=self.stride,
            padding=self.padding, output_padding=extra, dilation=self.dilation, groups=self.groups,
        )  # fmt: skip


class ConvTranspose1d(_ConvTranspose):
    """`ConvTranspose2d`, over (batch, channels, length)."""

    _rank = 1


class ConvTranspose2d(_ConvTranspose):
    """The adjoint of `Conv2d`, which a stride makes grow its input. The weight is `(in, out / groups, *kernel)`.

    Example:
        >>> nn.ConvTranspose2d(16, 3, 4, stride=2, padding=1)(pangrad.zeros((8, 16, 7, 7))).shape
        (8, 3, 14, 14)
    """

    _rank = 2


class ConvTranspose3d(_ConvTranspose):
    """`ConvTranspose2d`, over (batch, channels, depth, height, width)."""

    _rank = 3
