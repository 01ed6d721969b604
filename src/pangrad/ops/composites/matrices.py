"""Matrices that are built from others, and linear algebra that is made of the decompositions."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import decompositions, linalg


def identity_for(x: TensorT) -> TensorT:
    """One identity matrix with as many columns as `x`, of its type and on its device."""
    return ops.as_class(ops.eye(ops.shape(x)[-1], dtype=ops.dtype(x), device=ops.device(x)), x._result)


def inner(a: TensorT, b: BaseTensor) -> TensorT:
    """The sums of products over the last axes. A scalar just multiplies."""
    return ops.tensordot(a, b, axes=([-1], [-1])) if ops.ndim(a) and ops.ndim(b) else a * b


def kron(a: TensorT, b: BaseTensor) -> TensorT:
    """The Kronecker product: a block for each element of `a`, which is `b` times it."""
    rank = max(ops.ndim(a), ops.ndim(b))
    left, right = ((1,) * (rank - ops.ndim(x)) + ops.shape(x) for x in (a, b))
    spread = ops.reshape(a, [n for size in left for n in (size, 1)])
    product = spread * ops.reshape(b, [n for size in right for n in (1, size)])
    return ops.reshape(product, [m * n for m, n in zip(left, right, strict=True)])


def multi_dot(matrices: Sequence[TensorT]) -> TensorT:
    """The product of a chain of matrices."""
    return functools.reduce(ops.matmul, matrices)


def vander(x: TensorT, columns: int | None = None, *, increasing: bool = False) -> TensorT:
    """The powers of a vector's elements, one power a column."""
    powers = ops.arange(ops.shape(x)[0] if columns is None else columns, device=ops.device(x))
    return ops.expand_dims(x, 1) ** (powers if increasing else ops.flip(powers, axis=0))


def diag_embed(x: TensorT, offset: int = 0, axes: tuple[int, int] = (-2, -1)) -> TensorT:
    """Square matrices on `axes`, with the last axis of `x` on a diagonal and zeros elsewhere."""
    *batch, length = ops.shape(x)
    side = length + abs(offset)
    square = ops.as_class(ops.zeros((*batch, side, side), dtype=ops.dtype(x), device=ops.device(x)), x._result)
    ops.write(ops.diagonal(square, offset=offset), x)
    return ops.moveaxis(square, (-2, -1), axes)


def block_diag(blocks: Sequence[TensorT]) -> TensorT:
    """One matrix with the given ones along its diagonal, and zeros elsewhere."""
    width, left, rows = sum(ops.shape(x)[1] for x in blocks), 0, []
    for block in blocks:
        rows.append(ops.pad(block, [(0, 0), (left, width - left - ops.shape(block)[1])]))
        left += ops.shape(block)[1]
    return ops.concat(rows)


def fill_diagonal(x: TensorT, value: complex | BaseTensor, *, wrap: bool = False) -> TensorT:
    """Write `value` where all indices are equal. With `wrap`, a tall matrix starts again after a row. Returns `x`."""
    if wrap and ops.ndim(x) == 2:
        rows, columns = ops.shape(x)
        for start in range(0, rows, columns + 1):
            fill_diagonal(ops.slice_axis(x, 0, start, start + columns), value)
        return x
    line = x
    while ops.ndim(line) > 1:
        line = ops.diagonal(line)
    ops.write(line, value)
    return x


def logdet(x: TensorT) -> TensorT:
    """The logarithm of the determinant: NaN if that is negative."""
    sign, size = linalg.slogdet(x)
    return size + ops.log(sign)


def solve_triangular(a: TensorT, b: BaseTensor, *, upper: bool, unit_diagonal: bool = False) -> TensorT:
    """The `x` for which `a @ x` is `b`. Only one triangle of `a` is read, and with `unit_diagonal` not its diagonal."""
    triangle = ops.triu(a, k=int(unit_diagonal)) if upper else ops.tril(a, k=-int(unit_diagonal))
    return linalg.solve(triangle + identity_for(a) if unit_diagonal else triangle, b)


def cholesky_solve(factor: TensorT, b: BaseTensor, *, upper: bool = False) -> TensorT:
    """The `x` for which `a @ x` is `b`, from the Cholesky factor of `a`."""
    lower = linalg.adjoint(factor) if upper else factor
    return solve_triangular(linalg.adjoint(lower), solve_triangular(lower, b, upper=False), upper=True)


def cholesky_inverse(factor: TensorT, *, upper: bool = False) -> TensorT:
    """The inverse of a matrix, from its Cholesky factor."""
    return cholesky_solve(factor, identity_for(factor), upper=upper)


def first_indefinite_block(x: TensorT) -> TensorT:
    """The order of the first leading block that isn't positive definite, or 0. Reads the lower triangle."""
    found = ops.as_class(ops.zeros(ops.shape(x)[:-2], dtype="int32", device=ops.device(x)), x._result)
    for order in range(ops.shape(x)[-1], 0, -1):
        block = ops.tril(ops.getitem(ops.detach(x), (..., slice(order), slice(order))))
        least = ops.select(linalg.eigvalsh(ops.where(ops.isfinite(block), block, 0)), -1, 0)
        found = ops.where((least <= 0) | ops.any(ops.isnan(block), axis=(-2, -1)), order, found)
    return found


def condition_number(x: TensorT, ord: float | str = 2) -> TensorT:
    """The norm of a matrix times that of its inverse."""
    if ord in (2, -2):
        values = linalg.svdvals(x)
        largest, least = ops.select(values, -1, 0), ops.select(values, -1, -1)
        return largest / least if ord == 2 else least / largest
    return linalg.matrix_norm(x, ord=ord) * linalg.matrix_norm(linalg.inv(x), ord=ord)


def with_diagonal(x: TensorT, diagonal: BaseTensor, offset: int = 0) -> TensorT:
    """Matrices with the last axis of `diagonal` on the diagonal that lies `offset` above the main one."""
    rows, columns = ops.shape(x)[-2:]
    length = min(rows + min(offset, 0), columns - max(offset, 0))
    if ops.shape(diagonal)[-1] != length:
        raise ShapeError(f"Diagonal {offset} of shape {ops.shape(x)} can't take values of shape {ops.shape(diagonal)}.")
    spare = (rows if offset >= 0 else columns) - length
    if spare:
        diagonal = ops.pad(diagonal, [*[(0, 0)] * (ops.ndim(diagonal) - 1), (0, spare)])
    elsewhere = ops.logical_not(ops.eye(rows, columns, k=offset, dtype=bool, device=ops.device(x)))
    return ops.where(elsewhere, x, ops.expand_dims(diagonal, -1 if offset >= 0 else -2))


def lu_solve(packed: TensorT, pivots: TensorT, b: BaseTensor, *, adjoint: bool = False) -> TensorT:
    """The `x` for which `a @ x` is `b`, from the LU factorization of `a`, or with `adjoint` of its adjoint."""
    order = decompositions.permutation(pivots, ops.shape(packed)[-1], ops.dtype(packed))
    lower, upper = decompositions.triangles(packed)
    if adjoint:
        return ops.matmul(order, linalg.solve(linalg.adjoint(lower), linalg.solve(linalg.adjoint(upper), b)))
    return linalg.solve(upper, linalg.solve(lower, ops.matrix_transpose(order) @ b))


def householder_product(vectors: TensorT, scales: BaseTensor, columns: int) -> TensorT:
    """The first `columns` of the product of the reflections whose vectors lie below the diagonal."""
    *batch, rows, count = ops.shape(vectors)
    kind: dict[str, Any] = {"dtype": ops.dtype(vectors), "device": ops.device(vectors)}
    vectors = ops.tril(vectors, k=-1) + ops.eye(rows, count, **kind)
    result = ops.as_class(ops.zeros((*batch, rows, columns), **kind) + ops.eye(rows, columns, **kind), vectors._result)
    for place in reversed(range(ops.shape(scales)[-1])):
        vector = ops.slice_axis(vectors, -1, place, place + 1)
        scale = ops.expand_dims(ops.select(scales, -1, place), (-2, -1))
        result = result - (vector * scale) @ (linalg.adjoint(vector) @ result)
    return result


def tensor_inverse(x: TensorT, axes: int) -> TensorT:
    """The inverse under `tensordot` over the first `axes` of `x`."""
    shape = ops.shape(x)
    inverse = linalg.inv(ops.reshape(x, (math.prod(shape[:axes]), math.prod(shape[axes:]))))
    return ops.reshape(inverse, shape[axes:] + shape[:axes])


def low_rank_svd(x: TensorT, probes: BaseTensor, iterations: int) -> linalg.SVDResult[TensorT]:
    """Nearly the leading singular triples, one for each random column of `probes` (Halko, Martinsson and Tropp)."""
    basis = linalg.qr(x @ probes).Q
    for _ in range(iterations):
        basis = linalg.qr(x @ linalg.qr(linalg.adjoint(x) @ basis).Q).Q
    u, s, vh = linalg.svd(linalg.adjoint(basis) @ x, full_matrices=False)
    return linalg.SVDResult(basis @ u, s, vh)


def band(x: TensorT, below: int, above: int) -> TensorT:
    """With zeros outside so many diagonals below and above the main one. A negative count keeps all."""
    x = x if below < 0 else ops.triu(x, k=-below)
    return x if above < 0 else ops.tril(x, k=above)
