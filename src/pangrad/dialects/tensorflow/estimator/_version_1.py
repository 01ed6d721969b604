"""`tf.estimator` of 1.x, which has `inputs`, and whose ready-made estimators sum their losses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints, paths
from pangrad.dialects.tensorflow._framework.annotations import PathLike, TensorFunction
from pangrad.dialects.tensorflow.estimator import _canned
from pangrad.dialects.tensorflow.estimator._canned import OptimizerLike
from pangrad.dialects.tensorflow.estimator._config import RunConfig
from pangrad.dialects.tensorflow.estimator._specs import WarmStart

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.feature_column._dense import Column, NumericColumn

__all__ = [
    "BaselineClassifier", "BaselineEstimator", "BaselineRegressor", "DNNClassifier", "DNNEstimator",
    "DNNLinearCombinedClassifier", "DNNLinearCombinedEstimator", "DNNLinearCombinedRegressor", "DNNRegressor",
    "LinearClassifier", "LinearEstimator", "LinearRegressor",
]  # fmt: skip

paths(__name__, {"inputs": "._inputs", "tpu": "._tpu"})
paths("pangrad.dialects.tensorflow.estimator", {"_version_1": "."})  # for all other names


class LinearClassifier(_canned.LinearClassifier):
    """Classifies by a weighted sum of feature columns. It sums its losses."""

    _release = 1

    @hints("partitioner")
    def __init__(
        self, feature_columns: Iterable[Column], model_dir: PathLike | None = None, n_classes: int = 2,
        weight_column: str | NumericColumn | None = None, label_vocabulary: Sequence[str] | None = None,
        optimizer: OptimizerLike = "Ftrl", config: RunConfig | None = None, partitioner: object = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        super().__init__(
            feature_columns, model_dir, n_classes, weight_column, label_vocabulary, optimizer, config, warm_start_from,
            loss_reduction, sparse_combiner,
        )  # fmt: skip


class LinearRegressor(_canned.LinearRegressor):
    """Predicts numbers by a weighted sum of feature columns. It sums its losses."""

    _release = 1

    @hints("partitioner")
    def __init__(
        self, feature_columns: Iterable[Column], model_dir: PathLike | None = None, label_dimension: int = 1,
        weight_column: str | NumericColumn | None = None, optimizer: OptimizerLike = "Ftrl",
        config: RunConfig | None = None, partitioner: object = None, warm_start_from: WarmStart | None = None,
        loss_reduction: str | None = None, sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        super().__init__(
            feature_columns, model_dir, label_dimension, weight_column, optimizer, config, warm_start_from,
            loss_reduction, sparse_combiner,
        )  # fmt: skip


class DNNClassifier(_canned.DNNClassifier):
    """Classifies by dense layers of the sizes `hidden_units`. It sums its losses."""

    _release = 1

    @hints("input_layer_partitioner")
    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Iterable[Column], model_dir: PathLike | None = None,
        n_classes: int = 2, weight_column: str | NumericColumn | None = None,
        label_vocabulary: Sequence[str] | None = None, optimizer: OptimizerLike = "Adagrad",
        activation_fn: TensorFunction = tf.nn.relu, dropout: float | None = None,
        input_layer_partitioner: object = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, batch_norm: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            hidden_units, feature_columns, model_dir, n_classes, weight_column, label_vocabulary, optimizer,
            activation_fn, dropout, config, warm_start_from, loss_reduction, batch_norm,
        )  # fmt: skip


class DNNRegressor(_canned.DNNRegressor):
    """Predicts numbers by dense layers of the sizes `hidden_units`. It sums its losses."""

    _release = 1

    @hints("input_layer_partitioner")
    def __init__(
        self, hidden_units: Sequence[int], feature_columns: Iterable[Column], model_dir: PathLike | None = None,
        label_dimension: int = 1, weight_column: str | NumericColumn | None = None,
        optimizer: OptimizerLike = "Adagrad", activation_fn: TensorFunction = tf.nn.relu, dropout: float | None = None,
        input_layer_partitioner: object = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, batch_norm: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            hidden_units, feature_columns, model_dir, label_dimension, weight_column, optimizer, activation_fn, dropout,
            config, warm_start_from, loss_reduction, batch_norm,
        )  # fmt: skip


class BaselineClassifier(_canned.BaselineClassifier):
    """Classifies without looking at the features, as a baseline for other models. It sums its losses."""

    _release = 1


class BaselineRegressor(_canned.BaselineRegressor):
    """Predicts numbers without looking at the features, as a baseline for other models. It sums its losses."""

    _release = 1


class DNNLinearCombinedClassifier(_canned.DNNLinearCombinedClassifier):
    """Classifies by the sum of a linear model and a deep one. It sums its losses."""

    _release = 1

    @hints("input_layer_partitioner")
    def __init__(
        self, model_dir: PathLike | None = None, linear_feature_columns: Iterable[Column] | None = None,
        linear_optimizer: OptimizerLike = "Ftrl", dnn_feature_columns: Iterable[Column] | None = None,
        dnn_optimizer: OptimizerLike = "Adagrad", dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: TensorFunction = tf.nn.relu, dnn_dropout: float | None = None, n_classes: int = 2,
        weight_column: str | NumericColumn | None = None, label_vocabulary: Sequence[str] | None = None,
        input_layer_partitioner: object = None, config: RunConfig | None = None,
        warm_start_from: WarmStart | None = None, loss_reduction: str | None = None, batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        super().__init__(
            model_dir, linear_feature_columns, linear_optimizer, dnn_feature_columns, dnn_optimizer, dnn_hidden_units,
            dnn_activation_fn, dnn_dropout, n_classes, weight_column, label_vocabulary, config, warm_start_from,
            loss_reduction, batch_norm, linear_sparse_combiner,
        )  # fmt: skip


class DNNLinearCombinedRegressor(_canned.DNNLinearCombinedRegressor):
    """Predicts numbers by the sum of a linear model and a deep one. It sums its losses."""

    _release = 1

    @hints("input_layer_partitioner")
    def __init__(
        self, model_dir: PathLike | None = None, linear_feature_columns: Iterable[Column] | None = None,
        linear_optimizer: OptimizerLike = "Ftrl", dnn_feature_columns: Iterable[Column] | None = None,
        dnn_optimizer: OptimizerLike = "Adagrad", dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: TensorFunction = tf.nn.relu, dnn_dropout: float | None = None, label_dimension: int = 1,
        weight_column: str | NumericColumn | None = None, input_layer_partitioner: object = None,
        config: RunConfig | None = None, warm_start_from: WarmStart | None = None, loss_reduction: str | None = None,
        batch_norm: bool = False, linear_sparse_combiner: str = "sum",
    ) -> None:  # fmt: skip
        super().__init__(
            model_dir, linear_feature_columns, linear_optimizer, dnn_feature_columns, dnn_optimizer, dnn_hidden_units,
            dnn_activation_fn, dnn_dropout, label_dimension, weight_column, config, warm_start_from, loss_reduction,
            batch_norm, linear_sparse_combiner,
        )  # fmt: skip


class BaselineEstimator(_canned.BaselineEstimator):
    """Only a bias, under any head. Optimizers' names stand for those of 1.x."""

    _release = 1


class LinearEstimator(_canned.LinearEstimator):
    """A weighted sum of feature columns, under any head. Optimizers' names stand for those of 1.x."""

    _release = 1


class DNNEstimator(_canned.DNNEstimator):
    """Dense layers, under any head. Optimizers' names stand for those of 1.x."""

    _release = 1


class DNNLinearCombinedEstimator(_canned.DNNLinearCombinedEstimator):
    """The sum of a linear model and a deep one, under any head. Optimizers' names stand for those of 1.x."""

    _release = 1
