"""The functions of `tf.math` that take other keywords in 1.x."""

from pangrad.dialects.declare import lazy

_NAMES = """argmax argmin confusion_matrix count_nonzero reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean
reduce_min reduce_prod reduce_sum"""
lazy(__name__, {"._ops": _NAMES.split()})
