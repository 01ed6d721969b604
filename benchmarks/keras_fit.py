"""Times an epoch of Keras' `fit` on LeNet-5 (batch 32, momentum) under pangrad and under the original.

    python benchmarks/keras_fit.py PYTHON_WITH_TENSORFLOW

The two take turns, and the exit status is 1 unless pangrad's epoch is at least three times faster.
"""

import argparse
import statistics
import subprocess
import sys
import time

WANTED_SPEEDUP = 3


def epoch_seconds(samples):
    import numpy as np
    from tensorflow import keras
    from tensorflow.keras import layers

    model = keras.Sequential([
        keras.Input((32, 32, 1)), layers.Conv2D(6, 5, activation="relu"), layers.MaxPool2D(),
        layers.Conv2D(16, 5, activation="relu"), layers.MaxPool2D(), layers.Flatten(),
        layers.Dense(120, "relu"), layers.Dense(84, "relu"), layers.Dense(10, "softmax"),
    ])  # fmt: skip
    model.compile(keras.optimizers.SGD(0.001, 0.9), "sparse_categorical_crossentropy", metrics=["accuracy"])
    random = np.random.default_rng(0)
    images, labels = random.standard_normal((samples, 32, 32, 1), np.float32), random.integers(10, size=samples)
    model.fit(images, labels, verbose=0)  # both compile in their first epoch
    start = time.perf_counter()
    model.fit(images, labels, verbose=2)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", nargs="?", help="a Python that has TensorFlow; without it, time this process's")
    parser.add_argument("--samples", type=int, default=19200)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.python is None:
        print(epoch_seconds(options.samples))
        return 0
    runners = {"pangrad": [sys.executable, "-m", "pangrad", "run"], "tensorflow": [options.python]}
    times = {name: [] for name in runners}
    for _ in range(options.rounds):
        for name, runner in runners.items():
            printed = subprocess.check_output([*runner, __file__, "--samples", str(options.samples)], text=True)
            times[name].append(float(printed.split()[-1]))
    ours, theirs = map(statistics.median, times.values())
    print(f"pangrad {ours:.2f} s, tensorflow {theirs:.2f} s: {theirs / ours:.1f} times faster")
    return int(theirs / ours < WANTED_SPEEDUP)


if __name__ == "__main__":
    sys.exit(main())
