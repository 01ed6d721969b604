"""The ready-made estimators: a linear part, a deep part or both, under a head."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.dialects.tensorflow.estimator._heads import ClassHead, RegressionHead, example_weights
from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys

_OPTIMIZERS = {"Adagrad": "Adagrad", "Adam": "Adam", "Ftrl": "Ftrl", "RMSProp": "RMSProp", "SGD": "GradientDescent"}


@dataclasses.dataclass
class _Part:
    """`rate` is for an optimizer that is given by name. None leaves that its own."""

    scope: str
    logits: Callable[[Any, int, bool], Any]
    optimizer: Any
    rate: float | None


def _linear_part(columns: Any, optimizer: Any, combiner: str, highest_rate: float) -> _Part:
    columns = list(columns)

    def logits(features: Any, units: int, training: bool) -> Any:
        return v1.feature_column.linear_model(features, columns, units, combiner)

    return _Part("linear", logits, optimizer, min(highest_rate, 1 / math.sqrt(len(columns) or 1)))


def _deep_part(
    columns: Any, hidden_units: Sequence[int], optimizer: Any, activation: Any, dropout: Any, batch_norm: bool,
    rate: float | None,
) -> _Part:  # fmt: skip
    columns = list(columns)

    def logits(features: Any, units: int, training: bool) -> Any:
        with v1.variable_scope("input_from_feature_columns"):
            x = v1.feature_column.input_layer(features, columns)
        for place, width in enumerate(hidden_units):
            x = v1.layers.dense(x, width, activation, name=f"hiddenlayer_{place}")
            if dropout and training:
                x = tf.nn.dropout(x, dropout)
            if batch_norm:
                name = f"hiddenlayer_{place}/batchnorm_{place}"
                x = v1.layers.batch_normalization(x, momentum=0.999, training=training, name=name)
        return v1.layers.dense(x, units, name="logits")

    return _Part("dnn", logits, optimizer, rate)


def _baseline_part(optimizer: Any) -> _Part:
    def logits(features: Any, units: int, training: bool) -> Any:
        bias = v1.get_variable("bias", [units], initializer=tf.zeros_initializer())
        first = tf.nest.flatten(features)[0]
        size = first.dense_shape[0] if isinstance(first, tf.SparseTensor) else tf.shape(first)[0]
        return bias * tf.ones([size, units])

    return _Part("baseline", logits, optimizer, 0.3)


class _Canned(Estimator):
    """The releases differ in how losses are reduced, and in the optimizers that names stand for."""

    _release = 2

    def __init__(
        self, parts: Sequence[_Part], head: Any, weight_column: Any, reduction: Any, model_dir: Any, config: Any,
        warm_start_from: Any = None, partitioner: Any = None,
    ) -> None:  # fmt: skip
        if partitioner is not None:
            raise UnsupportedError("pangrad doesn't partition variables. Leave the partitioner out.")
        if not parts:
            raise ValueError("Either linear_feature_columns or dnn_feature_columns must be defined.")
        self._parts, self._head, self._weight_column = parts, head, weight_column
        head.interpolates = self._release == 2
        default = "weighted_sum" if self._release == 1 else "weighted_sum_over_batch_size"
        self._reduction = {"sum": "weighted_sum", "sum_over_batch_size": "weighted_sum_over_batch_size"}.get(
            reduction, reduction or default
        )
        super().__init__(self._spec, model_dir, config, warm_start_from=warm_start_from)

    def _spec(self, features: Any, labels: Any, mode: str) -> EstimatorSpec:
        if not isinstance(features, dict):
            raise ValueError(f"features should be a dictionary of `Tensor`s. Given type: {type(features)}")
        head, shares = self._head, []
        for part in self._parts:
            with v1.variable_scope(part.scope):
                shares.append(part.logits(features, head.units, mode == ModeKeys.TRAIN))
        logits = tf.add_n(shares)
        predictions = head.predictions(logits)
        if mode == ModeKeys.PREDICT:
            return EstimatorSpec(mode, predictions)
        if labels is None:
            raise ValueError("You must provide a labels Tensor. The input_fn should give (features, labels).")
        targets, weights = head.targets(labels), example_weights(features, self._weight_column)
        losses = head.losses(targets, logits)
        loss = v1.losses.compute_weighted_loss(losses, 1.0 if weights is None else weights, reduction=self._reduction)
        self._name_for_hooks(loss, losses, weights)
        if mode == ModeKeys.EVAL:
            metrics = head.metrics(targets, predictions, weights) | {"average_loss": v1.metrics.mean(losses, weights)}
            return EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)
        return EstimatorSpec(mode, predictions, loss, self._train_op(loss))

    def _name_for_hooks(self, loss: Any, losses: Any, weights: Any) -> None:
        """Programs log these two tensors by the names that TensorFlow 1 gives them."""
        scope = f"{self._parts[0].scope}/head" if len(self._parts) == 1 else "head"
        weights = tf.ones_like(losses) * (1.0 if weights is None else weights)
        tf.identity(loss, f"{scope}/weighted_loss/Sum")
        tf.identity(tf.reduce_sum(losses * weights) / tf.reduce_sum(weights), f"{scope}/truediv")

    def _train_op(self, loss: Any) -> Any:
        variables = [v1.trainable_variables(f"{part.scope}/") for part in self._parts]
        grads = tf.nest.pack_sequence_as(variables, tf.gradients(loss, tf.nest.flatten(variables)))
        updates = [
            self._optimizer(part).apply_gradients(list(zip(own_grads, own, strict=True)))
            for part, own_grads, own in zip(self._parts, grads, variables, strict=True)
        ]
        with tf.control_dependencies([*updates, *v1.get_collection(v1.GraphKeys.UPDATE_OPS)]):
            return v1.train.get_global_step().assign_add(1).op

    def _optimizer(self, part: _Part) -> Any:
        given = part.optimizer
        if not isinstance(given, str):
            given = given if hasattr(given, "apply_gradients") else given()
            # A Keras optimizer holds the variables of one graph, so each call needs another.
            return given.from_config(given.get_config()) if hasattr(given, "from_config") else given
        if given not in _OPTIMIZERS:
            raise ValueError(f"Unsupported optimizer name: {given}. Supported names are: {list(_OPTIMIZERS)}")
        if self._release == 1:
            return getattr(v1.train, f"{_OPTIMIZERS[given]}Optimizer")(part.rate)
        from pangrad.dialects.tensorflow.keras.optimizers import legacy

        cls = getattr(legacy, "RMSprop" if given == "RMSProp" else given)
        return cls() if part.rate is None else cls(part.rate)

    @property
    def _deep_rate(self) -> float | None:
        return 0.05 if self._release == 1 else None


class LinearClassifier(_Canned):
    def __init__(
        self, feature_columns: Any, model_dir: Any = None, n_classes: int = 2, weight_column: Any = None,
        label_vocabulary: Any = None, optimizer: Any = "Ftrl", config: Any = None, *, partitioner: Any = None,
        warm_start_from: Any = None, loss_reduction: Any = None, sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        parts = [_linear_part(feature_columns, optimizer, sparse_combiner, 0.2)]
        head = ClassHead(n_classes, label_vocabulary)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from, partitioner)


class LinearRegressor(_Canned):
    def __init__(
        self, feature_columns: Any, model_dir: Any = None, label_dimension: int = 1, weight_column: Any = None,
        optimizer: Any = "Ftrl", config: Any = None, *, partitioner: Any = None, warm_start_from: Any = None,
        loss_reduction: Any = None, sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        parts, head = [_linear_part(feature_columns, optimizer, sparse_combiner, 0.2)], RegressionHead(label_dimension)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from, partitioner)


class DNNClassifier(_Canned):
    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Any, model_dir: Any = None, n_classes: int = 2,
        weight_column: Any = None, label_vocabulary: Any = None, optimizer: Any = "Adagrad",
        activation_fn: Any = tf.nn.relu, dropout: Any = None, *, input_layer_partitioner: Any = None,
        config: Any = None, warm_start_from: Any = None, loss_reduction: Any = None, batch_norm: bool = False,
    ) -> None:  # fmt: skip
        part = _deep_part(feature_columns, hidden_units, optimizer, activation_fn, dropout, batch_norm, self._deep_rate)
        head, split = ClassHead(n_classes, label_vocabulary), input_layer_partitioner
        super().__init__([part], head, weight_column, loss_reduction, model_dir, config, warm_start_from, split)


class DNNRegressor(_Canned):
    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Any, model_dir: Any = None, label_dimension: int = 1,
        weight_column: Any = None, optimizer: Any = "Adagrad", activation_fn: Any = tf.nn.relu, dropout: Any = None, *,
        input_layer_partitioner: Any = None, config: Any = None, warm_start_from: Any = None,
        loss_reduction: Any = None, batch_norm: bool = False,
    ) -> None:  # fmt: skip
        part = _deep_part(feature_columns, hidden_units, optimizer, activation_fn, dropout, batch_norm, self._deep_rate)
        head, split = RegressionHead(label_dimension), input_layer_partitioner
        super().__init__([part], head, weight_column, loss_reduction, model_dir, config, warm_start_from, split)


class _Combined(_Canned):
    def __init__(
        self, head: Any, model_dir: Any = None, linear_feature_columns: Any = None, linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None, dnn_optimizer: Any = "Adagrad", dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = tf.nn.relu, dnn_dropout: Any = None, *, weight_column: Any = None,
        input_layer_partitioner: Any = None, config: Any = None, warm_start_from: Any = None,
        loss_reduction: Any = None, batch_norm: bool = False, linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        parts, split = [], input_layer_partitioner
        if dnn_feature_columns:
            if not dnn_hidden_units:
                raise ValueError("dnn_hidden_units must be defined when dnn_feature_columns is specified.")
            layers = dnn_hidden_units, dnn_optimizer, dnn_activation_fn, dnn_dropout, batch_norm
            parts.append(_deep_part(dnn_feature_columns, *layers, 0.001))
        if linear_feature_columns:
            parts.append(_linear_part(linear_feature_columns, linear_optimizer, linear_sparse_combiner, 0.005))
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from, split)


class DNNLinearCombinedClassifier(_Combined):
    def __init__(self, *args: Any, n_classes: int = 2, label_vocabulary: Any = None, **kwargs: Any) -> None:
        super().__init__(ClassHead(n_classes, label_vocabulary), *args, **kwargs)


class DNNLinearCombinedRegressor(_Combined):
    def __init__(self, *args: Any, label_dimension: int = 1, **kwargs: Any) -> None:
        super().__init__(RegressionHead(label_dimension), *args, **kwargs)


class BaselineClassifier(_Canned):
    def __init__(
        self, model_dir: Any = None, n_classes: int = 2, weight_column: Any = None, label_vocabulary: Any = None,
        optimizer: Any = "Ftrl", config: Any = None, loss_reduction: Any = None,
    ) -> None:  # fmt: skip
        head = ClassHead(n_classes, label_vocabulary)
        super().__init__([_baseline_part(optimizer)], head, weight_column, loss_reduction, model_dir, config)


class BaselineRegressor(_Canned):
    def __init__(
        self, model_dir: Any = None, label_dimension: int = 1, weight_column: Any = None, optimizer: Any = "Ftrl",
        config: Any = None, loss_reduction: Any = None,
    ) -> None:  # fmt: skip
        head = RegressionHead(label_dimension)
        super().__init__([_baseline_part(optimizer)], head, weight_column, loss_reduction, model_dir, config)
