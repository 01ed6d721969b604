"""`pangrad.linalg`: the array API standard's linear algebra, with gradients."""

from pangrad.ops import diagonal, matmul, matrix_transpose, tensordot, vecdot
from pangrad.ops.decompositions import LinAlgError, det, inv
from pangrad.ops.einsum import einsum
from pangrad.ops.linalg import (
    cholesky,
    cross,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    matrix_exp,
    matrix_norm,
    matrix_power,
    matrix_rank,
    outer,
    pinv,
    qr,
    slogdet,
    solve,
    svd,
    svdvals,
    trace,
)
from pangrad.ops.statistics import vector_norm

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh", "einsum", "inv",
    "matmul", "matrix_exp", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "outer", "pinv", "qr",
    "slogdet", "solve", "svd", "svdvals", "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip
