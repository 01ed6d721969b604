"""Vocabularies, and transforms of text."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad.dialects.kit import public
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._types import DTypeLike, int32, native
from pangrad.dialects.mindspore.dataset._dataset import Columns, Dataset
from pangrad.dialects.mindspore.dataset.transforms import TypeCast
from pangrad.formats.files import blaming

__all__ = [
    *("Vocab", "Lookup", "WhitespaceTokenizer", "UnicodeCharTokenizer", "PythonTokenizer", "CaseFold", "AddToken"),
    *("Truncate", "ToNumber", "to_str"),
]


_WORD = re.compile(r"[\S\x1c-\x1f]+")  # Python counts these four as spaces, and Unicode doesn't


def split_lines(text: str) -> list[str]:
    """A lone carriage return ends a line only in a file that has no line feeds."""
    return re.split(r"\r?\n", text) if "\n" in text else text.split("\r")


class Vocab:
    """Tokens and their ids. Make one with `from_list`, `from_dict`, `from_file` or `from_dataset`."""

    def __init__(self, ids: dict[str, int]) -> None:
        self._ids, self._tokens = ids, {number: token for token, number in ids.items()}

    @classmethod
    def from_dict(cls, word_dict: dict[str, int]) -> Vocab:
        """From the id of each token."""
        return cls(dict(word_dict))

    @classmethod
    def from_list(
        cls, word_list: Iterable[str], special_tokens: list[str] | None = None, special_first: bool = True
    ) -> Vocab:
        """Tokens numbered in their order, with the special ones first or last."""
        words = [*(special_tokens or ()), *word_list] if special_first else [*word_list, *(special_tokens or ())]
        if repeated := [word for word, count in Counter(words).items() if count > 1]:
            raise ValueError(f"A vocabulary lists each word once, but {repeated[0]!r} is repeated.")
        return cls({word: number for number, word in enumerate(words)})

    @classmethod
    def from_file(
        cls,
        file_path: str | os.PathLike[str],
        delimiter: str = "",
        vocab_size: int | None = None,
        special_tokens: list[str] | None = None,
        special_first: bool = True,
    ) -> Vocab:
        """A word's id is the number of its line, so a blank line takes one too."""
        with blaming(str(file_path)):
            lines = split_lines(Path(file_path).read_bytes().decode("utf-8-sig").rstrip("\r\n"))
        words = [line.split(delimiter)[0] if delimiter else line for line in lines]
        return cls.from_list(words[:vocab_size], special_tokens, special_first)

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset,
        columns: Columns | None = None,
        freq_range: tuple[int | None, int | None] | None = None,
        top_k: int | None = None,
        special_tokens: list[str] | None = None,
        special_first: bool = True,
    ) -> Vocab:
        """A dataset's tokens, the most frequent first."""
        rows = dataset.create_tuple_iterator(columns, output_numpy=True)
        counts = Counter(token for row in rows for column in row for token in column.ravel().tolist())
        least, most = freq_range or (None, None)
        words = [word for word, count in counts.items() if (least or 0) <= count <= (most or count)]
        words = sorted(set(words) - set(special_tokens or ()), key=lambda word: (-counts[word], word))
        return cls.from_list(words[:top_k], special_tokens, special_first)

    def vocab(self) -> dict[str, int]:
        """The id of each token."""
        return dict(self._ids)

    def tokens_to_ids(self, tokens: Any) -> Any:
        """The ids of tokens; -1 for one that is unknown."""
        ids = [self._ids.get(token, -1) for token in np.ravel(tokens).tolist()]
        return ids[0] if len(ids) == 1 else ids

    def ids_to_tokens(self, ids: Any) -> Any:
        """The tokens of ids; an empty one for an id that is unknown."""
        tokens = [self._tokens.get(number, "") for number in np.ravel(ids).tolist()]
        return tokens[0] if len(tokens) == 1 else tokens


class Lookup:
    """Turns tokens into their ids. An unknown one is an error, unless there is an `unknown_token`."""

    def __init__(self, vocab: Vocab, unknown_token: str | None = None, data_type: DTypeLike = int32) -> None:
        self._ids, self._unknown, self._dtype = vocab.vocab(), unknown_token, native(data_type)
        if unknown_token is not None and unknown_token not in self._ids:
            raise ValueError(f"Lookup's unknown_token, {unknown_token!r}, is not in the vocabulary.")

    def _id(self, token: str) -> int:
        if token in self._ids:
            return self._ids[token]
        if self._unknown is None:
            raise ValueError(f"{token!r} is not in the vocabulary. Give Lookup an unknown_token.")
        return self._ids[self._unknown]

    def __call__(self, tokens: Any) -> np.ndarray:
        return np.array([self._id(token) for token in np.ravel(tokens).tolist()], self._dtype).reshape(np.shape(tokens))


class PythonTokenizer:
    """Splits a text into tokens with a function."""

    def __init__(self, tokenizer: Callable[[str], Iterable[str]]) -> None:
        self._tokenizer = tokenizer

    def __call__(self, text: Any) -> np.ndarray:
        return np.array(list(self._tokenizer(to_str(text).item())), str)


class WhitespaceTokenizer(PythonTokenizer):
    """Splits a text at white space."""

    def __init__(self, with_offsets: bool = False) -> None:
        refuse(type(self).__name__, with_offsets=with_offsets)
        super().__init__(lambda text: _WORD.findall(text) or [""])


class UnicodeCharTokenizer(PythonTokenizer):
    """Splits a text into its characters."""

    def __init__(self, with_offsets: bool = False) -> None:
        refuse(type(self).__name__, with_offsets=with_offsets)
        super().__init__(list)


class CaseFold:
    """Folds case, so that texts compare without it."""

    def __call__(self, text: Any) -> np.ndarray:
        return np.vectorize(lambda word: unicodedata.normalize("NFKC", word.casefold()), [object])(text).astype(str)


class AddToken:
    """Adds a token at the beginning or at the end."""

    def __init__(self, token: str, begin: bool = True) -> None:
        self.token, self.begin = token, begin

    def __call__(self, tokens: Any) -> np.ndarray:
        return np.array([self.token, *tokens] if self.begin else [*tokens, self.token])


class Truncate:
    """Keeps the first `max_seq_len` tokens."""

    def __init__(self, max_seq_len: int) -> None:
        self.max_seq_len = max_seq_len

    def __call__(self, tokens: Any) -> np.ndarray:
        return np.asarray(tokens)[..., : self.max_seq_len]


class ToNumber(TypeCast):
    """Reads texts as numbers of a type."""


@public
def to_str(array: ArrayLike, encoding: str = "utf8") -> np.ndarray:
    """An array of bytes as one of text."""
    array = np.asarray(array)
    return np.char.decode(array, encoding) if array.dtype.kind == "S" else array
