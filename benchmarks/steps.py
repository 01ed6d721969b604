"""Time the training steps of workloads.py on pangrad and on its peers, in turns. Use an idle machine.

Prints the figures of the tuned steps in docs/performance.md, and draws its chart.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pangrad
import pangrad.dialects
from pangrad.backends.cpu.ir import Variable
from pangrad.backends.cpu.program import Program
from pangrad.backends.cpu.regions import Call, Region, address
from pangrad.backends.cpu.target import current
from pangrad.backends.views import Blocks, scratch

HERE = Path(__file__).parent
NAMES = ("lenet5", "mlp", "resnet20", "resnet18", "gpt", "lstm")
TORCH_MODES = ("PyTorch eager", "channels-last", "torch.compile")


def peak_flops():
    """The rate of a loop of nothing but independent multiply-adds, on all threads."""
    rounds, chains, lanes = 2_000_000, 12, current().lanes(pangrad.float32)

    def kernel(f, out):
        sums = [Variable(f.constant(chain, pangrad.float32, lanes)) for chain in range(chains)]
        for _ in f.loop(rounds):
            for total in sums:
                total.value = total.value.times_plus(0.5, 0.5)
        out.store(sum(total.value for total in sums))

    chunks = pangrad.get_num_threads()
    call = Call(kernel, address(scratch((lanes,), pangrad.float32), written=True))
    program, best = Program([Region([call], 1e6, [Blocks(chunks)])], 0), math.inf
    for _ in range(50):
        start = time.perf_counter()
        program.run([])
        best = min(best, time.perf_counter() - start)
    return 2 * lanes * chains * rounds * chunks / best


def flops_of(name):
    """In the products of one step, with each convolution counted as if it were done directly."""
    pangrad.dialects.install()
    import numpy as np
    import workloads

    build, shape, _ = workloads.WORKLOADS[name]
    model, (x, _) = build(), workloads.make_batch(name, shape, np.random.RandomState(0))
    with pangrad.profile() as profile:
        model(x).sum().backward()
    pangrad.dialects.uninstall()
    return sum(op.flops for op in profile.ops)


def run(command, **settings):
    printed = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def measure(name, options):
    script = [HERE / "workloads.py", name]
    ours, theirs = [sys.executable, "-m", "pangrad", "run", *script], [options.torch, *script]
    commands = {"eager": ours, "recorded": [*ours, "--mode", "compiled"], "PyTorch eager": theirs}
    if name in ("lenet5", "resnet20", "resnet18"):
        commands["channels-last"] = [*theirs, "--channels-last"]
    if options.torch_compile:
        commands["torch.compile"] = [*theirs, "--mode", "compiled"]
    if options.jax and name in ("lenet5", "mlp"):
        commands["JAX"] = [options.jax, HERE / "jax_steps.py", name]

    rounds = [{label: run(command) for label, command in commands.items()} for _ in range(options.rounds)]
    for label in ("eager", "recorded"):
        pairs = zip(rounds[0][label]["losses"], rounds[0]["PyTorch eager"]["losses"], strict=True)
        if not all(math.isclose(got, want, rel_tol=2e-3) for got, want in pairs):
            sys.exit(f"The {label} losses of {name} differ from PyTorch's.")
    found = {
        label: {
            key: statistics.median(runs[label][key] for runs in rounds)
            for key in first
            if key.endswith(("_s", "_ms", "_mb"))
        }
        for label, first in rounds[0].items()
    }
    with tempfile.TemporaryDirectory() as empty:
        found["cold"] = run([*commands["recorded"], "--seconds", "0"], PANGRAD_CACHE=empty)
    return found


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print()


def report(results, peak):
    labels, speeds, starts = (*TORCH_MODES, "JAX", "eager", "recorded"), [], []
    for name, found in results.items():
        ms = {label: found[label]["step_ms"] for label in labels if label in found}
        best = min(ms[label] for label in TORCH_MODES if label in ms)
        ratios = f"{ms['PyTorch eager'] / ms['eager']:.2f}", f"{best / ms['recorded']:.2f}"
        share = flops_of(name) / peak / (ms["recorded"] / 1e3)
        speeds.append([name, *(f"{ms[label]:.3g}" if label in ms else "" for label in labels), *ratios, f"{share:.0%}"])
        seconds = [f"{found[label]['first_step_s']:.2f}" for label in ("PyTorch eager", "recorded", "cold")]
        memory = found["PyTorch eager"]["peak_mb"], max(found[label]["peak_mb"] for label in ("eager", "recorded"))
        starts.append([name, *seconds, *(f"{megabytes:.0f}" for megabytes in memory)])
    print(f"{pangrad.get_num_threads()} threads, {current().name}, peak {peak / 1e9:.0f} GFLOP/s\n")
    ratios = ["Eager against eager", "Recorded against PyTorch's best", "Share of peak"]
    table(["Step, ms", *labels[:4], "pangrad eager", "pangrad recorded", *ratios], speeds)
    table(["", "First step, s: PyTorch", "pangrad", "with an empty cache", "Peak MB: PyTorch", "pangrad"], starts)


def draw(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    axes = figure.subplots()
    series = {
        "PyTorch's best mode": (TORCH_MODES, "#9aa0a6"),
        "pangrad, same script": (["eager"], "#8ab4f8"),
        "pangrad, recorded": (["recorded"], "#1a5fb4"),
    }
    for place, (label, (modes, colour)) in enumerate(series.items()):
        heights = [
            found["PyTorch eager"]["step_ms"] / min(found[mode]["step_ms"] for mode in modes if mode in found)
            for found in results.values()
        ]
        bars = axes.bar(
            [at + 0.27 * (place - 1) for at in range(len(results))], heights, 0.25, label=label, color=colour
        )
        axes.bar_label(bars, fmt="%.1f", fontsize=8)
    axes.set_xticks(range(len(results)), list(results))
    axes.set_ylabel("times faster than eager PyTorch")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=NAMES)
    parser.add_argument("--torch", required=True, help="a Python that has PyTorch")
    parser.add_argument("--jax", help="a Python that has JAX and Optax")
    parser.add_argument("--torch-compile", action="store_true", help="needs a C++ compiler, and takes minutes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="where to save a picture")
    options = parser.parse_args()
    results = {name: measure(name, options) for name in options.workloads}
    report(results, peak_flops())
    if options.chart:
        draw(results, options.chart)


if __name__ == "__main__":
    main()
