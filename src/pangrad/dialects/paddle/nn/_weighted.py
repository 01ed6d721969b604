"""Layers with parameters: linear maps, tables, convolutions and normalization."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from pangrad import distributed, ops
from pangrad.dialects.paddle._parameters import ParamAttr
from pangrad.dialects.paddle._registry import integers
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn._layer import Layer
from pangrad.dialects.paddle.nn.functional import _activations, _common, _windows
from pangrad.dialects.paddle.nn.initializer import Constant, Normal
from pangrad.ops.windows import per_axis


class Identity(Layer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Linear(Layer):
    """The weight is (in, out)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Any:
        return ops.linear(input, self.weight, self.bias, inputs_first=True)

    def extra_repr(self) -> str:
        return "in_features={}, out_features={}, dtype={}".format(*self.weight.shape, self._dtype)


class Bilinear(Layer):
    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([out_features, in1_features, in2_features], weight_attr)
        self.bias = self.create_parameter([1, out_features], bias_attr, is_bias=True)

    def forward(self, x1: Tensor, x2: Tensor) -> Any:
        return _common.bilinear(x1, x2, self.weight, self.bias)


class Embedding(Layer):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        sparse: bool = False,
        weight_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_embeddings, self._embedding_dim = num_embeddings, embedding_dim
        self._padding_idx, self._sparse = padding_idx, sparse
        self.weight = self.create_parameter([num_embeddings, embedding_dim], weight_attr)
        if padding_idx is not None:
            with ops.no_grad():
                self.weight[padding_idx] = 0

    def forward(self, x: Tensor) -> Any:
        return _common.embedding(x, self.weight, self._padding_idx, sparse=self._sparse)

    def extra_repr(self) -> str:
        padding = "" if self._padding_idx is None else f", padding_idx={self._padding_idx}"
        return (
            f"{self._num_embeddings}, {self._embedding_dim}{padding}, sparse={self._sparse}, scale_grad_by_freq=False"
        )


class PReLU(Layer):
    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._data_format = data_format
        self._weight = self.create_parameter([num_parameters], weight_attr, default_initializer=Constant(init))

    def forward(self, x: Tensor) -> Any:
        return _activations.prelu(x, self._weight, self._data_format)


class _Windowed(Layer):
    _rank: ClassVar[int]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        groups: int,
        data_format: str | None,
    ) -> None:
        super().__init__()
        if in_channels % groups or out_channels % groups:
            raise ValueError(f"groups must divide the channels, {in_channels} and {out_channels}, but is {groups}.")
        self._in_channels, self._out_channels, self._groups, self._padding = in_channels, out_channels, groups, padding
        self._kernel_size = per_axis("kernel_size", kernel_size, self._rank)
        self._stride = per_axis("stride", stride, self._rank)
        self._dilation = per_axis("dilation", dilation, self._rank)
        self._data_format = data_format or ("NCL", "NCHW", "NCDHW")[self._rank - 1]

    def extra_repr(self) -> str:
        ones = [1] * self._rank
        optional = {
            "stride": (list(self._stride), ones),
            "padding": (self._padding, 0),
            "dilation": (list(self._dilation), ones),
            "groups": (self._groups, 1),
        }
        unusual = "".join(f", {key}={value}" for key, (value, usual) in optional.items() if value != usual)
        sizes = f"{self._in_channels}, {self._out_channels}, kernel_size={list(self._kernel_size)}"
        return f"{sizes}{unusual}, data_format={self._data_format}"


class _Conv(_Windowed):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, padding, dilation, groups, data_format)
        self._padding_mode = padding_mode
        he = Normal(0.0, math.sqrt(2 / (in_channels * math.prod(self._kernel_size))))
        shape = [out_channels, in_channels // groups, *self._kernel_size]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=he)
        self.bias = self.create_parameter([out_channels], bias and bias_attr, is_bias=True)

    def forward(self, x: Tensor) -> Any:
        padding = self._padding
        if self._padding_mode != "zeros":
            sides = np.repeat(per_axis("padding", padding, self._rank, least=0)[::-1], 2)
            x, padding = _common.pad(x, sides, self._padding_mode, data_format=self._data_format), 0
        return _windows.conv2d(
            x, self.weight, self.bias, self._stride, padding, self._dilation, self._groups, self._data_format
        )


class Conv1D(_Conv):
    _rank = 1


class Conv2D(_Conv):
    _rank = 2


class Conv3D(_Conv):
    _rank = 3


class _ConvTranspose(_Windowed):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, padding, dilation, groups, data_format)
        self.output_padding = output_padding
        self.weight = self.create_parameter([in_channels, out_channels // groups, *self._kernel_size], weight_attr)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, output_size: Any = None) -> Any:
        window = (self._stride, self._padding, self.output_padding if output_size is None else 0, self._dilation)
        return _windows.conv2d_transpose(
            x, self.weight, self.bias, *window, self._groups, output_size, self._data_format
        )


class Conv1DTranspose(_ConvTranspose):
    _rank = 1

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        dilation: Any = 1,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, output_padding, dilation, groups, *args, **kwargs
        )


class Conv2DTranspose(_ConvTranspose):
    _rank = 2


class Conv3DTranspose(_ConvTranspose):
    _rank = 3


class _Norm(Layer):
    def _scale_and_shift(self, size: int, weight_attr: Any, bias_attr: Any) -> tuple[Any, Any]:
        scale = self.create_parameter([size], weight_attr, default_initializer=Constant(1.0))
        return scale, self.create_parameter([size], bias_attr, is_bias=True)


class _BatchNorm(_Norm):
    """The running statistics are parameters that aren't trained."""

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: Any = None,
        bias_attr: Any = None,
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

    def forward(self, input: Tensor) -> Any:
        mean, variance = self._mean, self._variance
        if mean._node is not None:  # programs unfreeze all parameters alike
            mean, variance = ops.detach(mean), ops.detach(variance)
        settings = (self.training, self._momentum, self._epsilon, self._data_format, self._use_global_stats)
        return _common.batch_norm(input, mean, variance, self.weight, self.bias, *settings)

    def extra_repr(self) -> str:
        return f"num_features={self._num_features}, momentum={self._momentum}, epsilon={self._epsilon}"


class BatchNorm1D(_BatchNorm):
    pass


class BatchNorm2D(_BatchNorm):
    pass


class BatchNorm3D(_BatchNorm):
    pass


class SyncBatchNorm(_BatchNorm):
    def forward(self, input: Tensor) -> Any:
        with distributed.synchronized_batch_norm():
            return super().forward(input)

    @classmethod
    def convert_sync_batchnorm(cls, layer: Layer) -> Layer:
        for member in layer.sublayers(include_self=True):
            if type(member) in (BatchNorm1D, BatchNorm2D, BatchNorm3D):
                member.__class__ = SyncBatchNorm
        return layer


class BatchNorm(_BatchNorm):
    """The older form, for any rank and with an activation."""

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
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

    def forward(self, input: Tensor) -> Any:
        output = super().forward(input)
        return output if self._act is None else getattr(_activations, self._act)(output)


class LayerNorm(_Norm):
    def __init__(
        self,
        normalized_shape: Any,
        epsilon: float = 1e-5,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._normalized_shape, self._epsilon = list(integers(normalized_shape)), epsilon
        self.weight, self.bias = self._scale_and_shift(math.prod(self._normalized_shape), weight_attr, bias_attr)

    def forward(self, input: Tensor) -> Any:
        return _common.layer_norm(input, self._normalized_shape, self.weight, self.bias, self._epsilon)

    def extra_repr(self) -> str:
        return f"normalized_shape={self._normalized_shape}, epsilon={self._epsilon}"


class GroupNorm(_Norm):
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_groups, self._epsilon, self._data_format = num_groups, epsilon, data_format
        self.weight, self.bias = self._scale_and_shift(num_channels, weight_attr, bias_attr)

    def forward(self, input: Tensor) -> Any:
        return _common.group_norm(input, self._num_groups, self._epsilon, self.weight, self.bias, self._data_format)


class _InstanceNorm(_Norm):
    """It keeps no running statistics, so `momentum` has no effect in Paddle either."""

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._epsilon, self._data_format = epsilon, data_format
        self.scale, self.bias = self._scale_and_shift(num_features, weight_attr, bias_attr)

    def forward(self, input: Tensor) -> Any:
        return _common.instance_norm(
            input, weight=self.scale, bias=self.bias, eps=self._epsilon, data_format=self._data_format
        )


class InstanceNorm1D(_InstanceNorm):
    pass


class InstanceNorm2D(_InstanceNorm):
    pass


class InstanceNorm3D(_InstanceNorm):
    pass
