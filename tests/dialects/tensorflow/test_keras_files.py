"""Keras' files keep all of a model's state, and open when they come from Windows or from an earlier pangrad."""

import base64
import json
import marshal
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import keras
from pangrad.dialects.tensorflow.keras import layers

ONES = np.ones((1, 1), np.float32)
TEXTS = ["the cat", "the café"]


@pytest.mark.parametrize(
    ("name", "next_weights"),
    [("averages.keras", [0.5856, 1.7952]), ("ftrl.h5", [0.564103, 1.295059]), ("nadam.h5", [0.831653, 1.833857])],
)
def test_optimizers_go_on_from_the_files_of_version_1(tmp_path, name, next_weights):
    """The weights are those that version 0.1 reached with its next step."""
    keras.models.load_model(Path(__file__).with_name("files") / "keras_version_1" / name).save(tmp_path / name)
    model = keras.models.load_model(tmp_path / name)
    model.fit(ONES, ONES, verbose=0)
    np.testing.assert_allclose(np.ravel(model.get_weights()), next_weights, atol=1e-5)


def with_backslashes(source, target):
    with h5py.File(source) as old, h5py.File(target, "w") as new:

        def copy(path, item):
            if isinstance(item, h5py.Dataset):
                owner, group, key = path.rpartition("/vars/")
                new[owner.replace("/", "\\") + group + key] = item[()]

        old.visititems(copy)


def test_an_archive_from_windows(tmp_path):
    """There, paths have backslashes, and an adapted vocabulary has CR LF and the system's encoding."""
    words = layers.TextVectorization(output_sequence_length=2)
    words.adapt(TEXTS)
    model = keras.Sequential([keras.Input((1,), dtype="string"), words, layers.Embedding(5, 2)])
    model.save(tmp_path / "m.keras")
    with zipfile.ZipFile(tmp_path / "m.keras") as old, zipfile.ZipFile(tmp_path / "windows.keras", "w") as new:
        with_backslashes(old.extract("model.weights.h5", tmp_path), tmp_path / "windows.weights.h5")
        new.write(tmp_path / "windows.weights.h5", "model.weights.h5")
        config = json.loads(old.read("config.json"))
        config["config"]["layers"][1]["config"]["vocabulary"] = None
        new.writestr("config.json", json.dumps(config))
        vocabulary = "\r\n".join(words.get_vocabulary()).encode("cp1252")
        new.writestr("assets\\layers\\text_vectorization\\vocabulary.txt", vocabulary)
    loaded = keras.models.load_model(tmp_path / "windows.keras")
    np.testing.assert_array_equal(loaded(tf.constant(TEXTS)), model(tf.constant(TEXTS)))


def test_bytecode_that_windows_changed_is_refused():
    def second(pair):
        _, last = pair  # the code of this instruction is that of a backslash
        return last

    config = layers.Lambda(second).get_config()
    damaged = marshal.dumps(second.__code__).replace(bytes([92, 2]), b"/\2")
    config["function"][0] = base64.b64encode(damaged).decode()
    with pytest.raises(ValueError, match="another version of Python, or was damaged"):
        keras.models.model_from_config({"class_name": "Lambda", "config": config}, safe_mode=False)


def test_a_standardizing_function_is_needed_and_used(tmp_path):
    def without_the(text):
        return tf.strings.regex_replace(text, "the", "")

    words = layers.TextVectorization(standardize=without_the, vocabulary=["cat"])
    keras.Sequential([keras.Input((1,), dtype="string"), words]).save(tmp_path / "m.keras")
    with pytest.raises(ValueError, match="without_the"):
        keras.models.load_model(tmp_path / "m.keras")
    loaded = keras.models.load_model(tmp_path / "m.keras", {"without_the": without_the})
    assert loaded(tf.constant(TEXTS)).numpy().tolist() == [[2], [1]]


@pytest.mark.parametrize("name", ["m.h5", "m.keras"])
def test_a_layer_that_inner_models_share_stays_shared(tmp_path, name):
    shared, start = layers.Dense(1), keras.Input((1,))
    first = keras.Sequential([keras.Input((1,)), shared, shared])
    second = keras.Model(inner := keras.Input((1,)), layers.ReLU()(shared(inner)))
    model = keras.Model(start, layers.Add()([first(start), second(start)]))
    model.save(tmp_path / name)
    loaded = keras.models.load_model(tmp_path / name)
    assert len(loaded.weights) == 2
    np.testing.assert_array_equal(loaded(ONES), model(ONES))


class Tallying(layers.Layer):
    """Has a weight to which none of Keras' paths leads, and state that is no weight."""

    def __init__(self, value):
        super().__init__()
        self.nested, self.tally = [[layers.Dense(1, kernel_initializer=keras.initializers.Constant(value))]], value

    def call(self, x):
        return self.nested[0][0](x) + self.tally

    def save_own_variables(self, store):
        store["tally"] = self.tally

    def load_own_variables(self, store):
        self.tally = float(store["tally"][()])


def test_no_state_is_left_out(tmp_path):
    saved, loaded = (keras.Sequential([keras.Input((1,)), Tallying(value)]) for value in (3.0, 0.0))
    saved.save_weights(tmp_path / "w.weights.h5")
    loaded.load_weights(tmp_path / "w.weights.h5")
    assert loaded(ONES).numpy().item() == 6


@pytest.mark.parametrize("name", ["w.weights.h5", "w.h5", "w"])
def test_a_model_without_weights_replaces_no_file(tmp_path, name):
    keras.Sequential([layers.Dense(1, input_shape=(1,))]).save_weights(tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match="no weights yet"):
        keras.Sequential([layers.Dense(1)]).save_weights(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_checkpoint_that_matches_nothing_is_refused(tmp_path):
    model = keras.Sequential([layers.Dense(1, input_shape=(1,))])
    prefix = tf.train.Checkpoint(net=model).write(tmp_path / "c")
    with pytest.raises(AssertionError, match="Nothing except the root"):
        model.load_weights(prefix)
