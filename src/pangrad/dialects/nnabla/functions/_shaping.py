"""Making, rearranging and indexing arrays."""

from __future__ import annotations

import builtins
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes, tape
from pangrad.core.dispatch import node_of
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.host import adopt
from pangrad.core.shapes import resolve_axis
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import FLOAT, NdArray
from pangrad.dialects.nnabla._definitions import ALL, Array, Axes, Axis, Defaulted, Op, Sizes, function, into, last_axis
from pangrad.dialects.nnabla._variable import Variable
from pangrad.ops.composites import matrices


@function(Op("Constant", 0))
def constant(val: float = 0, shape: Sizes = ()) -> Array:
    """An array of one value."""
    return ops.full(shape, float(val), dtype=FLOAT)


@function(Op("Arange", 0))
def arange(start: float, stop: float, step: float = 1) -> Array:
    """Numbers from `start` up to `stop`."""
    return ops.arange(start, stop, step, dtype=FLOAT)


@function(Op("Linspace", 0))
def linspace(start: float, stop: float, num: int) -> Array:
    """So many evenly spaced numbers from `start` to `stop`, both included."""
    return ops.linspace(start, stop, num, dtype=FLOAT)


@function(Op("Transpose"))
def transpose(x: Array, axes: Sizes) -> Array:
    """The array with its axes in a new order."""
    return ops.permute_dims(x, axes)


@function(Op("Tile"))
def tile(x: Array, reps: Sizes) -> Array:
    """The whole array, repeated so many times along each axis."""
    return ops.tile(x, reps)


@function(Op("Stack", ALL))
def stack(*x: Array, axis: int = 0) -> Array:
    """The arrays joined along a new axis."""
    return ops.stack(x, axis=axis)


@function(Op("Concatenate", ALL, defaults={"axis": last_axis}))
def concatenate(*x: Array, axis: Axis = None) -> Array:
    """The arrays joined along an axis that they have, by default the last."""
    return ops.concat(x, axis=axis)


@function(Op("Split"))
def split(x: Array, axis: int = 0) -> Array:
    """The slices along an axis, without that axis."""
    return ops.unstack(x, axis=axis)


@function(Op("Flip", defaults={"axes": lambda xs, _: [xs[0].ndim - 1]}))
def flip(x: Array, axes: Axes | None = None) -> Array:
    """The elements in the opposite order along some axes, by default the last."""
    return ops.flip(x, axis=axes)


@function(Op("Trilu"))
def trilu(x: Array, k: int = 0, upper: bool = True) -> Array:
    """The upper or the lower triangle of each matrix, from diagonal `k` on, with zeros elsewhere."""
    return (ops.triu if upper else ops.tril)(x, k=k)


@function(Op("MatrixDiag"))
def matrix_diag(x: Array) -> Array:
    """Matrices with the last axis on their diagonals."""
    return matrices.diag_embed(x)


@function(Op("MatrixDiagPart"))
def matrix_diag_part(x: Array) -> Array:
    """The diagonal of each matrix."""
    return ops.diagonal(x)


@function(Op("Embed", 2, indices=(0,)))
def embed(x0: Array, w: Array) -> Array:
    """The rows of `w` that `x0` names."""
    return ops.embedding(w, x0)


@function(Op("Meshgrid", ALL))
def meshgrid(*x: Array, ij_indexing: bool = False) -> Array:
    """The coordinates of every point of a grid, from a vector for each axis."""
    return ops.meshgrid(*x, indexing="ij" if ij_indexing else "xy")


@function(Op("GatherNd", 2, indices=(1,)))
def gather_nd(data: Array, indices: Array) -> Array:
    """The slices whose leading coordinates lie along the first axis of `indices`."""
    return ops.gather(data, ops.unstack(indices))


@function(Op("Reshape", shares_memory=True))
def _reshape(x: Array, shape: Sizes, inplace: bool = True) -> Array:
    """Without `inplace`, a copy."""
    return ops.reshape(x, shape, copy=not inplace or None)


@public(hints=("n_outputs",))
def reshape(
    x: Array, shape: Sizes, inplace: bool = True, n_outputs: int = -1, outputs: Sequence[NdArray] | None = None
) -> Array:
    """The same elements in another shape. With `inplace`, a write to either variable reaches both."""
    y = into(outputs, _reshape, x, shape, inplace)
    if not (isinstance(y, Variable) and inplace):
        return y
    if x.parent is None:  # a write to either reaches both
        y.data = x.data.view(y.shape)
    elif x.data._buffer.tensor is not None and y.data._buffer.tensor is None:
        y.data._buffer.replace(ops.reshape(x.data._read(x.data.dtype), y.shape))  # NNabla's shows it before forward
    return y


@function(Op("Broadcast"))
def broadcast(x: Array, shape: Sizes) -> Array:
    """The array stretched along its axes of size 1."""
    if len(shape) != ops.ndim(x):
        raise ShapeError(f"Broadcast keeps the rank, so it can't take {ops.shape(x)} to {tuple(shape)}. Reshape first.")
    return ops.broadcast_to(x, shape)


@function(Op("Slice"))
def _slice(x: Array, start: Sizes, stop: Sizes, step: Sizes) -> Array:
    return ops.getitem(x, tuple(map(builtins.slice, start, stop, step)))


@public(hints=("n_outputs",))
def slice(
    x: Array,
    start: Sequence[int | None] | None = None,
    stop: Sequence[int | None] | None = None,
    step: Sequence[int | None] | None = None,
    n_outputs: int = -1,
    outputs: Sequence[NdArray] | None = None,
) -> Array:
    """The elements between bounds, with a start, a stop and a step for each axis."""
    given = [[None] * x.ndim if bounds is None else bounds for bounds in (start, stop, step)]
    if any(len(bounds) != x.ndim for bounds in given):
        raise ShapeError(f"slice needs a start, stop and step for each axis of {x.shape}, not {given}.")
    slices = [builtins.slice(*(n if n is None else int(n) for n in bounds)) for bounds in zip(*given, strict=True)]
    resolved = [entry.indices(size) for entry, size in zip(slices, x.shape, strict=True)]
    stops = [-size - 1 if end < 0 else end for (_, end, _), size in zip(resolved, x.shape, strict=True)]
    return into(outputs, _slice, x, [entry[0] for entry in resolved], stops, [entry[2] for entry in resolved])


@function(Op("Pad"))
def pad(x: Array, pad_width: Sizes, mode: str = "constant", constant_value: float = 0) -> Array:
    """Widen the last axes. `pad_width` has a before and an after for each of them."""
    if mode not in ("constant", "reflect", "repeat") or len(pad_width) % 2:
        raise ValueError(f"pad takes pairs of widths, and constant, reflect or repeat; not {pad_width} and {mode!r}.")
    pairs = [(0, 0)] * (ops.ndim(x) - len(pad_width) // 2) + list(zip(pad_width[::2], pad_width[1::2], strict=True))
    return ops.pad(x, pairs, mode="edge" if mode == "repeat" else mode, value=float(constant_value))


def shifted_places(size: int, distance: int | np.ndarray, border_mode: str) -> np.ndarray:
    """Where each element comes from, for one distance or a column of them."""
    places = np.arange(size) - distance
    if border_mode == "reflect":
        places %= 2 * size
        return np.where(places < size, places, 2 * size - 1 - places)
    if border_mode != "nearest":
        raise ValueError(f"border_mode must be 'nearest' or 'reflect', not {border_mode!r}.")
    return np.clip(places, 0, size - 1)


@function(Op("Shift", defaults={"shifts": lambda xs, _: [0] * xs[0].ndim}))
def shift(x: Array, shifts: Defaulted = None, border_mode: str = "nearest") -> Array:
    """The array moved along its last axes, with the border repeated or mirrored."""
    for axis, distance in enumerate(shifts, -len(shifts)):
        if distance:
            x = ops.take(x, adopt(shifted_places(ops.shape(x)[axis], distance, border_mode)), axis=axis)
    return x


@function(Op("OneHot", indices=(0,)))
def one_hot(x: Array, shape: Sizes) -> Array:
    """1 at each index, else 0. The last axis of `x` holds one index for each size in `shape`."""
    if ops.shape(x)[-1:] != (len(shape),):
        raise ShapeError(f"one_hot to {tuple(shape)} needs a last axis of {len(shape)}, but got {ops.shape(x)}.")
    rows = ops.reshape(x, (-1, len(shape)))
    table = ops.zeros((ops.shape(rows)[0], *shape), dtype=FLOAT)
    hot = ops.scatter(table, [ops.arange(ops.shape(rows)[0]), *ops.unstack(rows, axis=1)], 1.0)
    return ops.reshape(hot, (*ops.shape(x)[:-1], *shape))


@function(Op("Gather", 2, indices=(1,), defaults={"axis": lambda *_: 0, "batch_dims": lambda *_: 0}))
def gather(x: Array, Indices: Array, axis: Axis = None, batch_dims: Defaulted = None) -> Array:
    """The slices along an axis that the indices name. The first `batch_dims` axes pair up."""
    axis, rank = resolve_axis(axis, ops.ndim(x)), ops.ndim(Indices)
    if not batch_dims:
        return ops.take(x, Indices, axis=axis)
    batch = [ops.reshape(ops.arange(n), (n, *[1] * (rank - i - 1))) for i, n in enumerate(ops.shape(x)[:batch_dims])]
    chosen = ops.gather(ops.moveaxis(x, axis, batch_dims), [*batch, Indices])
    return ops.moveaxis(chosen, range(batch_dims, rank), range(axis, axis + rank - batch_dims))


@function(Op("ScatterNd", 3, indices=(1,)))
def _scatter_nd(
    data: Array, indices: Array, out: Array | None = None, shape: Defaulted = (), add: bool = False
) -> Array:
    base = ops.zeros(shape, dtype=FLOAT) if out is None else out
    return ops.scatter(base, ops.unstack(indices), data, mode="add" if add else "set")


@public
def scatter_nd(
    data: Array, indices: Array, shape: Sizes | None = None, out: Array | None = None, add: bool = False
) -> Array:
    """Zeros of a `shape`, or `out`, with `data` written or added at the coordinates in `indices`."""
    if (shape is None) == (out is None):
        raise TypeError("scatter_nd takes either a shape or an array `out`.")
    if not isinstance(indices, Variable | NdArray):
        indices = Variable.from_numpy_array(np.asarray(indices))
    return _scatter_nd(data, indices, out, shape if out is None else out.shape, add)


@function(Op("Sort"))
def sort(x: Array, axis: int = -1, reverse: bool = False, with_index: bool = False, only_index: bool = False) -> Array:
    """The values in order, the places that they came from, or both."""
    order = ops.argsort(x, axis=axis, descending=reverse)
    places = ops.astype(order, dtypes.uint64)
    if only_index:
        return places
    values = ops.take_along_axis(x, order, axis=axis)
    return (values, places) if with_index else values


@function(Op("SearchSorted", 2))
def searchsorted(sorted_sequence: Array, values: Array, right: bool = False) -> Array:
    """The place in each sorted row at which each value would keep it in order."""
    return ops.astype(ops.searchsorted(sorted_sequence, values, side="right" if right else "left"), FLOAT)


@function(Op("Assign", 2, writes=lambda _: (0,)))
def assign(dst: Array, src: Array) -> Array:
    """Write `src` into `dst` at each forward. The gradient goes to `dst`."""
    if ops.shape(dst) != ops.shape(src):
        raise ShapeError(f"assign needs equal shapes, not {ops.shape(dst)} and {ops.shape(src)}.")
    result = ops.copy(ops.borrow(src))
    result._node = node_of(dst)
    return result, ops.borrow(result)


class _Ones(tape.Node):
    name = "Sink"

    def __init__(self, tensors: Sequence[BaseTensor]) -> None:
        super().__init__([node_of(x) for x in tensors])
        self.shapes = [ops.shape(x) for x in tensors]

    def backward(self, grad: BaseTensor, needs: object) -> list[BaseTensor | None]:
        return [
            None if edge is None else ops.ones(shape, dtype=FLOAT)
            for edge, shape in zip(self.edges, self.shapes, strict=True)
        ]


@function(Op("Sink", ALL))
def sink(*x: Array, one_input_grad: bool = True) -> Array:
    """One root for several variables. Backward starts each of them from ones."""
    result = ops.zeros((), dtype=FLOAT)
    if any(map(ops.requires_grad, x)):
        if not one_input_grad:
            raise UnsupportedError("sink with one_input_grad=False is not supported by pangrad. Call backward(None).")
        result._node = _Ones(x)
    return result
