"""Second gradients of a coarse primitive, taken through a composite of plain ops that computes the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor


def composite_vjp(
    composite: Callable[..., Sequence[BaseTensor]], call: Call, grads: Sequence[BaseTensor | None]
) -> list[BaseTensor | None]:
    """The gradients of a call's operands, all of which it must have kept, as tensors that can be differentiated."""
    # Copies, so that operands which share their history each get only their own part.
    operands: list[Any] = [
        ops.copy(call.operand(i)) if needed else call.operand(i) for i, needed in enumerate(call.needs)
    ]
    pairs = zip(composite(*operands), grads, strict=True)
    outputs, seeds = zip(*[(y, grad) for y, grad in pairs if grad is not None and ops.requires_grad(y)], strict=True)
    wanted = [x for x, needed in zip(operands, call.needs, strict=True) if needed]
    found = iter(ops.gradients(outputs, wanted, seeds, create_graph=True, allow_unused=True))
    return [next(found) if needed else None for needed in call.needs]
