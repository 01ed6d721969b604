"""`keras.activations`. The results of softmax and sigmoid remember their logits, for the cross-entropies."""

from __future__ import annotations

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nn
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._configs import (
    Catalog,
    get_registered_object,
    public_module,
    restored,
    serialized,
)
from pangrad.dialects.tensorflow.keras._kinds import Activation, AnyTensor, Axes, CustomObjects, Identifier, Options
from pangrad.dialects.tensorflow.keras._state import is_release_1

__all__ = [
    "linear", "relu", "softmax", "sigmoid", "hard_sigmoid", "elu", "tanh", "exponential", "softplus", "mish", "gelu",
    "selu", "softsign", "swish", "silu", "leaky_relu", "relu6", "log_softmax", "log_softmax_v2", "softmax_v2",
    "serialize", "deserialize", "get",
]  # fmt: skip

_catalog = Catalog("activations", "activation function")
_LAYERS = ("LeakyReLU", "PReLU", "ELU", "ThresholdedReLU", "ReLU", "Softmax")


@public
def linear(x: AnyTensor) -> tf.Tensor:
    """`x` as it is."""
    return x


@public
def relu(x: AnyTensor, alpha: float = 0.0, max_value: float | None = None, threshold: float = 0.0) -> tf.Tensor:
    """`x` above the threshold, up to `max_value`; below it, a line with the slope `alpha`."""
    if not threshold and max_value is None:
        return nn.leaky_relu(x, alpha) if alpha else nn.relu(x)
    x = tf.convert_to_tensor(x)
    y = x * tf.cast(x > threshold, x.dtype) if threshold else nn.relu(x)
    if max_value == 6 and not threshold:  # this one has no gradient at 6
        y = nn.relu6(x)
    elif max_value is not None:
        y = tf.clip_by_value(y, 0.0, float(max_value))
    return y - alpha * nn.relu(threshold - x) if alpha else y


@public
def softmax(x: AnyTensor, axis: Axes = -1) -> tf.Tensor:
    """Scores as probabilities that sum to 1 along `axis`."""
    by_hand = isinstance(axis, list | tuple) or (is_release_1() and len(x.shape) > 2)  # 1.15 finds no logits then
    y = tf.exp(x - tf.reduce_logsumexp(x, axis, keepdims=True)) if by_hand else nn.softmax(x, axis)
    vars(y)["_keras_logits"] = x
    return y


@public
def sigmoid(x: AnyTensor) -> tf.Tensor:
    """1 / (1 + exp(-x))."""
    y = nn.sigmoid(x)
    vars(y)["_keras_logits"] = x
    return y


@public
def hard_sigmoid(x: AnyTensor) -> tf.Tensor:
    """0.2 x + 0.5, kept between 0 and 1."""
    return tf.clip_by_value(tf.multiply(x, 0.2) + 0.5, 0.0, 1.0)


@public
def elu(x: AnyTensor, alpha: float = 1.0) -> tf.Tensor:
    """`x` where it is positive, and alpha (exp(x) - 1) elsewhere."""
    y = nn.elu(x)
    return y if alpha == 1 else tf.where(y > 0, y, alpha * y)


@public
def tanh(x: AnyTensor) -> tf.Tensor:
    """The hyperbolic tangent."""
    return nn.tanh(x)


@public
def exponential(x: AnyTensor) -> tf.Tensor:
    """exp(x)."""
    return tf.exp(x)


@public
def softplus(x: AnyTensor) -> tf.Tensor:
    """log(1 + exp(x))."""
    return nn.softplus(x)


@public
def mish(x: AnyTensor) -> tf.Tensor:
    """x tanh(softplus(x))."""
    return x * tanh(softplus(x))


@public
def gelu(x: AnyTensor, approximate: bool = False) -> tf.Tensor:
    """`x` times the normal distribution function of `x`, exactly or by way of tanh."""
    return nn.gelu(x, approximate)


@public
def selu(x: AnyTensor) -> tf.Tensor:
    """An `elu` that is scaled to keep a mean of 0 and a variance of 1."""
    return nn.selu(x)


@public
def softsign(x: AnyTensor) -> tf.Tensor:
    """x / (1 + |x|)."""
    return nn.softsign(x)


@public
def swish(x: AnyTensor) -> tf.Tensor:
    """x sigmoid(x)."""
    return nn.silu(x)


silu = swish
leaky_relu, relu6 = nn.leaky_relu, nn.relu6
log_softmax = log_softmax_v2 = nn.log_softmax
softmax_v2 = softmax


@public
def serialize(activation: object, use_legacy_format: bool = False) -> str | Options | None:
    """The config or name from which `deserialize` makes this activation function again."""
    return serialized(activation, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(name: Identifier, custom_objects: CustomObjects = None, use_legacy_format: bool = False) -> Activation:
    """The activation function that a config of either format, or a name, stands for."""
    return _catalog.deserialize(name, custom_objects)


@public
def get(identifier: Identifier) -> Activation:
    """The function that a name stands for, or the layer that a config does. None gives `linear`."""
    if isinstance(identifier, dict) and identifier.get("class_name") != "function":
        return restored(identifier, None, None, "activation layer")
    if isinstance(identifier, str) and identifier in _LAYERS and get_registered_object(identifier) is None:
        return restored(identifier, public_module("layers"), None, "activation layer")
    return linear if identifier is None else _catalog.get(identifier)
