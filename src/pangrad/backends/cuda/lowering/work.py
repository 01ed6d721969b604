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
from pangrad.core import tensor_float32
from pangrad.core.primitive import Plan, Primitive
from pangrad.ops.convolutions import Convolution, ConvolutionPass
from pangrad.ops.gathering import EmbeddingGrad
from pangrad.ops.normalization import Normalization
from pangrad.ops.probabilities import Labelled, Softmax
from pangrad.ops.recurrent import Recurrence

lowers = work.Lowerings()


class Work(work.Work):
    own_lowerings = lowers
    has_kernels = staticmethod(elements.has_kernels)

    def __init__(self, plan: Plan, operands: Sequence[View | None]) -> None:
        super().__init__(plan, operands)
        self.context = context_of(plan.device)

    @property
    def allows_tensor_float32(self) -> bool:
        op, allowed = self.plan.op, tensor_float32.allowed()
        if isinstance(op, Convolution | ConvolutionPass):
            return allowed.convolutions
        return allowed.recurrences if isinstance(op, Recurrence) else allowed.products

    @staticmethod
    def computes_in_operands_type(op: Primitive) -> bool:
        return isinstance(op, Softmax | Labelled | Normalization | Recurrence | EmbeddingGrad)

    def lower(self, *operands: View | None) -> None:
        work.require(FIRST_ARGUMENT + len(operands) + len(self.plan.results) <= TABLE_WORDS)
        super().lower(*operands)

    def add(self, stage: Any) -> None:
        if isinstance(stage, Map):
            work.require(elements.can_generate(*[output.value for output in stage.outputs]))
        self.stages.append(stage)

    def stop_outside(self, ids: View, low: int, high: int, excused: int, error: Callable[[int], Exception]) -> None:
        self.add(lookups.check(ids, low, high, excused, error))
