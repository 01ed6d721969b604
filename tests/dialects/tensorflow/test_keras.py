"""What the conformance programs can't pin: refusals, random layers, and the cache of datasets."""

import json
import os
import pickle
import re

import numpy as np
import pytest
from PIL import Image

from pangrad.core.errors import DataError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.finder import load
from pangrad.dialects.tensorflow import keras
from pangrad.dialects.tensorflow.keras import layers
from pangrad.dialects.tensorflow.keras.layers import _lambdas
from pangrad.graph.recorder import Recorder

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


def test_a_saved_model_without_a_graph_still_comes_back(tmp_path):
    model = keras.Sequential([keras.Input((4, 3)), layers.SimpleRNN(2)])
    with pytest.warns(UserWarning, match="has no graph"):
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
