"""Convolutions: plain, transposed, depthwise and separable."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Alike, op
from pangrad.dialects.tensorflow.keras import activations
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import Weighted, data_format_of, known_size, one_of, per_axis
from pangrad.ops.windows import spans_of

__all__ = [
    "Conv1D", "Conv1DTranspose", "Conv2D", "Conv2DTranspose", "Conv3D", "Conv3DTranspose", "Convolution1D",
    "Convolution2D", "Convolution2DTranspose", "Convolution3D", "DepthwiseConv1D", "DepthwiseConv2D", "SeparableConv1D",
    "SeparableConv2D", "SeparableConvolution2D",
]  # fmt: skip


@op("Conv2D", key="ConvolutionLayer", product=True)
def _convolve(
    x: Alike, kernel: Alike, bias: Alike = None, last: bool = True, function: Any = None, window: Any = None
) -> Any:
    """`function` is the engine's, and `window` its options."""
    y = function(ops.moveaxis(x, -1, 1) if last else x, ops.moveaxis(kernel, (-1, -2), (0, 1)), bias, **window)
    return ops.moveaxis(y, 1, -1) if last else y


class _Conv(Weighted):
    rank: int

    def __init__(
        self, filters: Any, kernel_size: Any, strides: Any = 1, padding: str = "valid", data_format: str | None = None,
        dilation_rate: Any = 1, groups: int = 1, activation: Any = None, use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform", bias_initializer: Any = "zeros", kernel_regularizer: Any = None,
        bias_regularizer: Any = None, activity_regularizer: Any = None, kernel_constraint: Any = None,
        bias_constraint: Any = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.filters, self.groups = filters and int(filters), groups or 1
        if filters is not None and (self.filters <= 0 or self.filters % self.groups):
            raise ValueError(f"`filters` must be a positive multiple of `groups`, but they are {filters} and {groups}.")
        self.kernel_size = per_axis(kernel_size, self.rank, "kernel_size")
        self.strides = per_axis(strides, self.rank, "strides")
        self.dilation_rate = per_axis(dilation_rate, self.rank, "dilation_rate")
        self.padding = one_of(padding, "padding", "valid", "same", *["causal"] * (self.rank == 1))
        self.data_format = data_format_of(data_format)
        self.activation, self.use_bias = activations.get(activation), use_bias
        self._options("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._options("bias", bias_initializer, bias_regularizer, bias_constraint)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def build(self, input_shape: Any) -> None:
        axis = -1 if self.data_format == "channels_last" else 1
        self._channels = known_size(self, input_shape, axis)
        outputs = self._add_kernels(self._channels)
        self.bias = self._weight("bias", (outputs,)) if self.use_bias else None
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: self._channels})
        self.built = True

    def _add_kernels(self, channels: int) -> int:
        """Returns the number of channels of the output."""
        if channels % self.groups:
            raise ValueError(f"Layer {self.name!r} can't split {channels} channels into {self.groups} groups.")
        self.kernel = self._weight("kernel", (*self.kernel_size, channels // self.groups, self.filters))
        return int(self.filters)

    def _slide(self, x: Any, kernel: Any, bias: Any, groups: int) -> Any:
        padding: Any = self.padding
        if padding == "causal":
            padding = ((spans_of(self.kernel_size, self.dilation_rate)[0] - 1, 0),)
        window = {"stride": self.strides, "padding": padding, "dilation": self.dilation_rate, "groups": groups}
        return _convolve(as_floats(self, x), kernel, bias, self.data_format == "channels_last", ops.conv, window)

    def convolution_op(self, inputs: Any, kernel: Any) -> Any:
        return self._slide(inputs, kernel, None, self.groups)

    def call(self, inputs: Any) -> Any:
        return self.activation(self._slide(inputs, self.kernel, self.bias, self.groups))


class _Transposed(_Conv):
    def __init__(
        self, filters: int, kernel_size: Any, strides: Any = 1, padding: str = "valid", output_padding: Any = None,
        data_format: str | None = None, dilation_rate: Any = 1, activation: Any = None, use_bias: bool = True,
        **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            filters,
            kernel_size,
            strides,
            padding,
            data_format,
            dilation_rate,
            activation=activation,
            use_bias=use_bias,
            **kwargs,
        )
        self.output_padding = (
            None if output_padding is None else per_axis(output_padding, self.rank, "output_padding", 0)
        )

    def _add_kernels(self, channels: int) -> int:
        self.kernel = self._weight("kernel", (*self.kernel_size, self.filters, channels))
        return int(self.filters)

    def call(self, inputs: Any) -> Any:
        pairs, extras = [], []
        for axis, span in enumerate(spans_of(self.kernel_size, self.dilation_rate)):
            stride, same = self.strides[axis], self.padding == "same"
            if self.output_padding is None:
                growth = stride - span if same else max(stride - span, 0)  # over the full transposed convolution
            else:
                growth = self.output_padding[axis] - 2 * (span // 2) * same
            cut = max(-growth, 0)
            pairs.append((cut // 2, cut - cut // 2))
            extras.append(max(growth, 0))
        window = {
            "stride": self.strides,
            "padding": tuple(pairs),
            "output_padding": tuple(extras),
            "dilation": self.dilation_rate,
        }
        last = self.data_format == "channels_last"
        return self.activation(
            _convolve(as_floats(self, inputs), self.kernel, self.bias, last, ops.conv_transpose, window)
        )


class _Depthwise(_Conv):
    def __init__(
        self, kernel_size: Any, strides: Any = 1, padding: str = "valid", depth_multiplier: int = 1,
        data_format: str | None = None, dilation_rate: Any = 1, activation: Any = None, use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform", depthwise_regularizer: Any = None,
        depthwise_constraint: Any = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            kwargs.pop("filters", None),
            kernel_size,
            strides,
            padding,
            data_format,
            dilation_rate,
            activation=activation,
            use_bias=use_bias,
            **kwargs,
        )
        self.depth_multiplier = depth_multiplier
        self._options("depthwise", depthwise_initializer, depthwise_regularizer, depthwise_constraint)

    def _add_kernels(self, channels: int) -> int:
        shape = (*self.kernel_size, channels, self.depth_multiplier)
        self.depthwise_kernel = self._weight("depthwise", shape, "depthwise_kernel")
        return channels * self.depth_multiplier

    def _spread(self, inputs: Any, bias: Any) -> Any:
        return self._slide(inputs, tf.reshape(self.depthwise_kernel, (*self.kernel_size, 1, -1)), bias, self._channels)

    def call(self, inputs: Any) -> Any:
        return self.activation(self._spread(inputs, self.bias))

    def get_config(self) -> dict[str, Any]:
        return {name: value for name, value in super().get_config().items() if (name, value) != ("filters", None)}


class _Separable(_Depthwise):
    def __init__(
        self, filters: int, kernel_size: Any, strides: Any = 1, padding: str = "valid", data_format: str | None = None,
        dilation_rate: Any = 1, depth_multiplier: int = 1, activation: Any = None, use_bias: bool = True,
        pointwise_initializer: Any = "glorot_uniform", pointwise_regularizer: Any = None,
        pointwise_constraint: Any = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            kernel_size,
            strides,
            padding,
            depth_multiplier,
            data_format,
            dilation_rate,
            activation,
            use_bias,
            filters=filters,
            **kwargs,
        )
        self._options("pointwise", pointwise_initializer, pointwise_regularizer, pointwise_constraint)

    def _add_kernels(self, channels: int) -> int:
        shape = (*[1] * self.rank, super()._add_kernels(channels), self.filters)
        self.pointwise_kernel = self._weight("pointwise", shape, "pointwise_kernel")
        return int(self.filters)

    def call(self, inputs: Any) -> Any:
        last = self.data_format == "channels_last"
        return self.activation(
            _convolve(self._spread(inputs, None), self.pointwise_kernel, self.bias, last, ops.conv, {})
        )


class Conv1D(_Conv):
    rank = 1


class Conv2D(_Conv):
    rank = 2


class Conv3D(_Conv):
    rank = 3


class Conv1DTranspose(_Transposed):
    rank = 1


class Conv2DTranspose(_Transposed):
    rank = 2


class Conv3DTranspose(_Transposed):
    rank = 3


class DepthwiseConv1D(_Depthwise):
    rank = 1


class DepthwiseConv2D(_Depthwise):
    rank = 2


class SeparableConv1D(_Separable):
    rank = 1


class SeparableConv2D(_Separable):
    rank = 2


Convolution1D, Convolution2D, Convolution3D = Conv1D, Conv2D, Conv3D
Convolution2DTranspose, SeparableConvolution2D = Conv2DTranspose, SeparableConv2D
