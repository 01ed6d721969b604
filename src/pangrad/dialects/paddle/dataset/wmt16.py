"""Captions in English and German, from the multimodal task of WMT 2016."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._downloads import dataset_file
from pangrad.dialects.paddle.dataset._texts import lines_in
from pangrad.dialects.paddle.reader import Reader

__all__ = ["get_dict", "test", "train", "validation"]

_URL, _MD5 = "http://paddlemodels.bj.bcebos.com/wmt/wmt16.tar.gz", "0c38be43600334966403524a40dcd81e"
_COLUMNS, _MOST_WORDS = {"en": 0, "de": 1}, {"en": 11250, "de": 19220}
_START, _END, _UNKNOWN = range(3)


def _pairs(part: str) -> list[list[list[str]]]:
    lines = lines_in(dataset_file(None, "wmt16", _URL, _MD5, True), f"wmt16/{part}")
    rows = (line.decode(errors="replace").strip().split("\t") for line in lines)
    return [[sentence.split() for sentence in row] for row in rows if len(row) == 2]


@public
def get_dict(lang: str, dict_size: int, reverse: bool = False) -> dict[Any, Any]:
    """The ids of "<s>", "<e>", "<unk>" and the commonest words of "en" or "de"; with `reverse`, the words by id."""
    column = chosen("lang", lang, _COLUMNS)
    counts = Counter(word for pair in _pairs("train") for word in pair[column])
    words = ["<s>", "<e>", "<unk>", *(word for word, _ in counts.most_common())][: min(dict_size, _MOST_WORDS[lang])]
    return dict(enumerate(words)) if reverse else {word: place for place, word in enumerate(words)}


def _samples(
    part: str, src_dict_size: int, trg_dict_size: int, src_lang: str
) -> Iterator[tuple[list[int], list[int], list[int]]]:
    column = _COLUMNS[src_lang]
    sources, targets = get_dict(src_lang, src_dict_size), get_dict(list(_COLUMNS)[1 - column], trg_dict_size)
    for pair in _pairs(part):
        source = [sources.get(word, _UNKNOWN) for word in pair[column]]
        target = [targets.get(word, _UNKNOWN) for word in pair[1 - column]]
        yield [_START, *source, _END], [_START, *target], [*target, _END]


def _opener(name: str, part: str) -> Callable[..., Reader]:
    @public(name=name, doc=f"A reader of the {name} set's sentences, their translations, and those shifted by one.")
    def reader(src_dict_size: int, trg_dict_size: int, src_lang: str = "en") -> Reader:
        chosen("src_lang", src_lang, _COLUMNS)
        return functools.partial(_samples, part, src_dict_size, trg_dict_size, src_lang)

    return reader


train = _opener("train", "train")
test = _opener("test", "test")
validation = _opener("validation", "val")
