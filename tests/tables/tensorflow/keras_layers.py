"""Keras' layers, with their arguments by position as far as those go."""

import tensorflow as tf
from tensorflow.keras import layers as L


def W(shape, dtype=None):
    return tf.constant(np.cos(np.arange(np.prod(shape)) * 1.7).reshape(shape) / 2, dtype)


def again(layer):
    return L.deserialize(L.serialize(layer=layer))


def options(layer):
    return {name: value for name, value in again(layer).get_config().items() if not isinstance(value, dict) and name != "name"}


def with_losses(layer, *inputs):
    return layer(*inputs), tf.add_n(layer.losses)


with_losses(L.Dense(2, "tanh", True, W, W, "l1", "l2", "l2"), T(2, 3)), L.EinsumDense("abc,cd->abd", (None, 2), "relu", "d", W, W)(T(2, 2, 3))
L.Embedding(4, 2, W, None, None, None, True, 3, False)(J(4, 2, 3)), L.Masking(1.0)(C([[[1, 1], [1, 2]]])), L.Identity()(T(2))
L.Activation("softsign")(T(3)), L.ReLU(1.0, 0.1, 0.2)(T(8)), L.LeakyReLU(0.1)(T(4)), L.ELU(0.5)(T(4)), L.ThresholdedReLU(0.5)(T(6))
L.PReLU(W, None, None, [1])(T(2, 2, 3)), L.Softmax(1)(T(2, 3, 2)), with_losses(L.ActivityRegularization(0.1, 0.2), T(2, 3))
[layer(T(2, 3, 2), training=True) for layer in (L.Dropout(0.5), L.SpatialDropout1D(0.5), L.GaussianNoise(0.1, 1), L.GaussianDropout(0.5, 1), L.AlphaDropout(0.5, (2, 1, 2), 1))]  # random
L.SpatialDropout2D(0.5, "channels_last")(T(1, 2, 2, 2)), L.SpatialDropout3D(0.5)(T(1, 1, 2, 2, 2))
L.Conv1D(2, 2, 1, "causal", "channels_last", 2, 1, "tanh", True, W, W)(T(1, 5, 2))
with_losses(L.Conv2D(2, (2, 3), (2, 1), "same", None, 1, 1, None, True, W, W, "l2", "l1"), T(1, 4, 4, 2))
L.Conv3D(2, 2, kernel_initializer=W)(T(1, 3, 2, 3, 1))
L.Conv1DTranspose(2, 3, 2, "same", 1, None, 1, None, True, W, W)(T(1, 3, 2)), L.Conv3DTranspose(1, 2, kernel_initializer=W)(T(1, 2, 1, 2, 2))
with_losses(L.Conv2DTranspose(2, 3, 2, "valid", None, None, 1, "relu", True, W, W, "l2", "l1", "l2"), T(1, 2, 2, 2))
with_losses(L.DepthwiseConv2D(2, 1, "same", 2, None, 1, None, True, W, W, "l2", "l1"), T(1, 3, 3, 2)), L.DepthwiseConv1D(2, depthwise_initializer=W)(T(1, 4, 2))
with_losses(L.SeparableConv2D(3, 2, 1, "valid", None, 1, 2, None, True, W, W, "ones", "l1", "l2", "l2"), T(1, 3, 3, 2))
L.SeparableConv1D(2, 2, 2, "same", None, 1, 1, None, False, W, "ones")(T(1, 5, 2))
L.MaxPooling1D(3, 2, "same")(T(1, 6, 2)), L.MaxPooling2D()(T(1, 4, 4, 1)), L.MaxPooling3D((1, 2, 2))(T(1, 2, 2, 4, 1))
L.AveragePooling1D()(T(1, 5, 2)), L.AveragePooling2D(3, 2, "same")(T(1, 4, 4, 1)), L.AveragePooling3D()(T(1, 2, 2, 4, 1))
L.GlobalMaxPooling1D("channels_first", True)(T(2, 3, 2)), L.GlobalMaxPooling2D()(T(1, 2, 2, 3)), L.GlobalMaxPooling3D()(T(1, 2, 2, 2, 2))
L.GlobalAveragePooling1D()(T(1, 3, 2), mask=C([[1, 0, 1]], "bool")), L.GlobalAveragePooling2D(None, True)(T(1, 2, 2, 3)), L.GlobalAveragePooling3D()(T(1, 2, 2, 2, 2))
L.Reshape((-1, 2))(T(2, 4)), L.Flatten("channels_first")(T(1, 2, 3)), L.Permute((2, 1))(T(1, 2, 3)), L.RepeatVector(2)(T(1, 3))
L.ZeroPadding1D((1, 0))(T(1, 2, 1)), L.ZeroPadding2D(((1, 0), (0, 2)), "channels_first")(T(1, 1, 2, 2)), L.ZeroPadding3D()(T(1, 1, 1, 1, 1))
L.Cropping1D()(T(1, 4, 1)), L.Cropping2D()(T(1, 2, 2, 1)), L.Cropping2D((1, 0))(T(1, 4, 2, 1)), L.Cropping3D()(T(1, 3, 3, 4, 1))
L.UpSampling1D(3)(T(1, 2, 1)), L.UpSampling2D((1, 2), None, "bilinear")(T(1, 2, 2, 1)), L.UpSampling3D()(T(1, 1, 1, 2, 1))
pair = [T(2, 3), T(2, 3)]; L.add(pair), L.subtract(pair), L.multiply(pair), L.average(pair), L.maximum(pair), L.minimum(pair, name="least")
L.concatenate([T(2, 1), T(1, 1)], 0), L.dot([T(2, 3, 2), T(2, 3)], 1, True)
with_losses(L.BatchNormalization(1, 0.9, 0.1, True, True, W, W, W, "ones", "l1", "l2"), T(3, 2, 2)), L.BatchNormalization()(T(4, 2), training=True)
L.LayerNormalization([1, 2], 0.1, False, True, W, W)(T(2, 2, 3)), L.GroupNormalization(2, -1, 0.1, True, False, W)(T(2, 2, 4)), L.UnitNormalization(1)(T(2, 3, 2))
L.SimpleRNN(2, "relu", True, W, W, W, None, None, None, None, None, None, None, 0.0, 0.0, True, True, True)(T(2, 3, 2))
L.LSTM(2, "tanh", "sigmoid", True, W, W, W, False, None, None, None, None, None, None, None, 0.0, 0.0, True, True, False, False, True)(T(3, 2, 2))
with_losses(L.GRU(2, "tanh", "sigmoid", True, W, W, W, "l1", "l2", None, "l2", None, None, None, 0.0, 0.0, False, False, True, False, False, False, False), T(2, 3, 2))
L.LSTMCell(2, "tanh", "sigmoid", True, W, W, "ones", True)(T(1, 2), [T(1, 2), T(1, 2)]), L.GRUCell(2, "tanh", "sigmoid", True, W, W, W)(T(1, 2), [T(1, 2)])
L.RNN([L.SimpleRNNCell(2, "tanh", False, W, W), L.GRUCell(1, kernel_initializer=W, recurrent_initializer=W)], True)(T(2, 3, 2))
L.Bidirectional(L.SimpleRNN(1, "tanh", False, "ones", "ones"), "sum", None, L.GRU(1, "tanh", "sigmoid", False, "ones", "ones", go_backwards=True))(T(2, 3, 2))
L.TimeDistributed(L.Dense(2, kernel_initializer=W))(T(2, 3, 2)), L.Lambda(lambda x, by: x * by, None, None, {"by": 2})(T(2))
L.MultiHeadAttention(2, 2, 3, 0.0, True, 2, None, "ones", "ones")(T(1, 3, 2) / 4, T(1, 2, 2) / 4, return_attention_scores=True)
L.Attention(True, "concat")([T(1, 3, 2), T(1, 3, 2)], use_causal_mask=True), L.AdditiveAttention(False)([T(1, 3, 2), T(1, 2, 2)])
L.Rescaling(2.0, 1.0)(T(3)), L.Resizing(2, 3)(T(1, 4, 4, 1)), L.Resizing(2, 2, "nearest", True)(T(1, 4, 6, 1)), L.CenterCrop(2, 2)(T(1, 4, 5, 1))
L.RandomRotation((0.25, 0.25), "constant", "bilinear", 1, 2.0)(T(1, 3, 3, 1), training=True)  # no gradient
L.RandomTranslation((0.25, 0.25), (0, 0), "nearest")(T(1, 4, 2, 1), training=True), L.RandomZoom((0.5, 0.5), None, "reflect")(T(1, 4, 4, 1), training=True)  # no gradient
[layer(U(2, 3, 3, 3), training=True) for layer in (L.RandomCrop(2, 2, 1), L.RandomFlip("vertical", 1), L.RandomBrightness(0.1, (0, 1), 1), L.RandomContrast(0.1, 1))]  # random
L.Normalization(-1, [1.0, 2.0], [4.0, 9.0], True)(T(2, 2)), L.CategoryEncoding(4, "count")(J(4, 2, 3))
L.IntegerLookup(None, 2, 0, -1, [5, 7], "int64", None, False, "int")(C([7, 0, 3, 4], "int64"))
L.StringLookup(None, 1, None, "?", ["a", "b"], None, "utf-8", True)(tf.constant([2, 0], "int64"))
L.TextVectorization(None, "lower", "whitespace", None, "int", 3, False, ["a", "b"], None, False, False, "utf-8")(["B a", "c"])
options(L.Dense(2)), options(L.Conv1D(2, 3)), options(L.Conv2D(2, 3)), options(L.MaxPooling1D()), options(L.GlobalMaxPooling2D())
options(L.Embedding(3, 2)), options(L.BatchNormalization()), options(L.LayerNormalization()), options(L.GroupNormalization())
options(L.LSTM(2)), options(L.GRU(2)), options(L.SimpleRNN(2)), options(L.LSTMCell(2)), options(L.Bidirectional(L.GRU(2)))
options(L.ZeroPadding1D()), options(L.Cropping2D()), options(L.UpSampling1D()), options(L.UpSampling2D()), options(L.RandomZoom(0.1))
