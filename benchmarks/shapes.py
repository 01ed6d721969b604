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
PRODUCTS += [(2048, 2048, 2048, False, False), (1001, 1537, 771, False, True)]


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
    model, times = workloads.gpt(), []
    for length in np.random.default_rng(0).permutation(np.arange(20, 200))[:80].tolist():
        start = time.perf_counter()
        model(torch.zeros(12, length, dtype=torch.long)).mean().backward()
        times.append(time.perf_counter() - start)
    found["gpt, a new length at every step (the mean of steps 21 to 80)"] = 1e3 * statistics.mean(times[20:])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--torch", help="a Python that has PyTorch; without it, time whatever `import torch` gives")
    options = parser.parse_args()
    if not options.torch:
        print(json.dumps(measure()))
        return
    commands = [options.torch, __file__], [sys.executable, "-m", "pangrad", "run", __file__]
    theirs, ours = (json.loads(subprocess.check_output(command)) for command in commands)
    print("| ms | PyTorch | pangrad | Ratio |\n| --- | --- | --- | --- |")
    for name, ms in ours.items():
        print(f"| {name} | {theirs[name]:.3g} | {ms:.3g} | {theirs[name] / ms:.2f} |")


if __name__ == "__main__":
    main()
