"""Products, norms and decompositions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle._arguments import Ints, axes_of, integers
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.ops import decompositions, statistics
from pangrad.ops import einsum as contractions
from pangrad.ops import linalg as engine
from pangrad.ops.composites import matrices
from pangrad.ops.composites import statistics as summaries
from pangrad.ops.signatures import DTypeLike

__all__ = [
    "cholesky", "corrcoef", "cov", "cross", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "matmul", "matrix_exp",
    "matrix_norm", "matrix_power", "matrix_rank", "multi_dot", "norm", "pinv", "qr", "slogdet", "solve", "svd",
    "vector_norm",
]  # fmt: skip


@public(method=True)
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    """The matrix product, broadcast over leading axes, of the operands or their transposes."""
    return ops.matmul(x.mT if transpose_x and x.ndim > 1 else x, y.mT if transpose_y and y.ndim > 1 else y)


@public(method=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The matrix product."""
    return ops.matmul(input, mat2)


@public(method=True)
def bmm(x: Tensor, y: Tensor) -> Tensor:
    """The products of two batches of matrices."""
    return ops.matmul(x, y)


@public(method=True)
def mv(x: Tensor, vec: Tensor) -> Tensor:
    """A matrix times a vector."""
    return ops.matmul(x, vec)


@public(method=True)
def dot(x: Tensor, y: Tensor) -> Tensor:
    """The dot product of two vectors, or of each pair of rows."""
    return ops.vecdot(ops.conj(x) if ops.dtype(x).kind == "c" else x, y)


@public(method=True)
def inner(x: Tensor, y: Tensor) -> Tensor:
    """The sums of products over the last axes."""
    return matrices.inner(x, y)


@public(method=True)
def outer(x: Tensor, y: Tensor) -> Tensor:
    """A matrix of each element of `x` times each of `y`."""
    return engine.outer(ops.flatten(x), ops.flatten(y))


@public(method=True)
def kron(x: Tensor, y: Tensor) -> Tensor:
    """The Kronecker product: a block for each element of `x`, which is `y` times it."""
    return matrices.kron(x, y)


@public(method=True)
def cross(x: Tensor, y: Tensor, axis: int | None = 9) -> Tensor:
    """The cross product of vectors along `axis`. The default, 9, means the first axis of size 3."""
    return engine.cross(x, y, axis=x.shape.index(3) if axis is None or axis == 9 else axis)


@public(method=True)
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    """beta * input + alpha * (x @ y)."""
    return beta * input + alpha * (x @ y) if beta else alpha * (x @ y)


@public
def multi_dot(x: Sequence[Tensor]) -> Tensor:
    """The product of a chain of matrices."""
    return matrices.multi_dot(x)


@public(method=True)
def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The sum of the diagonal of two axes."""
    return engine.trace(ops.moveaxis(x, (axis1, axis2), (-2, -1)), offset=offset, dtype=ops.dtype(x))


@public(method=True)
def tensordot(x: Tensor, y: Tensor, axes: Any = 2) -> Tensor:
    """The sums of products over `axes`: a count, or lists.

    One list of axes serves both tensors. Of two lists, the shorter is completed from the longer.
    """
    axes = ops.tolist(axes) if isinstance(axes, Tensor) else axes
    if isinstance(axes, int):
        return ops.tensordot(x, y, axes=axes)
    lists = [axes] if not axes or isinstance(axes[0], int) else axes[:2]
    first, second = lists[0], lists[-1]
    return ops.tensordot(x, y, axes=((*first, *second[len(first) :]), (*second, *first[len(second) :])))


@public(NAMELESS)
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Sums of products, written in Einstein's notation."""
    result = contractions.einsum(equation, *operands)
    return ops.copy(result) if len(operands) == 1 else result  # which may be a view


@public(method=True)
def norm(
    x: Tensor, p: float | str | None = None, axis: Ints | None = None, keepdim: bool = False, dtype: DTypeLike = None
) -> Tensor:
    """The norm of vectors, or over two axes of matrices."""
    x = x if dtype is None else ops.astype(x, dtype, copy=False)
    axes = axes_of(axis)
    if p is None or p == "fro":
        p = 2
    elif p == "nuc" or (isinstance(axes, tuple) and len(axes) == 2):
        return engine.matrix_norm(x, ord=p, axes=integers(axes or (-2, -1)), keepdims=keepdim)
    return vector_norm(x, float(p), axes, keepdim)


@public
def vector_norm(
    x: Tensor, p: float = 2.0, axis: Ints | None = None, keepdim: bool = False, *, dtype: DTypeLike = None
) -> Tensor:
    """The `p`-norm of the elements along `axis`."""
    x = x if dtype is None else ops.astype(x, dtype, copy=False)
    axes = axes_of(axis)
    if not (math.isinf(p) and ops.requires_grad(x)):
        return statistics.vector_norm(x, ord=p, axis=axes, keepdims=keepdim)
    # Each of the tied extremes gets the whole gradient.
    sizes, peak = ops.abs(x), statistics.vector_norm(ops.detach(x), ord=p, axis=axes, keepdims=True)
    tied = ops.sum(ops.where(ops.equal(sizes - peak, 0), sizes - peak, 0), axis=axes, keepdims=keepdim)
    return tied + ops.reshape(peak, ops.shape(tied))


@public
def matrix_norm(x: Tensor, p: float | str = "fro", axis: Sequence[int] = (-2, -1), keepdim: bool = False) -> Tensor:
    """The norm of matrices: "fro", "nuc", or the one that the vector norm `p` induces."""
    return norm(x, p, axis, keepdim)


@public(method=True)
def dist(x: Tensor, y: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of all of `x - y`."""
    return norm(x - y, p)


@public(hints=("compute_mode",))
def cdist(x: Tensor, y: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """The distance from each row of `x` to each row of `y`."""
    return statistics.pairwise_distances(x, y, ord=p)


@public(method=True)
def inverse(x: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return decompositions.inv(x)


inv = public.alias("inv", inverse, method=False)


@public
def pinv(x: Tensor, rcond: float = 1e-15, hermitian: bool = False) -> Tensor:
    """The pseudo-inverse. Singular values below `rcond` times the largest count as zero."""
    return engine.pinv(x, rtol=rcond, hermitian=hermitian)


@public
def det(x: Tensor) -> Tensor:
    """The determinant."""
    return decompositions.det(x)


@public
def slogdet(x: Tensor) -> Tensor:
    """The sign of the determinant and the logarithm of its magnitude, stacked."""
    return ops.stack(list(engine.slogdet(x)))


@public
def solve(x: Tensor, y: Tensor, left: bool = True) -> Tensor:
    """The `z` for which `x @ z` is `y`; without `left`, `z @ x`."""
    return engine.solve(x, y) if left else engine.solve(x.mT, y.mT).mT


@public(method=True)
def cholesky(x: Tensor, upper: bool = False) -> Tensor:
    """The triangular factor of a positive definite matrix."""
    return engine.cholesky(x, upper=upper)


@public
def qr(x: Tensor, mode: str = "reduced") -> Tensor | tuple[Tensor, ...]:
    """An orthogonal and a triangular factor; with the mode "r", the second alone."""
    return engine.qr(x)[1] if mode == "r" else tuple(engine.qr(x, mode=mode))


@public
def svd(x: Tensor, full_matrices: bool = False) -> tuple[Tensor, ...]:
    """U, the singular values S, and Vh, for which `x` is `U @ diag(S) @ Vh`."""
    return tuple(engine.svd(x, full_matrices=full_matrices))


@public
def eig(x: Tensor) -> tuple[Tensor, ...]:
    """The complex eigenvalues, and the eigenvectors as columns."""
    return tuple(engine.eig(x))


@public
def eigvals(x: Tensor) -> Tensor:
    """The complex eigenvalues."""
    return engine.eigvals(x)


@public
def eigh(x: Tensor, UPLO: str = "L") -> tuple[Tensor, ...]:
    """The eigenvalues in order and the eigenvectors of a symmetric matrix, from its lower or upper triangle."""
    return tuple(engine.eigh(x if UPLO == "L" else x.mT))


@public
def eigvalsh(x: Tensor, UPLO: str = "L") -> Tensor:
    """The eigenvalues of `eigh` alone."""
    return eigh(x, UPLO)[0]


@public
def matrix_rank(
    x: Tensor, tol: float | None = None, hermitian: bool = False, atol: float | None = None, rtol: float | None = None
) -> Tensor:
    """How many singular values pass the tolerances. `tol` is the older name of `atol`."""
    return engine.matrix_rank(x, atol=atol if tol is None else tol, rtol=rtol, hermitian=hermitian)


@public(method=True)
def matrix_power(x: Tensor, n: int) -> Tensor:
    """A matrix multiplied by itself `n` times; if `n` is negative, its inverse."""
    return engine.matrix_power(x, n)


@public
def matrix_exp(x: Tensor) -> Tensor:
    """The exponential of a matrix."""
    return engine.matrix_exp(x)


@public
def cov(
    x: Tensor, rowvar: bool = True, ddof: bool = True, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariances of the rows, or without `rowvar` the columns. With `ddof` they are unbiased."""
    return summaries.cov(x if rowvar else x.T, correction=int(ddof), frequencies=fweights, weights=aweights)


@public
def corrcoef(x: Tensor, rowvar: bool = True) -> Tensor:
    """The correlations of the rows, or without `rowvar` the columns."""
    return summaries.corrcoef(x if rowvar else x.T)
