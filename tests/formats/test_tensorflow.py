import os
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pangrad import DataError
from pangrad.formats.records import read_records
from pangrad.formats.tensorflow import examples, graphs, protos, state, tables, tensors
from pangrad.formats.tensorflow.bundles import Bundle, Partitioned, delete_bundle, write_bundle
from pangrad.formats.tensorflow.single_files import open_checkpoint

FILES = Path(__file__).parent / "files" / "tensorflow"
SHARDED = {
    "half": np.array([1.5, -2], ml_dtypes.bfloat16),
    "step": np.array(7),
    "table": np.arange(300, dtype=np.float32).reshape(150, 2),
    "words": np.array([[b"a\0", b""], ["é".encode(), b"x" * 200]], object),
}


def assert_same(found, wanted):
    assert list(found) == list(wanted)
    for name, array in wanted.items():
        assert_array_equal(found[name], array, strict=True)


def test_reads_shards_slices_and_strings():
    bundle = Bundle(FILES / "sharded" / "model.ckpt")
    assert_same(bundle, SHARDED)
    assert (bundle.shards, bundle.shape("table"), bundle.object_graph()) == (2, (150, 2), None)


def test_writes_the_keys_and_checksums_that_tensorflow_does(tmp_path):
    def summary(path):
        table = tables.decode_table(path.read_bytes(), "index")
        entries = {key: protos.BundleEntryProto.FromString(value) for key, value in table.items() if key}
        return {
            key: (entry.dtype, entry.shape, entry.size, entry.crc32c, entry.slices) for key, entry in entries.items()
        }

    write_bundle(tmp_path / "new", SHARDED | {"table": Partitioned(np.split(SHARDED["table"], 2))}, shard_bytes=500)
    assert summary(tmp_path / "new.index") == summary(FILES / "sharded" / "model.ckpt.index")
    assert Bundle(tmp_path / "new").shards == 3
    assert_same(Bundle(tmp_path / "new"), SHARDED)


def test_object_graph_names_the_stored_values(tmp_path):
    bundle = Bundle(state.read_state(FILES / "checkpoints").model_checkpoint_path)
    graph = bundle.object_graph()
    keys = {attribute.checkpoint_key for node in graph.nodes for attribute in node.attributes}
    assert keys == {name for name in bundle if name.endswith("/.ATTRIBUTES/VARIABLE_VALUE")} != set()
    write_bundle(tmp_path / "new", {}, object_graph=graph)
    assert Bundle(tmp_path / "new").object_graph() == graph
    graph.nodes[0].children.add(node_id=99)
    write_bundle(tmp_path / "new", {}, object_graph=graph)
    with pytest.raises(DataError, match="missing object"):
        Bundle(tmp_path / "new").object_graph()


def test_table_of_many_blocks():
    table = {f"layer/{number:04}".encode(): bytes([number % 256]) * 300 for number in range(2000)}
    assert tables.decode_table(tables.encode_table(table), "index") == table


@pytest.mark.parametrize("part", ["index", "data-00000-of-00002", "data-00001-of-00002"])
def test_changed_or_missing_bytes_are_blamed_on_their_file(tmp_path, part):
    shutil.copytree(FILES / "sharded", tmp_path, dirs_exist_ok=True)
    path = tmp_path / f"model.ckpt.{part}"
    content = path.read_bytes()
    for damaged in (content[:-1], content[:9] + bytes([content[9] ^ 1]) + content[10:]):
        path.write_bytes(damaged)
        with pytest.raises(DataError, match=path.name):
            dict(Bundle(tmp_path / "model.ckpt"))


@pytest.mark.parametrize("shard_bytes", [None, 1])
@pytest.mark.parametrize("links", [True, False])
def test_checkpoint_is_whole_after_each_rename(tmp_path, monkeypatch, shard_bytes, links):
    prefix, seen, replace = tmp_path / "model", [], os.replace
    write_bundle(prefix, {"a": 1, "b": 1})

    def watched(*paths):
        replace(*paths)
        seen.append(tuple(map(int, Bundle(prefix).values())))

    monkeypatch.setattr(os, "replace", watched)
    if not links:
        monkeypatch.setattr(Path, "hardlink_to", lambda *paths: os.link("", ""))
    write_bundle(prefix, {"a": 2, "b": 2}, shard_bytes=shard_bytes)
    assert seen == sorted(seen) and set(seen) == {(1, 1), (2, 2)}
    assert len(os.listdir(tmp_path)) == 1 + Bundle(prefix).shards
    delete_bundle(prefix)
    assert not os.listdir(tmp_path)


def test_state_file_moves_with_its_folder(tmp_path):
    (tmp_path / "old").mkdir()
    prefixes = [str(tmp_path / "old" / name) for name in ('é "1"', "two")]
    written = protos.CheckpointState(model_checkpoint_path=prefixes[1], all_model_checkpoint_paths=prefixes)
    state.write_state(tmp_path / "old", written)
    assert state.read_state(tmp_path / "old") == written
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert state.read_state(moved).model_checkpoint_path == str(moved / "two")
    assert state.read_state(tmp_path) is None


def test_state_file_edited_on_windows(tmp_path):
    (tmp_path / "checkpoint").write_bytes(b'\xef\xbb\xbf\r\nmodel_checkpoint_path: "a"\r\n')
    assert state.read_state(tmp_path).model_checkpoint_path == str(tmp_path / "a")


@pytest.mark.parametrize("name", ["constants.pb", "constants.pbtxt"])
def test_graph_constants(name, tmp_path):
    graph = graphs.read_message(FILES / name, protos.GraphDef)
    *constants, placeholder = graph.node
    wanted = {
        "filled": np.full((2, 2), 2.5, np.float16),
        "bytes": np.array([1, 2], np.int8),
        "complex": np.array(1 + 2j, np.complex64),
        "text": np.array([b"a", b"b"], object),
        "flag": np.array(True),
    }
    assert_same({node.name: tensors.array_of(node.attr["value"].tensor) for node in constants}, wanted)
    assert_same({key: tensors.array_of(tensors.tensor_proto(array)) for key, array in wanted.items()}, wanted)
    assert tensors.shape_of(placeholder.attr["shape"].shape) == (None, 3)
    graphs.write_message(tmp_path / name, graph, text=name.endswith("txt"))
    assert (tmp_path / name).read_bytes() == (FILES / name).read_bytes()


@pytest.mark.parametrize(
    ("shape", "fields", "message"),
    [
        ([10**6, 10**6], {"dtype": "DT_FLOAT", "float_val": [1]}, "limit"),
        ([1], {"dtype": "DT_HALF", "half_val": [1 << 20]}, "damaged"),
        ([1], {"dtype": "DT_COMPLEX64", "scomplex_val": [1]}, "damaged"),
        ([2], {"dtype": "DT_STRING", "tensor_content": bytes(16)}, "damaged"),
    ],
)
def test_impossible_constant_is_refused(shape, fields, message):
    with pytest.raises(DataError, match=message):
        tensors.array_of(protos.TensorProto(tensor_shape=tensors.shape_proto(shape), **fields))


def test_saved_model(tmp_path):
    graph, variables = graphs.read_saved_model(FILES / "saved_module", ["serve"])
    assert tensors.shape_of(graph.signature_def["serving_default"].inputs["x"].tensor_shape) == (None, 2)
    functions = {function.signature.name for function in graph.graph_def.library.function}
    assert set() != set(graph.object_graph_def.concrete_functions) <= functions
    graphs.write_saved_model(tmp_path, [graph], variables)
    assert_same(graphs.read_saved_model(tmp_path).variables, variables)
    with pytest.raises(DataError, match=r"\['train'\], but has \[\['serve'\]\]"):
        graphs.read_saved_model(tmp_path, ["train"])


def test_examples():
    for record in read_records(FILES / "pictures.tfrecord"):
        encoded = examples.encode_example(examples.decode_example(record))
        assert protos.Example.FromString(encoded) == protos.Example.FromString(record)
    assert examples.encode_example({"a": [1, 300]}).hex() == "0a0e0a0c0a016112071a050a0301ac02"
    sequence = protos.SequenceExample()
    sequence.feature_lists.feature_list["steps"].feature.add().float_list.value.append(0.5)
    assert examples.decode_sequence_example(sequence.SerializeToString()) == ({}, {"steps": [[0.5]]})


def test_a_single_file_checkpoint_is_put_together():
    """TensorFlow 1.15 wrote it with `write_version=1`, and `parts` in two pieces."""
    found = open_checkpoint(str(Path(__file__).parent / "files/tensorflow/single_file.ckpt"))
    assert {name: x.tolist() for name, x in found.items()} == {"parts": [[0, 1], [2, 3], [4, 5]], "step": 7}
