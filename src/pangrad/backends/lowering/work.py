"""What a lowering is, and the stages that it builds an op from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

from pangrad.backends.maps import Output, assignment, make_map, traced
from pangrad.backends.views import Buffer, View, merged, temporary
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.primitive import Plan, Primitive
from pangrad.core.shapes import Shape, dense_strides
from pangrad.core.spec import QUANTIZED_BLOCK, QuantizedSpec, Spec, spec_of
from pangrad.ops import expr
from pangrad.ops.gathering import out_of_range

Lowering = TypeVar("Lowering", bound=Callable[..., None])


class Lowerings(dict[type[Primitive], Callable[..., None]]):
    def __call__(self, *primitives: type[Primitive]) -> Callable[[Lowering], Lowering]:
        """Register `function(work, op, *operands)`, which gets a view for each tensor and number."""

        def register(function: Lowering) -> Lowering:
            self.update(dict.fromkeys(primitives, function))
            return function

        return register


lowers = Lowerings()  # for every back end


class NoKernel(Exception):
    """This use of the op is left to its reference."""


def require(condition: object) -> None:
    if not condition:
        raise NoKernel


def positions(shape: Shape, strides: Shape | None = None) -> View:
    """Each element's own place, row-major unless `strides` say otherwise."""
    return View(None, dtypes.int64, shape, dense_strides(shape) if strides is None else strides)


def scalar(number: int) -> View:
    """An integer that is passed at run time, so that the kernel doesn't depend on it."""
    return View(None, dtypes.int64, (), (), offset=number * dtypes.int64.itemsize)


class Work(ABC):
    """The stages of one op, and its results. Each back end has a subclass."""

    own_lowerings: ClassVar[Lowerings]

    def __init__(self, plan: Plan, operands: Sequence[View | None]) -> None:
        self.plan, self.operands = plan, operands
        self.stages: list[Any] = []
        self.fused: list[Any] | None = None  # see `planning.alone`
        self.results: list[tuple[Spec, Buffer]] = []
        self._widens = self.computes_in_operands_type(plan.op)
        self._narrowings: list[tuple[View, View]] = []

    @staticmethod
    @abstractmethod
    def has_kernels(dtype: DType) -> bool: ...

    @staticmethod
    @abstractmethod
    def computes_in_operands_type(op: Primitive) -> bool:
        """Whether the op's lowering does, so that 16-bit floats must be converted on the way in and out."""

    @abstractmethod
    def add(self, stage: Any) -> None:
        """Append a map, or a stage of the back end's own."""

    def lower(self, *operands: View | None) -> None:
        op = self.plan.op
        lowering = self.own_lowerings.get(type(op)) or lowers.get(type(op))
        if lowering is None:
            raise NoKernel
        given = list(operands)
        for place, spec in enumerate(self.plan.operands):
            if type(spec) is QuantizedSpec and not self.reads_quantized(place):
                given[place] = self.dequantized(*quantized_parts(given[place]), spec.dtype)
        lowering(self, op, *(x and self.widened(x) if self._widens else x for x in given))
        for out, wide in self._narrowings:
            self.copy(out, wide)

    def reads_quantized(self, place: int) -> bool:
        """Whether the op's lowering takes this operand as it lies."""
        return False

    def dequantized(self, levels: View, scales: View, dtype: DType, out: View | None = None) -> View:
        out = out or temporary(levels.shape, dtype)
        blocks = [x.split(1, scales.shape[1]) for x in (out, levels)]
        self.assign(blocks[0], lambda level, scale: expr.cast(level, scale.dtype) * scale, blocks[1], scales.insert(2))
        return out

    def widened(self, x: View) -> View:
        """16-bit floats as float32. What is broadcast is converted once."""
        if not dtypes.is_narrow(x.dtype):
            return x
        distinct = x.strided([size if step else 1 for size, step in zip(x.shape, x.strides, strict=True)], x.strides)
        wide = self.copy(temporary_like(distinct, distinct.shape, dtypes.float32), distinct)
        return wide if distinct.shape == x.shape else wide.broadcast(x.shape)

    def result(self, spec: Spec | None = None) -> View:
        """Memory for the next result, laid out as the shape rule says unless `spec` is given."""
        spec = spec or self.plan.results[len(self.results)]
        self.results.append((spec, Buffer(spec.nbytes)))
        out = View.of(self.results[-1][1], spec)
        if self._widens and dtypes.is_narrow(out.dtype):
            self._narrowings.append((out, out._replace(buffer=Buffer(2 * spec.nbytes), dtype=dtypes.float32)))
            return self._narrowings[-1][1]
        return out

    def assign(self, out: View, body: Callable[..., Any], *sources: View) -> View:
        self.add(assignment(out, body, *self.aligned(sources, out.rank)))
        return out

    def copy(self, out: View, source: View) -> View:
        return self.assign(out, lambda x: x, source)

    def aligned(self, sources: Sequence[View], rank: int) -> list[View]:
        """Lanes run along a map's first axis, so a source of lower rank must give them up."""
        return [self.plain(source) if source.rank < rank else source for source in sources]

    def plain(self, x: View) -> View:
        return self.contiguous(x) if x.lanes else x

    def contiguous(self, x: View) -> View:
        if not x.lanes and merged([x])[0].strides == (int(x.size > 1),):
            return x
        return self.copy(temporary(x.shape, x.dtype), x)

    def as_matrix(self, x: View, rows: int) -> View:
        return self.contiguous(x).strided((rows, x.size // rows), (x.size // rows, 1))

    def reduce(self, combine: str, axes: Sequence[int], body: Callable[..., Any], *sources: View) -> list[View]:
        """Reduce each value of `body(*sources)`, keeping the axes. The first source has the whole shape."""
        leader = sources[0]
        values = expr.expand(traced(body, sources))
        shape = tuple(1 if axis in axes else size for axis, size in enumerate(leader.shape))
        outputs = [Output(temporary_like(leader, shape, value.dtype), value, combine) for value in values]
        self.add(make_map(self.aligned(sources, leader.rank), outputs, leader))
        return [output.view for output in outputs]

    def check(self, what: str, ids: View, low: int, high: int, ignored: int | None = None) -> None:
        """Stop the program, with an IndexError, unless each id is at least `low` and below `high`."""
        excused = low if ignored is None else ignored
        self.stop_outside(ids, low, high, excused, lambda value: out_of_range(what, value, low, high))

    @abstractmethod
    def stop_outside(self, ids: View, low: int, high: int, excused: int, error: Callable[[int], Exception]) -> None:
        """The stage of `check`. `error` is given the id at fault."""


def quantized_parts(x: Any) -> tuple[View, View]:
    """The levels and the scales of an operand that has a `QuantizedSpec`."""
    blocks = (x.shape[0], x.shape[1] // QUANTIZED_BLOCK)
    return x._replace(dtype=dtypes.int8), View(x.buffer, dtypes.float32, blocks, dense_strides(blocks), x.size)


def temporary_like(leader: View, shape: Shape, dtype: DType) -> View:
    """New memory that is walked in the same order as `leader`."""
    spec = spec_of(shape, dtype).arranged(leader.order, lanes=leader.lanes if shape[:1] == leader.shape[:1] else 0)
    return View.of(Buffer(spec.nbytes), spec)


def with_axes(view: View, axes: Sequence[int]) -> View:
    """With an axis of size 1 at each of the sorted `axes`, as a reduction that keeps them would give."""
    for axis in axes:
        view = view.insert(axis)
    return view


def wide(x: expr.Expr) -> expr.Expr:
    """Sums are taken in float64: in float32, one of ones stalls at 2**24."""
    return expr.cast(x, dtypes.float64)
