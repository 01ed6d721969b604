"""The ready-made estimators: a linear part, a deep part or both, under a head."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import PathLike, TensorFunction
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator._config import RunConfig
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.dialects.tensorflow.estimator._heads import ClassHead, RegressionHead, example_weights
from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys, WarmStart
from pangrad.dialects.tensorflow.keras.optimizers import legacy

# By name, the optimizer that 1.x makes and the one that 2.x does.
_OPTIMIZERS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "Adagrad": (v1.train.AdagradOptimizer, legacy.Adagrad),
    "Adam": (v1.train.AdamOptimizer, legacy.Adam),
    "Ftrl": (v1.train.FtrlOptimizer, legacy.Ftrl),
    "RMSProp": (v1.train.RMSPropOptimizer, legacy.RMSprop),
    "SGD": (v1.train.GradientDescentOptimizer, legacy.SGD),
}
OptimizerLike: TypeAlias = str | Any  # a name, an optimizer, or a function that makes one


@dataclasses.dataclass
class _Part:
    """`rate` is for an optimizer that is given by name. None leaves that its own."""

    scope: str
    logits: Callable[[Any, int, bool], Any]
    optimizer: Any
    rate: float | None


def _linear_part(columns: Any, optimizer: Any, combiner: str, highest_rate: float) -> _Part:
    columns = list(columns)

    def logits(features: Any, units: int, _training: bool) -> Any:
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


def _both_parts(
    deep_columns: Any, layers: tuple[Any, Any, Any, Any, bool], linear_columns: Any, linear_optimizer: Any,
    combiner: str,
) -> list[_Part]:  # fmt: skip
    if deep_columns and not layers[0]:
        raise ValueError("dnn_hidden_units must be defined when dnn_feature_columns is specified.")
    deep = [_deep_part(deep_columns, *layers, 0.001)] if deep_columns else []
    return deep + ([_linear_part(linear_columns, linear_optimizer, combiner, 0.005)] if linear_columns else [])


def _baseline_part(optimizer: Any) -> _Part:
    def logits(features: Any, units: int, _training: bool) -> Any:
        bias = v1.get_variable("bias", [units], initializer=tf.zeros_initializer())
        first = tf.nest.flatten(features)[0]
        size = first.dense_shape[0] if isinstance(first, tf.SparseTensor) else tf.shape(first)[0]
        return bias * tf.ones([size, units])

    return _Part("baseline", logits, optimizer, 0.3)


class _Canned(Estimator):
    """The releases differ in how losses are reduced, and in the optimizers that names stand for."""

    _release = 2

    def __init__(
        self, parts: Sequence[_Part], head: Any, weight_column: str | Any, reduction: str | None,
        model_dir: PathLike | None, config: RunConfig | None, warm_start_from: WarmStart | None = None,
    ) -> None:  # fmt: skip
        if not parts:
            raise ValueError("Either linear_feature_columns or dnn_feature_columns must be defined.")
        self._parts, self._head, self._weight_column = parts, head, weight_column
        head.interpolates = self._release == 2
        default = "weighted_sum" if self._release == 1 else "weighted_sum_over_batch_size"
        self._reduction = {"sum": "weighted_sum", "sum_over_batch_size": "weighted_sum_over_batch_size"}.get(
            reduction or "", reduction or default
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
            return EstimatorSpec(mode, predictions, export_outputs=head.export_outputs(predictions))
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
        cls = _OPTIMIZERS[given][self._release - 1]
        return cls() if part.rate is None else cls(part.rate)

    @property
    def _deep_rate(self) -> float | None:
        return 0.05 if self._release == 1 else None


class LinearClassifier(_Canned):
    """Classifies by a weighted sum of feature columns."""

    def __init__(
        self, feature_columns: Iterable[Any], model_dir: PathLike | None = None, n_classes: int = 2,
        weight_column: str | Any | None = None, label_vocabulary: Sequence[str] | None = None,
        optimizer: OptimizerLike = "Ftrl", config: RunConfig | None = None, warm_start_from: WarmStart | None = None,
        loss_reduction: str | None = None, sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        parts = [_linear_part(feature_columns, optimizer, sparse_combiner, 0.2)]
        head = ClassHead(n_classes, label_vocabulary)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from)


class LinearRegressor(_Canned):
    """Predicts numbers by a weighted sum of feature columns."""

    def __init__(
        self, feature_columns: Iterable[Any], model_dir: PathLike | None = None, label_dimension: int = 1,
        weight_column: str | Any | None = None, optimizer: OptimizerLike = "Ftrl", config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        parts = [_linear_part(feature_columns, optimizer, sparse_combiner, 0.2)]
        head = RegressionHead(label_dimension)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from)


class DNNClassifier(_Canned):
    """Classifies by dense layers of the sizes `hidden_units`.

    model = tf.estimator.DNNClassifier([64, 32], columns, "run", n_classes=10)
    model.train(input_fn, steps=1000).evaluate(test_input_fn)
    """

    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Iterable[Any], model_dir: PathLike | None = None,
        n_classes: int = 2, weight_column: str | Any | None = None, label_vocabulary: Sequence[str] | None = None,
        optimizer: OptimizerLike = "Adagrad", activation_fn: TensorFunction = tf.nn.relu, dropout: float | None = None,
        config: RunConfig | None = None, warm_start_from: WarmStart | None = None, loss_reduction: str | None = None,
        batch_norm: bool = False,
    ) -> None:  # fmt: skip
        layers = hidden_units, optimizer, activation_fn, dropout, batch_norm
        parts = [_deep_part(feature_columns, *layers, self._deep_rate)]
        head = ClassHead(n_classes, label_vocabulary)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from)


class DNNRegressor(_Canned):
    """Predicts numbers by dense layers of the sizes `hidden_units`."""

    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Iterable[Any], model_dir: PathLike | None = None,
        label_dimension: int = 1, weight_column: str | Any | None = None, optimizer: OptimizerLike = "Adagrad",
        activation_fn: TensorFunction = tf.nn.relu, dropout: float | None = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, batch_norm: bool = False,
    ) -> None:  # fmt: skip
        layers = hidden_units, optimizer, activation_fn, dropout, batch_norm
        parts = [_deep_part(feature_columns, *layers, self._deep_rate)]
        head = RegressionHead(label_dimension)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from)


class BaselineClassifier(_Canned):
    """Classifies without looking at the features, as a baseline for other models."""

    def __init__(
        self, model_dir: PathLike | None = None, n_classes: int = 2, weight_column: str | Any | None = None,
        label_vocabulary: Sequence[str] | None = None, optimizer: OptimizerLike = "Ftrl",
        config: RunConfig | None = None, loss_reduction: str | None = None,
    ) -> None:  # fmt: skip
        parts = [_baseline_part(optimizer)]
        head = ClassHead(n_classes, label_vocabulary)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config)


class BaselineRegressor(_Canned):
    """Predicts numbers without looking at the features, as a baseline for other models."""

    def __init__(
        self, model_dir: PathLike | None = None, label_dimension: int = 1, weight_column: str | Any | None = None,
        optimizer: OptimizerLike = "Ftrl", config: RunConfig | None = None, loss_reduction: str | None = None,
    ) -> None:  # fmt: skip
        parts = [_baseline_part(optimizer)]
        head = RegressionHead(label_dimension)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config)


class DNNLinearCombinedClassifier(_Canned):
    """Classifies by the sum of a linear model and a deep one."""

    def __init__(
        self, model_dir: PathLike | None = None, linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: OptimizerLike = "Ftrl", dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: OptimizerLike = "Adagrad", dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: TensorFunction = tf.nn.relu, dnn_dropout: float | None = None, n_classes: int = 2,
        weight_column: str | Any | None = None, label_vocabulary: Sequence[str] | None = None,
        config: RunConfig | None = None, warm_start_from: WarmStart | None = None, loss_reduction: str | None = None,
        batch_norm: bool = False, linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        layers = dnn_hidden_units, dnn_optimizer, dnn_activation_fn, dnn_dropout, batch_norm
        parts = _both_parts(
            dnn_feature_columns, layers, linear_feature_columns, linear_optimizer, linear_sparse_combiner
        )
        head = ClassHead(n_classes, label_vocabulary)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from)


class DNNLinearCombinedRegressor(_Canned):
    """Predicts numbers by the sum of a linear model and a deep one."""

    def __init__(
        self, model_dir: PathLike | None = None, linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: OptimizerLike = "Ftrl", dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: OptimizerLike = "Adagrad", dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: TensorFunction = tf.nn.relu, dnn_dropout: float | None = None, label_dimension: int = 1,
        weight_column: str | Any | None = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        layers = dnn_hidden_units, dnn_optimizer, dnn_activation_fn, dnn_dropout, batch_norm
        parts = _both_parts(
            dnn_feature_columns, layers, linear_feature_columns, linear_optimizer, linear_sparse_combiner
        )
        head = RegressionHead(label_dimension)
        super().__init__(parts, head, weight_column, loss_reduction, model_dir, config, warm_start_from)
