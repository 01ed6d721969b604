"""What a save does to the files that are there. TensorFlow 2.15.1 wrote the folders `files/*_by_tensorflow`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import pangrad
import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow.compat import v1
from pangrad.formats.tensorflow import graphs, protos

FILES = Path(__file__).parent / "files"
ONES = np.ones((1, 3, 1), np.float32)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FILES / "conv1d_by_tensorflow", "conv1d")
    shutil.copytree(FILES / "session_by_tensorflow", "session")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def dense():
    return tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(3, 1))])


def conv1d():
    return tf.keras.models.load_model("conv1d")


class Scaler(tf.Module):
    def __init__(self, factor):
        self.factor = tf.Variable(factor)

    @tf.function(input_signature=[tf.TensorSpec([])])
    def __call__(self, x):
        return self.factor * x


def fit_with_checkpoints(folder):
    model = conv1d()
    model.compile("sgd", "mse")
    model.fit(ONES, ONES[:, 1:], verbose=0, callbacks=[tf.keras.callbacks.ModelCheckpoint(folder)])


@pytest.mark.parametrize(
    "save",
    [
        lambda folder: conv1d().save(folder),
        lambda folder: tf.saved_model.save(tf.saved_model.load(folder), folder),
        fit_with_checkpoints,
    ],
)
def test_tensorflows_model_is_saved_over_with_its_signature(save):
    save("conv1d")
    (result,) = tf.saved_model.load("conv1d").signatures["serving_default"](tf.constant(ONES)).values()
    np.testing.assert_allclose(result.numpy().ravel(), [2, 2], atol=0.2)


def test_an_op_that_cant_be_written_stops_a_save_before_any_file_is_touched():
    def unwritable(x):
        return tf.ensure_shape(tf.py_function(lambda x: x, [x], tf.float32, name="mine"), x.shape)

    def from_session(folder):
        with v1.Session(graph=tf.Graph()) as session:
            x = v1.placeholder(tf.float32, [1])
            v1.saved_model.simple_save(session, f"{folder}/new", {"x": x}, {"y": unwritable(x)})

    module, layers = tf.Module(), tf.keras.layers
    module.run = tf.function(unwritable, [tf.TensorSpec([1])])
    before = contents(".")
    model = tf.keras.Sequential([layers.Input([1]), layers.Lambda(unwritable)])
    for save in (lambda folder: tf.saved_model.save(module, folder), model.save, from_session):
        with pytest.raises(UnsupportedError, match=r"EagerPyFunc of the node '.*mine'"):
            save("conv1d")
    assert contents(".") == before


def test_saving_again_keeps_other_files_and_drops_stale_ones():
    conv1d().save("model")
    conv1d().save("model")
    Path("model/fingerprint.pb").write_bytes(b"stale")
    Path("model/variables/notes.txt").write_text("mine")
    tf.saved_model.save(Scaler(2.0), "model")
    tf.saved_model.save(Scaler(3.0), "model")
    assert float(tf.saved_model.load("model")(1.0)) == 3
    assert sorted(path.name for path in Path("model").iterdir()) == ["saved_model.pb", "variables"]
    assert Path("model/variables/notes.txt").read_text() == "mine"


def test_an_error_after_the_variables_leaves_the_old_model(monkeypatch):
    def full(*args, **kwargs):
        raise OSError("No space left on device")

    tf.saved_model.save(Scaler(2.0), "model")
    before = contents("model")
    monkeypatch.setattr(graphs, "write_message", full)
    with pytest.raises(OSError, match="No space"):
        tf.saved_model.save(Scaler(3.0), "model")
    assert contents("model") == before


def test_a_loaded_model_is_saved_again_with_its_functions_and_signatures():
    scaler = Scaler(2.0)
    tf.saved_model.save(scaler, "model", signatures=scaler.__call__)
    loaded = tf.saved_model.load("model")
    loaded.factor.assign(5.0)
    tf.saved_model.save(loaded, "model")
    tf.keras.models.load_model("model").save("model")
    again = tf.saved_model.load("model")
    assert float(again(2.0)) == float(again.signatures["serving_default"](x=2.0)["output_0"]) == 10


def test_a_copy_of_tensorflows_model_still_runs():
    tf.saved_model.save(tf.saved_model.load("conv1d"), "copy")
    assert tf.saved_model.load("copy")(ONES).numpy().ravel().tolist() == [2, 2]


def test_an_imported_meta_graph_is_saved_again_with_what_was_added():
    with v1.Session(graph=tf.Graph()) as session:
        saver = v1.train.import_meta_graph("session/model.meta")
        saver.restore(session, "session/model")
        session.run("step:0")
        tf.negative(session.graph.get_tensor_by_name("y:0"), name="added")
        saver.save(session, "session/model")
    with v1.Session(graph=tf.Graph()) as session:
        v1.train.import_meta_graph("session/model.meta").restore(session, "session/model")
        assert session.run("added:0", {"x:0": 2}) == -6


def test_a_meta_graph_with_an_op_that_we_lack_stays_when_its_checkpoint_is_saved_again():
    meta_graph = graphs.read_message("session/model.meta", protos.MetaGraphDef)
    meta_graph.graph_def.node.add(name="special", op="SomeonesOwn", input=["y"])
    graphs.write_message("session/model.meta", meta_graph)
    before = Path("session/model.meta").read_bytes()
    with v1.Session(graph=tf.Graph()) as session:
        saver = v1.train.import_meta_graph("session/model.meta")
        saver.restore(session, "session/model")
        with pytest.raises(UnsupportedError, match=r"SomeonesOwn \(the node special\)"):
            session.run("special")
        with pytest.warns(UserWarning, match="left as it is"):
            saver.save(session, "session/model")
    assert Path("session/model.meta").read_bytes() == before


def test_a_checkpoint_that_expires_under_another_name_is_kept():
    saver = v1.train.Saver([tf.Variable(1.0, name="w")], max_to_keep=1)
    saver.save(None, "run/model")
    assert tf.train.load_variable(saver.save(None, Path("run/model").absolute()), "w") == 1


def test_an_exporter_keeps_the_latest_versions():
    def model_fn(features, mode):
        return tf.estimator.EstimatorSpec(mode, {"y": features["x"] * tf.Variable(1.0, name="w")})

    def receive():
        inputs = {"x": v1.placeholder(tf.float32)}
        return tf.estimator.export.ServingInputReceiver(inputs, inputs)

    variables = {"w": tf.Variable(1.0), "global_step": tf.Variable(np.int64(0))}
    path = v1.train.Saver(variables).save(None, "run/model")
    shutil.copytree("conv1d", "exports/1")
    exporter = tf.estimator.LatestExporter("last", receive, exports_to_keep=1)
    for _ in range(2):
        last = exporter.export(tf.estimator.Estimator(model_fn, "run"), "exports", path, {}, False)
    assert {path.name for path in Path("exports").iterdir()} == {Path(last.decode()).name}


def test_a_gfile_is_not_cut_before_its_first_write():
    Path("notes").write_text("mine")
    with pytest.raises(ZeroDivisionError), tf.io.gfile.GFile("notes", "w") as file:
        file.write(str(1 / 0))
    assert Path("notes").read_text() == "mine"


@pytest.mark.parametrize("target", ["model.keras", "model.h5", "conv1d/variables/variables.index"])
def test_bare_tensors_do_not_replace_a_model(target):
    dense().save("model.keras")
    dense().save("model.h5")
    before = contents(".")
    with pytest.raises(DataError, match="would be lost"):
        pangrad.save({"w": ONES}, target, to="tensorflow" if target.endswith("index") else "keras")
    assert contents(".") == before
