"""Sparse tensors, by coordinates or with compressed rows."""

from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.paddle.sparse._functions import (
    abs,
    add,
    addmm,
    asin,
    asinh,
    atan,
    atanh,
    cast,
    coalesce,
    deg2rad,
    divide,
    expm1,
    is_same_shape,
    isnan,
    log1p,
    mask_as,
    masked_matmul,
    matmul,
    multiply,
    mv,
    neg,
    pow,
    rad2deg,
    reshape,
    sin,
    sinh,
    slice,
    sparse_coo_tensor,
    sparse_csr_tensor,
    sqrt,
    square,
    subtract,
    sum,
    tan,
    tanh,
    transpose,
)

if ON_FIRST_USE:
    from pangrad.dialects.paddle.sparse import nn
