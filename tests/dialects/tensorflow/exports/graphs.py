"""1.x graphs to export. Each function adds one to the default graph, and gives its input, output and loss."""

import numpy as np
import tensorflow.compat.v1 as tf


def placeholder(*shape):
    return tf.placeholder(tf.float32, shape, "x")


def graph_images():
    x, training = placeholder(None, 6, 6, 2), tf.placeholder_with_default(False, [], "training")
    y = tf.layers.batch_normalization(tf.layers.conv2d(x, 3, 3, padding="same"), training=training)
    y = tf.layers.max_pooling2d(tf.nn.lrn(tf.nn.leaky_relu(y)), 2, 2)
    y = tf.layers.dropout(tf.layers.flatten(tf.layers.conv2d_transpose(y, 2, 3, 2)), training=training)
    y = tf.layers.dense(y, 3)
    return x, y, tf.losses.sparse_softmax_cross_entropy(tf.argmax(x[:, 0, :3, 0], 1), y)


def graph_recurrent():
    x, cells = placeholder(None, None, 2), tf.nn.rnn_cell
    lengths = tf.range(tf.shape(x)[0]) + 2
    y, _ = tf.nn.dynamic_rnn(cells.MultiRNNCell([cells.LSTMCell(3), cells.GRUCell(2)]), x, lengths, dtype=tf.float32)
    y, _ = tf.nn.dynamic_rnn(cells.BasicRNNCell(2), y, dtype=tf.float32, scope="plain")
    return x, y, tf.reduce_mean(tf.square(y - 1))


def graph_attention():
    x = placeholder(None, 4)
    words = tf.nn.embedding_lookup(tf.get_variable("table", [5, 4]), tf.cast(tf.abs(x), tf.int32) % 5)
    weights = tf.nn.softmax(tf.einsum("bik,bjk->bij", tf.layers.dense(words, 4), words))
    y = tf.matmul(weights, words) + tf.gather(weights, tf.argmax(words, 2), batch_dims=2)[..., None]
    mean, variance = tf.nn.moments(y, [2], keep_dims=True)
    y = (y - mean) * tf.rsqrt(variance + 1e-3)
    return x, y, tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=tf.ones_like(y), logits=y))


def estimator_columns(folder):
    """An Estimator with every kind of feature column, what it parses, and some serialized examples."""
    make = tf.feature_column
    age, job = make.numeric_column("age"), make.categorical_column_with_hash_bucket("job", 7)
    town = make.categorical_column_with_vocabulary_list("town", ["a", "b"], num_oov_buckets=2)
    rank, decade = make.categorical_column_with_identity("rank", 3), make.bucketized_column(age, [20, 40])
    wide = [town, decade, make.crossed_column([town, decade], 11)]
    deep = [age, make.embedding_column(job, 2), make.indicator_column(rank)]
    model = tf.estimator.DNNLinearCombinedClassifier(folder, wide, dnn_feature_columns=deep, dnn_hidden_units=[3])
    rows = {"age": np.float32([9, 30]), "job": np.array(["x", "y"]), "town": np.array(["a", "c"]), "rank": [0, 2]}
    model.train(lambda: tf.data.Dataset.from_tensors((rows, [0, 1])).repeat(), steps=2)

    def serialized(age, jobs, town, rank):
        record = tf.train.Example()
        features = record.features.feature
        features["age"].float_list.value.append(age)
        features["rank"].int64_list.value.append(rank)
        features["job"].bytes_list.value.extend(jobs)
        features["town"].bytes_list.value.append(town)
        return record.SerializeToString()

    examples = [serialized(9, [b"x"], b"a", 0), serialized(30, [b"y"], b"c", 2), serialized(50, [b"x", b"z"], b"b", 1)]
    return model, make.make_parse_example_spec(wide + deep), examples


def example(x):
    return np.random.RandomState(0).randn(*(size or 3 for size in x.shape.as_list())).astype("float32")


GRAPHS = {name: make for name, make in globals().items() if name.startswith(("graph_", "estimator_"))}
