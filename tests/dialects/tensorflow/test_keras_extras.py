"""Keras 3's files, stored ops, ragged and sparse data, pictures of models, and Keras' rarer utilities."""

import http.server
import json
import runpy
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pangrad.cli import main
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import keras
from pangrad.dialects.tensorflow.keras import layers

KERAS_3 = Path(__file__).with_name("files") / "keras_3"
SAMPLE = runpy.run_path(str(KERAS_3 / "write.py"))
INPUTS = [SAMPLE["WORDS"], SAMPLE["VALUES"]]


def test_a_model_of_keras_3_trains_on_as_it_does_there():
    model, (before, after) = keras.models.load_model(KERAS_3 / "model.keras"), np.load(KERAS_3 / "outputs.npy")
    np.testing.assert_allclose(model.predict_on_batch(INPUTS), before, atol=1e-5)
    model.train_on_batch(INPUTS, SAMPLE["TARGETS"])
    np.testing.assert_allclose(model.predict_on_batch(INPUTS), after, atol=1e-3)


def test_weights_of_keras_3_fit_a_model_that_is_built_here():
    model = SAMPLE["network"](keras)
    model.load_weights(KERAS_3 / "model.weights.h5")
    np.testing.assert_allclose(model(INPUTS), np.load(KERAS_3 / "outputs.npy")[0], atol=1e-5)


def test_inspect_describes_a_model(capsys):
    main(["inspect", str(KERAS_3 / "model.keras"), "--json"])
    about = json.loads(capsys.readouterr().out)["model"]
    assert about["compiled"] == {"optimizer": "Adam", "loss": "mse", "metrics": "mae"} and about["layers"]["Dense"] == 2
    main(["inspect", str(KERAS_3 / "model.keras")])
    assert "Inputs: input_layer: int32[?, 3], input_layer_1: float32[?, 2]" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["ops.keras", "ops.h5"])
def test_functions_on_keras_inputs_are_stored(tmp_path, name):
    def outputs(x):
        stacked = tf.stack([tf.clip_by_value(x, 0, 1), 2 - x], 1)
        return [tf.cast(tf.unstack(stacked, axis=1)[1], "int32"), x[..., None], tf.einsum("bi,bj->bij", x, x), x == x]

    keras.Model(x := keras.Input((2,)), outputs(x)).save(tmp_path / name)
    values = tf.constant(SAMPLE["VALUES"])
    for got, wanted in zip(keras.models.load_model(tmp_path / name)(values), outputs(values), strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


def test_a_config_reads_no_vocabulary_file_unless_it_is_trusted(tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    config = json.loads(keras.Sequential([layers.StringLookup(vocabulary=["c"])]).to_json())
    config["config"]["layers"][-1]["config"]["vocabulary"] = str(tmp_path / "words.txt")
    with pytest.raises(ValueError, match="safe_mode=False"):
        keras.models.model_from_json(json.dumps(config))
    assert "b" in keras.models.model_from_json(json.dumps(config), safe_mode=False).layers[0].get_vocabulary()


def test_ragged_rows_train_as_masked_ones_do():
    rows, targets, results = tf.ragged.constant([[1, 2], [3], [1, 1, 2], [2], [3, 3]]), np.arange(5) % 2, []
    for ragged in (True, False):
        keras.utils.set_random_seed(0)
        start = keras.Input((None,), dtype="int32", ragged=ragged)
        model = keras.Sequential([start, layers.Embedding(4, 2, mask_zero=not ragged), layers.GRU(2), layers.Dense(1)])
        model.compile("sgd", "mse")
        x = rows if ragged else rows.to_tensor()
        model.fit(x, targets, 3, 2, 0, validation_split=0.2)
        results.append(model.predict(x, 2, 0))
    np.testing.assert_allclose(*results, atol=1e-6)


def test_ragged_outputs_and_targets():
    rows = tf.ragged.constant([[1, 2], [0], [1, 1, 2]])
    model = keras.Sequential([keras.Input((None,), dtype="int32", ragged=True), layers.Embedding(3, 3)])
    model.compile(keras.optimizers.SGD(9.0), keras.losses.SparseCategoricalCrossentropy(True), ["accuracy"])
    assert model.fit(rows, rows, 2, 3, 0).history["accuracy"][-1] == 1
    assert model.predict(rows, 2, 0).row_lengths().numpy().tolist() == [2, 1, 3]


def test_sparse_samples_train_as_dense_ones_do():
    dense, results = np.float32([[0, 1, 0], [2, 0, 0], [0, 0, 0], [0, 3, 4]]), []
    for x in (dense, tf.sparse.from_dense(dense), pytest.importorskip("scipy.sparse").csr_matrix(dense)):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.Input((3,), sparse=x is not dense), layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(x, np.arange(4), 3, 2, 0)
        results.append(model.predict(x, 3, 0))
    np.testing.assert_allclose(results[1:], [results[0]] * 2, atol=1e-6)


def test_plot_model_draws_in_the_direction_asked_for(tmp_path):
    pytest.importorskip("matplotlib")
    model = keras.Sequential([keras.Input((2,)), *(layers.Dense(2) for _ in range(4))])
    keras.utils.plot_model(model, tmp_path / "down.png")
    keras.utils.plot_model(SAMPLE["network"](keras), tmp_path / "across.png", True, True, True, "LR", True)
    with Image.open(tmp_path / "down.png") as down, Image.open(tmp_path / "across.png") as across:
        assert down.height > down.width and across.width > across.height


def test_a_run_goes_on_from_the_middle_of_an_epoch(tmp_path):
    seen = []

    class Stopper(keras.callbacks.Callback):
        def on_train_batch_begin(self, batch, logs=None):
            seen.append(batch)
            if len(seen) == 5:
                raise KeyboardInterrupt

    def fit():
        model = keras.Sequential([keras.Input((1,)), layers.Dense(1)])
        model.compile("sgd", "mse")
        callbacks = [keras.callbacks.BackupAndRestore(tmp_path, save_freq=2), Stopper()]
        model.fit(np.ones((3, 1)), np.ones(3), 1, 2, 0, callbacks)
        return model

    with pytest.raises(KeyboardInterrupt):
        fit()
    assert int(fit().optimizer.iterations) == 6 and seen == [0, 1, 2, 0, 1, 1, 2]


def test_feature_space(tmp_path):
    kinds = {"age": "float_normalized", "town": "string_categorical", "code": "integer_hashed"}
    data = {"age": [1.0, 3.0], "town": ["a", "b"], "code": [5, 6]}
    space = keras.utils.FeatureSpace(kinds, crosses=[("town", "code")], crossing_dim=4, hashing_dim=2)
    space.adapt(tf.data.Dataset.from_tensor_slices(data))
    space.save(tmp_path / "space.keras")
    batch = {name: tf.constant(values) for name, values in data.items()}
    assert space(batch).shape == (2, 1 + 3 + 2 + 4) and space(batch)[:, 0].numpy().tolist() == [-1, 1]
    np.testing.assert_array_equal(keras.models.load_model(tmp_path / "space.keras")(batch), space(batch))


def test_pictures_flow_from_a_dataframe(tmp_path):
    for name, shade in (("a.png", 10), ("b.png", 20)):
        Image.new("RGB", (3, 3), (shade,) * 3).save(tmp_path / name)
    table = pytest.importorskip("pandas").DataFrame({"filename": ["a.png", "b.png"], "class": ["y", "x"]})
    generator = keras.preprocessing.image.ImageDataGenerator(rescale=0.1)
    pictures, labels = next(generator.flow_from_dataframe(table, tmp_path, target_size=(2, 2), shuffle=False))
    assert pictures[:, 0, 0, 0].tolist() == [1, 2] and labels.tolist() == [[0, 1], [1, 0]]


def test_an_optimizer_written_for_the_legacy_base_trains():
    class Signs(keras.optimizers.legacy.Optimizer):
        def __init__(self):
            super().__init__("Signs")
            self._set_hyper("learning_rate", 0.25)

        def _create_slots(self, variables):
            for variable in variables:
                self.add_slot(variable, "sum")

        def _resource_apply_dense(self, gradient, variable, apply_state=None):
            total = self.get_slot(variable, "sum").assign_add(gradient)
            return variable.assign_sub(self._decayed_lr(variable.dtype) * tf.sign(total))

    model = keras.Sequential([keras.Input((1,)), layers.Dense(1, None, False, "ones")])
    model.compile(Signs(), "mse")
    model.fit(np.ones((3, 1)), np.zeros(3), 1, verbose=0)
    assert model.get_weights()[0] == 0.25


def test_a_metric_keeps_and_gives_its_state_as_a_layer_does():
    first, second = keras.metrics.Mean(), keras.metrics.Mean()
    first([1.0, 3.0])
    second.set_weights(first.get_weights())
    second.merge_state([first])
    assert [float(x) for x in second.variables] == [8, 4] and not second.trainable_weights
    x = keras.Input((1,))
    model = keras.Model(x, layers.Dense(1)(x))
    model.add_metric(keras.metrics.Sum(name="total")(x))
    model.compile("sgd", "mse")
    assert model.evaluate(np.ones((5, 1)), np.ones(5), 2, 0, return_dict=True)["total"] == 5


@pytest.mark.parametrize("tells", [True, False])
def test_a_model_with_a_compile_of_its_own_loads(tmp_path, tells, recwarn):
    class Paced(keras.Sequential):
        def compile(self, pace):
            super().compile(keras.optimizers.SGD(pace), "mse")

    class Telling(Paced):
        def get_compile_config(self):
            return {"pace": float(self.optimizer.learning_rate.numpy())}

        def compile_from_config(self, config):
            self.compile(**config)

    model = (kind := Telling if tells else Paced)([keras.Input((1,)), layers.Dense(1)])
    model.compile(0.5)
    model.save(tmp_path / "model.keras")
    optimizer = keras.models.load_model(tmp_path / "model.keras", {kind.__name__: kind}).optimizer
    assert optimizer.learning_rate == 0.5 if tells else "not compiled" in str(recwarn.pop(UserWarning).message)


def test_remote_monitor_posts_the_logs():
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monitor = keras.callbacks.RemoteMonitor(f"http://127.0.0.1:{server.server_port}", "/end", send_as_json=True)
        monitor.on_epoch_end(2, {"loss": np.float32(0.5)})
    assert seen == [("/end", {"epoch": 2, "loss": 0.5})]
