"""Running tensor code for its shapes alone. Ops go through their shape rules, and nothing is written or drawn."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.allocator import DROP
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import from_host, peek
from pangrad.core.primitive import Plan, Recorder
from pangrad.core.spec import Spec, spec_of
from pangrad.core.state import state
from pangrad.core.storage import Storage, array_over
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor
from pangrad.graph.deferred.outlines import Outline, is_small, may_be_sizes
from pangrad.ops.formulas import Elementwise
from pangrad.ops.gathering import Gather
from pangrad.ops.handles import Copy
from pangrad.ops.joining import Concat
from pangrad.ops.random import Generator, drawing_from
from pangrad.ops.signatures import DTypeLike

_NO_MEMORY = (np.empty(0, np.uint8), 0, DROP)


class NeedsValues(UnsupportedError):
    """The code reads a value that only a run can give."""


class AbstractStorage(Storage):
    """Holds nothing, or a few values and a twin of them that is not 0 where they are known."""

    __slots__ = ("spec", "known")

    def __init__(self, spec: Spec) -> None:
        super().__init__(_NO_MEMORY)
        self.spec = spec
        self.known: np.ndarray | None = None

    def hold(self, values: Any, known: Any) -> None:
        self.block, self.known = (self._bytes(values), 0, DROP), self._bytes(known)

    def _bytes(self, values: np.ndarray) -> np.ndarray:
        return np.broadcast_to(values, self.spec.shape).astype(self.spec.dtype, order="C").reshape(-1).view(np.uint8)


def _blank(spec: Spec, cls: type[BaseTensor]) -> Any:
    return new_tensor(cls, AbstractStorage(spec), spec)


def abstract_tensor(outline: Outline) -> Any:
    x = _blank(spec_of(outline.shape, outline.dtype), outline.tensor_class or BaseTensor._result)
    if outline.values is not None:
        known = outline.values != np.array(None)
        x._storage.hold(np.where(known, outline.values, 0), known)
    return x


def _partial_values(x: BaseTensor) -> tuple[np.ndarray, np.ndarray] | None:
    """The values and which of them are known, or None if none is."""
    storage = x._storage
    if not isinstance(storage, AbstractStorage):
        return (peek(x), np.ones(x._spec.shape, bool)) if may_be_sizes(x) else None
    if storage.known is None or x._spec.size is None:
        return None
    return array_over(storage.block[0], x._spec, x._offset), array_over(storage.known, x._spec, x._offset) != 0


def _with_gaps(x: BaseTensor) -> np.ndarray | None:
    partial = _partial_values(x)
    return None if partial is None else np.where(partial[1], partial[0].astype(object), np.array(None))


class ShapeRecorder:
    """Takes a recorder's place. If it has a `stand_in`, code that reads unknown values is given made-up ones."""

    def __init__(self, stand_in: int | None = None, varied: bool = False) -> None:
        self.stand_in, self.varied = stand_in, varied
        self.values_hold = True  # false once a value may depend on a draw, a write or a made-up value

    def record(self, plan: Plan, operands: Sequence[Any]) -> list[BaseTensor]:
        if plan.op.writes:
            self.values_hold = False
        results = [_blank(spec.like(spec.shape), plan.result_class) for spec in plan.results]
        if len(results) == 1 and is_small(results[0]) and plan.op.xp is np:
            _fold(plan, operands, results[0]._storage)
        return results

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        storage = tensor._storage
        if not isinstance(storage, AbstractStorage) or tensor._spec.size == 0:
            return
        partial = _partial_values(tensor)
        if partial is not None and partial[1].all():
            return
        if self.stand_in is None or storage.spec.size is None:
            raise NeedsValues("This function reads a tensor's values, which aren't known while a graph is built.")
        self.values_hold = False
        values = self._made_up(storage.spec, self.stand_in)
        if whole := _partial_values(new_tensor(type(tensor), storage, storage.spec)):
            values = np.where(whole[1], whole[0], values)
        storage.hold(values, True)

    def on_failure(self, undo: Callable[[], None]) -> None:
        """Nothing runs, so nothing can fail later."""

    def _made_up(self, spec: Spec, stand_in: int) -> np.ndarray:
        """All equal, or all different with one zero, so that a size that depends on them differs between the two."""
        values = np.full(spec.size, float(stand_in))
        if self.varied and (spec.size > 1 or spec.dtype == dtypes.bool):
            values += np.arange(spec.size)
            values[0] = 0
        fractions = dtypes.is_floating(spec.dtype)
        return (values / (values + 100) if fractions else values.astype(np.int64)).reshape(spec.shape)

    def outline(self, x: BaseTensor) -> Outline:
        return Outline(x._spec.shape, x._spec.dtype, x._result, _with_gaps(x) if self.values_hold else None)


def _fold(plan: Plan, operands: Sequence[Any], result: AbstractStorage) -> None:
    """Work out those values of a small result that follow from the operands' known ones."""
    values, masks = [], []
    for x in operands:
        if isinstance(x, BaseTensor):
            partial = _partial_values(x)
            if partial is None and not (is_small(x) and isinstance(plan.op, Concat)):
                return
            value, mask = partial or (np.zeros(x._spec.shape, x._spec.dtype), np.zeros(x._spec.shape, bool))
            masks.append(mask)
        values.append(value if isinstance(x, BaseTensor) else x)
    op = copy.copy(plan.op)
    op.xp = np  # the plan may be one that has run on a GPU
    if all(mask.all() for mask in masks):
        known: Any = True
    elif isinstance(op, Elementwise):
        known = np.logical_and.reduce(np.broadcast_arrays(*masks))
    elif isinstance(op, Concat | Copy):
        known = op.reference(*masks)
    elif isinstance(op, Gather) and all(mask.all() for mask in masks[1:]):
        known = op.reference(masks[0], *values[1:])
    else:
        return
    with np.errstate(all="ignore"), suppress(ZeroDivisionError):  # zeros stand in for the values that aren't known
        result.hold(op.reference(*values), known)


class _ScratchGenerator(Generator):
    """Keeps draws away from the user's stream, and marks what is drawn as unknown."""

    def __init__(self, recorder: ShapeRecorder) -> None:
        self._recorder = recorder

    @property
    def _stream(self) -> np.random.Generator:
        self._recorder.values_hold = False
        return np.random.default_rng(0)


@contextmanager
def _recording_with(recorder: Recorder | None) -> Iterator[None]:
    before = state.recorder, state.abstract
    state.recorder, state.abstract = recorder, recorder is not None
    try:
        yield
    finally:
        state.recorder, state.abstract = before


@contextmanager
def abstractly(recorder: ShapeRecorder) -> Iterator[None]:
    with _recording_with(recorder), drawing_from(_ScratchGenerator(recorder)):
        yield


@contextmanager
def concretely() -> Iterator[None]:
    """Really run the block's ops, even if only shapes are being worked out: for a layer that makes its weights."""
    if not state.abstract:
        yield
        return
    with _recording_with(None), drawing_from(None):
        yield


def is_abstract() -> bool:
    """Whether the calling code is being run for its shapes alone."""
    return state.abstract


def known_values(x: BaseTensor) -> Any:
    """Like `tolist`, with None for each value that is not known yet. Ops take such lists as shapes."""
    recorder = state.recorder
    if not (isinstance(x._storage, AbstractStorage) and isinstance(recorder, ShapeRecorder)):
        return peek(x).tolist()
    if x._spec.size is None:
        raise NeedsValues("The number of values isn't known while the graph is built.")
    values = _with_gaps(x)
    if values is None:
        values = np.full(x._spec.shape, None)
    return np.where(values == np.array(None), np.array(recorder.stand_in, object), values).tolist()


def shape_of(x: TensorT, dtype: DTypeLike = dtypes.int64) -> TensorT:
    """The shape of `x` as a tensor, whose values are partly known while a graph is built."""
    shape, dtype = x._spec.shape, dtypes.as_dtype(dtype)
    if None in shape:
        return abstract_tensor(Outline((len(shape),), dtype, x._result, np.array(shape, object)))
    return from_host(np.array(shape, dtype), cls=x._result)
