"""Large matrix products, inference on one sample, and sequences of ever new lengths, beside PyTorch.

python shapes.py --torch PYTHON    # on an idle machine
"""

import argparse
import json
import statistics
import subprocess
import sys
import time

# (rows, depth, columns, a is transposed, b is transposed)
PRODUCTS = [(1024, 1024, 1024, a, b) for a in (False, True) for b in (False, True)]
PRODUCTS += [(2048, 2048, 2048, False, False), (1001, 1537, 771, False, True), (1001, 1537, 771, True, False)]


def median_ms(function, seconds=1.0):
    function()
    times, deadline = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline:
        function()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def measure():
    import numpy as np
    import torch
    import workloads

    found = {}
    for rows, depth, columns, flip_a, flip_b in PRODUCTS:
        a = torch.randn(depth, rows).T if flip_a else torch.randn(rows, depth)
        b = torch.randn(columns, depth).T if flip_b else torch.randn(depth, columns)
        name = f"a{'.T' * flip_a} @ b{'.T' * flip_b}, {rows} x {depth} x {columns}"
        found[name] = median_ms(lambda a=a, b=b: a @ b)
    for name in ("lenet5", "resnet18", "gpt"):
        build, shape, _ = workloads.WORKLOADS[name]
        model, (x, _) = build().eval(), workloads.make_batch(name, (1, *shape[1:]), np.random.RandomState(0))
        with torch.no_grad():
            found[f"{name}, inference on one sample"] = median_ms(lambda model=model, x=x: model(x))
    model, lengths = workloads.gpt(), np.random.default_rng(0).permutation(np.arange(20, 200))[:80].tolist()
    for name in ("a new length at every step", "the same lengths again"):
        times = []
        for length in lengths:
            start = time.perf_counter()
            model(torch.zeros(12, length, dtype=torch.long)).mean().backward()
            times.append(time.perf_counter() - start)
        found[f"gpt, {name} (the mean of steps 21 to 80)"] = 1e3 * statistics.mean(times[20:])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--torch", help="a Python that has PyTorch; without it, time whatever `import torch` gives")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not options.torch:
        print(json.dumps(measure()))
        return
    commands = [options.torch, __file__], [sys.executable, "-m", "pangrad", "run", __file__]
    rounds = [[json.loads(subprocess.check_output(command)) for command in commands] for _ in range(options.rounds)]
    theirs, ours = (
        {name: statistics.median(run[name] for run in runs) for name in runs[0]} for runs in zip(*rounds, strict=True)
    )
    print("| ms | PyTorch | pangrad | Ratio |\n| --- | --- | --- | --- |")
    for name, ms in ours.items():
        print(f"| {name} | {theirs[name]:.3g} | {ms:.3g} | {theirs[name] / ms:.2f} |")


if __name__ == "__main__":
    main()
