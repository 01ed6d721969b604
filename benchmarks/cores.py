"""How much of each program's kernel time is in regions that are too coarse for many threads. It needs one core.

Each region is planned for that many threads, and timed on one, and its chunks are counted. A region is too coarse
if it has fewer chunks than there are threads, and each is long enough to be worth dividing. An op that runs on NumPy is
one chunk. The bound is the speed-up of the kernels if memory kept up and sharing cost nothing; Python is left out.
"""

import argparse
import contextlib
import io
import math
import runpy
import sys
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from ordinary import programs_of
from steps import NAMES

import pangrad
from pangrad.core import profiling

WORTH_DIVIDING = 20e-6  # seconds; handing a region to the workers and waiting for them takes a few microseconds
STEPS = 4
PROGRAMS = programs_of("torch")


class Enough(Exception):
    """The program has taken its steps."""


def run(name):
    if name in PROGRAMS:
        note = mock.Mock(side_effect=[None] * (STEPS - 1) + [Enough])
        with contextlib.suppress(Enough):
            runpy.run_path(str(PROGRAMS[name]), {"print": note}, "__main__")
    else:
        arguments = ["workloads.py", name, "--mode", "compiled", "--losses-only"]
        with mock.patch("sys.argv", arguments), contextlib.redirect_stdout(io.StringIO()):
            runpy.run_path(str(Path(__file__).with_name("workloads.py")), run_name="__main__")


def spans_of(name, threads):
    """Those from the first gradient on, which leaves out the making of data and weights."""
    spans = []
    with (
        mock.patch("time.perf_counter", time.thread_time),  # so that a busy machine doesn't count
        mock.patch.object(profiling, "listeners", [spans.append]),
        mock.patch("pangrad.backends.cpu.regions.get_num_threads", lambda: threads),
        pangrad.profile(),
    ):
        run(name)
    first = next((at for at, span in enumerate(spans) if any(plan.tracked and span.flops for plan in span.plans)), 0)
    return [span for span in spans[first:] if span.plans]


def row(name, threads, most_named):
    total = shared = 0
    coarse = Counter()
    for span in spans_of(name, threads):
        seconds = span.end - span.start
        total += seconds
        shared += seconds * math.ceil(span.chunks / threads) / span.chunks
        if span.chunks < threads and seconds / span.chunks > WORTH_DIVIDING:
            coarse[profiling.name_of(span.plans)[:40], span.chunks] += seconds
    worst = [f"{op} in {chunks} ({seconds / total:.0%})" for (op, chunks), seconds in coarse.most_common(most_named)]
    print(f"| {name} | {coarse.total() / total:.0%} | {total / shared:.1f} | {', '.join(worst)} |", flush=True)
    return coarse.total() / total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*NAMES, *PROGRAMS])
    parser.add_argument("--threads", type=int, default=16)
    parser.add_argument("--named", type=int, default=3, help="how many of the coarse ops to name")
    options = parser.parse_args()
    if unknown := set(options.names) - {*NAMES, *PROGRAMS}:
        sys.exit(f"There is no program {unknown.pop()}.")
    pangrad.set_num_threads(1)
    pangrad.dialects.install()
    print("| Program | Too coarse | Bound | The largest of those, with their chunks |\n" + "| --- " * 4 + "|")
    shares = [row(name, options.threads, options.named) for name in options.names]
    print(f"\nOn average, {sum(shares) / len(shares):.0%} of kernel time is too coarse for {options.threads} threads.")


if __name__ == "__main__":
    main()
