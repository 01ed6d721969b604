"""Seeded augmentation, deep images, labels given as a list, and text that is already cut into tokens."""

import os
import tempfile

import numpy as np
import tensorflow as tf
from PIL import Image
from tensorflow import keras

L, utils = keras.layers, keras.utils
images = np.random.RandomState(0).rand(3, 7, 5, 3).astype("float32") * 200
pattern = np.cos(np.arange(105)).reshape(7, 5, 3)
for options in [
    {"rotation_range": 40, "shear_range": 20, "zoom_range": 0.3},
    {"height_shift_range": 3, "width_shift_range": [1, 2], "fill_mode": "constant"},
    {"width_shift_range": 0.4, "fill_mode": "wrap", "vertical_flip": True},
    {"brightness_range": (0.5, 1.5), "channel_shift_range": 10},
]:
    batches = keras.preprocessing.image.ImageDataGenerator(**options).flow(images, batch_size=2, seed=3)
    print(sorted(options), [round(float((next(batches) * pattern).sum())) for _ in range(3)])

ones = tf.ones((1, 50))
first, second = L.Dropout(0.5, seed=1), L.Dropout(0.5, seed=1)
model = keras.Model(start := keras.Input((50,)), first(start, training=True) - second(start, training=True))
print("two dropouts differ:", bool(model.predict(ones, verbose=0).any()))
print(L.RandomCrop(8, 8)(images, training=True).shape)

with tempfile.TemporaryDirectory() as folder:
    for number in range(4):
        Image.fromarray(np.full((1, 2), 9000 * number, "uint16")).save(os.path.join(folder, f"{number}.png"))
    print(utils.img_to_array(utils.load_img(os.path.join(folder, "3.png"), color_mode="grayscale")).ravel().tolist())
    data = utils.image_dataset_from_directory(folder, [0.5, 1.5, 0.5, 2.25], image_size=(1, 1), shuffle=False)
    print(next(iter(data))[1].numpy().tolist(), data.class_names)
    utils.set_random_seed(3)
    print([os.path.basename(path) for path in utils.image_dataset_from_directory(folder, None).file_paths])

tokens = tf.constant([["b", "a", ""], ["b", "c", "b"]])
for mode in ("int", "count"):
    layer = L.TextVectorization(split=None, output_mode=mode)
    layer.adapt(tokens)
    print(mode, layer(tokens).numpy().tolist())
for name, fails in {
    "no vocabulary": lambda: L.StringLookup()(tokens),
    "a repeated term": lambda: L.StringLookup(vocabulary=["a", "a"]),
    "too many terms": lambda: L.IntegerLookup(2, vocabulary=[4, 5]),
    "an unknown standardization": lambda: L.TextVectorization(standardize="lowercase"),
    "two forward layers": lambda: L.Bidirectional(L.GRU(1), backward_layer=L.GRU(1)),
}.items():
    try:
        fails()
    except (ValueError, tf.errors.FailedPreconditionError) as error:
        print(name, type(error).__name__)
