"""The default process group, and the groups made from it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from pangrad.distributed import DistributedError, Group, job, world
from pangrad.distributed.inplace import place_of


class Backend:
    GLOO, NCCL, MPI, UCC, XCCL = "gloo", "nccl", "mpi", "ucc", "xccl"


class ProcessGroup:
    def __init__(self, ranks: Group, backend: str) -> None:
        self._ranks, self._backend = ranks, backend

    def rank(self) -> int:
        return self._ranks.rank

    def size(self) -> int:
        return self._ranks.size


class GroupMember:
    WORLD: ProcessGroup | None = None
    NON_GROUP_MEMBER = -100


group = GroupMember


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: Any = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """The ranks have met through MPI's launcher already, so the address and the store are not used."""
    if is_initialized():
        raise ValueError("trying to initialize the default process group twice!")
    size = world_size if world_size > 0 else int(os.environ.get("WORLD_SIZE", 0)) or world().size
    if size > 1:
        job.require_size(size, "init_process_group")
    ranks = world() if size > 1 else Group()
    if rank not in (-1, ranks.rank):
        raise DistributedError(f"init_process_group was given rank {rank}, but this process is rank {ranks.rank}.")
    GroupMember.WORLD = ProcessGroup(ranks, (backend or Backend.GLOO).lower())


def destroy_process_group(group: Any = None) -> None:
    if resolve(group) is GroupMember.WORLD:
        GroupMember.WORLD = None


def resolve(group: Any) -> Any:
    if GroupMember.WORLD is None:
        raise ValueError("Default process group has not been initialized, please make sure to call init_process_group.")
    return GroupMember.WORLD if group is None else group


def ranks_of(group: Any) -> Any:
    """The engine's group, or None if this process is not in it."""
    group = resolve(group)
    return group._ranks if isinstance(group, ProcessGroup) else None


def new_group(
    ranks: Sequence[int] | None = None,
    timeout: Any = None,
    backend: str | None = None,
    pg_options: Any = None,
    group_desc: str | None = None,
    device_id: Any = None,
) -> ProcessGroup | int:
    everyone = ranks_of(None)
    chosen = everyone.subgroup(range(everyone.size) if ranks is None else ranks)
    return GroupMember.NON_GROUP_MEMBER if chosen is None else ProcessGroup(chosen, backend or get_backend())


def get_rank(group: Any = None) -> int:
    return ranks.rank if (ranks := ranks_of(group)) else -1


def get_world_size(group: Any = None) -> int:
    return ranks.size if (ranks := ranks_of(group)) else -1


def get_process_group_ranks(group: Any) -> list[int]:
    return list(ranks_of(group).members)


def get_global_rank(group: Any, group_rank: int) -> int:
    ranks = ranks_of(group)
    return ranks.members[ranks.require_member(group_rank)]


def get_group_rank(group: Any, global_rank: int) -> int:
    return place_of(ranks_of(group), global_rank)


def get_backend(group: Any = None) -> str:
    return resolve(group)._backend


def get_default_backend_for_device(device: Any) -> str:
    return Backend.GLOO


def is_initialized() -> bool:
    return GroupMember.WORLD is not None


def is_available() -> bool:
    return True


def is_nccl_available() -> bool:
    return False


def is_torchelastic_launched() -> bool:
    return False


is_gloo_available = is_mpi_available = is_available
