"""Collective communication, on MPI. Without a launcher, the world is this process."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from pangrad import distributed, ops
from pangrad.dialects.declare import paths
from pangrad.dialects.mindspore import context
from pangrad.distributed import groups, inplace, job

__all__ = ["init", "release", "get_rank", "get_local_rank", "get_group_size", "create_group", "GlobalComm"]

_groups: dict[str, distributed.Group | None] = {}


class GlobalComm:
    WORLD_COMM_GROUP = "mccl_world_group"
    INITED = False


def init(backend_name: str | None = None) -> None:
    for name in ("RANK_SIZE", "MS_WORKER_NUM"):
        if name in os.environ:
            job.require_size(int(os.environ[name]), name)
    GlobalComm.INITED = True
    context.set_auto_parallel_context(device_num=distributed.size(), global_rank=distributed.rank())


def release() -> None:
    GlobalComm.INITED = False


def create_group(group: str, rank_ids: Sequence[int]) -> None:
    """Every rank must call it, members or not."""
    _groups[group] = distributed.world().subgroup(rank_ids)


def group_named(name: str | None) -> distributed.Group:
    if name is None or name.endswith("_world_group"):
        return distributed.world()
    if (group := _groups.get(name)) is None:
        raise ValueError(f"Rank {distributed.rank()} is in no group named {name!r}.")
    return group


def get_rank(group: str | None = None) -> int:
    return group_named(group).rank


def get_group_size(group: str | None = None) -> int:
    return group_named(group).size


def get_local_rank(group: str | None = None) -> int:
    return groups.local_rank()


class ReduceOp:
    SUM, MAX, MIN, PROD = "sum", "max", "min", "prod"


class AllReduce:
    def __init__(self, op: Any = ReduceOp.SUM, group: str | None = None) -> None:
        self.op, self.group = op, group

    def __call__(self, x: Any) -> Any:
        return distributed.all_reduce(x, self.op, group=group_named(self.group))


class AllGather:
    def __init__(self, group: str | None = None) -> None:
        self.group = group

    def __call__(self, x: Any) -> Any:
        return ops.concat(ops.unstack(distributed.all_gather(x, group=group_named(self.group))))


class Broadcast:
    def __init__(self, root_rank: int, group: str | None = None) -> None:
        self.root_rank, self.group = root_rank, group

    def __call__(self, tensors: Sequence[Any]) -> tuple[Any, ...]:
        group = group_named(self.group)
        return tuple(distributed.broadcast(x, inplace.place_of(group, self.root_rank), group=group) for x in tensors)


paths(__name__, {"management": {name: globals()[name] for name in __all__}})
