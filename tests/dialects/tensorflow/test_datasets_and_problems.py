"""tensorflow_datasets and tensor2tensor: published files, graph mode, and bad input."""

import gzip
import pickle
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects import tensorflow_datasets as tfds
from pangrad.dialects.tensor2tensor import problems
from pangrad.dialects.tensor2tensor.data_generators import problem_hparams
from pangrad.dialects.tensor2tensor.utils import registry, trainer_lib
from pangrad.dialects.tensorflow.compat import v1 as tf
from pangrad.vision import downloads

PREPARED = Path(__file__).parents[2] / "conformance" / "tensorflow1" / "files" / "tensorflow_datasets"
SHARD = "mnist-test.tfrecord-00000-of-00001"


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(downloads, "download", lambda *_: pytest.fail("tried to download"))


def write_idx(folder, prefix=""):
    """Image n is filled with n, and has the label n % 10."""
    folder.mkdir(parents=True, exist_ok=True)
    for split, count in (("train", 20), ("t10k", 10)):
        rows = np.arange(count, dtype=np.uint8)
        images = struct.pack(">4i", 0x803, count, 28, 28) + rows.repeat(784).tobytes()
        labels = struct.pack(">2i", 0x801, count) + (rows % 10).tobytes()
        (folder / f"{prefix}{split}-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
        (folder / f"{prefix}{split}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))


def write_cifar100(folder):
    (folder := folder / "cifar-100-python").mkdir(parents=True)
    batch = {"data": np.arange(3 * 3072).astype(np.uint8).reshape(3, -1), "fine_labels": [7, 8, 9]}
    names = {"fine_label_names": [f"fine{n}" for n in range(100)], "coarse_label_names": list("abcdefghijklmnopqrst")}
    batch["coarse_labels"] = [1, 2, 3]
    for name, content in {"train": batch, "test": batch, "meta": names}.items():
        (folder / name).write_bytes(pickle.dumps(content))


def labels(split, folder=PREPARED):
    return tfds.load("mnist:3.*.*", split, folder, batch_size=-1)["label"].numpy().tolist()


@pytest.mark.parametrize(
    ("split", "rows"),
    [
        ("test[3:5]", [3, 4]),
        ("test[-2:] + test[:1]", [10, 11, 0]),
        ("test[10%:30%]", [1, 2, 3]),
        ("test[-20%:]", [10, 11]),
        (tfds.core.ReadInstruction("test", to=25, unit="%"), [0, 1, 2]),
    ],
)
def test_parts_of_splits(split, rows):
    whole = labels(tfds.Split.TEST)
    assert labels(split) == [whole[row] for row in rows]
    assert tfds.builder("mnist", data_dir=PREPARED).info.splits[split].num_examples == len(rows)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"split": "validation"}, ValueError, "Unknown split"),
        ({"split": "test[:13]"}, AssertionError, "incompatible with 12"),
        ({"split": "test[:101%]"}, AssertionError, "Percent"),
        ({"split": "test[5:5]"}, AssertionError, "no data"),
        ({"split": "test[::2]"}, AssertionError, "Unrecognized"),
        ({"name": "mnist:1.0.0"}, AssertionError, "only: 3.0.1"),
        ({"name": "imdb_reviews"}, ValueError, "pangrad has cifar10"),
        ({"name": "cifar10"}, AssertionError, "could not find data"),
        ({"decoders": {"image": None}}, UnsupportedError, "decoders"),
    ],
)
def test_bad_requests(options, error, message):
    with pytest.raises(error, match=message):
        tfds.load(**{"name": "mnist", "data_dir": PREPARED, "download": False} | options)


@pytest.mark.parametrize(("name", "keep"), [("dataset_info.json", 50), (SHARD, 100), (SHARD, 0)])
def test_a_truncated_file_is_named(tmp_path, name, keep):
    path = shutil.copytree(PREPARED, tmp_path / "data", copy_function=shutil.copyfile) / "mnist" / "3.0.1" / name
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(DataError, match=name):
        labels("test", tmp_path / "data")


def test_published_files_come_in_the_order_of_the_original(tmp_path):
    write_idx(tmp_path / "downloads" / "fashion_mnist")
    (images, classes), info = tfds.load("fashion_mnist", "test", tmp_path, -1, as_supervised=True, with_info=True)
    assert images.numpy()[:, 0, 0, 0].tolist() == classes.numpy().tolist() == [6, 1, 8, 9, 4, 3, 2, 7, 5, 0]
    assert (info.splits.total_num_examples, info.features["label"].int2str(0)) == (30, "T-shirt/top")


def test_cifar_has_ids_and_both_labels(tmp_path):
    write_cifar100(tmp_path / "downloads" / "cifar100")
    data, info = tfds.load("cifar100", data_dir=tmp_path, with_info=True)
    found = sorted((x["id"], x["label"], x["coarse_label"]) for x in tfds.as_numpy(data)["test"])
    assert found == [(b"test_00000", 7, 1), (b"test_00001", 8, 2), (b"test_00002", 9, 3)]
    assert (info.features["label"].str2int("fine7"), info.features["coarse_label"].names[1]) == (7, "b")


def test_as_numpy_in_a_graph():
    wanted = labels("test")
    with tf.Graph().as_default():
        batches = tfds.as_numpy(tfds.load("mnist", "test", PREPARED, batch_size=5))
        whole = tfds.as_numpy(tfds.load("mnist", "test", PREPARED, batch_size=-1))
    assert np.concat([batch["label"] for batch in batches]).tolist() == whole["label"].tolist() == wanted


def test_fashion_is_not_read_from_the_files_of_mnist(tmp_path):
    write_idx(tmp_path)
    with pytest.raises(pytest.fail.Exception, match="download"):
        problems.problem("image_fashion_mnist").generate_data(tmp_path / "data", tmp_path)
    write_idx(tmp_path, "fashion-")
    problem = problems.problem("image_fashion_mnist")
    problem.generate_data(str(tmp_path / "data"), str(tmp_path))
    examples = problem.dataset("train", str(tmp_path / "data")).as_numpy_iterator()
    assert sorted((x["inputs"].max(), *x["targets"]) for x in examples) == [(n, n % 10) for n in range(20)]


def test_a_model_learns_a_problem_in_a_graph(tmp_path):
    write_cifar100(tmp_path)
    hparams = trainer_lib.create_hparams("basic_fc_small", "hidden_size=4", problem_name="image_cifar100")
    with pytest.raises(ValueError, match="generate_data first"):
        hparams.problem.dataset("train", str(tmp_path))
    hparams.problem.generate_data(str(tmp_path), str(tmp_path))
    with tf.Session(graph=tf.Graph()) as session:
        tf.set_random_seed(0)
        batch = hparams.problem.dataset("train", str(tmp_path)).repeat().batch(3).make_one_shot_iterator().get_next()
        batch["targets"] = tf.reshape(batch["targets"], [-1, 1, 1, 1])
        loss = registry.model("basic_fc_relu")(hparams)(batch)[1]["training"]
        step = tf.train.GradientDescentOptimizer(1e-3).minimize(loss)
        session.run(tf.global_variables_initializer())
        fixed = dict(zip(batch.values(), session.run(list(batch.values())), strict=True))
        first, second = (session.run([loss, step], fixed)[0] for _ in range(2))
    assert second < first


def test_a_checkpoint_restores_a_transformer_that_is_built_later(tmp_path):
    hparams = trainer_lib.create_hparams("transformer_test", "num_hidden_layers=1,symbol_modality_num_shards=1")
    sizes = problem_hparams.test_problem_hparams(5, 6)
    first, second = (registry.model("transformer")(hparams, "eval", sizes) for _ in range(2))
    features = dict.fromkeys(("inputs", "targets"), tf.ones([1, 2, 1, 1], tf.int32))
    wanted = first(features)[0].numpy()
    tf.train.Checkpoint(model=second).restore(tf.train.Checkpoint(model=first).save(str(tmp_path / "model")))
    np.testing.assert_array_equal(second(features)[0].numpy(), wanted)
    assert len(second.trainable_variables) == len(first.variables) > 30


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("hiden_size=8", "Did you mean 'hidden_size'"),
        ("hidden_size=0.5", "of type int"),
        ("hidden_size=[8]", "takes one value"),
        ("layer_sizes=2", "takes a list"),
        ("is_cifar=maybe", "of type bool"),
        ("dropout=0,dropout=1", "Multiple"),
        ("dropout", "Malformed"),
    ],
)
def test_bad_hyperparameters(settings, message):
    with pytest.raises(ValueError, match=message):
        trainer_lib.create_hparams("resnet_18", settings)


def test_a_missing_variant_is_refused():
    with pytest.raises(UnsupportedError, match="symbol_dropout"):
        registry.model("transformer")(trainer_lib.create_hparams("transformer_tiny", "symbol_dropout=0.1"))


def test_a_label_of_shape_1_is_a_number_and_otherwise_a_plain_array():
    label = tf.constant([7], tf.int64).numpy()
    assert (int(label), float(label / 2), repr(label), repr(label.sum())) == (7, 3.5, "array([7])", repr(np.int64(7)))
    assert type(pickle.loads(pickle.dumps(label))) is type(label + np.arange(2)) is np.ndarray
    assert tf.constant(label).dtype is tf.int64
