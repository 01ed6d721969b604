"""What the conformance cases can't show: damaged files, ops that we lack, exports, and refusals."""

import copy
from pathlib import Path

import numpy as np
import pytest

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import PangradError, UnsupportedError
from pangrad.dialects.tensorflow.compat import v1
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tensors import tensor_proto

XS = np.float32([[1], [2], [3], [4]])
INPUT = v1.estimator.inputs.numpy_input_fn({"x": XS}, 2 * XS, batch_size=2, shuffle=False)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pair(first, second):
    return tf.train.Checkpoint(first=tf.Variable(first), second=tf.Variable(second))


def test_a_damaged_checkpoint_is_named_and_changes_nothing():
    data = Path(pair(1.0, 2.0).write("pair") + ".data-00000-of-00001")
    data.write_bytes(data.read_bytes()[:-1] + b"\xff")
    target = pair(0.0, 0.0)
    with pytest.raises(tf.errors.DataLossError, match=data.name):
        target.read("pair")
    assert float(target.first) == 0


def test_a_variable_that_does_not_fit_stops_the_others_from_changing():
    target = pair(0.0, [0.0, 0.0])
    with pytest.raises(ValueError, match="second/"):
        target.read(pair(1.0, 2.0).write("pair"))
    assert float(target.first) == 0


def test_the_later_of_two_waiting_checkpoints_wins_and_a_copy_waits_for_none():
    target = tf.Module()
    statuses = [tf.train.Checkpoint(target).read(pair(x, x).write(f"pair{x}")) for x in (1.0, 2.0)]
    twin = copy.deepcopy(target)
    target.first, twin.second = tf.Variable(0.0), tf.Variable(0.0)
    assert (float(target.first), float(twin.second)) == (2, 0)
    statuses[1].assert_existing_objects_matched()


def test_a_module_that_was_saved_in_the_first_format_still_runs():
    loaded = tf.saved_model.load(Path(__file__).parent / "files" / "saved_module_version_1")
    assert loaded.scale([1.0, 2.0]).numpy().tolist() == [3, 6]


def graph_def(*nodes):
    two = {"value": protos.AttrValue(tensor=tensor_proto(np.float32(2))), "dtype": protos.AttrValue(type=1)}
    listed = [{"name": name, "op": op, "input": inputs} for name, op, inputs in nodes]
    return protos.GraphDef(node=[*listed, {"name": "two", "op": "Const", "attr": two}])


def test_an_imported_graph_keeps_its_names_and_takes_other_inputs():
    stored = graph_def(("sum", "AddV2", ["square", "two"]), ("square", "Square", ["two:0"]))
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(stored)
        tf.import_graph_def(stored, {"square:0": 10.0}, name="other")
        assert session.run(["import/sum:0", "other/sum:0"]) == [6, 12]


def test_imported_ops_with_one_seed_draw_alike():
    sizes = {"value": protos.AttrValue(tensor=tensor_proto(np.int32([4]))), "dtype": protos.AttrValue(type=3)}
    seeded = {"dtype": protos.AttrValue(type=1), "seed": protos.AttrValue(i=1), "seed2": protos.AttrValue(i=2)}
    draws = [{"name": name, "op": "RandomUniform", "input": ["sizes"], "attr": seeded} for name in "ab"]
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(protos.GraphDef(node=[{"name": "sizes", "op": "Const", "attr": sizes}, *draws]))
        np.testing.assert_array_equal(*session.run(["import/a:0", "import/b:0"]))


def test_a_saved_models_main_op_runs_when_it_is_loaded():
    with v1.Session(graph=tf.Graph()) as session:
        x, factor = v1.placeholder(tf.float32, []), tf.Variable(3.0, collections=["local_variables"])
        v1.saved_model.simple_save(session, "model", {"x": x}, {"y": x * factor}, factor.initializer)
    assert float(tf.saved_model.load("model").signatures["serving_default"](x=2.0)["y"]) == 6


@pytest.mark.parametrize(
    ("nodes", "error", "message"),
    [
        (
            [("a", "OwnTop", ["two"]), ("b", "OwnSum", ["a"])],
            UnsupportedError,
            r"lacks: OwnSum \(the node b\), OwnTop \(the node a\)",
        ),
        ([("a", "Neg", ["absent"])], ValueError, "'absent'"),
        ([("a", "Neg", ["two:3"])], ValueError, "'two:3'"),
        ([("a", "Neg", ["b"]), ("b", "Neg", ["a"])], PangradError, "depends on itself"),
    ],
)
def test_a_graph_that_cannot_be_imported_says_why(nodes, error, message):
    with tf.Graph().as_default(), pytest.raises(error, match=message):
        tf.import_graph_def(graph_def(*nodes))


def line(features, labels, mode, params):
    y = features["x"] * tf.Variable(1.0, name="slope")
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.estimator.EstimatorSpec(mode, {"y": y})
    loss = v1.losses.mean_squared_error(labels, y)
    step = v1.train.GradientDescentOptimizer(params.get("rate", 0.01)).minimize(loss, v1.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)


def test_an_override_that_would_never_be_called_is_refused():
    class Signs(v1.train.GradientDescentOptimizer):
        def _apply_dense(self, grad, var): ...

    with pytest.raises(UnsupportedError, match="Signs's _apply_dense"):
        Signs(0.1)


def test_a_cluster_never_trains_alone(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"chief": ["a:1"], "ps": ["b:1"]}, "task": {"type": "chief"}}')
    with pytest.raises(PangradError, match="pangrad run --ranks"):
        tf.estimator.Estimator(line, "model").train(INPUT)


def test_a_loss_of_nan_is_not_saved():
    config = tf.estimator.RunConfig(save_checkpoints_steps=1)
    estimator = tf.estimator.Estimator(line, "model", config, {"rate": np.nan})
    with pytest.raises(tf.estimator.NanLossDuringTrainingError):
        estimator.train(INPUT)
    assert estimator.get_variable_value("global_step") == 1


def test_predicting_leaves_the_caller_eager_between_rows():
    rows = tf.estimator.Estimator(line, "model").predict(INPUT)
    assert next(rows)["y"] == 1
    assert tf.executing_eagerly()


def test_an_export_serves_what_was_trained():
    def receive():
        inputs = {"x": v1.placeholder(tf.float32, [None, 1])}
        return tf.estimator.export.ServingInputReceiver(inputs, inputs)

    estimator = tf.estimator.Estimator(line, "model", tf.estimator.RunConfig(save_checkpoints_steps=1))
    exporter = tf.estimator.LatestExporter("last", receive, exports_to_keep=1)
    specs = tf.estimator.TrainSpec(INPUT, 2), tf.estimator.EvalSpec(INPUT, exporters=exporter, throttle_secs=0)
    _, (folder,) = tf.estimator.train_and_evaluate(estimator, *specs)
    served = tf.saved_model.load(folder).signatures["serving_default"](x=XS)["y"]
    np.testing.assert_allclose(served, XS * estimator.get_variable_value("slope"))
    assert len(list(Path("model/export/last").iterdir())) == 1


@pytest.mark.parametrize("content", [b"red\ngreen\n", b"red\r\ngreen", b"\xef\xbb\xbfred\ngreen\n"])
def test_a_vocabulary_file_as_people_save_it(content):
    Path("words").write_bytes(content)
    column = tf.feature_column.categorical_column_with_vocabulary_file("color", "words")
    assert column.ids({"color": ["green", "red", "teal"]}).numpy().tolist() == [[1], [0], [-1]]


def test_a_data_frame_gives_batches_of_its_columns():
    class Frame(dict):
        index = (0, 1, 2)

    class Series(list):
        index = (0, 1, 2)

    input_fn = v1.estimator.inputs.pandas_input_fn(Frame(x=[1.0, 2.0, 3.0]), Series([4, 5, 6]), 2, shuffle=False)
    with tf.Graph().as_default(), v1.Session() as session:
        features, labels = session.run(input_fn())
    assert (features["x"].tolist(), labels.tolist()) == ([1, 2], [4, 5])
