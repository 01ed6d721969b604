"""Cells and functions with PyTorch's signatures and defaults."""

from __future__ import annotations

import math

from pangrad.dialects.mindspore._arguments import Sizes, per_axis, refuse, sizes
from pangrad.dialects.mindspore._initializers import Init, Normal, within_fan_in
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.mint.nn import functional
from pangrad.dialects.mindspore.nn import _layers, _losses, _windows
from pangrad.dialects.mindspore.nn._cell import Cell


class Linear(_layers.Dense):
    """A fully connected layer: `input @ weight.T + bias` over the last axis."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        bias_init = within_fan_in(in_features) if bias_init is None else bias_init
        super().__init__(in_features, out_features, weight_init, bias_init, bias, dtype=dtype or float32)
        self.in_features, self.out_features = in_features, out_features


class Conv2d(_windows._Convolution):
    """Slides learned filters over (batch, channels, height, width). It has a bias, and pads nothing, by default."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        dtype: DTypeLike | None = None,
    ) -> None:
        refuse("mint.nn.Conv2d", padding_mode=padding_mode != "zeros")
        pad_mode, widths = (padding, 0) if isinstance(padding, str) else ("pad", padding)
        window = kernel_size, stride, pad_mode, widths, dilation
        super().__init__(in_channels, out_channels, *window, groups, bias, dtype=dtype or float32)


class Conv1d(Conv2d):
    """`Conv2d` for (batch, channels, length)."""

    _rank = 1


class Conv3d(Conv2d):
    """`Conv2d` for volumes."""

    _rank = 3


class ConvTranspose2d(Cell):
    """The gradient of a `Conv2d` by its input, which enlarges images."""

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Sizes, stride: Sizes = 1, padding: Sizes = 0,
        output_padding: Sizes = 0, groups: int = 1, bias: bool = True, dilation: Sizes = 1, padding_mode: str = "zeros",
        dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        refuse("mint.nn.ConvTranspose2d", padding_mode=padding_mode != "zeros")
        shape = (in_channels, out_channels // groups, *per_axis(kernel_size, 2))
        init = within_fan_in(math.prod(shape[1:]))
        self.weight = _layers.new_parameter(init, shape, dtype or float32)
        self.bias = _layers.new_parameter(init, out_channels, dtype or float32) if bias else None
        self._window = stride, padding, output_padding, groups, dilation

    def construct(self, input: Tensor) -> Tensor:
        return functional.conv_transpose2d(input, self.weight, self.bias, *self._window)


class AvgPool2d(Cell):
    """The mean of each window. The stride is the window's size by default."""

    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
        count_include_pad: bool = True, divisor_override: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        self._window = kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override

    def construct(self, input: Tensor) -> Tensor:
        return functional.avg_pool2d(input, *self._window)


class Embedding(Cell):
    """A table with a learned vector for each id. The row `padding_idx` stays zero."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: int | None = None, max_norm: float | None = None,
        norm_type: float = 2.0, scale_grad_by_freq: bool = False, *, dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        self.weight = _layers.new_parameter(Normal(1.0), (num_embeddings, embedding_dim), dtype or float32)
        if padding_idx is not None:
            self.weight[padding_idx] = 0
        self._options = padding_idx, max_norm, norm_type, scale_grad_by_freq

    def construct(self, input: Tensor) -> Tensor:
        return functional.embedding(input, self.weight, *self._options)


class GroupNorm(Cell):
    """Standardizes each sample within groups of channels, then scales and shifts each channel."""

    def __init__(
        self, num_groups: int, num_channels: int, eps: float = 1e-5, affine: bool = True, dtype: DTypeLike | None = None
    ) -> None:
        super().__init__()
        self.num_groups, self.num_channels, self.eps = num_groups, num_channels, eps
        self.weight = _layers.new_parameter(1, num_channels, dtype or float32, trained=affine)
        self.bias = _layers.new_parameter(0, num_channels, dtype or float32, trained=affine)

    def construct(self, input: Tensor) -> Tensor:
        return functional.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)


class BatchNorm2d(Cell):
    """Standardizes each channel, then scales and shifts it. `momentum` weighs the batch's statistics."""

    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float = 0.1, affine: bool = True,
        track_running_stats: bool = True, dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        refuse(f"mint.nn.{self.cls_name}", momentum=momentum is None, track_running_stats=not track_running_stats)
        self.num_features, self.eps, self.momentum, dtype = num_features, eps, momentum, dtype or float32
        self.weight = _layers.new_parameter(1, num_features, dtype, trained=affine)
        self.bias = _layers.new_parameter(0, num_features, dtype, trained=affine)
        self.running_mean = _layers.new_parameter(0, num_features, dtype, trained=False)
        self.running_var = _layers.new_parameter(1, num_features, dtype, trained=False)

    def construct(self, input: Tensor) -> Tensor:
        learned = self.running_mean, self.running_var, self.weight, self.bias
        return functional.batch_norm(input, *learned, self.training, self.momentum, self.eps)


class BatchNorm1d(BatchNorm2d):
    """`BatchNorm2d` for (batch, channels) or (batch, channels, length)."""


class BatchNorm3d(BatchNorm2d):
    """`BatchNorm2d` for volumes."""


class BCEWithLogitsLoss(_losses.BCEWithLogitsLoss):
    """The loss of raw scores against yes-or-no labels."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean", pos_weight: Tensor | None = None) -> None:
        super().__init__(reduction, weight, pos_weight)


class SmoothL1Loss(_losses.SmoothL1Loss):
    """An error that is quadratic below `beta`, and has slope 1 beyond."""

    def __init__(self, reduction: str = "mean", beta: float = 1.0) -> None:
        super().__init__(beta, reduction)


class Dropout(_layers.Dropout):
    """In training, zeroes each element with probability `p`, and scales the rest to keep the mean."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        refuse("mint.nn.Dropout", inplace=inplace)
        super().__init__(p=p)


class LayerNorm(Cell):
    """Standardizes over the last axes, which have `normalized_shape`, then scales and shifts."""

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.eps, dtype = sizes(normalized_shape), eps, dtype or float32
        self.weight = _layers.new_parameter(1, normalized_shape, dtype) if elementwise_affine else None
        self.bias = _layers.new_parameter(0, normalized_shape, dtype) if elementwise_affine and bias else None

    def construct(self, input: Tensor) -> Tensor:
        return functional.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class ReLU6(Cell):
    """Each element, kept between 0 and 6."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return functional.relu6(input, self.inplace)


class SiLU(Cell):
    """`input * sigmoid(input)`."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return functional.silu(input, self.inplace)


class ELU(Cell):
    """Negative elements become `alpha * (exp(x) - 1)`."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.alpha, self.inplace = alpha, inplace

    def construct(self, input: Tensor) -> Tensor:
        return functional.elu(input, self.alpha, self.inplace)


class GELU(Cell):
    """Each element times the normal distribution's share below it: exactly, by default."""

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def construct(self, input: Tensor) -> Tensor:
        return functional.gelu(input, self.approximate)


class Softmax(Cell):
    """Scores as probabilities that add up to 1 along an axis."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functional.softmax(input, self.dim)


class LogSoftmax(Cell):
    """The logarithm of the softmax, without overflow."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functional.log_softmax(input, self.dim)
