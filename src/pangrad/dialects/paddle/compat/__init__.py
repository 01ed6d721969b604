"""Functions in PyTorch's form, where Paddle's own differ."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.paddle import _elementwise, _reductions, _searching
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.ops import linalg, statistics

if ON_FIRST_USE:
    from pangrad.dialects.paddle.compat import nn

__all__ = ["equal", "max", "median", "min", "nanmedian", "nn", "slogdet", "sort", "split", "unique"]


class Found(NamedTuple):
    values: Tensor
    indices: Tensor


@public(NAMELESS)
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the shapes and all the elements are equal."""
    return bool(_elementwise.equal_all(input, other))


@public(NAMELESS)
def slogdet(x: Tensor) -> linalg.SlogdetResult[Tensor]:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return linalg.slogdet(x)


@public(NAMELESS)
def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Found:
    """The values in order, and their places."""
    places = _searching.argsort(input, dim, descending, stable)
    return Found(ops.take_along_axis(input, places, axis=dim), places)


@public(NAMELESS)
def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Into parts of one size, of which the last may be smaller, or of those sizes."""
    sizes = split_size_or_sections
    if isinstance(sizes, int):
        whole, rest = divmod(tensor.shape[dim], sizes)
        sizes = [sizes] * whole + [rest] * (rest > 0)
    return tuple(ops.split(tensor, sizes, dim))


def _extreme(
    name: str, overall: Callable[..., Tensor], place: Callable[..., Tensor], pairwise: Callable[..., Tensor]
) -> Callable[..., Tensor | Found]:
    @public(NAMELESS, name=name, doc=f"The {name}imum of all elements; along `dim`, with its place; or of each pair.")
    def find(
        input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
    ) -> Tensor | Found:
        if isinstance(dim, int):
            return Found(*statistics.picked(input, place(input, axis=dim, keepdims=True), dim, keepdim))
        other = other if dim is None else dim
        return overall(input) if other is None else pairwise(input, other)

    return find


max, min = _extreme("max", ops.max, ops.argmax, ops.maximum), _extreme("min", ops.min, ops.argmin, ops.minimum)


@public(NAMELESS)
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower of the middle values; along `dim`, with its place."""
    found = _reductions.median(input, dim, keepdim, "min")
    return Found(*found) if isinstance(found, tuple) else found


@public(NAMELESS)
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """`median` of the elements that aren't NaN."""
    found = _reductions.nanmedian(input, dim, keepdim, "min")
    return Found(*found) if isinstance(found, tuple) else found


@public(NAMELESS)
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct values in order; if asked, the number of each element among them, and their counts."""
    return _searching.unique(input, False, return_inverse, return_counts, dim, sorted=sorted)
