"""Reading and writing by index, by slice and by mask."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.paddle._arguments import Ints, Operand, integers, number
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._shapes import squeeze
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.ops.composites import matrices, selecting


@public(method=True)
def strided_slice(x: Tensor, axes: Ints, starts: Ints, ends: Ints, strides: Ints) -> Tensor:
    """From `starts` to `ends` along `axes`, in steps of `strides`."""
    for bounds in zip(*map(integers, (axes, starts, ends, strides)), strict=True):
        x = ops.slice_axis(x, *bounds)
    return x


@public(NAMELESS, method=True)
def slice(input: Tensor, axes: Ints, starts: Ints, ends: Ints) -> Tensor:
    """From `starts` to `ends` along `axes`."""
    return strided_slice(input, axes, starts, ends, [1] * len(integers(axes)))


@public(NAMELESS, method=True)
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` slices along `dim`, from `start`."""
    return ops.slice_axis(ops.slice_axis(input, dim, start, None), dim, 0, length)


@public
def crop(x: Tensor, shape: Ints | None = None, offsets: Ints | None = None) -> Tensor:
    """A copy of the box of `shape` that starts at `offsets`. A size of -1 reaches the end."""
    starts = (0,) * x.ndim if offsets is None else integers(offsets)
    sizes = (-1,) * x.ndim if shape is None else integers(shape)
    ends = [whole if size == -1 else start + size for start, size, whole in zip(starts, sizes, x.shape, strict=True)]
    return ops.copy(strided_slice(x, range(x.ndim), starts, ends, [1] * x.ndim))


@public(method=True)
def gather(x: Tensor, index: Tensor, axis: int | Tensor | None = None) -> Tensor:
    """The slices along `axis` at the places `index`. A column of indices counts as a vector."""
    return ops.take(x, squeeze(index, 1) if index.ndim == 2 else index, axis=number(axis) or 0)


@public(method=True)
def index_select(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    """The slices along `axis` at the places `index`."""
    return gather(x, index, axis)


@public(method=True)
def gather_nd(x: Tensor, index: Tensor) -> Tensor:
    """The elements or slices whose leading indices are the rows of `index`."""
    return ops.gather(x, ops.unstack(index, axis=-1))


@public(NAMELESS, method=True)
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    """From each row of `x`, the columns in that row of `index`."""
    return ops.take_along_axis(x, index, axis=1)


@public(NAMELESS, method=True)
def take_along_axis(arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True) -> Tensor:
    """The elements whose places along `axis` are `indices`."""
    return ops.take_along_axis(arr, indices, axis=axis, broadcast=broadcast)


@public(method=True)
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    """The elements where `mask` is true, as a vector."""
    return ops.getitem(*ops.broadcast_arrays(x, mask))


@public(method=True)
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    """With `updates` added where `gather_nd` would read."""
    return ops.scatter(x, ops.unstack(index, axis=-1), updates, mode="add")


@public
def scatter_nd(index: Tensor, updates: Tensor, shape: Ints) -> Tensor:
    """`scatter_nd_add` into zeros."""
    return scatter_nd_add(
        own(ops.zeros(integers(shape), dtype=ops.dtype(updates), device=ops.device(updates))), index, updates
    )


@public(method=True, in_place=True)
def index_add(x: Tensor, index: Tensor, axis: int, value: Tensor, alpha: float = 1) -> Tensor:
    """With `alpha * value` added to the slices along `axis` at the places `index`."""
    return ops.scatter(x, [index], value if alpha == 1 else value * alpha, axis=axis, mode="add")


@public(method=True)
def take(x: Tensor, index: Tensor, mode: str = "raise") -> Tensor:
    """The elements at these places among all in order. For a place outside, the `mode` is "raise", "wrap" or "clip"."""
    if mode == "wrap":
        index = index % x.size
    elif mode == "clip":
        index = ops.clip(index, 0, x.size - 1)
    elif mode != "raise":
        raise ValueError(f"mode must be raise, wrap or clip, not {mode!r}.")
    return ops.take(x, index)


@public(method=True, in_place=True)
def scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True) -> Tensor:
    """With `updates` in place of the rows `index`. Without `overwrite`, the updates for one row are summed first."""
    rows = [squeeze(index, 1) if index.ndim == 2 else index]
    return (
        ops.scatter(x, rows, updates) if overwrite else ops.scatter(ops.scatter(x, rows, 0), rows, updates, mode="add")
    )


@public(NAMELESS, method=True, in_place=True)
def put_along_axis(
    arr: Tensor,
    indices: Tensor,
    values: Operand,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Tensor:
    """With `values` put where `take_along_axis` would read, or combined with what is there by `reduce`."""
    mode = {"assign": "set", "mul": "multiply", "amax": "max", "amin": "min"}.get(reduce, reduce)

    def put(target: Tensor, source: Ints, mode: str) -> Tensor:
        return ops.put_along_axis(target, indices, source, axis=axis, mode=mode, broadcast=broadcast)

    return selecting.reduced_into(arr, values, put, mode, include_self=include_self or mode == "set")  # type: ignore[arg-type]


@public(method=True, in_place=True)
def masked_fill(x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """With `value` where `mask` is true."""
    if isinstance(value, Tensor):
        value = ops.astype(value, ops.dtype(x), copy=False)
    elif not dtypes.is_floating(ops.dtype(x)):
        value = ops.dtype(x).type(value).item()
    return ops.where(ops.astype(mask, dtypes.bool, copy=False), value, x)


@public(method=True, in_place=True)
def index_put(x: Tensor, indices: Sequence[Tensor], value: Operand, accumulate: bool = False) -> Tensor:
    """A copy in which `x[indices]` is `value`, or with `accumulate` has it added."""
    result = ops.copy(x)
    ops.setitem(result, tuple(indices), value, mode="add" if accumulate else "set")
    return result


@public(NAMELESS, method=True)
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`put_along_axis` in PyTorch's form. `reduce` is "sum", "prod", "mean", "amax" or "amin"."""
    mode = {"sum": "add", "prod": "multiply"}.get(reduce, reduce)
    corner = strided_slice(src, range(src.ndim), [0] * src.ndim, index.shape, [1] * src.ndim)
    return put_along_axis(input, index, corner, dim, mode, include_self, broadcast=False)


@public(NAMELESS, method=True, in_place=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_reduce` by sums."""
    return scatter_reduce(input, dim, index, src, "sum")


@public(method=True, in_place=True)
def index_fill(x: Tensor, index: Tensor, axis: int, value: Operand) -> Tensor:
    """With `value` in the slices along `axis` at the places `index`."""
    return ops.scatter(x, [index], value, axis=axis)


@public(method=True, in_place=True)
def masked_scatter(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    """With the elements of `value`, one after another, where `mask` is true."""
    return selecting.masked_scatter(x, mask, value)


def _replaced(x: Tensor, part: Callable[[Tensor], Tensor], value: Operand) -> Tensor:
    result = ops.copy(x)
    ops.write(part(result), value)
    return result


@public(method=True)
def select_scatter(x: Tensor, values: Tensor, axis: int, index: int) -> Tensor:
    """With `values` in place of the slice at `index` along `axis`."""
    return _replaced(x, lambda whole: ops.select(whole, axis, index), values)


@public(method=True)
def slice_scatter(x: Tensor, value: Tensor, axes: Ints, starts: Ints, ends: Ints, strides: Ints) -> Tensor:
    """With `value` in place of what `strided_slice` would read."""
    return _replaced(x, lambda whole: strided_slice(whole, axes, starts, ends, strides), value)


@public(method=True)
def diagonal_scatter(x: Tensor, y: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """With `y` in place of what `diagonal` would read."""
    return _replaced(x, lambda whole: ops.diagonal(whole, offset=offset, axes=(axis1, axis2)), y)


@public.method(in_place=True)
def fill_diagonal_tensor(x: Tensor, y: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """`diagonal_scatter`, under its older name."""
    return diagonal_scatter(x, y, offset, dim1, dim2)


@public.method()
def fill_diagonal_(x: Tensor, value: float, offset: int = 0, wrap: bool = False) -> Tensor:
    """Write `value` on a diagonal. With `wrap`, a tall matrix starts again after a row."""
    if not offset:
        return matrices.fill_diagonal(x, value, wrap=wrap)
    if x.ndim != 2:
        raise ShapeError(f"Only a matrix has a diagonal with an offset, not shape {x.shape}.")
    rows, columns = x.shape
    for start in range(0, rows if wrap else 1, columns + 1):
        ops.write(ops.diagonal(x[start : start + columns], offset=offset), value)
    return x


@public(NAMELESS, method=True)
def shard_index(input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1) -> Tensor:
    """The ids below `index_num` as places in one of `nshards` equal runs, or `ignore_value` outside it."""
    if not 0 <= shard_id < nshards:
        raise ValueError(f"shard_id must lie from 0 to {nshards - 1}, not be {shard_id}.")
    size = -(-index_num // nshards)
    return ops.where(ops.equal(input // size, shard_id), input % size, ignore_value)


take_along_dim = public.alias("take_along_dim", take_along_axis)
index_add_, index_fill_ = public.in_place(index_add), public.in_place(index_fill)
scatter_, scatter_add_ = public.in_place(scatter), public.in_place(scatter_add)
masked_scatter_ = public.in_place(masked_scatter)
masked_fill_, index_put_ = public.in_place(masked_fill), public.in_place(index_put)
