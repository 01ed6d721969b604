"""`keras.losses`. A function gives a value for each sample; a class weighs and reduces those."""

from __future__ import annotations

import inspect
import math
from typing import Any

from pangrad.dialects import tensorflow as _tf
from pangrad.dialects.tensorflow import nn as _nn
from pangrad.dialects.tensorflow._framework.context import context as _context
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor as _SymbolicTensor
from pangrad.dialects.tensorflow.keras._configs import Configurable, lookups, plain
from pangrad.dialects.tensorflow.keras._layer import mask_of as _mask_of
from pangrad.dialects.tensorflow.keras._samples import aligned, weighted, with_mask
from pangrad.dialects.tensorflow.keras._state import Settings, is_release_1, is_version_1

get, serialize, deserialize = lookups(__name__, "loss function")


class Reduction:
    AUTO, NONE, SUM, SUM_OVER_BATCH_SIZE = "auto", "none", "sum", "sum_over_batch_size"


class Loss(Configurable):
    def __init__(self, reduction: str = "auto", name: str | None = None) -> None:
        if reduction not in ("auto", "none", "sum", "sum_over_batch_size"):
            raise ValueError(
                f"A loss's `reduction` is 'auto', 'none', 'sum' or 'sum_over_batch_size', not {reduction!r}."
            )
        self.reduction, self.name = reduction, name

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must implement `call(y_true, y_pred)`.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        values = _tf.convert_to_tensor(_tf.autograph.inner(self.call)(y_true, y_pred))
        averages = self.reduction in ("auto", "sum_over_batch_size")
        mask = with_mask(_mask_of(values), _mask_of(y_pred), values.dtype)
        if mask is not None and averages and not is_version_1():  # so that the mean is that of the unmasked values
            mask = _tf.cast(mask, values.dtype)
            mask = _tf.math.divide_no_nan(mask, _tf.reduce_mean(mask))
        values = weighted(values, with_mask(sample_weight, mask, values.dtype))
        if self.reduction == "none" or values.shape.rank == 0:
            return values
        empty = values.shape.num_elements() == 0
        return _tf.reduce_mean(values) if averages and not empty else _tf.reduce_sum(values)


class LossFunctionWrapper(Loss):
    def __init__(self, fn: Any, reduction: str = "auto", name: str | None = None, **kwargs: Any) -> None:
        super().__init__(reduction, name)
        self.fn, self._options = get(fn), kwargs
        vars(self).update(kwargs)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        if _tf.is_tensor(y_true) and _tf.is_tensor(y_pred):
            y_true, y_pred = aligned(y_true, y_pred)
        return _tf.autograph.inner(self.fn)(y_true, y_pred, **self._options)

    def get_config(self) -> dict[str, Any]:
        function = {"fn": plain(self.fn)} if type(self) is LossFunctionWrapper else {}
        return {"reduction": self.reduction, "name": self.name, **plain(self._options), **function}


def _pair(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    y_pred = _tf.convert_to_tensor(y_pred)
    return _tf.cast(y_true, y_pred.dtype), y_pred


def _mean(values: Any, axis: int = -1) -> Any:
    return values if values.shape.rank == 0 else _tf.reduce_mean(values, axis)


def _clipped(probabilities: Any) -> Any:
    return _tf.clip_by_value(probabilities, Settings.epsilon, 1 - Settings.epsilon)


def mean_squared_error(y_true: Any, y_pred: Any) -> Any:
    return _mean(_tf.math.squared_difference(*_pair(y_true, y_pred)))


def mean_absolute_error(y_true: Any, y_pred: Any) -> Any:
    return _mean(_tf.abs(_tf.subtract(*_pair(y_true, y_pred))))


def mean_absolute_percentage_error(y_true: Any, y_pred: Any) -> Any:
    y_true, y_pred = _pair(y_true, y_pred)
    return 100 * _mean(_tf.abs((y_true - y_pred) / _tf.maximum(_tf.abs(y_true), Settings.epsilon)))


def mean_squared_logarithmic_error(y_true: Any, y_pred: Any) -> Any:
    return mean_squared_error(*(_tf.math.log1p(_tf.maximum(y, Settings.epsilon)) for y in _pair(y_true, y_pred)))


def _margins(y_true: Any, y_pred: Any) -> Any:
    y_true, y_pred = _pair(y_true, y_pred)
    binary = _tf.reduce_all(_tf.equal(y_true, 0) | _tf.equal(y_true, 1))
    return _tf.maximum(1 - _tf.where(binary, 2 * y_true - 1, y_true) * y_pred, 0)


def hinge(y_true: Any, y_pred: Any) -> Any:
    return _mean(_margins(y_true, y_pred))


def squared_hinge(y_true: Any, y_pred: Any) -> Any:
    return _mean(_tf.square(_margins(y_true, y_pred)))


def categorical_hinge(y_true: Any, y_pred: Any) -> Any:
    y_true, y_pred = _pair(y_true, y_pred)
    return _tf.maximum(_tf.reduce_max((1 - y_true) * y_pred, -1) - _tf.reduce_sum(y_true * y_pred, -1) + 1, 0)


def huber(y_true: Any, y_pred: Any, delta: float = 1.0) -> Any:
    y_pred = _tf.convert_to_tensor(y_pred)
    error = _tf.abs(_tf.subtract(*_pair(y_true, y_pred if y_pred.dtype.is_floating else _tf.cast(y_pred, "float32"))))
    values = _tf.where(error <= delta, 0.5 * _tf.square(error), delta * error - 0.5 * delta**2)
    return values if is_release_1() else _mean(values)


def log_cosh(y_true: Any, y_pred: Any) -> Any:
    error = _tf.subtract(*_pair(y_true, y_pred))
    return _mean(error + _nn.softplus(-2 * error) - math.log(2))


def poisson(y_true: Any, y_pred: Any) -> Any:
    y_true, y_pred = _pair(y_true, y_pred)
    return _mean(y_pred - y_true * _tf.math.log(y_pred + Settings.epsilon))


def kl_divergence(y_true: Any, y_pred: Any) -> Any:
    y_true, y_pred = (_tf.clip_by_value(y, Settings.epsilon, 1.0) for y in _pair(y_true, y_pred))
    return _tf.reduce_sum(y_true * _tf.math.log(y_true / y_pred), -1)


def cosine_proximity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    y_true, y_pred = (_nn.l2_normalize(y, axis) for y in _pair(y_true, y_pred))
    return -_tf.reduce_sum(y_true * y_pred, axis)


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    """Its negative, but for 1.15."""
    return -cosine_proximity(y_true, y_pred, axis) if is_release_1() else cosine_proximity(y_true, y_pred, axis)


def _logits(y_pred: Any, from_logits: bool, op_type: str) -> Any:
    """What went into the activation that gave `y_pred`. Keras looks behind its own, and in graphs behind `op_type`."""
    if from_logits and is_release_1():
        return y_pred
    notes = getattr(y_pred, "__dict__", {})
    if "_keras_logits" in notes and not is_release_1():
        return notes["_keras_logits"]
    if isinstance(y_pred, _SymbolicTensor) and y_pred.op.type == op_type:
        return y_pred.op.inputs[0]
    made_by, logits = notes.get("_op_logits", (None, None))
    return logits if made_by == op_type else y_pred if from_logits else None


def _each_binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Any:
    target, output = _pair(target, output)
    if (logits := _logits(output, from_logits, "Sigmoid")) is not None:
        return _nn.sigmoid_cross_entropy_with_logits(target, logits)
    output, log = _clipped(output), _tf.math.log
    in_graph = _context.notes_logits or not _tf.executing_eagerly()  # which adds the constants first: another floor
    rest = (1 + Settings.epsilon) - output if in_graph else 1 - output + Settings.epsilon
    return -(target * log(output + Settings.epsilon) + (1 - target) * log(rest))


def _smoothed(y_true: Any, share: float, classes: Any) -> Any:
    return y_true * (1 - share) + share / classes if share else y_true


def binary_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Any:
    y_true, y_pred = _pair(y_true, y_pred)
    return _mean(_each_binary_crossentropy(_smoothed(y_true, label_smoothing, 2), y_pred, from_logits), axis)


def binary_focal_crossentropy(
    y_true: Any, y_pred: Any, apply_class_balancing: bool = False, alpha: float = 0.25, gamma: float = 2.0,
    from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1,
) -> Any:  # fmt: skip
    y_true, y_pred = _pair(y_true, y_pred)
    y_true, chance = _smoothed(y_true, label_smoothing, 2), _tf.sigmoid(y_pred) if from_logits else y_pred
    factor = (1 - y_true * chance - (1 - y_true) * (1 - chance)) ** gamma
    if apply_class_balancing:
        factor = factor * (y_true * alpha + (1 - y_true) * (1 - alpha))
    return _mean(factor * _each_binary_crossentropy(y_true, y_pred, from_logits), axis)


def categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Any:
    y_true, y_pred = _pair(y_true, y_pred)
    if not y_true.shape.is_compatible_with(y_pred.shape):
        raise ValueError(
            f"Shapes {y_true.shape} and {y_pred.shape} are incompatible: categorical_crossentropy needs one-hot "
            "targets. For class numbers, use sparse_categorical_crossentropy."
        )
    if label_smoothing:
        y_true = _smoothed(y_true, label_smoothing, _tf.cast(_tf.shape(y_true)[axis], y_true.dtype))
    if (logits := _logits(y_pred, from_logits, "Softmax")) is not None:
        return _nn.softmax_cross_entropy_with_logits(y_true, logits, axis)
    return -_tf.reduce_sum(y_true * _tf.math.log(_clipped(y_pred / _tf.reduce_sum(y_pred, axis, True))), axis)


def sparse_categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, axis: int = -1, ignore_class: int | None = None
) -> Any:
    y_true, y_pred = _tf.convert_to_tensor(y_true), _tf.convert_to_tensor(y_pred)
    logits = _logits(y_pred, from_logits, "Softmax")
    logits = _tf.math.log(_clipped(y_pred)) if logits is None else logits
    rank = logits.shape.rank
    if rank and axis % rank != rank - 1:
        logits = _tf.transpose(logits, [*(other for other in range(rank) if other != axis % rank), axis % rank])
    labels = y_true if y_true.dtype.name in ("int32", "int64") else _tf.cast(y_true, "int64")
    if rank and labels.shape.rank == rank and labels.shape.sizes[-1] in (1, None):
        labels = _tf.squeeze(labels, -1)
    if ignore_class is None:
        return _nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    kept = _tf.not_equal(labels, ignore_class)
    values = _nn.sparse_softmax_cross_entropy_with_logits(_tf.where(kept, labels, 0), logits) * _tf.cast(
        kept, logits.dtype
    )
    values._keras_mask = kept
    return values


def _loss_class(class_name: str, function: Any, default_name: str | None = None) -> Any:
    """The constructor takes the function's options, and then `reduction` and `name`."""
    options = list(inspect.signature(function).parameters.values())[2:]
    if function is sparse_categorical_crossentropy:
        options = [each for each in options if each.name != "axis"]
    shared = {"reduction": "auto", "name": default_name or function.__name__}
    signature = inspect.Signature(
        options
        + [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=x) for name, x in shared.items()]
    )

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("fn", None)  # stored configs name it
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        LossFunctionWrapper.__init__(self, function, **bound.arguments)

    return type(class_name, (LossFunctionWrapper,), {"__init__": __init__, "__module__": __name__})


MeanSquaredError = _loss_class("MeanSquaredError", mean_squared_error)
MeanAbsoluteError = _loss_class("MeanAbsoluteError", mean_absolute_error)
MeanAbsolutePercentageError = _loss_class("MeanAbsolutePercentageError", mean_absolute_percentage_error)
MeanSquaredLogarithmicError = _loss_class("MeanSquaredLogarithmicError", mean_squared_logarithmic_error)
Hinge, SquaredHinge = _loss_class("Hinge", hinge), _loss_class("SquaredHinge", squared_hinge)
CategoricalHinge = _loss_class("CategoricalHinge", categorical_hinge)
Huber, LogCosh = _loss_class("Huber", huber, "huber_loss"), _loss_class("LogCosh", log_cosh)
Poisson, KLDivergence = _loss_class("Poisson", poisson), _loss_class("KLDivergence", kl_divergence)
CosineSimilarity = _loss_class("CosineSimilarity", cosine_similarity)
BinaryCrossentropy = _loss_class("BinaryCrossentropy", binary_crossentropy)
BinaryFocalCrossentropy = _loss_class("BinaryFocalCrossentropy", binary_focal_crossentropy)
CategoricalCrossentropy = _loss_class("CategoricalCrossentropy", categorical_crossentropy)
SparseCategoricalCrossentropy = _loss_class("SparseCategoricalCrossentropy", sparse_categorical_crossentropy)

mse = MSE = mean_squared_error
mae = MAE = mean_absolute_error
mape = MAPE = mean_absolute_percentage_error
msle = MSLE = mean_squared_logarithmic_error
kld = KLD = kullback_leibler_divergence = kl_divergence
bce = BCE = binary_crossentropy
logcosh, huber_loss = log_cosh, huber
