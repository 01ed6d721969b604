"""Times an eager LeNet-5 step of a Paddle program (batch 32, momentum) under pangrad and under the original.

    python benchmarks/paddle_step.py PYTHON_WITH_PADDLE

The two take turns, and the exit status is 1 unless pangrad's step is at least four times faster.
"""

import argparse
import statistics
import subprocess
import sys
import time

WANTED_SPEEDUP = 4
WARM_UP_STEPS = 20


def median_step_seconds(steps):
    import paddle
    from paddle import nn

    net = nn.Sequential(
        nn.Conv2D(1, 6, 5), nn.ReLU(), nn.MaxPool2D(2), nn.Conv2D(6, 16, 5), nn.ReLU(), nn.MaxPool2D(2), nn.Flatten(),
        nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10),
    )  # fmt: skip
    optimizer = paddle.optimizer.Momentum(0.001, 0.9, net.parameters())
    images, labels = paddle.randn([32, 1, 32, 32]), paddle.randint(0, 10, [32, 1])
    times = []
    for _ in range(WARM_UP_STEPS + steps):
        start = time.perf_counter()
        loss = nn.functional.cross_entropy(net(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        loss.item()
        times.append(time.perf_counter() - start)
    return statistics.median(times[WARM_UP_STEPS:])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", nargs="?", help="a Python that has Paddle; without it, time this process's paddle")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.python is None:
        print(median_step_seconds(options.steps))
        return 0
    runners = {"pangrad": [sys.executable, "-m", "pangrad", "run"], "paddle": [options.python]}
    times = {name: [] for name in runners}
    for _ in range(options.rounds):
        for name, runner in runners.items():
            printed = subprocess.check_output([*runner, __file__, "--steps", str(options.steps)], text=True)
            times[name].append(float(printed.split()[-1]))
    ours, theirs = map(statistics.median, times.values())
    print(f"pangrad {ours * 1e3:.2f} ms, paddle {theirs * 1e3:.2f} ms: {theirs / ours:.1f} times faster")
    return int(theirs / ours < WANTED_SPEEDUP)


if __name__ == "__main__":
    sys.exit(main())
