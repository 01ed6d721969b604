"""The stages of one op on a processor."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.backends.cpu import scheduling, target
from pangrad.backends.cpu.kernels import elements
from pangrad.backends.cpu.kernels.lookups import check_kernel
from pangrad.backends.cpu.program import CULPRIT, FAILED
from pangrad.backends.cpu.regions import Call, Region, address, dynamic
from pangrad.backends.lowering import work
from pangrad.backends.maps import Map
from pangrad.backends.views import View, temporary
from pangrad.core.dtypes import DType
from pangrad.core.primitive import Primitive
from pangrad.ops.attention import Attention
from pangrad.ops.creation import Full
from pangrad.ops.formulas import Elementwise
from pangrad.ops.gathering import Embedding, Gather, TakeAlong
from pangrad.ops.handles import Copy
from pangrad.ops.joining import Concat, MirrorPad, Pad
from pangrad.ops.mutation import Update
from pangrad.ops.products import MatMul
from pangrad.ops.reductions import CumulativeSum, Reduction

_WORTH_TRANSPOSING = 1 << 14
lowers = work.Lowerings()


class Work(work.Work):
    own_lowerings = lowers
    has_kernels = staticmethod(elements.has_kernels)

    @staticmethod
    def computes_in_operands_type(op: Primitive) -> bool:
        converts_itself = Elementwise | Update | Copy | Full | Concat | Pad | Reduction | CumulativeSum
        return not isinstance(op, converts_itself | MirrorPad | MatMul | Gather | TakeAlong | Embedding | Attention)

    def reads_quantized(self, place: int) -> bool:
        return isinstance(self.plan.op, MatMul if place else Embedding) and place < 2

    @staticmethod
    def lanes(dtype: DType) -> int:
        return target.current().lanes(dtype)

    def add(self, stage: Map | Region) -> None:
        if isinstance(stage, Map):
            work.require(elements.can_generate(*[output.value for output in stage.outputs]))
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

    def stop_outside(self, ids: View, low: int, high: int, excused: int, error: Callable[[int], Exception]) -> None:
        ids, bounds = self.contiguous(ids), (dynamic(low), dynamic(high))
        call = Call(check_kernel, address(ids), dynamic(ids.size), bounds, dynamic(excused), (FAILED, CULPRIT))
        self.add(Region([call], ids.size / 4, check=error))
