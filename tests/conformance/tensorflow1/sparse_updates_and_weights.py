"""Edges of 1.x: sparse updates, weights and ranks known only at run time, frozen layers, cells and feature columns."""
import numpy as np
import tensorflow as tf

np.set_printoptions(precision=4, suppress=True, linewidth=200)
feeds = {}


def show(label, build):
    """`build` gives fetches, or steps to take and then fetches."""
    feeds.clear()
    with tf.Graph().as_default(), tf.Session() as session:
        try:
            *steps, fetches = build()
            session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
            for step in steps:
                session.run(step, feeds)
            print(label, *[np.ravel(x) + 0 for x in tf.nest.flatten(session.run(fetches, feeds))])
        except (ValueError, tf.errors.InvalidArgumentError):
            print(label, "refused")


def fed(value, dtype=tf.float32):
    x = tf.placeholder(dtype)
    feeds[x] = value
    return x


def waves(shape, dtype=None, partition_info=None):
    return tf.constant(np.sin(np.arange(np.prod(shape)) + 1.0).reshape(shape), tf.float32)


class Squaring(tf.train.Optimizer):
    def __init__(self):
        super().__init__(False, "Squaring")

    def _apply_dense(self, grad, var):
        return tf.assign_sub(var, grad + 1)

    def _apply_sparse(self, grad, var):
        return tf.scatter_sub(var, grad.indices, grad.values**2)


def sparse_steps(optimizer):
    table = tf.Variable([1.0, 2.0, 3.0])
    grads = [tf.IndexedSlices(tf.constant([0.5, 1.0]), tf.constant(rows)) for rows in ([0, 0], [2, 1])]
    return [optimizer.apply_gradients([(grad, table)]) for grad in grads] + [table]


show("own rule", lambda: sparse_steps(Squaring()))
show("no dense shape", lambda: sparse_steps(tf.train.MomentumOptimizer(0.1, 0.9)))

P = np.float32([[0.2, 1, 0], [0.5, 0.25, 0.25]])
show("many halves", lambda: [tf.losses.compute_weighted_loss(tf.fill([70000], np.float16(2)))])
show("integers", lambda: [tf.losses.compute_weighted_loss(tf.constant([1, 2]), [0.5, 1.5])])
show("columns", lambda: [tf.losses.sparse_softmax_cross_entropy([[1], [0]], P, np.float32([[2], [1]]))])
show("wider weights", lambda: [tf.losses.mean_squared_error(P[:, :1], P[:, 1:2], P)])
show("weights of a row", lambda: [tf.losses.mean_squared_error(P, 2 * P, fed([1, 2, 3]))])
LABELS, GUESSES = np.array([1, 0, 1, 1]), np.array([1, 1, 0, 1])
for metric in (tf.metrics.accuracy, tf.metrics.mean_squared_error, tf.metrics.precision):
    show("unknown ranks", lambda: [metric(fed(LABELS[:, None]), fed(GUESSES), fed([[1], [2], [3], [4]]))[1]])
show("weights without an axis", lambda: [tf.metrics.mean(fed(LABELS[:, None]), fed([1, 2, 3, 4]))[1]])
show("confusions", lambda: [tf.metrics.mean_iou(tf.constant(LABELS), tf.constant(GUESSES), 2)[1]])
show("logits", lambda: [tf.metrics.precision_at_thresholds(tf.constant([1, 0]), tf.constant([2.0, -1.0]), [0.5])[1]])
show("no such class", lambda: [tf.distributions.Categorical(logits=P).log_prob([5, 0])])


def tracked(outputs):
    return tf.get_collection(tf.GraphKeys.UPDATE_OPS), outputs, [outputs, tf.global_variables()[-2:]]


SEQUENCES = np.sin(np.arange(12, dtype=np.float32)).reshape(2, 3, 2)
show("frozen", lambda: tracked(tf.layers.batch_normalization(tf.constant(SEQUENCES), trainable=False, training=True)))
show("frozen slim", lambda: tracked(tf.contrib.layers.batch_norm(tf.constant(SEQUENCES), 0.5, trainable=False)))
show("least epsilon", lambda: tracked(tf.contrib.layers.batch_norm(tf.constant(P / 1000), 0.5, epsilon=1e-7)))


def unrolled(cell, lengths):
    x = tf.constant(SEQUENCES)
    with tf.variable_scope("net", initializer=waves):
        outputs, _ = tf.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
    return [[outputs, tf.gradients(outputs, x)]]


for limit in (-1, 0.1):
    show("block cell", lambda: unrolled(tf.contrib.rnn.LSTMBlockCell(1, cell_clip=limit), [2, 3]))
show("one length", lambda: unrolled(tf.nn.rnn_cell.GRUCell(1), fed([2], tf.int32)))


class Passing(tf.nn.rnn_cell.RNNCell):
    state_size = output_size = 64

    def call(self, inputs, state):
        return inputs, state


def quarters_kept():
    outputs, _ = tf.nn.rnn_cell.DropoutWrapper(Passing(), 0.5, 0.5, seed=1)(tf.ones([64, 64]), tf.ones([64, 64]))
    return [tf.round(4 * tf.reduce_mean(tf.sign(outputs)))]


show("two masks", quarters_kept)

columns = tf.feature_column


def sparse(values, last_row=2):
    return tf.SparseTensor([[0, 0], [0, 1], [last_row, 0]], values, [last_row + 1, 2])


def counted(column, **features):
    return [columns.input_layer(features, [columns.indicator_column(column)])]


def embedded(last_row):
    column = columns.embedding_column(columns.categorical_column_with_identity("x", 4), 1, initializer=waves)
    outputs = columns.input_layer({"x": sparse(np.int64([1, 2, 3]), last_row)}, [column])
    return tf.train.FtrlOptimizer(0.1).minimize(tf.reduce_sum((outputs - 1) ** 2)), tf.trainable_variables()


show("nan", lambda: counted(columns.bucketized_column(columns.numeric_column("x"), [0.0]), x=[np.nan, -1]))
show("minus one", lambda: counted(columns.categorical_column_with_vocabulary_list("x", [-1, 2]), x=sparse(np.int64([-1, 2, 5]))))
known = columns.categorical_column_with_vocabulary_list("x", [1, 2])
show("unknown in a cross", lambda: counted(columns.crossed_column([known, "y"], 4), x=np.int64([7, 1]), y=np.int64([3, 4])))
show("padding moves no row", lambda: embedded(1))
show("an empty example does", lambda: embedded(2))
