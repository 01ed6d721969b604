"""The stages of one op on a GPU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad.backends.cuda.context import TABLE_WORDS, context_of
from pangrad.backends.cuda.kernels import elements, lookups
from pangrad.backends.cuda.kernels.source import FIRST_ARGUMENT
from pangrad.backends.lowering import work
from pangrad.backends.maps import Map
from pangrad.backends.views import View
from pangrad.core.dtypes import working
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.ops.gathering import EmbeddingGrad
from pangrad.ops.normalization import Normalization
from pangrad.ops.probabilities import Labelled, Softmax
from pangrad.ops.recurrent import Recurrence

# Their lowerings compute in their operands' type, so 16-bit floats are converted on the way in and out.
_WIDENED = (Softmax, Labelled, Normalization, Recurrence, EmbeddingGrad)
lowers = work.Lowerings()


class Work(work.Work):
    own_lowerings = lowers
    has_kernels = staticmethod(elements.has_kernels)

    def __init__(self, plan: Plan, operands: Sequence[View | None]) -> None:
        super().__init__(plan, operands)
        self.context = context_of(plan.device)
        self._widens = isinstance(plan.op, _WIDENED)
        self._narrowings: list[tuple[View, View]] = []

    def lower(self, *operands: View | None) -> None:
        work.require(FIRST_ARGUMENT + len(operands) + len(self.plan.results) <= TABLE_WORDS)
        super().lower(*(self.copy(_wide(x), x) if x and self._needs_widening(x) else x for x in operands))
        for out, wide in self._narrowings:
            self.copy(out, wide)

    def _needs_widening(self, x: View) -> bool:
        return self._widens and elements.is_narrow(x.dtype)

    def result(self, spec: Spec | None = None) -> View:
        out = super().result(spec)
        if not self._needs_widening(out):
            return out
        self._narrowings.append((out, _wide(out)))
        return self._narrowings[-1][1]

    def add(self, stage: Any) -> None:
        if isinstance(stage, Map):
            work.require(elements.can_generate(*[output.value for output in stage.outputs]))
        self.stages.append(stage)

    def stop_outside(self, ids: View, low: int, high: int, excused: int, error: Callable[[int], Exception]) -> None:
        self.add(lookups.check(ids, low, high, excused, error))


def _wide(x: View) -> View:
    return work.temporary_like(x, x.shape, working(x.dtype))
