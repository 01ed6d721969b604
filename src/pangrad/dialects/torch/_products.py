"""Matrix products."""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import broadcasts_to
from pangrad.dialects.torch._arguments import Number
from pangrad.dialects.torch._autocast import (
    NARROW,
    NARROW_ON_GPU,
    WIDE_ON_CPU,
    WIDEST,
    WIDEST_ON_CPU,
    autocasting,
    narrow,
    widest,
)
from pangrad.dialects.torch._complex import conj
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import einsum as summation
from pangrad.ops import linalg
from pangrad.ops.composites import matrices


def _require_ranks(name: str, a: Tensor, b: Tensor, ranks: tuple[int, int]) -> None:
    if (a._spec.rank, b._spec.rank) != ranks:
        raise ShapeError(
            f"{name} takes tensors with {ranks[0]} and {ranks[1]} axes, not shapes {ops.shape(a)} and "
            f"{ops.shape(b)}; matmul takes any."
        )


@public(method=True)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """`input @ other`: the product of vectors, matrices, or stacks of matrices that are broadcast."""
    return ops.matmul(input, other)


@public(method=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    _require_ranks("mm", input, mat2, (2, 2))
    return ops.matmul(input, mat2)


@public(method=True)
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long stacks of matrices."""
    _require_ranks("bmm", input, mat2, (3, 3))
    if input._spec.shape[0] != mat2._spec.shape[0]:
        raise ShapeError(f"bmm needs equally many matrices, not shapes {ops.shape(input)} and {ops.shape(mat2)}.")
    return named(ops.matmul(input, mat2), "BmmBackward0")


@public((WIDEST_ON_CPU,), method=True)
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    _require_ranks("mv", input, vec, (2, 1))
    return named(ops.matmul(input, vec), "MvBackward0")


@public((WIDEST,), method=True)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The sum of the products of two vectors' elements."""
    _require_ranks("dot", input, tensor, (1, 1))
    return named(ops.matmul(input, tensor), "DotBackward0")


@public(method=True)
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """`dot`, with the first vector conjugated."""
    return dot(conj(input), other)


@public(method=True)
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of the products of each element of one vector with each of another."""
    return linalg.outer(input, vec2)


@public(method=True)
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products over the last axes."""
    return matrices.inner(input, other)


spmm, ger = public.alias("spmm", mm, method=False), public.alias("ger", outer)


def _is_biased_product(bias: Tensor, a: Tensor, b: Tensor) -> bool:
    row, left, right = bias._spec, a._spec, b._spec
    return left.rank == right.rank == 2 and row.shape == right.shape[1:] and row.dtype == left.dtype == right.dtype


def _added(name: str, multiply: Callable[..., Tensor], operands: Sequence[Any], beta: Number, alpha: Number) -> Tensor:
    if len(operands) == 5:  # the older order, with the two numbers before the factors
        first, second, alpha, *factors = operands
        base, beta = (first, second) if isinstance(first, Tensor) else (second, first)
    else:
        base, *factors = operands
    dtype = factors[0]._spec.dtype if isinstance(factors[0], Tensor) else None
    if dtype == dtypes.float16 and abs(alpha) < 1:  # the product may pass the range that the result is in
        return _added(name, multiply, [x.float() for x in (base, *factors)], beta, alpha).half()
    if beta not in (0, 1) and all(ops.dtype(x) == dtypes.bfloat16 for x in (base, *factors)):
        with ops.autocast(enabled=False):  # rounded once, since the terms may cancel, as Muon's do
            return _added(name, multiply, [x.float() for x in (base, *factors)], beta, alpha).bfloat16()
    if dtype is not None and dtypes.KINDS[dtype] < dtypes.FLOATING:
        beta, alpha = map(bool if dtype == dtypes.bool else int, (beta, alpha))
    result = multiply(*factors)
    if not broadcasts_to(ops.shape(base), ops.shape(result)):
        raise ShapeError(f"{name} can't add shape {ops.shape(base)} to a product of {ops.shape(result)}.")
    result = result if alpha == 1 else result * alpha
    if beta != 0:  # otherwise even a NaN in `base` is left out
        result = result + (base if beta == 1 else base * beta)
    return named(result, f"{name.title()}Backward0")


@public((NARROW,), method=True, in_place=True)
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *_more: Tensor, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`."""
    if not _more and beta == alpha == 1 and _is_biased_product(input, mat1, mat2):
        return named(ops.linear(mat1, mat2, input, inputs_first=True), "AddmmBackward0")
    return _added("addmm", mm, (input, mat1, mat2, *_more), beta, alpha)


@public((autocasting(cpu=widest, gpu=narrow),), method=True, in_place=True)
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *_more: Tensor, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""
    return _added("addmv", mv, (input, mat, vec, *_more), beta, alpha)


@public((NARROW_ON_GPU,), method=True, in_place=True)
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *_more: Tensor, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""
    return _added("addr", outer, (input, vec1, vec2, *_more), beta, alpha)


@public((NARROW,), method=True, in_place=True)
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *_more: Tensor, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return _added("baddbmm", bmm, (input, batch1, batch2, *_more), beta, alpha)


@public((NARROW,), method=True, in_place=True)
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *_more: Tensor, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    return _added("addbmm", lambda a, b: bmm(a, b).sum(0), (input, batch1, batch2, *_more), beta, alpha)


@public((WIDE_ON_CPU,), method=True)
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    return named(ops.sum(ops.diagonal(input)), "TraceBackward0")


@public
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """The sums of products over the last `dims` axes of `a` and the first of `b`, or over two lists of axes."""
    return ops.tensordot(a, b, axes=dims.tolist() if isinstance(dims, Tensor) else dims)


@public(method=True)
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: a block for each element of `input`, which is `other` times it."""
    return matrices.kron(input, other)


def _letters(labels: Sequence[int | EllipsisType]) -> str:
    return "".join("..." if label is ... else string.ascii_letters.swapcase()[label] for label in labels)


@public((NARROW_ON_GPU,))
def einsum(equation: Any, *operands: Any) -> Tensor:
    """Sums of products by index notation: "bij,bjk->bik" is `bmm`. Letters that the result lacks are summed over."""
    if not isinstance(equation, str):  # each operand is followed by its subscripts as numbers
        result = f"->{_letters(operands[-1])}" if len(operands) % 2 == 0 else ""
        operands, equation = (equation, *operands[1:-1:2]), ",".join(map(_letters, operands[::2])) + result
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    return summation.einsum(equation, *operands)
