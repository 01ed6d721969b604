"""A damaged Keras file loads, or raises an error that names it. Set KERAS_FUZZ_ROUNDS for a longer search."""

import io
import json
import os
import random
import zipfile
from pathlib import Path

import h5py
import pytest

from pangrad.core.errors import PangradError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import keras
from pangrad.dialects.tensorflow.keras import layers
from pangrad.formats import weights

ROUNDS = int(os.environ.get("KERAS_FUZZ_ROUNDS", "20"))
ODD_VALUES = [None, True, -1, 0, 3, 2**40, 0.5, "", "x", "Dense", [], [None], [[0]], {}, {"class_name": "Dense"}]
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    words, picture = keras.Input((3,), dtype="int64"), keras.Input((4, 4, 1))
    text = layers.GRU(2)(layers.Embedding(4, 2)(layers.IntegerLookup(vocabulary=[7, 8])(words)))
    seen = keras.Sequential([layers.Conv2D(2, 3), layers.BatchNormalization(), layers.GlobalMaxPool2D()])(picture)
    model = keras.Model([words, picture], layers.Dense(1, kernel_regularizer="l2")(tf.concat([text, seen], 1)[:, 1:]))
    model.compile(keras.optimizers.SGD(momentum=0.9), keras.losses.Huber(), [keras.metrics.AUC(5)])
    model.optimizer.build(model.trainable_variables)
    for name in ("model.keras", "model.h5"):
        model.save(folder / name)
    newer = Path(__file__).with_name("files") / "keras_3" / "model.keras"
    return {path.name: path.read_bytes() for path in folder.iterdir()} | {"newer.keras": newer.read_bytes()}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def with_odd_config(text, rng):
    config = json.loads(text)
    owner, key = rng.choice(list(places(config)))
    if rng.random() < 0.25:
        del owner[key]
    else:
        owner[key] = rng.choice(ODD_VALUES)
    return json.dumps(config)


def with_odd_hdf5(content, rng):
    buffer, names = io.BytesIO(content), []
    with h5py.File(buffer, "r+") as file:
        file.visit(names.append)
        if "model_config" in file.attrs and rng.random() < 0.7:
            key = rng.choice(["model_config"] * 3 + ["training_config"])
            file.attrs[key] = with_odd_config(file.attrs[key], rng)
        else:
            del file[name := rng.choice(names)]
            if rng.random() < 0.6:
                file[name] = rng.choice([1.5, [1, 2, 3], [[0.5]], "text"])
    return buffer.getvalue()


def damaged(content, rng):
    if rng.random() < 0.1:
        return content[: rng.randrange(len(content))]
    if not content.startswith(b"PK"):
        return with_odd_hdf5(content, rng)
    buffer = io.BytesIO()
    chosen = rng.choice(["config.json"] * 6 + ["metadata.json", "model.weights.h5", "model.weights.h5"])
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            change = with_odd_hdf5 if name.endswith(".h5") else with_odd_config
            new.writestr(name, change(old.read(name), rng) if name == chosen else old.read(name))
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["model.keras", "model.h5", "newer.keras"])
def test_errors_name_the_file(tmp_path, samples, name):
    path, wrong = tmp_path / name, []
    for seed in range(ROUNDS):
        path.write_bytes(damaged(samples[name], random.Random(seed)))
        for read in (keras.models.load_model, weights.read_weights):
            try:
                read(str(path))
            except Exception as error:
                if name not in str(error) or not isinstance(error, PangradError | ValueError):
                    wrong.append(f"{seed}: {read.__name__}: {error!r:.200}")
    assert not wrong, "\n".join(wrong)
