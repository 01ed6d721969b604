"""`tf.linalg`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow._framework.op import Alike, AlikeList, Input, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._ops.arrays import eye, global_norm  # noqa: F401
from pangrad.dialects.tensorflow._ops.reductions import axes_of, length
from pangrad.ops import decompositions as _factors
from pangrad.ops import linalg as _engine
from pangrad.ops.einsum import einsum as _einsum
from pangrad.ops.statistics import vector_norm as _vector_norm

lazy(__name__, {".nn": ["l2_normalize"]})


def _oriented(x: Any, transpose: bool, adjoint: bool) -> Any:
    return _engine.adjoint(x) if adjoint else ops.matrix_transpose(x) if transpose else x


@op("MatMul", product=True)
def matmul(
    a: Alike, b: Alike, transpose_a: Any = False, transpose_b: Any = False, adjoint_a: Any = False,
    adjoint_b: Any = False, a_is_sparse: Any = False, b_is_sparse: Any = False, name: str | None = None,
) -> Any:  # fmt: skip
    if ops.ndim(a) < 2 or ops.ndim(b) < 2:
        raise ShapeError(f"matmul needs matrices, but got shapes {ops.shape(a)} and {ops.shape(b)}.")
    return ops.matmul(_oriented(a, transpose_a, adjoint_a), _oriented(b, transpose_b, adjoint_b))


@op("MatVec", product=True)
def matvec(a: Alike, b: Alike, transpose_a: Any = False, adjoint_a: Any = False, name: str | None = None) -> Any:
    return ops.squeeze(ops.matmul(_oriented(a, transpose_a, adjoint_a), ops.expand_dims(b, -1)), -1)


@op("Tensordot", product=True)
def tensordot(a: Alike, b: Alike, axes: Any, name: str | None = None) -> Any:
    paired: Any = axes if isinstance(axes, int) else tuple([each] if isinstance(each, int) else each for each in axes)
    return ops.tensordot(a, b, axes=paired)


@op("Einsum", product=True)
def _contract(equation: str, inputs: AlikeList, name: str | None = None) -> Any:
    return _einsum(equation, *inputs)


def einsum(equation: str, *inputs: Any, optimize: str = "greedy", name: str | None = None) -> Any:
    return _contract(equation, inputs, name=name)


@op("norm")
def norm(tensor: Input, ord: Any = "euclidean", axis: Any = None, keepdims: Any = None, name: str | None = None) -> Any:
    of_matrices = isinstance(axis, list | tuple) and len(axis) == 2
    if ord in ("euclidean", "fro" if of_matrices else 2):
        return length(tensor, axis=axes_of(axis), keepdims=bool(keepdims))
    if of_matrices:
        return _engine.matrix_norm(tensor, keepdims=bool(keepdims), ord=ord, axes=axis)
    return _vector_norm(tensor, axis=axes_of(axis), keepdims=bool(keepdims), ord=ord)


def normalize(tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None) -> tuple[Any, Any]:
    size = norm(tensor, ord, axis, keepdims=True)
    return tensor / size, size


def _of_matrices(name: str, function: Callable[[Any], Any]) -> Any:
    def body(input: Input) -> Any:
        return function(input)

    body.__name__ = body.__qualname__ = name
    return op(name)(body)


def _pseudo_inverse(x: Any) -> Any:
    return _engine.pinv(x, rtol=10 * max(ops.shape(x)[-2:]) * float(np.finfo(ops.dtype(x)).eps))


def _log_determinant(x: Any) -> Any:
    """Of a positive definite matrix."""
    sign, logarithm = _engine.slogdet(x)
    return ops.where(ops.greater(ops.real(sign), 0), logarithm, np.nan)


inv, det = _of_matrices("inv", _factors.inv), _of_matrices("det", _factors.det)
cholesky, pinv = _of_matrices("cholesky", _engine.cholesky), _of_matrices("pinv", _pseudo_inverse)
eigh, eigvalsh = _of_matrices("eigh", _engine.eigh), _of_matrices("eigvalsh", _engine.eigvalsh)
eig, eigvals = _of_matrices("eig", _engine.eig), _of_matrices("eigvals", _engine.eigvals)
slogdet, logdet = _of_matrices("slogdet", _engine.slogdet), _of_matrices("logdet", _log_determinant)
expm, trace = _of_matrices("expm", _engine.matrix_exp), _of_matrices("trace", _engine.trace)
adjoint, diag_part = _of_matrices("adjoint", _engine.adjoint), _of_matrices("diag_part", ops.diagonal)
matrix_transpose = _of_matrices("matrix_transpose", ops.matrix_transpose)


@op("MatrixSolve")
def solve(matrix: Alike, rhs: Alike, adjoint: bool = False, name: str | None = None) -> Any:
    if ops.ndim(rhs) < 2:
        raise ShapeError(f"The right-hand side must be a matrix, not of shape {rhs.shape}.")
    return _engine.solve(_oriented(matrix, False, adjoint), rhs)


@op("MatrixTriangularSolve")
def triangular_solve(
    matrix: Alike, rhs: Alike, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Any:
    return _engine.solve(_oriented((ops.tril if lower else ops.triu)(matrix), False, adjoint), rhs)


class Qr(NamedTuple):
    q: Any
    r: Any


def _factor_specs(x: Any, full_matrices: bool) -> list[TensorSpec]:
    """Of the singular values, the left and the right vectors, and the triangle of a QR decomposition."""
    if x.shape.rank is None:
        return [TensorSpec(None, x.dtype.real_dtype), *[TensorSpec(None, x.dtype)] * 3]
    *batch, rows, columns = x.shape.with_rank_at_least(2).sizes
    fewer = None if None in (rows, columns) else min(rows, columns)
    left, right = (rows, columns) if full_matrices else (fewer, fewer)
    matrices = [TensorSpec([*batch, *sizes], x.dtype) for sizes in ((rows, left), (columns, right), (left, columns))]
    return [TensorSpec([*batch, fewer], x.dtype.real_dtype), *matrices]


def _svd_specs(x: Any, full_matrices: bool, compute_uv: bool) -> Any:
    specs = _factor_specs(x, full_matrices)
    return tuple(specs[:3]) if compute_uv else specs[0]


@op("Qr", result=lambda x, full_matrices: Qr(*_factor_specs(x, full_matrices)[1::2]))
def qr(input: Input, full_matrices: bool = False, name: str | None = None) -> Any:
    return Qr(*_engine.qr(input, mode="complete" if full_matrices else "reduced"))


@op("Svd", result=_svd_specs)
def svd(tensor: Input, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    if not compute_uv:
        return _engine.svdvals(tensor)
    left, values, right = _engine.svd(tensor, full_matrices=full_matrices)
    return values, left, _engine.adjoint(right)


@op("Cross")
def cross(a: Alike, b: Alike, name: str | None = None) -> Any:
    return _engine.cross(a, b)


@op("MatrixDiag")
def diag(diagonal: Input, name: str | None = None) -> Any:
    return ops.where(ops.eye(ops.shape(diagonal)[-1], dtype=bool), ops.expand_dims(diagonal, -1), 0)


@op("MatrixSetDiag")
def set_diag(input: Alike, diagonal: Alike, name: str | None = None) -> Any:
    rows, columns = ops.shape(input)[-2:]
    return ops.where(
        ops.eye(rows, columns, dtype=bool), ops.expand_dims(diagonal, -1 if rows <= columns else -2), input
    )


@op("MatrixBandPart")
def band_part(input: Input, num_lower: int, num_upper: int, name: str | None = None) -> Any:
    input = input if num_lower < 0 else ops.triu(input, k=-num_lower)
    return input if num_upper < 0 else ops.tril(input, k=num_upper)
