"""Run with Keras 3 in this folder, it writes the samples. The tests build `network` too, with pangrad's Keras."""

import numpy as np

WORDS, VALUES = np.array([[1, 2, 0], [3, 1, 4]]), np.float32([[0.5, -1], [2, 0.25]])
TARGETS = np.float32([[1], [0]])


def network(keras):
    layers = keras.layers
    words, values = keras.Input((3,), dtype="int32"), keras.Input((2,))
    shared = layers.Dense(2, "tanh")
    text = layers.Bidirectional(layers.GRU(1))(layers.Embedding(5, 2, mask_zero=True)(words))
    head = keras.Sequential([layers.BatchNormalization(), layers.Dense(1)])
    return keras.Model([words, values], head(shared(text) * 2 + shared(values)[:, :1]))


if __name__ == "__main__":
    import keras

    keras.utils.set_random_seed(0)
    model = network(keras)
    model.compile(keras.optimizers.Adam(0.1), "mse", metrics=["mae"])
    model.train_on_batch([WORDS, VALUES], TARGETS)
    model.save("model.keras")
    model.save_weights("model.weights.h5")
    outputs = [model.predict_on_batch([WORDS, VALUES])]
    model.train_on_batch([WORDS, VALUES], TARGETS)
    np.save("outputs.npy", [*outputs, model.predict_on_batch([WORDS, VALUES])])
