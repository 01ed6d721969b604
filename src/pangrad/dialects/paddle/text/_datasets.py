"""Boston's house prices, and film reviews."""

from __future__ import annotations

import os
import re
import string
import tarfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.errors import DataError
from pangrad.dialects.paddle._downloads import dataset_file, is_training
from pangrad.dialects.paddle.io import Dataset
from pangrad.formats.files import blaming


class UCIHousing(Dataset[Any]):
    """Thirteen features of Boston's districts, and the price of a house in each.

    Harrison and Rubinfeld's 13 features, centred and divided by their range, and a price. The first 80% train.
    """

    URL = "http://paddlemodels.bj.bcebos.com/uci_housing/housing.data"
    MD5 = "d4accdce7a25600298819f8e28e8d593"

    def __init__(
        self, data_file: str | os.PathLike[str] | None = None, mode: str = "train", download: bool = True
    ) -> None:
        self.mode, self.dtype, training = mode.lower(), dtypes.default_float(), is_training(mode)
        self.data_file = dataset_file(data_file, "uci_housing", self.URL, self.MD5, download)
        with blaming(str(self.data_file)):
            numbers = np.array(self.data_file.read_text("utf-8-sig").split(), float)
        if not numbers.size or numbers.size % 14:
            raise DataError(f"{self.data_file} should hold 14 numbers for each house, but holds {numbers.size} in all.")
        table = numbers.reshape(-1, 14)
        features = table[:, :-1]
        spread = np.ptp(features, axis=0)
        table[:, :-1] = (features - features.mean(0)) / np.where(spread == 0, 1, spread)
        self.data = np.split(table, [int(0.8 * len(table))])[not training]

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        row = self.data[index].astype(self.dtype)
        return row[:-1], row[-1:]


def read_reviews(path: Path) -> list[tuple[str, int, list[bytes]]]:
    """For each film review in the archive: "train" or "test", 1 if it is negative, and its words."""
    reviews = []
    with blaming(str(path)), tarfile.open(path) as archive:
        for member in archive:
            match = re.fullmatch(r"aclImdb/(train|test)/(pos|neg)/.*\.txt", member.name)
            if match and member.isfile() and (file := archive.extractfile(member)):
                words = file.read().translate(None, string.punctuation.encode()).lower().split()
                reviews.append((match[1], int(match[2] == "neg"), words))
    return reviews


class Imdb(Dataset[Any]):
    """Film reviews as word ids, labelled as positive or negative.

    Maas and others' reviews, as the ids of words used over `cutoff` times. The label of a positive one is 0.
    """

    URL = "https://dataset.bj.bcebos.com/imdb%2FaclImdb_v1.tar.gz"
    MD5 = "7c2ac02c03563afcf9b574c7e56c153a"

    def __init__(
        self,
        data_file: str | os.PathLike[str] | None = None,
        mode: str = "train",
        cutoff: int = 150,
        download: bool = True,
    ) -> None:
        self.mode = "train" if is_training(mode) else "test"
        self.data_file = dataset_file(data_file, "imdb", self.URL, self.MD5, download)
        everything = read_reviews(self.data_file)
        counts = Counter(word for *_, words in everything for word in words)
        reviews = [(label, words) for part, label, words in everything if part == self.mode]
        common = sorted(
            (word for word, count in counts.items() if count > cutoff), key=lambda word: (-counts[word], word)
        )
        self.word_idx = {word: place for place, word in enumerate([*common, "<unk>"])}
        reviews.sort(key=lambda review: review[0])
        self.labels = [label for label, _ in reviews]
        self.docs = [[self.word_idx.get(word, len(common)) for word in words] for _, words in reviews]

    def __len__(self) -> int:
        return len(self.docs)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.docs[index]), np.array([self.labels[index]])
