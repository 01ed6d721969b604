"""The table of TensorFlow's ops, and whole models that go out through it and come back."""

import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import pangrad
import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._graphdef import signatures
from pangrad.dialects.tensorflow._graphdef.references import in_order
from pangrad.dialects.tensorflow._graphdef.table import OPS
from pangrad.dialects.tensorflow._graphdef.writing import unwritten_among
from pangrad.dialects.tensorflow.compat import v1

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
