"""CSV for people, who will open it in a spreadsheet."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO

_FORMULA = re.compile(r"[\t\r\n]|\s*(?![+-]?[0-9.]+$)[=+\-@\uff1d\uff0b\uff0d\uff20]")  # also at full width


def write_sheet(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    # Quoted text also stays in one cell where the separator is a semicolon.
    csv.writer(file, lineterminator="\n").writerow(header)
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _as_text(cell: str) -> str:
    cell = cell.encode(errors="backslashreplace").decode()  # a file's name need not be valid text
    return f"'{cell}" if _FORMULA.match(cell) else cell
