"""`tf.linalg`: products, norms and decompositions."""

from pangrad.dialects.tensorflow._ops.arrays import eye
from pangrad.dialects.tensorflow._ops.clipping import global_norm
from pangrad.dialects.tensorflow._ops.diagonals import (
    banded_triangular_solve,
    diag,
    diag_part,
    set_diag,
    tensor_diag,
    tensor_diag_part,
)
from pangrad.dialects.tensorflow._ops.linalg import (
    adjoint,
    band_part,
    cholesky,
    cholesky_solve,
    cross,
    det,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    einsum,
    expm,
    inv,
    logdet,
    lstsq,
    lu,
    matmul,
    matrix_rank,
    matrix_transpose,
    matvec,
    norm,
    normalize,
    pinv,
    qr,
    slogdet,
    solve,
    sqrtm,
    svd,
    tensordot,
    trace,
    triangular_solve,
)
from pangrad.dialects.tensorflow._ops.linear_operators import (
    LinearOperatorDiag,
    LinearOperatorFullMatrix,
    LinearOperatorLowerTriangular,
)
from pangrad.dialects.tensorflow._ops.normalization import l2_normalize

__all__ = [
    "LinearOperatorDiag", "LinearOperatorFullMatrix", "LinearOperatorLowerTriangular", "adjoint", "band_part",
    "banded_triangular_solve", "cholesky", "cholesky_solve", "cross", "det", "diag", "diag_part", "eig", "eigh",
    "eigvals", "eigvalsh", "einsum", "expm", "eye", "global_norm", "inv", "l2_normalize", "logdet", "lstsq", "lu",
    "matmul", "matrix_rank", "matrix_transpose", "matvec", "norm", "normalize", "pinv", "qr", "set_diag", "slogdet",
    "solve", "sqrtm", "svd", "tensor_diag", "tensor_diag_part", "tensordot", "trace", "triangular_solve",
]  # fmt: skip
