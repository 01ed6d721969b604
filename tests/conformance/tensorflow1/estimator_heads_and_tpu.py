"""Heads under a model of one's own and a ready-made one, a TPUEstimator without a TPU, and a served model."""
import numpy as np
import tensorflow as tf

X = np.sin(np.arange(24, dtype="float32")).reshape(8, 3)
LABELS = {
    "kind": np.array([b"a", b"b", b"c", b"a"] * 2),
    "spam": (X[:, :1] > 0).astype("float32"),
    "tags": (X[:, ::-1] > 0.2).astype("int64"),
    "count": np.arange(8, dtype="float32"),
}
heads, column = tf.contrib.estimator, tf.feature_column.numeric_column("x", 3)


def batches(labels, size=4):
    return tf.data.Dataset.from_tensor_slices(({"x": X, "w": np.arange(1.0, 9, dtype="float32")}, labels)).batch(size)


def show(results):
    for key in sorted(results, key=str):
        value = np.asarray(results[key])
        print(key, np.round(value.astype(float), 3).tolist() if value.dtype.kind == "f" else value.tolist())


def several(features, labels, mode):
    head = heads.multi_head(
        [
            heads.multi_class_head(3, "w", ["a", "b", "c"], name="kind"),
            heads.binary_classification_head(thresholds=[0.6], name="spam"),
            heads.multi_label_head(3, thresholds=[0.4], classes_for_class_based_metrics=[1], name="tags"),
            heads.poisson_regression_head(name="count"),
        ],
        [1.0, 2.0, 1.0, 0.1],
    )
    logits = tf.layers.dense(features["x"], head.logits_dimension, kernel_initializer=tf.zeros_initializer())
    return head.create_estimator_spec(features, mode, logits, labels, tf.train.GradientDescentOptimizer(0.5))


model = tf.estimator.Estimator(several).train(lambda: batches(LABELS))
show(model.evaluate(lambda: batches(LABELS)))
show(next(model.predict(lambda: batches(LABELS))))

linear = tf.estimator.LinearEstimator(heads.logistic_regression_head(), [column], optimizer="SGD")
linear = heads.forward_features(linear.train(lambda: batches(LABELS["spam"])), "w")
show(next(linear.predict(lambda: batches(LABELS["spam"]))))
print(tf.estimator.classifier_parse_example_spec([column], "y", weight_column="w")["y"])
print(sorted(tf.estimator.regressor_parse_example_spec([column], "y", label_dimension=2)))


def on_tpu(features, labels, mode, params):
    guess = tf.layers.dense(features["x"], 1, kernel_initializer=tf.ones_initializer())[:, 0]
    if mode == "infer":
        return tf.contrib.tpu.TPUEstimatorSpec(mode, {"guess": guess})
    loss = tf.losses.mean_squared_error(labels, guess)
    step = tf.train.GradientDescentOptimizer(params["rate"]).minimize(loss, tf.train.get_global_step())
    metrics = lambda a, b: {"error": tf.metrics.mean_absolute_error(a, b)}, [labels, guess]
    print(mode, params["batch_size"])
    return tf.contrib.tpu.TPUEstimatorSpec(mode, None, loss, step, metrics)


config = tf.contrib.tpu.RunConfig(model_dir="run", tpu_config=tf.contrib.tpu.TPUConfig(iterations_per_loop=5))
model = tf.contrib.tpu.TPUEstimator(on_tpu, None, config, {"rate": 0.1}, False, 2, 8, export_to_tpu=False)
receiver = tf.estimator.export.build_raw_serving_input_receiver_fn({"x": tf.zeros([1, 3], name="x")})
best = tf.estimator.BestExporter("best", receiver)
tf.estimator.train_and_evaluate(
    model,
    tf.estimator.TrainSpec(lambda params: batches(LABELS["count"], params["batch_size"]), 3),
    tf.estimator.EvalSpec(lambda params: batches(LABELS["count"], params["batch_size"]), exporters=best),
)
show(model.evaluate(lambda params: batches(LABELS["count"], params["batch_size"])))
print(model.config.tpu_config.iterations_per_loop, best.export(model, "other", None, {"loss": 1e9}, False))
folder = model.export_saved_model("served", receiver)
show(tf.contrib.predictor.from_saved_model(folder)({"x": X[:2]}))
