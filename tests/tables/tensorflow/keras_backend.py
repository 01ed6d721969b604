"""Keras' backend, activations and utilities."""

import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import activations, utils
from tensorflow.keras import backend as K
from tensorflow.keras.preprocessing import text


def during(setter, value, usual, read):
    setter(value)
    try:
        return read()
    finally:
        setter(usual)


def pixels(*shape):
    return (np.arange(np.prod(shape)) * 7 % 256).reshape(shape).astype("float32")


def folder_of(ending, write):
    for place, name in enumerate(["b/1", "a/2", "a/3"]):
        tf.io.gfile.makedirs("data/" + name[0])
        write("data/" + name + ending, place)
    return "data"


def write_picture(path, place):
    utils.save_img(path, pixels(4, 8, 3) // (place + 1), scale=False)


def write_text(path, place):
    tf.io.write_file(path, "word " * (place + 1))


K.abs(x=T(2, 3)), K.cos(T(3)), K.sin(T(3)), K.exp(T(3)), K.log(P(3)), K.square(T(3)), K.sign(T(3))
K.round(C([0.5, 1.5, -2.6])), K.sqrt(C([-1, 4])), K.sqrt(P(3))
K.pow(x=P(2, 3), a=2.5), K.maximum(T(2, 3), T(3)), K.minimum(x=T(2, 3), y=0.1)
K.clip(T(2, 3), -0.5, 0.5), K.clip(T(4), None, 0.2), K.clip(T(4), 0.3, -0.3)
x = J(3, 6); y = J(3, 6); K.equal(x, y), K.not_equal(x, y), K.less(x, y), K.less_equal(x, y), K.greater(x, y), K.greater_equal(x, y)
x = T(2, 3); K.sum(x, 1, True), K.prod(x, 0), K.max(x), K.min(x, [0, 1]), K.mean(x, -1), K.std(x, 1), K.var(x, 0, True)
K.mean(B(2, 3), 1), K.var(B(2, 3)), K.any(J(2, 3, 2), 1), K.all(B(3, 2), 0, True)
K.argmax(T(2, 3)), K.argmin(T(2, 3), 0)
K.cumsum(T(2, 3)), K.cumprod(P(2, 3), axis=1)
K.l2_normalize(T(2, 3)), K.l2_normalize(T(2, 3), axis=1)
K.dot(T(2, 3), T(3, 4)), K.dot(T(2, 2, 3), T(3, 4)), K.dot(T(2, 3), T(2, 3, 2))
K.batch_dot(T(2, 3), T(2, 3)), K.batch_dot(T(2, 3, 4), T(2, 4, 2)), K.batch_dot(T(2, 3, 4), T(2, 3, 2), axes=1)
K.gather(reference=T(4, 2), indices=J(4, 3)), K.one_hot(J(4, 3), num_classes=4)
K.reshape(x=T(2, 3), shape=(3, -1)), K.flatten(T(2, 3)), K.batch_flatten(T(2, 3, 2))
K.expand_dims(T(2, 3)), K.squeeze(T(2, 1, 3), 1), K.transpose(T(2, 3, 2)), K.permute_dimensions(T(2, 3, 1), (2, 0, 1))
K.stack(x=[T(2), T(2)], axis=1), K.concatenate([T(2, 1), T(2, 2)]), K.concatenate((T(1, 2), T(2, 2)), 0)
K.tile(T(2, 2), n=[2, 1]), K.tile(T(2), 2), K.repeat(T(2, 3), 2), K.repeat_elements(T(2, 2), 2, 1)
K.reverse(T(2, 3), 1), K.reverse(T(2, 3), [0, 1])
K.ones_like(T(2, 3), "int32"), K.zeros_like(x=T(2)), K.shape(T(2, 3))
K.cast(T(3), "float64"), K.cast_to_floatx(J(3, 2))
K.cast_to_floatx([1, 2])
K.stop_gradient(variables=T(3)), list(K.stop_gradient([T(2), T(1)]))
K.map_fn(lambda row: K.sum(row * row), T(3, 2)), K.map_fn(lambda x: K.cast(x, "float32"), J(5, 3), "named", "float32")
x = T(2, 3); K.int_shape(x), K.ndim(x), K.dtype(x), K.count_params(x)
K.arange(4), K.arange(-2), K.arange(1, 6, 2, "float32"), K.constant(2, shape=(2, 1)), K.constant([1, 2], "int64")
K.zeros((2, 1)), K.ones((2,), "int32"), K.variable([1, 2], name="v")
K.relu(T(8), 0.1, 1.0, 0.2), K.elu(T(6), 0.5), K.softmax(T(2, 3), 0), K.softplus(T(3)), K.softsign(T(3))
K.sigmoid(T(3)), K.hard_sigmoid(3 * T(6)), K.tanh(T(3))
K.binary_crossentropy(target=U(2, 3), output=U(2, 3)), K.binary_crossentropy(U(2, 3), T(2, 3), True)
K.categorical_crossentropy(target=U(2, 3), output=U(2, 3), axis=0)
K.sparse_categorical_crossentropy(target=I(3, 4), output=T(4, 3), from_logits=True, ignore_class=0)
K.bias_add(T(2, 3, 2), T(2)), K.bias_add(T(2, 3, 2), T(3), "channels_first")
K.conv1d(T(1, 6, 2), T(2, 2, 3), padding="causal", dilation_rate=2), K.conv1d(T(1, 6, 2), T(3, 2, 1), 2, "same")
K.conv2d(T(1, 5, 5, 2), T(2, 3, 2, 2), (2, 1), "same"), K.conv3d(T(1, 3, 3, 3, 1), T(2, 2, 2, 1, 2))
K.switch(B(2, 3), T(2, 3), T(2, 3)), K.switch(K.constant(1.0) > 0, lambda: T(2), lambda: T(2))
K.in_train_phase(T(2), T(2)), K.in_train_phase(T(2), T(2), True)
K.dropout(T(4, 3), 0.5, (4, 1), 1), K.random_normal((2, 3), 1.0, 2.0), K.random_uniform((2,), 1, 2, "float64")  # random
v = K.variable([1.0, 2.0]); K.update(v, [3.0, 4.0]); K.update_add(v, [1.0, 1.0]); K.get_value(v), K.eval(v * 2)
v = K.zeros((2,)); K.set_value(v, [1, 2]); w = K.zeros(()); K.batch_set_value([(w, 3)]); K.batch_get_value([v, w])
x = K.placeholder(ndim=2); K.int_shape(x), K.is_keras_tensor(keras.Input((2,))), K.is_keras_tensor(K.constant(1))
x = keras.Input((2,)); K.function([x], [x * 2])([np.ones((1, 2), "float32")])
K.backend(), K.learning_phase(), during(K.set_learning_phase, 1, 0, lambda: int(K.learning_phase())), K.clear_session()
during(K.set_floatx, "float64", "float32", K.floatx), during(K.set_epsilon, 0.1, 1e-7, K.epsilon)
during(K.set_image_data_format, "channels_first", "channels_last", K.image_data_format)
during(K.set_image_data_format, "channels_first", "channels_last", lambda: [keras.layers.Conv1D(1, 1).data_format, keras.layers.MaxPool1D().data_format, keras.layers.GlobalAvgPool1D().data_format, keras.layers.MaxPool2D().data_format])
K.reset_uids(); K.get_uid("a"), K.get_uid("a"), K.get_uid()
scope = K.name_scope("outer"); name = scope.__enter__(); scope.__exit__(None, None, None); name
# The original has these only under other paths.
# K.logsumexp, K.identity, keras.metrics.accuracy, keras.metrics.cosine_similarity: tests/dialects/tensorflow/test_keras.py
# K.get_session, K.set_session, keras.losses.cosine_proximity: tests/dialects/tensorflow/test_keras.py

activations.linear(T(3)), activations.exponential(T(3)), activations.tanh(T(3)), activations.sigmoid(T(3))
activations.relu(T(8)), activations.relu(T(8), 0.2), activations.relu(9 * T(8), max_value=6), activations.relu(T(8), threshold=0.3)
activations.elu(T(6), 2.0), activations.selu(x=T(6)), activations.gelu(x=T(6)), activations.gelu(T(6), True)
activations.softplus(T(3)), activations.softsign(x=T(3)), activations.swish(x=T(3)), activations.mish(T(3))
activations.softmax(T(2, 3)), activations.softmax(T(2, 3, 2), (1, 2)), activations.hard_sigmoid(3 * T(6))
activations.get("leaky_relu")(T(4)), activations.get(None)(T(2)), activations.deserialize(name="relu6")(9 * T(4))
[activations.serialize(activation=activations.get(x)) for x in ("relu", "gelu", "selu", "softsign", "linear")]

utils.to_categorical([[1], [0]], 3), utils.normalize(pixels(2, 3), 0, 1)
utils.pad_sequences([[1, 2, 3], [4]], 2, "float32", "post", "post", 9), utils.pad_sequences([[1, 2], []])
utils.pack_x_y_sample_weight(1, 2), utils.pack_x_y_sample_weight((1,)), utils.unpack_x_y_sample_weight((1, 2))
utils.set_random_seed(3); np.random.rand()
utils.img_to_array(utils.array_to_img(pixels(3, 2, 2), "channels_first"), dtype="int32")
write_picture("a.png", 0); utils.img_to_array(utils.load_img("a.png", False, "grayscale", (2, 3), "bilinear"))
write_picture("a.png", 0); utils.img_to_array(utils.load_img("a.png", target_size=(2, 2), keep_aspect_ratio=True))
list(utils.image_dataset_from_directory(folder_of(".png", write_picture), image_size=(2, 2), shuffle=False))
list(utils.image_dataset_from_directory(folder_of(".png", write_picture), None, image_size=(2, 2), shuffle=False, crop_to_aspect_ratio=True))
list(utils.text_dataset_from_directory(folder_of(".txt", write_text), "inferred", "binary", None, 2, 7, False))
tf.io.write_file("datasets/a.txt", "x"); utils.get_file("a.txt", "file:///absent", cache_dir=".")[-14:]
f = utils.register_keras_serializable("Rows", "twice")(lambda x: 2 * x); utils.get_registered_name(f), utils.get_registered_object("Rows>twice")(2), "Rows>twice" in utils.get_custom_objects()
utils.get_registered_object("a", {"a": 1}), utils.get_registered_object("b", None, {"b": 2}), utils.get_registered_object("c")
scope = utils.custom_object_scope({"a": 1}); scope.__enter__(); found = utils.get_registered_object("a"); scope.__exit__(None, None, None); found
config = utils.serialize_keras_object(obj=keras.constraints.MaxNorm(3)); config, utils.deserialize_keras_object(config=config).max_value
text.text_to_word_sequence("A b,c-d", ",", False), len(text.one_hot("a b", 5)), len(text.one_hot("a b", 5, analyzer=list))
words = text.Tokenizer(analyzer=lambda line: line.split("|")); words.fit_on_texts(["a b|C", "C"]); words.word_index
keras.applications.resnet50.preprocess_input(P(1, 2, 2, 3))
keras.applications.imagenet_utils.preprocess_input(pixels(3, 2, 2), "channels_first", "torch")
# These need a download, or take long to build.
# keras.datasets.mnist.load_data, keras.datasets.fashion_mnist.load_data: tests/dialects/tensorflow/test_keras_cache.py
# keras.datasets.cifar10.load_data, keras.datasets.cifar100.load_data: tests/dialects/tensorflow/test_keras_cache.py
# keras.datasets.imdb.load_data, keras.datasets.imdb.get_word_index: tests/dialects/tensorflow/test_keras_cache.py
# keras.datasets.reuters.load_data, keras.datasets.reuters.get_word_index: tests/dialects/tensorflow/test_keras_cache.py
# keras.datasets.boston_housing.load_data: tests/dialects/tensorflow/test_keras_cache.py
# keras.applications.vgg16.decode_predictions: tests/dialects/tensorflow/test_keras_cache.py
# keras.applications.ResNet50: tests/conformance/tensorflow2/resnet50_without_download.py
# keras.estimator.model_to_estimator: tests/conformance/tensorflow2/compat_v1_and_estimator.py
# K.image_dim_ordering, K.set_image_dim_ordering, K.normalize_data_format: tests/dialects/tensorflow/test_keras.py
