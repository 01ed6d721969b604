"""Less common Keras layers, models that nest and share, and what survives a trip through each kind of file."""

# recorded with: tensorflow 2.15.1
import keras
import numpy as np
import tensorflow as tf
from keras import backend as K
from keras import layers

np.set_printoptions(precision=4, suppress=True)
rng = np.random.RandomState(3)


def filled(model):
    model.set_weights([np.abs(0.4 * rng.randn(*w.shape)) for w in model.get_weights()])
    return model


def check(label, model, x):
    print(label, [layer.name for layer in model.layers], model.count_params(), model.output_shape)
    y = filled(model).predict(x, verbose=0)
    print(y.ravel()[:6])
    for path in ("m.h5", "m.keras"):
        model.save(path)
        print(np.allclose(keras.models.load_model(path).predict(x, verbose=0), y, atol=1e-5))


steps = keras.Input((4, 3))
x = layers.Conv1D(4, 2, padding="causal", dilation_rate=2)(steps)
x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True))
x = layers.RNN([layers.GRUCell(3), layers.LSTMCell(2)], return_sequences=True, go_backwards=True)(x)
x = layers.TimeDistributed(layers.Dense(2))(layers.Bidirectional(layers.SimpleRNN(2, return_sequences=True), "sum")(x))
check("sequences", keras.Model(steps, tf.reduce_sum(x[:, 1:], axis=1)), rng.randn(2, 4, 3))

tower = keras.Sequential(
    [
        layers.SeparableConv2D(2, 3, padding="same", input_shape=(4, 4, 1)),
        layers.Conv2DTranspose(2, 2, strides=3),
        layers.Cropping2D(((1, 2), (0, 3))),
        layers.PReLU(shared_axes=[1, 2]),
        layers.GlobalMaxPool2D(),
    ]
)
left, right = keras.Input((4, 4, 1)), keras.Input((4, 4, 1))
twins = keras.Model([left, right], layers.dot([tower(left), tower(right)], axes=1))
check("twins", twins, list(rng.randn(2, 3, 4, 4, 1)))
twins.summary()

xs = rng.randn(6, 3).astype("float32")
inputs = keras.Input((3,))
code = layers.Dense(2, activity_regularizer="l1")(inputs)
coder = filled(keras.Model(inputs, layers.Dense(3)(layers.Lambda(lambda z: K.tanh(z) * 2)(code))))
coder.add_loss(K.mean(K.square(coder.output - inputs)))
coder.add_metric(K.max(code), name="peak")
coder.compile(keras.optimizers.SGD(0.1, momentum=0.5))
print(coder.fit(xs, epochs=2, batch_size=4, shuffle=False, verbose=0).history)

critic = filled(keras.Sequential([layers.Dense(1, input_dim=3)]))
critic.compile("sgd", "mse")
critic.trainable = False
print("trainable as at compile", [critic.train_on_batch(xs, np.ones(6)) for _ in range(2)])

counter = filled(keras.Sequential([layers.LSTM(2, stateful=True, batch_input_shape=(1, 2, 3))]))
print("stateful", [counter(xs[None, :2]).numpy() for _ in range(2)])

texts = ["The cat sat.", "The dog sat, the end!"]
vectorize = layers.TextVectorization(5, output_sequence_length=4)
vectorize.adapt(texts)
tokenizer = keras.preprocessing.text.Tokenizer(nb_words=4, oov_token="?")
tokenizer.fit_on_texts(texts)
print(*vectorize.get_vocabulary(), vectorize(texts).numpy(), tokenizer.texts_to_sequences(texts))
normalize = layers.Normalization()
normalize.adapt(xs, batch_size=4)
print(normalize(xs[:1]).numpy())
