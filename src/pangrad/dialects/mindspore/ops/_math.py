"""Arithmetic with options, reductions and products."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, axes, choice
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor, starting_from, total_type
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.ops import decompositions, linalg, statistics
from pangrad.ops.composites import matrices, pointwise
from pangrad.ops.einsum import einsum as _einsum


@public(method=True)
def add(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """`input + alpha * other`."""
    return as_tensor(input + (other if alpha == 1 else other * alpha))


@public(method=True)
def sub(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """`input - alpha * other`."""
    return as_tensor(input - (other if alpha == 1 else other * alpha))


@public(method=True)
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """The quotients, exact or rounded by `rounding_mode`: "floor" or "trunc"."""
    if rounding_mode == "floor":
        return as_tensor(input // other)
    if choice("div", "rounding_mode", rounding_mode, (None, "floor", "trunc")) is None:
        return as_tensor(input / other)
    return as_tensor(pointwise.truncated_divide(input, other))


@public(method=True)
def true_divide(dividend: Operand, divisor: Operand) -> Tensor:
    """The exact quotients."""
    return div(dividend, divisor)


@public
def tensor_div(x: Operand, y: Operand) -> Tensor:
    """Another name for `true_divide`."""
    return div(x, y)


@public(method=True)
def pow(input: Operand, exponent: Operand) -> Tensor:
    """Each element to the power of `exponent`."""
    return as_tensor(input**exponent)


@public
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Each element, rounded to so many `decimals`. Halves go to the even side."""
    return pointwise.round_to(input, decimals) if decimals else ops.round(input)


@public
def addn(x: Sequence[Tensor]) -> Tensor:
    """The sum of several tensors of one shape."""
    return functools.reduce(ops.add, x)


@public(method=True)
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """The point that lies `weight` of the way from `input` to `end`."""
    return pointwise.lerp(input, end, weight)


@public(method=True)
def clamp(input: Tree, min: Operand | None = None, max: Operand | None = None) -> Tree:
    """Each element, kept between `min` and `max`. It also takes a list of tensors."""
    if isinstance(input, tuple | list):
        return type(input)(clamp(x, min, max) for x in input)
    return ops.clip(input, min, max)


@public
def clip_by_value(x: Tree, clip_value_min: Operand | None = None, clip_value_max: Operand | None = None) -> Tree:
    """Unlike `clamp`, this keeps the type, and passes half of the gradient on a bound."""
    if isinstance(x, tuple | list):
        return type(x)(clip_by_value(part, clip_value_min, clip_value_max) for part in x)
    for limited, bound in ((ops.maximum, clip_value_min), (ops.minimum, clip_value_max)):
        x = x if bound is None else limited(x, bound).to(x.dtype)
    return x


@public(method=True)
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Whether each element is within `atol + rtol * abs(other)` of the other."""
    return pointwise.isclose(input, other, rtol, atol, equal_nan)


@public
def sum(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    """The sum along the axes, or of everything. Integers add up in 64 bits."""
    return as_tensor(input).sum(dim, dtype, keepdim)


@public
def mean(x: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """The mean along the axes, or of everything."""
    return as_tensor(x).mean(axis, keep_dims)


@public
def prod(input: Tensor, axis: Axes = None, keep_dims: bool = False, dtype: DTypeLike | None = None) -> Tensor:
    """The product along the axes, or of everything."""
    return ops.prod(input, axis=axes(axis), dtype=native(dtype, total_type(input)), keepdims=keep_dims)


@public(method=True)
def logsumexp(
    input: Tensor, dim: Axes = None, keepdim: bool = False, *, axis: Axes = None, keep_dims: bool = False
) -> Tensor:
    """`log(sum(exp(input)))`, without overflow. `axis` and `keep_dims` are the names of earlier releases."""
    return ops.logsumexp(input, axis=axes(axis if dim is None else dim), keepdims=keepdim or keep_dims)


@public
def count_nonzero(x: Tensor, axis: Axes = (), keep_dims: bool = False, dtype: DTypeLike = dtypes.int32) -> Tensor:
    """How many elements along the axes are not zero."""
    return ops.count_nonzero(x, axis=axes(axis), keepdims=keep_dims).to(dtype)


@public
def reduce_sum(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    """The sum, in the type of `x`."""
    return ops.sum(x, axis=axes(axis), dtype=ops.dtype(x), keepdims=keep_dims)


@public
def reduce_max(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    """The largest values along the axes, or of all."""
    return amax(as_tensor(x), axis, keep_dims)


@public
def reduce_min(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    """The smallest values along the axes, or of all."""
    return amin(as_tensor(x), axis, keep_dims)


@public
def all(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether every element along the axes is true."""
    return ops.all(as_tensor(input), axis=axes(axis), keepdims=keep_dims)


@public
def any(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether some element along the axes is true."""
    return ops.any(as_tensor(input), axis=axes(axis), keepdims=keep_dims)


@public
def reduce_prod(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    """The product, in the type of `x`."""
    return prod(x, axis, keep_dims, x.dtype)


@public
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    return linalg.trace(input).to(input.dtype)


@public(method=True)
def amax(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: float | None = None,
    where: Tensor | bool | None = None,
) -> Tensor:
    """The largest of `initial` and the values along the axes for which `where` is true."""
    return ops.max(starting_from(input, initial, where, ops.maximum), axis=axes(axis), keepdims=keepdims)


@public(method=True)
def amin(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: float | None = None,
    where: Tensor | bool | None = None,
) -> Tensor:
    """The smallest of `initial` and the values along the axes for which `where` is true."""
    return ops.min(starting_from(input, initial, where, ops.minimum), axis=axes(axis), keepdims=keepdims)


@public
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The place of the first largest value along `dim`, or in the flattened tensor."""
    return ops.argmax(input, axis=dim, keepdims=keepdim)


@public
def argmin(input: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The place of the first smallest value along `axis`, or in the flattened tensor, as int32."""
    return input.argmin(axis, keepdims)


@public
def max(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: float | None = None,
    where: Tensor | bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The largest values and their places. Without an axis, the place is always 0."""
    return input.max(axis, keepdims, initial=initial, where=where, return_indices=True)


@public
def min(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: float | None = None,
    where: Tensor | bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The smallest values and their places. Without an axis, the place is always 0."""
    return input.min(axis, keepdims, initial=initial, where=where, return_indices=True)


@public
def var(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, which divides by the count less `ddof`."""
    return ops.var(input, axis=axes(axis), correction=int(ddof), keepdims=keepdims)


@public
def std(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The standard deviation, which divides by the count less `ddof`."""
    return ops.std(input, axis=axes(axis), correction=int(ddof), keepdims=keepdims)


@public
def median(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The middle values, the lower of two, and their places."""
    return statistics.lower_median(input, axis=axis, keepdims=keepdims)


@public
def cumsum(x: Tensor, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """The running sums along an axis."""
    kept = None if ops.dtype(x) == dtypes.bool else ops.dtype(x)
    return ops.cumulative_sum(ops.flatten(x) if axis is None else x, axis=axis, dtype=native(dtype, kept))


@public(method=True)
def cumprod(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    """The running products along an axis."""
    return ops.cumulative_prod(input, axis=dim, dtype=native(dtype, ops.dtype(input)))


@public(method=True)
def norm(
    A: Tensor,
    ord: float | str | None = None,
    dim: Axes = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """A matrix norm, given an `ord` and two axes; else a vector norm."""
    A, along = A if dtype is None else A.to(dtype), axes(dim) or tuple(range(A.ndim))
    if ord is not None and len(along) == 2:
        return linalg.matrix_norm(A, ord=ord, axes=along, keepdims=keepdim)
    return statistics.vector_norm(A, axis=along, keepdims=keepdim, ord=2 if ord is None else float(ord))


@public(method=True)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product, with leading axes broadcast."""
    return as_tensor(ops.matmul(input, other))


@public(method=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return matmul(input, mat2)


@public(method=True)
def bmm(input_x: Tensor, mat2: Tensor) -> Tensor:
    """The products of two batches of matrices."""
    return matmul(input_x, mat2)


@public(method=True)
def mv(mat: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return matmul(mat, vec)


@public(method=True)
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of all products of two vectors' elements."""
    return linalg.outer(input, vec2)


@public(method=True)
def inverse(input: Tensor) -> Tensor:
    """The inverse of each square matrix."""
    return decompositions.inv(as_tensor(input))


@public(method=True)
def det(input: Tensor) -> Tensor:
    """The determinant of each square matrix."""
    return decompositions.det(as_tensor(input))


@public(method=True)
def dot(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products over the last axis of `input` and the last but one of `other`."""
    return ops.tensordot(input, other, axes=([-1], [-builtins.min(2, other.ndim)]))


@public(method=True)
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products over the last axes of both."""
    return matrices.inner(input, other)


@public
def tensor_dot(x1: Tensor, x2: Tensor, axes: int | tuple[Sequence[int], Sequence[int]]) -> Tensor:
    """The sums of products over some axes: a count of them, or a list for each tensor."""
    return ops.tensordot(x1, x2, axes=axes)


@public(method=True)
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`."""
    return beta * input + alpha * (mat1 @ mat2)


@public(method=True)
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """`addmm` for batches of matrices."""
    return addmm(input, batch1, batch2, beta=beta, alpha=alpha)


@public
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Sums of products in Einstein's notation, such as "ij,jk->ik"."""
    return _einsum(equation, *operands)


@public
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`."""
    return statistics.pairwise_distances(x1, x2, ord=p)


@public(method=True)
def deg2rad(x: Tensor) -> Tensor:
    """Degrees as radians."""
    return pointwise.deg2rad(x)


@public(method=True)
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from 0 occurs, or the sum of its weights."""
    return statistics.bincount(input, weights, minlength=minlength).to(dtypes.float32)


clip = public.alias("clip", clamp)
divide = public.alias("divide", div)
subtract = public.alias("subtract", sub)
reduce_mean = public.alias("reduce_mean", mean, method=False)
tensor_add = public.alias("tensor_add", add, method=False)
tensor_sub = public.alias("tensor_sub", sub, method=False)
