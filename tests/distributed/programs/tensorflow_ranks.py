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

# No seed is set, so each rank would shuffle in its own way. Counting ones shows that each sample is seen once.
ONE_HOT, mirrored = np.eye(16, dtype=np.float32), tf.distribute.MirroredStrategy()
shuffled = tf.data.Dataset.from_tensor_slices((ONE_HOT, Y)).shuffle(16).batch(8)


def from_numpy():
    yield from ((ONE_HOT[rows], Y[rows]) for rows in np.random.permutation(16).reshape(2, 8))


def sharded(context):
    rows = tf.data.Dataset.from_tensor_slices((ONE_HOT, Y))
    return rows.shard(context.num_input_pipelines, context.input_pipeline_id).batch(4)


class Total(tf.keras.losses.Loss):
    def call(self, y_true, y_pred):
        return -y_pred[:, 0]


class OwnStep(tf.keras.Sequential):
    def train_step(self, data):
        with tf.GradientTape() as tape:
            loss = tf.nn.compute_average_loss(-8 * self(data[0]), global_batch_size=8)
        self.optimizer.minimize(loss, self.trainable_variables, tape)
        return {}


generated = tf.data.Dataset.from_generator(from_numpy, output_signature=shuffled.element_spec)
for chosen, cls, data in [
    (strategy, tf.keras.Sequential, (ONE_HOT, Y, 8)),
    (strategy, OwnStep, [shuffled]),
    (strategy, tf.keras.Sequential, [strategy.experimental_distribute_dataset(shuffled)]),
    (strategy, tf.keras.Sequential, [strategy.distribute_datasets_from_function(sharded)]),
    (mirrored, tf.keras.Sequential, [from_numpy()]),
]:
    with chosen.scope():
        counter = cls([tf.keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros", input_shape=[16])])
        counter.compile(tf.keras.optimizers.SGD(1.0), Total("sum"))
    counter.fit(*data, verbose=0)
    np.testing.assert_allclose(counter.get_weights()[0], 1, atol=1e-6)
for chosen, data in ((strategy, shuffled), (mirrored, generated)):
    rows = chosen.experimental_distribute_dataset(data)
    for _ in range(2):
        np.testing.assert_array_equal(sum(chosen.reduce("SUM", x, 0) for x, _ in rows), 1)

with strategy.scope():
    kinds = tf.VariableAggregation.SUM, tf.VariableAggregation.MEAN, tf.VariableAggregation.ONLY_FIRST_REPLICA
    assigned = [tf.Variable(9.0, trainable=False, aggregation=kind) for kind in kinds]
    normalization = tf.keras.layers.BatchNormalization(momentum=0.0)
    table, optimizer = tf.Variable(tf.zeros(4)), tf.keras.optimizers.legacy.SGD(1.0, 0.5)


@tf.function
def assign_all(row):
    for variable in assigned:
        variable.assign(1.0 + rank)
        variable.assign_add(10.0 + 2 * rank)
    normalization(tf.fill([2, 1], 1.0 + rank), training=True)
    optimizer.apply_gradients([(tf.IndexedSlices(tf.ones(1), tf.constant([row + rank]), [4]), table)])


for row in (0, 2):
    strategy.run(assign_all, [row])
np.testing.assert_allclose([*assigned, normalization.moving_mean[0], *table], [25, 12.5, 11, 1.5, -1, -1, -1, -1])


def counting_fn(features, labels, mode):
    v1 = tf.compat.v1
    tracked = tf.keras.layers.BatchNormalization(momentum=0.0, center=False, scale=False, name="tracked")
    tracked(tf.fill([2, 1], 1.0 + rank), training=True)
    loss = -2 * tf.reduce_sum(features * v1.get_variable("w", initializer=tf.zeros(16)))
    update = v1.train.GradientDescentOptimizer(1.0).minimize(loss, v1.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=tf.group(update, tracked.updates))


estimator = tf.estimator.Estimator(counting_fn, "counts")
estimator.train(lambda: tf.data.Dataset.from_tensor_slices((ONE_HOT, Y)).shuffle(16).batch(4))
np.testing.assert_allclose(estimator.get_variable_value("w"), 1)
np.testing.assert_allclose(estimator.get_variable_value("tracked/moving_mean"), 1.5)
print("checked")
