"""Ops that assemble a new tensor from pieces of others."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import Axes, as_shape, differ, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.arrays import arrays_of, held_as
from pangrad.ops.layouts import like_images
from pangrad.ops.views import Slice, view

_SMALL_PIECE = 1 << 14  # elements
_FEW_PIECES, _MOST_CHANGES = 8, 8


@primitive
class Concat(Primitive):
    """With `stack`, along a new axis. It `is_crumbs` if the pieces are many and small."""

    axis: int
    stack: bool
    complex_vjp = Primitive.usual_vjp

    def result_dtypes(self, *pieces: Spec) -> tuple[DType, ...]:
        return (self.result_class._promote(list(dict.fromkeys(pieces))),)

    def infer(self, *pieces: Spec) -> Spec:
        if not pieces:
            raise ShapeError("There are no tensors to join.")
        axis = self.axis = resolve_axis(self.axis, pieces[0].rank + self.stack)
        shapes = [(*x.shape[:axis], 1, *x.shape[axis:]) if self.stack else x.shape for x in pieces]
        shape = list(shapes[0])
        across = shapes[0][:axis], shapes[0][axis + 1 :]
        for piece, other in zip(pieces[1:], shapes[1:], strict=True):
            if len(other) == len(shape) and (other[:axis], other[axis + 1 :]) == across:
                continue
            if len(other) != len(shape) or any(differ(shape[i], other[i]) for i in range(len(shape)) if i != axis):
                rule = "be equal" if self.stack else f"agree on all axes but {axis}"
                raise ShapeError(f"Can't join shapes {pieces[0].shape} and {piece.shape}: they must {rule}.")
            shape = [new if old is None else old for old, new in zip(shape, other, strict=True)]
        self.sizes = [other[axis] for other in shapes]
        shape[axis] = None if None in self.sizes else sum(self.sizes)
        (self.dtype,) = self.result_dtypes(*pieces)
        result = pieces[0].like(tuple(shape), self.dtype)
        self.is_crumbs = len(pieces) > _FEW_PIECES and (result.size or 0) < len(pieces) * _SMALL_PIECE
        if self.is_crumbs and result.device is CPU:  # uneven ones will hardly come in the same order again
            self.repays_kernels = sum(map(operator.is_not, pieces, pieces[1:])) <= _MOST_CHANGES
        return like_images(result, pieces)

    def reference(self, *pieces: np.ndarray) -> np.ndarray:
        join = self.xp.stack if self.stack else self.xp.concatenate
        return join(pieces, self.axis, dtype=held_as(self.dtype, self.xp), casting="unsafe")

    def vjp(self, call: Call, grad: BaseTensor) -> list[BaseTensor | None]:
        pieces = ops.unstack(grad, axis=self.axis) if self.stack else ops.split(grad, self.sizes, self.axis)
        wanted = zip(pieces, call.specs, call.needs, strict=True)
        return [ops.astype(piece, spec.dtype, copy=False) if needed else None for piece, spec, needed in wanted]


@primitive
class Pad(Primitive):
    widths: tuple[tuple[int, int], ...]
    complex_vjp = Primitive.usual_vjp

    def infer(self, x: Spec, value: type) -> Spec:
        sizes = zip(x.shape, self.widths, strict=True)
        shape = tuple(None if size is None else before + size + after for size, (before, after) in sizes)
        return like_images(x.like(shape), [x])

    def reference(self, x: np.ndarray, value: float) -> np.ndarray:
        sizes = list(zip(x.shape, self.widths, strict=True))
        result = self.xp.full([size + sum(pair) for size, pair in sizes], np.array(value).astype(x.dtype)[()], x.dtype)
        result[(..., *(slice(before, before + size) for size, (before, _) in sizes))] = x
        return result

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (view(Slice, grad, tuple((before, -after or None, None) for before, after in self.widths)),)


@primitive
class MirrorPad(Primitive):
    """Each border mirrors what lies beside it, past so many `skipped` elements at the edge. The first axis has none."""

    widths: tuple[tuple[int, int], ...]
    skipped: int
    complex_vjp = Primitive.usual_vjp

    def infer(self, x: Spec) -> Spec:
        return x.like(tuple(size + sum(pair) for size, pair in zip(x.shape, self.widths, strict=True)))

    def reference(self, x: np.ndarray) -> np.ndarray:
        return np.pad(x, self.widths, "reflect" if self.skipped else "symmetric")

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        for axis, ((before, after), size) in enumerate(zip(self.widths, call.specs[0].shape, strict=True)):
            if before or after:
                inside = ops.copy(ops.slice_axis(grad, axis, before, before + size))
                sides = ((0, before, self.skipped), (before + size, after, size - self.skipped - after))
                for start, count, place in (side for side in sides if side[1]):
                    border = ops.slice_axis(ops.slice_axis(grad, axis, start, start + count), axis, None, None, -1)
                    ops.inplace(ops.add, ops.slice_axis(inside, axis, place, place + count), border)
                grad = inside
        return (grad,)


def concat(arrays: Sequence[TensorT], /, *, axis: int | None = 0) -> TensorT:
    """The tensors joined along an axis that they have; with `axis=None`, flattened first.

    >>> pangrad.concat([pangrad.zeros((2, 3)), pangrad.ones((2, 1))], axis=1).shape
    (2, 4)
    """
    if axis is None:
        return concat([ops.reshape(x, -1) for x in arrays])
    return apply(Concat, tuple(arrays), (axis, False))


def stack(arrays: Sequence[TensorT], /, *, axis: int = 0) -> TensorT:
    """Tensors of one shape, joined along a new axis."""
    return apply(Concat, tuple(arrays), (axis, True))


def pad(x: TensorT, widths: Sequence[Sequence[int]], *, mode: str = "constant", value: float = 0) -> TensorT:
    """Add (before, after) elements on each axis; a negative number crops.

    `mode` is constant, reflect, symmetric, edge or wrap, as in NumPy.
    """
    pairs = [(operator.index(before), operator.index(after)) for before, after in widths]
    if len(pairs) != x._spec.rank:
        raise ShapeError(
            f"A tensor of shape {x._spec.shape} needs one (before, after) pair for each axis, not {pairs}."
        )
    if mode not in ("constant", "reflect", "symmetric", "edge", "wrap"):
        raise ValueError(f"mode must be constant, reflect, symmetric, edge or wrap, not {mode!r}.")
    if pairs and min(map(min, pairs)) < 0:
        x = view(Slice, x, tuple((max(-before, 0), min(after, 0) or None, None) for before, after in pairs))
        pairs = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if mode == "constant" or not any(map(any, pairs)):
        return apply(Pad, (x, value), (tuple(pairs),))
    if mode in ("reflect", "symmetric") and _is_mirrored_at_once(x._spec, pairs, skipped := int(mode == "reflect")):
        return apply(MirrorPad, (x,), (tuple(pairs), skipped))
    for axis, pair in enumerate(pairs):
        if any(pair):
            x = ops.take(x, adopt(np.pad(np.arange(x._spec.shape[axis]), pair, mode)), axis=axis)  # type: ignore[call-overload]
    return x


def _is_mirrored_at_once(spec: Spec, pairs: Sequence[tuple[int, int]], skipped: int) -> bool:
    """Other devices, and traces that are exported, look the elements up instead."""
    if spec.device is not CPU or state.abstract or state.tracer is not None or any(pairs[0]):
        return False
    return all(max(pair) + skipped <= size for pair, size in zip(pairs, spec.shape, strict=True) if any(pair))


def tile(x: TensorT, repetitions: Sequence[int], /) -> TensorT:
    """Copies of the whole tensor side by side: so many along each axis."""
    counts = as_shape(repetitions)
    rank = max(len(counts), x._spec.rank)
    pairs = list(zip((1,) * (rank - len(counts)) + counts, (1,) * (rank - x._spec.rank) + x._spec.shape, strict=True))
    spaced = ops.reshape(x, [size for _, length in pairs for size in (1, length)])
    spread = ops.broadcast_to(spaced, [size for pair in pairs for size in pair])
    return ops.reshape(spread, [count * length for count, length in pairs], copy=True)


def repeat(x: TensorT, repeats: int | BaseTensor, /, *, axis: int | None = None) -> TensorT:
    """Repeat each element, or each slice along `axis`."""
    if axis is None:
        x, axis = ops.reshape(x, -1), 0
    shape, axis = x._spec.shape, resolve_axis(axis, x._spec.rank)
    if isinstance(repeats, BaseTensor):
        with arrays_of(repeats) as (xp, counts):
            places = adopt(xp.repeat(xp.arange(shape[axis]), counts))
        return ops.take(x, places, axis=axis)
    spread = ops.broadcast_to(ops.expand_dims(x, axis + 1), (*shape[: axis + 1], repeats, *shape[axis + 1 :]))
    return ops.reshape(spread, (*shape[:axis], shape[axis] * repeats, *shape[axis + 1 :]), copy=True)


def roll(x: TensorT, /, shift: int | Sequence[int], *, axis: Axes = None) -> TensorT:
    """The elements shifted along the axes; those that fall off the end come back at the start."""
    if axis is None:
        return ops.reshape(roll(ops.reshape(x, -1), shift, axis=0), x._spec.shape)
    axes, shifts = as_shape(axis), as_shape(shift)
    for place, distance in zip(axes, shifts * len(axes) if len(shifts) == 1 else shifts, strict=True):
        cut = -distance % (x._spec.shape[resolve_axis(place, x._spec.rank)] or 1)
        x = concat([ops.slice_axis(x, place, cut, None), ops.slice_axis(x, place, None, cut)], axis=place)
    return x


def diff(
    x: TensorT, /, *, axis: int = -1, n: int = 1, prepend: TensorT | None = None, append: TensorT | None = None
) -> TensorT:
    """The differences of neighbours along `axis`, taken `n` times."""
    x = concat([part for part in (prepend, x, append) if part is not None], axis=axis)
    for _ in range(n):
        x = ops.subtract(ops.slice_axis(x, axis, 1, None), ops.slice_axis(x, axis, None, -1))
    return x
