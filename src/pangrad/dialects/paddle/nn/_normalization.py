"""Normalization layers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad import distributed, ops
from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._arguments import Ints, integers
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Parameter, Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._parameters import Attr, ParamAttr
from pangrad.dialects.paddle.nn.initializer import Constant, Normal
from pangrad.ops import norms
from pangrad.ops.signatures import DTypeLike


class _Norm(Layer):
    def _scale_and_shift(
        self, size: int, weight_attr: Attr, bias_attr: Attr, device: PlaceLike = None
    ) -> tuple[Parameter, Parameter]:
        scale = self.create_parameter([size], weight_attr, default_initializer=Constant(1.0), device=device)
        return scale, self.create_parameter([size], bias_attr, is_bias=True, device=device)


class _BatchNorm(_Norm):
    """The running statistics are parameters that aren't trained."""

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str = "NCHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_features, self._momentum, self._epsilon = num_features, momentum, epsilon
        self._data_format, self._use_global_stats = data_format, use_global_stats
        self.weight, self.bias = self._scale_and_shift(num_features, weight_attr, bias_attr)
        self._mean = self.create_parameter([num_features], ParamAttr(initializer=Constant(0.0), trainable=False))
        self._variance = self.create_parameter([num_features], ParamAttr(initializer=Constant(1.0), trainable=False))

    def forward(self, input: Tensor) -> Tensor:
        mean, variance = self._mean, self._variance
        if ops.requires_grad(mean):  # programs unfreeze all parameters alike
            mean, variance = ops.detach(mean), ops.detach(variance)
        settings = (self.training, self._momentum, self._epsilon, self._data_format, self._use_global_stats)
        return F.batch_norm(input, mean, variance, self.weight, self.bias, *settings)

    def extra_repr(self) -> str:
        return f"num_features={self._num_features}, momentum={self._momentum}, epsilon={self._epsilon}"


class BatchNorm1D(_BatchNorm):
    """`BatchNorm2D` for (batch, channels) or (batch, channels, length)."""


class BatchNorm2D(_BatchNorm):
    """Standardizes each of the `num_features` channels of images, then scales and shifts it by learned amounts.

    Training uses the batch's statistics, and keeps running ones: `momentum * old + (1 - momentum) * new`. Those serve
    after `eval()`, or always with `use_global_stats`.

        Sequential(Conv2D(3, 16, 3), BatchNorm2D(16), ReLU())
    """


class BatchNorm3D(_BatchNorm):
    """`BatchNorm2D` for volumes."""


class SyncBatchNorm(_BatchNorm):
    """Batch normalization by the statistics of all processes' batches together."""

    def forward(self, input: Tensor) -> Tensor:
        with distributed.synchronized_batch_norm():
            return super().forward(input)

    @classmethod
    def convert_sync_batchnorm(cls, layer: Layer) -> Layer:
        for member in layer.sublayers(include_self=True):
            if type(member) in (BatchNorm1D, BatchNorm2D, BatchNorm3D):
                member.__class__ = SyncBatchNorm
        return layer


class BatchNorm(_BatchNorm):
    """Batch normalization in its older form, for any rank and with an activation `act`."""

    @hints("in_place", "do_model_average_for_mean_and_var")
    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        dtype: DTypeLike = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        fixed = True if use_global_stats else False if trainable_statistics else None
        super().__init__(num_channels, momentum, epsilon, param_attr, bias_attr, data_layout, fixed)
        self._act, self.training = act, not is_test
        self._mean.name = moving_mean_name or self._mean.name
        self._variance.name = moving_variance_name or self._variance.name
        if dtype == "float64":
            self.astype(dtype)

    def forward(self, input: Tensor) -> Tensor:
        output = super().forward(input)
        return output if self._act is None else getattr(F, self._act)(output)


class LayerNorm(_Norm):
    """Standardizes each sample over its last axes, of `normalized_shape`, then scales and shifts it.

    LayerNorm(64)(x)  # (batch, length, 64)
    """

    def __init__(
        self,
        normalized_shape: Ints,
        epsilon: float = 1e-5,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        name: str | None = None,
        *,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: PlaceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._normalized_shape, self._epsilon = list(integers(normalized_shape)), epsilon
        self.weight, self.bias = self._scale_and_shift(
            math.prod(self._normalized_shape),
            elementwise_affine and weight_attr,
            elementwise_affine and bias and bias_attr,
            device,
        )

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self._normalized_shape, self.weight, self.bias, self._epsilon)

    def extra_repr(self) -> str:
        return f"normalized_shape={self._normalized_shape}, epsilon={self._epsilon}"


class GroupNorm(_Norm):
    """Standardizes each of `num_groups` groups of channels of each sample."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str = "NCHW",
        name: str | None = None,
        *,
        affine: bool = True,
        device: PlaceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._num_groups, self._epsilon, self._data_format = num_groups, epsilon, data_format
        self.weight, self.bias = self._scale_and_shift(
            num_channels, affine and weight_attr, affine and bias_attr, device
        )

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self._num_groups, self._epsilon, self.weight, self.bias, self._data_format)


class _InstanceNorm(_Norm):
    """It keeps no running statistics, so `momentum` has no effect in Paddle either."""

    @hints("momentum")
    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._epsilon, self._data_format = epsilon, data_format
        self.scale, self.bias = self._scale_and_shift(num_features, weight_attr, bias_attr)

    def forward(self, input: Tensor) -> Tensor:
        return F.instance_norm(
            input, weight=self.scale, bias=self.bias, eps=self._epsilon, data_format=self._data_format
        )


class InstanceNorm1D(_InstanceNorm):
    """Standardizes each channel of each sequence."""


class InstanceNorm2D(_InstanceNorm):
    """Standardizes each channel of each image."""


class InstanceNorm3D(_InstanceNorm):
    """Standardizes each channel of each volume."""


class LocalResponseNorm(Layer):
    """Damps each value by those of `size` neighbouring channels."""

    _shown = ("size", "alpha", "beta", "k")

    def __init__(
        self,
        size: int,
        alpha: float = 0.0001,
        beta: float = 0.75,
        k: float = 1.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k, self.data_format, self.name = size, alpha, beta, k, data_format, name

    def forward(self, input: Tensor) -> Tensor:
        return F.local_response_norm(input, self.size, self.alpha, self.beta, self.k, self.data_format)


class SpectralNorm(Layer):
    """Divides a weight by an estimate of its largest singular value, as a matrix with the rows on the axis `dim`."""

    def __init__(
        self,
        weight_shape: Sequence[int],
        dim: int = 0,
        power_iters: int = 1,
        eps: float = 1e-12,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self._dim, self._power_iters, self._eps, rows = dim, power_iters, eps, weight_shape[dim]
        self.weight_u, self.weight_v = (
            self.create_parameter([size], ParamAttr(trainable=False), default_initializer=Normal())
            for size in (rows, math.prod(weight_shape) // rows)
        )

    def forward(self, x: Tensor) -> Tensor:
        """As in Paddle, every call starts from the first vectors."""
        left, right = ops.copy(self.weight_u), ops.copy(self.weight_v)
        return norms.spectral_norm(x, left, right, axis=self._dim, iterations=self._power_iters, eps=self._eps)
