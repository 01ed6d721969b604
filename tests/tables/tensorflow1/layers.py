"""`tf.layers`, recurrent networks, feature columns and contrib's layers."""

import tensorflow as tf
from tensorflow import feature_column as fc
from tensorflow.contrib import framework, layers, legacy_seq2seq, rnn, seq2seq, slim


def waves(shape, dtype=tf.float32, partition_info=None):
    return tf.constant(np.sin(np.arange(1, 1 + np.prod(shape, dtype=int))).reshape(shape) / 2, dtype)


def built(function):
    """The result, with variables that start alike everywhere, and their names."""
    with tf.variable_scope("", initializer=waves):
        return function(), [(x.name, x.shape.as_list()) for x in tf.global_variables()]


def names(variables):
    return [x.name for x in variables]


def scoped(function):
    with framework.arg_scope([layers.fully_connected], activation_fn=tf.tanh, weights_initializer=waves):
        return built(function)


def after(step, *fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(step)  # which gives the loss from before or after the step, as it happens
        return session.run(fetches)


def words():
    return fc.categorical_column_with_vocabulary_list("word", ["a", "b", "c"])


built(lambda: tf.layers.dense(T(2, 3), 2, tf.tanh, name="out")), built(lambda: tf.layers.dense(T(2, 3), 2, name="out", reuse=True))
built(lambda: tf.layers.dense(T(2, 3), 2, None, False, None, None, tf.nn.l2_loss, trainable=False)), tf.losses.get_regularization_loss(), names(tf.trainable_variables())
built(lambda: tf.layers.Dense(2, tf.nn.relu, True, None, tf.ones_initializer())(T(2, 2, 3)))
built(lambda: tf.layers.conv1d(T(1, 6, 2), 2, 2, 1, "valid", "channels_last", 2, tf.tanh))
built(lambda: tf.layers.conv2d(T(1, 4, 4, 2), 2, 3, 2, "SAME", name="c")), built(lambda: tf.layers.Conv2D(1, 2, use_bias=False)(T(1, 3, 3, 1)))
built(lambda: tf.layers.conv3d(T(1, 3, 3, 3, 1), 2, 2))
built(lambda: tf.layers.conv2d_transpose(T(1, 2, 2, 2), 1, 3, 2, "same", "channels_last", tf.tanh))
built(lambda: tf.layers.conv3d_transpose(T(1, 2, 2, 2, 1), 1, 2, 2))
built(lambda: tf.layers.separable_conv1d(T(1, 5, 2), 3, 2, depth_multiplier=2))
built(lambda: tf.layers.separable_conv2d(T(1, 4, 4, 2), 3, 2, 2, pointwise_regularizer=tf.nn.l2_loss)), tf.losses.get_regularization_loss()
tf.layers.max_pooling1d(T(1, 5, 2), 2, 2, "same"), tf.layers.average_pooling1d(T(1, 5, 2), 2, 1)
tf.layers.max_pooling2d(T(1, 4, 4, 1), 2, 2), tf.layers.average_pooling2d(T(1, 3, 3, 1), 2, 2, "same")
tf.layers.max_pooling3d(T(1, 2, 2, 4, 1), 2, 2), tf.layers.average_pooling3d(T(1, 2, 2, 4, 1), 2, 2)
tf.layers.flatten(T(2, 2, 3), "flat", "channels_first"), tf.layers.dropout(T(2, 3), 0.5)
built(lambda: tf.layers.batch_normalization(T(4, 3), 1, 0.9, 0.01, training=True)), len(tf.get_collection("update_ops"))
built(lambda: tf.layers.batch_normalization(T(2, 2, 2, 3), -1, 0.9, 0.01, False, True, None, waves, waves, tf.ones_initializer(), None, None, None, None, False, True, "norm"))

built(lambda: tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(2), T(2, 3, 2), [3, 2], dtype=tf.float32))
built(lambda: tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(3, True, 0.5, num_proj=2), T(3, 2, 2), dtype=tf.float32, time_major=True))
built(lambda: tf.nn.bidirectional_dynamic_rnn(tf.nn.rnn_cell.GRUCell(2), tf.nn.rnn_cell.BasicRNNCell(2), T(2, 3, 2), [3, 2], dtype=tf.float32))
built(lambda: tf.nn.static_rnn(tf.nn.rnn_cell.MultiRNNCell([rnn.BasicLSTMCell(2), rnn.ResidualWrapper(rnn.GRUCell(2))]), [T(2, 2), T(2, 2)], dtype=tf.float32))
built(lambda: tf.nn.static_bidirectional_rnn(rnn.GRUCell(2), rnn.GRUCell(1), [T(2, 2), T(2, 2)], dtype=tf.float32, sequence_length=[2, 1]))
built(lambda: rnn.stack_bidirectional_dynamic_rnn([rnn.GRUCell(2)], [rnn.GRUCell(2)], T(2, 3, 2), dtype=tf.float32))
built(lambda: legacy_seq2seq.rnn_decoder([T(2, 2), T(2, 2)], T(2, 2), rnn.GRUCell(2), lambda y, _: y * 2))
legacy_seq2seq.sequence_loss([T(2, 3), T(2, 3)], [J(3, 2), J(3, 2)], [U(2), U(2)]), legacy_seq2seq.sequence_loss_by_example([T(2, 3)], [J(3, 2)], [U(2)], False)
seq2seq.sequence_loss(T(2, 3, 4), J(4, 2, 3), U(2, 3), average_across_batch=False)

built(lambda: fc.input_layer({"x": T(2, 2), "word": [["a"], ["c"]]}, [fc.numeric_column("x", 2), fc.embedding_column(words(), 2, "sum", waves)]))
built(lambda: fc.linear_model({"x": T(2, 1), "word": [["a"], ["c"]]}, [fc.numeric_column("x"), words()], 2))
built(lambda: fc.input_layer({"word": [["a"], ["c"]]}, fc.shared_embedding_columns([words()], 2, initializer=waves)))[0]
tf.gfile.Open("w", "w").write("a\nb\n"); fc.categorical_column_with_vocabulary_file("word", "w", 2, 3).num_buckets

built(lambda: layers.fully_connected(T(2, 3), 2, tf.tanh, weights_initializer=waves, scope="fc")), names(tf.model_variables())
built(lambda: layers.linear(T(2, 3), 2, weights_initializer=waves, biases_initializer=None))
built(lambda: layers.conv1d(T(1, 4, 2), 2, 2, weights_initializer=waves))
built(lambda: layers.conv2d(T(2, 4, 4, 1), 2, 3, 2, normalizer_fn=layers.batch_norm, weights_initializer=waves))
built(lambda: layers.conv2d_transpose(T(1, 2, 2, 1), 2, 2, 2, "VALID", "NHWC", None, weights_initializer=waves))
built(lambda: layers.separable_conv2d(T(1, 3, 3, 2), 2, 2, 2, weights_initializer=waves)), built(lambda: layers.separable_conv2d(T(1, 3, 3, 2), None, 2, weights_initializer=waves))
built(lambda: layers.batch_norm(T(4, 2), 0.9, scale=True, updates_collections=None))[0]
built(lambda: layers.layer_norm(T(2, 2, 3), begin_norm_axis=2)), built(lambda: layers.instance_norm(T(1, 2, 2, 2), activation_fn=tf.tanh))
built(lambda: layers.instance_norm(T(1, 2, 2, 3), param_initializers={"gamma": waves}, data_format="NCHW"))
layers.max_pool2d(T(1, 4, 4, 1), 2), layers.avg_pool2d(T(1, 3, 3, 1), 2, 1, "SAME"), layers.flatten(T(2, 2, 2))
layers.dropout(T(2, 2), 0.5, is_training=False), layers.softmax(T(2, 3)), layers.one_hot_encoding(J(3, 2), 3, 2.0, -1.0)
built(lambda: layers.embed_sequence(J(4, 2, 2), 4, 2, initializer=waves))
scoped(lambda: layers.stack(T(2, 2), layers.fully_connected, [3, 2], scope="fc")), scoped(lambda: layers.repeat(T(2, 2), 2, layers.fully_connected, 2))
layers.l1_regularizer(0.5)(T(3)), layers.l2_regularizer(0.5)(T(3)), layers.l1_l2_regularizer(0.5, 0.2)(T(3)), layers.apply_regularization(tf.nn.l2_loss, [T(2), T(3)])
layers.xavier_initializer(False)([2, 3]), layers.variance_scaling_initializer(1.0, "FAN_OUT", True)([2, 3]), tf.uniform_unit_scaling_initializer(2.0)([2, 3])  # random
tf.constant_initializer([1, 2])([2, 2]), tf.zeros_initializer(tf.int32)([2]), tf.ones_initializer()([2])
x = tf.Variable([3.0, 4.0]); after(layers.optimize_loss(tf.reduce_sum(x * x), tf.train.create_global_step(), 0.1, "SGD", clip_gradients=1.0), x, tf.train.get_global_step())
x = tf.Variable([3.0, 4.0]); after(layers.optimize_loss(tf.reduce_sum(x * x), tf.train.create_global_step(), 0.1, "Momentum", None, {x: 2.0}, increment_global_step=False), x, tf.train.get_global_step())
x = tf.Variable([3.0, 4.0]); after(slim.learning.create_train_op(tf.reduce_sum(x * x), tf.train.GradientDescentOptimizer(0.1), clip_gradient_norm=2.0), x)
layers.flatten(T(2, 2, 2), "ends", "flat"); list(slim.utils.convert_collection_to_dict("ends", True)), tf.get_collection("ends")
framework.variable("a/w", [2]); framework.model_variable("b/w", [2], trainable=False); names(framework.get_variables("a")), names(framework.get_model_variables()), names(framework.get_trainable_variables()), names(framework.get_variables_by_name("w")), names(framework.get_variables_to_restore(exclude=["a"]))
f = framework.add_arg_scope(lambda a=1: a); scope = framework.arg_scope([f], a=2); scope.__enter__(); inside = f(); scope.__exit__(None, None, None); inside, f()
