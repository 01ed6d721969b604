"""Encoders between text and ids. The first two ids are for padding and for the end of a sequence."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from pangrad.dialects.tensor2tensor import _tokenizer as tokenizer
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.formats import atomic

__all__ = [
    "EOS", "EOS_ID", "NUM_RESERVED_TOKENS", "PAD", "PAD_ID", "RESERVED_TOKENS", "ByteTextEncoder", "ClassLabelEncoder",
    "SubwordTextEncoder", "TextEncoder", "TokenTextEncoder",
]  # fmt: skip

PAD, EOS = RESERVED_TOKENS = ["<pad>", "<EOS>"]
PAD_ID, EOS_ID, NUM_RESERVED_TOKENS = 0, 1, 2
_ESCAPING = set("\\_u;0123456789")
_ESCAPED = re.compile(r"\\u|\\\\|\\([0-9]+);")


def lines_of(path: PathLike) -> list[str]:
    """Only a line feed ends a line, since any other character may be a subword."""
    text = Path(os.fsdecode(path)).read_bytes().decode("utf-8-sig")
    return text.removesuffix("\n").split("\n") if text else []


def _write_lines(path: PathLike, lines: Iterable[str]) -> None:
    with atomic.atomic_write(os.fsdecode(path)) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


class TextEncoder:
    """The base of encoders. Its own texts are numbers between spaces."""

    def __init__(self, num_reserved_ids: int = NUM_RESERVED_TOKENS) -> None:
        self.num_reserved_ids = num_reserved_ids

    def encode(self, s: str) -> list[int]:
        return [int(word) + self.num_reserved_ids for word in s.split()]

    def decode(self, ids: Iterable[int], strip_extraneous: bool = False) -> str:
        listed = [int(x) for x in ids]
        while strip_extraneous and listed and listed[-1] < self.num_reserved_ids:
            listed.pop()
        return self._text(listed)

    def decode_list(self, ids: Iterable[int]) -> list[str]:
        return [
            RESERVED_TOKENS[x] if x < self.num_reserved_ids else self._piece(x - self.num_reserved_ids) for x in ids
        ]

    def _piece(self, number: int) -> str:
        return str(number)

    def _text(self, ids: list[int]) -> str:
        return " ".join(self.decode_list(ids))

    @property
    def vocab_size(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define `vocab_size`.")


class ByteTextEncoder(TextEncoder):
    """An id for each byte of UTF-8."""

    def encode(self, s: str) -> list[int]:
        return [byte + self.num_reserved_ids for byte in s.encode()]

    def _piece(self, number: int) -> str:
        return chr(number)

    def _text(self, ids: list[int]) -> str:
        return "".join(self.decode_list(ids)).encode("latin-1").decode(errors="replace")

    @property
    def vocab_size(self) -> int:
        return 256 + self.num_reserved_ids


class ClassLabelEncoder(TextEncoder):
    """The number of each class, by its name."""

    def __init__(self, class_labels: Sequence[str] | None = None, class_labels_fname: PathLike | None = None) -> None:
        super().__init__(0)
        self._labels = (
            [x.strip() for x in lines_of(class_labels_fname)] if class_labels_fname else list(class_labels or ())
        )

    def encode(self, s: str) -> int:  # type: ignore[override]
        return self._labels.index(s)

    def decode(self, ids: Iterable[int], strip_extraneous: bool = False) -> str:
        return self._labels[np.asarray(ids).item()]

    def _piece(self, number: int) -> str:
        return self._labels[number]

    @property
    def vocab_size(self) -> int:
        return len(self._labels)


class TokenTextEncoder(TextEncoder):
    """An id for each word between spaces. A file lists the reserved tokens itself; a list needn't."""

    def __init__(
        self, vocab_filename: PathLike | None, reverse: bool = False, vocab_list: Iterable[str] | None = None,
        replace_oov: str | None = None, num_reserved_ids: int = NUM_RESERVED_TOKENS,
    ) -> None:  # fmt: skip
        super().__init__(num_reserved_ids)
        if vocab_filename:
            self._tokens = [line.strip() for line in lines_of(vocab_filename)]
        else:
            self._tokens = [*RESERVED_TOKENS, *(x for x in vocab_list or () if x not in RESERVED_TOKENS)]
        self._ids = {token: place for place, token in enumerate(self._tokens)}
        self._direction, self._unknown = -1 if reverse else 1, replace_oov

    def encode(self, s: str) -> list[int]:
        return [self._ids[x if x in self._ids else self._unknown or x] for x in s.split()][:: self._direction]

    def decode_list(self, ids: Iterable[int]) -> list[str]:
        return [self._tokens[x] if 0 <= x < len(self._tokens) else f"ID_{x}" for x in ids][:: self._direction]

    @property
    def vocab_size(self) -> int:
        return len(self._tokens)

    def store_to_file(self, filename: PathLike) -> None:
        _write_lines(filename, self._tokens)


def _unescaped(found: re.Match[str]) -> str:
    if found[1] is None:
        return "_" if found[0] == "\\u" else "\\"
    return chr(int(found[1])) if int(found[1]) <= sys.maxunicode else "\u3013"


class SubwordTextEncoder(TextEncoder):
    """Ids for pieces of words, with which any text can be spelled. An underscore marks the end of a word."""

    def __init__(self, filename: PathLike | None = None) -> None:
        super().__init__()
        self.filename = filename
        lines = [line.rstrip() for line in lines_of(filename)] if filename else []
        self._use([x[1:-1] if x[:1] in "'\"" and x[-1:] == x[:1] else x for x in lines])
        self._alphabet = _ESCAPING.union(*self.all_subtoken_strings)

    def _use(self, pieces: list[str]) -> None:
        self.all_subtoken_strings, self._longest = pieces, max(map(len, pieces), default=0)
        self._ids = {piece: place for place, piece in enumerate(pieces) if piece}

    def _escaped(self, word: str) -> str:
        plain = word.replace("\\", "\\\\").replace("_", "\\u")
        return "".join(x if x in self._alphabet and x != "\n" else f"\\{ord(x)};" for x in plain) + "_"

    def _pieces(self, escaped: str) -> Iterator[str]:
        """Each time, the longest that fits."""
        while escaped:
            fitting = (escaped[:size] for size in range(min(len(escaped), self._longest), 0, -1))
            if (piece := next(filter(self._ids.__contains__, fitting), None)) is None:
                raise ValueError(f"The vocabulary {self.filename!r} lacks the character {escaped[0]!r}.")
            yield piece
            escaped = escaped[len(piece) :]

    def encode(self, s: str) -> list[int]:
        return [x for word in tokenizer.encode(s) for x in self.encode_without_tokenizing(word)]

    def encode_without_tokenizing(self, token_text: str) -> list[int]:
        return [self._ids[piece] for piece in self._pieces(self._escaped(token_text))]

    def decode_list(self, ids: Iterable[int]) -> list[str]:
        return [self.all_subtoken_strings[x] if 0 <= x < self.vocab_size else "" for x in ids]

    def _text(self, ids: list[int]) -> str:
        words = "".join(self.decode_list(ids)).split("_")
        return tokenizer.decode([_ESCAPED.sub(_unescaped, word) for word in words if word])

    @property
    def vocab_size(self) -> int:
        return len(self.all_subtoken_strings)

    def store_to_file(self, filename: PathLike, add_single_quotes: bool = True) -> None:
        _write_lines(filename, (f"'{x}'" if add_single_quotes else x for x in self.all_subtoken_strings))

    @classmethod
    def build_from_generator(
        cls, generator: Iterable[str], target_size: int, max_subtoken_length: int | None = None,
        reserved_tokens: Sequence[str] | None = None,
    ) -> Self:  # fmt: skip
        counts = Counter(word for text in generator for word in tokenizer.encode(text))
        return cls.build_to_target_size(target_size, counts, 1, 1000, max_subtoken_length, reserved_tokens)

    @classmethod
    def build_to_target_size(
        cls, target_size: int, token_counts: Mapping[str, int], min_val: int, max_val: int,
        max_subtoken_length: int | None = None, reserved_tokens: Sequence[str] | None = None, num_iterations: int = 4,
    ) -> Self:  # fmt: skip
        """Of the vocabularies whose pieces occur at least so often, between the limits, the nearest in size."""
        if min_val > max_val or target_size < 1:
            raise ValueError(f"The size {target_size} must be positive, and {min_val} at most {max_val}.")
        tried = []
        while True:
            least, encoder = (min_val + max_val) // 2, cls()
            encoder.build_from_token_counts(token_counts, least, num_iterations, reserved_tokens, max_subtoken_length)
            tried.append(encoder)
            if abs(encoder.vocab_size - target_size) * 100 < target_size or min_val >= max_val or least < 2:
                return min(tried, key=lambda each: abs(each.vocab_size - target_size))
            min_val, max_val = (least + 1, max_val) if encoder.vocab_size > target_size else (min_val, least - 1)

    def build_from_token_counts(
        self, token_counts: Mapping[str, int], min_count: int, num_iterations: int = 4,
        reserved_tokens: Sequence[str] | None = None, max_subtoken_length: int | None = None,
    ) -> None:  # fmt: skip
        """Start from single characters; each round, keep the frequent strings that begin where a piece does."""
        reserved = list(reserved_tokens or RESERVED_TOKENS)
        if reserved[:NUM_RESERVED_TOKENS] != RESERVED_TOKENS:
            raise ValueError(f"The reserved tokens must start with {RESERVED_TOKENS}.")
        self._alphabet = _ESCAPING.union(*token_counts, *reserved)
        self._use([*reserved, *self._alphabet])
        words = {self._escaped(word): count for word, count in token_counts.items()}
        for _ in range(num_iterations):
            counts = self._continuations(words, max_subtoken_length)
            kept = self._frequent(counts, max(min_count, 1)) + [(counts[x], x) for x in self._alphabet]
            self._use([*map(self._escaped, reserved), *(piece for _, piece in sorted(kept, reverse=True))])

    def _continuations(self, words: Mapping[str, int], limit: int | None) -> Counter[str]:
        counts: Counter[str] = Counter()
        for word, count in words.items():
            for start in itertools.accumulate(map(len, self._pieces(word)), initial=0):
                rest = word[start:][: limit and limit - 1]
                for size in range(1, len(rest) + 1):
                    counts[rest[:size]] += count
        return counts

    def _frequent(self, counts: Counter[str], least: int) -> list[tuple[int, str]]:
        """The longest first. What is kept no longer counts for its beginnings."""
        kept = []
        for piece in sorted((x for x, count in counts.items() if count >= least), key=len, reverse=True):
            if (count := counts[piece]) >= least and piece not in self._alphabet:
                kept.append((count, piece))
                for size in range(1, len(piece)):
                    counts[piece[:size]] -= count
        return kept
