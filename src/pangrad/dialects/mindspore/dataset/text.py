"""Vocabularies, and transforms of text."""

from __future__ import annotations

import enum
import functools
import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad.dialects.kit import public
from pangrad.dialects.mindspore._types import DTypeLike, int32, native
from pangrad.dialects.mindspore.dataset._dataset import Columns, Dataset
from pangrad.dialects.mindspore.dataset.transforms import TypeCast
from pangrad.formats.files import blaming

__all__ = [
    *("Vocab", "Lookup", "WhitespaceTokenizer", "UnicodeCharTokenizer", "PythonTokenizer", "CaseFold", "AddToken"),
    *("Truncate", "ToNumber", "to_str", "to_bytes", "Ngram", "NormalizeForm", "NormalizeUTF8", "RegexReplace"),
    *("RegexTokenizer", "SlidingWindow", "TruncateSequencePair", "WordpieceTokenizer"),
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

    def tokens_to_ids(self, tokens: str | Sequence[str] | np.ndarray) -> Any:
        """The ids of tokens; -1 for one that is unknown."""
        ids = [self._ids.get(token, -1) for token in np.ravel(tokens).tolist()]
        return ids[0] if len(ids) == 1 else ids

    def ids_to_tokens(self, ids: int | Sequence[int] | np.ndarray) -> Any:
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

    def __call__(self, tokens: ArrayLike) -> np.ndarray:
        return np.array([self._id(token) for token in np.ravel(tokens).tolist()], self._dtype).reshape(np.shape(tokens))


class PythonTokenizer:
    """Splits a text into tokens with a function."""

    def __init__(self, tokenizer: Callable[[str], Iterable[str]]) -> None:
        self._tokenizer = tokenizer

    def __call__(self, text: ArrayLike) -> np.ndarray:
        return np.array(list(self._tokenizer(to_str(text).item())), str)


Tokens = np.ndarray | tuple[np.ndarray, ...]  # perhaps with the bytes at which each starts and ends


def _tokens(found: list[tuple[str, int, int]], with_offsets: bool) -> Tokens:
    tokens, *offsets = (np.array([each[place] for each in found], np.uint32 if place else str) for place in range(3))
    return (tokens, *offsets) if with_offsets else tokens


class _Locating:
    """A tokenizer whose tokens are stretches of the text."""

    def __init__(self, with_offsets: bool = False) -> None:
        self.with_offsets = with_offsets

    def _spans(self, text: str) -> list[tuple[int, int]]:
        raise NotImplementedError

    def __call__(self, text: ArrayLike) -> Tokens:
        whole = to_str(text).item()
        places = [0, *itertools.accumulate(len(letter.encode()) for letter in whole)]
        return _tokens([(whole[a:b], places[a], places[b]) for a, b in self._spans(whole)], self.with_offsets)


class WhitespaceTokenizer(_Locating):
    """Splits a text at white space."""

    def _spans(self, text: str) -> list[tuple[int, int]]:
        return [word.span() for word in _WORD.finditer(text)] or [(0, 0)]


class UnicodeCharTokenizer(_Locating):
    """Splits a text into its characters."""

    def _spans(self, text: str) -> list[tuple[int, int]]:
        return list(itertools.pairwise(range(len(text) + 1)))


class CaseFold:
    """Folds case, so that texts compare without it."""

    def __call__(self, text: ArrayLike) -> np.ndarray:
        return _each_text(lambda word: unicodedata.normalize("NFKC", word.casefold()), text)


class AddToken:
    """Adds a token at the beginning or at the end."""

    def __init__(self, token: str, begin: bool = True) -> None:
        self.token, self.begin = token, begin

    def __call__(self, tokens: Sequence[str] | np.ndarray) -> np.ndarray:
        return np.array([self.token, *tokens] if self.begin else [*tokens, self.token])


class Truncate:
    """Keeps the first `max_seq_len` tokens."""

    def __init__(self, max_seq_len: int) -> None:
        self.max_seq_len = max_seq_len

    def __call__(self, tokens: ArrayLike) -> np.ndarray:
        return np.asarray(tokens)[..., : self.max_seq_len]


class ToNumber(TypeCast):
    """Reads texts as numbers of a type."""


@public
def to_str(array: ArrayLike, encoding: str = "utf8") -> np.ndarray:
    """An array of bytes as one of text."""
    array = np.asarray(array)
    return np.char.decode(array, encoding) if array.dtype.kind == "S" else array


@public
def to_bytes(array: ArrayLike, encoding: str = "utf8") -> np.ndarray:
    """An array of texts as one of bytes."""
    return np.char.encode(to_str(array), encoding)


def _each_text(function: Callable[[str], str], text: ArrayLike) -> np.ndarray:
    return np.vectorize(function, [object])(to_str(text)).astype(str)


class NormalizeForm(enum.IntEnum):
    """Unicode's normal forms."""

    NONE, NFC, NFKC, NFD, NFKD = range(5)


class NormalizeUTF8:
    """Puts texts in a normal form."""

    def __init__(self, normalize_form: NormalizeForm = NormalizeForm.NFKC) -> None:
        self._form: Any = normalize_form

    def __call__(self, text: ArrayLike) -> np.ndarray:
        return _each_text(functools.partial(unicodedata.normalize, self._form.name) if self._form else str, text)


class RegexReplace:
    """Replaces the matches of a pattern, or only the first. `$1` stands for the first group."""

    def __init__(self, pattern: str, replace: str, replace_all: bool = True) -> None:
        template = re.sub(r"\$(\d)", r"\\g<\1>", replace)
        self._replace = functools.partial(re.compile(pattern).sub, template, count=int(not replace_all))

    def __call__(self, text: ArrayLike) -> np.ndarray:
        return _each_text(self._replace, text)


class RegexTokenizer(_Locating):
    """Splits a text at the matches of a pattern, and keeps those that also match `keep_delim_pattern`."""

    def __init__(self, delim_pattern: str, keep_delim_pattern: str = "", with_offsets: bool = False) -> None:
        super().__init__(with_offsets)
        self._delimiter, self._kept = re.compile(delim_pattern), re.compile(keep_delim_pattern)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        spans, start = [], 0
        for found in self._delimiter.finditer(text):
            spans += [(start, found.start()), *[found.span()] * bool(self._kept.fullmatch(found[0]))]
            start = found.end()
        return [(first, last) for first, last in (*spans, (start, len(text))) if first < last]


class WordpieceTokenizer:
    """Splits each word into the longest pieces that a vocabulary has. All but the first begin with an indicator."""

    def __init__(
        self, vocab: Vocab, suffix_indicator: str = "##", max_bytes_per_token: int = 100, unknown_token: str = "[UNK]",
        with_offsets: bool = False,
    ) -> None:  # fmt: skip
        self._known, self._indicator, self._most_bytes = vocab.vocab(), suffix_indicator, max_bytes_per_token
        self._unknown, self._with_offsets = unknown_token, with_offsets

    def _pieces(self, word: str) -> list[tuple[str, int, int]]:
        pieces, start, size = [], 0, len(word.encode())
        while start < len(word):
            mark = self._indicator if start else ""
            end = next((end for end in range(len(word), start, -1) if mark + word[start:end] in self._known), 0)
            if not end or size > self._most_bytes:
                return [(self._unknown or word, 0, size)]
            pieces.append((mark + word[start:end], len(word[:start].encode()), len(word[:end].encode())))
            start = end
        return pieces

    def __call__(self, text: ArrayLike) -> Tokens:
        pieces = [piece for word in to_str(text).ravel().tolist() for piece in self._pieces(word)]
        return _tokens(pieces or [("", 0, 0)], self._with_offsets)


class Ngram:
    """Joins each run of `n` tokens, for one or several `n`. A pad is a token, and how many of it there may be."""

    def __init__(
        self,
        n: int | list[int],
        left_pad: tuple[str, int] = ("", 0),
        right_pad: tuple[str, int] = ("", 0),
        separator: str = " ",
    ) -> None:
        self.n, self.left_pad, self.right_pad = [n] if isinstance(n, int) else n, left_pad, right_pad
        self.separator = separator

    def __call__(self, text: ArrayLike) -> np.ndarray:
        grams = []
        for n in self.n:
            before, after = ([token] * min(count, n - 1) for token, count in (self.left_pad, self.right_pad))
            tokens = [*before, *to_str(text).tolist(), *after]
            grams += [self.separator.join(tokens[start : start + n]) for start in range(len(tokens) - n + 1)] or [""]
        return np.array(grams, str)


class SlidingWindow:
    """Gives each run of `width` elements of a vector, as a row."""

    def __init__(self, width: int, axis: int = 0) -> None:
        self.width, self.axis = width, axis

    def __call__(self, data: ArrayLike) -> np.ndarray:
        data = np.asarray(data)
        if data.shape[self.axis] < self.width:
            return data[:0]
        return np.lib.stride_tricks.sliding_window_view(data, self.width, self.axis).copy()


class TruncateSequencePair:
    """Cuts the longer of two vectors, one element at a time, until together they have at most `max_length`."""

    def __init__(self, max_length: int) -> None:
        self.max_length = max_length

    def __call__(self, first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        first, second = np.asarray(first), np.asarray(second)
        first = first[: max(self.max_length - len(second), -(-self.max_length // 2))]
        return first, second[: self.max_length - len(first)]
