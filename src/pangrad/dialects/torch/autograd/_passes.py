"""Backward passes from several tensors, and the leaves of older programs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.torch import _public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.graph.batching.mapping import more_passes_follow
from pangrad.ops.composites.derivatives import as_tuple

public = _public.public.reporting("torch.autograd")
Tensors = Tensor | Sequence[Tensor]
Seeds = Tensor | Sequence[Tensor | None] | None


class _VariableType(type):
    @hints("volatile")
    def __call__(cls, data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Tensor:
        if not isinstance(data, Tensor):
            raise TypeError(f"A Variable's data must be a tensor, not {type(data).__name__}.")
        return data.detach().requires_grad_(requires_grad)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_VariableType):
    """From before tensors had gradients of their own. It gives a plain tensor."""


@public
def backward(
    tensors: Tensors, grad_tensors: Seeds = None, retain_graph: bool | None = None, create_graph: bool = False,
    grad_variables: Seeds = None, inputs: Tensors | None = None,
) -> None:  # fmt: skip
    """`Tensor.backward` from several tensors at once. `grad_variables` is an older name for `grad_tensors`."""
    seeds = grad_variables if grad_tensors is None else grad_tensors
    ops.backward(tensors, seeds, retain_graph=retain_graph, create_graph=create_graph, inputs=inputs)


@public(hints=("only_inputs",))
def grad(
    outputs: Tensors, inputs: Tensor | Iterable[Tensor], grad_outputs: Seeds = None, retain_graph: bool | None = None,
    create_graph: bool = False, only_inputs: bool = True, allow_unused: bool | None = None,
    is_grads_batched: bool = False, materialize_grads: bool = False,
) -> tuple[Tensor | None, ...]:  # fmt: skip
    """The gradient of `outputs` by each of `inputs`. No tensor's `grad` changes.

    An input that no output depends on is an error, unless it may give None or zeros.

    >>> x = torch.tensor(3.0, requires_grad=True)
    >>> torch.autograd.grad(x * x, x)
    (tensor(6.),)
    """
    sources = [inputs] if isinstance(inputs, Tensor) else list(inputs)
    if not sources:
        raise RuntimeError("grad() needs at least one tensor in `inputs`.")
    retain_graph = more_passes_follow.get() or retain_graph
    if is_grads_batched:
        *earlier, last = zip(*as_tuple(grad_outputs), strict=True)
        options = {"create_graph": create_graph, "allow_unused": allow_unused, "materialize_grads": materialize_grads}
        again: Callable[..., Any] = partial(grad, outputs, sources, **options)  # type: ignore[arg-type]
        rows = [*(again(seeds, True) for seeds in earlier), again(last, retain_graph)]
        return tuple(None if column[0] is None else ops.stack(column) for column in zip(*rows, strict=True))
    lenient = bool(allow_unused or materialize_grads)
    found = ops.gradients(
        outputs, sources, grad_outputs, retain_graph=retain_graph, create_graph=create_graph, allow_unused=lenient
    )
    pairs = zip(found, sources, strict=True)
    return tuple(ops.zeros_like(x) if slope is None and materialize_grads else slope for slope, x in pairs)
