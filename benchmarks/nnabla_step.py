"""Time one LeNet-5 training step of an NNabla program, under pangrad and under the original.

    python benchmarks/nnabla_step.py --original PYTHON_THAT_HAS_NNABLA

It also shows how the time to build and run a graph grows with its size, and what `clear_buffer` saves.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time

ROUNDS, WARM_UP, STEPS = 3, 20, 200


def lenet_step_ms(batch_size):
    import nnabla as nn
    import nnabla.functions as F
    import nnabla.parametric_functions as PF
    import nnabla.solvers as S
    import numpy as np

    image, label = nn.Variable((batch_size, 1, 28, 28)), nn.Variable((batch_size, 1))
    h = F.max_pooling(F.relu(PF.convolution(image, 6, (5, 5), pad=(2, 2), name="conv1")), (2, 2))
    h = F.max_pooling(F.relu(PF.convolution(h, 16, (5, 5), name="conv2")), (2, 2))
    h = F.relu(PF.affine(F.relu(PF.affine(h, 120, name="fc3")), 84, name="fc4"))
    loss = F.mean(F.softmax_cross_entropy(PF.affine(h, 10, name="fc5"), label))
    solver = S.Momentum(0.01)
    solver.set_parameters(nn.get_parameters())
    rng = np.random.RandomState(0)
    images, labels = rng.rand(*image.shape).astype(np.float32), rng.randint(0, 10, label.shape)
    times = []
    for _ in range(WARM_UP + STEPS):
        start = time.perf_counter()
        image.d, label.d = images, labels
        solver.zero_grad()
        loss.forward(clear_no_need_grad=True)
        loss.backward(clear_buffer=True)
        solver.update()
        times.append(time.perf_counter() - start)
    return statistics.median(times[WARM_UP:]) * 1e3


def chain(length, size):
    import nnabla as nn
    import nnabla.functions as F

    x = y = nn.Variable((size,), need_grad=True)
    x.d = 0.5
    for _ in range(length):
        y = F.tanh(y)
    return y


def chain_seconds(length):
    start = time.perf_counter()
    y = chain(length, 4)
    y.forward()
    y.backward()
    return time.perf_counter() - start


def peak_megabytes(clear_buffer):
    import resource

    chain(100, 1 << 20).forward(clear_buffer=bool(clear_buffer))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def measured(runner, measure, argument):
    command = [*runner, __file__, "--measure", measure.__name__, str(argument)]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--original", metavar="PYTHON", help="a Python that has nnabla")
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(globals()[options.measure[0]](int(options.measure[1])))
        return

    ours = [sys.executable, "-m", "pangrad", "run"]
    runners = {"pangrad": ours, **({"nnabla": [options.original]} if options.original else {})}
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(ROUNDS):  # in turns, so that both meet the same machine
        for name, runner in runners.items():
            best[name] = min(best[name], measured(runner, lenet_step_ms, options.batch_size))
    for name, taken in best.items():
        print(f"LeNet-5 step, {name}: {taken:.2f} ms ({taken / best['pangrad']:.1f}x)")
    for length in (5_000, 20_000):
        print(f"Build, forward and backward of {length} functions: {measured(ours, chain_seconds, length):.2f} s")
    for clear_buffer in (0, 1):
        print(f"Peak memory, clear_buffer={bool(clear_buffer)}: {measured(ours, peak_megabytes, clear_buffer):.0f} MB")


if __name__ == "__main__":
    main()
