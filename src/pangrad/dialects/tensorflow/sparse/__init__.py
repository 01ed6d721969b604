"""`tf.sparse`: tensors that list the places of their values."""

from pangrad.dialects.tensorflow.sparse._arithmetic import (
    add,
    bincount,
    maximum,
    minimum,
    reduce_max,
    reduce_sum,
    segment_mean,
    segment_sqrt_n,
    segment_sum,
    softmax,
    sparse_dense_matmul,
)
from pangrad.dialects.tensorflow.sparse._arranging import (
    concat,
    cross,
    cross_hashed,
    expand_dims,
    eye,
    fill_empty_rows,
    map_values,
    mask,
    reorder,
    reset_shape,
    reshape,
    retain,
    slice,
    split,
    to_indicator,
    transpose,
)
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensor, from_dense, to_dense
