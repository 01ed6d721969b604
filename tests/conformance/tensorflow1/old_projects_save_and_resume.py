"""Savers given a folder, tables, shards, timeouts, and the names and orders that old projects rely on."""
# recorded with: tensorflow 1.15.5
import os
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.contrib.tensorboard.plugins import projector
from tensorflow.core.example import example_pb2
from tensorflow.core.framework import graph_pb2
from tensorflow.python import debug  # noqa: F401
from tensorflow.python.client import timeline  # noqa: F401
from tensorflow.python.ops import control_flow_ops

np.set_printoptions(precision=4, suppress=True)
os.chdir(tempfile.mkdtemp())
graph, ones = tf.get_default_graph(), tf.ones_initializer()


def names(variables):
    print(*[x.op.name for x in variables])


def attempt(function):
    try:
        print(function())
    except tf.errors.OpError as error:
        print(type(error).__name__)


w = tf.Variable([1.0, 2.0], name="w")
table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1, name="seen")
saver, sess = tf.train.Saver(), tf.Session()
sess.run([w.initializer, table.insert(["a"], tf.constant([3], tf.int64))])
print(sess.run(tf.scatter_add(tf.scatter_update(w, [0], [7.0]), [1], [1.0])))
print(saver.save(sess, os.getcwd() + "/runs/")[-5:], tf.train.list_variables("runs"))
sess = tf.Session()
saver.restore(sess, tf.train.latest_checkpoint("runs"))
print(*sess.run(["w/read:0", table.lookup(tf.constant(["a", "b"]))]))
sess.run(w.assign([0.0, 0.0]))
tf.train.Saver({"w": graph.get_tensor_by_name("w:0")}).restore(sess, "runs/")
print(sess.run(control_flow_ops.with_dependencies([w.assign_add([1.0, 1.0])], tf.constant(0))), sess.run(w))

x = tf.reshape(tf.range(8.0), [1, 2, 2, 2], name="x")
y = tf.layers.conv2d(x, 1, 2, kernel_initializer=ones, bias_initializer=ones, name="conv")
print(y.name, x.consumers()[0].name.split("/")[0])
tf.contrib.slim.batch_norm(x, scale=True, updates_collections=None, scope="inline")
tf.contrib.slim.batch_norm(x, scale=True, scope="later")
names(tf.trainable_variables("inline|later"))
average, moments = tf.train.ExponentialMovingAverage(0.5), tf.nn.moments(x, [0, 1, 2])
average.apply(moments)
names(map(average.average, moments))

shards = [tf.constant([0.0, 1.0, 2.0]), tf.constant([10.0, 11.0])]
print(*sess.run([tf.nn.embedding_lookup(shards, [0, 1, 3, 4], strategy) for strategy in ("mod", "div")]))
rows = tf.get_variable("rows", [6, 1], initializer=ones, partitioner=tf.fixed_size_partitioner(2))


class Summing(tf.nn.rnn_cell.RNNCell):
    state_size = output_size = 2

    def __init__(self):
        pass

    def __call__(self, inputs, state, scope=None):
        return inputs + state, inputs + state


summed, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.MultiRNNCell([Summing(), Summing()]), x[0], dtype=tf.float32)
sess.run(tf.global_variables_initializer())
print(*sess.run([tf.nn.embedding_lookup(rows, [5]), summed[0, -1]]))

waiting = tf.FIFOQueue(2, tf.int32).dequeue()
attempt(lambda: sess.run(waiting, options=tf.RunOptions(timeout_in_ms=20)))
attempt(lambda: sess.run(tf.py_func(lambda: next(iter([])), [], tf.float32)))

with tf.summary.FileWriter("logs") as writer:
    picture, counts = tf.Summary.Image(encoded_image_string=b"png", height=1), tf.HistogramProto(bucket=[2.0])
    values = [tf.Summary.Value(tag="picture", image=picture), tf.Summary.Value(tag="counts", histo=counts)]
    writer.add_summary(tf.Summary(value=values), 3)
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name=w.name).sprite.single_image_dim.extend([28, 28])
    projector.visualize_embeddings(writer, config)
(events,) = tf.gfile.Glob("logs/events*")
print([(event.step, value.tag) for event in tf.train.summary_iterator(events) for value in event.summary.value])
print(open("logs/projector_config.pbtxt").read())

with tf.Graph().as_default() as first:
    open_ended = [np.int64([bound]) for bound in (1, 2**63 - 1, 1)]
    tf.strided_slice(tf.placeholder(tf.float32, [3], "x"), *open_ended, name="y")
with tf.Graph().as_default() as second:
    tf.import_graph_def(first.as_graph_def(), name="")
print(sess.run(tf.import_graph_def(second.as_graph_def(), {"x:0": tf.range(3.0)}, ["y:0"]))[0])

with tf.Graph().as_default():
    x = tf.placeholder(tf.float32, [1, 2, 2, 1], "x")
    tf.summary.scalar("sum", tf.reduce_sum(x)), tf.summary.histogram("all", x), tf.summary.image("picture", x)
    meta_graph = tf.train.export_meta_graph()
print([node.op for node in meta_graph.graph_def.node if "Summary" in node.op])
with tf.Session(graph=tf.Graph()) as resumed:
    tf.train.import_meta_graph(meta_graph)
    summary = tf.Summary.FromString(resumed.run(tf.summary.merge_all(), {"x:0": np.ones([1, 2, 2, 1])}))
print([(value.tag, value.simple_value, value.histo.num, value.image.width) for value in summary.value])

with tf.device(tf.train.replica_device_setter(0)):
    print(sess.run(tf.hessians(tf.reduce_prod(w) ** 2, w))[0])
print(graph_pb2.GraphDef is tf.GraphDef, example_pb2.Example is tf.train.Example)

target = tf.Variable(w.initialized_value())
sess.run(w.assign([5.0, 6.0]))
sess.run([target.initializer])
sess.run(w.assign([0.0, 0.0]))
print(sess.run(target))
with tf.Session() as fresh:
    fresh.run(target.initializer)
    print(fresh.run(target))
keeps_all = tf.train.Saver([w], max_to_keep=None)
for step in range(2):
    keeps_all.save(sess, "all/w", step, write_meta_graph=False)
print(*tf.train.get_checkpoint_state("all").all_model_checkpoint_paths, len(tf.gfile.Glob("all/*.index")))

with tf.Session(graph=tf.Graph()) as warm:
    w = tf.get_variable("w", [2], initializer=ones)
    doubled = tf.Variable(w * 2)
    tf.train.ExponentialMovingAverage(0.9).apply([w])
    tf.train.init_from_checkpoint("all", {"w": "w"})
    warm.run(tf.global_variables_initializer())
    print(warm.run(w))

    warm.run(w.assign([1.0, 2.0]))
    x = tf.placeholder(tf.float32, [2])
    hidden, target = w * x, tf.stop_gradient(w * 5)
    slopes = tf.gradients(tf.reduce_sum(hidden**2 + target * w), [w, hidden])
    for _ in range(40):
        found = warm.run(slopes, {x: [3.0, 4.0], hidden: [1.0, 10.0], target: [0.5, 0.5]})
    print(*found)
