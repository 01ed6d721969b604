"""What 1.x spells its own way in tf.image, tf.strings, tf.test and CTC, and its tables and queues."""

import tensorflow as tf


def parts(x):
    return tf.nest.flatten(x, expand_composites=True)


def in_session(function):
    with tf.Graph().as_default(), tf.Session() as session:
        return function(session)


def slopes(session):
    x = tf.constant([1.0, 2.0], tf.float64)
    y = tf.reduce_sum(x * x) * tf.ones([3], tf.float64)
    return tf.test.compute_gradient(x, [2], y, [3], np.array([3.0, 4.0])), tf.test.compute_gradient_error(x, [2], y, [3]) < 1e-6


def looked_up(session):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(tf.strings.upper(["a", "b"]), [4, 5]), 0)
    session.run(tf.tables_initializer())
    return session.run(table.lookup(tf.constant(["B", "b"])))


def monitored(session):
    queue = tf.FIFOQueue(2, tf.int32, [])
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(7)]))
    taken = queue.dequeue_many(5)
    with tf.train.MonitoredSession() as running:
        return running.run(taken)


x = U(1, 4, 6, 1); tf.image.resize_area(x, [2, 4]), tf.image.resize_image_with_pad(x, 8, 8), tf.image.crop_and_resize(x, [[0.1, 0.2, 0.9, 0.7]], [0], [2, 2]), tf.extract_image_patches(x, [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID"), tf.image.draw_bounding_boxes(x, [[[0.0, 0.2, 0.9, 0.7]]])  # no gradient
tf.image.sample_distorted_bounding_box([20, 30, 3], tf.zeros([1, 0, 4]), use_image_if_no_bounding_boxes=True)  # random
parts([tf.strings.split(["a b", "c"]), tf.strings.split("a,b", ",", result_type="RaggedTensor"), tf.string_split(["a b"], result_type="RaggedTensor")])  # by value
x = T(5, 2, 4); labels = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [1, 1, 2], [2, 2]); tf.nn.ctc_loss(labels, x, [5, 4])  # by value
parts(tf.nn.ctc_beam_search_decoder(T(5, 2, 4), [5, 4])[0])  # by value, no gradient
in_session(slopes), in_session(looked_up), in_session(monitored)  # eager
