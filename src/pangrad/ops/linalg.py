"""Linear algebra on the last two axes, with the signatures of the array API standard."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple

import ml_dtypes

from pangrad import ops
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import resolve_axes
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import decompositions
from pangrad.ops.decompositions import adjoint, inv
from pangrad.ops.signatures import DTypeLike
from pangrad.ops.statistics import vector_norm


class EigResult(NamedTuple, Generic[TensorT]):
    eigenvalues: TensorT
    eigenvectors: TensorT


class QRResult(NamedTuple, Generic[TensorT]):
    Q: TensorT
    R: TensorT


class SlogdetResult(NamedTuple, Generic[TensorT]):
    sign: TensorT
    logabsdet: TensorT


class SVDResult(NamedTuple, Generic[TensorT]):
    U: TensorT
    S: TensorT
    Vh: TensorT


def solve(x1: TensorT, x2: BaseTensor, /) -> TensorT:
    """The `x` for which `x1 @ x` is `x2`, which is one vector or a stack of matrices."""
    if x2._spec.rank == 1:
        return ops.squeeze(decompositions.solve(x1, ops.expand_dims(x2, -1)), -1)
    return decompositions.solve(x1, x2)


def cholesky(x: TensorT, /, *, upper: bool = False) -> TensorT:
    """The lower triangle `L` with `L @ L.mT == x`, or its transpose, for positive definite matrices."""
    return adjoint(cholesky(adjoint(x))) if upper else apply(decompositions.Cholesky, (x,))


def slogdet(x: TensorT, /) -> SlogdetResult[TensorT]:
    """The sign of each determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*reversed(apply(decompositions.LogDeterminant, (x,))))


def eigh(x: TensorT, /) -> EigResult[TensorT]:
    """The eigenvalues, rising, and the eigenvectors, as columns, of symmetric matrices. Reads the lower triangle."""
    return EigResult(*apply(decompositions.SymmetricEigen, (x,)))


def eigvalsh(x: TensorT, /) -> TensorT:
    """The eigenvalues of symmetric matrices, in rising order."""
    return eigh(x).eigenvalues


def eig(x: TensorT, /) -> EigResult[TensorT]:
    """The complex eigenvalues and eigenvectors of any square matrices."""
    return EigResult(*apply(decompositions.Eigen, (x,)))


def eigvals(x: TensorT, /) -> TensorT:
    """The eigenvalues of square matrices, as complex numbers."""
    return eig(x).eigenvalues


def qr(x: TensorT, /, *, mode: str = "reduced") -> QRResult[TensorT]:
    """An orthogonal and an upper triangular matrix whose product is `x`."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr's mode must be 'reduced' or 'complete', not {mode!r}.")
    return QRResult(*apply(decompositions.QR, (x,), (mode == "complete",)))


def svd(x: TensorT, /, *, full_matrices: bool = True) -> SVDResult[TensorT]:
    """`U`, the singular values `S` in falling order, and `Vh`, whose product is `x`."""
    return SVDResult(*apply(decompositions.SingularValues, (x,), (full_matrices,)))


def svdvals(x: TensorT, /) -> TensorT:
    """The singular values, in falling order."""
    return svd(x, full_matrices=False).S


def _significant(
    x: BaseTensor, values: TensorT, rtol: float | BaseTensor | None, atol: float | BaseTensor | None
) -> TensorT:
    atol = 0 if atol is None else atol
    if rtol is None:
        rounding = max(x._spec.shape[-2:]) * float(ml_dtypes.finfo(values._spec.dtype).eps)
        rtol = rounding * (ops.equal(atol, 0) if isinstance(atol, BaseTensor) else atol == 0)
    if not values._spec.size:
        return ops.greater(values, 0)
    floor = ops.maximum(ops.max(values, axis=-1) * rtol, atol)
    return ops.greater(values, ops.expand_dims(floor, -1))


def _from_lower_triangle(x: TensorT) -> TensorT:
    return ops.tril(x) + adjoint(ops.tril(x, k=-1))


def matrix_rank(
    x: TensorT, /, *, rtol: float | BaseTensor | None = None, atol: float | None = None, hermitian: bool = False
) -> TensorT:
    """With `hermitian`, only the lower triangle is read."""
    return ops.sum(_significant(x, svdvals(_from_lower_triangle(x) if hermitian else x), rtol, atol), axis=-1)


def pinv(
    x: TensorT, /, *, rtol: float | BaseTensor | None = None, atol: float | None = None, hermitian: bool = False
) -> TensorT:
    """The pseudo-inverse. Singular values up to `rtol` times the largest, or up to `atol`, count as zero.

    With `hermitian`, only the lower triangle is read.
    """
    u, s, vh = svd(_from_lower_triangle(ops.detach(x)) if hermitian else ops.detach(x), full_matrices=False)
    inverted = ops.where(_significant(x, s, rtol, atol), 1 / s, 0)
    p = (adjoint(vh) * ops.expand_dims(inverted, -2)) @ adjoint(u)
    return apply(decompositions.PseudoInverse, (x, p)) if ops.is_grad_enabled() and ops.requires_grad(x) else p


def _identity_like(x: TensorT) -> TensorT:
    shape = x._spec.shape
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise ShapeError(f"Only square matrices have powers, not shape {shape}.")
    return ops.zeros_like(x) + ops.eye(shape[-1], dtype=x._spec.dtype, device=x._spec.device)


def matrix_power(x: TensorT, n: int, /) -> TensorT:
    """Square matrices multiplied by themselves `n` times; their inverses, if `n` is negative."""
    result, x = _identity_like(x), inv(x) if n < 0 else x
    for digit in f"{abs(n):b}":
        result = result @ result @ x if digit == "1" else result @ result
    return result


def matrix_exp(x: TensorT, /) -> TensorT:
    """By Taylor's series of a matrix halved until it is small, then squared as often."""
    result = identity = _identity_like(x)
    size = ops.item(ops.max(matrix_norm(ops.detach(x), ord=1))) if x._spec.size and not ops.lacks_values(x) else 0
    halvings = max(math.frexp(size)[1], 0)
    for order in range(18, 0, -1):
        result = identity + x @ result * (0.5**halvings / order)
    for _ in range(halvings):
        result = result @ result
    return result


def matrix_norm(
    x: TensorT, /, *, keepdims: bool = False, ord: float | str = "fro", axes: Sequence[int] = (-2, -1)
) -> TensorT:
    """The norm of each matrix: "fro", "nuc", 1, 2 or infinity, or their negatives for the least."""
    matrices = ops.moveaxis(x, axes, (-2, -1))
    if ord == "fro":
        result = vector_norm(matrices, axis=(-2, -1))
    elif ord == "nuc":
        result = ops.sum(svdvals(matrices), axis=-1)
    elif ord in (1, -1, 2, -2, math.inf, -math.inf):
        sizes = svdvals(matrices) if abs(ord) == 2 else vector_norm(matrices, ord=1, axis=-2 if abs(ord) == 1 else -1)
        result = (ops.max if ord > 0 else ops.min)(sizes, axis=-1)
    else:
        raise ValueError(f"A matrix norm's order must be 'fro', 'nuc', ±1, ±2 or ±inf, not {ord!r}.")
    return ops.expand_dims(result, resolve_axes(axes, x._spec.rank)) if keepdims else result


def cross(x1: TensorT, x2: BaseTensor, /, *, axis: int = -1) -> TensorT:
    """The cross products of the 3-vectors along `axis`."""
    left, right = ops.unstack(x1, axis=axis), ops.unstack(x2, axis=axis)
    if len(left) != 3 or len(right) != 3:
        raise ShapeError(f"A cross product needs size 3 on axis {axis}, not {x1._spec.shape} and {x2._spec.shape}.")
    return ops.stack([left[i - 2] * right[i - 1] - left[i - 1] * right[i - 2] for i in range(3)], axis=axis)


def outer(x1: TensorT, x2: BaseTensor, /) -> TensorT:
    """The matrix of all products of two vectors' elements."""
    if x1._spec.rank != 1 or x2._spec.rank != 1:
        raise ShapeError(f"An outer product needs two vectors, not shapes {x1._spec.shape} and {x2._spec.shape}.")
    return ops.expand_dims(x1, 1) * x2


def trace(x: TensorT, /, *, offset: int = 0, dtype: DTypeLike = None) -> TensorT:
    """The sum of each matrix's diagonal, or of the one `offset` places above it."""
    return ops.sum(ops.diagonal(x, offset=offset), axis=-1, dtype=dtype)
