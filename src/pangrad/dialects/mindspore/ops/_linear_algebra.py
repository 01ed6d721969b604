"""Products, factors and inverses of matrices."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, per_axis
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import _math
from pangrad.ops import decompositions, linalg, statistics
from pangrad.ops.composites import (
    arranging,
    matrices,
)


@public(method=True)
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input`, plus `alpha` times the sum of a batch of products."""
    return beta * input + alpha * ops.sum(batch1 @ batch2, axis=0)


@public(method=True)
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * (mat @ vec)`."""
    return _math.addmm(input, mat, vec, beta=beta, alpha=alpha)


@public(method=True)
def addr(x: Tensor, vec1: Tensor, vec2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * x + alpha * outer(vec1, vec2)`."""
    return beta * x + alpha * linalg.outer(vec1, vec2)


@public(method=True)
def adjoint(x: Tensor) -> Tensor:
    """The conjugate transpose of each matrix."""
    return x.mH


@public
def batch_dot(x1: Tensor, x2: Tensor, axes: Sizes | None = None) -> Tensor:
    """For each item of a batch, the sums of products over an axis of each: by default as in `matmul`."""
    first, second = (x1.ndim - 1, max(x2.ndim - 2, 1)) if axes is None else per_axis(axes, 2)
    left, right = ops.moveaxis(x1, first, -1), ops.moveaxis(x2, second, 1)
    product = left.reshape(len(left), -1, left.shape[-1]) @ right.reshape(*right.shape[:2], -1)
    return product.reshape((*left.shape[:-1], *right.shape[2:]) if x1.ndim + x2.ndim > 4 else (len(left), 1))


@public
def block_diag(*inputs: Tensor) -> Tensor:
    """One matrix with the given ones along its diagonal."""
    return matrices.block_diag([arranging.at_least(x, 2) for x in inputs])


@public(method=True)
def cholesky(input_x: Tensor, upper: bool = False) -> Tensor:
    """The triangular factor of each positive definite matrix."""
    return linalg.cholesky(input_x, upper=upper)


@public(method=True)
def cholesky_inverse(input_x: Tensor, upper: bool = False) -> Tensor:
    """The inverse of a matrix, from its Cholesky factor."""
    return matrices.cholesky_inverse(input_x, upper=upper)


@public(method=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The `x` for which `a @ x` is `input`, where `input2` is the Cholesky factor of `a`."""
    return matrices.cholesky_solve(input2, input, upper=upper)


@public
def cond(A: Tensor, p: float | str | None = None) -> Tensor:
    """The norm of each matrix times that of its inverse."""
    return matrices.condition_number(A, 2 if p is None else p)


@public(method=True)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross products along an axis: by default the first of size 3."""
    return linalg.cross(input, other, axis=input.shape.index(3) if dim is None else dim)


@public
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices with the last axis of `input` on a diagonal."""
    return matrices.diag_embed(input, offset, (dim1, dim2))


@public(method=True)
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all the elements on a diagonal."""
    return matrices.diag_embed(input.ravel(), offset)


@public
def eig(A: Tensor) -> tuple[Tensor, Tensor]:
    """The complex eigenvalues of each matrix, and its eigenvectors as columns."""
    values, vectors = linalg.eig(A)
    return values, vectors


@public(method=True)
def eigvals(A: Tensor) -> Tensor:
    """The complex eigenvalues of each matrix."""
    return linalg.eigvals(A)


@public(method=True)
def geqrf(input: Tensor) -> tuple[Tensor, Tensor]:
    """LAPACK's form of QR: `R` with Householder vectors below it, and their scales."""
    packed, scales = decompositions.reflectors(input)
    return packed, scales


@public(method=True)
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """The `Q` of what `geqrf` gave."""
    return matrices.householder_product(input, input2, input.shape[-1])


@public
def kron(input: Tensor, other: Tensor) -> Tensor:
    """A block for each element of `input`, which is `other` times that."""
    return matrices.kron(input, other)


@public(method=True)
def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant."""
    return matrices.logdet(input)


@public(method=True)
def slogdet(input: Tensor) -> tuple[Tensor, Tensor]:
    """The sign of each determinant, and the logarithm of its magnitude."""
    sign, size = linalg.slogdet(input)
    return sign, size


@public(method=True)
def lstsq(input: Tensor, A: Tensor) -> Tensor:
    """The shortest `x` that brings `input @ x` nearest to `A`."""
    return linalg.pinv(input) @ A


@public(method=True)
def lu_solve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """The `x` for which `a @ x` is `b`, from the LU factors of `a` and its pivots, counted from 1."""
    return matrices.lu_solve(LU_data, LU_pivots - 1, b)


@public
def lu_unpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True) -> Tree:
    """The permutation and the two triangles of an LU factorization. Those not asked for are None."""
    order = decompositions.permutation(LU_pivots - 1, LU_data.shape[-2], ops.dtype(LU_data)) if unpack_pivots else None
    return order, *(decompositions.triangles(LU_data) if unpack_data else (None, None))


@public
def matrix_band_part(x: Tensor, lower: int, upper: int) -> Tensor:
    """With zeros outside so many diagonals below and above the main one. A negative count keeps all."""
    return matrices.band(x, int(lower), int(upper))


@public
def matrix_norm(
    A: Tensor,
    ord: float | str = "fro",
    axis: Sizes = (-2, -1),
    keepdims: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """A norm of each matrix."""
    return _math.norm(A, ord, axis, keepdims, dtype=dtype)


@public
def vector_norm(
    x: Tensor, ord: float = 2, axis: Axes = None, keepdims: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    """A norm of the elements along the axes, or of all."""
    return statistics.vector_norm(x.to(dtype or x.dtype), axis=axes(axis), keepdims=keepdims, ord=ord)


@public(method=True)
def matrix_power(input: Tensor, n: int) -> Tensor:
    """Each matrix times itself, `n` times in all; for a negative `n`, its inverse."""
    return linalg.matrix_power(input, n)


@public
def matrix_solve(matrix: Tensor, rhs: Tensor, adjoint: bool = False) -> Tensor:
    """The `x` for which `matrix @ x` is `rhs`."""
    return linalg.solve(matrix.mH if adjoint else matrix, rhs)


@public
def pinv(x: Tensor, *, atol: float | None = None, rtol: float | None = None, hermitian: bool = False) -> Tensor:
    """The pseudo-inverse of each matrix. Singular values below the tolerances count as zero."""
    return linalg.pinv(x, rtol=rtol, atol=atol, hermitian=hermitian)


@public(method=True)
def qr(input: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    """An orthogonal and an upper triangular factor of each matrix."""
    q, r = linalg.qr(input, mode=mode)
    return q, r


@public(method=True)
def svd(input: Tensor, full_matrices: bool = False, compute_uv: bool = True) -> Tree:
    """The singular values, and then the left and the right vectors as columns."""
    if not compute_uv:
        return linalg.svdvals(input)
    left, values, right = linalg.svd(input, full_matrices=full_matrices)
    return values, left, right.mH


@public
def vander(x: Tensor, N: int | None = None) -> Tensor:
    """The powers of each element down to 0, a column for each."""
    return matrices.vander(x, N)


@public
def vecdot(x: Tensor, y: Tensor, *, axis: int = -1) -> Tensor:
    """The dot products of vectors along an axis."""
    return ops.vecdot(x, y, axis=axis)


ger = public.alias("ger", _math.outer)
