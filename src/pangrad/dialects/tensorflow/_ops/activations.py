"""Activations, biases and dropout."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.capturing import anew
from pangrad.dialects.tensorflow._framework.annotations import Alike, Float, Input, Int, Operand, Seed, Sizes
from pangrad.dialects.tensorflow._framework.op import finished, noting_logits, op
from pangrad.dialects.tensorflow._framework.seeds import generator_for
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.ops import activations, edges


@op("Relu")
def relu(features: Input, name: str | None = None) -> Tensor:
    """`max(features, 0)`."""
    return ops.relu(features)


@op("Relu6")
def relu6(features: Input, name: str | None = None) -> Tensor:
    """`min(max(features, 0), 6)`."""
    return activations.hardtanh(features, 0, 6)


@op("Elu")
def elu(features: Input, name: str | None = None) -> Tensor:
    """`exp(features) - 1` below 0, and the values themselves above."""
    return activations.elu(features, 1.0)


@op("Selu")
def selu(features: Input, name: str | None = None) -> Tensor:
    """An `elu` that is scaled so as to keep its input's mean and variance."""
    return edges.selu_linear_at_zero(features)


@op("Softsign")
def softsign(features: Input, name: str | None = None) -> Tensor:
    """`features / (1 + abs(features))`."""
    return activations.softsign(features)


@op("Silu")
def silu(features: Alike, beta: Operand = 1.0) -> Tensor:
    """`features * sigmoid(beta * features)`."""
    if isinstance(beta, float) and beta == 1:
        return activations.silu(features)
    return ops.multiply(features, ops.sigmoid(ops.multiply(features, beta)))


swish = silu


@op("LeakyRelu")
def leaky_relu(features: Input, alpha: Float = 0.2, name: str | None = None) -> Tensor:
    """The values themselves above 0, and `alpha` times them below."""
    return activations.leaky_relu(features, alpha)


@op("Gelu")
def gelu(features: Input, approximate: bool = False, name: str | None = None) -> Tensor:
    """Each value times the chance that a normal draw lies below it. The `approximate` form uses `tanh`."""
    return (activations.gelu_tanh if approximate else activations.gelu)(features)


@op("Softmax")
def softmax(logits: Input, axis: Int = None, name: str | None = None) -> Tensor:
    """Probabilities in proportion to `exp(logits)`, along the last axis or another."""
    if axis in (None, -1, ops.ndim(logits) - 1):
        return noting_logits("Softmax", logits, ops.softmax(logits, axis=-1))
    return ops.softmax(logits, axis=axis)


@op("LogSoftmax")
def log_softmax(logits: Input, axis: Int = None, name: str | None = None) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
    return ops.log_softmax(logits, axis=-1 if axis is None else axis)


@op("BiasAdd")
def bias_add(value: Alike, bias: Alike, data_format: str | None = None, name: str | None = None) -> Tensor:
    """With a vector added along the axis of channels, which is the last unless `data_format` starts with NC."""
    first = (data_format or "").startswith("NC")
    return ops.add(value, ops.reshape(bias, (-1,) + (1,) * (ops.ndim(value) - 2)) if first else bias)


@op("dropout", result=lambda x, *_: x, stateful=True, repeatable=True)
def dropout(x: Input, rate: Float, noise_shape: Sizes = None, seed: Seed = None, name: str | None = None) -> Tensor:
    """With each element made 0 by the chance `rate`, and the others scaled up to keep the mean."""
    if not 0 <= rate < 1:
        raise ValueError(f"`rate` must be a scalar tensor or a float in the range [0, 1). Received: rate={rate}")
    if noise_shape is not None:
        given = zip(noise_shape, ops.shape(x)[-len(noise_shape) :], strict=True)
        noise_shape = [whole if size is None else size for size, whole in given]
    if not rate:
        return x
    spec = x._spec.public
    keep = anew(lambda: ops.random.mask_like(spec, 1 - rate, noise_shape, generator_for(seed)))
    return finished(edges.scaled_or_erased(keep, x, 1 / (1 - rate)))


@op("CRelu")
def crelu(features: Input, axis: Int = -1, name: str | None = None) -> Tensor:
    """The positive and the negative parts of the features, side by side."""
    return relu(ops.concat([features, ops.negative(features)], axis=axis))
