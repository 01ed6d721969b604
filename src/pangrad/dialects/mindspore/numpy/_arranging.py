"""The rarer ways to make, arrange and index tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Sizes, choice, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore._types import BY_NATIVE, DTypeLike, Type, native
from pangrad.dialects.mindspore.numpy._common import array, asarray
from pangrad.dialects.mindspore.ops import _arrays, _random, _rearranging
from pangrad.ops.composites import (
    arranging,
    matrices,
    selecting,
)


def _at_least(arrays: Sequence[object], rank: int) -> Tree:
    results = [arranging.at_least(asarray(x), rank) for x in arrays]
    return results[0] if len(results) == 1 else results


@public
def atleast_1d(*arys: Operand) -> Tree:
    """Each with at least one axis."""
    return _at_least(arys, 1)


@public
def atleast_2d(*arys: Operand) -> Tree:
    """Each with at least two axes. A vector becomes a row."""
    return _at_least(arys, 2)


@public
def atleast_3d(*arys: Operand) -> Tree:
    """Each with at least three axes. A matrix gets a last one."""
    return _at_least(arys, 3)


@public
def asfarray(a: object, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """`asarray`, as floats."""
    return asarray(a, dtype if dtypes.is_floating(native(dtype)) else dtypes.float32)


@public
def array_str(a: Tensor) -> str:
    """The values as text."""
    return str(a)


@public
def size(a: Tensor, axis: int | None = None) -> int:
    """The number of elements, in all or along an axis."""
    return a.size if axis is None else a.shape[axis]


@public
def isscalar(element: object) -> bool:
    """Whether this is one of Python's numbers or texts."""
    return isinstance(element, int | float | str)


@public
def result_type(*arrays_and_dtypes: Operand | DTypeLike) -> Type:
    """The type in which tensors, numbers and types would be added."""
    kinds = [native(x if isinstance(x, Type | str | type) else asarray(x).dtype) for x in arrays_and_dtypes]
    return BY_NATIVE[dtypes.promote(kinds)]


@public
def promote_types(type1: DTypeLike, type2: DTypeLike) -> Type:
    """The type in which two types would be added."""
    return result_type(type1, type2)


@public
def append(arr: Tensor, values: Tensor, axis: int | None = None) -> Tensor:
    """Two tensors joined along an axis, or flattened and joined."""
    return _arrays.cat([arr.ravel(), values.ravel()]) if axis is None else _arrays.cat([arr, values], axis)


@public
def column_stack(tup: Sequence[Tensor]) -> Tensor:
    """The tensors side by side. A vector counts as a column."""
    return _rearranging.column_stack(tup)


@public
def dstack(tup: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the third axis."""
    return _rearranging.dstack(tup)


@public
def broadcast_arrays(*args: Tensor) -> list[Tensor]:
    """The tensors stretched to one shape."""
    return list(ops.broadcast_arrays(*args))


@public
def rollaxis(x: Tensor, axis: int, start: int = 0) -> Tensor:
    """The tensor with an axis moved to just before the axis `start`."""
    axis, start = axis % x.ndim, start + x.ndim if start < 0 else start
    return ops.moveaxis(x, axis, start - (axis < start))


@public
def rot90(a: Tensor, k: int = 1, axes: Sizes = (0, 1)) -> Tensor:
    """Turned by `k` quarters, from the first of two axes towards the second."""
    return _rearranging.rot90(a, k, axes)


@public
def identity(n: int, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """A square matrix with ones on its diagonal."""
    return _arrays.eye(n, n, dtype)


@public
def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """A matrix with ones on and below a diagonal."""
    return ops.tril(_arrays.ones((N, N if M is None else M), dtype), k=k)


@public
def diag(v: Tensor, k: int = 0) -> Tensor:
    """A matrix with a vector on a diagonal, or that diagonal of a matrix."""
    return matrices.diag_embed(v, k) if v.ndim == 1 else ops.copy(ops.diagonal(v, offset=k))


@public
def diagflat(v: Tensor, k: int = 0) -> Tensor:
    """A matrix with all the elements on a diagonal."""
    return diag(v.ravel(), k)


@public
def logspace(
    start: float,
    stop: float,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    return Tensor(
        np.logspace(np.asarray(start), np.asarray(stop), num, endpoint, base, axis=axis), dtype or dtypes.float32
    )


@public
def geomspace(
    start: float, stop: float, num: int = 50, endpoint: bool = True, dtype: DTypeLike | None = None, axis: int = 0
) -> Tensor:
    """Numbers from `start` to `stop`, each the same multiple of the one before."""
    return Tensor(np.geomspace(np.asarray(start), np.asarray(stop), num, endpoint, axis=axis), dtype or dtypes.float32)


@public
def randint(
    minval: int, maxval: int | None = None, shape: Sizes | None = None, dtype: DTypeLike = dtypes.int32
) -> Tensor:
    """Integers from `minval` up to `maxval`, or from 0 up to `minval`."""
    low, high = (0, minval) if maxval is None else (minval, maxval)
    return _random.randint(low, high, (1,) if shape is None else shape, dtype=dtype)


@public
def indices(dimensions: Sizes, dtype: DTypeLike = dtypes.int32, sparse: bool = False) -> Tree:
    """The coordinates of every point of a grid, a tensor for each axis. If `sparse`, they only broadcast to it."""
    grid = np.meshgrid(*map(np.arange, sizes(dimensions)), indexing="ij", sparse=sparse)
    return tuple(Tensor(axis, dtype) for axis in grid)


@public
def ix_(*args: Tensor) -> tuple[Tensor, ...]:
    """Each vector along an axis of its own, so that together they index a block."""
    return tuple(x.reshape([-1 if axis == place else 1 for axis in range(len(args))]) for place, x in enumerate(args))


@public
def diag_indices(n: int, ndim: int = 2) -> tuple[Tensor, ...]:
    """The coordinates of a diagonal."""
    return tuple(map(array, np.diag_indices(n, ndim)))


@public
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows, and the columns, of a matrix's places on and below a diagonal."""
    return tuple(map(array, np.tril_indices(n, k, m)))


@public
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows, and the columns, of a matrix's places on and above a diagonal."""
    return tuple(map(array, np.triu_indices(n, k, m)))


@public
def tril_indices_from(arr: Tensor, k: int = 0) -> tuple[Tensor, ...]:
    """`tril_indices` for a matrix's shape."""
    return tril_indices(len(arr), k, arr.shape[1])


@public
def triu_indices_from(arr: Tensor, k: int = 0) -> tuple[Tensor, ...]:
    """`triu_indices` for a matrix's shape."""
    return triu_indices(len(arr), k, arr.shape[1])


@public
def unravel_index(indices: Tensor, shape: Sizes, order: str = "C") -> tuple[Tensor, ...]:
    """The coordinates of places that count the elements of `shape`: row by row, or with "F" column by column."""
    step = -1 if choice("unravel_index", "order", order, ("C", "F")) == "F" else 1
    return tuple(x.int() for x in selecting.unravel_index(asarray(indices), sizes(shape)[::step]))[::step]


@public
def ravel_multi_index(multi_index: Sequence[Tensor], dims: Sizes, mode: str = "clip", order: str = "C") -> Tensor:
    """The inverse of `unravel_index`, as floats. A coordinate out of range is clipped, or with "wrap" comes round."""
    step = -1 if choice("ravel_multi_index", "order", order, ("C", "F")) == "F" else 1
    wraps = choice("ravel_multi_index", "mode", mode, ("clip", "wrap")) == "wrap"
    pairs = zip(map(asarray, multi_index), sizes(dims), strict=True)
    inside = [x % size if wraps else ops.clip(x, 0, size - 1) for x, size in pairs]
    return selecting.ravel_index(inside[::step], sizes(dims)[::step]).float()


@public
def take_along_axis(arr: Tensor, indices: Tensor, axis: int | None) -> Tensor:
    """For each place of `indices`, the element that it names along an axis."""
    return ops.take_along_axis(arr.ravel() if axis is None else arr, indices, axis=axis or 0)


@public
def choose(a: Tensor, choices: Sequence[Tensor], mode: str = "clip") -> Tensor:
    """For each place, the element of the choice that `a` names."""
    return a.choose(list(map(asarray, choices)), mode)


@public
def select(condlist: Sequence[Tensor], choicelist: Sequence[Tensor], default: Operand = 0) -> Tensor:
    """For each place, the element of the first choice whose condition holds."""
    chosen = asarray(default)
    for condition, option in reversed(list(zip(condlist, choicelist, strict=True))):
        chosen = ops.where(asarray(condition), asarray(option), chosen)
    return chosen


@public
def piecewise(x: Tensor, condlist: Sequence[Tensor], funclist: Sequence[Tree], *args: Tree, **kw: Tree) -> Tensor:
    """For each element, the last function or number whose condition holds. One more serves where none does."""
    values = [piece(x, *args, **kw) if callable(piece) else piece for piece in funclist]
    count = len(condlist)
    return select(list(condlist)[::-1], values[:count][::-1], *values[count:])


@public
def apply_along_axis(func1d: Callable[..., Tensor], axis: int, arr: Tensor, *args: Tree, **kwargs: Tree) -> Tensor:
    """A function of each vector along an axis, whose result's axes take that one's place."""
    vectors, axis = ops.moveaxis(arr, axis, -1), axis % arr.ndim
    results = _arrays.stack([as_tensor(func1d(x, *args, **kwargs)) for x in vectors.reshape(-1, vectors.shape[-1])])
    new = tuple(range(results.ndim - 1))
    whole = results.reshape((*vectors.shape[:-1], *results.shape[1:]))
    return ops.moveaxis(whole, tuple(place - len(new) for place in new), tuple(place + axis for place in new))


@public
def apply_over_axes(func: Callable[[Tensor, int], Tensor], a: Tensor, axes: Sizes) -> Tensor:
    """A reduction along each of the axes in turn, which are kept."""
    for axis in sizes(axes):
        reduced = func(a, axis)
        a = reduced if reduced.ndim == a.ndim else ops.expand_dims(reduced, axis)
    return a


argwhere = public.alias("argwhere", _rearranging.argwhere, method=False)
dsplit = public.alias("dsplit", _rearranging.dsplit, method=False)
fliplr = public.alias("fliplr", _rearranging.fliplr, method=False)
flipud = public.alias("flipud", _rearranging.flipud, method=False)
hsplit = public.alias("hsplit", _rearranging.hsplit, method=False)
vsplit = public.alias("vsplit", _rearranging.vsplit, method=False)
