"""`keras.activations`. The results of softmax and sigmoid remember their logits, for the cross-entropies."""

from __future__ import annotations

from typing import Any

from pangrad.dialects import tensorflow as _tf
from pangrad.dialects.tensorflow import nn as _nn
from pangrad.dialects.tensorflow.keras._configs import deserialize_keras_object as _deserialize
from pangrad.dialects.tensorflow.keras._configs import lookups
from pangrad.dialects.tensorflow.keras._state import is_release_1 as _is_release_1

_get, serialize, deserialize = lookups(__name__, "activation function")


def get(identifier: Any) -> Any:
    if isinstance(identifier, dict) and identifier.get("class_name") != "function":
        return _deserialize(identifier, printable_module_name="activation layer")
    return linear if identifier is None else _get(identifier)


def linear(x: Any) -> Any:
    return x


def relu(x: Any, alpha: float = 0.0, max_value: float | None = None, threshold: float = 0.0) -> Any:
    if not threshold and max_value is None:
        return _nn.leaky_relu(x, alpha) if alpha else _nn.relu(x)
    x = _tf.convert_to_tensor(x)
    y = x * _tf.cast(x > threshold, x.dtype) if threshold else _nn.relu(x)
    if max_value == 6 and not threshold:  # this one has no gradient at 6
        y = _nn.relu6(x)
    elif max_value is not None:
        y = _tf.clip_by_value(y, 0.0, float(max_value))
    return y - alpha * _nn.relu(threshold - x) if alpha else y


def softmax(x: Any, axis: Any = -1) -> Any:
    by_hand = isinstance(axis, list | tuple) or (_is_release_1() and len(x.shape) > 2)  # 1.15 finds no logits then
    y = _tf.exp(x - _tf.reduce_logsumexp(x, axis, keepdims=True)) if by_hand else _nn.softmax(x, axis)
    y._keras_logits = x
    return y


def sigmoid(x: Any) -> Any:
    y = _nn.sigmoid(x)
    y._keras_logits = x
    return y


def hard_sigmoid(x: Any) -> Any:
    return _tf.clip_by_value(_tf.multiply(x, 0.2) + 0.5, 0.0, 1.0)


def elu(x: Any, alpha: float = 1.0) -> Any:
    y = _nn.elu(x)
    return y if alpha == 1 else _tf.where(y > 0, y, alpha * y)


def tanh(x: Any) -> Any:
    return _nn.tanh(x)


def exponential(x: Any) -> Any:
    return _tf.exp(x)


def softplus(x: Any) -> Any:
    return _nn.softplus(x)


def mish(x: Any) -> Any:
    return x * tanh(softplus(x))


gelu, selu, softsign, leaky_relu, relu6 = _nn.gelu, _nn.selu, _nn.softsign, _nn.leaky_relu, _nn.relu6
swish = silu = _nn.silu
log_softmax = log_softmax_v2 = _nn.log_softmax
softmax_v2 = softmax
