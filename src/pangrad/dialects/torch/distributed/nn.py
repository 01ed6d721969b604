"""Collectives that gradients pass through."""

from __future__ import annotations

from pangrad import distributed, ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributed._collectives import ReduceOp
from pangrad.dialects.torch.distributed._groups import Subgroup, ranks_of
from pangrad.distributed.inplace import place_of

__all__ = ["all_reduce", "all_gather", "broadcast"]


@public
def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Subgroup = None) -> Tensor:
    """The ranks' tensors, combined by `op`."""
    return distributed.all_reduce(tensor, op.value, group=ranks_of(group))


@public
def all_gather(tensor: Tensor, group: Subgroup = None) -> tuple[Tensor, ...]:
    """Every rank's tensor."""
    return tuple(ops.unstack(distributed.all_gather(tensor, group=ranks_of(group))))


@public
def broadcast(tensor: Tensor, src: int, group: Subgroup = None) -> Tensor:
    """The tensor of the rank `src`."""
    ranks = ranks_of(group)
    return distributed.broadcast(tensor, place_of(ranks, src), group=ranks)
