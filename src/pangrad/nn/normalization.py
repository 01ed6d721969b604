"""Normalization layers."""

from __future__ import annotations

from typing import ClassVar

from pangrad import ops
from pangrad.core.shapes import Shape, as_shape
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn import init
from pangrad.nn.functional import normalization
from pangrad.nn.functional.layouts import Function, spatial
from pangrad.nn.module import Module
from pangrad.ops.signatures import DeviceLike, DTypeLike
from pangrad.ops.windows import Sizes


class _Affine(Module):
    """A layer that may end by scaling with `weight` and shifting by `bias`."""

    def _add_affine(self, shape: Shape, device: DeviceLike, dtype: DTypeLike, **wanted: bool) -> None:
        for name, present in wanted.items():
            self.register_parameter(name, self._new_parameter(*shape, device=device, dtype=dtype) if present else None)

    def reset_parameters(self) -> None:
        for name, value in (("weight", 1.0), ("bias", 0.0)):
            if (parameter := getattr(self, name, None)) is not None:
                init.constant_(parameter, value)


class _Tracking(_Affine):
    """Normalization by channel that may keep running statistics for inference."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self._add_affine((num_features,), device, dtype, weight=affine, bias=affine and bias)
        buffers = {
            "running_mean": ops.empty(num_features, dtype=dtype, device=device),
            "running_var": ops.empty(num_features, dtype=dtype, device=device),
            "num_batches_tracked": ops.empty((), dtype="int64", device=device),
        }
        for name, buffer in buffers.items():
            self.register_buffer(name, self._as_own(buffer) if track_running_stats else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            init.zeros_(self.running_mean)
            init.ones_(self.running_var)
            init.zeros_(self.num_batches_tracked)

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        super().reset_parameters()

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_Tracking):
    _ranks: ClassVar[tuple[int, ...]] = (2, 3, 4, 5)

    def _check_input_dim(self, input: BaseTensor) -> None:
        if input._spec.rank not in self._ranks:
            wanted = " or ".join(f"{rank}D" for rank in self._ranks)
            raise ValueError(f"{type(self).__name__} expected {wanted} input, but got shape {input._spec.shape}.")

    def forward(self, input: TensorT) -> TensorT:
        self._check_input_dim(input)
        untracked = self.training and not self.track_running_stats
        mean, variance = (None, None) if untracked else (self.running_mean, self.running_var)
        return normalization.batch_norm(
            input, mean, variance, self.weight, self.bias, self.training or mean is None, self.momentum, self.eps,
            steps=self.num_batches_tracked,
        )  # fmt: skip


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d`, for (batch, channels) or (batch, channels, length)."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Standardizes each channel of (batch, channels, height, width), then scales and shifts it.

    In training it uses the batch's own statistics, and after `eval()` running ones.

    Args:
        num_features: the number of channels.
        eps: what is added to the variance.
        momentum: the weight of each new batch in the running mean and unbiased variance. With None, all are equal.
        affine: whether to learn a scale for each channel, and with `bias` a shift.
        track_running_stats: if False, the batch's statistics are always used.

    Example:
        >>> nn.BatchNorm2d(16)(pangrad.zeros((8, 16, 5, 5))).shape
        (8, 16, 5, 5)
    """

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """`BatchNorm2d`, for (batch, channels, depth, height, width)."""

    _ranks = (5,)


class _InstanceNorm(_Tracking):
    """Standardize each channel of each sample over its spatial axes."""

    _rank: ClassVar[int]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)

    def forward(self, input: TensorT) -> TensorT:
        return self._normalized_by(normalization.instance_norm, input)

    def _normalized_by(self, instance_norm: Function, input: TensorT) -> TensorT:
        return spatial(
            type(self).__name__, self._rank, instance_norm, input, self.running_mean, self.running_var, self.weight,
            self.bias, self.training or not self.track_running_stats, self.momentum or 0.0, self.eps,
        )  # fmt: skip


class InstanceNorm1d(_InstanceNorm):
    """`InstanceNorm2d`, for (batch, channels, length)."""

    _rank = 1


class InstanceNorm2d(_InstanceNorm):
    """Standardizes each channel of each image by itself. It takes `BatchNorm2d`'s arguments, with other defaults."""

    _rank = 2


class InstanceNorm3d(_InstanceNorm):
    """`InstanceNorm2d`, for (batch, channels, depth, height, width)."""

    _rank = 3


class LayerNorm(_Affine):
    """Standardizes each sample over its last axes, then scales and shifts it.

    Args:
        normalized_shape: the sizes of those axes.
        eps: what is added to the variance.
        elementwise_affine: whether to learn a scale for each element, and with `bias` a shift.

    Example:
        >>> nn.LayerNorm(64)(pangrad.zeros((8, 10, 64))).shape
        (8, 10, 64)
    """

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.eps, self.elementwise_affine = as_shape(normalized_shape), eps, elementwise_affine
        shifts = elementwise_affine and bias
        self._add_affine(self.normalized_shape, device, dtype, weight=elementwise_affine, bias=shifts)
        self.reset_parameters()

    def forward(self, input: TensorT) -> TensorT:
        return normalization.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        affine = f"elementwise_affine={self.elementwise_affine}, bias={self.bias is not None}"
        return f"{self.normalized_shape}, eps={self.eps}, {affine}"


class RMSNorm(_Affine):
    """Divide by the root mean square over the last axes, then scale."""

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.eps, self.elementwise_affine = as_shape(normalized_shape), eps, elementwise_affine
        self._add_affine(self.normalized_shape, device, dtype, weight=elementwise_affine)
        self.reset_parameters()

    def forward(self, x: TensorT) -> TensorT:
        return normalization.rms_norm(x, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        return f"{self.normalized_shape}, eps={self.eps}, elementwise_affine={self.elementwise_affine}"


class GroupNorm(_Affine):
    """Standardize each group of channels of each sample, then scale and shift each channel."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            raise ValueError(f"num_channels ({num_channels}) must be divisible by num_groups ({num_groups})")
        self.num_groups, self.num_channels, self.eps, self.affine = num_groups, num_channels, eps, affine
        self._add_affine((num_channels,), device, dtype, weight=affine, bias=affine and bias)
        self.reset_parameters()

    def forward(self, input: TensorT) -> TensorT:
        return normalization.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        affine = f"affine={self.affine}, bias={self.bias is not None}"
        return f"{self.num_groups}, {self.num_channels}, eps={self.eps}, {affine}"


class LocalResponseNorm(Module):
    """Damp each value by the mean square of `size` neighbouring channels."""

    _shown = ("alpha", "beta", "k")

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k

    def forward(self, input: TensorT) -> TensorT:
        return normalization.local_response_norm(input, self.size, self.alpha, self.beta, self.k)

    def extra_repr(self) -> str:
        return f"{self.size}, {super().extra_repr()}"
