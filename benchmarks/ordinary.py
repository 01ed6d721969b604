"""Time the ordinary programs in programs/ under their framework and under pangrad, in turns. Use an idle machine.

Each prints losses as it goes, and the first ones must agree. A PyTorch program is timed from its first loss to its
last, so imports and the first step are left out, but planning and compiling for later shapes are not. Those of the
other frameworks, in a folder each, are timed as whole processes, from start to end.
"""

import argparse
import json
import math
import os
import re
import resource
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FRAMEWORKS = {"torch": "PyTorch", "mindspore": "MindSpore", "nnabla": "NNabla", "paddle": "Paddle"}
COMPARED_LOSSES, TOLERANCE = 3, 0.02  # later ones drift apart, as they do between two processors
LOSS = re.compile(r"^-?[0-9][0-9.e+-]*$", re.MULTILINE)


def programs_of(framework):
    folder = Path(__file__).with_name("programs") / ("" if framework == "torch" else framework)
    return {path.stem: path for path in sorted(folder.glob("*.py"))}


def run_here(name, clock):
    times, losses = [], []

    def note(loss):
        times.append(clock())
        losses.append(loss)

    runpy.run_path(str(programs_of("torch")[name]), {"print": note}, "__main__")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": times[-1] - times[0], "peak_mb": peak_mb, "losses": losses[:COMPARED_LOSSES]}))


def run_between_losses(python, path, environment, cpu_time):
    command = [*python, __file__, "--here", path.stem, *(["--cpu-time"] if cpu_time else [])]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout
    return json.loads(output.splitlines()[-1])


def run_whole(python, path, environment, cpu_time):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen([*python, path], stdout=output, stderr=log, env=environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if cpu_time else time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        losses = [float(loss) for loss in LOSS.findall(output.read())[:COMPARED_LOSSES]]
        if process.returncode or not losses:
            sys.exit(f"{log.read()}\n{path} failed, or printed no loss, under {' '.join(python)}.")
    return {"seconds": seconds, "peak_mb": usage.ru_maxrss / 1024, "losses": losses}


def run(python, path, framework, options):
    with tempfile.TemporaryDirectory() as empty:
        environment = {**os.environ, "PANGRAD_CACHE": empty} if options.cold else None
        return (run_between_losses if framework == "torch" else run_whole)(python, path, environment, options.cpu_time)


def compare(framework, options):
    title, programs = FRAMEWORKS[framework], programs_of(framework)
    print(f"| Program | {title}, s | pangrad, s | Ratio | {title}, peak MB | pangrad, peak MB |\n" + "| --- " * 6 + "|")
    pythons, ratios, differing = ([getattr(options, framework)], [sys.executable, "-m", "pangrad", "run"]), {}, []
    for name in options.names or programs:
        rounds = [
            [run(python, programs[name], framework, options) for python in pythons] for _ in range(options.rounds)
        ]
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
        sys.exit(f"The losses of {', '.join(differing)} differ from {title}'s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the programs to run; by default all of the framework's")
    side = parser.add_mutually_exclusive_group(required=True)
    for framework, title in FRAMEWORKS.items():
        side.add_argument(f"--{framework}", metavar="PYTHON", help=f"a Python that has {title}")
    side.add_argument("--here", metavar="NAME", help="run a PyTorch program in this process, and print JSON")
    parser.add_argument("--rounds", type=int, default=1, help="with three, an empty kernel cache doesn't count")
    parser.add_argument("--cold", action="store_true", help="give each run an empty kernel cache")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; set OMP_NUM_THREADS=1 with it")
    options = parser.parse_args()
    if options.here:
        run_here(options.here, time.process_time if options.cpu_time else time.perf_counter)
    else:
        compare(next(framework for framework in FRAMEWORKS if getattr(options, framework)), options)
