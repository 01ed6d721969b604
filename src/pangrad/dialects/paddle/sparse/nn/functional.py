"""Layers of sparse tensors as functions. Images and volumes have dense channels on their last axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Padding, Window
from pangrad.dialects.paddle._sparse_tensor import SparseTensor
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.nn import functional as dense
from pangrad.dialects.paddle.nn.functional._layouts import channels_last, padding_of
from pangrad.dialects.paddle.sparse._functions import on_values, softmax_of_rows, transpose
from pangrad.ops.composites.segments import segment_reduce
from pangrad.ops.windows import make_window

__all__ = ["conv2d", "conv3d", "leaky_relu", "max_pool3d", "relu", "relu6", "softmax", "subm_conv2d", "subm_conv3d"]

relu, relu6 = on_values("relu", dense.relu), on_values("relu6", dense.relu6)


@public
def leaky_relu(x: SparseTensor, negative_slope: float = 0.01, name: str | None = None) -> SparseTensor:
    """Negative values multiplied by `negative_slope`."""
    return x._with(dense.leaky_relu(x._values, negative_slope))


@public
def softmax(x: SparseTensor, axis: int = -1, name: str | None = None) -> SparseTensor:
    """The softmax along `axis`. Elements that aren't stored take no part."""
    axis, last = axis % x.ndim, x.sparse_dim() - 1
    if axis > last:
        return x._with(ops.softmax(x._values, axis=axis - last))
    if x.dense_dim():
        raise UnsupportedError("The softmax along a sparse axis needs a tensor without dense axes.")
    order = [last if each == axis else axis if each == last else each for each in range(x.ndim)]
    return transpose(softmax_of_rows(transpose(x, order)), order)


class _Windows:
    """Which stored pixel meets which tap of the window of which output pixel."""

    def __init__(
        self, x: SparseTensor, kernel: Window, stride: Window, padding: Padding, dilation: Window, data_format: str,
        *, ceil_mode: bool = False, same_places: bool = False,
    ) -> None:  # fmt: skip
        if not channels_last(data_format) or x.dense_dim() != 1:
            raise ShapeError(f"A sparse image needs dense channels on its last axis, not the format {data_format}.")
        space = x.shape[1:-1]
        window = make_window(
            tuple(space), kernel, stride, padding_of(padding, len(space), data_format), dilation, ceil_mode
        )
        before, steps, sizes = window.before, window.stride, window.outputs
        if same_places:
            before, steps, sizes = tuple(side // 2 for side in window.kernel), (1,) * len(space), tuple(space)
        stored = x._places.numpy().T.astype(np.int64)
        taps = np.indices(window.kernel).reshape(len(space), -1).T * window.dilation
        outputs, rest = np.divmod(stored[None, :, 1:] + before - taps[:, None], steps)
        self.taps, self.sources = np.nonzero(((rest == 0) & (outputs >= 0) & (outputs < sizes)).all(-1))
        self.shape = (x.shape[0], *sizes)
        keys = np.ravel_multi_index((stored[self.sources, 0], *outputs[self.taps, self.sources].T), self.shape)
        if same_places:
            met = np.isin(keys, np.ravel_multi_index(tuple(stored.T), self.shape))
            self.taps, self.sources, keys = self.taps[met], self.sources[met], keys[met]
        self.keys, self.targets = np.unique(keys, return_inverse=True)

    def result(self, x: SparseTensor, terms: Tensor, mode: str, start: float) -> SparseTensor:
        values = segment_reduce(terms, to_tensor(self.targets), len(self.keys), mode, start)
        places = to_tensor(np.array(np.unravel_index(self.keys, self.shape)), x._places.dtype, x.place)
        return SparseTensor(places, values, (*self.shape, values.shape[1]), merged=True)


def _convolution(name: str, usual_format: str, same_places: bool) -> Callable[..., SparseTensor]:
    where = "only where the input has pixels" if same_places else "wherever a window holds a pixel"

    @public(name=name, doc=f"A convolution by a `weight` of (*kernel, in, out), {where}.", hints=("key",))
    def convolve(
        x: SparseTensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Window = 1,
        padding: Padding = 0,
        dilation: Window = 1,
        groups: int = 1,
        data_format: str = usual_format,
        key: str | None = None,
        name: str | None = None,
    ) -> SparseTensor:
        if groups != 1:
            raise UnsupportedError("A sparse convolution has one group, as in Paddle.")
        windows = _Windows(x, weight.shape[:-2], stride, padding, dilation, data_format, same_places=same_places)
        filters: Sequence[Tensor] = ops.unstack(ops.flatten(weight, 0, -3))
        terms = [x._values[to_tensor(windows.sources[windows.taps == tap])] @ each for tap, each in enumerate(filters)]
        result = windows.result(x, ops.concat(terms), "add", 0)
        return result if bias is None else result._with(result._values + bias)

    return convolve


conv2d, conv3d = _convolution("conv2d", "NHWC", False), _convolution("conv3d", "NDHWC", False)
subm_conv2d, subm_conv3d = _convolution("subm_conv2d", "NHWC", True), _convolution("subm_conv3d", "NDHWC", True)


@public
def max_pool3d(
    x: SparseTensor,
    kernel_size: Window,
    stride: Window | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> SparseTensor:
    """The largest stored value of each window that holds one."""
    windows = _Windows(x, kernel_size, stride or kernel_size, padding, 1, data_format, ceil_mode=ceil_mode)
    return windows.result(x, x._values[to_tensor(windows.sources)], "max", -math.inf)
