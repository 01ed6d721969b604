"""Label lists: text files with an image's path and its label on each line.

The path is known by its suffix. That settles the separator, the order of the columns and which lines are a heading.
"""

from __future__ import annotations

import csv
import os
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pangrad.core.errors import DataError

__all__ = ["Row", "read_label_list"]

MAX_LINE_LENGTH = 10_000_000  # a column for each class, or one with a mask or a caption, makes long lines
_SEPARATORS = "\t;,|"
_LABEL_HEADINGS = {"label", "labels", "class", "classname", "category", "target"}
_SPLIT_HEADINGS = {"split", "subset", "set"}
_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,18})(?:[.,]0+)?")
_NUMBERS = re.compile(r"[+-]?[0-9]*[., ;][0-9., ;+-]*[0-9]")
_FLAG = re.compile(r"(?P<set>1(?:[.,]0+)?|true)|0(?:[.,]0+)?|false|", re.IGNORECASE)
_SPACED_FLAGS = re.compile(r"[01](?:\.0+)?(?:\s+[01](?:\.0+)?)+")
_QUOTED = re.compile(r"""(["'])(.*)\1""")


class Row(NamedTuple):
    line: int
    path: str  # as written, with forward slashes
    label: str
    split: str | None  # from a column headed "split"


class _Layout(NamedTuple):
    width: int
    path: int
    label: int
    split: int | None


def read_label_list(path: str | os.PathLike[str], suffixes: Collection[str], encoding: str = "utf-8") -> list[Row]:
    """The rows of a list whose images end in one of `suffixes`, such as ".jpg"."""
    lines = _read_lines(path, encoding)
    splitter = _Splitter(suffixes)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    first = next((place for place, (_, line) in enumerate(lines) if splitter.choose_separator(line)), None)
    if first is None:
        raise DataError(
            f"{path} has no line with an image and a label, such as 'photos/1.jpg cat'. "
            "The path comes first unless tabs, commas or semicolons separate the two, and needs its suffix."
        )
    headings = [(number, splitter.cells(line)) for number, line in lines[:first]]
    table = [(number, splitter.cells(line)) for number, line in lines[first:]]
    header = splitter.header_cells(lines[first - 1][1], len(table[0][1])) if first else []
    if classes := _find_class_columns(table, header):
        if header and all(map(_FLAG.fullmatch, header[1:])) and len({*header[1:]}) < len(header[1:]):
            raise DataError(f"{path}, line {headings[-1][0]}: expected an image with its suffix, or a header.")
        table = [(number, [_one_class(path, number, cells, classes), *cells]) for number, cells in table]
        header, headings = ["label", *header], headings[:-1] if header else headings
    layout = _find_layout(f"{path}, line {table[0][0]}", table[0][1], header, splitter)
    rows = [_make_row(path, number, cells, layout, splitter) for number, cells in table]
    labels = {row.label for row in rows}
    for (number, line), (_, cells) in zip(lines, headings, strict=False):  # a faulty first row is no heading
        last_word = line.split()[-1]
        if splitter.mentions_image(line) or (len(line.split()) == 2 and last_word in labels) or labels & {*cells[1:]}:
            raise DataError(f"{path}, line {number}: expected an image with its suffix and a label, but got {line!r}.")
    return rows


def _read_lines(path: str | os.PathLike[str], encoding: str) -> list[tuple[int, str]]:
    """The lines that are neither empty nor comments, with their numbers."""
    mend = "Name its encoding with --encoding (such as cp1252, gbk, shift_jis or utf-16), or save it as UTF-8 text."
    try:
        text = Path(path).read_text(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(f"{path} is not {encoding} text. {mend}") from None
    except LookupError:
        raise DataError(f"--encoding {encoding} is not a text encoding that Python knows.") from None
    if "\0" in text:
        raise DataError(f"{path} is not {encoding} text. {mend}")
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise DataError(f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH} characters.")
        if re.search(r'[^\s;,|"]', line) and not line.startswith("# "):
            lines.append((number, line))
    return lines


class _Splitter:
    """Cuts lines into cells, at the separator that the first row uses."""

    def __init__(self, suffixes: Collection[str]) -> None:
        self._suffixes = tuple(suffixes)
        suffix = f"(?:{'|'.join(map(re.escape, suffixes))})"
        self._mention = re.compile(rf"{suffix}\b", re.IGNORECASE)
        self._spaced = re.compile(rf"""(.*{suffix}["']?)\s+([^\s;,|].*)""", re.IGNORECASE)
        self._separator = " "

    def is_image(self, cell: str) -> bool:
        return cell.lower().endswith(self._suffixes)

    def mentions_image(self, line: str) -> bool:
        return self._mention.search(line) is not None

    def choose_separator(self, line: str) -> bool:
        """Take the separator that parts an image from something else on this line, if there is one."""
        for self._separator in (*_SEPARATORS, " "):
            filled = [cell for cell in self.cells(line) if cell]
            if len(filled) > 1 and any(map(self.is_image, filled)):
                return True
        return False

    def cells(self, line: str) -> list[str]:
        if self._separator == " ":
            match = self._spaced.fullmatch(line.strip())
            cells = list(match.groups()) if match else [line]
            if match and _SPACED_FLAGS.fullmatch(match[2]):
                cells[1:] = match[2].split()
        else:
            cells = next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))
        return [_unquoted(cell.strip()) for cell in cells]

    def header_cells(self, line: str, width: int) -> list[str]:
        """Between spaces, only as many words as a row has cells are a header. Others are a title."""
        if self._separator != " ":
            return self.cells(line)
        return line.split() if len(line.split()) == width > 2 else []


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell)
    return match[2] if match else cell


def _plain_names(header: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in header]


def _find_class_columns(table: list[tuple[int, list[str]]], header: list[str]) -> dict[int, str]:
    """In a one-hot list, each class's column and name. Without a header, the classes are numbered."""
    flags = list(range(len(table[0][1])))
    for _, cells in table:
        flags = [place for place in flags if place >= len(cells) or _FLAG.fullmatch(cells[place])]
        if len(flags) < 2:
            return {}
    flags = [place for place in flags if any(place < len(cells) and cells[place] for _, cells in table)]
    if len(header) < len(table[0][1]) - (not table[0][1][-1]):  # a title, or nothing
        is_plain = len(flags) > 1 and sum(map(bool, table[0][1])) <= len(flags) + 1
        return {place: str(number) for number, place in enumerate(flags)} if is_plain else {}
    if _LABEL_HEADINGS.intersection(_plain_names(header)):
        return {}
    classes = {place: header[place] for place in flags if place < len(header) and header[place]}
    return classes if len(classes) > 1 else {}


def _one_class(file: str | os.PathLike[str], number: int, cells: list[str], classes: dict[int, str]) -> str:
    flags = [(name, _FLAG.fullmatch(cells[place])) for place, name in classes.items() if place < len(cells)]
    chosen = [name for name, flag in flags if flag and flag["set"]]
    if len(chosen) != 1:
        raise DataError(
            f"{file}, line {number}: an image needs a 1 in the column of exactly one class, but this has "
            f"{' and '.join(chosen[:3]) or 'none'}. If one column is the label, call it 'label'."
        )
    return chosen[0]


def _find_layout(where: str, cells: list[str], header: list[str], splitter: _Splitter) -> _Layout:
    path = next(place for place, cell in enumerate(cells) if splitter.is_image(cell))
    names = _plain_names(header)
    named = [place for place, name in enumerate(names) if name in _LABEL_HEADINGS and place != path]
    split = next((place for place, name in enumerate(names) if name in _SPLIT_HEADINGS), None)
    choices = named or [place for place, cell in enumerate(cells) if cell and place not in (path, split)]
    if len(choices) != 1:
        raise DataError(
            f"{where}: can't tell which of {cells} is the label. Add a header that calls one column 'label', "
            "and put quotes around a path that holds the separator."
        )
    return _Layout(max(len(cells), len(names)), path, choices[0], split)


def _make_row(file: str | os.PathLike[str], number: int, cells: list[str], layout: _Layout, splitter: _Splitter) -> Row:
    padded = cells + [""] * (layout.width - len(cells))
    path, label = padded[layout.path], unicodedata.normalize("NFC", padded[layout.label])
    if any(cells[layout.width :]) or not splitter.is_image(path) or not label:
        raise DataError(
            f"{file}, line {number}: expected an image and a label, laid out as in the first row, but got {cells}."
        )
    if whole := _WHOLE_NUMBER.fullmatch(label):
        label = str(int(whole[1]))  # spreadsheets turn 3 into 3.0 and 03 into 3
    elif _NUMBERS.fullmatch(label):
        raise DataError(f"{file}, line {number}: a label is one name or one whole number, not {label!r}.")
    return Row(number, path.replace("\\", "/"), label, None if layout.split is None else padded[layout.split].lower())
