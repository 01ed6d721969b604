"""The functions of `tf.math` that take other arguments in 1.x."""

from pangrad.dialects.tensorflow.compat.v1._reductions import (
    argmax,
    argmin,
    confusion_matrix,
    count_nonzero,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)

__all__ = [
    "argmax", "argmin", "confusion_matrix", "count_nonzero", "reduce_all", "reduce_any", "reduce_logsumexp",
    "reduce_max", "reduce_mean", "reduce_min", "reduce_prod", "reduce_sum",
]  # fmt: skip
