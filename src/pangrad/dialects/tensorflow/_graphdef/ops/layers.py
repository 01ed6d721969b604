"""Activations, normalization, losses and recurrent layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Step, Wire, known
from pangrad.dialects.tensorflow._graphdef.differentiation import pulled_back
from pangrad.dialects.tensorflow._graphdef.formulas import element_count
from pangrad.dialects.tensorflow._graphdef.ops.mathematics import axes_of
from pangrad.dialects.tensorflow._graphdef.table import Rule, both, gradient_of, read_only, reads, writes

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._graphdef.writing import Writer
    from pangrad.dialects.tensorflow._runtime.variables import Variable

both("Relu", tf.nn.relu, 1)
both("Relu6", tf.nn.relu6, 1)
both("Elu", tf.nn.elu, 1)
both("Selu", tf.nn.selu, 1)
both("Softsign", tf.nn.softsign, 1)
both("LeakyRelu", tf.nn.leaky_relu, 1, alpha="alpha")
both("LRN", tf.nn.lrn, 1, depth_radius="depth_radius", bias="bias", alpha="alpha", beta="beta")

read_only(
    {
        "Softmax": lambda x: tf.nn.softmax(x),
        "LogSoftmax": lambda x: tf.nn.log_softmax(x),
        "BiasAdd": lambda x, bias, *, data_format=None: tf.nn.bias_add(x, bias, data_format),
        "BiasAddV1": lambda x, bias: tf.nn.bias_add(x, bias),
        "ReluGrad": lambda grad, x: grad * tf.cast(x > 0, grad.dtype),
        "Relu6Grad": lambda grad, x: grad * tf.cast((x > 0) & (x < 6), grad.dtype),
        "EluGrad": lambda grad, y: tf.where(y > 0, grad, grad * (y + 1)),
        "LeakyReluGrad": lambda grad, x, *, alpha=0.2: tf.where(x > 0, grad, grad * alpha),
        "SoftplusGrad": lambda grad, x: grad * tf.sigmoid(x),
    }
)
gradient_of("Relu")(lambda out, step, grad: out.op("ReluGrad", grad, step.outputs[0]))
gradient_of("ReluGrad")(lambda out, step, grad: out.op("ReluGrad", grad, step.inputs[1]))
gradient_of("BiasAdd")(lambda out, step, grad: [grad, out.op("BiasAddGrad", grad)])


@reads("BiasAddGrad")
def _bias_gradient(grad: Tensor, *, data_format: str = "NHWC") -> Tensor:
    if data_format.startswith("NC"):
        return tf.reduce_sum(grad, [0, *range(2, grad.shape.rank)])
    return tf.reduce_sum(tf.reshape(grad, [-1, tf.shape(grad)[-1]]), 0)


@writes("BiasAdd")
def _bias_add(out: Builder, x: Wire, bias: Wire, data_format: str | None) -> Wire:
    if (data_format or "").startswith("NC"):
        return x + out.op("Reshape", bias, [-1, *[1] * (x.rank - 2)])
    return out.op("BiasAdd", x, bias) if x.shape is not None and x.rank > 1 else x + bias


@reads("LRNGrad")
def _lrn_gradient(
    grad: Tensor, x: Tensor, _: object, *, depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5
) -> Tensor:
    return pulled_back(lambda x: tf.nn.lrn(x, depth_radius, bias, alpha, beta), x, grad)


gradient_of("LRN")(lambda out, step, grad: out.op("LRNGrad", grad, *step.inputs, *step.outputs, **step.attributes))


def softmax(out: Builder, x: Wire, axis: Given | None, kind: str = "Softmax") -> Wire:
    if axis is None or axis == -1 or (x.shape is not None and axis == x.rank - 1):
        return out.op(kind, x)
    shifted = x - out.op("StopGradient", out.op("Max", x, axis, keep_dims=True))
    powers = out.op("Exp", shifted)
    total = out.op("Sum", powers, axis, keep_dims=True)
    return powers / total if kind == "Softmax" else shifted - out.op("Log", total)


writes("Softmax")(softmax)
writes("LogSoftmax")(lambda out, x, axis: softmax(out, x, axis, "LogSoftmax"))


@gradient_of("Softmax")
def _of_softmax(out: Builder, step: Step, grad: Wire) -> Wire:
    (y,) = step.outputs
    return (grad - out.op("Sum", grad * y, -1, keep_dims=True)) * y


@gradient_of("LogSoftmax")
def _of_log_softmax(out: Builder, step: Step, grad: Wire) -> Wire:
    return grad - out.op("Sum", grad, -1, keep_dims=True) * out.op("Exp", step.outputs[0])


@reads("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(logits: Tensor, labels: Tensor) -> list[Tensor]:
    return [tf.nn.softmax_cross_entropy_with_logits(labels, logits), tf.nn.softmax(logits) - labels]


@reads("SparseSoftmaxCrossEntropyWithLogits")
def _sparse_cross_entropy(logits: Tensor, labels: Tensor) -> list[Tensor]:
    backprop = tf.nn.softmax(logits) - tf.one_hot(labels, tf.shape(logits)[-1], dtype=logits.dtype)
    return [tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits), backprop]


@writes("SparseSoftmaxCrossEntropyWithLogits")
def _write_sparse_cross_entropy(out: Builder, labels: Wire, logits: Wire) -> Wire:
    rows, flat = out.op("Reshape", logits, [-1, out.size(logits, -1)]), out.op("Reshape", labels, [-1])
    return out.op("Reshape", out.op("SparseSoftmaxCrossEntropyWithLogits", rows, flat)[0], out.shape(labels))


@writes("softmax_cross_entropy_with_logits")
def _write_cross_entropy(out: Builder, labels: Wire, logits: Wire, axis: Given) -> Wire:
    if axis != -1:
        return NotImplemented
    rows = (out.op("Reshape", out.cast(x, logits.dtype), [-1, out.size(logits, -1)]) for x in (logits, labels))
    loss, _ = out.op("SoftmaxCrossEntropyWithLogits", *rows)
    return out.op("Reshape", loss, out.subscript(out.shape(logits), slice(-1)))


@gradient_of("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits")
def _of_cross_entropy(out: Builder, step: Step, grad: Wire | None, of_backprop: Wire | None) -> list[Wire]:
    logits, backprop = step.inputs[0], step.outputs[1]
    weight = out.op("ExpandDims", grad or out.op("ZerosLike", step.outputs[0]), -1)
    of_logits, of_labels = weight * backprop, -weight * out.op("LogSoftmax", logits)
    if of_backprop is not None:
        y = out.op("Softmax", logits)
        of_logits += (of_backprop - out.op("Sum", of_backprop * y, -1, keep_dims=True)) * y
        of_labels -= of_backprop
    return [of_logits, of_labels]


def _moments(out: Builder, x: Wire, axes: Given) -> tuple[Wire, Wire]:
    mean = out.op("Mean", x, axes, keep_dims=True)
    return mean, out.op("Mean", out.op("Square", x - mean), axes, keep_dims=True)


@writes("moments")
def _write_moments(out: Builder, x: Wire, axes: Given, _: object, keepdims: bool) -> list[Wire]:
    axes = axes_of(out, x, axes)
    return [each if keepdims else out.op("Sum", each, axes) for each in _moments(out, x, axes)]


WireT = TypeVar("WireT", bound=Wire | None)


def _normalized(
    out: Builder, x: Wire, mean: Wire, variance: Wire, eps: float, scale: Wire | None, shift: Wire | None
) -> Wire:
    factor = out.op("Rsqrt", variance + eps)
    y = (x - mean) * (factor if scale is None else factor * scale)
    return y if shift is None else y + shift


def _along(out: Builder, x: Wire, axes: Sequence[int], parameters: Sequence[WireT]) -> list[WireT]:
    """Parameters that lie along those axes of `x`, in shapes that broadcast."""
    axes = [axis % x.rank for axis in axes]
    sizes = [out.size(x, axis) if axis in axes else 1 for axis in range(min(axes, default=x.rank), x.rank)]
    return [
        each if each is None or list(each.shape or [0]) == sizes else out.op("Reshape", each, sizes)
        for each in parameters
    ]


@writes("FusedBatchNorm")
def _standardize(
    out: Builder, x: Wire, axes: Sequence[int], features: Sequence[int], eps: float, *parameters: Wire | None
) -> list[Wire]:
    mean, variance = moments = _moments(out, x, list(axes))
    y = _normalized(out, x, mean, variance, eps, *_along(out, x, features, parameters))
    return [y, *(out.op("Squeeze", each, squeeze_dims=axes) for each in moments)]


@writes("RescaleFeatures")
def _rescale(out: Builder, x: Wire, mean: Wire, variance: Wire, axis: int, eps: float, *parameters: Wire) -> Wire:
    mean, variance, scale, shift = _along(out, x, [axis], [mean, variance, *parameters])
    return _normalized(out, x, mean, variance, eps, scale, shift)


@writes("AssignMovingAvg")
def _track(
    out: Writer, moving: Sequence[Variable], x: Wire, mean: Wire, variance: Wire, rate: Given, unbiased: bool
) -> None:
    if unbiased:
        count = out.tensor(element_count(out, x), x.dtype) / out.tensor(element_count(out, mean), x.dtype)
        variance = variance * count / out.op("Maximum", count - 1, 1)
    for variable, value in zip(moving, (mean, variance), strict=True):
        change = out.op("MulNoNan", out.read(variable) - value, out.tensor(rate, variable.dtype))
        out.assign(variable, change, "Sub")


@reads("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _fused_batch_norm(
    x: Tensor, scale: Tensor, offset: Tensor, mean: Tensor, variance: Tensor, *, epsilon: float = 1e-4,
    data_format: str = "NHWC", is_training: bool = True, exponential_avg_factor: float = 1.0,
) -> list[Any]:  # fmt: skip
    rank = len(data_format)
    axes = [axis for axis in range(rank) if data_format[axis] != "C"]
    used = tf.nn.moments(x, axes) if is_training else (mean, variance)
    sizes = [-1 if letter == "C" else 1 for letter in data_format]
    centre, spread, offset, factor = (tf.reshape(each, sizes) for each in (*used, offset, scale))
    y = tf.nn.batch_normalization(x, centre, spread, offset, factor, epsilon)
    kept = list(used)
    if is_training:
        count = tf.cast(tf.size(x) // tf.size(scale), x.dtype)
        kept[1] = used[1] * count / tf.maximum(count - 1, 1)
        if exponential_avg_factor != 1:
            kept = [old + exponential_avg_factor * (new - old) for old, new in zip((mean, variance), kept, strict=True)]
    return [y, *kept, *map(tf.convert_to_tensor, (*used, used[1]))]


@reads("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def _fused_batch_norm_gradient(
    grad: Tensor, x: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, *_: object, epsilon: float = 1e-4,
    data_format: str = "NHWC", is_training: bool = True,
) -> list[Tensor]:  # fmt: skip
    options: dict[str, Any] = {"epsilon": epsilon, "data_format": data_format, "is_training": is_training}
    given = [tf.identity(x), tf.identity(scale), tf.zeros_like(scale)]
    found = pulled_back(lambda given: _fused_batch_norm(*[*given, mean, variance], **options)[0], given, grad)
    return [*found, tf.zeros([0], scale.dtype), tf.zeros([0], scale.dtype)]


def _step_by_step(
    out: Writer, inputs: Wire, axis: int, states: Sequence[Wire], mask: Wire | None, arguments: Rule
) -> list[Wire]:
    """A loop that applies the op to one step of its sequence at a time. `arguments(inputs, states)` has its own."""
    declared, length = out.operation.call[0], out.tensor(out.size(inputs, axis), tf.int32)
    shapes = [(None, x.sizes[1]) for x in states]

    def advance(time: Wire, outputs: Wire, *current: Wire) -> list[Wire]:
        given = out.op("GatherV2", inputs, [time], axis)
        given.shape = tuple(
            1 if place == axis else None if place < 2 else size for place, size in enumerate(inputs.sizes)
        )
        _, *new = out.through_primitives(declared, arguments(given, list(current)))
        if mask is not None:
            live = out.op("ExpandDims", out.op("GatherV2", mask, time, axis), 1)
            new = [out.where(live, *pair) for pair in zip(new, current, strict=True)]
        return [out.op("TensorListSetItem", outputs, time, new[0]), *new]

    empty = out.op("TensorListReserve", -1, length, element_dtype=inputs.dtype)
    outputs, *last = out.loop(lambda time, *_: time < length, advance, [empty, *states], [None, *shapes])
    stacked = out.op("TensorListStack", outputs, out.shape(states[0]), element_dtype=inputs.dtype)
    return [out.op("Transpose", stacked, [1, 0, 2]) if axis else stacked, *last]


@writes("RNN")
def _keras_sequence(
    out: Writer, cell: Any, projected: Wire, states: list[Wire], kernel: Wire, bias: Wire | None, mask: Wire | None
) -> list[Wire]:
    return _step_by_step(out, projected, 1, states, mask, lambda x, states: [cell, x, states, kernel, bias, None])


@writes("BlockLSTM")
def _lstm(
    out: Writer, inputs: Wire, h: Wire, c: Wire, kernel: Wire, bias: Wire, forget_bias: float, mask: Wire | None
) -> list[Wire]:
    forget_bias = known(forget_bias, "bias")
    return _step_by_step(out, inputs, 0, [h, c], mask, lambda x, states: [x, *states, kernel, bias, forget_bias, None])


@writes("BlockGRU")
def _gru(out: Writer, inputs: Wire, h: Wire, kernel: Wire, bias: Wire, mask: Wire | None) -> list[Wire]:
    return _step_by_step(out, inputs, 0, [h], mask, lambda x, states: [x, *states, kernel, bias, None])
