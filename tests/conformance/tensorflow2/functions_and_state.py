"""Control flow, gradients and variables inside functions, and what a tape does not see."""
# recorded with: tensorflow 2.15.1
import numpy as np
import tensorflow as tf

np.set_printoptions(precision=4, suppress=True)


class Scale(tf.Module):
    def __init__(self):
        super().__init__()
        self.w, self.limit = None, 2.0

    @tf.function
    def __call__(self, x):
        print("tracing", x.shape)
        if self.w is None:
            self.w = tf.Variable(tf.ones(x.shape[-1:]) * 1.5, name="w")
        if tf.reduce_sum(x) > self.limit and x[0] > 0:
            return x * self.w
        y = -x
        return y if x[1] > 0 else y * self.w


scale = Scale()
print([scale(tf.constant(x)).numpy() for x in ([2.0, 1.0], [0.0, 1.0], [0.0, -1.0])], scale.variables[0].name)


@tf.function
def first_square_above(limit):
    found, odd = -1, 0
    for n in range(limit):
        if n % 2 == 1:
            odd += 1
            continue
        if n * n > limit:
            found = n
            break
    return found, odd


print([[int(v) for v in first_square_above(tf.constant(n))] for n in (30, 2)])
w = tf.Variable([1.0, -2.0])


@tf.function
def train(dataset):
    loss = 0.0
    for step, (x, y) in enumerate(dataset):
        target = y + 0.1 * tf.reduce_sum(w)  # outside the tape, so a constant
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((tf.linalg.matvec(x, w) - target) ** 2)
        w.assign_sub(0.1 * tape.gradient(loss, w))
    return loss


rows = np.float32([[1, 0], [0, 1], [1, 1], [2, 1], [1, 3]])
for size in (2, 3):
    print(f"{train(tf.data.Dataset.from_tensor_slices((rows, rows.sum(1))).batch(size)):.3f}", w.numpy())
print("traces", train.experimental_get_tracing_count())

a, b = tf.Variable(2.0), tf.Variable(3.0)


def duel():
    with tf.GradientTape() as one, tf.GradientTape() as two:
        product = a * a * b
    a.assign_sub(0.1 * one.gradient(product, a))
    b.assign_sub(0.1 * two.gradient(product, b))  # by the old value of a
    return product


for step in (duel, tf.function(duel)):
    print(np.array([step(), a.numpy(), b.numpy()]))

with tf.GradientTape() as tape:
    earlier = a * 3
with tf.GradientTape() as tape:
    with tape.stop_recording():
        unseen = b * b
    total = earlier * a + unseen
print([None if g is None else round(float(g), 3) for g in tape.gradient(total, [a, b])])


@tf.custom_gradient
def soft(x):
    e = tf.exp(x)
    return tf.math.log(1 + e), lambda up: up * (2 - 1 / (1 + e))


table = tf.Variable(rows)


@tf.function
def slopes(x):
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            cubes = x**3
        y = inner.gradient(cubes, x) + soft(x) + tf.nn.embedding_lookup(table, [1, 1])[:, 1]
    return outer.gradient(y, [x, table, a])


by_x, by_table, by_a = slopes(tf.constant([0.5, 1.0]))
print(by_x.numpy(), type(by_table).__name__, by_table.indices.numpy(), by_a)
grown = tf.function(lambda n: tf.while_loop(
    lambda i, _: i < n, lambda i, m: (i + 1, tf.concat([m, m + 1], 0)), [0, tf.ones([1])],
    shape_invariants=[tf.TensorShape([]), tf.TensorShape([None])])[1])
print(grown(tf.constant(2)).numpy(), tf.switch_case(tf.constant(5), [lambda: 1, lambda: 2]))
doubled = tf.data.Dataset.range(3).map(lambda n: tf.numpy_function(lambda v: v * 2, [n], tf.int64))
print(tf.function(lambda items: next(items) + next(items))(iter(doubled.skip(1))))
