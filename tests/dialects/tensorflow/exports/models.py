"""Models to export. Each function gives one, and the arrays that it takes."""

import numpy as np
import tensorflow as tf

L, RNG = tf.keras.layers, np.random.default_rng(0)


def floats(*shape):
    return RNG.normal(size=shape).astype("float32")


def stack(shape, *layers):
    return tf.keras.Sequential([L.Input(shape), *layers]), [floats(3, *(size or 7 for size in shape))]


def keras_dense():
    model, inputs = stack([4], L.Dense(8, "gelu", kernel_regularizer="l2"), L.Dropout(0.5), L.Dense(3, "softmax"))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(inputs[0], np.array([0, 1, 2]), verbose=0)
    return model, inputs


def keras_images():
    return stack(
        [None, None, 3], L.Rescaling(0.5), L.Conv2D(4, 3, 2, "same"), L.BatchNormalization(), L.ReLU(6),
        L.ZeroPadding2D(),
        L.SeparableConv2D(4, 2, dilation_rate=2, padding="same"), L.Conv2D(4, 1, groups=2), L.MaxPool2D(padding="same"),
        L.UpSampling2D(), L.Conv2DTranspose(2, 3, 2, "same"), L.AvgPool2D(), L.GlobalAvgPool2D(), L.Dense(2),
    )  # fmt: skip


def keras_signals():
    causal = L.Conv1D(4, 2, padding="causal", dilation_rate=2, activation="swish")
    return stack([8, 2], causal, L.MaxPool1D(), L.GroupNormalization(2), L.Conv1DTranspose(2, 3, 2), L.Flatten())


def keras_volumes():
    return stack([4, 4, 4, 1], L.Conv3D(2, 2), L.PReLU(), L.MaxPool3D(), L.Reshape([-1]))


def keras_recurrent():
    both = L.Bidirectional(L.LSTM(3, return_sequences=True))
    layers = [L.Embedding(9, 4, mask_zero=True), both, L.GRU(3, return_sequences=True, dropout=0.1), L.SimpleRNN(2)]
    return tf.keras.Sequential([L.Input([None], dtype="int32"), *layers]), [np.int32([[3, 8, 1, 0], [2, 5, 0, 0]])]


def keras_cells():
    return stack([None, 2], L.RNN([L.GRUCell(3), L.LSTMCell(2)], return_sequences=True), L.TimeDistributed(L.Dense(1)))


def keras_attention():
    queries, values = L.Input([None, 8], name="queries"), L.Input([None, 8], name="values")
    x = L.MultiHeadAttention(2, 4)(queries, queries, use_causal_mask=True)
    x = L.LayerNormalization()(x + L.MultiHeadAttention(2, 4)(x, values))
    outputs = [L.GlobalMaxPool1D(name="most")(L.Attention()([x, values])), L.Dense(1, name="each")(tf.tanh(x))]
    return tf.keras.Model([queries, values], outputs), [floats(2, 4, 8), floats(2, 6, 8)]


class Scale(L.Layer):
    def build(self, shape):
        self.factor = self.add_weight("factor", shape[-1:], initializer="random_normal", regularizer="l2")

    def call(self, x, training=False):
        return tf.nn.l2_normalize(x * self.factor, -1) * (2.0 if training else 1.0)


def keras_custom_layer():
    return stack([4], L.Dense(3), Scale(), tf.keras.Sequential([L.Dense(2), L.Lambda(lambda x: x * 2)]))


class Encoder(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.cell, self.norm, self.heads = L.GRU(3), L.BatchNormalization(), [L.Dense(2), Scale()]

    def call(self, x, training=False):
        x = self.norm(self.cell(x), training=training)
        return self.heads[1](self.heads[0](x))


def keras_subclass():
    model, inputs = Encoder(), [floats(3, 5, 2)]
    model(*inputs)
    return model, inputs


def keras_text():
    texts = np.array([["The cat, sat."], ["a DOG sat on the mat"], [""]], object)
    words, pairs = L.TextVectorization(output_sequence_length=4), L.TextVectorization(output_mode="count", ngrams=2)
    whole = L.StringLookup(vocabulary=["The cat, sat."], output_mode="one_hot")
    for layer in (words, pairs):
        layer.adapt(texts[:2])
    x = L.Input([1], dtype="string")
    joined = L.Concatenate()([L.Flatten()(L.Embedding(12, 2)(words(x))), pairs(x), whole(x)])
    return tf.keras.Model(x, L.Dense(2)(joined)), [texts]


def module(function, *inputs, **held):
    root = tf.Module()
    for name, value in held.items():
        setattr(root, name, value)
    specs = [tf.TensorSpec([None, *x.shape[1:]] if x.ndim else [], tf.as_dtype(x.dtype)) for x in inputs]
    root.run = tf.function(function, input_signature=specs)
    return root, list(inputs)


def module_control_flow():
    w = tf.Variable(floats(3, 3))

    def run(x, turns):
        rows = tf.TensorArray(tf.float32, 0, dynamic_size=True)
        for turn in tf.range(turns):
            x = tf.tanh(x @ w) if turn % 2 == 0 else x + 1
            rows = rows.write(turn, x)
        return rows.stack(), tf.map_fn(lambda row: tf.sort(row), x), tf.scan(lambda a, b: a * b, x)

    return module(run, floats(2, 3), np.int32(3), w=w)


def module_gradients():
    cell, dense = L.LSTM(3), L.Dense(1)
    dense(cell(floats(1, 2, 2)))

    def run(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = dense(cell(x))
            loss = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.reduce_mean(y**2), lambda: tf.reduce_max(tf.abs(y)))
        return tape.gradient(loss, [x, *cell.weights, *dense.weights])

    return module(run, floats(3, 4, 2), cell=cell, dense=dense)


def module_rows_at_once():
    w = tf.Variable(floats(3, 20))

    def row_gradient(row):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.tanh(row[None] @ w))
        return tape.gradient(loss, w)

    def run(x):
        tf.debugging.assert_shapes([(x, ("N", 3)), (x[:, 0], "N")])
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.tanh(x @ w)
        return tf.vectorized_map(row_gradient, x), tape.batch_jacobian(y, x)

    return module(run, floats(2, 3), w=w)


def module_image_steps():
    def run(x):
        x = tf.image.resize(tf.image.per_image_standardization(x), [6, 5])
        best = tf.nn.top_k(tf.reshape(tf.image.rgb_to_grayscale(tf.image.flip_left_right(x)), [tf.shape(x)[0], -1]), 3)
        return best.values, best.indices, tf.math.reduce_std(x, [1, 2]), tf.tensordot(x, x, [[1, 2], [1, 2]])

    return module(run, floats(2, 4, 4, 3))


def module_free_sizes():
    def run(x):
        sound = tf.reshape(x, [-1]) * tf.linspace(0.0, 1.0, tf.size(x))
        spectra = [tf.abs(tf.signal.stft(sound, 8, 3, pad_end=pad_end)) for pad_end in (False, True)]
        return *spectra, tf.image.resize_with_pad(x, 7, 6)

    return module(run, floats(2, 4, 3))


def module_tables():
    contents = tf.lookup.KeyValueTensorInitializer(["cat", "dog"], tf.constant([0, 1], tf.int64))
    ids, vectors = tf.lookup.StaticVocabularyTable(contents, 3), tf.Variable(floats(5, 2))

    def run(x):
        words = tf.strings.split(tf.strings.lower(x))
        found = ids.lookup(words)
        means = tf.reduce_mean(tf.gather(vectors, found), 1)
        return found.to_tensor(-1), means, tf.strings.reduce_join(words, 1, separator="+")

    return module(run, np.array(["Cat and dog", "bird"], object), ids=ids, vectors=vectors)


MODELS = {name: make for name, make in globals().items() if name.startswith(("keras_", "module_"))}
