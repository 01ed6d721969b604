"""Products with Jacobians, and whole Jacobians, from backward passes.

With `create_graph` the results can be differentiated. With `strict`, an input that no output depends on is an error.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor, TensorT


def as_tuple(value: Any) -> tuple[Any, ...]:
    """Several values, or one that stands alone."""
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def tracked(x: TensorT, keep_history: bool) -> TensorT:
    """A handle of its own to differentiate by."""
    if keep_history and ops.requires_grad(x):
        return ops.reshape(x, ops.shape(x))
    return ops.set_requires_grad(ops.detach(x))


def pull(
    outputs: Sequence[BaseTensor], inputs: Sequence[TensorT], seeds: Sequence[BaseTensor | None], create_graph: bool,
    strict: bool,
) -> tuple[TensorT, ...]:  # fmt: skip
    """The seeds times the Jacobian: the gradient by each input, with zeros for one that is unused."""
    live = [(y, seed) for y, seed in zip(outputs, seeds, strict=True) if strict or ops.requires_grad(y)]
    found: Sequence[Any] = [None] * len(inputs)
    if live:
        roots, given = zip(*live, strict=True)
        found = ops.gradients(
            roots, inputs, given, retain_graph=True, create_graph=create_graph, allow_unused=not strict
        )
    return tuple(ops.zeros_like(x) if slope is None else slope for slope, x in zip(found, inputs, strict=True))


def push(
    outputs: Sequence[TensorT], inputs: Sequence[BaseTensor], directions: Sequence[BaseTensor | None],
    create_graph: bool, strict: bool,
) -> tuple[TensorT, ...]:  # fmt: skip
    """The Jacobian times the directions. A gradient is linear in its seed, so going backward through it gives that."""
    with ops.enable_grad():
        seeds = [ops.set_requires_grad(ops.zeros_like(y)) for y in outputs]
        return pull(pull(outputs, inputs, seeds, True, strict), seeds, directions, create_graph, strict)
