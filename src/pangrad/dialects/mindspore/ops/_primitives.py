"""Operator classes with attributes, which are given ahead of the call."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, choice, per_axis, sizes
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import _arrays, _composite, _math, _neural, _random
from pangrad.dialects.mindspore.ops._primitive import Builtin, Drawing, attributes
from pangrad.ops.composites.lengths import of_unit_length
from pangrad.ops.composites.scans import scanned
from pangrad.ops.resampling import resize


def transposed_matmul(a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool) -> Tensor:
    return (ops.matrix_transpose(a) if transpose_a else a) @ (ops.matrix_transpose(b) if transpose_b else b)


def resize_images(method: str, x: Tensor, size: Sizes, align_corners: bool, half_pixel_centers: bool) -> Tensor:
    coordinates = "corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    return resize(x, sizes(size), method, coordinates=coordinates)


class _Reduction(Builtin):
    def __init__(self, keep_dims: bool = False) -> None:
        super().__init__()
        self.keep_dims = keep_dims


class ReduceSum(_Reduction):
    """The sum along the axes. No axes means all of them, or with `skip_mode` none."""

    skip_mode = False

    def __init__(self, keep_dims: bool = False, skip_mode: bool = False) -> None:
        super().__init__(keep_dims)
        self.skip_mode = skip_mode

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return ops.copy(x) if self.skip_mode and axes(axis) is None else _math.reduce_sum(x, axis, self.keep_dims)


class ReduceMean(_Reduction):
    """The mean along the axes, or of everything."""

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return _math.mean(x, axis, self.keep_dims)


class ReduceMax(_Reduction):
    """The largest values along the axes, or of all."""

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return _math.amax(x, axis, self.keep_dims)


class ReduceMin(_Reduction):
    """The smallest values along the axes, or of all."""

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return _math.amin(x, axis, self.keep_dims)


class ReduceProd(_Reduction):
    """The product along the axes, or of everything."""

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return _math.reduce_prod(x, axis, self.keep_dims)


class ReduceAll(_Reduction):
    """Whether every element along the axes is true."""

    def __call__(self, input: Tensor, axis: Axes = None) -> Tensor:
        return _math.all(input, axis, self.keep_dims)


class ReduceAny(_Reduction):
    """Whether some element along the axes is true."""

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return _math.any(x, axis, self.keep_dims)


class Argmax(Builtin):
    """The place of the first largest value along an axis."""

    def __init__(self, axis: int = -1, output_type: DTypeLike = dtypes.int32) -> None:
        super().__init__()
        self.axis, self.output_type = axis, output_type

    def __call__(self, input_x: Tensor) -> Tensor:
        return ops.argmax(input_x, axis=self.axis).to(self.output_type)


class Argmin(Builtin):
    """The place of the first smallest value along an axis."""

    def __init__(self, axis: int = -1, output_type: DTypeLike = dtypes.int32) -> None:
        super().__init__()
        self.axis, self.output_type = axis, output_type

    def __call__(self, x: Tensor) -> Tensor:
        return ops.argmin(x, axis=self.axis).to(self.output_type)


class ArgMaxWithValue(Builtin):
    """The places of the largest values along an axis, and those values."""

    def __init__(self, axis: int = 0, keep_dims: bool = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = axis, keep_dims

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        values, places = _math.max(input, self.axis, self.keep_dims)
        return places, values


class ArgMinWithValue(Builtin):
    """The places of the smallest values along an axis, and those values."""

    def __init__(self, axis: int = 0, keep_dims: bool = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = axis, keep_dims

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        values, places = _math.min(input, self.axis, self.keep_dims)
        return places, values


class CumSum(Builtin):
    """Running sums, perhaps without each element itself, or from the far end."""

    def __init__(self, exclusive: bool = False, reverse: bool = False) -> None:
        super().__init__()
        self.exclusive, self.reverse = exclusive, reverse

    def __call__(self, input: Tensor, axis: int) -> Tensor:
        return scanned(ops.cumulative_sum, input, axis, exclusive=self.exclusive, reverse=self.reverse).to(input.dtype)


class Sort(Builtin):
    """The values in order, and the places that they came from."""

    def __init__(self, axis: int = -1, descending: bool = False) -> None:
        super().__init__()
        self.axis, self.descending = axis, descending

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return _arrays.sort(x, self.axis, self.descending)


class TopK(Builtin):
    """The `k` largest values along the last axis, in order, and their places."""

    def __init__(self, sorted: bool = True) -> None:
        super().__init__()
        self.sorted = sorted

    def __call__(self, input_x: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return _arrays.topk(input_x, k)


class MatMul(Builtin):
    """The product of two matrices, each perhaps transposed first."""

    def __init__(self, transpose_a: bool = False, transpose_b: bool = False) -> None:
        super().__init__()
        self.transpose_a, self.transpose_b = transpose_a, transpose_b

    def __call__(self, input: Tensor, mat2: Tensor) -> Tensor:
        return transposed_matmul(input, mat2, self.transpose_a, self.transpose_b)


class BatchMatMul(Builtin):
    """The products of two batches of matrices, each perhaps transposed first."""

    def __init__(self, transpose_a: bool = False, transpose_b: bool = False) -> None:
        super().__init__()
        self.transpose_a, self.transpose_b = transpose_a, transpose_b

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return transposed_matmul(x, y, self.transpose_a, self.transpose_b)


class L2Normalize(Builtin):
    """Vectors scaled to length 1. `epsilon` is a floor under the squared length."""

    def __init__(self, axis: Sizes = 0, epsilon: float = 1e-4) -> None:
        super().__init__()
        self.axis, self.epsilon = axis, epsilon

    def __call__(self, x: Tensor) -> Tensor:
        return of_unit_length(x, axes(self.axis), self.epsilon)


class Range(Builtin):
    """Numbers from `start` up to `end`."""

    def __init__(self, maxlen: int = 1000000) -> None:
        super().__init__()
        self.maxlen = maxlen

    def __call__(self, start: Operand, end: Operand, step: Operand) -> Tensor:
        return _arrays.arange(start, end, step)


class Concat(Builtin):
    """The tensors joined along an axis that they have."""

    def __init__(self, axis: int = 0) -> None:
        super().__init__()
        self.axis = axis

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        return _arrays.cat(tensors, self.axis)


class Stack(Builtin):
    """The tensors joined along a new axis."""

    def __init__(self, axis: int = 0) -> None:
        super().__init__()
        self.axis = axis

    def __call__(self, input_x: Sequence[Tensor]) -> Tensor:
        return _arrays.stack(input_x, self.axis)


class Unstack(Builtin):
    """The slices along an axis, of which there must be `num` if that is given."""

    num: int | None = None  # for pickles that lack it

    def __init__(self, axis: int = 0, num: int | None = None) -> None:
        super().__init__()
        self.axis, self.num = axis, num

    def __call__(self, input_x: Tensor) -> tuple[Tensor, ...]:
        if self.num not in (None, input_x.shape[self.axis]):
            raise ShapeError(f"Axis {self.axis} of shape {input_x.shape} doesn't hold {self.num} slices.")
        return _arrays.unstack(input_x, self.axis)


class Split(Builtin):
    """So many equal parts along an axis."""

    def __init__(self, axis: int = 0, output_num: int = 1) -> None:
        super().__init__()
        self.axis, self.output_num = axis, output_num

    def __call__(self, input_x: Tensor) -> tuple[Tensor, ...]:
        if input_x.shape[self.axis] % self.output_num:
            raise ShapeError(f"Split can't cut axis {self.axis} of {input_x.shape} into {self.output_num} equal parts.")
        return _arrays.chunk(input_x, self.output_num, self.axis)


class Squeeze(Builtin):
    """The tensor without the given axes of size 1, or without all such."""

    def __init__(self, axis: Axes = ()) -> None:
        super().__init__()
        self.axis = axis

    def __call__(self, input: Tensor) -> Tensor:
        return _arrays.squeeze(input, self.axis)


class BroadcastTo(Builtin):
    """The tensor stretched to a shape, in which -1 keeps a size."""

    def __init__(self, shape: Sizes) -> None:
        super().__init__()
        self.shape = shape

    def __call__(self, input: Tensor) -> Tensor:
        return _arrays.broadcast_to(input, self.shape)


class ReverseV2(Builtin):
    """The elements in the opposite order along some axes."""

    def __init__(self, axis: Sizes) -> None:
        super().__init__()
        self.axis = axis

    def __call__(self, input: Tensor) -> Tensor:
        return _arrays.flip(input, self.axis)


class StridedSlice(Builtin):
    """A subscript given as bounds and steps. Bit `i` of a mask changes the meaning of entry `i`."""

    def __init__(
        self,
        begin_mask: int = 0,
        end_mask: int = 0,
        ellipsis_mask: int = 0,
        new_axis_mask: int = 0,
        shrink_axis_mask: int = 0,
    ) -> None:
        super().__init__()
        self.begin_mask, self.end_mask, self.ellipsis_mask = begin_mask, end_mask, ellipsis_mask
        self.new_axis_mask, self.shrink_axis_mask = new_axis_mask, shrink_axis_mask

    def __call__(self, input_x: Tensor, begin: Sizes, end: Sizes, strides: Sizes) -> Tensor:
        masks = self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask
        return _arrays.strided_slice(input_x, begin, end, strides, *masks)


class Gather(Builtin):
    """The slices along an axis that the indices name."""

    def __init__(self, batch_dims: int = 0) -> None:
        super().__init__()
        self.batch_dims = batch_dims

    def __call__(self, input_params: Tensor, input_indices: Tensor, axis: int) -> Tensor:
        return _arrays.gather(input_params, input_indices, axis, self.batch_dims)


class OneHot(Builtin):
    """A new axis of size `depth`, with `on_value` at each index and `off_value` elsewhere."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = axis

    def __call__(self, indices: Tensor, depth: int, on_value: Operand, off_value: Operand) -> Tensor:
        return _arrays.one_hot(indices, depth, on_value, off_value, self.axis)


class Pad(Builtin):
    """Zeros around the tensor: a (before, after) for each axis."""

    def __init__(self, paddings: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.paddings = paddings

    def __call__(self, input_x: Tensor) -> Tensor:
        return ops.pad(input_x, self.paddings)


class Elu(Builtin):
    """Negative elements become `alpha * (exp(x) - 1)`."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__()
        self.alpha = alpha

    def __call__(self, input_x: Tensor) -> Tensor:
        return _neural.elu(input_x, self.alpha)


class Softmax(Builtin):
    """Scores as probabilities that add up to 1 along an axis."""

    def __init__(self, axis: Sizes = -1) -> None:
        super().__init__()
        self.axis = axis

    def __call__(self, input: Tensor) -> Tensor:
        return _neural.softmax(input, self.axis)


class LogSoftmax(Builtin):
    """The logarithm of the softmax, without overflow."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = axis

    def __call__(self, logits: Tensor) -> Tensor:
        return _neural.log_softmax(logits, self.axis)


class BiasAdd(Builtin):
    """Add one number to each channel."""

    data_format = "NCHW"  # for pickles that lack it

    def __init__(self, data_format: str = "NCHW") -> None:
        super().__init__()
        self.data_format = data_format

    def __call__(self, input_x: Tensor, bias: Tensor) -> Tensor:
        return input_x + bias if self.data_format == "NHWC" else _neural.bias_add(input_x, bias)


class AdaptiveAvgPool2D(Builtin):
    """The means of a grid of windows that covers the last two axes."""

    def __init__(self, output_size: Sizes) -> None:
        super().__init__()
        self.output_size = output_size

    def __call__(self, input_x: Tensor) -> Tensor:
        return _neural.adaptive_avg_pool2d(input_x, self.output_size)


class Conv2D(Builtin):
    """Slide the filters in `weight` over a batch of images."""

    data_format = "NCHW"  # for pickles that lack it

    def __init__(
        self,
        out_channel: int,
        kernel_size: Sizes,
        mode: int = 1,
        pad_mode: str = "valid",
        pad: Sizes = 0,
        stride: Sizes = 1,
        dilation: Sizes = 1,
        group: int = 1,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__()
        self.out_channel, self.kernel_size, self.mode = out_channel, kernel_size, mode
        self.pad_mode, self.pad, self.stride = pad_mode, pad, stride
        self.dilation, self.group, self.data_format = dilation, group, data_format

    def __call__(self, x: Tensor, weight: Tensor) -> Tensor:
        choice("Conv2D", "data_format", self.data_format, ("NCHW",))
        return _neural.conv2d(x, weight, None, self.stride, self.pad_mode, self.pad, self.dilation, self.group)


class ResizeBilinear(Builtin):
    """Images at a fixed size, by linear interpolation."""

    def __init__(self, size: Sizes, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.size, self.align_corners, self.half_pixel_centers = size, align_corners, half_pixel_centers

    def __call__(self, x: Tensor) -> Tensor:
        return resize_images("linear", x, self.size, self.align_corners, self.half_pixel_centers)


class ResizeBilinearV2(Builtin):
    """Images at the size of each call, by linear interpolation."""

    def __init__(self, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.align_corners, self.half_pixel_centers = align_corners, half_pixel_centers

    def __call__(self, image: Tensor, size: Sizes) -> Tensor:
        return resize_images("linear", image, size, self.align_corners, self.half_pixel_centers)


class ResizeNearestNeighbor(Builtin):
    """Images at a fixed size, each pixel from the nearest old one."""

    def __init__(self, size: Sizes, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.size, self.align_corners, self.half_pixel_centers = size, align_corners, half_pixel_centers

    def __call__(self, input_x: Tensor) -> Tensor:
        return resize_images("nearest", input_x, self.size, self.align_corners, self.half_pixel_centers)


@attributes
class LayerNorm(Builtin):
    """Standardizes from an axis on, then scales and shifts. It also gives the means and the variances."""

    begin_norm_axis: int = 1
    begin_params_axis: int = 1
    epsilon: float = 1e-7

    def __call__(self, input_x: Tensor, gamma: Tensor, beta: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        along = tuple(range(input_x.ndim)[self.begin_norm_axis :])
        result = ops.standardize(input_x, along, eps=self.epsilon)[0] * gamma + beta
        return result, input_x.mean(along, True), _math.var(input_x, along, 0, True)


class SparseSoftmaxCrossEntropyWithLogits(Builtin):
    """The mean loss of scores against labels, or with `is_grad` its gradient."""

    is_grad = False  # for pickles that lack it

    def __init__(self, is_grad: bool = False) -> None:
        super().__init__()
        self.is_grad = is_grad

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.is_grad:
            return (ops.softmax(logits) - _arrays.one_hot(labels, logits.shape[1])) / len(logits)
        return _neural.softmax_cross_entropy(logits, labels, True, "mean")


class BinaryCrossEntropy(Builtin):
    """The loss of probabilities against yes-or-no labels."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = reduction

    def __call__(self, input: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        return _neural.binary_cross_entropy(input, target, weight, self.reduction)


class SmoothL1Loss(Builtin):
    """An error that is quadratic below `beta`, and has slope 1 beyond."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__()
        self.beta, self.reduction = beta, reduction

    def __call__(self, prediction: Tensor, target: Tensor) -> Tensor:
        return _neural.smooth_l1_loss(prediction, target, self.beta, self.reduction)


class _Pool(Builtin):
    def __init__(
        self, kernel_size: Sizes = 1, strides: Sizes = 1, pad_mode: str = "valid", data_format: str = "NCHW"
    ) -> None:
        super().__init__()
        self.kernel_size, self.strides, self.pad_mode = kernel_size, strides, pad_mode
        self.data_format = choice(self.name, "data_format", data_format, ("NCHW",))

    def _slide(self, pool: Callable[..., Tensor], x: Tensor) -> Tensor:
        padding = _neural.window_padding(self.name, self.pad_mode, 0, 2)
        return pool(x, per_axis(self.kernel_size, 2), stride=per_axis(self.strides, 2), padding=padding)


class MaxPool(_Pool):
    """The largest value of each window."""

    def __call__(self, x: Tensor) -> Tensor:
        return self._slide(ops.max_pool, x)


class AvgPool(_Pool):
    """The mean of each window, in which padding doesn't count."""

    def __call__(self, x: Tensor) -> Tensor:
        return self._slide(functools.partial(ops.avg_pool, count_padding=False), x)


class StandardNormal(Drawing):
    """Draws from the standard normal distribution."""

    def __call__(self, shape: Sizes) -> Tensor:
        with self._drawing():
            return _random.randn(shape)


class UniformReal(Drawing):
    """Uniform draws from [0, 1)."""

    def __call__(self, shape: Sizes) -> Tensor:
        with self._drawing():
            return _random.rand(shape)


class Dropout(Drawing):
    """Keeps each element with probability `keep_prob`, scaled up, and also gives the mask of those kept."""

    def __init__(self, keep_prob: float = 0.5, Seed0: int = 0, Seed1: int = 0) -> None:
        super().__init__(Seed0, Seed1)
        self.keep_prob = keep_prob

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        with self._drawing():
            scale = ops.dropout(ops.ones_like(x), 1 - self.keep_prob)
        return x * scale, _arrays.cast(scale > 0, x.dtype)


class ControlDepend(Builtin):
    """MindSpore 1's way to order two ops, which run in the order written."""

    def __init__(self, depend_mode: int = 0) -> None:
        super().__init__()
        self.depend_mode = depend_mode

    __call__ = staticmethod(_composite.control_depend)


class Pack(Stack):
    """MindSpore 1's name for `Stack`."""


class Unpack(Unstack):
    """MindSpore 1's name for `Unstack`."""


class GatherV2(Gather):
    """MindSpore 1's name for `Gather`."""
