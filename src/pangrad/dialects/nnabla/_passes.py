"""Forward and backward over a graph of variables, each as one recorded program.

Once a static graph of small arrays has run often, scripts take the place of its functions' Python.
"""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, cast

from pangrad import ops
from pangrad.core import anomalies, profiling
from pangrad.core.device import CPU, placement
from pangrad.core.recording import recorded
from pangrad.core.state import state
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import FREED
from pangrad.dialects.nnabla._stretches import Flowing, Stretch, pass_on
from pangrad.ops.autograd import with_grad_mode

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._arrays import NdArray
    from pangrad.dialects.nnabla._function import Application, Function
    from pangrad.dialects.nnabla._variable import Hook, Variable

Part = tuple[Sequence[int], Stretch | None]  # places among a plan's functions, and what may run them

MAX_SPARED_SIZE = 1 << 12  # freeing so few elements would gain nothing
_LIGHT_SIZE = 1 << 14  # elements that a function gives, on average
_RUNS_BEFORE_SCRIPTS, _CALLS_BEFORE_SCRIPTS = 4, 1500  # of a graph, and after those of its functions
_FEWEST_SCRIPTED = 3
_rewirings = _changes = 0


class Plan:
    """The functions that lead to `roots`, in NNabla's order: depth first, inputs from left to right."""

    def __init__(self, roots: Sequence[Variable]) -> None:
        self.rewirings = _rewirings
        self.functions: list[Function] = []
        seen: set[Function] = set()
        pending = [(root.parent, False) for root in reversed(roots)]
        while pending:
            function, ready = pending.pop()
            if function is None:
                continue
            if ready:
                self.functions.append(function)
            elif function not in seen:
                seen.add(function)
                pending.append((function, True))
                pending += [(x.parent, False) for x in reversed(function.inputs)]
        self._uses = Counter(id(x) for function in self.functions for x in function.inputs)
        self._kept = set(map(id, roots)) | self._held_elsewhere()
        last_user = {id(x): function for function in self.functions for x in function.inputs}
        self.finished_by = [
            [place for place, x in enumerate(f.inputs) if last_user[id(x)] is f and x.parent] for f in self.functions
        ]
        self._runs, self._changes = 0, _changes
        self._parts: list[Part] | None = None

    def parts(self, scripted: bool, counts: bool = False) -> list[Part]:
        """The functions' places, in runs. A forward `counts` toward making scripts."""
        if self._changes != _changes:
            self._runs, self._changes, self._parts = 0, _changes, None
        if scripted and counts and self._parts is None:
            self._runs += 1
            if self._runs == _RUNS_BEFORE_SCRIPTS:  # from here on, a change starts the count again
                for x in (x for function in self.functions for x in (*function.inputs, *function.outputs)):
                    x._data.is_wired = True
            if (self._runs - _RUNS_BEFORE_SCRIPTS) * len(self.functions) > _CALLS_BEFORE_SCRIPTS and self.is_light:
                self._parts = list(self._cut())
        return (scripted and self._parts) or [(range(len(self.functions)), None)]

    def _cut(self) -> Iterator[Part]:
        for is_repeatable, group in groupby(range(len(self.functions)), lambda i: self.functions[i].is_repeatable):
            places = list(group)
            functions = cast("list[Application]", [self.functions[place] for place in places])
            yield (
                places,
                Stretch(functions, self.may_clear) if is_repeatable and len(places) >= _FEWEST_SCRIPTED else None,
            )

    def _held_elsewhere(self) -> set[int]:
        """The variables that more than these functions refer to. Programs read scores that aren't persistent."""
        variables = [object(), *{id(x): x for function in self.functions for x in function.inputs}.values()]
        unheld, *counts = map(sys.getrefcount, variables)
        return {id(x) for x, count in zip(variables[1:], counts, strict=True) if count - unheld > self._uses[id(x)]}

    @cached_property
    def is_light(self) -> bool:
        """Whether its time goes to Python more than to kernels."""
        size = sum(math.prod(shape) for function in self.functions for shape in function.shapes)
        return size < _LIGHT_SIZE * len(self.functions)

    def may_clear(self, x: Variable) -> bool:
        """Whether `x` is only a step on the way, which no other graph takes either."""
        return not x.persistent and id(x) not in self._kept and self._uses[id(x)] >= x._consumers


def plan_of(root: Variable) -> Plan:
    if root._plan is None or root._plan.rewirings != _rewirings:
        root._plan = Plan([root])
    return root._plan


def forget_plans() -> None:
    global _rewirings
    _rewirings += 1


def forget_scripts() -> None:
    global _changes
    _changes += 1


def _may_script(*hooks: Hook) -> bool:
    """Nothing may be watching the functions or their ops."""
    is_watched = any(hooks) or state.recorder or state.autocast or profiling.watchers or anomalies.checking
    return not is_watched and placement.device is CPU


def _clear(array: NdArray) -> None:
    tensor = array._buffer.tensor
    if tensor is not None and tensor._spec.size > MAX_SPARED_SIZE and not array._buffer.pinned:
        array._buffer.forget(FREED)


def forward(plan: Plan, clear: bool, before: Hook = None, after: Hook = None) -> None:
    def run(parts: list[Part]) -> None:
        for places, stretch in parts:
            is_done = stretch is not None and stretch.forward(not clear)
            for place in () if is_done and not clear else places:
                function = plan.functions[place]
                if before is not None:
                    before(function)
                if not is_done:
                    function.forward(taped=not clear)
                if after is not None:
                    after(function)
                if clear:
                    for x in filter(plan.may_clear, (function.inputs[i] for i in plan.finished_by[place])):
                        _clear(x._data)

    recorded(with_grad_mode, True, run, plan.parts(_may_script(before, after), counts=True))


def backward(root: Variable, start: NdArray, clear: bool, before: Hook = None, after: Hook = None) -> None:
    plan = plan_of(root)
    flowing: Flowing = {}

    def run(parts: list[Part]) -> None:
        seed = start._read(device=root._data._buffer.device)
        flowing[root._grad] = ops.copy(seed) if start._buffer.owned else seed
        for places, stretch in reversed(parts):
            if stretch is None or not stretch.backward(flowing, root._grad, clear):
                for place in reversed(places):
                    step(plan.functions[place])
            elif clear:
                for function in stretch.functions:
                    function.release()
                for array in stretch.spendable:
                    _clear(array)

    def step(function: Function) -> None:
        outputs = function.output_slots()
        grads = [None if x is None else flowing.pop(x._grad, None) for x in outputs]
        for x, grad in zip(outputs, grads, strict=True):
            if x is not None and x is not root and grad is not None and not (clear and plan.may_clear(x)):
                x._grad._buffer.replace(grad)
        if function.need_grad and any(grad is not None for grad in grads):
            if before is not None:
                before(function)
            for x, grad in function.backward(grads):
                pass_on(x._grad, x.parent is None, grad, flowing)
            if after is not None:
                for x in function.inputs:  # the hook may read their gradients
                    if x._grad in flowing:
                        x._grad._buffer.replace(flowing[x._grad])
                after(function)
        if clear:
            function.release()
            for x in outputs:
                if x is not None and plan.may_clear(x):
                    _clear(x._data)

    if root.parent is not None and root.parent.is_dynamic and plan.is_light:
        # The next graph may be another, so a program for this one wouldn't repay itself.
        with_grad_mode(False, run, plan.parts(False))
    else:
        recorded(with_grad_mode, False, run, plan.parts(_may_script(before, after)))


@public(hints=("clear_no_need_grad",))
def forward_all(
    variables: Sequence[Variable],
    clear_buffer: bool = False,
    clear_no_need_grad: bool = False,
    function_pre_hook: Hook = None,
    function_post_hook: Hook = None,
) -> None:
    """`forward` for several variables, in which what they share runs once."""
    forward(Plan(variables), clear_buffer, function_pre_hook, function_post_hook)
