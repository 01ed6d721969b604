"""Matrix products."""

from __future__ import annotations

import string
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import broadcasts_to
from pangrad.dialects.torch._registry import declare, function, named, operation
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import einsum as summation


def _require_ranks(name: str, a: Tensor, b: Tensor, ranks: tuple[int, int]) -> None:
    if (a._spec.rank, b._spec.rank) != ranks:
        raise ShapeError(
            f"{name} takes tensors with {ranks[0]} and {ranks[1]} axes, not shapes {a._spec.shape} and "
            f"{b._spec.shape}; matmul takes any."
        )


@operation()
def matmul(input: Tensor, other: Tensor) -> Any:
    return input @ other


@operation("spmm")
def mm(input: Tensor, mat2: Tensor) -> Any:
    if not (input.is_sparse or mat2.is_sparse):
        _require_ranks("mm", input, mat2, (2, 2))
    return input @ mat2


@operation()
def bmm(input: Tensor, mat2: Tensor) -> Any:
    _require_ranks("bmm", input, mat2, (3, 3))
    if len(input) != len(mat2):
        raise ShapeError(f"bmm needs equally many matrices, not shapes {input._spec.shape} and {mat2._spec.shape}.")
    return named(ops.matmul(input, mat2), "BmmBackward0")


@operation()
def mv(input: Tensor, vec: Tensor) -> Any:
    _require_ranks("mv", input, vec, (2, 1))
    return named(ops.matmul(input, vec), "MvBackward0")


@operation()
def dot(input: Tensor, tensor: Tensor) -> Any:
    _require_ranks("dot", input, tensor, (1, 1))
    return named(ops.matmul(input, tensor), "DotBackward0")


@operation("ger")
def outer(input: Tensor, vec2: Tensor) -> Any:
    _require_ranks("outer", input, vec2, (1, 1))
    return ops.expand_dims(input, 1) * vec2


@operation()
def inner(input: Tensor, other: Tensor) -> Any:
    return ops.tensordot(input, other, axes=([-1], [-1])) if input.ndim and other.ndim else input * other


def _accumulating(name: str, product: Callable[..., Any]) -> Callable[..., Any]:
    def accumulate(input: Tensor, *factors: Any, beta: Any = 1, alpha: Any = 1) -> Any:
        if len(factors) == 4:  # the older order, with the two numbers first
            input, beta = (input, factors[0]) if isinstance(input, Tensor) else (factors[0], input)
            return accumulate(input, *factors[2:], beta=beta, alpha=factors[1])
        dtype = factors[0]._spec.dtype if isinstance(factors[0], Tensor) else None
        if dtype == dtypes.float16 and abs(alpha) < 1:  # the product may pass the range that the result is in
            return accumulate(input.float(), *(x.float() for x in factors), beta=beta, alpha=alpha).half()
        if dtype is not None and dtypes.KINDS[dtype] < dtypes.FLOATING:
            beta, alpha = map(bool if dtype == dtypes.bool else int, (beta, alpha))
        result = product(*factors)
        if not broadcasts_to(input.shape, result.shape):
            raise ShapeError(f"{name} can't add shape {tuple(input.shape)} to a product of {tuple(result.shape)}.")
        result = result if alpha == 1 else result * alpha
        if beta != 0:  # otherwise even a NaN in `input` is left out
            result = result + (input if beta == 1 else input * beta)
        return named(result, f"{name.title()}Backward0")

    return accumulate


_ADDED = {"addmm": mm, "addmv": mv, "addr": outer, "baddbmm": bmm, "addbmm": lambda a, b: bmm(a, b).sum(0)}
for _name, _product in _ADDED.items():
    declare(_name, _accumulating(_name, _product), inplace=True)
declare("vdot", lambda input, other: dot(input.conj(), other))
declare("trace", lambda input: named(ops.sum(ops.diagonal(input)), "TraceBackward0"))


@function
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Any:
    return ops.tensordot(a, b, axes=dims.tolist() if isinstance(dims, Tensor) else dims)


@operation()
def kron(input: Tensor, other: Tensor) -> Any:
    rank = max(input.ndim, other.ndim)
    left, right = ((1,) * (rank - x.ndim) + x._spec.shape for x in (input, other))
    spread = ops.reshape(input, [n for size in left for n in (size, 1)])
    product = spread * ops.reshape(other, [n for size in right for n in (1, size)])
    return ops.reshape(product, [a * b for a, b in zip(left, right, strict=True)])


@function
def einsum(equation: Any, *operands: Any) -> Any:
    if not isinstance(equation, str):  # each operand is followed by its subscripts as numbers

        def letters(labels: Any) -> str:
            return "".join("..." if label is ... else string.ascii_letters.swapcase()[label] for label in labels)

        result = f"->{letters(operands[-1])}" if len(operands) % 2 == 0 else ""
        operands, equation = (equation, *operands[1:-1:2]), ",".join(map(letters, operands[::2])) + result
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    return summation.einsum(equation, *operands)
