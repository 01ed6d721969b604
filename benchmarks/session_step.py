"""Time a LeNet-5 training step through Session.run, under TensorFlow 1.15 and under `pangrad run --tf1`.

Use an idle machine. With --measure this file is the timed program itself, which must also run on Python 3.7.
"""

import argparse
import statistics
import subprocess
import sys
import time


def measure(batch, steps):
    """Print the median seconds of a step, and the last loss."""
    import numpy as np
    import tensorflow as tf

    rng = np.random.RandomState(0)

    def start(shape, dtype=None, partition_info=None):
        return tf.constant(rng.randn(*shape) / np.sqrt(np.prod(shape[:-1])), tf.float32)

    x, y = tf.placeholder(tf.float32, [None, 28, 28, 1]), tf.placeholder(tf.int64, [None])
    net = x
    for filters, padding in ((6, "same"), (16, "valid")):
        net = tf.layers.conv2d(net, filters, 5, padding=padding, activation=tf.nn.relu, kernel_initializer=start)
        net = tf.layers.max_pooling2d(net, 2, 2)
    net = tf.layers.flatten(net)
    for units, activation in ((120, tf.nn.relu), (84, tf.nn.relu), (10, None)):
        net = tf.layers.dense(net, units, activation, kernel_initializer=start)
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=net))
    train = tf.train.AdamOptimizer().minimize(loss)
    feeds = [{x: rng.rand(batch, 28, 28, 1).astype(np.float32), y: rng.randint(0, 10, batch)} for _ in range(50)]
    seconds = []
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for step in range(steps):
            before = time.perf_counter()
            _, value = session.run([train, loss], feeds[step % len(feeds)])
            seconds.append(time.perf_counter() - before)
    print(statistics.median(seconds[steps // 4 :]), value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", nargs="?", help="a Python that has TensorFlow 1.15")
    parser.add_argument("--batch", type=int, default=64, help="images in a batch (default: 64)")
    parser.add_argument("--steps", type=int, default=400, help="steps in a run; the first quarter warms up")
    parser.add_argument("--runs", type=int, default=3, help="runs of each, taken in turn (default: 3)")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        return measure(args.batch, args.steps)
    if args.python is None:
        parser.error("name a Python that has TensorFlow 1.15")
    program = [__file__, "--measure", f"--batch={args.batch}", f"--steps={args.steps}"]
    launchers = {"TensorFlow 1.15": [args.python], "pangrad": [sys.executable, "-m", "pangrad", "run", "--tf1"]}
    results = {name: [] for name in launchers}
    for _ in range(args.runs):
        for name, launcher in launchers.items():
            done = subprocess.run([*launcher, *program], capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            results[name].append([float(word) for word in done.stdout.split()])
    medians = {name: statistics.median(seconds for seconds, _ in runs) for name, runs in results.items()}
    for name, runs in results.items():
        print(f"{name}: {1000 * medians[name]:.2f} ms a step, last loss {runs[-1][1]:.4f}")
    print(f"pangrad is {medians['TensorFlow 1.15'] / medians['pangrad']:.2f} times as fast")


if __name__ == "__main__":
    main()
