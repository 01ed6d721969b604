"""Ordinary TensorFlow programs besides `fit`. Prints JSON of each one's milliseconds after a warm-up.

python benchmarks/tensorflow_programs.py [PATTERN]        with TensorFlow 2
pangrad run benchmarks/tensorflow_programs.py [PATTERN]

With BENCHMARK_CLOCK=process_time it counts CPU time, which a busy machine disturbs less.
"""

import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.keras import Sequential, layers

rng = np.random.RandomState(0)
v1 = tf.compat.v1
folder = tempfile.TemporaryDirectory()


def floats(*shape):
    return rng.randn(*shape).astype("float32")


def tape_loop(model, x, batch, compiled):
    y = rng.randint(0, 10, len(x))
    optimizer, accuracy = tf.keras.optimizers.Adam(), tf.keras.metrics.SparseCategoricalAccuracy()
    loss_of = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    dataset = tf.data.Dataset.from_tensor_slices((x, y)).shuffle(1024).batch(batch)

    def step(x, y):
        with tf.GradientTape() as tape:
            logits = model(x, training=True)
            loss = loss_of(y, logits)
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_weights), model.trainable_weights))  # noqa: B905
        accuracy.update_state(y, logits)
        return loss

    step = tf.function(step) if compiled else step
    return lambda: [float(step(x, y)) for x, y in dataset]


def perceptron():
    return Sequential([layers.Dense(128, "relu"), layers.Dropout(0.2), layers.Dense(64, "relu"), layers.Dense(10)])


def small_tape_loop():
    return tape_loop(perceptron(), floats(9600, 64), 32, compiled=True)


def eager_tape_loop():
    return tape_loop(perceptron(), floats(1600, 64), 32, compiled=False)


def transformer_tape_loop():
    x = inputs = tf.keras.Input((64, 128))
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 32, dropout=0.1)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(128)(layers.Dense(512, "gelu")(x)))
    model = tf.keras.Model(inputs, layers.Dense(10)(layers.GlobalAveragePooling1D()(x)))
    return tape_loop(model, floats(128, 64, 128), 16, compiled=True)


def gan_steps():
    maker = Sequential([layers.Dense(128), layers.BatchNormalization(), layers.LeakyReLU(), layers.Dense(784, "tanh")])
    judge = Sequential([layers.Dense(128), layers.LeakyReLU(), layers.Dropout(0.3), layers.Dense(1)])
    optimizers = tf.keras.optimizers.Adam(1e-4), tf.keras.optimizers.Adam(1e-4)
    entropy, real = tf.keras.losses.BinaryCrossentropy(from_logits=True), tf.constant(floats(64, 784))

    @tf.function
    def step(real):
        with tf.GradientTape() as first, tf.GradientTape() as second:
            fake = judge(maker(tf.random.normal([64, 32]), training=True), training=True)
            true = judge(real, training=True)
            losses = entropy(tf.ones_like(fake), fake), entropy(tf.ones_like(true), true) + entropy(0 * fake, fake)
        grads = first.gradient(losses[0], maker.trainable_weights), second.gradient(losses[1], judge.trainable_weights)
        for optimizer, found, model in zip(optimizers, grads, (maker, judge), strict=True):
            optimizer.apply_gradients(zip(found, model.trainable_weights, strict=True))
        return losses[0]

    return lambda: [float(step(real)) for _ in range(60)]


def session_loop():
    with tf.Graph().as_default():
        x, y = v1.placeholder(tf.float32, [None, 784]), v1.placeholder(tf.float32, [None, 10])
        keep, hidden = v1.placeholder(tf.float32), x
        for before, after in [(784, 64), (64, 64)]:
            hidden = hidden @ tf.Variable(floats(before, after) / 20) + tf.Variable(tf.zeros(after))
            hidden = v1.nn.dropout(tf.nn.relu(hidden), keep_prob=keep)
        loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(y, hidden @ tf.Variable(floats(64, 10) / 8)))
        train, session = v1.train.AdamOptimizer().minimize(loss), v1.Session()
        session.run(v1.global_variables_initializer())
    feeds = {x: floats(50, 784), y: np.eye(10)[rng.randint(0, 10, 50)], keep: 0.8}
    return lambda: [session.run([train, loss], feeds) for _ in range(300)]


def estimator():
    features, labels = {name: floats(4096) for name in "abcd"}, rng.randint(0, 3, 4096)
    columns = [tf.feature_column.numeric_column(name) for name in features]
    model = tf.estimator.DNNClassifier([64, 32], columns, folder.name, n_classes=3)

    def batches():
        return tf.data.Dataset.from_tensor_slices((features, labels)).shuffle(1000).repeat().batch(64)

    return lambda: model.train(batches, steps=1000)


def text_pipeline():
    path = Path(folder.name, "lines.txt")
    lines = [" ".join(f"Word{n}," for n in rng.randint(0, 2000, rng.randint(5, 40))) for _ in range(4000)]
    path.write_text("\n".join(lines))
    vectorize = layers.TextVectorization(2000, output_sequence_length=32)
    vectorize.adapt(lines)
    dataset = tf.data.TextLineDataset(str(path)).filter(lambda line: tf.strings.length(line) > 0)
    dataset = dataset.map(tf.strings.lower).shuffle(500).batch(32).map(vectorize).prefetch(2)
    return lambda: [batch.numpy() for batch in dataset]


def record_pipeline():
    path = str(Path(folder.name, "images.tfrecord"))
    with tf.io.TFRecordWriter(path) as writer:
        for label in range(3000):
            image = tf.train.Feature(bytes_list=tf.train.BytesList(value=[rng.bytes(784)]))
            number = tf.train.Feature(int64_list=tf.train.Int64List(value=[label % 10]))
            features = tf.train.Features(feature={"image": image, "label": number})
            writer.write(tf.train.Example(features=features).SerializeToString())
    layout = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}

    def parse(record):
        parsed = tf.io.parse_single_example(record, layout)
        image = tf.reshape(tf.io.decode_raw(parsed["image"], tf.uint8), [28, 28, 1])
        return tf.cast(image, tf.float32) / 255, tf.one_hot(parsed["label"], 10)

    dataset = tf.data.TFRecordDataset(path).map(parse).shuffle(500).batch(64)
    return lambda: [x.numpy() for x, _ in dataset]


def normalizing_pipeline():
    images, labels = rng.randint(0, 255, (10000, 28, 28), "uint8"), rng.randint(0, 10, 10000)
    dataset = tf.data.Dataset.from_tensor_slices((images, labels))
    dataset = dataset.map(lambda x, y: (tf.cast(x, tf.float32)[..., None] / 255, y)).shuffle(1000).batch(32)
    return lambda: [x.numpy() for x, _ in dataset]


def augmenting_pipeline():
    def augment(image):
        image = tf.image.resize_with_crop_or_pad(tf.cast(image, tf.float32) / 255, 40, 40)
        image = tf.image.random_flip_left_right(tf.image.random_crop(image, [32, 32, 3], seed=1), seed=2)
        return tf.image.random_brightness(image, 0.2, seed=3)

    dataset = tf.data.Dataset.from_tensor_slices(rng.randint(0, 255, (2048, 32, 32, 3), "uint8"))
    dataset = dataset.map(augment, tf.data.AUTOTUNE).batch(64)
    return lambda: [batch.numpy() for batch in dataset]


def jpeg_pipeline():
    def load(contents):
        return tf.image.random_flip_left_right(tf.image.resize(tf.io.decode_jpeg(contents, 3), (96, 96)) / 255)

    pictures = [rng.randint(0, 255, (200 + n % 37, 240 + n % 11, 3), "uint8") for n in range(200)]
    dataset = tf.data.Dataset.from_tensor_slices([tf.io.encode_jpeg(picture).numpy() for picture in pictures])
    dataset = dataset.map(load, tf.data.AUTOTUNE).batch(32)
    return lambda: [batch.numpy() for batch in dataset]


def window_pipeline():
    windows = tf.data.Dataset.from_tensor_slices(floats(2000)).window(21, 1, drop_remainder=True)
    dataset = windows.flat_map(lambda window: window.batch(21)).shuffle(500).map(lambda x: (x[:-1], x[-1])).batch(32)
    return lambda: [x.numpy() for x, _ in dataset]


def recurrent_session_loop():
    with tf.Graph().as_default():
        x, y = v1.placeholder(tf.float32, [None, 28, 28]), v1.placeholder(tf.int32, [None])
        _, state = v1.nn.dynamic_rnn(v1.nn.rnn_cell.BasicLSTMCell(64), x, dtype=tf.float32)
        v1.summary.histogram("state", state.h)
        loss = v1.losses.sparse_softmax_cross_entropy(y, v1.layers.dense(state.h, 10))
        fetches, session = [v1.train.AdamOptimizer().minimize(loss), v1.summary.merge_all()], v1.Session()
        session.run(v1.global_variables_initializer())
    feeds = {x: floats(32, 28, 28), y: rng.randint(0, 10, 32)}
    return lambda: [session.run(fetches, feeds) for _ in range(30)]


def small_predictions():
    model, state = perceptron(), floats(1, 8)
    return lambda: [model.predict(state, verbose=0) for _ in range(20)]


def small_calls():
    model, state = perceptron(), floats(1, 8)
    return lambda: [model(state).numpy() for _ in range(300)]


def open_ended_loop():
    @tf.function
    def settle(x):
        turns = 0
        while tf.reduce_max(tf.abs(x)) > 1e-3:
            x, turns = 0.99 * tf.sin(x), turns + 1
        return turns

    return lambda: [int(settle(tf.ones(100))) for _ in range(5)]


PROGRAMS = [
    small_tape_loop, transformer_tape_loop, eager_tape_loop, gan_steps, session_loop, estimator, text_pipeline,
    record_pipeline, normalizing_pipeline, augmenting_pipeline, jpeg_pipeline, window_pipeline, recurrent_session_loop,
    small_predictions, small_calls, open_ended_loop,
]  # fmt: skip

if __name__ == "__main__":
    clock, times = getattr(time, os.environ.get("BENCHMARK_CLOCK", "perf_counter")), {}
    for program in PROGRAMS:
        if re.search("".join(sys.argv[1:]), program.__name__):
            work = program()
            work()
            start = clock()
            work()
            times[program.__name__] = round(1e3 * (clock() - start), 1)
    print(json.dumps(times))
