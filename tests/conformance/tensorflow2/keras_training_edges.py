"""Sparse updates and their clipping, data that runs out, masks in metrics and layers, and the logits behind losses."""

import numpy as np
import tensorflow as tf
from tensorflow import keras

L, K, optimizers = keras.layers, keras.backend, keras.optimizers


def show(name, *values):
    print(name, " ".join("%.3f" % (round(x, 3) + 0.0) for value in values for x in np.ravel(value).tolist()))


def draws(*shape, seed=0):
    return np.random.RandomState(seed).randn(*shape).astype("float32")


def fixed(*layers):
    model = keras.Sequential(list(layers))
    for seed, weight in enumerate(model.trainable_weights):
        weight.assign(0.4 * draws(*weight.shape, seed=seed))
    return model


old = optimizers.legacy
for name, optimizer in {
    "legacy Nadam": old.Nadam(0.05),
    "legacy Adadelta": old.Adadelta(1.0, 0.5),
    "legacy, both clips": old.SGD(0.05, clipvalue=0.5, clipnorm=0.7),
    "clipnorm": optimizers.SGD(0.05, clipnorm=0.5),
    "clipvalue": optimizers.SGD(0.05, clipvalue=0.5),
    "global_clipnorm": optimizers.SGD(0.05, global_clipnorm=0.5),
    "averages": optimizers.Adam(0.05, use_ema=True, ema_momentum=0.5, ema_overwrite_frequency=2),
    "legacy Ftrl": old.Ftrl(0.5),
}.items():
    model = fixed(L.Embedding(3, 1, input_length=3), L.Flatten(), L.Dense(1))
    model.compile(optimizer, "mse")
    for words in ([0, 0, 1], [2, 2, 2], [1, 0, 0]):
        model.train_on_batch(np.array([words]), np.array([[3.0]]))
    state = [np.sum(x) for x in optimizer.variables()] if "clip" not in name else []
    show(name, model.get_weights()[0], np.round(state, 1))

weight, optimizer = tf.Variable(1.0), old.SGD(0.1, 0.5)
for momentum in (0.5, 0.9, 0.1):
    optimizer.minimize(lambda: weight * weight, [weight])
    K.set_value(optimizer.momentum, momentum)
scheduled = optimizers.SGD(optimizers.schedules.ExponentialDecay(1.0, 1, 0.5))
for _ in range(2):
    scheduled.minimize(lambda: weight * 0.1, [weight])
show("assigned momentum, and the last step's rate", weight, scheduled.learning_rate)

X, Y = draws(10, 2), draws(10, 1, seed=1)
dataset = tf.data.Dataset.from_tensor_slices((X, Y)).batch(2)


class Pairs(keras.utils.Sequence):
    def __len__(self):
        return 5

    def __getitem__(self, index):
        return X[2 * index :][:2], Y[2 * index :][:2]


for name, data in {"dataset": [dataset], "sequence": [Pairs()], "arrays": [X, Y, 2]}.items():
    for steps in (3, 5, 7):
        model = fixed(L.Dense(1, input_shape=(2,)))
        model.compile(optimizers.SGD(0.05), "mse")
        history = model.fit(*data, epochs=3, steps_per_epoch=steps, shuffle=False, verbose=0).history
        show(f"{name}, {steps} steps", history["loss"])


class Counted(keras.metrics.Metric):
    def __init__(self):
        super().__init__(name="counted")
        self.total = self.add_weight("total", initializer="zeros")

    def update_state(self, y_true, y_pred, sample_weight=None):
        self.total.assign_add(tf.reduce_sum(tf.cast(sample_weight, "float32")))

    def result(self):
        return self.total


words, tags = np.array([[1, 2, 0], [3, 0, 0]]), np.array([[1, 0, 0], [0, 1, 1]], "float32")[..., None]
model = fixed(L.Embedding(4, 2, mask_zero=True), L.BatchNormalization(momentum=0.5), L.Dense(1))
model.compile("sgd", "mse", [Counted(), keras.metrics.AUC(from_logits=True)], weighted_metrics=["mae"])
show("masked", model.train_on_batch(words, tags, np.array([1.0, 3])), *model.get_weights()[3:5])
show("a metric on its own takes no mask", keras.metrics.MeanAbsoluteError()(tags, model(words)))
table = L.TimeDistributed(L.Embedding(3, 1, mask_zero=True))
model = fixed(keras.Input((2, 3)), table, L.TimeDistributed(L.GlobalAveragePooling1D()))
show("masks of an inner layer", model(np.array([[[1, 0, 0], [1, 2, 0]]])))
model = fixed(L.Embedding(4, 2, mask_zero=True), L.GRU(1, zero_output_for_mask=True))
show("a masked last step", model(np.array([[1, 0], [0, 1]])))

logits, hot = np.float32([[30, 0, -5], [1, 2, -25]]), np.eye(3, dtype="float32")[[1, 2]]
for name, layers in {
    "sigmoid": [L.Activation("sigmoid")],
    "softmax over axis 1": [L.Softmax(1)],
    "Lambda": [L.Lambda(tf.nn.softmax)],
    "before a dropout": [L.Softmax(), L.Dropout(0.5)],
}.items():
    model = keras.Sequential([keras.Input((3,)), *layers])
    model.compile("sgd", "categorical_crossentropy", ["binary_crossentropy"])
    traced = tf.function(lambda x, model=model: keras.losses.categorical_crossentropy(hot, model(x)))
    show(name, model.evaluate(logits, hot, verbose=0), traced(logits))

show("bias_add", K.bias_add(tf.zeros((1, 2, 2)), tf.constant([1.0, 2]), "channels_first"))
show("arange", K.arange(0, 4, 1.5), K.clip(tf.constant([5.0]), 1, 0))
print(L.Dense(1, dtype="mixed_float16")(X).dtype.name)

model = fixed(L.GRU(1, stateful=True, batch_input_shape=(1, 2, 2)))
steps = tf.constant(draws(1, 2, 2))
show("an initial state counts once", [model.layers[0](steps, initial_state=tf.ones((1, 1))) for _ in range(2)])


class Plain(optimizers.Optimizer):
    def __init__(self, **kwargs):
        super().__init__("plain", **kwargs)
        self._learning_rate = self._build_learning_rate(0.5)

    def build(self, variables):
        super().build(variables)
        self._built = True

    def update_step(self, gradient, variable):
        variable.assign_sub(self.learning_rate * gradient)


weight, optimizer = tf.Variable(1.0), Plain(weight_decay=0.1, use_ema=True, ema_momentum=0.5)
for _ in range(2):
    optimizer.minimize(lambda: weight * 3, [weight])
optimizer.finalize_variable_values([weight])
show("an optimizer of the user's", weight)
