"""A model's inputs and outputs as tensors of the graph: fetched, differentiated, frozen, and used within losses."""

import numpy as np
import tensorflow as tf
from tensorflow import keras

L, K = keras.layers, keras.backend
X, Y = np.random.RandomState(0).randn(6, 4), np.random.RandomState(1).randn(6, 1)


def show(name, *values):
    print(name, " ".join("%.3f" % (round(x, 3) + 0.0) for value in values for x in np.ravel(value).tolist()))


def fixed(model):
    shapes = [x.shape for x in model.get_weights()]
    model.set_weights([0.4 * np.random.RandomState(seed).randn(*shape) for seed, shape in enumerate(shapes)])
    return model


def network(units=1, activation=None):
    K.clear_session()
    return fixed(keras.Sequential([L.Dense(3, "tanh", input_dim=4), L.Dense(units, activation)]))


def losses(model, x, y):
    history = model.fit(x, y, epochs=2, batch_size=4, shuffle=False, verbose=0).history
    return [history[name] for name in sorted(history)]


model = network(2, "softmax")
session, hidden = K.get_session(), model.layers[0].output
show("fetched", session.run(model.output, {model.input: X[:1]}), session.run(hidden.name, {model.input.name: X[:1]}))
slopes = K.gradients(model.output[:, 1], hidden)[0]
show("class activations", *K.function([model.input], [K.mean(slopes * hidden, 0), hidden[0]])([X]))
names = model.input.op.name, model.output.op.name
frozen = tf.graph_util.convert_variables_to_constants(session, session.graph.as_graph_def(), [names[1]])
with tf.Graph().as_default(), tf.Session() as other:
    tf.import_graph_def(frozen, name="")
    show("frozen from %s to %s" % names, other.run(names[1] + ":0", {names[0] + ":0": X[:1]}))

model, targets = network(), K.placeholder((None, 1))
loss = K.mean(K.square(model.output - targets))
step = K.function([model.input, targets], [loss], keras.optimizers.Adam(0.1).get_updates(loss, model.trainable_weights))
show("updates", step([X, Y]), step([X, Y]))

model, picture = network(), K.placeholder((1, 4))
both = keras.Input(tensor=K.concatenate([K.variable(X[:1]), picture], 0))
distance = K.sum(K.square(model(both)[0] - model(both)[1]))
show("an input from tensors", *K.function([picture], [distance] + K.gradients(distance, picture))([X[1:2]]))

plain = tf.placeholder("float32", (None, 4))
dropped = L.Dropout(0.5)(plain)
for phase in ({}, {K.learning_phase(): 0}, {K.learning_phase(): 1}):
    print("nothing dropped", np.allclose(K.get_session().run(dropped, {plain: X, **phase}), X))
model = keras.Sequential([L.BatchNormalization(momentum=0.5, input_shape=(4,))])
K.get_session().run(model.updates, {model.input: X, K.learning_phase(): 1})
show("moving mean", model.get_weights()[2])

inputs = keras.Input((4,))
code = L.Dense(2)(inputs)
model = fixed(keras.Model(inputs, L.Dense(4)(keras.Model(inputs, code)(inputs))))
spread = K.sum(K.square(code), -1)


def divergence(y_true, y_pred):
    return spread


model.compile("sgd", lambda y, z: keras.losses.mse(y, z) + spread + K.abs(code[:, 0]), [divergence])
show("a loss of inner tensors", *losses(model, X, X))

critic, inputs = network(), keras.Input((4,))
mixed = L.Lambda(lambda x: x / 2)(inputs)
model = keras.Model(inputs, [critic(inputs), critic(mixed)])
model.compile("sgd", ["mse", lambda _, z: K.mean(K.square(1 - tf.norm(K.gradients(z, mixed)[0], axis=1)))])
show("gradient penalty", [model.train_on_batch(X, [Y, Y]) for _ in range(2)])

votes = K.constant(np.random.RandomState(2).randn(1, 2, 3, 2))
capsules = K.batch_dot(K.constant(X[:2, :3][None]), votes, [2, 2])
show("capsules", K.eval(capsules), K.eval(K.batch_dot(capsules, votes, [2, 3])))


def classifier(activation):
    model = network(3, activation)
    model.compile("sgd", "categorical_crossentropy", ["accuracy"])
    return model


wrapped = keras.wrappers.scikit_learn.KerasClassifier(classifier, activation="softmax", shuffle=False, verbose=0)
wrapped.set_params(epochs=3).fit(X, list("abcabc"))
show("".join(wrapped.predict(X)), wrapped.score(X, list("abcabc")), wrapped.predict_proba(X[:1]))


class Halves(L.Layer):
    def build(self, input_shape):
        self.kernel = self.add_weight("kernel", (4, 2))
        self.left, self.right = self.kernel[:, :1], K.square(self.kernel[:, 1:])

    def call(self, inputs):
        return K.dot(inputs, self.left) + K.dot(inputs, self.right)


inputs, factors = keras.Input((4,)), K.constant([2.0])
ones = keras.Input(tensor=K.ones_like(inputs[:, :1]))
model = fixed(keras.Model([inputs, ones], L.Add()([Halves()(inputs), ones])))
model.compile("sgd", lambda y, z: K.mean(factors * K.square(y - z)))
show("tensors from outside the step", *losses(model, X.astype(object), Y))

inner, inputs = network(), keras.Input((4,))
outer = inner(inputs)
print("calls of an inner model", inner.get_output_at(0) is inner.output, inner.get_output_at(1) is outer)
model = fixed(keras.Sequential([L.SimpleRNN(1, stateful=True, batch_input_shape=(2, 4, 1))]))
show("in batches of its own size", model.predict(X[..., None]))
