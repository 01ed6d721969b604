import numpy as np
import tensorflow as tf

random = np.random.default_rng(0)
x, y = tf.constant(random.normal(size=(4, 3)), tf.float32), tf.constant(random.normal(size=(4, 2)), tf.float32)
layer = tf.keras.layers.Dense(2, "tanh", kernel_initializer=tf.constant_initializer(random.normal(size=(3, 2))))
layer.build((None, 3))


def gradients(sample):
    with tf.GradientTape() as tape:
        loss = tf.nn.l2_loss(layer(sample[0][None]) - sample[1])
    return tape.gradient(loss, (layer.kernel, layer.bias))


for part in tf.vectorized_map(gradients, (x, y)):
    print(part.shape, part.numpy().tolist())

with tf.GradientTape() as tape:
    tape.watch(x)
    total = tf.reduce_sum(tf.vectorized_map(lambda row: {"a": layer(row[None]) * row[0]}, x)["a"] ** 2)
for part in tape.gradient(total, [x, layer.kernel]):
    print(part.numpy().tolist())

print(tf.vectorized_map(tf.strings.as_string, tf.constant([1, 2])).numpy())
print(tf.vectorized_map(lambda row: tf.cond(row[0] > 0, lambda: row, lambda: -row), x).numpy().tolist())
print(len(np.unique(tf.vectorized_map(lambda row: tf.random.normal([2]), x))))
