"""Keras 3 on its torch back end: a model is fitted, saved, loaded and fitted further."""

import os

os.environ["KERAS_BACKEND"] = "torch"

import keras
import numpy as np
from keras import layers, ops

keras.utils.set_random_seed(0)
pictures, words = keras.Input((8, 8, 3)), keras.Input((5,), dtype="int32")
seen = layers.BatchNormalization()(layers.Conv2D(4, 3, activation="gelu")(layers.RandomFlip()(pictures)))
read = layers.Embedding(9, 4)(words)
read = layers.LayerNormalization()(read + layers.MultiHeadAttention(2, 2)(read, read, use_causal_mask=True))
read = layers.LSTM(4)(read, mask=ops.not_equal(words, 0))
joined = layers.Dropout(0.2)(ops.concatenate([layers.GlobalMaxPooling2D()(seen), read], axis=1))
model = keras.Model([pictures, words], layers.Dense(3, activation="softmax")(joined))
model.compile(keras.optimizers.AdamW(0.01, clipnorm=1.0), "sparse_categorical_crossentropy", metrics=["accuracy"])

x, y = [np.random.rand(16, 8, 8, 3), np.random.randint(9, size=(16, 5))], np.random.randint(3, size=16)
print(keras.__version__, model.count_params(), model.fit(x, y, batch_size=8, epochs=2, verbose=0).history)
model.save("model.keras")
loaded = keras.models.load_model("model.keras")
print(loaded.predict(x, batch_size=8, verbose=0)[0].tolist(), loaded.fit(x, y, batch_size=8, verbose=0).history)
print(repr(ops.convert_to_numpy(ops.cumsum(ops.arange(4.0)))[-1]))
