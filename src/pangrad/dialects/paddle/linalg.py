"""Products, norms and decompositions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle._arguments import Ints, axes_of, chosen, integers
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._shapes import diagonal, matrix_transpose
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.ops import decompositions, statistics
from pangrad.ops import einsum as contractions
from pangrad.ops import linalg as engine
from pangrad.ops.composites import matrices
from pangrad.ops.composites import statistics as summaries
from pangrad.ops.signatures import DTypeLike

__all__ = [
    "cholesky", "cholesky_inverse", "cholesky_solve", "cond", "corrcoef", "cov", "cross", "det", "diagonal", "eig",
    "eigh", "eigvals", "eigvalsh", "householder_product", "inv", "lstsq", "lu", "lu_solve", "lu_unpack", "matmul",
    "matrix_exp", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot", "norm", "ormqr",
    "pca_lowrank", "pinv", "qr", "slogdet", "solve", "svd", "svd_lowrank", "svdvals", "triangular_solve", "vecdot",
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


@public(method=True, in_place=True)
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    """beta * input + alpha * (x @ y)."""
    return beta * input + alpha * (x @ y) if beta else alpha * (x @ y)


baddbmm = public.alias("baddbmm", addmm)
addmm_ = public.in_place(addmm)
baddbmm_ = public.alias("baddbmm_", addmm_, method=False, in_place=False)
ger = public.alias("ger", outer)


@public
def vecdot(x: Tensor, y: Tensor, axis: int = -1) -> Tensor:
    """The dot products of the vectors along `axis`. Those of `x` are conjugated."""
    return ops.vecdot(*ops.broadcast_arrays(x, y), axis=axis)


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


@public(method=True, hints=("compute_mode",))
def cdist(x: Tensor, y: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """The distance from each row of `x` to each row of `y`."""
    return statistics.pairwise_distances(x, y, ord=p)


@public(method=True)
def inverse(x: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return decompositions.inv(x)


inv = public.alias("inv", inverse, method=False)


@public(method=True)
def pinv(x: Tensor, rcond: float = 1e-15, hermitian: bool = False) -> Tensor:
    """The pseudo-inverse. Singular values below `rcond` times the largest count as zero."""
    return engine.pinv(x, rtol=rcond, hermitian=hermitian)


@public
def det(x: Tensor) -> Tensor:
    """The determinant."""
    return decompositions.det(x)


@public(method=True)
def slogdet(x: Tensor) -> Tensor:
    """The sign of the determinant and the logarithm of its magnitude, stacked."""
    return ops.stack(list(engine.slogdet(x)))


@public(method=True)
def solve(x: Tensor, y: Tensor, left: bool = True) -> Tensor:
    """The `z` for which `x @ z` is `y`; without `left`, `z @ x`."""
    return engine.solve(x, y) if left else engine.solve(x.mT, y.mT).mT


@public(method=True)
def cholesky(x: Tensor, upper: bool = False) -> Tensor:
    """The triangular factor of a positive definite matrix."""
    return engine.cholesky(x, upper=upper)


@public(method=True)
def qr(x: Tensor, mode: str = "reduced") -> Tensor | tuple[Tensor, ...]:
    """An orthogonal and a triangular factor; with the mode "r", the second alone."""
    return engine.qr(x)[1] if mode == "r" else tuple(engine.qr(x, mode=mode))


@public
def svd(x: Tensor, full_matrices: bool = False) -> tuple[Tensor, ...]:
    """U, the singular values S, and Vh, for which `x` is `U @ diag(S) @ Vh`."""
    return tuple(engine.svd(x, full_matrices=full_matrices))


@public(method=True)
def eig(x: Tensor) -> tuple[Tensor, ...]:
    """The complex eigenvalues, and the eigenvectors as columns."""
    return tuple(engine.eig(x))


@public(method=True)
def eigvals(x: Tensor) -> Tensor:
    """The complex eigenvalues."""
    return engine.eigvals(x)


@public
def eigh(x: Tensor, UPLO: str = "L") -> tuple[Tensor, ...]:
    """The eigenvalues in order and the eigenvectors of a symmetric matrix, from its lower or upper triangle."""
    return tuple(engine.eigh(x if UPLO == "L" else x.mT))


@public(method=True)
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


@public(method=True)
def cov(
    x: Tensor, rowvar: bool = True, ddof: bool = True, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariances of the rows, or without `rowvar` the columns. With `ddof` they are unbiased."""
    return summaries.cov(x if rowvar else x.T, correction=int(ddof), frequencies=fweights, weights=aweights)


@public(method=True)
def corrcoef(x: Tensor, rowvar: bool = True) -> Tensor:
    """The correlations of the rows, or without `rowvar` the columns."""
    return summaries.corrcoef(x if rowvar else x.T)


@public
def pdist(x: Tensor, p: float = 2.0) -> Tensor:
    """The distances between the rows of a matrix, each pair once."""
    return statistics.distances_within(x, p)


@public(method=True)
def cond(x: Tensor, p: float | str | None = None) -> Tensor:
    """The norm of a matrix times that of its inverse."""
    return matrices.condition_number(x, 2 if p is None else p)


@public
def svdvals(x: Tensor) -> Tensor:
    """The singular values, in falling order."""
    return engine.svdvals(x)


@public(method=True)
def cholesky_solve(x: Tensor, y: Tensor, upper: bool = False) -> Tensor:
    """The `z` for which `a @ z` is `x`, where `y` is the Cholesky factor of `a`."""
    return matrices.cholesky_solve(y, x, upper=upper)


@public(method=True)
def cholesky_inverse(x: Tensor, upper: bool = False) -> Tensor:
    """The inverse of a matrix, from its Cholesky factor."""
    return matrices.cholesky_inverse(x, upper=upper)


@public
def triangular_solve(
    x: Tensor, y: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Tensor:
    """`solve`, reading one triangle of `x` or of its transpose. With `unitriangular`, the diagonal counts as ones."""
    return matrices.solve_triangular(x.mT if transpose else x, y, upper=upper != transpose, unit_diagonal=unitriangular)


@public(method=True)
def lstsq(x: Tensor, y: Tensor, rcond: float | None = None, driver: str | None = None) -> tuple[Tensor, ...]:
    """The shortest `z` that brings `x @ z` nearest to `y`, the squared residuals, the rank and the singular values.

    Those of the last three that the `driver` doesn't find are empty.
    """
    driver = driver or "gelsy"
    by_values = chosen("driver", driver, {"gels": False, "gelsy": False, "gelsd": True, "gelss": True})
    solution, nothing = engine.pinv(x, rtol=rcond) @ y, own(ops.zeros((0,), dtype=ops.dtype(x), device=ops.device(x)))
    rank = ops.astype(nothing, "int64") if driver == "gels" else ops.astype(engine.matrix_rank(x, rtol=rcond), "int32")
    overdetermined = driver != "gelsy" and x.shape[-2] > x.shape[-1]
    residuals = ops.sum(ops.square(x @ solution - y), axis=-2) if overdetermined else nothing
    return solution, residuals, rank, engine.svdvals(x) if by_values else nothing


@public(method=True)
def lu(x: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """Both triangular factors in one matrix, and the pivots, from 1. With `get_infos`, the first zero pivot or 0."""
    if not pivot:
        raise UnsupportedError("lu always pivots: leave out pivot=False.")
    packed, pivots = decompositions.lu_factor(x)
    results = packed, own(ops.astype(pivots + 1, "int32"))
    if not get_infos:
        return results
    zero = ops.equal(ops.diagonal(packed, axes=(-2, -1)), 0)
    return *results, ops.astype((ops.argmax(zero, axis=-1) + 1) * ops.any(zero, axis=-1), "int32")


@public(method=True)
def lu_unpack(
    x: Tensor, y: Tensor, unpack_ludata: bool = True, unpack_pivots: bool = True
) -> tuple[Tensor | None, ...]:
    """P, L and U from the results of `lu`. Those that aren't asked for are None."""
    order = own(decompositions.permutation(y - 1, x.shape[-2], ops.dtype(x))) if unpack_pivots else None
    return order, *(decompositions.triangles(x) if unpack_ludata else (None, None))


@public
def lu_solve(b: Tensor, lu: Tensor, pivots: Tensor, trans: str = "N") -> Tensor:
    """`solve` from the results of `lu`: for the matrix itself, its transpose "T" or its adjoint "C"."""
    adjoint = chosen("trans", trans, {"N": False, "T": True, "C": True})
    return matrices.lu_solve(ops.conj(lu) if trans == "T" else lu, pivots - 1, b, adjoint=adjoint)


@public(method=True)
def householder_product(x: Tensor, tau: Tensor) -> Tensor:
    """The first columns of the product of the reflections that lie below the diagonal of `x`.

    As in Paddle, the first elements of their vectors, which are 1, are left on that diagonal if `x` needs no gradient.
    """
    product = matrices.householder_product(ops.copy(x), tau, x.shape[-1])
    if x.stop_gradient:
        ops.diagonal(x, axes=(-2, -1))[..., : tau.shape[-1]] = 1
    return product


@public(method=True)
def ormqr(x: Tensor, tau: Tensor, y: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    """The product of `y` and a `householder_product`, or its adjoint."""
    factor = householder_product(x, tau)
    factor = decompositions.adjoint(factor) if transpose else factor
    return factor @ y if left else y @ factor


@public(method=True)
def svd_lowrank(x: Tensor, q: int | None = None, niter: int = 2, M: Tensor | None = None) -> tuple[Tensor, ...]:
    """Nearly the `q` leading columns of U, S and V of `x - M`, from random projections refined `niter` times."""
    x = x if M is None else x - M
    most = min(x.shape[-2:])
    if q is not None and not 0 <= q <= most:
        raise ValueError(f"q must lie from 0 to {most}, not be {q}.")
    probes = ops.random.normal(
        (x.shape[-1], min(6, most) if q is None else q), dtype=ops.dtype(x), device=ops.device(x)
    )
    u, s, vh = matrices.low_rank_svd(x, own(probes), niter)
    return u, s, decompositions.adjoint(vh)


@public(method=True)
def pca_lowrank(x: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> tuple[Tensor, ...]:
    """`svd_lowrank` of samples in rows, less their mean. The columns of V are the principal directions."""
    return svd_lowrank(x, q, niter, ops.mean(x, axis=-2, keepdims=True) if center else None)
