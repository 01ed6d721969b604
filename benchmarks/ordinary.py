"""Time the ordinary PyTorch programs in programs/ under PyTorch and under pangrad, in turns. Use an idle machine.

Each prints losses as it goes. It is timed from its first loss to its last, so imports and the first step are left out,
but planning and compiling for later shapes are not. The first losses must agree.
"""

import argparse
import json
import math
import resource
import runpy
import statistics
import subprocess
import sys
import time
from pathlib import Path

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("*.py"))}
COMPARED_LOSSES, TOLERANCE = 3, 0.02  # later ones drift apart, as they do between two processors


def run_here(name, clock):
    times, losses = [], []

    def note(loss):
        times.append(clock())
        losses.append(loss)

    runpy.run_path(str(PROGRAMS[name]), {"print": note}, "__main__")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": times[-1] - times[0], "peak_mb": peak_mb, "losses": losses[:COMPARED_LOSSES]}))


def run(python, name, options):
    command = [*python, __file__, "--here", name, *(["--cpu-time"] if options.cpu_time else [])]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1])


def compare(options):
    print("| Program | PyTorch, s | pangrad, s | Ratio | PyTorch, peak MB | pangrad, peak MB |\n" + "| --- " * 6 + "|")
    pythons, ratios, differing = ([options.torch], [sys.executable, "-m", "pangrad", "run"]), {}, []
    for name in options.names or PROGRAMS:
        rounds = [[run(python, name, options) for python in pythons] for _ in range(options.rounds)]
        pairs = zip(*(side["losses"] for side in rounds[0]), strict=True)
        if not all(math.isclose(theirs, ours, rel_tol=TOLERANCE) for theirs, ours in pairs):
            differing.append(name)
        theirs, ours, their_peak, our_peak = (
            statistics.median(sides[side][key] for sides in rounds) for key in ("seconds", "peak_mb") for side in (0, 1)
        )
        ratios[name] = theirs / ours
        row = f"| {name} | {theirs:.2f} | {ours:.2f} | {ratios[name]:.2f} | {their_peak:.0f} | {our_peak:.0f} |"
        print(row, flush=True)
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.get)
    print(f"\nThe geometric mean is {mean:.2f}, and the worst is {worst}, at {ratios[worst]:.2f}.")
    if differing:
        sys.exit(f"The losses of {', '.join(differing)} differ from PyTorch's.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the programs to run; by default all")
    side = parser.add_mutually_exclusive_group(required=True)
    side.add_argument("--torch", metavar="PYTHON", help="a Python that has PyTorch")
    side.add_argument("--here", choices=PROGRAMS, metavar="NAME", help="run one in this process, and print JSON")
    parser.add_argument("--rounds", type=int, default=1, help="with three, an empty kernel cache doesn't count")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; set OMP_NUM_THREADS=1 with it")
    options = parser.parse_args()
    if options.here:
        run_here(options.here, time.process_time if options.cpu_time else time.perf_counter)
    else:
        compare(options)
