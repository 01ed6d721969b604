"""Metric, and the metrics that are running means."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow.keras import _sessions, losses
from pangrad.dialects.tensorflow.keras._configs import plain
from pangrad.dialects.tensorflow.keras._layer import Layer, mask_of
from pangrad.dialects.tensorflow.keras._samples import aligned, fitted_weights, with_mask
from pangrad.dialects.tensorflow.keras._state import Settings

__all__ = [
    "Accuracy", "BinaryAccuracy", "BinaryCrossentropy", "CategoricalAccuracy", "CategoricalCrossentropy",
    "CategoricalHinge", "CosineSimilarity", "Hinge", "KLDivergence", "LogCoshError", "Mean", "MeanAbsoluteError",
    "MeanAbsolutePercentageError", "MeanMetricWrapper", "MeanSquaredError", "MeanSquaredLogarithmicError", "Metric",
    "Poisson", "RootMeanSquaredError", "SparseCategoricalAccuracy", "SparseCategoricalCrossentropy",
    "SparseTopKCategoricalAccuracy", "SquaredHinge", "Sum", "TopKCategoricalAccuracy", "accuracy", "binary_accuracy",
    "categorical_accuracy", "cosine_similarity", "sparse_categorical_accuracy", "sparse_top_k_categorical_accuracy",
    "top_k_categorical_accuracy",
]  # fmt: skip


class Metric(Layer):
    _is_metric = built = True

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name=name, dtype=dtype or Settings.floatx)

    def add_weight(self, name: Any = None, shape: Any = (), *args: Any, **kwargs: Any) -> Any:
        with tf.init_scope():
            kwargs.update(trainable=False, collections=["local_variables"])
            return super().add_weight(name, shape, *args, **kwargs)

    def update_state(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must implement `update_state`.")

    def result(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must implement `result`.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with tf.control_dependencies([tf.autograph.inner(self.update_state)(*args, **kwargs)]):
            result = self.result()
        if tf.is_tensor(result):
            result._metric_obj = self
        return result

    def reset_state(self) -> None:
        if type(self).reset_states is not Metric.reset_states:  # the older name, overridden
            return self.reset_states()
        return self._zero()

    def reset_states(self) -> None:
        return self._zero() if type(self).reset_states is not Metric.reset_states else self.reset_state()

    def _zero(self) -> None:
        if tf.inside_function():
            for variable in self.variables:
                variable.assign(tf.zeros_like(variable))
        else:
            _sessions.batch_set_value([(x, np.zeros(x.shape.sizes)) for x in self.variables])

    def merge_state(self, metrics: Any) -> None:
        for metric in metrics:
            for own, other in zip(self.variables, metric.variables, strict=True):
                own.assign_add(other)

    def get_config(self) -> dict[str, Any]:
        return {name: value for name, value in super().get_config().items() if name != "trainable"}


def _plus(total: Any, amount: Any, *, times: Any) -> tuple[Any]:
    return (total + amount * times,)


@op("AssignAdd", key="AccumulateMetric", result=lambda *_: None, stateful=True, gradient=False)
def _accumulate(sums: Opaque, values: Input, weights: Input = None, times: Any = 1) -> None:
    """Add the weighted values to the first of `sums`, and their weights to the second, if there is one."""
    dtype = sums[0].dtype.numpy
    values = ops.astype(values, dtype, copy=False)
    if weights is None:
        amounts = ops.sum(values) if ops.ndim(values) else values, float(ops.size(values))
    else:
        values, weights = ops.broadcast_arrays(values, ops.astype(weights, dtype, copy=False))
        amounts = ops.sum(ops.multiply(values, weights)), ops.sum(weights)
    groups: Any = [(variable._tensor, amount) for variable, amount in zip(sums, amounts, strict=False)]
    ops.update(_plus, groups, {"times": float(times)})


class Sum(Metric):
    def __init__(self, name: str = "sum", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        if sample_weight is not None:
            values = tf.cast(values, self.dtype)
            sample_weight = fitted_weights(sample_weight, values)
        return _accumulate(tuple(self._own_weights[:2]), values, sample_weight)

    def result(self) -> Any:
        return tf.identity(self.total)


class Mean(Sum):
    def __init__(self, name: str = "mean", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.count = self.add_weight("count", initializer="zeros")

    def _add_batch(self, mean: Any, size: Any) -> None:
        _accumulate((self.total, self.count), mean, None, size)

    def result(self) -> Any:
        return tf.math.divide_no_nan(self.total, self.count)


class MeanMetricWrapper(Mean):
    def __init__(self, fn: Any, name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        from pangrad.dialects.tensorflow.keras.metrics import get

        super().__init__(name, dtype)  # type: ignore[arg-type]
        self._fn, self._options = get(fn), kwargs

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        pair = [
            x if getattr(x, "dtype", None) is tf.as_dtype(self.dtype) else tf.cast(x, self.dtype)
            for x in (y_true, y_pred)
        ]
        values = tf.convert_to_tensor(tf.autograph.inner(self._fn)(*aligned(*pair), **self._options))
        return super().update_state(values, with_mask(sample_weight, mask_of(values), self.dtype))

    def get_config(self) -> dict[str, Any]:
        function = {"fn": plain(self._fn)} if type(self) is MeanMetricWrapper else {}
        return {"name": self.name, "dtype": self.dtype, **function, **plain(self._options)}


def _matches(a: Any, b: Any) -> Any:
    return tf.cast(tf.equal(a, b), Settings.floatx)


def accuracy(y_true: Any, y_pred: Any) -> Any:
    y_true, y_pred = tf.convert_to_tensor(y_true), tf.convert_to_tensor(y_pred)
    y_true.shape.assert_is_compatible_with(y_pred.shape)
    return _matches(y_true, tf.cast(y_pred, y_true.dtype))


def _binary_matches(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Any:
    chosen = tf.cast(tf.greater(y_pred, threshold), Settings.floatx)
    return _matches(tf.cast(y_true, Settings.floatx), chosen)


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Any:
    return losses._mean(_binary_matches(y_true, y_pred, threshold))


def _labels(y_true: Any, y_pred: Any) -> Any:
    labels = tf.cast(y_true, "int64")
    return tf.squeeze(labels, -1) if labels.shape.rank == tf.convert_to_tensor(y_pred).shape.rank else labels


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    return _matches(_labels(y_true, y_pred), tf.argmax(y_pred, -1))


def categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    return _matches(tf.argmax(y_true, -1), tf.argmax(y_pred, -1))


def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    labels, scores = _labels(y_true, y_pred), tf.convert_to_tensor(y_pred)
    hits = tf.nn.in_top_k(tf.reshape(labels, [-1]), tf.reshape(scores, [-1, scores.shape.sizes[-1]]), k)
    return tf.cast(tf.reshape(hits, tf.shape(labels)), Settings.floatx)


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    return sparse_top_k_categorical_accuracy(tf.argmax(y_true, -1), y_pred, k)


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    return -losses.cosine_proximity(y_true, y_pred, axis)


def _metric_class(class_name: str, function: Any, default_name: str | None = None) -> Any:
    """The constructor takes `name`, `dtype` and the function's options; `k` comes first."""
    options = list(inspect.signature(function).parameters.values())[2:]
    defaults = {"name": default_name or function.__name__, "dtype": None}
    shared = [
        inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=x) for name, x in defaults.items()
    ]
    signature = inspect.Signature(sorted(shared + options, key=lambda each: each.name != "k"))

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        bound = signature.bind(*args, **kwargs)
        MeanMetricWrapper.__init__(self, function, **defaults | bound.arguments)

    return type(class_name, (MeanMetricWrapper,), {"__init__": __init__, "__module__": __name__})


Accuracy, BinaryAccuracy = (
    _metric_class("Accuracy", accuracy),
    _metric_class("BinaryAccuracy", _binary_matches, "binary_accuracy"),
)
CategoricalAccuracy = _metric_class("CategoricalAccuracy", categorical_accuracy)
SparseCategoricalAccuracy = _metric_class("SparseCategoricalAccuracy", sparse_categorical_accuracy)
TopKCategoricalAccuracy = _metric_class("TopKCategoricalAccuracy", top_k_categorical_accuracy)
SparseTopKCategoricalAccuracy = _metric_class("SparseTopKCategoricalAccuracy", sparse_top_k_categorical_accuracy)
CosineSimilarity = _metric_class("CosineSimilarity", cosine_similarity)
BinaryCrossentropy = _metric_class("BinaryCrossentropy", losses.binary_crossentropy)
CategoricalCrossentropy = _metric_class("CategoricalCrossentropy", losses.categorical_crossentropy)
SparseCategoricalCrossentropy = _metric_class("SparseCategoricalCrossentropy", losses.sparse_categorical_crossentropy)
MeanSquaredError = _metric_class("MeanSquaredError", losses.mean_squared_error)
MeanAbsoluteError = _metric_class("MeanAbsoluteError", losses.mean_absolute_error)
MeanAbsolutePercentageError = _metric_class("MeanAbsolutePercentageError", losses.mean_absolute_percentage_error)
MeanSquaredLogarithmicError = _metric_class("MeanSquaredLogarithmicError", losses.mean_squared_logarithmic_error)
Hinge, SquaredHinge = _metric_class("Hinge", losses.hinge), _metric_class("SquaredHinge", losses.squared_hinge)
CategoricalHinge = _metric_class("CategoricalHinge", losses.categorical_hinge)
KLDivergence = _metric_class("KLDivergence", losses.kl_divergence, "kullback_leibler_divergence")
Poisson, LogCoshError = (
    _metric_class("Poisson", losses.poisson),
    _metric_class("LogCoshError", losses.log_cosh, "logcosh"),
)


class RootMeanSquaredError(Mean):
    def __init__(self, name: str = "root_mean_squared_error", dtype: Any = None) -> None:
        super().__init__(name, dtype)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        errors = tf.math.squared_difference(*aligned(tf.cast(y_true, self.dtype), tf.cast(y_pred, self.dtype)))
        return super().update_state(errors, sample_weight)

    def result(self) -> Any:
        return tf.sqrt(super().result())
