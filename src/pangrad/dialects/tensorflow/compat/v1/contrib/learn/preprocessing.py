"""`tf.contrib.learn.preprocessing`: documents as rows of ids."""

from __future__ import annotations

import itertools
import os
import pickle
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.formats import atomic
from pangrad.formats.pickles import RestrictedUnpickler

__all__ = ["TOKENIZER_RE", "ByteProcessor", "CategoricalVocabulary", "VocabularyProcessor", "tokenizer"]

_CAPITALS, _CAPITALIZED, _WORD = r"[A-Z]{2,}(?![a-z])", r"[A-Z][a-z]+(?=[A-Z])", r"[\'\w\-]+"
TOKENIZER_RE = re.compile(f"{_CAPITALS}|{_CAPITALIZED}|{_WORD}")
_Tokenizer: TypeAlias = Callable[[Iterable[str]], Iterable[Sequence[str]]]


@public
def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    """The words of each document. A word in camel case counts as several."""
    return map(TOKENIZER_RE.findall, iterator)


class CategoricalVocabulary:
    """Numbers categories from 1 as it meets them. Once it is frozen, any new one is 0."""

    def __init__(self, unknown_token: str = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._support_reverse, self._freeze = unknown_token, support_reverse, False
        self._freq: dict[Hashable, int] = defaultdict(int)
        self._number([])

    def _number(self, categories: Sequence[Hashable]) -> None:
        self._reverse_mapping = [self._unknown_token, *categories]
        self._mapping = {category: place for place, category in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Hashable) -> int:
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self._mapping)
            self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Hashable, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] += count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keep those whose counts lie strictly between the limits, and number them anew, the commonest first."""
        ranked = sorted(self._freq.items(), key=lambda pair: (-pair[1], isinstance(pair[0], str), pair[0]))
        kept = {x: count for x, count in ranked if count > min_frequency and not 0 < max_frequency <= count}
        self._freq = defaultdict(int, kept)
        self._number(list(kept))

    def reverse(self, class_id: int) -> Any:
        if not self._support_reverse:
            raise ValueError("This vocabulary wasn't initialized with support_reverse to support reverse() function.")
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    """Learns a vocabulary from documents, and turns each into `max_document_length` ids, padded with 0."""

    def __init__(
        self, max_document_length: int, min_frequency: int = 0, vocabulary: CategoricalVocabulary | None = None,
        tokenizer_fn: _Tokenizer | None = None,
    ) -> None:  # fmt: skip
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_, self._tokenizer = vocabulary or CategoricalVocabulary(), tokenizer_fn or tokenizer

    @hints("unused_y")
    def fit(self, raw_documents: Iterable[str], unused_y: object = None) -> Self:
        for word in itertools.chain.from_iterable(self._tokenizer(raw_documents)):
            self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def fit_transform(self, raw_documents: Iterable[str], unused_y: object = None) -> Iterator[np.ndarray]:
        documents = list(raw_documents)
        return self.fit(documents, unused_y).transform(documents)

    def transform(self, raw_documents: Iterable[str]) -> Iterator[np.ndarray]:
        for words in self._tokenizer(raw_documents):
            yield _padded(map(self.vocabulary_.get, words), self.max_document_length, np.int64)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, ids)) for ids in documents)

    def save(self, filename: PathLike) -> None:
        with atomic.atomic_write(os.fsdecode(filename)) as file:
            pickle.dump(self, file, protocol=2)

    @classmethod
    def restore(cls, filename: PathLike) -> VocabularyProcessor:
        """What `save` wrote. No code in the file is run; a tokenizer must be a function of the running program."""
        with open(filename, "rb") as file:
            processor = RestrictedUnpickler(file, os.fsdecode(filename), admit=_admitted, encoding="utf-8").load()
        if not isinstance(processor, VocabularyProcessor):
            raise DataError(f"{os.fsdecode(filename)} is not a saved VocabularyProcessor.")
        processor._tokenizer = _Mentioned(*vars(processor)["_tokenizer"]).resolved()
        return processor


def _padded(values: Iterable[int], length: int, dtype: type[np.integer]) -> np.ndarray:
    return np.fromiter(itertools.chain(values, itertools.repeat(0)), dtype, length)


class _Mentioned(NamedTuple):
    """A name in a pickle, which can't be called while the file is read."""

    module: str
    name: str

    def resolved(self) -> _Tokenizer:
        if self.name == "tokenizer" and ".preprocessing" in self.module and "tensorflow" in self.module:
            return tokenizer
        function = getattr(sys.modules.get(self.module), self.name, None)
        libraries = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
        if not isinstance(function, FunctionType) or function.__code__.co_filename.startswith((*libraries, "<frozen")):
            raise DataError(f"The saved tokenizer {self.module}.{self.name} is no function of this program.")
        return function


def _admitted(module: str, name: str) -> type | _Mentioned:
    classes = {"VocabularyProcessor": VocabularyProcessor, "CategoricalVocabulary": CategoricalVocabulary}
    return classes.get(name) or _Mentioned(module, name)


class ByteProcessor:
    """Turns each document into its first `max_document_length` bytes, padded with 0."""

    def __init__(self, max_document_length: int) -> None:
        self.max_document_length = max_document_length

    @hints("x")
    def fit(self, x: object) -> None:
        """There is nothing to learn."""

    def transform(self, x: Iterable[str | bytes]) -> Iterator[np.ndarray]:
        return (_padded(tf.compat.as_bytes(document), self.max_document_length, np.uint8) for document in x)

    fit_transform = transform

    def reverse(self, x: Iterable[np.ndarray]) -> Iterator[str]:
        return (bytes(np.asarray(row, np.uint8)).rstrip(b"\0").decode(errors="ignore") for row in x)
