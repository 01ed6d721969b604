"""Keras' cache folder: downloads from a loopback server, and loaders on stand-in files."""

import functools
import gzip
import hashlib
import http.server
import json
import pickle
import shutil
import struct
import threading
from pathlib import Path

import numpy as np
import pytest

from pangrad.core.errors import DataError
from pangrad.dialects.finder import load
from pangrad.dialects.tensorflow.keras.utils import get_file
from pangrad.vision import downloads

PARTS = [(part, kind) for part in ("train", "test") for kind in "xy"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    fetch = downloads._fetch

    def fetch_locally(url, *args):
        assert url.startswith("http://127.0.0.1:")
        fetch(url, *args)

    monkeypatch.setattr(downloads, "_fetch", fetch_locally)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path / "home"))
    (tmp_path / "home/datasets").mkdir(parents=True)
    return tmp_path / "home/datasets"


@pytest.fixture
def origin(tmp_path):
    (tmp_path / "words").mkdir()
    (tmp_path / "words/a.txt").write_text("alpha")
    for kind in ("zip", "gztar"):
        shutil.make_archive(tmp_path / "words", kind, tmp_path, "words")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "source", "options", "unpacked"),
    [
        ("words", "words.tar.gz", {"untar": True}, True),
        ("words.zip", "words.zip", {"extract": True}, True),
        ("no-suffix", "words.zip", {"extract": True}, True),
        ("words.gz", "words.tar.gz", {"extract": True}, True),
        ("words.zip", "words.zip", {"extract": True, "archive_format": "tar"}, False),
    ],
)
def test_archives_are_known_by_content(cache, origin, name, source, options, unpacked):
    assert get_file(name, origin + source, **options) == str(cache / name)
    assert (cache / "words/a.txt").exists() == unpacked


def test_a_cached_file_is_replaced_only_by_one_with_the_right_hash(cache, origin):
    url = origin + "words/a.txt"
    (cache / "a.txt").write_text("stale")
    with pytest.raises(DataError, match="md5"):
        get_file(origin=url, file_hash="0" * 32)
    assert Path(get_file(origin=url)).read_text() == "stale"
    assert Path(get_file(origin=url, file_hash=hashlib.sha256(b"alpha").hexdigest())).read_text() == "alpha"
    with pytest.raises(DataError, match="404"):
        get_file(origin=origin + "missing")


def dataset(name):
    return load(f"tensorflow.keras.datasets.{name}")


@pytest.mark.parametrize(
    ("name", "folder", "files", "key", "count"),
    [
        ("cifar10", "cifar-10-batches-py", [*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"], b"labels", 10),
        ("cifar100", "cifar-100-python", ["train", "test"], b"fine_labels", 2),
    ],
)
def test_cifar(cache, name, folder, files, key, count):
    pixels = np.random.RandomState(0).randint(256, size=(2, 3072), dtype=np.uint8)
    (cache / folder).mkdir()
    for file in files:
        (cache / folder / file).write_bytes(pickle.dumps({b"data": pixels, key: [3, 7]}, 2))
    (x, y), (test_x, test_y) = dataset(name).load_data()
    assert (x.shape, x.dtype, y.shape, test_y.tolist()) == ((count, 32, 32, 3), np.uint8, (count, 1), [[3], [7]])
    assert test_x[1, 0, 5].tolist() == pixels[1, 5::1024].tolist()


def test_fashion_mnist(cache):
    (cache / "fashion-mnist").mkdir()
    for part in ("train", "t10k"):
        images, labels = struct.pack(">4I", 2051, 2, 28, 28) + b"\7" * 1568, struct.pack(">2I", 2049, 2) + b"\1\2"
        for kind, content in (("images-idx3", images), ("labels-idx1", labels)):
            (cache / f"fashion-mnist/{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(content))
    for x, y in dataset("fashion_mnist").load_data():
        assert (x.shape, x.dtype, x.max(), y.tolist()) == ((2, 28, 28), np.uint8, 7, [1, 2])


def test_mnist_and_boston_housing(cache):
    parts = {f"{kind}_{part}": np.full(2, place) for place, (part, kind) in enumerate(PARTS)}
    np.savez(cache / "mnist.npz", **parts)
    assert np.array(dataset("mnist").load_data())[..., 0].tolist() == [[0, 1], [2, 3]]
    np.savez(cache / "boston_housing.npz", x=np.arange(5), y=np.arange(5) * 2)
    (x, y), (test_x, _) = dataset("boston_housing").load_data(test_split=0.4)
    assert sorted([*x, *test_x]) == [0, 1, 2, 3, 4] and y.tolist() == (2 * x).tolist() and len(x) == 3


@pytest.mark.parametrize(("name", "more"), [("imdb", ()), ("reuters", (0.0,))])
def test_texts_take_their_options_in_keras_order(cache, name, more):
    texts, labels = np.array([[1, 9], [2, 2, 2, 2]], object), [0, 1]
    np.savez(cache / f"{name}.npz", x=texts, y=labels, x_train=texts, y_train=labels, x_test=texts, y_test=labels)
    (x, y), _ = dataset(name).load_data(f"{name}.npz", 10, 0, 4, *more, 113, 7, 8, 2)
    assert (x.tolist(), y.tolist()) == ([[7, 3, 8]], [0])
    (cache / f"{name}_word_index.json").write_text('{"the": 1}')
    assert dataset(name).get_word_index() == {"the": 1}


def test_decode_predictions(cache):
    (folder := cache.parent / "models").mkdir()
    (folder / "imagenet_class_index.json").write_text(json.dumps({n: [f"n{n}", f"class {n}"] for n in range(1000)}))
    found = load("tensorflow.keras.applications.vgg16").decode_predictions([np.arange(1000)], top=2)
    assert found == [[("n999", "class 999", 999), ("n998", "class 998", 998)]]
