"""SavedModels that are written here and read back: functions, signatures, gradients and wrong calls."""
import numpy as np
import tensorflow as tf

np.set_printoptions(precision=5, suppress=True)


class Scorer(tf.Module):
    def __init__(self):
        super().__init__()
        self.weights = [tf.Variable([[1.0, -1.0], [0.5, 2.0]]), tf.Variable([0.1, 0.2])]
        self.calls = tf.Variable(0, trainable=False)

    @tf.function
    def __call__(self, x, double=False):
        self.calls.assign_add(1)
        y = x @ self.weights[0] + self.weights[1]
        if tf.reduce_sum(y) > 0:
            y = tf.nn.relu(y)
        return 2 * y if double else y

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def score(self, rows):
        return {"best": tf.argmax(self(rows), 1), "total": tf.reduce_sum(rows)}


x = tf.constant([[1.0, 0.25], [-2.0, 1.0], [3.0, 1.0]])
scorer = Scorer()
print(scorer(x).numpy(), scorer(x, double=True).numpy())
tf.saved_model.save(scorer, "scorer", signatures=scorer.score)
loaded = tf.saved_model.load("scorer")
with tf.GradientTape() as tape:
    y = loaded(x, True)
print(y.numpy(), tape.gradient(y, loaded.weights[1]).numpy(), int(loaded.calls))
print(loaded.score([[0.0, 1.0]])["best"].numpy(), list(loaded.signatures))
print(loaded.signatures["serving_default"](rows=x)["total"].numpy(), tf.function(lambda x: loaded(x) + loaded(x))(x))
try:
    loaded(tf.ones([1, 5]))
except ValueError as error:
    print(str(error)[:45])

model = tf.keras.Sequential([tf.keras.layers.Dense(1, "tanh", kernel_initializer="ones", input_shape=(2,))])
tf.saved_model.save(model, "model")
print(tf.saved_model.load("model")(x).numpy().ravel())
