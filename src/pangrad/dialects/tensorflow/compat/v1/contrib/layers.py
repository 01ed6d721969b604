"""`tf.contrib.layers`, which are also slim's: weights, then a normalizer or biases, then ReLU by default."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.annotations import (
    InitializerLike,
    Input,
    Ints,
    Nested,
    ShapeLike,
    Sizes,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.scopes import Reuse, Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1 import initializers, layers
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1.contrib._outputs import collect_named_outputs
from pangrad.dialects.tensorflow.compat.v1.contrib._regularizing import (
    apply_regularization,
    l1_l2_regularizer,
    l1_regularizer,
    l2_regularizer,
    sum_regularizer,
    variance_scaling_initializer,
    xavier_initializer,
)
from pangrad.dialects.tensorflow.compat.v1.contrib._regularizing import xavier_initializer as xavier_initializer_conv2d
from pangrad.dialects.tensorflow.compat.v1.contrib._training import optimize_loss
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import add_arg_scope, model_variable
from pangrad.dialects.tensorflow.compat.v1.layers._classes import DepthwiseConv2D

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.scopes import VariableScope

__all__ = [
    "apply_regularization", "avg_pool2d", "avg_pool3d", "batch_norm", "bias_add", "conv1d", "conv2d",
    "conv2d_transpose", "conv3d", "convolution", "convolution2d", "convolution2d_transpose", "convolution3d", "dropout",
    "embed_sequence", "flatten", "fully_connected", "group_norm", "instance_norm", "l1_l2_regularizer",
    "l1_regularizer", "l2_regularizer", "layer_norm", "linear", "max_pool2d", "max_pool3d", "one_hot_encoding",
    "optimize_loss", "relu", "repeat", "separable_conv2d", "separable_convolution2d", "softmax", "stack",
    "sum_regularizer", "unit_norm", "variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d",
]  # fmt: skip

_Collections: TypeAlias = Collection[str] | Mapping[str, Collection[str]] | None  # for all variables, or by name
_SLIM_NAMES = {"kernel": "weights", "bias": "biases", "depthwise_kernel": "depthwise_weights"}
_SLIM_NAMES["pointwise_kernel"] = "pointwise_weights"


def _slim_scope(
    scope: Scope | None, default_name: str, reuse: Reuse | None, collections: _Collections | None
) -> AbstractContextManager[VariableScope]:
    """A scope in which the layers' variables get slim's names, and are model variables."""

    def getter(make: Callable[..., Variable], name: str, **options: Any) -> Variable:
        folder, slash, last = name.rpartition("/")
        last = _SLIM_NAMES.get(last, last)
        extra = collections.get(last) if isinstance(collections, dict) else collections
        options["collections"] = [*(extra or ()), v1.GraphKeys.GLOBAL_VARIABLES, v1.GraphKeys.MODEL_VARIABLES]
        return make(folder + slash + last, **options)

    return v1.variable_scope(scope, default_name, reuse=reuse, custom_getter=getter)


def _finished(
    outputs: Tensor, activation_fn: TensorFunction | None, collections: str | Collection[str] | None
) -> Tensor:
    outputs = outputs if activation_fn is None else activation_fn(outputs)
    return collect_named_outputs(collections, v1.get_variable_scope().name, outputs)


def _weighted(
    make: Callable[..., Any], default_name: str, inputs: TensorLike, activation_fn: TensorFunction | None,
    normalizer_fn: Callable[..., Tensor] | None, normalizer_params: Mapping[str, object] | None,
    weights_initializer: InitializerLike, weights_regularizer: TensorFunction | None,
    biases_initializer: InitializerLike, biases_regularizer: TensorFunction | None, reuse: Reuse | None,
    variables_collections: _Collections,
    outputs_collections: str | Collection[str] | None, trainable: bool, scope: Scope | None,
) -> Tensor:  # fmt: skip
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


@public
@add_arg_scope
def fully_connected(
    inputs: TensorLike, num_outputs: int, activation_fn: TensorFunction = tf.nn.relu,
    normalizer_fn: Callable[..., Tensor] | None = None, normalizer_params: Mapping[str, object] | None = None,
    weights_initializer: InitializerLike = initializers.glorot_uniform,
    weights_regularizer: TensorFunction | None = None, biases_initializer: InitializerLike = initializers.zeros,
    biases_regularizer: TensorFunction | None = None, reuse: Reuse | None = None,
    variables_collections: _Collections = None,
    outputs_collections: str | Collection[str] | None = None, trainable: bool = True, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """`inputs @ weights`, then `normalizer_fn` or else biases, then `activation_fn`."""
    make = partial(layers.Dense, num_outputs)
    return _weighted(
        make, "fully_connected", inputs, activation_fn, normalizer_fn, normalizer_params, weights_initializer,
        weights_regularizer, biases_initializer, biases_regularizer, reuse, variables_collections, outputs_collections,
        trainable, scope,
    )  # fmt: skip


@public
@add_arg_scope
def linear(inputs: TensorLike, num_outputs: int, **kwargs: Any) -> Tensor:
    """`fully_connected` without an activation."""
    return fully_connected(inputs, num_outputs, **{"activation_fn": None} | kwargs)


def _convolution(public_name: str, cls: Callable[..., Any], doc: str) -> Callable[..., Tensor]:
    @public(name=public_name, doc=doc)
    @add_arg_scope
    def convolution(
        inputs: TensorLike, num_outputs: int, kernel_size: Ints, stride: Ints = 1, padding: str = "SAME",
        data_format: str | None = None, rate: Ints = 1, activation_fn: TensorFunction = tf.nn.relu,
        normalizer_fn: Callable[..., Tensor] | None = None, normalizer_params: Mapping[str, object] | None = None,
        weights_initializer: InitializerLike = initializers.glorot_uniform,
        weights_regularizer: TensorFunction | None = None, biases_initializer: InitializerLike = initializers.zeros,
        biases_regularizer: TensorFunction | None = None, reuse: Reuse | None = None,
        variables_collections: _Collections = None,
        outputs_collections: str | Collection[str] | None = None, trainable: bool = True, scope: Scope | None = None,
    ) -> Tensor:  # fmt: skip
        make = partial(cls, num_outputs, kernel_size, stride, padding, _channels(data_format), rate)
        return _weighted(
            make, "Conv", inputs, activation_fn, normalizer_fn, normalizer_params, weights_initializer,
            weights_regularizer, biases_initializer, biases_regularizer, reuse, variables_collections,
            outputs_collections, trainable, scope,
        )  # fmt: skip

    return convolution


convolution1d = _convolution("convolution1d", layers.Conv1D, "Convolve sequences, and go on as `fully_connected` does.")
convolution2d = _convolution("convolution2d", layers.Conv2D, "Convolve pictures, and go on as `fully_connected` does.")
convolution3d = _convolution("convolution3d", layers.Conv3D, "Convolve volumes, and go on as `fully_connected` does.")


@public
@add_arg_scope
def convolution(inputs: TensorLike, *args: Any, **kwargs: Any) -> Tensor:
    """The convolution of as many axes as the inputs have between their batch and their channels."""
    rank = tf.convert_to_tensor(inputs).shape.rank
    if rank not in (3, 4, 5):
        raise ValueError(f"Convolution not supported for input with rank {rank}")
    return inspect.unwrap((convolution1d, convolution2d, convolution3d)[rank - 3])(inputs, *args, **kwargs)


@public
@add_arg_scope
def convolution2d_transpose(
    inputs: TensorLike, num_outputs: int, kernel_size: Ints, stride: Ints = 1, padding: str = "SAME",
    data_format: str = "NHWC", activation_fn: TensorFunction = tf.nn.relu,
    normalizer_fn: Callable[..., Tensor] | None = None, normalizer_params: Mapping[str, object] | None = None,
    weights_initializer: InitializerLike = initializers.glorot_uniform,
    weights_regularizer: TensorFunction | None = None, biases_initializer: InitializerLike = initializers.zeros,
    biases_regularizer: TensorFunction | None = None, reuse: Reuse | None = None,
    variables_collections: _Collections = None,
    outputs_collections: str | Collection[str] | None = None, trainable: bool = True, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """Enlarge pictures by a transposed convolution, and go on as `fully_connected` does."""
    make = partial(layers.Conv2DTranspose, num_outputs, kernel_size, stride, padding, _channels(data_format))
    return _weighted(
        make, "Conv2d_transpose", inputs, activation_fn, normalizer_fn, normalizer_params, weights_initializer,
        weights_regularizer, biases_initializer, biases_regularizer, reuse, variables_collections, outputs_collections,
        trainable, scope,
    )  # fmt: skip


@public
@add_arg_scope
def separable_convolution2d(
    inputs: TensorLike, num_outputs: int | None, kernel_size: Ints, depth_multiplier: int = 1, stride: Ints = 1,
    padding: str = "SAME", data_format: str = "NHWC", rate: Ints = 1, activation_fn: TensorFunction = tf.nn.relu,
    normalizer_fn: Callable[..., Tensor] | None = None, normalizer_params: Mapping[str, object] | None = None,
    weights_initializer: InitializerLike = initializers.glorot_uniform,
    pointwise_initializer: InitializerLike | None = None, weights_regularizer: TensorFunction | None = None,
    biases_initializer: InitializerLike = initializers.zeros, biases_regularizer: TensorFunction | None = None,
    reuse: Reuse | None = None, variables_collections: _Collections = None,
    outputs_collections: str | Collection[str] | None = None, trainable: bool = True, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """A depthwise and a pointwise convolution. With no `num_outputs`, it stops after the depthwise part."""

    def make(kernel_initializer: InitializerLike, kernel_regularizer: TensorFunction, **options: Any) -> Any:
        options |= {"kernel_size": kernel_size, "strides": stride, "padding": padding, "dilation_rate": rate}
        options |= {"data_format": _channels(data_format), "depth_multiplier": depth_multiplier}
        options |= {"depthwise_initializer": kernel_initializer, "depthwise_regularizer": kernel_regularizer}
        if num_outputs is None:
            return DepthwiseConv2D(**options)
        options["pointwise_initializer"] = pointwise_initializer or kernel_initializer
        return layers.SeparableConv2D(num_outputs, pointwise_regularizer=kernel_regularizer, **options)

    return _weighted(
        make, "SeparableConv2d", inputs, activation_fn, normalizer_fn, normalizer_params, weights_initializer,
        weights_regularizer, biases_initializer, biases_regularizer, reuse, variables_collections, outputs_collections,
        trainable, scope,
    )  # fmt: skip


@public
@add_arg_scope
def batch_norm(
    inputs: TensorLike, decay: float = 0.999, center: bool = True, scale: bool = False, epsilon: float = 0.001,
    activation_fn: TensorFunction | None = None, param_initializers: Mapping[str, Any] | None = None,
    param_regularizers: Mapping[str, Any] | None = None,
    updates_collections: str | Collection[str] | None = v1.GraphKeys.UPDATE_OPS, is_training: TensorLike = True,
    reuse: Reuse | None = None, variables_collections: _Collections = None,
    outputs_collections: str | Collection[str] | None = None, trainable: bool = True,
    batch_weights: TensorLike | None = None, fused: bool | None = None, data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False, scope: Scope | None = None, renorm: bool = False,
    renorm_clipping: Mapping[str, TensorLike] | None = None, renorm_decay: float = 0.99,
    adjustment: Callable[[Tensor], tuple[Tensor, Tensor]] | None = None,
) -> Tensor:  # fmt: skip
    """Normalize by the batch's statistics in training, and otherwise by their moving averages.

    With no `updates_collections`, the moving averages change whenever the output is computed.
    """
    only_default("batch_norm", zero_debias_moving_mean=zero_debias_moving_mean or None, batch_weights=batch_weights)
    options = {f"{name}_initializer": x for name, x in (param_initializers or {}).items()}
    options |= {f"{name}_regularizer": x for name, x in (param_regularizers or {}).items()}
    options |= {"renorm": renorm, "renorm_clipping": renorm_clipping, "renorm_momentum": renorm_decay}
    options["adjustment"] = adjustment
    with _slim_scope(scope, "BatchNorm", reuse, variables_collections) as own:
        axis = 1 if data_format == "NCHW" else -1
        layer = layers.BatchNormalization(
            axis, decay, epsilon, center, scale, fused=fused, trainable=trainable, **options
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
        if layer._tracks_when_frozen and layer.beta is not None and layer.gamma is not None:
            _put_first(layer.beta, layer.gamma)
        updates, pending[count:] = pending[count:], []
        for update in updates:
            v1.add_to_collections(updates_collections or (), update)
        with tf.control_dependencies([] if updates_collections else updates):
            return _finished(tf.identity(outputs), activation_fn, outputs_collections)


def _put_first(first: Variable, second: Variable) -> None:
    """Programs that load another framework's weights rely on the order of the variables in their collections."""
    graph = v1.get_default_graph()
    for items in map(graph.get_collection_ref, graph.collections):
        for place in range(max(len(items) - 4, 0), len(items) - 1):
            if items[place] is second and items[place + 1] is first:
                items[place : place + 2] = first, second


def _scale_and_shift(
    x: Tensor, shape: ShapeLike, center: bool, scale: bool, starts: Mapping[str, InitializerLike],
    collections: _Collections | None, trainable: bool,
) -> list[Variable | None]:  # fmt: skip
    def variable(name: str, start: InitializerLike) -> Variable:
        extra = collections.get(name) if isinstance(collections, dict) else collections
        return model_variable(name, shape, x.dtype, starts.get(name, start), None, trainable, extra)

    return [
        variable("beta", initializers.zeros) if center else None,
        variable("gamma", initializers.ones) if scale else None,
    ]


def _normalized(
    x: Tensor, axes: list[int], beta: Tensor | Variable | None, gamma: Tensor | Variable | None, epsilon: float
) -> Tensor:
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    return tf.nn.batch_normalization(x, mean, variance, beta, gamma, epsilon)


@public
@add_arg_scope
def layer_norm(
    inputs: TensorLike, center: bool = True, scale: bool = True, activation_fn: TensorFunction | None = None,
    reuse: Reuse | None = None, variables_collections: _Collections = None,
    outputs_collections: str | Collection[str] | None = None, trainable: bool = True, begin_norm_axis: int = 1,
    begin_params_axis: int = -1, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """Normalize each sample over its axes from `begin_norm_axis` on."""
    x = tf.convert_to_tensor(inputs)
    with v1.variable_scope(scope, "LayerNorm", reuse=reuse):
        beta, gamma = _scale_and_shift(
            x, x.shape[begin_params_axis:], center, scale, {}, variables_collections, trainable
        )
        outputs = _normalized(x, list(range(x.shape.rank))[begin_norm_axis:], beta, gamma, 1e-12)
        return _finished(outputs, activation_fn, outputs_collections)


@public
@add_arg_scope
def instance_norm(
    inputs: TensorLike, center: bool = True, scale: bool = True, epsilon: float = 1e-6,
    activation_fn: TensorFunction | None = None, param_initializers: Mapping[str, Any] | None = None,
    reuse: Reuse | None = None, variables_collections: _Collections = None,
    outputs_collections: str | Collection[str] | None = None, trainable: bool = True, data_format: str = "NHWC",
    scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """Normalize each channel of each sample over its pixels."""
    x = tf.convert_to_tensor(inputs)
    channels = 1 if data_format == "NCHW" else x.shape.rank - 1
    with v1.variable_scope(scope, "InstanceNorm", reuse=reuse):
        shape, starts = x.shape[channels : channels + 1], param_initializers or {}
        beta, gamma = (
            each if each is None or channels > 1 else tf.reshape(each, [-1, *[1] * (x.shape.rank - 2)])
            for each in _scale_and_shift(x, shape, center, scale, starts, variables_collections, trainable)
        )
        outputs = _normalized(x, [axis for axis in range(1, x.shape.rank) if axis != channels], beta, gamma, epsilon)
        return _finished(outputs, activation_fn, outputs_collections)


@public(hints=("mean_close_to_zero",))
@add_arg_scope
def group_norm(
    inputs: TensorLike, groups: int = 32, channels_axis: int = -1, reduction_axes: Sequence[int] = (-3, -2),
    center: bool = True, scale: bool = True, epsilon: float = 1e-6, activation_fn: TensorFunction | None = None,
    param_initializers: Mapping[str, Any] | None = None, reuse: Reuse | None = None,
    variables_collections: _Collections = None, outputs_collections: str | Collection[str] | None = None,
    trainable: bool = True, scope: Scope | None = None, mean_close_to_zero: bool = False,
) -> Tensor:  # fmt: skip
    """Normalize each group of channels of each sample, over `reduction_axes` too."""
    x = tf.convert_to_tensor(inputs)
    at, channels = channels_axis % x.shape.rank, int(x.shape[channels_axis])
    if channels % groups:
        raise ValueError(f"{channels} channels is not commensurate with {groups} groups.")
    sizes = [size or tf.shape(x)[axis] for axis, size in enumerate(x.shape.sizes)]
    grouped = tf.reshape(x, [*sizes[:at], groups, channels // groups, *sizes[at + 1 :]])
    axes = [at + 1, *(axis + (axis > at) for axis in (each % x.shape.rank for each in reduction_axes))]
    with v1.variable_scope(scope, "GroupNorm", reuse=reuse):
        starts = param_initializers or {}
        beta, gamma = (
            None if each is None else tf.reshape(each, [groups, -1, *[1] * (x.shape.rank - at - 1)])
            for each in _scale_and_shift(x, [channels], center, scale, starts, variables_collections, trainable)
        )
        outputs = tf.reshape(_normalized(grouped, axes, beta, gamma, epsilon), sizes)
        return _finished(outputs, activation_fn, outputs_collections)


@public
@add_arg_scope
def bias_add(
    inputs: TensorLike, activation_fn: TensorFunction | None = None, initializer: InitializerLike = initializers.zeros,
    regularizer: TensorFunction | None = None, reuse: Reuse | None = None, variables_collections: _Collections = None,
    outputs_collections: str | Collection[str] | None = None, trainable: bool = True, data_format: str = "NHWC",
    scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """Add a learned bias to each channel."""
    x = tf.convert_to_tensor(inputs)
    with _slim_scope(scope, "BiasAdd", reuse, variables_collections):
        shape = [x.shape[1 if data_format == "NCHW" else -1]]
        biases = v1.get_variable("biases", shape, x.dtype, initializer, regularizer, trainable)
        return _finished(tf.nn.bias_add(x, biases, data_format), activation_fn, outputs_collections)


@public(hints=("scope",))
def unit_norm(inputs: TensorLike, dim: int, epsilon: float = 1e-7, scope: Scope | None = None) -> Tensor:
    """Divide by the length along an axis."""
    return inputs / tf.sqrt(epsilon + tf.reduce_sum(tf.square(inputs), dim, keepdims=True))


@public
@add_arg_scope
def max_pool3d(
    inputs: TensorLike, kernel_size: Ints, stride: Ints = 2, padding: str = "VALID", data_format: str = "NDHWC",
    outputs_collections: str | Collection[str] | None = None, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """The greatest value in each window of a volume."""
    with v1.variable_scope(scope, "MaxPool3D"):
        outputs = layers.max_pooling3d(inputs, kernel_size, stride, padding, _channels(data_format))
        return _finished(outputs, None, outputs_collections)


@public
@add_arg_scope
def avg_pool3d(
    inputs: TensorLike, kernel_size: Ints, stride: Ints = 2, padding: str = "VALID", data_format: str = "NDHWC",
    outputs_collections: str | Collection[str] | None = None, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window of a volume."""
    with v1.variable_scope(scope, "AvgPool3D"):
        outputs = layers.average_pooling3d(inputs, kernel_size, stride, padding, _channels(data_format))
        return _finished(outputs, None, outputs_collections)


@public
@add_arg_scope
def max_pool2d(
    inputs: TensorLike, kernel_size: Ints, stride: Ints = 2, padding: str = "VALID", data_format: str = "NHWC",
    outputs_collections: str | Collection[str] | None = None, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """The greatest value in each window of a picture."""
    with v1.variable_scope(scope, "MaxPool2D"):
        outputs = tf.nn.max_pool(inputs, kernel_size, stride, padding.upper(), data_format)
        return _finished(outputs, None, outputs_collections)


@public
@add_arg_scope
def avg_pool2d(
    inputs: TensorLike, kernel_size: Ints, stride: Ints = 2, padding: str = "VALID", data_format: str = "NHWC",
    outputs_collections: str | Collection[str] | None = None, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window of a picture."""
    with v1.variable_scope(scope, "AvgPool2D"):
        outputs = tf.nn.avg_pool(inputs, kernel_size, stride, padding.upper(), data_format)
        return _finished(outputs, None, outputs_collections)


@public
@add_arg_scope
def dropout(
    inputs: TensorLike, keep_prob: Input = 0.5, noise_shape: Sizes | None = None, is_training: TensorLike = True,
    outputs_collections: str | Collection[str] | None = None, scope: Scope | None = None, seed: int | None = None,
) -> Tensor:  # fmt: skip
    """In training, keep each value with the chance `keep_prob`, scaled up to keep the mean."""
    with v1.variable_scope(scope, "Dropout"):
        outputs = layers.dropout(inputs, 1.0 - keep_prob, noise_shape, seed, is_training)
        return _finished(outputs, None, outputs_collections)


@public
@add_arg_scope
def flatten(
    inputs: TensorLike, outputs_collections: str | Collection[str] | None = None, scope: Scope | None = None
) -> Tensor:
    """Make each sample one vector."""
    with v1.variable_scope(scope, "Flatten"):
        return _finished(layers.flatten(inputs), None, outputs_collections)


@public
@add_arg_scope
def softmax(logits: TensorLike, scope: str | None = None) -> Tensor:
    """Probabilities from logits, along the last axis."""
    return tf.nn.softmax(logits, name=scope)


@public
@add_arg_scope
def one_hot_encoding(
    labels: TensorLike, num_classes: int, on_value: TensorLike = 1.0, off_value: TensorLike = 0.0,
    outputs_collections: str | Collection[str] | None = None, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """A vector for each label, with `on_value` at its class."""
    with v1.variable_scope(scope, "OneHotEncoding"):
        return _finished(tf.one_hot(labels, num_classes, on_value, off_value), None, outputs_collections)


@public(hints=("unique",))
def embed_sequence(
    ids: TensorLike, vocab_size: int | None = None, embed_dim: int | None = None, unique: bool = False,
    initializer: InitializerLike | None = None, regularizer: TensorFunction | None = None, trainable: bool = True,
    scope: Scope | None = None, reuse: Reuse | None = None,
) -> Tensor:  # fmt: skip
    """A learned vector for each id."""
    with v1.variable_scope(scope, "EmbedSequence", reuse=reuse):
        table = model_variable("embeddings", [vocab_size, embed_dim], None, initializer, regularizer, trainable)
        return tf.nn.embedding_lookup(table, ids)


@public
def stack(
    inputs: Input, layer: Callable[..., Tensor], stack_args: Iterable[Nested], scope: Scope | None = None,
    **kwargs: object,
) -> Tensor:  # fmt: skip
    """Apply a layer once for each item of `stack_args`, each time in a scope of its own."""
    with v1.variable_scope(scope, "Stack"):
        for count, arguments in enumerate(stack_args, 1):
            arguments = arguments if isinstance(arguments, list | tuple) else [arguments]
            inputs = layer(inputs, *arguments, scope=f"{scope or layer.__name__}_{count}", **kwargs)
        return inputs


@public
def repeat(
    inputs: Input, repetitions: int, layer: Callable[..., Tensor], *args: object, scope: Scope | None = None,
    **kwargs: object,
) -> Tensor:  # fmt: skip
    """Apply a layer several times with the same arguments, each time in a scope of its own."""
    with v1.variable_scope(scope, "Repeat"):
        for count in range(1, repetitions + 1):
            inputs = layer(inputs, *args, scope=f"{scope or layer.__name__}_{count}", **kwargs)
        return inputs


conv1d, conv2d, conv3d, conv2d_transpose = convolution1d, convolution2d, convolution3d, convolution2d_transpose
relu = fully_connected
separable_conv2d = separable_convolution2d

paths(
    __name__,
    dict.fromkeys(["python.layers.layers", "python.layers.initializers", "python.layers.regularizers"], ".layers"),
)
paths(__name__, {"python.layers": ".layers", "python.layers.utils": "._outputs", "utils": "._outputs"})
