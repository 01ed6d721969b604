"""Making, rearranging and indexing arrays."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes, tape
from pangrad.core.dispatch import node_of
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.host import adopt
from pangrad.core.shapes import resolve_axis
from pangrad.dialects.nnabla._arrays import FLOAT, NdArray
from pangrad.dialects.nnabla._definitions import ALL, function, last_axis
from pangrad.dialects.nnabla._variable import Variable

Sizes = Sequence[int]

constant = function("Constant", 0)(lambda val=0, shape=(): ops.full(shape, float(val), dtype=FLOAT))
arange = function("Arange", 0)(lambda start, stop, step=1: ops.arange(start, stop, step, dtype=FLOAT))
linspace = function("Linspace", 0)(lambda start, stop, num: ops.linspace(start, stop, num, dtype=FLOAT))
transpose = function("Transpose")(lambda x, axes: ops.permute_dims(x, axes))
tile = function("Tile")(lambda x, reps: ops.tile(x, reps))
stack = function("Stack", ALL)(lambda *x, axis=0: ops.stack(x, axis=axis))
concatenate = function("Concatenate", ALL, defaults={"axis": last_axis})(lambda *x, axis=None: ops.concat(x, axis=axis))
split = function("Split")(lambda x, axis=0: ops.unstack(x, axis=axis))
flip = function("Flip", defaults={"axes": lambda xs, _: [xs[0].ndim - 1]})(lambda x, axes=None: ops.flip(x, axis=axes))
trilu = function("Trilu")(lambda x, k=0, upper=True: (ops.triu if upper else ops.tril)(x, k=k))
matrix_diag = function("MatrixDiag")(
    lambda x: ops.where(ops.eye(ops.shape(x)[-1], dtype=dtypes.bool), ops.expand_dims(x, -1), 0.0)
)
matrix_diag_part = function("MatrixDiagPart")(lambda x: ops.diagonal(x))
embed = function("Embed", 2, indices=(0,))(lambda x0, w: ops.embedding(w, x0))
meshgrid = function("Meshgrid", ALL)(
    lambda *x, ij_indexing=False: ops.meshgrid(*x, indexing="ij" if ij_indexing else "xy")
)
_reshape = function("Reshape", shares_memory=True)(
    lambda x, shape, inplace=True: ops.reshape(x, shape, copy=not inplace or None)
)


def reshape(x: Any, shape: Sizes, inplace: bool = True, **outputs: Any) -> Any:
    y = _reshape(x, shape, inplace, **outputs)
    if not (isinstance(y, Variable) and inplace):
        return y
    if x.parent is None:  # a write to either reaches both
        y.data = x.data.view(y.shape)
    elif x.data._buffer.tensor is not None and y.data._buffer.tensor is None:
        y.data._buffer.replace(ops.reshape(x.data._read(x.data.dtype), y.shape))  # NNabla's shows it before forward
    return y


@function("Broadcast")
def broadcast(x: Any, shape: Sizes) -> Any:
    if len(shape) != ops.ndim(x):
        raise ShapeError(f"Broadcast keeps the rank, so it can't take {ops.shape(x)} to {tuple(shape)}. Reshape first.")
    return ops.broadcast_to(x, shape)


@function("Slice")
def _slice(x: Any, start: Sizes, stop: Sizes, step: Sizes) -> Any:
    return ops.getitem(x, tuple(map(builtins.slice, start, stop, step)))


def sliced(x: Any, start: Any = None, stop: Any = None, step: Any = None, **outputs: Any) -> Any:
    given = [[None] * x.ndim if bounds is None else bounds for bounds in (start, stop, step)]
    if any(len(bounds) != x.ndim for bounds in given):
        raise ShapeError(f"slice needs a start, stop and step for each axis of {x.shape}, not {given}.")
    slices = [builtins.slice(*(n if n is None else int(n) for n in bounds)) for bounds in zip(*given, strict=True)]
    resolved = [entry.indices(size) for entry, size in zip(slices, x.shape, strict=True)]
    stops = [-size - 1 if end < 0 else end for (_, end, _), size in zip(resolved, x.shape, strict=True)]
    return _slice(x, [entry[0] for entry in resolved], stops, [entry[2] for entry in resolved], **outputs)


@function("Pad")
def pad(x: Any, pad_width: Sizes, mode: str = "constant", constant_value: float = 0) -> Any:
    """`pad_width` has a (before, after) for each of the last axes."""
    if mode not in ("constant", "reflect", "repeat") or len(pad_width) % 2:
        raise ValueError(f"pad takes pairs of widths, and constant, reflect or repeat; not {pad_width} and {mode!r}.")
    pairs = [(0, 0)] * (ops.ndim(x) - len(pad_width) // 2) + list(zip(pad_width[::2], pad_width[1::2], strict=True))
    return ops.pad(x, pairs, mode="edge" if mode == "repeat" else mode, value=float(constant_value))


def shifted_places(size: int, distance: Any, border_mode: str) -> np.ndarray:
    """Where each element comes from, for one distance or a column of them."""
    places = np.arange(size) - distance
    if border_mode == "reflect":
        places %= 2 * size
        return np.where(places < size, places, 2 * size - 1 - places)
    if border_mode != "nearest":
        raise ValueError(f"border_mode must be 'nearest' or 'reflect', not {border_mode!r}.")
    return np.clip(places, 0, size - 1)


@function("Shift", defaults={"shifts": lambda xs, _: [0] * xs[0].ndim})
def shift(x: Any, shifts: Any = None, border_mode: str = "nearest") -> Any:
    for axis, distance in enumerate(shifts, -len(shifts)):
        if distance:
            x = ops.take(x, adopt(shifted_places(ops.shape(x)[axis], distance, border_mode)), axis=axis)
    return x


@function("OneHot", indices=(0,))
def one_hot(x: Any, shape: Sizes) -> Any:
    """The last axis holds one index for each size in `shape`. A negative one counts from the end."""
    if ops.shape(x)[-1:] != (len(shape),):
        raise ShapeError(f"one_hot to {tuple(shape)} needs a last axis of {len(shape)}, but got {ops.shape(x)}.")
    rows = ops.reshape(x, (-1, len(shape)))
    table = ops.zeros((ops.shape(rows)[0], *shape), dtype=FLOAT)
    hot = ops.scatter(table, [ops.arange(ops.shape(rows)[0]), *ops.unstack(rows, axis=1)], 1.0)
    return ops.reshape(hot, (*ops.shape(x)[:-1], *shape))


@function("Gather", 2, indices=(1,), defaults={"axis": lambda *_: 0, "batch_dims": lambda *_: 0})
def gather(x: Any, Indices: Any, axis: Any = None, batch_dims: Any = None) -> Any:
    axis, rank = resolve_axis(axis, ops.ndim(x)), ops.ndim(Indices)
    if not batch_dims:
        return ops.take(x, Indices, axis=axis)
    batch = [ops.reshape(ops.arange(n), (n, *[1] * (rank - i - 1))) for i, n in enumerate(ops.shape(x)[:batch_dims])]
    chosen = ops.gather(ops.moveaxis(x, axis, batch_dims), [*batch, Indices])
    return ops.moveaxis(chosen, range(batch_dims, rank), range(axis, axis + rank - batch_dims))


gather_nd = function("GatherNd", 2, indices=(1,))(lambda data, indices: ops.gather(data, ops.unstack(indices)))


@function("ScatterNd", 3, indices=(1,))
def _scatter_nd(data: Any, indices: Any, out: Any = None, shape: Any = (), add: bool = False) -> Any:
    base = ops.zeros(shape, dtype=FLOAT) if out is None else out
    return ops.scatter(base, ops.unstack(indices), data, mode="add" if add else "set")


def scatter_nd(data: Any, indices: Any, shape: Any = None, out: Any = None, add: bool = False) -> Any:
    if (shape is None) == (out is None):
        raise TypeError("scatter_nd takes either a shape or an array `out`.")
    if not isinstance(indices, Variable | NdArray):
        indices = Variable.from_numpy_array(np.asarray(indices))
    return _scatter_nd(data, indices, out, shape or out.shape, add)


@function("Sort")
def sort(x: Any, axis: int = -1, reverse: bool = False, with_index: bool = False, only_index: bool = False) -> Any:
    order = ops.argsort(x, axis=axis, descending=reverse)
    places = ops.astype(order, dtypes.uint64)
    if only_index:
        return places
    values = ops.take_along_axis(x, order, axis=axis)
    return (values, places) if with_index else values


@function("SearchSorted", 2)
def searchsorted(sorted_sequence: Any, values: Any, right: bool = False) -> Any:
    rows = [ops.unstack(ops.reshape(x, (-1, ops.shape(x)[-1]))) for x in (sorted_sequence, values)]
    found = [
        ops.searchsorted(row, wanted, side="right" if right else "left") for row, wanted in zip(*rows, strict=True)
    ]
    return ops.reshape(ops.astype(ops.stack(found), FLOAT), ops.shape(values))


@function("Assign", 2, writes=lambda _: (0,))
def assign(dst: Any, src: Any) -> Any:
    """The gradient goes to `dst`."""
    if ops.shape(dst) != ops.shape(src):
        raise ShapeError(f"assign needs equal shapes, not {ops.shape(dst)} and {ops.shape(src)}.")
    result = ops.copy(ops.borrow(src))
    result._node = node_of(dst)
    return result, ops.borrow(result)


class _Ones(tape.Node):
    name = "Sink"

    def __init__(self, tensors: Sequence[Any]) -> None:
        super().__init__([node_of(x) for x in tensors])
        self.shapes = [ops.shape(x) for x in tensors]

    def backward(self, grad: Any, needs: Any) -> list[Any]:
        return [edge and ops.ones(shape, dtype=FLOAT) for edge, shape in zip(self.edges, self.shapes, strict=True)]


@function("Sink", ALL)
def sink(*x: Any, one_input_grad: bool = True) -> Any:
    """One root for several variables. Backward starts each of them from ones."""
    result = ops.zeros((), dtype=FLOAT)
    if any(map(ops.requires_grad, x)):
        if not one_input_grad:
            raise UnsupportedError("sink with one_input_grad=False is not supported by pangrad. Call backward(None).")
        result._node = _Ones(x)
    return result
