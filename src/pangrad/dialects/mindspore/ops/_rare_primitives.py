"""The rarer operator classes, each of which passes its attributes on to a function."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, Sizes
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import (
    _arrays,
    _fourier,
    _linear_algebra,
    _losses,
    _math,
    _neural,
    _random,
    _rearranging,
    _scattering,
    _special,
    _statistics,
    _vision,
)
from pangrad.dialects.mindspore.ops._primitive import Builtin, attributes


@attributes
class AdaptiveAvgPool3D(Builtin):
    """The operator of `adaptive_avg_pool3d`."""

    output_size: Sizes

    def __call__(self, x: Tensor) -> Tensor:
        return _neural.adaptive_avg_pool3d(x, self.output_size)


@attributes
class AdaptiveMaxPool2D(Builtin):
    """The operator of `adaptive_max_pool2d`."""

    output_size: Sizes

    def __call__(self, input: Tensor) -> Tree:
        return _neural.adaptive_max_pool2d(input, self.output_size, True)


@attributes
class AffineGrid(Builtin):
    """The operator of `affine_grid`."""

    align_corners: bool = False

    def __call__(self, theta: Tensor, output_size: Sizes) -> Tensor:
        return _neural.affine_grid(theta, output_size, self.align_corners)


@attributes
class ApproximateEqual(Builtin):
    """The operator of `approximate_equal`."""

    tolerance: float = 1e-5

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return _special.approximate_equal(x, y, self.tolerance)


@attributes
class BCEWithLogitsLoss(Builtin):
    """The operator of `binary_cross_entropy_with_logits`."""

    reduction: str = "mean"

    def __call__(
        self, input: Tensor, target: Tensor, weight: Tensor | None = None, posWeight: Tensor | None = None
    ) -> Tensor:
        return _neural.binary_cross_entropy_with_logits(input, target, weight, posWeight, self.reduction)


@attributes
class BartlettWindow(Builtin):
    """The operator of `bartlett_window`."""

    periodic: bool = True
    dtype: DTypeLike = dtypes.float32

    def __call__(self, window_length: int) -> Tensor:
        return _fourier.bartlett_window(window_length, self.periodic, dtype=self.dtype)


@attributes
class BlackmanWindow(Builtin):
    """The operator of `blackman_window`."""

    periodic: bool = True
    dtype: DTypeLike = dtypes.float32

    def __call__(self, window_length: int) -> Tensor:
        return _fourier.blackman_window(window_length, self.periodic, dtype=self.dtype)


@attributes
class HammingWindow(Builtin):
    """The operator of `hamming_window`."""

    periodic: bool = True
    alpha: float = 0.54
    beta: float = 0.46
    dtype: DTypeLike = dtypes.float32

    def __call__(self, length: int) -> Tensor:
        return _fourier.hamming_window(length, self.periodic, self.alpha, self.beta, dtype=self.dtype)


@attributes
class BoundingBoxDecode(Builtin):
    """The operator of `bounding_box_decode`."""

    max_shape: Sizes
    means: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0)
    wh_ratio_clip: float = 0.016

    def __call__(self, anchor_box: Tensor, deltas: Tensor) -> Tensor:
        return _vision.bounding_box_decode(
            anchor_box, deltas, self.max_shape, self.means, self.stds, self.wh_ratio_clip
        )


@attributes
class BoundingBoxEncode(Builtin):
    """The operator of `bounding_box_encode`."""

    means: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    stds: Sequence[float] = (1.0, 1.0, 1.0, 1.0)

    def __call__(self, anchor_box: Tensor, groundtruth_box: Tensor) -> Tensor:
        return _vision.bounding_box_encode(anchor_box, groundtruth_box, self.means, self.stds)


@attributes
class Bucketize(Builtin):
    """The operator of `bucketize`."""

    boundaries: Sequence[float]

    def __call__(self, input: Tensor) -> Tensor:
        return _statistics.bucketize(input, self.boundaries, right=True)


@attributes
class ChannelShuffle(Builtin):
    """The operator of `channel_shuffle`."""

    group: int

    def __call__(self, x: Tensor) -> Tensor:
        return _vision.channel_shuffle(x, self.group)


@attributes
class Cholesky(Builtin):
    """The operator of `cholesky`."""

    upper: bool = False

    def __call__(self, input_x: Tensor) -> Tensor:
        return _linear_algebra.cholesky(input_x, self.upper)


@attributes
class CholeskySolve(Builtin):
    """The operator of `cholesky_solve`."""

    upper: bool = False

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor:
        return _linear_algebra.cholesky_solve(x1, x2, self.upper)


@attributes
class Col2Im(Builtin):
    """The operator of `col2im`."""

    kernel_size: Sizes
    dilation: Sizes = 1
    padding: Sizes = 0
    stride: Sizes = 1

    def __call__(self, x: Tensor, output_size: Sizes) -> Tensor:
        return _rearranging.col2im(x, output_size, self.kernel_size, self.dilation, self.padding, self.stride)


@attributes
class CropAndResize(Builtin):
    """The operator of `crop_and_resize`."""

    method: str = "bilinear"
    extrapolation_value: float = 0.0

    def __call__(self, x: Tensor, boxes: Tensor, box_index: Tensor, crop_size: Sizes) -> Tensor:
        return _vision.crop_and_resize(x, boxes, box_index, crop_size, self.method, self.extrapolation_value)


@attributes
class Cross(Builtin):
    """The operator of `cross`."""

    dim: int | None = None

    def __call__(self, input: Tensor, other: Tensor) -> Tensor:
        return _linear_algebra.cross(input, other, self.dim)


@attributes
class Cummin(Builtin):
    """The operator of `cummin`."""

    axis: int

    def __call__(self, input: Tensor) -> Tree:
        return _statistics.cummin(input, self.axis)


@attributes
class Cummax(Builtin):
    """The operator of `cummax`."""

    axis: int

    def __call__(self, input: Tensor) -> Tree:
        return _statistics.cummax(input, self.axis)


@attributes
class GLU(Builtin):
    """The operator of `glu`."""

    axis: int = -1

    def __call__(self, x: Tensor) -> Tensor:
        return _neural.glu(x, self.axis)


@attributes
class GridSampler2D(Builtin):
    """The operator of `grid_sample`."""

    interpolation_mode: str = "bilinear"
    padding_mode: str = "zeros"
    align_corners: bool = False

    def __call__(self, input_x: Tensor, grid: Tensor) -> Tensor:
        return _neural.grid_sample(input_x, grid, self.interpolation_mode, self.padding_mode, self.align_corners)


@attributes
class Histogram(Builtin):
    """The operator of `histc`."""

    bins: int = 100
    min: float = 0.0
    max: float = 0.0

    def __call__(self, x: Tensor) -> Tensor:
        return _statistics.histc(x, self.bins, self.min, self.max)


@attributes
class IOU(Builtin):
    """The operator of `iou`."""

    mode: str = "iou"

    def __call__(self, anchor_boxes: Tensor, gt_boxes: Tensor) -> Tensor:
        return _vision.iou(anchor_boxes, gt_boxes, self.mode)


@attributes
class InTopK(Builtin):
    """The operator of `intopk`."""

    k: int

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor:
        return _statistics.intopk(x1, x2, self.k)


@attributes
class IndexAdd(Builtin):
    """The operator of `index_add`."""

    axis: int
    use_lock: bool = True
    check_index_bound: bool = True

    def __call__(self, x: Tensor, indices: Tensor, y: Tensor) -> Tensor:
        return _scattering.index_add(x, indices, y, self.axis)


@attributes
class InplaceAdd(Builtin):
    """The operator of `inplace_add`."""

    indices: Sizes

    def __call__(self, x: Tensor, input_v: Tensor) -> Tensor:
        return _scattering.inplace_add(x, input_v, self.indices)


@attributes
class InplaceSub(Builtin):
    """The operator of `inplace_sub`."""

    indices: Sizes

    def __call__(self, x: Tensor, input_v: Tensor) -> Tensor:
        return _scattering.inplace_sub(x, input_v, self.indices)


@attributes
class InplaceIndexAdd(Builtin):
    """The operator of `inplace_index_add`."""

    axis: int

    def __call__(self, var: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return _scattering.inplace_index_add(var, indices, updates, self.axis)


@attributes
class IsClose(Builtin):
    """The operator of `isclose`."""

    rtol: float = 1e-5
    atol: float = 1e-8
    equal_nan: bool = False

    def __call__(self, input: Tensor, other: Tensor) -> Tensor:
        return _math.isclose(input, other, self.rtol, self.atol, self.equal_nan)


@attributes
class KLDivLoss(Builtin):
    """The operator of `kl_div`."""

    reduction: str = "mean"

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        return _neural.kl_div(logits, labels, self.reduction)


@attributes
class LRN(Builtin):
    """The operator of `lrn`."""

    depth_radius: int = 5
    bias: float = 1.0
    alpha: float = 1.0
    beta: float = 0.5
    norm_region: str = "ACROSS_CHANNELS"

    def __call__(self, x: Tensor) -> Tensor:
        return _vision.lrn(x, self.depth_radius, self.bias, self.alpha, self.beta, self.norm_region)


@attributes
class LogSpace(Builtin):
    """The operator of `logspace`."""

    steps: int = 10
    base: float = 10
    dtype: DTypeLike = dtypes.float32

    def __call__(self, start: Tensor, end: Tensor) -> Tensor:
        return _rearranging.logspace(start, end, self.steps, self.base, dtype=self.dtype)


@attributes
class Logit(Builtin):
    """The operator of `logit`."""

    eps: float = -1.0

    def __call__(self, input: Tensor) -> Tensor:
        return _special.logit(input, self.eps)


@attributes
class LuUnpack(Builtin):
    """The operator of `lu_unpack`."""

    unpack_data: bool = True
    unpack_pivots: bool = True

    def __call__(self, LU_data: Tensor, LU_pivots: Tensor) -> Tree:
        return _linear_algebra.lu_unpack(LU_data, LU_pivots, self.unpack_data, self.unpack_pivots)


@attributes
class MatrixInverse(Builtin):
    """The operator of `inverse`."""

    adjoint: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        return _math.inverse(x.mH if self.adjoint else x)


@attributes
class MatrixPower(Builtin):
    """The operator of `matrix_power`."""

    n: int

    def __call__(self, x: Tensor) -> Tensor:
        return _linear_algebra.matrix_power(x, self.n)


@attributes
class MatrixSolve(Builtin):
    """The operator of `matrix_solve`."""

    adjoint: bool = False

    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        return _linear_algebra.matrix_solve(matrix, rhs, self.adjoint)


@attributes
class Meshgrid(Builtin):
    """The operator of `meshgrid`."""

    indexing: str = "xy"

    def __call__(self, inputs: Sequence[Tensor]) -> Tree:
        return _arrays.meshgrid(*inputs, indexing=self.indexing)


@attributes
class MirrorPad(Builtin):
    """The operator of `mirror_pad`."""

    mode: str = "REFLECT"

    def __call__(self, input_x: Tensor, paddings: Tensor) -> Tensor:
        return _rearranging.mirror_pad(input_x, paddings, self.mode)


@attributes
class MultiMarginLoss(Builtin):
    """The operator of `multi_margin_loss`."""

    p: int = 1
    margin: float = 1.0
    reduction: str = "mean"

    def __call__(self, x: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        return _losses.multi_margin_loss(x, target, self.p, self.margin, weight, self.reduction)


@attributes
class Mvlgamma(Builtin):
    """The operator of `mvlgamma`."""

    p: int

    def __call__(self, x: Tensor) -> Tensor:
        return _special.mvlgamma(x, self.p)


@attributes
class Padding(Builtin):
    """The operator of `padding`."""

    pad_dim_size: int = 8

    def __call__(self, x: Tensor) -> Tensor:
        return _rearranging.padding(x, self.pad_dim_size)


@attributes
class Pdist(Builtin):
    """The operator of `pdist`."""

    p: float = 2.0

    def __call__(self, x: Tensor) -> Tensor:
        return _statistics.pdist(x, self.p)


@attributes
class Qr(Builtin):
    """The operator of `qr`."""

    full_matrices: bool = False

    def __call__(self, x: Tensor) -> Tree:
        return _linear_algebra.qr(x, "complete" if self.full_matrices else "reduced")


@attributes
class RandomCategorical(Builtin):
    """The operator of `random_categorical`."""

    dtype: DTypeLike = dtypes.int64

    def __call__(self, logits: Tensor, num_sample: int, seed: int = 0) -> Tensor:
        return _random.random_categorical(logits, num_sample, seed, self.dtype)


@attributes
class ReduceStd(Builtin):
    """The operator of `std_mean`."""

    axis: Axes = ()
    unbiased: bool = True
    keep_dims: bool = False

    def __call__(self, x: Tensor) -> Tree:
        return _statistics.std_mean(x, self.axis, self.unbiased, self.keep_dims)


@attributes
class Renorm(Builtin):
    """The operator of `renorm`."""

    p: float
    dim: int
    maxnorm: float

    def __call__(self, x: Tensor) -> Tensor:
        return _statistics.renorm(x, self.p, self.dim, self.maxnorm)


@attributes
class ReverseSequence(Builtin):
    """The operator of `reverse_sequence`."""

    seq_dim: int
    batch_dim: int = 0

    def __call__(self, x: Tensor, seq_lengths: Tensor) -> Tensor:
        return _rearranging.reverse_sequence(x, seq_lengths, self.seq_dim, self.batch_dim)


@attributes
class SearchSorted(Builtin):
    """The operator of `searchsorted`."""

    dtype: DTypeLike = dtypes.int64
    right: bool = False

    def __call__(self, sorted_sequence: Tensor, values: Tensor, sorter: Tensor | None = None) -> Tensor:
        return _statistics.searchsorted(sorted_sequence, values, right=self.right, sorter=sorter).to(self.dtype)


@attributes
class LowerBound(Builtin):
    """The operator of `searchsorted`."""

    out_type: DTypeLike = dtypes.int32

    def __call__(self, sorted_x: Tensor, values: Tensor) -> Tensor:
        return _statistics.searchsorted(sorted_x, values).to(self.out_type)


@attributes
class UpperBound(Builtin):
    """The operator of `searchsorted`."""

    out_type: DTypeLike = dtypes.int32

    def __call__(self, sorted_x: Tensor, values: Tensor) -> Tensor:
        return _statistics.searchsorted(sorted_x, values, right=True).to(self.out_type)


@attributes
class SpaceToBatchND(Builtin):
    """The operator of `space_to_batch_nd`."""

    block_shape: Sizes
    paddings: Sequence[Sizes]

    def __call__(self, input_x: Tensor) -> Tensor:
        return _rearranging.space_to_batch_nd(input_x, self.block_shape, self.paddings)


@attributes
class BatchToSpaceND(Builtin):
    """The operator of `batch_to_space_nd`."""

    block_shape: Sizes
    crops: Sequence[Sizes]

    def __call__(self, input_x: Tensor) -> Tensor:
        return _rearranging.batch_to_space_nd(input_x, self.block_shape, self.crops)


@attributes
class TensorScatterElements(Builtin):
    """The operator of `tensor_scatter_elements`."""

    axis: int = 0
    reduction: str = "none"

    def __call__(self, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return _scattering.tensor_scatter_elements(data, indices, updates, self.axis, self.reduction)


@attributes
class Tril(Builtin):
    """The operator of `tril`."""

    diagonal: int = 0

    def __call__(self, x: Tensor) -> Tensor:
        return _arrays.tril(x, self.diagonal)


@attributes
class TrilIndices(Builtin):
    """The operator of `tril_indices`."""

    row: int
    col: int
    offset: int = 0
    dtype: DTypeLike = dtypes.int32

    def __call__(self) -> Tensor:
        return _rearranging.tril_indices(self.row, self.col, self.offset, dtype=self.dtype)


@attributes
class TriuIndices(Builtin):
    """The operator of `triu_indices`."""

    row: int
    col: int
    offset: int = 0
    dtype: DTypeLike = dtypes.int32

    def __call__(self) -> Tensor:
        return _rearranging.triu_indices(self.row, self.col, self.offset, dtype=self.dtype)


@attributes
class Roll(Builtin):
    """The operator of `roll`."""

    shifts: Sizes
    dims: Sizes | None = None

    def __call__(self, input: Tensor) -> Tensor:
        return _arrays.roll(input, self.shifts, self.dims)


class GridSampler3D(GridSampler2D):
    """The operator of `grid_sample`, for volumes."""


@attributes
class _Writing(Builtin):
    use_locking: bool = False


class ScatterAdd(_Writing):
    """The operator of `scatter_add`."""

    __call__ = staticmethod(_scattering.scatter_add)


class ScatterDiv(_Writing):
    """The operator of `scatter_div`."""

    __call__ = staticmethod(_scattering.scatter_div)


class ScatterMax(_Writing):
    """The operator of `scatter_max`."""

    __call__ = staticmethod(_scattering.scatter_max)


class ScatterMin(_Writing):
    """The operator of `scatter_min`."""

    __call__ = staticmethod(_scattering.scatter_min)


class ScatterMul(_Writing):
    """The operator of `scatter_mul`."""

    __call__ = staticmethod(_scattering.scatter_mul)


class ScatterSub(_Writing):
    """The operator of `scatter_sub`."""

    __call__ = staticmethod(_scattering.scatter_sub)


class ScatterUpdate(_Writing):
    """The operator of `scatter_update`."""

    __call__ = staticmethod(_scattering.scatter_update)


class ScatterNdAdd(_Writing):
    """The operator of `scatter_nd_add`."""

    __call__ = staticmethod(_scattering.scatter_nd_add)


class ScatterNdDiv(_Writing):
    """The operator of `scatter_nd_div`."""

    __call__ = staticmethod(_scattering.scatter_nd_div)


class ScatterNdMax(_Writing):
    """The operator of `scatter_nd_max`."""

    __call__ = staticmethod(_scattering.scatter_nd_max)


class ScatterNdMin(_Writing):
    """The operator of `scatter_nd_min`."""

    __call__ = staticmethod(_scattering.scatter_nd_min)


class ScatterNdMul(_Writing):
    """The operator of `scatter_nd_mul`."""

    __call__ = staticmethod(_scattering.scatter_nd_mul)


class ScatterNdSub(_Writing):
    """The operator of `scatter_nd_sub`."""

    __call__ = staticmethod(_scattering.scatter_nd_sub)


class ScatterNdUpdate(_Writing):
    """The operator of `scatter_nd_update`."""

    __call__ = staticmethod(_scattering.scatter_nd_update)
