"""The functions whose signatures or results differ from those of `mindspore.ops`."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor, own, total_type
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.dialects.mindspore.ops import _arrays, _math, _neural, _pointwise
from pangrad.ops import linalg


@public
def zeros(size: Sizes, *, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of zeros, float32 by default."""
    return _arrays.zeros(size, dtype)


@public
def ones(size: Sizes, *, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of ones, float32 by default."""
    return _arrays.ones(size, dtype)


@public
def full(size: Sizes, fill_value: Operand, *, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of one value, by default of that value's type."""
    return _arrays.full(size, fill_value, dtype=dtype or as_tensor(fill_value).dtype)


@public
def linspace(start: Operand, end: Operand, steps: int, *, dtype: DTypeLike | None = None) -> Tensor:
    """So many evenly spaced numbers from `start` to `end`, both included."""
    return (
        _arrays.linspace(start, end, steps)
        if dtype is None
        else own(ops.linspace(float(start), float(end), steps, dtype=native(dtype)))
    )


@public
def sqrt(input: Tensor) -> Tensor:
    """The square root of each element."""
    return _pointwise.sqrt(input)


@public
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two batches of matrices."""
    return _math.matmul(input, mat2)


@public
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return _math.matmul(input, vec)


@public
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    return linalg.trace(input)


@public
def softmax(input: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    """Scores as probabilities that add up to 1 along an axis."""
    return _neural.softmax(input, dim, dtype=dtype)


@public
def all(input: Tensor, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """Whether every element along the axes is true."""
    return _math.all(input, dim, keepdim)


@public
def any(input: Tensor, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """Whether some element along the axes is true."""
    return _math.any(input, dim, keepdim)


@public
def mean(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    """The mean along the axes, or of everything."""
    return input.mean(dim, keepdim, dtype=dtype)


@public
def prod(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    """The product along the axes, or of everything."""
    return _math.prod(input, dim, keepdim, dtype)


@public
def amax(input: Tensor, dim: Axes = (), keepdim: bool = False) -> Tensor:
    """The largest values along the axes, or of all."""
    return _math.amax(input, dim, keepdim)


@public
def amin(input: Tensor, dim: Axes = (), keepdim: bool = False) -> Tensor:
    """The smallest values along the axes, or of all."""
    return _math.amin(input, dim, keepdim)


@public
def max(input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False) -> Tree:
    """The largest value of all; or those along `dim`, with their places; or the larger of two tensors' elements."""
    return _pointwise.maximum(input, dim) if isinstance(dim, Tensor) else input.max(dim=dim, keepdim=keepdim)


@public
def min(input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False) -> Tree:
    """The smallest value of all; or those along `dim`, with their places; or the smaller of two tensors' elements."""
    return _pointwise.minimum(input, dim) if isinstance(dim, Tensor) else input.min(dim=dim, keepdim=keepdim)


@public
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The place of the first smallest value along `dim`, or in the flattened tensor."""
    return ops.argmin(input, axis=dim, keepdims=keepdim)


@public
def var(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The variance, which divides by the count less `correction`."""
    return _math.var(input, dim, correction, keepdim)


@public
def std(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The standard deviation, which divides by the count less `correction`."""
    return _math.std(input, dim, correction, keepdim)


@public
def count_nonzero(input: Tensor, dim: Axes = None) -> Tensor:
    """How many elements along the axes are not zero."""
    return ops.count_nonzero(input, axis=axes(dim))


@public
def cumsum(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    """The running sums along an axis. Integers add up in 64 bits."""
    return _math.cumsum(input, dim, dtype or total_type(input))


@public(hints=("sorted",))
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest values along an axis, in order, and their places."""
    return ops.top_k(input, k, axis=dim, largest=largest)


@public(hints=("stable",))
def sort(input: Tensor, *, dim: int = -1, descending: bool = False, stable: bool = False) -> tuple[Tensor, Tensor]:
    """The values in order, and the places that they came from. Equal values always keep their order."""
    values, places = _arrays.sort(input, dim, descending)
    return values, places.to(dtypes.int64)


@public
def squeeze(input: Tensor, dim: Axes = None) -> Tensor:
    """The tensor without those of the given axes whose size is 1, or without all such."""
    return input.squeeze(dim)


@public
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """The tensor with two axes exchanged."""
    return ops.swapaxes(input, dim0, dim1)


@public
def permute(input: Tensor, dims: Sizes) -> Tensor:
    """The tensor with its axes in the order `dims`."""
    return _arrays.transpose(input, dims)


@public
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """The tensor with the axes from `start_dim` to `end_dim` merged."""
    return ops.flatten(input, start_dim, end_dim)


@public
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """The tensors joined along an axis that they have."""
    return _arrays.cat(tensors, dim)


@public
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """The tensors joined along a new axis."""
    return _arrays.stack(tensors, dim)


@public
def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Pieces of one length, the last perhaps shorter, or of the listed lengths."""
    return _arrays.split(tensor, split_size_or_sections, dim)


@public
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` pieces of one length, the last perhaps shorter."""
    return _arrays.chunk(input, chunks, dim)


@public
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """`length` slices along an axis, from `start` on."""
    return _arrays.narrow(input, dim, start, length)


@public(hints=("output_size",))
def repeat_interleave(
    input: Tensor, repeats: Sizes, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each element repeated, by one count or by one for each."""
    return input.repeat(repeats, dim)


@public
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices along an axis that a vector of indices names."""
    return _arrays.index_select(input, dim, index)


@public
def scatter(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy with `src` written at the places that `index` names along an axis."""
    return _arrays.scatter(input, dim, index, src)


concat = public.alias("concat", cat)
gather = public.alias("gather", _arrays.gather_elements, method=False)
