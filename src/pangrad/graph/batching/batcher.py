"""Takes the ops that a function applies to one sample, and applies them to all.

A mapped tensor is an ordinary handle on the first sample. Its storage holds the other samples too, at a fixed distance
from each other, so views, detached handles and the values saved on the tape all stay mapped with no rule of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from pangrad import ops
from pangrad.core.dispatch import launch, node_of
from pangrad.core.host import run_reference
from pangrad.core.primitive import Plan, Recorder, Tracer
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.storage import Storage
from pangrad.core.tape import Leaf, Node, next_order
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.graph.batching.rules import Batch, Operand, batched
from pangrad.ops.autograd import with_grad_mode

R = TypeVar("R")
Randomness = Literal["error", "same", "different"]


class Unbatchable(BaseException):
    """The function needs its samples one at a time. It is no Exception, so that the function doesn't catch it."""

    def __init__(self, batcher: Batcher) -> None:
        self.batcher = batcher


class _Samples(NamedTuple):
    distance: int  # in bytes
    elsewhere: Storage | None = None  # for a storage that was shared, until a mapped value was written to it


class Batcher:
    exports = False

    def __init__(self, size: int, randomness: Randomness) -> None:
        self.size, self.randomness = size, randomness
        self.summing = False  # whether only the sum of a product over the samples is wanted
        self.started = next_order()
        self.shared_nodes: set[Node] = set()  # of the tensors that are the same for all samples, and met mapped ones
        self.inputs: dict[Node, Node] = {}  # for each mapped input's leaf, the history of its whole batch
        self._mapped: WeakKeyDictionary[Storage, _Samples] = WeakKeyDictionary()
        self._made: WeakKeyDictionary[Storage, Spec] = WeakKeyDictionary()  # shared, and made by the function
        self._overwritten: list[tuple[BaseTensor, BaseTensor]] = []  # tensors from outside, with what they held
        self._outer: tuple[Recorder | None, Tracer | None] = None, None

    def inside(self, function: Callable[[], R]) -> R:
        outer, before = (state.recorder, state.tracer), self._outer
        try:
            self._outer, state.recorder, state.tracer = outer, self, self
            return function()
        finally:
            (state.recorder, state.tracer), self._outer = outer, before

    def outside(self, function: Callable[..., R], *args: object) -> R:
        """From inside, call a function of whole batches. The tape and mixed precision have seen the op already."""
        modes = state.recorder, state.tracer, state.grad_enabled, state.autocast
        try:
            (state.recorder, state.tracer), state.grad_enabled, state.autocast = self._outer, False, None
            return function(*args)
        finally:
            state.recorder, state.tracer, state.grad_enabled, state.autocast = modes

    def undo_writes(self) -> None:
        """From outside, before the function is run again."""
        while self._overwritten:
            with_grad_mode(False, ops.write, *self._overwritten.pop())

    def is_mapped(self, x: object) -> bool:
        return isinstance(x, BaseTensor) and x._storage in self._mapped

    def enter(self, whole: BaseTensor) -> BaseTensor:
        """A mapped tensor with the rows of `whole`. They are copied, since the function may also see `whole` itself."""
        sample = self._first_of(with_grad_mode(False, ops.copy, whole))
        if state.grad_enabled and (node := node_of(whole)) is not None:
            leaf = Leaf(sample)
            sample._node, self.inputs[leaf] = leaf, node
        return sample

    def whole(self, x: BaseTensor) -> BaseTensor:
        """All the samples of a mapped tensor, on axis 0 of a view with no history."""
        spec, (distance, elsewhere) = x._spec, self._mapped[x._storage]
        step, rest = divmod(distance, spec.dtype.itemsize)
        if rest:
            raise Unbatchable(self)
        storage = elsewhere or x._storage
        return new_tensor(x._result, storage, spec.strided((self.size, *spec.shape), (step, *spec.strides)), x._offset)

    def record(self, plan: Plan, operands: Sequence[Operand]) -> list[BaseTensor]:
        if not any(map(self.is_mapped, operands)):
            return self.outside(self._run_shared, plan, operands)
        for x in operands:
            if isinstance(x, BaseTensor) and x._node is not None and x._storage not in self._mapped:
                self.shared_nodes.add(x._node)
        return self.outside(self._run_mapped, plan, operands)

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        if tensor._storage in self._mapped:
            raise Unbatchable(self)
        if (outer := self._outer[0]) is not None:
            outer.settle(tensor, for_writing=for_writing)

    def on_failure(self, undo: Callable[[], None]) -> None:
        if (outer := self._outer[0]) is not None:
            outer.on_failure(undo)

    def note_view(self, plan: Plan, x: BaseTensor, view: BaseTensor) -> None:
        """It shares the storage, which says all."""

    def varies(self, x: BaseTensor) -> bool:
        return self.is_mapped(x) or (self._outer[1] is not None and self._outer[1].varies(x))

    def note_draw(self) -> None:
        if self.randomness == "error":
            raise RuntimeError("vmap met a random draw. Say which you want: randomness='different' or 'same'.")
        if self.randomness == "different":
            raise Unbatchable(self)
        if (outer := self._outer[1]) is not None:
            outer.note_draw()

    def _run_shared(self, plan: Plan, operands: Sequence[Operand]) -> list[BaseTensor]:
        for place in plan.op.writes:
            if isinstance(target := operands[place], BaseTensor) and target._storage not in self._made:
                self._overwritten.append((target, ops.copy(target)))
        if plan.launch is None:
            results = run_reference(plan, operands)
        else:
            results = state.recorder.record(plan, operands) if state.recorder else launch(plan, operands)
        for x in results:
            self._made[x._storage] = x._spec
        return results

    def _run_mapped(self, plan: Plan, operands: Sequence[Operand]) -> list[BaseTensor]:
        for place in plan.op.writes:
            if isinstance(target := operands[place], BaseTensor) and target._storage not in self._mapped:
                self._give_each_a_copy(target._storage)
        mapped = [self.is_mapped(x) for x in operands]
        wholes = [self.whole(x) if flag else x for x, flag in zip(operands, mapped, strict=True)]  # type: ignore[arg-type]
        results, are_sums = batched(Batch(plan, wholes, mapped, self.size), summing=self.summing)
        if are_sums:
            return results
        # A dialect may rank a lone number's type below that of a vector, which a batch of numbers is.
        typed = (ops.astype(x, spec.dtype, copy=False) for x, spec in zip(results, plan.results, strict=True))
        return [ops.as_class(self._first_of(x), plan.result_class) for x in typed]

    def _first_of(self, fresh: BaseTensor) -> BaseTensor:
        spec = fresh._spec
        if not spec.contiguous and (spec.private or not spec.dense or spec.strides[0] != spec.row.size):
            fresh = ops.copy(fresh)
        storage, row = fresh._storage, fresh._spec.row
        storage.aliased = True
        self._mapped[storage] = _Samples(row.nbytes)
        return new_tensor(fresh._result, storage, row, fresh._offset)

    def _give_each_a_copy(self, storage: Storage) -> None:
        spec = self._made.get(storage)
        if spec is None or spec.private:  # it may be seen outside, where it has room for one value
            raise Unbatchable(self)
        repeated = new_tensor(BaseTensor._result, storage, spec.strided((self.size, spec.size), (0, 1)))
        self._mapped[storage] = _Samples(spec.nbytes, ops.copy(repeated)._storage)
