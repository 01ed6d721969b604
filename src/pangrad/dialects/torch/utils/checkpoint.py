"""torch.utils.checkpoint: keep no activations, and compute them again during backward."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial, reduce
from typing import Any, TypeVar, cast

from pangrad import ops
from pangrad.core import trees
from pangrad.core.dispatch import node_of
from pangrad.core.state import state
from pangrad.core.tape import Branch, Node, next_order, released_error
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.torch import cuda
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.random import gpu_generators
from pangrad.ops.autograd import pull_back
from pangrad.ops.custom import FunctionContext
from pangrad.ops.precision import narrowed, narrowing
from pangrad.ops.random import default_generator, drawing_from

__all__ = ["checkpoint", "checkpoint_sequential", "detach_variable", "get_device_states", "set_device_states"]

_PLAIN = trees.Walker((list, tuple, dict))
_HOLE = object()

Result = TypeVar("Result")


def _as_now(same_draws: bool) -> Callable[[], AbstractContextManager[None]]:
    """A context in which to compute again: with the present precision, and perhaps the random streams as they are."""
    generator, on_gpus = copy.deepcopy(default_generator()) if same_draws else None, gpu_generators.snapshot()
    types = narrowing()

    @contextmanager
    def again() -> Iterator[None]:
        with ExitStack() as stack, ops.enable_grad(), narrowed(types):
            if generator is not None:
                stack.callback(gpu_generators.restore, gpu_generators.snapshot())
                gpu_generators.restore(on_gpus)
                stack.enter_context(drawing_from(copy.deepcopy(generator)))
            yield

    return again


class Checkpoint(ops.Function):
    """The reentrant kind: gradients reach the parameters inside by a nested `backward`."""

    @staticmethod
    def forward(context: Any, run: Callable[..., object], same_draws: bool, *inputs: object) -> object:
        context.run, context.again = run, _as_now(same_draws)
        context.save_for_backward(*inputs)
        return run(*inputs)

    @staticmethod
    def backward(context: Any, *grads: BaseTensor | None) -> tuple[object, ...]:
        inputs = [ops.detach(x) for x in context.saved_tensors]
        for x, needed in zip(inputs, context.needs_input_grad[2:], strict=True):
            ops.set_requires_grad(x, needed)
        with context.again():
            pairs = [(y, grad) for y, grad in zip(context.run(*inputs), grads, strict=True) if ops.requires_grad(y)]
        if pairs:  # the graph is retained because a tensor in the function's closure may share part of it
            ops.backward([y for y, _ in pairs], [grad for _, grad in pairs], retain_graph=True)
        return None, None, *(x._grad for x in inputs)


class Recomputation(Node):
    """Stands for a function's own history. Its edges are all that the function read: arguments, weights, closures."""

    name = "Checkpoint"

    def __init__(self, edges: Sequence[Node], rerun: Callable[[], Sequence[BaseTensor]]) -> None:
        super().__init__(edges)
        self.rerun: Callable[[], Sequence[BaseTensor]] | None = rerun

    def backward(self, grad: dict[int, BaseTensor], needs: tuple[bool, ...] | None) -> list[BaseTensor | None]:
        if self.rerun is None:
            raise released_error(self.name)
        outputs, edges = self.rerun(), cast("Sequence[Node]", self.edges)
        hooks = {edge: edge.hooks for edge in edges}
        for edge in edges:  # the pass that called this one runs them
            edge.hooks = None
        try:
            roots: list[Any] = [node_of(outputs[index]) for index in grad]
            found = dict(
                pull_back(roots, list(grad.values()), set(edges), state.grad_enabled, lambda node: node not in hooks)
            )
        finally:
            for edge in edges:
                edge.hooks = hooks[edge]
        return [found.get(edge) for edge in edges]

    def release(self) -> None:
        self.rerun = None


def _older_than(started: int, roots: Iterable[Node]) -> list[Node]:
    """The nodes from before `started` at which the history of the roots begins."""
    seen, stack = {}, list(roots)
    while stack:
        if (node := stack.pop()) not in seen:
            seen[node] = node.order < started
            stack += () if seen[node] else filter(None, node.edges)
    return [node for node, older in seen.items() if older]


def _recomputed(
    run: Callable[..., Sequence[BaseTensor]], same_draws: bool, inputs: Sequence[BaseTensor]
) -> list[BaseTensor]:
    saved, again = FunctionContext("checkpoint", ()), _as_now(same_draws)
    saved.save_for_backward(*inputs)
    started = next_order()
    outputs = list(run(*inputs))
    made = {index: node for index, y in enumerate(outputs) if (node := node_of(y)) and node.order > started}

    def rerun() -> Sequence[BaseTensor]:
        with again():
            return run(*saved.saved_tensors)

    whole = Recomputation(_older_than(started, made.values()), rerun)
    for index in made:
        outputs[index] = ops.detach(outputs[index])
        outputs[index]._node = Branch(whole, index)
    return outputs


@public(hints=("determinism_check", "debug", "early_stop"))
def checkpoint(
    function: Callable[..., Result],
    *args: object,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: object,
) -> Result:
    """Call `function`, but keep none of its activations: the backward pass calls it again, with the same draws."""
    if not ops.is_grad_enabled():
        return function(*args, **kwargs)
    inputs, rebuild_arguments = _taken_apart((args, kwargs))
    rebuild_result: Any = None

    def run(*tensors: BaseTensor) -> tuple[BaseTensor, ...]:
        nonlocal rebuild_result
        positional, named = rebuild_arguments(tensors)
        outputs, rebuild_result = _taken_apart(function(*positional, **named))
        return tuple(outputs)

    if use_reentrant is False:
        outputs = _recomputed(run, preserve_rng_state, inputs)
    else:
        outputs = Checkpoint.apply(run, preserve_rng_state, *inputs)
    return rebuild_result(outputs)


@public
def checkpoint_sequential(
    functions: Iterable[Any], segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    """Checkpoint each of `segments` equal runs of layers, except the last."""
    layers = list(functions)
    size = len(layers) // segments
    for segment in range(segments - 1):
        part = partial(_chain, layers[segment * size : (segment + 1) * size])
        input = checkpoint(part, input, use_reentrant=use_reentrant, **kwargs)
    return _chain(layers[(segments - 1) * size :], input)


@public
def get_device_states(*args: object) -> tuple[list[int], list[Tensor]]:
    """The numbers of the GPUs on which these tensors lie, and the states of their random streams."""
    devices = [ops.device(x).ordinal for x in trees.tensors_in(args) if ops.device(x).type == "cuda"]
    return devices, [cuda.get_rng_state(device) for device in devices]


@public(hints=("device_type",))
def set_device_states(devices: Iterable[int], states: Iterable[Tensor], *, device_type: str | None = None) -> None:
    """Restore what `get_device_states` gave."""
    for device, saved in zip(devices, states, strict=True):
        cuda.set_rng_state(saved, device)


@public
def detach_variable(inputs: tuple[object, ...]) -> tuple[object, ...]:
    """With each tensor as a new leaf, which requires a gradient if the tensor does."""
    return tuple(
        ops.set_requires_grad(ops.detach(x), ops.requires_grad(x)) if isinstance(x, BaseTensor) else x for x in inputs
    )


def _chain(layers: list[Callable[..., BaseTensor]], x: BaseTensor) -> BaseTensor:
    return reduce(lambda value, layer: layer(value), layers, x)


def _taken_apart(tree: trees.Tree) -> tuple[list[BaseTensor], Callable[[Iterable[BaseTensor]], trees.Tree]]:
    """The tensors in `tree`, and a function that builds it around others. That function keeps none of them alive."""
    frame = _PLAIN.mapped(lambda leaf: _HOLE if isinstance(leaf, BaseTensor) else leaf, tree)

    def rebuild(tensors: Iterable[BaseTensor]) -> trees.Tree:
        remaining = iter(tensors)
        return _PLAIN.mapped(lambda leaf: next(remaining) if leaf is _HOLE else leaf, frame)

    return [leaf for leaf in _PLAIN.leaves(tree) if isinstance(leaf, BaseTensor)], rebuild
