"""Convolutions: plain, transposed, depthwise and separable."""

from __future__ import annotations

from typing import Any, Unpack

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Alike, op
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras import activations, constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of, per_axis
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Identifier,
    LayerOptions,
    Options,
    PerAxis,
    Shape,
    Tensors,
)
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import Weighted, known_size, parted, with_steps_as_samples
from pangrad.ops.windows import spans_of


@op("Conv2D", key="ConvolutionLayer", product=True)
def _convolve(
    x: Alike, kernel: Alike, bias: Alike = None, last: bool = True, function: Any = None, window: Any = None,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """`function` is the engine's, and `window` its options."""
    y = function(ops.moveaxis(x, -1, 1) if last else x, ops.moveaxis(kernel, (-1, -2), (0, 1)), bias, **window)
    return ops.moveaxis(y, 1, -1) if last else y


def _node_name(bias: object) -> str | None:
    """That of TensorFlow's last op, by which programs find a layer's output in a graph."""
    return None if bias is None else "BiasAdd"


class _Conv(Weighted):
    rank: int

    def __init__(
        self, filters: int | Any, kernel_size: PerAxis, strides: PerAxis = 1, padding: str = "valid",
        data_format: str | None = None, dilation_rate: PerAxis = 1, groups: int = 1, activation: Identifier = None,
        use_bias: bool = True, kernel_initializer: Identifier = "glorot_uniform",
        bias_initializer: Identifier = "zeros", kernel_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        kernel_constraint: Identifier = None, bias_constraint: Identifier = None, **kwargs: Unpack[LayerOptions],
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
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, kernel_constraint,
            bias_constraint,
        )  # fmt: skip
        self.input_spec = InputSpec(min_ndim=self.rank + 2)

    def build(self, input_shape: Shape) -> None:
        axis = -1 if self.data_format == "channels_last" else -1 - self.rank
        self._channels = known_size(self, input_shape, axis)
        outputs = self._add_kernels(self._channels)
        self.bias = self._new_bias((outputs,)) if self.use_bias else None
        self.input_spec = InputSpec(min_ndim=self.rank + 2, axes={axis: self._channels})
        self.built = True

    def _add_kernels(self, channels: int) -> int:
        """Returns the number of channels of the output."""
        if channels % self.groups:
            raise ValueError(f"Layer {self.name!r} can't split {channels} channels into {self.groups} groups.")
        self.kernel = self._new_kernel((*self.kernel_size, channels // self.groups, self.filters))
        return int(self.filters)

    def _slide(self, x: Tensor, kernel: Operators, bias: Operators | None, groups: int) -> Tensor:
        if (x.shape.rank or 0) > self.rank + 2:  # more batch axes
            return parted(self._slide(with_steps_as_samples(x), kernel, bias, groups), x)
        padding: Any = self.padding
        if padding == "causal":
            padding = ((spans_of(self.kernel_size, self.dilation_rate)[0] - 1, 0),)
        window = {"stride": self.strides, "padding": padding, "dilation": self.dilation_rate, "groups": groups}
        last = self.data_format == "channels_last"
        return _convolve(as_floats(self, x), kernel, bias, last, ops.conv, window, _node_name(bias))

    def convolution_op(self, inputs: Tensors, kernel: Operators) -> Tensor:
        return self._slide(inputs, kernel, None, self.groups)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return self._activated(self._slide(inputs, self.kernel, self.bias, self.groups))


class _Transposed(_Conv):
    def __init__(
        self, filters: int, kernel_size: PerAxis, strides: PerAxis = 1, padding: str = "valid",
        output_padding: PerAxis | None = None, data_format: str | None = None, dilation_rate: PerAxis = 1,
        activation: Identifier = None, use_bias: bool = True, kernel_initializer: Identifier = "glorot_uniform",
        bias_initializer: Identifier = "zeros", kernel_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        kernel_constraint: Identifier = None, bias_constraint: Identifier = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            filters, kernel_size, strides, padding, data_format, dilation_rate, kwargs.pop("groups", 1), activation,
            use_bias, kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, activity_regularizer,
            kernel_constraint, bias_constraint, **kwargs,
        )  # fmt: skip
        self.input_spec = InputSpec(ndim=self.rank + 2)
        if self.groups != 1:
            raise UnsupportedError("A transposed convolution has no `groups`.")
        self.output_padding = (
            None if output_padding is None else per_axis(output_padding, self.rank, "output_padding", 0)
        )

    def _add_kernels(self, channels: int) -> int:
        self.kernel = self._new_kernel((*self.kernel_size, self.filters, channels))
        return int(self.filters)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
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
        return self._activated(
            _convolve(
                as_floats(self, inputs), self.kernel, self.bias, last, ops.conv_transpose, window, _node_name(self.bias)
            )
        )


class _Depthwise(_Conv):
    def __init__(
        self, kernel_size: PerAxis, strides: PerAxis = 1, padding: str = "valid", depth_multiplier: int = 1,
        data_format: str | None = None, dilation_rate: PerAxis = 1, activation: Identifier = None,
        use_bias: bool = True, depthwise_initializer: Identifier = "glorot_uniform",
        bias_initializer: Identifier = "zeros", depthwise_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        depthwise_constraint: Identifier = None, bias_constraint: Identifier = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        """Stored configs also have the options of a plain convolution's kernel."""
        super().__init__(
            kwargs.pop("filters", None), kernel_size, strides, padding, data_format, dilation_rate,
            activation=activation, use_bias=use_bias, bias_initializer=bias_initializer,
            bias_regularizer=bias_regularizer, activity_regularizer=activity_regularizer,
            bias_constraint=bias_constraint, **kwargs,
        )  # fmt: skip
        self.depth_multiplier = depth_multiplier
        self.depthwise_initializer = initializers.get(depthwise_initializer)
        self.depthwise_regularizer = regularizers.get(depthwise_regularizer)
        self.depthwise_constraint = constraints.get(depthwise_constraint)

    def _add_kernels(self, channels: int) -> int:
        shape = (*self.kernel_size, channels, self.depth_multiplier)
        self.depthwise_kernel = self.add_weight(
            "depthwise_kernel",
            shape,
            None,
            self.depthwise_initializer,
            self.depthwise_regularizer,
            constraint=self.depthwise_constraint,
        )
        return channels * self.depth_multiplier

    def _spread(self, inputs: Tensors, bias: Operators | None) -> Tensor:
        return self._slide(inputs, tf.reshape(self.depthwise_kernel, (*self.kernel_size, 1, -1)), bias, self._channels)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return self._activated(self._spread(inputs, self.bias))

    def get_config(self) -> Options:
        return {name: value for name, value in super().get_config().items() if (name, value) != ("filters", None)}


class _Separable(_Depthwise):
    def __init__(
        self, filters: int, kernel_size: PerAxis, strides: PerAxis = 1, padding: str = "valid",
        data_format: str | None = None, dilation_rate: PerAxis = 1, depth_multiplier: int = 1,
        activation: Identifier = None, use_bias: bool = True, depthwise_initializer: Identifier = "glorot_uniform",
        pointwise_initializer: Identifier = "glorot_uniform", bias_initializer: Identifier = "zeros",
        depthwise_regularizer: Identifier = None, pointwise_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        depthwise_constraint: Identifier = None, pointwise_constraint: Identifier = None,
        bias_constraint: Identifier = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            kernel_size, strides, padding, depth_multiplier, data_format, dilation_rate, activation, use_bias,
            depthwise_initializer, bias_initializer, depthwise_regularizer, bias_regularizer, activity_regularizer,
            depthwise_constraint, bias_constraint, filters=filters, **kwargs,
        )  # fmt: skip
        self.pointwise_initializer = initializers.get(pointwise_initializer)
        self.pointwise_regularizer = regularizers.get(pointwise_regularizer)
        self.pointwise_constraint = constraints.get(pointwise_constraint)

    def _add_kernels(self, channels: int) -> int:
        shape = (*[1] * self.rank, super()._add_kernels(channels), self.filters)
        self.pointwise_kernel = self.add_weight(
            "pointwise_kernel",
            shape,
            None,
            self.pointwise_initializer,
            self.pointwise_regularizer,
            constraint=self.pointwise_constraint,
        )
        return int(self.filters)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        last = self.data_format == "channels_last"
        return self._activated(
            _convolve(
                self._spread(inputs, None), self.pointwise_kernel, self.bias, last, ops.conv, {}, _node_name(self.bias)
            )
        )


class Conv1D(_Conv):
    """A convolution of sequences (batch, time, channels). With the padding "causal", no step sees a later one."""

    rank = 1

    def __init__(
        self, filters: int, kernel_size: PerAxis, strides: PerAxis = 1, padding: str = "valid",
        data_format: str | None = "channels_last", dilation_rate: PerAxis = 1, groups: int = 1,
        activation: Identifier = None, use_bias: bool = True, kernel_initializer: Identifier = "glorot_uniform",
        bias_initializer: Identifier = "zeros", kernel_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        kernel_constraint: Identifier = None, bias_constraint: Identifier = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            filters, kernel_size, strides, padding, data_format, dilation_rate, groups, activation, use_bias,
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, activity_regularizer,
            kernel_constraint, bias_constraint, **kwargs,
        )  # fmt: skip


class Conv2D(_Conv):
    """A convolution of images (batch, height, width, channels), with a result channel for each of the `filters`.

    The padding "valid" adds nothing, and "same" keeps the size, divided by the `strides`.

        layers.Conv2D(32, 3, padding="same", activation="relu")  # (batch, 28, 28, 1) to (batch, 28, 28, 32)
    """

    rank = 2


class Conv3D(_Conv):
    """A convolution of volumes (batch, depth, height, width, channels)."""

    rank = 3


class Conv1DTranspose(_Transposed):
    """A transposed convolution, which makes sequences longer by its `strides`."""

    rank = 1


class Conv2DTranspose(_Transposed):
    """A transposed convolution, which makes images larger by its `strides`."""

    rank = 2


class Conv3DTranspose(_Transposed):
    """A transposed convolution, which makes volumes larger by its `strides`."""

    rank = 3


class DepthwiseConv1D(_Depthwise):
    """Convolves each channel of sequences apart, with `depth_multiplier` kernels."""

    rank = 1


class DepthwiseConv2D(_Depthwise):
    """Convolves each channel of images apart, with `depth_multiplier` kernels."""

    rank = 2


class SeparableConv1D(_Separable):
    """A depthwise convolution of sequences, and then one of size 1 that mixes the channels."""

    rank = 1


class SeparableConv2D(_Separable):
    """A depthwise convolution of images, and then one of size 1 that mixes the channels."""

    rank = 2


Convolution1D, Convolution2D, Convolution3D = Conv1D, Conv2D, Conv3D
Convolution1DTranspose, Convolution2DTranspose = Conv1DTranspose, Conv2DTranspose
Convolution3DTranspose = Conv3DTranspose
SeparableConvolution1D, SeparableConvolution2D = SeparableConv1D, SeparableConv2D
