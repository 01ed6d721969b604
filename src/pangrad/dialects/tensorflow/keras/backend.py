"""`keras.backend`: Keras' settings, and TensorFlow's ops under Keras' names."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from pangrad.dialects import tensorflow as _tf
from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow._framework.graph import reset_default_graph as _reset_default_graph
from pangrad.dialects.tensorflow.keras import _sessions, _state
from pangrad.dialects.tensorflow.keras import losses as _losses
from pangrad.dialects.tensorflow.keras._inputs import Input as _Input
from pangrad.dialects.tensorflow.keras._models import Model as _Model
from pangrad.dialects.tensorflow.keras._state import Settings as _Settings
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor as _KerasTensor
from pangrad.dialects.tensorflow.keras.layers._options import data_format_of as _data_format_of
from pangrad.dialects.tensorflow.keras.layers._shaping import reshape_samples as _reshape_samples

_SHAPING = "gather one_hot ones_like reshape shape squeeze stack tile transpose zeros_like"
_MATH = "abs cos cumprod cumsum exp log maximum minimum pow round sign sin square"
_COMPARISONS = "equal greater greater_equal less less_equal not_equal"

lazy(
    __name__,
    {
        "pangrad.dialects.tensorflow": [*_SHAPING.split(), "cast", "identity", "map_fn", "name_scope", "stop_gradient"],
        "pangrad.dialects.tensorflow.math": [*_MATH.split(), *_COMPARISONS.split()],
        "pangrad.dialects.tensorflow.nn": ["l2_normalize"],
        ".activations": ["elu", "hard_sigmoid", "relu", "sigmoid", "softmax", "softplus", "softsign", "tanh"],
        ".layers._merging": ["batch_dot"],
        "._sessions": ["batch_get_value", "batch_set_value", "get_session", "set_session"],
        "._state": ["get_uid", "reset_uids"],
    },
)
binary_crossentropy = _losses._each_binary_crossentropy


def categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Any:
    return _losses.categorical_crossentropy(target, output, from_logits, axis=axis)


def sparse_categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1, ignore_class: int | None = None
) -> Any:
    return _losses.sparse_categorical_crossentropy(target, output, from_logits, axis, ignore_class)


def backend() -> str:
    return "tensorflow"


def floatx() -> str:
    return _Settings.floatx


def set_floatx(value: str) -> None:
    if value not in ("float16", "float32", "float64"):
        raise ValueError(f"`floatx` is float16, float32 or float64, not {value!r}.")
    _Settings.floatx = value


def epsilon() -> float:
    return _Settings.epsilon


def set_epsilon(value: float) -> None:
    _Settings.epsilon = value


def image_data_format() -> str:
    return _Settings.data_format


def set_image_data_format(data_format: str) -> None:
    _Settings.data_format = _data_format_of(data_format)


def learning_phase() -> Any:
    return next((x for x in (_state.calls.training, _Settings.learning_phase) if x is not None), 0)


def set_learning_phase(value: Any) -> None:
    _Settings.learning_phase = bool(value)


def clear_session() -> None:
    _state.reset_uids()
    _Settings.learning_phase = None
    _sessions.set_session(None)
    _reset_default_graph()


def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    yes, no = (x if callable(x) else lambda x=x: x for x in (then_expression, else_expression))
    if isinstance(condition, int) or not condition.shape.rank:
        return _state.choose(condition, yes, no)
    chosen = yes()
    spare = [None] * (chosen.shape.rank - condition.shape.rank)
    return _tf.where(_tf.cast(condition, "bool")[(..., *spare)], chosen, no())


def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    return switch(learning_phase() if training is None else training, x, alt)


def variable(value: Any, dtype: Any = None, name: str | None = None, constraint: Any = None) -> Any:
    value = _tf.cast(value, dtype or floatx()) if _tf.is_tensor(value) else constant(value, dtype)
    return _sessions.track(_tf.Variable(value, name=name, constraint=constraint))


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = None) -> Any:
    return _tf.constant(np.asarray(value), dtype or floatx(), shape)


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return _filled(_tf.zeros(shape, dtype or floatx()), name)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return _filled(_tf.ones(shape, dtype or floatx()), name)


def _filled(value: Any, name: str | None) -> Any:
    return value if _state.calls.depth or _tf.inside_function() else variable(value, value.dtype, name)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "int32") -> Any:
    """The default `dtype` leaves that of the arguments."""
    values = _tf.range(_tf.maximum(start, 0) if stop is None else start, stop, step)
    return values if dtype == "int32" else _tf.cast(values, dtype)


def placeholder(shape: Any = None, ndim: int | None = None, dtype: Any = None, name: str | None = None) -> Any:
    return _Input(batch_shape=(None,) * (ndim or 0) if shape is None else shape, dtype=dtype, name=name)


def get_value(x: Any) -> Any:
    return _sessions.batch_get_value([x])[0]


eval = get_value


def set_value(x: Any, value: Any) -> None:
    _sessions.batch_set_value([(x, value)])


def update(x: Any, new_x: Any) -> Any:
    return x.assign(new_x)


def update_add(x: Any, increment: Any) -> Any:
    return x.assign_add(increment)


def cast_to_floatx(x: Any) -> Any:
    return _tf.cast(x, floatx()) if _tf.is_tensor(x) else np.asarray(x, floatx())


def is_keras_tensor(x: Any) -> bool:
    return isinstance(x, _KerasTensor)


def int_shape(x: Any) -> Any:
    return _tf.TensorShape(x.shape).sizes


def ndim(x: Any) -> Any:
    return x.shape.rank


def dtype(x: Any) -> str:
    return str(x.dtype.name)


def count_params(x: Any) -> int:
    return int(x.shape.num_elements())


def _reduction(function: Any, on_floats: bool = False) -> Any:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        x = _tf.convert_to_tensor(x)
        if function in (_tf.reduce_any, _tf.reduce_all):
            x = _tf.cast(x, "bool")
        return function(_tf.cast(x, floatx()) if on_floats and x.dtype.is_bool else x, axis, keepdims)

    return reduce


sum, prod, max, min = map(_reduction, (_tf.reduce_sum, _tf.reduce_prod, _tf.reduce_max, _tf.reduce_min))
any, all, logsumexp = map(_reduction, (_tf.reduce_any, _tf.reduce_all, _tf.reduce_logsumexp))
mean, std, var = (_reduction(each, True) for each in (_tf.reduce_mean, _tf.math.reduce_std, _tf.math.reduce_variance))


def argmax(x: Any, axis: int = -1) -> Any:
    return _tf.argmax(x, axis)


def argmin(x: Any, axis: int = -1) -> Any:
    return _tf.argmin(x, axis)


def sqrt(x: Any) -> Any:
    return _tf.sqrt(_tf.maximum(x, 0.0))


def clip(x: Any, min_value: Any, max_value: Any) -> Any:
    x = x if max_value is None else _tf.minimum(x, max_value)
    return x if min_value is None else _tf.maximum(x, min_value)


def dot(x: Any, y: Any) -> Any:
    if y.shape.rank == 2 and x.shape.rank >= 2:
        return _tf.matmul(x, y)
    return _tf.tensordot(x, y, [[x.shape.rank - 1], [builtins.max(y.shape.rank - 2, 0)]])


def expand_dims(x: Any, axis: int = -1) -> Any:
    return _tf.expand_dims(x, axis)


def concatenate(tensors: Any, axis: int = -1) -> Any:
    return _tf.concat(list(tensors), axis)


def permute_dimensions(x: Any, pattern: Any) -> Any:
    return _tf.transpose(x, pattern)


def flatten(x: Any) -> Any:
    return _tf.reshape(x, [-1])


def batch_flatten(x: Any) -> Any:
    return _reshape_samples(x, (-1,))


def repeat(x: Any, n: int) -> Any:
    return _tf.tile(_tf.expand_dims(x, 1), [1, n, 1])


def repeat_elements(x: Any, rep: int, axis: int) -> Any:
    return _tf.repeat(x, rep, axis)


def reverse(x: Any, axes: Any) -> Any:
    return _tf.reverse(x, _tf.nest.flatten(axes))


def dropout(x: Any, level: float, noise_shape: Any = None, seed: Any = None) -> Any:
    return _tf.nn.dropout(x, level, noise_shape, seed)


def random_normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Any = None) -> Any:
    return _tf.random.normal(shape, mean, stddev, dtype or floatx(), seed)


def random_uniform(shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: Any = None) -> Any:
    return _tf.random.uniform(shape, minval, maxval, dtype or floatx(), seed)


def conv2d(
    x: Any, kernel: Any, strides: Any = 1, padding: str = "valid", data_format: Any = None, dilation_rate: Any = 1
) -> Any:
    layout = "NHWC" if _data_format_of(data_format) == "channels_last" else "NCHW"
    if padding == "causal":
        before = (_tf.nest.flatten(dilation_rate)[0] * (kernel.shape[0] - 1), 0)
        x, padding = _tf.pad(x, [(0, 0), before, (0, 0)] if layout == "NHWC" else [(0, 0), (0, 0), before]), "valid"
    return _tf.nn.conv2d(x, kernel, strides, padding.upper(), layout, dilation_rate)


def bias_add(x: Any, bias: Any, data_format: str | None = None) -> Any:
    """`bias` has a value for each channel, or the shape of a sample with its channels last."""
    if _data_format_of(data_format) == "channels_last":
        return _tf.add(x, bias)
    sizes = bias.shape.as_list()
    return _tf.add(x, _tf.reshape(bias, [sizes[-1], *(sizes[:-1] or [1] * (len(x.shape) - 2))]))


conv1d = conv3d = conv2d


def function(inputs: Any, outputs: Any) -> Any:
    """A function from arrays for the Keras inputs to arrays for the outputs. A last input may be the learning phase."""
    tensors = [x for x in _tf.nest.flatten(inputs) if is_keras_tensor(x)]
    model = _Model(tensors, _tf.nest.flatten(outputs), name="function")

    def run(values: Any) -> Any:
        values = _tf.nest.flatten(values)
        with _sessions.eagerly():
            results = model(values[: len(tensors)], training=builtins.any(values[len(tensors) :]))
            return _tf.nest.pack_sequence_as(outputs, [y.numpy() for y in _tf.nest.flatten(results)])

    return run
