"""`tf.ragged`: rows of different lengths. Its modules give ordinary ops their versions for such tensors."""

from pangrad.dialects.tensorflow.ragged import _reductions, _shapes
from pangrad.dialects.tensorflow.ragged._arranging import (
    constant,
    cross,
    cross_hashed,
    range,
    stack,
    stack_dynamic_partitions,
)
from pangrad.dialects.tensorflow.ragged._elementwise import map_flat_values
from pangrad.dialects.tensorflow.ragged._indexing import boolean_mask
from pangrad.dialects.tensorflow.ragged._rows import row_splits_to_segment_ids, segment_ids_to_row_splits
from pangrad.dialects.tensorflow.ragged._tensor import RaggedTensor, RaggedTensorSpec

__all__ = [
    "boolean_mask", "constant", "cross", "cross_hashed", "map_flat_values", "range", "row_splits_to_segment_ids",
    "segment_ids_to_row_splits", "stack", "stack_dynamic_partitions",
]  # fmt: skip
