"""Memory as a lowering sees it: buffers with no address yet, and strided views of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from pangrad.backends.unknowns import quantity, smaller
from pangrad.core.dtypes import DType
from pangrad.core.shapes import Shape, dense_strides
from pangrad.core.spec import Spec


class Buffer:
    """A stretch of memory: an argument of the program if it has a `position`, else a temporary.

    Arguments that may overlap share a `memory`. A Python `number` is passed by value, and read like
    memory. Each thread has its own copy of a `per_worker` temporary.
    """

    __slots__ = ("nbytes", "position", "memory", "number", "per_worker")

    def __init__(
        self, nbytes: int = 0, *, position: int | None = None, number: type | None = None, per_worker: bool = False
    ) -> None:
        self.nbytes, self.position, self.number, self.per_worker = nbytes, position, number, per_worker
        self.memory = self


class Places(dict[Buffer, tuple[Buffer, int]]):
    """Where a template's buffers lie in one use of it: in which buffer, at which offset. Temporaries are made anew."""

    def __missing__(self, old: Buffer) -> tuple[Buffer, int]:
        place = self[old] = Buffer(old.nbytes, per_worker=old.per_worker) if old.nbytes else old, 0
        return place


@quantity
def _count_of(total: int, size: int) -> int:
    return -(-total // size)


class Blocks:
    """A loop over `total` items, `size` at a time. As the size of an axis, it stands for the current block's.

    Blocks `within` others divide the current outer block, whose size must be a multiple of theirs. `ragged` ones are
    treated as if the last were short even when it isn't, so that one kernel and one template serve all totals.
    """

    __slots__ = ("total", "size", "within", "count", "ragged")

    def __init__(self, total: int, size: int = 1, within: Blocks | None = None, *, ragged: bool = False) -> None:
        self.total, self.within, self.ragged = total, within, ragged
        self.size = size if type(size) is int and size == 1 else smaller(size, total)
        self.count = _count_of(within.size if within else total, self.size)

    @property
    def loops(self) -> bool:
        return self.ragged or self.count > 1

    @property
    def nest(self) -> tuple[Blocks, ...]:
        return (*self.within.nest, self) if self.within else (self,)

    @property
    def extent(self) -> Size:
        return self if self.ragged or any(self.total % level.size for level in self.nest) else self.size


class Prefix(Blocks):
    """As a size: `total` or, if that is less, all that the loop `reached` covers by the end of its current block."""

    __slots__ = ("reached",)

    def __init__(self, total: int, reached: Blocks | None) -> None:
        self.total = self.size = total
        self.within, self.count, self.ragged, self.reached = None, 1, True, reached


Size: TypeAlias = int | Blocks
Steps: TypeAlias = tuple[tuple[Blocks, int], ...]


def largest(size: Size) -> int:
    return size.size if isinstance(size, Blocks) else size


class View(NamedTuple):
    """Elements at `offset` bytes plus `strides` elements, moving on by `steps` bytes with each block of a loop.

    Without a buffer, each element is its own position, counted in elements. `lanes` is as in `Spec`.
    """

    buffer: Buffer | None
    dtype: DType
    shape: tuple[Any, ...]
    strides: Shape
    offset: int = 0
    steps: Steps = ()
    lanes: int = 0

    @staticmethod
    def of(buffer: Buffer, spec: Spec, offset: int = 0) -> View:
        return View(buffer, spec.dtype, spec.shape, spec.strides, offset, (), spec.lanes)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(map(largest, self.shape))

    @property
    def order(self) -> list[int]:
        """The axes from the outermost in memory to the innermost."""
        return sorted(range(self.rank), key=lambda axis: -abs(self.strides[axis]) or -math.inf)

    def strided(self, shape: Sequence[Size], strides: Sequence[int]) -> View:
        return View(self.buffer, self.dtype, tuple(shape), tuple(strides), self.offset, self.steps, self.lanes)

    def shifted(self, nbytes: int = 0, steps: Steps = ()) -> View:
        return View(*self[:4], self.offset + nbytes, self.steps + steps, self.lanes)

    def moved(self, places: Places) -> View:
        if self.buffer is None:
            return self
        buffer, offset = places[self.buffer]
        return View(buffer, self.dtype, self.shape, self.strides, self.offset + offset, self.steps, self.lanes)

    def permute(self, axes: Sequence[int]) -> View:
        return self.strided([*map(self.shape.__getitem__, axes)], [*map(self.strides.__getitem__, axes)])

    def move(self, source: int, destination: int) -> View:
        axes = list(range(self.rank))
        axes.insert(destination % self.rank, axes.pop(source))
        return self.permute(axes)

    @property
    def transposed(self) -> View:
        return self.move(-1, -2)

    def _replace_axis(self, axis: int, sizes: Sequence[Size], strides: Sequence[int]) -> View:
        axis %= self.rank
        return self.strided(
            (*self.shape[:axis], *sizes, *self.shape[axis + 1 :]),
            (*self.strides[:axis], *strides, *self.strides[axis + 1 :]),
        )

    def narrow(self, axis: int, start: int, size: Size, step: int = 1) -> View:
        stride = self.strides[axis]
        moved = self.shifted(start * stride * self.dtype.itemsize)
        return moved._replace_axis(axis, (size,), (stride * step,))

    def select(self, axis: int, index: int | Blocks) -> View:
        """Without the axis: at a fixed place on it, or at the start of the loop's current block."""
        chosen = self.part(axis, index) if isinstance(index, Blocks) else self.narrow(axis, index, 1)
        return chosen._replace_axis(axis, (), ())

    def part(self, axis: int, blocks: Blocks) -> View:
        """The loop's current block along an axis."""
        unit = self.strides[axis] * self.dtype.itemsize
        steps = tuple((level, level.size * unit) for level in blocks.nest if level.loops)
        return self.shifted(0, steps).narrow(axis, 0, blocks.extent)

    def row_for(self, blocks: Blocks | None) -> View:
        """Along a first axis with a row for each block of the loop, the current block's."""
        steps = ((blocks, self.strides[0] * self.dtype.itemsize),) if blocks else ()
        return self.shifted(0, steps).select(0, 0)

    def split(self, axis: int, outer: int) -> View:
        inner, stride = self.shape[axis] // outer, self.strides[axis]
        return self._replace_axis(axis, (outer, inner), (stride * inner, stride))

    def insert(self, axis: int, count: int = 1) -> View:
        """With new axes of size 1, the first of them at `axis`."""
        return self.strided(
            (*self.shape[:axis], *[1] * count, *self.shape[axis:]),
            (*self.strides[:axis], *[0] * count, *self.strides[axis:]),
        )

    def broadcast(self, shape: Sequence[Size]) -> View:
        if self.shape == shape and 1 not in shape:
            return self
        aligned = self.insert(0, len(shape) - self.rank)
        return self.strided(shape, [0 if n == 1 else s for n, s in zip(aligned.shape, aligned.strides, strict=True)])

    def in_lanes(self, lanes: int) -> View:
        """A plain view whose first axis counts groups of samples, and whose new last axis is the sample."""
        if not self.lanes:
            return self.split(0, self.shape[0] // lanes).move(1, -1)
        shape = (self.shape[0] // lanes, *self.shape[1:], lanes)
        return self._replace(shape=shape, strides=(*self.strides, 1), lanes=0)


def temporary(
    shape: Sequence[Size], dtype: DType, order: Sequence[int] | None = None, *, per_worker: bool = False
) -> View:
    """A dense view of new memory, with the axes in `order` from the outermost."""
    sizes = tuple(map(largest, shape))
    buffer = Buffer(math.prod(sizes) * dtype.itemsize, per_worker=per_worker)
    return View(buffer, dtype, tuple(shape), dense_strides(sizes, order))


def scratch(shape: Sequence[Size], dtype: DType, order: Sequence[int] | None = None) -> View:
    """A temporary that lasts for one chunk of work, and so stays in its thread's cache."""
    return temporary(shape, dtype, order, per_worker=True)


def merged(views: Sequence[View]) -> list[View]:
    """Views of one shape, on as few axes as they allow."""
    sizes: list[Any] = []
    columns: list[tuple[int, ...]] = []
    for size, strides in zip(views[0].shape, zip(*[view.strides for view in views], strict=True), strict=True):
        if size == 1:
            continue
        is_plain = sizes and not isinstance(size, Blocks) and not isinstance(sizes[-1], Blocks)
        if is_plain and columns[-1] == tuple([size * s for s in strides]):
            sizes[-1], columns[-1] = sizes[-1] * size, strides
        else:
            sizes.append(size)
            columns.append(strides)
    if len(sizes) == views[0].rank > 0:
        return list(views)
    if not sizes:
        return [view.strided((1,), (0,)) for view in views]
    return [view.strided(sizes, strides) for view, strides in zip(views, zip(*columns, strict=True), strict=True)]
