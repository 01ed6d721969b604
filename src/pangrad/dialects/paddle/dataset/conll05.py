"""Sentences with the semantic roles of their words, from the test set of CoNLL 2005."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from pangrad.dialects.kit import public
from pangrad.dialects.paddle._downloads import dataset_file
from pangrad.dialects.paddle.dataset._texts import lines_in
from pangrad.dialects.paddle.reader import Reader
from pangrad.formats.files import blaming

__all__ = ["get_dict", "get_embedding", "test"]

_CHECKSUMS = {
    "conll05st/conll05st-tests.tar.gz": "387719152ae52d60422c016e92a742fc",
    "conll05st%2FwordDict.txt": "ea7fb7d4c75cc6254716f0177a506baa",
    "conll05st%2FverbDict.txt": "0d2977293bbb6cbefab5b0f97db1e77c",
    "conll05st%2FtargetDict.txt": "d8c7f03ceb5fc2e5a0fa7503a4353751",
    "conll05st%2Femb": "bf436eb0faa1f6f9103017f8be57cdb7",
}


def _file(name: str) -> Path:
    return dataset_file(None, "conll05st", f"http://paddlemodels.bj.bcebos.com/{name}", _CHECKSUMS[name], True)


def _entries(name: str) -> list[str]:
    path = _file(f"conll05st%2F{name}Dict.txt")
    with blaming(str(path)):
        return [line.strip() for line in path.read_text("utf-8-sig").splitlines()]


@public
def get_dict() -> tuple[dict[str, int], dict[str, int], dict[str, int]]:
    """The ids of the words, of the verbs and of the labels."""
    roles = sorted({label[2:] for label in _entries("target") if label.startswith(("B-", "I-"))})
    labels = [*(f"{part}-{role}" for role in roles for part in "BI"), "O"]
    words, verbs, tags = ({x: n for n, x in enumerate(names)} for names in (_entries("word"), _entries("verb"), labels))
    return words, verbs, tags


@public
def get_embedding() -> str:
    """The path of a file of trained vectors for the words."""
    return str(_file("conll05st%2Femb"))


def _labels(brackets: Sequence[str]) -> list[str]:
    """From "(A0*", "*", "*)" and so on to "B-A0", "I-A0" and "O"."""
    labels, role = [], None
    for mark in brackets:
        if mark.startswith("("):
            role = mark[1 : mark.index("*")]
        labels.append("O" if role is None else f"{'B' if mark.startswith('(') else 'I'}-{role}")
        role = None if mark.endswith(")") else role
    return labels


def _propositions(archive: Path) -> Iterator[tuple[list[str], str, list[str]]]:
    words, marks = (lines_in(archive, f"conll05st-release/test.wsj/{x}/test.wsj.{x}.gz") for x in ("words", "props"))
    rows = [(word.decode().strip(), line.decode().split()) for word, line in zip(words, marks, strict=False)]
    for is_sentence, group in itertools.groupby(rows, lambda row: bool(row[1])):
        if is_sentence:
            sentence, table = zip(*group, strict=True)
            verbs, *columns = zip(*table, strict=True)
            for verb, column in zip((verb for verb in verbs if verb != "-"), columns, strict=False):
                yield list(sentence), verb, _labels(column)


@public
def test() -> Reader:
    """A reader of nine sequences for each verb: the words, the five words around the verb, it, a mark, the labels."""
    (words, verbs, tags), archive = get_dict(), _file("conll05st/conll05st-tests.tar.gz")

    def samples() -> Iterator[tuple[list[int], ...]]:
        with blaming(str(archive)):
            for sentence, verb, labels in _propositions(archive):
                at, length = labels.index("B-V"), len(sentence)
                around = ["bos", "bos", *sentence, "eos", "eos"][at : at + 5]
                yield (
                    [words.get(word, 0) for word in sentence],
                    *([words.get(word, 0)] * length for word in around),
                    [verbs[verb]] * length,
                    [int(abs(place - at) <= 2) for place in range(length)],
                    [tags[label] for label in labels],
                )

    return samples
