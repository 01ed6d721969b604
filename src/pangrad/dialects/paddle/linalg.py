"""Products, norms and decompositions."""

from __future__ import annotations

import functools
import math
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle._registry import FUNCTIONS, axes_of, declare, function, method, nameable
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.ops import decompositions, statistics
from pangrad.ops import einsum as contractions
from pangrad.ops import linalg as engine

__all__ = [
    "cholesky", "corrcoef", "cov", "cross", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "matmul", "matrix_exp",
    "matrix_norm", "matrix_power", "matrix_rank", "multi_dot", "norm", "pinv", "qr", "slogdet", "solve", "svd",
    "vector_norm",
]  # fmt: skip


@method
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Any:
    return ops.matmul(x.mT if transpose_x and x.ndim > 1 else x, y.mT if transpose_y and y.ndim > 1 else y)


@method
def norm(x: Tensor, p: Any = None, axis: Any = None, keepdim: bool = False) -> Any:
    """Of vectors, or over two axes of matrices."""
    axes = axes_of(axis)
    if p in (None, "fro"):
        p = 2
    elif p == "nuc" or (isinstance(axes, tuple) and len(axes) == 2):
        return engine.matrix_norm(x, ord=p, axes=axes or (-2, -1), keepdims=keepdim)
    return vector_norm(x, p, axes, keepdim)


@nameable
def vector_norm(x: Tensor, p: float = 2.0, axis: Any = None, keepdim: bool = False) -> Any:
    axes = axes_of(axis)
    if not (math.isinf(p) and ops.requires_grad(x)):
        return statistics.vector_norm(x, ord=p, axis=axes, keepdims=keepdim)
    # Each of the tied extremes gets the whole gradient.
    sizes, peak = ops.abs(x), statistics.vector_norm(ops.detach(x), ord=p, axis=axes, keepdims=True)
    tied = ops.sum(ops.where(ops.equal(sizes - peak, 0), sizes - peak, 0), axis=axes, keepdims=keepdim)
    return tied + ops.reshape(peak, ops.shape(tied))


@method
def tensordot(x: Tensor, y: Tensor, axes: Any = 2) -> Any:
    """One list of axes serves both tensors. Of two lists, the shorter is completed from the longer."""
    axes = axes.tolist() if isinstance(axes, Tensor) else axes
    if isinstance(axes, int):
        return ops.tensordot(x, y, axes=axes)
    lists = [axes] if not axes or isinstance(axes[0], int) else axes[:2]
    first, second = lists[0], lists[-1]
    return ops.tensordot(x, y, axes=((*first, *second[len(first) :]), (*second, *first[len(second) :])))


@function
def einsum(equation: str, *operands: Tensor) -> Any:
    result = contractions.einsum(equation, *operands)
    return ops.copy(result) if len(operands) == 1 else result  # which may be a view


@method
def cross(x: Tensor, y: Tensor, axis: int | None = None) -> Any:
    return engine.cross(x, y, axis=x.shape.index(3) if axis is None else axis)


declare("mm", lambda input, mat2: ops.matmul(input, mat2))
declare("bmm", lambda x, y: ops.matmul(x, y))
declare("mv", lambda x, vec: ops.matmul(x, vec))
declare("dot", lambda x, y: ops.vecdot(ops.conj(x) if ops.dtype(x).kind == "c" else x, y))
declare("inner", lambda x, y: ops.tensordot(x, y, axes=((-1,), (-1,))))
declare("outer", lambda x, y: engine.outer(ops.flatten(x), ops.flatten(y)))
declare("addmm", lambda input, x, y, beta=1.0, alpha=1.0: beta * input + alpha * (x @ y) if beta else alpha * (x @ y))
declare("trace", lambda x, offset=0, axis1=0, axis2=1: x.diagonal(offset, axis1, axis2).sum(-1, x.dtype))
declare("dist", lambda x, y, p=2: norm(x - y, p))
declare("cdist", lambda x, y, p=2.0: statistics.pairwise_distances(x, y, ord=p), method=False)
declare("inverse", lambda x: decompositions.inv(x))
declare("cholesky", lambda x, upper=False: engine.cholesky(x, upper=upper))
declare("matrix_power", lambda x, n: engine.matrix_power(x, n))

inv, cholesky, matrix_power = FUNCTIONS["inverse"], FUNCTIONS["cholesky"], FUNCTIONS["matrix_power"]
det = nameable(lambda x: decompositions.det(x))
slogdet = nameable(lambda x: ops.stack(list(engine.slogdet(x))))
solve = nameable(lambda x, y: engine.solve(x, y))
eig = nameable(lambda x: tuple(engine.eig(x)))
eigvals = nameable(lambda x: engine.eigvals(x))
eigh = nameable(lambda x, UPLO="L": tuple(engine.eigh(x if UPLO == "L" else x.mT)))
eigvalsh = nameable(lambda x, UPLO="L": eigh(x, UPLO)[0])
svd = nameable(lambda x, full_matrices=False: tuple(engine.svd(x, full_matrices=full_matrices)))
qr = nameable(lambda x, mode="reduced": engine.qr(x)[1] if mode == "r" else tuple(engine.qr(x, mode=mode)))
pinv = nameable(lambda x, rcond=1e-15: engine.pinv(x, rtol=rcond))
matrix_rank = nameable(lambda x, tol=None: engine.matrix_rank(x, atol=tol))
multi_dot = nameable(lambda x: functools.reduce(ops.matmul, x))
matrix_exp = nameable(lambda x: engine.matrix_exp(x))
matrix_norm = nameable(lambda x, p="fro", axis=(-2, -1), keepdim=False: norm(x, p, axis, keepdim))


@nameable
def cov(x: Tensor, rowvar: bool = True, ddof: bool = True) -> Any:
    rows = x if rowvar else x.T
    centred = rows - ops.mean(rows, axis=-1, keepdims=True)
    return ops.squeeze(centred @ centred.T / (rows.shape[-1] - ddof))


@nameable
def corrcoef(x: Tensor, rowvar: bool = True) -> Any:
    covariance = cov(x, rowvar)
    if not covariance.ndim:
        return covariance / covariance
    spread = ops.sqrt(ops.diagonal(covariance))
    return covariance / engine.outer(spread, spread)


@method
def kron(x: Tensor, y: Tensor) -> Any:
    rank = max(x.ndim, y.ndim)
    outer, inner = ([1] * (rank - z.ndim) + z.shape for z in (x, y))
    product = ops.reshape(x, [n for size in outer for n in (size, 1)]) * ops.reshape(
        y, [n for size in inner for n in (1, size)]
    )
    return ops.reshape(product, [a * b for a, b in zip(outer, inner, strict=True)])
