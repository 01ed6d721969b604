"""Release 1's layers, which take an activation `act`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._arguments import Window, chosen, integers
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.fluid import layers
from pangrad.dialects.paddle.fluid.layers._networks import seeded_dropout
from pangrad.dialects.paddle.fluid.layers._recurrent import gru_step
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.nn.initializer import Constant, Filler
from pangrad.dialects.paddle.static import _layer_operators as operators
from pangrad.dialects.paddle.static._building import apply
from pangrad.dialects.paddle.static._layer_operators import activated
from pangrad.dialects.paddle.static.nn._layers import each_axis, he_normal
from pangrad.ops.signatures import DTypeLike


class _Weighted(Layer):
    def __init__(
        self,
        shapes: tuple[Sequence[int], Sequence[int]],
        attrs: tuple[Attr, Attr],
        act: str | None,
        dtype: DTypeLike,
        default: Filler | None = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._act = act
        self.weight = self.create_parameter(shapes[0], attrs[0], default_initializer=default)
        self.bias = self.create_parameter(shapes[1], attrs[1], is_bias=True)


class Linear(_Weighted):
    """`input @ weight + bias`."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        act: str | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(([input_dim, output_dim], [output_dim]), (param_attr, bias_attr), act, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return activated(F.linear(input, self.weight, self.bias), self._act)


class Conv2D(_Weighted):
    """A convolution of pictures."""

    _spatial = 2

    @hints("use_cudnn")
    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Window,
        stride: Window = 1,
        padding: Window = 0,
        dilation: Window = 1,
        groups: int | None = None,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        use_cudnn: bool = True,
        act: str | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        kernel = each_axis(filter_size, self._spatial)
        shapes = [num_filters, num_channels // (groups or 1), *kernel], [num_filters]
        super().__init__(shapes, (param_attr, bias_attr), act, dtype, he_normal(num_channels, kernel))
        self._geometry = (stride, padding, dilation, groups or 1)

    def forward(self, input: Tensor) -> Tensor:
        convolve = F.conv2d if self._spatial == 2 else F.conv3d
        return activated(convolve(input, self.weight, self.bias, *self._geometry), self._act)


class Conv3D(Conv2D):
    """A convolution of volumes."""

    _spatial = 3


class Conv2DTranspose(_Weighted):
    """A transposed convolution of pictures."""

    @hints("use_cudnn")
    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Window,
        output_size: Window | None = None,
        padding: Window = 0,
        stride: Window = 1,
        dilation: Window = 1,
        groups: int | None = None,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        use_cudnn: bool = True,
        act: str | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        shapes = [num_channels, num_filters // (groups or 1), *each_axis(filter_size, 2)], [num_filters]
        super().__init__(shapes, (param_attr, bias_attr), act, dtype)
        self._geometry = (stride, padding, 0, dilation, groups or 1, output_size and each_axis(output_size, 2))

    def forward(self, input: Tensor) -> Tensor:
        return activated(F.conv2d_transpose(input, self.weight, self.bias, *self._geometry), self._act)


class Pool2D(Layer):
    """The "max" or "avg" of each window."""

    def __init__(
        self,
        pool_size: Window = -1,
        pool_type: str = "max",
        pool_stride: Window = 1,
        pool_padding: Window = 0,
        global_pooling: bool = False,
        use_cudnn: bool = True,
        ceil_mode: bool = False,
        exclusive: bool = True,
    ) -> None:
        super().__init__()
        self._settings = (pool_size, pool_type, pool_stride, pool_padding, global_pooling, use_cudnn, ceil_mode)
        self._exclusive = exclusive

    def forward(self, input: Tensor) -> Tensor:
        return layers.pool2d(input, *self._settings, exclusive=self._exclusive)


class Embedding(Layer):
    """For each id, a row of a table of that `size`. The row `padding_idx` reads as zeros."""

    @hints("is_sparse", "is_distributed")
    def __init__(
        self,
        size: Sequence[int],
        is_sparse: bool = False,
        is_distributed: bool = False,
        padding_idx: int | None = None,
        param_attr: Attr = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self.weight, self._padding_idx = self.create_parameter(size, param_attr), padding_idx

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.weight, self._padding_idx)


class Dropout(Layer):
    """Zeros elements at random in training, and by default scales all down after `eval()`."""

    def __init__(
        self,
        p: float = 0.5,
        seed: int | None = None,
        dropout_implementation: str = "downgrade_in_infer",
        is_test: bool = False,
    ) -> None:
        super().__init__()
        training = mode.static is False or not is_test  # in dynamic mode only `eval` switches it off
        self._p, self._seed, self._implementation, self.training = p, seed, dropout_implementation, training

    def forward(self, input: Tensor) -> Tensor:
        return apply(seeded_dropout, input, self._p, not self.training, self._seed, self._implementation)


class LayerNorm(_Weighted):
    """Standardizes each sample over its last axes, of `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: Window,
        scale: bool = True,
        shift: bool = True,
        epsilon: float = 1e-5,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        act: str | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        shape = integers(normalized_shape)
        size = [math.prod(shape)]
        super().__init__((size, size), (scale and param_attr, shift and bias_attr), act, dtype, Constant(1.0))
        self._axes, self._epsilon = len(shape), epsilon

    def forward(self, input: Tensor) -> Tensor:
        settings: Any = {"epsilon": self._epsilon, "begin_norm_axis": input.ndim - self._axes}
        return activated(operators.layer_norm(input, self.weight, self.bias, **settings), self._act)


class GroupNorm(_Weighted):
    """Standardizes each sample over each group of channels. It learns a scale or a shift only if given its attr."""

    def __init__(
        self,
        channels: int,
        groups: int,
        epsilon: float = 1e-5,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        act: str | None = None,
        data_layout: str = "NCHW",
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(([channels], [channels]), (param_attr or False, bias_attr or False), act, dtype, Constant(1.0))
        self._settings: Any = {"groups": groups, "epsilon": epsilon, "data_format": data_layout}

    def forward(self, input: Tensor) -> Tensor:
        return activated(operators.group_norm(input, self.weight, self.bias, **self._settings), self._act)


class InstanceNorm(Layer):
    """Standardizes each channel of each sample."""

    def __init__(
        self,
        num_channels: int,
        epsilon: float = 1e-5,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self.scale = self.create_parameter([num_channels], param_attr, default_initializer=Constant(1.0))
        self.bias, self._epsilon = self.create_parameter([num_channels], bias_attr, is_bias=True), epsilon

    def forward(self, input: Tensor) -> Tensor:
        return operators.instance_norm(input, self.scale, self.bias, epsilon=self._epsilon)


class PRelu(Layer):
    """A leaky `relu` with a learned slope for "all", for each "channel" or for each "element"."""

    def __init__(
        self,
        mode: str,
        channel: int | None = None,
        input_shape: Sequence[int] | None = None,
        param_attr: Attr = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__("prelu", dtype)
        shapes: Any = {"all": [1], "channel": [1, channel, 1, 1], "element": [1, *(input_shape or ())[1:]]}
        self.weight = self.create_parameter(chosen("mode", mode, shapes), param_attr, default_initializer=Constant(1.0))
        self._mode = mode

    def forward(self, input: Tensor) -> Tensor:
        return operators.prelu(input, self.weight, mode=self._mode)


class GRUUnit(_Weighted):
    """One step of `size / 3` gated recurrent units: the new state, the reset old one, and the gates."""

    def __init__(
        self,
        size: int,
        param_attr: Attr = None,
        bias_attr: Attr = None,
        activation: str = "tanh",
        gate_activation: str = "sigmoid",
        origin_mode: bool = False,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(([size // 3, size], [1, size]), (param_attr, bias_attr), None, dtype)
        self._settings = (activation, gate_activation, origin_mode)

    def forward(self, input: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return gru_step(input, hidden, self.weight, self.bias, *self._settings)
