"""`tf.strings` of 1.x."""

from pangrad.dialects.tensorflow.compat.v1._strings import reduce_join, split, substr
from pangrad.dialects.tensorflow.compat.v1._strings import string_to_number as to_number

__all__ = ["reduce_join", "split", "substr", "to_number"]
