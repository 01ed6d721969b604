"""Sentences of the Penn Treebank, for language models."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from pangrad.dialects.kit import public
from pangrad.dialects.paddle._downloads import dataset_file
from pangrad.dialects.paddle.dataset._texts import Word, lines_in, vocabulary
from pangrad.dialects.paddle.reader import Reader

__all__ = ["DataType", "build_dict", "test", "train"]

_URL, _MD5 = "https://dataset.bj.bcebos.com/imikolov%2Fsimple-examples.tgz", "30177ea32e27c525793142b6bf2c8e2d"


class DataType:
    """Whether a sample is a run of `n` words, or a sentence beside itself shifted by one."""

    NGRAM, SEQ = 1, 2


def _sentences(part: str) -> list[list[Word]]:
    lines = lines_in(dataset_file(None, "imikolov", _URL, _MD5, True), f"simple-examples/data/ptb.{part}.txt")
    return [["<s>", *line.split(), "<e>"] for line in lines]


def _reader(part: str, word_idx: Mapping[Word, int], n: int, data_type: int) -> Reader:
    def samples() -> Iterator[object]:
        for words in _sentences(part):
            ids = [word_idx.get(word, word_idx["<unk>"]) for word in words]
            if data_type == DataType.NGRAM:
                yield from (tuple(ids[start : start + n]) for start in range(len(ids) - n + 1))
            elif not 0 < n < len(ids) - 1:
                yield ids[:-1], ids[1:]

    return samples


@public
def build_dict(min_word_freq: int = 50) -> dict[Word, int]:
    """The ids of the words, as bytes, that are used more often than that, and of "<s>", "<e>" and "<unk>"."""
    sentences = [*_sentences("train"), *_sentences("valid")]
    return vocabulary(Counter(word for words in sentences for word in words), min_word_freq)


@public
def train(word_idx: Mapping[Word, int], n: int, data_type: int = DataType.NGRAM) -> Reader:
    """A reader of the training text: runs of `n` ids, or sentences of at most so many."""
    return _reader("train", word_idx, n, data_type)


@public
def test(word_idx: Mapping[Word, int], n: int, data_type: int = DataType.NGRAM) -> Reader:
    """A reader of the validation text."""
    return _reader("valid", word_idx, n, data_type)
