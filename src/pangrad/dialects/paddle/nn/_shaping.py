"""Layers that reshape, pad, resize and rearrange."""

from __future__ import annotations

from typing import ClassVar

from pangrad.dialects.paddle import _shapes
from pangrad.dialects.paddle._arguments import Ints, Window
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn.functional._images import Scales


class Flatten(Layer):
    """Joins the axes from `start_axis` to `stop_axis`: by default, all but the batch."""

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        super().__init__()
        self.start_axis, self.stop_axis = start_axis, stop_axis

    def forward(self, input: Tensor) -> Tensor:
        return _shapes.flatten(input, self.start_axis, self.stop_axis)


class Unflatten(Layer):
    """Splits `axis` into axes of the sizes `shape`."""

    _shown = ("axis", "shape")

    def __init__(self, axis: int, shape: Ints, name: str | None = None) -> None:
        super().__init__()
        self.axis, self.shape, self.name = axis, shape, name

    def forward(self, input: Tensor) -> Tensor:
        return _shapes.unflatten(input, self.axis, self.shape)


class _Pad(Layer):
    _usual_format: ClassVar[str]
    _shown: ClassVar[tuple[str, ...]] = ("padding", "mode", "value", "data_format")

    def __init__(
        self,
        padding: Ints,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.padding, self.mode, self.value, self.data_format, self.name = (
            padding,
            mode,
            value,
            data_format or self._usual_format,
            name,
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.pad(x, self.padding, self.mode, self.value, self.data_format)


class Pad1D(_Pad):
    """Adds (left, right) elements to a sequence."""

    _usual_format = "NCL"


class Pad2D(_Pad):
    """Adds (left, right, top, bottom) pixels to an image."""

    _usual_format = "NCHW"


class Pad3D(_Pad):
    """Adds (left, right, top, bottom, front, back) elements to a volume."""

    _usual_format = "NCDHW"


class _PadOfOneMode(_Pad):
    _only_mode: ClassVar[str] = "constant"
    _shown = ("padding", "data_format")
    mode, value = "constant", 0.0  # older pickles lack them

    def __init__(self, padding: Ints, data_format: str | None = None, name: str | None = None) -> None:
        super().__init__(padding, self._only_mode, 0.0, data_format, name)


class _ConstantPad(_Pad):
    def __init__(self, padding: Ints, value: float, data_format: str | None = None, name: str | None = None) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class ZeroPad1D(_PadOfOneMode):
    """Pads a sequence with zeros."""

    _usual_format = "NCL"


class ZeroPad2D(_PadOfOneMode):
    """Pads an image with zeros."""

    _usual_format = "NCHW"


class ZeroPad3D(_PadOfOneMode):
    """Pads a volume with zeros."""

    _usual_format = "NCDHW"


class ConstantPad1D(_ConstantPad):
    """Pads a sequence with `value`."""

    _usual_format = "NCL"


class ConstantPad2D(_ConstantPad):
    """Pads an image with `value`."""

    _usual_format = "NCHW"


class ConstantPad3D(_ConstantPad):
    """Pads a volume with `value`."""

    _usual_format = "NCDHW"


class ReflectionPad1D(_PadOfOneMode):
    """Pads a sequence with its mirror image."""

    _usual_format, _only_mode = "NCL", "reflect"


class ReflectionPad2D(_PadOfOneMode):
    """Pads an image with its mirror image."""

    _usual_format, _only_mode = "NCHW", "reflect"


class ReflectionPad3D(_PadOfOneMode):
    """Pads a volume with its mirror image."""

    _usual_format, _only_mode = "NCDHW", "reflect"


class ReplicationPad1D(_PadOfOneMode):
    """Pads a sequence with copies of its edges."""

    _usual_format, _only_mode = "NCL", "replicate"


class ReplicationPad2D(_PadOfOneMode):
    """Pads an image with copies of its edges."""

    _usual_format, _only_mode = "NCHW", "replicate"


class ReplicationPad3D(_PadOfOneMode):
    """Pads a volume with copies of its edges."""

    _usual_format, _only_mode = "NCDHW", "replicate"


class CircularPad1D(_PadOfOneMode):
    """Pads a sequence with its other end."""

    _usual_format, _only_mode = "NCL", "circular"


class CircularPad2D(_PadOfOneMode):
    """Pads an image with its other end."""

    _usual_format, _only_mode = "NCHW", "circular"


class CircularPad3D(_PadOfOneMode):
    """Pads a volume with its other end."""

    _usual_format, _only_mode = "NCDHW", "circular"


class Upsample(Layer):
    """Resizes the spatial axes to `size`, or by `scale_factor`."""

    _shown = ("size", "scale_factor", "mode", "align_corners", "align_mode", "data_format")
    recompute_scale_factor: bool | None = None  # older pickles lack it

    def __init__(
        self,
        size: Ints | None = None,
        scale_factor: Scales | None = None,
        mode: str = "nearest",
        align_corners: bool = False,
        align_mode: int = 0,
        data_format: str | None = None,
        recompute_scale_factor: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor, self.mode = size, scale_factor, mode
        self.align_corners, self.align_mode, self.data_format = align_corners, align_mode, data_format
        self.recompute_scale_factor, self.name = recompute_scale_factor, name

    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(
            x,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.align_mode,
            self.data_format,
            self.recompute_scale_factor,
        )


class UpsamplingNearest2D(Layer):
    """Resizes an image by repeating pixels."""

    _shown = ("size", "scale_factor", "data_format")

    def __init__(
        self,
        size: Ints | None = None,
        scale_factor: Scales | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor, self.data_format, self.name = size, scale_factor, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(x, self.size, self.scale_factor, "nearest", False, 0, self.data_format)


class UpsamplingBilinear2D(Layer):
    """Resizes an image by bilinear interpolation, with the corners aligned."""

    _shown = ("size", "scale_factor", "data_format")

    def __init__(
        self,
        size: Ints | None = None,
        scale_factor: Scales | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor, self.data_format, self.name = size, scale_factor, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(x, self.size, self.scale_factor, "bilinear", True, 0, self.data_format)


class PixelShuffle(Layer):
    """Trades channels for a larger image."""

    _shown = ("upscale_factor",)

    def __init__(self, upscale_factor: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__()
        self.upscale_factor, self.data_format, self.name = upscale_factor, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(x, self.upscale_factor, self.data_format)


class PixelUnshuffle(Layer):
    """Trades the size of an image for channels."""

    _shown = ("downscale_factor",)

    def __init__(self, downscale_factor: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__()
        self.downscale_factor, self.data_format, self.name = downscale_factor, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.pixel_unshuffle(x, self.downscale_factor, self.data_format)


class ChannelShuffle(Layer):
    """Interleaves the channels of `groups` groups."""

    _shown = ("groups",)

    def __init__(self, groups: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__()
        self.groups, self.data_format, self.name = groups, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.channel_shuffle(x, self.groups, self.data_format)


class Unfold(Layer):
    """Lays out each window of an image as a column."""

    _shown = ("kernel_sizes", "dilations", "paddings", "strides")

    def __init__(
        self,
        kernel_sizes: Window,
        dilations: Window = 1,
        paddings: Window = 0,
        strides: Window = 1,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_sizes, self.dilations, self.paddings = kernel_sizes, dilations, paddings
        self.strides, self.name = strides, name

    def forward(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_sizes, self.strides, self.paddings, self.dilations)


class Fold(Layer):
    """Adds the columns that `Unfold` makes back into an image."""

    _shown = ("output_sizes", "kernel_sizes", "dilations", "paddings", "strides")

    def __init__(
        self,
        output_sizes: Window,
        kernel_sizes: Window,
        dilations: Window = 1,
        paddings: Window = 0,
        strides: Window = 1,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.output_sizes, self.kernel_sizes, self.dilations = output_sizes, kernel_sizes, dilations
        self.paddings, self.strides, self.name = paddings, strides, name

    def forward(self, input: Tensor) -> Tensor:
        return F.fold(input, self.output_sizes, self.kernel_sizes, self.strides, self.paddings, self.dilations)
