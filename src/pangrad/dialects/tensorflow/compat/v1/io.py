"""What `tf.io` has only in 1.x."""

from pangrad.dialects.tensorflow.compat.v1.python_io import TFRecordCompressionType, tf_record_iterator

__all__ = ["TFRecordCompressionType", "tf_record_iterator"]
