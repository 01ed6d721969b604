"""Running a function once and writing down its primitives as a graph of values that never change. Internal.

Unlike a recording, a trace has the views too, and an in-place write becomes a new value. Ops run at once, by their
references, and on the CPU wherever the weights lie. The exporter and `pangrad.transfer` read traces, and so know
nothing of any dialect or device.
"""

from __future__ import annotations

import dataclasses
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.device import CPU, Device, on_device
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import from_host, peek, run_reference
from pangrad.core.primitive import Plan, Primitive
from pangrad.core.shapes import Shape
from pangrad.core.state import state
from pangrad.core.storage import Storage
from pangrad.core.tensor import BaseTensor, OpInput
from pangrad.core.transfer import Transfer, fetched_for_export
from pangrad.ops import expr
from pangrad.ops.formulas import Elementwise, Traced
from pangrad.ops.gathering import Put
from pangrad.ops.mutation import Update
from pangrad.ops.views import Reshape, view


@dataclass(eq=False)
class Value:
    """An input, a step's result, or else a tensor that came from elsewhere, such as a weight."""

    tensor: BaseTensor  # keeps the array's memory from being used again
    array: np.ndarray
    from_input: bool = False  # whether it depends on the inputs' values
    step: Step | None = None

    @classmethod
    def of(cls, x: BaseTensor, from_input: bool = False, step: Step | None = None) -> Value:
        with _tracing(None):
            return cls(ops.borrow(x), peek(x), from_input, step)

    @property
    def shape(self) -> Shape:
        return self.array.shape

    @property
    def dtype(self) -> DType:
        return self.array.dtype


@dataclass(eq=False)
class Step:
    op: Primitive
    operands: list[Any]  # values, numbers and None
    results: list[Value] = field(default_factory=list)

    @property
    def values(self) -> list[Value]:
        return [x for x in self.operands if isinstance(x, Value)]


@dataclass
class Traversal:
    """What one call did."""

    inputs: list[Value]
    steps: list[Step]
    outputs: list[Value]


def trace(function: Callable[..., Any], inputs: Sequence[BaseTensor]) -> Traversal:
    """Call `function` on copies of the inputs. Its outputs are the tensors in what it returns, however nested."""
    inputs = [from_host(ops.to_numpy(x, copy=True), cls=x._result) for x in inputs]
    tracer = _Tracer()
    values = [tracer.adopt(x, Value.of(x, from_input=True)) for x in inputs]
    with _tracing(tracer), ops.no_grad(), on_device(CPU), ops.autocast(enabled=False):
        outputs = [tracer.value_of(x) for x in tensors_in(function(*inputs))]
    return Traversal(values, tracer.steps, outputs)


def tensors_in(tree: trees.Tree) -> list[BaseTensor]:
    """Those in dataclasses too, as which libraries' models give their results."""
    found = []
    for leaf in trees.leaves(tree):
        if isinstance(leaf, BaseTensor):
            found.append(leaf)
        elif dataclasses.is_dataclass(leaf):
            found += tensors_in([getattr(leaf, member.name) for member in dataclasses.fields(leaf)])
    return found


@contextmanager
def _tracing(tracer: _Tracer | None) -> Iterator[None]:
    before = state.recorder, state.tracer
    state.recorder = state.tracer = tracer
    try:
        yield
    finally:
        state.recorder, state.tracer = before


def _place(x: BaseTensor) -> tuple[object, ...]:
    return x._storage, x._spec.shape, x._spec.strides, x._spec.dtype, x._offset


@dataclass(eq=False)
class _Handle:
    """What a tensor shows: the value of a whole block of memory, or a view of another handle."""

    tensor: BaseTensor
    value: Value | None  # None after a write, until a view is needed again
    parent: _Handle | None = None
    op: Any = None


class _Tracer:
    exports = True

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._by_tensor: dict[int, tuple[BaseTensor, _Handle]] = {}  # the tensor is kept, so that its id stays its own
        self._by_place: dict[tuple[object, ...], _Handle] = {}
        self._by_storage: dict[Storage, list[_Handle]] = {}
        self._from_input: set[Storage] = set()

    def adopt(self, x: BaseTensor, value: Value, parent: _Handle | None = None, op: Any = None) -> Value:
        handle = _Handle(ops.borrow(x), value, parent, op)
        self._by_tensor[id(x)] = x, handle
        self._by_place[_place(x)] = handle
        self._by_storage.setdefault(x._storage, []).append(handle)
        if value.from_input:
            self._from_input.add(x._storage)
        return value

    def value_of(self, x: BaseTensor) -> Value:
        return self._current(self._handle(x))

    def record(self, plan: Plan, operands: Sequence[Any]) -> list[BaseTensor]:
        if isinstance(plan.op, Transfer):
            return [self._copy_on_cpu(*operands)]
        if plan.device is not CPU:
            attrs = tuple(CPU if isinstance(attr, Device) else attr for attr in _attrs(plan.op))
            results = apply(type(plan.op), fetched_for_export(plan.op, operands), attrs)
            return results if isinstance(results, list) else [results]
        if plan.op.writes:
            self._note_writes(plan.op, operands)
            return self._run(plan, operands)
        step = Step(plan.op, [self.value_of(x) if isinstance(x, BaseTensor) else x for x in operands])
        results = self._run(plan, operands)
        for x, value in zip(results, self._add(step, results), strict=True):
            self.adopt(x, value)
        return results

    def _copy_on_cpu(self, x: BaseTensor) -> BaseTensor:
        if x._spec.device is CPU:  # the model sends it to a GPU
            return ops.clone(x)
        value = self.value_of(x)
        twin = from_host(value.array, cls=x._result)
        self.adopt(twin, value)
        return twin

    def note_view(self, plan: Plan, x: BaseTensor, view: BaseTensor) -> None:
        if state.recorder is self:  # and not one that works out shapes meanwhile
            parent = self._handle(x)
            (value,) = self._add(Step(plan.op, [self._current(parent)]), [view])
            self.adopt(view, value, parent, plan.op)

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        if tensor._storage in self._from_input:
            raise UnsupportedError(
                f"The model can't be traced: Python reads values that depend on its input, in {_reader()}. "
                "Compute with tensor operations alone there, such as `where` in place of `if`."
            )
        if for_writing:
            self._forget(self._before_write(tensor._storage))

    def on_failure(self, undo: Callable[[], None]) -> None:
        """Ops run at once, so none can fail later."""

    def varies(self, x: BaseTensor) -> bool:
        return False

    def note_draw(self) -> None:
        """What is drawn on the host is a constant of the trace."""

    def _run(self, plan: Plan, operands: Sequence[OpInput]) -> list[BaseTensor]:
        with _tracing(None):
            return run_reference(Plan(plan.op, plan.operands, tuple(x.public for x in plan.results)), operands)

    def _add(self, step: Step, results: Sequence[BaseTensor]) -> list[Value]:
        from_input = any(x.from_input for x in step.values)
        step.results = [Value.of(x, from_input, step) for x in results]
        self.steps.append(step)
        return step.results

    def _handle(self, x: BaseTensor) -> _Handle:
        """By identity first: at one size of the input, `x[:n]` lies just where `x` does."""
        _, handle = self._by_tensor.get(id(x), (None, None))
        if handle is not None and _place(handle.tensor) == _place(x):
            return handle
        if _place(x) not in self._by_place:
            if x._storage in self._from_input:
                raise UnsupportedError("The model can't be traced: it views memory by strides, or as another type.")
            self.adopt(x, Value.of(x))
        return self._by_place[_place(x)]

    def _current(self, handle: _Handle) -> Value:
        if handle.value is None:
            assert handle.parent is not None
            (handle.value,) = self._add(Step(handle.op, [self._current(handle.parent)]), [handle.tensor])
        return handle.value

    def _note_writes(self, op: Primitive, operands: Sequence[Any]) -> None:
        if isinstance(op, Put):
            target, values, *indices = operands
            self._overwrite(target, ops.scatter(target, indices, values, axis=op.axis, mode=op.mode, wrap=op.wrap))
        elif isinstance(op, Update):
            changes = [
                (places[target], _computed(root, [operands[place] for place in places]))
                for places, changed in op.assignments
                for target, root in changed.items()
            ]
            for at, values in changes:
                self._overwrite(operands[at], values)
        else:
            raise UnsupportedError(f"The model can't be traced: {op.name} writes in place.")

    def _overwrite(self, target: BaseTensor, values: BaseTensor) -> None:
        """Give the memory that `target` is in a new value, in which that part holds `values`."""
        root, path = self._handle(target), []
        while root.parent is not None:
            path.append(root.op)
            root = root.parent
        whole, shape = root.tensor, ops.shape(root.tensor)
        self._by_tensor[id(whole)] = whole, root
        if path:
            places = ops.reshape(ops.arange(ops.size(whole)), shape)
            for op in reversed(path):
                attrs = _attrs(op)
                places = ops.reshape(places, *attrs) if type(op) is Reshape else view(type(op), places, *attrs)
            values = ops.reshape(ops.scatter(ops.reshape(whole, -1), [places], values), shape)
        new = self.value_of(ops.broadcast_to(values, shape))

        handles = self._before_write(whole._storage)
        self._forget([handle for handle in handles if _root(handle) is not root])
        for handle in handles:
            handle.value = None
        root.value = new
        if new.from_input:
            self._from_input.add(whole._storage)

    def _before_write(self, storage: Storage) -> list[_Handle]:
        handles = self._by_storage.get(storage, [])
        for handle in handles:
            if handle.value is not None:
                handle.value.array = handle.value.array.copy()
        return handles

    def _forget(self, handles: Sequence[_Handle]) -> None:
        gone = set(handles)
        if gone:
            storage = handles[0].tensor._storage
            self._by_storage[storage] = [handle for handle in self._by_storage[storage] if handle not in gone]
            self._by_tensor = {key: pair for key, pair in self._by_tensor.items() if pair[1] not in gone}
            self._by_place = {key: handle for key, handle in self._by_place.items() if handle not in gone}


def _attrs(op: Any) -> list[Any]:
    return [getattr(op, member.name) for member in dataclasses.fields(op)]


def _root(handle: _Handle) -> _Handle:
    while handle.parent is not None:
        handle = handle.parent
    return handle


def _computed(root: expr.Expr, operands: Sequence[Any]) -> Any:
    """An expression of some of the operands, as a new tensor."""
    used = expr.inputs_of([root])
    (root,) = expr.substitute([root], {x: expr.input_of(place, x.dtype) for place, x in enumerate(used)})
    return apply(Elementwise, [operands[x.value] for x in used], (Traced("assign", root),))


def _reader() -> str:
    """The innermost function outside pangrad, and the one of pangrad's that it called."""
    called = ""
    for frame, line in traceback.walk_stack(None):
        module = frame.f_globals.get("__name__", "")
        if frame.f_code is trace.__code__:
            break
        if module.partition(".")[0] != "pangrad":
            return f"{called}, called at {frame.f_code.co_filename}:{line}"
        if not module.startswith("pangrad.nn.") or not called:
            called = frame.f_code.co_name
    return called
