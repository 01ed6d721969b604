"""This process as a rank of an MPI job: joining it, waiting for the others, and ending so that none of them hangs."""

from __future__ import annotations

import atexit
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import ModuleType, TracebackType
from typing import Any

from pangrad.core.errors import PangradError
from pangrad.core.threads import set_num_threads

# Set by MPICH and Intel MPI, Open MPI, MVAPICH and srun. SLURM_NTASKS is no use: a batch script has it too.
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_SWITCH = "PANGRAD_DISTRIBUTED"
INSTALL_ADVICE = "Install it with: pip install 'pangrad[distributed]'"

_YIELDING_SECONDS = 0.05  # a longer wait sleeps, so that a rank which shares the core can work
_NAP_SECONDS = 0.0005
_GRACE_SECONDS = 2.0  # for what a rank sent before it left
_HEAD_START_SECONDS = 1.0  # rank 0's, so that an error which every rank has is told once
_DRAIN_SECONDS = 0.2  # for the launcher to pass on the last words


class DistributedError(PangradError, RuntimeError):
    """The ranks can't be started, or can't go on together."""


class Job:
    """The processes that one `mpiexec` or `srun` started."""

    def __init__(self, mpi: ModuleType) -> None:
        self.mpi = mpi
        self.comm = mpi.COMM_WORLD.Dup()  # the program may use MPI itself
        self.rank, self.size = self.comm.rank, self.comm.size
        self._farewells = self.comm.Dup()
        self._departed: set[int] = set()
        self._pid = os.getpid()
        self._status = 0
        machine = self.comm.Split_type(mpi.COMM_TYPE_SHARED)
        self.local_rank, self.local_size = machine.rank, machine.size
        _share_cores(machine)
        machine.Free()
        self._excepthook, sys.excepthook = sys.excepthook, self._report_and_abort
        atexit.register(self._leave)

    def wait(self, done: Callable[[], object], peers: Collection[int], purpose: str, *, patient: bool = False) -> None:
        """Poll until `done()`. Unlike MPI's own wait, this hears signals.

        It raises if one of `peers` has ended or, if `patient`, once all of them have.
        """
        started, deadline = time.monotonic(), None
        while not done():
            now = time.monotonic()
            if now - started < _YIELDING_SECONDS:
                _yield_core()
                continue
            time.sleep(_NAP_SECONDS)
            gone = self._hear_farewells().intersection(peers)
            if gone and not (patient and len(gone) < len(peers)):
                deadline = deadline or now + _GRACE_SECONDS
                if now > deadline:
                    raise DistributedError(
                        f"Rank {min(gone)} has ended, but rank {self.rank} waits for it in {purpose}. "
                        "Every rank must make the same calls, and so must run the same number of steps."
                    )

    def note_failure(self, error: BaseException) -> None:
        """End the whole job when this process exits, unless the error is a clean exit."""
        status = _exit_status(error)
        if status and not self._status and self.rank and os.getpid() == self._pid:
            time.sleep(_HEAD_START_SECONDS)
            print(f"pangrad: rank {self.rank} of {self.size} failed:", file=sys.stderr)
        self._status = self._status or status

    def _report_and_abort(
        self, kind: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        if os.getpid() != self._pid:  # a forked child
            return self._excepthook(kind, error, traceback)
        self.note_failure(error)
        self._excepthook(kind, error, traceback)
        self._abort()

    def _abort(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        time.sleep(_DRAIN_SECONDS)
        self.mpi.COMM_WORLD.Abort(self._status)

    def _hear_farewells(self) -> set[int]:
        while message := self._farewells.improbe():
            self._departed.add(message.recv())
        return self._departed

    def _leave(self) -> None:
        if os.getpid() != self._pid or self.mpi.Is_finalized():
            return
        if self._status:
            self._abort()
        sent = [self._farewells.isend(self.rank, peer) for peer in range(self.size)]
        self.wait(lambda: len(self._hear_farewells()) == self.size and self.mpi.Request.Testall(sent), (), "leaving")


def launched_size() -> int:
    """How many ranks a launcher says that it started, without starting MPI."""
    if os.environ.get(_SWITCH) == "off":
        return 1
    return next((int(os.environ[name]) for name in _SIZE_VARIABLES if name in os.environ), 1)


def environment_for_ranks() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != _SWITCH}


@cache
def current() -> Job | None:
    """Join the job, or answer None if this process is alone."""
    expected = launched_size()
    if expected == 1:
        return None
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:  # the second, if it finds no MPI library
        raise DistributedError(f"{expected} ranks were started, but MPI can't be loaded. {INSTALL_ADVICE}") from error
    if MPI.COMM_WORLD.size != expected:
        raise DistributedError(
            f"The launcher started {expected} ranks, but MPI sees {MPI.COMM_WORLD.size}. Use the mpiexec of the MPI "
            f"that mpi4py loads, or srun's --mpi option. For independent processes, set {_SWITCH}=off."
        )
    os.environ[_SWITCH] = "off"  # children inherit the launcher's variables, but are no ranks
    if hasattr(sys.stdout, "reconfigure"):  # whole lines, at once: what waits in a buffer is lost if a rank fails
        sys.stdout.reconfigure(line_buffering=True, write_through=False)
    return Job(MPI)


def announce() -> None:
    """Set the variables from which programs written for other launchers learn their place."""
    if (job := current()) is None:
        return
    places = {
        "RANK RANK_ID PADDLE_TRAINER_ID": job.rank,
        "WORLD_SIZE RANK_SIZE DEVICE_NUM PADDLE_TRAINERS_NUM": job.size,
        "LOCAL_RANK DEVICE_ID PADDLE_LOCAL_RANK": job.local_rank,
        "LOCAL_WORLD_SIZE": job.local_size,
    }
    os.environ.update({name: str(value) for names, value in places.items() for name in names.split()})
    os.environ.setdefault("MASTER_ADDR", job.comm.bcast(job.mpi.Get_processor_name()))  # nothing listens there
    os.environ.setdefault("MASTER_PORT", "29500")


def require_size(expected: int, who: str) -> None:
    """A program that expects company must never train alone in silence."""
    job = current()
    if expected != (actual := 1 if job is None else job.size):
        raise DistributedError(
            f"{who} expects {expected} processes, but this job has {actual}. pangrad's processes meet through MPI: "
            f"start the program once, with `pangrad run --ranks {expected} SCRIPT`, "
            f"or on several machines with `mpiexec -n {expected} pangrad run SCRIPT`."
        )


@contextmanager
def failing_together() -> Iterator[None]:
    """Whatever escapes the block, other than a clean exit, ends every rank once it has been reported."""
    job = current()
    try:
        yield
    except BaseException as error:
        if job is not None:
            job.note_failure(error)
        raise


def _exit_status(error: BaseException) -> int:
    if isinstance(error, SystemExit):
        return error.code if isinstance(error.code, int) else int(error.code is not None)
    return 130 if isinstance(error, KeyboardInterrupt) else 1


def _yield_core() -> None:
    if hasattr(os, "sched_yield"):
        os.sched_yield()


def _share_cores(machine: Any) -> None:
    """Ranks that were given the same cores divide them. A launcher's own binding is thus kept."""
    can_pin = hasattr(os, "sched_setaffinity")
    cores = sorted(os.sched_getaffinity(0) if can_pin else range(os.cpu_count() or 1))
    sharers = [rank for rank, others in enumerate(machine.allgather(cores)) if others == cores]
    if "PANGRAD_THREADS" in os.environ:
        return
    each = len(cores) // len(sharers)
    if each and can_pin:
        first = sharers.index(machine.rank) * each
        os.sched_setaffinity(0, cores[first : first + each])
    set_num_threads(max(each, 1))
