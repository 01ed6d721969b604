"""torch.utils.checkpoint: keep no activations, and compute them again during backward."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial, reduce
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch.random import gpu_generators
from pangrad.dialects.torch.utils._trees import flatten
from pangrad.ops.random import default_generator, drawing_from

__all__ = ["checkpoint", "checkpoint_sequential"]


@contextmanager
def _drawing_again(generator: Any, on_gpus: Any) -> Iterator[None]:
    now = gpu_generators.snapshot()
    gpu_generators.restore(on_gpus)
    try:
        with drawing_from(copy.deepcopy(generator)):
            yield
    finally:
        gpu_generators.restore(now)


class Checkpoint(ops.Function):
    """Gradients reach the parameters inside by a nested `backward`, so `autograd.grad` can't ask for theirs."""

    @staticmethod
    def forward(context: Any, run: Callable[..., Any], same_draws: bool, anchor: Any, *inputs: Any) -> Any:
        context.run, context.generator = run, copy.deepcopy(default_generator()) if same_draws else None
        context.gpu_draws, context.precision = gpu_generators.snapshot(), ops.autocast_dtype()
        context.save_for_backward(*inputs)
        return run(*inputs)

    @staticmethod
    def backward(context: Any, *grads: Any) -> Any:
        inputs = [ops.detach(x) for x in context.saved_tensors]
        for x, needed in zip(inputs, context.needs_input_grad[3:], strict=True):
            ops.set_requires_grad(x, needed)
        draws = _drawing_again(context.generator, context.gpu_draws) if context.generator else nullcontext()
        with ops.enable_grad(), draws, ops.autocast(context.precision) if context.precision else nullcontext():
            pairs = [(y, grad) for y, grad in zip(context.run(*inputs), grads, strict=True) if ops.requires_grad(y)]
        if pairs:  # the graph is retained because a tensor in the function's closure may share part of it
            ops.backward([y for y, _ in pairs], [grad for _, grad in pairs], retain_graph=True)
        return None, None, None, *(x._grad for x in inputs)


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    if not ops.is_grad_enabled():
        return function(*args, **kwargs)
    inputs, rebuild_arguments = flatten((args, kwargs), _is_tensor)
    rebuild_result: Any = None

    def run(*tensors: Any) -> tuple[Any, ...]:
        nonlocal rebuild_result
        positional, named = rebuild_arguments(tensors)
        outputs, rebuild_result = flatten(function(*positional, **named), _is_tensor)
        return tuple(outputs)

    # The anchor puts the call on the tape even if only parameters need gradients.
    anchor = ops.zeros((), device="cpu")
    ops.set_requires_grad(anchor, use_reentrant is False)
    outputs = Checkpoint.apply(run, preserve_rng_state, anchor, *inputs)
    return rebuild_result(outputs)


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


def _chain(layers: list[Any], x: Any) -> Any:
    return reduce(lambda value, layer: layer(value), layers, x)


def _is_tensor(value: Any) -> bool:
    return isinstance(value, BaseTensor)
