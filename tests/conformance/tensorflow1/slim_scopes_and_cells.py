"""slim's layers and names, templates, and recurrent cells that must be run step by step."""
# recorded with: tensorflow 1.15.5
import numpy as np
import tensorflow as tf
from tensorflow.contrib import rnn, slim

np.set_printoptions(precision=4, suppress=True)
rng = np.random.RandomState(4)
x = tf.constant(rng.randn(3, 4, 4, 2), tf.float32)


def network(x):
    with slim.arg_scope([slim.conv2d, slim.fully_connected], weights_regularizer=slim.l2_regularizer(0.1)):
        net = slim.repeat(x, 2, slim.conv2d, 2, [3, 3], scope="conv")
        net = slim.conv2d(net, 2, 1, normalizer_fn=slim.batch_norm, normalizer_params={"decay": 0.5})
        net = slim.flatten(slim.max_pool2d(net, 2))
        net = slim.batch_norm(slim.fully_connected(net, 3), decay=0.5, updates_collections=None)
        return slim.layer_norm(slim.dropout(net, is_training=False))


shared = tf.make_template("net", network)
first, second = shared(x), shared(x[:2])
with tf.variable_scope("twice"):
    tf.layers.dense(tf.layers.dense(first, 2), 2)
with tf.variable_scope("twice", reuse=True):
    again = tf.layers.dense(tf.layers.dense(first, 2), 2)

steps, lengths = tf.reshape(x, [3, 4, 8]), [4, 2, 3]
peeping = rnn.LSTMCell(3, use_peepholes=True, num_proj=2, cell_clip=0.5)
stacked = rnn.MultiRNNCell([rnn.DropoutWrapper(peeping), rnn.ResidualWrapper(rnn.BasicRNNCell(2))])
start = stacked.zero_state(3, tf.float32)
looped, state = tf.nn.dynamic_rnn(stacked, steps, lengths, start)
both, _, _ = rnn.static_bidirectional_rnn(
    rnn.BasicLSTMCell(2), rnn.BasicRNNCell(2), tf.unstack(steps, axis=1), dtype=tf.float32, sequence_length=lengths)
slope = tf.gradients(looped, peeping.trainable_variables[1])[0]
rows = tf.where([True, False], tf.ones([2, 2]), tf.zeros([2, 2]))

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for variable in tf.global_variables():
        print(variable.op.name, variable.shape)
        if variable.trainable:
            variable.load(0.5 * rng.randn(*variable.shape.as_list()))
    print(len(slim.get_model_variables()), len(tf.get_collection(tf.GraphKeys.UPDATE_OPS)))
    print(*sess.run([again, tf.losses.get_regularization_loss()]))
    print(sess.run(slim.get_variables("net/BatchNorm/moving")))
    outputs, last = sess.run([looped, state])
    print(outputs[1], last[0].c, sess.run(looped, {start: last})[0], sess.run(slope))
    print(sess.run(both[1]))
    print(*sess.run([rows, tf.div(7, 2), tf.constant([1, 2], shape=[4]), tf.sparse_to_dense([1], [3], 5)]))
