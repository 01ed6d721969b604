"""`tf.contrib.layers`, which are also slim's: weights, then a normalizer or biases, then ReLU by default."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1 import initializers, layers
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import add_arg_scope, model_variable
from pangrad.dialects.tensorflow.keras.layers import DepthwiseConv2D

__all__ = [
    "apply_regularization", "avg_pool2d", "batch_norm", "conv1d", "conv2d", "conv2d_transpose", "convolution2d",
    "convolution2d_transpose", "dropout", "embed_sequence", "flatten", "fully_connected", "instance_norm",
    "l1_l2_regularizer", "l1_regularizer", "l2_regularizer", "layer_norm", "linear", "max_pool2d", "one_hot_encoding",
    "optimize_loss", "repeat", "separable_conv2d", "separable_convolution2d", "softmax", "stack",
    "variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d",
]  # fmt: skip

_SLIM_NAMES = {"kernel": "weights", "bias": "biases", "depthwise_kernel": "depthwise_weights"}
_SLIM_NAMES["pointwise_kernel"] = "pointwise_weights"


def variance_scaling_initializer(
    factor: float = 2.0, mode: str = "FAN_IN", uniform: bool = False, seed: Any = None, dtype: Any = tf.float32
) -> Any:
    # The normal form makes up for its truncation by 1.3, where Keras' divides by the truncated variance.
    scale, distribution = (factor, "uniform") if uniform else (factor * 1.3 * 0.87962566**2, "truncated_normal")
    return initializers.variance_scaling(scale, mode.lower(), distribution, seed, dtype=dtype)


def xavier_initializer(uniform: bool = True, seed: Any = None, dtype: Any = tf.float32) -> Any:
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


def _regularizer(scale: Any, penalty: Callable[[Any], Any]) -> Callable[[Any], Any]:
    if not tf.is_tensor(scale) and (isinstance(scale, int) or scale < 0):
        raise ValueError(f"The scale of a regularizer must be a float that is not negative, not {scale!r}.")
    if not tf.is_tensor(scale) and scale == 0:
        return v1.no_regularizer
    return lambda weights: tf.cast(scale, weights.dtype) * penalty(weights)


def l1_regularizer(scale: Any, scope: Any = None) -> Callable[[Any], Any]:
    return _regularizer(scale, lambda weights: tf.reduce_sum(tf.abs(weights)))


def l2_regularizer(scale: Any, scope: Any = None) -> Callable[[Any], Any]:
    return _regularizer(scale, tf.nn.l2_loss)


def l1_l2_regularizer(scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: Any = None) -> Callable[[Any], Any]:
    return _regularizer(1.0, lambda x: scale_l1 * tf.reduce_sum(tf.abs(x)) + scale_l2 * tf.nn.l2_loss(x))


def apply_regularization(regularizer: Callable[[Any], Any], weights_list: Any = None) -> Any:
    weights_list = weights_list or v1.get_collection(v1.GraphKeys.WEIGHTS)
    if not weights_list:
        raise ValueError("No weights to regularize.")
    total = tf.add_n([tf.constant(0.0) if x is None else x for x in map(regularizer, weights_list)])
    v1.add_to_collection(v1.GraphKeys.REGULARIZATION_LOSSES, total)
    return total


def _slim_scope(scope: Any, default_name: str, reuse: Any, collections: Any) -> Any:
    """A scope in which the layers' variables get slim's names, and are model variables."""

    def getter(make: Callable[..., Any], name: str, **options: Any) -> Any:
        folder, slash, last = name.rpartition("/")
        last = _SLIM_NAMES.get(last, last)
        extra = collections.get(last) if isinstance(collections, dict) else collections
        options["collections"] = [*(extra or ()), v1.GraphKeys.GLOBAL_VARIABLES, v1.GraphKeys.MODEL_VARIABLES]
        return make(folder + slash + last, **options)

    return v1.variable_scope(scope, default_name, reuse=reuse, custom_getter=getter)


def _finished(outputs: Any, activation_fn: Any, collections: Any) -> Any:
    outputs = outputs if activation_fn is None else activation_fn(outputs)
    if collections:
        outputs.aliases = [*getattr(outputs, "__dict__", {}).get("aliases", ()), v1.get_variable_scope().name]
        v1.add_to_collections(collections, outputs)
    return outputs


def _weighted(
    make: Callable[..., Any], default_name: str, inputs: Any, activation_fn: Any = tf.nn.relu,
    normalizer_fn: Any = None, normalizer_params: Any = None, weights_initializer: Any = initializers.glorot_uniform,
    weights_regularizer: Any = None, biases_initializer: Any = initializers.zeros, biases_regularizer: Any = None,
    reuse: Any = None, variables_collections: Any = None, outputs_collections: Any = None, trainable: bool = True,
    scope: Any = None,
) -> Any:  # fmt: skip
    with _slim_scope(scope, default_name, reuse, variables_collections) as own:
        layer = make(
            use_bias=normalizer_fn is None and biases_initializer is not None,
            kernel_initializer=weights_initializer,
            kernel_regularizer=weights_regularizer,
            bias_initializer=biases_initializer,
            bias_regularizer=biases_regularizer,
            trainable=trainable,
        )
        layer._scope = own
        outputs = layer(tf.convert_to_tensor(inputs))
        if normalizer_fn is not None:
            outputs = normalizer_fn(outputs, **normalizer_params or {})
        return _finished(outputs, activation_fn, outputs_collections)


def _channels(data_format: str | None) -> str:
    return "channels_first" if (data_format or "").startswith("NC") else "channels_last"


@add_arg_scope
def fully_connected(inputs: Any, num_outputs: int, *args: Any, **kwargs: Any) -> Any:
    return _weighted(partial(layers.Dense, num_outputs), "fully_connected", inputs, *args, **kwargs)


@add_arg_scope
def linear(inputs: Any, num_outputs: int, **kwargs: Any) -> Any:
    return fully_connected(inputs, num_outputs, **{"activation_fn": None} | kwargs)


def _convolution(cls: Any) -> Callable[..., Any]:
    def convolution(
        inputs: Any, num_outputs: int, kernel_size: Any, stride: Any = 1, padding: str = "SAME",
        data_format: Any = None, rate: Any = 1, *args: Any, **kwargs: Any,
    ) -> Any:  # fmt: skip
        make = partial(cls, num_outputs, kernel_size, stride, padding, _channels(data_format), rate)
        return _weighted(make, "Conv", inputs, *args, **kwargs)

    return add_arg_scope(convolution)


conv1d, conv2d = _convolution(layers.Conv1D), _convolution(layers.Conv2D)
conv2d.__name__ = "convolution2d"


@add_arg_scope
def conv2d_transpose(
    inputs: Any, num_outputs: int, kernel_size: Any, stride: Any = 1, padding: str = "SAME", data_format: Any = None,
    *args: Any, **kwargs: Any,
) -> Any:  # fmt: skip
    make = partial(layers.Conv2DTranspose, num_outputs, kernel_size, stride, padding, _channels(data_format))
    return _weighted(make, "Conv2d_transpose", inputs, *args, **kwargs)


_Depthwise = layers._scoped(DepthwiseConv2D, "")


@add_arg_scope
def separable_conv2d(
    inputs: Any, num_outputs: int | None, kernel_size: Any, depth_multiplier: int = 1, stride: Any = 1,
    padding: str = "SAME", data_format: Any = None, rate: Any = 1, pointwise_initializer: Any = None, **kwargs: Any,
) -> Any:  # fmt: skip
    """With no `num_outputs`, it stops after the depthwise part."""

    def make(kernel_initializer: Any, kernel_regularizer: Any, **options: Any) -> Any:
        options |= {"kernel_size": kernel_size, "strides": stride, "padding": padding, "dilation_rate": rate}
        options |= {"data_format": _channels(data_format), "depth_multiplier": depth_multiplier}
        options |= {"depthwise_initializer": kernel_initializer, "depthwise_regularizer": kernel_regularizer}
        if num_outputs is None:
            return _Depthwise(**options)
        options["pointwise_initializer"] = pointwise_initializer or kernel_initializer
        return layers.SeparableConv2D(num_outputs, pointwise_regularizer=kernel_regularizer, **options)

    return _weighted(make, "SeparableConv2d", inputs, **kwargs)


@add_arg_scope
def batch_norm(
    inputs: Any, decay: float = 0.999, center: bool = True, scale: bool = False, epsilon: float = 0.001,
    activation_fn: Any = None, param_initializers: Any = None, param_regularizers: Any = None,
    updates_collections: Any = v1.GraphKeys.UPDATE_OPS, is_training: Any = True, reuse: Any = None,
    variables_collections: Any = None, outputs_collections: Any = None, trainable: bool = True, *, fused: Any = None,
    data_format: str = "NHWC", zero_debias_moving_mean: bool = False, scope: Any = None, renorm: bool = False,
) -> Any:  # fmt: skip
    """With no `updates_collections`, the moving averages change whenever the output is computed."""
    if zero_debias_moving_mean:
        raise UnsupportedError("pangrad's batch_norm has no `zero_debias_moving_mean`.")
    options = {f"{name}_initializer": x for name, x in (param_initializers or {}).items()}
    options |= {f"{name}_regularizer": x for name, x in (param_regularizers or {}).items()}
    with _slim_scope(scope, "BatchNorm", reuse, variables_collections) as own:
        axis = 1 if data_format == "NCHW" else -1
        layer = layers.BatchNormalization(
            axis, decay, epsilon, center, scale, fused=fused, renorm=renorm, trainable=trainable, **options
        )
        layer._scope, pending = own, v1.get_collection_ref(v1.GraphKeys.UPDATE_OPS)
        inputs, count = tf.convert_to_tensor(inputs), len(pending)
        fuses_rows = fused is not False and inputs.shape.rank == 2  # which unbiases the variance
        layer._tracks_when_frozen = fuses_rows or updates_collections != v1.GraphKeys.UPDATE_OPS
        if fuses_rows:
            layer.axis = -1
            outputs = layer(inputs[:, None, None], training=is_training)[:, 0, 0]
        else:
            outputs = layer(inputs, training=is_training)
        updates, pending[count:] = pending[count:], []
        for update in updates:
            v1.add_to_collections(updates_collections or (), update)
        with tf.control_dependencies([] if updates_collections else updates):
            return _finished(tf.identity(outputs), activation_fn, outputs_collections)


def _normalized(x: Any, axes: Any, shape: Any, epsilon: float, center: bool, scale: bool, **options: Any) -> Any:
    beta = model_variable("beta", shape, x.dtype, initializers.zeros, **options) if center else None
    gamma = model_variable("gamma", shape, x.dtype, initializers.ones, **options) if scale else None
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    return tf.nn.batch_normalization(x, mean, variance, beta, gamma, epsilon)


@add_arg_scope
def layer_norm(
    inputs: Any, center: bool = True, scale: bool = True, activation_fn: Any = None, reuse: Any = None,
    variables_collections: Any = None, outputs_collections: Any = None, trainable: bool = True,
    begin_norm_axis: int = 1, begin_params_axis: int = -1, scope: Any = None,
) -> Any:  # fmt: skip
    x, options = tf.convert_to_tensor(inputs), {"trainable": trainable, "collections": variables_collections}
    with v1.variable_scope(scope, "LayerNorm", reuse=reuse):
        axes = list(range(x.shape.rank))[begin_norm_axis:]
        outputs = _normalized(x, axes, x.shape[begin_params_axis:], 1e-12, center, scale, **options)
        return _finished(outputs, activation_fn, outputs_collections)


@add_arg_scope
def instance_norm(
    inputs: Any, center: bool = True, scale: bool = True, epsilon: float = 1e-6, activation_fn: Any = None, *,
    reuse: Any = None, outputs_collections: Any = None, trainable: bool = True, scope: Any = None,
) -> Any:  # fmt: skip
    x = tf.convert_to_tensor(inputs)
    with v1.variable_scope(scope, "InstanceNorm", reuse=reuse):
        outputs = _normalized(
            x, list(range(1, x.shape.rank - 1)), x.shape[-1:], epsilon, center, scale, trainable=trainable
        )
        return _finished(outputs, activation_fn, outputs_collections)


def _pooling(function: Callable[..., Any], default_name: str) -> Callable[..., Any]:
    def pool(
        inputs: Any, kernel_size: Any, stride: Any = 2, padding: str = "VALID", data_format: str = "NHWC",
        outputs_collections: Any = None, scope: Any = None,
    ) -> Any:  # fmt: skip
        with v1.variable_scope(scope, default_name):
            return _finished(
                function(inputs, kernel_size, stride, padding.upper(), data_format), None, outputs_collections
            )

    return add_arg_scope(pool)


max_pool2d, avg_pool2d = _pooling(tf.nn.max_pool, "MaxPool2D"), _pooling(tf.nn.avg_pool, "AvgPool2D")


@add_arg_scope
def dropout(
    inputs: Any, keep_prob: Any = 0.5, noise_shape: Any = None, is_training: Any = True,
    outputs_collections: Any = None, scope: Any = None, seed: Any = None,
) -> Any:  # fmt: skip
    with v1.variable_scope(scope, "Dropout"):
        outputs = layers.dropout(inputs, 1.0 - keep_prob, noise_shape, seed, is_training)
        return _finished(outputs, None, outputs_collections)


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: Any = None) -> Any:
    with v1.variable_scope(scope, "Flatten"):
        return _finished(layers.flatten(inputs), None, outputs_collections)


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Any:
    return tf.nn.softmax(logits, name=scope)


@add_arg_scope
def one_hot_encoding(
    labels: Any, num_classes: int, on_value: Any = 1.0, off_value: Any = 0.0, scope: Any = None
) -> Any:
    return tf.one_hot(labels, num_classes, on_value, off_value, name=scope)


def embed_sequence(
    ids: Any, vocab_size: Any = None, embed_dim: Any = None, unique: bool = False, initializer: Any = None,
    regularizer: Any = None, trainable: bool = True, scope: Any = None, reuse: Any = None,
) -> Any:  # fmt: skip
    with v1.variable_scope(scope, "EmbedSequence", reuse=reuse):
        table = model_variable("embeddings", [vocab_size, embed_dim], None, initializer, regularizer, trainable)
        return tf.nn.embedding_lookup(table, ids)


def stack(inputs: Any, layer: Callable[..., Any], stack_args: Any, scope: Any = None, **kwargs: Any) -> Any:
    with v1.variable_scope(scope, "Stack"):
        for count, arguments in enumerate(stack_args, 1):
            arguments = arguments if isinstance(arguments, list | tuple) else [arguments]
            inputs = layer(inputs, *arguments, scope=f"{scope or layer.__name__}_{count}", **kwargs)
        return inputs


def repeat(
    inputs: Any, repetitions: int, layer: Callable[..., Any], *args: Any, scope: Any = None, **kwargs: Any
) -> Any:
    with v1.variable_scope(scope, "Repeat"):
        for count in range(1, repetitions + 1):
            inputs = layer(inputs, *args, scope=f"{scope or layer.__name__}_{count}", **kwargs)
        return inputs


def optimize_loss(
    loss: Any, global_step: Any, learning_rate: Any, optimizer: Any, *, clip_gradients: float | None = None,
    learning_rate_decay_fn: Any = None, update_ops: Any = None, variables: Any = None, name: Any = None,
    summaries: Any = None,
) -> Any:  # fmt: skip
    """A tensor that takes a step and gives the loss."""
    global_step = v1.train.get_global_step() if global_step is None else global_step
    with v1.variable_scope(name, "OptimizeLoss"):
        if isinstance(learning_rate, float):
            learning_rate = v1.get_variable("learning_rate", initializer=learning_rate, trainable=False)
        if learning_rate_decay_fn is not None:
            learning_rate = learning_rate_decay_fn(learning_rate, global_step)
        if optimizer == "Momentum":
            optimizer = v1.train.MomentumOptimizer(learning_rate, 0.9)
        elif isinstance(optimizer, str):
            optimizer = getattr(v1.train, f"{'GradientDescent' if optimizer == 'SGD' else optimizer}Optimizer")
        if callable(optimizer):
            optimizer = optimizer() if learning_rate is None else optimizer(learning_rate)
        grads, variables = zip(*optimizer.compute_gradients(loss, variables), strict=True)
        grads = grads if clip_gradients is None else tf.clip_by_global_norm(grads, clip_gradients)[0]
        with tf.control_dependencies(v1.get_collection(v1.GraphKeys.UPDATE_OPS) if update_ops is None else update_ops):
            step = optimizer.apply_gradients(zip(grads, variables, strict=True), global_step)
        with tf.control_dependencies([step]):
            return tf.identity(loss)


convolution2d, convolution2d_transpose, separable_convolution2d = conv2d, conv2d_transpose, separable_conv2d
xavier_initializer_conv2d = xavier_initializer
