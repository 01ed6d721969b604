"""`keras.metrics`."""

from pangrad.dialects.tensorflow.keras._configs import lookups
from pangrad.dialects.tensorflow.keras.losses import (
    KLD,
    MAE,
    MAPE,
    MSE,
    MSLE,
    binary_crossentropy,
    categorical_crossentropy,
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
)  # fmt: skip
from pangrad.dialects.tensorflow.keras.metrics._confusion import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.metrics._means import *  # noqa: F403

get, serialize, deserialize = lookups(__name__, "metric function")
