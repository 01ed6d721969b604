"""Estimators under 2.x: ready-made ones, Keras parts in a model_fn, early stopping, and DenseFeatures."""
import numpy as np
import tensorflow as tf

np.set_printoptions(precision=5, suppress=True)
rng = np.random.RandomState(4)
fc = tf.feature_column
data = {"size": rng.randn(12, 2).astype("float32"), "color": np.array(["red", "green", "teal"] * 4)}
labels = (data["size"][:, 0] + rng.randn(12) > 0).astype(int)
size, color = fc.numeric_column("size", 2), fc.categorical_column_with_vocabulary_list("color", ["red", "green"])
columns = [size, fc.embedding_column(color, 2, initializer=tf.constant_initializer(rng.randn(2, 2)))]
print((tf.constant(data["size"][:3]) @ tf.constant([[1.0], [2.0]])).numpy().ravel())
start = rng.randn(4, 2)


def input_fn():
    return tf.data.Dataset.from_tensor_slices((data, labels)).batch(6)


linear = tf.estimator.LinearClassifier([size, color]).train(lambda: input_fn().repeat(), steps=4)
print(sorted(linear.evaluate(input_fn).items()))


def model_fn(features, labels, mode):
    x = tf.keras.layers.DenseFeatures(columns)(features)
    model = tf.keras.Sequential([tf.keras.layers.Dense(2, kernel_initializer=tf.constant_initializer(start))])
    logits = model(x)
    loss = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)(labels, logits)
    if mode == tf.estimator.ModeKeys.EVAL:
        accuracy = tf.keras.metrics.SparseCategoricalAccuracy()
        accuracy.update_state(labels, logits)
        return tf.estimator.EstimatorSpec(mode, loss=loss, eval_metric_ops={"accuracy": accuracy})
    optimizer = tf.keras.optimizers.legacy.Adam(0.1)
    optimizer.iterations = tf.compat.v1.train.get_or_create_global_step()
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=optimizer.get_updates(loss, model.trainable_variables)[0])


estimator = tf.estimator.Estimator(model_fn, "custom")
stop = tf.estimator.experimental.stop_if_lower_hook(estimator, "loss", 50.0, run_every_secs=None, run_every_steps=1)
print(sorted(estimator.train(input_fn, [stop]).evaluate(input_fn).items()))
print("stopped early", estimator.train(lambda: input_fn().repeat(), [stop], 100).get_variable_value("global_step") < 10)

model = tf.keras.Sequential([tf.keras.layers.DenseFeatures(columns), tf.keras.layers.Dense(1, kernel_initializer="ones")])
model.compile("sgd", "mse")
print(model.fit(input_fn(), epochs=2, verbose=0).history)
