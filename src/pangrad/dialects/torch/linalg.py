"""Linear algebra on the last two axes. Any others are a batch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.core.shapes import as_shape
from pangrad.dialects.torch import _products, _public, return_types
from pangrad.dialects.torch._arguments import Dims
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike
from pangrad.ops import decompositions, linalg, statistics
from pangrad.ops.composites import matrices
from pangrad.ops.decompositions import LinAlgError

__all__ = [
    "LinAlgError", "cholesky", "cholesky_ex", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "householder_product", "inv", "inv_ex", "lstsq", "lu", "lu_factor", "lu_factor_ex", "lu_solve", "matmul",
    "matrix_exp", "matrix_norm", "matrix_power", "matrix_rank", "multi_dot", "norm", "pinv", "qr", "slogdet", "solve",
    "solve_ex", "solve_triangular", "svd", "svdvals", "tensorinv", "tensorsolve", "vander", "vecdot", "vector_norm",
]  # fmt: skip

public = _public.public.reporting("torch.linalg")
Tolerance = float | Tensor | None

matmul = public.alias("matmul", _products.matmul, method=False)


@public
def det(A: Tensor) -> Tensor:
    """The determinant."""
    return decompositions.det(A)


@public
def slogdet(A: Tensor) -> return_types.linalg_slogdet:
    """The determinant's sign, and the logarithm of its magnitude."""
    return return_types.linalg_slogdet(linalg.slogdet(A))


@public
def inv(A: Tensor) -> Tensor:
    """The inverse. A singular matrix raises `LinAlgError`."""
    return decompositions.inv(A)


@public
def matrix_power(input: Tensor, n: int) -> Tensor:
    """A square matrix multiplied by itself, or its inverse if `n` is negative."""
    return linalg.matrix_power(input, n)


@public
def matrix_exp(input: Tensor) -> Tensor:
    """The exponential series of a square matrix."""
    return linalg.matrix_exp(input)


@public
def cholesky(input: Tensor, *, upper: bool = False) -> Tensor:
    """The lower triangular `L` for which `L @ L.mH` is a positive definite matrix, or its adjoint."""
    factor = linalg.cholesky(input, upper=upper)
    if not ops.lacks_values(factor) and ops.any(ops.isnan(factor)):
        raise LinAlgError("Cholesky failed: the matrix holds NaN, so it is not positive definite.")
    return factor


@public
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> return_types.linalg_cholesky_ex:
    """`cholesky`. Instead of raising, it gives the order of the first leading block that isn't positive definite."""
    try:
        return return_types.linalg_cholesky_ex((cholesky(input, upper=upper), input.new_zeros(input.shape[:-2]).int()))
    except LinAlgError:
        if check_errors:
            raise
    info = matrices.first_indefinite_block(input.mH if upper else input)
    usable = ops.where(info[..., None, None] > 0, matrices.identity_for(input), input)
    return return_types.linalg_cholesky_ex((cholesky(usable, upper=upper), info))


@public
def eig(input: Tensor) -> return_types.linalg_eig:
    """The complex eigenvalues and eigenvectors of a square matrix."""
    return return_types.linalg_eig(linalg.eig(input))


@public
def eigvals(input: Tensor) -> Tensor:
    """The complex eigenvalues of a square matrix."""
    return linalg.eigvals(input)


@public
def eigh(input: Tensor, UPLO: str = "L") -> return_types.linalg_eigh:
    """The eigenvalues, rising, and eigenvectors of a symmetric matrix, of which the triangle "L" or "U" is read."""
    return return_types.linalg_eigh(linalg.eigh(input.mH if UPLO.upper() == "U" else input))


@public
def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    """The eigenvalues of `eigh`."""
    return eigh(input, UPLO).eigenvalues


@public
def qr(A: Tensor, mode: str = "reduced") -> return_types.linalg_qr:
    """An orthogonal and an upper triangular factor. `mode` is "reduced", "complete", or "r" for the second alone."""
    q, r = linalg.qr(A, mode="reduced" if mode == "r" else mode)
    return return_types.linalg_qr((A.new_empty(0) if mode == "r" else q, r))


@public(hints=("driver",))
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> return_types.linalg_svd:
    """The singular value decomposition `U @ diag(S) @ Vh`."""
    return return_types.linalg_svd(linalg.svd(A, full_matrices=full_matrices))


@public(hints=("driver",))
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, falling."""
    return linalg.svdvals(A)


@public
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """The `X` for which `A @ X` is `B`, or else `X @ A`."""
    if not left:
        return linalg.solve(A.mT, B.mT).mT
    return linalg.solve(A, B.unsqueeze(-1)).squeeze(-1) if B.shape == A.shape[:-1] else linalg.solve(A, B)


@public
def solve_triangular(
    input: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """`solve` for a matrix of which one triangle is read. If `unitriangular`, its diagonal counts as ones."""
    if left:
        return matrices.solve_triangular(input, B, upper=upper, unit_diagonal=unitriangular)
    return matrices.solve_triangular(input.mT, B.mT, upper=not upper, unit_diagonal=unitriangular).mT


@public
def pinv(
    input: Tensor, rcond: Tolerance = None, hermitian: bool = False, *, atol: float | None = None,
    rtol: Tolerance = None,
) -> Tensor:  # fmt: skip
    """The pseudo-inverse. Singular values up to `atol`, or `rtol` times the largest, count as zero."""
    return linalg.pinv(input, rtol=rtol if rcond is None else rcond, atol=atol, hermitian=hermitian)


@public
def matrix_rank(
    input: Tensor, tol: float | None = None, hermitian: bool = False, *, atol: float | None = None,
    rtol: Tolerance = None,
) -> Tensor:  # fmt: skip
    """How many singular values are above both `atol` and `rtol` times the largest."""
    return linalg.matrix_rank(input, rtol=rtol, atol=atol if tol is None else tol, hermitian=hermitian)


@public
def lstsq(
    input: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None
) -> return_types.linalg_lstsq:
    """The shortest `x` that brings `input @ x` nearest to `b`. The `driver` decides what else is reported."""
    columns = b.unsqueeze(-1) if b.ndim < input.ndim else b
    solution, nothing = pinv(input, rcond) @ columns, input.new_empty(0)
    rank = nothing.long() if driver == "gels" else matrix_rank(input, rtol=rcond)
    rows, unknowns = input.shape[-2:]
    with_residuals = driver in ("gels", "gelsd", "gelss") and rows > unknowns and bool((rank == unknowns).all())
    residuals = (input @ solution - columns).abs().square().sum(-2) if with_residuals else nothing
    values = svdvals(input) if driver in ("gelsd", "gelss") else nothing
    return return_types.linalg_lstsq((solution if columns is b else solution.squeeze(-1), residuals, rank, values))


@public
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike = None
) -> Tensor:
    """The `ord`-norm over the axes, by default all."""
    result = statistics.vector_norm(x if dtype is None else x.to(dtype), axis=dim, keepdims=keepdim, ord=ord)
    return named(result, "LinalgVectorNormBackward0")


@public
def matrix_norm(
    input: Tensor, ord: float | str = "fro", dim: Sequence[int] = (-2, -1), keepdim: bool = False, *,
    dtype: DTypeLike = None,
) -> Tensor:  # fmt: skip
    """The norm of matrices of order "fro", "nuc", ±1, ±2 or ±inf."""
    return linalg.matrix_norm(input if dtype is None else input.to(dtype), ord=ord, axes=dim, keepdims=keepdim)


@public
def norm(
    input: Tensor, ord: float | str | None = None, dim: Any = None, keepdim: bool = False, *, dtype: DTypeLike = None
) -> Tensor:
    """`vector_norm` over one axis, or `matrix_norm` over two. Without `ord`, the Euclidean norm over any."""
    count = input.ndim if dim is None else len(as_shape(dim))
    if ord is None or (count == 1 and not isinstance(ord, str)):
        return vector_norm(input, 2 if ord is None else float(ord), dim, keepdim, dtype=dtype)
    if count != 2:
        raise RuntimeError(f"A norm of order {ord!r} can't be taken over {count} axes.")
    return matrix_norm(input, ord, dim or (-2, -1), keepdim, dtype=dtype)


@public
def cond(input: Tensor, p: float | str | None = None) -> Tensor:
    """The condition number: the `p`-norm of a matrix times that of its inverse."""
    return matrices.condition_number(input, 2 if p is None else p)


@public
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross product of vectors of three elements."""
    return linalg.cross(input, other, axis=dim)


@public
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The dot products along an axis, with `x` conjugated."""
    return ops.vecdot(*ops.broadcast_arrays(x, y), axis=dim)


@public
def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """A view of the matrices' diagonals."""
    return ops.diagonal(A, offset=offset, axes=(dim1, dim2))


@public
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of a chain of matrices."""
    return matrices.multi_dot(tensors)


@public
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> return_types.linalg_lu_factor_ex:
    """`lu_factor`. Instead of raising, it gives the place, from 1, of the first zero on the diagonal of `U`."""
    if not pivot:
        raise UnsupportedError("An LU factorization without pivoting is not supported by pangrad.")
    packed, pivots = decompositions.lu_factor(A)
    zeros = ops.diagonal(packed.detach()) == 0
    info = ((zeros.cumsum(-1) == 0).sum(-1) + 1).int() * zeros.any(-1)
    if check_errors and not ops.lacks_values(info) and info.any():
        raise LinAlgError("The matrix is singular: its LU factorization has a zero on the diagonal.")
    return return_types.linalg_lu_factor_ex((packed, pivots + 1, info))


@public
def lu_factor(A: Tensor, *, pivot: bool = True) -> return_types.linalg_lu_factor:
    """For `lu_solve`: `L` and `U` in one matrix, and the row, from 1, that each row was exchanged with."""
    return return_types.linalg_lu_factor(lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


@public
def lu(A: Tensor, *, pivot: bool = True) -> return_types.linalg_lu:
    """A permutation, a lower triangle with ones on its diagonal, and an upper triangle, whose product is `A`."""
    packed, pivots, _ = lu_factor_ex(A, pivot=pivot)
    order = decompositions.permutation(pivots - 1, A.shape[-2], ops.dtype(A))
    return return_types.linalg_lu((order, *decompositions.triangles(packed)))


@public
def lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False) -> Tensor:
    """`solve`, from what `lu_factor` gave for the matrix, or with `adjoint` for its adjoint."""
    if left:
        return matrices.lu_solve(LU, pivots - 1, B, adjoint=adjoint)
    return matrices.lu_solve(LU, pivots - 1, B.mH, adjoint=not adjoint).mH.resolve_conj()


def _unless_singular(compute: Callable[[Tensor], Tensor], A: Tensor, check_errors: bool) -> tuple[Tensor, Tensor]:
    """The result, which is NaN for a singular matrix, and `lu_factor_ex`'s word on each."""
    info = lu_factor_ex(A.detach(), check_errors=check_errors).info
    return compute(ops.where(info[..., None, None] > 0, math.nan, A)), info


@public
def inv_ex(A: Tensor, *, check_errors: bool = False) -> return_types.linalg_inv_ex:
    """`inv`. Instead of raising, it gives a number above zero for a singular matrix."""
    return return_types.linalg_inv_ex(_unless_singular(inv, A, check_errors))


@public
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> return_types.linalg_solve_ex:
    """`solve`. Instead of raising, it gives a number above zero for a singular matrix."""
    return return_types.linalg_solve_ex(_unless_singular(lambda a: solve(a, B, left=left), A, check_errors))


@public
def householder_product(input: Tensor, tau: Tensor) -> Tensor:
    """The orthogonal factor that `torch.geqrf`'s results stand for."""
    return matrices.householder_product(input, tau, input.shape[-1])


@public
def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    """The inverse under `tensordot` over `ind` axes."""
    return matrices.tensor_inverse(input, ind)


@public
def tensorsolve(input: Tensor, other: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """The `X` for which `tensordot(input, X, X.ndim)` is `other`. The axes `dims` of `input` are first moved last."""
    moved = input.movedim(tuple(dims), tuple(range(-len(dims), 0))) if dims else input
    shape = moved.shape[other.ndim :]
    return linalg.solve(moved.reshape(other.numel(), math.prod(shape)), other.flatten()).reshape(shape)


@public
def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """`N` rising powers of each element, along a new last axis."""
    columns = (x.shape[-1] if x.ndim else 1) if N is None else N
    return matrices.vander(x.flatten(), columns, increasing=True).reshape(*(x.shape or (1,)), columns)
