"""Cells without parameters that pad, pool, resize or rearrange."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, choice, sizes
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.ops import _arrays, _math, _neural
from pangrad.dialects.mindspore.ops._primitives import resize_images, transposed_matmul
from pangrad.nn import functional as F
from pangrad.ops.composites.lengths import clipped_to_length


class Identity(Cell):
    """Passes its input on."""

    def construct(self, x: Tensor) -> Tensor:
        return x


class Flatten(Cell):
    """Merges the axes from `start_dim` to `end_dim`. By default the batch axis stays."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def construct(self, x: Tensor) -> Tensor:
        return _arrays.flatten(x, start_dim=self.start_dim, end_dim=self.end_dim)


class Unflatten(Cell):
    """Splits one axis into several."""

    def __init__(self, axis: int, unflattened_size: Sizes) -> None:
        super().__init__()
        self.axis, self.unflattened_size = axis, unflattened_size

    def construct(self, input_x: Tensor) -> Tensor:
        before, after = input_x.shape[: self.axis], input_x.shape[self.axis :][1:]
        return input_x.reshape(*before, *sizes(self.unflattened_size), *after)


class OneHot(Cell):
    """A new axis of size `depth`, with `on_value` at each index and `off_value` elsewhere."""

    def __init__(
        self, axis: int = -1, depth: int = 1, on_value: float = 1.0, off_value: float = 0.0, dtype: DTypeLike = float32
    ) -> None:
        super().__init__()
        self.axis, self.depth, self.on_value = axis, depth, on_value
        self.off_value, self.dtype = off_value, dtype

    def construct(self, indices: Tensor) -> Tensor:
        return _arrays.one_hot(indices, self.depth, self.on_value, self.off_value, self.axis).to(self.dtype)


class PixelShuffle(Cell):
    """Spreads groups of channels over larger images."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def construct(self, input: Tensor) -> Tensor:
        return _neural.pixel_shuffle(input, self.upscale_factor)


class PixelUnshuffle(Cell):
    """Gathers blocks of pixels into channels."""

    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = downscale_factor

    def construct(self, input: Tensor) -> Tensor:
        return _neural.pixel_unshuffle(input, self.downscale_factor)


class ChannelShuffle(Cell):
    """Deals the channels of each group out among all groups."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def construct(self, x: Tensor) -> Tensor:
        return F.channel_shuffle(x, self.groups)


class Upsample(Cell):
    """Resizes the axes after batch and channels, to a `size` or by a `scale_factor`."""

    def __init__(
        self,
        size: Sizes | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor, self.mode = size, scale_factor, mode
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def construct(self, x: Tensor) -> Tensor:
        return _neural.interpolate(
            x, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )


class ResizeBilinear(Cell):
    """MindSpore 1's cell that resizes images by linear interpolation."""

    def __init__(self, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.half_pixel_centers = half_pixel_centers

    def construct(
        self, x: Tensor, size: Sizes | None = None, scale_factor: int = 1, align_corners: bool = False
    ) -> Tensor:
        size = size or [length * scale_factor for length in x.shape[2:]]
        return resize_images("linear", x, size, align_corners, self.half_pixel_centers)


class ClipByNorm(Cell):
    """Shortens the vectors along the axes that are longer than `clip_norm`."""

    def __init__(self, axis: Axes = None) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, x: Tensor, clip_norm: Operand) -> Tensor:
        return clipped_to_length(x, clip_norm, axes(self.axis))


class Norm(Cell):
    """The Euclidean length along the axes, or of everything."""

    def __init__(self, axis: Axes = (), keep_dims: bool = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = axis, keep_dims

    def construct(self, x: Tensor) -> Tensor:
        return _math.norm(x, None, self.axis, self.keep_dims)


class MatMul(Cell):
    """The matrix product, with each operand perhaps transposed first."""

    def __init__(self, transpose_x1: bool = False, transpose_x2: bool = False) -> None:
        super().__init__()
        self.transpose_x1, self.transpose_x2 = transpose_x1, transpose_x2

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return transposed_matmul(x1, x2, self.transpose_x1, self.transpose_x2)


class AdaptiveAvgPool1d(Cell):
    """The means of so many windows that cover the last axis."""

    def __init__(self, output_size: Sizes) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, input: Tensor) -> Tensor:
        return _neural.adaptive_avg_pool1d(input, self.output_size)


class AdaptiveAvgPool2d(Cell):
    """The means of a grid of windows that covers the last two axes."""

    def __init__(self, output_size: Sizes) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, input: Tensor) -> Tensor:
        return _neural.adaptive_avg_pool2d(input, self.output_size)


class AdaptiveAvgPool3d(Cell):
    """The means of a grid of windows that covers the last three axes."""

    def __init__(self, output_size: Sizes) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, input: Tensor) -> Tensor:
        return _neural.adaptive_avg_pool3d(input, self.output_size)


class AdaptiveMaxPool1d(Cell):
    """The largest values of so many windows that cover the last axis."""

    def __init__(self, output_size: Sizes) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, x: Tensor) -> Tensor:
        return _neural.adaptive_max_pool1d(x, self.output_size)


class AdaptiveMaxPool2d(Cell):
    """The largest values of a grid of windows that covers the last two axes, and perhaps their places."""

    return_indices = False  # for pickles that lack it

    def __init__(self, output_size: Sizes, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size, self.return_indices = output_size, return_indices

    def construct(self, input: Tensor) -> Tree:
        return _neural.adaptive_max_pool2d(input, self.output_size, self.return_indices)


class AdaptiveMaxPool3d(Cell):
    """The largest values of a grid of windows that covers the last three axes, and perhaps their places."""

    return_indices = False  # for pickles that lack it

    def __init__(self, output_size: Sizes, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size, self.return_indices = output_size, return_indices

    def construct(self, input: Tensor) -> Tree:
        if not self.return_indices:
            return F.adaptive_max_pool3d(input, self.output_size)
        values, places = F.adaptive_max_pool3d(input, self.output_size, return_indices=True)
        return values, places.to(dtypes.int32)


class Pad(Cell):
    """Widens each axis by a (before, after): with zeros, or by "REFLECT" or "SYMMETRIC" mirroring."""

    def __init__(self, paddings: Sequence[Sequence[int]], mode: str = "CONSTANT") -> None:
        super().__init__()
        self.paddings, self.mode = paddings, mode

    def construct(self, x: Tensor) -> Tensor:
        mode = choice("Pad", "mode", self.mode, ("CONSTANT", "REFLECT", "SYMMETRIC"))
        return ops.pad(x, self.paddings, mode=mode.lower())


class _Padding(Cell):
    """`padding` is one width for all sides, or a before and an after for each axis, from the last axis on."""

    _rank: int
    _mode = "constant"
    value: float | None = None

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = padding

    def construct(self, x: Tensor) -> Tensor:
        widths = (self.padding,) * 2 * self._rank if isinstance(self.padding, int) else self.padding
        return _neural.pad(x, widths, self._mode, self.value)


class ZeroPad2d(_Padding):
    """Widens the last two axes with zeros."""

    _rank = 2


class _ConstantPad(_Padding):
    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value


class ConstantPad1d(_ConstantPad):
    """Widens the last axis with one value."""

    _rank = 1


class ConstantPad2d(_ConstantPad):
    """Widens the last two axes with one value."""

    _rank = 2


class ConstantPad3d(_ConstantPad):
    """Widens the last three axes with one value."""

    _rank = 3


class ReflectionPad1d(_Padding):
    """Widens the last axis by mirroring."""

    _mode, _rank = "reflect", 1


class ReflectionPad2d(_Padding):
    """Widens the last two axes by mirroring."""

    _mode, _rank = "reflect", 2


class ReflectionPad3d(_Padding):
    """Widens the last three axes by mirroring."""

    _mode, _rank = "reflect", 3


class ReplicationPad1d(_Padding):
    """Widens the last axis by repeating the edge."""

    _mode, _rank = "replicate", 1


class ReplicationPad2d(_Padding):
    """Widens the last two axes by repeating the edge."""

    _mode, _rank = "replicate", 2


class ReplicationPad3d(_Padding):
    """Widens the last three axes by repeating the edge."""

    _mode, _rank = "replicate", 3
