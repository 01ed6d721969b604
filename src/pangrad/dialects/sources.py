"""Find scripts and notebooks, and parse them without running them."""

from __future__ import annotations

import ast
import json
import os
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from pangrad.core.errors import DataError

_SUFFIXES = (".py", ".ipynb")
_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun", "writefile")
_TIMED_STATEMENT = re.compile(r"^([ \t]*)%time(?:it)?[ \t]+(?=\w)", re.MULTILINE)
_IPYTHON_LINE = re.compile(r"(\s*)(?:(?:[\w, ]+=\s*)?[%!?].*|[\w.]+\?\??\s*|(?:pip|conda|cd|ls|cat|mkdir|rm) .*)")


class Cell(NamedTuple):
    """A script, or one cell of a notebook."""

    place: str
    tree: ast.Module


def find_programs(path: Path) -> list[Path]:
    """A file itself, or the programs in a folder, outside hidden folders and virtual environments."""
    if not path.is_dir():
        path.stat()
        return [path]
    found = []
    for folder, subfolders, files in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _is_skipped(Path(folder, name))]
        found += [Path(folder, name) for name in files if name.lower().endswith(_SUFFIXES) and name[0] != "."]
    if not found:
        raise DataError(f"{path} holds no .py or .ipynb file.")
    return sorted(found)


def read_cells(path: Path) -> tuple[list[Cell], list[str]]:
    """The parts of a program that parse, and a line about each part that doesn't."""
    content = path.read_bytes()
    is_notebook = path.suffix.lower() == ".ipynb"
    sources = _notebook_sources(path, content) if is_notebook else {str(path): content}
    cells, problems = [], []
    for place, source in sources.items():
        try:
            cells.append(Cell(place, _parse_cell(source) if isinstance(source, str) else _parse(source)))
        except SyntaxError as error:
            problems.append(f"{place}:{error.lineno or 1}: not checked, since it is not Python 3: {error.msg}")
        except (ValueError, RecursionError, MemoryError) as error:  # the parser's answers to NUL and to deep nesting
            problems.append(f"{place}:1: not checked, since Python can't parse it: {error}")
    return cells, problems


def _is_skipped(folder: Path) -> bool:
    return folder.name.startswith(".") or folder.name == "site-packages" or (folder / "pyvenv.cfg").exists()


def _notebook_sources(path: Path, content: bytes) -> dict[str, str]:
    """The Python cells, numbered from 1 among all cells."""
    try:
        cells = json.loads(content)["cells"]
        code = {number: "".join(cell["source"]) for number, cell in enumerate(cells, 1) if cell["cell_type"] == "code"}
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise DataError(f"{path}: not checked, since it is not a version 4 notebook: {error}") from None
    return {
        f"{path}:cell {number}": source
        for number, source in code.items()
        if not (magic := _CELL_MAGIC.match(source)) or magic[1] in _PYTHON_CELL_MAGICS
    }


def _parse_cell(source: str) -> ast.Module:
    """Blank IPython's own lines as the parser meets them: a line of Python can start with `%` or `!=` too."""
    lines = re.split(r"\r\n?|\n", _TIMED_STATEMENT.sub(r"\1", source))
    while True:
        try:
            return _parse("\n".join(lines))
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            while index and lines[index - 1].endswith("\\"):
                index -= 1
            special = _IPYTHON_LINE.fullmatch(lines[index])
            if special is None:
                raise
            end = index + 1
            while end < len(lines) and lines[end - 1].endswith("\\"):
                end += 1
            lines[index:end] = [special[1] + "pass"] + [""] * (end - index - 1)


def _parse(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # such as for an invalid escape, which is not our subject
        return ast.parse(source)
