"""The table of TensorFlow's ops, and whole models that go out through it and come back."""

import os
import random
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import pangrad
import pangrad.dialects.tensorflow as tf
from pangrad.cli import main
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow_hub as hub
from pangrad.dialects.tensorflow._graphdef import signatures
from pangrad.dialects.tensorflow._graphdef.references import in_order
from pangrad.dialects.tensorflow._graphdef.table import OPS
from pangrad.dialects.tensorflow._graphdef.writing import unwritten_among
from pangrad.dialects.tensorflow.compat import v1
from pangrad.formats.tensorflow import graphs, protos

EXPORTS, FILES = Path(__file__).parent / "exports", Path(__file__).parent / "files"
sys.path.insert(0, str(EXPORTS))
import samples  # noqa: E402

# What is read, but can't be written again.
NOT_WRITTEN = ("MutableHashTableV2/",)


def kinds_in(graph_def):
    return {node.op for nodes in (graph_def.node, *(x.node_def for x in graph_def.library.function)) for node in nodes}


def mismatches(graph_def, names):
    """The results that differ from TensorFlow's, and the graph as it is written again."""
    wrong, recorded = {}, np.load(samples.RECORDED)
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(graph_def, name="")
        for name in names:
            try:
                found, wanted = np.asarray(session.run(f"{name}:0")), recorded[name]
                found = np.array(repr(found.tolist())) if found.dtype.kind in "OS" else found
                assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
                if found.dtype.kind in "fc" and not name.startswith(samples.RANDOM):
                    np.testing.assert_allclose(found, wanted, 2e-4, 1e-5)
                elif not name.startswith(samples.RANDOM):
                    np.testing.assert_equal(found, wanted)
            except Exception as error:
                wrong[name] = " ".join(str(error).split())[:200]
        return wrong, session.graph_def


def test_each_op_of_the_table_is_read_and_written_to_tensorflows_numbers():
    graph_def, names = samples.build()
    assert set(OPS) == set(signatures._lines())
    assert set(OPS) - kinds_in(graph_def) == samples.ELSEWHERE
    wrong, again = mismatches(graph_def, names)
    assert not wrong, "\n".join(map(repr, wrong.items()))
    assert kinds_in(again) <= set(OPS)
    names = [name for name in names if not name.startswith(NOT_WRITTEN)]
    assert not unwritten_among(in_order(again.node, wanted=names))
    assert not mismatches(again, names)[0]


def test_models_come_back_with_their_numbers_and_go_on_training(pangrad_command, tmp_path):
    """`exports/check.py` says how to hold TensorFlow itself to the same."""
    done = pangrad_command("run", str(EXPORTS / "check.py"), "both", str(tmp_path))
    assert done.returncode == 0, done.stdout + done.stderr


def test_constants_that_an_op_computes_outlive_its_trace():
    with v1.Session(graph=tf.Graph()) as session:
        wanted = session.run([tf.signal.hann_window(6, name="first"), tf.signal.hamming_window(6)])[0]
        graph_def = session.graph_def
    with v1.Session(graph=tf.Graph()) as session:
        np.testing.assert_equal(session.run(tf.import_graph_def(graph_def, None, ["first:0"]))[0], wanted)


@pytest.mark.parametrize("name", ["recurrent", "images"])
def test_the_loops_and_branches_of_tensorflow_1_are_read(name):
    """TensorFlow 1.15 froze these graphs of `exports/graphs.py`."""
    x, y = (np.load(FILES / f"frozen_{name}.npz")[f"arr_{place}"] for place in (0, 1))
    graph_def = v1.GraphDef.FromString((FILES / f"frozen_{name}.pb").read_bytes())
    assert {"Switch", "Merge"} <= kinds_in(graph_def)
    for _ in range(2):  # the second time, as we write it
        with v1.Session(graph=tf.Graph()) as session:
            tf.import_graph_def(graph_def, name="")
            np.testing.assert_allclose(session.run("y:0", {"x:0": x}), y, 1e-4, 1e-5)
            graph_def = session.graph_def


def test_a_meta_graph_with_the_gradient_of_a_loop_still_predicts():
    """TensorFlow 1.15 wrote it, of `y = scan(lambda a, b: a * w + b, x)` with w = 0.5, and its `slope` by w."""
    with v1.Session(graph=tf.Graph()) as session:
        v1.train.import_meta_graph(FILES / "scan_with_gradient.meta")
        session.run(v1.global_variables_initializer())
        assert session.run("y:0", {"x:0": [4, 2, 1]}).tolist() == [4, 4, 3]
        with pytest.raises(UnsupportedError, match="WhileGradient"):
            session.run("slope:0", {"x:0": [4, 2, 1]})


def test_files_are_described_and_turned_into_onnx(tmp_path, capsys):
    runtime = pytest.importorskip("onnxruntime")
    model = tf.keras.Sequential([tf.keras.Input([4, 2], name="steps"), tf.keras.layers.LSTM(3, name="last")])
    model.save(tmp_path / "model.keras")
    model.save(tmp_path / "folder")
    steps, pictures = np.ones((5, 4, 2), "float32"), np.load(FILES / "frozen_images.npz")
    for source, options, feeds, wanted in [
        (tmp_path / "model.keras", [], {"steps": steps}, model(steps)),
        (tmp_path / "folder", [], {"steps": steps}, model(steps)),
        (tmp_path / "folder", ["--signature", "serving_default"], {"steps": steps}, model(steps)),
        (FILES / "frozen_images.pb", [], {"x": pictures["arr_0"]}, pictures["arr_1"]),
    ]:
        assert not main(["export", str(source), str(tmp_path / "out.onnx"), *options])
        (found,) = runtime.InferenceSession(tmp_path / "out.onnx").run(None, feeds)
        np.testing.assert_allclose(found, wanted, 1e-4, 1e-5)
    for source in (tmp_path / "folder", FILES / "frozen_images.pb", FILES / "session_by_tensorflow/model.meta"):
        assert not main(["inspect", str(source)])
    shown = capsys.readouterr().out
    assert "serving_default: steps: float[?, 4, 2] -> last: float[?, 3]" in shown
    assert "graph: x: float[?, 6, 6, 2] -> y" in shown and "TensorFlow graph: " in shown


def test_a_model_from_a_hubs_folder_is_frozen_or_fine_tuned(tmp_path):
    tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=[3], kernel_regularizer="l2")]).save(tmp_path / "base")
    x = np.ones((4, 3), "float32")
    np.testing.assert_allclose(hub.load(tmp_path / "base")(x), hub.KerasLayer(tmp_path / "base")(x))
    for trainable in (False, True):
        base = hub.KerasLayer(tmp_path / "base", trainable=trainable, input_shape=[3])
        model, before = tf.keras.Sequential([base, tf.keras.layers.Dense(1)]), base.get_weights()[0]
        model.compile("sgd", "mse")
        model.fit(x, x[:, :1], verbose=0)
        assert (base.get_weights()[0] != before).any() == trainable == (float(sum(model.losses)) > 0)
    for name in ("tuned", "tuned.keras"):
        model.save(tmp_path / name)
        again = tf.keras.models.load_model(tmp_path / name, {"KerasLayer": hub.KerasLayer})
        np.testing.assert_allclose(again(x), model(x), 1e-6)
    assert hub.resolve(tmp_path / "base") == str(tmp_path / "base")
    with pytest.raises(UnsupportedError, match="downloads no models"):
        hub.load("https://example.invalid/model/1")


def test_a_hubs_module_joins_a_graph(tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        x, builder = v1.placeholder(tf.float32, [None]), v1.saved_model.Builder(tmp_path)
        signature = v1.saved_model.predict_signature_def({"x": x}, {"default": x * tf.Variable(3.0, name="w")})
        session.run(v1.global_variables_initializer())
        builder.add_meta_graph_and_variables(session, [], {"default": signature})
        builder.save()
    with v1.Session(graph=tf.Graph()) as session:
        module = hub.Module(tmp_path, trainable=True)
        y = module([1.0, 2.0])
        session.run(v1.global_variables_initializer())
        found, (slope,) = session.run([y, tf.gradients(y, v1.trainable_variables())])
    assert (found.tolist(), slope, list(module.variable_map)) == ([3, 6], 3, ["w"])


def test_assets_and_ragged_arguments_are_kept(tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    module = tf.Module()
    module.note = tf.saved_model.Asset(tmp_path / "note.txt")
    module.read = tf.function(lambda: tf.io.read_file(module.note.asset_path), [])
    module.double = tf.function(lambda rows: rows * 2, [tf.RaggedTensorSpec([None, None], tf.int32)])
    tf.saved_model.save(module, tmp_path / "first")
    (tmp_path / "note.txt").unlink()
    tf.saved_model.save(tf.saved_model.load(tmp_path / "first"), tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    loaded = tf.saved_model.load(tmp_path / "second")
    assert loaded.read().numpy() == b"hello"
    assert loaded.double(tf.ragged.constant([[1], [2, 3]])).to_list() == [[2], [4, 6]]


def test_a_saved_custom_gradient_serves_but_gives_no_other_gradient(tmp_path):
    module, x = tf.Module(), tf.Variable(1.75)
    module.rounded = tf.function(tf.custom_gradient(lambda x: (tf.round(x), tf.identity)), [tf.TensorSpec([])])
    for folder in ("first", "again"):
        tf.saved_model.save(module, tmp_path / folder)
        module = tf.saved_model.load(tmp_path / folder)
        with tf.GradientTape() as tape:
            y = module.rounded(x)
        assert y.numpy() == 2
        with pytest.raises(LookupError, match="custom_gradient"):
            tape.gradient(y, x)


def damaged(graph_def, chance):
    """Damage that leaves a sound message: to the inputs, ops and attributes of its nodes."""
    nodes = [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]
    node, other = chance.choices(nodes, k=2)
    match chance.randrange(5):
        case 0:
            node.op = other.op
        case 1:
            node.input[:] = chance.choice([other.input, node.input[1:], [*node.input, other.name], [""], ["x:y"]])
        case 2:
            node.name = other.name
        case 3 if node.attr:
            del node.attr[chance.choice(sorted(node.attr))]
        case _ if node.attr and other.attr:
            node.attr[chance.choice(sorted(node.attr))].CopyFrom(other.attr[chance.choice(sorted(other.attr))])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PANGRAD_FUZZ_ROUNDS", 25))))
def test_a_damaged_graph_gives_values_or_an_error_that_names_its_file(seed, tmp_path):
    chance = random.Random(seed)
    shutil.copytree(FILES / "conv1d_by_tensorflow", tmp_path / "model")
    model = graphs.read_message(tmp_path / "model/saved_model.pb", protos.SavedModel)
    frozen = graphs.read_message(FILES / f"frozen_{chance.choice(['images', 'recurrent'])}.pb", protos.GraphDef)
    for graph_def in [model.meta_graphs[0].graph_def] * 20 + [frozen]:
        damaged(graph_def, chance)
    graphs.write_message(tmp_path / "model/saved_model.pb", model)
    graphs.write_message(tmp_path / "model.meta", protos.MetaGraphDef(graph_def=frozen))

    def imported():
        with tf.Graph().as_default():
            v1.train.import_meta_graph(tmp_path / "model.meta")

    def served():
        tf.saved_model.load(tmp_path / "model").signatures["serving_default"](tf.ones([1, 3, 1]))

    for read in (imported, served, lambda: pangrad.load(tmp_path / "model")):
        try:
            with suppress(tf.errors.OpError):
                read()
        except pangrad.PangradError as error:
            assert str(tmp_path) in str(error)


def test_an_exported_function_checks_shapes(tmp_path):
    root = tf.Module()
    check = tf.function(lambda x, y: (tf.debugging.assert_shapes([(x, "NK"), (y, "N")]), x)[1])
    root.run = tf.function(check, input_signature=[tf.TensorSpec([None, 2]), tf.TensorSpec([None])])
    tf.saved_model.save(root, tmp_path)
    run = tf.saved_model.load(tmp_path).run
    assert run(tf.ones([3, 2]), tf.ones(3)).shape == (3, 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="must fit"):
        run(tf.ones([3, 2]), tf.ones(4))


def test_a_gradient_that_leaves_its_loop_is_not_exported_as_zeros(tmp_path):
    root = tf.Module()
    root.w = tf.Variable(2.0)

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def run(x):
        with tf.GradientTape(persistent=True) as tape:
            square = root.w * root.w
            return tf.map_fn(lambda row: tape.gradient(row * square, root.w), x)

    root.run = run
    assert run([1.0, 2.0]).numpy().tolist() == [4, 8]
    with pytest.raises(UnsupportedError, match="leads out of"):
        tf.saved_model.save(root, tmp_path)
