"""Diagonals and triangles, and the linear algebra that `torch` and tensors offer under older names."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.torch import linalg, return_types
from pangrad.dialects.torch._autocast import WIDE_ON_CPU, WIDEST_ON_GPU
from pangrad.dialects.torch._layouts import ROW_MAJOR
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor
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
