"""The rarer functions whose signatures or results differ from those of `mindspore.ops`."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._seeding import Generator, drawing_from
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import _arrays, _math, _random, _special, _statistics
from pangrad.ops import statistics
from pangrad.ops.composites import (
    matrices,
)
from pangrad.ops.composites import statistics as summaries


@public
def clone(input: Tensor) -> Tensor:
    """A copy."""
    return ops.copy(input)


@public
def empty(*size: Sizes, dtype: DTypeLike | None = None, device: str | None = None) -> Tensor:
    """A tensor whose values are for the caller to set."""
    made = _arrays.zeros(sizes(size), dtype)
    return made if device is None else made.move_to(device)


@public
def empty_like(input: Tensor, *, dtype: DTypeLike | None = None, device: str | None = None) -> Tensor:
    """`empty`, in the shape and type of `input`."""
    return empty(input.shape, dtype=dtype or input.dtype, device=device)


@public
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return input.allclose(other, rtol, atol, equal_nan)


@public(hints=("compute_mode",))
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`."""
    return _math.cdist(x1, x2, p)


@public
def cummax(input: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """The largest value so far along an axis, and its place."""
    return statistics.cumulative_extreme(input, axis=dim)


@public
def cummin(input: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """The smallest value so far along an axis, and its place."""
    return statistics.cumulative_extreme(input, axis=dim, largest=False)


@public
def norm(
    input: Tensor, p: float | str = "fro", dim: Axes = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    """The `p`-norm of the elements along the axes, or with "nuc" the sum of a matrix's singular values."""
    if p == "nuc":
        return _math.norm(input, p, dim, keepdim, dtype=dtype)
    x = input.to(dtype or input.dtype)
    return statistics.vector_norm(x, axis=axes(dim), keepdims=keepdim, ord=2 if p == "fro" else float(p))


@public
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """One slice along an axis, without that axis."""
    return ops.select(input, dim, index)


@public(hints=("stable",))
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The places of the elements, in the order of their values."""
    return ops.argsort(input, axis=dim, descending=descending)


@public
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A matrix with a vector on a diagonal, or that diagonal of a matrix."""
    return matrices.diag_embed(input, diagonal) if input.ndim == 1 else ops.copy(ops.diagonal(input, offset=diagonal))


@public
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """The differences between neighbours along an axis, taken `n` times over."""
    return _statistics.diff(input, n, dim, prepend, append)


@public
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tree:
    """The middle value of all, the lower of two; or those along `dim`, with their places."""
    return summaries.overall_median(input) if dim is None else _math.median(input, dim, keepdim)


@public
def std_mean(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    """`std` and `mean`."""
    return _statistics.std_mean(input, dim, correction, keepdim)


@public
def var_mean(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    """`var` and `mean`."""
    return _statistics.var_mean(input, dim, correction, keepdim)


@public
def nansum(input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    """The sum of the elements that are not NaN."""
    return _statistics.nansum(input, dim, keepdim, dtype=dtype)


@public
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements of the flattened tensor that `index` names."""
    return ops.take(input, index)


@public
def meshgrid(*tensors: Tensor, indexing: str | None = None) -> tuple[Tensor, ...]:
    """The coordinates of every point of a grid, whose axes by default are in the order of the vectors."""
    return _arrays.meshgrid(*tensors, indexing=indexing or "ij")


@public
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy with `src` added at the places that `index` names along an axis."""
    return ops.put_along_axis(input, index, src[tuple(map(slice, index.shape))], axis=dim, mode="add", broadcast=False)


@public
def normal(
    mean: Operand = 0.0, std: Operand = 1.0, size: Sizes | None = None, generator: Generator | None = None
) -> Tensor:
    """Draws from normal distributions, in the shape of their settings or of `size`."""
    with drawing_from(generator):
        return _random.normal(np.broadcast_shapes(np.shape(mean), np.shape(std)) if size is None else size, mean, std)


@public
def bernoulli(input: Tensor, *, generator: Generator | None = None) -> Tensor:
    """Ones with the probabilities in `input`, and else zeros."""
    with drawing_from(generator):
        return _random.bernoulli(input, input)


@public
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    """Places along the last axis, drawn in proportion to the weights there."""
    with drawing_from(generator):
        return _random.multinomial(input, num_samples, replacement).long()


@public
def randperm(n: int, *, generator: Generator | None = None, dtype: DTypeLike = dtypes.int64) -> Tensor:
    """The integers below `n` in a random order."""
    with drawing_from(generator):
        return _random.randperm(n, dtype=dtype)


@public
def randint(
    *args: Sizes, generator: Generator | None = None, dtype: DTypeLike | None = None, size: Sizes | None = None
) -> Tensor:
    """Integers from a low bound, or else 0, up to a high one. The last argument is the shape."""
    *bounds, shape = args if size is None else (*args, size)
    low, high = sizes((0, *bounds)[-2:])
    with drawing_from(generator):
        return _random.randint(low, high, shape, dtype=dtype)


@public
def randint_like(input: Tensor, *bounds: int, dtype: DTypeLike | None = None) -> Tensor:
    """`randint`, in the shape and type of `input`."""
    return randint(*bounds, input.shape).to(dtype or input.dtype)


bitwise_not = public.alias("bitwise_not", _special.invert, method=False)
