"""The rarer layers and losses."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import Sizes
from pangrad.dialects.mindspore._initializers import Init, within_fan_in
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._layers import new_parameter
from pangrad.dialects.mindspore.nn._losses import LossBase
from pangrad.dialects.mindspore.ops import _losses, _neural, _vision
from pangrad.dialects.mindspore.ops._sparse_tensors import Sparse
from pangrad.nn import functional as F
from pangrad.ops import patches
from pangrad.ops.composites.lengths import clipped_to_length


class BiDense(Cell):
    """For each output, `input1 @ matrix @ input2`, plus a bias."""

    def __init__(
        self, in1_channels: int, in2_channels: int, out_channels: int, weight_init: Init | None = None,
        bias_init: Init | None = None, has_bias: bool = True, dtype: DTypeLike = dtypes.float32,
    ) -> None:  # fmt: skip
        super().__init__()
        default = within_fan_in(in1_channels)
        self.weight = new_parameter(weight_init, (out_channels, in1_channels, in2_channels), dtype, default=default)
        self.bias = new_parameter(bias_init, out_channels, dtype, default=default) if has_bias else None

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        return _losses.bidense(input1, input2, self.weight, self.bias)


class EmbeddingLookup(Cell):
    """A table with a learned vector for each id, at most `max_norm` long. Its gradient is dense."""

    @hints("target", "slice_mode", "manual_shapes", "sparse")
    def __init__(
        self, vocab_size: int, embedding_size: int, param_init: Init = "normal", target: str = "CPU",
        slice_mode: str = "batch_slice", manual_shapes: Sizes | None = None, max_norm: float | None = None,
        sparse: bool = True, dtype: DTypeLike = dtypes.float32,
    ) -> None:  # fmt: skip
        super().__init__()
        self.vocab_size, self.embedding_size, self.max_norm = vocab_size, embedding_size, max_norm
        self.embedding_table = new_parameter(param_init, (vocab_size, embedding_size), dtype)

    def construct(self, indices: Tensor) -> Tensor:
        rows = ops.embedding(self.embedding_table, indices)
        return rows if self.max_norm is None else clipped_to_length(rows, self.max_norm, (-1,))


class Unfold(Cell):
    """Each window of the images as the channels of one pixel. Settings are (1, rows, columns, 1)."""

    def __init__(
        self, ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], padding: str = "valid"
    ) -> None:
        super().__init__()
        self.ksizes, self.strides, self.rates, self.padding = ksizes, strides, rates, padding

    def construct(self, input_x: Tensor) -> Tensor:
        kernel, stride, rate = (tuple(setting[1:3]) for setting in (self.ksizes, self.strides, self.rates))
        padding = _neural.window_padding("Unfold", self.padding, 0, 2)
        columns = patches.unfold(input_x, kernel, stride=stride, padding=padding, dilation=rate)
        batch, channels, height, _ = input_x.shape
        rows = math.ceil((height - (0 if padding == "same" else (kernel[0] - 1) * rate[0])) / stride[0])
        by_place = ops.swapaxes(columns.reshape(batch, channels, math.prod(kernel), -1), 1, 2)
        return by_place.reshape(batch, channels * math.prod(kernel), rows, -1)


class _Applying(Cell):
    """Calls `_function` with the inputs, and then the settings."""

    _function: Callable[..., Tree]

    def __init__(self, *settings: object) -> None:
        super().__init__()
        self._settings = settings

    def construct(self, *inputs: Tensor) -> Tree:
        return self._function(*inputs, *self._settings)


class LRN(_Applying):
    """The cell of `ops.lrn`."""

    _function = staticmethod(_vision.lrn)

    def __init__(
        self,
        depth_radius: int = 5,
        bias: float = 1.0,
        alpha: float = 1.0,
        beta: float = 0.5,
        norm_region: str = "ACROSS_CHANNELS",
    ) -> None:
        super().__init__(depth_radius, bias, alpha, beta, norm_region)


class LPPool1d(_Applying):
    """The norm of each window of (batch, channels, length)."""

    _function = staticmethod(_vision.lp_pool1d)

    def __init__(
        self, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__(norm_type, kernel_size, stride, ceil_mode)


class LPPool2d(LPPool1d):
    """The norm of each window of (batch, channels, height, width)."""

    _function = staticmethod(_vision.lp_pool2d)


class MaxUnpool1d(_Applying):
    """Zeros, with the values of a max pooling of sequences back at their places."""

    _function = staticmethod(_vision.max_unpool1d)

    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> None:
        super().__init__(kernel_size, stride, padding)

    def construct(self, x: Tensor, indices: Tensor, output_size: Sizes | None = None) -> Tensor:  # type: ignore[override]
        return self._function(x, indices, *self._settings, output_size)


class MaxUnpool2d(MaxUnpool1d):
    """`MaxUnpool1d` for images."""

    _function = staticmethod(_vision.max_unpool2d)


class MaxUnpool3d(MaxUnpool1d):
    """`MaxUnpool1d` for volumes."""

    _function = staticmethod(_vision.max_unpool3d)


class RReLU(_Applying):
    """Each negative element is multiplied by a draw from `lower` to `upper`."""

    _function = staticmethod(_losses.rrelu)

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3) -> None:
        super().__init__(lower, upper)


class Softmax2d(_Applying):
    """The softmax over the channels of each pixel."""

    _function = staticmethod(_neural.softmax)

    def __init__(self) -> None:
        super().__init__(-3)


class CosineSimilarity(_Applying):
    """The cosine of the angle between vectors along an axis."""

    _function = staticmethod(_neural.cosine_similarity)

    def __init__(self, dim: int = 1, eps: float = 1e-8) -> None:
        super().__init__(dim, eps)


class L1Regularizer(Cell):
    """`scale` times the sum of the magnitudes."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = scale

    def construct(self, weights: Tensor) -> Tensor:
        return self.scale * ops.sum(abs(weights.float()))


class SparseToDense(Cell):
    """A sparse tensor with its zeros."""

    def construct(self, sparse_tensor: Sparse) -> Tensor:
        return sparse_tensor.to_dense()


class GaussianNLLLoss(_Applying):
    """The cell of `ops.gaussian_nll_loss`."""

    _function = staticmethod(_losses.gaussian_nll_loss)

    def __init__(self, *, full: bool = False, eps: float = 1e-6, reduction: str = "mean") -> None:
        super().__init__(full, eps, reduction)


class HingeEmbeddingLoss(_Applying):
    """The cell of `ops.hinge_embedding_loss`."""

    _function = staticmethod(_losses.hinge_embedding_loss)

    def __init__(self, margin: float = 1.0, reduction: str = "mean") -> None:
        super().__init__(margin, reduction)


class MultiLabelSoftMarginLoss(_Applying):
    """The cell of `ops.multilabel_soft_margin_loss`."""

    _function = staticmethod(_losses.multilabel_soft_margin_loss)

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(weight, reduction)


class MultiMarginLoss(_Applying):
    """The cell of `ops.multi_margin_loss`."""

    _function = staticmethod(_losses.multi_margin_loss)

    def __init__(self, p: int = 1, margin: float = 1.0, reduction: str = "mean", weight: Tensor | None = None) -> None:
        super().__init__(p, margin, weight, reduction)


class SoftMarginLoss(_Applying):
    """The cell of `ops.soft_margin_loss`."""

    _function = staticmethod(_losses.soft_margin_loss)

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__(reduction)


class TripletMarginLoss(_Applying):
    """The cell of `ops.triplet_margin_loss`."""

    _function = staticmethod(_losses.triplet_margin_loss)

    def __init__(
        self, p: float = 2, swap: bool = False, eps: float = 1e-6, reduction: str = "mean", margin: float = 1.0
    ) -> None:
        super().__init__(margin, p, eps, swap, reduction)


class PoissonNLLLoss(LossBase):
    """The negative log-likelihood of counts under Poisson distributions, whose rates are by default logarithms."""

    def __init__(self, log_input: bool = True, full: bool = False, eps: float = 1e-8, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.log_input, self.full, self.eps = log_input, full, eps

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.poisson_nll_loss(input, target, self.log_input, self.full, eps=self.eps, reduction=self.reduction)
