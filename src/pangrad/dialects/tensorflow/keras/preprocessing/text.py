"""`keras.preprocessing.text`."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import Options

__all__ = ["text_to_word_sequence", "one_hot", "Tokenizer", "hashing_trick", "tokenizer_from_json"]

_OPTIONS = ("num_words", "filters", "lower", "split", "char_level", "oov_token", "document_count")
_TABLES = ("word_counts", "word_docs", "index_docs", "index_word", "word_index")
_FILTERS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'


@public
def text_to_word_sequence(input_text: str, filters: str = _FILTERS, lower: bool = True, split: str = " ") -> list[str]:
    """The words of a text, in which the characters of `filters` count as `split` does."""
    text = (input_text.lower() if lower else input_text).translate(dict.fromkeys(map(ord, filters), split))
    return [word for word in text.split(split) if word]


@public
def one_hot(
    input_text: str, n: int, filters: str = _FILTERS, lower: bool = True, split: str = " ",
    analyzer: Callable[[str], list[str]] | None = None,
) -> list[int]:  # fmt: skip
    """For each word, a number from 1 up to `n`, by its hash."""
    return hashing_trick(input_text, n, hash, filters, lower, split, analyzer)


def _md5(word: str) -> int:
    return int(hashlib.md5(word.encode(), usedforsecurity=False).hexdigest(), 16)


@public
def hashing_trick(
    text: str, n: int, hash_function: Callable[[str], int] | str | None = None, filters: str = _FILTERS,
    lower: bool = True, split: str = " ", analyzer: Callable[[str], list[str]] | None = None,
) -> list[int]:  # fmt: skip
    """`one_hot` with any hash. Unlike Python's own, "md5" gives the same numbers in every run."""
    function = _md5 if isinstance(hash_function, str) else hash_function or hash
    if isinstance(hash_function, str):
        one_of(hash_function, "hash_function", "md5")
    words = analyzer(text) if analyzer else text_to_word_sequence(text, filters, lower, split)
    return [function(word) % (n - 1) + 1 for word in words]


class Tokenizer:
    """Numbers words from 1, the most frequent first: call `fit_on_texts`, and then `texts_to_sequences`."""

    analyzer: Callable[[str], list[str]] | None = None

    def __init__(
        self, num_words: int | None = None, filters: str = _FILTERS, lower: bool = True, split: str = " ",
        char_level: bool = False, oov_token: str | None = None, analyzer: Callable[[str], list[str]] | None = None, *,
        nb_words: int | None = None,
    ) -> None:  # fmt: skip
        num_words = num_words or nb_words  # its name in Keras 1
        self.num_words, self.filters, self.lower, self.split = num_words, filters, lower, split
        self.char_level, self.oov_token, self.document_count = char_level, oov_token, 0
        self.analyzer = analyzer
        self.word_counts: dict[str, int] = OrderedDict()
        self.word_docs: Counter[str] = Counter()
        self.index_docs: Counter[int] = Counter()
        self.word_index: dict[str, int] = {}
        self.index_word: dict[int, str] = {}

    def _words(self, text: str | list[str]) -> list[str]:
        if self.char_level or isinstance(text, list):
            return [word.lower() if self.lower else word for word in text]
        if self.analyzer is not None:
            return self.analyzer(text)
        return text_to_word_sequence(text, self.filters, self.lower, self.split)

    def fit_on_texts(self, texts: Iterable[str | list[str]]) -> None:
        for words in map(self._words, texts):
            self.document_count += 1
            self.word_docs.update(set(words))
            for word in words:
                self.word_counts[word] = self.word_counts.get(word, 0) + 1
        ranked = sorted(self.word_counts, key=lambda word: -self.word_counts[word])
        ranked = ranked if self.oov_token is None else [self.oov_token, *ranked]
        self.word_index = {word: number for number, word in enumerate(ranked, 1)}
        self.index_word = {number: word for word, number in self.word_index.items()}
        self.index_docs = Counter({self.word_index[word]: count for word, count in self.word_docs.items()})

    def _is_kept(self, number: int | None) -> bool:
        return number is not None and (not self.num_words or number < self.num_words)

    def texts_to_sequences_generator(self, texts: Iterable[str | list[str]]) -> Iterator[list[int]]:
        unknown = self.word_index.get(self.oov_token)  # type: ignore[arg-type]
        for words in map(self._words, texts):
            numbers = (number if self._is_kept(number) else unknown for number in map(self.word_index.get, words))
            yield [number for number in numbers if number is not None]

    def texts_to_sequences(self, texts: Iterable[str | list[str]]) -> list[list[int]]:
        return list(self.texts_to_sequences_generator(texts))

    def fit_on_sequences(self, sequences: Iterable[Iterable[int]]) -> None:
        for sequence in sequences:
            self.document_count += 1
            self.index_docs.update(set(sequence))

    def get_config(self) -> Options:
        return {name: getattr(self, name) for name in _OPTIONS} | {
            name: json.dumps(getattr(self, name)) for name in _TABLES
        }

    def to_json(self, **kwargs: Any) -> str:
        """The text from which `tokenizer_from_json` makes it again."""
        return json.dumps({"class_name": type(self).__name__, "config": self.get_config()}, **kwargs)

    def sequences_to_texts_generator(self, sequences: Iterable[Iterable[int]]) -> Iterator[str]:
        return (self.sequences_to_texts([sequence])[0] for sequence in sequences)

    def sequences_to_texts(self, sequences: Iterable[Iterable[int]]) -> list[str]:
        rows = (
            [self.index_word.get(x, self.oov_token) if self._is_kept(x) else self.oov_token for x in row]
            for row in sequences
        )
        return [" ".join(word for word in row if word is not None) for row in rows]

    def texts_to_matrix(self, texts: Iterable[str | list[str]], mode: str = "binary") -> np.ndarray:
        return self.sequences_to_matrix(self.texts_to_sequences(texts), mode)

    def sequences_to_matrix(self, sequences: Sequence[Sequence[int]], mode: str = "binary") -> np.ndarray:
        if mode not in ("binary", "count", "freq", "tfidf") or not (self.num_words or self.word_index):
            raise ValueError(
                f"A matrix needs `num_words` or fitted texts, and the mode binary, count, freq or tfidf; got {mode!r}."
            )
        width = self.num_words or len(self.word_index) + 1
        matrix = np.zeros((len(sequences), width))
        for row, sequence in zip(matrix, sequences, strict=True):
            for number, count in Counter(x for x in sequence if x < width).items():
                if mode == "tfidf":
                    row[number] = (1 + np.log(count)) * np.log(1 + self.document_count / (1 + self.index_docs[number]))
                else:
                    row[number] = {"binary": 1, "count": count, "freq": count / len(sequence)}[mode]
        return matrix


@public
def tokenizer_from_json(json_string: str) -> Tokenizer:
    """The tokenizer whose `to_json` gave this text."""
    config, tokenizer = json.loads(json_string)["config"], Tokenizer()
    vars(tokenizer).update({name: config[name] for name in _OPTIONS})
    for name in _TABLES:
        table = json.loads(config[name])
        getattr(tokenizer, name).update({int(key) if name.startswith("index") else key: x for key, x in table.items()})
    return tokenizer
