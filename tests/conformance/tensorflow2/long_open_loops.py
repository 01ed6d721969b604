import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([])])
def walk(steps, limit):
    place, total = 0, 0.0
    while total < limit:
        total += tf.gather(steps, place)  # outside `steps`, once the loop has ended
        place += 1
    return place, total


for length in (31, 32, 33, 34, 48, 49, 50, 150):
    print({tuple(float(x) for x in walk(np.ones(length + extra, "f"), length)) for extra in (0, 0, 0, 40, 40, 40)})
try:
    walk(np.ones(100, "f"), 101)
except tf.errors.InvalidArgumentError:
    print("ran out of steps")


@tf.function
def collatz(n):
    turns, peak = 0, n
    while n != 1:
        n = tf.where(n % 2 == 0, n // 2, 3 * n + 1)
        turns, peak = turns + 1, tf.maximum(peak, n)
    return turns, peak


print([[int(x) for x in collatz(tf.constant(n))] for n in (27, 97, 871, 6171, 6, 27)])


@tf.function
def settled(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x
        while y > 0.5:
            y = y * 0.99
    return y, tape.gradient(y, x)


print([[float(part) for part in settled(tf.constant(x))] for x in (3.0, 4.0, 5.0, 6.0)])
