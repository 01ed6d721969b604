"""The history of a computation, from which gradients are taken."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from pangrad.core import anomalies
from pangrad.core.errors import AutogradError
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.storage import Storage
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.core.whereabouts import Place, here

next_order = itertools.count(1).__next__
_new = object.__new__
Saved = tuple[Storage, int, int, Spec]
packer_seen = False  # whether any thread has had a `state.packer`; quicker to read than that


class Packed:
    """A saved tensor that a hook keeps in a form of its own. `restore` makes a new handle, with no history."""

    def __init__(self, restore: Callable[[], BaseTensor]) -> None:
        self.restore = restore


Packer = Callable[[BaseTensor, str], Packed]  # takes the name of the op too


class Node:
    """The origin of one tensor. Nodes are numbered as they are made, so counting down is a topological order."""

    __slots__ = ("edges", "order", "__dict__", "__weakref__")
    name = "Node"
    made_at: Place | None = None  # if anomalies were being traced
    hooks: dict[object, Callable[[Any], Any]] | None = None
    after_storing: dict[object, Callable[[Any], Any]] | None = None  # a leaf's hooks, for once it has its gradient
    form: Hashable = None  # if `backward` only applies ops, all that decides which
    retained: weakref.ref[BaseTensor] | None = None  # the tensor that wants its gradient stored

    def __init__(self, edges: Sequence[Node | None]) -> None:
        self.edges = edges
        self.order = next_order()

    def backward(self, grad: Any, needs: tuple[bool, ...] | None) -> Sequence[Any]:
        """A gradient or None for each edge. `needs`, if given, says which are wanted."""
        raise NotImplementedError

    def release(self) -> None:
        """Drop what was saved for `backward`."""


Fence = Callable[[Node], bool] | None  # says whether gradients may flow through a node


class Leaf(Node):
    """The node of a tensor that the user marked as wanting a gradient."""

    name = "Leaf"
    form = ()

    def __init__(self, tensor: BaseTensor) -> None:
        super().__init__(())
        self.order = -self.order  # after every op, so that a failed pass leaves gradients as they were
        self.retained = weakref.ref(tensor)

    def backward(self, grad: Any, needs: tuple[bool, ...] | None) -> Sequence[Any]:
        return ()


class Branch(Node):
    """One of a node's several results. The node receives their gradients as a dictionary by index."""

    def __init__(self, trunk: Node, index: int) -> None:
        super().__init__((trunk,))
        self.index = self.form = index
        self.name = trunk.name

    def backward(self, grad: Any, needs: tuple[bool, ...] | None) -> Sequence[Any]:
        return ({self.index: grad},)


def released_error(name: str) -> AutogradError:
    return AutogradError(
        f"Can't go backward through {name} a second time: its saved values were freed. "
        "Pass retain_graph=True the first time, or detach what carries over between steps."
    )


def overwritten_error(name: str, spec: object) -> AutogradError:
    return AutogradError(
        f"A {spec} tensor that the gradient of {name} needs was modified by an in-place operation. "
        "Write to a copy instead, or go backward before the write."
    )


class Call(Node):
    """One application of a primitive, made by `new_call`.

    A tensor is saved as its storage, offset, version and spec, so that a result never holds itself.
    """

    __slots__ = ("plan", "needs", "saved")
    plan: Plan
    needs: tuple[bool, ...]
    saved: dict[int, Any] | None
    whole: Call | None = None  # if this is a copy that needs fewer gradients

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.plan.op.name

    @property
    def specs(self) -> tuple[Any, ...]:
        return self.plan.operands

    def operand(self, index: int) -> Any:
        """A saved operand or, counting down from -1, a saved result."""
        if self.saved is None:
            raise released_error(self.name)
        saved = self.saved[index]
        if type(saved) is tuple:
            if saved[0].version[0] != saved[2]:
                raise overwritten_error(self.name, saved[3])
            storage, offset, _, spec = saved if saved[0].successor is None else self.followed(index, saved)
        elif type(saved) is Packed:
            x = saved.restore()
            storage, offset, spec = x._storage, x._offset, x._spec
        else:
            return saved
        node = None
        if state.grad_enabled:
            if index >= 0:
                node = self.edges[index]
            elif ~index < (count := self.plan.op.differentiable):
                node = (self.whole or self) if count == 1 else Branch(self.whole or self, ~index)
        return new_tensor(BaseTensor._result, storage, spec, offset, node)

    def followed(self, index: int, saved: Saved) -> Saved:
        """Where a saved tensor's values are now."""
        storage, offset, version, spec = saved
        if spec.private:
            storage, offset, spec = storage.successor, 0, spec.public
        if index >= 0 and storage.successor and self.plan.op.follows_new_data(index):
            when, reference = storage.successor.get((offset, spec), (0, None))
            x = reference() if when > self.order else None
            if x is not None and x._spec.like(x._spec.shape) is spec.like(spec.shape):
                return x._storage, x._offset, x._storage.version[0], x._spec
        return storage, offset, version, spec

    def output(self, index: int = 0) -> Any:
        return self.operand(~index)

    def backward(self, grad: Any, needs: tuple[bool, ...] | None) -> Sequence[Any]:
        op = self.plan.op
        grads = [grad.get(index) for index in range(op.differentiable)] if type(grad) is dict else (grad,)
        if needs is None or needs == self.needs:
            return op.vjp(self, *grads)
        narrowed = _new(Call)  # another thread may be going backward through this one
        narrowed.plan, narrowed.edges, narrowed.order, narrowed.saved = self.plan, self.edges, self.order, self.saved
        narrowed.needs, narrowed.whole = needs, self
        return op.vjp(narrowed, *grads)

    def release(self) -> None:
        if self.saved:
            self.saved = None


def new_call(plan: Plan, mask: int, operands: Sequence[Any], results: Sequence[BaseTensor]) -> Call:
    """`mask` has a bit for each operand that wants a gradient. As a constructor this would take a third longer."""
    keeps = plan.keeps.get(mask)
    if keeps is None:
        needs = tuple(bool(mask >> index & 1) for index in range(len(operands)))
        tracked = tuple(index for index, needed in enumerate(needs) if needed)
        keeps = plan.keeps[mask] = (needs, tracked, tuple(plan.op.kept(needs)))
    call = _new(Call)
    call.plan = plan
    call.needs, tracked, kept = keeps
    call.edges = edges = [None] * len(operands)
    for index in tracked:
        edges[index] = operands[index]._node
    call.order = next_order()
    call.saved = saved = {}
    for index in kept:
        x = operands[index] if index >= 0 else results[~index]
        saved[index] = (x._storage, x._offset, x._storage.version[0], x._spec) if isinstance(x, BaseTensor) else x
    if packer_seen and (packer := state.packer) is not None:
        for index in reversed(kept):  # a product's gradients read its factors in this order
            if isinstance(x := operands[index] if index >= 0 else results[~index], BaseTensor):
                saved[index] = packer(x, call.name)
    if anomalies.tracing:
        call.made_at = here()
    return call
