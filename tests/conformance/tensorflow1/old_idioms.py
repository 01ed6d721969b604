"""Small habits of 1.x programs: old NumPy, own initializers and optimizers, distributions, and private paths."""
# recorded with: tensorflow 1.15.5
import numpy as np
import tensorflow as tf
from tensorflow.python.ops import array_ops
from tensorflow.python.training import moving_averages

np.set_printoptions(precision=4, suppress=True)
print(np.reshape(np.arange(4, dtype=np.float), newshape=(2, 2)).astype(np.int), [np.float32(0.5)])


class SignDescent(tf.train.Optimizer):
    def __init__(self):
        super().__init__(False, "Sign")

    def _apply_dense(self, grad, var):
        return tf.assign_sub(var, 0.5 * tf.sign(grad))


w = tf.get_variable("w", [2, 2], initializer=lambda shape, dtype, partition_info: array_ops.ones(shape, dtype))
average = tf.Variable([0.0, 0.0], trainable=False, name="average")
clipped = tf.clip_by_value(tf.gradients(3 * tf.gather(w, [1]), w)[0], -1, 1)
print(type(clipped).__name__)
steps = [
    tf.assign(w[0], [2.0, -3.0]),
    SignDescent().minimize(tf.reduce_sum(w * w)),
    moving_averages.assign_moving_average(average, w[0], 0.9),
    tf.train.AdamOptimizer(tf.Variable(0.1, trainable=False)).minimize(tf.reduce_sum(w)),
]
d = tf.distributions
pairs = [
    (d.Normal(w[0], 2.0), d.Normal(0.0, 1.0)),
    (d.Categorical(logits=w), d.Categorical(probs=[0.25, 0.75])),
    (d.Bernoulli(logits=w[0]), d.Bernoulli(probs=0.25)),
]
cell = tf.keras.layers.SimpleRNNCell(1, kernel_initializer="ones", recurrent_initializer="ones")
outputs, _ = tf.nn.dynamic_rnn(cell, w[..., None], dtype=tf.float32)
numbers = tf.data.Dataset.range(3).apply(tf.contrib.data.batch_and_drop_remainder(2)).make_one_shot_iterator()
handle = tf.placeholder(tf.string, [])
chosen = tf.data.Iterator.from_string_handle(handle, numbers.output_types).get_next()

sess = tf.InteractiveSession()
tf.global_variables_initializer().run()
for step in steps:
    sess.run(step)
    print(w.eval(), average.eval())
for first, second in pairs:
    print(*sess.run([first.log_prob([0, 1] if first is not pairs[0][0] else 1.0), first.entropy()]))
    print(d.kl_divergence(first, second).eval(), first.sample(3).eval().shape, first.sample().shape)
print(outputs.eval().ravel(), chosen.eval({handle: numbers.string_handle().eval()}))
