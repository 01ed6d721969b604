"""What autograd keeps for the backward pass."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from typing import TypeVar

from pangrad.dialects.kit import hints
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.packing import packer_of, packing_with

__all__ = ["save_on_cpu", "saved_tensors_hooks"]

Packed = TypeVar("Packed")


class saved_tensors_hooks:
    """Within this context, ops keep `pack_hook(x)` for each `x` that backward needs. `unpack_hook` turns it back.

    >>> with torch.autograd.graph.saved_tensors_hooks(torch.Tensor.bfloat16, torch.Tensor.float):
    ...     loss = model(images).sum()
    """

    def __init__(self, pack_hook: Callable[[Tensor], Packed], unpack_hook: Callable[[Packed], Tensor]) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._entered: list[ExitStack] = []

    def __enter__(self) -> None:
        self._entered.append(ExitStack())
        self._entered[-1].enter_context(packing_with(packer_of(self.pack_hook, self.unpack_hook, Tensor)))

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().close()


class save_on_cpu(nullcontext[None]):
    """A context that asks for saved values to wait on the host. Here they stay where they are, with equal results."""

    @hints("pin_memory", "device_type")
    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__()
