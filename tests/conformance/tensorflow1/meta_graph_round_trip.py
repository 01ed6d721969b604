"""A saved graph comes back without its code: it predicts, goes on training, and can be frozen."""
# recorded with: tensorflow 1.15.5
import numpy as np
import tensorflow as tf

np.set_printoptions(precision=4, suppress=True)
rng = np.random.RandomState(3)
images, targets = rng.randn(4, 4, 4, 1), rng.randn(4, 2)


def init(*shape):
    return tf.constant_initializer(0.5 * rng.randn(*shape))


x = tf.placeholder(tf.float32, [None, 4, 4, 1], name="x")
y = tf.placeholder(tf.float32, [None, 2], name="y")
training = tf.placeholder_with_default(False, [], name="training")
net = tf.layers.conv2d(x, 2, 3, padding="same", kernel_initializer=init(3, 3, 1, 2), use_bias=False)
net = tf.nn.max_pool(tf.nn.relu(net), [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
net = tf.layers.dense(tf.reshape(net[..., :2], [-1, 8]), 2, kernel_initializer=init(8, 2))
out = tf.identity(tf.cond(training, lambda: 2 * net, lambda: tf.tanh(net)), name="out")
tf.identity(tf.while_loop(lambda i, v: i < 3, lambda i, v: (i + 1, v * out), [0, out])[1], name="power")
loss = tf.reduce_mean(tf.square(net - y), reduction_indices=[0, 1], name="loss")
tf.add_to_collection("step", tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_or_create_global_step()))
feed = {"x:0": images, "y:0": targets}
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    sess.run(tf.get_collection("step"), feed)
    tf.train.Saver().save(sess, "./net")
    print(sess.run(["out:0", "dense/BiasAdd:0"], feed))
    frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["out"]).SerializeToString()

with tf.Session(graph=tf.Graph()) as sess:
    tf.train.import_meta_graph("net.meta").restore(sess, tf.train.latest_checkpoint("."))
    print([v.name for v in tf.trainable_variables()], tf.get_default_graph().get_tensor_by_name("out:0").shape)
    print(sess.run("out:0", feed), sess.run("out:0", {"x:0": images[:1], "training:0": True}))
    print(sess.run("power:0", feed))
    for _ in range(2):
        print(sess.run(["loss:0", tf.get_collection("step")[0]], feed), tf.train.get_global_step().eval())
    sess.run(tf.global_variables_initializer())
    print("from the start", sess.run("loss:0", feed))

with tf.Session(graph=tf.Graph()) as sess:
    (result,) = tf.import_graph_def(tf.GraphDef.FromString(frozen), {"x:0": tf.ones([1, 4, 4, 1])}, ["out:0"])
    print(result.name, result.eval(), tf.global_variables())

with tf.Session(graph=tf.Graph()) as sess:
    bias = tf.get_variable("other/bias", [2])
    tf.train.init_from_checkpoint("./net", {"dense/": "other/"})
    sess.run(bias.initializer)
    print(bias.eval(), sess.run(bias * 2, {bias: [1, 2]}), bias.eval())
