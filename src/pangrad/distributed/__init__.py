"""Training across processes and machines, on MPI. In a process that is alone, all of it works without MPI."""

from pangrad.distributed.collectives import all_gather, all_reduce, barrier, broadcast
from pangrad.distributed.groups import Group, rank, size, world
from pangrad.distributed.job import DistributedError
from pangrad.distributed.normalization import synchronized_batch_norm
from pangrad.distributed.replicas import broadcast_in_place, reduce_gradients

__all__ = [
    "rank", "size", "world", "Group", "DistributedError",
    "all_reduce", "broadcast", "all_gather", "barrier",
    "broadcast_in_place", "reduce_gradients", "synchronized_batch_norm",
]  # fmt: skip
