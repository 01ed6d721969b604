"""What earlier releases stored still opens: pickles, and graphs in their own form."""

import pickle
from operator import attrgetter
from pathlib import Path

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.seeds import HasStream
from pangrad.dialects.tensorflow.compat import v1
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
    assert found["generator"].normal([]) == tf.random.normal([], seed=HasStream(1))  # its own stream goes on
    assert (found["aggregation"], found["reduce"]) == (tf.VariableAggregation.MEAN, tf.distribute.ReduceOp.SUM)
    aliases = {"nn.conv2d": "nn.convolution", "image.decode_png": "image.decode_image"}  # as they were then
    for name, function in found["functions"].items():
        assert function is attrgetter(aliases.get(name, name))(tf), name


def test_a_pickled_tensor_array_keeps_its_elements():
    items = pickle.loads(pickle.dumps(tf.TensorArray(tf.float32, 2).write(0, 3.0)))
    assert items.write(1, 4.0).stack().numpy().tolist() == [3, 4]


def test_a_graph_of_the_first_release_gives_its_values_and_is_written_in_tensorflows_ops():
    """The file holds these ops on a placeholder. Several named their arguments otherwise then."""
    graph_def = protos.GraphDef.FromString((FILES / "version_1_graph.pb").read_bytes())
    x = tf.constant([[1.0, -2.0], [0.0, 4.0]])
    wanted = [
        tf.atan2(x, 2 * x + 1), tf.math.softplus(x), tf.transpose(x), tf.linalg.pinv(x), x * tf.eye(2), 2 * x,
        [[1, -0.5], [0, 0.25]], tf.nn.silu(x), x, tf.fill([2, 2], 5.0), tf.transpose(x), tf.nn.l2_normalize(x, 1),
    ]  # fmt: skip
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(graph_def, name="")
        found = session.run("out:0", {"x:0": x.numpy()})
        rewritten = v1.graph_util.extract_sub_graph(session.graph_def, ["out"])
    np.testing.assert_allclose(found, np.array([np.asarray(each) for each in wanted]), atol=1e-6)
    assert b"_pangrad" not in rewritten.SerializeToString()
