"""Going backward over the tape, and the modes and hooks around it."""

from __future__ import annotations

import functools
import inspect
import weakref
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import Any, TypeVar

from pangrad import ops
from pangrad.core import anomalies, locks, profiling
from pangrad.core.dispatch import node_of
from pangrad.core.errors import AutogradError, ShapeError
from pangrad.core.state import state
from pangrad.core.storage import Storage
from pangrad.core.tape import Fence, Leaf, Node
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor
from pangrad.core.trees import tensors_in
from pangrad.ops import rehearsal
from pangrad.ops.expr import Expr
from pangrad.ops.listed_rows import add_gradients

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")
Tensors = BaseTensor | Sequence[BaseTensor]
Seeds = BaseTensor | Sequence[BaseTensor | None] | None

# Weak references to functions, which `backward` ends by calling with the tensors whose gradients it stored.
after_backward: list[Callable[[], Any]] = []


def with_grad_mode(enabled: bool, function: Callable[..., R], /, *args: object, **kwargs: object) -> R:
    """Call the function in that mode. Unlike an `__exit__`, this puts the old one back wherever Ctrl-C strikes."""
    previous = state.grad_enabled
    try:
        state.grad_enabled = enabled
        return function(*args, **kwargs)
    finally:
        state.grad_enabled = previous


class grad_mode:
    """A context manager and decorator under which ops are, or are not, put on the tape."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._previous: list[bool] = []

    def __enter__(self) -> None:
        self._previous.append(state.grad_enabled)
        state.grad_enabled = self.enabled

    def __exit__(self, *exception: object) -> None:
        state.grad_enabled = self._previous.pop()

    def __call__(self, function: F) -> F:
        enabled = self.enabled

        @functools.wraps(function)
        def call(*args: object, **kwargs: object) -> Any:
            return with_grad_mode(enabled, function, *args, **kwargs)

        @functools.wraps(function)
        def iterate(*args: object, **kwargs: object) -> Any:
            steps, sent = function(*args, **kwargs), None
            while True:
                try:
                    value = with_grad_mode(enabled, steps.send, sent)
                except StopIteration as stop:
                    return stop.value
                sent = yield value

        return iterate if inspect.isgeneratorfunction(function) else call  # type: ignore[return-value]


def no_grad() -> grad_mode:
    """Within this context, or a function decorated with it, ops leave no history."""
    return grad_mode(False)


def enable_grad() -> grad_mode:
    """Undo `no_grad` for a while."""
    return grad_mode(True)


def is_grad_enabled() -> bool:
    """Whether this thread's ops are being put on the tape."""
    return state.grad_enabled


class HookHandle:
    """`remove()` takes a hook off again; so does leaving a `with` block."""

    def __init__(self, hooks: dict[Any, Any], hook: object) -> None:
        self._hooks = hooks
        hooks[self] = hook

    def remove(self) -> None:
        self._hooks.pop(self, None)

    def __enter__(self) -> HookHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def _node_for(x: BaseTensor, purpose: str) -> Node:
    node = node_of(x)
    if node is None:
        raise AutogradError(f"Can't {purpose} a tensor that does not require a gradient and has no history.")
    return node


def register_hook(x: BaseTensor, hook: Callable[[Any], Any]) -> HookHandle:
    """Call `hook` with the gradient of `x` when it is known. A tensor that it returns takes the gradient's place."""
    node, cls = _node_for(x, "hook"), x._result

    def call(grad: BaseTensor) -> BaseTensor:
        given = lend(grad, cls)
        returned = hook(given)
        if returned is not None and returned._spec.shape != grad._spec.shape:
            raise ShapeError(f"A hook changed a gradient's shape from {grad._spec.shape} to {returned._spec.shape}.")
        return take_back(given if returned is None else returned)

    if node.hooks is None:
        node.hooks = {}
    return HookHandle(node.hooks, call)


def after_storing_grad(x: BaseTensor, hook: Callable[[Any], None]) -> HookHandle:
    """Call `hook` with the leaf `x` at the end of each backward pass that has added to its gradient."""
    node = _node_for(x, "hook")
    if type(node) is not Leaf:
        raise AutogradError("Only a leaf's gradient is stored, so only a leaf can have this hook.")
    if node.after_storing is None:
        node.after_storing = {}
    return HookHandle(node.after_storing, hook)


def retain_grad(x: BaseTensor) -> None:
    """Have `backward` store the gradient of a computed tensor too."""
    _node_for(x, "keep the gradient of").retained = weakref.ref(x)


def _handle(x: BaseTensor, cls: type[BaseTensor]) -> Any:
    return new_tensor(cls, x._storage, x._spec, x._offset, node_of(x) if state.grad_enabled else None)


def lend(grad: BaseTensor, cls: type[BaseTensor]) -> Any:
    """A gradient for the user's code, which may change or keep it: the same one may flow along other edges too."""
    return ops.as_class(ops.copy(grad), cls)


def take_back(grad: TensorT) -> TensorT:
    """A gradient from the user's code, which mustn't end up sharing memory with a stored one."""
    return ops.copy(_handle(grad, BaseTensor._result))


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, BaseTensor) else list(value)


def _seed(output: BaseTensor, grad: BaseTensor | None) -> BaseTensor:
    spec = output._spec
    if grad is None:
        if spec.size != 1:
            raise AutogradError(f"Only a single number has an implied gradient; for shape {spec.shape}, pass one.")
        if spec.dtype.kind == "c":
            raise AutogradError("A complex number has no implied gradient; go backward from a real loss.")
        return ops.ones(spec.shape, dtype=spec.dtype, device=spec.device)
    if grad._spec.shape != spec.shape:
        raise ShapeError(f"An output of shape {spec.shape} was given a gradient of shape {grad._spec.shape}.")
    return ops.astype(_handle(grad, BaseTensor._result), spec.dtype, device=spec.device)


def ancestry(roots: Sequence[Node], through: Fence = None) -> set[Node]:
    seen, stack = set(roots), list(roots)
    while stack:
        node = stack.pop()
        for edge in node.edges if through is None or through(node) else ():
            if edge is not None and edge not in seen:
                seen.add(edge)
                stack.append(edge)
    return seen


def depends_on_others(output: BaseTensor, inputs: Sequence[BaseTensor]) -> bool:
    """Whether the history of `output` holds a leaf besides `inputs`."""
    root = node_of(output)
    return root is not None and any(type(node) is Leaf for node in ancestry([root]) - set(map(node_of, inputs)))


def _leading_to(targets: set[Node], roots: Sequence[Node], through: Fence) -> set[Node]:
    """The nodes on a path from a root to a target."""
    useful: set[Node] = set()
    for node in sorted(ancestry(roots, through), key=lambda node: node.order):
        if node in targets or not useful.isdisjoint(node.edges):
            useful.add(node)
    return useful


def _propagate(
    outputs: Tensors, seeds: Seeds, targets: set[Node] | None, retain_graph: bool, through: Fence = None
) -> list[tuple[Node, BaseTensor]]:
    if isinstance(outputs, BaseTensor) and seeds is None:
        roots, grads = [_node_for(outputs, "go backward from")], [_seed(outputs, None)]
    else:
        outputs = _as_list(outputs)
        roots = [_node_for(x, "go backward from") for x in outputs]
        given = [None] * len(outputs) if seeds is None else _as_list(seeds)
        grads = [_seed(x, seed) for x, seed in zip(outputs, given, strict=True)]
    return pull_back(roots, grads, targets, retain_graph, through)


def pull_back(
    roots: Sequence[Node], grads: Sequence[Any], targets: set[Node] | None, retain_graph: bool, through: Fence = None
) -> list[tuple[Node, BaseTensor]]:
    """The gradients that arrive at `targets` or, without any, at every node that stores its gradient."""
    if state.autocast:  # a gradient has the type of its value
        with ops.autocast(enabled=False):
            return pull_back(roots, grads, targets, retain_graph, through)
    if not (state.grad_enabled or state.abstract or state.tracer or anomalies.checking or profiling.watchers):
        arrived = rehearsal.pull_back(walk, roots, grads, targets, retain_graph, through)
        if arrived is not None:
            return arrived
    return walk(roots, grads, targets, retain_graph, through)


def walk(
    roots: Sequence[Node],
    grads: Sequence[Any],
    targets: set[Node] | None,
    retain_graph: bool,
    through: Fence,
    step: Callable[[Node, Any, tuple[bool, ...] | None], Sequence[BaseTensor | None]] | None = None,
) -> list[tuple[Node, BaseTensor]]:
    """`pull_back`, node by node. `step` takes the place of each node's `backward`."""
    useful = None if targets is None else _leading_to(targets, roots, through)
    pending: dict[Node, Any] = {}
    queue: list[tuple[int, Node]] = []
    arrived: list[tuple[Node, BaseTensor]] = []
    edges: Sequence[Node | None] = roots
    while True:
        for edge, grad in zip(edges, grads, strict=False):
            if edge is None or grad is None or (useful is not None and edge not in useful):
                continue
            earlier = pending.get(edge)
            if earlier is None:
                pending[edge] = grad
                heappush(queue, (-edge.order, edge))
            elif type(grad) is dict:
                for index, part in grad.items():
                    earlier[index] = ops.add(earlier[index], part) if index in earlier else part
            else:
                pending[edge] = add_gradients(earlier, grad) if type(edge) is Leaf else ops.add(earlier, grad)
        if not queue:
            return arrived
        grads = earlier = None  # type: ignore[assignment]  # so that their memory can serve the next ones
        node = heappop(queue)[1]
        grad = pending.pop(node)
        if node.hooks:
            for hook in list(node.hooks.values()):
                grad = hook(grad)
        if node.retained is not None if targets is None else node in targets:
            arrived.append((node, grad))
        edges = node.edges
        needs = None if useful is None else tuple(edge in useful for edge in edges)
        if not edges or (needs is not None and not any(needs)) or (through is not None and not through(node)):
            edges = grads = ()
            continue
        grads = node.backward(grad, needs) if step is None else step(node, grad, needs)
        if anomalies.checking and not state.abstract:
            _refuse_nans(node, grads)
        if not retain_graph:
            node.release()


def _refuse_nans(node: Node, grads: Sequence[Any]) -> None:
    for place, (edge, grad) in enumerate(zip(node.edges, grads, strict=False)):
        if edge is not None and isinstance(grad, BaseTensor) and ops.item(ops.any(ops.isnan(ops.borrow(grad)))):
            raise anomalies.nan_error(node.name, place, node.made_at)


def _own(grad: BaseTensor, owner: BaseTensor, taken: set[Storage], tracked: bool) -> BaseTensor:
    """The gradient as a tensor of its own, laid out like its owner. Most are so already, and need no copy."""
    wanted, spec = owner._spec.public, grad._spec
    if not wanted.dense:
        wanted = wanted.like(wanted.shape)
    if grad._storage in taken or spec.private or not (spec is wanted or spec.same_layout(wanted)):
        grad = ops.copy(grad, None if wanted.contiguous else wanted.order)
    taken.add(grad._storage)
    return new_tensor(owner._result, grad._storage, grad._spec, grad._offset, node_of(grad) if tracked else None)


def backward(
    outputs: Tensors,
    grads: Seeds = None,
    *,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensors | None = None,
) -> None:
    """Add the gradient of `outputs` to the `grad` of every leaf that led to them, or only of `inputs`."""
    owners = None if inputs is None else {_node_for(x, "differentiate by"): x for x in _as_list(inputs)}
    retain = create_graph if retain_graph is None else retain_graph
    with_grad_mode(create_graph, _backward, outputs, grads, owners, retain)


def _backward(outputs: Tensors, grads: Seeds, owners: dict[Node, BaseTensor] | None, retain: bool) -> None:
    if state.tracer is not None and not state.tracer.exports:  # a stored gradient has room for one sample of a `vmap`
        for x in tensors_in((outputs, grads)):
            state.tracer.settle(x, for_writing=False)
    tracked = state.grad_enabled
    taken: set[Storage] = set()
    first_time: list[BaseTensor] = []
    reached: list[BaseTensor] = []
    watched: list[tuple[Node, BaseTensor]] = []
    for node, grad in _propagate(outputs, grads, None if owners is None else set(owners), retain):
        owner = node.retained() if owners is None else owners[node]  # type: ignore[misc]
        if owner is None or (type(node) is Leaf and owner._node is not node):
            continue
        reached.append(owner)
        if node.after_storing:
            watched.append((node, owner))
        if owner._grad is None:
            grad = _own(grad, owner, taken, tracked)
            if owner._grad is None:  # still: another thread may share the leaf
                owner._grad = grad
                first_time.append(owner)
                continue
        if tracked:
            with locks.engine:
                owner._grad = ops.add(owner._grad, grad)
        else:
            ops.update(_accumulate, [(owner._grad, grad)])
    if state.recorder is not None:
        state.recorder.on_failure(functools.partial(_forget_gradients, first_time))
    for reference in after_backward.copy():
        if hook := reference():
            hook(reached)
    for node, owner in watched:
        for hook in list(node.after_storing.values()):  # type: ignore[union-attr]
            hook(owner)


def _forget_gradients(owners: Sequence[BaseTensor]) -> None:
    for owner in owners:
        owner._grad = None


def _accumulate(total: Expr, grad: Expr) -> tuple[Expr]:
    return (total + grad,)


def gradients(
    outputs: Tensors,
    inputs: Tensors,
    grads: Seeds = None,
    *,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    allow_unused: bool = False,
    through: Fence = None,
) -> tuple[Any, ...]:
    """The gradient of `outputs` by each of `inputs`, stored nowhere. With `create_graph` it can be differentiated."""
    inputs = _as_list(inputs)
    nodes = [_node_for(x, "differentiate by") for x in inputs]
    retain = create_graph if retain_graph is None else retain_graph
    found = dict(with_grad_mode(create_graph, _propagate, outputs, grads, set(nodes), retain, through))
    if not allow_unused and len(found) < len(set(nodes)):
        unused = next(place for place, node in enumerate(nodes) if node not in found)
        raise AutogradError(f"Input {unused} did not lead to the outputs. Pass allow_unused=True to get None for it.")
    taken: set[Storage] = set()
    return tuple(
        with_grad_mode(create_graph, _own, found[node], x, taken, create_graph) if node in found else None
        for node, x in zip(nodes, inputs, strict=True)
    )
