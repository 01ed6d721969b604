"""Collectives that gradients pass through."""

from __future__ import annotations

from typing import Any

from pangrad import distributed, ops
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributed._collectives import ReduceOp
from pangrad.dialects.torch.distributed._groups import ranks_of
from pangrad.distributed.inplace import place_of

__all__ = ["all_reduce", "all_gather", "broadcast"]


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None) -> Any:
    return distributed.all_reduce(tensor, op.value, group=ranks_of(group))


def all_gather(tensor: Tensor, group: Any = None) -> tuple[Any, ...]:
    return tuple(ops.unstack(distributed.all_gather(tensor, group=ranks_of(group))))


def broadcast(tensor: Tensor, src: int, group: Any = None) -> Any:
    ranks = ranks_of(group)
    return distributed.broadcast(tensor, place_of(ranks, src), group=ranks)
