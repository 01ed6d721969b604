"""Operator classes of layers and draws that have no function of their own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, choice, per_axis, refuse, sizes
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import _arrays, _neural, _primitives, _random
from pangrad.dialects.mindspore.ops._primitive import Builtin, Drawing, attributes
from pangrad.nn import functional as F
from pangrad.nn.functional.sequences import Weights, recurrent_layers
from pangrad.ops import statistics
from pangrad.ops.composites import (
    arranging,
    matrices,
    segments,
)
from pangrad.ops.composites.scans import scanned
from pangrad.vision import boxes


@attributes
class LpNorm(Builtin):
    """The `p`-norm along the axes, but at least `epsilon`."""

    axis: Axes
    p: float = 2
    keep_dims: bool = False
    epsilon: float = 1e-12

    def __call__(self, input: Tensor) -> Tensor:
        found = statistics.vector_norm(input, axis=axes(self.axis), keepdims=self.keep_dims, ord=self.p)
        return ops.maximum(found, self.epsilon)


@attributes
class CumProd(Builtin):
    """Running products, perhaps without each element itself, or from the far end."""

    exclusive: bool = False
    reverse: bool = False

    def __call__(self, x: Tensor, axis: int) -> Tensor:
        return scanned(ops.cumulative_prod, x, axis, exclusive=self.exclusive, reverse=self.reverse).to(x.dtype)


@attributes
class MatrixTriangularSolve(Builtin):
    """The `x` for which `matrix @ x` is `rhs`. Only one triangle of the matrix is read."""

    lower: bool = True
    adjoint: bool = False

    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        return matrices.solve_triangular(matrix.mH if self.adjoint else matrix, rhs, upper=self.lower == self.adjoint)


@attributes
class SparseTensorDenseMatmul(Builtin):
    """The product of a matrix that is given by coordinates and a dense one, each perhaps transposed first."""

    adjoint_st: bool = False
    adjoint_dt: bool = False

    def __call__(self, indices: Tensor, values: Tensor, sparse_shape: Sizes, dense: Tensor) -> Tensor:
        rows, columns = ops.unstack(indices, axis=1)[:: -1 if self.adjoint_st else 1]
        terms = values[:, None] * (dense.T if self.adjoint_dt else dense)[columns]
        return segments.segment_reduce(terms, rows, sizes(sparse_shape)[self.adjoint_st])


@attributes
class DepthToSpace(Builtin):
    """Each pixel of (batch, channels, height, width) becomes a square block, filled from its channels."""

    block_size: int

    def __call__(self, x: Tensor) -> Tensor:
        return ops.moveaxis(arranging.channels_to_blocks(ops.moveaxis(x, 1, -1), self.block_size), -1, 1)


@attributes
class SpaceToDepth(Builtin):
    """The inverse of `DepthToSpace`."""

    block_size: int

    def __call__(self, x: Tensor) -> Tensor:
        return ops.moveaxis(arranging.blocks_to_channels(ops.moveaxis(x, 1, -1), self.block_size), -1, 1)


@attributes
class PadV3(Builtin):
    """Widens the last axes. `paddings` has a pair for each from the last on, or all the befores and then the afters."""

    mode: str = "constant"
    paddings_contiguous: bool = True

    def __call__(self, x: Tensor, paddings: Sizes, constant_value: Operand | None = None) -> Tensor:
        widths = sizes(paddings) if self.paddings_contiguous else np.reshape(sizes(paddings), (2, -1)).T.ravel()
        value = None if constant_value is None or self.mode != "constant" else as_tensor(constant_value).item()
        return F.pad(x, sizes(widths), {"edge": "replicate"}.get(self.mode, self.mode), value)


@attributes
class Im2Col(Builtin):
    """The windows of images, as (batch, channels, places in a window, windows)."""

    ksizes: Sizes
    strides: Sizes = 1
    dilations: Sizes = 1
    pads: Sizes = 0

    def __call__(self, x: Tensor) -> Tensor:
        columns = F.unfold(x, self.ksizes, self.dilations, self.pads, self.strides)
        return columns.reshape(*x.shape[:2], -1, columns.shape[-1])


@attributes
class ResizeNearestNeighborV2(Builtin):
    """Images at the size of each call, each pixel from the nearest old one."""

    align_corners: bool = False
    half_pixel_centers: bool = False

    def __call__(self, image: Tensor, size: Sizes) -> Tensor:
        return _primitives.resize_images("nearest", image, size, self.align_corners, self.half_pixel_centers)


@attributes
class ResizeLinear1D(Builtin):
    """Sequences at the length of each call, by linear interpolation: "align_corners" or "half_pixel"."""

    coordinate_transformation_mode: str = "align_corners"

    def __call__(self, x: Tensor, size: Sizes) -> Tensor:
        mode = choice(self.name, "mode", self.coordinate_transformation_mode, ("align_corners", "half_pixel"))
        return _primitives.resize_images("linear", x, size, mode == "align_corners", True)


class UpsampleNearest3D(Builtin):
    """Volumes at another size, each element from the nearest old one."""

    def __call__(self, x: Tensor, output_size: Sizes | None = None, scales: Sequence[float] | None = None) -> Tensor:
        return F.interpolate(x, output_size, scales)


@attributes
class UpsampleTrilinear3D(Builtin):
    """Volumes at another size, by linear interpolation."""

    align_corners: bool = False

    def __call__(self, x: Tensor, output_size: Sizes | None = None, scales: Sequence[float] | None = None) -> Tensor:
        return F.interpolate(x, output_size, scales, "trilinear", self.align_corners)


@attributes
class Conv2DTranspose(Builtin):
    """The gradient of a `Conv2D` by its input, whose shape is `input_size`."""

    out_channel: int
    kernel_size: Sizes
    pad_mode: str = "valid"
    pad: Sizes = 0
    pad_list: Sizes | None = None
    mode: int = 1
    stride: Sizes = 1
    dilation: Sizes = 1
    group: int = 1
    data_format: str = "NCHW"

    def __call__(self, dout: Tensor, weight: Tensor, input_size: Sizes) -> Tensor:
        choice(self.name, "data_format", self.data_format, ("NCHW",))
        stride, dilation = per_axis(self.stride, 2), per_axis(self.dilation, 2)
        whole = ops.conv_transpose(dout, weight, stride=stride, dilation=dilation, groups=self.group)
        tall, wide = (have - wanted for have, wanted in zip(whole.shape[2:], sizes(input_size)[2:], strict=True))
        given = ("pad", self.pad_list) if self.pad_list else (self.pad_mode, self.pad)
        padding = _neural.window_padding(self.name, *given, 2)
        top, left = (
            (max(tall, 0) // 2, max(wide, 0) // 2) if isinstance(padding, str) else (padding[0][0], padding[1][0])
        )
        return F.pad(whole, (-left, left - wide, -top, top - tall))


class Conv2DBackpropInput(Conv2DTranspose):
    """Another name for `Conv2DTranspose`."""


@attributes
class AvgPool3D(Builtin):
    """The mean of each window of a volume."""

    kernel_size: Sizes = 1
    strides: Sizes = 1
    pad_mode: str = "valid"
    pad: Sizes = 0
    ceil_mode: bool = False
    count_include_pad: bool = True
    divisor_override: int = 0
    data_format: str = "NCDHW"

    def __call__(self, x: Tensor) -> Tensor:
        choice(self.name, "data_format", self.data_format, ("NCDHW",))
        return ops.avg_pool(
            x,
            per_axis(self.kernel_size, 3),
            stride=per_axis(self.strides, 3),
            padding=_neural.window_padding(self.name, self.pad_mode, self.pad, 3),
            ceil_mode=self.ceil_mode,
            count_padding=self.count_include_pad,
            divisor=self.divisor_override or None,
        )


@attributes
class MaxPool3D(Builtin):
    """The largest value of each window of a volume."""

    kernel_size: Sizes = 1
    strides: Sizes = 1
    pad_mode: str = "VALID"
    pad_list: Sizes = 0
    ceil_mode: bool | None = None
    data_format: str = "NCDHW"

    def __call__(self, x: Tensor) -> Tensor:
        choice(self.name, "data_format", self.data_format, ("NCDHW",))
        kernel, stride = per_axis(self.kernel_size, 3), per_axis(self.strides, 3)
        padding = _neural.window_padding(self.name, self.pad_mode, self.pad_list, 3)
        return ops.max_pool(x, kernel, stride=stride, padding=padding, ceil_mode=bool(self.ceil_mode))


@attributes
class MaxPoolWithArgmaxV2(Builtin):
    """The largest value of each window, and its place."""

    kernel_size: Sizes
    strides: Sizes | None = None
    pads: Sizes = 0
    dilation: Sizes = (1, 1)
    ceil_mode: bool = False
    argmax_type: DTypeLike = dtypes.int64

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        window = self.kernel_size, self.strides, self.pads, self.dilation
        values, places = _neural.max_pool2d(x, *window, True, self.ceil_mode)
        return values, places.to(self.argmax_type)


@attributes
class NLLLoss(Builtin):
    """The loss of log-probabilities against labels, and the sum of the labels' weights."""

    reduction: str = "mean"
    ignore_index: int = -100

    def __call__(self, logits: Tensor, labels: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        total = _neural.nll_loss(-ops.ones_like(logits), labels, weight, self.ignore_index, "sum")
        return _neural.nll_loss(logits, labels, weight, self.ignore_index, self.reduction), total


@attributes
class LSTM(Builtin):
    """Layers over (time, batch, inputs), whose weights are one vector, as MindSpore lays them out on a CPU.

    It gives the outputs, both last states, and two ones in place of MindSpore's work space.
    """

    input_size: int
    hidden_size: int
    num_layers: int
    has_bias: bool
    bidirectional: bool
    dropout: float
    proj_size: int = 0

    def __call__(self, input: Tensor, h: Tensor, c: Tensor, w: Tensor) -> tuple[Tensor, ...]:
        refuse(self.name, proj_size=self.proj_size > 0, num_layers=self.num_layers > 1)
        count, rows = 1 + self.bidirectional, 4 * self.hidden_size
        lengths = [count * rows * width for width in (self.input_size, self.hidden_size, int(self.has_bias))]
        parts = [part.reshape(count, rows, -1) for part in ops.split(w.ravel()[: sum(lengths)], lengths) if part.size]
        layer = [Weights(parts[0][way], parts[1][way], *(x[way, :, 0] for x in parts[2:])) for way in range(count)]
        outputs, state = recurrent_layers("LSTM", input, (h, c), [layer])
        return outputs, *state, _arrays.ones((1, 1)), _arrays.ones((1, 1))


@attributes
class ROIAlign(Builtin):
    """Regions of images, each a row of (image, left, top, right, bottom), resampled to one size."""

    pooled_height: int
    pooled_width: int
    spatial_scale: float
    sample_num: int = 2
    roi_end_mode: int = 1

    def __call__(self, features: Tensor, rois: Tensor) -> Tensor:
        size, scale = (self.pooled_height, self.pooled_width), self.spatial_scale
        if choice(self.name, "roi_end_mode", self.roi_end_mode, (0, 1)):  # the last pixels count, and no size is forced
            rois = rois + Tensor([0, *[0.5 / scale] * 2, *[0.5 / scale + 1] * 2], rois.dtype)
        return boxes.align(features, rois, size, scale, self.sample_num, centred=bool(self.roi_end_mode))


@attributes
class NMSWithMask(Builtin):
    """Rows of a box and its score, best first; their numbers; and whether each overlaps no better one that is kept."""

    iou_threshold: float = 0.5

    def __call__(self, bboxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        ordered = bboxes[ops.argsort(bboxes[:, 4], descending=True)]
        kept = boxes.suppress(ordered[:, :4], ordered[:, 4], self.iou_threshold)
        numbers = _arrays.arange(len(bboxes), dtype=dtypes.int32)
        return ordered, numbers, ops.isin(numbers, kept)


@attributes
class Dropout2D(Builtin):
    """Keeps each channel with probability `keep_prob`, scaled up, and also gives the mask of the elements kept."""

    keep_prob: float = 0.5

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        scale = ops.dropout(ops.ones_like(x), 1 - self.keep_prob, shape=x.shape[:2] + (1,) * (x.ndim - 2))
        return x * scale, scale > 0


class Dropout3D(Dropout2D):
    """`Dropout2D` for volumes."""


class StandardLaplace(Drawing):
    """Draws from the Laplace distribution of scale 1."""

    def __call__(self, shape: Sizes) -> Tensor:
        with self._drawing():
            return _random.standard_laplace(shape)


class UniformInt(Drawing):
    """Integers from `minval` up to `maxval`."""

    def __call__(self, shape: Sizes, minval: int, maxval: int) -> Tensor:
        with self._drawing():
            return _random.randint(minval, maxval, shape, dtype=dtypes.int32)


class RandomShuffle(Drawing):
    """The rows in a random order."""

    def __call__(self, x: Tensor) -> Tensor:
        with self._drawing():
            return _random.shuffle(x)


class RandomGamma(Drawing):
    """For each place of `shape`, a draw from the gamma distribution of each of `alpha`."""

    def __call__(self, shape: Sizes, alpha: Tensor) -> Tensor:
        with self._drawing():
            return _random.random_gamma(shape, alpha)


class RandomPoisson(Drawing):
    """For each place of `shape`, a draw from the Poisson distribution of each `rate`."""

    def __init__(self, seed: int = 0, seed2: int = 0, dtype: DTypeLike = dtypes.int64) -> None:
        super().__init__(seed, seed2)
        self.dtype = dtype

    def __call__(self, shape: Sizes, rate: Tensor) -> Tensor:
        with self._drawing():
            return _random.random_poisson(shape, rate, dtype=self.dtype)


class Multinomial(Drawing):
    """Places along the last axis, drawn with replacement in proportion to the weights there."""

    def __init__(self, seed: int = 0, seed2: int = 0, dtype: DTypeLike = dtypes.int32) -> None:
        super().__init__(seed, seed2)
        self.dtype = dtype

    def __call__(self, x: Tensor, num_samples: int) -> Tensor:
        with self._drawing():
            return _random.multinomial(x, int(num_samples)).to(self.dtype)


class RandomChoiceWithMask(Drawing):
    """The operator of `choice_with_mask`."""

    def __init__(self, count: int = 256, seed: int = 0, seed2: int = 0) -> None:
        super().__init__(seed, seed2)
        self.count = count

    def __call__(self, input_x: Tensor) -> tuple[Tensor, Tensor]:
        with self._drawing():
            return _random.choice_with_mask(input_x, self.count)
