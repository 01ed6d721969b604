"""Files that go by position find the parts of a subclass, which Keras 2.15 and pangrad list in different orders."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from pangrad.core.errors import DataError
from pangrad.dialects import tensorflow as tf

FILES = Path(__file__).parent / "files"
X = np.float32([[1, 2]])


class Scale(tf.keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.shift = tf.Variable([1.0, 2.0])
        self.gain = self.add_weight("gain", (2,))

    def call(self, x):
        return x * self.gain + self.shift


class Heads(tf.keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.heads = {"z": tf.keras.layers.Dense(2), "a": tf.keras.layers.Dense(2)}
        self.scale = Scale()

    def call(self, x):
        return self.scale(self.heads["z"](x) - 2 * self.heads["a"](x))


def loaded(path):
    return tf.keras.models.load_model(path, custom_objects={"Heads": Heads})


@pytest.mark.parametrize(
    ("name", "saved", "after_a_step"),
    [
        ("heads_by_keras.keras", [-1.744974, -0.765577], [-1.73244, -0.749552]),
        ("keras_version_1/heads.keras", [0.962623, 1.386211], [0.969344, 1.395682]),
        ("heads_version_2.keras", [2.488872, 1.966806], [2.478703, 1.969341]),
    ],
)
def test_training_goes_on_as_it_did_for_the_writer(name, saved, after_a_step, tmp_path):
    loaded(FILES / name).save(tmp_path / "again.keras")
    for model in (loaded(FILES / name), loaded(tmp_path / "again.keras")):
        np.testing.assert_allclose(model(X)[0], saved, atol=2e-6)
        model.train_on_batch(X, X)
        np.testing.assert_allclose(model(X)[0], after_a_step, atol=2e-6)


def test_a_later_version_is_refused(tmp_path):
    model = loaded(FILES / "heads_by_keras.keras")
    model.save_weights(path := tmp_path / "later.weights.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["pangrad_version"] = 3
    with pytest.raises(DataError, match="needs a newer pangrad"):
        model.load_weights(path)
