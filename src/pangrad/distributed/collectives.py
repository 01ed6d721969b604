"""Collectives as primitives. They have no kernels, so in a recorded step each runs what was recorded before it.

They run on the CPU: a tensor on a GPU is copied to the host, and the result back.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.core.transfer import to_device
from pangrad.distributed.groups import Group, Reduction, world


@primitive
class AllReduce(Primitive):
    """Its gradient, like the other collectives', is that of the sum of all ranks' losses."""

    group: Group
    reduction: Reduction

    def infer(self, x: Spec) -> Spec:
        return x.like(x.shape)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return self.group.reduce_array(x, self.reduction)

    def kept(self, needs: Sequence[bool]) -> set[int]:
        return set() if self.reduction == "sum" else {0, OUTPUT}

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        total = all_reduce(grad, group=self.group)
        if self.reduction == "sum":
            return (total,)
        x = call.operand(0)
        if self.reduction == "prod":
            ranks = ops.arange(self.group.size, device=CPU)
            mine = ops.reshape(ops.equal(ranks, self.group.rank), (-1, *[1] * ops.ndim(x)))
            return (total * ops.prod(ops.where(mine, 1, all_gather(x, group=self.group)), axis=0),)
        chosen = ops.astype(ops.equal(x, call.output()), ops.dtype(x))
        return (total * chosen / all_reduce(chosen, group=self.group),)


@primitive
class Broadcast(Primitive):
    group: Group
    source: int

    def infer(self, x: Spec) -> Spec:
        return x.like(x.shape)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return self.group.broadcast_array(x, self.source)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (all_reduce(grad, group=self.group) * float(self.group.rank == self.source),)


@primitive
class AllGather(Primitive):
    group: Group

    def infer(self, x: Spec) -> Spec:
        return x.like((self.group.size, *x.shape))

    def reference(self, x: np.ndarray) -> np.ndarray:
        return self.group.gather_arrays(x)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (ops.select(all_reduce(grad, group=self.group), 0, self.group.rank),)


def _through_host(collective: type[Primitive], x: TensorT, *attrs: object) -> TensorT:
    if not isinstance(x, BaseTensor):
        return apply(collective, (x,), attrs)
    return to_device(apply(collective, (to_device(x, CPU),), attrs), ops.device(x))


def all_reduce(x: TensorT, reduction: Reduction | Literal["mean"] = "sum", *, group: Group | None = None) -> TensorT:
    """The "sum", "mean", "prod", "min" or "max" of all ranks' tensors, element by element."""
    group = group or world()
    if reduction == "mean":
        return ops.divide(all_reduce(x, group=group), group.size)
    if reduction not in get_args(Reduction):
        raise ValueError(f"all_reduce takes 'sum', 'mean', 'prod', 'min' or 'max', not {reduction!r}.")
    return _through_host(AllReduce, x, group, reduction)


def broadcast(x: TensorT, source: int = 0, *, group: Group | None = None) -> TensorT:
    """A copy of rank `source`'s tensor. The others give one of the same shape and dtype."""
    return _through_host(Broadcast, x, group or world(), source)


def all_gather(x: TensorT, *, group: Group | None = None) -> TensorT:
    """All ranks' tensors, stacked along a new first axis."""
    return _through_host(AllGather, x, group or world())


def barrier(*, group: Group | None = None) -> None:
    """Wait until every rank is here."""
    (group or world()).barrier()
