"""What `tf.io` has only in 1.x, or with other arguments."""

from pangrad.dialects.tensorflow.compat.v1._strings import decode_csv, decode_raw, parse_example, parse_single_example
from pangrad.dialects.tensorflow.compat.v1.python_io import TFRecordCompressionType, tf_record_iterator

__all__ = [
    "TFRecordCompressionType", "decode_csv", "decode_raw", "parse_example", "parse_single_example",
    "tf_record_iterator",
]  # fmt: skip
