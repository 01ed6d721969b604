"""Metrics that are the running mean of a function of targets and predictions."""

from __future__ import annotations

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import losses
from pangrad.dialects.tensorflow.keras._composites import is_ragged, stored_values
from pangrad.dialects.tensorflow.keras._configs import Catalog, plain
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Effect, Identifier, Options
from pangrad.dialects.tensorflow.keras._samples import aligned, mask_of, mean_over, with_mask
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.metrics._base import Mean, Metric, Sum  # noqa: F401 (older pickles look here)

CATALOG = Catalog("metrics", "metric function")


class MeanMetricWrapper(Mean):
    """The running mean of `fn(y_true, y_pred)`, which is given the other keywords too."""

    def __init__(self, fn: Identifier, name: str | None = None, dtype: AnyDType = None, **kwargs: object) -> None:
        super().__init__(name, dtype)
        self._fn, self._options = CATALOG.get(fn), kwargs

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:  # type: ignore[override]
        if is_ragged(y_pred):
            y_true, y_pred, sample_weight = map(stored_values, (y_true, y_pred, sample_weight))
            y_true, y_pred = (x[:, None] if y_pred.shape.rank == 1 else x for x in (y_true, y_pred))
        pair = [
            x if getattr(x, "dtype", None) is tf.as_dtype(self.dtype) else tf.cast(x, self.dtype)
            for x in (y_true, y_pred)
        ]
        values = tf.convert_to_tensor(tf.autograph.inner(self._fn)(*aligned(*pair), **self._options))
        return super().update_state(values, with_mask(sample_weight, mask_of(values), self.dtype))

    def get_config(self) -> Options:
        function = {"fn": plain(self._fn)} if type(self) is MeanMetricWrapper else {}
        return {"name": self.name, "dtype": self.dtype, **function, **plain(self._options)}


def _matches(a: Tensor, b: Tensor) -> Tensor:
    return tf.cast(tf.equal(a, b), Settings.floatx)


@public
def accuracy(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """1 where a prediction equals its target, and 0 elsewhere."""
    y_true, y_pred = tf.convert_to_tensor(y_true), tf.convert_to_tensor(y_pred)
    y_true.shape.assert_is_compatible_with(y_pred.shape)
    return _matches(y_true, tf.cast(y_pred, y_true.dtype))


def _binary_matches(y_true: AnyTensor, y_pred: AnyTensor, threshold: float = 0.5) -> Tensor:
    y_pred = tf.convert_to_tensor(y_pred)
    chosen = tf.cast(tf.greater(y_pred, tf.cast(threshold, y_pred.dtype)), Settings.floatx)
    return _matches(tf.cast(y_true, Settings.floatx), chosen)


@public
def binary_accuracy(y_true: AnyTensor, y_pred: AnyTensor, threshold: float = 0.5) -> tf.Tensor:
    """The share, over the last axis, of predictions that are on their target's side of the threshold."""
    return mean_over(_binary_matches(y_true, y_pred, threshold))


def _labels(y_true: AnyTensor, y_pred: AnyTensor) -> Tensor:
    labels = tf.cast(y_true, "int64")
    return tf.squeeze(labels, -1) if labels.shape.rank == tf.convert_to_tensor(y_pred).shape.rank else labels


@public
def sparse_categorical_accuracy(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """1 where the class with the highest score is the label, and 0 elsewhere."""
    return _matches(_labels(y_true, y_pred), tf.argmax(y_pred, -1))


@public
def categorical_accuracy(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """1 where the class with the highest score is that of the one-hot target, and 0 elsewhere."""
    return _matches(tf.argmax(y_true, -1), tf.argmax(y_pred, -1))


@public
def sparse_top_k_categorical_accuracy(y_true: AnyTensor, y_pred: AnyTensor, k: int = 5) -> tf.Tensor:
    """1 where the label is among the `k` classes with the highest scores, and 0 elsewhere."""
    labels, scores = _labels(y_true, y_pred), tf.convert_to_tensor(y_pred)
    hits = tf.nn.in_top_k(tf.reshape(labels, [-1]), tf.reshape(scores, [-1, scores.shape.sizes[-1]]), k)
    return tf.cast(tf.reshape(hits, tf.shape(labels)), Settings.floatx)


@public
def top_k_categorical_accuracy(y_true: AnyTensor, y_pred: AnyTensor, k: int = 5) -> tf.Tensor:
    """1 where the one-hot target's class is among the `k` with the highest scores, and 0 elsewhere."""
    return sparse_top_k_categorical_accuracy(tf.argmax(y_true, -1), y_pred, k)


@public
def cosine_similarity(y_true: AnyTensor, y_pred: AnyTensor, axis: int = -1) -> tf.Tensor:
    """The cosine between targets and predictions, along `axis`."""
    return -losses.cosine_proximity(y_true, y_pred, axis)


class Accuracy(MeanMetricWrapper):
    """How often predictions equal their targets."""

    def __init__(self, name: str | None = "accuracy", dtype: AnyDType = None) -> None:
        super().__init__(accuracy, name, dtype)


class BinaryAccuracy(MeanMetricWrapper):
    """How often predictions are on their target's side of the threshold."""

    def __init__(self, name: str | None = "binary_accuracy", dtype: AnyDType = None, threshold: float = 0.5) -> None:
        super().__init__(_binary_matches, name, dtype, threshold=threshold)


class CategoricalAccuracy(MeanMetricWrapper):
    """How often the class with the highest score is that of the one-hot target."""

    def __init__(self, name: str | None = "categorical_accuracy", dtype: AnyDType = None) -> None:
        super().__init__(categorical_accuracy, name, dtype)


class SparseCategoricalAccuracy(MeanMetricWrapper):
    """How often the class with the highest score is the label."""

    def __init__(self, name: str | None = "sparse_categorical_accuracy", dtype: AnyDType = None) -> None:
        super().__init__(sparse_categorical_accuracy, name, dtype)


class TopKCategoricalAccuracy(MeanMetricWrapper):
    """How often the one-hot target's class is among the `k` with the highest scores."""

    def __init__(self, k: int = 5, name: str | None = "top_k_categorical_accuracy", dtype: AnyDType = None) -> None:
        super().__init__(top_k_categorical_accuracy, name, dtype, k=k)


class SparseTopKCategoricalAccuracy(MeanMetricWrapper):
    """How often the label is among the `k` classes with the highest scores."""

    def __init__(
        self, k: int = 5, name: str | None = "sparse_top_k_categorical_accuracy", dtype: AnyDType = None
    ) -> None:
        super().__init__(sparse_top_k_categorical_accuracy, name, dtype, k=k)


class CosineSimilarity(MeanMetricWrapper):
    """The mean cosine between targets and predictions."""

    def __init__(self, name: str | None = "cosine_similarity", dtype: AnyDType = None, axis: int = -1) -> None:
        super().__init__(cosine_similarity, name, dtype, axis=axis)


class BinaryCrossentropy(MeanMetricWrapper):
    """The mean cross-entropy of yes-or-no predictions."""

    def __init__(
        self, name: str | None = "binary_crossentropy", dtype: AnyDType = None, from_logits: bool = False,
        label_smoothing: float = 0,
    ) -> None:  # fmt: skip
        super().__init__(
            losses.binary_crossentropy, name, dtype, from_logits=from_logits, label_smoothing=label_smoothing
        )


class CategoricalCrossentropy(MeanMetricWrapper):
    """The mean cross-entropy against one-hot targets."""

    def __init__(
        self, name: str | None = "categorical_crossentropy", dtype: AnyDType = None, from_logits: bool = False,
        label_smoothing: float = 0, axis: int = -1,
    ) -> None:  # fmt: skip
        super().__init__(
            losses.categorical_crossentropy, name, dtype, from_logits=from_logits, label_smoothing=label_smoothing,
            axis=axis,
        )  # fmt: skip


class SparseCategoricalCrossentropy(MeanMetricWrapper):
    """The mean cross-entropy against class numbers."""

    def __init__(
        self, name: str | None = "sparse_categorical_crossentropy", dtype: AnyDType = None, from_logits: bool = False,
        ignore_class: int | None = None, axis: int = -1,
    ) -> None:  # fmt: skip
        super().__init__(
            losses.sparse_categorical_crossentropy, name, dtype, from_logits=from_logits, ignore_class=ignore_class,
            axis=axis,
        )  # fmt: skip


class MeanSquaredError(MeanMetricWrapper):
    """The mean of the squared errors."""

    def __init__(self, name: str | None = "mean_squared_error", dtype: AnyDType = None) -> None:
        super().__init__(losses.mean_squared_error, name, dtype)


class MeanAbsoluteError(MeanMetricWrapper):
    """The mean of the errors' sizes."""

    def __init__(self, name: str | None = "mean_absolute_error", dtype: AnyDType = None) -> None:
        super().__init__(losses.mean_absolute_error, name, dtype)


class MeanAbsolutePercentageError(MeanMetricWrapper):
    """The mean of the errors' sizes, in percent of the targets."""

    def __init__(self, name: str | None = "mean_absolute_percentage_error", dtype: AnyDType = None) -> None:
        super().__init__(losses.mean_absolute_percentage_error, name, dtype)


class MeanSquaredLogarithmicError(MeanMetricWrapper):
    """The mean squared error of log(1 + y)."""

    def __init__(self, name: str | None = "mean_squared_logarithmic_error", dtype: AnyDType = None) -> None:
        super().__init__(losses.mean_squared_logarithmic_error, name, dtype)


class Hinge(MeanMetricWrapper):
    """The mean of `losses.hinge`."""

    def __init__(self, name: str | None = "hinge", dtype: AnyDType = None) -> None:
        super().__init__(losses.hinge, name, dtype)


class SquaredHinge(MeanMetricWrapper):
    """The mean of `losses.squared_hinge`."""

    def __init__(self, name: str | None = "squared_hinge", dtype: AnyDType = None) -> None:
        super().__init__(losses.squared_hinge, name, dtype)


class CategoricalHinge(MeanMetricWrapper):
    """The mean of `losses.categorical_hinge`."""

    def __init__(self, name: str | None = "categorical_hinge", dtype: AnyDType = None) -> None:
        super().__init__(losses.categorical_hinge, name, dtype)


class KLDivergence(MeanMetricWrapper):
    """The mean Kullback-Leibler divergence of the predicted distributions from the true ones."""

    def __init__(self, name: str | None = "kullback_leibler_divergence", dtype: AnyDType = None) -> None:
        super().__init__(losses.kl_divergence, name, dtype)


class Poisson(MeanMetricWrapper):
    """The mean of `losses.poisson`."""

    def __init__(self, name: str | None = "poisson", dtype: AnyDType = None) -> None:
        super().__init__(losses.poisson, name, dtype)


class LogCoshError(MeanMetricWrapper):
    """The mean of log(cosh(error))."""

    def __init__(self, name: str | None = "logcosh", dtype: AnyDType = None) -> None:
        super().__init__(losses.log_cosh, name, dtype)


class RootMeanSquaredError(Mean):
    """The root of the mean of the squared errors."""

    def __init__(self, name: str = "root_mean_squared_error", dtype: AnyDType = None) -> None:
        super().__init__(name, dtype)

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:  # type: ignore[override]
        errors = tf.math.squared_difference(*aligned(tf.cast(y_true, self.dtype), tf.cast(y_pred, self.dtype)))
        return super().update_state(errors, sample_weight)

    def result(self) -> Tensor:
        return tf.sqrt(super().result())


class MeanRelativeError(Mean):
    """The mean of the errors' sizes, each over its `normalizer`."""

    def __init__(self, normalizer: AnyTensor, name: str | None = None, dtype: AnyDType = None) -> None:
        super().__init__(name, dtype)
        self.normalizer = tf.cast(normalizer, self.dtype)

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:  # type: ignore[override]
        errors = tf.abs(tf.subtract(*aligned(tf.cast(y_true, self.dtype), tf.cast(y_pred, self.dtype))))
        return super().update_state(tf.math.divide_no_nan(*aligned(errors, self.normalizer)), sample_weight)
