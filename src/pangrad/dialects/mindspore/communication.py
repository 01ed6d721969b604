"""Collective communication, in a world of one process."""

from __future__ import annotations

from pangrad.dialects.declare import paths

__all__ = ["init", "release", "get_rank", "get_local_rank", "get_group_size", "GlobalComm"]


class GlobalComm:
    WORLD_COMM_GROUP = "mccl_world_group"
    INITED = False


def init(backend_name: str | None = None) -> None:
    GlobalComm.INITED = True


def release() -> None:
    GlobalComm.INITED = False


def get_rank(group: str | None = None) -> int:
    return 0


def get_group_size(group: str | None = None) -> int:
    return 1


get_local_rank = get_rank
paths(__name__, {"management": {name: globals()[name] for name in __all__}})
