"""Going backward over a tape that has been seen before, as one op.

Gradient rules choose their ops by plans and specs alone. So a tape's form decides the ops of its backward pass, which
can be rehearsed once on stand-ins for the saved values. A rule that looks at a value ends the rehearsal, and tapes of
that form are walked as usual. Either way the same kernels run, so the bits don't depend on what has been seen.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from pangrad.core.caches import Cache
from pangrad.core.device import CPU
from pangrad.core.dispatch import backend_for, launch
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.storage import Storage, pending_storage
from pangrad.core.tape import Call, Fence, Leaf, Node, Packed
from pangrad.core.tensor import BaseTensor, OpInput, new_tensor
from pangrad.core.trace import Computed, Given, Routine, Source, Step, Trace
from pangrad.core.whereabouts import is_interrupting

Arrivals = list[tuple[Node, BaseTensor]]
Walk = Callable[[Sequence[Node], Sequence[Any], set[Node] | None, bool, Fence], Arrivals]

_MOST_NODES, _MOST_FORMS = 4096, 4096
_BYTES_PER_NODE = 12 << 10  # of a script, with its program and plans
# How often a form is walked first. An eager step has no program yet, and must repay the making of one.
_WALKS_IF_RECORDED, _WALKS_IF_EAGER, _SIGHTINGS_IF_EAGER = 1, 4, 4
# A walk frees saved values as it makes gradients, which matters once those are large.
_MOST_EAGER_BYTES = 32 << 20


class _Script(NamedTuple):
    plan: Plan
    numbers: list[complex]  # the plan's last operands
    # A node, a result and, unless the gradient is just that result, its class, spec and offset.
    arrivals: list[tuple[int, int, tuple[type[BaseTensor], Spec, int] | None]]
    released: list[int]


_walks: dict[int, int] = {}
_sightings: dict[int, int] = {}
_scripts = Cache[_Script | None](128 << 20)
_order, _new = attrgetter("order"), object.__new__


def pull_back(
    walk: Walk, roots: Sequence[Node], grads: Sequence[Any], targets: set[Node] | None, retain: bool, through: Fence
) -> Arrivals | None:
    """What `walk` would give, or None if it must be called."""
    recorder = state.recorder
    nodes = _reached(roots, through)
    if recorder is None and not _has_familiar_plans(nodes):
        return None
    described = nodes and _describe(nodes, roots, grads, targets, through)
    if not described:
        return None
    parts, inputs = described
    form = (retain, recorder is None, targets is None, *parts)
    try:
        script = _scripts.entries[form]
    except KeyError:
        if not _is_familiar(hash(form), _WALKS_IF_RECORDED if recorder else _WALKS_IF_EAGER):
            return None
        rehearsal = _Rehearsal(inputs)
        try:
            script = rehearsal.of(walk, nodes, roots, grads, targets, retain, through)
        except _Improvised:
            script = None
        finally:
            state.recorder = recorder
            rehearsal.stand_ins.clear()  # they refer to the rehearsal, which would keep the real values for long
        _scripts.put(form, script, _BYTES_PER_NODE * len(nodes))
    if script is None:
        return None

    operands: list[OpInput] = []
    for value in inputs:
        x = _new(BaseTensor)  # only its memory is asked for
        x._storage, x._offset, x._spec = value
        operands.append(x)
    operands += script.numbers
    results = recorder.record(script.plan, operands) if recorder else launch(script.plan, operands)
    for place in script.released:
        nodes[place].saved = None
    return [
        (nodes[place], new_tensor(view[0], results[result]._storage, view[1], view[2]) if view else results[result])
        for place, result, view in script.arrivals
    ]


def _has_familiar_plans(nodes: list[Node]) -> bool:
    """A first test, at a twentieth of the cost of describing the tape."""
    digest = hash(tuple([node.plan for node in nodes if type(node) is Call]))
    if len(_sightings) >= _MOST_FORMS:
        _sightings.clear()
    seen = _sightings[digest] = _sightings.get(digest, 0) + 1
    return seen > _SIGHTINGS_IF_EAGER


def _is_familiar(digest: int, walks: int) -> bool:
    seen = _walks.pop(digest, 0)
    if seen < walks:
        if len(_walks) >= _MOST_FORMS:
            _walks.clear()
        _walks[digest] = seen + 1
    return seen >= walks


def _reached(roots: Sequence[Node], through: Fence) -> list[Any]:
    """In the order in which they were made; none if there are too many."""
    seen: set[Any] = {None, *roots}
    nodes = list(seen - {None})
    for node in nodes:
        if through is None or through(node):
            for edge in node.edges:
                if edge not in seen:
                    seen.add(edge)
                    nodes.append(edge)
    return sorted(nodes, key=_order) if len(nodes) <= _MOST_NODES else []


def _describe(
    nodes: list[Any], roots: Sequence[Node], grads: Sequence[Any], targets: set[Node] | None, through: Fence
) -> tuple[list[Any], dict[tuple[Any, int, Spec], int]] | None:
    """The tape's form, and the storage, offset and spec of each value that going backward reads."""
    place_of = dict(zip(nodes, range(len(nodes)), strict=True)).get
    inputs: dict[tuple[Any, int, Spec], int] = {}
    form: list[Any] = [*map(place_of, roots)]
    for grad in grads:
        if not isinstance(grad, BaseTensor):
            return None
        form += (type(grad), grad._spec, inputs.setdefault((grad._storage, grad._offset, grad._spec), len(inputs)))
    for node in nodes:
        if node.hooks:
            return None
        wanted = node.retained is not None if targets is None else node in targets
        if through is not None and not through(node):
            form += (None, wanted)
        elif type(node) is Call:
            plan, saved = node.plan, node.saved
            if saved is None:
                return None
            form += (plan, wanted, *map(place_of, node.edges))
            for index, value in saved.items():
                if type(value) is not tuple:
                    if type(value) is Packed:
                        return None
                    form.append(value)
                elif value[0].version[0] != value[2]:
                    return None
                else:
                    if value[0].successor is not None:
                        value = node.followed(index, value)
                    form += (value[3], inputs.setdefault((value[0], value[1], value[3]), len(inputs)))
        elif type(node) is Leaf:
            form.append(Leaf if wanted else ())
        elif node.form is None:
            return None
        else:
            form += (type(node), node.form, wanted, *map(place_of, node.edges))
    return form, inputs


class _Improvised(Exception):
    """A gradient rule does more than choose ops."""


class _Rehearsal:
    """Takes the recorder's place. A stand-in is a pending storage whose `slot` is the source of its values."""

    def __init__(self, inputs: dict[tuple[Storage, int, Spec], int]) -> None:
        self.stand_ins = {value: self._stand_in(Given(place, place)) for value, place in inputs.items()}
        self._steps: list[Step] = []
        self._numbers: list[complex] = []
        self._results: list[Spec] = []
        self._outer = state.recorder

    def of(
        self,
        walk: Walk,
        nodes: list[Any],
        roots: Sequence[Node],
        grads: Sequence[Any],
        targets: set[Node] | None,
        retain: bool,
        through: Fence,
    ) -> _Script:
        twins = {node: copy.copy(node) for node in nodes}
        passable = {twins[node] for node in nodes if through is None or through(node)}
        for twin in twins.values():
            twin.edges = [twins.get(edge) for edge in twin.edges]
            if type(twin) is Call and twin.saved is not None and twin in passable:
                twin.saved = {index: self._saved(twin, index, value) for index, value in twin.saved.items()}
        seeds = [new_tensor(type(x), self.stand_ins[x._storage, x._offset, x._spec], x._spec) for x in grads]
        wanted = None if targets is None else {twins[node] for node in nodes if node in targets}
        state.recorder = self
        arrived = walk([twins[root] for root in roots], seeds, wanted, retain, passable.__contains__)
        return self._script(list(twins.values()), passable, arrived)

    def _saved(self, call: Call, index: int, value: Any) -> Any:
        if type(value) is not tuple:
            return value
        storage, offset, _, spec = value if value[0].successor is None else call.followed(index, value)
        if (storage, offset, spec) not in self.stand_ins:  # another thread has changed its layout since
            raise _Improvised
        return self.stand_ins[storage, offset, spec], 0, 0, spec

    def _script(self, nodes: list[Node], passable: set[Node], arrived: Arrivals) -> _Script:
        place_of = {node: place for place, node in enumerate(nodes)}
        outputs: dict[int, int] = {}
        arrivals = []
        for node, grad in arrived:
            source = self._source(grad)
            if not isinstance(source, Computed):
                raise _Improvised
            view = (type(grad), grad._spec, grad._offset)
            is_whole = source.slot not in outputs and view == (BaseTensor._result, self._results[source.slot], 0)
            arrivals.append((place_of[node], outputs.setdefault(source.slot, len(outputs)), None if is_whole else view))
        operands = (*(spec for _, _, spec in self.stand_ins), *map(type, self._numbers))
        routine = Routine(Trace(self._steps, len(operands), list(outputs), exact=True))
        routine.result_class = BaseTensor._result
        plan = Plan(routine, operands, tuple(self._results[slot] for slot in outputs))
        if not outputs or any(step.device is not plan.device for step, _ in self._steps):
            raise _Improvised
        if self._outer is None:
            if plan.device is not CPU or sum(spec.nbytes for spec in plan.results) > _MOST_EAGER_BYTES:
                raise _Improvised
            plan.launch = backend_for(plan.device.type).compile_trace(routine.trace).run
        released = [place_of[node] for node in passable if type(node) is Call and node.saved is None]
        return _Script(plan, self._numbers, arrivals, released)

    def _stand_in(self, source: Source) -> Any:
        storage: Any = pending_storage(self)
        storage.aliased, storage.slot = True, source
        return storage

    def _source(self, x: OpInput) -> Source:
        if isinstance(x, BaseTensor):
            if x._storage.recorder is not self:
                raise _Improvised
            source: Any = x._storage.slot
            return source._replace(offset=x._offset)
        if x is None:
            return None
        self._numbers.append(x)
        position = len(self.stand_ins) + len(self._numbers) - 1
        return Given(position, position)

    def record(self, plan: Plan, operands: Sequence[Any]) -> list[BaseTensor]:
        if is_interrupting(pull_back):
            return self._outer.record(plan, operands) if self._outer else launch(plan, operands)
        sources = [self._source(x) for x in operands]
        if any(type(sources[place]) is Given for place in plan.op.writes):
            raise _Improvised
        self._steps.append((plan, sources))
        results = []
        for spec in plan.results:
            results.append(new_tensor(plan.result_class, self._stand_in(Computed(len(self._results), 0)), spec))
            self._results.append(spec)
        return results

    def flush(self) -> None:
        raise _Improvised

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        if not is_interrupting(pull_back):
            raise _Improvised
        if self._outer:
            self._outer.settle(tensor, for_writing=for_writing)

    def on_failure(self, undo: Callable[[], None]) -> None:
        if not is_interrupting(pull_back):
            raise _Improvised
