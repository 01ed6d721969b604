"""`tf.experimental`."""

from pangrad.dialects.kit import ON_FIRST_USE

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow._runtime.optional import Optional
    from pangrad.dialects.tensorflow.experimental import dlpack
    from pangrad.dialects.tensorflow.ragged._shapes import DynamicRaggedShape, RowPartition
    from pangrad.dialects.tensorflow.ragged._structured import StructuredTensor
