"""A tensor's own part in autograd."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core.errors import AutogradError
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import storages
from pangrad.ops.autograd import after_storing_grad


@public.method()
def backward(
    self: Tensor, gradient: Tensor | None = None, retain_graph: bool | None = None, create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | None = None,
) -> None:  # fmt: skip
    """Add this tensor's gradient by each leaf that it was computed from to that leaf's `grad`.

    Args:
        gradient: the weight of each element, unless this is a single number.
        retain_graph: keep the saved values, for another backward pass.
        create_graph: give the gradients histories of their own, for second derivatives.
        inputs: the only tensors to get gradients.
    """
    ops.backward(self, gradient, retain_graph=retain_graph, create_graph=create_graph, inputs=inputs)


@public(method=True)
def detach(input: Tensor) -> Tensor:
    """The same memory, with no history."""
    return ops.detach(input, Tensor)


@public.method()
def detach_(self: Tensor) -> Tensor:
    """Forget this tensor's history."""
    if storages.base_of(self) is not None:
        raise AutogradError("A view can't be detached in place; use detach().")
    self._node = None
    return self


@public.method()
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Say whether gradients are to be found for this leaf."""
    return ops.set_requires_grad(self, requires_grad)


@public.method()
def retain_grad(self: Tensor) -> None:
    """Have `backward` fill this tensor's `grad`, though it is no leaf."""
    ops.retain_grad(self)


@public.method()
def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> ops.HookHandle:
    """Call `hook` with each gradient of this tensor. It may return another to take its place."""
    return ops.register_hook(self, hook)


@public.method()
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[[Tensor], None]) -> ops.HookHandle:
    """Call `hook` with this leaf when a backward pass has added to its `grad`."""
    return after_storing_grad(self, hook)


@plain
def is_grad_enabled() -> bool:
    """Whether ops leave a history, as they do outside `no_grad`."""
    return ops.is_grad_enabled()
