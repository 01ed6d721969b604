"""Datasets, feature columns, checkpoints, SavedModels and estimators."""

import os
from pathlib import Path

import tensorflow as tf
from tensorflow import feature_column as fc


def listed(dataset):
    return list(dataset.as_numpy_iterator())


def numbers(count=6):
    return tf.data.Dataset.range(count)


def dense(features, *columns):
    return tf.keras.layers.DenseFeatures(columns)(features)


def counting(shape, dtype=None):
    return tf.reshape(tf.range(np.prod(shape), dtype=tf.float32), shape)


def saved():
    return tf.train.Checkpoint(w=tf.Variable([1.0, 2.0])).save("./model")


def examples():
    return tf.data.Dataset.from_tensors(({"x": [[1.0], [2.0]]}, [[3.0], [5.0]])).repeat(4)


def model_fn(features, labels, mode):
    predictions = features["x"] * tf.Variable(0.0, name="w")
    loss = tf.reduce_mean(tf.square(predictions - labels))
    step = tf.compat.v1.train.GradientDescentOptimizer(0.05).minimize(loss, tf.compat.v1.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, predictions, loss, step)


def regressor():
    return tf.estimator.Estimator(model_fn, os.path.abspath("run"))


def stopped_at(make_hook):
    """Train with a hook that finds two evaluations, of which the second has the lower loss."""
    model = regressor()
    for _ in range(2):
        model.train(examples, [make_hook(model)], steps=1).evaluate(examples)
    return model.train(examples, [make_hook(model)]).get_variable_value("global_step") < 6


def received(receiver_fn):
    with tf.Graph().as_default():
        receiver = receiver_fn()
        return [{key: x.shape.as_list() for key, x in each.items()} for each in receiver[:2]]


listed(tf.data.Dataset.from_tensor_slices({"a": T(3, 2), "b": (J(5, 3), B(3))}).batch(2))  # by value
listed(tf.data.Dataset.from_tensors(T(2)).repeat(2).enumerate(3))  # by value
listed(tf.data.Dataset.range(1, 8, 3, output_type=tf.float32)), listed(tf.data.Dataset.zip(numbers(), numbers(2)))
listed(tf.data.Dataset.from_generator(lambda n: ([1] * k for k in range(n)), tf.int32, [None], (3,)).padded_batch(2, [3], 9))
listed(numbers().map(lambda x: x * 2, 2).filter(lambda x: x > 2).take_while(lambda x: x < 9).prefetch(1).cache())
listed(numbers(3).flat_map(numbers)), listed(numbers(4).interleave(numbers, 2, 2))
listed(numbers().window(3, 2, 1, True).flat_map(lambda x: x.batch(3))), listed(numbers().batch(4, True).unbatch())
listed(numbers().skip(1).shard(2, 1).take(2).concatenate(numbers(1))), sorted(listed(numbers().shuffle(3)))
numbers().reduce(np.int64(1), lambda a, b: a + b), numbers(1).get_single_element(), numbers().apply(lambda x: x.take(2)).cardinality(), tf.data.experimental.cardinality(numbers().repeat())
Path("a.txt").write_text("one\ntwo\n"); listed(tf.data.TextLineDataset(tf.data.Dataset.list_files("./*.txt"), name="lines")), listed(tf.data.FixedLengthRecordDataset("a.txt", 3, 1, 1))

dense({"x": T(2, 2)}, fc.numeric_column("x", 2, normalizer_fn=tf.square), fc.bucketized_column(fc.numeric_column("x", 2), [0.0, 1.0]))
dense({"x": C([[1], [7]], "int64")}, fc.indicator_column(fc.categorical_column_with_identity("x", 3, 0)))
dense({"x": [["a", "b"]], "w": U(1, 2)}, fc.embedding_column(fc.weighted_categorical_column(fc.categorical_column_with_hash_bucket("x", 5), "w"), 2, "sqrtn", counting))
dense({"x": [["a"], ["z"]]}, fc.indicator_column(fc.categorical_column_with_vocabulary_list("x", ["a", "b"], num_oov_buckets=2)))
Path("words").write_text("a\nb\n"); dense({"x": [["b"], ["z"]]}, fc.indicator_column(fc.categorical_column_with_vocabulary_file("x", "words", default_value=0)))
dense({"x": [["a"], ["b"]], "y": [["c"], ["d"]]}, fc.indicator_column(fc.crossed_column(["x", "y"], 7)))
scope = tf.Graph().as_default(); scope.__enter__(); columns = fc.shared_embeddings([fc.categorical_column_with_identity(key, 3) for key in "ab"], 2); scope.__exit__(None, None, None); [x.name for x in columns]
str(fc.make_parse_example_spec([fc.numeric_column("x", 2), fc.categorical_column_with_identity("y", 3)]))

path = saved(); tf.train.latest_checkpoint("."), tf.train.get_checkpoint_state(".").model_checkpoint_path, tf.train.list_variables(path)
key = "w/.ATTRIBUTES/VARIABLE_VALUE"; tf.train.load_variable(saved(), key), tf.train.load_checkpoint(".").get_tensor(key)
module = tf.Module(); module.w = tf.Variable(2.0); module.f = tf.function(lambda x: x * module.w, [tf.TensorSpec([2])]); tf.saved_model.save(module, "out"); loaded = tf.saved_model.load("out"); tf.saved_model.contains_saved_model("out"), loaded.f(T(2))  # by value

tf.estimator.train_and_evaluate(regressor(), tf.estimator.TrainSpec(examples, 3), tf.estimator.EvalSpec(examples))[0]  # eager
tf.estimator.add_metrics(regressor(), lambda labels: {"labels": tf.compat.v1.metrics.mean(labels)}).evaluate(examples)["labels"]  # eager
stopped_at(lambda model: tf.estimator.experimental.make_early_stopping_hook(model, lambda: True, None, 1))  # eager
stopped_at(lambda model: tf.estimator.experimental.stop_if_lower_hook(model, "loss", threshold=99.0, run_every_secs=None, run_every_steps=1))  # eager
stopped_at(lambda model: tf.estimator.experimental.stop_if_higher_hook(model, "loss", 99.0, None, 0, None, 1))  # eager
stopped_at(lambda model: tf.estimator.experimental.stop_if_no_increase_hook(model, "loss", 1, None, 0, None, 1))  # eager
stopped_at(lambda model: tf.estimator.experimental.stop_if_no_decrease_hook(model, "loss", 1, None, 0, None, 1))  # eager
received(tf.estimator.export.build_parsing_serving_input_receiver_fn({"x": tf.io.FixedLenFeature([2], tf.float32)}))
received(lambda: tf.estimator.export.build_raw_serving_input_receiver_fn({"x": tf.zeros([3, 2])}, 5)())
