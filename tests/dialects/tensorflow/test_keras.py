"""What the conformance programs can't pin: refusals, random layers, and the cache of datasets."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pangrad.core.errors import DataError
from pangrad.core.recorder import Recorder
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.finder import load
from pangrad.dialects.tensorflow import keras
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras.layers import _lambdas
from pangrad.dialects.tensorflow.keras.layers._function_names import function_named

X = np.arange(12, dtype=np.float32).reshape(4, 3) / 12


def small(*widths):
    return keras.Sequential([keras.Input((3,)), *map(layers.Dense, widths)])


@pytest.mark.parametrize("name", ["m.h5", "m.keras"])
def test_stored_code_runs_only_when_asked(tmp_path, monkeypatch, name):
    keras.Sequential([keras.Input((3,)), layers.Lambda(lambda x: x * 2)]).save(tmp_path / name)
    monkeypatch.setattr(_lambdas, "_stored_here", {})  # as in another process
    with pytest.raises(ValueError, match="safe_mode=False"):
        keras.models.load_model(tmp_path / name)
    np.testing.assert_allclose(keras.models.load_model(tmp_path / name, safe_mode=False)(X), 2 * X)


@pytest.mark.parametrize(
    "config",
    [
        {"class_name": "TFOpLambda", "config": {"function": "io.write_file"}},
        {"class_name": "Path", "module": "pathlib", "config": {}},
        {"class_name": "Dense", "config": {"units": 1, "activation": "Any"}},
    ],
)
def test_a_config_reaches_only_keras_own_names(config):
    with pytest.raises(ValueError, match=r"Unknown|doesn't have"):
        keras.models.model_from_json(json.dumps(config))


@pytest.mark.parametrize("name", ["m.h5", "m.keras"])
def test_a_cut_file_is_named(tmp_path, name):
    small(2).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(DataError, match=re.escape(name)):
        keras.models.load_model(path)


@pytest.mark.parametrize("name", ["w.h5", "w.weights.h5"])
def test_weights_that_do_not_fit_change_nothing(tmp_path, name):
    small(2, 5).save_weights(tmp_path / name)
    model = small(2, 4)
    before = model.get_weights()
    with pytest.raises(ValueError, match=re.escape(name)):
        model.load_weights(tmp_path / name)
    np.testing.assert_equal(model.get_weights(), before)


def test_a_recurrent_saved_model_comes_back(tmp_path):
    model = keras.Sequential([keras.Input((4, 3)), layers.SimpleRNN(2)])
    model.save(tmp_path / "m")
    np.testing.assert_equal(keras.models.load_model(tmp_path / "m").get_weights(), model.get_weights())


def test_each_step_of_fit_is_one_program(monkeypatch):
    model, programs, flush = small(2), [], Recorder.flush
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.train_on_batch(X[:2], np.zeros(2))
    monkeypatch.setattr(Recorder, "flush", lambda self: (programs.append(bool(self._stretch.notes)), flush(self)))
    model.fit(X, np.zeros(4), batch_size=2, verbose=0)
    assert sum(programs) == 2


@pytest.mark.parametrize(
    ("verbose", "line"),
    [
        (1, r"2/2 \[={30}\] - \d+s \d+[mu]?s/step - loss: \d\.\d{4}"),
        (2, r"2/2 - \d+s - loss: \d\.\d{4} - \S+/epoch - \S+/step"),
    ],
)
def test_progress_lines(capsys, verbose, line):
    model = small(2)
    model.compile("sgd", "mse")
    model.fit(X, X[:, :2], batch_size=2, epochs=2, verbose=verbose)
    assert re.fullmatch(rf"Epoch 1/2\n{line}\S*\nEpoch 2/2\n{line}\S*\n", capsys.readouterr().out)


PICTURES = np.random.default_rng(0).uniform(0, 255, (2, 4, 4, 1)).astype(np.float32)


@pytest.mark.parametrize(
    ("layer", "wanted"),
    [
        (lambda: layers.RandomRotation((0.25, 0.25)), np.rot90(PICTURES, axes=(1, 2))),
        (lambda: layers.RandomTranslation(0, (0.25, 0.25), "nearest"), PICTURES[:, :, [0, 0, 1, 2]]),
        (lambda: layers.RandomZoom(0), PICTURES),
        (lambda: layers.RandomBrightness((1, 1)), np.full_like(PICTURES, 255)),
    ],
)
def test_augmentation_happens_only_in_training(layer, wanted):
    np.testing.assert_allclose(layer()(PICTURES, training=True), wanted, atol=1e-2)
    np.testing.assert_array_equal(layer()(PICTURES, training=False), PICTURES)


def test_recurrent_dropout_draws_once_for_a_sequence():
    options = {"kernel_initializer": "zeros", "recurrent_initializer": "identity", "return_sequences": True}
    layer = layers.SimpleRNN(16, None, recurrent_dropout=0.5, **options)
    tf.random.set_seed(0)
    steps = layer(np.zeros((1, 3, 1)), initial_state=tf.ones((1, 16)), training=True).numpy()[0]
    assert set(steps[0]) == {0, 2}
    np.testing.assert_array_equal(steps[2], steps[0] ** 3)


def test_folders_of_pictures(tmp_path):
    for name, shade in (("cat", 10), ("dog", 200)):
        (tmp_path / name).mkdir()
        Image.new("RGB", (5, 6), (shade,) * 3).save(tmp_path / name / "one.PNG", "PNG")
    generator = keras.preprocessing.image.ImageDataGenerator(rotation_range=30, zoom_range=0.2, rescale=0.1)
    flow = generator.flow_from_directory(tmp_path, (4, 4), class_mode="binary")
    dataset = keras.utils.image_dataset_from_directory(tmp_path, image_size=(4, 4))
    for (images, labels), scale in ((next(flow), 0.1), (next(iter(dataset)), 1)):
        wanted = np.where(labels, 200, 10)[:, None, None, None] * np.full((2, 4, 4, 3), scale)
        np.testing.assert_allclose(images, wanted, rtol=1e-4)


class Trap:
    def __reduce__(self):
        return os.getcwd, ()


def test_a_cached_dataset_runs_no_code(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    (tmp_path / "datasets").mkdir()
    np.savez(path := tmp_path / "datasets/reuters.npz", x=np.array([[1, 9], [2]], object), y=[0, 1])
    (texts, _), _ = keras.datasets.reuters.load_data(num_words=10, test_split=0)
    assert sorted(texts) == [[1, 4, 2], [1, 5]]
    np.savez(path, x=np.array([Trap()]), y=[0])
    with pytest.raises(pickle.UnpicklingError, match="getcwd"):
        keras.datasets.reuters.load_data()


def test_the_paths_of_standalone_keras():
    assert load("keras.layers.convolutional").Conv2D is layers.Conv2D
    assert load("keras.engine.topology").Layer is layers.Layer
    assert load("keras.utils.np_utils").to_categorical([[1], [0]]).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.Dense(2, activaton="relu"),
        lambda: layers.LSTM(2, return_sequence=True),
        lambda: layers.SimpleRNN(2, reset_after=True),
        lambda: layers.SeparableConv2D(2, 3, strids=2),
        lambda: layers.add([X, X], axis=1),
        lambda: keras.losses.Huber(detla=2),
        lambda: keras.metrics.Mean(nmae="mean"),
        lambda: keras.optimizers.Adam(beta1=0.5),
        lambda: keras.optimizers.legacy.SGD(moment=0.5),
        lambda: keras.optimizers.SGD().apply_gradients([], skip_aggregation=True),
        lambda: keras.callbacks.TensorBoard(histogram_frequency=1),
        lambda: keras.callbacks.LambdaCallback(on_epoch_ends=print),
        lambda: keras.initializers.Ones()((2,), dtpye="int32"),
        lambda: small(1).predict(X, batchsize=2),
    ],
)
def test_a_misspelt_keyword_is_refused(make):
    with pytest.raises(TypeError):
        make()


def test_a_stored_model_names_no_function_that_touches_files_or_runs_code():
    assert all(map(function_named, ["concat", "math.reduce_sum", "linalg.matmul", "image.resize"]))
    unsafe = ["print", "read_file", "io.write_file", "py_function", "numpy_function", "keras.backend.function"]
    assert not any(map(function_named, [*unsafe, "compat.v1.py_func", "compat.v1.read_file", "random.set_seed"]))


def test_a_backend_function_in_a_lambda_stays_the_backends():
    layer = layers.deserialize(layers.serialize(layers.Lambda(keras.backend.sqrt)))
    assert layer(np.float32([-1, 4])).numpy().tolist() == [0, 2]


def test_functions_that_keras_has_only_under_other_paths():
    backend, pair = keras.backend, (np.float32([[3, 4]]), np.float32([[4, 3]]))
    np.testing.assert_allclose(backend.logsumexp(backend.identity(X), 1), np.log(np.exp(X).sum(1)), rtol=1e-6)
    assert keras.metrics.accuracy([1, 2], [1, 3]).numpy().tolist() == [1, 0]
    assert float(keras.metrics.cosine_similarity(*pair)[0]) == pytest.approx(0.96)
    assert float(keras.losses.cosine_proximity(*pair)[0]) == pytest.approx(-0.96)
    with tf.Graph().as_default():
        backend.set_session(session := tf.compat.v1.Session())
        variable = backend.variable([2.0])
        assert backend.get_session() is session and session.run(variable) == 2
    backend.set_session(None)


def test_a_copy_of_a_model_trains_on_as_the_model_does():
    model = keras.Sequential([layers.Dense(3, kernel_regularizer="l2")])
    model.compile(keras.optimizers.Adam(0.1, use_ema=True), "mse")
    model.fit(X, X, verbose=0)
    copied = pickle.loads(pickle.dumps(model))
    for each in (model, copied):
        each.fit(X, X, shuffle=False, verbose=0)
    np.testing.assert_array_equal(copied(X), model(X))


def test_objects_pickled_by_the_first_release():
    """The file has the pickle, a batch, and the model's outputs before and after one more step in that release."""
    sample = Path(__file__).parents[2] / "formats/files/pickles_v1/keras_objects.pkl"
    stored, x, y, before, after = pickle.loads(sample.read_bytes())
    things = pickle.loads(stored)
    model = things["model"]
    np.testing.assert_allclose(model.predict(x, verbose=0), before, rtol=1e-5)
    model.fit(x, y, shuffle=False, verbose=0)
    np.testing.assert_allclose(model.predict(x, verbose=0), after, rtol=1e-3)
    assert keras.models.model_from_json(model.to_json()).count_params() == model.count_params()
    assert float(things["iou"]([0], [0])) == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert things["tokenizer"].texts_to_sequences(["a b"]) == [[2, 1]]
    assert things["words"](["a", "b"]).numpy().tolist() == [1, 0] and things["words"].get_config()["vocabulary"] == [
        "a"
    ]
    assert float(things["schedule"](2)) == pytest.approx(0.5)
    assert things["legacy"].get_config()["learning_rate"] == 0.5
    assert float(things["loss"]([0], [[0.0, 0.0]])) == pytest.approx(np.log(2))
    assert things["images"].standardize(X).max() == 2 * X.max()


@pytest.mark.parametrize(
    ("options", "apart"), [({}, False), ({"implementation": 1}, True), ({"recurrent_dropout": 0.1}, True)]
)
def test_gates_have_dropout_masks_of_their_own_where_keras_gives_them_some(options, apart):
    keras.utils.set_random_seed(0)
    layer = layers.GRU(1, "linear", "linear", False, "ones", "zeros", dropout=0.5, **options)
    outputs = layer(np.ones((200, 1, 1), np.float32), training=True)  # (1 - keep) * candidate, each 0 or 2
    assert set(outputs.numpy().flat) == ({-2, 0, 2} if apart else {-2, 0})


def test_a_program_for_standalone_keras_gets_1_x_without_importing_tensorflow(tmp_path):
    (program := tmp_path / "old.py").write_text(
        "from keras import Input, Model, backend, layers, optimizers\n"
        "from keras.backend.tensorflow_backend import image_dim_ordering\n"
        "from keras.layers.merge import _Merge\n"
        "class Mixed(_Merge):\n"
        "    def _merge_function(self, inputs): return inputs[0] - 3 * inputs[1]\n"
        "x = Input((1,))\n"
        "print(backend.get_value(optimizers.SGD(lr=0.5).lr), image_dim_ordering())\n"
        "print(Model(input=x, output=Mixed()([x, x])).predict([1.0]))\n"
    )
    printed = subprocess.check_output([sys.executable, "-m", "pangrad", "run", "--tf1", program], text=True)
    assert printed.split() == ["0.5", "tf", "[[-2.]]"]


def test_layers_take_tables_of_pandas_and_mixed_ones_are_refused():
    pandas = pytest.importorskip("pandas")
    model = small(2)
    np.testing.assert_allclose(model.layers[0](pandas.DataFrame(X)), model(X), 1e-6)
    with pytest.raises(ValueError, match="Unsupported object type bool"):
        model.predict(pandas.DataFrame({"a": [True], "b": [1], "c": [0.5]}), verbose=0)


def test_a_subclass_takes_stored_weights_by_name_if_keras_had_them_in_another_order(tmp_path):
    class Heads(keras.Model):
        def __init__(self, names):
            super().__init__()
            self.heads = {name: layers.Dense(1, name=name) for name in names}

        def call(self, x):
            return self.heads["a"](x) - self.heads["b"](x)

    stored, loaded = Heads("ab"), Heads("ba")
    stored(X), loaded(X)
    stored.save_weights(tmp_path / "heads.h5")
    loaded.load_weights(tmp_path / "heads.h5")
    np.testing.assert_array_equal(loaded(X), stored(X))


def test_the_older_names_of_the_data_formats():
    """Only standalone Keras had these, so no table can record them."""
    backend = keras.backend
    backend.set_image_dim_ordering("th")
    try:
        assert (backend.image_dim_ordering(), backend.normalize_data_format(None)) == ("th", "channels_first")
    finally:
        backend.set_image_dim_ordering("tf")
    assert backend.image_data_format() == "channels_last"
