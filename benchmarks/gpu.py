"""Check pangrad on a machine with a GPU: its tests, a whole training job, and its steps against PyTorch's.

    PYTHONPATH=src python benchmarks/gpu.py --data DIR

The checks run side by side, which also fills the cache of kernels. The timings then run one at a time. The status is 0
only if every check passes and every target of speed is met. Nothing is downloaded.
"""

import argparse
import json
import math
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

from steps import HERE, NAMES, table

import pangrad
from pangrad.backends.cuda import cudnn
from pangrad.core.device import accelerator, as_device
from pangrad.core.errors import DeviceError

ROOT = HERE.resolve().parent
PANGRAD = [sys.executable, "-m", "pangrad"]
MODES = ("PyTorch eager", "pangrad eager", "pangrad compiled")
TARGETS = {"lenet5": 3, "mlp": 3, "resnet20": 1, "resnet18": 1, "gpt": 1}  # compiled, against PyTorch's eager steps
LEAST_ACCURACY = {"fashion_mnist": 0.88, "digits": 0.9}
LOSS_TOLERANCE = 5e-3
PARTS = ("tests", "job", "workloads")
NO_GPU = re.compile("Running on a GPU needs|No NVIDIA GPU|CUDA fails to start|The NVIDIA driver")


class Failed(Exception):
    """A check didn't pass, for the reason in the message."""


class Runner:
    """Runs commands in the checkout, and ends them when the time for the whole script is up."""

    def __init__(self, seconds):
        self.deadline = time.monotonic() + seconds
        inherited = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
        self.environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "src"), *inherited])}

    def __call__(self, *command, share=1.0):
        """What the command prints. It may take this `share` of the time that is left."""
        command, seconds = list(map(str, command)), (self.deadline - time.monotonic()) * share
        if seconds <= 0:
            raise Failed("no time was left")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        try:
            process = subprocess.Popen(command, cwd=ROOT, env=self.environment, process_group=0, **pipes)
        except OSError as error:
            raise Failed(str(error)) from None
        try:
            out, err = process.communicate(timeout=seconds)
            cause = process.returncode and f"status {process.returncode}"
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            (out, err), cause = process.communicate(), f"not done after {seconds:.0f} s"
        if cause:
            print(f"$ {' '.join(command)}\n{out[-3000:]}{err[-1500:]}", file=sys.stderr, flush=True)
            raise Failed(cause)
        return out


def check_tests(run, folder, options):
    report = folder / "tests.xml"
    pytest = [sys.executable, "-m", "pytest", options.tests, "-n", options.jobs, "-q", "--tb=short"]
    run(*pytest, f"--junitxml={report}", share=0.7)
    cases = list(ElementTree.parse(report).iter("testcase"))
    skips = [skip.get("message", "") for case in cases for skip in case.iter("skipped")]
    if len(skips) == len(cases) or any(map(NO_GPU.search, skips)):
        raise Failed(f"{len(skips)} of {len(cases)} skipped, for want of a GPU")
    return f"{len(cases) - len(skips)} passed, {len(skips)} skipped"


def check_job(run, folder, problem, options):
    """Train on the GPU. The CPU must then find the same accuracy with the weights that were saved."""
    output = folder / "run"
    data = ["--data-dir", options.data] if problem == "fashion_mnist" else []
    settings = ["--model", "lenet5", "--epochs", options.epochs, "--seed", 0, "--output", output]
    run(*PANGRAD, "train", "--problem", problem, *data, *settings, "--device", "cuda", share=0.7)
    accuracy = json.loads((output / "metrics.jsonl").read_text().splitlines()[-1])["test_accuracy"]
    on_cpu = json.loads(run(*PANGRAD, "evaluate", output, "--json", "--device", "cpu"))["accuracy"]
    finding = f"accuracy {accuracy:.2%}, and {on_cpu:.2%} on the CPU; {LEAST_ACCURACY[problem]:.0%} is needed"
    if accuracy < LEAST_ACCURACY[problem] or abs(accuracy - on_cpu) > 0.01:
        raise Failed(finding)
    return finding


def run_workload(run, name, mode, options, *more, share=1.0):
    launcher = [options.torch] if mode == "PyTorch eager" else [*PANGRAD, "run"]
    batch = ["--batch", options.batch] if options.batch else []
    arguments = [name, "--device", "cuda", "--mode", mode.split()[1], *batch, *more]
    return json.loads(run(*launcher, ROOT / "benchmarks/workloads.py", *arguments, share=share).splitlines()[-1])


def check_losses(run, name, options):
    want, *ours = (
        run_workload(run, name, mode, options, "--losses-only", "--no-tf32", share=0.7)["losses"] for mode in MODES
    )
    for mode, got in zip(MODES[1:], ours, strict=True):
        if not all(math.isclose(*pair, rel_tol=LOSS_TOLERANCE) for pair in zip(got, want, strict=True)):
            raise Failed(f"{mode} gives {got}, but PyTorch {want}")
    return f"eager and compiled are within {LOSS_TOLERANCE:.1%} of PyTorch's"


def speed_row(run, name, options):
    """The table's cells, of which the last is the verdict."""
    ms, target = {}, TARGETS.get(name)
    for mode in MODES:
        try:
            ms[mode] = run_workload(run, name, mode, options, "--seconds", options.seconds, share=0.5)["step_ms"]
        except Failed as failure:
            print(f"{name}, {mode}: {failure}", file=sys.stderr)
    gain = ms[MODES[0]] / ms[MODES[2]] if len(ms) == len(MODES) else math.nan
    times = [f"{ms[mode]:.3f}" if mode in ms else "failed" for mode in MODES]
    return [name, *times, f"{gain:.2f}", str(target or ""), "ok" if gain >= (target or 0) else "FAILED"]


def check_row(label, check, *arguments):
    started = time.monotonic()
    try:
        finding, verdict = check(*arguments), "ok"
    except Failed as failure:
        finding, verdict = str(failure), "FAILED"
    return [label, finding, f"{time.monotonic() - started:.0f}", verdict]


def versions(run, options):
    cupy, found = sys.modules["cupy"], {}
    for name in ("numpy", "llvmlite", "cuda-pathfinder"):
        found[name] = next((each.version for each in metadata.distributions(name=name)), "not installed by pip")
    try:
        torch = run(options.torch, "-c", "import torch; print(torch.__version__)", share=0.2).strip()
    except Failed:
        torch = "missing"
    try:
        cudnn_version = cudnn.version() or "missing"
    except DeviceError as error:
        cudnn_version = str(error)
    return {
        "pangrad": pangrad.__version__,
        "Python": platform.python_version(),
        "CuPy": cupy.__version__,
        "the driver's CUDA": cupy.cuda.runtime.driverGetVersion(),
        "CUDA's runtime": cupy.cuda.runtime.runtimeGetVersion(),
        "cuDNN": cudnn_version,
        "PyTorch": torch,
    } | found


def choose_problem(data):
    if any(data.rglob("train-images-idx3-ubyte*")):
        return "fashion_mnist"
    print(f"*** FASHION-MNIST IS NOT IN {data}. THE MAIN JOB IS NOT CHECKED; digits IS TRAINED INSTEAD. ***\n")
    return "digits"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=NAMES)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist", help="Fashion-MNIST's folder")
    parser.add_argument("--torch", default=sys.executable, help="a Python that has PyTorch with CUDA")
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part; repeatable")
    parser.add_argument("--tests", default="tests/cuda/on_gpu", help="a part of the tests")
    parser.add_argument("--jobs", default="auto", help="the tests' processes")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--batch", type=int, help="in place of each workload's own")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each timing")
    parser.add_argument("--limit", type=float, default=570, help="seconds for everything")
    options = parser.parse_args()
    options.data = options.data.resolve()
    if unknown := set(options.workloads) - set(NAMES):
        parser.error(f"there is no workload {unknown.pop()}; choose from {', '.join(NAMES)}")
    return options


def main():
    options = parse_options()
    run, parts = Runner(options.limit), options.only or PARTS
    try:
        print(f"{accelerator(as_device('cuda')).name}, {os.cpu_count()} cores\n", flush=True)
    except DeviceError as error:
        sys.exit(str(error))
    table(["Found", "Version"], [[name, str(version)] for name, version in versions(run, options).items()])
    workloads = options.workloads if "workloads" in parts else ()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(NAMES) + 2) as pool:
        checks = [("tests", check_tests, run, Path(folder), options)] if "tests" in parts else []
        if "job" in parts:
            problem = choose_problem(options.data)
            label = "the main job" if problem == "fashion_mnist" else "digits, NOT THE MAIN JOB"
            checks.append((label, check_job, run, Path(folder), problem, options))
        checks += [(f"{name}'s losses", check_losses, run, name, options) for name in workloads]
        checked = list(pool.map(lambda check: check_row(*check), checks))
    speeds = [speed_row(run, name, options) for name in workloads]
    table(["Check", "Finding", "Seconds", ""], checked)
    if speeds:
        table(["Step, ms", *MODES, "Compiled, times as fast", "Target", ""], speeds)
    return int(any(row[-1] != "ok" for row in (*checked, *speeds)))


if __name__ == "__main__":
    sys.exit(main())
