"""Film reviews, as word ids and a label that is 0 for a positive one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from pangrad.dialects.kit import public
from pangrad.dialects.paddle._downloads import dataset_file
from pangrad.dialects.paddle.dataset._texts import Word, vocabulary
from pangrad.dialects.paddle.reader import Reader
from pangrad.dialects.paddle.text._datasets import Imdb, read_reviews

__all__ = ["test", "train", "word_dict"]


def _reviews() -> list[tuple[str, int, list[bytes]]]:
    return read_reviews(dataset_file(None, "imdb", Imdb.URL, Imdb.MD5, True))


def _reader(part: str, word_idx: Mapping[Word, int]) -> Reader:
    unknown = word_idx["<unk>"]
    samples = [
        ([word_idx.get(word, unknown) for word in words], label) for own, label, words in _reviews() if own == part
    ]
    return sorted(samples, key=lambda sample: sample[1]).__iter__


@public
def word_dict() -> dict[Word, int]:
    """The ids of the words, as bytes, that are used more than 150 times."""
    return vocabulary(Counter(word for *_, words in _reviews() for word in words), 150)


@public
def train(word_idx: Mapping[Word, int]) -> Reader:
    """A reader of the training reviews, the positive ones first."""
    return _reader("train", word_idx)


@public
def test(word_idx: Mapping[Word, int]) -> Reader:
    """A reader of the test reviews, the positive ones first."""
    return _reader("test", word_idx)
