"""Attention layers, integer lookups, VGG's layout, what the TensorBoard callback writes, and recurrent defaults."""

import glob
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers


def show(name, x):
    print(name, x.dtype.name, tuple(x.shape), *(f"{value:.4f}" for value in np.ravel(x) + 0))


random = np.random.RandomState(0)
query, value, key = (tf.constant(random.randn(2, 3, 2), "float32") for _ in range(3))
masks = [tf.constant([[True, True, False]] * 2), tf.constant([[True, False, True]] * 2)]
for layer in (
    layers.Attention(),
    layers.Attention(use_scale=True),
    layers.Attention(use_scale=True, score_mode="concat"),
    layers.AdditiveAttention(),
):
    layer([query, value])
    print([(weight.name, tuple(weight.shape)) for weight in layer.weights])
    layer.set_weights([random.rand(*weight.shape) + np.zeros(()) for weight in layer.weights])
    with tf.GradientTape() as tape:
        tape.watch(query)
        mixed, scores = layer([query, value, key], mask=masks, return_attention_scores=True)
    for x in (mixed, scores, *tape.gradient(mixed, [query, *layer.weights])):
        show(layer.name, x)
    show("causal", layer([query, value], use_causal_mask=True))

numbers = np.array([[12, 7, 7], [-1, 40, 0]])
for options in ({}, {"mask_token": 0}, {"num_oov_indices": 3}, {"output_mode": "count", "mask_token": 0}):
    layer = layers.IntegerLookup(vocabulary=[7, 12], **options)
    show("lookup", layers.IntegerLookup.from_config(layer.get_config())(numbers))
    print([int(x) for x in layer.get_vocabulary()])
layer = layers.IntegerLookup(max_tokens=4, output_mode="one_hot")
layer.adapt(np.array([5, 9, 9, 100, 20, 3]))
show("adapted", layer(np.array([[9], [100], [20], [5]])))
show("inverted", layers.IntegerLookup(vocabulary=[7, 12], invert=True)(np.array([0, 1, 2, 9])))
show("strings", layers.StringLookup(vocabulary=["a", "b"], output_mode="multi_hot")(tf.constant([["a", "z"]])))
for mode in ("one_hot", "multi_hot", "count"):
    show(mode, layers.CategoryEncoding(3, mode)(np.array([2, 0, 2])))
    show(mode, layers.CategoryEncoding(3, mode)(np.array([[2], [0]])))
show("weighted", layers.CategoryEncoding(3, "count")(np.array([[1, 1]]), count_weights=np.array([[0.5, 2]], "f")))

vgg = keras.applications.VGG16(False, None, input_shape=(32, 32, 3), pooling="avg")
print(vgg.name, vgg.count_params(), vgg.output_shape, [layer.name for layer in vgg.layers[1:]])

model = keras.Sequential([keras.Input((2,)), layers.Dense(1, name="out")])
model.compile("sgd", "mse")
x, y = np.ones((4, 2)), np.ones(4)
with tempfile.TemporaryDirectory() as folder:
    board = keras.callbacks.TensorBoard(folder, histogram_freq=1, write_graph=False, update_freq=2)
    listener = keras.callbacks.LambdaCallback(on_batch_end=lambda batch, logs: None)  # makes Keras call batch hooks
    model.fit(x, y, 2, 2, 0, [board, listener], validation_data=(x, y))
    for run in ("train", "validation"):
        files = glob.glob(f"{folder}/{run}/events*")
        events = [event for file in files for event in tf.compat.v1.train.summary_iterator(file)]
        print(run, sorted((value.tag, event.step) for event in events for value in event.summary.value))

tf.compat.v1.disable_v2_behavior()
for module in (layers, tf.compat.v1.keras.layers):
    for name in ("LSTM", "GRU", "LSTMCell", "GRUCell"):
        layer = getattr(module, name)(2)
        print(layer.name, layer.get_config()["recurrent_activation"], layer.get_config().get("reset_after"))
