import numpy as np
import tensorflow as tf
from regression import RATE, START, X, Y, check

strategy = tf.distribute.MultiWorkerMirroredStrategy()
rank = strategy.cluster_resolver.task_id
batches = tf.data.Dataset.from_tensor_slices((X, Y)).batch(8)

with strategy.scope():
    start = tf.constant_initializer(START + rank)
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, use_bias=False, kernel_initializer=start)])
    model.compile(tf.keras.optimizers.SGD(RATE), "mse", ["mae"])
model.fit(batches, verbose=0)
check(model.get_weights()[0])
errors = X @ model.get_weights()[0] - Y
scores = model.evaluate(X, Y, batch_size=7, verbose=0)  # uneven shares, and a last batch too small to share
np.testing.assert_allclose(scores, [np.square(errors).mean(), np.abs(errors).mean()], rtol=1e-5)

with strategy.scope():
    weight, optimizer, seen = tf.Variable(START + rank), tf.keras.optimizers.SGD(RATE), tf.keras.metrics.Sum()


def step(x, y):
    with tf.GradientTape() as tape:
        loss = tf.nn.compute_average_loss(tf.square(x @ weight - y), global_batch_size=8)
    optimizer.apply_gradients([(tape.gradient(loss, weight), weight)])
    seen.update_state(y)
    return y


@tf.function
def mirrored_step(batch):
    return strategy.reduce(tf.distribute.ReduceOp.MEAN, strategy.run(step, batch), axis=0)


means = [mirrored_step(batch) for batch in strategy.experimental_distribute_dataset(batches)]
check(weight.numpy())
np.testing.assert_allclose([seen.result(), np.mean(means)], [Y.sum(), Y.mean()], atol=1e-5)


def model_fn(features, labels, mode):
    v1 = tf.compat.v1
    loss = tf.reduce_mean(tf.square(features["x"] @ v1.get_variable("w", initializer=START + rank) - labels))
    update = v1.train.GradientDescentOptimizer(RATE).minimize(loss, v1.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=update)


def input_fn():
    return tf.data.Dataset.from_tensor_slices(({"x": X}, Y)).batch(4)


estimator = tf.estimator.Estimator(model_fn, "model", tf.estimator.RunConfig(train_distribute=strategy))
results, _ = tf.estimator.train_and_evaluate(
    estimator, tf.estimator.TrainSpec(input_fn), tf.estimator.EvalSpec(input_fn)
)
check(estimator.get_variable_value("w"))
assert results["global_step"] == 2
print("checked")
