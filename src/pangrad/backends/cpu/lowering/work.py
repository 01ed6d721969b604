"""What a lowering is, and the stages that it builds an op from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pangrad.backends.cpu import scheduling, target
from pangrad.backends.cpu.kernels import elements
from pangrad.backends.cpu.kernels.lookups import check_kernel
from pangrad.backends.cpu.program import CULPRIT, FAILED
from pangrad.backends.cpu.regions import Call, Region, address, dynamic
from pangrad.backends.maps import Map, Output, make_map
from pangrad.backends.views import Buffer, View, merged, temporary
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.primitive import Plan, Primitive
from pangrad.core.shapes import Shape, dense_strides
from pangrad.core.spec import Spec, spec_of
from pangrad.ops import expr
from pangrad.ops.gathering import out_of_range

Lowering = TypeVar("Lowering", bound=Callable[..., None])
_WORTH_TRANSPOSING = 1 << 14
LOWERINGS: dict[type[Primitive], Callable[..., None]] = {}


def lowers(*primitives: type[Primitive]) -> Callable[[Lowering], Lowering]:
    """Register `function(work, op, *operands)`, which gets a view for each tensor and number."""

    def register(function: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(primitives, function))
        return function

    return register


class NoKernel(Exception):
    """This use of the op is left to its reference."""


def require(condition: Any) -> None:
    if not condition:
        raise NoKernel


def positions(shape: Shape, strides: Shape | None = None) -> View:
    """Each element's own place, row-major unless `strides` say otherwise."""
    return View(None, dtypes.int64, shape, dense_strides(shape) if strides is None else strides)


def scalar(number: int) -> View:
    """An integer that is passed at run time, so that the kernel doesn't depend on it."""
    return View(None, dtypes.int64, (), (), offset=number * dtypes.int64.itemsize)


class Work:
    """The stages of one op, and its results."""

    def __init__(self, plan: Plan, operands: Sequence[View | None]) -> None:
        self.plan, self.operands = plan, operands
        self.stages: list[Map | Region] = []
        self.results: list[tuple[Spec, Buffer]] = []

    def result(self, spec: Spec | None = None) -> View:
        """Memory for the next result, laid out as the shape rule says unless `spec` is given."""
        spec = spec or self.plan.results[len(self.results)]
        self.results.append((spec, Buffer(spec.nbytes)))
        return View.of(self.results[-1][1], spec)

    @staticmethod
    def lanes(dtype: DType) -> int:
        return target.current().lanes(dtype)

    def add(self, stage: Map | Region) -> None:
        if isinstance(stage, Map):
            require(elements.can_generate(*[output.value for output in stage.outputs]))
            if scheduling.transposes(stage.merged()):  # fused, it would be read one element at a time
                self.stages += scheduling.schedule(stage)
                return
            stage = stage._replace(inputs=tuple(map(self._in_walking_order, stage.inputs)))
        self.stages.append(stage)

    def _in_walking_order(self, x: View) -> View:
        """A large input that a map would walk across its grain is transposed first."""
        if (
            x.size < _WORTH_TRANSPOSING
            or x.buffer is None
            or 0 in x.strides
            or 1 not in x.strides[:-1]
            or x.strides[-1] == 1
        ):
            return x
        return self.copy(temporary(x.shape, x.dtype), x) if x.shape[-1] >= 8 else x

    def assign(self, out: View, body: Callable[..., Any], *sources: View) -> View:
        self.add(scheduling.assignment(out, body, *self.aligned(sources, out.rank)))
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

    def reduce(self, combine: str, axes: Sequence[int], body: Callable[..., Any], *sources: View) -> list[View]:
        """Reduce each value of `body(*sources)`, keeping the axes. The first source has the whole shape."""
        leader = sources[0]
        values = expr.expand(scheduling.traced(body, sources))
        shape = tuple(1 if axis in axes else size for axis, size in enumerate(leader.shape))
        outputs = [Output(temporary_like(leader, shape, value.dtype), value, combine) for value in values]
        self.add(make_map(self.aligned(sources, leader.rank), outputs, leader))
        return [output.view for output in outputs]

    def check(self, what: str, ids: View, low: int, high: int, ignored: int | None = None) -> None:
        """Stop the program, with an IndexError, unless each id is at least `low` and below `high`."""
        ids = self.contiguous(ids)
        bounds, excused = (dynamic(low), dynamic(high)), dynamic(low if ignored is None else ignored)
        call = Call(check_kernel, address(ids), dynamic(ids.size), bounds, excused, (FAILED, CULPRIT))
        self.add(Region([call], ids.size, check=lambda value: out_of_range(what, value, low, high)))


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
