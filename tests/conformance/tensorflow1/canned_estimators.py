"""Feature columns, and the linear and combined estimators on them."""
import numpy as np
import tensorflow as tf
from tensorflow.python.feature_column.feature_column import _LazyBuilder

np.set_printoptions(precision=5, suppress=True)
rng = np.random.RandomState(3)
fc = tf.feature_column
data = {
    "size": rng.randn(12, 2).astype("float32"),
    "color": np.array(["red", "green", "teal", ""] * 3),
    "word": np.array([["a", "b"], ["c", ""], ["a", "a"]] * 4),
    "kind": rng.randint(0, 3, 12),
    "weight": rng.rand(12).astype("float32"),
}
labels = (data["size"][:, 0] > 0).astype(int)
size = fc.numeric_column("size", 2, normalizer_fn=lambda x: x / 2)
buckets = fc.bucketized_column(size, [-0.2, 0.3])
color = fc.categorical_column_with_vocabulary_list("color", ["red", "green"], num_oov_buckets=2)
word, kind = fc.categorical_column_with_hash_bucket("word", 5), fc.categorical_column_with_identity("kind", 3)
cross = fc.crossed_column(["word", color, buckets], 7)
embedded = fc.embedding_column(word, 2, "sqrtn", tf.constant_initializer(rng.randn(5, 2)))
dense = [size, buckets, embedded, fc.indicator_column(fc.weighted_categorical_column(kind, "weight"))]
layer = fc.input_layer({key: tf.constant(x[:3]) for key, x in data.items()}, [*dense, fc.indicator_column(cross)])
ids = word._get_sparse_tensors(_LazyBuilder({"word": data["word"][:2]})).id_tensor
with tf.train.MonitoredSession() as sess:
    print(sess.run(layer), [v.name for v in tf.global_variables()])
    print(ids.eval(session=sess).indices, ids.eval(session=sess).values)


def show(estimator, targets, hooks=None):
    input_fn = tf.estimator.inputs.numpy_input_fn(data, targets, batch_size=6, num_epochs=2, shuffle=False)
    print(sorted(estimator.train(input_fn, hooks).evaluate(input_fn).items()))
    print(sorted(next(estimator.predict(input_fn)).items()))


wide = [size, buckets, color, kind, cross]
logged = ["linear/head/truediv", "linear/head/weighted_loss/Sum"]
hook = tf.train.LoggingTensorHook(logged, 2, formatter=lambda values: print([values[name] for name in logged]))
show(tf.estimator.LinearClassifier(wide, "linear", weight_column="weight"), labels, [hook])
print(tf.train.load_variable("linear", "linear/linear_model/color/weights").ravel())
named = np.array(["x", "y", "z"])[data["kind"]]
show(tf.estimator.LinearClassifier(wide, n_classes=3, label_vocabulary=["x", "y", "z"], optimizer="Adagrad"), named)

with tf.Graph().as_default(), tf.Session() as sess:
    shapes = {"hiddenlayer_0/kernel": (13, 3), "logits/kernel": (3, 1)}
    start = [tf.Variable(rng.randn(*shapes[name]).astype("float32"), name="dnn/" + name) for name in sorted(shapes)]
    sess.run(tf.variables_initializer(start))
    settings = tf.estimator.WarmStartSettings(tf.train.Saver().save(sess, "start/net"), ".*kernel")
combined = tf.estimator.DNNLinearCombinedRegressor(
    linear_feature_columns=[color], dnn_feature_columns=dense, dnn_hidden_units=[3], warm_start_from=settings
)
show(combined, data["size"][:, 1])
