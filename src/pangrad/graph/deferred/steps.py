"""The steps of a schedule, and running them: one by one, or by the scripts of stretches that have been seen before."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.core import anomalies, dtypes, profiling, tape
from pangrad.core.capturing import Capture
from pangrad.core.device import CPU
from pangrad.core.dispatch import node_of
from pangrad.core.recorder import Recorder
from pangrad.core.scripts import Script
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.graph.deferred.nodes import EFFECT, Access, Node, Symbol
from pangrad.graph.deferred.ordering import tidy_order

UNWANTED = -1  # the key for a result that is fed
_FEWEST_STEPS = 3  # that a script does sooner than they do themselves
_RUNS_BEFORE_CAPTURE = 2  # and as many more for each script there is, since each costs the planning of a program
_MOST_SHAPES, _MOST_VARIANTS = 64, 4  # that a stretch has scripts for; and for each, the values that it may look at


class Step(NamedTuple):
    node: Node
    compute: Callable[[Mapping[int, Any]], Any]
    store: int | tuple[int, ...]  # the result's key, or each one's
    taped: bool
    done: tuple[int, ...]  # the values that nothing needs afterwards
    reads: Sequence[Symbol]
    repeatable: bool
    access: Access

    @property
    def keys(self) -> list[int]:
        return [self.store] if isinstance(self.store, int) else list(self.store)

    @property
    def needs_history(self) -> bool:
        return self.taped or self.node.takes_gradients


class _Watch(tape.Node):
    """Sets one use of a tensor apart from its other uses, so that a gradient can be taken by it."""

    name = "Watch"
    form = ()

    def backward(self, grad: Any, needs: tuple[bool, ...] | None) -> Sequence[Any]:
        return (grad,)


def on_tape(x: Any) -> Any:
    """A handle by which a gradient can be taken, and which passes it on to the history of `x`."""
    if not isinstance(x, BaseTensor) or not dtypes.is_floating(x._spec.dtype):
        return x
    handle = ops.borrow(x, x._result)
    handle._storage.aliased = True
    handle._node = _Watch((node_of(x),))
    return handle


def interpret(steps: Iterable[Step], values: dict[int, Any]) -> None:
    """Ops go on the tape if it is on, or if a gradient will need them."""
    taping, capture = state.grad_enabled, state.capture
    try:
        for node, compute, store, taped, done, _, repeatable, _ in steps:
            state.grad_enabled = taping or taped
            if capture is not None and not repeatable:
                capture.refuse()
            if isinstance(store, int):
                values[store] = compute(values)
            else:
                values.update(zip(store, node.flattened(compute(values)), strict=True))
            for key in done:
                del values[key]
    except Exception as error:
        node.blame(error)
        raise
    finally:
        state.grad_enabled = taping


class Runner:
    """Cuts the steps into stretches that scripts can repeat, and *live* steps between them, which Python runs.

    A step that spoils a capture becomes live. So does all that a gradient needs if its tape would pass a cut.
    """

    def __init__(self, steps: Sequence[Step], wanted: Sequence[Symbol]) -> None:
        self._steps, self._wanted = steps, wanted
        self._live = {place for place, step in enumerate(steps) if not step.repeatable}
        self._runs: list[_Stretch | Sequence[Step]] | None = None
        self._is_new, self._stretches = True, dict[object, _Stretch]()

    def run(self, values: dict[int, Any]) -> None:
        recorder = state.recorder
        is_plain = type(recorder) is Recorder and not (recorder.exact or state.grad_enabled or state.autocast)
        if self._is_new or not is_plain or profiling.watchers or anomalies.checking:
            self._is_new = False
            return interpret(self._steps, values)
        for run in self._runs or self._cut():
            if not isinstance(run, _Stretch):
                interpret(run, values)
            elif spoilers := run.run(values, recorder):
                self._live, self._runs = self._live.union(spoilers), None
        return None

    def _cut(self) -> list[_Stretch | Sequence[Step]]:
        while True:
            order = tuple(tidy_order(self._steps, self._live))
            steps, runs, stretches = (
                _freeing([self._steps[place] for place in order]),
                list[Any](),
                dict[object, _Stretch](),
            )
            for is_live, group in itertools.groupby(enumerate(order), lambda pair: pair[1] in self._live):
                places, numbers = zip(*group, strict=True)
                run: Any = steps[places[0] : places[-1] + 1]
                if not is_live and len(run) >= _FEWEST_STEPS:
                    later = steps[places[-1] + 1 :]
                    key = numbers, frozenset(order[places[-1] + 1 :])
                    run = stretches[key] = self._stretches.get(key) or _Stretch(run, numbers, later, self._wanted)
                runs.append(run)
            if not (untidy := [number for stretch in stretches.values() for number in stretch.passing_objects]):
                self._runs, self._stretches = runs, stretches
                return runs
            self._live = self._live.union(untidy)


def _freeing(steps: Sequence[Step]) -> list[Step]:
    """Steps that have been moved, with each value dropped after what is now its last use."""
    pending, freeing = {key for step in steps for key in step.done}, []
    for step in reversed(steps):
        done = pending.intersection([*step.keys, *(x.key for x in step.reads)])
        pending -= done
        freeing.append(step._replace(done=tuple(done)))
    return freeing[::-1]


def _is_object(x: Symbol) -> bool:
    return x.outline.dtype.kind == "O" and x.outline is not EFFECT


def _has_history(values: Mapping[int, Any], keys: Iterable[int]) -> bool:
    return any(getattr(values[key], "_node", None) is not None for key in keys)


class _Stretch:
    """Repeatable steps in a row, with a script for each set of specs that has come often."""

    def __init__(
        self, steps: Sequence[Step], numbers: Sequence[int], later: Sequence[Step], wanted: Sequence[Symbol]
    ) -> None:
        self._steps, self._numbers = steps, numbers
        made: set[int] = set()
        inputs: dict[int, Symbol] = {}
        for step in self._steps:
            inputs |= {x.key: x for x in step.reads if x.key not in made}
            made.update(step.keys)
        outputs = {x.key: x for x in (*wanted, *(x for step in later for x in step.reads)) if x.key in made}
        self._inputs, self._outputs = list(inputs), list(outputs)
        self._done = [key for step in self._steps for key in step.done if key in inputs]
        self._taped_inputs, self._taped_outputs = _taped(self._steps, inputs), _taped(later, outputs)
        given, taken = ({key for key, x in symbols.items() if _is_object(x)} for symbols in (inputs, outputs))
        self.passing_objects = [  # a script takes and gives only tensors
            place
            for place, step in self._numbered()
            if any(x.key in given for x in step.reads) or not taken.isdisjoint(step.keys)
        ]
        self._scripts: dict[tuple[object, ...], list[Script]] = {}
        self._misses: dict[tuple[object, ...], int] = {}

    def _numbered(self) -> Iterator[tuple[int, Step]]:
        return zip(self._numbers, self._steps, strict=True)

    def _on_tape(self) -> list[int]:
        return [place for place, step in self._numbered() if step.needs_history]

    def run(self, values: dict[int, Any], recorder: Any) -> Sequence[int]:
        """Gives the steps that had better be live from now on."""
        inputs = [values[key] for key in self._inputs]
        if self._taped_inputs and _has_history(values, self._taped_inputs):
            interpret(self._steps, values)
            return self._on_tape()
        specs = tuple([getattr(x, "_spec", None) for x in inputs])
        for script in self._scripts.get(specs, ()):
            if (registers := script.bound(inputs)) is not None:
                values.update(zip(self._outputs, script.run(registers, recorder), strict=True))
                for key in self._done:
                    del values[key]
                return ()
        if len(self._misses) > 16 * _MOST_SHAPES:
            self._misses.clear()
        self._misses[specs] = misses = self._misses.get(specs, 0) + 1
        is_due = _RUNS_BEFORE_CAPTURE * (1 + len(self._scripts)) <= misses and len(self._scripts) < _MOST_SHAPES
        if not is_due or any(spec is None or spec.device is not CPU for spec in specs):
            interpret(self._steps, values)
            return ()
        self._misses[specs] = 0
        return self._capture(values, Capture(inputs, recorder), specs)

    def _capture(self, values: dict[int, Any], capture: Capture, specs: tuple[object, ...]) -> Sequence[int]:
        originals = {key: values[key] for key in self._inputs if key not in self._done and key not in self._outputs}
        values.update(zip(self._inputs, capture.inputs, strict=True))
        spoilers, lookers = [], []
        for place, step in self._numbered():
            refusals, looks = capture.refusals, capture.looks
            capture.watch(interpret, [step], values)
            spoilers += [place] * (capture.refusals > refusals)
            lookers += [place] * (capture.looks > looks)
        values.update(originals)
        if spoilers or _has_history(values, self._taped_outputs):
            return spoilers or self._on_tape() or self._numbers
        if (script := capture.finish([values[key] for key in self._outputs])) is None:
            return self._numbers
        variants = self._scripts.setdefault(specs, [])
        variants.insert(0, script)
        return (lookers or self._numbers) if len(variants) > _MOST_VARIANTS else ()


def _taped(steps: Sequence[Step], among: Container[int]) -> list[int]:
    """The keys of the values whose history these steps need."""
    return list({x.key for step in steps if step.needs_history for x in step.reads if x.key in among})
