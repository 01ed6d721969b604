"""New tensors."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.paddle._arguments import Ints, Operand, integers, number
from pangrad.dialects.paddle._declaring import CREATES, NAMELESS, become, public
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops.composites import matrices
from pangrad.ops.signatures import DTypeLike


def sizes_one_by_one(body: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Let `body`, which takes a shape and a dtype, be called as `zeros(2, 3)` too."""

    @functools.wraps(body)
    def create(*args: object, **kwargs: object) -> Tensor:
        return body(args, **kwargs) if len(args) > 1 and type(args[1]) is int else body(*args, **kwargs)

    return create


def _fill(value: Operand | str) -> complex:
    return float(value) if isinstance(value, str) else number(value)


@public(CREATES)
def full(shape: Ints, fill_value: Operand | str, dtype: DTypeLike = None) -> Tensor:
    """A tensor in which every element is `fill_value`."""
    value = _fill(fill_value)
    default = None if isinstance(value, bool | complex) else dtypes.default_float()
    return own(ops.full(integers(shape), value, dtype=engine_dtype(dtype, default)))


@public(CREATES)
def full_like(x: Tensor, fill_value: Operand | str, dtype: DTypeLike = None) -> Tensor:
    """`fill_value` in the shape of `x`, and by default of its type."""
    return own(ops.full_like(x, _fill(fill_value), dtype=engine_dtype(dtype)))


@public(CREATES)
@sizes_one_by_one
def zeros(shape: Ints, dtype: DTypeLike = None) -> Tensor:
    """A tensor of zeros."""
    return full(shape, 0, dtype)


@public(CREATES)
@sizes_one_by_one
def ones(shape: Ints, dtype: DTypeLike = None) -> Tensor:
    """A tensor of ones."""
    return full(shape, 1, dtype)


@public(CREATES)
@sizes_one_by_one
def empty(shape: Ints, dtype: DTypeLike = None) -> Tensor:
    """A tensor whose values are still to be set."""
    return full(shape, 0, dtype)


@public(CREATES)
def zeros_like(x: Tensor, dtype: DTypeLike = None) -> Tensor:
    """Zeros in the shape of `x`, and by default of its type."""
    return full_like(x, 0, dtype)


@public(CREATES)
def ones_like(x: Tensor, dtype: DTypeLike = None) -> Tensor:
    """Ones in the shape of `x`, and by default of its type."""
    return full_like(x, 1, dtype)


@public(CREATES)
def empty_like(x: Tensor, dtype: DTypeLike = None) -> Tensor:
    """A tensor like `x` whose values are still to be set."""
    return full_like(x, 0, dtype)


@public(CREATES)
def arange(start: Operand = 0, end: Operand | None = None, step: Operand = 1, dtype: DTypeLike = None) -> Tensor:
    """The numbers from `start` up to, but not including, `end`. One argument is the end."""
    first, last, gap = map(number, (0, start, step) if end is None else (start, end, step))
    values = own(ops.arange(first, last, gap, dtype=engine_dtype(dtype)))
    if ops.dtype(values) != dtypes.float32:
        return values
    # Counted in single precision, as Paddle does: in double, (1.3 - 1) / 0.1 is just over 3.
    count = math.ceil((np.float32(last) - np.float32(first)) / np.float32(gap))
    return values if count == len(values) else own(ops.arange(first, first + (count - 0.5) * gap, gap, dtype="float32"))


@public(CREATES)
def linspace(start: Operand, stop: Operand, num: int | Tensor, dtype: DTypeLike = None) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`, both included."""
    dtype = engine_dtype(dtype, dtypes.default_float())
    first, last = map(int if dtypes.is_integer(dtype) else number, (start, stop))
    return own(ops.linspace(first, last, int(num), dtype=dtype))


@public
def logspace(start: Operand, stop: Operand, num: int | Tensor, base: Operand = 10.0, dtype: DTypeLike = None) -> Tensor:
    """`base` to the powers of `linspace(start, stop, num)`."""
    return ops.astype(base ** linspace(start, stop, num, "float64"), engine_dtype(dtype, dtypes.default_float()))


@public(CREATES)
def eye(num_rows: int, num_columns: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """An identity matrix."""
    return own(ops.eye(int(num_rows), number(num_columns), dtype=engine_dtype(dtype)))


@public
def meshgrid(*args: Tensor | Sequence[Tensor]) -> list[Tensor]:
    """For each vector, its values repeated along the axes of all the others."""
    vectors = args[0] if isinstance(args[0], list | tuple) else args
    return [ops.copy(grid) for grid in ops.meshgrid(*vectors, indexing="ij")]


@public(method=True)
def diag(x: Tensor, offset: int = 0, padding_value: float = 0) -> Tensor:
    """A matrix's diagonal; or a matrix with a vector on its diagonal, and `padding_value` elsewhere."""
    if x.ndim == 2:
        return ops.copy(ops.diagonal(x, offset=offset))
    square = matrices.diag_embed(x, offset)
    if not padding_value:
        return square
    on_diagonal = ops.eye(len(square), k=offset, dtype=dtypes.bool, device=ops.device(x))
    return ops.astype(ops.where(on_diagonal, square, padding_value), ops.dtype(x), copy=False)


@public(NAMELESS)
def assign(x: object, output: Tensor | None = None) -> Tensor:
    """A copy of a tensor, an array or a list, which is written into `output` if that is given."""
    value = ops.copy(x) if isinstance(x, Tensor) else to_tensor(x)
    return value if output is None else become(output, value)


@public(method=True)
def diagflat(x: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all the elements of `x` on a diagonal."""
    return diag(ops.flatten(x), offset)


@public(method=True, in_place=True)
def tril(x: Tensor, diagonal: int = 0) -> Tensor:
    """With zeros above that diagonal."""
    return ops.tril(x, k=diagonal)


@public(method=True, in_place=True)
def triu(x: Tensor, diagonal: int = 0) -> Tensor:
    """With zeros below that diagonal."""
    return ops.triu(x, k=diagonal)


@public(method=True)
def clone(x: Tensor) -> Tensor:
    """A copy, through which gradients pass."""
    return ops.copy(x)


tril_, triu_ = public.in_place(tril), public.in_place(triu)


@public(CREATES, name="range")
def closed_range(start: Operand = 0, end: Operand | None = None, step: Operand = 1, dtype: DTypeLike = None) -> Tensor:
    """`arange` that includes `end`, and gives floats by default."""
    first, last, gap = map(number, (0, start, step) if end is None else (start, end, step))
    count = math.floor((last - first) / gap) + 1
    return own(ops.arange(first, first + (count - 0.5) * gap, gap, dtype=engine_dtype(dtype, dtypes.default_float())))


@public(NAMELESS, method=True)
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices on the axes `dim1` and `dim2`, with the last axis of `input` on a diagonal."""
    return matrices.diag_embed(input if isinstance(input, Tensor) else to_tensor(input), offset, (dim1, dim2))


@public(method=True)
def vander(x: Tensor, n: int | None = None, increasing: bool = False) -> Tensor:
    """The first `n` powers of a vector's elements, one power a column."""
    return ops.astype(matrices.vander(x, n, increasing=increasing), ops.dtype(x), copy=False)


@public(NAMELESS)
def tril_indices(row: int, col: int, offset: int = 0, dtype: DTypeLike = "int64") -> Tensor:
    """The rows and the columns of a matrix's lower triangle."""
    return to_tensor(np.array(np.tril_indices(row, offset, col)), dtype)


@public(NAMELESS)
def triu_indices(row: int, col: int | None = None, offset: int = 0, dtype: DTypeLike = "int64") -> Tensor:
    """The rows and the columns of a matrix's upper triangle."""
    return to_tensor(np.array(np.triu_indices(row, offset, col)), dtype)


@public(NAMELESS)
def from_numpy(ndarray: np.ndarray) -> Tensor:
    """A tensor over the memory of an array."""
    return own(ops.from_numpy(ndarray))


@public(CREATES)
def as_tensor(data: object, dtype: DTypeLike = None) -> Tensor:
    """`to_tensor`, with PyTorch's keywords."""
    return to_tensor(data, dtype)


@public(CREATES)
def asarray(obj: object, *, dtype: DTypeLike = None, copy: bool | None = None) -> Tensor:
    """A tensor of `obj`. One of the right type is not copied, unless `copy` is set."""
    if isinstance(obj, Tensor) and not copy and engine_dtype(dtype, ops.dtype(obj)) == ops.dtype(obj):
        return obj
    if copy is False:
        raise ValueError("asarray can't convert that without a copy.")
    return to_tensor(obj, dtype)


@public.method(CREATES)
def new_full(x: Tensor, size: Ints, fill_value: Operand, *, dtype: DTypeLike = None) -> Tensor:
    """`full` at the place of `x`, and by default of its type."""
    return full(size, fill_value, dtype or x.dtype).to(x.place)


def _new_filled(name: str, value: int, doc: str) -> None:
    @public.method(CREATES, name=name, doc=f"{doc} at the place of `x`, and by default of its type.")
    def create(x: Tensor, size: Ints, *rest: int, dtype: DTypeLike = None) -> Tensor:
        return new_full(x, (*integers(size), *rest), value, dtype=dtype)


_new_filled("new_zeros", 0, "Zeros")
_new_filled("new_ones", 1, "Ones")
_new_filled("new_empty", 0, "A tensor whose values are still to be set,")
