"""The option `--ranks`, of the commands that can run as several processes."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager

from pangrad.cli.values import positive
from pangrad.distributed import job

_RELAUNCHED = "_PANGRAD_RELAUNCHED"


def add_ranks_option(parser: argparse.ArgumentParser) -> None:
    summary = "run as N processes on this machine; under mpiexec or srun, leave it out"
    parser.add_argument("--ranks", type=positive, metavar="N", help=summary)


@contextmanager
def as_rank(options: argparse.Namespace) -> Iterator[None]:
    """Start the same command again on each rank, if `--ranks` asks for that. A rank that fails then ends them all."""
    launched = job.launched_size()
    if options.ranks not in (None, launched):
        if launched > 1:
            raise job.DistributedError(f"--ranks is {options.ranks}, but {launched} were started. Leave it out.")
        from pangrad.distributed.launching import become_ranks

        if os.environ.get(_RELAUNCHED):  # or a launcher that sets none of the known variables would start us for ever
            raise job.DistributedError("This mpiexec doesn't tell its processes how many they are. Use another MPI.")
        os.environ[_RELAUNCHED] = "1"
        become_ranks(options.ranks, ["-m", "pangrad", *options.command_line])
    os.environ.pop(_RELAUNCHED, None)
    with job.failing_together():
        yield
