"""NNabla's CSV data sets: a header of variables, then a sample on each row, whose cells are numbers or names of files.

A heading is `name`, or `name__0`, `name__1`... for the elements of a vector, perhaps followed by `:label`. A column
whose heading begins with `#` is a comment.
"""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats.files import File, name_of, reading

__all__ = ["Column", "Row", "Table", "read_matrix", "read_table"]

_SEPARATORS = ",\t;"


class Row(NamedTuple):
    line: int
    cells: list[str]


class Column(NamedTuple):
    """The places of a variable's cells in a row."""

    places: list[int]
    is_vector: bool


class Table(NamedTuple):
    variables: dict[str, Column]
    rows: list[Row]


def read_table(path: str | os.PathLike[str], suffixes: Collection[str]) -> Table:
    """Each cell of a variable is a number, or the name of a file with one of the `suffixes`."""
    name = name_of(path)
    header, *rows = _rows(path)
    if all(_is_value(cell, suffixes) for cell in header.cells if cell):
        raise DataError(f"{name}, line {header.line}: expected a header such as 'x:image,y:label', but got a sample.")
    variables = _variables(f"{name}, line {header.line}", header.cells)
    if not rows:
        raise DataError(f"{name} has a header, but no samples.")
    used = [place for column in variables.values() for place in column.places]
    unheaded = [place for place, heading in enumerate(header.cells) if not heading]
    for line, cells in rows:
        cells += [""] * (len(header.cells) - len(cells))
        if any(cells[len(header.cells) :]) or any(cells[place] for place in unheaded):
            raise DataError(
                f"{name}, line {line}: a cell has no heading on line {header.line}. The header must come first and "
                "name each column; one whose heading begins with '#' is skipped."
            )
        for place in used:
            if not _is_value(cells[place], suffixes):
                raise DataError(
                    f"{name}, line {line}: {cells[place][:80]!r} under {header.cells[place][:80]!r} is neither a "
                    f"number, written like 1234.5, nor a file that ends in one of {', '.join(suffixes)}. "
                    "A column whose heading begins with '#' is skipped."
                )
    return Table(variables, rows)


def read_matrix(source: File) -> np.ndarray:
    """A file of numbers alone, with as many on each line."""
    rows = _rows(source)
    width = max(len(_without_empty_end(row.cells)) for row in rows)
    for line, cells in rows:
        if len(cells) < width or not all(map(is_number, cells[:width])):
            raise DataError(f"{name_of(source)}, line {line}: expected {width} numbers, written like 1234.5.")
    return np.array([[float(cell) for cell in row.cells[:width]] for row in rows])


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _is_value(cell: str, suffixes: Collection[str]) -> bool:
    return is_number(cell) or os.path.splitext(cell)[1].lower() in suffixes


def _without_empty_end(cells: list[str]) -> list[str]:
    return cells[: max(place for place, cell in enumerate(cells) if cell) + 1]


def _rows(source: File) -> list[Row]:
    """Those that aren't empty; there is at least one."""
    name = name_of(source)
    with reading(source) as file:
        try:
            text = file.read().decode("utf-8-sig")
        except UnicodeError:
            text = "\0"
    if "\0" in text:
        raise DataError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.")
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=_separator(text), skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise DataError(f"{name}, line {reader.line_num}: {error}.") from None
    rows = [row for row in rows if any(row.cells)]
    if rows and rows[0].cells[0].lower() in ("sep=", "sep"):  # Excel's note of the separator
        del rows[0]
    if not rows:
        raise DataError(f"{name} is empty.")
    return rows


def _separator(text: str) -> str:
    """One that the first two lines share. A heading may list its classes between semicolons, so those come last."""
    lines = [line for line in text[: 1 << 20].splitlines() if line.strip(f" {_SEPARATORS}")][:2]
    shared = [separator for separator in _SEPARATORS if all(separator in line for line in lines)]
    if {",", ";"} <= {*shared} and all(is_number(cell.replace(",", ".")) for cell in "".join(lines[:1]).split(";")):
        return ";"  # numbers with decimal commas, which are refused
    return shared[0] if shared else ","


def _variables(where: str, headings: list[str]) -> dict[str, Column]:
    variables: dict[str, Column] = {}
    for place, heading in enumerate(headings):
        if heading and not heading.startswith("#"):
            name, element, _ = heading.partition(":")[0].partition("__")
            column = variables.setdefault(name, Column([], bool(element)))
            if column.places and not (element and column.is_vector):
                raise DataError(f"{where}: two columns are named {name!r}. A vector's are {name}__0, {name}__1...")
            column.places.append(place)
    if not variables:
        raise DataError(f"{where}: each heading begins with '#', so there is no variable. The header must come first.")
    return variables
