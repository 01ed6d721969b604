"""The ready-made estimators: a linear part, a deep part or both, under a head."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike, TensorFunction
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator._config import RunConfig
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.dialects.tensorflow.estimator._heads import (
    BinaryClassHead,
    Head,
    MultiClassHead,
    RegressionHead,
    SingleHead,
)
from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys, WarmStart
from pangrad.dialects.tensorflow.keras.optimizers import legacy

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1.train._optimizer import Optimizer
    from pangrad.dialects.tensorflow.feature_column._dense import Column, NumericColumn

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
    logits: Callable[[Nested, int, bool], Tensor]
    optimizer: OptimizerLike
    rate: float | None


def _linear_part(columns: Iterable[Column], optimizer: OptimizerLike, combiner: str, highest_rate: float) -> _Part:
    columns = list(columns)

    def logits(features: Nested, units: int, _training: bool) -> Tensor:
        return v1.feature_column.linear_model(features, columns, units, combiner)

    return _Part("linear", logits, optimizer, min(highest_rate, 1 / math.sqrt(len(columns) or 1)))


def _deep_part(
    columns: Iterable[Column], hidden_units: Sequence[int], optimizer: OptimizerLike, activation: TensorFunction | None,
    dropout: float | None, batch_norm: bool, rate: float | None,
) -> _Part:  # fmt: skip
    columns = list(columns)

    def logits(features: Nested, units: int, training: bool) -> Tensor:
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
    deep_columns: Iterable[Column] | None, layers: tuple[Any, Any, Any, Any, bool],
    linear_columns: Iterable[Column] | None, linear_optimizer: OptimizerLike, combiner: str,
) -> list[_Part]:  # fmt: skip
    if deep_columns and not layers[0]:
        raise ValueError("dnn_hidden_units must be defined when dnn_feature_columns is specified.")
    deep = [_deep_part(deep_columns, *layers, 0.001)] if deep_columns else []
    return deep + ([_linear_part(linear_columns, linear_optimizer, combiner, 0.005)] if linear_columns else [])


def _baseline_part(optimizer: OptimizerLike) -> _Part:
    def logits(features: Nested, units: int, _training: bool) -> Tensor:
        bias = v1.get_variable("bias", [units], initializer=tf.zeros_initializer())
        first = tf.nest.flatten(features)[0]
        size = first.dense_shape[0] if isinstance(first, tf.SparseTensor) else tf.shape(first)[0]
        return bias * tf.ones([size, units])

    return _Part("baseline", logits, optimizer, 0.3)


class _Canned(Estimator):
    """The releases differ in how losses are reduced, and in the optimizers that names stand for."""

    _release = 2

    def __init__(
        self, parts: Sequence[_Part], head: Head, model_dir: PathLike | None, config: RunConfig | None,
        warm_start_from: WarmStart | None = None,
    ) -> None:  # fmt: skip
        if not parts:
            raise ValueError("Either linear_feature_columns or dnn_feature_columns must be defined.")
        self._parts, self._head = parts, head
        super().__init__(self._spec, model_dir, config, warm_start_from=warm_start_from)

    def _reduction(self, given: str | None) -> str:
        return given or ("sum" if self._release == 1 else "sum_over_batch_size")

    def _classifying(
        self, count: int, weights: str | NumericColumn | None, vocabulary: Sequence[str] | None, reduction: str | None
    ) -> Head:
        kind: Any = BinaryClassHead if count == 2 else functools.partial(MultiClassHead, count)
        head = kind(weights, label_vocabulary=vocabulary, loss_reduction=self._reduction(reduction))
        head.interpolates = self._release == 2
        return head

    def _spec(self, features: Nested, labels: Nested, mode: str) -> EstimatorSpec:
        if not isinstance(features, dict):
            raise ValueError(f"features should be a dictionary of `Tensor`s. Given type: {type(features)}")
        head, shares = self._head, []
        for part in self._parts:
            with v1.variable_scope(part.scope):
                shares.append(part.logits(features, head.logits_dimension, mode == ModeKeys.TRAIN))
        logits = tf.add_n(shares)
        spec = head.create_estimator_spec(features, mode, logits, labels, train_op_fn=self._train_op)
        if mode != ModeKeys.PREDICT and isinstance(head, SingleHead):
            self._name_for_hooks(spec.loss, *head.weighed(labels, logits, features)[1:])
        return spec

    def _name_for_hooks(self, loss: Tensor, losses: Tensor, weights: Tensor | None) -> None:
        """Programs log these two tensors by the names that TensorFlow 1 gives them."""
        scope = f"{self._parts[0].scope}/head" if len(self._parts) == 1 else "head"
        weights = tf.ones_like(losses) * (1.0 if weights is None else weights)
        tf.identity(loss, f"{scope}/weighted_loss/Sum")
        tf.identity(tf.reduce_sum(losses * weights) / tf.reduce_sum(weights), f"{scope}/truediv")

    def _train_op(self, loss: Tensor) -> Operation:
        variables = [v1.trainable_variables(f"{part.scope}/") for part in self._parts]
        grads = tf.nest.pack_sequence_as(variables, tf.gradients(loss, tf.nest.flatten(variables)))
        updates = [
            self._optimizer(part).apply_gradients(list(zip(own_grads, own, strict=True)))
            for part, own_grads, own in zip(self._parts, grads, variables, strict=True)
        ]
        with tf.control_dependencies([*updates, *v1.get_collection(v1.GraphKeys.UPDATE_OPS)]):
            return v1.train.get_global_step().assign_add(1).op

    def _optimizer(self, part: _Part) -> Optimizer:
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
        self, feature_columns: Iterable[Column], model_dir: PathLike | None = None, n_classes: int = 2,
        weight_column: str | NumericColumn | None = None, label_vocabulary: Sequence[str] | None = None,
        optimizer: OptimizerLike = "Ftrl", config: RunConfig | None = None, warm_start_from: WarmStart | None = None,
        loss_reduction: str | None = None, sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        parts = [_linear_part(feature_columns, optimizer, sparse_combiner, 0.2)]
        head = self._classifying(n_classes, weight_column, label_vocabulary, loss_reduction)
        super().__init__(parts, head, model_dir, config, warm_start_from)


class LinearRegressor(_Canned):
    """Predicts numbers by a weighted sum of feature columns."""

    def __init__(
        self, feature_columns: Iterable[Column], model_dir: PathLike | None = None, label_dimension: int = 1,
        weight_column: str | NumericColumn | None = None, optimizer: OptimizerLike = "Ftrl",
        config: RunConfig | None = None, warm_start_from: WarmStart | None = None, loss_reduction: str | None = None,
        sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        parts = [_linear_part(feature_columns, optimizer, sparse_combiner, 0.2)]
        head = RegressionHead(label_dimension, weight_column, self._reduction(loss_reduction))
        super().__init__(parts, head, model_dir, config, warm_start_from)


class DNNClassifier(_Canned):
    """Classifies by dense layers of the sizes `hidden_units`.

    model = tf.estimator.DNNClassifier([64, 32], columns, "run", n_classes=10)
    model.train(input_fn, steps=1000).evaluate(test_input_fn)
    """

    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Iterable[Column], model_dir: PathLike | None = None,
        n_classes: int = 2, weight_column: str | NumericColumn | None = None,
        label_vocabulary: Sequence[str] | None = None, optimizer: OptimizerLike = "Adagrad",
        activation_fn: TensorFunction = tf.nn.relu, dropout: float | None = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, batch_norm: bool = False,
    ) -> None:  # fmt: skip
        layers = hidden_units, optimizer, activation_fn, dropout, batch_norm
        parts = [_deep_part(feature_columns, *layers, self._deep_rate)]
        head = self._classifying(n_classes, weight_column, label_vocabulary, loss_reduction)
        super().__init__(parts, head, model_dir, config, warm_start_from)


class DNNRegressor(_Canned):
    """Predicts numbers by dense layers of the sizes `hidden_units`."""

    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Iterable[Column], model_dir: PathLike | None = None,
        label_dimension: int = 1, weight_column: str | NumericColumn | None = None,
        optimizer: OptimizerLike = "Adagrad", activation_fn: TensorFunction = tf.nn.relu, dropout: float | None = None,
        config: RunConfig | None = None, warm_start_from: WarmStart | None = None, loss_reduction: str | None = None,
        batch_norm: bool = False,
    ) -> None:  # fmt: skip
        layers = hidden_units, optimizer, activation_fn, dropout, batch_norm
        parts = [_deep_part(feature_columns, *layers, self._deep_rate)]
        head = RegressionHead(label_dimension, weight_column, self._reduction(loss_reduction))
        super().__init__(parts, head, model_dir, config, warm_start_from)


class BaselineClassifier(_Canned):
    """Classifies without looking at the features, as a baseline for other models."""

    def __init__(
        self, model_dir: PathLike | None = None, n_classes: int = 2, weight_column: str | NumericColumn | None = None,
        label_vocabulary: Sequence[str] | None = None, optimizer: OptimizerLike = "Ftrl",
        config: RunConfig | None = None, loss_reduction: str | None = None,
    ) -> None:  # fmt: skip
        parts = [_baseline_part(optimizer)]
        head = self._classifying(n_classes, weight_column, label_vocabulary, loss_reduction)
        super().__init__(parts, head, model_dir, config)


class BaselineRegressor(_Canned):
    """Predicts numbers without looking at the features, as a baseline for other models."""

    def __init__(
        self, model_dir: PathLike | None = None, label_dimension: int = 1,
        weight_column: str | NumericColumn | None = None, optimizer: OptimizerLike = "Ftrl",
        config: RunConfig | None = None, loss_reduction: str | None = None,
    ) -> None:  # fmt: skip
        parts = [_baseline_part(optimizer)]
        head = RegressionHead(label_dimension, weight_column, self._reduction(loss_reduction))
        super().__init__(parts, head, model_dir, config)


class DNNLinearCombinedClassifier(_Canned):
    """Classifies by the sum of a linear model and a deep one."""

    def __init__(
        self, model_dir: PathLike | None = None, linear_feature_columns: Iterable[Column] | None = None,
        linear_optimizer: OptimizerLike = "Ftrl", dnn_feature_columns: Iterable[Column] | None = None,
        dnn_optimizer: OptimizerLike = "Adagrad", dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: TensorFunction = tf.nn.relu, dnn_dropout: float | None = None, n_classes: int = 2,
        weight_column: str | NumericColumn | None = None, label_vocabulary: Sequence[str] | None = None,
        config: RunConfig | None = None, warm_start_from: WarmStart | None = None, loss_reduction: str | None = None,
        batch_norm: bool = False, linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        layers = dnn_hidden_units, dnn_optimizer, dnn_activation_fn, dnn_dropout, batch_norm
        parts = _both_parts(
            dnn_feature_columns, layers, linear_feature_columns, linear_optimizer, linear_sparse_combiner
        )
        head = self._classifying(n_classes, weight_column, label_vocabulary, loss_reduction)
        super().__init__(parts, head, model_dir, config, warm_start_from)


class DNNLinearCombinedRegressor(_Canned):
    """Predicts numbers by the sum of a linear model and a deep one."""

    def __init__(
        self, model_dir: PathLike | None = None, linear_feature_columns: Iterable[Column] | None = None,
        linear_optimizer: OptimizerLike = "Ftrl", dnn_feature_columns: Iterable[Column] | None = None,
        dnn_optimizer: OptimizerLike = "Adagrad", dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: TensorFunction = tf.nn.relu, dnn_dropout: float | None = None, label_dimension: int = 1,
        weight_column: str | NumericColumn | None = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        layers = dnn_hidden_units, dnn_optimizer, dnn_activation_fn, dnn_dropout, batch_norm
        parts = _both_parts(
            dnn_feature_columns, layers, linear_feature_columns, linear_optimizer, linear_sparse_combiner
        )
        head = RegressionHead(label_dimension, weight_column, self._reduction(loss_reduction))
        super().__init__(parts, head, model_dir, config, warm_start_from)


class BaselineEstimator(_Canned):
    """Learns only a bias for each logit of any head."""

    def __init__(
        self, head: Head, model_dir: PathLike | None = None, optimizer: OptimizerLike = "Ftrl",
        config: RunConfig | None = None,
    ) -> None:  # fmt: skip
        super().__init__([_baseline_part(optimizer)], head, model_dir, config)


class LinearEstimator(_Canned):
    """A weighted sum of feature columns, under any head."""

    def __init__(
        self, head: Head, feature_columns: Iterable[Column], model_dir: PathLike | None = None,
        optimizer: OptimizerLike = "Ftrl", config: RunConfig | None = None, sparse_combiner: str = "sum",
        warm_start_from: WarmStart | None = None,
    ) -> None:  # fmt: skip
        parts = [_linear_part(feature_columns, optimizer, sparse_combiner, 0.2)]
        super().__init__(parts, head, model_dir, config, warm_start_from)


class DNNEstimator(_Canned):
    """Dense layers of the sizes `hidden_units`, under any head."""

    def __init__(
        self, head: Head, hidden_units: Sequence[int], feature_columns: Iterable[Column],
        model_dir: PathLike | None = None, optimizer: OptimizerLike = "Adagrad",
        activation_fn: TensorFunction = tf.nn.relu, dropout: float | None = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, batch_norm: bool = False,
    ) -> None:  # fmt: skip
        layers = hidden_units, optimizer, activation_fn, dropout, batch_norm
        super().__init__(
            [_deep_part(feature_columns, *layers, self._deep_rate)], head, model_dir, config, warm_start_from
        )


class DNNLinearCombinedEstimator(_Canned):
    """The sum of a linear model and a deep one, under any head."""

    def __init__(
        self, head: Head, model_dir: PathLike | None = None, linear_feature_columns: Iterable[Column] | None = None,
        linear_optimizer: OptimizerLike = "Ftrl", dnn_feature_columns: Iterable[Column] | None = None,
        dnn_optimizer: OptimizerLike = "Adagrad", dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: TensorFunction = tf.nn.relu, dnn_dropout: float | None = None,
        config: RunConfig | None = None, batch_norm: bool = False, linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        layers = dnn_hidden_units, dnn_optimizer, dnn_activation_fn, dnn_dropout, batch_norm
        parts = _both_parts(
            dnn_feature_columns, layers, linear_feature_columns, linear_optimizer, linear_sparse_combiner
        )
        super().__init__(parts, head, model_dir, config)
