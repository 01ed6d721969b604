"""Starting ranks on this machine, through MPI's own launcher."""

from __future__ import annotations

import multiprocessing.spawn
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any, NoReturn

from pangrad.distributed import job
from pangrad.distributed.job import INSTALL_ADVICE, DistributedError


def find_launcher() -> str | None:
    """The mpiexec that was installed beside this Python, as mpi4py prefers that MPI too, or else the system's."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    return shutil.which("mpiexec", path=folders) if find_spec("mpi4py") else None


def _command(count: int, python_arguments: Sequence[str]) -> list[str]:
    if job.current() is not None:
        raise DistributedError(f"Can't start {count} ranks from a process that is a rank already. Use one launcher.")
    if (launcher := find_launcher()) is None:
        raise DistributedError(f"Starting {count} ranks needs MPI. {INSTALL_ADVICE}")
    if ":" in python_arguments:
        raise DistributedError("An argument can't be a lone ':', which mpiexec takes for the start of another program.")
    return [launcher, "-n", str(count), sys.executable, *python_arguments]


def become_ranks(count: int, python_arguments: Sequence[str]) -> NoReturn:
    """Replace this process with the launcher, so that signals and the exit status are the job's own."""
    command = _command(count, python_arguments)
    sys.stdout.flush()
    os.execve(command[0], command, job.environment_for_ranks())


def can_spawn(function: Callable[..., object], arguments: Sequence[object]) -> bool:
    """Not without MPI, nor with queues or locks, which only multiprocessing's own children can inherit."""
    try:
        ForkingPickler.dumps((function, arguments))
    except RuntimeError:
        return False
    return find_launcher() is not None


def spawn(function: Callable[..., object], arguments: Sequence[object], count: int, *, pass_rank: bool = True) -> None:
    """Call `function(rank, *arguments)` in each of `count` new ranks, as multiprocessing's "spawn" would, and wait."""
    setting = multiprocessing.spawn.get_preparation_data("rank")
    setting["authkey"] = bytes(setting["authkey"])
    with tempfile.TemporaryDirectory(prefix="pangrad-") as folder:
        path = Path(folder, "call.pickle")
        path.write_bytes(pickle.dumps(setting) + ForkingPickler.dumps((function, tuple(arguments), pass_rank)))
        command = _command(count, ["-c", f"from {__name__} import _serve; _serve()", str(path)])
        with subprocess.Popen(command, env=job.environment_for_ranks()) as launcher:
            try:
                status = launcher.wait()
            finally:
                launcher.terminate()
    if status:
        raise DistributedError(f"One of the {count} ranks failed with exit code {status}. Its message is above.")


def _serve() -> None:
    running = job.current()
    with job.failing_together(), open(sys.argv[1], "rb") as file:
        process: Any = multiprocessing.current_process()
        process._inheriting = True  # so that a script with no `__main__` guard is told so, and doesn't spawn for ever
        multiprocessing.spawn.prepare(pickle.load(file))
        del process._inheriting
        function, arguments, pass_rank = pickle.load(file)
        function(*([running.rank if running else 0] if pass_rank else []), *arguments)
