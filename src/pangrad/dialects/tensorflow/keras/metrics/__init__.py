"""`keras.metrics`."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._configs import Catalog, serialized
from pangrad.dialects.tensorflow.keras._kinds import CustomObjects, Identifier, Measure, Options
from pangrad.dialects.tensorflow.keras.losses import (
    KLD,
    MAE,
    MAPE,
    MSE,
    MSLE,
    binary_crossentropy,
    binary_focal_crossentropy,
    categorical_crossentropy,
    categorical_focal_crossentropy,
    categorical_hinge,
    hinge,
    kl_divergence,
    kld,
    kullback_leibler_divergence,
    log_cosh,
    logcosh,
    mae,
    mape,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_squared_error,
    mean_squared_logarithmic_error,
    mse,
    msle,
    poisson,
    sparse_categorical_crossentropy,
    squared_hinge,
)
from pangrad.dialects.tensorflow.keras.metrics._base import Mean, Metric, Sum
from pangrad.dialects.tensorflow.keras.metrics._columns import F1Score, FBetaScore, MeanTensor, PyMetric, R2Score
from pangrad.dialects.tensorflow.keras.metrics._confusion import (
    AUC,
    BinaryIoU,
    FalseNegatives,
    FalsePositives,
    IoU,
    MeanIoU,
    OneHotIoU,
    OneHotMeanIoU,
    Precision,
    PrecisionAtRecall,
    Recall,
    RecallAtPrecision,
    SensitivityAtSpecificity,
    SpecificityAtSensitivity,
    TrueNegatives,
    TruePositives,
)
from pangrad.dialects.tensorflow.keras.metrics._means import CATALOG as _catalog
from pangrad.dialects.tensorflow.keras.metrics._means import (
    Accuracy,
    BinaryAccuracy,
    BinaryCrossentropy,
    CategoricalAccuracy,
    CategoricalCrossentropy,
    CategoricalHinge,
    CosineSimilarity,
    Hinge,
    KLDivergence,
    LogCoshError,
    MeanAbsoluteError,
    MeanAbsolutePercentageError,
    MeanMetricWrapper,
    MeanRelativeError,
    MeanSquaredError,
    MeanSquaredLogarithmicError,
    Poisson,
    RootMeanSquaredError,
    SparseCategoricalAccuracy,
    SparseCategoricalCrossentropy,
    SparseTopKCategoricalAccuracy,
    SquaredHinge,
    TopKCategoricalAccuracy,
    accuracy,
    binary_accuracy,
    categorical_accuracy,
    cosine_similarity,
    sparse_categorical_accuracy,
    sparse_top_k_categorical_accuracy,
    top_k_categorical_accuracy,
)

__all__ = [
    "KLD", "MAE", "MAPE", "MSE", "MSLE", "binary_crossentropy", "categorical_crossentropy", "categorical_hinge",
    "hinge", "kl_divergence", "kld", "kullback_leibler_divergence", "log_cosh", "logcosh", "mae", "mape",
    "mean_absolute_error", "mean_absolute_percentage_error", "mean_squared_error", "mean_squared_logarithmic_error",
    "mse", "msle", "poisson", "sparse_categorical_crossentropy", "squared_hinge", "Mean", "Metric", "Sum",
    "TruePositives", "TrueNegatives", "FalsePositives", "FalseNegatives", "Precision", "Recall", "AUC", "MeanIoU",
    "MeanMetricWrapper", "accuracy", "binary_accuracy", "sparse_categorical_accuracy", "categorical_accuracy",
    "sparse_top_k_categorical_accuracy", "top_k_categorical_accuracy", "cosine_similarity", "Accuracy",
    "BinaryAccuracy", "CategoricalAccuracy", "SparseCategoricalAccuracy", "TopKCategoricalAccuracy",
    "SparseTopKCategoricalAccuracy", "CosineSimilarity", "BinaryCrossentropy", "CategoricalCrossentropy",
    "SparseCategoricalCrossentropy", "MeanSquaredError", "MeanAbsoluteError", "MeanAbsolutePercentageError",
    "MeanSquaredLogarithmicError", "Hinge", "SquaredHinge", "CategoricalHinge", "KLDivergence", "Poisson",
    "LogCoshError", "RootMeanSquaredError", "get", "serialize", "deserialize", "SensitivityAtSpecificity",
    "SpecificityAtSensitivity", "PrecisionAtRecall", "RecallAtPrecision", "IoU", "BinaryIoU", "OneHotIoU",
    "OneHotMeanIoU", "F1Score", "FBetaScore", "MeanTensor", "R2Score", "MeanRelativeError", "binary_focal_crossentropy",
    "categorical_focal_crossentropy",
]  # fmt: skip

paths(__name__, {"experimental": {"PyMetric": PyMetric}})


@public
def get(identifier: Identifier) -> Measure | None:
    """The metric function that a name or a config stands for. One that is ready, or None, is returned as it is."""
    return _catalog.get(identifier)


@public
def serialize(metric: object, use_legacy_format: bool = False) -> str | Options | None:
    """The config or name from which `deserialize` makes this metric function again."""
    return serialized(metric, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(
    config: Identifier, custom_objects: CustomObjects = None, use_legacy_format: bool = False
) -> Measure | None:
    """The metric function that a config of either format, or a name, stands for."""
    return _catalog.deserialize(config, custom_objects)
