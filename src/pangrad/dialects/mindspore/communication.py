"""Collective communication, on MPI. Without a launcher, the world is this process."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Literal

from pangrad import distributed, ops
from pangrad.dialects.kit import paths, public
from pangrad.dialects.mindspore import context
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.distributed import groups, inplace, job

__all__ = ["init", "release", "get_rank", "get_local_rank", "get_group_size", "create_group", "GlobalComm"]

_groups: dict[str, distributed.Group | None] = {}


class GlobalComm:
    """The name of the group of all ranks, and whether `init` has run."""

    WORLD_COMM_GROUP = "mccl_world_group"
    INITED = False


@public(hints=("backend_name",))
def init(backend_name: str | None = None) -> None:
    """Join the ranks that a launcher started. They talk over MPI, whichever backend is named."""
    for name in ("RANK_SIZE", "MS_WORKER_NUM"):
        if name in os.environ:
            job.require_size(int(os.environ[name]), name)
    GlobalComm.INITED = True
    context.set_auto_parallel_context(device_num=distributed.size(), global_rank=distributed.rank())


@public
def release() -> None:
    """Undo `init`."""
    GlobalComm.INITED = False


@public
def create_group(group: str, rank_ids: Sequence[int]) -> None:
    """Name a group of ranks. Every rank must call it, members or not."""
    _groups[group] = distributed.world().subgroup(rank_ids)


def group_named(name: str | None) -> distributed.Group:
    if name is None or name.endswith("_world_group"):
        return distributed.world()
    if (group := _groups.get(name)) is None:
        raise ValueError(f"Rank {distributed.rank()} is in no group named {name!r}.")
    return group


@public
def get_rank(group: str | None = None) -> int:
    """This process's number in a group, by default that of all ranks."""
    return group_named(group).rank


@public
def get_group_size(group: str | None = None) -> int:
    """The number of ranks in a group."""
    return group_named(group).size


@public(hints=("group",))
def get_local_rank(group: str | None = None) -> int:
    """This process's number among the ranks on its machine."""
    return groups.local_rank()


class ReduceOp:
    """The ways in which `AllReduce` combines values."""

    SUM, MAX, MIN, PROD = "sum", "max", "min", "prod"


class AllReduce:
    """Combines a tensor over all ranks of a group, and gives each the result."""

    def __init__(self, op: Literal["sum", "max", "min", "prod"] = "sum", group: str | None = None) -> None:
        self.op, self.group = op, group

    def __call__(self, x: Tensor) -> Tensor:
        return distributed.all_reduce(x, self.op, group=group_named(self.group))


class AllGather:
    """Joins all ranks' tensors along the first axis."""

    def __init__(self, group: str | None = None) -> None:
        self.group = group

    def __call__(self, x: Tensor) -> Tensor:
        return ops.concat(ops.unstack(distributed.all_gather(x, group=group_named(self.group))))


class Broadcast:
    """Gives every rank the tensors of one."""

    def __init__(self, root_rank: int, group: str | None = None) -> None:
        self.root_rank, self.group = root_rank, group

    def __call__(self, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
        group = group_named(self.group)
        return tuple(distributed.broadcast(x, inplace.place_of(group, self.root_rank), group=group) for x in tensors)


paths(__name__, {"management": ".communication"})
