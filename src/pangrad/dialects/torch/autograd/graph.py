"""What autograd keeps for the backward pass."""

from __future__ import annotations

from contextlib import nullcontext

from pangrad.dialects.kit import hints

__all__ = ["save_on_cpu"]


class save_on_cpu(nullcontext[None]):
    """A context that asks for saved values to wait on the host. Here they stay where they are, with equal results."""

    @hints("pin_memory", "device_type")
    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__()
