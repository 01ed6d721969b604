"""What the conformance cases can't show: the flag, our own messages, and stored graphs."""

import json
import re
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from pangrad import dialects
from pangrad.cli import main
from pangrad.core.errors import DataError, PangradError, UnsupportedError
from pangrad.dialects.tensorflow._graphdef import version_1_graphs, version_1_names
from pangrad.dialects.tensorflow.compat import v1 as tf
from pangrad.formats.tensorflow import protos

FILES = Path(__file__).parent / "files"
HERE = re.escape(Path(__file__).name) + r":\d+"


@pytest.fixture
def session():
    with tf.Session(graph=tf.Graph()) as session:
        yield session


def test_the_flag_reaches_child_processes(pangrad_command, tmp_path):
    (tmp_path / "parent.py").write_text(
        "import subprocess, sys\n"
        "code = 'import numpy, tensorflow as tf; print(tf.__version__, tf.executing_eagerly(), numpy.int)'\n"
        "subprocess.run([sys.executable, '-c', code])"
    )
    assert pangrad_command("run", "--tf1", "parent.py").stdout == "1.15.5 False <class 'int'>\n"


def test_a_script_that_wants_the_flag_is_told(pangrad_command, tmp_path):
    (tmp_path / "old.py").write_text("import tensorflow as tf\ntf.reduce_sum([1], keep_dims=True)\ntf.Session()")
    done = pangrad_command("run", "old.py")
    assert done.returncode == 1
    assert re.search(r"old.py:2 uses tensorflow.reduce_sum\(keep_dims=\).*--tf1", done.stderr)


@pytest.mark.parametrize(
    ("line", "flags", "status", "hinted"),
    [
        ("tf.Session", [], 1, True),
        ("import tensorflow.contrib.slim", [], 1, True),
        ("tf.nothing", [], 1, False),
        ("tf.contrib.slim.conv2d, tf.Session, tf.matmul", ["--tf1"], 0, False),
        ("tf.contrib.nothing", ["--tf1"], 1, False),
    ],
)
def test_check_knows_both_releases(line, flags, status, hinted, tmp_path, capsys):
    (tmp_path / "program.py").write_text(f"import tensorflow as tf\n{line}")
    assert main(["check", *flags, str(tmp_path)]) == status
    assert ("--tf1" in capsys.readouterr().out) == hinted


def test_the_release_cannot_change_after_the_import():
    dialects.install()
    try:
        __import__("tensorflow")
        with pytest.raises(PangradError, match="already imported"):
            dialects.install(tf1=True)
    finally:
        dialects.uninstall()


def test_errors_name_the_thing_and_its_line(session):
    x, w = tf.placeholder(tf.float32, [2], "pixels"), tf.Variable(1.0, name="weight")
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"(?s)pixels.*{HERE}"):
        session.run(x + 1)
    with pytest.raises(ValueError, match=rf"shape \(3,\).*pixels.*{HERE}"):
        session.run(x, {x: [1, 2, 3]})
    with pytest.raises(tf.errors.FailedPreconditionError, match=f"weight, made at .*{HERE}"):
        session.run(w)
    with pytest.raises(TypeError, match="has a value already"):
        session.run(np.float32(1))


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("absent", [0.0], tf.errors.NotFoundError),
        ("b", [0.0, 0.0], tf.errors.InvalidArgumentError),
        ("b", [0], tf.errors.InvalidArgumentError),
    ],
)
def test_a_restore_that_fails_changes_nothing(name, value, error, session, tmp_path):
    first, second, misfit = tf.Variable(1.0), tf.Variable([2.0]), tf.Variable(value)
    session.run(tf.global_variables_initializer())
    path = tf.train.Saver({"a": first, "b": second}).save(session, tmp_path / "net")
    first.load(5.0)
    with pytest.raises(error, match=f"{name}.*{HERE}"):
        tf.train.Saver({"a": first, name: misfit}).restore(session, path)
    assert first.eval() == 5


def test_a_checkpoint_of_the_first_release_has_other_keys_for_moments_and_no_tables(session, tmp_path):
    average, moments = tf.train.ExponentialMovingAverage(0.5), tf.nn.moments(tf.constant([1.0, 5.0]), [0])
    update, table = average.apply(moments), tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    kept = [average.average(x) for x in moments]
    session.run(tf.global_variables_initializer())
    session.run(update)
    keys = ["moments/ExponentialMovingAverage", "moments/ExponentialMovingAverage_1"]
    path = tf.train.Saver(dict(zip(keys, kept, strict=True))).save(session, tmp_path / "old")
    session.run(tf.global_variables_initializer())
    with pytest.warns(UserWarning, match="lacks the table"):
        tf.train.Saver([*kept, table]).restore(session, path)
    assert session.run(kept) == [1.5, 2]


def test_a_damaged_checkpoint_is_named(session, tmp_path):
    session.run(tf.Variable([1.0, 2.0]).initializer)
    saver = tf.train.Saver()
    path = saver.save(session, tmp_path / "net")
    Path(f"{path}.data-00000-of-00001").write_bytes(bytes(8))
    with pytest.raises(tf.errors.DataLossError, match=r"net\.data"):
        saver.restore(session, path)


def test_sessions_and_threads_keep_their_counts(session):
    count = tf.Variable(0)
    bump, other = count.assign_add(1), tf.Session()
    for each in (session, other):
        each.run(count.initializer)
    threads = [threading.Thread(target=lambda: [session.run(bump) for _ in range(25)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    tf.train.Coordinator().join(threads)
    assert (session.run(count), other.run(count)) == (100, 0)


def test_two_optimizers_in_one_run_see_the_same_weights(session):
    a, b = tf.Variable(2.0), tf.Variable(3.0)
    loss = a * b
    steps = [tf.train.GradientDescentOptimizer(1.0).minimize(loss, var_list=[x]) for x in (a, b)]
    session.run(tf.global_variables_initializer())
    assert session.run([steps, a, b]) == [[None, None], -1, 1]


def test_a_meta_graph_of_version_1_trains_on(session):
    """The file holds a dense layer of ones and zeros on `x`, the sum of its output as `loss`, and descent at 0.5."""
    tf.train.import_meta_graph(FILES / "version_1.meta")
    session.run(tf.global_variables_initializer())
    assert [session.run(["loss:0", "step"], {"x:0": [[1, 2]]})[0] for _ in range(2)] == [3, 0]


def test_every_op_that_a_stored_graph_may_name_keeps_its_key_and_arguments():
    """Stored graphs must open in every later release. Lines may be added to the list, but never changed."""
    for line in (FILES / "version_1_ops.txt").read_text().splitlines():
        key, *arguments = line.split()
        record = version_1_names.upgraded({"version": 1, "op": key, "arguments": dict.fromkeys(arguments)})
        declared = version_1_graphs.op_named(record["op"])
        assert set(record["arguments"]) <= set(declared.places), key


def test_a_node_with_python_objects_can_only_be_fed(session):
    tf.multiply(tf.py_func(lambda: np.float32(1), [], tf.float32, name="host"), 2, name="out")
    graph_def = session.graph_def
    with tf.Session(graph=tf.Graph()) as fresh:
        tf.import_graph_def(graph_def, name="")
        assert fresh.run("out:0", {"host:0": 4}) == 8
        with pytest.raises(UnsupportedError, match="host"):
            fresh.run("out:0")


@pytest.mark.parametrize("key", [b"os:system:system", b"pangrad.dialects.tensorflow.nothing:A:b"])
def test_a_stored_graph_can_name_only_our_ops(key, session):
    graph_def = protos.GraphDef.FromString((FILES / "version_1_graph.pb").read_bytes())
    node = next(node for node in graph_def.node if b'"kind": "op"' in node.attr["_pangrad"].s)
    node.attr["_pangrad"].s = re.sub(rb'"op": "[^"]*"', b'"op": "%s"' % key, node.attr["_pangrad"].s)
    with pytest.raises(DataError, match=f"damaged at the node {node.name}"):
        tf.import_graph_def(graph_def)


def test_no_two_ops_share_a_key():
    modules = (tf, tf.math, tf.nn, tf.linalg, tf.image, tf.random, tf.strings, tf.io, tf.debugging, tf.bitwise)
    functions = [getattr(module, name) for module in modules for name in dir(module) if name.islower()]
    declared = {x.op for x in functions if callable(x) and hasattr(getattr(x, "op", None), "key")}
    assert [key for key, count in Counter(each.key for each in declared).items() if count > 1] == []


def test_threads_build_one_graph_each_in_its_own_scopes(session):
    meeting, made = threading.Barrier(4, timeout=30), {}

    def build(number):
        with session.graph.as_default(), tf.variable_scope(f"tower{number}"):
            meeting.wait()  # all are inside their scopes now
            x = tf.get_variable("w", initializer=float(number))

            def body(step, total):
                meeting.wait()  # and inside their loops
                return step + 1, total + x

            made[number] = x.name, tf.while_loop(lambda step, _: step < 3, body, (0, 0.0))[1]
        with session.graph.as_default():
            for _ in range(50):
                tf.no_op()

    threads = [threading.Thread(target=build, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    session.run(tf.global_variables_initializer())
    assert {name: session.run(total) for name, total in made.values()} == {f"tower{n}/w:0": 3 * n for n in range(4)}
    assert all(total.name.startswith(f"tower{number}/") for number, (_, total) in made.items())
    assert max(Counter(x.name for x in session.graph.get_operations()).values()) == 1


def test_a_stored_select_of_the_first_release_still_broadcasts(session):
    tf.where([True, False], [1.0, 2.0], tf.placeholder(tf.float32, name="new_y"), name="new")
    with pytest.raises(tf.errors.InvalidArgumentError, match="where_v2 broadcasts"):
        session.run("new:0", {"new_y:0": 5})

    def node(name, dtype, shape, **record):
        record |= {"version": 1, "inner": False, "outputs": [[shape, dtype]]}
        return protos.NodeDef(name=name, attr={"_pangrad": protos.AttrValue(s=json.dumps(record).encode())})

    arguments = {"condition": [True, False], "x": [1.0, 2.0], "y": {"tensor": "y:0"}}
    select = node("out", "float32", [2], kind="op", op="any:Select:_select", arguments=arguments)
    tf.import_graph_def(protos.GraphDef(node=[node("y", "float32", [], kind="Placeholder"), select]), name="")
    assert session.run("out:0", {"y:0": 5}).tolist() == [1, 5]


def test_objects_that_the_first_release_pickled_still_work(pangrad_command, tmp_path):
    stored = Path(__file__).parents[2] / "formats/files/pickles_v1/tensorflow_version_1.pkl"
    (tmp_path / "old.py").write_text(f"""
import pickle
import tensorflow.compat.v1 as tf
old = pickle.load(open({str(stored)!r}, "rb"))
assert isinstance(old["sparse"], tf.SparseTensorValue) and isinstance(old["args"], tf.train.SessionRunArgs)
assert (old["state"].h, old["scope"].name, old["run"].tf_random_seed) == (2, "a", 3)
with tf.Graph().as_default(), tf.Session(config=old["config"]) as session:
    x = old["features"]({{"x": [[3.0]]}}), tf.feature_column.input_layer({{"x": [[0]]}}, [old["column"]])
    y = old["dense"](tf.concat(x, 1)), old["pool"](tf.constant([[[1.0], [2.0]]]))
    steps = old["optimizer"].minimize(y[0]), old["average"].apply()
    session.run(tf.global_variables_initializer())
    print([each.item() for each in session.run([y, steps])[0]])
""")
    done = pangrad_command("run", "old.py")
    assert done.stdout == "[6.0, 2.0]\n", done.stderr


def test_the_switches_between_releases(pangrad_command, tmp_path):
    (tmp_path / "switches.py").write_text("""
import tensorflow.compat.v1 as tf

def main(_):
    for switch in tf.disable_eager_execution, tf.enable_eager_execution, tf.disable_v2_behavior, tf.enable_v2_behavior:
        switch()
        print(tf.executing_eagerly_outside_functions(), type(tf.zeros([2]).shape[0]).__name__)
        tf.reset_default_graph()
    tf.logging.flush()

tf.app.run()
""")
    assert pangrad_command("run", "switches.py").stdout == "False int\nTrue int\nFalse Dimension\nTrue int\n"
