"""What earlier releases stored still opens: pickles, and graphs in each version of our records."""

import json
import pickle
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._graphdef import stored
from pangrad.formats.tensorflow import protos

FILES = Path(__file__).parent / "files"


def test_the_pickles_of_the_first_release_open():
    found = pickle.loads((FILES.parents[2] / "formats/files/pickles_v1/tensorflow_core.pkl").read_bytes())
    assert (found["tensor"] * 2).numpy().tolist() == [[3, 5]] and found["text"].numpy().tolist() == [b"a"]
    assert (found["dtype"], found["shape"].as_list(), found["dimension"] + 1) == (tf.float16, [None, 3], 3)
    assert found["spec"] == tf.TensorSpec([2], tf.int32, "x")
    (weight,) = found["module"].trainable_variables
    assert weight.assign_add([1, 1]).numpy().tolist() == [2, 3] and found["reference"].deref() is weight
    assert tf.convert_to_tensor(found["slices"]).numpy().tolist() == [[0], [1]]
    assert (found["ragged"] + 1).to_list() == [[2, 3], [4]]
    assert tf.sparse.to_dense(found["sparse"]).numpy().tolist() == [0, 4]
    assert found["initializer"]([1]).numpy() == 2 and found["table"].lookup(["a", "b"]).numpy().tolist() == [1, -1]
    assert (found["top"].indices[0], found["unique"].idx[1], abs(found["qr"][1][0, 0])) == (1, 0, 2)
    assert found["items"].dtype is tf.float32  # the release wrote none of its elements
    assert found["generator"].normal([]) == tf.random.Generator.from_seed(1).normal([])
    assert (found["aggregation"], found["reduce"]) == (tf.VariableAggregation.MEAN, tf.distribute.ReduceOp.SUM)
    aliases = {"nn.conv2d": "nn.convolution", "image.decode_png": "image.decode_image"}  # as they were then
    for name, function in found["functions"].items():
        assert function is attrgetter(aliases.get(name, name))(tf), name


def test_a_pickled_tensor_array_keeps_its_elements():
    items = pickle.loads(pickle.dumps(tf.TensorArray(tf.float32, 2).write(0, 3.0)))
    assert items.write(1, 4.0).stack().numpy().tolist() == [3, 4]


@pytest.mark.parametrize("version", [1, 2])
def test_a_graph_of_each_version_gives_its_values(version):
    """The files hold these ops on a placeholder. Several named their arguments otherwise in version 1."""
    graph_def = protos.GraphDef.FromString((FILES / f"version_{version}_graph.pb").read_bytes())
    assert {json.loads(node.attr[stored.RECORD].s)["version"] for node in graph_def.node} == {version}
    x = tf.constant([[1.0, -2.0], [0.0, 4.0]])
    wanted = [
        tf.atan2(x, 2 * x + 1), tf.math.softplus(x), tf.transpose(x), tf.linalg.pinv(x), x * tf.eye(2), 2 * x,
        [[1, -0.5], [0, 0.25]], tf.nn.silu(x), x, tf.fill([2, 2], 5.0), tf.transpose(x), tf.nn.l2_normalize(x, 1),
    ]  # fmt: skip
    (found,) = tf.function(lambda x: tf.import_graph_def(graph_def, {"x": x}, ["out:0"]))(x)
    np.testing.assert_allclose(found, np.array([np.asarray(each) for each in wanted]), atol=1e-6)


def test_a_stored_graph_names_no_python_module():
    with tf.Graph().as_default() as graph:
        tf.image.flip_left_right(tf.nn.relu(tf.ones([1, 2, 1])))
    assert b"dialects" not in graph.as_graph_def().SerializeToString()


def test_every_op_of_version_2_is_found_by_its_key_in_a_fresh_process():
    """Lines may be added to the list. To change one, add to the migration and make a new version."""
    program = """if True:
        import sys
        from pangrad.dialects.tensorflow._graphdef.stored import op_named
        for key, *arguments in map(str.split, open(sys.argv[1])):
            declared = op_named(key)
            assert set(list(declared.places)[: declared.required]) <= set(arguments) <= set(declared.places), key
    """
    subprocess.run([sys.executable, "-c", program, FILES / "version_2_ops.txt"], check=True)
