"""`torch.linalg`."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.shapes import as_shape
from pangrad.dialects.torch._registry import named, returns, with_common_keywords
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import decompositions, linalg, statistics
from pangrad.ops.decompositions import LinAlgError

__all__ = [
    "LinAlgError", "cholesky", "cholesky_ex", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "lstsq", "matmul", "matrix_exp", "matrix_norm", "matrix_power", "matrix_rank", "multi_dot", "norm", "pinv",
    "qr", "slogdet", "solve", "solve_triangular", "svd", "svdvals", "vecdot", "vector_norm",
]  # fmt: skip

det, inv, matmul = decompositions.det, decompositions.inv, ops.matmul
eigvals, svdvals, matrix_exp, matrix_power = linalg.eigvals, linalg.svdvals, linalg.matrix_exp, linalg.matrix_power


def cholesky(A: Tensor, *, upper: bool = False) -> Any:
    factor = linalg.cholesky(A, upper=upper)
    if ops.any(ops.isnan(factor)):
        raise LinAlgError("Cholesky failed: the matrix holds NaN, so it is not positive definite.")
    return factor


def _identity_for(A: Tensor) -> Any:
    return ops.eye(A.size(-1), dtype=A.dtype, device=A._spec.device)


def cholesky_ex(A: Tensor, *, upper: bool = False) -> Any:
    """Instead of raising, gives in `info` the order of the first leading block that isn't positive definite."""
    info = A.new_zeros(A.shape[:-2]).int()
    try:
        factor = cholesky(A, upper=upper)
    except LinAlgError:
        for order in range(A.size(-1), 0, -1):
            block = (A.mH if upper else A).detach()[..., :order, :order].tril()
            info[(eigvalsh(block.nan_to_num())[..., 0] <= 0) | block.isnan().any((-2, -1))] = order
        factor = cholesky(ops.where(info[..., None, None] > 0, _identity_for(A), A), upper=upper)
    return returns("linalg_cholesky_ex", "L info")((factor, info))


def slogdet(A: Tensor) -> Any:
    return returns("linalg_slogdet", "sign logabsdet")(linalg.slogdet(A))


def eig(A: Tensor) -> Any:
    return returns("linalg_eig", "eigenvalues eigenvectors")(linalg.eig(A))


def eigh(A: Tensor, UPLO: str = "L") -> Any:
    return returns("linalg_eigh", "eigenvalues eigenvectors")(linalg.eigh(A.mH if UPLO.upper() == "U" else A))


def eigvalsh(A: Tensor, UPLO: str = "L") -> Any:
    return eigh(A, UPLO)[0]


def qr(A: Tensor, mode: str = "reduced") -> Any:
    q, r = linalg.qr(A, mode="reduced" if mode == "r" else mode)
    return returns("linalg_qr", "Q R")((A.new_empty(0) if mode == "r" else q, r))


def svd(A: Tensor, full_matrices: bool = True) -> Any:
    return returns("linalg_svd", "U S Vh")(linalg.svd(A, full_matrices=full_matrices))


def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Any:
    if not left:
        return linalg.solve(A.mT, B.mT).mT
    return linalg.solve(A, B.unsqueeze(-1)).squeeze(-1) if B.shape == A.shape[:-1] else linalg.solve(A, B)


def solve_triangular(A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Any:
    triangle = A.triu(unitriangular) if upper else A.tril(-unitriangular)
    if unitriangular:
        triangle = triangle + _identity_for(A)
    return linalg.solve(triangle, B) if left else linalg.solve(triangle.mT, B.mT).mT


def pinv(A: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None) -> Any:
    return linalg.pinv(A, rtol=rtol if rcond is None else rcond, atol=atol, hermitian=hermitian)


def matrix_rank(A: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None) -> Any:
    return linalg.matrix_rank(A, rtol=rtol, atol=atol if tol is None else tol, hermitian=hermitian)


def lstsq(A: Tensor, B: Tensor, rcond: Any = None, *, driver: str | None = None) -> Any:
    columns = B.unsqueeze(-1) if B.ndim < A.ndim else B
    solution, nothing = pinv(A, rcond) @ columns, A.new_empty(0)
    with_residuals = driver in ("gels", "gelsd", "gelss") and A.size(-2) > A.size(-1)
    with_residuals = with_residuals and (driver == "gels" or bool((matrix_rank(A, rtol=rcond) == A.size(-1)).all()))
    return returns("linalg_lstsq", "solution residuals rank singular_values")(
        (
            solution if columns is B else solution.squeeze(-1),
            (A @ solution - columns).abs().square().sum(-2) if with_residuals else nothing,
            nothing.long() if driver == "gels" else matrix_rank(A, rtol=rcond),
            svdvals(A) if driver in ("gelsd", "gelss") else nothing,
        )
    )


@with_common_keywords
def vector_norm(x: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    result = statistics.vector_norm(x.to(dtype=dtype), axis=dim, keepdims=keepdim, ord=ord)
    return named(result, "LinalgVectorNormBackward0")


@with_common_keywords
def matrix_norm(A: Tensor, ord: Any = "fro", dim: Any = (-2, -1), keepdim: bool = False, *, dtype: Any = None) -> Any:
    return linalg.matrix_norm(A.to(dtype=dtype), ord=ord, axes=dim, keepdims=keepdim)


@with_common_keywords
def norm(input: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    count = input.ndim if dim is None else len(as_shape(dim))
    if ord is None or (count == 1 and not isinstance(ord, str)):
        return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype)
    if count != 2:
        raise RuntimeError(f"A norm of order {ord!r} can't be taken over {count} axes.")
    return matrix_norm(input, ord, dim or (-2, -1), keepdim, dtype=dtype)


def cond(A: Tensor, p: Any = None) -> Any:
    if p in (None, 2, -2):
        values = svdvals(A)
        return (values[..., 0] / values[..., -1]) ** np.sign(p or 2)
    return matrix_norm(A, p) * matrix_norm(inv(A), p)


def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Any:
    return linalg.cross(input, other, axis=dim)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Any:
    return ops.vecdot(*ops.broadcast_arrays(x, y), axis=dim)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Any:
    return A.diagonal(offset, dim1, dim2)


def multi_dot(tensors: Sequence[Tensor]) -> Any:
    return functools.reduce(operator.matmul, tensors)
