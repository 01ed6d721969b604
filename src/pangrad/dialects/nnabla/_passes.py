"""Forward and backward over a graph of variables, each as one recorded program."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.core.recording import recorded
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import FREED
from pangrad.ops.autograd import with_grad_mode

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._arrays import NdArray
    from pangrad.dialects.nnabla._function import Function
    from pangrad.dialects.nnabla._variable import Hook, Variable

MAX_SPARED_SIZE = 1 << 12  # freeing so few elements would gain nothing
_rewirings = 0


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

    def _held_elsewhere(self) -> set[int]:
        """The variables that more than these functions refer to. Programs read scores that aren't persistent."""
        variables = [object(), *{id(x): x for function in self.functions for x in function.inputs}.values()]
        unheld, *counts = map(sys.getrefcount, variables)
        return {id(x) for x, count in zip(variables[1:], counts, strict=True) if count - unheld > self._uses[id(x)]}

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


def _clear(array: NdArray) -> None:
    tensor = array._buffer.tensor
    if tensor is not None and tensor._spec.size > MAX_SPARED_SIZE and not array._buffer.pinned:
        array._buffer.forget(FREED)


def forward(plan: Plan, clear: bool, before: Hook = None, after: Hook = None) -> None:
    def run() -> None:
        for function, finished in zip(plan.functions, plan.finished_by, strict=True):
            if before is not None:
                before(function)
            function.forward(taped=not clear)
            if after is not None:
                after(function)
            if clear:
                for x in filter(plan.may_clear, (function.inputs[place] for place in finished)):
                    _clear(x._data)

    recorded(with_grad_mode, True, run)


def backward(root: Variable, start: NdArray, clear: bool, before: Hook = None, after: Hook = None) -> None:
    plan = plan_of(root)

    def run() -> None:
        seed = start._read(device=root._data._buffer.device)
        seed = ops.copy(seed) if start._buffer.owned else seed
        flowing: dict[NdArray, Any] = {root._grad: seed}  # this pass's gradients of variables that have a parent
        for function in reversed(plan.functions):
            outputs = function.output_slots()
            grads = [None if x is None else flowing.pop(x._grad, None) for x in outputs]
            for x, grad in zip(outputs, grads, strict=True):
                if x is not None and x is not root and grad is not None and not (clear and plan.may_clear(x)):
                    x._grad._buffer.replace(grad)
            if function.need_grad and any(grad is not None for grad in grads):
                if before is not None:
                    before(function)
                _pass_on(function.backward(grads), flowing)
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

    recorded(with_grad_mode, False, run)


def _pass_on(grads: Sequence[tuple[Variable, Any]], flowing: dict[NdArray, Any]) -> None:
    for x, grad in grads:
        if x.parent is None:
            x._grad._add(grad)
        else:
            earlier = flowing.get(x._grad)
            flowing[x._grad] = grad if earlier is None else ops.add(ops.to_device(earlier, ops.device(grad)), grad)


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
