"""Diagonals and triangles, and the linear algebra that `torch` and tensors offer under older names."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.torch import linalg, return_types
from pangrad.dialects.torch._autocast import WIDE_ON_CPU, WIDEST_ON_GPU
from pangrad.dialects.torch._layouts import ROW_MAJOR
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._sampling import randn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import decompositions
from pangrad.ops.composites import arranging, matrices


@public((ROW_MAJOR,), method=True, in_place=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """With zeros above a diagonal: the main one, or one so far above it."""
    return named(ops.tril(input, k=diagonal), "TrilBackward0")


@public((ROW_MAJOR,), method=True, in_place=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """With zeros below a diagonal: the main one, or one so far above it."""
    return named(ops.triu(input, k=diagonal), "TriuBackward0")


@public(method=True)
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of a diagonal of two axes, along a new last one."""
    return ops.diagonal(input, offset=offset, axes=(dim1, dim2))


@public(method=True)
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices with the last axis on a diagonal, and zeros elsewhere."""
    return matrices.diag_embed(input, offset, (dim1, dim2))


@public(method=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A matrix with a vector on its diagonal, or a copy of a matrix's diagonal."""
    if input.ndim not in (1, 2):
        raise ShapeError(f"diag takes a vector or a matrix, not shape {ops.shape(input)}.")
    return matrices.diag_embed(input, diagonal) if input.ndim == 1 else ops.copy(ops.diagonal(input, offset=diagonal))


@public(method=True)
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all the elements on its diagonal."""
    return matrices.diag_embed(ops.reshape(input, -1), offset)


@public
def block_diag(*tensors: Tensor) -> Tensor:
    """One matrix with the given ones along its diagonal, and zeros elsewhere."""
    return matrices.block_diag([arranging.at_least(x, 2) for x in tensors])


@public
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """`N` powers of a vector's elements, one power a column."""
    return matrices.vander(x, N, increasing=increasing)


@public((WIDE_ON_CPU,), method=True)
def inverse(input: Tensor) -> Tensor:
    """An older name for `linalg.inv`."""
    return linalg.inv(input)


@public((WIDE_ON_CPU,), method=True)
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """An older name for `linalg.pinv`."""
    return linalg.pinv(input, rcond)


@public(method=True)
def det(input: Tensor) -> Tensor:
    """The determinant of each square matrix."""
    return linalg.det(input)


@public(method=True)
def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant: NaN if that is negative."""
    return matrices.logdet(input)


@public(method=True)
def slogdet(input: Tensor) -> return_types.linalg_slogdet:
    """The determinant's sign, and the logarithm of its magnitude."""
    return linalg.slogdet(input)


@public(method=True)
def matrix_power(input: Tensor, n: int) -> Tensor:
    """A square matrix multiplied by itself, or its inverse if `n` is negative."""
    return linalg.matrix_power(input, n)


@public(method=True)
def matrix_exp(input: Tensor) -> Tensor:
    """The exponential series of a square matrix."""
    return linalg.matrix_exp(input)


@public
def chain_matmul(*matrices: Tensor) -> Tensor:
    """An older name for `linalg.multi_dot`."""
    return linalg.multi_dot(matrices)


@public(method=True)
def qr(input: Tensor, some: bool = True) -> return_types.linalg_qr:
    """An older form of `linalg.qr`."""
    return linalg.qr(input, "reduced" if some else "complete")


@public(method=True)
def svd(input: Tensor, some: bool = True) -> return_types.svd:
    """An older form of `linalg.svd`, which gives `V` and not its adjoint."""
    u, s, vh = linalg.svd(input, not some)
    return return_types.svd((u, s, vh.mH))


@public(method=True)
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """An older name for `linalg.cholesky`."""
    return linalg.cholesky(input, upper=upper)


@public(method=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The `x` for which `a @ x` is `input`, from the Cholesky factor `input2` of `a`."""
    return matrices.cholesky_solve(input2, input, upper=upper)


@public(method=True)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of a matrix, from its Cholesky factor."""
    return matrices.cholesky_inverse(input, upper=upper)


@public((WIDEST_ON_GPU,), method=True)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross product along `dim`, by default the first axis of size 3."""
    if dim is None:
        dim = input.shape.index(3) if 3 in input.shape else -1
    return linalg.cross(input, other, dim=dim)


@public(method=True)
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """An older form of `linalg.lu_factor_ex`."""
    return tuple(linalg.lu_factor_ex(A, pivot=pivot))[: 3 if get_infos else 2]


@public(method=True)
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """An older form of `linalg.lu_solve`."""
    return linalg.lu_solve(LU_data, LU_pivots, input)


@public
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> return_types.lu_unpack:
    """The three matrices of `linalg.lu`, from what `linalg.lu_factor` gave. Those not asked for are empty."""
    nothing, rows = LU_data.new_empty(0), LU_data.shape[-2]
    order = decompositions.permutation(LU_pivots - 1, rows, ops.dtype(LU_data)) if unpack_pivots else nothing
    return return_types.lu_unpack((order, *(decompositions.triangles(LU_data) if unpack_data else (nothing, nothing))))


@public(method=True)
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> return_types.triangular_solve:
    """An older form of `linalg.solve_triangular`, with the right-hand side first."""
    x = linalg.solve_triangular(A.mT if transpose else A, input, upper=upper != transpose, unitriangular=unitriangular)
    return return_types.triangular_solve((x, A.expand(*x.shape[:-2], -1, -1).clone()))


@public(method=True)
def geqrf(input: Tensor) -> return_types.geqrf:
    """LAPACK's form of QR: `R`, with Householder vectors below it, and their scales."""
    return return_types.geqrf(decompositions.reflectors(input))


@public(method=True)
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """An older name for `linalg.householder_product`."""
    return linalg.householder_product(input, input2)


@public(method=True)
def ormqr(input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    """The product of `input3` and the square orthogonal factor that `geqrf`'s results stand for, or its adjoint."""
    factor = matrices.householder_product(input, input2, input.shape[-2])
    factor = factor.mH if transpose else factor
    return factor @ input3 if left else input3 @ factor


@public
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Nearly the `q` leading columns of `U`, `S` and `V` of `A - M`, from random projections refined `niter` times."""
    x = A.to_dense() if M is None else A.to_dense() - M
    wide = x.shape[-2] < x.shape[-1]
    probes = randn(min(x.shape[-2:]), 6 if q is None else q, dtype=x.dtype, device=x.device)
    u, s, vh = matrices.low_rank_svd(x.mH if wide else x, probes, 2 if niter is None else niter)
    return (vh.mH, s, u) if wide else (u, s, vh.mH)


@public
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> tuple[Tensor, Tensor, Tensor]:
    """`svd_lowrank` of samples in rows, less their mean. The columns of `V` are the principal directions."""
    most, x = min(A.shape[-2:]), A.to_dense()
    if q is not None and not 0 <= q <= most:
        raise ValueError(f"q must lie from 0 to {most}, not be {q}.")
    return svd_lowrank(x, min(6, most) if q is None else q, niter, x.mean(-2, keepdim=True) if center else None)
