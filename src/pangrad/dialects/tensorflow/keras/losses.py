"""`keras.losses`. A function gives a value for each sample; a class weighs and reduces those."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nn
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._framework.op import Alike, Opaque, op, public
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._composites import is_ragged, stored_values
from pangrad.dialects.tensorflow.keras._configs import Catalog, Configurable, is_ours, plain, serialized
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Config, CustomObjects, Identifier, Measure, Options
from pangrad.dialects.tensorflow.keras._samples import aligned, mask_of, mean_over, weighted, with_mask
from pangrad.dialects.tensorflow.keras._state import Settings, is_release_1, is_version_1
from pangrad.ops import losses as engine
from pangrad.ops.composites import losses as formulas

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.ragged import RaggedTensor

__all__ = [
    "Reduction", "Loss", "LossFunctionWrapper", "mean_squared_error", "mean_absolute_error",
    "mean_absolute_percentage_error", "mean_squared_logarithmic_error", "hinge", "squared_hinge", "categorical_hinge",
    "huber", "log_cosh", "poisson", "kl_divergence", "cosine_proximity", "cosine_similarity", "binary_crossentropy",
    "binary_focal_crossentropy", "categorical_crossentropy", "sparse_categorical_crossentropy", "MeanSquaredError",
    "MeanAbsoluteError", "MeanAbsolutePercentageError", "MeanSquaredLogarithmicError", "Hinge", "SquaredHinge",
    "CategoricalHinge", "Huber", "LogCosh", "Poisson", "KLDivergence", "CosineSimilarity", "BinaryCrossentropy",
    "BinaryFocalCrossentropy", "CategoricalCrossentropy", "SparseCategoricalCrossentropy", "mse", "MSE", "mae", "MAE",
    "mape", "MAPE", "msle", "MSLE", "kld", "KLD", "kullback_leibler_divergence", "bce", "BCE", "logcosh", "huber_loss",
    "get", "serialize", "deserialize", "CategoricalFocalCrossentropy", "categorical_focal_crossentropy",
]  # fmt: skip

_catalog = Catalog("losses", "loss function")


class Reduction:
    """How a loss combines the values of a batch. AUTO and SUM_OVER_BATCH_SIZE give their mean."""

    AUTO, NONE, SUM, SUM_OVER_BATCH_SIZE = "auto", "none", "sum", "sum_over_batch_size"


class Loss(Configurable):
    """The base of losses. A subclass's `call(y_true, y_pred)` gives a value for each sample.

    Calling the loss weighs those values by `sample_weight`, and combines them as `reduction` says.
    """

    def __init__(self, reduction: str = "auto", name: str | None = None) -> None:
        if reduction not in ("auto", "none", "sum", "sum_over_batch_size"):
            raise ValueError(
                f"A loss's `reduction` is 'auto', 'none', 'sum' or 'sum_over_batch_size', not {reduction!r}."
            )
        self.reduction, self.name = reduction, name

    def call(self, y_true: AnyTensor, y_pred: AnyTensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must implement `call(y_true, y_pred)`.")

    def __call__(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Tensor:
        values = tf.autograph.inner(self.call)(y_true, y_pred)
        if is_ragged(values):
            values = values if sample_weight is None else values * tf.cast(sample_weight, values.dtype)
            if self.reduction == "none":
                return values
            values, sample_weight = stored_values(values), None
        values = tf.convert_to_tensor(values)
        averages = self.reduction in ("auto", "sum_over_batch_size")
        mask = with_mask(mask_of(values), mask_of(y_pred), values.dtype)
        if mask is not None and averages and not is_version_1():  # so that the mean is that of the unmasked values
            mask = tf.cast(mask, values.dtype)
            mask = tf.math.divide_no_nan(mask, tf.reduce_mean(mask))
        values = weighted(values, with_mask(sample_weight, mask, values.dtype))
        if self.reduction == "none" or values.shape.rank == 0:
            return values
        empty = values.shape.num_elements() == 0
        return tf.reduce_mean(values) if averages and not empty else tf.reduce_sum(values)


class LossFunctionWrapper(Loss):
    """A loss made of a function, which is given the other keywords at each call."""

    def __init__(self, fn: Identifier, reduction: str = "auto", name: str | None = None, **kwargs: object) -> None:
        super().__init__(reduction, name)
        self.fn, self._options = _catalog.get(fn), kwargs
        vars(self).update(kwargs)

    def call(self, y_true: AnyTensor, y_pred: AnyTensor) -> Tensor:
        if isinstance(y_pred, tf.RaggedTensor) and is_ours(self.fn):
            return self._over_rows(y_true, y_pred)
        if tf.is_tensor(y_true) and tf.is_tensor(y_pred):
            y_true, y_pred = aligned(y_true, y_pred)
        return tf.autograph.inner(self.fn)(y_true, y_pred, **self._options)

    def _over_rows(self, y_true: AnyTensor, y_pred: RaggedTensor) -> AnyTensor:
        """The loss of ragged predictions: over their last axis, be that dense or ragged."""
        truth, scores = stored_values(y_true), y_pred.flat_values
        if scores.shape.rank > 1:
            return y_pred.with_flat_values(self.call(truth, scores))
        if self.fn in (categorical_crossentropy, categorical_focal_crossentropy, sparse_categorical_crossentropy):
            by_class = y_pred.values.to_tensor() if y_pred.ragged_rank == 2 else y_pred.to_tensor()
            truth = truth if self.fn is sparse_categorical_crossentropy else tf.reshape(truth, tf.shape(by_class))
            values = self.call(truth, by_class)
            return y_pred.with_values(values) if y_pred.ragged_rank == 2 else values
        return tf.reduce_mean(y_pred.with_flat_values(self.call(truth[:, None], scores[:, None])), -1)

    @classmethod
    def from_config(cls, config: Config) -> Self:
        """Keras names the function in the config of a built-in class too."""
        takes_function = "fn" in inspect.signature(cls).parameters
        return cls(**{name: x for name, x in config.items() if name != "fn" or takes_function})

    def get_config(self) -> Options:
        function = {"fn": plain(self.fn)} if type(self) is LossFunctionWrapper else {}
        return {"reduction": self.reduction, "name": self.name, **plain(self._options), **function}


def _pair(y_true: AnyTensor, y_pred: AnyTensor) -> tuple[Tensor, Tensor]:
    y_pred = tf.convert_to_tensor(y_pred)
    return tf.cast(y_true, y_pred.dtype), y_pred


def _clipped(probabilities: Tensor) -> Tensor:
    return tf.clip_by_value(probabilities, Settings.epsilon, 1 - Settings.epsilon)


@op("Huber", key="KerasHuber")
def _huber(y_true: Alike, y_pred: Alike, delta: float) -> Tensor:
    return engine.huber(y_pred, y_true, float(delta), 1.0)


@op("Loss", key="KerasLossFormula", repeatable=True)
def _formula(formula: Opaque, x: Alike, y: Alike = None, numbers: Sequence[float | None] = ()) -> Tensor:
    """One of the engine's losses, of one or two tensors and then some numbers."""
    return formula(x, *(() if y is None else (y,)), *numbers)


@public
def mean_squared_error(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean of the squared errors, over the last axis."""
    return mean_over(tf.math.squared_difference(*_pair(y_true, y_pred)))


@public
def mean_absolute_error(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean of the errors' sizes, over the last axis."""
    return mean_over(tf.abs(tf.subtract(*_pair(y_true, y_pred))))


@public
def mean_absolute_percentage_error(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean of the errors' sizes in percent of the targets, over the last axis."""
    y_true, y_pred = _pair(y_true, y_pred)
    return 100 * mean_over(_formula(formulas.relative_error, y_pred, y_true, (Settings.epsilon,)))


@public
def mean_squared_logarithmic_error(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean squared error of log(1 + y), over the last axis."""
    return mean_squared_error(*(tf.math.log1p(tf.maximum(y, Settings.epsilon)) for y in _pair(y_true, y_pred)))


def _margins(y_true: AnyTensor, y_pred: AnyTensor) -> Tensor:
    y_true, y_pred = _pair(y_true, y_pred)
    binary = tf.reduce_all(tf.equal(y_true, 0) | tf.equal(y_true, 1))
    return _formula(formulas.hinge, tf.where(binary, 2 * y_true - 1, y_true) * y_pred)


@public
def hinge(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean of max(1 - y_true * y_pred, 0). Targets are -1 and 1, or 0 and 1."""
    return mean_over(_margins(y_true, y_pred))


@public
def squared_hinge(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean of the squares of what `hinge` averages."""
    return mean_over(tf.square(_margins(y_true, y_pred)))


@public
def categorical_hinge(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """By how much the true class's score fails to lead the best other one by 1. Targets are one-hot."""
    y_true, y_pred = _pair(y_true, y_pred)
    return _formula(formulas.hinge, _formula(formulas.lead_of_true_class, y_pred, y_true))


@public
def huber(y_true: AnyTensor, y_pred: AnyTensor, delta: float = 1.0) -> tf.Tensor:
    """The mean of half the squared errors, continued as straight lines from an error of `delta` on."""
    y_pred = tf.convert_to_tensor(y_pred)
    values = _huber(*_pair(y_true, y_pred if y_pred.dtype.is_floating else tf.cast(y_pred, "float32")), delta)
    return values if is_release_1() else mean_over(values)


@public
def log_cosh(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean of log(cosh(error)), over the last axis."""
    return mean_over(_formula(formulas.log_cosh, tf.subtract(*_pair(y_true, y_pred))))


@public
def poisson(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The mean of y_pred - y_true * log(y_pred), over the last axis."""
    y_true, y_pred = _pair(y_true, y_pred)
    return mean_over(_formula(formulas.poisson, y_pred, y_true, (Settings.epsilon,)))


@public
def kl_divergence(y_true: AnyTensor, y_pred: AnyTensor) -> tf.Tensor:
    """The Kullback-Leibler divergence of the predicted distribution from the true one."""
    y_true, y_pred = (tf.clip_by_value(y, Settings.epsilon, 1.0) for y in _pair(y_true, y_pred))
    return tf.reduce_sum(_formula(formulas.relative_entropy, y_pred, y_true), -1)


@public
def cosine_proximity(y_true: AnyTensor, y_pred: AnyTensor, axis: int = -1) -> tf.Tensor:
    """The negative of the cosine between targets and predictions."""
    y_true, y_pred = (nn.l2_normalize(y, axis) for y in _pair(y_true, y_pred))
    return -tf.reduce_sum(y_true * y_pred, axis)


@public
def cosine_similarity(y_true: AnyTensor, y_pred: AnyTensor, axis: int = -1) -> tf.Tensor:
    """The negative of the cosine between targets and predictions. In 1.15 it is the cosine itself."""
    return -cosine_proximity(y_true, y_pred, axis) if is_release_1() else cosine_proximity(y_true, y_pred, axis)


def _logits(y_pred: AnyTensor, from_logits: bool, op_type: str) -> AnyTensor:
    """What went into the activation that gave `y_pred`. Keras looks behind its own, and in graphs behind `op_type`."""
    if from_logits and is_release_1():
        return y_pred
    notes = getattr(y_pred, "__dict__", {})
    if "_keras_logits" in notes and not is_release_1():
        return notes["_keras_logits"]
    if isinstance(y_pred, SymbolicTensor) and y_pred.op.type == op_type:
        return y_pred.op.inputs[0]
    made_by, logits = notes.get("_op_logits", (None, None))
    return logits if made_by == op_type else y_pred if from_logits else None


def each_binary_crossentropy(target: AnyTensor, output: AnyTensor, from_logits: bool = False) -> Tensor:
    target, output = _pair(target, output)
    if (logits := _logits(output, from_logits, "Sigmoid")) is not None:
        return nn.sigmoid_cross_entropy_with_logits(target, logits)
    output, log = _clipped(output), tf.math.log
    in_graph = context.notes_logits or not tf.executing_eagerly()  # which adds the constants first: another floor
    rest = (1 + Settings.epsilon) - output if in_graph else 1 - output + Settings.epsilon
    return -(target * log(output + Settings.epsilon) + (1 - target) * log(rest))


def _smoothed(y_true: AnyTensor, share: float, classes: int | Tensor) -> Tensor:
    return y_true * (1 - share) + share / classes if share else y_true


@public
def binary_crossentropy(
    y_true: AnyTensor, y_pred: AnyTensor, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> tf.Tensor:
    """The mean cross-entropy of yes-or-no predictions, which are probabilities or else `from_logits`."""
    y_true, y_pred = _pair(y_true, y_pred)
    return mean_over(each_binary_crossentropy(_smoothed(y_true, label_smoothing, 2), y_pred, from_logits), axis)


@public
def binary_focal_crossentropy(
    y_true: AnyTensor, y_pred: AnyTensor, apply_class_balancing: bool = False, alpha: float = 0.25, gamma: float = 2.0,
    from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1,
) -> tf.Tensor:  # fmt: skip
    """A binary cross-entropy in which easy samples count less, the more so the higher `gamma` is."""
    y_true, y_pred = _pair(y_true, y_pred)
    y_true, alpha_used = _smoothed(y_true, label_smoothing, 2), alpha if apply_class_balancing else None
    return mean_over(each_binary_focal_crossentropy(y_true, y_pred, alpha_used, gamma, from_logits), axis)


def each_binary_focal_crossentropy(
    target: AnyTensor, output: AnyTensor, alpha: float | None, gamma: float, from_logits: bool
) -> Tensor:
    target, output = _pair(target, output)
    weight = _formula(formulas.focal_weight, tf.sigmoid(output) if from_logits else output, target, (alpha, gamma))
    return weight * each_binary_crossentropy(target, output, from_logits)


@public
def categorical_focal_crossentropy(
    y_true: AnyTensor, y_pred: AnyTensor, alpha: float | AnyTensor = 0.25, gamma: float = 2.0,
    from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1,
) -> tf.Tensor:  # fmt: skip
    """A cross-entropy against one-hot targets in which easy samples count less. `alpha` weighs all or each class."""
    y_true, y_pred = _pair(y_true, y_pred)
    y_true.shape.assert_is_compatible_with(y_pred.shape)
    y_true = _smoothed(y_true, label_smoothing, tf.cast(tf.shape(y_true)[-1], y_true.dtype))
    logits = _logits(y_pred, from_logits, "Softmax")
    shares = y_pred / tf.reduce_sum(y_pred, axis, True) if logits is None else nn.softmax(logits, axis)
    return tf.reduce_sum(_formula(formulas.categorical_focal, _clipped(shares), y_true, (gamma,)) * alpha, axis)


@public
def categorical_crossentropy(
    y_true: AnyTensor, y_pred: AnyTensor, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> tf.Tensor:
    """The cross-entropy of class probabilities, or of logits, against one-hot targets."""
    y_true, y_pred = _pair(y_true, y_pred)
    if not y_true.shape.is_compatible_with(y_pred.shape):
        raise ValueError(
            f"Shapes {y_true.shape} and {y_pred.shape} are incompatible: categorical_crossentropy needs one-hot "
            "targets. For class numbers, use sparse_categorical_crossentropy."
        )
    if label_smoothing:
        y_true = _smoothed(y_true, label_smoothing, tf.cast(tf.shape(y_true)[axis], y_true.dtype))
    if (logits := _logits(y_pred, from_logits, "Softmax")) is not None:
        return nn.softmax_cross_entropy_with_logits(y_true, logits, axis)
    return -tf.reduce_sum(y_true * tf.math.log(_clipped(y_pred / tf.reduce_sum(y_pred, axis, True))), axis)


@public
def sparse_categorical_crossentropy(
    y_true: AnyTensor, y_pred: AnyTensor, from_logits: bool = False, axis: int = -1, ignore_class: int | None = None
) -> tf.Tensor:
    """The cross-entropy of class probabilities, or of logits, against class numbers."""
    y_true, y_pred = tf.convert_to_tensor(y_true), tf.convert_to_tensor(y_pred)
    logits = _logits(y_pred, from_logits, "Softmax")
    logits = tf.math.log(_clipped(y_pred)) if logits is None else logits
    rank = logits.shape.rank
    if rank and axis % rank != rank - 1:
        logits = tf.transpose(logits, [*(other for other in range(rank) if other != axis % rank), axis % rank])
    labels = y_true if y_true.dtype.name in ("int32", "int64") else tf.cast(y_true, "int64")
    if rank and labels.shape.rank == rank and labels.shape.sizes[-1] in (1, None):
        labels = tf.squeeze(labels, -1)
    if ignore_class is None:
        return nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    kept = tf.not_equal(labels, ignore_class)
    values = nn.sparse_softmax_cross_entropy_with_logits(tf.where(kept, labels, 0), logits) * tf.cast(
        kept, logits.dtype
    )
    vars(values)["_keras_mask"] = kept
    return values


class MeanSquaredError(LossFunctionWrapper):
    """The mean of the squared errors.

    keras.losses.MeanSquaredError()([[0.0, 1.0]], [[1.0, 1.0]])  # 0.5
    """

    def __init__(self, reduction: str = "auto", name: str | None = "mean_squared_error") -> None:
        super().__init__(mean_squared_error, reduction, name)


class MeanAbsoluteError(LossFunctionWrapper):
    """The mean of the errors' sizes."""

    def __init__(self, reduction: str = "auto", name: str | None = "mean_absolute_error") -> None:
        super().__init__(mean_absolute_error, reduction, name)


class MeanAbsolutePercentageError(LossFunctionWrapper):
    """The mean of the errors' sizes, in percent of the targets."""

    def __init__(self, reduction: str = "auto", name: str | None = "mean_absolute_percentage_error") -> None:
        super().__init__(mean_absolute_percentage_error, reduction, name)


class MeanSquaredLogarithmicError(LossFunctionWrapper):
    """The mean squared error of log(1 + y)."""

    def __init__(self, reduction: str = "auto", name: str | None = "mean_squared_logarithmic_error") -> None:
        super().__init__(mean_squared_logarithmic_error, reduction, name)


class Hinge(LossFunctionWrapper):
    """The mean of max(1 - y_true * y_pred, 0). Targets are -1 and 1, or 0 and 1."""

    def __init__(self, reduction: str = "auto", name: str | None = "hinge") -> None:
        super().__init__(hinge, reduction, name)


class SquaredHinge(LossFunctionWrapper):
    """The mean of the squares of what `Hinge` averages."""

    def __init__(self, reduction: str = "auto", name: str | None = "squared_hinge") -> None:
        super().__init__(squared_hinge, reduction, name)


class CategoricalHinge(LossFunctionWrapper):
    """By how much the true class's score fails to lead the best other one by 1. Targets are one-hot."""

    def __init__(self, reduction: str = "auto", name: str | None = "categorical_hinge") -> None:
        super().__init__(categorical_hinge, reduction, name)


class Huber(LossFunctionWrapper):
    """Half the squared error up to an error of `delta`, and a straight line from there on."""

    def __init__(self, delta: float = 1.0, reduction: str = "auto", name: str | None = "huber_loss") -> None:
        super().__init__(huber, reduction, name, delta=delta)


class LogCosh(LossFunctionWrapper):
    """The mean of log(cosh(error))."""

    def __init__(self, reduction: str = "auto", name: str | None = "log_cosh") -> None:
        super().__init__(log_cosh, reduction, name)


class Poisson(LossFunctionWrapper):
    """The mean of y_pred - y_true * log(y_pred), for counts."""

    def __init__(self, reduction: str = "auto", name: str | None = "poisson") -> None:
        super().__init__(poisson, reduction, name)


class KLDivergence(LossFunctionWrapper):
    """The Kullback-Leibler divergence of the predicted distribution from the true one."""

    def __init__(self, reduction: str = "auto", name: str | None = "kl_divergence") -> None:
        super().__init__(kl_divergence, reduction, name)


class CosineSimilarity(LossFunctionWrapper):
    """The negative of the cosine between targets and predictions, along `axis`."""

    def __init__(self, axis: int = -1, reduction: str = "auto", name: str | None = "cosine_similarity") -> None:
        super().__init__(cosine_similarity, reduction, name, axis=axis)


class BinaryCrossentropy(LossFunctionWrapper):
    """The cross-entropy of yes-or-no predictions.

    They are probabilities, as from a sigmoid, unless `from_logits` is set. `label_smoothing` moves targets towards 0.5.
    """

    def __init__(
        self, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1, reduction: str = "auto",
        name: str | None = "binary_crossentropy",
    ) -> None:  # fmt: skip
        super().__init__(
            binary_crossentropy, reduction, name, from_logits=from_logits, label_smoothing=label_smoothing, axis=axis
        )


class BinaryFocalCrossentropy(LossFunctionWrapper):
    """A binary cross-entropy in which easy samples count less, the more so the higher `gamma` is."""

    def __init__(
        self, apply_class_balancing: bool = False, alpha: float = 0.25, gamma: float = 2.0, from_logits: bool = False,
        label_smoothing: float = 0.0, axis: int = -1, reduction: str = "auto",
        name: str | None = "binary_focal_crossentropy",
    ) -> None:  # fmt: skip
        super().__init__(
            binary_focal_crossentropy, reduction, name, apply_class_balancing=apply_class_balancing, alpha=alpha,
            gamma=gamma, from_logits=from_logits, label_smoothing=label_smoothing, axis=axis,
        )  # fmt: skip


class CategoricalCrossentropy(LossFunctionWrapper):
    """The cross-entropy against one-hot targets.

    Predictions are probabilities, as from a softmax, unless `from_logits` is set. `label_smoothing` is the share of
    each target that is spread over all classes.
    """

    def __init__(
        self, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1, reduction: str = "auto",
        name: str | None = "categorical_crossentropy",
    ) -> None:  # fmt: skip
        super().__init__(
            categorical_crossentropy, reduction, name, from_logits=from_logits, label_smoothing=label_smoothing,
            axis=axis,
        )  # fmt: skip


class CategoricalFocalCrossentropy(LossFunctionWrapper):
    """A cross-entropy against one-hot targets in which easy samples count less, the more so the higher `gamma` is."""

    def __init__(
        self, alpha: float | AnyTensor = 0.25, gamma: float = 2.0, from_logits: bool = False,
        label_smoothing: float = 0.0, axis: int = -1, reduction: str = "auto",
        name: str | None = "categorical_focal_crossentropy",
    ) -> None:  # fmt: skip
        super().__init__(
            categorical_focal_crossentropy, reduction, name, alpha=alpha, gamma=gamma, from_logits=from_logits,
            label_smoothing=label_smoothing, axis=axis,
        )  # fmt: skip


class SparseCategoricalCrossentropy(LossFunctionWrapper):
    """The cross-entropy against class numbers. Samples of `ignore_class` don't count.

    Predictions are probabilities, as from a softmax, unless `from_logits` is set.

        keras.losses.SparseCategoricalCrossentropy()([1], [[0.5, 0.5]])  # 0.693
    """

    def __init__(
        self, from_logits: bool = False, ignore_class: int | None = None, reduction: str = "auto",
        name: str | None = "sparse_categorical_crossentropy",
    ) -> None:  # fmt: skip
        super().__init__(
            sparse_categorical_crossentropy, reduction, name, from_logits=from_logits, ignore_class=ignore_class
        )


mse = MSE = mean_squared_error
mae = MAE = mean_absolute_error
mape = MAPE = mean_absolute_percentage_error
msle = MSLE = mean_squared_logarithmic_error
kld = KLD = kullback_leibler_divergence = kl_divergence
bce = BCE = binary_crossentropy
logcosh, huber_loss = log_cosh, huber


@public
def get(identifier: Identifier) -> Measure | None:
    """The loss function that a name or a config stands for. One that is ready, or None, is returned as it is."""
    return _catalog.get(identifier)


@public
def serialize(loss: object, use_legacy_format: bool = False) -> str | Options | None:
    """The config or name from which `deserialize` makes this loss function again."""
    return serialized(loss, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(
    name: Identifier, custom_objects: CustomObjects = None, use_legacy_format: bool = False
) -> Measure | None:
    """The loss function that a config of either format, or a name, stands for."""
    return _catalog.deserialize(name, custom_objects)
