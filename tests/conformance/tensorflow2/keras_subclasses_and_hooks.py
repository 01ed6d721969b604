"""What tutorials and notebooks subclass, split and hook into."""

import io

import h5py
import numpy as np
import tensorflow as tf
from tensorflow import keras

L, C, optimizers = keras.layers, keras.callbacks, keras.optimizers


def show(name, *values):
    print(name, " ".join("%.3f" % (round(x, 3) + 0.0) for value in values for x in np.ravel(value).tolist()))


def draws(*shape, seed=0):
    return np.random.RandomState(seed).randn(*shape).astype("float32")


def fixed(model):
    for seed, weight in enumerate(model.trainable_weights):
        weight.assign(0.4 * draws(*weight.shape, seed=seed))
    return model


def network(optimizer="sgd", activation="tanh"):
    model = fixed(keras.Sequential([L.Dense(3, activation, input_dim=4), L.Dense(1)]))
    model.compile(optimizer, "mse")
    return model


def fit(model, *callbacks, **options):
    return model.fit(X, Y, epochs=3, shuffle=False, verbose=0, callbacks=list(callbacks), **options).history


def refused(name, action):
    try:
        action()
    except ValueError:
        print(name, "is refused")


X, Y, Z = draws(6, 4), draws(6, 1, seed=1), draws(2, 3, 2)


class Adversaries(keras.Model):
    def __init__(self):
        super().__init__()
        self.critic = network()
        self.compile()
        self.critic_optimizer = optimizers.Adam(0.1)

    def train_step(self, data):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((self.critic(data[0]) - data[1]) ** 2)
        self.critic_optimizer.minimize(loss, self.critic.trainable_weights, tape)
        return {"loss": loss}


first, second = Adversaries(), Adversaries()
fit(first)
first.save_weights("adversaries")
second.load_weights("adversaries")
show("resumed with its own optimizer", fit(second)["loss"], fit(first)["loss"])


class Squared(optimizers.Adam):
    def update_step(self, gradient, variable):
        super().update_step(gradient * gradient, variable)


class Doubled(optimizers.SGD):
    def compute_gradients(self, loss, var_list, tape=None):
        return [(2 * grad, x) for grad, x in super().compute_gradients(loss, var_list, tape)]


show("subclassed optimizers", fit(network(Squared(0.1)))["loss"], fit(network(Doubled(0.1)))["loss"])


class Contrary(C.EarlyStopping):
    def get_monitor_value(self, logs):
        return -super().get_monitor_value(logs)


class Freezing(C.Callback):
    def on_epoch_begin(self, epoch, logs):
        self.model.layers[0].trainable = False
        self.model.make_train_function(force=True)


show("stopped", fit(network(), Contrary("loss"), validation_data=())["loss"])
show("frozen on the way", fit(network(), Freezing(), C.ReduceLROnPlateau("loss", stray=1))["loss"])
decaying = optimizers.SGD(optimizers.schedules.ExponentialDecay(0.1, 1, 0.5))
show("its own schedule", fit(network(decaying), C.LearningRateScheduler(lambda epoch: 1.0))["lr"])
hooks = C.CallbackList([C.LambdaCallback(on_train_batch_end=lambda batch, logs: print("batch", batch, logs))])
hooks.on_batch_end(batch=2, logs={"loss": 1})


class Count(keras.metrics.Metric):
    def __init__(self):
        super().__init__("count")
        self.count = self.add_weight("count", initializer="zeros")

    def update_state(self, y_true, y_pred, sample_weight=None):
        self.count.assign_add(1.0)

    def result(self):
        if self.count > 1:
            return self.count * 10
        return self.count


model = network(activation="LeakyReLU")
model.compile(metrics=["mae", Count()])
show("measured without a loss", model.evaluate(X, Y, 3, verbose=0), isinstance(Count(), L.Layer))
model.compile("sgd", "mse", ["mae", "mae"])
refused("a metric twice", lambda: fit(model))
refused("another rank", lambda: model(draws(2, 3, 4)))

model = network()
tail = keras.Model(model.layers[1].input, model.output)
tail.save("new/folder/tail.h5")
with h5py.File(content := io.BytesIO(), "w") as file:
    keras.models.load_model("new/folder/tail.h5").save(file)
show("the tail", keras.models.load_model(h5py.File(content)).predict_on_batch(X[:2, :3]), len(tail.layers))
model.save_weights("new/")
network().load_weights("new/")
model.layers[0].activation = None
model.add_loss(tf.reduce_mean(model.output**2))
model.compile("sgd", "mse")
show("a Sequential's own loss, without an activation", fit(model)["loss"])


class Pairs(L.Layer):
    state_size = output_size = [tf.TensorShape([2]), tf.TensorShape([2])]

    def call(self, inputs, states):
        new = inputs[0] + states[1], inputs[1] * 2 + states[0]
        return new, new


inputs = keras.Input((None, 2)), keras.Input((None, 2))
model = keras.Model(inputs, [L.RNN(Pairs())(inputs), L.TimeDistributed(L.Multiply())(list(inputs))])
show("several sequences", *tf.nest.flatten(model.predict_on_batch((Z, -Z))))
keras.Sequential([keras.Sequential([L.Dense(1, input_dim=2, name="a")], "in")], "out").summary(expand_nested=True)


class Rows(L.Dropout):
    def _get_noise_shape(self, inputs):
        return tf.shape(inputs)[0], 1


show("whole rows are dropped", np.ptp(Rows(0.5)(np.ones((20, 9)), training=True), 1).max())

words = L.TextVectorization()
words.adapt(["a b c", "a d"])
again = L.TextVectorization.from_config(words.get_config())
again.adapt(["other"])
again.set_weights(words.get_weights())
print("a vocabulary among the weights", again.get_vocabulary())


class Twice(L.Layer):
    def call(self, inputs):
        return 2 * inputs


inputs = keras.Input((4,))
model = fixed(keras.Model(inputs, L.Dense(1, name="end")(Twice()(inputs)), name="twice"))
model.compile("sgd", {"end": "mse"}, ["mae"])
model.save("twice")
model = keras.models.load_model("twice")
show(f"{model.name} without its classes", model.evaluate(X, Y, verbose=0))
