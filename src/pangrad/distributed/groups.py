"""Sets of ranks, and their collectives on arrays and Python objects."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, Literal, TypeVar

import numpy as np

from pangrad.distributed import job
from pangrad.distributed.job import DistributedError

T = TypeVar("T")
Reduction = Literal["sum", "prod", "min", "max"]


class Group:
    """Ranks that communicate. `rank` is this process's place among them, and `members` are their ranks in the world.

    Its methods other than `subgroup`, `broadcast_object` and `gather_objects` are internal.
    """

    def __init__(self, comm: Any = None, members: Sequence[int] = (0,)) -> None:
        self._comm, self.members = comm, tuple(members)
        self.rank: int = 0 if comm is None else comm.rank
        self.size = len(self.members)
        self._job: Any = None if comm is None else job.current()

    def __repr__(self) -> str:
        return f"<Group of ranks {list(self.members)}>"

    def __deepcopy__(self, memo: dict[int, object]) -> Group:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled with a model, it becomes the world of the process that loads it."""
        return world, ()

    def subgroup(self, ranks: Iterable[int]) -> Group | None:
        """A group of some of these ranks, or None for the rest. All must call it."""
        chosen = sorted({self.require_member(rank) for rank in ranks})
        if self._comm is None:
            return self if chosen else None
        self._meet(f"subgroup({chosen})")
        comm = self._comm.Split(0 if self.rank in chosen else self._job.mpi.UNDEFINED, self.rank)
        return Group(comm, [self.members[rank] for rank in chosen]) if comm else None

    def broadcast_object(self, value: T, source: int = 0) -> T:
        """The value that rank `source` gave, by pickle."""
        self._meet(f"broadcast_object from rank {self.require_member(source)}")
        return value if self._comm is None else self._comm.bcast(value, source)

    def gather_objects(self, value: T) -> list[T]:
        """Every rank's value, by pickle."""
        self._meet("gather_objects")
        return [value] if self._comm is None else self._comm.allgather(value)

    def exchange_objects(self, values: Sequence[T]) -> list[T]:
        """Give each rank its entry of `values`, and take one from each."""
        self._meet("exchange_objects")
        return list(values) if self._comm is None else self._comm.alltoall(values)

    def on_first_rank(self, function: Callable[[], T]) -> T:
        """Only rank 0 calls `function`. All wait for it, and get its result."""
        return self.broadcast_object(function() if self.rank == 0 else None)  # type: ignore[return-value]

    def barrier(self) -> None:
        self._meet("barrier")

    def reduce_array(self, values: np.ndarray, reduction: Reduction = "sum") -> np.ndarray:
        # MPI has no arithmetic for booleans or 16-bit floats.
        narrow = values.dtype == bool or (values.dtype.itemsize == 2 and values.dtype.kind not in "iu")
        result = np.array(values, np.float32 if narrow else values.dtype, order="C")
        self._meet(f"all_reduce ({reduction}) of {_describe(values)}")
        if self._comm is not None:
            mpi = self._job.mpi
            self._comm.Allreduce(mpi.IN_PLACE, result.reshape(-1), getattr(mpi, reduction.upper()))
        return result.astype(values.dtype, copy=False)

    def broadcast_array(self, values: np.ndarray, source: int = 0) -> np.ndarray:
        result = np.array(values, order="C")
        self._meet(f"broadcast of {_describe(values)} from rank {self.require_member(source)}")
        if self._comm is not None:
            self._comm.Bcast(_bytes_of(result), source)
        return result

    def gather_arrays(self, values: np.ndarray) -> np.ndarray:
        """Stacked along a new first axis."""
        result = np.empty((self.size, *values.shape), values.dtype)
        result[self.rank] = values
        self._meet(f"all_gather of {_describe(values)}")
        if self._comm is not None:
            self._comm.Allgather(self._job.mpi.IN_PLACE, _bytes_of(result))
        return result

    def send(self, values: np.ndarray, target: int, tag: int = 0) -> Transfer:
        peer = self._peer(target)
        return Transfer(self._comm.Isend(_bytes_of(np.array(values, order="C")), target, tag), peer, "send")

    def receive(self, into: np.ndarray, source: int | None, tag: int = 0) -> Transfer:
        """Fill a contiguous array, from any rank if `source` is None."""
        peer = self._peer(source)
        request = self._comm.Irecv(_bytes_of(into), self._job.mpi.ANY_SOURCE if source is None else source, tag)
        return Transfer(request, peer, "receive", into.nbytes)

    def require_member(self, rank: int) -> int:
        if not 0 <= rank < self.size:
            raise DistributedError(f"There is no rank {rank}: the group's ranks are 0 to {self.size - 1}.")
        return int(rank)

    def _peer(self, rank: int | None) -> tuple[int, ...]:
        if self.size == 1 or rank == self.rank:
            raise DistributedError(f"Rank {self.rank} can't send to itself or receive from itself.")
        return () if rank is None else (self.members[self.require_member(rank)],)

    def _meet(self, call: str) -> None:
        """Wait until all ranks are here, and check that they came for the same call, since MPI would hang if not."""
        if self._comm is None:
            return
        mpi, digest = self._job.mpi, zlib.crc32(call.encode())
        extremes = np.array([digest, -digest], np.int64)
        self._job.wait(self._comm.Iallreduce(mpi.IN_PLACE, extremes, mpi.MAX).Test, self.members, call)
        if extremes[0] != -extremes[1]:
            calls = self._comm.allgather(call)
            odd = next(rank for rank, other in enumerate(calls) if other != calls[0])
            raise DistributedError(
                f"The ranks are out of step: rank {self.members[0]} called {calls[0]}, "
                f"but rank {self.members[odd]} called {calls[odd]}."
            )


class Transfer:
    """A message between two ranks, on its way."""

    def __init__(self, request: Any, peers: tuple[int, ...], purpose: str, nbytes: int | None = None) -> None:
        self._request, self._peers, self._purpose, self._nbytes = request, peers, purpose, nbytes

    def arrived(self) -> bool:
        return bool(self._request.Get_status())

    def wait(self) -> int:
        """For a message that was received, the sender's rank in the group."""
        running: Any = job.current()
        status = running.mpi.Status()
        peers = self._peers or [rank for rank in range(running.size) if rank != running.rank]
        running.wait(lambda: self._request.Test(status), peers, self._purpose, patient=not self._peers)
        if self._nbytes is not None and status.count != self._nbytes:
            raise DistributedError(f"Expected {self._nbytes} bytes from rank {status.source}, but got {status.count}.")
        return int(status.source)


def _describe(values: np.ndarray) -> str:
    return f"{values.dtype}{list(values.shape)}"


def _bytes_of(contiguous: np.ndarray) -> np.ndarray:
    return contiguous.reshape(-1).view(np.uint8)


@cache
def world() -> Group:
    """All ranks of the job, which is joined on first use. Without a launcher, this process alone."""
    running = job.current()
    return Group() if running is None else Group(running.comm, range(running.size))


def rank() -> int:
    """This process's number in the job, from 0."""
    return world().rank


def size() -> int:
    """The number of ranks in the job."""
    return world().size


def local_rank() -> int:
    """This process's number among the ranks on its machine."""
    running = job.current()
    return 0 if running is None else int(running.local_rank)
