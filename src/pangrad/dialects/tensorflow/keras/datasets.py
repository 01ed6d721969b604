"""`keras.datasets`, from the files that Keras keeps in `~/.keras/datasets`."""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Iterable

import numpy as np

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.utils._files import get_file
from pangrad.formats.files import blaming
from pangrad.formats.idx import read_idx
from pangrad.formats.pickles import RestrictedUnpickler, read_pickle

__all__: list[str] = []

Labelled = tuple[np.ndarray, np.ndarray]  # samples, and their targets
_ORIGIN = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"


def _arrays(path: str, name: str) -> dict[str, np.ndarray]:
    """An .npz file. Its arrays of lists are pickles, which are read without running any code of theirs."""
    found, arrays = get_file(path, _ORIGIN + name), {}
    with blaming(found), zipfile.ZipFile(found) as archive:
        for member in archive.namelist():
            with archive.open(member) as file:
                version = np.lib.format.read_magic(file)
                header = (
                    np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
                )
                if header(file)[2].hasobject:
                    arrays[member.removesuffix(".npy")] = RestrictedUnpickler(
                        io.BytesIO(file.read()), found, encoding="latin1"
                    ).load()
                else:
                    file.seek(0)
                    arrays[member.removesuffix(".npy")] = np.lib.format.read_array(file)
    return arrays


@public(name="load_data")
def _mnist(path: str = "mnist.npz") -> tuple[Labelled, ...]:
    """Handwritten digits of 28 by 28 pixels, as (x_train, y_train), (x_test, y_test)."""
    data = _arrays(path, "mnist.npz")
    return (data["x_train"], data["y_train"]), (data["x_test"], data["y_test"])


@public(name="load_data")
def _fashion_mnist() -> tuple[Labelled, ...]:
    """Grey pictures of clothes, of 28 by 28 pixels, as (x_train, y_train), (x_test, y_test)."""

    def read(name: str) -> np.ndarray:
        return read_idx(get_file(name, _ORIGIN + name, cache_subdir=os.path.join("datasets", "fashion-mnist")))

    return tuple(
        (read(f"{part}-images-idx3-ubyte.gz"), read(f"{part}-labels-idx1-ubyte.gz")) for part in ("train", "t10k")
    )


def _cifar(folder: str, archive: str, parts: Iterable[list[str]], label_key: str) -> tuple[Labelled, ...]:
    folder = get_file(folder, f"https://www.cs.toronto.edu/~kriz/{archive}", untar=True)

    def read(names: list[str]) -> Labelled:
        stored = [read_pickle(os.path.join(folder, name)) for name in names]
        batches = [{key.decode() if isinstance(key, bytes) else key: x for key, x in each.items()} for each in stored]
        images = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32)
        labels = np.concatenate([batch[label_key] for batch in batches])[:, None]
        images = images.transpose(0, 2, 3, 1) if Settings.data_format == "channels_last" else images
        return images, labels.astype(np.uint8) if label_key == "labels" else labels

    return tuple(map(read, parts))


@public(name="load_data")
def _cifar10() -> tuple[Labelled, ...]:
    """Colour pictures of 32 by 32 pixels in 10 classes, as (x_train, y_train), (x_test, y_test)."""
    parts = [f"data_batch_{number}" for number in range(1, 6)], ["test_batch"]
    return _cifar("cifar-10-batches-py", "cifar-10-python.tar.gz", parts, "labels")


@public(name="load_data")
def _cifar100(label_mode: str = "fine") -> tuple[Labelled, ...]:
    """Pictures in 100 "fine" or 20 "coarse" classes, as (x_train, y_train), (x_test, y_test)."""
    if label_mode not in ("fine", "coarse"):
        raise ValueError(f"`label_mode` is 'fine' or 'coarse', not {label_mode!r}.")
    return _cifar("cifar-100-python", "cifar-100-python.tar.gz", (["train"], ["test"]), f"{label_mode}_labels")


def _shuffled(random: np.random.RandomState, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = random.permutation(len(x))
    return x[order], y[order]


def _split(x: np.ndarray, y: np.ndarray, test_split: float) -> tuple[Labelled, ...]:
    cut = int(len(x) * (1 - test_split))
    return (x[:cut], y[:cut]), (x[cut:], y[cut:])


@public(name="load_data")
def _boston_housing(path: str = "boston_housing.npz", test_split: float = 0.2, seed: int = 113) -> tuple[Labelled, ...]:
    """13 features of districts, and their house prices, as (x_train, y_train), (x_test, y_test)."""
    data = _arrays(path, "boston_housing.npz")
    return _split(*_shuffled(np.random.RandomState(seed), data["x"], data["y"]), test_split)


def _texts(
    labelled: tuple[np.ndarray, np.ndarray], num_words: int | None, skip_top: int, maxlen: int | None,
    start_char: int | None, oov_char: int | None, index_from: int,
) -> Labelled:  # fmt: skip
    texts, labels = labelled
    limit, start = num_words or np.inf, [] if start_char is None else [start_char]
    kept = [place for place, text in enumerate(texts) if not maxlen or len(text) + len(start) < maxlen]
    rows = np.empty(len(kept), object)
    for row, place in enumerate(kept):
        words = (x if skip_top <= x < limit else oov_char for x in start + [word + index_from for word in texts[place]])
        rows[row] = [word for word in words if word is not None]
    return rows, labels[kept]


@public(name="load_data")
def _imdb(
    path: str = "imdb.npz", num_words: int | None = None, skip_top: int = 0, maxlen: int | None = None, seed: int = 113,
    start_char: int | None = 1, oov_char: int | None = 2, index_from: int = 3, *, nb_words: int | None = None,
) -> tuple[Labelled, ...]:  # fmt: skip
    """Film reviews as word numbers, with 1 for a good one, as (x_train, y_train), (x_test, y_test)."""
    options = num_words or nb_words, skip_top, maxlen, start_char, oov_char, index_from
    data, random = _arrays(path, "imdb.npz"), np.random.RandomState(seed)
    return tuple(
        _texts(_shuffled(random, data[f"x_{part}"], data[f"y_{part}"]), *options) for part in ("train", "test")
    )


@public(name="load_data")
def _reuters(
    path: str = "reuters.npz", num_words: int | None = None, skip_top: int = 0, maxlen: int | None = None,
    test_split: float = 0.2, seed: int = 113, start_char: int | None = 1, oov_char: int | None = 2, index_from: int = 3,
    *, nb_words: int | None = None,
) -> tuple[Labelled, ...]:  # fmt: skip
    """News as word numbers, with one of 46 topics, as (x_train, y_train), (x_test, y_test)."""
    options = num_words or nb_words, skip_top, maxlen, start_char, oov_char, index_from
    data = _arrays(path, "reuters.npz")
    texts, labels = _texts(_shuffled(np.random.RandomState(seed), data["x"], data["y"]), *options)
    return _split(texts, labels, test_split)


def _words(path: str, name: str) -> dict[str, int]:
    with open(get_file(path, _ORIGIN + name), encoding="utf-8") as file:
        return json.load(file)


@public(name="get_word_index")
def _imdb_words(path: str = "imdb_word_index.json") -> dict[str, int]:
    """Each word's rank by frequency in the reviews."""
    return _words(path, "imdb_word_index.json")


@public(name="get_word_index")
def _reuters_words(path: str = "reuters_word_index.json") -> dict[str, int]:
    """Each word's rank by frequency in the news."""
    return _words(path, "reuters_word_index.json")


paths(
    __name__,
    {
        "mnist": {"load_data": _mnist},
        "fashion_mnist": {"load_data": _fashion_mnist},
        "cifar10": {"load_data": _cifar10},
        "cifar100": {"load_data": _cifar100},
        "boston_housing": {"load_data": _boston_housing},
        "imdb": {"load_data": _imdb, "get_word_index": _imdb_words},
        "reuters": {"load_data": _reuters, "get_word_index": _reuters_words},
    },
)
