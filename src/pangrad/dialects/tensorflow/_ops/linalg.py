"""Products, norms and decompositions. The last two axes are matrices, and any before them a batch."""

from __future__ import annotations

from typing import Any, Generic, NamedTuple, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Axes, DTypeLike, Float, Int, ResultT, TensorLike
from pangrad.dialects.tensorflow._framework.op import Alike, AlikeList, Input, engine_dtype, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops.reductions import axes_of, length
from pangrad.ops import decompositions, linalg
from pangrad.ops.composites import matrices
from pangrad.ops.einsum import einsum as contract
from pangrad.ops.statistics import vector_norm

Order: TypeAlias = float | Any  # of a norm: a number, "euclidean" or "fro"
_ROOT_STEPS = 40  # each halves the error until it is small, so this serves eigenvalues from 1e-18 to 1e18


def _oriented(x: EagerTensor, transpose: bool, adjoint: bool) -> EagerTensor:
    return linalg.adjoint(x) if adjoint else ops.matrix_transpose(x) if transpose else x


@op("MatMul", hints=("a_is_sparse", "b_is_sparse"), product=True)
def matmul(
    a: Alike, b: Alike, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False,
    adjoint_b: bool = False, a_is_sparse: bool = False, b_is_sparse: bool = False,
    output_type: DTypeLike | None = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The matrix product, of `a` and `b` as they are or transposed, with broadcasting over the batch."""
    if ops.ndim(a) < 2 or ops.ndim(b) < 2:
        raise ShapeError(f"matmul needs matrices, but got shapes {ops.shape(a)} and {ops.shape(b)}.")
    if output_type is not None:
        a, b = (ops.astype(x, engine_dtype(output_type), copy=False) for x in (a, b))
    return ops.matmul(_oriented(a, transpose_a, adjoint_a), _oriented(b, transpose_b, adjoint_b))


@op("MatVec", hints=("a_is_sparse", "b_is_sparse"), product=True)
def matvec(
    a: Alike,
    b: Alike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of matrices and vectors."""
    return ops.squeeze(ops.matmul(_oriented(a, transpose_a, adjoint_a), ops.expand_dims(b, -1)), -1)


@op("Tensordot", product=True)
def tensordot(a: Alike, b: Alike, axes: Axes, name: str | None = None) -> Tensor:
    """The sums of products over paired axes: two lists, or so many of the last of `a` and the first of `b`."""
    paired: Any = axes if isinstance(axes, int) else tuple([each] if isinstance(each, int) else each for each in axes)
    return ops.tensordot(a, b, axes=paired)


@op("Einsum", product=True)
def _contract(equation: str, inputs: AlikeList, name: str | None = None) -> Tensor:
    return contract(equation, *inputs)


@public(hints=("optimize",))
def einsum(equation: str, *inputs: TensorLike, optimize: str = "greedy", name: str | None = None) -> Tensor:
    """The sums of products that an equation such as "ij,jk->ik" describes."""
    return _contract(equation, inputs, name=name)


@op("norm")
def norm(
    tensor: Input,
    ord: Order = "euclidean",
    axis: Axes = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The norm of the whole, of the vectors along one axis, or of the matrices along two."""
    of_matrices = isinstance(axis, list | tuple) and len(axis) == 2
    if ord in ("euclidean", "fro" if of_matrices else 2):
        return length(tensor, axis=axes_of(axis), keepdims=bool(keepdims))
    if of_matrices and not isinstance(axis, int):
        return linalg.matrix_norm(tensor, keepdims=bool(keepdims), ord=ord, axes=axis)
    return vector_norm(tensor, axis=axes_of(axis), keepdims=bool(keepdims), ord=ord)


@public
def normalize(
    tensor: TensorLike, ord: Order = "euclidean", axis: Axes = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The tensor divided by its `norm`, and that norm."""
    size = norm(tensor, ord, axis, keepdims=True)
    return tensor / size, size


@op("MatrixSolve")
def solve(matrix: Alike, rhs: Alike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The x for which `matrix @ x` is `rhs`."""
    if ops.ndim(rhs) < 2:
        raise ShapeError(f"The right-hand side must be a matrix, not of shape {rhs.shape}.")
    return linalg.solve(_oriented(matrix, False, adjoint), rhs)


@op("MatrixTriangularSolve")
def triangular_solve(
    matrix: Alike, rhs: Alike, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """Like `solve`, reading only the lower or the upper triangle of `matrix`."""
    return matrices.solve_triangular(_oriented(matrix, False, adjoint), rhs, upper=lower == adjoint)


class LogMatrixDeterminant(NamedTuple, Generic[ResultT]):
    sign: ResultT
    log_abs_determinant: ResultT


class Qr(NamedTuple, Generic[ResultT]):
    q: ResultT
    r: ResultT


def _factor_specs(x: Tensor, full_matrices: bool) -> list[TensorSpec]:
    """Of the singular values, the left and the right vectors, and the triangle of a QR decomposition."""
    if x.shape.rank is None:
        return [TensorSpec(None, x.dtype.real_dtype), *[TensorSpec(None, x.dtype)] * 3]
    *batch, rows, columns = x.shape.with_rank_at_least(2).sizes
    fewer = None if None in (rows, columns) else min(rows, columns)
    left, right = (rows, columns) if full_matrices else (fewer, fewer)
    factors = [TensorSpec([*batch, *sizes], x.dtype) for sizes in ((rows, left), (columns, right), (left, columns))]
    return [TensorSpec([*batch, fewer], x.dtype.real_dtype), *factors]


def _svd_specs(x: Tensor, full_matrices: bool, compute_uv: bool) -> TensorSpec | tuple[TensorSpec, ...]:
    specs = _factor_specs(x, full_matrices)
    return tuple(specs[:3]) if compute_uv else specs[0]


@op("Qr", result=lambda x, full_matrices: Qr(*_factor_specs(x, full_matrices)[1::2]))
def qr(input: Input, full_matrices: bool = False, name: str | None = None) -> Qr[Tensor]:
    """An orthonormal `q` and an upper triangle `r` whose product is the matrix."""
    return Qr(*linalg.qr(input, mode="complete" if full_matrices else "reduced"))


@op("Svd", result=_svd_specs)
def svd(tensor: Input, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """The falling singular values and, with `compute_uv`, the left and the right vectors as columns."""
    if not compute_uv:
        return linalg.svdvals(tensor)
    left, values, right = linalg.svd(tensor, full_matrices=full_matrices)
    return values, left, linalg.adjoint(right)


@op("Cross", result=lambda a, b: TensorSpec(a.shape.merge_with(b.shape), a.dtype))
def cross(a: Alike, b: Alike, name: str | None = None) -> Tensor:
    """The cross product along the last axis, which has size 3."""
    return linalg.cross(a, b)


@op("MatrixBandPart")
def band_part(input: Input, num_lower: Int, num_upper: Int, name: str | None = None) -> Tensor:
    """With zeros outside a band of so many diagonals below and above the main one. A negative count keeps all."""
    return matrices.band(input, num_lower, num_upper)


def _of_square(x: Tensor, axes: int, is_complex: bool = False) -> TensorSpec:
    """The spec of a number (0), a vector (1) or a matrix (2) for each square matrix."""
    sides = x.shape.with_rank_at_least(2)[-2:].with_rank(2)
    wide = dtypes.complex128 if x.dtype.real_dtype is dtypes.float64 else dtypes.complex64
    side = sides[:1].merge_with(sides[1:]).as_list()
    return TensorSpec(x.shape[:-2].concatenate(side * axes), wide if is_complex else x.dtype)


@op("det", result=lambda x: _of_square(x, 0))
def det(input: Input, name: str | None = None) -> Tensor:
    """The determinant."""
    return decompositions.det(input)


@op("slogdet", result=lambda x: LogMatrixDeterminant(_of_square(x, 0), _of_square(x, 0)))
def slogdet(input: Input, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The determinant's sign, and the logarithm of its size."""
    sign, logarithm = linalg.slogdet(input)
    return LogMatrixDeterminant(sign, ops.astype(logarithm, ops.dtype(input), copy=False))


@op("cholesky")
def cholesky(input: Input, name: str | None = None) -> Tensor:
    """The lower triangle L of a positive definite matrix that equals `L @ adjoint(L)`. Any other gives NaNs."""
    try:
        return linalg.cholesky(input)
    except decompositions.LinAlgError:
        failed = ops.expand_dims(ops.greater(matrices.first_indefinite_block(input), 0), (-2, -1))
    factors = linalg.cholesky(ops.where(failed, matrices.identity_for(input), input))
    return ops.tril(ops.multiply(factors, ops.astype(ops.where(failed, np.nan, 1.0), ops.dtype(input))))


@op("eig", result=lambda x: (_of_square(x, 1, True), _of_square(x, 2, True)))
def eig(tensor: Input, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The complex eigenvalues, and the eigenvectors as columns."""
    values, vectors = linalg.eig(tensor)
    return values, vectors


@op("eigvals", result=lambda x: _of_square(x, 1, True))
def eigvals(tensor: Input, name: str | None = None) -> Tensor:
    """The complex eigenvalues."""
    return linalg.eigvals(tensor)


def _from_lower_triangle(x: EagerTensor) -> EagerTensor:
    """Only that triangle is read, so only it gets a gradient."""
    return ops.add(ops.tril(x), linalg.adjoint(ops.tril(x, k=-1)))


@op("eigh")
def eigh(tensor: Input, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Of a symmetric or Hermitian matrix: the rising eigenvalues, and the eigenvectors as columns."""
    return linalg.eigh(_from_lower_triangle(tensor))


@op("eigvalsh")
def eigvalsh(tensor: Input, name: str | None = None) -> Tensor:
    """The rising eigenvalues of a symmetric or Hermitian matrix."""
    return linalg.eigvalsh(_from_lower_triangle(tensor))


@op("expm", result=lambda x: _of_square(x, 2))
def expm(input: Input, name: str | None = None) -> Tensor:
    """The matrix exponential."""
    return linalg.matrix_exp(input)


@op("trace")
def trace(x: Input, name: str | None = None) -> Tensor:
    """The sum of the main diagonal."""
    return ops.astype(linalg.trace(x), ops.dtype(x), copy=False)


@op("adjoint")
def adjoint(matrix: Input, name: str | None = None) -> Tensor:
    """The conjugate of the transposed matrix."""
    return linalg.adjoint(matrix)


@op("matrix_transpose")
def matrix_transpose(a: Input, name: str | None = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """With the last two axes swapped."""
    return _oriented(a, True, conjugate)


@op("inv")
def inv(input: Input, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of the matrix, or of its `adjoint`."""
    return decompositions.inv(_oriented(input, False, adjoint))


@op("pinv", hints=("validate_args",))
def pinv(a: Input, rcond: Float = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The pseudo-inverse, for which singular values below `rcond` times the largest count as 0."""
    usual = 10 * max(ops.shape(a)[-2:]) * float(np.finfo(ops.dtype(a)).eps)
    return linalg.pinv(a, rtol=usual if rcond is None else rcond)


@op("logdet")
def logdet(matrix: Input, name: str | None = None) -> Tensor:
    """The logarithm of the determinant of a positive definite matrix."""
    sign, logarithm = linalg.slogdet(matrix)
    return ops.where(ops.greater(ops.real(sign), 0), logarithm, np.nan)


@op("cholesky_solve")
def cholesky_solve(chol: Alike, rhs: Alike, name: str | None = None) -> Tensor:
    """The x for which `a @ x` is `rhs`, from the Cholesky factor of `a`."""
    return matrices.cholesky_solve(chol, rhs)


@op("MatrixSolveLs")
def lstsq(matrix: Alike, rhs: Alike, l2_regularizer: Float = 0.0, fast: bool = True, name: str | None = None) -> Tensor:
    """The shortest x that brings `matrix @ x` nearest to `rhs`. Only the `fast` way takes the regularizer."""
    if not (fast and l2_regularizer):
        return ops.matmul(linalg.pinv(matrix), rhs)
    normal: EagerTensor = ops.matmul(linalg.adjoint(matrix), matrix) + l2_regularizer * matrices.identity_for(matrix)
    return linalg.solve(normal, ops.matmul(linalg.adjoint(matrix), rhs))


@op("matrix_rank", hints=("validate_args",), gradient=False)
def matrix_rank(a: Input, tol: Float = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The number of singular values above `tol`, which by default allows for rounding."""
    return ops.astype(linalg.matrix_rank(a, atol=tol, rtol=None if tol is None else 0), np.int32)


class Lu(NamedTuple, Generic[ResultT]):
    lu: ResultT
    p: ResultT


@op("Lu")
def lu(input: Input, output_idx_type: DTypeLike = dtypes.int32, name: str | None = None) -> Lu[Tensor]:
    """Both triangles in one matrix, and the order of the input's rows that their product has."""
    packed, pivots = apply(decompositions.LU, (input,), ())[:2]
    order = ops.argmax(decompositions.permutation(pivots, ops.shape(input)[-2], np.float32), axis=-2)
    return Lu(packed, ops.astype(order, engine_dtype(output_idx_type)))


@op("MatrixSquareRoot", result=lambda x: _of_square(x, 2))
def sqrtm(input: Input, name: str | None = None) -> Tensor:
    """The principal square root, by Denman and Beavers' iteration."""
    root: EagerTensor = ops.astype(input, np.complex128 if input.dtype.is_complex else np.float64)
    inverse = matrices.identity_for(root)
    for _ in range(_ROOT_STEPS):
        root, inverse = (root + decompositions.inv(inverse)) / 2, (inverse + decompositions.inv(root)) / 2
    return ops.astype(root, ops.dtype(input))
