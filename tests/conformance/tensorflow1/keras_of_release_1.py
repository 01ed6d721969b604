"""Where 1.15's Keras computes otherwise than 2.15's."""

import numpy as np
import tensorflow as tf

keras = tf.keras
L, K = keras.layers, keras.backend
X, Y = np.float32(np.random.RandomState(0).randn(6, 2)), np.float32([[1, 0], [1, 1], [0, 0]] * 2)


def show(name, values):
    print(name, " ".join("%.3f" % x for x in np.ravel(values).tolist()))


def compiled(*layers, loss="mse"):
    model = keras.Sequential([L.InputLayer((2,)), *layers, L.Dense(2, "sigmoid", kernel_initializer="ones")])
    model.compile(keras.optimizers.SGD(0.5), loss, ["acc"])
    return model


show("accuracy follows the loss", compiled(loss="binary_crossentropy").evaluate(X, Y, verbose=0))
frozen = compiled(L.BatchNormalization(trainable=False))
show("frozen normalization", [frozen.train_on_batch(X, Y)[0], *frozen.get_weights()[2]])
show("cosine", K.get_value(keras.losses.cosine_similarity(K.constant(Y), K.constant(X)))[:2])

losses = []
noting = keras.callbacks.LambdaCallback(on_batch_end=lambda batch, logs: losses.append(logs["loss"]))
compiled().fit(X, Y, 2, shuffle=False, verbose=0, callbacks=[noting])
show("each batch's own loss", losses)
show("steps of all samples", compiled().fit(X, Y, epochs=2, steps_per_epoch=2, verbose=0).history["loss"])
stopping = keras.callbacks.EarlyStopping("loss", baseline=0.0)
print("epochs:", compiled().fit(X, Y, epochs=3, verbose=0, callbacks=[stopping]).epoch)
