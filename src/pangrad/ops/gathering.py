"""Reading and writing at places that tensors of indices choose."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, cast

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import PartialShape, Shape, broadcast_shapes, broadcasts_to, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.ops import expr
from pangrad.ops.conjugates import by_conjugates
from pangrad.ops.formulas import Elementwise, Traced
from pangrad.ops.handles import operand_beside
from pangrad.ops.mutation import check_writable
from pangrad.ops.signatures import DTypeLike

_COMBINE: dict[str, Any] = {"add": np.add, "multiply": np.multiply, "max": np.maximum, "min": np.minimum}
_ADDED_ATOMICALLY = "iIlLqQfd"  # the types that a GPU can add to from many threads


def out_of_range(what: str, value: int, low: int, high: int) -> IndexError:
    return IndexError(f"{what} {value} is out of range: it must be from {low} to {high - 1}.")


def check_range(what: str, values: np.ndarray, low: int, high: int) -> None:
    if values.size:
        for value in (int(values.min()), int(values.max())):
            if not low <= value < high:
                raise out_of_range(what, value, low, high)


@primitive
class Indexed(Primitive):
    """Indices, broadcast against each other, choose along consecutive axes from `axis`. With `wrap`, -1 is the last."""

    axis: int
    wrap: bool
    may_fail = True
    complex_vjp = by_conjugates

    def may_fetch(self, place: int, operand: Spec) -> bool:
        return place > 0 and (operand.rank == 0 or dtypes.is_integer(operand.dtype))

    def chosen_shape(self, x: Spec, indices: Sequence[Spec]) -> PartialShape:
        self.axis = resolve_axis(self.axis, x.rank)
        if self.axis + len(indices) > x.rank:
            raise IndexError(f"Too many indices for a tensor of shape {x.shape}.")
        for index in indices:
            if not dtypes.is_integer(index.dtype):
                raise DTypeError(f"Indices must be integers, not {index.dtype}.")
        try:
            chosen = broadcast_shapes(*(index.shape for index in indices))
        except ShapeError as error:
            raise IndexError(f"The index arrays don't fit each other. {error}") from None
        return (*x.shape[: self.axis], *chosen, *x.shape[self.axis + len(indices) :])

    def numpy_index(self, x: np.ndarray, indices: Sequence[np.ndarray]) -> tuple[Any, ...]:
        ranges = [(i, -size * self.wrap, size) for size, i in zip(x.shape[self.axis :], indices, strict=False)]
        # Each answer from a GPU is a wait, so it is asked once for all indices.
        if self.xp is np or sum(((index < low) | (index >= high)).any() for index, low, high in ranges):
            for index, low, high in ranges:
                check_range("Index", index, low, high)
        if self.xp is not np:  # CuPy computes addresses in the indices' type, and may write over them meanwhile
            indices = [index.astype(np.int64, copy=bool(self.writes)) for index in indices]
        else:  # NumPy walks them in their order in memory, which decides the winner among repeats
            indices = [np.asarray(index, order="C") for index in indices]
        return (*[slice(None)] * self.axis, *indices)


class Gather(Indexed):
    def infer(self, x: Spec, *indices: Spec) -> Spec:
        return x.like(self.chosen_shape(x, indices))

    def reference(self, x: np.ndarray, *indices: np.ndarray) -> np.ndarray:
        return x[self.numpy_index(x, indices)]

    def kept(self, needs: Sequence[bool]) -> set[int]:
        return set(range(1, len(needs)))

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        indices = [call.operand(index) for index in range(1, len(call.specs))]
        whole = ops.zeros(call.specs[0].shape, dtype=grad._spec.dtype, device=grad._spec.device)
        return (scatter(whole, indices, grad, axis=self.axis, mode="add", wrap=self.wrap),)


class TakeAlong(Indexed):
    """The usual case of `take_along_axis`, in which the indices have the tensor's sizes on all other axes."""

    reads = ((1,),)

    def infer(self, x: Spec, indices: Spec) -> Spec:
        self.chosen_shape(x, [indices])
        return x.like(indices.shape)

    def reference(self, x: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return np.take_along_axis(x, self.numpy_index(x, [indices])[-1].astype(np.int64, copy=False), self.axis)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(TakeAlongGrad, (grad, call.operand(1)), (self.axis, self.wrap, call.specs[0].shape)),)


@primitive
class TakeAlongGrad(Indexed):
    """Zeros of this shape, with each value added at its index."""

    shape: Shape
    reads = ((1,),)
    size_attrs = (2,)

    def infer(self, values: Spec, indices: Spec) -> Spec:
        return values.like(self.shape)

    def reference(self, values: np.ndarray, indices: np.ndarray) -> np.ndarray:
        total = np.zeros(self.shape, dtypes.working(values.dtype))
        places: list[np.ndarray] = list(np.indices(indices.shape, sparse=True))
        places[self.axis] = self.numpy_index(total, [indices])[-1]
        np.add.at(total, tuple(places), values.astype(total.dtype))
        return total

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(TakeAlong, (grad, call.operand(1)), (self.axis, self.wrap)),)


@primitive
class Scatter(Indexed):
    mode: str

    def infer(self, x: Spec, values: Spec, *indices: Spec) -> Spec | tuple[Spec, ...]:
        if self.mode != "set" and self.mode not in _COMBINE:
            raise ValueError(f"mode must be 'set' or one of {list(_COMBINE)}, not {self.mode!r}.")
        self.shape = self.chosen_shape(x, indices)
        if not broadcasts_to(values.shape, self.shape):
            raise ShapeError(f"Can't write values of shape {values.shape} to a selection of shape {self.shape}.")
        return x.like(x.shape)

    def put(self, x: np.ndarray, values: np.ndarray, indices: Sequence[np.ndarray]) -> np.ndarray:
        index = self.numpy_index(x, indices)
        if 0 in self.shape:
            return x
        if self.mode == "set" and self.xp is np:
            x[index] = np.asarray(values, order="C")
        elif self.mode == "set":
            x[index] = values if values.size == 1 else self._merged(x, values, index[self.axis :])
        elif self.xp is np:
            _COMBINE[self.mode].at(x, index, values)
        elif self.mode == "add" and x.dtype.char in _ADDED_ATOMICALLY:
            self.xp.add.at(x, index, values.copy() if self.writes else values)
        else:
            x[index] = _COMBINE[self.mode](x[index], self._merged(x, values, index[self.axis :]))
        return x

    def _merged(self, x: np.ndarray, values: np.ndarray, indices: Sequence[np.ndarray]) -> np.ndarray:
        """For each index, all values for its place combined, or the last: then it can't matter which write wins."""
        xp, axis, end = self.xp, self.axis, self.axis + len(indices)
        places: Any = 0
        for size, index in zip(x.shape[axis:end], indices, strict=True):
            places = places * size + index % size
        places = places.ravel()
        order = places.argsort(kind="stable")
        ranked, step = places[order], 1
        rows = xp.broadcast_to(values, self.shape).reshape(math.prod(x.shape[:axis]), len(places), -1).take(order, 1)
        while self.mode != "set" and step < len(places):
            joined = _COMBINE[self.mode](rows[:, :-step], rows[:, step:])
            rows[:, step:] = xp.where((ranked[:-step] == ranked[step:])[:, None], joined, rows[:, step:])
            step *= 2
        return rows.take(xp.searchsorted(ranked, places, "right") - 1, 1).reshape(self.shape)

    def reference(self, x: np.ndarray, values: np.ndarray, *indices: np.ndarray) -> Any:
        return self.put(x.copy(), values, indices)

    def kept(self, needs: Sequence[bool]) -> set[int]:
        return set(range(2 if self.mode in ("set", "add") else 0, len(needs)))

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor, BaseTensor]:
        indices = [call.operand(index) for index in range(2, len(call.specs))]

        def read(source: TensorT) -> TensorT:
            return gather(source, indices, axis=self.axis, wrap=self.wrap)

        def combine(base: TensorT, values: Operand, mode: str) -> TensorT:
            return scatter(base, indices, values, axis=self.axis, mode=mode, wrap=self.wrap)

        if self.mode in ("set", "add"):
            to_x, to_values = grad if self.mode == "add" else combine(grad, 0, "set"), read(grad)
        elif self.mode == "multiply":
            x, values = call.operand(0), ops.broadcast_to(call.operand(1), self.shape)
            zero = ops.astype(ops.equal(values, 0), grad._spec.dtype)
            other_zeros = read(combine(ops.zeros_like(x), zero, "add")) - zero
            others = read(grad * combine(x, values + zero, "multiply")) / (values + zero)
            to_x, to_values = combine(grad, values, "multiply"), ops.where(ops.equal(other_zeros, 0), others, 0)
        else:
            x, values = call.operand(0), call.operand(1)
            result = combine(x, values, self.mode)
            x_wins, value_wins = ops.equal(x, result), ops.equal(values, read(result))
            share = grad / combine(ops.astype(x_wins, grad._spec.dtype), value_wins, "add")
            to_x, to_values = ops.where(x_wins, share, 0), ops.where(value_wins, read(share), 0)
        return to_x, ops.sum_to(to_values, call.specs[1].shape)


class Put(Scatter):
    """`Scatter` in place, so that a write to a few elements doesn't cost a copy of all."""

    writes = (0,)

    def infer(self, x: Spec, values: Spec, *indices: Spec) -> Spec | tuple[Spec, ...]:
        super().infer(x, values, *indices)
        check_writable(x)
        return ()

    def reference(self, x: np.ndarray, values: np.ndarray, *indices: np.ndarray) -> None:
        self.put(x, values, indices)


@primitive
class EmbeddingGrad(Primitive):
    """The rows of a gradient, added up by id into a table of `rows`."""

    rows: int
    reads = ((1,),)
    may_fail = True

    def infer(self, grad: Spec, ids: Spec) -> Spec:
        return grad.like((self.rows, *grad.shape[ids.rank :]))

    def reference(self, grad: np.ndarray, ids: np.ndarray) -> np.ndarray:
        table = self.xp.zeros((self.rows, *grad.shape[ids.ndim :]), dtypes.working(grad.dtype))
        self.xp.add.at(table, ids, grad)
        return table

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (embedding(grad, call.operand(1)),)


@primitive
class Embedding(Primitive):
    reads = ((1,),)
    may_fail = True

    def infer(self, table: Spec, ids: Spec) -> Spec:
        if not dtypes.is_integer(ids.dtype):
            raise DTypeError(f"Embedding ids must be integers, not {ids.dtype}.")
        if not table.rank:
            raise ShapeError("An embedding table needs at least one axis.")
        return table.like((*ids.shape, *table.shape[1:]))

    def reference(self, table: np.ndarray, ids: np.ndarray) -> np.ndarray:
        check_range("Embedding id", ids, 0, len(table))
        return table[ids]

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(EmbeddingGrad, (grad, call.operand(1)), (call.specs[0].shape[0],)),)


def embedding(table: TensorT, ids: BaseTensor) -> TensorT:
    """The rows of `table` at `ids`. A negative or too large id raises IndexError."""
    return apply(Embedding, (table, ids))


def gather(x: TensorT, indices: Sequence[BaseTensor], *, axis: int = 0, wrap: bool = True) -> TensorT:
    """`x[:, ..., i, j]`: the indices are broadcast together, and choose along consecutive axes from `axis`."""
    return apply(Gather, (x, *indices), (axis, wrap))


def values_for(x: BaseTensor, values: Operand) -> Any:
    """A number, array or tensor as a tensor of the dtype of `x`."""
    values = operand_beside(values, x)
    if isinstance(values, BaseTensor):
        return ops.astype(values, x._spec.dtype, copy=False)
    return ops.full((), values, dtype=x._spec.dtype, device=x._spec.device)


def scatter(
    x: TensorT, indices: Sequence[BaseTensor], values: Operand, *, axis: int = 0, mode: str = "set", wrap: bool = True
) -> TensorT:
    """A copy of `x` with `values` at the places that `gather` reads. `mode` is set, add, multiply, max or min."""
    if mode == "add" and (wide := ops.widened(x)) is not x:  # in 16 bits, a count stalls at 256 or 2048
        return ops.astype(scatter(wide, indices, values, axis=axis, mode=mode, wrap=wrap), x._spec.dtype)
    return apply(Scatter, (x, values_for(x, values), *indices), (axis, wrap, mode))


def take(x: TensorT, indices: BaseTensor, /, *, axis: int | None = None, wrap: bool = True) -> TensorT:
    """The slices at `indices` along `axis`, or the elements of the flattened tensor."""
    return gather(ops.reshape(x, -1) if axis is None else x, [indices], axis=axis or 0, wrap=wrap)


def _along(x: BaseTensor, indices: BaseTensor, axis: int, broadcast: bool) -> list[BaseTensor]:
    rank = x._spec.rank
    if indices._spec.rank != rank:
        raise ShapeError(f"Indices of shape {indices._spec.shape} need as many axes as the tensor, {x._spec.shape}.")
    axis = resolve_axis(axis, rank)
    sizes, device = (x if broadcast else indices)._spec.shape, x._spec.device
    return [
        indices if place == axis else ops.reshape(ops.arange(size, device=device), (size, *[1] * (rank - place - 1)))
        for place, size in enumerate(sizes)
    ]


def _repeated_line(x: BaseTensor, indices: BaseTensor, axis: int) -> BaseTensor | None:
    """The vector that was broadcast to make the indices, if they choose whole slices of `x`, as a graph's edges do."""
    spec = indices._spec
    if state.abstract or state.tracer is not None or not spec.size or not spec.repeats or spec.rank != x._spec.rank:
        return None
    axis = resolve_axis(axis, spec.rank)
    for place, (size, stride, whole) in enumerate(zip(spec.shape, spec.strides, x._spec.shape, strict=True)):
        if place != axis and (size != whole or (stride and size > 1)):
            return None
    return ops.getitem(indices, tuple(slice(None) if place == axis else 0 for place in range(spec.rank)))


def take_along_axis(
    x: TensorT, indices: BaseTensor, /, *, axis: int = -1, wrap: bool = True, broadcast: bool = True
) -> TensorT:
    """One element of `x` for each index. Without `broadcast`, indices that are shorter on another axis stop there."""
    have, want, axis = x._spec.shape, indices._spec.shape, resolve_axis(axis, x._spec.rank)
    if (line := _repeated_line(x, indices, axis)) is not None:
        return gather(x, [line], axis=axis, wrap=wrap)
    is_plain = len(have) == len(want) and have[:axis] == want[:axis] and have[axis + 1 :] == want[axis + 1 :]
    if is_plain and x._spec.device is indices._spec.device is CPU and state.tracer is None:
        return apply(TakeAlong, (x, indices), (axis, wrap))
    return gather(x, _along(x, indices, axis, broadcast), wrap=wrap)


def put_along_axis(
    x: TensorT,
    indices: BaseTensor,
    values: Operand,
    *,
    axis: int = -1,
    mode: str = "set",
    wrap: bool = True,
    broadcast: bool = True,
) -> TensorT:
    """A copy of `x` with `values` at the places that `take_along_axis` reads."""
    if (line := _repeated_line(x, indices, axis)) is not None:
        return scatter(x, [line], values, axis=axis, mode=mode, wrap=wrap)
    return scatter(x, _along(x, indices, axis, broadcast), values, mode=mode, wrap=wrap)


def one_hot(labels: TensorT, classes: int, *, dtype: DTypeLike = None) -> TensorT:
    """A new last axis of `classes`, with 1 at each label. A label out of range raises IndexError."""
    if not dtypes.is_integer(labels._spec.dtype):
        raise DTypeError(f"Indices must be integers, not {labels._spec.dtype}.")
    every = ops.arange(classes, device=labels._spec.device)
    checked = gather(every, [labels], wrap=False)
    dtype = dtypes.default_float() if dtype is None else dtypes.as_dtype(dtype)
    return cast(TensorT, apply(Elementwise, (ops.expand_dims(checked, -1), every), _marking(dtype)))


@cache
def _marking(dtype: DType) -> tuple[Traced]:
    return (Traced("one_hot", expr.cast(expr.equal(*(expr.input_of(place, dtypes.int64) for place in (0, 1))), dtype)),)
