"""The default process group, and the groups made from it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

from pangrad.dialects.kit import public
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.distributed import DistributedError, Group, job, world
from pangrad.distributed.inplace import place_of


class Backend:
    """The names of the original's ways to communicate. All of them run on MPI."""

    GLOO, NCCL, MPI, UCC, XCCL = "gloo", "nccl", "mpi", "ucc", "xccl"
    default_device_backend_map: ClassVar = {"cpu": GLOO, "cuda": NCCL}


class ProcessGroup:
    """Some of the ranks, which take part in collectives together."""

    def __init__(self, ranks: Group, backend: str) -> None:
        self._ranks, self._backend = ranks, backend

    def rank(self) -> int:
        return self._ranks.rank

    def size(self) -> int:
        return self._ranks.size


class GroupMember:
    """`WORLD` is the group of all ranks, once there is one. `NON_GROUP_MEMBER` is a group that this rank isn't in."""

    WORLD: ProcessGroup | None = None
    NON_GROUP_MEMBER = -100


group = GroupMember
Main = TypeVar("Main", bound=Callable[..., object])
Subgroup: TypeAlias = ProcessGroup | int | None  # what `new_group` gave, or None for all ranks


@public(hints=("init_method", "timeout", "store", "group_name", "pg_options", "device_id"))
def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: object = None,
    group_name: str = "",
    pg_options: object = None,
    device_id: DeviceLike = None,
) -> None:
    """Make the group of all ranks. They have met through MPI's launcher, so no address or store is needed."""
    if is_initialized():
        raise ValueError("trying to initialize the default process group twice!")
    size = world_size if world_size > 0 else int(os.environ.get("WORLD_SIZE", 0)) or world().size
    if size > 1:
        job.require_size(size, "init_process_group")
    ranks = world() if size > 1 else Group()
    if rank not in (-1, ranks.rank):
        raise DistributedError(f"init_process_group was given rank {rank}, but this process is rank {ranks.rank}.")
    GroupMember.WORLD = ProcessGroup(ranks, (backend or Backend.GLOO).lower())


@public
def destroy_process_group(group: Subgroup = None) -> None:
    """Leave a group; by default, that of all ranks."""
    if resolve(group) is GroupMember.WORLD:
        GroupMember.WORLD = None


def resolve(group: Subgroup) -> Any:
    if GroupMember.WORLD is None:
        raise ValueError("Default process group has not been initialized, please make sure to call init_process_group.")
    return GroupMember.WORLD if group is None else group


def _get_default_group() -> ProcessGroup:
    return cast(ProcessGroup, resolve(None))


def ranks_of(group: Subgroup) -> Any:
    """The engine's group, or None if this process is not in it."""
    group = resolve(group)
    return group._ranks if isinstance(group, ProcessGroup) else None


@public(hints=("timeout", "pg_options", "group_desc", "device_id"))
def new_group(
    ranks: Sequence[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: object = None,
    group_desc: str | None = None,
    device_id: DeviceLike = None,
) -> ProcessGroup | int:
    """A group of these ranks. Every rank must call this."""
    everyone = ranks_of(None)
    chosen = everyone.subgroup(range(everyone.size) if ranks is None else ranks)
    return GroupMember.NON_GROUP_MEMBER if chosen is None else ProcessGroup(chosen, backend or get_backend())


@public
def get_rank(group: Subgroup = None) -> int:
    """This process's place in the group, or -1 if it isn't in it."""
    return ranks.rank if (ranks := ranks_of(group)) else -1


@public
def get_world_size(group: Subgroup = None) -> int:
    """How many ranks the group has, or -1 if this one isn't in it."""
    return ranks.size if (ranks := ranks_of(group)) else -1


@public
def get_process_group_ranks(group: Subgroup) -> list[int]:
    """The group's members, by their global ranks."""
    return list(ranks_of(group).members)


@public
def get_global_rank(group: Subgroup, group_rank: int) -> int:
    """The global rank of a place in the group."""
    ranks = ranks_of(group)
    return ranks.members[ranks.require_member(group_rank)]


@public
def get_group_rank(group: Subgroup, global_rank: int) -> int:
    """The place in the group of a global rank."""
    return place_of(ranks_of(group), global_rank)


@public
def get_backend(group: Subgroup = None) -> str:
    """The name of the back end that the group was made with."""
    return resolve(group)._backend


@public(hints=("device",))
def get_default_backend_for_device(device: DeviceLike) -> str:
    """Always "gloo", which serves every device here."""
    return Backend.GLOO


@public
def is_initialized() -> bool:
    """Whether `init_process_group` has been called."""
    return GroupMember.WORLD is not None


@public
def is_available() -> bool:
    """Always True: a single process needs no MPI."""
    return True


@public
def is_nccl_available() -> bool:
    """Always False, so that programs choose another back end."""
    return False


@public
def is_torchelastic_launched() -> bool:
    """Always False: ranks are started by MPI."""
    return False


is_gloo_available = public.alias("is_gloo_available", is_available)
is_mpi_available = public.alias("is_mpi_available", is_available)


@public
def record(fn: Main) -> Main:
    """The function as it is: a rank's traceback is printed anyway."""
    return fn
