"""A graph of 1.x, wrapped and pruned, is called inside a function and differentiated by its input."""
import tensorflow as tf


def build(x):
    w = tf.compat.v1.get_variable("w", initializer=[2.0, 3.0])
    return tf.reduce_sum(tf.square(tf.multiply(x, w, name="scaled")), name="total")


wrapped = tf.compat.v1.wrap_function(build, [tf.TensorSpec([2], name="x")])
pruned = wrapped.prune("x:0", "scaled:0")


def slope(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        total, scaled = wrapped(x), pruned(x)
        print(scaled.shape)
    return total, tape.gradient(total, x)


for function in (slope, tf.function(slope)):
    print([x.numpy().tolist() for x in function(tf.constant([1.0, -1.0]))])
