"""A script of the old school: flags, tf.app.run, queue inputs, summaries and the tutorials' MNIST."""
# recorded with: tensorflow 1.15.5
import gzip
import os
import struct

import numpy as np
import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

tf.app.flags.DEFINE_integer("batch", 2, "Rows in a batch.")
tf.flags.DEFINE_string(flag_name="folder", default_value="logs", docstring="Where events go.")
FLAGS = tf.app.flags.FLAGS
print(FLAGS.batch, FLAGS.folder)


def drain(sess, tensors):
    try:
        while True:
            print(*sess.run(tensors))
    except tf.errors.OutOfRangeError:
        print("drained")


def main(argv):
    print(FLAGS.batch, argv[1:])
    with tf.gfile.GFile("rows.csv", "w") as file:
        file.write("a,b\n1,0.5\n2,1.5\n3,2.5\n")
    key, line = tf.TextLineReader(1).read(tf.train.string_input_producer(["rows.csv"], num_epochs=1))
    rows = tf.train.batch([key] + tf.decode_csv(line, [[0], [0.0]]), 2, allow_smaller_final_batch=True)
    (number,) = tf.train.slice_input_producer([tf.range(4)], num_epochs=2, shuffle=False)
    squares = tf.train.batch([number * number], FLAGS.batch)
    with tf.name_scope("stats"):
        tf.summary.scalar("two words", tf.constant(1.5))
        tf.summary.histogram("spread", tf.range(4.0))
        tf.summary.image("picture", tf.ones([2, 3, 3, 1]))
    print(squares.shape, rows[1].shape)
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as sess:
        sess.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coordinator)
        drain(sess, rows)
        drain(sess, [squares])
        coordinator.request_stop()
        coordinator.join(threads)
        with tf.summary.FileWriter(FLAGS.folder, sess.graph) as writer:
            writer.add_summary(sess.run(tf.summary.merge_all(scope="stats")), 7)
            writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="own", simple_value=2)]), 8)
        print(sess.run(tf.string_split(["a b  c", "d"]).values))
    for event in tf.train.summary_iterator(tf.gfile.Glob("logs/*")[0]):
        for value in event.summary.value:
            print(event.step, value.tag, value.simple_value, value.histo.num, value.image.height)

    os.mkdir("digits")
    for part in ("train", "t10k"):
        with gzip.open("digits/%s-images-idx3-ubyte.gz" % part, "wb") as file:
            file.write(struct.pack(">4I", 2051, 5, 2, 2) + bytes(range(0, 200, 10)))
        with gzip.open("digits/%s-labels-idx1-ubyte.gz" % part, "wb") as file:
            file.write(struct.pack(">2I", 2049, 5) + bytes(range(5)))
    np.random.seed(0)
    digits = input_data.read_data_sets("digits", one_hot=True, validation_size=1)
    print(digits.train.images.shape, digits.train.labels.dtype, digits.validation.images, digits.test.num_examples)
    for _ in range(2):
        print(digits.train.next_batch(3, shuffle=False)[1].argmax(1), digits.train.epochs_completed)


tf.app.run(argv=["script", "--batch=3", "rest"])
