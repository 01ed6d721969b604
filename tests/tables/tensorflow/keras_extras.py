"""The less common parts of Keras: of its backend, utilities, preprocessing, layers, metrics and optimizers."""

import random
import wave

import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import applications as A
from tensorflow.keras import backend as K
from tensorflow.keras import layers as L
from tensorflow.keras import losses, metrics, optimizers, utils
from tensorflow.keras.preprocessing import image, sequence, text


def W(shape, dtype=None):
    return tf.constant(np.cos(np.arange(np.prod(shape)) * 1.7).reshape(shape) / 2, dtype)


def pixels(*shape):
    return (np.arange(np.prod(shape)) * 7 % 256).reshape(shape).astype("float32")


def seeded(function, *args, **kwargs):
    np.random.seed(0)
    random.seed(0)
    return function(*args, **kwargs)


def sounds():
    for place, name in enumerate(["a/1", "b/2"]):
        tf.io.gfile.makedirs("sounds/" + name[0])
        with wave.open(f"sounds/{name}.wav", "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(np.arange(4 + place, dtype="<i2").tobytes())
    return "sounds"


def within(scope, read):
    with scope:
        return read()


def measured(metric):
    metric.update_state(np.float32([[1, 0], [0, 1], [1, 0], [0, 1]]), np.float32([[0.8, 0.2], [0.6, 0.4], [0.3, 0.7], [0.1, 0.9]]))
    return metric.result()


def stepped(optimizer):
    weight = tf.Variable([[1.0, -2.0], [0.5, 3.0]])
    for _ in range(3):
        optimizer.apply_gradients([(weight * weight + 1, weight)])
    return weight + 0


def adapted(layer, data):
    layer.adapt(data)
    return layer(data)


def rows():
    return tf.ragged.constant([[1, 2], [3], [0, 1, 2]])


K.batch_normalization(T(2, 3), T(3), P(3), T(3), T(3)), K.normalize_batch_in_training(T(4, 3), T(3), T(3), [0])  # loose
K.binary_focal_crossentropy(C([[1.0, 0]]), U(1, 2), True), K.categorical_focal_crossentropy(C([[1.0, 0]]), U(1, 2))
losses.categorical_focal_crossentropy(C([[1.0, 0]]), T(1, 2), 0.3, 1.5, True, 0.1)
K.conv2d_transpose(T(1, 2, 2, 1), T(2, 2, 2, 1), (1, 4, 4, 2), (2, 2)), K.depthwise_conv2d(T(1, 3, 3, 2), T(2, 2, 2, 1))
K.separable_conv2d(T(1, 3, 3, 2), T(2, 2, 2, 1), T(1, 1, 2, 3), padding="same")
K.local_conv1d(T(1, 3, 2), T(2, 4, 3), (2,), (1,)), K.local_conv2d(T(1, 3, 2, 1), T(2, 4, 3), (2, 2), (1, 1), (2, 1))
K.pool2d(T(1, 4, 4, 1), (2, 2), (2, 2), pool_mode="avg"), K.pool3d(T(1, 2, 3, 2, 1), (2, 2, 2))
K.resize_images(T(1, 2, 2, 1), 2, 1, "channels_last", "bilinear"), K.resize_volumes(T(1, 1, 2, 1, 1), 2, 1, 2, "channels_last")
K.temporal_padding(T(1, 2, 1), (1, 2)), K.spatial_2d_padding(T(1, 1, 2, 1)), K.spatial_3d_padding(T(1, 1, 1, 1, 1))
K.ctc_batch_cost(C([[0, 1]], "int32"), tf.nn.softmax(T(1, 4, 3)), C([[4]], "int32"), C([[2]], "int32"))  # loose
K.ctc_decode(tf.nn.softmax(T(2, 5, 3)), C([5, 4], "int32"))  # no gradient
x = K.ctc_label_dense_to_sparse(C([[1, 2], [3, 4]], "int32"), C([2, 1], "int32")); K.is_sparse(x), K.to_dense(x)  # eager
K.is_sparse(K.to_dense(K.placeholder((2, 2), sparse=True)))
K.eye(2) + 0, K.random_normal_variable((2,), 1, 0) + 0, K.random_uniform_variable((2,), 1, 1) + 0  # eager
K.foldl(lambda a, x: 2 * a + x, T(3)), K.foldr(lambda a, x: 2 * a + x, T(3), C(1.0))
tf.function(lambda x: K.gradients(x * x, [x]))(C(3.0))  # eager
K.in_test_phase(T(2), T(2), True), K.in_top_k(T(3, 4), J(4, 3), 2)
within(K.learning_phase_scope(1), lambda: int(K.learning_phase())), K.print_tensor(C([1.0]), "x")  # eager
v = K.variable([1.0]); K.moving_average_update(v, C([3.0]), 0.75); K.update_sub(v, [0.25]); v + 0  # eager
K.random_bernoulli((2,), 1.0), K.random_binomial((2,), 0.0), K.truncated_normal((2,), 1.0, 0.0)
K.rnn(lambda x, states: (x + states[0], [x + states[0]]), T(2, 3, 2), [T(2, 2)], True, C([[1, 1, 0], [1, 0, 0]], "bool"))

list(utils.timeseries_dataset_from_array(np.arange(12), np.arange(12), 3, 2, 2, 2, start_index=1))
list(utils.audio_dataset_from_directory(sounds(), output_sequence_length=6, shuffle=False))
utils.disable_interactive_logging(); before = utils.is_interactive_logging_enabled(); utils.enable_interactive_logging(); before, utils.is_interactive_logging_enabled()
x = keras.Input((2,), name="source"); [each.name for each in utils.get_source_inputs(L.Dense(1)(x))]
[list(part) for part in utils.split_dataset((np.arange(5), pixels(5, 2)), 0.6)]
[list(part) for part in utils.split_dataset(tf.data.Dataset.from_tensor_slices((pixels(7, 2), pixels(7, 1))).batch(2), right_size=3)]
utils.to_ordinal([0, 2, 1], 4), utils.warmstart_embedding_matrix(["a", "b"], ["b", "c"], pixels(2, 2), "ones")
A.convnext.preprocess_input(pixels(1, 2, 3)), A.densenet.preprocess_input(pixels(1, 2, 3)), A.inception_resnet_v2.preprocess_input(pixels(1, 2, 3))
image.apply_affine_transform(pixels(4, 4, 1), 30, 1, 0, 10, 0.8, 1.1, 0, 1, 2), image.smart_resize(pixels(4, 6, 1), (2, 2))  # loose
image.apply_brightness_shift(pixels(2, 2, 3), 0.5), image.apply_channel_shift(pixels(3, 2, 2), 9)
seeded(image.random_brightness, pixels(2, 2, 3), (0.5, 0.9)), seeded(image.random_channel_shift, pixels(3, 2, 2), 9)
seeded(image.random_rotation, pixels(1, 4, 4), 30), seeded(image.random_shear, pixels(1, 4, 4), 20)  # loose
seeded(image.random_shift, pixels(1, 4, 4), 0.3, 0.3), seeded(image.random_zoom, pixels(1, 4, 4), (0.5, 1.5))  # loose
sequence.make_sampling_table(4), seeded(sequence.skipgrams, [1, 2, 3], 9, 1, 1.0, False)
text.hashing_trick("A b a", 7, "md5"), text.tokenizer_from_json(text.Tokenizer(5, oov_token="?").to_json()).oov_token

L.ConvLSTM1D(2, 2, kernel_initializer=W, recurrent_initializer=W, return_state=True)(T(1, 2, 3, 1))
L.ConvLSTM2D(1, 2, padding="same", kernel_initializer=W, recurrent_initializer=W, return_sequences=True)(T(1, 2, 2, 2, 1))
L.LocallyConnected1D(2, 2, kernel_initializer=W)(T(1, 3, 2)), L.LocallyConnected2D(1, 2, kernel_initializer=W)(T(1, 3, 3, 1))
layer = L.BatchNormalization([1, 2], 0.5); layer(T(3, 2, 2, 2), training=True), layer(T(1, 2, 2, 2)), [x + 0 for x in layer.weights]  # eager
layer = L.BatchNormalization(momentum=0.5, renorm=True, renorm_clipping={"rmin": 0.9, "dmax": 0.1}, renorm_momentum=0.7); layer(T(4, 3), training=True), layer(T(4, 3), training=True), layer(T(1, 3)), [x + 0 for x in layer.weights]  # eager
L.GroupNormalization(2)(T(1, 3, 4), mask=C([[[1, 1, 1, 1], [1, 0, 1, 1], [0, 0, 1, 0]]], "bool"))  # loose
L.Discretization([0.0, 0.5])(T(2, 3)), L.Hashing(7)(tf.constant(["a", "b"])), L.Hashing(7, salt=3)(C([1, 2], "int64")), L.HashedCrossing(7)((tf.constant(["a", "b"]), C([1, 2], "int64")))  # no gradient
adapted(L.TextVectorization(output_mode="tf_idf"), tf.constant(["a b b", "b c"])), L.StringLookup(num_oov_indices=3, vocabulary=["a"])(tf.constant(["a", "x", "y"]))
L.LSTM(2, kernel_initializer=W, recurrent_initializer=W)(L.Embedding(4, 2, W)(rows())), L.Dense(2, kernel_initializer=W)(L.Embedding(4, 2, W)(rows())).to_tensor()
L.Dense(2, kernel_initializer=W)(tf.sparse.from_dense([[0.0, 1], [2, 0]]))
measured(metrics.F1Score("macro")), measured(metrics.FBetaScore(None, 2.0, 0.35)), measured(metrics.R2Score()), measured(metrics.AUC(multi_label=True))
measured(metrics.PrecisionAtRecall(0.5)), measured(metrics.RecallAtPrecision(0.6)), measured(metrics.SensitivityAtSpecificity(0.5)), measured(metrics.SpecificityAtSensitivity(0.5))
measured(metrics.BinaryIoU()), measured(metrics.OneHotIoU(2, [0])), measured(metrics.OneHotMeanIoU(2)), measured(metrics.MeanRelativeError(np.ones((4, 2), "float32")))
stepped(optimizers.Adafactor(0.1)), keras.regularizers.OrthogonalRegularizer(0.1)(T(3, 2))  # eager
# utils.plot_model: tests/dialects/tensorflow/test_keras_extras.py
# A.ConvNeXtBase, A.ConvNeXtLarge, A.ConvNeXtSmall, A.ConvNeXtTiny, A.ConvNeXtXLarge, A.DenseNet121: tests/dialects/tensorflow/test_keras_applications.py
# A.DenseNet169, A.DenseNet201, A.EfficientNetB0, A.EfficientNetB1, A.EfficientNetB2, A.EfficientNetB3: tests/dialects/tensorflow/test_keras_applications.py
# A.EfficientNetB4, A.EfficientNetB5, A.EfficientNetB6, A.EfficientNetB7, A.EfficientNetV2B0: tests/dialects/tensorflow/test_keras_applications.py
# A.EfficientNetV2B1, A.EfficientNetV2B2, A.EfficientNetV2B3, A.EfficientNetV2L, A.EfficientNetV2M: tests/dialects/tensorflow/test_keras_applications.py
# A.EfficientNetV2S, A.InceptionResNetV2, A.InceptionV3, A.MobileNet, A.MobileNetV2, A.MobileNetV3Large: tests/dialects/tensorflow/test_keras_applications.py
# A.MobileNetV3Small, A.NASNetLarge, A.NASNetMobile, A.RegNetX002, A.RegNetX004, A.RegNetX006, A.RegNetX008: tests/dialects/tensorflow/test_keras_applications.py
# A.RegNetX016, A.RegNetX032, A.RegNetX040, A.RegNetX064, A.RegNetX080, A.RegNetX120, A.RegNetX160: tests/dialects/tensorflow/test_keras_applications.py
# A.RegNetX320, A.RegNetY002, A.RegNetY004, A.RegNetY006, A.RegNetY008, A.RegNetY016, A.RegNetY032: tests/dialects/tensorflow/test_keras_applications.py
# A.RegNetY040, A.RegNetY064, A.RegNetY080, A.RegNetY120, A.RegNetY160, A.RegNetY320, A.ResNet101: tests/dialects/tensorflow/test_keras_applications.py
# A.ResNet101V2, A.ResNet152, A.ResNet152V2, A.ResNet50, A.ResNet50V2, A.ResNetRS101, A.ResNetRS152: tests/dialects/tensorflow/test_keras_applications.py
# A.ResNetRS200, A.ResNetRS270, A.ResNetRS350, A.ResNetRS420, A.ResNetRS50, A.VGG16, A.VGG19, A.Xception: tests/dialects/tensorflow/test_keras_applications.py
