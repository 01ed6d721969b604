"""Layers that rearrange, pad or resize their input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pangrad import ops
from pangrad.core.shapes import resolve_axis
from pangrad.core.tensor import TensorT
from pangrad.nn.functional import shaping
from pangrad.nn.module import Module
from pangrad.ops.windows import Padding, Sizes


class Flatten(Module):
    """Merges a run of axes into one.

    Args:
        start_dim, end_dim: the first and the last of them; by default, all but the batch.

    Example:
        >>> nn.Flatten()(pangrad.zeros((8, 3, 4, 4))).shape
        (8, 48)
    """

    _shown = ("start_dim", "end_dim")

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, input: TensorT) -> TensorT:
        return ops.flatten(input, self.start_dim, self.end_dim)


class Unflatten(Module):
    """Split the axis `dim` into axes of the sizes `unflattened_size`."""

    _shown = ("dim", "unflattened_size")

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        super().__init__()
        self.dim, self.unflattened_size = dim, unflattened_size

    def forward(self, input: TensorT) -> TensorT:
        shape, axis = ops.shape(input), resolve_axis(self.dim, ops.ndim(input))
        return ops.reshape(input, (*shape[:axis], *self.unflattened_size, *shape[axis + 1 :]))


class Upsample(Module):
    """Resizes `(batch, channels, *space)`, as `functional.interpolate` does.

    Args:
        size, scale_factor: the new size, or its ratio to the old one.
        mode: "nearest", "linear", "bilinear", "bicubic" or "trilinear".
        align_corners: whether the centres of the corner pixels stay in place, and not their outer edges.

    Example:
        >>> nn.Upsample(scale_factor=2)(pangrad.zeros((8, 3, 7, 7))).shape
        (8, 3, 14, 14)
    """

    recompute_scale_factor: bool | None = None

    def __init__(
        self,
        size: Sizes | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.size, self.mode = size, mode
        self.scale_factor: float | Sequence[float] | None = None
        if scale_factor is not None:
            several = isinstance(scale_factor, Sequence)
            self.scale_factor = tuple(map(float, scale_factor)) if several else float(scale_factor)  # type: ignore[arg-type]
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def forward(self, input: TensorT) -> TensorT:
        return shaping.interpolate(
            input, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )

    def extra_repr(self) -> str:
        target = f"size={self.size!r}" if self.scale_factor is None else f"scale_factor={self.scale_factor}"
        return f"{target}, mode={self.mode!r}"


class PixelShuffle(Module):
    """(..., channels * factor**2, height, width) -> (..., channels, height * factor, width * factor)."""

    _shown = ("upscale_factor",)

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def forward(self, input: TensorT) -> TensorT:
        return shaping.pixel_shuffle(input, self.upscale_factor)


class PixelUnshuffle(Module):
    """The inverse of `PixelShuffle`."""

    _shown = ("downscale_factor",)

    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = downscale_factor

    def forward(self, input: TensorT) -> TensorT:
        return shaping.pixel_unshuffle(input, self.downscale_factor)


class ChannelShuffle(Module):
    """Interleave equal groups of channels."""

    _shown = ("groups",)

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, input: TensorT) -> TensorT:
        return shaping.channel_shuffle(input, self.groups)


class Unfold(Module):
    """Every window as a column: (batch, channels, height, width) -> (batch, channels * kernel elements, windows)."""

    _shown = ("kernel_size", "dilation", "padding", "stride")

    def __init__(self, kernel_size: Sizes, dilation: Sizes = 1, padding: Padding = 0, stride: Sizes = 1) -> None:
        super().__init__()
        self.kernel_size, self.dilation, self.padding, self.stride = kernel_size, dilation, padding, stride

    def forward(self, input: TensorT) -> TensorT:
        return shaping.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)


class Fold(Module):
    """Add the columns that `Unfold` makes back into an image."""

    _shown = ("output_size", "kernel_size", "dilation", "padding", "stride")

    def __init__(
        self, output_size: Sizes, kernel_size: Sizes, dilation: Sizes = 1, padding: Padding = 0, stride: Sizes = 1
    ) -> None:
        super().__init__()
        self.output_size = output_size
        self.kernel_size, self.dilation, self.padding, self.stride = kernel_size, dilation, padding, stride

    def forward(self, input: TensorT) -> TensorT:
        return shaping.fold(input, self.output_size, self.kernel_size, self.dilation, self.padding, self.stride)


class _Pad(Module):
    """`padding` is one size for every side, or (before, after) for the last axis, then for the one before it."""

    _rank: ClassVar[int]
    _mode: ClassVar[str] = "constant"
    value = 0.0  # for a layer out of a pickle

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = tuple(padding) if isinstance(padding, Sequence) else (padding,) * (2 * self._rank)
        self.value = 0.0

    def forward(self, input: TensorT) -> TensorT:
        return shaping.pad(input, self.padding, self._mode, self.value)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPad(_Pad):
    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def extra_repr(self) -> str:
        return f"padding={self.padding}, value={self.value}"


class ConstantPad1d(_ConstantPad):
    """Pads the last axis with `value`."""

    _rank = 1


class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with `value`: (left, right, top, bottom)."""

    _rank = 2


class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with `value`: (left, right, top, bottom, front, back)."""

    _rank = 3


class ZeroPad1d(_Pad):
    """Pads the last axis with zeros."""

    _rank = 1


class ZeroPad2d(_Pad):
    """Pads the last two axes with zeros: (left, right, top, bottom)."""

    _rank = 2


class ZeroPad3d(_Pad):
    """Pads the last three axes with zeros: (left, right, top, bottom, front, back)."""

    _rank = 3


class ReflectionPad1d(_Pad):
    """Pads the last axis with its mirror image, without repeating the edge."""

    _rank = 1
    _mode = "reflect"


class ReflectionPad2d(_Pad):
    """Pads the last two axes with their mirror image, without repeating the edge."""

    _rank = 2
    _mode = "reflect"


class ReflectionPad3d(_Pad):
    """Pads the last three axes with their mirror image, without repeating the edge."""

    _rank = 3
    _mode = "reflect"


class ReplicationPad1d(_Pad):
    """Pads the last axis with copies of its edge."""

    _rank = 1
    _mode = "replicate"


class ReplicationPad2d(_Pad):
    """Pads the last two axes with copies of their edge."""

    _rank = 2
    _mode = "replicate"


class ReplicationPad3d(_Pad):
    """Pads the last three axes with copies of their edge."""

    _rank = 3
    _mode = "replicate"


class CircularPad1d(_Pad):
    """Pads the last axis with the values from its other end."""

    _rank = 1
    _mode = "circular"


class CircularPad2d(_Pad):
    """Pads the last two axes with the values from their other end."""

    _rank = 2
    _mode = "circular"


class CircularPad3d(_Pad):
    """Pads the last three axes with the values from their other end."""

    _rank = 3
    _mode = "circular"
